//! The calls, includes and local variables of C, C++ and Objective-C. Macro bodies and whatever
//! else is hidden from the parser are read as words.

use tree_sitter::Node;
use xerj_proto::uses::{FactKind, Role};

use crate::syntax::Syntax;
use crate::uses::Place::{Each, Field, Last};
use crate::uses::{Lookup, ScopeKind, Span, UseRule, Value};
use crate::visit::Visit;

pub(in crate::languages) const RULES: &[UseRule] = &[
    UseRule::custom("call_expression", |visit| {
        visit.field("function").into_iter().for_each(|it| visit.role(it, Role::Call));
    }),
    UseRule::name("field_identifier", Lookup::In(Span::UNKNOWN)),
    UseRule::name("type_identifier", Lookup::Free),
    UseRule::name("statement_identifier", Lookup::Never),
    UseRule::custom("comment", include),
    UseRule::scope("compound_statement"),
    UseRule::scope("for_statement"),
    UseRule::custom("function_definition", function),
    UseRule::custom("parameter_declaration", parameter),
    UseRule::custom("declaration", local_variables),
];

/// In C++ a `static` function may be one overload among those of a header.
pub(super) const STATIC_RULES: &[UseRule] = &[
    UseRule::custom("function_definition", file_local).under(&["translation_unit"]),
    UseRule::custom("declaration", file_local).under(&["translation_unit"]),
];

pub(in crate::languages) const CPP_RULES: &[UseRule] = &[
    UseRule::call("new_expression", Field("type")),
    UseRule::custom("qualified_identifier", qualified),
    UseRule::same_as("field_expression", Field("field")),
    UseRule::same_as("template_function", Field("name")),
    UseRule::same_as("template_method", Field("name")),
    UseRule::same_as("template_type", Field("name")),
    UseRule::same_as("dependent_name", Last),
    UseRule::supertypes("base_class_clause", Each),
    UseRule::name("namespace_identifier", Lookup::Free),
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
            visit.use_name(method, Role::Call, Lookup::In(Span::UNKNOWN));
        }
    }),
    UseRule::supertypes("class_interface", Field("superclass")),
    UseRule::supertypes("parameterized_arguments", Each).under(&["class_interface"]),
    UseRule::supertypes("protocol_reference_list", Each)
        .under(&["class_interface", "protocol_declaration"]),
    UseRule::scope("method_definition"),
    UseRule::scope("block_literal"),
];

/// Directives reach the walk as comments.
fn include(visit: &mut Visit) {
    let Some(directive) = visit.text(visit.node()).strip_prefix('#') else { return };
    let directive = directive.trim_start();
    if (directive.starts_with("include") || directive.starts_with("import"))
        && let Some(path) = directive.lines().next().and_then(|it| it.split(['"', '<', '>']).nth(1))
    {
        visit.import(path);
    }
}

/// The identifier that a declarator declares, and whether it names a function.
fn declared_name(mut node: Node) -> Option<(Node, bool)> {
    let mut is_function = false;
    while node.child_count() > 0 {
        let kind = node.kind();
        if !kind.ends_with("declarator") || kind.starts_with("abstract") {
            return None;
        }
        is_function = kind == "function_declarator";
        node = node.field("declarator").or_else(|| node.parts().next())?;
    }
    Some((node, is_function))
}

fn function(visit: &mut Visit) {
    let Some(declarator) = visit.field("declarator") else { return };
    let start = declared_name(declarator).map_or(declarator.start_byte(), |it| it.0.end_byte());
    visit.scope(start..visit.node().end_byte(), ScopeKind::Open);
}

fn parameter(visit: &mut Visit) {
    let Some((name, _)) = visit.field("declarator").and_then(declared_name) else { return };
    visit.look_up(name, Lookup::Never);
    let owner = (3..7).map(|levels| visit.ancestor_kind(levels)).find(|it| !it.ends_with("rator"));
    if matches!(owner, Some("function_definition" | "lambda_expression")) {
        visit.bind(name);
    }
}

fn has_keyword(visit: &Visit, keyword: &str) -> bool {
    let mut specifiers = visit.node().parts().take(3);
    specifiers.any(|part| visit.text(part) == keyword)
}

fn local_variables(visit: &mut Visit) {
    if !matches!(visit.ancestor_kind(1), "compound_statement" | "for_statement" | "case_statement")
        || visit.text(visit.node()).starts_with("extern")
    {
        return;
    }
    for declarator in visit.node().fields("declarator") {
        if let Some((name, false)) = declared_name(declarator) {
            visit.bind(name).after(name.start_byte());
        }
    }
}

fn file_local(visit: &mut Visit) {
    if !has_keyword(visit, "static") {
        return;
    }
    for (name, _) in visit.node().fields("declarator").into_iter().filter_map(declared_name) {
        // A macro that defines something else stands here without the start of its name.
        if visit.source()[..name.start_byte()].ends_with(|c: char| c.is_alphanumeric() || c == '_')
        {
            continue;
        }
        visit.bind(name);
        visit.fact(FactKind::FileLocal, name, Span::UNKNOWN);
    }
}

/// The grammar nests `a::b::c` to the right, so only a plain name has its qualifier beside it.
fn qualified(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    match visit.field("scope").filter(|_| name.child_count() == 0) {
        Some(scope) => visit.member(scope, name),
        None => visit.value(visit.node(), Value::Of(name.into())),
    }
}

/// `Widget widget(1);` calls a constructor.
fn constructor_call(visit: &mut Visit) {
    let Some((class, declarator)) = visit.field("type").zip(visit.field("declarator")) else {
        return;
    };
    let arguments = declarator.field("value").map(|value| value.kind());
    if matches!(arguments, Some("argument_list" | "initializer_list"))
        || (visit.is_local() && declarator.kind() == "function_declarator")
    {
        visit.role(class, Role::Call);
    }
}
