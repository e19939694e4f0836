//! Julia. Each method of a function is a definition of its own.

mod uses;

use tree_sitter::Node;

use crate::rule::Rule;
use crate::syntax::Syntax;
use crate::visit::Visit;
use crate::{Kind, Language};

pub(super) static LANGUAGE: Language =
    Language::new("julia", || tree_sitter_julia::LANGUAGE.into(), &[RULES])
        .uses(&[uses::RULES])
        .extensions(&["jl"])
        .interpreters(&["julia"]);

const RULES: &[Rule] = &[
    Rule::custom("source_file", contain_errors),
    Rule::custom("ERROR", contain_errors),
    Rule::field("module_definition", "name", Kind::Module),
    Rule::custom("struct_definition", structure),
    Rule::custom("abstract_definition", |visit| named_type(visit, Kind::Type)),
    Rule::custom("primitive_definition", |visit| named_type(visit, Kind::Type)),
    Rule::custom("function_definition", |visit| long_form(visit, Kind::Function)),
    Rule::custom("macro_definition", |visit| long_form(visit, Kind::Macro)),
    Rule::custom("assignment", assignment),
    Rule::custom("macrocall_expression", macro_call),
    Rule::leading("string_literal").under(&["module_definition", "source_file"]),
    Rule::local("arrow_function_expression"),
    Rule::local("do_clause"),
    Rule::local("for_statement"),
    Rule::local("let_statement"),
    Rule::local("quote_expression"),
    Rule::local("quote_statement"),
    Rule::local("try_statement"),
    Rule::local("while_statement"),
];

/// Syntax that the grammar lacks can unbalance every `end` after it. Such a file is parsed again
/// in pieces, so that only the piece with the error is lost.
fn contain_errors(visit: &mut Visit) {
    let root = visit.node();
    if visit.parent().is_some() || !(root.is_error() || root.all_children().any(|c| c.is_error())) {
        return;
    }
    let source = visit.source();
    let starts = piece_starts(source);
    if starts.len() == 1 {
        return opening_name(visit, 0, source.len());
    }
    visit.skip_children();
    let ends = starts.iter().skip(1).copied().chain([source.len()]);
    for (index, (&start, end)) in starts.iter().zip(ends).enumerate() {
        // Only a module that opens the file is known to reach to its end.
        if index <= 1 && source[start..].starts_with("module ") {
            opening_name(visit, start, source.len());
        } else {
            visit.embed(&LANGUAGE, start..end);
        }
    }
}

/// The lines at which, going by indentation, a definition starts or one has just ended.
fn piece_starts(source: &str) -> Vec<usize> {
    const OPENINGS: &[&str] = &["const ", "function ", "macro ", "module ", "mutable ", "struct "];
    let mut starts = vec![0];
    let (mut at, mut is_in_string, mut follows_end) = (0, false, false);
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

/// Defines what a piece that does not parse says it is in its first two words.
fn opening_name(visit: &mut Visit, start: usize, end: usize) {
    let Some((keyword, rest)) = visit.source()[start..end].split_once(' ') else { return };
    let kind = match keyword {
        "function" => Kind::Function,
        "macro" => Kind::Macro,
        "module" => Kind::Module,
        _ => return,
    };
    let is_in_path = |c: char| c.is_alphanumeric() || "_!.".contains(c);
    let path = rest.split(|c| !is_in_path(c)).next().unwrap_or_default();
    let (module, name) = path.rsplit_once('.').unwrap_or(("", path));
    visit.define_text(name, kind).within(module).starting_at(start).ending_at(end);
}

/// The `T` of `T{A} <: B`, `T::B`, `T = 1` and `const T`.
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
        node = node.parts().next()?;
    }
    (node.kind() == "identifier").then_some(node)
}

fn named_type(visit: &mut Visit, kind: Kind) {
    if let Some(name) = visit.node().child_of_kind("type_head").and_then(leftmost_name) {
        visit.define(name, kind);
    }
}

fn structure(visit: &mut Visit) {
    named_type(visit, Kind::Struct);
    members(visit, visit.node().parts().skip(1), Kind::Property);
}

fn members<'a>(visit: &mut Visit, members: impl Iterator<Item = Node<'a>>, kind: Kind) {
    for member in members {
        if let Some(name) = leftmost_name(member) {
            visit.define(name, kind).spanning(member).leaf();
        }
    }
}

fn long_form(visit: &mut Visit, kind: Kind) {
    visit.local(visit.node().byte_range());
    let head = visit.node().child_of_kind("signature").and_then(|head| head.parts().next());
    let Some(head) = head else { return };
    // `function name end` declares a function that has no method yet.
    let declared = matches!(head.kind(), "identifier" | "field_expression" | "operator");
    if let Some(callee) = callee(head).or(declared.then_some(head)) {
        method(visit, callee, kind);
    }
}

/// What `f(x)::T where T` or `a + b` calls.
fn callee(mut head: Node) -> Option<Node> {
    while matches!(head.kind(), "typed_expression" | "where_expression") {
        head = head.parts().next()?;
    }
    match head.kind() {
        "call_expression" | "unary_expression" => head.parts().next(),
        "binary_expression" => head.parts().nth(1),
        _ => None,
    }
}

fn method(visit: &mut Visit, mut name: Node, kind: Kind) {
    let mut module = "";
    loop {
        let inner = match name.kind() {
            "identifier" | "operator" => break,
            "field_expression" => {
                module = name.field("value").map_or("", |module| visit.text(module));
                name.parts().last()
            }
            // A method on the instances of a type, `(f::Scale)(x)`, goes by the type's name.
            "typed_expression" | "unary_typed_expression" => name.parts().last(),
            "parametrized_type_expression" | "parenthesized_expression" | "quote_expression" => {
                name.parts().next()
            }
            _ => None,
        };
        let Some(inner) = inner else { return };
        name = inner;
    }
    visit.define(name, kind).within(module);
}

fn assignment(visit: &mut Visit) {
    let node = visit.node();
    let (Some(target), Some(value)) = (node.parts().next(), node.parts().last()) else { return };
    if let Some(callee) = callee(target) {
        visit.local(node.byte_range());
        return method(visit, callee, Kind::Function);
    }
    let is_constant = visit.ancestor_kind(1) == "const_statement";
    let kind = if matches!(value.kind(), "arrow_function_expression" | "function_definition") {
        Kind::Function
    } else if visit.is_local()
        || visit.enclosing_kind() == Some(Kind::Struct)
        || (visit.ancestor_kind(1) == "macro_argument_list" && !is_constant)
    {
        return;
    } else if [target, value].iter().any(|side| side.kind() == "parametrized_type_expression") {
        Kind::Type
    } else if is_constant {
        Kind::Constant
    } else {
        Kind::Variable
    };
    let targets = match target.kind() {
        "open_tuple" | "tuple_expression" => target.parts().collect(),
        _ => vec![target],
    };
    for name in targets.into_iter().filter_map(leftmost_name) {
        if visit.text(name) != "_" {
            visit.define(name, kind).leaf();
        }
    }
}

fn macro_call(visit: &mut Visit) {
    let node = visit.node();
    match node.child_of_kind("macro_identifier").map_or("", |name| visit.text(name)) {
        "@enum" | "@enumx" => enumeration(visit),
        "@doc" => visit.leading(node.byte_range()),
        name if name.starts_with("@test") => visit.local(node.byte_range()),
        _ => {}
    }
}

fn enumeration(visit: &mut Visit) {
    visit.skip_children();
    let Some(list) = visit.node().parts().last() else { return };
    let mut arguments = list.parts();
    let Some(name) = arguments.next().and_then(leftmost_name) else { return };
    visit.define(name, Kind::Enum);
    let values = arguments.flat_map(|argument| match argument.kind() {
        "compound_statement" => argument.parts().collect(),
        "named_argument" => argument.parts().take(1).collect(),
        _ => vec![argument],
    });
    members(visit, values, Kind::Variant);
}
