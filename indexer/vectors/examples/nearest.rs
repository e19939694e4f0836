//! Benchmarks the recall and latency of searching a large store, compared with an exact scan.
//!
//! `cargo run --release -p xerj-vectors --example nearest [VECTORS]`

use std::error::Error;
use std::time::{Duration, Instant};

use fastrand::Rng;
use xerj_vectors::{
    RowId, RowSet, Similarity, StoreConfig, VectorReader, VectorWriter, extend_graphs,
};

const DIMENSIONS: usize = 384;
const QUERIES: usize = 200;
const K: usize = 10;
const CANDIDATES: usize = 100;
const ROUNDS: usize = 5;

const TOPICS: usize = 200;
const SHARED_DIRECTIONS: usize = 32;
const OWN_DIRECTIONS: usize = 16;

type Vector = Vec<f32>;

/// A generator of vectors that resemble text embeddings. The topics overlap in a low-dimensional
/// space, each topic has some directions of its own, and all dimensions have noise.
struct Corpus {
    shared: Vec<Vector>,
    /// The centre of each topic, and the directions that belong to that topic alone.
    topics: Vec<(Vector, Vec<Vector>)>,
}

impl Corpus {
    fn new(rng: &mut Rng) -> Self {
        let shared: Vec<_> = (0..SHARED_DIRECTIONS).map(|_| direction(rng)).collect();
        let common = direction(rng);
        let topic = |_| {
            let mut centre: Vector = common.iter().map(|value| value * 0.5).collect();
            random_offset(rng, &mut centre, &shared, 0.7);
            (centre, (0..OWN_DIRECTIONS).map(|_| direction(rng)).collect())
        };
        Self { topics: (0..TOPICS).map(topic).collect(), shared }
    }

    fn sample(&self, rng: &mut Rng) -> Vector {
        // Some topics are far more common than others.
        let (centre, own) = &self.topics[(rng.f64().powi(2) * TOPICS as f64) as usize];
        let mut vector = centre.clone();
        random_offset(rng, &mut vector, &self.shared, 0.6);
        random_offset(rng, &mut vector, own, 0.5);
        let noise = direction(rng);
        normalise(vector.iter().zip(noise).map(|(value, noise)| value + 0.3 * noise).collect())
    }
}

fn normal(rng: &mut Rng) -> f32 {
    (-2.0 * (1.0 - rng.f32()).ln()).sqrt() * (std::f32::consts::TAU * rng.f32()).cos()
}

fn direction(rng: &mut Rng) -> Vector {
    normalise((0..DIMENSIONS).map(|_| normal(rng)).collect())
}

/// Moves a vector by about `distance` along a random combination of `directions`.
fn random_offset(rng: &mut Rng, vector: &mut [f32], directions: &[Vector], distance: f32) {
    for direction in directions {
        let amount = normal(rng) * distance / (directions.len() as f32).sqrt();
        vector.iter_mut().zip(direction).for_each(|(value, along)| *value += amount * along);
    }
}

fn normalise(vector: Vector) -> Vector {
    let length = dot(&vector, &vector).sqrt();
    vector.into_iter().map(|value| value / length).collect()
}

fn dot(one: &[f32], other: &[f32]) -> f32 {
    let mut sums = [0.0; 16];
    for (one, other) in one.as_chunks::<16>().0.iter().zip(other.as_chunks::<16>().0) {
        (0..16).for_each(|lane| sums[lane] += one[lane] * other[lane]);
    }
    sums.iter().sum()
}

fn exact_nearest(vectors: &[Vector], query: &[f32], allowed: &RowSet) -> Vec<RowId> {
    let score = |row| (dot(query, &vectors[row as usize]), row);
    let mut scored: Vec<_> = allowed.iter_from(0).map(score).collect();
    scored.select_nth_unstable_by(K, |a, b| b.0.total_cmp(&a.0));
    scored[..K].iter().map(|(_, row)| *row).collect()
}

/// Returns the mean latency of the queries. It uses each query's fastest round, which is the least
/// affected by other load on the machine.
fn time<T>(queries: &[Vector], search: impl Fn(&[f32]) -> T) -> Duration {
    let mut fastest = vec![Duration::MAX; queries.len()];
    for _ in 0..ROUNDS {
        for (query, fastest) in queries.iter().zip(&mut fastest) {
            let started = Instant::now();
            std::hint::black_box(search(query));
            *fastest = started.elapsed().min(*fastest);
        }
    }
    fastest.iter().sum::<Duration>() / queries.len() as u32
}

fn main() -> Result<(), Box<dyn Error>> {
    let count: RowId = std::env::args().nth(1).map_or(Ok(100_000), |count| count.parse())?;
    let mut rng = Rng::with_seed(6);
    let corpus = Corpus::new(&mut rng);
    let vectors: Vec<_> = (0..count).map(|_| corpus.sample(&mut rng)).collect();
    let queries: Vec<_> = (0..QUERIES).map(|_| corpus.sample(&mut rng)).collect();

    let store_dir = tempfile::tempdir()?;
    let similarity = Similarity::Cosine;
    let shape = StoreConfig { dimensions: DIMENSIONS, similarity, keeps_floats: true };
    let mut writer = VectorWriter::create(store_dir.path(), shape)?;
    (0..).zip(&vectors).try_for_each(|(key, vector)| writer.append(key, vector))?;
    writer.publish()?;
    let started = Instant::now();
    let threads = std::thread::available_parallelism()?.get();
    while extend_graphs(store_dir.path(), threads)? {}
    println!("{count} vectors linked in {:.0?} on {threads} threads", started.elapsed());

    let reader = VectorReader::open(store_dir.path())?.ok_or("the store is gone")?;
    let all = RowSet::all(count);
    let scan = time(&queries, |query| reader.nearest_by_scan(query, K, &all));
    println!("exact scan of all: {scan:.2?}");
    for percent in [100, 50, 1] {
        let allowed: RowSet = (0..count).filter(|_| rng.u32(..100) < percent).collect();
        let mut hits = 0;
        for query in &queries {
            let truth = exact_nearest(&vectors, query, &allowed);
            let found = reader.nearest(query, K, CANDIDATES, &allowed)?;
            hits += found.iter().filter(|(row, _)| truth.contains(row)).count();
        }
        let latency = time(&queries, |query| reader.nearest(query, K, CANDIDATES, &allowed));
        let recall = hits as f64 / (QUERIES * K) as f64;
        let ratio = latency.div_duration_f64(scan);
        println!(
            "{percent:3}% allowed: recall@{K} {recall:.3}, {latency:.2?}, {ratio:.3} of the scan"
        );
    }
    Ok(())
}
