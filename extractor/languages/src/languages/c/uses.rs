//! Finds the calls, includes and local variables of C and Objective-C.
//!
//! Macro bodies and other text that is hidden from the parser are scanned word by word instead.

use tree_sitter::Node;
use xerj_proto::uses::{FactKind, UseRole};

use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::{All, Field};
use crate::uses::{Lookup, ScopeKind, Span, UseRule};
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

/// The rules that make `static` names private to their file.
pub(super) const STATIC_RULES: &[UseRule] = &[
    UseRule::custom("function_definition", file_local).with_parent(&["translation_unit"]),
    UseRule::custom("declaration", file_local).with_parent(&["translation_unit"]),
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
pub(in crate::languages) fn include(visit: &mut Visit) {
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
    if owner == Some("function_definition") {
        visit.bind(name);
    }
}

/// Returns whether the current declaration has a specifier such as `static`.
pub(in crate::languages) fn has_keyword(visit: &Visit, keyword: &str) -> bool {
    /// Specifiers come first in a declaration, so only this many children are examined.
    const MAX_SPECIFIERS: usize = 3;
    let mut specifiers = visit.node().child_nodes().take(MAX_SPECIFIERS);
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
        let before = &visit.source()[..name.start_byte()];
        if before.ends_with(|last: char| last.is_alphanumeric() || last == '_') {
            continue;
        }
        visit.bind(name);
        visit.record_fact(FactKind::FileLocal, name, Span::UNKNOWN);
    }
}
