//! Implements the `history` tool, which lists the commits behind lines, a definition, a file or a
//! folder, and searches commit messages.
//!
//! A request becomes one or more `Subject`s, each of which lies in one `Checkout`. Its commits come
//! from [`xerj_git::Log`], or for a query from `message_index`. `file_rules` decides which of a
//! commit's files a reply may name.

mod checkout;
mod commits;
mod file_rules;
mod hit_builder;
mod introduction;
mod message;
mod message_index;
mod query;
mod render;
mod request;
mod subject;
mod target;

use itertools::Itertools;
use xerj_api::{Reply, ReplyTo};
use xerj_proto::fault::check_cancelled;

use self::checkout::Checkout;
use self::commits::{RankedHit, find_commits};
use self::query::MessageQuery;
pub use self::request::{CommitHeading, FileSpan, HistoryHit, HistoryRequest, HistorySummary};
use self::subject::{Subject, SubjectKind, find_subjects};
use crate::limits::checked_limit;
use crate::path_list::PathList;
use crate::scope::named_file;
use crate::{Corpus, Result, Tool, ToolError};

const DEFAULT_LIMIT: usize = 5;

impl Tool for HistoryRequest {
    const REPORTS_LEFT_OUT_FILES: bool = false;

    fn answer(&self, corpora: &[Corpus]) -> Result<ReplyTo<Self>> {
        let limit = checked_limit(self.limit, DEFAULT_LIMIT)?;
        let query = non_blank(&self.query).map(MessageQuery::parse).transpose()?;
        let paths = PathList::from(&self.path).items();
        let mut subjects = Vec::new();
        for path in paths.iter().copied().map(Some).chain(paths.is_empty().then_some(None)) {
            subjects.extend(find_subjects(path, non_blank(&self.symbol), corpora)?);
        }

        let mut summary = HistorySummary::default();
        let mut lists = Vec::new();
        let mut has_more = false;
        for subject in &subjects {
            let mut introduced_by = None;
            match Checkout::open(subject) {
                Ok(checkout) => {
                    let found =
                        find_commits(subject, &checkout, query.as_ref(), limit, &mut summary);
                    // A cancelled walk just stops, so nothing may be concluded from its result.
                    check_cancelled()?;
                    let found = found?;
                    has_more |= found.has_more;
                    if let SubjectKind::Gone { message } = &subject.kind
                        && found.hits.is_empty()
                        && paths.len() > 1
                    {
                        summary.notes.push(message.clone());
                    }
                    introduced_by = found.introduced_by;
                    lists.push(found.hits);
                }
                Err(reason) => summary.notes.push(reason),
            }
            summary
                .definitions
                .extend(subject.definition().map(|span| FileSpan { introduced_by, ..span }));
        }
        summary.notes = summary.notes.into_iter().unique().collect();
        if lists.is_empty() {
            return Err(ToolError::Invalid(summary.notes.join("; ")));
        }

        let merged = lists.into_iter().kmerge_by(RankedHit::is_before).map(|ranked| ranked.hit);
        let mut hits = merged.unique_by(identity).collect_vec();
        has_more |= hits.len() > limit;
        hits.truncate(limit);
        // A path that is neither on disk nor in a commit is probably misspelt.
        if let Subject { path, kind: SubjectKind::Gone { message }, .. } = &subjects[0]
            && hits.is_empty()
        {
            return Err(ToolError::UnknownPath { path: path.clone(), message: message.clone() });
        }
        let total = hits.len() as u64;
        Ok(Reply { summary, total_is_lower_bound: has_more, ..Reply::new(hits, total) })
    }

    fn named_files(&self, corpus: &Corpus) -> Vec<String> {
        named_file(&self.path, corpus)
    }

    fn summarised_files(summary: &HistorySummary) -> Vec<&str> {
        let spans = summary.definitions.iter().chain(&summary.uncommitted);
        spans.map(|span| span.path.as_str()).collect()
    }
}

fn non_blank(argument: &Option<String>) -> Option<&str> {
    argument.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

/// Returns what tells hits apart. Two definitions may share a commit, which is listed once, but so
/// may two folders of one repository, and then each has its own files.
fn identity(hit: &HistoryHit) -> (String, String) {
    (hit.commit.clone(), hit.index.clone())
}

fn is_cancelled() -> bool {
    check_cancelled().is_err()
}
