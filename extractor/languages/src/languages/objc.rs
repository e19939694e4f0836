//! Finds definitions in Objective-C, in addition to those that the rules for C find.

use super::c::{self, Dialect, declared_name, without_macros};
use crate::node_ext::NodeExt;
use crate::rule::Rule;
use crate::visit::Visit;
use crate::{Language, SymbolKind};

pub(super) static LANGUAGE: Language =
    Language::new("objc", || tree_sitter_objc::LANGUAGE.into(), &[RULES, c::RULES])
        .uses(&[c::uses::RULES, c::uses::OBJC_RULES])
        .extensions(&["mm"])
        .shared_extensions(&["h", "m"], looks_like_objc)
        .preprocessor(|text| without_macros(text, Dialect::ObjectiveC));

const RULES: &[Rule] = &[
    Rule::custom("class_interface", class),
    Rule::custom("class_implementation", class),
    Rule::child("protocol_declaration", "identifier", SymbolKind::Protocol),
    // A method is named after the first part of its selector, because that is what people search
    // for.
    Rule::child("method_definition", "identifier", SymbolKind::Function),
    Rule::custom("method_declaration", method_declaration),
    Rule::custom("struct_declaration", property),
    Rule::local_scope("block_literal"),
];

/// Returns whether a file has a line that only Objective-C would have, outside comments.
pub(super) fn looks_like_objc(text: &str) -> bool {
    let prefixes =
        ["@interface ", "@implementation ", "@protocol ", "@class ", "@import ", "#import "];
    let has_objc_line = |text: &str| {
        text.lines().any(|line| {
            line.starts_with(['@', '#']) && prefixes.iter().any(|prefix| line.starts_with(prefix))
        })
    };
    has_objc_line(text) && has_objc_line(&c::without_comments(text))
}

fn class(visit: &mut Visit) {
    let node = visit.node();
    let Some(name) = node.child_of_kind("identifier") else { return };
    let is_category = node.child_of_kind("(").is_some();
    visit.define(name, if is_category { SymbolKind::Extension } else { SymbolKind::Class });
}

fn method_declaration(visit: &mut Visit) {
    let Some(name) = visit.node().child_of_kind("identifier") else { return };
    // The methods of a protocol have no other definition, so they are not prototypes.
    let is_required = visit.enclosing_kind() == Some(SymbolKind::Protocol);
    visit.define(name, if is_required { SymbolKind::Function } else { SymbolKind::Prototype });
}

fn property(visit: &mut Visit) {
    for declarator in visit.node().child_nodes().filter(|child| child.kind() == "struct_declarator")
    {
        if let Some(declared) = declared_name(visit, declarator) {
            visit.define_at(declared.name, declared.at, SymbolKind::Property).without_members();
        }
    }
}
