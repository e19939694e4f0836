//! Has hannoy link a stretch of rows.
//!
//! Its database lasts only as long as that takes. Searching it there would cost a B-tree lookup for
//! each row measured, and keeping it would store every row twice.

use std::ops::Range;
use std::path::Path;

use hannoy::internals::{Item, UnalignedVector};
use hannoy::{Database, Distance, Writer};
use heed::{CommitOrAbort, EnvFlags, EnvOpenOptions};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use super::{BASE_LINKS, Links, NO_NODE, UPPER_LINKS};
use crate::rows::Rows;
use crate::{Row, Similarity, kernel, quantised};

/// The candidates among which a row's links are chosen.
const BREADTH: usize = 64;

/// Address space only, and ample for the largest graph.
const DATABASE_BYTES: usize = 4 << 30;

/// What hannoy's keys call an entry of links.
const LINKS_MODE: u8 = 2;

/// An item is three floats and then the row's bytes, four to a float.
const HEAD_FLOATS: usize = 3;

/// The squared distance between rows, each lifted into one more dimension.
#[derive(Clone, Debug)]
enum Lifted {}

impl Distance for Lifted {
    type Header = ();
    type VectorCodec = f32;

    fn name() -> &'static str {
        "lifted bytes"
    }

    fn new_header(_: &UnalignedVector<f32>) {}

    fn distance(one: &Item<Self>, other: &Item<Self>) -> f32 {
        let ([scale, square, lift], steps) = unpack(&one.vector);
        let ([other_scale, other_square, other_lift], other_steps) = unpack(&other.vector);
        let dot = kernel::dot(steps, other_steps) as f32 * scale * other_scale;
        // hannoy orders distances by their bits, so none may be negative.
        (square + other_square - 2.0 * dot + (lift - other_lift).powi(2)).abs()
    }

    fn norm_no_header(item: &UnalignedVector<f32>) -> f32 {
        unpack(item).0[1].sqrt()
    }
}

/// `scratch` is an empty folder.
pub(super) fn link(rows: &Rows, stretch: Range<Row>, scratch: &Path) -> hannoy::Result<Links> {
    let mut options = EnvOpenOptions::new().read_txn_without_tls();
    // SAFETY: no other process or thread opens the folder, and nothing in it is read after a crash.
    #[allow(unsafe_code)]
    let env = unsafe { options.map_size(DATABASE_BYTES).flags(EnvFlags::NO_SYNC).open(scratch) }?;
    let made = env.create_databases_and_commit(env.write_txn()?, |opener, transaction| {
        opener.create_database(transaction, None).map(CommitOrAbort::<_, ()>::Commit)
    })?;
    let database: Database<Lifted> = made.unwrap_commit();
    let mut transaction = env.write_txn()?;

    let length = |row| quantised::split(rows.quantised(row)).1[1];
    let longest = stretch.clone().map(length).fold(f64::MIN_POSITIVE, f64::max);
    let writer = Writer::new(database, 0, HEAD_FLOATS + rows.shape.dimensions.div_ceil(4));
    for (node, row) in (0..).zip(stretch.clone()) {
        let item = pack(rows.quantised(row), rows.shape.similarity, longest);
        writer.add_item(&mut transaction, node, &item)?;
    }
    let mut dice = Xoshiro256PlusPlus::seed_from_u64(stretch.start.into());
    let mut builder = writer.builder(&mut dice);
    builder.ef_construction(BREADTH).build::<UPPER_LINKS, BASE_LINKS>(&mut transaction)?;

    let mut links = Links { base: vec![[NO_NODE; BASE_LINKS]; stretch.len()], upper: Vec::new() };
    for entry in database.lazily_decode_data().iter(&transaction)? {
        let (key, value) = entry?;
        if key.node.mode as u8 != LINKS_MODE {
            continue;
        }
        let Some(found) = value.decode().map_err(heed::Error::Decoding)?.links() else { continue };
        let (layer, node) = (u32::from(key.node.layer), key.node.item);
        match links.base.get_mut(node as usize).filter(|_| layer == 0) {
            Some(base) => *base = padded(found.iter()),
            None => links.upper.push((layer, node, padded(found.iter()))),
        }
    }
    links.add_ways_back();
    Ok(links)
}

impl Links {
    /// hannoy drops a link to a node whose neighbour is full just then, which can leave no way to
    /// that node. Most nodes have room in the end.
    fn add_ways_back(&mut self) {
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

/// Lengths are relative to the `longest`, so no square overflows. For the dot product each row is
/// lifted to that length, which makes the greatest product the least distance.
fn pack(row: &[u8], similarity: Similarity, longest: f64) -> Vec<f32> {
    let (steps, [scale, ..]) = quantised::split(row);
    let scale = scale / longest;
    let square = f64::from(kernel::dot(steps, steps)) * scale * scale;
    let is_lifted = similarity == Similarity::DotProduct;
    let lift = if is_lifted { (1.0 - square).max(0.0).sqrt() } else { 0.0 };
    let float = |four: &[u8]| {
        f32::from_ne_bytes(std::array::from_fn(|at| four.get(at).copied().unwrap_or(0)))
    };
    let head = [scale, square, lift].map(|number| number as f32);
    head.into_iter().chain(steps.chunks(4).map(float)).collect()
}

#[inline]
fn unpack(item: &UnalignedVector<f32>) -> ([f32; HEAD_FLOATS], &[u8]) {
    // SAFETY: `UnalignedVector` is `repr(transparent)` over its bytes, for codecs to cast it so.
    #[allow(unsafe_code)]
    let bytes = unsafe { std::mem::transmute::<&UnalignedVector<f32>, &[u8]>(item) };
    let (head, steps) = bytes.split_at(HEAD_FLOATS * 4);
    let (floats, _) = head.as_chunks();
    (std::array::from_fn(|at| f32::from_ne_bytes(floats[at])), steps)
}
