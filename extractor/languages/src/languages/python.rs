//! Python.

mod uses;

use tree_sitter::Node;

use crate::rule::Rule;
use crate::syntax::Syntax;
use crate::visit::Visit;
use crate::{Kind, Language};

pub(super) static LANGUAGE: Language =
    Language::new("python", || tree_sitter_python::LANGUAGE.into(), &[RULES])
        .uses(&[uses::RULES])
        .extensions(&["py", "pyi", "pyw"])
        .file_names(&["SConscript", "SConstruct"])
        .interpreters(&["pypy", "python", "uv"]);

const RULES: &[Rule] = &[
    Rule::field("function_definition", "name", Kind::Function),
    Rule::field("class_definition", "name", Kind::Class),
    Rule::custom("assignment", assignment),
    Rule::custom("type_alias_statement", type_alias),
    Rule::leading("decorator"),
];

fn assignment(visit: &mut Visit) {
    let Some(target) = visit.field("left") else { return };
    let is_lambda = visit.field("right").is_some_and(|value| value.kind() == "lambda");
    match target.kind() {
        "identifier" if is_lambda => {
            visit.define(target, Kind::Function);
        }
        _ if visit.is_local() => {}
        "identifier" => variable(visit, target),
        "pattern_list" | "tuple_pattern" | "list_pattern" => {
            for name in target.parts().filter(|part| part.kind() == "identifier") {
                variable(visit, name);
            }
        }
        _ => {}
    }
}

fn variable(visit: &mut Visit, name: Node) {
    let text = visit.text(name);
    if text == "_" {
        return;
    }
    let annotation = visit.field("type").map_or("", |annotation| visit.text(annotation));
    let is_capitals = text.contains(char::is_uppercase) && !text.contains(char::is_lowercase);
    let kind = if annotation.ends_with("TypeAlias") {
        Kind::Type
    } else if is_capitals {
        Kind::Constant
    } else if visit.enclosing_kind() == Some(Kind::Class) {
        Kind::Property
    } else {
        Kind::Variable
    };
    visit.define(name, kind).leaf();
}

fn type_alias(visit: &mut Visit) {
    let Some(left) = visit.field("left") else { return };
    let name = visit.text(left).split('[').next().unwrap_or_default();
    // The grammar also reads `type(x).y = z` as an alias.
    if name.starts_with(|c: char| c.is_alphabetic() || c == '_') {
        visit.define_as(name, left.start_byte(), Kind::Type);
    }
}
