//! C.

use tree_sitter::Node;

use crate::rule::Rule;
use crate::syntax::Syntax;
use crate::visit::Visit;
use crate::{Kind, Language};

pub(super) static LANGUAGE: Language =
    Language::new("c", || tree_sitter_c::LANGUAGE.into(), &[RULES]).extensions(&["c", "h"]);

const RULES: &[Rule] = &[
    Rule::custom("function_definition", |visit| declare(visit, Kind::Function, Kind::Function)),
    Rule::custom("declaration", |visit| declare(visit, Kind::Prototype, Kind::Variable))
        .outside_functions(),
    Rule::custom("type_definition", |visit| declare(visit, Kind::Type, Kind::Type)),
    Rule::field("struct_specifier", "name", Kind::Struct).having("body"),
    Rule::field("union_specifier", "name", Kind::Union).having("body"),
    Rule::field("enum_specifier", "name", Kind::Enum).having("body"),
    Rule::field("enumerator", "name", Kind::Variant),
    Rule::field("preproc_def", "name", Kind::Macro),
    Rule::field("preproc_function_def", "name", Kind::Macro),
];

fn declare(visit: &mut Visit, if_function: Kind, otherwise: Kind) {
    for declarator in visit.node().fields("declarator") {
        if let Some((name, is_function)) = declared_name(declarator) {
            visit.define(name, if is_function { if_function } else { otherwise });
        }
    }
}

fn declared_name(mut declarator: Node) -> Option<(Node, bool)> {
    let mut is_function = false;
    while declarator.kind().ends_with("declarator") {
        if declarator.kind() != "parenthesized_declarator" {
            is_function = declarator.kind() == "function_declarator";
        }
        declarator = declarator.field("declarator").or_else(|| declarator.parts().last())?;
    }
    Some((declarator, is_function))
}
