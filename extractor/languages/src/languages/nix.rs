//! Finds definitions in Nix.
//!
//! Every definition is a binding. A binding inside a function argument or a list is treated as
//! data, unless it is a function or an option.

mod uses;

use tree_sitter::Node;

use crate::node_ext::NodeExt;
use crate::rule::Rule;
use crate::visit::Visit;
use crate::{Language, SymbolKind};

pub(super) static LANGUAGE: Language =
    Language::new("nix", || tree_sitter_nix::LANGUAGE.into(), &[RULES])
        .uses(&[uses::RULES])
        .extensions(&["nix"]);

const RULES: &[Rule] = &[
    Rule::custom("binding", binding),
    Rule::local_scope("attrset_expression").with_parent(&["apply_expression"]),
    Rule::local_scope("rec_attrset_expression").with_parent(&["apply_expression"]),
    Rule::local_scope("list_expression"),
    Rule::local_scope("formals"),
];

const OPTION_FUNCTIONS: &[&str] = &["mkEnableOption", "mkOption", "mkPackageOption"];

fn binding(visit: &mut Visit) {
    let Some(path) = visit.field("attrpath") else { return };
    let Some(value) = visit.field("expression") else { return };
    let kind = if value.kind() == "function_expression" {
        SymbolKind::Function
    } else if OPTION_FUNCTIONS.contains(&callee(visit, value)) {
        SymbolKind::Option
    } else if visit.is_local() {
        return;
    } else {
        SymbolKind::Variable
    };
    let steps = path.fields("attr");
    let Some((&last, qualifier)) = steps.split_last() else { return };
    let Some(name) = literal_name(visit, last) else { return };
    let qualifier: Vec<&str> =
        qualifier.iter().filter_map(|&step| literal_name(visit, step)).collect();
    visit.define_text(name, kind).qualified_by(&qualifier.join("."));
}

/// Returns the name in one step of an attribute path, or `None` if it is computed, as `${name}` is.
fn literal_name<'a>(visit: &Visit<'a>, step: Node) -> Option<&'a str> {
    let is_computed =
        step.kind() == "interpolation" || step.child_of_kind("interpolation").is_some();
    (!is_computed).then(|| visit.text(step).trim_matches('"'))
}

/// Returns the name of the function that `value` applies, such as the `f` in `lib.f a b`.
fn callee<'a>(visit: &Visit<'a>, value: Node) -> &'a str {
    // `mkEnableOption "x" // { default = true; }` is still an option.
    let mut function = value.field("left").unwrap_or(value);
    while let Some(inner) = function.field("function") {
        function = inner;
    }
    let last_step = function.field("attrpath").and_then(|path| path.child_nodes().last());
    visit.text(last_step.unwrap_or(function))
}
