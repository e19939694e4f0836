//! Tests of stores with seeded random vectors, which compare results with a brute-force search.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use fastrand::Rng;

use crate::layout::{FLOATS_FILE, Header, KEYS_FILE, ROWS_FILE};
use crate::*;

const TWO_DIMENSIONS: StoreConfig =
    StoreConfig { dimensions: 2, similarity: Similarity::L2, keeps_floats: true };

fn vectors(
    rng: &mut Rng,
    count: usize,
    dimensions: usize,
    centre: f32,
    spread: f32,
) -> Vec<Vec<f32>> {
    let mut vector = || (0..dimensions).map(|_| centre + (rng.f32() - 0.5) * spread).collect();
    (0..count).map(|_| vector()).collect()
}

fn create_store(store_dir: &Path, shape: StoreConfig, vectors: &[Vec<f32>]) -> VectorWriter {
    let mut writer = VectorWriter::create(store_dir, shape).unwrap();
    for (key, vector) in vectors.iter().enumerate() {
        writer.append(key as VectorKey, vector).unwrap();
    }
    writer.publish().unwrap();
    writer
}

fn read(store_dir: &Path) -> Arc<VectorReader> {
    VectorReader::open(store_dir).unwrap().unwrap()
}

fn exact_score(similarity: Similarity, a: &[f32], b: &[f32]) -> f64 {
    let sum = |term: fn(f64, f64) -> f64| -> f64 {
        a.iter().zip(b).map(|(a, b)| term((*a).into(), (*b).into())).sum()
    };
    match similarity {
        Similarity::Cosine => sum(|a, b| a * b) / (sum(|a, _| a * a) * sum(|_, b| b * b)).sqrt(),
        Similarity::DotProduct => sum(|a, b| a * b),
        Similarity::L2 => -sum(|a, b| (a - b) * (a - b)),
    }
}

#[test]
fn a_scan_with_floats_is_exact_at_any_scale() {
    let mut rng = Rng::with_seed(1);
    let scales =
        [(2, 0.0, 2.0), (3, 1000.0, 0.5), (37, 0.0, 1e-20), (5, 0.0, 3e38), (384, 0.1, 1.0)];
    for similarity in [Similarity::Cosine, Similarity::DotProduct, Similarity::L2] {
        for (dimensions, centre, spread) in scales {
            let store_dir = tempfile::tempdir().unwrap();
            let stored = vectors(&mut rng, 1500, dimensions, centre, spread);
            create_store(
                store_dir.path(),
                StoreConfig { dimensions, similarity, keeps_floats: true },
                &stored,
            );
            let reader = read(store_dir.path());
            for query in vectors(&mut rng, 5, dimensions, centre, spread) {
                let allowed: RowSet = (0..1500).filter(|_| rng.bool()).collect();
                let score = |row: &RowId| exact_score(similarity, &query, &stored[*row as usize]);
                let mut expected: Vec<_> = allowed.iter_from(0).collect();
                expected.sort_by(|a, b| score(b).total_cmp(&score(a)));
                let found = reader.nearest(&query, 10, 10, &allowed).unwrap();
                let rows: Vec<_> = found.iter().map(|(row, _)| *row).collect();
                assert_eq!(rows, expected[..10], "{similarity:?} in {dimensions} dimensions");
                assert_eq!(found[0].1, reader.score(&query, rows[0]));
            }
        }
    }
}

#[test]
fn quantised_rows_approximate_the_cosine_closely() {
    let mut rng = Rng::with_seed(2);
    let store_dir = tempfile::tempdir().unwrap();
    let mut stored = vectors(&mut rng, 200, 384, 0.0, 1.0);
    stored.push(vec![0.0; 384]);
    let shape =
        StoreConfig { dimensions: 384, similarity: Similarity::Cosine, keeps_floats: false };
    create_store(store_dir.path(), shape, &stored);
    let reader = read(store_dir.path());
    for row in 0..200 {
        let exact = exact_score(Similarity::Cosine, &stored[0], &stored[row as usize]);
        assert!((f64::from(reader.score(&stored[0], row)) - exact).abs() < 0.002);
    }
    assert_eq!(reader.score(&stored[0], 200), 0.0);
}

#[test]
fn a_reader_sees_what_was_published_when_it_opened() {
    let store_dir = tempfile::tempdir().unwrap();
    assert!(VectorReader::open(store_dir.path()).unwrap().is_none());
    let mut writer = create_store(store_dir.path(), TWO_DIMENSIONS, &[vec![1.0, 1.0]]);
    writer.append(9, &[2.0, 2.0]).unwrap();
    writer.append(9, &[2.0, 2.0]).unwrap();
    let before = read(store_dir.path());
    writer.publish().unwrap();
    let after = read(store_dir.path());
    assert_eq!((before.row_of(9), after.row_of(9), after.identity().1), (None, Some(1), 2));
    assert_eq!(before.nearest(&[2.0, 2.0], 5, 5, &RowSet::all(2)).unwrap(), [(0, -2.0)]);
}

#[test]
fn a_torn_tail_is_dropped() {
    let mut rng = Rng::with_seed(3);
    for round in 0..20 {
        let store_dir = tempfile::tempdir().unwrap();
        drop(create_store(store_dir.path(), TWO_DIMENSIONS, &vectors(&mut rng, 10, 2, 0.0, 1.0)));
        let generation_dir =
            Header::read(store_dir.path()).unwrap().unwrap().generation_dir(store_dir.path());
        for name in [KEYS_FILE, ROWS_FILE, FLOATS_FILE] {
            // A crash leaves a part of an entry, and a power cut may leave zeros for whole ones.
            let length = rng.usize(..if name == KEYS_FILE && round % 2 == 1 { 12 } else { 50 });
            let torn: Vec<_> = (0..length).map(|_| rng.u8(..) * (round % 2)).collect();
            File::options()
                .append(true)
                .open(generation_dir.join(name))
                .unwrap()
                .write_all(&torn)
                .unwrap();
        }
        assert_eq!(read(store_dir.path()).identity().1, 10);
        let mut writer = VectorWriter::open(store_dir.path()).unwrap().unwrap();
        writer.append(77, &[50.0, 50.0]).unwrap();
        writer.publish().unwrap();
        let found = read(store_dir.path()).nearest(&[50.0, 51.0], 1, 1, &RowSet::all(11)).unwrap();
        assert_eq!(found, [(10, -1.0)]);
    }
}

#[test]
fn a_flipped_bit_in_any_row_or_key_is_reported() {
    for name in [KEYS_FILE, ROWS_FILE, FLOATS_FILE] {
        let store_dir = tempfile::tempdir().unwrap();
        drop(create_store(store_dir.path(), TWO_DIMENSIONS, &[vec![1.0, 1.0], vec![2.0, 3.0]]));
        let path = Header::read(store_dir.path())
            .unwrap()
            .unwrap()
            .generation_dir(store_dir.path())
            .join(name);
        let intact = fs::read(&path).unwrap();
        for position in 0..intact.len() {
            let mut bytes = intact.clone();
            bytes[position] ^= 2;
            fs::write(&path, bytes).unwrap();
            assert!(matches!(crate::verify(store_dir.path()), Err(Error::Damaged(_))), "{name}");
            assert!(VectorReader::open(store_dir.path()).is_err(), "{name}");
        }
    }
}

#[test]
fn rows_that_are_lost_are_reported() {
    let store_dir = tempfile::tempdir().unwrap();
    drop(create_store(store_dir.path(), TWO_DIMENSIONS, &[vec![1.0, 1.0]]));
    let generation_dir =
        Header::read(store_dir.path()).unwrap().unwrap().generation_dir(store_dir.path());
    fs::write(generation_dir.join(ROWS_FILE), "").unwrap();
    assert!(matches!(VectorWriter::open(store_dir.path()), Err(Error::Damaged(_))));
    assert!(matches!(VectorReader::open(store_dir.path()), Err(Error::Damaged(_))));
}

#[test]
fn a_bad_key_before_good_ones_is_reported_and_nothing_is_cut_off() {
    let store_dir = tempfile::tempdir().unwrap();
    drop(create_store(
        store_dir.path(),
        TWO_DIMENSIONS,
        &vectors(&mut Rng::with_seed(6), 10, 2, 0.0, 1.0),
    ));
    let keys = Header::read(store_dir.path())
        .unwrap()
        .unwrap()
        .generation_dir(store_dir.path())
        .join(KEYS_FILE);
    let mut bytes = fs::read(&keys).unwrap();
    bytes[40..70].fill(0);
    fs::write(&keys, &bytes).unwrap();
    assert!(matches!(VectorWriter::open(store_dir.path()), Err(Error::Damaged(_))));
    assert!(matches!(VectorReader::open(store_dir.path()), Err(Error::Damaged(_))));
    assert_eq!(fs::read(&keys).unwrap(), bytes);
}

#[test]
fn compaction_keeps_the_live_rows_and_does_not_affect_open_readers() {
    let mut rng = Rng::with_seed(4);
    let store_dir = tempfile::tempdir().unwrap();
    let stored = vectors(&mut rng, 100, 2, 0.0, 1.0);
    let mut writer = create_store(store_dir.path(), TWO_DIMENSIONS, &stored);
    let before = read(store_dir.path());
    writer.compact(&(0..100).step_by(10).collect()).unwrap();
    let after = read(store_dir.path());
    assert_ne!(before.identity().0, after.identity().0);
    assert_eq!((after.identity().1, after.row_of(30), after.row_of(31)), (10, Some(3), None));
    assert_eq!((after.score(&stored[30], 3), before.score(&stored[31], 31)), (0.0, 0.0));
    assert_eq!(fs::read_dir(store_dir.path()).unwrap().count(), 2);
}

#[test]
fn invalid_vectors_are_rejected() {
    let store_dir = tempfile::tempdir().unwrap();
    let mut writer = create_store(store_dir.path(), TWO_DIMENSIONS, &[]);
    assert!(matches!(writer.append(1, &[1.0]), Err(Error::Dimensions { given: 1, stored: 2 })));
    assert!(matches!(writer.append(1, &[1.0, f32::NAN]), Err(Error::NotFinite)));
    assert!(read(store_dir.path()).nearest(&[1.0], 1, 1, &RowSet::all(1)).is_err());
    assert_eq!(read(store_dir.path()).nearest(&[1.0, 1.0], 1, 1, &RowSet::all(1)).unwrap(), []);
}

#[test]
fn graphs_are_extended_and_keep_a_high_recall() {
    let mut rng = Rng::with_seed(5);
    let store_dir = tempfile::tempdir().unwrap();
    let shape =
        StoreConfig { dimensions: 7, similarity: Similarity::DotProduct, keeps_floats: true };
    let mut writer = create_store(store_dir.path(), shape, &[]);
    let mut grow = |rng: &mut Rng, count| {
        for vector in vectors(rng, count, 7, 0.0, 1.0) {
            writer.append(rng.u64(..), &vector).unwrap();
        }
        writer.publish().unwrap();
        extend_graphs(store_dir.path(), 2).unwrap()
    };
    assert_eq!(
        [9_999, 1, 10_000, 500].map(|count| grow(&mut rng, count)),
        [false, true, true, false]
    );

    let reader = read(store_dir.path());
    let far_side: RowSet = (0..20_500)
        .filter(|row| reader.score(&[-1.0; 7], *row) > reader.score(&[1.0; 7], *row))
        .collect();
    for allowed in [RowSet::all(20_500), far_side, (0..20_500).step_by(100).collect()] {
        let mut missed = 0;
        for query in vectors(&mut rng, 30, 7, 0.2, 0.6) {
            let exact = reader.nearest_by_scan(&query, 10, &allowed).unwrap();
            let found = reader.nearest(&query, 10, 10, &allowed).unwrap();
            assert!(found.len() == 10 && found.iter().all(|(row, _)| allowed.contains(*row)));
            missed += exact.iter().filter(|hit| !found.contains(hit)).count();
        }
        assert!(missed <= 9, "missed {missed} of 300");
    }

    let generation_dir =
        Header::read(store_dir.path()).unwrap().unwrap().generation_dir(store_dir.path());
    assert_eq!(fs::read_dir(&generation_dir).unwrap().count(), 5);
    fs::remove_file(generation_dir.join("graph-0-20000")).unwrap();
    fs::write(generation_dir.join("graph-0-20000"), "damaged").unwrap();
    assert_eq!(read(store_dir.path()).nearest(&[0.0; 7], 3, 3, &RowSet::all(9)).unwrap().len(), 3);
}
