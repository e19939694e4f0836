//! Provides the methods with which a custom use rule records what it finds.
//!
//! Every argument of the type `impl Into<Span>` accepts a tree-sitter node.

use std::ops::Range;

use xerj_proto::uses::{FactKind, UseRole};

use super::raw::{BoundTo, FactSubject, NameUse, RawBinding, RawFact, RawImport};
use super::{Lookup, ScopeKind, Span, Value, words};
use crate::visit::Visit;

/// The maximum length of a module path or a qualified name. Anything longer is a misparsed
/// expression.
pub(crate) const MAX_PATH_BYTES: usize = 512;

impl Visit<'_> {
    /// Records a use of the name at exactly this span, which need not be a node in the tree.
    pub(crate) fn record_use(&mut self, name: impl Into<Span>, role: UseRole, lookup: Lookup) {
        self.findings.uses.names.push(NameUse { span: name.into(), role, lookup });
    }

    /// Records a use of `name`, and sets where the name is looked up.
    pub(crate) fn set_lookup(&mut self, name: impl Into<Span>, lookup: Lookup) {
        self.record_use(name, UseRole::Other, lookup);
    }

    /// Records that the current node calls `callee`, which is a name or an expression that ends in
    /// a name, such as `a.b.name`.
    pub(crate) fn record_call(&mut self, callee: impl Into<Span>) {
        let callee = callee.into();
        self.set_role(callee, UseRole::Call);
        self.set_value(self.node, Value::ResultOf(callee));
    }

    /// Sets the role of the last name in `expression`.
    pub(crate) fn set_role(&mut self, expression: impl Into<Span>, role: UseRole) {
        self.findings.uses.roles.push((expression.into(), role));
    }

    /// Records that the current node is a member access, such as `receiver.name` or
    /// `qualifier::name`.
    pub(crate) fn record_member(&mut self, receiver: impl Into<Span>, name: impl Into<Span>) {
        let name = name.into();
        self.set_lookup(name, Lookup::MemberOf(receiver.into()));
        self.set_value(self.node, Value::SameAs(name));
    }

    /// Records the value that an expression refers to.
    pub(crate) fn set_value(&mut self, expression: impl Into<Span>, value: Value) {
        let expression = expression.into();
        // A node can have the same span as its only child. It must not overwrite the child's value
        // with a reference to itself.
        if !matches!(value, Value::SameAs(inner) if inner == expression) {
            self.findings.uses.values.push((expression, value));
        }
    }

    /// Records that the innermost enclosing definition extends or implements `supertype`.
    pub(crate) fn record_supertype(&mut self, supertype: impl Into<Span>) {
        self.record_supertype_of(self.enclosing_definition(), supertype);
    }

    /// Records that `subtype` extends or implements `supertype`. The subtype may be defined
    /// elsewhere, as in a Rust `impl`.
    pub(crate) fn record_supertype_of(
        &mut self,
        subtype: impl Into<Span>,
        supertype: impl Into<Span>,
    ) {
        let supertype = supertype.into();
        self.set_role(supertype, UseRole::Supertype);
        self.record_fact(FactKind::Supertype, subtype, supertype);
    }

    /// Returns the span of the name of the innermost enclosing definition, which may be the current
    /// node's own definition.
    pub(crate) fn enclosing_definition(&self) -> Span {
        let entry = self.scopes.definition().and_then(|index| self.findings.entries.get(index));
        entry
            .map_or(Span::UNKNOWN, |entry| (entry.name_at..entry.name_at + entry.name.len()).into())
    }

    /// Records a fact about the expression `subject`.
    pub(crate) fn record_fact(
        &mut self,
        kind: FactKind,
        subject: impl Into<Span>,
        object: impl Into<Span>,
    ) {
        let subject = FactSubject::Expression(subject.into());
        self.findings.uses.facts.push(RawFact { kind, subject, object: object.into() });
    }

    /// Records a fact whose subject is a plain name rather than an expression in the source.
    pub(crate) fn record_named_fact(
        &mut self,
        kind: FactKind,
        name: &str,
        object: impl Into<Span>,
    ) {
        if name.len() <= MAX_PATH_BYTES {
            let subject = FactSubject::Name(name.to_owned());
            self.findings.uses.facts.push(RawFact { kind, subject, object: object.into() });
        }
    }

    /// Records that the current node imports `module`, which is a dotted name or a path. Any quotes
    /// are removed.
    pub(crate) fn record_import(&mut self, module: &str) -> ImportBuilder<'_> {
        let module = module.trim().trim_matches(['"', '\'', '`', '<', '>']);
        if module.len() > MAX_PATH_BYTES || module.contains('\n') {
            return ImportBuilder(None);
        }
        let at = self.node.start_byte() as u32;
        let imports = &mut self.findings.uses.imports;
        imports.push(RawImport { at, module: module.to_owned(), ..RawImport::default() });
        ImportBuilder(imports.last_mut())
    }

    /// Records that `bytes` form a scope for bindings.
    pub(crate) fn add_scope(&mut self, bytes: impl Into<Span>, kind: ScopeKind) {
        self.findings.uses.scopes.push((bytes.into(), kind));
    }

    /// Binds a name throughout its innermost scope. The name refers to the definition at that
    /// position if there is one. Otherwise it is a local variable, whose uses are left out of the
    /// results.
    pub(crate) fn bind(&mut self, name: impl Into<Span>) -> BindingBuilder<'_> {
        let span = name.into();
        let bound_to = BoundTo::Value(None);
        let bindings = &mut self.findings.uses.bindings;
        BindingBuilder(bindings.push_mut(RawBinding {
            span,
            implicit_name: None,
            visible_from: 0,
            shadows: false,
            bound_to,
        }))
    }

    /// Records every word in `bytes` as a use, or as a call if a parenthesis follows. This is for
    /// code that the grammar leaves as plain text.
    pub(crate) fn scan_words(&mut self, bytes: Range<usize>) {
        words::scan(self.source, bytes, &mut self.findings.uses);
    }

    /// Ignores all names in the current node, except for those that the calling rule records
    /// itself.
    pub(crate) fn skip_uses(&mut self) {
        self.uses_from = self.node.end_byte();
    }
}

/// Adjusts an import that has just been recorded. If the module path was rejected as malformed, the
/// methods do nothing.
pub(crate) struct ImportBuilder<'a>(Option<&'a mut RawImport>);

impl ImportBuilder<'_> {
    /// Imports only this name from the module. The import also counts as a use of the name.
    pub(crate) fn name(self, name: &str) -> Self {
        self.with(|import| name.clone_into(&mut import.name))
    }

    /// Binds the import to this local name.
    pub(crate) fn alias(self, alias: &str) -> Self {
        self.with(|import| alias.clone_into(&mut import.alias)).bind_in_scope()
    }

    /// Binds the import's alias, or its name if it has no alias, in the enclosing scope.
    pub(crate) fn bind_in_scope(self) -> Self {
        self.with(|import| import.binds = true)
    }

    /// Imports all of the module's names.
    pub(crate) fn wildcard(self) -> Self {
        self.with(|import| import.is_wildcard = true)
    }

    /// Marks the import as a re-export. The file itself cannot use the name unless
    /// [`Self::bind_in_scope`] is called afterwards.
    pub(crate) fn reexported(self) -> Self {
        self.with(|import| {
            import.is_reexport = true;
            import.binds = false;
        })
    }

    /// Reports the import on the line of `position` instead of the first line of the current node.
    pub(crate) fn reported_at(self, position: impl Into<Span>) -> Self {
        self.with(|import| import.at = position.into().start)
    }

    fn with(mut self, change: impl FnOnce(&mut RawImport)) -> Self {
        if let Some(import) = &mut self.0 {
            change(import);
        }
        self
    }
}

/// Adjusts a binding that has just been recorded.
pub(crate) struct BindingBuilder<'a>(&'a mut RawBinding);

impl BindingBuilder<'_> {
    /// Records that the variable holds this expression's value, or an instance of this type.
    pub(crate) fn with_value(self, expression: Option<impl Into<Span>>) -> Self {
        self.0.bound_to =
            BoundTo::Value(expression.map(|expression| Value::SameAs(expression.into())));
        self
    }

    /// Records a value that is derived from an expression, such as the supertypes of a class.
    pub(crate) fn with_derived_value(self, value: Value) -> Self {
        self.0.bound_to = BoundTo::Value(Some(value));
        self
    }

    /// Makes the binding visible from `byte` on, where it shadows earlier bindings of the name in
    /// the same scope.
    pub(crate) fn shadowing_from(self, byte: usize) -> Self {
        self.0.visible_from = byte as u32;
        self.0.shadows = true;
        self
    }

    /// Makes the binding visible from `byte` on, as an alternative to other bindings of the name in
    /// the same scope.
    pub(crate) fn visible_from(self, byte: usize) -> Self {
        self.0.visible_from = byte as u32;
        self
    }

    /// Sets a name that is not written in the source, such as `this`.
    pub(crate) fn with_implicit_name(self, implicit_name: &'static str) -> Self {
        self.0.implicit_name = Some(implicit_name);
        self
    }

    /// Declares that the name belongs to an outer scope, as Python's `global` does.
    pub(crate) fn in_outer_scope(self) {
        self.0.bound_to = BoundTo::Outer;
    }
}
