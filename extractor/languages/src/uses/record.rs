//! Provides the methods with which a custom use rule records what it finds.
//!
//! Every argument of the type `impl Into<Span>` accepts a tree-sitter node.

use xerj_proto::uses::{FactKind, Operator, UseRole};

use super::raw::{BoundTo, FactSubject, NameUse, RawBinding, RawCall, RawFact, RawImport};
use super::{Lookup, ScopeKind, Span, Value, value};
use crate::node_ext::NodeExt;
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
        self.push_call(self.node.into(), callee.into(), None);
    }

    /// Records a call together with its arguments.
    pub(crate) fn record_call_with<T: Into<Value>>(
        &mut self,
        callee: impl Into<Span>,
        arguments: impl IntoIterator<Item = T>,
    ) {
        let callee = callee.into();
        self.set_role(callee, UseRole::Call);
        self.push_call(self.node.into(), callee.into(), Some(value::all(arguments)));
    }

    /// Records that the current node calls something that it does not name, as `super(1)` does.
    pub(crate) fn record_implicit_call<T: Into<Value>>(
        &mut self,
        callee: impl Into<Value>,
        arguments: impl IntoIterator<Item = T>,
    ) {
        self.push_call(self.node.into(), callee.into(), Some(value::all(arguments)));
    }

    /// Records that the current node creates an object of the type `class`.
    pub(crate) fn record_construction<T: Into<Value>>(
        &mut self,
        class: impl Into<Span>,
        arguments: impl IntoIterator<Item = T>,
    ) {
        // Of several values for one span, the first counts.
        self.set_value(self.node, Value::ResultOf(self.node.into()).apply(Operator::New));
        self.record_call_with(class, arguments);
    }

    /// Records a call that is not a node, because it is in unparsed tokens or is misparsed.
    pub(crate) fn record_call_at(
        &mut self,
        span: Span,
        callee: Span,
        arguments: Option<Vec<Value>>,
    ) {
        self.set_role(callee, UseRole::Call);
        self.push_call(span, callee.into(), arguments.map(value::all));
    }

    fn push_call(&mut self, span: Span, callee: Value, arguments: Option<Vec<Value>>) {
        self.findings.uses.calls.push(RawCall { span, callee, arguments });
        self.set_value(span, Value::ResultOf(span));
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

    /// Records the value of the current node, or the type that it stands for.
    pub(crate) fn evaluates_to(&mut self, value: impl Into<Value>) {
        self.set_value(self.node, value.into());
    }

    /// Records the value of a binary expression in a language with C's operators. A comparison is a
    /// boolean, and arithmetic has the wider type of its operands.
    pub(crate) fn record_binary_expression(&mut self) {
        let operands = [self.field("left"), self.field("right")];
        let value = match self.field("operator").map_or("", |operator| operator.kind()) {
            "==" | "!=" | "<" | ">" | "<=" | ">=" | "&&" | "||" => Value::literal("bool"),
            "??" => Value::either(operands),
            "<<" | ">>" | ">>>" => {
                Value::List(vec![operands[0].into()]).apply(Operator::Arithmetic)
            }
            _ => Value::List(operands.map(Value::from).into()).apply(Operator::Arithmetic),
        };
        self.evaluates_to(value);
    }

    /// Records the value of a prefix operator. A sign or a complement widens a small number.
    pub(crate) fn record_unary_expression(&mut self) {
        let operand = Value::from(self.node.first_child());
        let is_arithmetic =
            ["-", "+", "~"].iter().any(|sign| self.node.child_of_kind(sign).is_some());
        let widened = || Value::List(vec![operand.clone()]).apply(Operator::Arithmetic);
        self.evaluates_to(if is_arithmetic { widened() } else { operand });
    }

    /// Records the value of `left or right`. An empty literal on the right adds nothing to the
    /// type.
    pub(crate) fn record_fallback(&mut self) {
        let right =
            self.field("right").filter(|right| !matches!(self.text(*right), "[]" | "{}" | "()"));
        self.evaluates_to(Value::either(self.field("left").into_iter().chain(right)));
    }

    /// Records the value of a conditional expression, which is that of either branch.
    pub(crate) fn record_conditional(&mut self) {
        self.evaluates_to(Value::either([self.field("consequence"), self.field("alternative")]));
    }

    /// Records the type of a number in a language with C's suffixes, such as `1L` and `0.5f`.
    pub(crate) fn record_number(&mut self) {
        let text = self.text(self.node).to_ascii_lowercase();
        let is_decimal = !text.starts_with("0x");
        let builtin = match text.as_bytes().last() {
            Some(b'f') if is_decimal => "float",
            Some(b'm') => "decimal",
            _ if is_decimal && text.contains(['.', 'e', 'd']) => "double",
            _ if text.contains('u') => return,
            Some(b'l') => "long",
            _ => "int",
        };
        self.evaluates_to(Value::literal(builtin));
    }

    /// Records the type that the context expects of an expression, from which a lambda takes the
    /// types of its parameters. The arguments of a call need no such record.
    pub(crate) fn set_expected(&mut self, expression: impl Into<Span>, expected: impl Into<Value>) {
        self.findings.uses.expected.push((expression.into(), expected.into()));
    }

    /// Returns the value that an implicit name such as `this` has at the current node.
    pub(crate) fn implicit(&self, name: &'static str) -> Value {
        Value::ImplicitName(name, self.node.into())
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
        object: impl Into<Value>,
    ) {
        let subject = FactSubject::Expression(subject.into());
        self.findings.uses.facts.push(RawFact { kind, subject, object: object.into() });
    }

    /// Records a fact whose subject is a plain name rather than an expression in the source.
    pub(crate) fn record_named_fact(
        &mut self,
        kind: FactKind,
        name: &str,
        object: impl Into<Value>,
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

    /// Records that in `bytes`, an unbound name may be a member of `owner`, which is an object or a
    /// namespace.
    pub(crate) fn add_member_scope(&mut self, bytes: impl Into<Span>, owner: impl Into<Value>) {
        self.findings.uses.member_scopes.push((bytes.into(), owner.into()));
    }

    /// Binds a local variable, which is visible from the offset `from` and shadows earlier ones.
    pub(crate) fn bind_variable(
        &mut self,
        name: impl Into<Span>,
        value: impl Into<Value>,
        from: usize,
    ) {
        let name = name.into();
        self.set_lookup(name, Lookup::NotAUse);
        self.bind(name).with_value(value).shadowing_from(from);
    }

    /// Binds a name throughout its innermost scope. The name refers to the definition at that
    /// position if there is one. Otherwise it is a local variable, whose uses are left out of the
    /// results.
    pub(crate) fn bind(&mut self, name: impl Into<Span>) -> BindingBuilder<'_> {
        let span = name.into();
        let bound_to = BoundTo::Value(Value::Unknown);
        let bindings = &mut self.findings.uses.bindings;
        BindingBuilder(bindings.push_mut(RawBinding {
            span,
            implicit_name: None,
            scope_at: None,
            visible_from: 0,
            shadows: false,
            bound_to,
        }))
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
    /// Records the value that the variable holds.
    pub(crate) fn with_value(self, value: impl Into<Value>) -> Self {
        self.0.bound_to = BoundTo::Value(value.into());
        self
    }

    /// Makes the name an alias, whose uses count as uses of `aliased`.
    pub(crate) fn aliasing(self, aliased: impl Into<Value>) -> Self {
        self.0.bound_to = BoundTo::Alias(aliased.into());
        self
    }

    /// Makes `value` a further value of the variable that the name already refers to.
    pub(crate) fn reassigning(self, value: impl Into<Value>) -> Self {
        self.0.bound_to = BoundTo::Reassignment(value.into());
        self
    }

    /// Makes the name a local type, which variables do not shadow.
    pub(crate) fn with_type(self, local_type: impl Into<Value>) -> Self {
        self.0.bound_to = BoundTo::Type(local_type.into());
        self
    }

    /// Puts the binding in the innermost scope around the offset `at`, wherever its name is.
    pub(crate) fn in_scope_at(self, at: usize) -> Self {
        self.0.scope_at = Some(at as u32);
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
