//! Defines [`Rule`], with which a language describes its definitions.
//!
//! A rule applies to the named nodes of one kind. If several rules exist for a kind, only the first
//! one whose conditions hold is applied. Comments need no rule, because they always count as
//! preamble.

use crate::SymbolKind;
use crate::node_ext::NodeExt;
use crate::uses::{UseRule, UseRuleTable};
use crate::visit::Visit;

/// A pattern for syntax nodes, with the action to take on each node that matches.
#[derive(Clone, Copy)]
pub(crate) struct Rule {
    /// The tree-sitter node kind that the rule applies to.
    node: &'static str,
    action: Action,
    parents: &'static [&'static str],
    required_field: Option<&'static str>,
    outside_functions: bool,
}

#[derive(Clone, Copy)]
enum Action {
    NameInField(&'static str, SymbolKind),
    NameInChild(&'static str, SymbolKind),
    Custom(fn(&mut Visit)),
    LocalScope,
    Preamble,
}

impl Rule {
    /// Creates a rule that defines each name in the node's field `field`.
    pub(crate) const fn field(node: &'static str, field: &'static str, kind: SymbolKind) -> Self {
        Self::new(node, Action::NameInField(field, kind))
    }

    /// Creates a rule that defines the name in the node's first child of the kind `child`.
    pub(crate) const fn child(node: &'static str, child: &'static str, kind: SymbolKind) -> Self {
        Self::new(node, Action::NameInChild(child, kind))
    }

    /// Creates a rule that calls a function to decide what the node defines. `node` may be `ERROR`.
    pub(crate) const fn custom(node: &'static str, rule: fn(&mut Visit)) -> Self {
        Self::new(node, Action::Custom(rule))
    }

    /// Creates a rule for a lambda or a block, whose variables are local like those of a function.
    pub(crate) const fn local_scope(node: &'static str) -> Self {
        Self::new(node, Action::LocalScope)
    }

    /// Creates a rule for an attribute or a decorator, which belongs to the definition below it
    /// just as a comment does.
    pub(crate) const fn preamble(node: &'static str) -> Self {
        Self::new(node, Action::Preamble)
    }

    /// Restricts the rule to nodes whose parent has one of these kinds.
    pub(crate) const fn with_parent(mut self, parents: &'static [&'static str]) -> Self {
        self.parents = parents;
        self
    }

    /// Restricts the rule to nodes that have this field.
    pub(crate) const fn with_field(mut self, field: &'static str) -> Self {
        self.required_field = Some(field);
        self
    }

    /// Restricts the rule to nodes outside functions and other local scopes.
    pub(crate) const fn outside_functions(mut self) -> Self {
        self.outside_functions = true;
        self
    }

    const fn new(node: &'static str, action: Action) -> Self {
        Self { node, action, parents: &[], required_field: None, outside_functions: false }
    }

    pub(crate) fn matches(&self, visit: &Visit) -> bool {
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
            Action::LocalScope => visit.mark_local(node.byte_range()),
            Action::Preamble => visit.mark_preamble(node.byte_range()),
        }
    }
}

/// A grammar together with its rules, indexed by node kind id.
pub(crate) struct RuleTable {
    pub(crate) grammar: tree_sitter::Language,
    pub(crate) uses: UseRuleTable,
    by_kind: Vec<Vec<Rule>>,
    for_errors: Vec<Rule>,
}

impl RuleTable {
    pub(crate) fn new(
        grammar: tree_sitter::Language,
        rules: &[&[Rule]],
        uses: &[&[UseRule]],
    ) -> Self {
        let rules_for = |kind: &str| -> Vec<Rule> {
            let all_rules = rules.iter().copied().flatten();
            let mut matching: Vec<Rule> =
                all_rules.filter(|rule| rule.node == kind).copied().collect();
            if kind.ends_with("comment") {
                matching.push(Rule::preamble("comment"));
            }
            matching
        };
        // A grammar alias gives one node kind several ids, so rules are matched to each id by name.
        let by_kind = (0..grammar.node_kind_count() as u16)
            .map(|id| match grammar.node_kind_for_id(id) {
                Some(kind) if grammar.node_kind_is_named(id) => rules_for(kind),
                _ => Vec::new(),
            })
            .collect();
        let uses = UseRuleTable::new(&grammar, uses);
        Self { by_kind, for_errors: rules_for("ERROR"), uses, grammar }
    }

    pub(crate) fn has_rules_for_errors(&self) -> bool {
        !self.for_errors.is_empty()
    }

    /// Returns the rules for a node kind. The id of `ERROR` lies beyond the end of the table.
    pub(crate) fn rules(&self, kind_id: u16) -> &[Rule] {
        self.by_kind.get(usize::from(kind_id)).unwrap_or(&self.for_errors)
    }

    /// Returns the given node kinds and fields that cannot occur in a tree of this grammar.
    #[cfg(test)]
    pub(crate) fn unknown_names<'a>(
        &self,
        mut kinds: Vec<&'a str>,
        mut fields: Vec<&'a str>,
    ) -> Vec<&'a str> {
        // A tree-sitter supertype has an id, but no node in a tree has that id.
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
        for language in crate::all_languages() {
            let Some(rule_table) = language.rule_table() else { continue };
            tree_sitter::Parser::new().set_language(&rule_table.grammar).unwrap();
            for rule in language.rules.iter().copied().flatten() {
                let mut kinds = [&[rule.node], rule.parents].concat();
                let mut fields = Vec::from_iter(rule.required_field);
                match rule.action {
                    Action::NameInField(field, _) => fields.push(field),
                    Action::NameInChild(child, _) => kinds.push(child),
                    _ => {}
                }
                kinds.retain(|kind| *kind != "ERROR");
                let names = rule_table.unknown_names(kinds, fields);
                unknown.extend(names.iter().map(|name| format!("{language:?}: {name}")));
            }
        }
        assert!(unknown.is_empty(), "{unknown:#?}");
    }
}
