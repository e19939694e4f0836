//! Finds definitions in Julia. Each method of a function is a separate definition.

mod uses;

use tree_sitter::Node;

use crate::node_ext::NodeExt;
use crate::rule::Rule;
use crate::visit::Visit;
use crate::{Language, SymbolKind};

pub(super) static LANGUAGE: Language =
    Language::new("julia", || tree_sitter_julia::LANGUAGE.into(), &[RULES])
        .uses(&[uses::RULES])
        .extensions(&["jl"])
        .interpreters(&["julia"]);

const RULES: &[Rule] = &[
    Rule::custom("source_file", recover_from_error),
    Rule::custom("ERROR", recover_from_error),
    Rule::field("module_definition", "name", SymbolKind::Module),
    Rule::custom("struct_definition", structure),
    Rule::custom("abstract_definition", |visit| named_type(visit, SymbolKind::Type)),
    Rule::custom("primitive_definition", |visit| named_type(visit, SymbolKind::Type)),
    Rule::custom("function_definition", |visit| long_form(visit, SymbolKind::Function)),
    Rule::custom("macro_definition", |visit| long_form(visit, SymbolKind::Macro)),
    Rule::custom("assignment", assignment),
    Rule::custom("macrocall_expression", macro_call),
    Rule::preamble("string_literal").with_parent(&["module_definition", "source_file"]),
    Rule::local_scope("arrow_function_expression"),
    Rule::local_scope("do_clause"),
    Rule::local_scope("for_statement"),
    Rule::local_scope("let_statement"),
    Rule::local_scope("quote_expression"),
    Rule::local_scope("quote_statement"),
    Rule::local_scope("try_statement"),
    Rule::local_scope("while_statement"),
];

/// Recovers from a syntax error. Syntax that the grammar lacks can mismatch every later `end`, so
/// the file is parsed again in pieces and only the piece with the error is lost.
fn recover_from_error(visit: &mut Visit) {
    let root = visit.node();
    if visit.parent().is_some()
        || !(root.is_error() || root.all_children().any(|child| child.is_error()))
    {
        return;
    }
    let source = visit.source();
    let starts = piece_starts(source);
    if starts.len() == 1 {
        return define_from_first_words(visit, 0, source.len());
    }
    visit.skip_children();
    let ends = starts.iter().skip(1).copied().chain([source.len()]);
    for (index, (&start, end)) in starts.iter().zip(ends).enumerate() {
        // A module is only known to extend to the end of the file if it also opens the file.
        if index <= 1 && source[start..].starts_with("module ") {
            define_from_first_words(visit, start, source.len());
        } else {
            visit.parse_region(&LANGUAGE, start..end);
        }
    }
}

/// Returns the offsets at which to split the file. These are the unindented lines that start a
/// definition or follow the end of one.
fn piece_starts(source: &str) -> Vec<usize> {
    const OPENINGS: &[&str] = &["const ", "function ", "macro ", "module ", "mutable ", "struct "];
    let mut starts = vec![0];
    let mut at = 0;
    let mut is_in_string = false;
    let mut follows_end = false;
    for line in source.split_inclusive('\n') {
        let opens = OPENINGS.iter().any(|opening| line.starts_with(opening));
        if at > 0 && !is_in_string && (opens || follows_end) {
            starts.push(at);
        }
        follows_end = line.trim_end() == "end" || line.starts_with("module ");
        is_in_string ^= line.matches("\"\"\"").count() % 2 == 1;
        at += line.len();
    }
    starts
}

/// Defines the keyword and name at the start of a piece that does not parse, such as
/// `function name`.
fn define_from_first_words(visit: &mut Visit, start: usize, end: usize) {
    let Some((keyword, rest)) = visit.source()[start..end].split_once(' ') else { return };
    let kind = match keyword {
        "function" => SymbolKind::Function,
        "macro" => SymbolKind::Macro,
        "module" => SymbolKind::Module,
        _ => return,
    };
    let is_in_path = |c: char| c.is_alphanumeric() || "_!.".contains(c);
    let path = rest.split(|c| !is_in_path(c)).next().unwrap_or_default();
    let (module, name) = path.rsplit_once('.').unwrap_or(("", path));
    visit.define_text(name, kind).qualified_by(module).starting_at(start).ending_at(end);
}

/// Returns the `T` in `T{A} <: B`, `T::B`, `T = 1` and `const T`.
fn leftmost_name(mut node: Node) -> Option<Node> {
    while matches!(
        node.kind(),
        "assignment"
            | "binary_expression"
            | "const_statement"
            | "parametrized_type_expression"
            | "type_head"
            | "typed_expression"
    ) {
        node = node.child_nodes().next()?;
    }
    (node.kind() == "identifier").then_some(node)
}

fn named_type(visit: &mut Visit, kind: SymbolKind) {
    if let Some(name) = visit.node().child_of_kind("type_head").and_then(leftmost_name) {
        visit.define(name, kind);
    }
}

fn structure(visit: &mut Visit) {
    named_type(visit, SymbolKind::Struct);
    members(visit, visit.node().child_nodes().skip(1), SymbolKind::Property);
}

fn members<'a>(visit: &mut Visit, members: impl Iterator<Item = Node<'a>>, kind: SymbolKind) {
    for member in members {
        if let Some(name) = leftmost_name(member) {
            visit.define(name, kind).spanning(member).without_members();
        }
    }
}

/// Defines a function or a macro that is written with its keyword and `end`.
fn long_form(visit: &mut Visit, kind: SymbolKind) {
    visit.mark_local(visit.node().byte_range());
    let head = visit.node().child_of_kind("signature").and_then(|head| head.child_nodes().next());
    let Some(head) = head else { return };
    // `function name end` declares a function that has no method yet.
    let declared = matches!(head.kind(), "identifier" | "field_expression" | "operator");
    if let Some(callee) = callee(head).or(declared.then_some(head)) {
        method(visit, callee, kind);
    }
}

/// Returns the function that a signature such as `f(x)::T where T` or `a + b` names.
fn callee(mut head: Node) -> Option<Node> {
    while matches!(head.kind(), "typed_expression" | "where_expression") {
        head = head.child_nodes().next()?;
    }
    match head.kind() {
        "call_expression" | "unary_expression" => head.child_nodes().next(),
        "binary_expression" => head.child_nodes().nth(1),
        _ => None,
    }
}

/// Defines a method. A qualified name such as `Base.show` uses its module as the container.
fn method(visit: &mut Visit, mut name: Node, kind: SymbolKind) {
    let mut module = "";
    loop {
        let inner = match name.kind() {
            "identifier" | "operator" => break,
            "field_expression" => {
                module = name.field("value").map_or("", |module| visit.text(module));
                name.child_nodes().last()
            }
            // A method that makes instances callable, such as `(f::Scale)(x)`, is named after the
            // type.
            "typed_expression" | "unary_typed_expression" => name.child_nodes().last(),
            "parametrized_type_expression" | "parenthesized_expression" | "quote_expression" => {
                name.child_nodes().next()
            }
            _ => None,
        };
        let Some(inner) = inner else { return };
        name = inner;
    }
    visit.define(name, kind).qualified_by(module);
}

fn assignment(visit: &mut Visit) {
    let node = visit.node();
    let Some(target) = node.child_nodes().next() else { return };
    let Some(value) = node.child_nodes().last() else { return };
    if let Some(callee) = callee(target) {
        visit.mark_local(node.byte_range());
        return method(visit, callee, SymbolKind::Function);
    }
    let is_constant = visit.ancestor_kind(1) == "const_statement";
    let kind = if matches!(value.kind(), "arrow_function_expression" | "function_definition") {
        SymbolKind::Function
    } else if visit.is_local()
        || visit.enclosing_kind() == Some(SymbolKind::Struct)
        || (visit.ancestor_kind(1) == "macro_argument_list" && !is_constant)
    {
        return;
    } else if [target, value].iter().any(|side| side.kind() == "parametrized_type_expression") {
        SymbolKind::Type
    } else if is_constant {
        SymbolKind::Constant
    } else {
        SymbolKind::Variable
    };
    let targets = match target.kind() {
        "open_tuple" | "tuple_expression" => target.child_nodes().collect(),
        _ => vec![target],
    };
    for name in targets.into_iter().filter_map(leftmost_name) {
        if visit.text(name) != "_" {
            visit.define(name, kind).without_members();
        }
    }
}

fn macro_call(visit: &mut Visit) {
    let node = visit.node();
    match node.child_of_kind("macro_identifier").map_or("", |name| visit.text(name)) {
        "@enum" | "@enumx" => enumeration(visit),
        "@doc" => visit.mark_preamble(node.byte_range()),
        name if name.starts_with("@test") => visit.mark_local(node.byte_range()),
        _ => {}
    }
}

fn enumeration(visit: &mut Visit) {
    visit.skip_children();
    let Some(list) = visit.node().child_nodes().last() else { return };
    let mut arguments = list.child_nodes();
    let Some(name) = arguments.next().and_then(leftmost_name) else { return };
    visit.define(name, SymbolKind::Enum);
    let values = arguments.flat_map(|argument| match argument.kind() {
        "compound_statement" => argument.child_nodes().collect(),
        "named_argument" => argument.child_nodes().take(1).collect(),
        _ => vec![argument],
    });
    members(visit, values, SymbolKind::Variant);
}
