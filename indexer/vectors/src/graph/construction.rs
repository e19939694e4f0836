//! Builds the HNSW links for a range of rows, using hannoy.
//!
//! hannoy's database is deleted once the links are extracted. Searching that database would cost a
//! B-tree lookup for each scored row, and keeping it would store every row twice.

use std::ops::Range;
use std::path::Path;

use hannoy::internals::{Item, UnalignedVector};
use hannoy::{Database, Distance, Writer};
use heed::{CommitOrAbort, EnvFlags, EnvOpenOptions};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use super::{BASE_LINKS, Links, NO_NODE, UPPER_LINKS};
use crate::rows::MappedRows;
use crate::{RowId, Similarity, kernel, quantised};

/// The number of candidates from which a row's links are chosen (HNSW's `ef_construction`).
const CONSTRUCTION_BEAM_WIDTH: usize = 64;

/// The map size of the database. It only reserves address space, and is ample for the largest
/// graph.
const DATABASE_BYTES: usize = 4 << 30;

/// The mode in a hannoy key that marks an entry of links.
const LINKS_MODE: u8 = 2;

/// A hannoy item consists of three floats (scale, squared length and extra coordinate), followed by
/// the row's quantised bytes, packed four to a float.
const HEAD_FLOATS: usize = 3;

/// The squared Euclidean distance between rows that [`pack`] has given one extra dimension.
#[derive(Clone, Debug)]
enum AugmentedDistance {}

impl Distance for AugmentedDistance {
    type Header = ();
    type VectorCodec = f32;

    fn name() -> &'static str {
        "lifted bytes"
    }

    fn new_header(_: &UnalignedVector<f32>) {}

    fn distance(item: &Item<Self>, other: &Item<Self>) -> f32 {
        let ([scale, square, extra], codes) = unpack(&item.vector);
        let ([other_scale, other_square, other_extra], other_codes) = unpack(&other.vector);
        let dot = kernel::dot(codes, other_codes) as f32 * scale * other_scale;
        // hannoy orders distances by their bits, so none may be negative.
        (square + other_square - 2.0 * dot + (extra - other_extra).powi(2)).abs()
    }

    fn norm_no_header(item: &UnalignedVector<f32>) -> f32 {
        unpack(item).0[1].sqrt()
    }
}

/// Builds the links of a graph over `row_range`. The `scratch` directory must be empty.
pub(super) fn build_links(
    rows: &MappedRows,
    row_range: Range<RowId>,
    scratch: &Path,
) -> hannoy::Result<Links> {
    let mut options = EnvOpenOptions::new().read_txn_without_tls();
    // SAFETY: No other process or thread opens the directory, and nothing in it is read after a
    // crash.
    #[allow(unsafe_code)]
    let env = unsafe { options.map_size(DATABASE_BYTES).flags(EnvFlags::NO_SYNC).open(scratch) }?;
    let created = env.create_databases_and_commit(env.write_txn()?, |opener, transaction| {
        opener.create_database(transaction, None).map(CommitOrAbort::<_, ()>::Commit)
    })?;
    let database: Database<AugmentedDistance> = created.unwrap_commit();
    let mut transaction = env.write_txn()?;

    let length = |row| quantised::split(rows.quantised(row)).1[1];
    let longest = row_range.clone().map(length).fold(f64::MIN_POSITIVE, f64::max);
    let writer = Writer::new(database, 0, HEAD_FLOATS + rows.shape.dimensions.div_ceil(4));
    for (node, row) in (0..).zip(row_range.clone()) {
        let item = pack(rows.quantised(row), rows.shape.similarity, longest);
        writer.add_item(&mut transaction, node, &item)?;
    }
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(row_range.start.into());
    let mut builder = writer.builder(&mut rng);
    builder
        .ef_construction(CONSTRUCTION_BEAM_WIDTH)
        .build::<UPPER_LINKS, BASE_LINKS>(&mut transaction)?;

    let mut links = Links { base: vec![[NO_NODE; BASE_LINKS]; row_range.len()], upper: Vec::new() };
    for entry in database.lazily_decode_data().iter(&transaction)? {
        let (key, value) = entry?;
        if key.node.mode as u8 != LINKS_MODE {
            continue;
        }
        let Some(neighbours) = value.decode().map_err(heed::Error::Decoding)?.links() else {
            continue;
        };
        let layer = u32::from(key.node.layer);
        let node = key.node.item;
        match links.base.get_mut(node as usize).filter(|_| layer == 0) {
            Some(base) => *base = padded(neighbours.iter()),
            None => links.upper.push((layer, node, padded(neighbours.iter()))),
        }
    }
    links.add_reverse_links();
    Ok(links)
}

impl Links {
    /// Adds the reverse of each link wherever a slot is free. hannoy drops a link if the neighbour
    /// is full at that moment, which can leave a node unreachable, although most nodes end up with
    /// free slots.
    fn add_reverse_links(&mut self) {
        for node in 0..self.base.len() as u32 {
            for neighbour in self.base[node as usize] {
                let Some(back) = self.base.get_mut(neighbour as usize) else { break };
                if let Some(slot) = back.iter_mut().find(|link| [node, NO_NODE].contains(link)) {
                    *slot = node;
                }
            }
        }
    }
}

fn padded<const N: usize>(mut links: impl Iterator<Item = u32>) -> [u32; N] {
    std::array::from_fn(|_| links.next().unwrap_or(NO_NODE))
}

/// Converts a row to a hannoy item. Lengths are divided by that of the `longest` row, so that no
/// square overflows. For the dot product, an extra coordinate extends every row to the same length,
/// which turns the highest product into the smallest distance.
fn pack(row: &[u8], similarity: Similarity, longest: f64) -> Vec<f32> {
    let (codes, [scale, ..]) = quantised::split(row);
    let scale = scale / longest;
    let square = f64::from(kernel::dot(codes, codes)) * scale * scale;
    let needs_extra = similarity == Similarity::DotProduct;
    let extra = if needs_extra { (1.0 - square).max(0.0).sqrt() } else { 0.0 };
    let float = |four: &[u8]| {
        f32::from_ne_bytes(std::array::from_fn(|index| four.get(index).copied().unwrap_or(0)))
    };
    let head = [scale, square, extra].map(|number| number as f32);
    head.into_iter().chain(codes.chunks(4).map(float)).collect()
}

#[inline]
fn unpack(item: &UnalignedVector<f32>) -> ([f32; HEAD_FLOATS], &[u8]) {
    // SAFETY: `UnalignedVector` is `repr(transparent)` over its bytes, so that codecs can make this
    // cast.
    #[allow(unsafe_code)]
    let bytes = unsafe { std::mem::transmute::<&UnalignedVector<f32>, &[u8]>(item) };
    let (head, codes) = bytes.split_at(HEAD_FLOATS * 4);
    let (floats, _) = head.as_chunks();
    (std::array::from_fn(|index| f32::from_ne_bytes(floats[index])), codes)
}
