//! Walks a syntax tree once and applies the rules to each node.
//!
//! The walk is iterative, because a file may be nested 100,000 levels deep.

use std::ops::ControlFlow;

use tree_sitter::Tree;

use crate::deadline::Deadline;
use crate::raw_outline::RawOutline;
use crate::rule::{Rule, RuleTable};
use crate::scopes::Scopes;
use crate::visit::Visit;

const RULES_PER_DEADLINE_CHECK: usize = 256;

/// Applies the rules to every node. Returns `Break` with the partial results if the deadline
/// passes.
pub(crate) fn walk(
    tree: &Tree,
    source: &str,
    rule_table: &RuleTable,
    deadline: Deadline,
) -> ControlFlow<RawOutline, RawOutline> {
    let mut cursor = tree.walk();
    let mut visit = Visit {
        source,
        node: cursor.node(),
        ancestors: Vec::new(),
        scopes: Scopes::default(),
        findings: RawOutline::default(),
        definitions_from: 0,
        uses_from: 0,
    };
    let mut rules_applied = 0;
    loop {
        visit.node = cursor.node();
        let kind_id = visit.node.kind_id();
        let rules = rule_table.rules(kind_id);
        if !rules.is_empty() && visit.node.start_byte() >= visit.definitions_from {
            apply_first(rules, &mut visit);
            rules_applied += 1;
            if rules_applied % RULES_PER_DEADLINE_CHECK == 0 && deadline.has_passed() {
                return ControlFlow::Break(visit.findings);
            }
        }
        rule_table.uses.apply(kind_id, &mut visit);
        if cursor.goto_first_child() {
            visit.ancestors.push(visit.node);
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return ControlFlow::Continue(visit.findings);
            }
            visit.ancestors.pop();
        }
    }
}

/// Applies the first rule that matches the node, and adds a scope for each new definition.
fn apply_first(rules: &[Rule], visit: &mut Visit) {
    visit.scopes.advance_to(visit.node.start_byte());
    let Some(rule) = rules.iter().find(|rule| rule.matches(visit)) else { return };
    let first_new = visit.findings.entries.len();
    rule.apply(visit);
    for (index, entry) in visit.findings.entries.iter().enumerate().skip(first_new) {
        visit.scopes.add(index, entry);
    }
}
