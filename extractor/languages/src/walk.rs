//! The one pass over a tree. It never recurses, since a file may nest 100,000 deep.

use std::ops::ControlFlow;

use tree_sitter::Tree;

use crate::findings::Findings;
use crate::reader::Deadline;
use crate::rule::{Dispatch, Rule};
use crate::scopes::Scopes;
use crate::visit::Visit;

const RULES_BETWEEN_CLOCK_READINGS: usize = 256;

/// Applies the rules to every node. If time runs out, it breaks with what was found until then.
pub(crate) fn walk(
    tree: &Tree,
    source: &str,
    dispatch: &Dispatch,
    deadline: Deadline,
) -> ControlFlow<Findings, Findings> {
    let mut cursor = tree.walk();
    let mut visit = Visit {
        source,
        node: cursor.node(),
        ancestors: Vec::new(),
        scopes: Scopes::default(),
        findings: Findings::default(),
        definitions_from: 0,
        uses_from: 0,
    };
    let mut rules_applied = 0;
    loop {
        visit.node = cursor.node();
        let kind_id = visit.node.kind_id();
        let rules = dispatch.rules(kind_id);
        if !rules.is_empty() && visit.node.start_byte() >= visit.definitions_from {
            apply_first(rules, &mut visit);
            rules_applied += 1;
            if rules_applied % RULES_BETWEEN_CLOCK_READINGS == 0 && deadline.has_passed() {
                return ControlFlow::Break(visit.findings);
            }
        }
        dispatch.uses.apply(kind_id, &mut visit);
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

fn apply_first(rules: &[Rule], visit: &mut Visit) {
    visit.scopes.advance_to(visit.node.start_byte());
    let Some(rule) = rules.iter().find(|rule| rule.holds(visit)) else { return };
    let known = visit.findings.entries.len();
    rule.apply(visit);
    for (index, entry) in visit.findings.entries.iter().enumerate().skip(known) {
        visit.scopes.add(index, entry);
    }
}
