//! How much an index holds.

use std::fs;
use std::path::Path;

use xerj_format::meaning::stores_folder;

use crate::catalogue::{IndexKind, Resolved};
use crate::error::Result;

/// As of the last refresh.
#[derive(Default)]
pub(in crate::routes) struct Size {
    pub(in crate::routes) documents: u64,
    /// Documents whose room a merge has yet to free.
    pub(in crate::routes) deleted: u64,
    pub(in crate::routes) segments: u64,
    pub(in crate::routes) bytes: u64,
    /// The part of `bytes` that vector stores take.
    pub(in crate::routes) vector_bytes: u64,
    pub(in crate::routes) texts_to_embed: u64,
    pub(in crate::routes) texts_embedded: u64,
    pub(in crate::routes) texts_refused: u64,
}

impl Size {
    /// Blocks.
    pub(in crate::routes) fn of(index: &Resolved) -> Result<Self> {
        let size = match &index.kind {
            IndexKind::Folder(listed) => Self {
                documents: listed.folder.totals.as_ref().map_or(0, |totals| totals.records),
                deleted: 0,
                ..Self::on_disk(&listed.directory)
            },
            // Its rows lie in its folder's index, whose bytes count under `-docs`.
            IndexKind::Dataset(dataset) => {
                Self { documents: dataset.entry().row_count, ..Self::default() }
            }
            IndexKind::Mapped(listed) => {
                let snapshot = listed.snapshot()?;
                let segments = snapshot.searcher().segment_readers();
                Self {
                    documents: snapshot.searcher().num_docs(),
                    deleted: segments
                        .iter()
                        .map(|segment| u64::from(segment.num_deleted_docs()))
                        .sum(),
                    segments: segments.len() as u64,
                    ..Self::on_disk(&listed.directory)
                }
            }
        };
        let vectors = index.kind.vectors().cloned().unwrap_or_default();
        Ok(Self {
            texts_to_embed: vectors.total,
            texts_embedded: vectors.done,
            texts_refused: vectors.refused,
            ..size
        })
    }

    /// Merges remove files meanwhile, so one that cannot be looked at counts for nothing.
    fn on_disk(directory: &Path) -> Self {
        let vector_bytes = bytes_within(&stores_folder(directory));
        let mut size = Self { bytes: vector_bytes, vector_bytes, ..Self::default() };
        for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
            size.bytes +=
                entry.metadata().ok().filter(fs::Metadata::is_file).map_or(0, |file| file.len());
            size.segments +=
                u64::from(entry.path().extension().is_some_and(|extension| extension == "store"));
        }
        size
    }
}

fn bytes_within(folder: &Path) -> u64 {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let bytes = |entry: fs::DirEntry| match entry.metadata() {
        Ok(found) if found.is_dir() => bytes_within(&entry.path()),
        found => found.map_or(0, |file| file.len()),
    };
    entries.map(bytes).sum()
}

/// Such as `208b` and `4.5kb`.
pub(in crate::routes) fn readable_bytes(bytes: u64) -> String {
    let power = (bytes.max(1).ilog2() / 10).min(5);
    let tenths = u128::from(bytes) * 10 / (1 << (10 * power));
    let unit = ["b", "kb", "mb", "gb", "tb", "pb"][power as usize];
    match tenths % 10 {
        0 => format!("{}{unit}", tenths / 10),
        tenth => format!("{}.{tenth}{unit}", tenths / 10),
    }
}
