//! Finds the uses in Angular templates, whether they are HTML files or strings in a decorator.

use tree_sitter::Node;

use super::markup::{Dialect, Scanner};
use crate::node_ext::NodeExt;
use crate::visit::Visit;
use crate::{Language, SymbolKind};

pub(super) static LANGUAGE: Language =
    Language::host("angular", |template| Scanner::new(template, Dialect::Angular).read_to_end());

/// Pieces of text that occur in Angular templates and not in other HTML.
#[rustfmt::skip]
const MARKERS: &[&str] = &[
    " *ng", "\t*ng", "<ng-container", "<ng-content", "<ng-template", "<router-outlet", "@for (",
    "@if (", "@switch (",
];

/// Returns whether an HTML file is an Angular template. A whole page never is, although it may
/// quote one.
pub(super) fn is_template(file_name: &str, head: &str) -> bool {
    let is_page = || ["<html", "<!DOCTYPE", "<!doctype"].iter().any(|tag| head.contains(tag));
    let has_syntax = || MARKERS.iter().any(|marker| head.contains(marker)) || has_binding(head);
    file_name.ends_with(".component.html") || (!is_page() && has_syntax())
}

/// Returns whether the text has an attribute such as `[value]="…"` or `(click)="…"`.
fn has_binding(text: &str) -> bool {
    text.split_ascii_whitespace()
        .filter_map(|word| word.split_once("=\""))
        .any(|(name, _)| matches!(name.as_bytes(), [b'[', _, .., b']'] | [b'(', _, .., b')']))
}

/// Handles a property of `@Component({…})`. A `template` is read as a template, and a `selector`
/// defines the component under the name of its tag.
pub(super) fn decorator_property(visit: &mut Visit) {
    // The property is in an object, which is among the arguments of the decorator's call.
    let callee = visit.ancestor(3).and_then(|call| call.field("function"));
    if visit.ancestor_kind(4) != "decorator"
        || callee.is_none_or(|callee| visit.text(callee) != "Component")
    {
        return;
    }
    let is_string = |value: &Node| matches!(value.kind(), "string" | "template_string");
    let Some(value) = visit.field("value").filter(is_string) else { return };
    let text = visit.text(value).trim_matches(['"', '\'', '`']);
    let start = value.start_byte() + 1;
    let is_tag = || text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    match visit.field("key").map(|key| visit.text(key)) {
        Some("template") => visit.parse_region(&LANGUAGE, start..value.end_byte() - 1),
        Some("selector") if is_tag() => {
            visit.define_at(text, start, SymbolKind::Component);
        }
        _ => {}
    }
}
