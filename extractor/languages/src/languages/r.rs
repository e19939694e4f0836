//! Finds definitions in R, where a definition is an assignment or a call to one of the class
//! systems.

mod uses;

use tree_sitter::Node;

use crate::node_ext::NodeExt;
use crate::rule::Rule;
use crate::visit::Visit;
use crate::{Language, SymbolKind};

pub(super) static LANGUAGE: Language =
    Language::new("r", || tree_sitter_r::LANGUAGE.into(), &[RULES])
        .uses(&[uses::RULES])
        .extensions(&["r"])
        .file_names(&[".Rprofile", "Rprofile.site"])
        .interpreters(&["Rscript"]);

const RULES: &[Rule] = &[
    Rule::custom("binary_operator", assignment),
    Rule::custom("call", call),
    Rule::custom("argument", member).with_field("name"),
    Rule::local_scope("function_definition"),
    Rule::local_scope("for_statement"),
    Rule::local_scope("while_statement"),
    Rule::local_scope("repeat_statement"),
];

const CLASS_FACTORIES: &[&str] =
    &["R6Class", "ggproto", "new_class", "setClass", "setClassUnion", "setRefClass"];
const METHOD_FACTORIES: &[&str] = &["setGeneric", "setMethod", "setReplaceMethod"];

/// The maximum number of assignments that are followed in a chain such as `a <- b <- c <- value`.
const MAX_CHAIN: usize = 8;

/// Returns the target and the value of an assignment, whichever way its arrow points.
fn target_and_value(node: Node) -> Option<(Node, Node)> {
    let left = node.field("lhs")?;
    let right = node.field("rhs")?;
    match node.field("operator")?.kind() {
        "<-" | "<<-" | "=" => Some((left, right)),
        "->" | "->>" => Some((right, left)),
        _ => None,
    }
}

fn assignment(visit: &mut Visit) {
    let Some((target, mut value)) = target_and_value(visit.node()) else { return };
    for _ in 0..MAX_CHAIN {
        let inner = match value.kind() {
            "parenthesized_expression" => value.field("body"),
            _ => target_and_value(value).map(|(_, inner)| inner),
        };
        let Some(inner) = inner else { break };
        value = inner;
    }
    let is_function = value.kind() == "function_definition";
    let (owner, name) = match (target.kind(), target.field("lhs"), target.field("rhs")) {
        ("identifier" | "string", ..) => (String::new(), target),
        ("extract_operator", Some(owner), Some(name)) if is_function => {
            (visit.text(owner).replace(['$', '@'], "."), name)
        }
        _ => return,
    };
    let text = unquoted(visit, name);
    let kind = if is_function {
        SymbolKind::Function
    } else if CLASS_FACTORIES.contains(&callee(visit, value)) {
        SymbolKind::Class
    } else if visit.is_local() {
        return;
    } else if text.len() > 1 && !text.contains(char::is_lowercase) {
        SymbolKind::Constant
    } else {
        SymbolKind::Variable
    };
    let is_chained = visit.field("rhs").and_then(target_and_value).is_some();
    let definition = visit.define_text(text, kind).qualified_by(&owner);
    if is_chained {
        definition.without_members();
    }
}

/// Defines the class or method that a call such as `setClass("Name")` or `setMethod("name")`
/// creates.
fn call(visit: &mut Visit) {
    let Some(arguments) = visit.field("arguments") else { return };
    let callee = callee(visit, visit.node());
    let mut values =
        arguments.fields("argument").into_iter().filter_map(|argument| argument.field("value"));
    let name = values.next().filter(|name| name.kind() == "string");
    let is_assigned = visit.parent().and_then(target_and_value).is_some();
    match name {
        Some(name) if CLASS_FACTORIES.contains(&callee) && !is_assigned => {
            visit.define_text(unquoted(visit, name), SymbolKind::Class);
        }
        Some(name) if METHOD_FACTORIES.contains(&callee) => {
            let class = values.next().filter(|class| class.kind() == "string");
            let class = class.map_or("", |class| unquoted(visit, class));
            let suffix = if callee == "setReplaceMethod" { "<-" } else { "" };
            let text = [unquoted(visit, name), suffix].concat();
            visit.define_at(&text, name.start_byte(), SymbolKind::Function).qualified_by(class);
        }
        // The blocks that are passed to `test_that`, `local` and `with` run in their own
        // environment.
        _ => visit.mark_local(arguments.byte_range()),
    }
}

/// Defines a named argument as a method or a field. A function in a list is a method, while a
/// function that is passed to any other call is only a callback.
fn member(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    let Some(value) = visit.field("value") else { return };
    let Some(call) = visit.ancestor(2) else { return };
    let callee = callee(visit, call);
    let section = visit.ancestor(3).and_then(|argument| argument.field("name"));
    let section = section.map_or("", |section| visit.text(section));
    let holds_fields =
        callee == "representation" || matches!(section, "fields" | "private" | "public" | "slots");
    let holds_methods = matches!(callee, "ggproto" | "list") || callee.ends_with("$methods");
    let kind = if holds_methods && value.kind() == "function_definition" {
        SymbolKind::Function
    } else if holds_fields && visit.enclosing_kind() == Some(SymbolKind::Class) {
        SymbolKind::Property
    } else {
        return;
    };
    visit.define_text(unquoted(visit, name), kind);
}

/// Returns the name of the function that `node` calls, without its package. The result is empty if
/// `node` is not a call.
fn callee<'a>(visit: &Visit<'a>, node: Node) -> &'a str {
    let Some(function) = node.field("function") else { return "" };
    match function.kind() {
        "namespace_operator" => function.field("rhs").map_or("", |name| visit.text(name)),
        _ => visit.text(function),
    }
}

fn unquoted<'a>(visit: &Visit<'a>, name: Node) -> &'a str {
    visit.text(name).trim_matches(['`', '"', '\''])
}
