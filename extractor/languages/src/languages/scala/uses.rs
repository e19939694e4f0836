//! Finds the calls, imports, supertypes and `given` instances in Scala.

use tree_sitter::Node;
use xerj_proto::uses::UseRole;

use crate::languages::text_names::{call_operator, dotted_path, quoted_identifier};
use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::{Field, First, Last};
use crate::uses::{Span, UseRule};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::call("call_expression", Field("function")),
    UseRule::call("annotation", First),
    UseRule::custom("infix_expression", infix),
    UseRule::call("postfix_expression", Last),
    UseRule::custom("instance_expression", instance),
    UseRule::custom("field_expression", field),
    UseRule::wrapper("generic_function", Field("function")),
    UseRule::wrapper("generic_type", Field("type")),
    UseRule::custom("stable_type_identifier", dotted_path),
    UseRule::custom("identifier", quoted_identifier),
    UseRule::custom("operator_identifier", |visit| call_operator(visit, visit.node())),
    UseRule::supertypes("extends_clause", Field("type")),
    UseRule::supertypes("derives_clause", Field("type")),
    UseRule::custom("given_definition", given),
    UseRule::custom("import_declaration", import),
    UseRule::custom("export_declaration", import),
    UseRule::skip("package_identifier"),
];

fn infix(visit: &mut Visit) {
    if let Some(operator) = visit.field("operator") {
        visit.record_call(operator);
    }
}

/// Records a member access as a call, because a method without parameters is called without
/// parentheses.
fn field(visit: &mut Visit) {
    if let Some(value) = visit.field("value")
        && let Some(name) = visit.field("field")
    {
        let name = visit.span_of(visit.text(name).trim_matches('`'));
        visit.record_member(value, name);
        visit.set_role(name, UseRole::Call);
    }
}

/// Records the types in a `new` expression as called, and as supertypes if it has a body.
fn instance(visit: &mut Visit) {
    let node = visit.node();
    let Some(first) = node.child_nodes().next().filter(|child| child.kind() != "template_body")
    else {
        return;
    };
    let types =
        if first.kind() == "compound_type" { first.child_nodes().collect() } else { vec![first] };
    for constructed in types {
        visit.set_role(constructed, UseRole::Call);
        if node.child_of_kind("template_body").is_some() {
            visit.record_supertype_of(Span::UNKNOWN, constructed);
        }
    }
}

/// Records that `given Sized[Cart]` makes `Cart` an instance of `Sized`.
fn given(visit: &mut Visit) {
    if let Some(class) = visit.field("return_type") {
        let subject = class.field("type_arguments").and_then(|list| list.child_nodes().last());
        visit.record_supertype_of(subject.map_or(Span::UNKNOWN, Span::from), class);
    }
}

/// Records an import or export statement, which may list several paths that each have their own
/// selectors.
fn import(visit: &mut Visit) {
    if ["=>", " as "].iter().any(|arrow| visit.text(visit.node()).contains(arrow)) {
        visit.confine_aliases(1);
    }
    let mut path: Option<Span> = None;
    for child in visit.node().all_children().skip(1).filter(|child| !child.is_extra()) {
        let module = path.map_or("", |path| path.text(visit.source()));
        match child.kind() {
            "." => continue,
            "identifier" | "operator_identifier" => {
                let name = Span::from(child);
                path = Some(Span { start: path.unwrap_or(name).start, ..name });
                continue;
            }
            "," => visit.import_path(module, ".", None),
            "namespace_selectors" => {
                child.child_nodes().for_each(|selector| import_selector(visit, module, selector))
            }
            _ => import_selector(visit, module, child),
        }
        path = None;
    }
    if let Some(path) = path {
        visit.import_path(path.text(visit.source()), ".", None);
    }
}

fn import_selector(visit: &mut Visit, module: &str, selector: Node) {
    let name = visit.text(selector.field("name").unwrap_or(selector));
    let alias = selector.field("alias").map(|alias| visit.text(alias));
    let import = visit.record_import(module).reported_at(selector);
    match alias {
        _ if selector.kind() == "namespace_wildcard" => import.wildcard(),
        Some(alias) if alias != "_" => import.name(name).alias(alias),
        _ => import.name(name),
    };
}
