//! Finds the lines that differ between two versions of a file.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use gix::ObjectId;
use gix::bstr::ByteSlice;
use gix_imara_diff::{Algorithm, Diff, InternedInput};

use crate::History;
use crate::cache::ObjectCache;

/// The size of the largest version of a file whose content is compared.
pub(crate) const MAX_BLOB_BYTES: u64 = 64 << 20;

/// How much of the text that two versions share is kept on each side of their differences. An
/// insertion can often be placed in several ways, and the choice depends on the lines around it.
const CONTEXT_BYTES: usize = 2 << 10;

static HUNKS: ObjectCache<(ObjectId, ObjectId), [Hunk]> = ObjectCache::new(8 << 20, |_| 0);

/// Lines of the old version and the lines that replace them, counted from 0. Either may be empty.
#[derive(Debug, Eq, PartialEq)]
pub(crate) struct Hunk {
    pub(crate) old: Range<u32>,
    pub(crate) new: Range<u32>,
}

impl History {
    /// Compares two versions of a file. Returns `None` if one is missing or too large.
    pub(crate) fn hunks(&self, old: ObjectId, new: ObjectId) -> Option<Arc<[Hunk]>> {
        if old == new {
            return Some(Arc::default());
        }
        HUNKS.get_or_read((old, new), || {
            let new_text = self.blob(new, MAX_BLOB_BYTES)?;
            let old_text = self.blob(old, MAX_BLOB_BYTES)?;
            Some(diff_lines(&replace_lone_cr(&old_text), &replace_lone_cr(&new_text)).into())
        })
    }
}

/// Returns the text with every line ended by LF. A checkout may have converted the line endings, so
/// they must not count when a file on disk is compared with a commit.
pub(crate) fn with_lf_endings(text: &[u8]) -> Vec<u8> {
    let mut text = replace_lone_cr(text).replace("\r\n", "\n");
    if text.last().is_some_and(|last| *last != b'\n') {
        text.push(b'\n');
    }
    text
}

/// Makes CR end the lines of a file that has no LF, as it does in the index.
fn replace_lone_cr(text: &[u8]) -> Cow<'_, [u8]> {
    if memchr::memchr(b'\n', text).is_some() {
        Cow::Borrowed(text)
    } else {
        Cow::Owned(text.replace("\r", "\n"))
    }
}

/// Returns the number of bytes that two slices start with alike.
pub(crate) fn shared_start_length(first: &[u8], second: &[u8]) -> usize {
    const BLOCK_BYTES: usize = 32;
    let blocks = first.as_chunks::<BLOCK_BYTES>().0.iter().zip(second.as_chunks::<BLOCK_BYTES>().0);
    let in_blocks = BLOCK_BYTES * blocks.take_while(|(left, right)| left == right).count();
    let rest = first[in_blocks..].iter().zip(&second[in_blocks..]);
    in_blocks + rest.take_while(|(left, right)| left == right).count()
}

/// Returns the differences in order. Most commits change a few lines of a long file, so the start
/// and the end that the versions share are not split into lines.
pub(crate) fn diff_lines(old: &[u8], new: &[u8]) -> Vec<Hunk> {
    let shared_start = shared_start_length(old, new);
    let before_context = &old[..shared_start.saturating_sub(CONTEXT_BYTES)];
    let skipped_bytes = memchr::memrchr(b'\n', before_context).map_or(0, |offset| offset + 1);
    let skipped_lines = memchr::memchr_iter(b'\n', &old[..skipped_bytes]).count() as u32;

    let backwards = old[shared_start..].iter().rev().zip(new[shared_start..].iter().rev());
    let shared_end = backwards.take_while(|(left, right)| left == right).count();
    let after_context = &old[old.len() - shared_end.saturating_sub(CONTEXT_BYTES)..];
    let dropped_bytes =
        memchr::memchr(b'\n', after_context).map_or(0, |offset| after_context.len() - offset - 1);

    let input = InternedInput::new(
        &old[skipped_bytes..old.len() - dropped_bytes],
        &new[skipped_bytes..new.len() - dropped_bytes],
    );
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_lines(&input);
    let in_file = |lines: Range<u32>| lines.start + skipped_lines..lines.end + skipped_lines;
    diff.hunks().map(|hunk| Hunk { old: in_file(hunk.before), new: in_file(hunk.after) }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_keep_their_numbers_when_the_shared_ends_are_skipped() {
        let old: String = (0..2000).map(|number| format!("line {number}\n")).collect();
        let new = old.replace("line 900\n", "a\nb\n").replace("line 1100\n", "");
        assert_eq!(
            diff_lines(old.as_bytes(), new.as_bytes()),
            [Hunk { old: 900..901, new: 900..902 }, Hunk { old: 1100..1101, new: 1101..1101 }]
        );
    }
}
