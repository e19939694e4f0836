//! Holds the ranking rules that depend on the names that a passage defines.

use xerj_format::Outline;
use xerj_proto::{Passage, Symbol};

use super::query::{ParsedQuery, normalized_name};
use super::query_terms::QueryTerms;
use super::score::Score;

/// The weight of query terms in a definition's own name. It is scaled by the fraction of the name
/// that they cover.
const OWN_NAME_WEIGHT: f32 = 0.6;
/// The weight for defining a name that a longer query mentions. It is moderate, because the name
/// may be the subject of the query or only its context.
pub(super) const MENTIONED_NAME_WEIGHT: f32 = 0.7;
/// The weight for defining a name that is the whole query. Such a query wants the definition before
/// any use.
pub(super) const LOOKED_UP_NAME_WEIGHT: f32 = 4.0;
/// The weight for defining a name that consists of all the query's words joined together.
const JOINED_WORDS_WEIGHT: f32 = 1.0;
/// The factor for a definition whose name differs from the query in case or separators.
const OTHER_SPELLING_FACTOR: f32 = 0.5;
/// The factor for a definition of one of the `MINOR_KINDS`.
const MINOR_KIND_FACTOR: f32 = 0.4;
/// The factor for a passage outside any definition. Imports and licences mention many names but
/// implement nothing.
const OUTSIDE_DEFINITIONS_FACTOR: f32 = 0.8;
/// The factor for the later passages of a long definition. They share its name, but its first
/// passage is the better place to start reading.
const CONTINUATION_FACTOR: f32 = 0.8;

/// The kinds of symbol that only declare, extend or contain something that is defined elsewhere.
const MINOR_KINDS: [&str; 9] = [
    "extension",
    "field",
    "impl",
    "instance",
    "module",
    "property",
    "prototype",
    "variable",
    "variant",
];

/// A definition of a name that occurs in the query, with the score that it adds to its passage.
pub(super) struct QueriedDefinition<'a> {
    pub(super) symbol: &'a Symbol,
    weight: f32,
}

/// Returns a file's definitions of the names in the query.
pub(super) fn queried_definitions<'a>(
    outline: &'a Outline,
    query: &ParsedQuery<'_>,
    terms: &QueryTerms,
) -> Vec<QueriedDefinition<'a>> {
    let definition = |symbol: &'a Symbol| {
        let mentions =
            query.names.iter().filter(|name| normalizes_to(&symbol.name, &name.normalized));
        let has_exact_mention = mentions.map(|name| name.text == symbol.name).max();
        let factor = match has_exact_mention {
            Some(is_exact) => {
                // In the query `Cart.due`, `Cart` is only a qualifier and not the name that is
                // looked up.
                let is_looked_up = query.is_lookup
                    && query
                        .names
                        .last()
                        .is_some_and(|last| normalizes_to(&symbol.name, &last.normalized));
                let factor =
                    if is_looked_up { LOOKED_UP_NAME_WEIGHT } else { MENTIONED_NAME_WEIGHT };
                if is_exact { factor } else { factor * OTHER_SPELLING_FACTOR }
            }
            None if normalizes_to(&symbol.name, &query.normalized) => JOINED_WORDS_WEIGHT,
            None => return None,
        };
        let kind_factor =
            if MINOR_KINDS.contains(&symbol.kind.as_str()) { MINOR_KIND_FACTOR } else { 1.0 };
        let weight = factor * kind_factor * terms.overlap(&symbol.name).weight();
        Some(QueriedDefinition { symbol, weight })
    };
    outline.symbols.iter().filter_map(definition).collect()
}

/// Applies these rules to the score of a passage. Returns the best of `definitions` that the
/// passage contains, if there is one.
pub(super) fn apply<'a>(
    passage: &Passage,
    outline: &Outline,
    definitions: &[QueriedDefinition<'a>],
    terms: &QueryTerms,
    score: &mut Score,
) -> Option<&'a Symbol> {
    match symbol_of(passage, outline) {
        Some(symbol) => {
            let overlap = terms.overlap(&symbol.name);
            score.add(
                "its own name fits the query",
                OWN_NAME_WEIGHT * overlap.coverage * overlap.weight(),
            );
            if passage.start_line > symbol.line {
                score.scale("continues a definition", CONTINUATION_FACTOR);
            }
        }
        None if !outline.symbols.is_empty() && !defines_any(passage, outline) => {
            score.scale("outside any definition", OUTSIDE_DEFINITIONS_FACTOR);
        }
        None => {}
    }
    let contained =
        definitions.iter().filter(|definition| contains_definition(passage, definition.symbol));
    let best = contained.max_by(|a, b| a.weight.total_cmp(&b.weight))?;
    score.add("defines a name in the query", best.weight);
    Some(best.symbol)
}

/// Returns the definition that a passage belongs to.
pub(super) fn symbol_of<'a>(passage: &Passage, outline: &'a Outline) -> Option<&'a Symbol> {
    passage.symbol.and_then(|position| outline.symbols.get(position as usize))
}

/// Returns whether the line of the symbol's name is in the passage.
pub(super) fn contains_definition(passage: &Passage, symbol: &Symbol) -> bool {
    (passage.start_line..=passage.end_line).contains(&symbol.line)
}

fn defines_any(passage: &Passage, outline: &Outline) -> bool {
    outline.symbols.iter().any(|symbol| contains_definition(passage, symbol))
}

/// Returns whether [`normalized_name`] turns `name` into `normalized`. This runs for every symbol
/// of every candidate, so it does not allocate for an ASCII name.
fn normalizes_to(name: &str, normalized: &str) -> bool {
    if !name.is_ascii() {
        return normalized_name(name) == normalized;
    }
    let letters = name.bytes().filter(|byte| !b"_-$!?".contains(byte));
    letters.map(|byte| byte.to_ascii_lowercase()).eq(normalized.bytes())
}
