//! Hits within a budget, their total, and where to turn when there are none.

use itertools::Itertools;
use xerj_api::{Location, MAX_LIMIT, Reply};

use crate::render::excerpt::clip;
use crate::render::{Reader, count, size};

/// For a list whose length nobody chose.
const USUAL_BYTES: usize = 6_000;

const NAME_WIDTH: usize = 100;

/// A `limit` is a wish for that many hits, so only the ceiling stands in its way.
pub(crate) fn budget(limit: Option<usize>, reader: Reader) -> usize {
    reader.budget_for_whole(limit.map_or(USUAL_BYTES, |_| usize::MAX))
}

/// The lines of as many hits as fit, and their number. The first hit always has a place.
pub(crate) fn fit(hits: impl Iterator<Item = Vec<String>>, room: usize) -> (Vec<String>, usize) {
    let (mut lines, mut shown, mut used) = (Vec::new(), 0, 0);
    for hit in hits {
        used += size(&hit);
        if used > room && shown > 0 {
            break;
        }
        lines.extend(hit);
        shown += 1;
    }
    (lines, shown)
}

/// The items that fit, and a count of the others, of which `unlisted` are not among `items`.
pub(crate) fn list(items: Vec<String>, unlisted: u64, room: usize) -> String {
    let all = items.len();
    let (items, shown) = fit(items.into_iter().map(|item| vec![item + ","]), room);
    let listed = items.join(" ");
    match unlisted + (all - shown) as u64 {
        0 => listed.trim_end_matches(',').to_owned(),
        others => format!("{listed} and {others} more"),
    }
}

/// Such as `3 lines`, `5 of 31 lines` or `50 of at least 900 lines`.
pub(crate) fn totals<H, S>(reply: &Reply<H, S>, shown: usize, noun: &str) -> String {
    let total = count(reply.total.max(shown as u64), noun);
    if reply.total_is_lower_bound {
        format!("{shown} of at least {total}")
    } else if (shown as u64) < reply.total {
        format!("{shown} of {total}")
    } else {
        total
    }
}

/// The end of a line of totals: the argument that gets the hits that were not shown.
pub(crate) fn more<H, S>(
    reply: &Reply<H, S>,
    shown: usize,
    budget: usize,
    reader: Reader,
) -> String {
    let known = usize::try_from(reply.total).unwrap_or(usize::MAX);
    let total = if reply.total_is_lower_bound { usize::MAX } else { known };
    let is_full = shown >= MAX_LIMIT || (shown < reply.hits.len() && budget == reader.ceiling());
    if shown >= total {
        String::new()
    } else if is_full {
        format!(
            "; no more fit, so narrow with {} or {}",
            reader.name("path"),
            reader.name("exclude")
        )
    } else {
        format!("; {} for more", reader.argument("limit", (shown * 2).min(total).min(MAX_LIMIT)))
    }
}

/// A name or a query, short enough to repeat.
pub(crate) fn short(name: &str) -> String {
    clip(name, NAME_WIDTH)
}

/// The parts of a line that are present, two spaces apart.
pub(crate) fn columns<const N: usize>(parts: [Option<String>; N]) -> String {
    parts.into_iter().flatten().filter(|part| !part.is_empty()).join("  ")
}

/// A column that is empty for a file that is no document.
pub(crate) fn place(location: &Location) -> Option<String> {
    Some(clip(&location.to_string(), 2 * NAME_WIDTH))
}

/// The close names, as a line if there are any.
pub(crate) fn suggestions<H, S>(reply: &Reply<H, S>) -> Option<String> {
    let close = reply.suggestions.iter().take(8).map(|name| clip(name, 2 * NAME_WIDTH)).join(", ");
    (!close.is_empty()).then(|| format!("close: {close}"))
}

/// Such as ` with path=src language=rust`: what may be the reason for an empty answer.
pub(crate) fn narrowing(arguments: &[(&str, &Option<String>)], reader: Reader) -> String {
    let given = arguments.iter().filter_map(|(name, value)| {
        let value = value.as_deref().filter(|value| !value.is_empty())?;
        Some(reader.argument(name, short(value)))
    });
    match given.collect::<Vec<_>>().join(" ") {
        given if given.is_empty() => given,
        given => format!(" with {given}"),
    }
}
