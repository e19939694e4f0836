//! Objective-C.

use super::c::{
    Dialect, declared, without_macros, {self},
};
use crate::rule::Rule;
use crate::syntax::Syntax;
use crate::visit::Visit;
use crate::{Kind, Language};

pub(super) static LANGUAGE: Language =
    Language::new("objc", || tree_sitter_objc::LANGUAGE.into(), &[RULES, c::RULES])
        .uses(&[c::uses::RULES, c::uses::OBJC_RULES])
        .extensions(&["mm"])
        .shared_extensions(&["h", "m"], looks_like)
        .prepare(|text| without_macros(text, Dialect::ObjectiveC));

const RULES: &[Rule] = &[
    Rule::custom("class_interface", class),
    Rule::custom("class_implementation", class),
    Rule::child("protocol_declaration", "identifier", Kind::Protocol),
    // A method goes by the first part of its selector, which is what one searches for.
    Rule::child("method_definition", "identifier", Kind::Function),
    Rule::custom("method_declaration", method_declaration),
    Rule::custom("struct_declaration", property),
    Rule::local("block_literal"),
];

pub(super) fn looks_like(text: &str) -> bool {
    let starts =
        ["@interface ", "@implementation ", "@protocol ", "@class ", "@import ", "#import "];
    let has_mark = |text: &str| {
        text.lines().any(|line| {
            line.starts_with(['@', '#']) && starts.iter().any(|it| line.starts_with(it))
        })
    };
    has_mark(text) && has_mark(&c::without_comments(text))
}

fn class(visit: &mut Visit) {
    let node = visit.node();
    let Some(name) = node.child_of_kind("identifier") else { return };
    let is_category = node.child_of_kind("(").is_some();
    visit.define(name, if is_category { Kind::Extension } else { Kind::Class });
}

fn method_declaration(visit: &mut Visit) {
    let Some(name) = visit.node().child_of_kind("identifier") else { return };
    // A protocol's methods have no other definition.
    let is_required = visit.enclosing_kind() == Some(Kind::Protocol);
    visit.define(name, if is_required { Kind::Function } else { Kind::Prototype });
}

fn property(visit: &mut Visit) {
    for declarator in visit.node().parts().filter(|part| part.kind() == "struct_declarator") {
        if let Some(found) = declared(visit, declarator) {
            visit.define_as(found.name, found.at, Kind::Property).leaf();
        }
    }
}
