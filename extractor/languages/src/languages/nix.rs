//! Nix, where everything is a binding. Those that only fill in an argument or a list are data.

mod uses;

use tree_sitter::Node;

use crate::rule::Rule;
use crate::syntax::Syntax;
use crate::visit::Visit;
use crate::{Kind, Language};

pub(super) static LANGUAGE: Language =
    Language::new("nix", || tree_sitter_nix::LANGUAGE.into(), &[RULES])
        .uses(&[uses::RULES])
        .extensions(&["nix"]);

const RULES: &[Rule] = &[
    Rule::custom("binding", binding),
    Rule::local("attrset_expression").under(&["apply_expression"]),
    Rule::local("rec_attrset_expression").under(&["apply_expression"]),
    Rule::local("list_expression"),
    Rule::local("formals"),
];

const OPTION_MAKERS: &[&str] = &["mkEnableOption", "mkOption", "mkPackageOption"];

fn binding(visit: &mut Visit) {
    let (Some(path), Some(value)) = (visit.field("attrpath"), visit.field("expression")) else {
        return;
    };
    let kind = if value.kind() == "function_expression" {
        Kind::Function
    } else if OPTION_MAKERS.contains(&callee(visit, value)) {
        Kind::Option
    } else if visit.is_local() {
        return;
    } else {
        Kind::Variable
    };
    let steps = path.fields("attr");
    let Some((&last, outer)) = steps.split_last() else { return };
    let Some(name) = fixed_name(visit, last) else { return };
    let outer: Vec<&str> = outer.iter().filter_map(|&step| fixed_name(visit, step)).collect();
    visit.define_text(name, kind).within(&outer.join("."));
}

/// A name that is computed, as `${name}` is, cannot be searched for.
fn fixed_name<'a>(visit: &Visit<'a>, step: Node) -> Option<&'a str> {
    let is_computed =
        step.kind() == "interpolation" || step.child_of_kind("interpolation").is_some();
    (!is_computed).then(|| visit.text(step).trim_matches('"'))
}

/// The `f` of `lib.f a b`.
fn callee<'a>(visit: &Visit<'a>, value: Node) -> &'a str {
    // `mkEnableOption "x" // { default = true; }` is still an option.
    let mut function = value.field("left").unwrap_or(value);
    while let Some(inner) = function.field("function") {
        function = inner;
    }
    let last_step = function.field("attrpath").and_then(|path| path.parts().last());
    visit.text(last_step.unwrap_or(function))
}
