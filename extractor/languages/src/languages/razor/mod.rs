//! Reads Razor views and Blazor components.
//!
//! A statement may contain markup, so the file is rewritten as one C# program and then parsed. The
//! markup is blanked, each expression becomes a statement, and a `@code` block becomes a class:
//!
//! ```text
//! @if (Model.IsOpen) { <p>@Till.Total()</p> }     @code { int count; }
//!  if (Model.IsOpen) {    +Till.Total();    }     class _{int count; }
//! ```
//!
//! `markup` passes over the HTML, `transitions` handles what follows an `@`, and `code` finds where
//! a piece of C# ends.

mod code;
mod markup;
mod transitions;

use super::csharp;
use crate::component::ComponentStyle;
use crate::rule::Rule;
use crate::template::Template;
use crate::visit::Visit;
use crate::{Language, SymbolKind};

pub(super) static VIEW: Language = Language::host("razor", read).extensions(&["cshtml"]);

pub(super) static COMPONENT: Language =
    Language::host("razor", read).extensions(&["razor"]).file_component(ComponentStyle::Class);

/// The C# that a template is rewritten as.
static CODE: Language = Language::dialect("razor", &csharp::LANGUAGE)
    .definitions(&[&[Rule::custom("class_declaration", class)], csharp::RULES]);

/// The maximum nesting of markup in code. Deeper markup is left to the parser's error recovery,
/// which bounds the recursion.
const MAX_DEPTH: usize = 64;

fn read(template: &mut Template) {
    let text = template.source().as_bytes();
    template.blank_all();
    Rewriter { template, text, at: 0, depth: 0 }.read_markup_until(text.len());
    template.parse_region(&CODE, 0..text.len());
}

/// Defines a class, unless it is the one that stands for a `@code` block.
fn class(visit: &mut Visit) {
    if let Some(name) = visit.field("name").filter(|name| visit.text(*name) != "_") {
        visit.define(name, SymbolKind::Class);
    }
}

/// A position in a template whose code is being put back into the blanked text.
struct Rewriter<'a, 'text> {
    template: &'a mut Template<'text>,
    text: &'text [u8],
    at: usize,
    depth: usize,
}

impl<'text> Rewriter<'_, 'text> {
    fn rest(&self) -> &'text [u8] {
        self.text.get(self.at..).unwrap_or_default()
    }

    /// Returns the bytes from the current position on that satisfy `is_taken`.
    fn peek_while(&self, is_taken: impl Fn(u8) -> bool) -> &'text [u8] {
        let rest = self.rest();
        &rest[..rest.iter().take_while(|&&byte| is_taken(byte)).count()]
    }

    /// Returns the offset after the next `needle`, or the end of the text if there is none.
    fn end_of(&self, needle: &[u8]) -> usize {
        let found = memchr::memmem::find(self.rest(), needle);
        found.map_or(self.text.len(), |length| self.at + length + needle.len())
    }

    /// Keeps the next `length` bytes as code, and moves past them.
    fn keep(&mut self, length: usize) {
        let end = (self.at + length).min(self.text.len());
        self.template.keep(self.at..end);
        self.at = end;
    }

    /// Ends a statement by overwriting the current byte, which is markup.
    fn end_statement(&mut self) {
        self.template.overwrite(self.at, b";");
    }
}
