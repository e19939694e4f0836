//! HNSW graphs, which lead a search to the nearest rows without scoring all the others.
//!
//! Each [`Graph`] covers one range of rows, and is stored in a file that never changes.
//! `maintenance` decides which range needs a graph, `construction` builds its links, and `search`
//! traverses them. Graphs are only a cache: rows that no graph covers are scanned, and a missing
//! graph is rebuilt.
//!
//! A graph file consists of 32-bit little-endian words. It starts with the beam width and the
//! number of upper-layer nodes. Then come the links of each row in the base layer, and finally the
//! layer, number and links of each upper-layer node. Nodes are numbered from the start of the
//! range.

mod construction;
mod maintenance;
mod search;

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use memmap2::Mmap;
use rustc_hash::FxHashMap;

pub use self::maintenance::extend_graphs;
use crate::RowId;

const BASE_LINKS: usize = 32;
const UPPER_LINKS: usize = 16;
const HEAD_WORDS: usize = 2;
const UPPER_WORDS: usize = 2 + UPPER_LINKS;

/// The value that fills a node's unused link slots.
const NO_NODE: u32 = u32::MAX;

const FILE_PREFIX: &str = "graph-";

type Word = [u8; 4];

/// A memory-mapped graph over one range of rows.
pub(crate) struct Graph {
    pub(crate) rows: Range<RowId>,
    file: Mmap,
    /// The word offset of each upper-layer node's links, by layer and node.
    upper: FxHashMap<(u32, u32), usize>,
    /// The layer and the node at which a search starts.
    entry: (u32, u32),
}

/// The links of a graph that has not been written yet.
struct Links {
    base: Vec<[u32; BASE_LINKS]>,
    upper: Vec<(u32, u32, [u32; UPPER_LINKS])>,
}

impl Graph {
    /// Opens the graphs that cover the first rows of a store without a gap. Graphs in `known` are
    /// reused instead of being opened again.
    pub(crate) fn open_all(
        generation_dir: &Path,
        count: RowId,
        known: &[Arc<Self>],
    ) -> Vec<Arc<Self>> {
        let mut ranges = graph_ranges(generation_dir);
        ranges.sort_by_key(|rows| (rows.start, RowId::MAX - rows.end));
        let mut graphs: Vec<Arc<Self>> = Vec::new();
        for rows in ranges {
            if rows.start == first_uncovered_row(&graphs) && rows.end <= count {
                let known = known.iter().find(|graph| graph.rows == rows).cloned();
                graphs.extend(known.or_else(|| {
                    Self::open(&generation_dir.join(file_name(&rows)), rows).map(Arc::new)
                }));
            }
        }
        graphs
    }

    #[allow(unsafe_code)]
    fn open(path: &Path, rows: Range<RowId>) -> Option<Self> {
        // SAFETY: Once written, a graph file is only renamed or deleted. The one exception is the
        // beam width of a new file, which is set after its only reader has been dropped.
        let file = unsafe { Mmap::map(&File::open(path).ok()?) }.ok()?;
        let (words, _) = file.as_chunks::<4>();
        let word = |offset: usize| words.get(offset).copied().map(u32::from_le_bytes);
        let first_upper = HEAD_WORDS + rows.len() * BASE_LINKS;
        if words.len() != first_upper + word(1)? as usize * UPPER_WORDS {
            return None;
        }
        let starts = (first_upper..words.len()).step_by(UPPER_WORDS);
        let upper: FxHashMap<_, _> = starts
            .map(|offset| Some(((word(offset)?, word(offset + 1)?), offset + 2)))
            .collect::<Option<_>>()?;
        let (layer, node) = upper.keys().copied().max().unwrap_or_default();
        let is_valid = layer <= u8::MAX.into() && (node as usize) < rows.len();
        is_valid.then_some(Self { rows, file, upper, entry: (layer, node) })
    }

    /// Returns the number of candidates that a search must keep to find nearly all of the nearest
    /// rows (HNSW's `ef`). Returns `None` if no search that is faster than a scan achieves that.
    fn beam_width(&self) -> Option<usize> {
        let beam_width = u32::from_le_bytes(*self.words().first()?);
        (beam_width > 0).then_some(beam_width as usize)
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
    /// Writes the graph file with a beam width of 0, which the caller sets after calibration.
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

/// Returns the first row that none of the graphs covers.
pub(crate) fn first_uncovered_row(graphs: &[Arc<Graph>]) -> RowId {
    graphs.last().map_or(0, |graph| graph.rows.end)
}

fn file_name(rows: &Range<RowId>) -> String {
    format!("{FILE_PREFIX}{}-{}", rows.start, rows.end)
}

/// Returns the row range of every graph file in a generation.
fn graph_ranges(generation_dir: &Path) -> Vec<Range<RowId>> {
    let parse = |entry: fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        let (start, end) = name.strip_prefix(FILE_PREFIX)?.split_once('-')?;
        Some(start.parse().ok()?..end.parse().ok()?).filter(|rows| !rows.is_empty())
    };
    fs::read_dir(generation_dir).into_iter().flatten().flatten().filter_map(parse).collect()
}
