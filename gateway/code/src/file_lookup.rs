//! Finds files by the words in their paths, or by a path that was written on another machine.

use itertools::Itertools;
use xerj_format::analysis::{parts, split_words, stem};
use xerj_format::lookup::{FileEntry, FileSelector, composed};

use crate::Result;
use crate::scope::FolderScope;

/// An indexed file whose path ends like another path.
pub(crate) struct SuffixMatch {
    pub(crate) file: FileEntry,
    /// The number of trailing components that the two paths share.
    pub(crate) components: usize,
    /// Whether one of the paths consists of only those components.
    pub(crate) is_whole: bool,
}

/// Returns the files whose paths contain every word of `text`.
pub(crate) fn files_with_words(scope: &FolderScope<'_>, text: &str) -> Result<Vec<FileEntry>> {
    files_with_stems(scope, &path_stems(text))
}

/// Returns the distinct terms that a path with the words of `text` has.
pub(crate) fn path_stems(text: &str) -> Vec<String> {
    let words = split_words(text).flat_map(|word| {
        if word.unspaced {
            return word.text.chars().map(String::from).collect_vec();
        }
        parts(word.text).map(stem).collect()
    });
    words.unique().collect()
}

/// Returns the files whose paths have all of these terms.
pub(crate) fn files_with_stems(
    scope: &FolderScope<'_>,
    stems: &[String],
) -> Result<Vec<FileEntry>> {
    if stems.is_empty() {
        return Ok(Vec::new());
    }
    Ok(scope.corpus.index.files(FileSelector::PathWords(stems), &scope.filter)?)
}

/// Returns the files that share the longest end with `path`, which may have either kind of slash.
pub(crate) fn files_ending_like(scope: &FolderScope<'_>, path: &str) -> Result<Vec<SuffixMatch>> {
    let Some(name) = components_from_end(path).next() else { return Ok(Vec::new()) };
    Ok(longest_ends(files_with_words(scope, name)?, path))
}

/// Returns those of `files` that share the longest end with `path`, in either Unicode normal form.
pub(crate) fn longest_ends(files: Vec<FileEntry>, path: &str) -> Vec<SuffixMatch> {
    let wanted = components_from_end(path).map(composed).collect_vec();
    let matches = files.into_iter().filter_map(|file| {
        let pairs = file.path.rsplit('/').zip(&wanted);
        let components = pairs.take_while(|(own, wanted)| composed(own) == **wanted).count();
        let is_whole = components == wanted.len().min(file.path.split('/').count());
        (components > 0).then_some(SuffixMatch { file, components, is_whole })
    });
    matches.max_set_by_key(|found| (found.components, found.is_whole))
}

fn components_from_end(path: &str) -> impl Iterator<Item = &str> {
    path.rsplit(['/', '\\']).filter(|name| !["", ".", ".."].contains(name))
}
