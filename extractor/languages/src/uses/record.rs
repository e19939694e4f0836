//! What a custom rule for uses can record. A node will do wherever a [`Span`] is asked for.

use std::ops::Range;

use xerj_proto::uses::{FactKind, Role};

use super::notes::{Binding, Bound, Fact, Import, Name, Subject};
use super::{Lookup, ScopeKind, Span, Value, words};
use crate::visit::Visit;

/// Of a module or a qualified name. Anything longer is a misparsed expression.
pub(crate) const MAX_PATH_BYTES: usize = 512;

impl Visit<'_> {
    /// Records a use of exactly these bytes, which need not be an identifier of the tree.
    pub(crate) fn use_name(&mut self, name: impl Into<Span>, role: Role, lookup: Lookup) {
        self.findings.uses.names.push(Name { span: name.into(), role, lookup });
    }

    /// Says where an identifier is looked up.
    pub(crate) fn look_up(&mut self, name: impl Into<Span>, lookup: Lookup) {
        self.use_name(name, Role::Other, lookup);
    }

    /// The node calls `callee`: a name, or an expression that ends in one, such as `a.b.name`.
    pub(crate) fn call(&mut self, callee: impl Into<Span>) {
        let callee = callee.into();
        self.role(callee, Role::Call);
        self.value(self.node, Value::ResultOf(callee));
    }

    /// Gives a role to the name that `expression` ends in.
    pub(crate) fn role(&mut self, expression: impl Into<Span>, role: Role) {
        self.findings.uses.roles.push((expression.into(), role));
    }

    /// The node is `receiver.name`, or `qualifier::name`.
    pub(crate) fn member(&mut self, receiver: impl Into<Span>, name: impl Into<Span>) {
        let name = name.into();
        self.look_up(name, Lookup::In(receiver.into()));
        self.value(self.node, Value::Of(name));
    }

    /// Says what an expression stands for.
    pub(crate) fn value(&mut self, expression: impl Into<Span>, value: Value) {
        let expression = expression.into();
        // A node with the bytes of its only child must not hide what that stands for.
        if !matches!(value, Value::Of(inner) if inner == expression) {
            self.findings.uses.values.push((expression, value));
        }
    }

    /// The innermost definition around the node extends or implements `supertype`.
    pub(crate) fn supertype(&mut self, supertype: impl Into<Span>) {
        self.supertype_of(self.enclosing_definition(), supertype);
    }

    /// Like [`Self::supertype`], for a subtype that is only named here, as in a Rust `impl`.
    pub(crate) fn supertype_of(&mut self, subtype: impl Into<Span>, supertype: impl Into<Span>) {
        let supertype = supertype.into();
        self.role(supertype, Role::Supertype);
        self.fact(FactKind::Supertype, subtype, supertype);
    }

    /// The name of the innermost definition around the node, or of the node itself.
    pub(crate) fn enclosing_definition(&self) -> Span {
        let entry = self.scopes.definition().and_then(|index| self.findings.entries.get(index));
        entry.map_or(Span::UNKNOWN, |it| (it.name_at..it.name_at + it.name.len()).into())
    }

    pub(crate) fn fact(&mut self, kind: FactKind, of: impl Into<Span>, object: impl Into<Span>) {
        let subject = Subject::Expression(of.into());
        self.findings.uses.facts.push(Fact { kind, subject, object: object.into() });
    }

    /// Like [`Self::fact`], for a subject that is a mere name.
    pub(crate) fn named_fact(&mut self, kind: FactKind, name: &str, object: impl Into<Span>) {
        if name.len() <= MAX_PATH_BYTES {
            let subject = Subject::Name(name.to_owned());
            self.findings.uses.facts.push(Fact { kind, subject, object: object.into() });
        }
    }

    /// The node imports `module`: a dotted name or a path, with or without its quotes.
    pub(crate) fn import(&mut self, module: &str) -> Imported<'_> {
        let module = module.trim().trim_matches(['"', '\'', '`', '<', '>']);
        if module.len() > MAX_PATH_BYTES || module.contains('\n') {
            return Imported(None);
        }
        let at = self.node.start_byte() as u32;
        let imports = &mut self.findings.uses.imports;
        imports.push(Import { at, module: module.to_owned(), ..Import::default() });
        Imported(imports.last_mut())
    }

    /// Makes `bytes` a scope.
    pub(crate) fn scope(&mut self, bytes: impl Into<Span>, kind: ScopeKind) {
        self.findings.uses.scopes.push((bytes.into(), kind));
    }

    /// Binds a name throughout the innermost scope around it: to the definition that is there, or
    /// else to a local variable, whose uses are not kept.
    pub(crate) fn bind(&mut self, name: impl Into<Span>) -> Bind<'_> {
        let (span, bound) = (name.into(), Bound::Value(None));
        let bindings = &mut self.findings.uses.bindings;
        Bind(bindings.push_mut(Binding { span, word: None, from: 0, replaces: false, bound }))
    }

    /// Takes every word in `bytes` for a use, and for a call if a parenthesis follows. It is for
    /// code that the grammar leaves as text.
    pub(crate) fn scan_words(&mut self, bytes: Range<usize>) {
        words::scan(self.source, bytes, &mut self.findings.uses);
    }

    /// Nothing in the node is a use, but for what this rule records.
    pub(crate) fn skip_uses(&mut self) {
        self.uses_from = self.node.end_byte();
    }
}

/// An import just recorded, which can still be adjusted.
pub(crate) struct Imported<'a>(Option<&'a mut Import>);

impl Imported<'_> {
    /// It takes this one name from the module, which is also a use of the name.
    pub(crate) fn name(self, name: &str) -> Self {
        self.with(|import| name.clone_into(&mut import.name))
    }

    /// The file knows it by this name.
    pub(crate) fn alias(self, alias: &str) -> Self {
        self.with(|import| alias.clone_into(&mut import.alias)).binding()
    }

    /// Its alias, or else its name, means it in the scope around it.
    pub(crate) fn binding(self) -> Self {
        self.with(|import| import.binds = true)
    }

    /// It takes all of the module's names.
    pub(crate) fn wildcard(self) -> Self {
        self.with(|import| import.is_wildcard = true)
    }

    /// The file passes it on, and cannot use it itself unless [`Self::binding`] follows.
    pub(crate) fn reexported(self) -> Self {
        self.with(|import| (import.is_reexport, import.binds) = (true, false))
    }

    /// It is cited at `place`, and not where the node starts.
    pub(crate) fn at(self, place: impl Into<Span>) -> Self {
        self.with(|import| import.at = place.into().start)
    }

    fn with(mut self, change: impl FnOnce(&mut Import)) -> Self {
        if let Some(import) = &mut self.0 {
            change(import);
        }
        self
    }
}

/// A binding just recorded, which can still be adjusted.
pub(crate) struct Bind<'a>(&'a mut Binding);

impl Bind<'_> {
    /// The variable holds this value, or an instance of this type.
    pub(crate) fn to(self, expression: Option<impl Into<Span>>) -> Self {
        self.0.bound = Bound::Value(expression.map(|it| Value::Of(it.into())));
        self
    }

    /// Like [`Self::to`], for a value that no expression spells out.
    pub(crate) fn holding(self, value: Value) -> Self {
        self.0.bound = Bound::Value(Some(value));
        self
    }

    /// It is seen from `byte` on, and there hides the scope's earlier bindings of the name.
    pub(crate) fn after(self, byte: usize) -> Self {
        (self.0.from, self.0.replaces) = (byte as u32, true);
        self
    }

    /// It is seen from `byte` on, beside the scope's other bindings of the name.
    pub(crate) fn seen_from(self, byte: usize) -> Self {
        self.0.from = byte as u32;
        self
    }

    /// Its name is not written, as that of `this` is not.
    pub(crate) fn named(self, word: &'static str) -> Self {
        self.0.word = Some(word);
        self
    }

    /// The name belongs to a scope further out, as Python's `global` says.
    pub(crate) fn outer(self) {
        self.0.bound = Bound::Outer;
    }
}
