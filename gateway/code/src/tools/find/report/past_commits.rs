//! Credits files for the commits that changed them, and whose messages are similar to a report.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::candidate::{Candidate, add_relative, scores_of};
use super::terms::ReportTerms;
use crate::Corpus;
use crate::commit_log::CommitLog;

const SIMILAR_COMMITS: usize = 40;
/// A commit that changes more files says little about any of them.
const MAX_FILES_PER_COMMIT: usize = 30;
/// The weight of the prose and the code in the search for similar messages, relative to the title.
const BODY_SHARE: f32 = 0.35;

/// The credit of each path in one folder.
#[derive(Default)]
pub(super) struct PastCommits(FxHashMap<String, f32>);

impl PastCommits {
    /// Reads the folder's history. Without one, no file has any credit.
    pub(super) fn read(corpus: &Corpus, terms: &ReportTerms) -> Self {
        let Some(log) = CommitLog::of(&corpus.folder) else { return Self::default() };
        let groups = terms.all.main_terms().iter().zip(&terms.group_weights);
        let stems = groups.map(|((stem, _), [title, prose, code])| {
            (stem.as_str(), (title + BODY_SHARE * (prose + code)).sqrt())
        });
        let similar = log.search(&stems.collect_vec(), SIMILAR_COMMITS);
        let best_score = similar.first().map_or(1.0, |(_, score)| *score);
        let mut credits = FxHashMap::<String, f32>::default();
        for (commit, score) in similar {
            let paths = log.changed_paths(commit);
            if paths.len() <= MAX_FILES_PER_COMMIT {
                // The power lets one very similar commit outweigh many that share a few words.
                let credit = (score / best_score).powi(3) / (paths.len() as f32).sqrt();
                paths
                    .into_iter()
                    .for_each(|path| *credits.entry(path.to_owned()).or_default() += credit);
            }
        }
        Self(credits)
    }

    /// Returns the paths with the most credit.
    pub(super) fn best_paths(&self, count: usize) -> impl Iterator<Item = String> {
        let best = self.0.iter().k_largest_by(count, |a, b| a.1.total_cmp(b.1).then(b.0.cmp(a.0)));
        best.map(|(path, _)| path.clone())
    }

    pub(super) fn add_signal(&self, candidates: &mut [Candidate<'_>]) {
        let credits = candidates.iter().map(|candidate| self.0.get(&candidate.file.path));
        let credits =
            credits.map(|credit| credit.map_or(0.0, |credit| credit.sqrt())).collect_vec();
        add_relative(scores_of(candidates), "changed by commits with similar messages", credits);
    }
}
