//! Defines a file that may be what a report is about, and selects such files.

use itertools::Itertools;
use xerj_format::lookup::{FileCandidate, FileFilter, PassageQuery, PathPattern};

use super::terms::ReportTerms;
use crate::scope::FolderScope;
use crate::tools::find::score::{Model, Score};
use crate::{Corpus, Result};

/// The number of files that the engine selects from each folder.
const ENGINE_FILES: usize = 200;

/// A file with its score so far.
pub(super) struct Candidate<'a> {
    pub(super) corpus: &'a Corpus,
    /// The engine's result, whose matches are sorted by group.
    pub(super) file: FileCandidate,
    pub(super) score: Score,
}

/// Asks the engine for the files that match the report's words best, and also for those at
/// `other_paths`. Returns them with the number of matching passages.
pub(super) fn select<'a>(
    scope: &FolderScope<'a>,
    terms: &ReportTerms,
    other_paths: &[String],
) -> Result<(Vec<Candidate<'a>>, u64)> {
    let query = PassageQuery {
        term_groups: &terms.all.search_terms,
        defined: &terms.definition_terms(),
        name_share: 0.5,
        file_share: 1.0,
        path_share: 1.0,
        files: ENGINE_FILES,
        coverage_files: 0,
        passages_per_file: 1,
        lists_matches: true,
    };
    let index = &scope.corpus.index;
    let mut found = index.passages(&query, &scope.filter)?;
    let is_missing = |path: &&String| {
        scope.filter.accepts_path(path) && found.files.iter().all(|file| file.path != **path)
    };
    let missing = other_paths
        .iter()
        .filter(is_missing)
        .unique()
        .cloned()
        .map(PathPattern::Within)
        .collect_vec();
    if !missing.is_empty() {
        let filter = FileFilter { path: Some(PathPattern::Any(missing)), ..scope.filter.clone() };
        found.files.extend(index.passages(&query, &filter)?.files);
    }
    let candidates = found.files.into_iter().map(|mut file| {
        file.matches.sort_by_key(|found| found.group);
        Candidate { corpus: scope.corpus, file, score: Score::new(Model::ReportFile) }
    });
    Ok((candidates.collect(), found.total))
}

/// Adds a signal to each score, as a fraction of the signal's highest value. A report's length then
/// does not change what its words count for.
pub(super) fn add_relative<'a>(
    scores: impl Iterator<Item = &'a mut Score>,
    signal: &'static str,
    values: impl IntoIterator<Item = f32>,
) {
    let values = values.into_iter().collect_vec();
    let highest = values.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    scores.zip(values).for_each(|(score, value)| score.add(signal, value / highest));
}

pub(super) fn scores_of<'a>(
    candidates: &'a mut [Candidate<'_>],
) -> impl Iterator<Item = &'a mut Score> {
    candidates.iter_mut().map(|candidate| &mut candidate.score)
}
