//! What the rules for uses recorded. All of it refers to ranges of bytes, so it also holds across
//! regions that were parsed apart.

use std::ops::Range;

use tree_sitter::Node;
use xerj_proto::uses::{FactKind, Role};

/// The bytes of a name or an expression.
#[derive(Clone, Copy, Debug, Default, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub(crate) struct Span {
    pub(crate) start: u32,
    pub(crate) end: u32,
}

impl Span {
    /// An expression of which nothing is known.
    pub(crate) const UNKNOWN: Self = Self { start: 0, end: 0 };

    pub(crate) fn text(self, text: &str) -> &str {
        text.get(self.start as usize..self.end as usize).unwrap_or_default()
    }

    fn shift(&mut self, by: u32) {
        *self = Self { start: self.start + by, end: self.end + by };
    }
}

impl From<Range<usize>> for Span {
    fn from(bytes: Range<usize>) -> Self {
        Self { start: bytes.start as u32, end: bytes.end as u32 }
    }
}

impl From<Node<'_>> for Span {
    fn from(node: Node) -> Self {
        node.byte_range().into()
    }
}

#[derive(Default)]
pub(crate) struct Notes {
    pub(super) names: Vec<Name>,
    pub(super) roles: Vec<(Span, Role)>,
    pub(super) values: Vec<(Span, Value)>,
    pub(super) scopes: Vec<(Span, ScopeKind)>,
    pub(super) bindings: Vec<Binding>,
    pub(super) imports: Vec<Import>,
    pub(super) facts: Vec<Fact>,
}

/// One occurrence of a name. Several notes on the same one add up.
#[derive(Clone, Copy)]
pub(super) struct Name {
    pub(super) span: Span,
    pub(super) role: Role,
    pub(super) lookup: Lookup,
}

/// Where a name is looked up. Where rules disagree, the later one here holds.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
pub(crate) enum Lookup {
    /// In the scopes around it.
    Scopes,
    /// In the scopes around it, but no variable can hide it, as none can hide a type.
    PastVariables,
    /// In no scope of the file.
    Free,
    /// In its receiver or qualifier.
    In(Span),
    /// Nowhere: it is a label or a keyword, and no use.
    Never,
}

/// What an expression stands for.
#[derive(Clone, Copy)]
pub(crate) enum Value {
    /// The same as another.
    Of(Span),
    /// What calling another gives.
    ResultOf(Span),
    /// The supertypes of another.
    SupertypesOf(Span),
    /// For a variable: the member of another that has the variable's name.
    SameNameIn(Span),
    /// What a word such as `this` would stand for in its place.
    Word(&'static str),
}

#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
pub(crate) enum ScopeKind {
    /// The scopes inside it see its names.
    Open,
    /// They do not, as Python's methods do not see the names of their class.
    Closed,
}

pub(super) struct Binding {
    /// It belongs to the innermost scope around the start of this.
    pub(super) span: Span,
    /// The name, if that is not the text of `span`.
    pub(super) word: Option<&'static str>,
    /// The first byte that sees it.
    pub(super) from: u32,
    /// It hides the scope's earlier bindings of the name, rather than being one more possibility.
    pub(super) replaces: bool,
    pub(super) bound: Bound,
}

#[derive(Clone, Copy)]
pub(super) enum Bound {
    /// The definition at the same place, or else a local variable with this value.
    Value(Option<Value>),
    /// The name belongs to a scope further out, whatever this one assigns to it.
    Outer,
}

#[derive(Default)]
pub(super) struct Import {
    /// Where it is cited.
    pub(super) at: u32,
    pub(super) module: String,
    pub(super) name: String,
    pub(super) alias: String,
    pub(super) is_wildcard: bool,
    pub(super) is_reexport: bool,
    pub(super) binds: bool,
}

pub(super) struct Fact {
    pub(super) kind: FactKind,
    pub(super) subject: Subject,
    pub(super) object: Span,
}

pub(super) enum Subject {
    Expression(Span),
    Name(String),
}

impl Value {
    fn shift(&mut self, by: u32) {
        if let Self::Of(span)
        | Self::ResultOf(span)
        | Self::SupertypesOf(span)
        | Self::SameNameIn(span) = self
        {
            span.shift(by);
        }
    }
}

impl Notes {
    /// Takes in what was found in a part of the text that starts at `offset`.
    pub(crate) fn absorb(&mut self, mut found: Notes, offset: usize) {
        if offset > 0 {
            found.shift(offset as u32);
        }
        append(&mut self.names, found.names);
        append(&mut self.roles, found.roles);
        append(&mut self.values, found.values);
        append(&mut self.scopes, found.scopes);
        append(&mut self.bindings, found.bindings);
        append(&mut self.imports, found.imports);
        append(&mut self.facts, found.facts);
    }

    fn shift(&mut self, by: u32) {
        for name in &mut self.names {
            name.span.shift(by);
            if let Lookup::In(receiver) = &mut name.lookup {
                receiver.shift(by);
            }
        }
        self.roles.iter_mut().for_each(|(span, _)| span.shift(by));
        self.scopes.iter_mut().for_each(|(span, _)| span.shift(by));
        for (span, value) in &mut self.values {
            span.shift(by);
            value.shift(by);
        }
        for binding in &mut self.bindings {
            binding.span.shift(by);
            binding.from += if binding.from > 0 { by } else { 0 };
            if let Bound::Value(Some(value)) = &mut binding.bound {
                value.shift(by);
            }
        }
        self.imports.iter_mut().for_each(|import| import.at += by);
        for fact in &mut self.facts {
            fact.object.shift(by);
            if let Subject::Expression(span) = &mut fact.subject {
                span.shift(by);
            }
        }
    }
}

/// Most files are one part, whose notes need not be copied.
fn append<T>(all: &mut Vec<T>, more: Vec<T>) {
    if all.is_empty() {
        *all = more;
    } else {
        all.extend(more);
    }
}
