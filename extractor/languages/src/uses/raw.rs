//! Defines the data that use rules record.
//!
//! Everything refers to byte ranges rather than nodes, so the data from regions that were parsed
//! separately can be combined.

use std::ops::Range;

use tree_sitter::Node;
use xerj_proto::uses::{FactKind, UseRole};

/// The byte range of a name or an expression.
#[derive(Clone, Copy, Debug, Default, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub(crate) struct Span {
    pub(crate) start: u32,
    pub(crate) end: u32,
}

impl Span {
    /// A placeholder for an expression that is missing or cannot be analysed.
    pub(crate) const UNKNOWN: Self = Self { start: 0, end: 0 };

    pub(crate) fn text(self, text: &str) -> &str {
        text.get(self.start as usize..self.end as usize).unwrap_or_default()
    }

    fn shift(&mut self, offset: u32) {
        *self = Self { start: self.start + offset, end: self.end + offset };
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

/// Everything that the use rules have recorded, before any name is resolved.
#[derive(Default)]
pub(crate) struct RawUses {
    pub(super) names: Vec<NameUse>,
    /// The roles, each of which applies to the last name in an expression.
    pub(super) roles: Vec<(Span, UseRole)>,
    pub(super) values: Vec<(Span, Value)>,
    pub(super) scopes: Vec<(Span, ScopeKind)>,
    pub(super) bindings: Vec<RawBinding>,
    pub(super) imports: Vec<RawImport>,
    pub(super) facts: Vec<RawFact>,
}

/// One occurrence of a name. Several records for the same span are merged.
#[derive(Clone, Copy)]
pub(super) struct NameUse {
    pub(super) span: Span,
    pub(super) role: UseRole,
    pub(super) lookup: Lookup,
}

/// The place where a name is looked up. If rules disagree, the variant that is listed later wins.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
pub(crate) enum Lookup {
    /// The name is looked up in the enclosing scopes.
    Scopes,
    /// The name is looked up in the enclosing scopes, but variables do not shadow it. This suits
    /// type names.
    SkipVariables,
    /// The name is not looked up in any scope of this file.
    Free,
    /// The name is a member of the receiver or qualifier at this span.
    MemberOf(Span),
    /// The name is not a use at all. It may be a label, a keyword or a parameter's declaration.
    NotAUse,
}

/// The value of an expression or a variable, described in terms of another expression.
#[derive(Clone, Copy)]
pub(crate) enum Value {
    /// The same value as the expression at this span.
    SameAs(Span),
    /// The result of calling the expression at this span.
    ResultOf(Span),
    /// The supertypes of the type at this span.
    SupertypesOf(Span),
    /// The value of a destructured variable, which is the member with the variable's name in the
    /// expression at this span.
    DestructuredFrom(Span),
    /// The value that an implicit name such as `this` has at the same position.
    ImplicitName(&'static str),
}

/// Whether a scope's names are visible in the scopes that are nested in it.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
pub(crate) enum ScopeKind {
    /// Nested scopes can see the names.
    Open,
    /// Nested scopes cannot see the names. For example, a Python method does not see the names in
    /// its class body.
    Closed,
}

/// The introduction of a name into a scope.
pub(super) struct RawBinding {
    /// The position of the binding. It belongs to the innermost scope around the start of this
    /// span.
    pub(super) span: Span,
    /// The bound name, if it differs from the text of `span`.
    pub(super) implicit_name: Option<&'static str>,
    /// The offset from which the binding is visible.
    pub(super) visible_from: u32,
    /// Whether the binding shadows earlier bindings of the name in its scope. Otherwise it is an
    /// alternative to them.
    pub(super) shadows: bool,
    pub(super) bound_to: BoundTo,
}

/// The thing that a [`RawBinding`] binds its name to.
#[derive(Clone, Copy)]
pub(super) enum BoundTo {
    /// The definition at the same position if there is one, and otherwise a local variable with
    /// this value.
    Value(Option<Value>),
    /// The name belongs to an outer scope, even if this scope assigns to it.
    Outer,
}

/// An import as a rule records it. It becomes an `xerj_proto::uses::Import`.
#[derive(Default)]
pub(super) struct RawImport {
    /// The offset that decides the reported line of the import.
    pub(super) at: u32,
    pub(super) module: String,
    pub(super) name: String,
    pub(super) alias: String,
    pub(super) is_wildcard: bool,
    pub(super) is_reexport: bool,
    /// Whether the import binds its alias or name in the enclosing scope.
    pub(super) binds: bool,
}

/// A fact as a rule records it. It becomes an `xerj_proto::uses::Fact`.
pub(super) struct RawFact {
    pub(super) kind: FactKind,
    pub(super) subject: FactSubject,
    pub(super) object: Span,
}

pub(super) enum FactSubject {
    Expression(Span),
    Name(String),
}

impl Value {
    fn shift(&mut self, offset: u32) {
        if let Self::SameAs(span)
        | Self::ResultOf(span)
        | Self::SupertypesOf(span)
        | Self::DestructuredFrom(span) = self
        {
            span.shift(offset);
        }
    }
}

impl RawUses {
    /// Adds the uses from a part of the text that starts at `offset`.
    pub(crate) fn merge(&mut self, mut found: RawUses, offset: usize) {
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

    fn shift(&mut self, offset: u32) {
        for name in &mut self.names {
            name.span.shift(offset);
            if let Lookup::MemberOf(receiver) = &mut name.lookup {
                receiver.shift(offset);
            }
        }
        self.roles.iter_mut().for_each(|(span, _)| span.shift(offset));
        self.scopes.iter_mut().for_each(|(span, _)| span.shift(offset));
        for (span, value) in &mut self.values {
            span.shift(offset);
            value.shift(offset);
        }
        for binding in &mut self.bindings {
            binding.span.shift(offset);
            binding.visible_from += if binding.visible_from > 0 { offset } else { 0 };
            if let BoundTo::Value(Some(value)) = &mut binding.bound_to {
                value.shift(offset);
            }
        }
        self.imports.iter_mut().for_each(|import| import.at += offset);
        for fact in &mut self.facts {
            fact.object.shift(offset);
            if let FactSubject::Expression(span) = &mut fact.subject {
                span.shift(offset);
            }
        }
    }
}

/// Appends `more` to `all`. Most files are parsed in one piece, so the vector can usually be moved
/// instead of copied.
fn append<T>(all: &mut Vec<T>, more: Vec<T>) {
    if all.is_empty() {
        *all = more;
    } else {
        all.extend(more);
    }
}
