//! Searches the messages of a commit's ancestors.
//!
//! The terms of each message are kept in memory from the first query on. When `HEAD` moves, only
//! the new commits are read. `commit_log` has a smaller index of the same kind, which `find` builds
//! unasked and whose scores its weights are fitted to.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use lru::LruCache;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use xerj_format::analysis::PassageAnalyser;
use xerj_format::lookup::scoring::TEXT;
use xerj_git::{Ancestor, CommitId, History};
use xerj_proto::fault::check_cancelled;

use super::checkout::Checkout;
use super::message::Message;
use super::query::{MessageQuery, Term, message_terms};
use crate::Result;

/// The number of commits that are searched, which bounds the memory that an index takes.
pub(super) const MAX_COMMITS: usize = 300_000;
const MAX_REPOSITORIES: NonZeroUsize = NonZeroUsize::new(4).unwrap();

/// The factor for a merge, whose message mostly repeats those of the commits that it merges.
const MERGE_WEIGHT: f64 = 0.7;
/// What a commit gains if the query has its id, which puts it before any other.
const OWN_ID_SCORE: f64 = 1e6;

/// The latest index of each repository, by the path of its main Git directory.
static CACHE: LazyLock<Mutex<LruCache<PathBuf, Arc<MessageIndex>>>> =
    LazyLock::new(|| Mutex::new(LruCache::new(MAX_REPOSITORIES)));

#[derive(Default)]
pub(super) struct MessageIndex {
    /// The commits, starting with `HEAD` and newest first.
    commits: Vec<IndexedCommit>,
    /// Where a shallow clone ended. A fetch can move that end without moving `HEAD`.
    shallow_commits: Vec<CommitId>,
    /// Whether some commits could not be read.
    pub(super) has_gaps: bool,
    /// Whether there are more than [`MAX_COMMITS`] commits.
    pub(super) is_truncated: bool,
}

struct IndexedCommit {
    ancestor: Ancestor,
    /// The terms of the message, sorted.
    terms: Arc<[Term]>,
}

pub(super) struct MessageMatch {
    pub(super) id: CommitId,
    pub(super) score: f64,
}

impl IndexedCommit {
    fn frequency(&self, term: Term) -> usize {
        let start = self.terms.partition_point(|own| *own < term);
        self.terms[start..].iter().take_while(|own| **own == term).count()
    }

    fn has_id_in(&self, query: &MessageQuery) -> bool {
        let mut prefixes = query.id_prefixes.iter();
        prefixes.any(|prefix| self.ancestor.id.to_string().starts_with(prefix))
    }
}

impl MessageIndex {
    /// Returns the index of `head` and its ancestors.
    pub(super) fn of(checkout: &Checkout<'_>, head: CommitId) -> Result<Arc<Self>> {
        let cache_key = checkout.worktree.common_dir();
        let previous = CACHE.lock().get(cache_key).cloned().unwrap_or_default();
        let is_current = previous.commits.first().is_some_and(|newest| newest.ancestor.id == head)
            && previous.shallow_commits == checkout.history.shallow_commits()
            && !previous.has_gaps;
        if is_current {
            return Ok(previous);
        }
        let index = Arc::new(Self::read(&checkout.history, head, &previous)?);
        CACHE.lock().put(cache_key.to_owned(), Arc::clone(&index));
        Ok(index)
    }

    fn read(history: &History, head: CommitId, previous: &Self) -> Result<Self> {
        let known: FxHashMap<_, _> =
            previous.commits.iter().map(|commit| (commit.ancestor.id, &commit.terms)).collect();
        let mut analyser = PassageAnalyser::default();
        let mut index = Self { shallow_commits: history.shallow_commits(), ..Self::default() };
        let mut ancestors = history.ancestors(head);
        for ancestor in ancestors.by_ref().take(MAX_COMMITS) {
            check_cancelled()?;
            let terms = known.get(&ancestor.id).map(|terms| Arc::clone(terms)).or_else(|| {
                let message = Message::parse(history.commit(ancestor.id)?.message);
                Some(message_terms(&message, &mut analyser).into())
            });
            match terms {
                Some(terms) => index.commits.push(IndexedCommit { ancestor, terms }),
                None => index.has_gaps = true,
            }
        }
        index.has_gaps |= ancestors.has_gaps();
        index.is_truncated = ancestors.next().is_some();
        Ok(index)
    }

    /// Returns the commits that match, best first, and the newer first if two are equally good. If
    /// any commit has or mentions an id or a number that the query names, only such commits match.
    pub(super) fn search(&self, query: &MessageQuery) -> Vec<MessageMatch> {
        let is_referred_to = |commit: &&IndexedCommit| {
            query.references.iter().any(|term| commit.frequency(*term) > 0)
                || commit.has_id_in(query)
        };
        let mut candidates = self.commits.iter().filter(is_referred_to).collect_vec();
        if candidates.is_empty() {
            candidates.extend(&self.commits);
        }

        let commit_count = self.commits.len().max(1) as f32;
        let weigh = |term: &Term| {
            let commits_with = self.commits.iter().filter(|commit| commit.frequency(*term) > 0);
            (*term, (1.0 + commit_count / commits_with.count().max(1) as f32).ln())
        };
        let weights = query.words.iter().chain(&query.references).map(weigh).collect_vec();
        let total_weight: f32 = weights.iter().map(|(_, weight)| weight).sum();
        let total_terms: usize = self.commits.iter().map(|commit| commit.terms.len()).sum();
        let average_length = (total_terms as f32 / commit_count).max(1.0);

        let score = |commit: &IndexedCommit| {
            let half_saturation = TEXT.half_saturation(commit.terms.len() as f32, average_length);
            let mut bm25 = 0.0;
            let mut coverage = 0.0;
            for &(term, weight) in &weights {
                let frequency = commit.frequency(term);
                if frequency > 0 {
                    bm25 += weight * TEXT.factor(frequency as u32, half_saturation);
                    coverage += weight / total_weight;
                }
            }
            // A long message that has every word is better than a short one that has a few.
            let score = f64::from(bm25 * coverage * coverage);
            let score = if commit.ancestor.is_merge { score * MERGE_WEIGHT } else { score };
            if commit.has_id_in(query) { score + OWN_ID_SCORE } else { score }
        };
        let to_match = |commit| MessageMatch { score: score(commit), id: commit.ancestor.id };
        let matches = candidates.into_iter().map(to_match).filter(|matched| matched.score > 0.0);
        matches.sorted_by(|first, second| second.score.total_cmp(&first.score)).collect()
    }
}
