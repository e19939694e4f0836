//! C++.

use super::c::{
    Dialect, start_with_templates, tagged_type, without_macros, {self},
};
use super::objc;
use crate::rule::Rule;
use crate::syntax::Syntax;
use crate::visit::Visit;
use crate::{Kind, Language};

pub(super) static LANGUAGE: Language =
    Language::new("cpp", || tree_sitter_cpp::LANGUAGE.into(), &[RULES, c::RULES])
        .uses(&[c::uses::RULES, c::uses::CPP_RULES])
        .extensions(&[
            "c++", "cc", "cpp", "cppm", "cu", "cuh", "cxx", "h++", "hh", "hpp", "hxx", "inl",
            "ino", "ipp", "ixx", "tcc", "tpp",
        ])
        .shared_extensions(&["C", "h"], |text| looks_like(text) && !objc::looks_like(text))
        .prepare(|text| without_macros(text, Dialect::Cpp));

const RULES: &[Rule] = &[
    Rule::custom("class_specifier", |visit| tagged_type(visit, Kind::Class)),
    Rule::custom("namespace_definition", namespace),
    Rule::field("namespace_alias_definition", "name", Kind::Module),
    Rule::custom("alias_declaration", |visit| templated(visit, Kind::Type)),
    Rule::custom("concept_definition", |visit| templated(visit, Kind::Trait)),
    Rule::custom("init_declarator", local_lambda),
    Rule::local("lambda_expression"),
];

fn looks_like(text: &str) -> bool {
    c::without_comments(text).lines().map(str::trim_ascii).any(|line| {
        let opens = |keyword| {
            let rest = line.strip_prefix(keyword);
            rest.is_some_and(|rest: &str| {
                rest.starts_with(|c: char| c.is_alphabetic() || "_{".contains(c))
            })
        };
        match line.as_bytes().first() {
            Some(b'#') => {
                line.starts_with("#include <") && line.ends_with('>') && !line.contains('.')
            }
            Some(b'c') => opens("class ") || opens("constexpr "),
            Some(b'e') => opens("enum class "),
            Some(b'n') => opens("namespace "),
            Some(b'p') => matches!(line, "public:" | "protected:" | "private:"),
            Some(b's') => line.starts_with("std::"),
            Some(b't') => line.starts_with("template <") || line.starts_with("template<"),
            Some(b'u') => opens("using ") && line.ends_with(';'),
            Some(b'v') => opens("virtual ") && line.contains('(') && line.ends_with(';'),
            _ => false,
        }
    })
}

fn namespace(visit: &mut Visit) {
    let Some(path) = visit.field("name") else { return };
    let (outer, name) = visit.text(path).rsplit_once("::").unwrap_or(("", visit.text(path)));
    visit
        .define_as(name, path.end_byte() - name.len(), Kind::Module)
        .within(&outer.replace("::", "."));
}

fn templated(visit: &mut Visit, kind: Kind) {
    let start = start_with_templates(visit);
    if let Some(name) = visit.field("name") {
        visit.define(name, kind).starting_at(start);
    }
}

fn local_lambda(visit: &mut Visit) {
    let node = visit.node();
    if visit.is_local()
        && node.field("value").is_some_and(|value| value.kind() == "lambda_expression")
        && let Some(name) = node.field("declarator").filter(|name| name.kind() == "identifier")
    {
        visit.define(name, Kind::Function);
    }
}
