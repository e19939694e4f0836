//! Holds the ranking rules that depend on the names that a passage defines.

use xerj_format::Outline;
use xerj_proto::{Passage, Symbol};

use super::query::{ParsedQuery, normalized_name};
use super::query_terms::QueryTerms;
use super::score::Score;

// These factors compare the ways in which a query can name a definition.

/// The factor for a name that a longer query mentions. The name may be the subject of the query, or
/// only its context.
pub(super) const MENTIONED_NAME_WEIGHT: f32 = 1.0;
/// The factor for a name that is the whole query. Such a query wants the definition before any use.
pub(super) const LOOKED_UP_NAME_WEIGHT: f32 = 6.0;
/// The factor for a name that consists of all the query's words joined together.
const JOINED_WORDS_WEIGHT: f32 = 1.4;
/// The factor for a definition whose name differs from the query in case or separators.
const OTHER_SPELLING_FACTOR: f32 = 0.5;
/// The factor for a definition of one of the `MINOR_KINDS`.
const MINOR_KIND_FACTOR: f32 = 0.4;

/// The kinds of symbol that only declare, extend or contain something that is defined elsewhere.
pub(super) const MINOR_KINDS: [&str; 9] = [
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
            score.add("its own name fits the query", overlap.coverage * overlap.weight());
            score.add("words in its own name", overlap.weight());
            score.add("the query covers its own name", overlap.coverage);
            score.scale("continues a definition", f32::from(passage.start_line > symbol.line));
            score.scale("a function", f32::from(is_function(symbol)));
            score.scale("a private name", f32::from(symbol.name.starts_with('_')));
            score.scale("a definition of very few lines", f32::from(is_tiny(symbol)));
            score.scale("the passage's size", size_of_passage(passage));
        }
        // Imports and licences mention many names, but implement nothing.
        None if !outline.symbols.is_empty() && !defines_any(passage, outline) => {
            score.scale("outside any definition", 1.0);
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

pub(super) fn is_function(symbol: &Symbol) -> bool {
    ["constructor", "function", "method"].contains(&symbol.kind.as_str())
}

/// Returns whether a definition is as short as a getter.
pub(super) fn is_tiny(symbol: &Symbol) -> bool {
    symbol.end_line < symbol.line + 3
}

/// Returns the logarithm of a passage's number of lines, relative to a typical passage.
fn size_of_passage(passage: &Passage) -> f32 {
    const TYPICAL_LINES: f32 = 20.0;
    ((passage.end_line - passage.start_line + 1) as f32 / TYPICAL_LINES).ln()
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
