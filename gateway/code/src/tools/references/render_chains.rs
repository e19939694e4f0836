//! Renders the reply of `references` with `to`: a line that names each chain, and one for each of
//! its calls.

use std::collections::HashSet;

use itertools::Itertools;
use xerj_api::ReplyTo;

use super::render::unqualified;
use super::{ReferenceHit, ReferencesRequest, Resolution};
use crate::render::audience::bytes_for_hits;
use crate::render::excerpt::clip_around;
use crate::render::index_status::{AnswerBasis, SearchedFolders};
use crate::render::listing::{self, columns, shorten};
use crate::render::{Audience, RenderedReply};

pub(super) fn render_chains(
    request: &ReferencesRequest,
    end: &str,
    reply: &ReplyTo<ReferencesRequest>,
    audience: Audience,
) -> RenderedReply {
    let folders = SearchedFolders::new(&reply.indices);
    let is_possible = |hit: &ReferenceHit| hit.resolution == Resolution::ByName;
    let mut notes = Vec::from_iter(reply.hits.iter().any(is_possible).then(|| {
        "calls with ? are possible: through an interface or a callback, or by name only".to_owned()
    }));
    notes.extend(listing::suggestions(reply));
    notes.extend(folders.notes(AnswerBasis::AllDefinitions));
    if reply.hits.is_empty() {
        return RenderedReply { body: vec![no_chain(request, end, reply, audience)], notes };
    }

    let call_line = |hit: &ReferenceHit| {
        let text = hit.text.trim();
        let name_offset = text.find(unqualified(hit.calls.as_deref().unwrap_or(""))).unwrap_or(0);
        columns([
            Some(format!("{}:{}", folders.path(hit), hit.line)),
            is_possible(hit).then(|| "?".to_owned()),
            hit.symbol.as_deref().map(|symbol| format!("in {}", shorten(symbol))),
            Some(clip_around(text, name_offset, audience.line_width())),
        ])
    };
    // Chains often share calls, which the title of a later chain is enough to recall.
    let mut printed = HashSet::new();
    let chain_lines = |hops: &[ReferenceHit]| {
        let names = [&hops[0].symbol].into_iter().chain(hops.iter().map(|hop| &hop.calls));
        let title = names.flatten().map(|name| shorten(name)).join(" -> ");
        let new_calls = hops.iter().map(call_line).filter(|line| printed.insert(line.clone()));
        [title].into_iter().chain(new_calls).collect()
    };
    let chains = reply.hits.chunk_by(|left, right| left.chain == right.chain);
    let available = bytes_for_hits(listing::budget(request.limit, audience), &notes);
    let (body, shown) = listing::fit(chains.clone().map(chain_lines), available);
    if (reply.hits.len() as u64) < reply.total {
        let remedy = audience.argument("limit", reply.total);
        notes.insert(0, format!("the last chain may be cut short; {remedy} shows all"));
    } else if reply.total_is_lower_bound || shown < chains.count() {
        notes.insert(
            0,
            "these are the shortest chains that were found; there may be more".to_owned(),
        );
    }
    RenderedReply { body, notes }
}

/// Says that there is no chain, and how sure that is.
fn no_chain(
    request: &ReferencesRequest,
    end: &str,
    reply: &ReplyTo<ReferencesRequest>,
    audience: Audience,
) -> String {
    let start = shorten(&request.name);
    if reply.summary.definition_count == 0 {
        return format!("`{start}` has no definition here");
    }
    let stop = if reply.total_is_lower_bound { " before the search reached its limit" } else { "" };
    let steps = request.depth.unwrap_or(super::DEFAULT_INDIRECT_DEPTH);
    format!(
        "no chain of up to {steps} calls from `{start}` to `{}` was found{stop}; {} shows who calls \
         either",
        shorten(end),
        audience.argument("relation", "callers")
    )
}
