//! The vocabulary in which a language says what its calls, imports and supertypes are.
//!
//! A rule applies to the named nodes of one kind, and every rule whose conditions hold is used.

use tree_sitter::Node;
use xerj_proto::uses::Role;

use super::{Lookup, ScopeKind, Span, Value, words};
use crate::syntax::Syntax;
use crate::visit::Visit;

/// A leaf whose kind has one of these in its name is no identifier, whatever its text.
const NOT_NAMES: &[&str] = &[
    "boolean",
    "char",
    "comment",
    "content",
    "escape",
    "fragment",
    "heredoc",
    "keyword",
    "literal",
    "modifier",
    "predefined",
    "primitive",
    "regex",
    "specifier",
    "string",
    "text",
    "type_qualifier",
];
const CONSTANTS: &[&str] = &["false", "nil", "none", "null", "true", "undefined", "void_type"];

#[derive(Clone, Copy)]
pub(crate) struct UseRule {
    node: &'static str,
    action: Action,
    parents: &'static [&'static str],
}

/// Which of a node's named children a rule means.
#[derive(Clone, Copy)]
pub(crate) enum Place {
    /// Those in this field.
    Field(&'static str),
    /// Those of this kind.
    Child(&'static str),
    First,
    Last,
    /// All of them.
    Each,
    /// The node itself.
    Whole,
}

#[derive(Clone, Copy)]
enum Action {
    Call(Place),
    Member(Place, Place),
    Supertypes(Place),
    Import(Place),
    SameAs(Place),
    Bind(Place),
    Scope,
    LookUp(Lookup),
    Skip,
    Custom(fn(&mut Visit)),
}

impl UseRule {
    /// The node calls what is at `callee`: a name, or an expression that ends in one.
    pub(crate) const fn call(node: &'static str, callee: Place) -> Self {
        Self::new(node, Action::Call(callee))
    }

    /// The node is `receiver.name`, or `qualifier::name`.
    pub(crate) const fn member(node: &'static str, receiver: Place, name: Place) -> Self {
        Self::new(node, Action::Member(receiver, name))
    }

    /// The definition around the node extends or implements each type at `types`.
    pub(crate) const fn supertypes(node: &'static str, types: Place) -> Self {
        Self::new(node, Action::Supertypes(types))
    }

    /// The node imports each module at `modules`: a dotted name, or a path in quotes.
    pub(crate) const fn import(node: &'static str, modules: Place) -> Self {
        Self::new(node, Action::Import(modules))
    }

    /// The node stands for what is at `inner`, as `(a)` and `a.List<T>` do.
    pub(crate) const fn same_as(node: &'static str, inner: Place) -> Self {
        Self::new(node, Action::SameAs(inner))
    }

    /// The node binds each name at `names` in the scope around it.
    pub(crate) const fn bind(node: &'static str, names: Place) -> Self {
        Self::new(node, Action::Bind(names))
    }

    /// The node is a scope, from the end of its `name` if it has one.
    pub(crate) const fn scope(node: &'static str) -> Self {
        Self::new(node, Action::Scope)
    }

    /// The node is an identifier, whatever its kind is called, and is looked up in this way.
    pub(crate) const fn name(node: &'static str, lookup: Lookup) -> Self {
        Self::new(node, Action::LookUp(lookup))
    }

    /// Nothing in the node is a use.
    pub(crate) const fn skip(node: &'static str) -> Self {
        Self::new(node, Action::Skip)
    }

    /// A function decides, with the means in `record.rs`.
    pub(crate) const fn custom(node: &'static str, rule: fn(&mut Visit)) -> Self {
        Self::new(node, Action::Custom(rule))
    }

    /// Only where the node's parent is of one of these kinds.
    pub(crate) const fn under(mut self, parents: &'static [&'static str]) -> Self {
        self.parents = parents;
        self
    }

    const fn new(node: &'static str, action: Action) -> Self {
        Self { node, action, parents: &[] }
    }

    fn apply(&self, visit: &mut Visit) {
        let node = visit.node();
        match self.action {
            Action::Call(callee) => callee.first(node).into_iter().for_each(|it| visit.call(it)),
            Action::Member(receiver, name) => {
                if let Some(name) = name.last(node) {
                    let receiver = receiver.first(node).filter(|receiver| *receiver != name);
                    receiver.into_iter().for_each(|receiver| visit.member(receiver, name));
                }
            }
            Action::Supertypes(types) => {
                types.all(node).into_iter().for_each(|it| visit.supertype(it));
            }
            Action::Import(modules) => {
                for module in modules.all(node) {
                    visit.import(visit.text(module)).at(module);
                    visit.role(module, Role::Import);
                }
            }
            Action::SameAs(inner) => {
                inner
                    .first(node)
                    .into_iter()
                    .for_each(|it| visit.value(node, Value::Of(it.into())));
            }
            Action::Bind(names) => {
                for name in names.all(node) {
                    visit.bind(name);
                }
            }
            Action::Scope => {
                let start = node.field("name").map_or(node.start_byte(), |name| name.end_byte());
                visit.scope(start..node.end_byte(), ScopeKind::Open);
            }
            Action::LookUp(lookup) => visit.look_up(node, lookup),
            Action::Skip => visit.skip_uses(),
            Action::Custom(rule) => rule(visit),
        }
    }
}

impl Place {
    fn first(self, node: Node<'_>) -> Option<Node<'_>> {
        match self {
            Self::Field(field) => node.field(field),
            Self::Child(kind) => node.child_of_kind(kind),
            Self::First | Self::Each => node.parts().next(),
            Self::Last => node.parts().last(),
            Self::Whole => Some(node),
        }
    }

    fn last(self, node: Node<'_>) -> Option<Node<'_>> {
        match self {
            Self::Child(_) | Self::Each => self.all(node).pop(),
            _ => self.first(node),
        }
    }

    fn all(self, node: Node<'_>) -> Vec<Node<'_>> {
        match self {
            Self::Field(field) => node.fields(field),
            Self::Child(kind) => node.parts().filter(|part| part.kind() == kind).collect(),
            Self::Each => node.parts().collect(),
            _ => Vec::from_iter(self.first(node)),
        }
    }
}

/// A grammar's rules for uses, by the number of the node kind.
pub(crate) struct UseDispatch(Vec<ForKind>);

#[derive(Default)]
struct ForKind {
    rules: Vec<UseRule>,
    may_be_name: bool,
}

impl UseDispatch {
    pub(crate) fn new(grammar: &tree_sitter::Language, rules: &[&[UseRule]]) -> Self {
        let for_kind = |kind: &str| {
            let all_rules = rules.iter().copied().flatten();
            let rules: Vec<_> = all_rules.filter(|rule| rule.node == kind).copied().collect();
            let is_other = !kind.ends_with("identifier")
                && (NOT_NAMES.iter().any(|word| kind.contains(word)) || CONSTANTS.contains(&kind));
            let has_own_lookup = rules
                .iter()
                .any(|rule| matches!(rule.action, Action::LookUp(_)) && rule.parents.is_empty());
            ForKind { rules, may_be_name: !is_other && !has_own_lookup }
        };
        let kinds = (0..grammar.node_kind_count() as u16).map(|id| {
            let kind = grammar.node_kind_for_id(id).filter(|_| grammar.node_kind_is_named(id));
            kind.map(for_kind).unwrap_or_default()
        });
        Self(kinds.collect())
    }

    pub(crate) fn apply(&self, kind_id: u16, visit: &mut Visit) {
        let Some(ForKind { rules, may_be_name }) = self.0.get(usize::from(kind_id)) else { return };
        if rules.is_empty() && !may_be_name {
            return;
        }
        let node = visit.node();
        let start = node.start_byte();
        if start < visit.uses_from {
            return;
        }
        if !rules.is_empty() {
            visit.scopes.advance_to(start);
        }
        for rule in rules {
            if rule.parents.is_empty() || rule.parents.contains(&visit.ancestor_kind(1)) {
                rule.apply(visit);
            }
        }
        if *may_be_name && node.named_child_count() == 0 && start >= visit.uses_from {
            let span = Span::from(start..node.end_byte());
            if words::is_name(span.text(visit.source)) {
                visit.look_up(span, Lookup::Scopes);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rule_names_kinds_and_fields_of_its_grammar() {
        let mut unknown = Vec::new();
        for language in crate::all() {
            let Some(dispatch) = language.dispatch() else { continue };
            for rule in language.use_rules.iter().copied().flatten() {
                let mut kinds = [&[rule.node], rule.parents].concat();
                let mut fields = Vec::new();
                let places = match rule.action {
                    Action::Member(receiver, name) => vec![receiver, name],
                    Action::Call(place)
                    | Action::Supertypes(place)
                    | Action::Import(place)
                    | Action::SameAs(place)
                    | Action::Bind(place) => vec![place],
                    _ => Vec::new(),
                };
                for place in places {
                    match place {
                        Place::Field(field) => fields.push(field),
                        Place::Child(kind) => kinds.push(kind),
                        _ => {}
                    }
                }
                let names = dispatch.unknown_names(kinds, fields);
                unknown.extend(names.iter().map(|name| format!("{language:?}: {name}")));
            }
        }
        assert!(unknown.is_empty(), "{unknown:#?}");
    }
}
