//! Finds definitions in Rust.

mod bitflags;
mod imports;
mod items;
mod macro_tokens;
mod patterns;
mod uses;

use tree_sitter::Node;

use crate::node_ext::NodeExt;
use crate::rule::Rule;
use crate::visit::Visit;
use crate::{Language, SymbolKind};

pub(super) static LANGUAGE: Language =
    Language::new("rust", || tree_sitter_rust::LANGUAGE.into(), &[RULES])
        .uses(&[uses::RULES, items::RULES, patterns::RULES])
        .extensions(&["rs"])
        .interpreters(&["rust-script"]);

const RULES: &[Rule] = &[
    Rule::field("function_item", "name", SymbolKind::Function),
    Rule::custom("function_signature_item", signature),
    Rule::field("struct_item", "name", SymbolKind::Struct),
    Rule::field("union_item", "name", SymbolKind::Union),
    Rule::field("field_declaration", "name", SymbolKind::Property),
    Rule::field("enum_item", "name", SymbolKind::Enum),
    Rule::field("enum_variant", "name", SymbolKind::Variant),
    Rule::field("trait_item", "name", SymbolKind::Trait),
    Rule::field("type_item", "name", SymbolKind::Type),
    Rule::field("associated_type", "name", SymbolKind::Type),
    Rule::field("mod_item", "name", SymbolKind::Module),
    Rule::field("macro_definition", "name", SymbolKind::Macro),
    Rule::custom("const_item", constant),
    Rule::field("static_item", "name", SymbolKind::Variable),
    Rule::custom("let_declaration", named_closure),
    Rule::custom("impl_item", implementation),
    Rule::custom("token_tree", macro_arguments).with_parent(&["macro_invocation"]),
    Rule::preamble("attribute_item"),
];

fn signature(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    let is_foreign = visit.ancestor_kind(2) == "foreign_mod_item";
    visit.define(name, if is_foreign { SymbolKind::Prototype } else { SymbolKind::Function });
}

fn constant(visit: &mut Visit) {
    if let Some(name) = visit.field("name").filter(|&name| visit.text(name) != "_") {
        visit.define(name, SymbolKind::Constant);
    }
}

fn named_closure(visit: &mut Visit) {
    if visit.field("value").is_some_and(|value| value.kind() == "closure_expression")
        && let Some(name) = visit.field("pattern").filter(|name| name.kind() == "identifier")
    {
        visit.define(name, SymbolKind::Function);
    }
}

/// Makes the implementing type the container of the items in an `impl` block.
fn implementation(visit: &mut Visit) {
    let Some(mut implementor) = visit.field("type") else { return };
    while let Some(inner) =
        ["type", "name", "trait"].iter().find_map(|field| implementor.field(field))
    {
        implementor = inner;
    }
    let is_named = matches!(implementor.kind(), "type_identifier" | "primitive_type");
    // A tuple or a slice has no name, so the trait is used as the container instead.
    let name = if is_named { Some(implementor) } else { visit.field("trait") };
    let path = name.map_or("", |name| visit.text(name));
    let path = path.split('<').next().unwrap_or(path);
    visit.add_container(path.rsplit("::").next().unwrap_or(path));
}

/// Finds definitions in the arguments of a macro, which the grammar leaves as tokens. If they
/// contain items, as in `cfg_if!` and `thread_local!`, they are parsed again as code.
fn macro_arguments(visit: &mut Visit) {
    let name =
        visit.parent().and_then(|call| call.field("macro")).map_or("", |name| visit.text(name));
    if name.ends_with("bitflags") {
        return bitflags::define(visit);
    }
    visit.skip_children();
    // These are templates for code that is defined elsewhere, if at all.
    if name.contains("quote") || name.ends_with("stringify") {
        return;
    }
    let mut groups = vec![visit.node()];
    while let Some(group) = groups.pop() {
        if holds_items(visit, group) {
            visit.parse_region(
                &LANGUAGE,
                group.start_byte() + 1..group.end_byte().saturating_sub(1),
            );
        } else {
            groups.extend(group.child_nodes().filter(|child| child.kind() == "token_tree"));
        }
    }
}

fn holds_items(visit: &Visit, group: Node) -> bool {
    let mut previous = "";
    group.all_children().any(|token| {
        let follows_keyword = matches!(
            previous,
            "const" | "enum" | "fn" | "mod" | "static" | "struct" | "trait" | "type" | "union"
        );
        let text = visit.text(token);
        let starts_item = (follows_keyword && token.kind() == "identifier")
            || previous == "impl"
            || (previous == "macro_rules" && text == "!");
        // The keywords in `'static T` and `*const T` do not start items.
        previous = if matches!(previous, "'" | "*") { "" } else { text };
        starts_item
    })
}
