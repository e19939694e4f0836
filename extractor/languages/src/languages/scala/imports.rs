//! Records Scala's packages and imports.
//!
//! An import may start from any value, and holds until the end of its block. It is therefore a
//! member scope, whose owner is a record: a named member for each selector, and a spread one for a
//! wildcard.

use tree_sitter::Node;
use xerj_proto::uses::{FactKind, Operator, UseRole};

use super::name_span;
use crate::node_ext::NodeExt;
use crate::uses::{Lookup, Span, UseRule, Value};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::custom("package_identifier", |visit| {
        visit.skip_uses();
        let package = visit.text(visit.node()).replace('`', "");
        visit.record_named_fact(FactKind::Package, &package, Value::Unknown);
    }),
    UseRule::custom("import_declaration", import),
    UseRule::custom("export_declaration", import),
    UseRule::custom("export_declaration", export).with_parent(&["template_body"]),
];

/// Gives a class that exports names an unknown supertype, so that it may have any member.
fn export(visit: &mut Visit) {
    let anything = Value::intersection([Value::Unknown]);
    visit.record_fact(FactKind::Supertype, visit.enclosing_definition(), anything);
}

/// Records an import or export statement, which may list several paths that each have their own
/// selectors.
fn import(visit: &mut Visit) {
    visit.skip_uses();
    if ["=>", " as "].iter().any(|arrow| visit.text(visit.node()).contains(arrow)) {
        visit.confine_aliases(1);
    }
    let mut path = Vec::new();
    for child in visit.node().child_nodes() {
        let before = Span::from(visit.node().start_byte()..child.start_byte());
        if before.text(visit.source()).trim_end().ends_with(',') {
            import_last_name(visit, &mut path);
        }
        match child.kind() {
            "identifier" | "operator_identifier" => {
                path.push(child);
                continue;
            }
            "namespace_selectors" => record_clause(visit, &path, child.child_nodes().collect()),
            _ => record_clause(visit, &path, vec![child]),
        }
        path.clear();
    }
    import_last_name(visit, &mut path);
}

fn import_last_name(visit: &mut Visit, path: &mut Vec<Node>) {
    if let Some(name) = path.pop() {
        record_clause(visit, path, vec![name]);
    }
    path.clear();
}

fn record_clause(visit: &mut Visit, path: &[Node], selectors: Vec<Node>) {
    let mut owner = Span::UNKNOWN;
    let mut names = Vec::new();
    for &node in path {
        let name = name_span(visit, node);
        let lookup = if names.is_empty() { Lookup::Scopes } else { Lookup::MemberOf(owner) };
        visit.record_use(name, UseRole::Other, lookup);
        names.push(name.text(visit.source()));
        owner = name;
    }
    let module = names.join(".");
    let Some(start) = selectors.last().map(Node::end_byte) else { return };
    let mut members = Vec::new();
    for selector in selectors {
        if matches!(selector.kind(), "namespace_wildcard" | "wildcard") {
            visit.record_import(&module).reported_at(selector).wildcard();
            members.push(Value::from(owner).apply(Operator::Spread));
            continue;
        }
        let name = name_span(visit, selector.field("name").unwrap_or(selector));
        let text = name.text(visit.source());
        let alias = selector.field("alias").map(|alias| visit.text(alias));
        let import = visit.record_import(&module).reported_at(selector).name(text);
        match alias {
            Some(alias) => {
                if alias != "_" {
                    import.alias(alias);
                    let renamed = Value::from(owner).member(name);
                    visit.bind(visit.span_of(alias)).aliasing(renamed).shadowing_from(start);
                }
                // A wildcard does not import a name that is renamed or hidden.
                members.push(Value::Unknown.named(name));
            }
            None => members.push(Value::from(owner).member(name).named(name)),
        }
    }
    if let Some(block) = visit.parent() {
        visit.add_member_scope(start..block.end_byte(), Value::record(members));
    }
}
