//! The vocabulary in which a language says what its definitions are.
//!
//! A rule applies to the named nodes of one kind. Of the rules for a kind, the first whose
//! conditions hold is used. Comments need no rule.

use crate::Kind;
use crate::syntax::Syntax;
use crate::uses::{UseDispatch, UseRule};
use crate::visit::Visit;

#[derive(Clone, Copy)]
pub(crate) struct Rule {
    node: &'static str,
    action: Action,
    parents: &'static [&'static str],
    required_field: Option<&'static str>,
    outside_functions: bool,
}

#[derive(Clone, Copy)]
enum Action {
    NameInField(&'static str, Kind),
    NameInChild(&'static str, Kind),
    Custom(fn(&mut Visit)),
    Local,
    Leading,
}

impl Rule {
    /// The node defines each name in its field `field`.
    pub(crate) const fn field(node: &'static str, field: &'static str, kind: Kind) -> Self {
        Self::new(node, Action::NameInField(field, kind))
    }

    /// The node defines the name that is its first child of the kind `child`.
    pub(crate) const fn child(node: &'static str, child: &'static str, kind: Kind) -> Self {
        Self::new(node, Action::NameInChild(child, kind))
    }

    /// A function decides what the node defines. `node` may be `ERROR`.
    pub(crate) const fn custom(node: &'static str, rule: fn(&mut Visit)) -> Self {
        Self::new(node, Action::Custom(rule))
    }

    /// The node is a lambda or a block, so variables in it are local, as they are in a function.
    pub(crate) const fn local(node: &'static str) -> Self {
        Self::new(node, Action::Local)
    }

    /// The node is an attribute or a decorator: like a comment, it belongs to the definition below.
    pub(crate) const fn leading(node: &'static str) -> Self {
        Self::new(node, Action::Leading)
    }

    /// Only where the node's parent is of one of these kinds.
    pub(crate) const fn under(mut self, parents: &'static [&'static str]) -> Self {
        self.parents = parents;
        self
    }

    /// Only where the node has this field.
    pub(crate) const fn having(mut self, field: &'static str) -> Self {
        self.required_field = Some(field);
        self
    }

    /// Only where a variable would not be local.
    pub(crate) const fn outside_functions(mut self) -> Self {
        self.outside_functions = true;
        self
    }

    const fn new(node: &'static str, action: Action) -> Self {
        Self { node, action, parents: &[], required_field: None, outside_functions: false }
    }

    pub(crate) fn holds(&self, visit: &Visit) -> bool {
        !(self.outside_functions && visit.is_local())
            && (self.parents.is_empty() || self.parents.contains(&visit.ancestor_kind(1)))
            && self.required_field.is_none_or(|field| visit.field(field).is_some())
    }

    pub(crate) fn apply(&self, visit: &mut Visit) {
        let node = visit.node();
        match self.action {
            Action::NameInField(field, kind) => {
                for name in node.fields(field) {
                    visit.define(name, kind);
                }
            }
            Action::NameInChild(child, kind) => {
                if let Some(name) = node.child_of_kind(child) {
                    visit.define(name, kind);
                }
            }
            Action::Custom(rule) => rule(visit),
            Action::Local => visit.local(node.byte_range()),
            Action::Leading => visit.leading(node.byte_range()),
        }
    }
}

/// A grammar with its rules, by the number of the node kind.
pub(crate) struct Dispatch {
    pub(crate) grammar: tree_sitter::Language,
    pub(crate) uses: UseDispatch,
    by_kind: Vec<Vec<Rule>>,
    for_errors: Vec<Rule>,
}

impl Dispatch {
    pub(crate) fn new(
        grammar: tree_sitter::Language,
        rules: &[&[Rule]],
        uses: &[&[UseRule]],
    ) -> Self {
        let rules_for = |kind: &str| -> Vec<Rule> {
            let all_rules = rules.iter().copied().flatten();
            let mut found: Vec<Rule> =
                all_rules.filter(|rule| rule.node == kind).copied().collect();
            if kind.ends_with("comment") {
                found.push(Rule::leading("comment"));
            }
            found
        };
        // An alias gives one kind several numbers, so each number is looked up by its name.
        let by_kind = (0..grammar.node_kind_count() as u16)
            .map(|id| match grammar.node_kind_for_id(id) {
                Some(kind) if grammar.node_kind_is_named(id) => rules_for(kind),
                _ => Vec::new(),
            })
            .collect();
        let uses = UseDispatch::new(&grammar, uses);
        Self { by_kind, for_errors: rules_for("ERROR"), uses, grammar }
    }

    pub(crate) fn has_rules_for_errors(&self) -> bool {
        !self.for_errors.is_empty()
    }

    pub(crate) fn rules(&self, kind_id: u16) -> &[Rule] {
        self.by_kind.get(usize::from(kind_id)).unwrap_or(&self.for_errors)
    }

    /// Those of these node kinds and fields that no tree of the grammar can have.
    #[cfg(test)]
    pub(crate) fn unknown_names<'a>(
        &self,
        mut kinds: Vec<&'a str>,
        mut fields: Vec<&'a str>,
    ) -> Vec<&'a str> {
        // A supertype has a number, but no node in a tree carries it.
        kinds.retain(|kind| {
            let id = self.grammar.id_for_node_kind(kind, true);
            id == 0 || !self.grammar.node_kind_is_visible(id)
        });
        fields.retain(|field| self.grammar.field_id_for_name(field).is_none());
        [kinds, fields].concat()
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
            tree_sitter::Parser::new().set_language(&dispatch.grammar).unwrap();
            for rule in language.rules.iter().copied().flatten() {
                let mut kinds = [&[rule.node], rule.parents].concat();
                let mut fields = Vec::from_iter(rule.required_field);
                match rule.action {
                    Action::NameInField(field, _) => fields.push(field),
                    Action::NameInChild(child, _) => kinds.push(child),
                    _ => {}
                }
                kinds.retain(|kind| *kind != "ERROR");
                let names = dispatch.unknown_names(kinds, fields);
                unknown.extend(names.iter().map(|name| format!("{language:?}: {name}")));
            }
        }
        assert!(unknown.is_empty(), "{unknown:#?}");
    }
}
