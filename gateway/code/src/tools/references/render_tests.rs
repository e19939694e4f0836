//! Renders the hits of `references` with `relation=tests`, as one line for each test file.

use indexmap::IndexMap;
use xerj_api::ReplyTo;

use super::{DEFAULT_LIMIT, ReferenceHit, ReferencesRequest, Resolution};
use crate::render::audience::bytes_for_hits;
use crate::render::index_status::SearchedFolders;
use crate::render::listing::{self, comma_list, shorten};
use crate::render::{Audience, RenderedReply, printed_size};

/// The least space that the tests of one file get.
const MIN_BYTES_PER_FILE: usize = 120;

/// Adds the hits and their totals to `rendered`, which has the heading and the other notes.
pub(super) fn render_tests(
    request: &ReferencesRequest,
    reply: &ReplyTo<ReferencesRequest>,
    mut rendered: RenderedReply,
    audience: Audience,
) -> RenderedReply {
    let folders = SearchedFolders::new(&reply.indices);
    let mut by_file = IndexMap::<String, Vec<&ReferenceHit>>::new();
    for hit in &reply.hits {
        by_file.entry(folders.path(hit)).or_default().push(hit);
    }
    let marks_guesses = reply.hits.iter().any(|hit| hit.resolution == Resolution::Resolved);
    let budget = listing::budget(request.limit, audience);
    let available =
        bytes_for_hits(budget, &rendered.notes).saturating_sub(printed_size(&rendered.body));
    let bytes_per_file = (available / 2 / by_file.len().max(1)).max(MIN_BYTES_PER_FILE);
    let cite = |hit: &&ReferenceHit| {
        let mark = if marks_guesses && hit.resolution == Resolution::ByName { " ?" } else { "" };
        let name = hit
            .symbol
            .as_deref()
            .map(|name| format!(" {}", listing::name_in_file(&hit.path, name)));
        format!("{}{mark}{}", hit.line, name.unwrap_or_default())
    };
    let file_line = |(path, hits): (&String, &Vec<&ReferenceHit>)| {
        let tests = comma_list(hits.iter().map(cite).collect(), 0, bytes_per_file);
        let via = hits[0].via.as_deref().map(|via| format!("  (via {})", shorten(via)));
        vec![format!("{path}:{tests}{}", via.unwrap_or_default())]
    };
    let (lines, shown_files) = listing::fit(by_file.iter().map(file_line), available);
    rendered.body.extend(lines);

    let shown: usize = by_file.values().take(shown_files).map(Vec::len).sum();
    if (shown as u64) < reply.total || shown == request.limit.unwrap_or(DEFAULT_LIMIT) {
        let more = listing::more_hint(reply, shown, budget, audience);
        rendered.notes.insert(0, listing::totals(reply, shown, "test") + &more);
    } else if reply.total_is_lower_bound {
        rendered.notes.insert(0, "more distant tests may reach it too".to_owned());
    }
    rendered
}
