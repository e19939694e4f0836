//! Finds definitions in Python.

mod annotations;
mod attributes;
mod declarations;
mod uses;
mod variables;

use tree_sitter::Node;

use crate::node_ext::NodeExt;
use crate::rule::Rule;
use crate::visit::Visit;
use crate::{Language, SymbolKind};

pub(super) static LANGUAGE: Language =
    Language::new("python", || tree_sitter_python::LANGUAGE.into(), &[RULES])
        .preprocessor(join_long_comment_blocks)
        .uses(&[uses::RULES, declarations::RULES, variables::RULES, annotations::RULES])
        .extensions(&["py", "pyi", "pyw"])
        .file_names(&["SConscript", "SConstruct"])
        .interpreters(&["pypy", "python", "uv"]);

/// The number of lines in a comment block after which the remaining lines are joined.
const MAX_SEPARATE_COMMENTS: usize = 32;

const RULES: &[Rule] = &[
    Rule::field("function_definition", "name", SymbolKind::Function),
    Rule::field("class_definition", "name", SymbolKind::Class),
    Rule::custom("assignment", assignment),
    Rule::custom("type_alias_statement", type_alias),
    Rule::preamble("decorator"),
];

/// Joins the rest of each long comment block into one line. The grammar's scanner reads from every
/// line of a block to the end of that block, which takes quadratic time. Joining is harmless even
/// if the lines are really inside a string.
fn join_long_comment_blocks(source: &str) -> Option<String> {
    let mut joined: Option<String> = None;
    let mut comments_in_block = 0;
    let mut last_comment_end = 0;
    let mut line_start = 0;
    for line in source.split_inclusive('\n') {
        let content = line.trim_start();
        if content.starts_with('#') {
            comments_in_block += 1;
            if comments_in_block > MAX_SEPARATE_COMMENTS {
                let gap = last_comment_end..line_start;
                let text = joined.get_or_insert_with(|| source.to_owned());
                text.replace_range(gap.clone(), &" ".repeat(gap.len()));
            }
            last_comment_end = line_start + line.trim_end_matches(['\r', '\n']).len();
        } else if !content.is_empty() {
            comments_in_block = 0;
        }
        line_start += line.len();
    }
    joined
}

fn assignment(visit: &mut Visit) {
    let Some(target) = visit.field("left") else { return };
    let is_lambda = visit.field("right").is_some_and(|value| value.kind() == "lambda");
    match target.kind() {
        "identifier" if is_lambda => {
            visit.define(target, SymbolKind::Function);
        }
        "identifier" if visit.is_local() => {}
        _ if visit.is_local() => attributes::define(visit, target),
        "identifier" => variable(visit, target),
        "pattern_list" | "tuple_pattern" | "list_pattern" => {
            for name in target.child_nodes().filter(|child| child.kind() == "identifier") {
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
    let is_all_caps = text.contains(char::is_uppercase) && !text.contains(char::is_lowercase);
    let kind = if annotation.ends_with("TypeAlias") {
        SymbolKind::Type
    } else if is_all_caps {
        SymbolKind::Constant
    } else if visit.enclosing_kind() == Some(SymbolKind::Class) {
        SymbolKind::Property
    } else {
        SymbolKind::Variable
    };
    visit.define(name, kind).without_members();
}

fn type_alias(visit: &mut Visit) {
    let Some(left) = visit.field("left") else { return };
    let name = visit.text(left).split('[').next().unwrap_or_default();
    // The grammar also parses `type(x).y = z` as a type alias.
    if name.starts_with(|c: char| c.is_alphabetic() || c == '_') {
        visit.define_at(name, left.start_byte(), SymbolKind::Type);
    }
}
