//! Finds definitions in Elixir.
//!
//! Every definition is syntactically a call, such as `def` or `defmodule`. Consecutive clauses with
//! the same name and arity form one function.

mod uses;

use tree_sitter::Node;

use crate::node_ext::NodeExt;
use crate::rule::Rule;
use crate::visit::Visit;
use crate::{Language, SymbolKind};

pub(super) static LANGUAGE: Language =
    Language::new("elixir", || tree_sitter_elixir::LANGUAGE.into(), &[RULES])
        .uses(&[uses::RULES])
        .extensions(&["ex", "exs"])
        .interpreters(&["elixir"]);

const RULES: &[Rule] = &[
    Rule::custom("call", call),
    Rule::custom("unary_operator", attribute),
    Rule::custom("do_block", functions),
    Rule::custom("else_block", functions),
    Rule::custom("block", functions),
    Rule::custom("body", functions),
    Rule::custom("ERROR", functions),
];

/// The module attributes that describe the definition below them.
const ANNOTATIONS: &[&str] = &["deprecated", "doc", "impl", "spec", "tag", "typedoc"];

/// The module attributes that configure the compiler or a library, and so are not constants.
const DIRECTIVES: &[&str] = &[
    "after_compile",
    "before_compile",
    "behaviour",
    "compile",
    "derive",
    "describetag",
    "dialyzer",
    "enforce_keys",
    "external_resource",
    "file",
    "moduledoc",
    "moduletag",
    "on_definition",
    "on_load",
    "optional_callbacks",
    "shortdoc",
    "vsn",
];

/// Returns the name that `node` calls, and the first argument of the call.
fn callee_and_first_argument<'a>(visit: &Visit<'a>, node: Node<'a>) -> Option<(&'a str, Node<'a>)> {
    let target = node.field("target")?;
    let first = node.child_of_kind("arguments")?.child_nodes().next()?;
    Some((visit.text(target.field("right").unwrap_or(target)), first))
}

fn call(visit: &mut Visit) {
    let Some((keyword, first)) = callee_and_first_argument(visit, visit.node()) else { return };
    match keyword {
        "defmodule" => module(visit, first, SymbolKind::Module),
        "defprotocol" => module(visit, first, SymbolKind::Protocol),
        "defimpl" => implementation(visit),
        "defstruct" | "defexception" => fields(visit, first),
        "defrecord" | "defrecordp" if first.kind() == "atom" => {
            let name = visit.text(first).trim_start_matches(':');
            visit.define_at(name, first.start_byte(), SymbolKind::Record);
        }
        "test" if first.kind() == "string" && visit.node().child_of_kind("do_block").is_some() => {
            visit.define_at(
                visit.text(first).trim_matches('"'),
                first.start_byte(),
                SymbolKind::Test,
            );
        }
        _ => {}
    }
}

fn module(visit: &mut Visit, path: Node, kind: SymbolKind) {
    if !matches!(path.kind(), "alias" | "atom" | "dot") {
        return;
    }
    let text = visit.text(path).trim_start_matches(':').trim_start_matches("__MODULE__.");
    let (qualifier, name) = text.rsplit_once('.').unwrap_or(("", text));
    visit.define_text(name, kind).qualified_by(qualifier);
}

/// Handles `defimpl`. Its functions belong to the type after `for:`, which defaults to the
/// enclosing module.
fn implementation(visit: &mut Visit) {
    let options = visit
        .node()
        .child_of_kind("arguments")
        .and_then(|arguments| arguments.child_of_kind("keywords"));
    let subject = options.and_then(|options| options.child_nodes().next()?.field("value"));
    if let Some(subject) = subject.filter(|subject| subject.kind() == "alias") {
        visit.add_container(visit.text(subject));
    }
}

fn fields(visit: &mut Visit, list: Node) {
    let items = if list.kind() == "list" { list.child_nodes().collect() } else { vec![list] };
    let fields = items.into_iter().flat_map(|item| match item.kind() {
        "keywords" => item.child_nodes().collect(),
        "atom" => vec![item],
        _ => Vec::new(),
    });
    for field in fields {
        let name = visit.text(field.field("key").unwrap_or(field)).trim().trim_matches(':');
        visit
            .define_at(name, field.start_byte(), SymbolKind::Property)
            .spanning(field)
            .without_members();
    }
}

fn attribute(visit: &mut Visit) {
    if visit.field("operator").is_none_or(|operator| operator.kind() != "@") {
        return;
    }
    let Some((name, value)) =
        visit.field("operand").and_then(|call| callee_and_first_argument(visit, call))
    else {
        return;
    };
    visit.skip_children();
    let kind = match name {
        "type" | "typep" | "opaque" => SymbolKind::Type,
        "callback" | "macrocallback" => SymbolKind::Function,
        _ if ANNOTATIONS.contains(&name) => return visit.mark_preamble(visit.node().byte_range()),
        _ if DIRECTIVES.contains(&name) || visit.is_local() => return,
        _ => {
            visit.define_text(name, SymbolKind::Constant).without_members();
            return;
        }
    };
    if let Some((name, _)) = name_and_arity(value) {
        visit.define(name, kind).without_members();
    }
}

/// Returns the name and the arity in a function head, such as `f(x) when guard`, `f(x) :: type` or
/// `a + b`.
fn name_and_arity(mut node: Node) -> Option<(Node, usize)> {
    loop {
        match node.kind() {
            "identifier" => return Some((node, 0)),
            "unary_operator" => return Some((node.field("operator")?, 1)),
            "binary_operator" => match node.field("operator")? {
                operator if matches!(operator.kind(), "when" | "::") => {
                    node = node.field("left")?
                }
                operator => return Some((operator, 2)),
            },
            "call" => {
                let name = node.field("target").filter(|name| name.kind() == "identifier")?;
                let arity =
                    node.child_of_kind("arguments").map_or(0, |list| list.child_nodes().count());
                return Some((name, arity));
            }
            _ => return None,
        }
    }
}

/// A function or a macro, which may consist of several clauses.
struct Function<'a> {
    name: Node<'a>,
    arity: usize,
    kind: SymbolKind,
    first_clause: Node<'a>,
    end: usize,
}

/// Defines the functions in a block, and merges the consecutive clauses of each.
fn functions(visit: &mut Visit) {
    let mut functions: Vec<Function> = Vec::new();
    for clause in visit.node().child_nodes() {
        let Some((keyword, first)) = callee_and_first_argument(visit, clause) else { continue };
        let kind = match keyword {
            "def" | "defp" | "defdelegate" | "defn" | "defnp" => SymbolKind::Function,
            "defmacro" | "defmacrop" | "defguard" | "defguardp" => SymbolKind::Macro,
            _ => continue,
        };
        let Some((name, arity)) = name_and_arity(first) else { continue };
        let text = visit.text(name);
        let end = clause.end_byte();
        match functions.last_mut() {
            _ if text == "unquote" => {}
            Some(last) if visit.text(last.name) == text && last.arity == arity => last.end = end,
            _ => functions.push(Function { name, arity, kind, first_clause: clause, end }),
        }
    }
    for Function { name, kind, first_clause, end, .. } in functions {
        visit.define(name, kind).spanning(first_clause).ending_at(end);
    }
}
