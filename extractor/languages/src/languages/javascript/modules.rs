//! Records the imports and exports of ECMAScript modules and CommonJS.

use tree_sitter::Node;
use xerj_proto::uses::FactKind;

use crate::node_ext::NodeExt;
use crate::uses::{Lookup, Span};
use crate::visit::Visit;

pub(super) fn import(visit: &mut Visit) {
    visit.skip_uses();
    let node = visit.node();
    if let Some(clause) = node.child_of_kind("import_require_clause")
        && let Some((alias, source)) = clause.child_nodes().next().zip(clause.field("source"))
    {
        let alias = visit.text(alias);
        visit.record_import(visit.text(source)).alias(alias);
    }
    let Some(module) = visit.field("source").map(|source| visit.text(source)) else { return };
    let Some(clause) = node.child_of_kind("import_clause") else {
        visit.record_import(module);
        return;
    };
    for child in clause.child_nodes() {
        match child.kind() {
            "identifier" => {
                let alias = visit.text(child);
                visit.record_import(module).name("default").alias(alias).reported_at(child);
            }
            "namespace_import" => {
                let alias = child.child_nodes().next().map_or("", |name| visit.text(name));
                visit.record_import(module).alias(alias).reported_at(child);
            }
            _ => {
                for item in child.child_nodes() {
                    let (name, alias) = name_and_alias(visit, item);
                    visit.record_import(module).name(name).alias(alias).reported_at(item);
                }
            }
        }
    }
}

/// Returns the name and the alias in `name as alias`. Without `as`, both are the name.
fn name_and_alias<'a>(visit: &Visit<'a>, specifier: Node) -> (&'a str, &'a str) {
    let text =
        |field| specifier.field(field).map(|node| visit.text(node).trim_matches(['"', '\'']));
    let name = text("name").unwrap_or_default();
    (name, text("alias").unwrap_or(name))
}

pub(super) fn export(visit: &mut Visit) {
    let node = visit.node();
    let clause = node.child_of_kind("export_clause");
    let items = clause.into_iter().flat_map(NodeExt::child_nodes);
    if let Some(module) = visit.field("source").map(|source| visit.text(source)) {
        visit.skip_uses();
        for item in items {
            let (name, alias) = name_and_alias(visit, item);
            visit.record_import(module).name(name).alias(alias).reexported().reported_at(item);
        }
        if let Some(namespace) = node.child_of_kind("namespace_export") {
            let alias = namespace.child_nodes().next().map_or("", |name| visit.text(name));
            visit.record_import(module).alias(alias).reexported();
        } else if clause.is_none() {
            visit.record_import(module).wildcard().reexported();
        }
        return;
    }
    for item in items {
        let Some(name) = item.field("name") else { continue };
        visit.record_named_fact(FactKind::Export, name_and_alias(visit, item).1, name);
        if let Some(alias) = item.field("alias") {
            visit.set_lookup(alias, Lookup::NotAUse);
        }
    }
    export_declared_names(visit);
    if (node.child_of_kind("default").is_some() || node.child_of_kind("=").is_some())
        && let Some(value) = node.child_nodes().last()
    {
        visit.record_named_fact(FactKind::Export, "default", exported_span(value));
    }
}

/// Returns the span of the name if `value` is a named function or class, and otherwise the span of
/// the whole value.
fn exported_span(value: Node) -> Span {
    value.field("name").filter(|_| value.field("body").is_some()).unwrap_or(value).into()
}

/// Returns the module that `require("m")` or `await import("m")` loads.
fn required_module<'a>(visit: &Visit<'a>, mut call: Node) -> Option<&'a str> {
    if call.kind() == "await_expression" {
        call = call.child_nodes().next()?;
    }
    call.field("function").filter(|callee| matches!(visit.text(*callee), "require" | "import"))?;
    let argument = call.field("arguments")?.child_nodes().next()?;
    (argument.kind() == "string").then(|| visit.text(argument))
}

pub(super) fn require(visit: &mut Visit) {
    if let Some(module) = required_module(visit, visit.node()) {
        visit.record_import(module);
    }
}

/// Records the names that a top-level `export const …` or `export function …` declares.
fn export_declared_names(visit: &mut Visit) {
    let Some(declaration) = visit.field("declaration") else { return };
    if visit.ancestor_kind(1) != "program" {
        return;
    }
    let declarators =
        declaration.child_nodes().filter(|child| child.kind() == "variable_declarator");
    let names = declarators.chain([declaration]).filter_map(|named| named.field("name"));
    for name in names.filter(|name| name.child_count() == 0) {
        visit.record_named_fact(FactKind::Export, visit.text(name), name);
    }
}

/// Imports the component that `const Page = lazy(() => import("./Page"))` loads, under the name of
/// the constant.
pub(super) fn bind_lazy_import(visit: &mut Visit, name: Node, value: Node) {
    let loader = value.field("arguments").and_then(NodeExt::first_child).unwrap_or(value);
    let body = loader.field("body").filter(|_| loader.kind() == "arrow_function");
    if let Some(module) = body.and_then(|body| required_module(visit, body)) {
        let alias = visit.text(name);
        visit.record_import(module).name("default").alias(alias).reported_at(name);
    }
}

/// Records the imports of a declarator whose value comes from `require`. Returns whether the
/// declarator has that form.
pub(super) fn bind_required(visit: &mut Visit, pattern: Node) -> bool {
    let Some(value) = visit.field("value") else { return false };
    let Some(module) = required_module(visit, value.field("object").unwrap_or(value)) else {
        return false;
    };
    let member = value.field("property").map(|property| visit.text(property));
    match (pattern.kind(), member) {
        ("identifier", _) => {
            let alias = visit.text(pattern);
            visit.record_import(module).name(member.unwrap_or_default()).alias(alias);
        }
        ("object_pattern", None) => {
            for item in pattern.child_nodes() {
                let item = item.field("left").unwrap_or(item);
                let name = visit.text(item.field("key").unwrap_or(item));
                let alias = visit.text(item.field("value").unwrap_or(item));
                visit.record_import(module).name(name).alias(alias).reported_at(item);
            }
        }
        _ => return false,
    }
    visit.skip_uses();
    true
}

/// Records the CommonJS exports `module.exports = …` and `exports.name = …`.
pub(super) fn assigned_export(visit: &mut Visit, target: Node, value: Node) {
    let owner = target.field("object").map(|object| visit.text(object));
    if let Some("exports" | "module.exports") = owner
        && let Some(name) = target.field("property")
    {
        let is_defined_here = value.field("body").is_some();
        let exported = if is_defined_here { name } else { value };
        return visit.record_named_fact(FactKind::Export, visit.text(name), exported);
    }
    if visit.text(target) != "module.exports" {
        return;
    }
    if let Some(module) = required_module(visit, value) {
        visit.record_import(module).wildcard().reexported().reported_at(value);
    } else if value.kind() == "object" {
        for item in value.child_nodes() {
            let name = item.field("key").or(item.field("name")).unwrap_or(item);
            let exported = item.field("value").filter(|value| value.field("body").is_none());
            visit.record_named_fact(FactKind::Export, visit.text(name), exported.unwrap_or(name));
        }
    } else {
        visit.record_named_fact(FactKind::Export, "default", exported_span(value));
    }
}
