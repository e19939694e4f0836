//! Renders the reply of `def` to a request with several names.

use itertools::Itertools;
use xerj_api::{Reply, ReplyTo};

use super::render::{BYTES_PER_HIT, DEFAULT_HITS, MIN_QUOTE_BYTES, nothing_found, render_hits};
use super::{DefHit, DefRequest};
use crate::render::audience::bytes_for_hits;
use crate::render::excerpt::split_evenly;
use crate::render::index_status::SearchedFolders;
use crate::render::listing::{self, shorten};
use crate::render::{Audience, RenderedReply, printed_size};

/// The budget that each further name adds to a reply.
const BYTES_PER_NAME: usize = 2_000;

/// Renders the definitions of several names, each of which gets an equal share of the budget.
pub(super) fn render_several(
    request: &DefRequest,
    reply: &ReplyTo<DefRequest>,
    audience: Audience,
    warnings: Vec<String>,
) -> RenderedReply {
    let folders = SearchedFolders::new(&reply.indices);
    let names = &reply.summary.names;
    let mut found = Vec::new();
    let mut notes = Vec::new();
    for result in names {
        let hits = reply.hits.iter().filter(|hit| hit.requested == result.name).collect_vec();
        if !hits.is_empty() {
            found.push((result, hits));
            continue;
        }
        let suggestions = result.suggestions.iter().take(3).cloned().collect();
        let similar: Reply<DefHit> = Reply { suggestions, ..Reply::new(Vec::new(), 0) };
        let missing = nothing_found(request, &result.name, audience);
        notes.push([missing].into_iter().chain(listing::suggestions(&similar)).join("; "));
    }
    notes.extend(warnings);

    let default_bytes = DEFAULT_HITS * BYTES_PER_HIT + (names.len() - 1) * BYTES_PER_NAME;
    let for_limit = request.limit.map_or(0, |_| reply.hits.len() * BYTES_PER_HIT);
    let budget = audience.budget_for_excerpts(default_bytes.max(for_limit));
    let totals_bytes: usize = found.iter().map(|(result, _)| result.name.len() + 40).sum();
    let available = bytes_for_hits(budget, &notes).saturating_sub(totals_bytes);
    // A definition is shown whole only if the budget has some room to spare.
    let wanted_size = |(_, hits): &(_, Vec<&DefHit>)| {
        printed_size(&render_hits(hits, folders, available, audience).0) * 4 / 3 + MIN_QUOTE_BYTES
    };
    let shares = split_evenly(&found.iter().map(wanted_size).collect_vec(), available);
    let mut body = Vec::new();
    let mut totals = Vec::new();
    let mut is_cut = false;
    for ((result, hits), share) in found.iter().zip(shares) {
        let (lines, shown) = render_hits(hits, folders, share, audience);
        body.extend(lines);
        if body.last().is_some_and(|line| !line.is_empty()) {
            body.push(String::new());
        }
        let counted: Reply<DefHit> = Reply {
            total_is_lower_bound: result.total_is_lower_bound,
            ..Reply::new(Vec::new(), result.total)
        };
        let total = listing::totals(&counted, shown, "definition");
        totals.push(format!("{}: {total}", shorten(&result.name)));
        is_cut |= (shown as u64) < result.total;
    }
    if is_cut {
        totals.push(format!("one name with {} gives more", audience.name("limit")));
    }
    notes.splice(0..0, (!totals.is_empty()).then(|| totals.join("; ")));
    RenderedReply { body, notes }
}
