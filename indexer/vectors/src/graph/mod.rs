//! Graphs that lead a search to the nearest rows without measuring the rest.
//!
//! Each is an HNSW graph over one stretch of rows, in a file that never changes. hannoy `link`s the
//! rows, `upkeep` decides which, and a search `walk`s the links. They are a cache: rows that no
//! graph covers are scanned, and a graph that is missing is made again.
//!
//! A file is 32-bit little-endian words: the breadth and the count of upper nodes; each row's links
//! in the lowest layer; and for each upper node its layer, its number and its links. Nodes count
//! from the start of the stretch.

mod link;
mod upkeep;
mod walk;

use std::fs::{
    File, {self},
};
use std::io::{
    BufWriter, Write, {self},
};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use memmap2::Mmap;
use rustc_hash::FxHashMap;

pub use self::upkeep::extend_graphs;
use crate::Row;

const BASE_LINKS: usize = 32;
const UPPER_LINKS: usize = 16;
const HEAD_WORDS: usize = 2;
const UPPER_WORDS: usize = 2 + UPPER_LINKS;

/// Fills the links that a node lacks.
const NO_NODE: u32 = u32::MAX;

const PREFIX: &str = "graph-";

type Word = [u8; 4];

pub(crate) struct Graph {
    pub(crate) rows: Range<Row>,
    file: Mmap,
    /// By layer and node, the word at which its links start.
    upper: FxHashMap<(u32, u32), usize>,
    /// The layer and the node at which a walk starts.
    entry: (u32, u32),
}

/// A graph before it is written.
struct Links {
    base: Vec<[u32; BASE_LINKS]>,
    upper: Vec<(u32, u32, [u32; UPPER_LINKS])>,
}

impl Graph {
    /// The graphs that cover the first rows of a store without a gap. Those `known` are reused.
    pub(crate) fn open_all(files: &Path, count: Row, known: &[Arc<Self>]) -> Vec<Arc<Self>> {
        let mut stretches = stretches(files);
        stretches.sort_by_key(|rows| (rows.start, Row::MAX - rows.end));
        let mut graphs: Vec<Arc<Self>> = Vec::new();
        for rows in stretches {
            if rows.start == covered(&graphs) && rows.end <= count {
                let known = known.iter().find(|graph| graph.rows == rows).cloned();
                graphs.extend(
                    known.or_else(|| Self::open(&files.join(file_name(&rows)), rows).map(Arc::new)),
                );
            }
        }
        graphs
    }

    #[allow(unsafe_code)]
    fn open(path: &Path, rows: Range<Row>) -> Option<Self> {
        // SAFETY: once written, a graph's file is only ever renamed or deleted, but for the breadth
        // of a draft, which is set after its one reader has gone.
        let file = unsafe { Mmap::map(&File::open(path).ok()?) }.ok()?;
        let (words, _) = file.as_chunks::<4>();
        let word = |at: usize| words.get(at).copied().map(u32::from_le_bytes);
        let first_upper = HEAD_WORDS + rows.len() * BASE_LINKS;
        if words.len() != first_upper + word(1)? as usize * UPPER_WORDS {
            return None;
        }
        let starts = (first_upper..words.len()).step_by(UPPER_WORDS);
        let upper: FxHashMap<_, _> =
            starts.map(|at| Some(((word(at)?, word(at + 1)?), at + 2))).collect::<Option<_>>()?;
        let (layer, node) = upper.keys().copied().max().unwrap_or_default();
        let is_sound = layer <= u8::MAX.into() && (node as usize) < rows.len();
        is_sound.then_some(Self { rows, file, upper, entry: (layer, node) })
    }

    /// How many candidates a walk must keep to find nearly all of the nearest; `None` if no walk
    /// that is quicker than a scan does.
    fn breadth(&self) -> Option<usize> {
        let breadth = u32::from_le_bytes(*self.words().first()?);
        (breadth > 0).then_some(breadth as usize)
    }

    fn links(&self, layer: u32, node: u32) -> impl Iterator<Item = u32> {
        let (start, count) = match layer {
            0 => (HEAD_WORDS + node as usize * BASE_LINKS, BASE_LINKS),
            _ => self.upper.get(&(layer, node)).map_or((0, 0), |start| (*start, UPPER_LINKS)),
        };
        let links = self.words().get(start..start + count).unwrap_or_default();
        let nodes = self.rows.len() as u32;
        links.iter().map(|word| u32::from_le_bytes(*word)).take_while(move |node| *node < nodes)
    }

    fn words(&self) -> &[Word] {
        self.file.as_chunks().0
    }
}

impl Links {
    /// Leaves the breadth at 0.
    fn write(&self, path: &Path) -> io::Result<()> {
        let upper = self
            .upper
            .iter()
            .flat_map(|(layer, node, links)| [*layer, *node].into_iter().chain(*links));
        let head = [0, self.upper.len() as u32];
        let mut file = BufWriter::new(File::create(path)?);
        for word in head.into_iter().chain(self.base.as_flattened().iter().copied()).chain(upper) {
            file.write_all(&word.to_le_bytes())?;
        }
        file.flush()
    }
}

/// The first row that no graph has.
pub(crate) fn covered(graphs: &[Arc<Graph>]) -> Row {
    graphs.last().map_or(0, |graph| graph.rows.end)
}

fn file_name(rows: &Range<Row>) -> String {
    format!("{PREFIX}{}-{}", rows.start, rows.end)
}

/// Of every graph's file.
fn stretches(files: &Path) -> Vec<Range<Row>> {
    let parse = |entry: fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        let (start, end) = name.strip_prefix(PREFIX)?.split_once('-')?;
        Some(start.parse().ok()?..end.parse().ok()?).filter(|rows| !rows.is_empty())
    };
    fs::read_dir(files).into_iter().flatten().flatten().filter_map(parse).collect()
}
