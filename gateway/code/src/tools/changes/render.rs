//! Renders the reply of `changes`: the changes, the tests to run, and the totals.

use itertools::Itertools;
use xerj_api::ReplyTo;

use super::ChangesRequest;
use super::render_hit::{Detail, POSSIBLE_MARK, hit_lines};
use super::render_tests::test_lines;
use crate::render::audience::bytes_for_hits;
use crate::render::index_status::{AnswerBasis, SearchedFolders};
use crate::render::listing::{self, comma_list, shorten};
use crate::render::{Audience, Render, RenderedReply, count, printed_size};

/// The size of a reply to an agent. It is larger than that of other lists, because a branch has
/// many changes and each may matter.
const DEFAULT_BYTES: usize = 9_000;
/// The size above which details give way, even if the audience has no limit.
const MAX_DETAILED_BYTES: usize = 16_000;
const OTHER_FILES_BYTES: usize = 600;

impl Render for ChangesRequest {
    fn render(&self, reply: &ReplyTo<Self>, audience: Audience) -> RenderedReply {
        let folders = SearchedFolders::new(&reply.indices);
        let mut notes = reply.summary.warnings.clone();
        notes.extend(folders.notes(AnswerBasis::AllDefinitions));
        let base = self.describe_base(reply.summary.base_commit.as_deref());
        if reply.hits.is_empty() {
            let hint = format!("; {} compares a branch", audience.argument("base", "BRANCH"));
            let hint = if self.base.is_none() { hint } else { String::new() };
            return RenderedReply { body: vec![format!("no changes{base}{hint}")], notes };
        }

        let tests = test_lines(&reply.hits, folders);
        let budget =
            audience.budget_for_full_text(self.limit.map_or(DEFAULT_BYTES, |_| usize::MAX));
        let available = bytes_for_hits(budget, &notes).saturating_sub(printed_size(&tests));
        // Every change gets a line before any gets a long list of callers.
        let fits = |detail: &Detail| {
            let lines = hit_lines(&reply.hits, folders, *detail).into_iter().map(|(line, _)| line);
            printed_size(&lines.collect_vec()) <= available.min(MAX_DETAILED_BYTES)
        };
        let detail = Detail::DESCENDING.into_iter().find(fits).unwrap_or(Detail::Folded);
        let lines = hit_lines(&reply.hits, folders, detail);
        let (mut body, shown_lines) =
            listing::fit(lines.iter().map(|(line, _)| vec![line.clone()]), available);
        let shown = lines[..shown_lines].iter().map(|(_, hit_count)| hit_count).sum();
        body.extend(tests);

        let totals = listing::totals(reply, shown, "change");
        let more = listing::more_hint(reply, shown, budget, audience);
        let mut summary =
            vec![format!("{totals} in {}{base}{more}", count(reply.summary.files, "file"))];
        let cut_files = reply.hits[shown..].iter().map(|hit| &hit.path);
        let other_files =
            cut_files.chain(&reply.summary.other_files).unique().cloned().collect_vec();
        if !other_files.is_empty() {
            summary.push(format!(
                "the others are in {}",
                comma_list(other_files, 0, OTHER_FILES_BYTES)
            ));
        }
        if detail != Detail::Full && reply.summary.files > 1 {
            summary.push(format!(
                "{} lists more of one file's callers",
                audience.argument("path", "FILE")
            ));
        }
        if body.iter().any(|line| line.contains(POSSIBLE_MARK)) {
            summary.push(
                "places with ? are possible: through an interface, or by name only".to_owned(),
            );
        }
        RenderedReply { body, notes: [summary, notes].concat() }
    }
}

impl ChangesRequest {
    fn describe_base(&self, commit: Option<&str>) -> String {
        let name = shorten(self.base.as_deref().unwrap_or("HEAD"));
        match commit.and_then(|commit| commit.get(..10)) {
            Some(commit) if name.starts_with(commit) || commit.starts_with(&name) => {
                format!(" since {commit}")
            }
            Some(commit) => format!(" since {name} ({commit})"),
            None => String::new(),
        }
    }
}
