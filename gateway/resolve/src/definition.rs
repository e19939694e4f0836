//! Defines a handle to one definition in a source file.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use xerj_proto::Symbol;
use xerj_proto::uses::{Fact, FactKind, SymbolExpr, SymbolExprId};

use crate::SourceFile;

/// Returns the last component of a dotted name.
pub(crate) fn last_name(dotted: &str) -> &str {
    dotted.rsplit('.').next().unwrap_or_default()
}

/// Joins two dotted names, either of which may be empty.
pub(crate) fn join_names(outer: &str, inner: &str) -> String {
    let dot = if outer.is_empty() || inner.is_empty() { "" } else { "." };
    [outer, dot, inner].concat()
}

/// A handle to one definition in a [`SourceFile`]. It is cheap to clone.
#[derive(Clone)]
pub struct SymbolDef {
    /// The file that holds the definition.
    pub file: Arc<SourceFile>,
    pub(crate) position: usize,
}

impl PartialEq for SymbolDef {
    fn eq(&self, other: &Self) -> bool {
        self.position == other.position && self.file.path() == other.file.path()
    }
}

impl Eq for SymbolDef {}

impl Hash for SymbolDef {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.file.path(), self.position).hash(state);
    }
}

impl SymbolDef {
    /// Returns the definition's entry in the outline of its file.
    pub fn symbol(&self) -> &Symbol {
        &self.file.symbols()[self.position]
    }

    /// Returns the name, without any qualifier.
    pub fn name(&self) -> &str {
        &self.symbol().name
    }

    /// Returns the kind, such as `function` or `class`.
    pub fn kind(&self) -> &str {
        &self.symbol().kind
    }

    /// Returns the definition that encloses this one.
    pub fn parent(&self) -> Option<SymbolDef> {
        let parent = self.symbol().parent? as usize;
        (parent < self.position).then(|| self.file.def(parent))
    }

    /// Returns the definitions that are directly inside this one.
    pub(crate) fn children(&self) -> impl Iterator<Item = SymbolDef> {
        let following = (self.position + 1..).zip(&self.file.symbols()[self.position + 1..]);
        let inside = following.take_while(|(_, symbol)| symbol.line <= self.symbol().end_line);
        let direct = inside.filter(|(_, symbol)| symbol.parent == Some(self.position as u32));
        direct.map(|(position, _)| self.file.def(position))
    }

    /// Returns the definitions of `name` in the same file that have this one as their container.
    pub(crate) fn members_named(&self, name: &str) -> Vec<SymbolDef> {
        // Two classes can share a name, as in the branches of an `if`, and each has its own
        // members.
        let is_own = |member: &SymbolDef| {
            member.parent().is_none_or(|parent| parent == *self || parent.name() != self.name())
        };
        self.file.contained(&self.symbol().qualified_name(), name).filter(is_own).collect()
    }

    /// Returns the name of the innermost container, such as the class of a method.
    pub fn owner_name(&self) -> &str {
        last_name(&self.symbol().container)
    }

    /// Returns the file's package followed by the definition's container.
    pub(crate) fn namespace(&self) -> String {
        join_names(self.file.package(), &self.symbol().container)
    }

    /// Returns whether this defines a type, including an alias of one.
    pub fn is_type(&self) -> bool {
        matches!(
            self.kind(),
            "class"
                | "component"
                | "enum"
                | "interface"
                | "object"
                | "protocol"
                | "record"
                | "struct"
                | "trait"
                | "type"
                | "union"
        )
    }

    /// Returns whether this defines or declares a function.
    pub fn is_function(&self) -> bool {
        matches!(self.kind(), "function" | "prototype")
    }

    /// Returns whether this defines a variable, a constant or a field.
    pub fn is_variable(&self) -> bool {
        matches!(self.kind(), "constant" | "event" | "property" | "variable")
    }

    /// Returns whether this only describes something that is defined elsewhere.
    pub fn is_declaration(&self) -> bool {
        self.kind() == "prototype"
            || [".d.ts", ".d.mts", ".d.cts", ".pyi"]
                .iter()
                .any(|suffix| self.file.path().ends_with(suffix))
    }

    /// Returns whether this is a type that only describes what other types implement.
    pub fn is_interface(&self) -> bool {
        let is_protocol = |fact: &Fact| self.file.name_of(fact.object) == "Protocol";
        matches!(self.kind(), "interface" | "protocol" | "trait")
            || self.facts(FactKind::Supertype).any(is_protocol)
    }

    /// Returns whether the definition is accessed through a type or an object, and not by its name
    /// alone.
    pub fn is_member(&self) -> bool {
        let parent = self.parent().filter(|parent| parent.name() == self.owner_name());
        let is_in_type = !self.symbol().container.is_empty()
            && parent.is_none_or(|parent| parent.is_type() || parent.is_variable());
        is_in_type || self.has(FactKind::Implements)
    }

    /// Returns whether the definition is directly inside a function, and is no member of anything.
    pub(crate) fn is_local(&self) -> bool {
        !self.is_member() && self.parent().is_some_and(|parent| parent.is_function())
    }

    /// Returns whether this is the constructor of the class that its container names.
    pub fn is_constructor(&self) -> bool {
        let names = self.file.rules.profile().constructor_names;
        let has_name =
            |name: &&str| self.name() == if name.is_empty() { self.owner_name() } else { name };
        self.is_function() && self.is_member() && names.iter().any(has_name)
    }

    /// Returns the facts of one kind whose subject is this definition. It does not find exports.
    pub(crate) fn facts(&self, kind: FactKind) -> impl Iterator<Item = &Fact> {
        let facts = self.file.facts_about(kind, self.name(), self.symbol().line);
        facts.filter(|fact| self.is(fact.subject))
    }

    /// Returns the object of the first fact of a kind.
    pub(crate) fn fact(&self, kind: FactKind) -> Option<SymbolExprId> {
        self.facts(kind).next().map(|fact| fact.object)
    }

    pub(crate) fn has(&self, kind: FactKind) -> bool {
        self.fact(kind).is_some()
    }

    /// Returns whether an expression in the same file names this definition directly.
    pub fn is(&self, expr: SymbolExprId) -> bool {
        matches!(self.file.uses.expr(expr), SymbolExpr::Defined(name, line)
            if line == self.symbol().line && self.file.name(name) == self.name())
    }
}
