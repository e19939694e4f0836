//! Finds files by the words in their paths, or by a path that was written on another machine.

use itertools::Itertools;
use xerj_format::analysis::{parts, split_words, stem};
use xerj_format::lookup::{FileEntry, FileSelector};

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
    let words = split_words(text).flat_map(|word| {
        if word.unspaced {
            return word.text.chars().map(String::from).collect_vec();
        }
        parts(word.text).map(stem).collect()
    });
    let stems = words.unique().collect_vec();
    if stems.is_empty() {
        return Ok(Vec::new());
    }
    Ok(scope.corpus.index.files(FileSelector::PathWords(&stems), &scope.filter)?)
}

/// Returns the files that share the longest end with `path`, which may have either kind of slash.
pub(crate) fn files_ending_like(scope: &FolderScope<'_>, path: &str) -> Result<Vec<SuffixMatch>> {
    let wanted = path.rsplit(['/', '\\']).filter(|name| !["", ".", ".."].contains(name));
    let wanted = wanted.collect_vec();
    let Some(name) = wanted.first() else { return Ok(Vec::new()) };
    let matches = files_with_words(scope, name)?.into_iter().filter_map(|file| {
        let pairs = file.path.rsplit('/').zip(&wanted);
        let components = pairs.take_while(|(own, wanted)| own == *wanted).count();
        let is_whole = components == wanted.len().min(file.path.split('/').count());
        (components > 0).then_some(SuffixMatch { file, components, is_whole })
    });
    Ok(matches.max_set_by_key(|found| (found.components, found.is_whole)))
}
