//! Elixir's calls, pipes, directives, behaviours and protocol implementations.

use tree_sitter::Node;
use xerj_proto::uses::Role;

use super::{called, head};
use crate::languages::spelling::call_operator;
use crate::syntax::Syntax;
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
    let is_specified = visit.parent().is_some_and(|parent| {
        parent.field("operator").is_some_and(|operator| matches!(operator.kind(), "::" | "@"))
    });
    if !is_specified {
        visit.call(target);
    }
    let Some((keyword, first)) = called(visit, visit.node()) else { return };
    match keyword {
        _ if target.kind() != "identifier" => {}
        // Only the first clause is the definition, but the others are no calls.
        "def" | "defp" | "defmacro" | "defmacrop" | "defn" | "defnp" => {
            head(first).into_iter().for_each(|(name, _)| visit.look_up(name, Lookup::Never));
        }
        "alias" | "import" | "require" => import(visit, first),
        "use" => {
            import(visit, first);
            visit.supertype(first);
        }
        "behaviour" => visit.supertype(first),
        "derive" => listed(first).into_iter().for_each(|protocol| visit.supertype(protocol)),
        "defimpl" => match option(visit, "for:") {
            Some(types) => listed(types).into_iter().for_each(|it| visit.supertype_of(it, first)),
            None => visit.supertype(first),
        },
        _ => {}
    }
}

fn listed(node: Node) -> Vec<Node> {
    let items = if node.kind() == "list" { node.parts().collect() } else { vec![node] };
    items.into_iter().map(|item| item.child_of_kind("alias").unwrap_or(item)).collect()
}

fn option<'a>(visit: &Visit<'a>, key: &str) -> Option<Node<'a>> {
    let mut pairs = visit.node().child_of_kind("arguments")?.child_of_kind("keywords")?.parts();
    pairs.find(|pair| visit.text(*pair).starts_with(key))?.field("value")
}

fn import(visit: &mut Visit, module: Node) {
    let (Some(outer), Some(group)) = (module.field("left"), module.child_of_kind("tuple")) else {
        let alias = option(visit, "as:");
        if alias.is_some() {
            visit.confine_aliases(1);
        }
        return visit.import_path(visit.text(module), ".", alias);
    };
    group.parts().for_each(|name| visit.import_item(outer, ".", name));
}

fn dot(visit: &mut Visit) {
    if let (Some(left), Some(right)) = (visit.field("left"), visit.field("right"))
        && right.kind() == "identifier"
    {
        visit.member(left, right);
    }
}

fn operator(visit: &mut Visit) {
    let (Some(operator), Some(right)) = (visit.field("operator"), visit.field("right")) else {
        return;
    };
    match operator.kind() {
        "|>" => visit.role(right, Role::Call),
        // The operators that the language leaves for libraries to define.
        "<<<" | ">>>" | "<<~" | "~>>" | "<~" | "~>" | "<~>" | "|||" | "+++" | "---" => {
            call_operator(visit, operator);
        }
        _ => {}
    }
}

fn alias(visit: &mut Visit) {
    visit.use_path(visit.text(visit.node()), ".", Role::Other);
    visit.skip_uses();
}

/// A key may be a struct's field, or a function after `only:`.
fn keyword(visit: &mut Visit) {
    visit.use_text(visit.text(visit.node()).trim_end().trim_end_matches(':'), Role::Other);
}
