//! Finds the calls, pipes, imports, behaviours and protocol implementations in Elixir.

use tree_sitter::Node;
use xerj_proto::uses::UseRole;

use super::{callee_and_first_argument, name_and_arity};
use crate::languages::text_names::call_operator;
use crate::node_ext::NodeExt;
use crate::uses::{Lookup, UseRule};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::custom("call", call),
    UseRule::custom("dot", dot),
    UseRule::custom("binary_operator", operator),
    UseRule::custom("alias", alias),
    UseRule::custom("keyword", keyword),
];

fn call(visit: &mut Visit) {
    let Some(target) = visit.field("target") else { return };
    // A name in a type specification or a module attribute is not called.
    let is_in_spec_or_attribute = visit.parent().is_some_and(|parent| {
        parent.field("operator").is_some_and(|operator| matches!(operator.kind(), "::" | "@"))
    });
    if !is_in_spec_or_attribute {
        visit.record_call(target);
    }
    let Some((keyword, first)) = callee_and_first_argument(visit, visit.node()) else { return };
    match keyword {
        _ if target.kind() != "identifier" => {}
        // Only the first clause is recorded as the definition, but the later clauses are not calls
        // either.
        "def" | "defp" | "defmacro" | "defmacrop" | "defn" | "defnp" => {
            if let Some((name, _)) = name_and_arity(first) {
                visit.set_lookup(name, Lookup::NotAUse);
            }
        }
        "alias" | "import" | "require" => import(visit, first),
        "use" => {
            import(visit, first);
            visit.record_supertype(first);
        }
        "behaviour" => visit.record_supertype(first),
        "derive" => {
            listed_modules(first).into_iter().for_each(|protocol| visit.record_supertype(protocol))
        }
        "defimpl" => match keyword_argument(visit, "for:") {
            Some(types) => listed_modules(types)
                .into_iter()
                .for_each(|subtype| visit.record_supertype_of(subtype, first)),
            None => visit.record_supertype(first),
        },
        _ => {}
    }
}

/// Returns the modules in a list, or the node itself if it is a single module.
fn listed_modules(node: Node) -> Vec<Node> {
    let items = if node.kind() == "list" { node.child_nodes().collect() } else { vec![node] };
    items.into_iter().map(|item| item.child_of_kind("alias").unwrap_or(item)).collect()
}

/// Returns the value of the keyword argument `key` in the current call.
fn keyword_argument<'a>(visit: &Visit<'a>, key: &str) -> Option<Node<'a>> {
    let mut pairs =
        visit.node().child_of_kind("arguments")?.child_of_kind("keywords")?.child_nodes();
    pairs.find(|pair| visit.text(*pair).starts_with(key))?.field("value")
}

fn import(visit: &mut Visit, module: Node) {
    if let Some(prefix) = module.field("left")
        && let Some(group) = module.child_of_kind("tuple")
    {
        return group.child_nodes().for_each(|name| visit.import_item(prefix, ".", name));
    }
    let alias = keyword_argument(visit, "as:");
    if alias.is_some() {
        visit.confine_aliases(1);
    }
    visit.import_path(visit.text(module), ".", alias);
}

fn dot(visit: &mut Visit) {
    if let Some(left) = visit.field("left")
        && let Some(right) = visit.field("right")
        && right.kind() == "identifier"
    {
        visit.record_member(left, right);
    }
}

fn operator(visit: &mut Visit) {
    let Some(operator) = visit.field("operator") else { return };
    let Some(right) = visit.field("right") else { return };
    match operator.kind() {
        "|>" => visit.set_role(right, UseRole::Call),
        // Elixir reserves these operators for libraries to define.
        "<<<" | ">>>" | "<<~" | "~>>" | "<~" | "~>" | "<~>" | "|||" | "+++" | "---" => {
            call_operator(visit, operator);
        }
        _ => {}
    }
}

fn alias(visit: &mut Visit) {
    visit.record_path_use(visit.text(visit.node()), ".", UseRole::Other);
    visit.skip_uses();
}

/// Records the key of a keyword pair, which may name a struct's field, or a function after `only:`.
fn keyword(visit: &mut Visit) {
    visit
        .record_text_use(visit.text(visit.node()).trim_end().trim_end_matches(':'), UseRole::Other);
}
