//! Defines the data that use rules record.
//!
//! Everything refers to byte ranges rather than nodes, so the data from regions that were parsed
//! separately can be combined.

use std::ops::Range;

use tree_sitter::Node;
use xerj_proto::uses::{FactKind, UseRole};

use super::Value;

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

    pub(super) fn shift(&mut self, offset: u32) {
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
    pub(super) calls: Vec<RawCall>,
    /// The types that are expected of expressions other than arguments.
    pub(super) expected: Vec<(Span, Value)>,
    /// The ranges in which the members of a value can be used without a receiver.
    pub(super) member_scopes: Vec<(Span, Value)>,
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
    /// The name is not bound in this file, but may be a member of a class or a namespace around it.
    Free,
    /// The name is in the global namespace, as in `::open`.
    Global,
    /// The name is a member of the receiver or qualifier at this span.
    MemberOf(Span),
    /// The name is a member of the type or the module at this span, as in `Cart::new`.
    QualifiedBy(Span),
    /// The name is a member of what the pointer at this span points to.
    ThroughPointer(Span),
    /// The name is not a use at all. It may be a label, a keyword or a parameter's declaration.
    NotAUse,
}

impl Lookup {
    /// Returns the lookup of a member of `owner`, which may be missing from the syntax tree.
    pub(crate) fn member_of(owner: Option<Node>) -> Self {
        Self::MemberOf(owner.map_or(Span::UNKNOWN, Span::from))
    }
}

/// A call, with the expression that is called.
pub(super) struct RawCall {
    /// The span of the whole call.
    pub(super) span: Span,
    pub(super) callee: Value,
    /// The arguments, if the language's rules record them.
    pub(super) arguments: Option<Vec<Value>>,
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
    /// An offset in the scope that the binding belongs to, if that is not the one around `span`.
    pub(super) scope_at: Option<u32>,
    /// The offset from which the binding is visible.
    pub(super) visible_from: u32,
    /// Whether the binding shadows earlier bindings of the name in its scope. Otherwise it is an
    /// alternative to them.
    pub(super) shadows: bool,
    pub(super) bound_to: BoundTo,
}

/// The thing that a [`RawBinding`] binds its name to.
pub(super) enum BoundTo {
    /// The definition at the same position if there is one, and otherwise a local variable with
    /// this value.
    Value(Value),
    /// Another name for this type or function, whose uses count as uses of it.
    Alias(Value),
    /// The name is an existing variable, which may also have this value.
    Reassignment(Value),
    /// A type that exists only in this scope, such as a type parameter.
    Type(Value),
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
    pub(super) object: Value,
}

pub(super) enum FactSubject {
    Expression(Span),
    Name(String),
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
        append(&mut self.calls, found.calls);
        append(&mut self.expected, found.expected);
        append(&mut self.member_scopes, found.member_scopes);
        append(&mut self.scopes, found.scopes);
        append(&mut self.bindings, found.bindings);
        append(&mut self.imports, found.imports);
        append(&mut self.facts, found.facts);
    }

    fn shift(&mut self, offset: u32) {
        for name in &mut self.names {
            name.span.shift(offset);
            if let Lookup::MemberOf(receiver)
            | Lookup::QualifiedBy(receiver)
            | Lookup::ThroughPointer(receiver) = &mut name.lookup
            {
                receiver.shift(offset);
            }
        }
        self.roles.iter_mut().for_each(|(span, _)| span.shift(offset));
        self.scopes.iter_mut().for_each(|(span, _)| span.shift(offset));
        for (span, value) in
            self.values.iter_mut().chain(&mut self.expected).chain(&mut self.member_scopes)
        {
            span.shift(offset);
            value.shift(offset);
        }
        for call in &mut self.calls {
            call.span.shift(offset);
            call.callee.shift(offset);
            call.arguments.iter_mut().flatten().for_each(|argument| argument.shift(offset));
        }
        for binding in &mut self.bindings {
            binding.span.shift(offset);
            binding.scope_at = binding.scope_at.map(|at| at + offset);
            // An offset of 0 means that the binding is visible throughout its scope.
            if binding.visible_from > 0 {
                binding.visible_from += offset;
            }
            if let BoundTo::Value(value) | BoundTo::Alias(value) | BoundTo::Type(value) =
                &mut binding.bound_to
            {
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
