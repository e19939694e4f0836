//! Finds the place from which a commit moved some lines, in another file or in the same one.

use std::iter::once;
use std::ops::Range;
use std::path::Path;

use gix::ObjectId;
use gix::bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::line_diff::with_lf_endings;
use crate::renames::FileVersion;
use crate::{History, IsCancelled, LineSet, Target};

/// A shorter line, such as a closing brace, occurs everywhere and is no evidence of a move.
const MIN_LINE_BYTES: usize = 8;
/// The number of distinct lines that must match in another file, since fewer may do so by chance.
const MIN_LINES: usize = 3;
/// The length that fewer lines must have together, to be followed within their own file.
const MIN_SHORT_BLOCK_BYTES: usize = 24;
/// The share of the distinct lines that must match. A move often changes a few of them.
const MIN_SHARE: f64 = 0.6;
/// The number of a commit's files that are read.
const MAX_FILES: usize = 300;
const MAX_FILE_BYTES: u64 = 4 << 20;

/// The lines whose previous place is sought.
struct Block<'a> {
    /// The position in the block of each distinct line, without its indentation.
    offsets: FxHashMap<&'a [u8], u32>,
    length: u32,
}

/// Removed lines that resemble a block.
struct Resemblance {
    lines: Range<u32>,
    /// The number of the block's distinct lines that they have.
    shared: usize,
}

impl History {
    /// Finds the lines that a commit has removed and that are most like `lines` of the file `blob`,
    /// whose previous version is `source`. Lines that still exist at their old place were copied,
    /// and do not count.
    pub(crate) fn find_moved_lines(
        &self,
        [old_root, new_root]: [ObjectId; 2],
        source: Option<&FileVersion>,
        blob: ObjectId,
        lines: &LineSet,
        is_cancelled: IsCancelled<'_>,
    ) -> Option<Target> {
        let text = with_lf_endings(&self.blob(blob, MAX_FILE_BYTES)?);
        // A set that reaches past the end stands for a whole file, which is followed by renames.
        let line_count = text.lines().count();
        lines.ranges().last().filter(|range| range.end as usize <= line_count)?;
        let block = Block::new(lines.select(&text));
        let target =
            |path, found: Resemblance| Target { path, lines: Some(once(found.lines).collect()) };
        if block.is_short() {
            let bytes: usize = block.offsets.keys().map(|line| line.len()).sum();
            let source = source.filter(|_| bytes >= MIN_SHORT_BLOCK_BYTES)?;
            let found = self.removed_like(source.blob, Some(blob), &block)?;
            return Some(target(source.path.clone(), found));
        }
        let changes = self.compare_files(Some(old_root), new_root, Path::new(""), is_cancelled)?;
        let sources = changes.into_iter().filter(|file| file.old.is_some() && !file.is_submodule);
        let found = sources
            .take(MAX_FILES)
            .take_while(|_| !is_cancelled())
            .filter_map(|file| Some((self.removed_like(file.old?, file.new, &block)?, file.path)));
        let (best, path) = found.max_by_key(|(resemblance, _)| resemblance.shared)?;
        Some(target(path, best))
    }

    fn removed_like(
        &self,
        old: ObjectId,
        new: Option<ObjectId>,
        block: &Block<'_>,
    ) -> Option<Resemblance> {
        let text = with_lf_endings(&self.blob(old, MAX_FILE_BYTES)?);
        let lines: Vec<_> = text.lines().map(<[u8]>::trim_ascii).collect();
        // Counting is much cheaper than a diff, and rules out almost every file.
        if !block.is_matched_by(block.count_shared(&lines)) {
            return None;
        }
        let removed: LineSet = match new {
            Some(new) => self.hunks(old, new)?.iter().map(|hunk| hunk.old.clone()).collect(),
            None => LineSet::all(),
        };
        block.find_in(&lines, &removed)
    }
}

impl<'a> Block<'a> {
    fn new(lines: impl Iterator<Item = &'a [u8]>) -> Self {
        let mut block = Self { offsets: FxHashMap::default(), length: 0 };
        for line in lines.map(<[u8]>::trim_ascii) {
            if line.len() >= MIN_LINE_BYTES {
                block.offsets.entry(line).or_insert(block.length);
            }
            block.length += 1;
        }
        block
    }

    fn count_shared(&self, lines: &[&[u8]]) -> usize {
        let shared = lines.iter().filter_map(|line| self.offsets.get(line));
        shared.collect::<FxHashSet<_>>().len()
    }

    fn is_short(&self) -> bool {
        self.offsets.len() < MIN_LINES
    }

    fn is_matched_by(&self, shared: usize) -> bool {
        shared >= MIN_LINES.min(self.offsets.len())
            && shared as f64 >= MIN_SHARE * self.offsets.len() as f64
    }

    /// Lets each removed line that the block has vote for the line at which the block would start,
    /// and compares the block with the removed lines from the best such start on.
    fn find_in(&self, lines: &[&[u8]], removed: &LineSet) -> Option<Resemblance> {
        let mut votes = FxHashMap::<u32, usize>::default();
        for (line, number) in lines.iter().zip(0_u32..) {
            if let Some(offset) = self.offsets.get(line).filter(|_| removed.contains(number)) {
                *votes.entry(number.saturating_sub(*offset)).or_default() += 1;
            }
        }
        if self.is_short() && votes.len() > 1 {
            return None;
        }
        let (start, _) = votes.into_iter().max_by_key(|&(start, count)| (count, start))?;
        let end = (start + self.length).min(lines.len() as u32);
        let is_removed = |number: &u32| removed.contains(*number);
        let numbers: Vec<_> = (start..end).filter(is_removed).collect();
        let window: Vec<_> = numbers.iter().map(|number| lines[*number as usize]).collect();
        let shared = self.count_shared(&window);
        let lines = *numbers.first()?..numbers.last()? + 1;
        self.is_matched_by(shared).then_some(Resemblance { lines, shared })
    }
}
