//! Finds definitions in C++, in addition to those that the rules for C find.

mod declarations;
mod declarator;
mod uses;
mod variables;

use super::c::{self, Dialect, start_with_templates, tagged_type, without_macros};
use super::objc;
use crate::node_ext::NodeExt;
use crate::rule::Rule;
use crate::visit::Visit;
use crate::{Language, SymbolKind};

pub(super) static LANGUAGE: Language =
    Language::new("cpp", || tree_sitter_cpp::LANGUAGE.into(), &[RULES, c::RULES])
        .uses(&[uses::RULES, declarations::RULES, variables::RULES])
        .extensions(&[
            "c++", "c++m", "cc", "ccm", "cpp", "cppm", "cu", "cuh", "cxx", "cxxm", "h++", "hh",
            "hip", "hpp", "hxx", "icc", "inl", "ino", "ipp", "ixx", "metal", "mpp", "tcc", "tpp",
            "txx",
        ])
        .shared_extensions(&["C", "h"], |text| looks_like_cpp(text) && !objc::looks_like_objc(text))
        .preprocessor(|text| without_macros(text, Dialect::Cpp));

const RULES: &[Rule] = &[
    Rule::custom("class_specifier", |visit| tagged_type(visit, SymbolKind::Class)),
    Rule::custom("namespace_definition", namespace),
    Rule::field("namespace_alias_definition", "name", SymbolKind::Module),
    Rule::custom("alias_declaration", |visit| define_templated(visit, SymbolKind::Type)),
    Rule::custom("concept_definition", |visit| define_templated(visit, SymbolKind::Trait)),
    Rule::custom("init_declarator", local_lambda),
    Rule::local_scope("lambda_expression"),
];

/// Returns whether a file has a line that is typical of C++ and not of C.
fn looks_like_cpp(text: &str) -> bool {
    c::without_comments(text).lines().map(str::trim_ascii).any(|line| {
        let starts_with_keyword = |keyword| {
            let rest = line.strip_prefix(keyword);
            rest.is_some_and(|rest: &str| {
                rest.starts_with(|c: char| c.is_alphabetic() || "_{".contains(c))
            })
        };
        match line.as_bytes().first() {
            Some(b'#') => {
                line.starts_with("#include <") && line.ends_with('>') && !line.contains('.')
            }
            Some(b'c') => starts_with_keyword("class ") || starts_with_keyword("constexpr "),
            Some(b'e') => starts_with_keyword("enum class "),
            Some(b'n') => starts_with_keyword("namespace "),
            Some(b'p') => matches!(line, "public:" | "protected:" | "private:"),
            Some(b's') => line.starts_with("std::"),
            Some(b't') => line.starts_with("template <") || line.starts_with("template<"),
            Some(b'u') => starts_with_keyword("using ") && line.ends_with(';'),
            Some(b'v') => {
                starts_with_keyword("virtual ") && line.contains('(') && line.ends_with(';')
            }
            _ => false,
        }
    })
}

fn namespace(visit: &mut Visit) {
    let Some(path) = visit.field("name") else { return };
    let (qualifier, name) = visit.text(path).rsplit_once("::").unwrap_or(("", visit.text(path)));
    visit
        .define_at(name, path.end_byte() - name.len(), SymbolKind::Module)
        .qualified_by(&qualifier.replace("::", "."));
}

/// Defines the node's name, starting at any `template <…>` in front of it.
fn define_templated(visit: &mut Visit, kind: SymbolKind) {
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
        visit.define(name, SymbolKind::Function);
    }
}
