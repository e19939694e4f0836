//! Defines [`UseRule`], with which a language describes its calls, imports and supertypes.
//!
//! A use rule applies to the named nodes of one kind. Unlike definition rules, every use rule that
//! matches a node is applied.

use tree_sitter::Node;
use xerj_proto::uses::{Operator, UseRole};

use super::{Lookup, ScopeKind, Span, Value, words};
use crate::node_ext::NodeExt;
use crate::visit::Visit;

/// A leaf node is not an identifier if the name of its kind contains one of these words.
const NON_NAME_WORDS: &[&str] = &[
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
/// The node kinds of built-in constants, which are not identifiers either.
const CONSTANT_KINDS: &[&str] = &["false", "nil", "none", "null", "true", "undefined", "void_type"];

/// A pattern for syntax nodes, with the uses to record for each node that matches.
#[derive(Clone, Copy)]
pub(crate) struct UseRule {
    /// The tree-sitter node kind that the rule applies to.
    node: &'static str,
    action: Action,
    parents: &'static [&'static str],
}

/// Selects the named children that a rule acts on.
#[derive(Clone, Copy)]
pub(crate) enum ChildSelector {
    /// The children in this field.
    Field(&'static str),
    /// The children of this kind.
    Child(&'static str),
    First,
    Last,
    /// All named children.
    All,
    /// The matched node itself, rather than a child.
    Itself,
}

#[derive(Clone, Copy)]
enum Action {
    Call(ChildSelector),
    Member(ChildSelector, ChildSelector),
    Supertypes(ChildSelector),
    Import(ChildSelector),
    Wrapper(ChildSelector),
    Unary(Operator, ChildSelector),
    Bind(ChildSelector),
    Literal(&'static str),
    Primitive,
    Scope,
    Identifier(Lookup),
    Skip,
    Custom(fn(&mut Visit)),
}

impl UseRule {
    /// Creates a rule for a call. `callee` selects a name, or an expression that ends in a name.
    pub(crate) const fn call(node: &'static str, callee: ChildSelector) -> Self {
        Self::new(node, Action::Call(callee))
    }

    /// Creates a rule for a member access, such as `receiver.name` or `qualifier::name`.
    pub(crate) const fn member(
        node: &'static str,
        receiver: ChildSelector,
        name: ChildSelector,
    ) -> Self {
        Self::new(node, Action::Member(receiver, name))
    }

    /// Creates a rule for the `types` that the enclosing definition extends or implements.
    pub(crate) const fn supertypes(node: &'static str, types: ChildSelector) -> Self {
        Self::new(node, Action::Supertypes(types))
    }

    /// Creates a rule for an import. Each of the `modules` is a dotted name or a quoted path.
    pub(crate) const fn import(node: &'static str, modules: ChildSelector) -> Self {
        Self::new(node, Action::Import(modules))
    }

    /// Creates a rule for a node that refers to the same symbol as its child `inner`, such as `(a)`
    /// or `List<T>`.
    pub(crate) const fn wrapper(node: &'static str, inner: ChildSelector) -> Self {
        Self::new(node, Action::Wrapper(inner))
    }

    /// Creates a rule for a node whose value is `operator` applied to its child `operand`, such as
    /// `await a` or `a[i]`. With [`Operator::Instance`] the operand is a type, as in a cast.
    pub(crate) const fn unary(
        node: &'static str,
        operator: Operator,
        operand: ChildSelector,
    ) -> Self {
        Self::new(node, Action::Unary(operator, operand))
    }

    /// Creates a rule that binds each of the `names` in the enclosing scope.
    pub(crate) const fn bind(node: &'static str, names: ChildSelector) -> Self {
        Self::new(node, Action::Bind(names))
    }

    /// Creates a rule for an expression that always has this built-in type.
    pub(crate) const fn literal(node: &'static str, builtin: &'static str) -> Self {
        Self::new(node, Action::Literal(builtin))
    }

    /// Creates a rule for a keyword that names a built-in type.
    pub(crate) const fn primitive(node: &'static str) -> Self {
        Self::new(node, Action::Primitive)
    }

    /// Creates a rule that makes the node a scope. If the node has a `name` field, the scope starts
    /// after the name.
    pub(crate) const fn scope(node: &'static str) -> Self {
        Self::new(node, Action::Scope)
    }

    /// Creates a rule that treats the node as an identifier, whatever its kind is called, and sets
    /// where it is looked up.
    pub(crate) const fn identifier(node: &'static str, lookup: Lookup) -> Self {
        Self::new(node, Action::Identifier(lookup))
    }

    /// Creates a rule that ignores all names in the node.
    pub(crate) const fn skip(node: &'static str) -> Self {
        Self::new(node, Action::Skip)
    }

    /// Creates a rule that calls a function, which records uses with the methods in `record.rs`.
    pub(crate) const fn custom(node: &'static str, rule: fn(&mut Visit)) -> Self {
        Self::new(node, Action::Custom(rule))
    }

    /// Restricts the rule to nodes whose parent has one of these kinds.
    pub(crate) const fn with_parent(mut self, parents: &'static [&'static str]) -> Self {
        self.parents = parents;
        self
    }

    const fn new(node: &'static str, action: Action) -> Self {
        Self { node, action, parents: &[] }
    }

    fn apply(&self, visit: &mut Visit) {
        let node = visit.node();
        match self.action {
            Action::Call(callee) => {
                if let Some(callee) = callee.first(node) {
                    visit.record_call(callee);
                }
            }
            Action::Member(receiver, name) => {
                if let Some(name) = name.last(node) {
                    let receiver = receiver.first(node).filter(|receiver| *receiver != name);
                    if let Some(receiver) = receiver {
                        visit.record_member(receiver, name);
                    }
                }
            }
            Action::Supertypes(types) => {
                for supertype in types.all(node) {
                    visit.record_supertype(supertype);
                }
            }
            Action::Import(modules) => {
                for module in modules.all(node) {
                    visit.record_import(visit.text(module)).reported_at(module);
                    visit.set_role(module, UseRole::Import);
                }
            }
            Action::Wrapper(inner) => {
                if let Some(inner) = inner.first(node) {
                    visit.set_value(node, Value::SameAs(inner.into()));
                }
            }
            Action::Unary(operator, operand) => {
                visit.evaluates_to(Value::from(operand.first(node)).apply(operator));
            }
            Action::Bind(names) => {
                for name in names.all(node) {
                    visit.bind(name);
                }
            }
            Action::Literal(builtin) => visit.evaluates_to(Value::literal(builtin)),
            Action::Primitive => {
                visit.skip_uses();
                visit.evaluates_to(Value::Primitive(node.into()));
            }
            Action::Scope => {
                let start = node.field("name").map_or(node.start_byte(), |name| name.end_byte());
                visit.add_scope(start..node.end_byte(), ScopeKind::Open);
            }
            Action::Identifier(lookup) => visit.set_lookup(node, lookup),
            Action::Skip => visit.skip_uses(),
            Action::Custom(rule) => rule(visit),
        }
    }
}

impl ChildSelector {
    fn first(self, node: Node<'_>) -> Option<Node<'_>> {
        match self {
            Self::Field(field) => node.field(field),
            Self::Child(kind) => node.child_of_kind(kind),
            Self::First | Self::All => node.child_nodes().next(),
            Self::Last => node.child_nodes().last(),
            Self::Itself => Some(node),
        }
    }

    fn last(self, node: Node<'_>) -> Option<Node<'_>> {
        match self {
            Self::Child(_) | Self::All => self.all(node).pop(),
            _ => self.first(node),
        }
    }

    fn all(self, node: Node<'_>) -> Vec<Node<'_>> {
        match self {
            Self::Field(field) => node.fields(field),
            Self::Child(kind) => node.child_nodes().filter(|child| child.kind() == kind).collect(),
            Self::All => node.child_nodes().collect(),
            _ => Vec::from_iter(self.first(node)),
        }
    }
}

/// A grammar's use rules, indexed by node kind id.
pub(crate) struct UseRuleTable(Vec<KindRules>);

#[derive(Default)]
struct KindRules {
    rules: Vec<UseRule>,
    /// Whether a leaf of this kind is recorded as a plain use if its text looks like a name.
    may_be_name: bool,
}

impl UseRuleTable {
    pub(crate) fn new(grammar: &tree_sitter::Language, rules: &[&[UseRule]]) -> Self {
        let for_kind = |kind: &str| {
            let all_rules = rules.iter().copied().flatten();
            let rules: Vec<_> = all_rules.filter(|rule| rule.node == kind).copied().collect();
            let is_non_name = !kind.ends_with("identifier")
                && (NON_NAME_WORDS.iter().any(|word| kind.contains(word))
                    || CONSTANT_KINDS.contains(&kind));
            let has_own_lookup = rules.iter().any(|rule| {
                matches!(rule.action, Action::Identifier(_)) && rule.parents.is_empty()
            });
            KindRules { rules, may_be_name: !is_non_name && !has_own_lookup }
        };
        let kinds = (0..grammar.node_kind_count() as u16).map(|id| {
            let kind = grammar.node_kind_for_id(id).filter(|_| grammar.node_kind_is_named(id));
            kind.map(for_kind).unwrap_or_default()
        });
        Self(kinds.collect())
    }

    pub(crate) fn apply(&self, kind_id: u16, visit: &mut Visit) {
        let Some(KindRules { rules, may_be_name }) = self.0.get(usize::from(kind_id)) else {
            return;
        };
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
        // Near a syntax error, only the punctuation shows that a name is called.
        let precedes_parenthesis = visit.source.as_bytes().get(node.end_byte()) == Some(&b'(');
        if precedes_parenthesis
            && start >= visit.uses_from
            && visit.ancestors.iter().rev().take(2).any(Node::is_error)
            && node.child_count() == 0
            && node.kind().ends_with("identifier")
        {
            words::scan(visit.source, node.byte_range(), &mut visit.findings.uses);
        }
        if *may_be_name && node.named_child_count() == 0 && start >= visit.uses_from {
            let span = Span::from(start..node.end_byte());
            if words::is_name(span.text(visit.source)) {
                visit.set_lookup(span, Lookup::Scopes);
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
        for language in crate::all_languages() {
            let Some(rule_table) = language.rule_table() else { continue };
            for rule in language.use_rules.iter().copied().flatten() {
                let mut kinds = [&[rule.node], rule.parents].concat();
                let mut fields = Vec::new();
                let selectors = match rule.action {
                    Action::Member(receiver, name) => vec![receiver, name],
                    Action::Call(selector)
                    | Action::Supertypes(selector)
                    | Action::Import(selector)
                    | Action::Wrapper(selector)
                    | Action::Unary(_, selector)
                    | Action::Bind(selector) => vec![selector],
                    _ => Vec::new(),
                };
                for selector in selectors {
                    match selector {
                        ChildSelector::Field(field) => fields.push(field),
                        ChildSelector::Child(kind) => kinds.push(kind),
                        _ => {}
                    }
                }
                let names = rule_table.unknown_names(kinds, fields);
                unknown.extend(names.iter().map(|name| format!("{language:?}: {name}")));
            }
        }
        assert!(unknown.is_empty(), "{unknown:#?}");
    }
}
