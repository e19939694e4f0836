//! Finds definitions in F#. Signature files (`.fsi`) have a separate grammar.

mod uses;

use tree_sitter::Node;

use super::code_end::code_end;
use crate::node_ext::NodeExt;
use crate::rule::Rule;
use crate::visit::Visit;
use crate::{Language, SymbolKind};

pub(super) static LANGUAGE: Language = Language::new(
    "fsharp",
    || tree_sitter_fsharp::LANGUAGE_FSHARP.into(),
    &[RULES, IMPLEMENTATION_RULES],
)
.uses(&[uses::RULES])
.extensions(&["fsx"])
.shared_extensions(&["fs"], |text| !is_shader(text))
.interpreters(&["fsharpi"]);

pub(super) static SIGNATURES: Language = Language::new(
    "fsharp",
    || tree_sitter_fsharp::LANGUAGE_SIGNATURE.into(),
    &[RULES, SIGNATURE_RULES],
)
.extensions(&["fsi"])
.preprocessor(members_as_values);

const RULES: &[Rule] = &[
    Rule::custom("namespace", module),
    Rule::custom("named_module", module),
    Rule::custom("module_defn", module),
    Rule::custom("type_name", named_type),
    Rule::custom("exception_definition", |visit| define_first_name(visit, SymbolKind::Exception)),
    Rule::custom("union_type_case", |visit| define_first_name(visit, SymbolKind::Variant)),
    Rule::custom("enum_type_case", |visit| define_first_name(visit, SymbolKind::Variant)),
    Rule::custom("record_field", |visit| define_first_name(visit, SymbolKind::Field)),
    Rule::custom("member_defn", member),
    Rule::preamble("attributes"),
    Rule::preamble("xml_doc"),
];

const IMPLEMENTATION_RULES: &[Rule] = &[
    Rule::custom("extern_binding", |visit| define_first_name(visit, SymbolKind::Prototype)),
    Rule::custom("function_or_value_defn", bindings),
    Rule::local_scope("ce_expression"),
    Rule::local_scope("for_expression"),
    Rule::local_scope("fun_expression"),
];

const SIGNATURE_RULES: &[Rule] = &[Rule::custom("value_definition", declared_value)];

/// Rewrites `member Name: type` as `val Name: type`, because the grammar for signature files only
/// accepts the latter.
fn members_as_values(text: &str) -> Option<String> {
    let rewrite = |line: &str| match line.split_whitespace().next() {
        Some("member" | "static") => line.replacen("member ", "val    ", 1),
        Some("override") => line.replacen("override ", "val      ", 1),
        Some("new" | "new:") => line.replacen("new", "// ", 1),
        _ => line.to_owned(),
    };
    Some(text.split_inclusive('\n').map(rewrite).collect())
}

/// Returns whether a `.fs` file is a GLSL fragment shader, which uses the same extension.
fn is_shader(text: &str) -> bool {
    let openings = ["#version ", "precision ", "uniform ", "varying ", "void main"];
    text.lines().any(|line| openings.iter().any(|opening| line.starts_with(opening)))
}

fn unquoted<'a>(visit: &Visit<'a>, name: Node) -> &'a str {
    match visit.text(name) {
        text if text.starts_with('(') => text.trim_matches(['(', ')', ' ']),
        text => text.trim_matches('`'),
    }
}

/// Defines `name` with a span from the offset `start` to the last code token in `last`.
fn define(visit: &mut Visit, name: Node, kind: SymbolKind, start: usize, last: Node) {
    let text = unquoted(visit, name);
    let (qualifier, text) = match name.kind() {
        "long_identifier" => text.rsplit_once('.').unwrap_or(("", text)),
        _ => ("", text),
    };
    let definition = visit.define_text(text, kind).qualified_by(qualifier);
    definition.starting_at(start).ending_at(code_end(last));
}

fn define_first_name(visit: &mut Visit, kind: SymbolKind) {
    let node = visit.node();
    let is_name = |child: &Node| matches!(child.kind(), "identifier" | "long_identifier");
    if let Some(name) = node.child_nodes().find(is_name) {
        define(visit, name, kind, node.start_byte(), node);
    }
}

fn module(visit: &mut Visit) {
    define_first_name(visit, SymbolKind::Module);
}

fn named_type(visit: &mut Visit) {
    let Some(name) = visit.field("type_name") else { return };
    let Some(body) = visit.parent() else { return };
    let kind = match body.kind() {
        "anon_type_defn" if body.child_of_kind("primary_constr_args").is_some() => {
            SymbolKind::Class
        }
        "enum_type_defn" => SymbolKind::Enum,
        "interface_type_defn" => SymbolKind::Interface,
        "record_type_defn" => SymbolKind::Record,
        "union_type_defn" => SymbolKind::Union,
        "type_extension" => {
            visit.add_container(unquoted(visit, name)).spanning(body);
            return;
        }
        _ => SymbolKind::Type,
    };
    let last = if body.is_error() { visit.node() } else { body };
    define(visit, name, kind, visit.node().start_byte(), last);
}

fn member(visit: &mut Visit) {
    let node = visit.node();
    visit.mark_local(node.byte_range());
    for child in node.child_nodes() {
        let (name, is_function) = match child.kind() {
            "method_or_prop_defn" => (child.field("name"), child.field("args").is_some()),
            "member_signature" => {
                let signature = child.child_of_kind("curried_spec");
                let arguments = signature.and_then(|spec| spec.child_of_kind("arguments_spec"));
                (child.child_of_kind("identifier"), arguments.is_some())
            }
            "additional_constr_defn" => (child.child_of_kind("new"), true),
            "identifier" => (Some(child), node.child_of_kind("function_type").is_some()),
            "property_or_ident" => (Some(child), false),
            _ => continue,
        };
        let Some(name) = name else { continue };
        let kind = if is_function { SymbolKind::Function } else { SymbolKind::Property };
        return define(visit, name.field("method").unwrap_or(name), kind, node.start_byte(), node);
    }
}

/// Defines a `val` declaration in a signature file.
fn declared_value(visit: &mut Visit) {
    let node = visit.node();
    let Some(head) = node.child_of_kind("value_declaration_left") else { return };
    let arguments =
        node.child_of_kind("curried_spec").and_then(|spec| spec.child_of_kind("arguments_spec"));
    let kind = if arguments.is_some() { SymbolKind::Function } else { SymbolKind::Constant };
    for name in bound_names(head).0 {
        define(visit, name, kind, node.start_byte(), node);
    }
}

/// Defines the names that a `let` binds. One node holds all of `let rec f x = ... and g y = ...`,
/// so each head is paired with its body.
fn bindings(visit: &mut Visit) {
    let node = visit.node();
    let is_head = |child: &Node| child.kind().ends_with("_declaration_left");
    let is_mutable = |head: Node| head.child_of_kind("mutable").is_some();
    let mut bodies = node.fields("body").into_iter().peekable();
    let mut heads = node.child_nodes().filter(is_head).peekable();
    while let Some(head) = heads.next() {
        let limit = heads.peek().map_or(usize::MAX, Node::start_byte);
        let mut body = head;
        while let Some(next) = bodies.next_if(|next| next.start_byte() < limit) {
            body = next;
        }
        let (names, takes_arguments) = bound_names(head);
        let kind =
            if takes_arguments || matches!(body.kind(), "fun_expression" | "function_expression") {
                SymbolKind::Function
            } else if visit.is_local() {
                continue;
            } else if matches!(visit.enclosing_kind(), Some(SymbolKind::Class | SymbolKind::Type)) {
                SymbolKind::Property
            } else if is_mutable(head) {
                SymbolKind::Variable
            } else {
                SymbolKind::Constant
            };
        for name in names {
            define(visit, name, kind, head.start_byte(), body);
        }
        visit.mark_local(body.start_byte()..code_end(body));
    }
}

/// Returns the names on the left side of a binding, and whether arguments follow them.
fn bound_names(head: Node) -> (Vec<Node>, bool) {
    if head.kind() == "function_declaration_left" {
        let is_name = |child: &Node| {
            matches!(child.kind(), "active_pattern" | "identifier" | "op_identifier")
        };
        return (Vec::from_iter(head.child_nodes().find(is_name)), true);
    }
    let mut names = Vec::new();
    let mut takes_arguments = false;
    let mut patterns: Vec<Node> = head.child_nodes().collect();
    while let Some(pattern) = patterns.pop() {
        match pattern.kind() {
            // The grammar parses some functions as a pattern with arguments.
            "identifier_pattern" => {
                names.extend(pattern.child_nodes().next());
                takes_arguments |= pattern.child_nodes().nth(1).is_some();
            }
            "paren_pattern" | "repeat_pattern" | "typed_pattern" => {
                patterns.extend(pattern.child_nodes())
            }
            _ => {}
        }
    }
    names.reverse();
    (names, takes_arguments)
}
