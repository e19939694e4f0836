//! Fits a list of hits into a budget, and words the totals and hints that follow it.

use itertools::Itertools;
use xerj_api::{Location, MAX_LIMIT, Reply};
use xerj_proto::path::file_name;

use crate::render::excerpt::clip;
use crate::render::{Audience, count, printed_size};

/// The budget for a list of hits when the request gives no `limit`.
const DEFAULT_BYTES: usize = 6_000;

/// The maximum number of characters of a name that are printed.
const NAME_WIDTH: usize = 100;

/// Returns the byte budget for a list of hits. An explicit `limit` asks for that many hits, so then
/// only the audience's maximum applies.
pub(crate) fn budget(limit: Option<usize>, audience: Audience) -> usize {
    audience.budget_for_full_text(limit.map_or(DEFAULT_BYTES, |_| usize::MAX))
}

/// Returns the lines of as many hits as fit in `max_bytes`, and the number of those hits. The first
/// hit is always included.
pub(crate) fn fit(
    hits: impl Iterator<Item = Vec<String>>,
    max_bytes: usize,
) -> (Vec<String>, usize) {
    let mut lines = Vec::new();
    let mut shown = 0;
    let mut used = 0;
    for hit in hits {
        used += printed_size(&hit);
        if used > max_bytes && shown > 0 {
            break;
        }
        lines.extend(hit);
        shown += 1;
    }
    (lines, shown)
}

/// Joins the items that fit with commas, and appends a count of the others. `unlisted` is the
/// number of further items that are not in `items`.
pub(crate) fn comma_list(items: Vec<String>, unlisted: u64, max_bytes: usize) -> String {
    let item_count = items.len();
    let (items, shown) = fit(items.into_iter().map(|item| vec![item + ","]), max_bytes);
    let listed = items.join(" ");
    match unlisted + (item_count - shown) as u64 {
        0 => listed.trim_end_matches(',').to_owned(),
        others => format!("{listed} and {others} more"),
    }
}

/// Formats the number of hits, such as `3 lines`, `5 of 31 lines` or `50 of at least 900 lines`.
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

/// Returns the hint that follows the totals and says how to get the hits that were not shown. It is
/// empty if all hits were shown.
pub(crate) fn more_hint<H, S>(
    reply: &Reply<H, S>,
    shown: usize,
    budget: usize,
    audience: Audience,
) -> String {
    let known = usize::try_from(reply.total).unwrap_or(usize::MAX);
    let total = if reply.total_is_lower_bound { usize::MAX } else { known };
    let is_full =
        shown >= MAX_LIMIT || (shown < reply.hits.len() && budget == audience.max_reply_bytes());
    if shown >= total {
        String::new()
    } else if is_full {
        format!(
            "; no more fit, so narrow with {} or {}",
            audience.name("path"),
            audience.name("exclude")
        )
    } else {
        format!("; {} for more", audience.argument("limit", (shown * 2).min(total).min(MAX_LIMIT)))
    }
}

/// Shortens a name or a query so that it can be repeated in a reply.
pub(crate) fn shorten(name: &str) -> String {
    clip(name, NAME_WIDTH)
}

/// Shortens a qualified name that is printed beside its file, by dropping a class that has the
/// file's own name.
pub(crate) fn name_in_file(path: &str, name: &str) -> String {
    let stem = file_name(path).split('.').next().unwrap_or_default();
    shorten(name.strip_prefix(stem).and_then(|rest| rest.strip_prefix('.')).unwrap_or(name))
}

/// Joins the parts that are present and not empty, with two spaces between them.
pub(crate) fn columns<const N: usize>(parts: [Option<String>; N]) -> String {
    parts.into_iter().flatten().filter(|part| !part.is_empty()).join("  ")
}

/// Formats a hit's page, slide or sheet as a column. The column is empty if the file is not a
/// document.
pub(crate) fn location_column(location: &Location) -> Option<String> {
    Some(clip(&location.to_string(), 2 * NAME_WIDTH))
}

/// Formats the reply's suggested names as one line, if there are any.
pub(crate) fn suggestions<H, S>(reply: &Reply<H, S>) -> Option<String> {
    let close = reply.suggestions.iter().take(8).map(|name| clip(name, 2 * NAME_WIDTH)).join(", ");
    (!close.is_empty()).then(|| format!("did you mean: {close}"))
}

/// Describes the filters that may explain an empty answer, such as ` with path=src language=rust`.
pub(crate) fn filter_description(
    arguments: &[(&str, &Option<String>)],
    audience: Audience,
) -> String {
    let given = arguments.iter().filter_map(|(name, value)| {
        let value = value.as_deref().filter(|value| !value.is_empty())?;
        Some(audience.argument(name, shorten(value)))
    });
    let given = given.collect::<Vec<_>>().join(" ");
    if given.is_empty() { given } else { format!(" with {given}") }
}
