//! F#.

mod uses;

use tree_sitter::Node;

use super::code_end::code_end;
use crate::rule::Rule;
use crate::syntax::Syntax;
use crate::visit::Visit;
use crate::{Kind, Language};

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
.prepare(members_as_values);

const RULES: &[Rule] = &[
    Rule::custom("namespace", module),
    Rule::custom("named_module", module),
    Rule::custom("module_defn", module),
    Rule::custom("type_name", named_type),
    Rule::custom("exception_definition", |visit| first_name(visit, Kind::Exception)),
    Rule::custom("union_type_case", |visit| first_name(visit, Kind::Variant)),
    Rule::custom("enum_type_case", |visit| first_name(visit, Kind::Variant)),
    Rule::custom("record_field", |visit| first_name(visit, Kind::Field)),
    Rule::custom("member_defn", member),
    Rule::leading("attributes"),
    Rule::leading("xml_doc"),
];

const IMPLEMENTATION_RULES: &[Rule] = &[
    Rule::custom("extern_binding", |visit| first_name(visit, Kind::Prototype)),
    Rule::custom("function_or_value_defn", bindings),
    Rule::local("ce_expression"),
    Rule::local("for_expression"),
    Rule::local("fun_expression"),
];

const SIGNATURE_RULES: &[Rule] = &[Rule::custom("value_definition", declared_value)];

/// The grammar of signatures has no `member Name: type`, but it has the same with `val`.
fn members_as_values(text: &str) -> Option<String> {
    let respell = |line: &str| match line.split_whitespace().next() {
        Some("member" | "static") => line.replacen("member ", "val    ", 1),
        Some("override") => line.replacen("override ", "val      ", 1),
        Some("new" | "new:") => line.replacen("new", "// ", 1),
        _ => line.to_owned(),
    };
    Some(text.split_inclusive('\n').map(respell).collect())
}

/// Fragment shaders are called `.fs` too.
fn is_shader(text: &str) -> bool {
    let openings = ["#version ", "precision ", "uniform ", "varying ", "void main"];
    text.lines().any(|line| openings.iter().any(|opening| line.starts_with(opening)))
}

fn bare<'a>(visit: &Visit<'a>, name: Node) -> &'a str {
    match visit.text(name) {
        text if text.starts_with('(') => text.trim_matches(['(', ')', ' ']),
        text => text.trim_matches('`'),
    }
}

/// Defines `name` as reaching from `start` to the last code in `last`.
fn define(visit: &mut Visit, name: Node, kind: Kind, start: usize, last: Node) {
    let text = bare(visit, name);
    let (outer, text) = match name.kind() {
        "long_identifier" => text.rsplit_once('.').unwrap_or(("", text)),
        _ => ("", text),
    };
    let definition = visit.define_text(text, kind).within(outer);
    definition.starting_at(start).ending_at(code_end(last));
}

fn first_name(visit: &mut Visit, kind: Kind) {
    let node = visit.node();
    let is_name = |part: &Node| matches!(part.kind(), "identifier" | "long_identifier");
    if let Some(name) = node.parts().find(is_name) {
        define(visit, name, kind, node.start_byte(), node);
    }
}

fn module(visit: &mut Visit) {
    first_name(visit, Kind::Module);
}

fn named_type(visit: &mut Visit) {
    let (Some(name), Some(body)) = (visit.field("type_name"), visit.parent()) else { return };
    let kind = match body.kind() {
        "anon_type_defn" if body.child_of_kind("primary_constr_args").is_some() => Kind::Class,
        "enum_type_defn" => Kind::Enum,
        "interface_type_defn" => Kind::Interface,
        "record_type_defn" => Kind::Record,
        "union_type_defn" => Kind::Union,
        "type_extension" => {
            visit.container(bare(visit, name)).spanning(body);
            return;
        }
        _ => Kind::Type,
    };
    let last = if body.is_error() { visit.node() } else { body };
    define(visit, name, kind, visit.node().start_byte(), last);
}

fn member(visit: &mut Visit) {
    let node = visit.node();
    visit.local(node.byte_range());
    for part in node.parts() {
        let (name, is_function) = match part.kind() {
            "method_or_prop_defn" => (part.field("name"), part.field("args").is_some()),
            "member_signature" => {
                let signature = part.child_of_kind("curried_spec");
                let arguments = signature.and_then(|s| s.child_of_kind("arguments_spec"));
                (part.child_of_kind("identifier"), arguments.is_some())
            }
            "additional_constr_defn" => (part.child_of_kind("new"), true),
            "identifier" => (Some(part), node.child_of_kind("function_type").is_some()),
            "property_or_ident" => (Some(part), false),
            _ => continue,
        };
        let Some(name) = name else { continue };
        let kind = if is_function { Kind::Function } else { Kind::Property };
        return define(visit, name.field("method").unwrap_or(name), kind, node.start_byte(), node);
    }
}

fn declared_value(visit: &mut Visit) {
    let node = visit.node();
    let Some(head) = node.child_of_kind("value_declaration_left") else { return };
    let arguments =
        node.child_of_kind("curried_spec").and_then(|s| s.child_of_kind("arguments_spec"));
    let kind = if arguments.is_some() { Kind::Function } else { Kind::Constant };
    for name in bound_names(head).0 {
        define(visit, name, kind, node.start_byte(), node);
    }
}

/// One node holds all of `let rec f x = ... and g y = ...`.
fn bindings(visit: &mut Visit) {
    let node = visit.node();
    let is_head = |part: &Node| part.kind().ends_with("_declaration_left");
    let is_mutable = |head: Node| head.child_of_kind("mutable").is_some();
    let mut bodies = node.fields("body").into_iter().peekable();
    let mut heads = node.parts().filter(is_head).peekable();
    while let Some(head) = heads.next() {
        let limit = heads.peek().map_or(usize::MAX, Node::start_byte);
        let mut body = head;
        while let Some(next) = bodies.next_if(|next| next.start_byte() < limit) {
            body = next;
        }
        let (names, takes_arguments) = bound_names(head);
        let kind =
            if takes_arguments || matches!(body.kind(), "fun_expression" | "function_expression") {
                Kind::Function
            } else if visit.is_local() {
                continue;
            } else if matches!(visit.enclosing_kind(), Some(Kind::Class | Kind::Type)) {
                Kind::Property
            } else if is_mutable(head) {
                Kind::Variable
            } else {
                Kind::Constant
            };
        for name in names {
            define(visit, name, kind, head.start_byte(), body);
        }
        visit.local(body.start_byte()..code_end(body));
    }
}

/// The names on the left of a binding, and whether arguments follow them.
fn bound_names(head: Node) -> (Vec<Node>, bool) {
    if head.kind() == "function_declaration_left" {
        let is_name =
            |part: &Node| matches!(part.kind(), "active_pattern" | "identifier" | "op_identifier");
        return (Vec::from_iter(head.parts().find(is_name)), true);
    }
    let (mut names, mut takes_arguments) = (Vec::new(), false);
    let mut patterns: Vec<Node> = head.parts().collect();
    while let Some(pattern) = patterns.pop() {
        match pattern.kind() {
            // The grammar takes some functions for a pattern with arguments.
            "identifier_pattern" => {
                names.extend(pattern.parts().next());
                takes_arguments |= pattern.parts().nth(1).is_some();
            }
            "paren_pattern" | "repeat_pattern" | "typed_pattern" => {
                patterns.extend(pattern.parts())
            }
            _ => {}
        }
    }
    names.reverse();
    (names, takes_arguments)
}
