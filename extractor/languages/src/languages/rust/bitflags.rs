//! Finds the types and flags in a `bitflags!` macro, whose syntax is not valid Rust.

use tree_sitter::Node;

use crate::SymbolKind;
use crate::node_ext::NodeExt;
use crate::visit::Visit;

/// Defines each `struct Name: Bits { … }` in the macro's arguments, with its flags. The form
/// `impl Name: Bits { … }` adds flags to a type that is defined elsewhere.
pub(super) fn define(visit: &mut Visit) {
    let tokens = tokens_in(visit.node());
    let is_body =
        |token: &Node| token.kind() == "token_tree" && visit.text(*token).starts_with('{');
    let items: Vec<_> = tokens.split_inclusive(is_body).collect();
    for item in items {
        let [first, .., body] = item else { continue };
        let start = first.start_byte();
        if let Some(name) = name_after(visit, "struct", item) {
            visit.define(name, SymbolKind::Struct).starting_at(start).ending_at(body.end_byte());
        } else if let Some(name) = name_after(visit, "impl", item) {
            visit.add_container(visit.text(name)).starting_at(start).ending_at(body.end_byte());
        }
        define_flags(visit, *body);
    }
}

fn define_flags(visit: &mut Visit, body: Node) {
    for flag in tokens_in(body).split_inclusive(|token| token.kind() == ";") {
        if let [first, .., last] = flag
            && let Some(name) = name_after(visit, "const", flag)
        {
            let definition = visit.define(name, SymbolKind::Constant);
            definition.starting_at(first.start_byte()).ending_at(last.end_byte());
        }
    }
}

/// Returns the tokens of a group after its opening bracket, without comments.
fn tokens_in(group: Node) -> Vec<Node> {
    group.all_children().skip(1).filter(|token| !token.is_extra()).collect()
}

fn name_after<'a>(visit: &Visit, keyword: &str, tokens: &[Node<'a>]) -> Option<Node<'a>> {
    let position = tokens.iter().position(|token| visit.text(*token) == keyword)?;
    let name = *tokens.get(position + 1)?;
    (name.kind() == "identifier" && visit.text(name) != "_").then_some(name)
}
