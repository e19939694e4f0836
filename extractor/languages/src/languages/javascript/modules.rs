//! Imports and exports, as ECMAScript and CommonJS write them.

use tree_sitter::Node;
use xerj_proto::uses::FactKind;

use crate::syntax::Syntax;
use crate::uses::{Lookup, Span};
use crate::visit::Visit;

pub(super) fn import(visit: &mut Visit) {
    visit.skip_uses();
    let node = visit.node();
    if let Some(clause) = node.child_of_kind("import_require_clause")
        && let Some((alias, source)) = clause.parts().next().zip(clause.field("source"))
    {
        let alias = visit.text(alias);
        visit.import(visit.text(source)).alias(alias);
    }
    let Some(module) = visit.field("source").map(|it| visit.text(it)) else { return };
    let Some(clause) = node.child_of_kind("import_clause") else {
        visit.import(module);
        return;
    };
    for part in clause.parts() {
        match part.kind() {
            "identifier" => {
                let alias = visit.text(part);
                visit.import(module).name("default").alias(alias).at(part);
            }
            "namespace_import" => {
                let alias = part.parts().next().map_or("", |it| visit.text(it));
                visit.import(module).alias(alias).at(part);
            }
            _ => {
                for item in part.parts() {
                    let (name, alias) = names(visit, item);
                    visit.import(module).name(name).alias(alias).at(item);
                }
            }
        }
    }
}

/// The two sides of `name as alias`.
fn names<'a>(visit: &Visit<'a>, specifier: Node) -> (&'a str, &'a str) {
    let text = |field| specifier.field(field).map(|it| visit.text(it).trim_matches(['"', '\'']));
    let name = text("name").unwrap_or_default();
    (name, text("alias").unwrap_or(name))
}

pub(super) fn export(visit: &mut Visit) {
    let node = visit.node();
    let clause = node.child_of_kind("export_clause");
    let items = clause.into_iter().flat_map(Syntax::parts);
    if let Some(module) = visit.field("source").map(|it| visit.text(it)) {
        visit.skip_uses();
        for item in items {
            let (name, alias) = names(visit, item);
            visit.import(module).name(name).alias(alias).reexported().at(item);
        }
        if let Some(namespace) = node.child_of_kind("namespace_export") {
            let alias = namespace.parts().next().map_or("", |it| visit.text(it));
            visit.import(module).alias(alias).reexported();
        } else if clause.is_none() {
            visit.import(module).wildcard().reexported();
        }
        return;
    }
    for item in items {
        let Some(name) = item.field("name") else { continue };
        visit.named_fact(FactKind::Export, names(visit, item).1, name);
        item.field("alias").into_iter().for_each(|it| visit.look_up(it, Lookup::Never));
    }
    if (node.child_of_kind("default").is_some() || node.child_of_kind("=").is_some())
        && let Some(value) = node.parts().last()
    {
        visit.named_fact(FactKind::Export, "default", named(value));
    }
}

/// A function or a class by its name, and any other value as it is.
fn named(value: Node) -> Span {
    value.field("name").filter(|_| value.field("body").is_some()).unwrap_or(value).into()
}

/// The module of `require("m")` or `await import("m")`.
fn required<'a>(visit: &Visit<'a>, mut call: Node) -> Option<&'a str> {
    if call.kind() == "await_expression" {
        call = call.parts().next()?;
    }
    call.field("function").filter(|it| matches!(visit.text(*it), "require" | "import"))?;
    let argument = call.field("arguments")?.parts().next()?;
    (argument.kind() == "string").then(|| visit.text(argument))
}

pub(super) fn require(visit: &mut Visit) {
    if let Some(module) = required(visit, visit.node()) {
        visit.import(module);
    }
}

/// Records a declarator that takes its value from `require`, and says whether it is one.
pub(super) fn bind_required(visit: &mut Visit, pattern: Node) -> bool {
    let Some(value) = visit.field("value") else { return false };
    let Some(module) = required(visit, value.field("object").unwrap_or(value)) else {
        return false;
    };
    let member = value.field("property").map(|it| visit.text(it));
    match (pattern.kind(), member) {
        ("identifier", _) => {
            let alias = visit.text(pattern);
            visit.import(module).name(member.unwrap_or_default()).alias(alias);
        }
        ("object_pattern", None) => {
            for item in pattern.parts() {
                let item = item.field("left").unwrap_or(item);
                let name = visit.text(item.field("key").unwrap_or(item));
                let alias = visit.text(item.field("value").unwrap_or(item));
                visit.import(module).name(name).alias(alias).at(item);
            }
        }
        _ => return false,
    }
    visit.skip_uses();
    true
}

/// `module.exports = …` and `exports.name = …`.
pub(super) fn assigned_export(visit: &mut Visit, target: Node, value: Node) {
    let owner = target.field("object").map(|it| visit.text(it));
    if let (Some("exports" | "module.exports"), Some(name)) = (owner, target.field("property")) {
        let is_defined_here = value.field("body").is_some();
        let exported = if is_defined_here { name } else { value };
        return visit.named_fact(FactKind::Export, visit.text(name), exported);
    }
    if visit.text(target) != "module.exports" {
        return;
    }
    if let Some(module) = required(visit, value) {
        visit.import(module).wildcard().reexported().at(value);
    } else if value.kind() == "object" {
        for item in value.parts() {
            let name = item.field("key").or(item.field("name")).unwrap_or(item);
            let exported = item.field("value").filter(|it| it.field("body").is_none());
            visit.named_fact(FactKind::Export, visit.text(name), exported.unwrap_or(name));
        }
    } else {
        visit.named_fact(FactKind::Export, "default", named(value));
    }
}
