//! Finds the tags in PHP's docblocks.

use tree_sitter::Node;

use super::doc_types;
use crate::uses::Value;
use crate::visit::Visit;

/// A longer docblock is ignored, which bounds the work for each declaration.
const MAX_BYTES: usize = 16 << 10;

/// The text of a `/** … */` comment, which is empty if a declaration has none.
#[derive(Clone, Copy)]
pub(super) struct Docblock<'a>(&'a str);

impl<'a> Docblock<'a> {
    /// Returns the docblock that directly precedes a node.
    pub(super) fn before(visit: &Visit<'a>, node: Node) -> Self {
        let above = visit.source().get(..node.start_byte()).unwrap_or_default();
        let above =
            above[above.floor_char_boundary(above.len().saturating_sub(MAX_BYTES))..].trim_end();
        let text = above.strip_suffix("*/").and_then(|open| Some(&open[open.rfind("/**")?..]));
        Self(text.filter(|text| !text.contains("*/")).unwrap_or_default())
    }

    pub(super) fn of_comment(visit: &Visit<'a>, comment: Node) -> Self {
        let text = visit.text(comment);
        Self(if text.starts_with("/*") && text.len() <= MAX_BYTES { text } else { "" })
    }

    /// Returns the offset at which `node` starts, if this docblock is counted as a part of it.
    pub(super) fn start_with(self, visit: &Visit, node: Node) -> usize {
        if self.0.is_empty() { node.start_byte() } else { visit.span_of(self.0).start as usize }
    }

    /// Returns the text after each tag that has one of the names. The tags of PHPStan and Psalm
    /// come first, because they are the more precise.
    pub(super) fn tags(self, names: &[&str]) -> Vec<&'a str> {
        let mut tags = Vec::new();
        for after_sign in self.0.split('@').skip(1) {
            let Some((tag, text)) = after_sign.split_once(char::is_whitespace) else { continue };
            let unprefixed = tag.strip_prefix("phpstan-").or(tag.strip_prefix("psalm-"));
            if names.contains(&unprefixed.unwrap_or(tag)) {
                tags.push((unprefixed.is_none(), text.trim_start()));
            }
        }
        tags.sort_by_key(|(is_plain, _)| *is_plain);
        tags.into_iter().map(|(_, text)| text).collect()
    }

    /// Returns the type in each tag that has this name, with the variable that follows the type.
    /// The variable is empty if the tag has none.
    pub(super) fn typed_tags(self, visit: &mut Visit<'a>, name: &str) -> Vec<(&'a str, Value)> {
        let read = |text: &'a str| {
            // Older code puts the variable first.
            let leading = if name == "var" { variable_at(text) } else { "" };
            let (value, rest) = doc_types::parse(visit, text[leading.len()..].trim_start())?;
            let trailing = variable_at(rest.trim_start_matches([' ', '\t', '&', '.']));
            Some((if leading.is_empty() { trailing } else { leading }, value))
        };
        self.tags(&[name]).into_iter().filter_map(read).collect()
    }

    /// Returns the type that a `@var` tag gives to a variable.
    pub(super) fn variable_type(self, visit: &mut Visit<'a>, variable: &str) -> Option<Value> {
        let mut tags = self.typed_tags(visit, "var").into_iter();
        tags.find(|(name, _)| name.is_empty() || *name == variable).map(|(_, value)| value)
    }
}

/// Returns the variable with which `text` starts, including its dollar sign.
fn variable_at(text: &str) -> &str {
    text.strip_prefix('$').map_or("", |name| &text[..=word_at(name).len()])
}

/// Returns the identifier with which `text` starts.
pub(super) fn word_at(text: &str) -> &str {
    let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
    text.split(|letter| !is_letter(letter)).next().unwrap_or_default()
}
