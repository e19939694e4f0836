//! Finds definitions in HCL, including Terraform's blocks.
//!
//! A block's name is its last label, and any earlier labels form its container.

mod uses;

use tree_sitter::Node;

use crate::node_ext::NodeExt;
use crate::rule::Rule;
use crate::visit::Visit;
use crate::{Language, SymbolKind};

pub(super) static LANGUAGE: Language =
    Language::new("hcl", || tree_sitter_hcl::LANGUAGE.into(), &[RULES])
        .uses(&[uses::RULES])
        .extensions(&["hcl", "nomad", "tf", "tfvars", "tofu"]);

const RULES: &[Rule] = &[Rule::custom("block", block), Rule::custom("attribute", attribute)];

fn block(visit: &mut Visit) {
    let is_word = |child: &Node| matches!(child.kind(), "identifier" | "string_lit");
    let words: Vec<Node> = visit.node().child_nodes().filter(is_word).collect();
    let [keyword, qualifier @ .., name] = words.as_slice() else { return };
    let kind = match visit.text(*keyword) {
        // In these nested Terraform blocks, the label selects a type or an argument and defines
        // nothing.
        "backend" | "dynamic" | "provisioner" => return,
        "data" => SymbolKind::Data,
        "function" => SymbolKind::Function,
        "module" => SymbolKind::Module,
        "output" => SymbolKind::Output,
        "provider" => SymbolKind::Provider,
        "ephemeral" | "resource" => SymbolKind::Resource,
        "local" | "variable" => SymbolKind::Variable,
        _ => SymbolKind::Block,
    };
    let unquoted = |label: &Node| visit.text(*label).trim_matches('"');
    let qualifier = qualifier.iter().map(unquoted).collect::<Vec<_>>().join(".");
    visit.define_at(unquoted(name), name.start_byte(), kind).qualified_by(&qualifier);
}

fn attribute(visit: &mut Visit) {
    visit.skip_children();
    let Some(name) = visit.node().child_of_kind("identifier") else { return };
    let Some(owner) = visit.ancestor(2) else { return };
    if owner.kind() == "config_file" {
        visit.define(name, SymbolKind::Variable);
    } else if owner.child_nodes().next().is_some_and(|keyword| visit.text(keyword) == "locals") {
        visit.define(name, SymbolKind::Variable).qualified_by("local");
    }
}
