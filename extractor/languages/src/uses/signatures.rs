//! Provides the methods with which a use rule describes classes and functions.

use tree_sitter::Node;
use xerj_proto::uses::{FactKind, Operator};

use super::{Lookup, ScopeKind, Span, Value, value};
use crate::visit::Visit;

impl<'a> Visit<'a> {
    /// Records a fact that has no object, such as that `definition` is private, if it `holds`.
    pub(crate) fn record_modifier(
        &mut self,
        definition: impl Into<Span>,
        kind: FactKind,
        holds: bool,
    ) {
        if holds {
            self.record_fact(kind, definition, Value::Unknown);
        }
    }

    /// Records the parameters of a function. Each is a type, which may be named, optional or
    /// spread.
    pub(crate) fn record_parameters(
        &mut self,
        function: impl Into<Span>,
        parameters: impl IntoIterator<Item = Value>,
    ) {
        self.record_fact(FactKind::Parameters, function, Value::List(value::all(parameters)));
    }

    /// Binds type parameters, each with its bounds, in the scope around the offset `at`. If they
    /// belong to a `definition`, their order is recorded for it.
    pub(crate) fn bind_type_parameters(
        &mut self,
        definition: Option<Node>,
        parameters: Vec<(Node, Vec<Value>)>,
        at: usize,
    ) {
        let mut list = Vec::new();
        for (name, bounds) in parameters {
            let parameter = Value::TypeParameter(name.into(), bounds);
            self.set_lookup(name, Lookup::NotAUse);
            self.set_value(name, parameter.clone());
            self.bind(name).with_type(parameter.clone()).in_scope_at(at);
            list.push(parameter);
        }
        if let Some(definition) = definition.filter(|_| !list.is_empty()) {
            self.record_fact(FactKind::TypeParameters, definition, Value::List(value::all(list)));
        }
    }

    /// Makes `body` the scope of a class, in which `this` is the current object and `super_word`
    /// is that object as a member of its supertypes. Returns the current object.
    pub(crate) fn bind_this(
        &mut self,
        body: impl Into<Span>,
        class: impl Into<Value>,
        super_word: &'static str,
    ) -> Value {
        let body = body.into();
        let this = class.into().apply(Operator::This);
        self.add_scope(body, ScopeKind::Open);
        self.bind(body).with_implicit_name("this").with_value(this.clone());
        self.bind(body)
            .with_implicit_name(super_word)
            .with_value(this.clone().apply(Operator::Super));
        this
    }

    /// Gives the variable `name` the type `narrowed` inside `guarded`, which is the code that a
    /// test such as `name instanceof Type` guards.
    pub(crate) fn narrow(&mut self, name: Node, narrowed: impl Into<Value>, guarded: Node) {
        self.add_scope(guarded, ScopeKind::Open);
        self.bind(name).with_value(Value::instance(narrowed)).in_scope_at(guarded.start_byte());
    }
}
