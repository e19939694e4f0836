//! Records Rust's `use` and `extern crate` declarations.

use tree_sitter::Node;
use xerj_proto::uses::UseRole;

use crate::node_ext::NodeExt;
use crate::uses::{Lookup, MAX_PATH_BYTES, Span};
use crate::visit::Visit;

pub(super) fn extern_crate(visit: &mut Visit) {
    if let Some((name, alias)) = visit.field("name").zip(visit.field("alias")) {
        visit.skip_uses();
        let name = visit.text(name);
        let alias = visit.text(alias);
        visit.record_import("").name(name).alias(alias);
    }
}

/// Flattens a `use` tree, and records one import for each of its leaves.
pub(super) fn use_declaration(visit: &mut Visit) {
    let is_public = visit.node().child_of_kind("visibility_modifier").is_some();
    visit.skip_uses();
    let mut trees = Vec::from_iter(visit.field("argument").map(|tree| (String::new(), tree)));
    while let Some((prefix, tree)) = trees.pop() {
        let path_node = match tree.kind() {
            "use_list" => None,
            "scoped_use_list" | "use_as_clause" => tree.field("path"),
            "use_wildcard" => tree.child_nodes().next(),
            _ => Some(tree),
        };
        let own_path = path_node.map(|path| visit.text(path).trim_start_matches("::"));
        let path = match own_path.filter(|own_path| *own_path != "self" || prefix.is_empty()) {
            Some(own_path) if prefix.is_empty() => own_path.to_owned(),
            Some(own_path) => format!("{prefix}::{own_path}"),
            None => prefix,
        };
        let is_list = tree.kind().ends_with("use_list");
        let is_qualifier = is_list || tree.kind() == "use_wildcard";
        let qualifier =
            if is_qualifier { path_node } else { path_node.and_then(|path| path.field("path")) };
        if let Some(qualifier) = qualifier {
            record_qualifying_type(visit, qualifier);
        }
        if is_list {
            // The length is limited, because deeply nested lists would otherwise copy ever longer
            // paths.
            if path.len() < MAX_PATH_BYTES {
                let items = tree.field("list").unwrap_or(tree).child_nodes();
                trees.extend(items.map(|item| (path.clone(), item)));
            }
        } else if tree.kind() == "use_wildcard" {
            let import = visit.record_import(&path).wildcard().reported_at(tree);
            if is_public {
                import.reexported();
            }
        } else {
            let (module, name) = path.rsplit_once("::").unwrap_or(("", &path));
            let alias = tree.field("alias").map_or(name, |alias| visit.text(alias));
            let import = visit.record_import(module).name(name).reported_at(tree);
            let import = if is_public { import.reexported() } else { import };
            import.alias(alias);
        }
    }
}

/// Records the `Kind` in `use a::Kind::*` and in `use a::Kind::One`, which also counts as used.
fn record_qualifying_type(visit: &mut Visit, qualifier: Node) {
    let last_name = qualifier.field("name").unwrap_or(qualifier);
    if visit.text(last_name).starts_with(char::is_uppercase) {
        visit.record_use(last_name, UseRole::Import, Lookup::MemberOf(Span::UNKNOWN));
    }
}
