//! Finds the calls, loaded modules, parent classes and roles in Perl.

use tree_sitter::Node;
use xerj_proto::uses::UseRole;

use crate::languages::text_names::is_plain_name;
use crate::node_ext::NodeExt;
use crate::uses::UseRule;
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::custom("function", |visit| path(visit, UseRole::Call)),
    UseRule::custom("method", |visit| path(visit, UseRole::Call)),
    UseRule::custom("package", |visit| path(visit, UseRole::Other)),
    UseRule::custom("varname", |visit| path(visit, UseRole::Other)),
    UseRule::custom("bareword", bareword),
    UseRule::custom("use_statement", use_module),
    UseRule::custom("require_expression", require),
    UseRule::custom("assignment_expression", isa),
    UseRule::custom("function_call_expression", call),
    UseRule::custom("ambiguous_function_call_expression", call),
    UseRule::custom("quoted_word_list", word_list),
    UseRule::custom("string_literal", string),
];

/// The modules whose import arguments are parent classes.
const PARENT_PRAGMAS: &[&str] = &["Mojo::Base", "base", "parent"];

fn path(visit: &mut Visit, role: UseRole) {
    let node = visit.node();
    if node.named_child_count() > 0 {
        // `&name` is a call, but `\&name` only takes a reference.
        if node.kind() == "function" && visit.ancestor_kind(1) != "refgen_expression" {
            node.child_nodes().for_each(|name| visit.set_role(name, role));
        }
    } else if visit.text(node).starts_with(|c: char| c.is_alphabetic() || "_:".contains(c)) {
        visit.record_path_use(visit.text(node), "::", role);
        visit.skip_uses();
    }
}

/// Records a bareword. Unless it names a class, it is a call without parentheses, which is also how
/// constants are used.
fn bareword(visit: &mut Visit) {
    let is_class = matches!(visit.ancestor_kind(1), "indirect_object" | "require_expression")
        || visit.parent().and_then(|call| call.field("invocant")) == Some(visit.node());
    path(visit, if is_class { UseRole::Other } else { UseRole::Call });
}

fn use_module(visit: &mut Visit) {
    let Some(module) = visit.field("module") else { return };
    match visit.text(module) {
        name if PARENT_PRAGMAS.contains(&name) => {
            parents(
                visit,
                visit.node().child_nodes().filter(|child| *child != module).collect(),
                true,
            );
        }
        name => visit.import_path(name, "::", None),
    }
}

fn require(visit: &mut Visit) {
    let Some(module) = visit.node().child_nodes().next() else { return };
    match module.kind() {
        "bareword" => visit.import_path(visit.text(module), "::", None),
        kind if kind.ends_with("string_literal") => visit.import_file(visit.text(module)),
        _ => {}
    }
}

fn is_isa(visit: &Visit, array: Node) -> bool {
    let name = visit.text(array);
    name.ends_with("@ISA") || name.ends_with("::ISA")
}

/// Records the parent classes that are assigned to `@ISA`.
fn isa(visit: &mut Visit) {
    if visit.field("left").is_some_and(|array| is_isa(visit, array)) {
        parents(visit, visit.node().fields("right"), false);
    }
}

fn call(visit: &mut Visit) {
    let arguments = visit.node().fields("arguments");
    let first = arguments.first().map(|list| list.child_of_kind("array").unwrap_or(*list));
    match visit.field("function").map_or("", |function| visit.text(function)) {
        "extends" | "with" => parents(visit, arguments, true),
        "push" | "unshift" if first.is_some_and(|array| is_isa(visit, array)) => {
            parents(visit, arguments, false);
        }
        _ => {}
    }
}

/// Records the classes in `lists` as supertypes, and also as imports if `are_loaded` is set.
fn parents(visit: &mut Visit, mut lists: Vec<Node>, are_loaded: bool) {
    while let Some(node) = lists.pop() {
        if matches!(node.kind(), "list_expression" | "parenthesized_expression") {
            lists.extend(node.child_nodes());
        }
        let names = node.field("content").map_or("", |content| visit.text(content));
        for name in names.split_whitespace().filter(|name| is_path(name)) {
            let parent = visit.record_path_use(name, "::", UseRole::Supertype);
            visit.record_supertype(parent);
            if are_loaded {
                let at = visit.span_of(name);
                visit.record_import(name).reported_at(at);
            }
        }
    }
}

fn is_path(text: &str) -> bool {
    text.split("::").all(is_plain_name)
}

/// Records the words of `qw(…)`, which are usually names to import or export.
fn word_list(visit: &mut Visit) {
    let role =
        if visit.ancestor_kind(1) == "use_statement" { UseRole::Import } else { UseRole::Other };
    let words = visit.field("content").map_or("", |content| visit.text(content));
    let module = visit.parent().and_then(|statement| statement.field("module"));
    if module.is_some_and(|module| PARENT_PRAGMAS.contains(&visit.text(module))) {
        return;
    }
    for word in words.split_whitespace().map(|word| word.trim_start_matches(['$', '@', '%', '&'])) {
        if is_path(word) {
            visit.record_path_use(word, "::", role);
        }
    }
}

/// Records a string that looks like a class name, because classes are often named by strings.
fn string(visit: &mut Visit) {
    let text = visit.field("content").map_or("", |content| visit.text(content));
    if is_path(text) && (text.contains("::") || visit.ancestor_kind(1) == "use_statement") {
        visit.record_path_use(text, "::", UseRole::Other);
    }
}
