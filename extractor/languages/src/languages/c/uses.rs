//! Finds the calls, includes and local variables of C, C++ and Objective-C.
//!
//! Macro bodies and other text that is hidden from the parser are scanned word by word instead.

use tree_sitter::Node;
use xerj_proto::uses::{FactKind, UseRole};

use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::{All, Field, Last};
use crate::uses::{Lookup, ScopeKind, Span, UseRule, Value};
use crate::visit::Visit;

pub(in crate::languages) const RULES: &[UseRule] = &[
    UseRule::custom("call_expression", |visit| {
        if let Some(callee) = visit.field("function") {
            visit.set_role(callee, UseRole::Call);
        }
    }),
    UseRule::identifier("field_identifier", Lookup::MemberOf(Span::UNKNOWN)),
    UseRule::identifier("type_identifier", Lookup::Free),
    UseRule::identifier("statement_identifier", Lookup::NotAUse),
    UseRule::custom("comment", include),
    UseRule::scope("compound_statement"),
    UseRule::scope("for_statement"),
    UseRule::custom("function_definition", function),
    UseRule::custom("parameter_declaration", parameter),
    UseRule::custom("declaration", local_variables),
];

/// The rules that make `static` names private to their file. They apply only to C, because in C++ a
/// `static` function may overload functions from a header.
pub(super) const STATIC_RULES: &[UseRule] = &[
    UseRule::custom("function_definition", file_local).with_parent(&["translation_unit"]),
    UseRule::custom("declaration", file_local).with_parent(&["translation_unit"]),
];

pub(in crate::languages) const CPP_RULES: &[UseRule] = &[
    UseRule::call("new_expression", Field("type")),
    UseRule::custom("qualified_identifier", qualified),
    UseRule::wrapper("field_expression", Field("field")),
    UseRule::wrapper("template_function", Field("name")),
    UseRule::wrapper("template_method", Field("name")),
    UseRule::wrapper("template_type", Field("name")),
    UseRule::wrapper("dependent_name", Last),
    UseRule::supertypes("base_class_clause", All),
    UseRule::identifier("namespace_identifier", Lookup::Free),
    UseRule::skip("this"),
    UseRule::skip("auto"),
    UseRule::scope("lambda_expression"),
    UseRule::scope("catch_clause"),
    UseRule::scope("if_statement"),
    UseRule::custom("optional_parameter_declaration", parameter),
    UseRule::custom("declaration", constructor_call),
];

pub(in crate::languages) const OBJC_RULES: &[UseRule] = &[
    UseRule::custom("message_expression", |visit| {
        if let Some(method) = visit.field("method") {
            visit.record_use(method, UseRole::Call, Lookup::MemberOf(Span::UNKNOWN));
        }
    }),
    UseRule::supertypes("class_interface", Field("superclass")),
    UseRule::supertypes("parameterized_arguments", All).with_parent(&["class_interface"]),
    UseRule::supertypes("protocol_reference_list", All)
        .with_parent(&["class_interface", "protocol_declaration"]),
    UseRule::scope("method_definition"),
    UseRule::scope("block_literal"),
];

/// Records an `#include` or `#import`. Preprocessing has turned each directive into a comment node.
fn include(visit: &mut Visit) {
    let Some(directive) = visit.text(visit.node()).strip_prefix('#') else { return };
    let directive = directive.trim_start();
    if (directive.starts_with("include") || directive.starts_with("import"))
        && let Some(path) =
            directive.lines().next().and_then(|line| line.split(['"', '<', '>']).nth(1))
    {
        visit.record_import(path);
    }
}

/// Returns the identifier that a declarator declares, and whether it names a function.
fn declared_name(mut node: Node) -> Option<(Node, bool)> {
    let mut is_function = false;
    while node.child_count() > 0 {
        let kind = node.kind();
        if !kind.ends_with("declarator") || kind.starts_with("abstract") {
            return None;
        }
        is_function = kind == "function_declarator";
        node = node.field("declarator").or_else(|| node.child_nodes().next())?;
    }
    Some((node, is_function))
}

fn function(visit: &mut Visit) {
    let Some(declarator) = visit.field("declarator") else { return };
    let start =
        declared_name(declarator).map_or(declarator.start_byte(), |(name, _)| name.end_byte());
    visit.add_scope(start..visit.node().end_byte(), ScopeKind::Open);
}

fn parameter(visit: &mut Visit) {
    let Some((name, _)) = visit.field("declarator").and_then(declared_name) else { return };
    visit.set_lookup(name, Lookup::NotAUse);
    let mut ancestor_kinds = (3..7).map(|levels| visit.ancestor_kind(levels));
    // The suffix matches every kind of declarator.
    let owner = ancestor_kinds.find(|kind| !kind.ends_with("rator"));
    if matches!(owner, Some("function_definition" | "lambda_expression")) {
        visit.bind(name);
    }
}

fn has_keyword(visit: &Visit, keyword: &str) -> bool {
    let mut specifiers = visit.node().child_nodes().take(3);
    specifiers.any(|child| visit.text(child) == keyword)
}

fn local_variables(visit: &mut Visit) {
    if !matches!(visit.ancestor_kind(1), "compound_statement" | "for_statement" | "case_statement")
        || visit.text(visit.node()).starts_with("extern")
    {
        return;
    }
    for declarator in visit.node().fields("declarator") {
        if let Some((name, false)) = declared_name(declarator) {
            visit.bind(name).shadowing_from(name.start_byte());
        }
    }
}

/// Records that the names in a top-level `static` declaration are private to the file.
fn file_local(visit: &mut Visit) {
    if !has_keyword(visit, "static") {
        return;
    }
    for (name, _) in visit.node().fields("declarator").into_iter().filter_map(declared_name) {
        // A name that starts in the middle of a word is a rewritten macro call, which defines some
        // other name.
        if visit.source()[..name.start_byte()].ends_with(|c: char| c.is_alphanumeric() || c == '_')
        {
            continue;
        }
        visit.bind(name);
        visit.record_fact(FactKind::FileLocal, name, Span::UNKNOWN);
    }
}

/// Handles a qualified name. The grammar nests `a::b::c` to the right, so only the innermost node
/// has both a plain name and its direct qualifier.
fn qualified(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    match visit.field("scope").filter(|_| name.child_count() == 0) {
        Some(scope) => visit.record_member(scope, name),
        None => visit.set_value(visit.node(), Value::SameAs(name.into())),
    }
}

/// Records the constructor call in a declaration such as `Widget widget(1);`.
fn constructor_call(visit: &mut Visit) {
    let Some((class, declarator)) = visit.field("type").zip(visit.field("declarator")) else {
        return;
    };
    let arguments = declarator.field("value").map(|value| value.kind());
    if matches!(arguments, Some("argument_list" | "initializer_list"))
        || (visit.is_local() && declarator.kind() == "function_declarator")
    {
        visit.set_role(class, UseRole::Call);
    }
}
