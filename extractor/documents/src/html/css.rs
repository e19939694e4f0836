//! Finds the CSS that raises, lowers or strikes out text.

use simplecss::{AttributeOperator, PseudoClass, Rule, StyleSheet};

use crate::inline::{Position, Style};

/// These limits bound the work of matching rules against one element.
const MAX_RULES: usize = 64;
const MAX_SELECTOR_PARTS: usize = 3;
const MAX_ANCESTORS: usize = 8;

/// A start tag with the attributes that affect formatting.
#[derive(Default)]
pub(super) struct Tag {
    pub(super) name: String,
    pub(super) attributes: Vec<(&'static str, String)>,
}

impl Tag {
    pub(super) fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| *key == name).map(|(_, value)| value.as_str())
    }

    /// Returns whether the element's own attributes hide it.
    pub(super) fn is_hidden(&self) -> bool {
        self.attribute("hidden").is_some()
            || self
                .attribute("style")
                .is_some_and(|style| style.replace(' ', "").contains("display:none"))
    }

    /// Returns whether an attribute that is a list, such as `class`, contains `word`.
    pub(super) fn has_word(&self, attribute: &str, word: &str) -> bool {
        self.attribute(attribute).is_some_and(|list| list.split_whitespace().any(|own| own == word))
    }
}

/// The rules of a page that change the style of text, from the least to the most specific.
pub(super) struct Rules<'a>(Vec<Rule<'a>>);

impl<'a> Rules<'a> {
    /// Parses `linked`, which holds linked style sheets, and the `style` elements of `source`.
    pub(super) fn parse(source: &'a str, linked: &'a str) -> Self {
        let starts = source.match_indices('<').map(|(offset, _)| &source[offset..]);
        let mut unread = source.len();
        let embedded = starts.filter_map(|rest| {
            let is_style = rest.get(..6).is_some_and(|tag| tag.eq_ignore_ascii_case("<style"));
            if !is_style || rest.len() > unread {
                return None;
            }
            let element = rest.split("</").next()?;
            unread = rest.len() - element.len();
            Some(element.split_once('>')?.1.trim_start().trim_start_matches("<!--"))
        });
        let mut rules = Vec::new();
        for sheet in [linked].into_iter().chain(embedded) {
            // Most sheets have no such rule, and parsing is much slower than this search.
            let pieces = sheet.split_inclusive('}').filter(|piece| {
                ["line-through", "super", "sub"].iter().any(|value| piece.contains(value))
            });
            let parsed = pieces.flat_map(|piece| StyleSheet::parse(piece).rules);
            rules.extend(parsed.filter(is_relevant).take(MAX_RULES - rules.len()));
        }
        rules.sort_by_key(|rule| rule.selector.specificity());
        Self(rules)
    }

    /// Applies the rules and the `style` attribute of the last of `open`, which lists the open
    /// elements from the outermost.
    pub(super) fn apply(&self, open: &[Tag], style: &mut Style) {
        let element = Ancestry(&open[open.len().saturating_sub(MAX_ANCESTORS)..]);
        for rule in self.0.iter().filter(|rule| rule.selector.matches(&element)) {
            for declaration in &rule.declarations {
                apply_declaration(declaration.name, declaration.value, style);
            }
        }
        let own = open.last().and_then(|tag| tag.attribute("style")).unwrap_or_default();
        for (name, value) in own.split(';').filter_map(|declaration| declaration.split_once(':')) {
            apply_declaration(name, value, style);
        }
    }
}

fn is_relevant(rule: &Rule<'_>) -> bool {
    let mut style = Style::default();
    for declaration in &rule.declarations {
        apply_declaration(declaration.name, declaration.value, &mut style);
    }
    style != Style::default()
        && rule.selector.to_string().split_whitespace().count() <= MAX_SELECTOR_PARTS
}

/// Values that reset a property are ignored, because sheets reset `sup` and `del` only in order to
/// draw them in another way.
fn apply_declaration(name: &str, value: &str, style: &mut Style) {
    let has =
        |word: &str| value.split([' ', '!', '\x0C']).any(|own| own.eq_ignore_ascii_case(word));
    match name.trim().to_ascii_lowercase().as_str() {
        "text-decoration" | "text-decoration-line" => style.is_struck |= has("line-through"),
        "vertical-align" | "font-variant-position" if has("super") => {
            style.position = Position::Raised;
        }
        "vertical-align" | "font-variant-position" if has("sub") => {
            style.position = Position::Lowered;
        }
        _ => {}
    }
}

/// An element, as the last of a list that starts with its ancestors.
struct Ancestry<'a>(&'a [Tag]);

impl simplecss::Element for Ancestry<'_> {
    fn parent_element(&self) -> Option<Self> {
        let (_, ancestors) = self.0.split_last()?;
        (!ancestors.is_empty()).then_some(Self(ancestors))
    }

    fn prev_sibling_element(&self) -> Option<Self> {
        None
    }

    fn has_local_name(&self, name: &str) -> bool {
        self.0.last().is_some_and(|tag| tag.name.eq_ignore_ascii_case(name))
    }

    fn attribute_matches(&self, name: &str, operator: AttributeOperator<'_>) -> bool {
        self.0.last().and_then(|tag| tag.attribute(name)).is_some_and(|own| operator.matches(own))
    }

    fn pseudo_class_matches(&self, _: PseudoClass<'_>) -> bool {
        false
    }
}
