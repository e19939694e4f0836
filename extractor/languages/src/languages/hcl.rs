//! HCL, with Terraform's blocks. A block's name is its last label, and the others contain it.

mod uses;

use tree_sitter::Node;

use crate::rule::Rule;
use crate::syntax::Syntax;
use crate::visit::Visit;
use crate::{Kind, Language};

pub(super) static LANGUAGE: Language =
    Language::new("hcl", || tree_sitter_hcl::LANGUAGE.into(), &[RULES])
        .uses(&[uses::RULES])
        .extensions(&["hcl", "nomad", "tf", "tfvars", "tofu"]);

const RULES: &[Rule] = &[Rule::custom("block", block), Rule::custom("attribute", attribute)];

fn block(visit: &mut Visit) {
    let is_word = |part: &Node| matches!(part.kind(), "identifier" | "string_lit");
    let words: Vec<Node> = visit.node().parts().filter(is_word).collect();
    let [keyword, outer @ .., name] = words.as_slice() else { return };
    let kind = match visit.text(*keyword) {
        // Inside Terraform's blocks, a label picks a type or an argument and names nothing.
        "backend" | "dynamic" | "provisioner" => return,
        "data" => Kind::Data,
        "function" => Kind::Function,
        "module" => Kind::Module,
        "output" => Kind::Output,
        "provider" => Kind::Provider,
        "ephemeral" | "resource" => Kind::Resource,
        "local" | "variable" => Kind::Variable,
        _ => Kind::Block,
    };
    let unquoted = |label: &Node| visit.text(*label).trim_matches('"');
    let outer = outer.iter().map(unquoted).collect::<Vec<_>>().join(".");
    visit.define_as(unquoted(name), name.start_byte(), kind).within(&outer);
}

fn attribute(visit: &mut Visit) {
    visit.skip_children();
    let Some(name) = visit.node().child_of_kind("identifier") else { return };
    let Some(holder) = visit.ancestor(2) else { return };
    if holder.kind() == "config_file" {
        visit.define(name, Kind::Variable);
    } else if holder.parts().next().is_some_and(|keyword| visit.text(keyword) == "locals") {
        visit.define(name, Kind::Variable).within("local");
    }
}
