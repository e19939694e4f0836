//! The rules about what a passage defines.

use xerj_format::Outline;
use xerj_proto::{Passage, Symbol};

use super::question::{Question, joined};
use super::score::Score;
use super::topics::Topics;

/// The topics in a definition's own name, by the share of the name that they account for.
const OWN_NAME: f32 = 0.6;
/// A name within a question may be its subject, or only its setting.
pub(super) const DEFINES_MENTIONED: f32 = 0.7;
/// Whoever gives only a name wants its definition before any use.
pub(super) const DEFINES_ASKED: f32 = 4.0;
/// The same for words that are, all together, a name.
const DEFINES_WORDS: f32 = 1.0;
const OTHER_SPELLING: f32 = 0.5;
const MINOR_KIND: f32 = 0.4;
/// Imports and licences name much and do nothing.
const OUTSIDE_DEFINITIONS: f32 = 0.8;
/// The later passages of a long definition stand under its name, but its head is the way in.
const CONTINUATION: f32 = 0.8;

/// They declare, extend or hold what is defined elsewhere.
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

/// A definition of a name in the question.
pub(super) struct Definition<'a> {
    pub(super) symbol: &'a Symbol,
    weight: f32,
}

/// The definitions in a file of the names in the question.
pub(super) fn definitions<'a>(
    outline: &'a Outline,
    question: &Question<'_>,
    topics: &Topics,
) -> Vec<Definition<'a>> {
    let definition = |symbol: &'a Symbol| {
        let named = question.names.iter().filter(|name| is_spelt(&symbol.name, &name.joined));
        let is_exact = named.map(|name| name.text == symbol.name).max();
        let share = match is_exact {
            Some(is_exact) => {
                let share = if question.is_lookup { DEFINES_ASKED } else { DEFINES_MENTIONED };
                // In `Cart.due`, `Cart` only says where to look.
                let is_qualifier = question.is_lookup
                    && question.names.last().is_some_and(|l| !is_spelt(&symbol.name, &l.joined));
                let share = if is_qualifier { DEFINES_MENTIONED } else { share };
                if is_exact { share } else { share * OTHER_SPELLING }
            }
            None if is_spelt(&symbol.name, &question.joined) => DEFINES_WORDS,
            None => return None,
        };
        let kind = if MINOR_KINDS.contains(&symbol.kind.as_str()) { MINOR_KIND } else { 1.0 };
        Some(Definition { symbol, weight: share * kind * topics.cover(&symbol.name).weight() })
    };
    outline.symbols.iter().filter_map(definition).collect()
}

/// Gives the definition of a name in the question that the passage holds.
pub(super) fn apply<'a>(
    passage: &Passage,
    outline: &Outline,
    definitions: &[Definition<'a>],
    topics: &Topics,
    score: &mut Score,
) -> Option<&'a Symbol> {
    match symbol_of(passage, outline) {
        Some(symbol) => {
            let cover = topics.cover(&symbol.name);
            score.add("its own name fits the query", OWN_NAME * cover.share * cover.weight());
            if passage.start_line > symbol.line {
                score.scale("continues a definition", CONTINUATION);
            }
        }
        None if !outline.symbols.is_empty() && !defines_any(passage, outline) => {
            score.scale("outside any definition", OUTSIDE_DEFINITIONS);
        }
        None => {}
    }
    let held = definitions.iter().filter(|definition| holds(passage, definition.symbol));
    let best = held.max_by(|a, b| a.weight.total_cmp(&b.weight))?;
    score.add("defines a name in the query", best.weight);
    Some(best.symbol)
}

pub(super) fn symbol_of<'a>(passage: &Passage, outline: &'a Outline) -> Option<&'a Symbol> {
    passage.symbol.and_then(|position| outline.symbols.get(position as usize))
}

pub(super) fn holds(passage: &Passage, symbol: &Symbol) -> bool {
    (passage.start_line..=passage.end_line).contains(&symbol.line)
}

fn defines_any(passage: &Passage, outline: &Outline) -> bool {
    outline.symbols.iter().any(|symbol| holds(passage, symbol))
}

/// Runs for every symbol of every candidate, so it copies nothing for a name in ASCII.
fn is_spelt(name: &str, as_joined: &str) -> bool {
    if !name.is_ascii() {
        return joined(name) == as_joined;
    }
    let letters = name.bytes().filter(|byte| !b"_-$!?".contains(byte));
    letters.map(|byte| byte.to_ascii_lowercase()).eq(as_joined.bytes())
}
