//! Finds the commits of one subject: the newest, or those that match a query best.

use std::cell::OnceCell;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use xerj_git::{CommitId, Log, Target};
use xerj_proto::fault::check_cancelled;

use super::checkout::Checkout;
use super::hit_builder::HitBuilder;
use super::introduction::introducing_commit;
use super::is_cancelled;
use super::message_index::{MAX_COMMITS, MessageIndex};
use super::query::MessageQuery;
use super::request::{CommitHeading, HistoryHit, HistorySummary};
use super::subject::{Subject, SubjectKind};
use super::target::committed_target;
use crate::Result;

/// How long a walk goes on past the limit to find the commit that introduced a definition.
const INTRODUCTION_TIMEOUT: Duration = Duration::from_secs(2);

/// The commits of one subject, in the order of the reply.
#[derive(Default)]
pub(super) struct FoundCommits {
    pub(super) hits: Vec<RankedHit>,
    /// Whether the search stopped at the limit, so that there may be more.
    pub(super) has_more: bool,
    /// The commit that introduced the subject, if that is a definition.
    pub(super) introduced_by: Option<CommitHeading>,
    /// Whether the search reached the end of a shallow clone.
    is_cut_short: bool,
    /// Whether the search needed an object that the repository does not have.
    has_gaps: bool,
    /// Whether the oldest messages were not searched.
    is_truncated: bool,
}

pub(super) struct RankedHit {
    pub(super) hit: HistoryHit,
    /// The score for a query, and otherwise the time of the commit.
    rank: f64,
}

impl RankedHit {
    pub(super) fn is_before(&self, other: &Self) -> bool {
        self.rank > other.rank
    }
}

/// Finds up to `limit` commits, and adds to `summary` whatever makes them incomplete.
pub(super) fn find_commits(
    subject: &Subject<'_>,
    checkout: &Checkout<'_>,
    query: Option<&MessageQuery>,
    limit: usize,
    summary: &mut HistorySummary,
) -> Result<FoundCommits> {
    let top = checkout.worktree.top().display();
    let mut found = FoundCommits::default();
    if let Some(head) = checkout.head {
        if let Some(target) = committed_target(subject, checkout, head, summary)? {
            let builder = HitBuilder::new(subject, checkout, limit);
            let search = CommitSearch { subject, checkout, head, builder, limit };
            found = match query {
                Some(query) => search.best_matches(target, query)?,
                None => search.newest(target)?,
            };
        }
    } else {
        summary.notes.push(format!("the branch that is checked out in {top} has no commits yet"));
    }
    if matches!(subject.kind, SubjectKind::Gone { .. }) && !found.hits.is_empty() {
        summary.notes.push(format!("{} is not on disk any more", subject.path));
    }
    if found.is_cut_short {
        summary.notes.push(format!(
            "history is cut short, because {top} is a shallow clone; `git fetch --unshallow` gets \
             the rest"
        ));
    }
    if found.has_gaps {
        summary.notes.push(format!(
            "commits may be missing, because {top} lacks some old versions, as a partial clone \
             does; xerj never fetches them, but `git log -p` on the file does"
        ));
    }
    if found.is_truncated {
        summary.notes.push(format!("only the newest {MAX_COMMITS} commits of {top} were searched"));
    }
    Ok(found)
}

struct CommitSearch<'a> {
    subject: &'a Subject<'a>,
    checkout: &'a Checkout<'a>,
    head: CommitId,
    builder: HitBuilder<'a>,
    limit: usize,
}

impl CommitSearch<'_> {
    fn newest(mut self, target: Target) -> Result<FoundCommits> {
        let history = &self.checkout.history;
        let deadline = OnceCell::new();
        let must_stop =
            || is_cancelled() || deadline.get().is_some_and(|end| Instant::now() > *end);
        let mut log = Log::new(history, self.head, target, &must_stop);
        let mut hits = Vec::new();
        let mut entries = Vec::new();
        // Finding one commit more, only to count it, could take a walk through all of history.
        while hits.len() < self.limit
            && let Some(entry) = log.next()
        {
            let hit = self.builder.build(entry.id, Some(&entry))?;
            hits.extend(hit.map(|hit| RankedHit { hit, rank: entry.time as f64 }));
            entries.push(entry);
        }
        let mut found = FoundCommits {
            hits,
            has_more: !log.is_finished(),
            is_cut_short: log.is_cut_short(),
            has_gaps: log.has_gaps(),
            ..FoundCommits::default()
        };
        if let SubjectKind::Lines { symbol: Some(symbol), .. } = &self.subject.kind {
            deadline.get_or_init(|| Instant::now() + INTRODUCTION_TIMEOUT);
            let first =
                introducing_commit(history, &symbol.name, entries.into_iter().chain(&mut log));
            let is_certain =
                |id: &CommitId| !must_stop() && !log.has_gaps() && !history.is_shallow_end(*id);
            if let Some(id) = first.filter(is_certain) {
                found.introduced_by = self.builder.build(id, None)?.map(CommitHeading::from);
            }
        }
        Ok(found)
    }

    fn best_matches(mut self, target: Target, query: &MessageQuery) -> Result<FoundCommits> {
        let index = MessageIndex::of(self.checkout, self.head)?;
        let mut matches = index.search(query);
        let mut found = FoundCommits {
            is_cut_short: !self.checkout.history.shallow_commits().is_empty(),
            has_gaps: index.has_gaps,
            is_truncated: index.is_truncated,
            ..FoundCommits::default()
        };
        // Only a log can follow lines and renames. For a directory, a commit's own files tell.
        let mut entries = FxHashMap::default();
        if self.subject.is_in_file() && !matches.is_empty() {
            let mut log = Log::new(&self.checkout.history, self.head, target, &is_cancelled);
            entries.extend(log.by_ref().map(|entry| (entry.id, entry)));
            matches.retain(|matched| entries.contains_key(&matched.id));
            found.is_cut_short = log.is_cut_short();
            found.has_gaps |= log.has_gaps();
        }
        for matched in matches {
            check_cancelled()?;
            let Some(hit) = self.builder.build(matched.id, entries.get(&matched.id))? else {
                continue;
            };
            if found.hits.len() == self.limit {
                found.has_more = true;
                break;
            }
            found.hits.push(RankedHit { hit, rank: matched.score });
        }
        Ok(found)
    }
}
