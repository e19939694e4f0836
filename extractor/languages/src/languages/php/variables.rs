//! Records the values that PHP's statements give to variables and properties.

use tree_sitter::Node;
use xerj_proto::uses::{FactKind, Operator};

use super::docblock::Docblock;
use super::narrowing::is_own_property;
use super::{names, variable_flow, without_dollar};
use crate::SymbolKind;
use crate::node_ext::NodeExt;
use crate::uses::{Lookup, Span, UseRule, Value};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::custom("program", variable_flow::link_reads_to_writes),
    UseRule::custom("variable_name", variable),
    UseRule::custom("assignment_expression", assignment),
    UseRule::custom("augmented_assignment_expression", |visit| {
        if visit.field("operator").is_some_and(|operator| operator.kind() == "??=") {
            assignment(visit);
            visit.evaluates_to(Value::either([visit.field("left"), visit.field("right")]));
        }
    }),
    UseRule::custom("foreach_statement", foreach),
    UseRule::custom("catch_clause", |visit| {
        if let Some(variable) = visit.field("name") {
            visit.set_value(variable, Value::instance(visit.field("type")));
        }
    }),
];

/// Records the use of a variable. Only a global one can be a definition that is asked about.
fn variable(visit: &mut Visit) {
    visit.skip_uses();
    let is_global = match visit.ancestor_kind(1) {
        "global_declaration" => true,
        "scoped_property_access_expression" => false,
        _ => !visit.is_local(),
    };
    if visit.text(visit.node()) == "$this" {
        visit.evaluates_to(visit.implicit("this"));
    } else if is_global && let Some(name) = without_dollar(visit.node()) {
        visit.set_lookup(name, Lookup::MemberOf(Span::UNKNOWN));
    }
}

/// Returns whether a variable has the name of a closure that a recent statement has defined.
pub(super) fn names_closure(visit: &Visit, variable: Node) -> bool {
    const MAX_SEARCHED: usize = 256;
    let Some(name) = without_dollar(variable) else { return false };
    visit.findings.entries.iter().rev().take(MAX_SEARCHED).any(|entry| {
        entry.name == visit.text(name)
            && entry.kind() == Some(SymbolKind::Function)
            && visit.source()[..entry.name_at].ends_with('$')
    })
}

fn assignment(visit: &mut Visit) {
    let Some((left, right)) = visit.field("left").zip(visit.field("right")) else { return };
    let docblock = Docblock::before(visit, visit.node());
    if let Some(name) = without_dollar(left) {
        let is_closure = matches!(right.kind(), "anonymous_function" | "arrow_function");
        if is_closure && visit.ancestor_kind(1) == "expression_statement" {
            // The closure is a definition, but no call of a function refers to it.
            visit.record_modifier(name, FactKind::FileLocal, true);
            return visit.set_value(left, name.into());
        }
        let documented = docblock.variable_type(visit, visit.text(left));
        visit.set_value(left, documented.map_or(right.into(), Value::instance));
    } else if is_own_property(visit, left) {
        // Code outside the class may replace a new object with one of a subclass.
        let created = right
            .first_child()
            .filter(|class| right.kind() == "object_creation_expression" && names::is_name(*class));
        visit.record_fact(FactKind::Type, left, created.map_or(right.into(), Value::instance));
    }
}

fn foreach(visit: &mut Visit) {
    let node = visit.node();
    let Some(mut target) = node.child_nodes().nth(1) else { return };
    while matches!(target.kind(), "pair" | "by_ref") {
        let Some(inner) = target.child_nodes().last() else { return };
        target = inner;
    }
    let documented = Docblock::before(visit, node).typed_tags(visit, "var");
    let documented = documented.into_iter().find(|(name, _)| *name == visit.text(target));
    let value = match documented {
        Some((_, declared)) => Value::instance(declared),
        None => Value::from(node.first_child()).apply(Operator::Element),
    };
    visit.set_value(target, value);
}
