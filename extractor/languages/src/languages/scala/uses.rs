//! Scala's calls, imports, supertypes and givens.

use tree_sitter::Node;
use xerj_proto::uses::Role;

use crate::languages::spelling::{call_operator, dotted, quoted};
use crate::syntax::Syntax;
use crate::uses::Place::{Field, First, Last};
use crate::uses::{Span, UseRule};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::call("call_expression", Field("function")),
    UseRule::call("annotation", First),
    UseRule::custom("infix_expression", infix),
    UseRule::call("postfix_expression", Last),
    UseRule::custom("instance_expression", instance),
    UseRule::custom("field_expression", field),
    UseRule::same_as("generic_function", Field("function")),
    UseRule::same_as("generic_type", Field("type")),
    UseRule::custom("stable_type_identifier", dotted),
    UseRule::custom("identifier", quoted),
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
        visit.call(operator);
    }
}

/// A method without parameters is called without parentheses, so any member may be a call.
fn field(visit: &mut Visit) {
    if let (Some(value), Some(name)) = (visit.field("value"), visit.field("field")) {
        let name = visit.span_of(visit.text(name).trim_matches('`'));
        visit.member(value, name);
        visit.role(name, Role::Call);
    }
}

fn instance(visit: &mut Visit) {
    let node = visit.node();
    let Some(first) = node.parts().next().filter(|it| it.kind() != "template_body") else { return };
    let types = if first.kind() == "compound_type" { first.parts().collect() } else { vec![first] };
    for made in types {
        visit.role(made, Role::Call);
        if node.child_of_kind("template_body").is_some() {
            visit.supertype_of(Span::UNKNOWN, made);
        }
    }
}

/// `given Sized[Cart]` makes `Cart` an instance of `Sized`.
fn given(visit: &mut Visit) {
    if let Some(class) = visit.field("return_type") {
        let subject = class.field("type_arguments").and_then(|list| list.parts().last());
        visit.supertype_of(subject.map_or(Span::UNKNOWN, Span::from), class);
    }
}

/// One statement may list several paths, each with its own selectors.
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
            "namespace_selectors" => child.parts().for_each(|it| select(visit, module, it)),
            _ => select(visit, module, child),
        }
        path = None;
    }
    if let Some(path) = path {
        visit.import_path(path.text(visit.source()), ".", None);
    }
}

fn select(visit: &mut Visit, module: &str, selector: Node) {
    let name = visit.text(selector.field("name").unwrap_or(selector));
    let alias = selector.field("alias").map(|alias| visit.text(alias));
    let import = visit.import(module).at(selector);
    match alias {
        _ if selector.kind() == "namespace_wildcard" => import.wildcard(),
        Some(alias) if alias != "_" => import.name(name).alias(alias),
        _ => import.name(name),
    };
}
