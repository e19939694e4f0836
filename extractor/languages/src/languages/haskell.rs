//! Finds definitions in Haskell. A function is one definition that spans from its signature to its
//! last equation.

mod uses;

use std::collections::HashSet;

use tree_sitter::Node;

use super::code_end::code_end;
use crate::node_ext::NodeExt;
use crate::rule::Rule;
use crate::visit::Visit;
use crate::{Language, SymbolKind};

pub(super) static LANGUAGE: Language =
    Language::new("haskell", || tree_sitter_haskell::LANGUAGE.into(), &[RULES])
        .uses(&[uses::RULES])
        .extensions(&["hs", "hs-boot", "hsc"])
        .interpreters(&["cabal", "runghc", "runhaskell", "stack"])
        .preprocessor(without_inner_tabs);

const RULES: &[Rule] = &[
    Rule::custom("header", module),
    Rule::custom("declarations", bindings),
    Rule::custom("class_declarations", bindings),
    Rule::custom("instance_declarations", bindings),
    Rule::custom("local_binds", bindings),
    Rule::custom("ERROR", bindings).outside_functions(),
    Rule::custom("data_type", |visit| define_names(visit, SymbolKind::Type)),
    Rule::custom("newtype", |visit| define_names(visit, SymbolKind::Type)),
    Rule::custom("type_synonym", |visit| define_names(visit, SymbolKind::Type)),
    Rule::custom("type_family", |visit| define_names(visit, SymbolKind::Type)),
    Rule::custom("data_family", |visit| define_names(visit, SymbolKind::Type)),
    Rule::custom("class", |visit| define_names(visit, SymbolKind::Trait)),
    Rule::custom("instance", instance),
    Rule::custom("data_constructor", constructor),
    Rule::custom("newtype_constructor", constructor),
    Rule::custom("gadt_constructor", constructor),
    Rule::custom("field", |visit| define_names(visit, SymbolKind::Field)).with_field("name"),
    Rule::custom("signature", |visit| define_names(visit, SymbolKind::Function))
        .with_parent(&["foreign_import"]),
    Rule::preamble("haddock"),
    Rule::preamble("pragma"),
];

/// Replaces the tabs within lines by spaces, because the grammar only accepts tabs as indentation.
fn without_inner_tabs(text: &str) -> Option<String> {
    text.contains('\t').then(|| {
        let mut spaced = String::with_capacity(text.len());
        for line in text.split_inclusive('\n') {
            let code = line.trim_start_matches([' ', '\t']);
            spaced.push_str(&line[..line.len() - code.len()]);
            spaced.push_str(&code.replace('\t', " "));
        }
        spaced
    })
}

fn module(visit: &mut Visit) {
    let Some(path) = visit.field("module") else { return };
    let (qualifier, name) = visit.text(path).rsplit_once('.').unwrap_or(("", visit.text(path)));
    let end = visit.source().len();
    visit.define_text(name, SymbolKind::Module).qualified_by(qualifier).ending_at(end);
}

/// Returns the names that a declaration declares: `f`, `(+)`, `f, g`, or the operator in `a + b`.
fn names(declaration: Node) -> Vec<Node> {
    let list = declaration.field("names").unwrap_or(declaration);
    let names = list.fields("name");
    if !names.is_empty() {
        return names;
    }
    let infix = declaration.child_of_kind("infix").filter(|_| declaration.kind() != "bind");
    Vec::from_iter(infix.unwrap_or(declaration).field("operator"))
}

fn unquoted<'a>(visit: &Visit<'a>, name: Node) -> &'a str {
    visit.text(name).trim_matches(['(', ')', '`', ' '])
}

fn define_names(visit: &mut Visit, kind: SymbolKind) {
    let end = code_end(visit.node());
    for name in names(visit.node()) {
        visit.define_text(unquoted(visit, name), kind).ending_at(end);
    }
}

/// Defines a data constructor. It has no members, because the fields of a record belong to the
/// type.
fn constructor(visit: &mut Visit) {
    let end = code_end(visit.node());
    for name in names(visit.field("constructor").unwrap_or(visit.node())) {
        visit
            .define_text(unquoted(visit, name), SymbolKind::Variant)
            .ending_at(end)
            .without_members();
    }
}

/// Makes the type of an `instance` declaration the container of its methods.
fn instance(visit: &mut Visit) {
    let mut subject = visit.field("patterns").and_then(|types| types.child_nodes().last());
    while let Some(outer) = subject.filter(|node| matches!(node.kind(), "apply" | "parens")) {
        subject = outer.child_nodes().next();
    }
    let subject = subject.filter(|node| matches!(node.kind(), "name" | "qualified"));
    if let Some(name) = subject.or(visit.field("name")) {
        visit.add_container(visit.text(name.field("id").unwrap_or(name)));
    }
}

/// A run of consecutive declarations of the same name.
struct Binding<'a> {
    name: Node<'a>,
    first: Node<'a>,
    last: Node<'a>,
    is_function: bool,
}

/// Defines the functions and constants in a list of declarations.
fn bindings(visit: &mut Visit) {
    let list = visit.node();
    let mut bindings: Vec<Binding> = Vec::new();
    let mut with_equations = HashSet::new();
    for declaration in list.child_nodes() {
        let names = match declaration.kind() {
            "bind" | "function" | "signature" => names(declaration),
            "pattern_synonym" => Vec::from_iter(synonym(declaration)),
            _ => continue,
        };
        for name in names {
            let text = unquoted(visit, name);
            if declaration.kind() != "signature" {
                with_equations.insert(text);
            }
            let is_function = is_function(declaration);
            match bindings.last_mut().filter(|last| unquoted(visit, last.name) == text) {
                Some(binding) => {
                    binding.last = declaration;
                    binding.is_function |= is_function;
                }
                None => {
                    bindings.push(Binding {
                        name,
                        first: declaration,
                        last: declaration,
                        is_function,
                    });
                }
            }
        }
    }
    let holds_methods = matches!(list.kind(), "class_declarations" | "instance_declarations");
    for Binding { name, first, last, is_function } in bindings {
        let text = unquoted(visit, name);
        // A signature that is separated from its equations is redundant. In a class, however, the
        // signature is what defines the method.
        let is_detached_signature = last.kind() == "signature" && with_equations.contains(text);
        let kind = if holds_methods {
            SymbolKind::Function
        } else if is_detached_signature || (list.kind() == "local_binds" && !is_function) {
            continue;
        } else if is_function {
            SymbolKind::Function
        } else {
            SymbolKind::Constant
        };
        let definition = visit.define_text(text, kind);
        definition.starting_at(first.start_byte()).ending_at(code_end(last));
    }
}

/// Returns the name that a pattern synonym declares.
fn synonym(declaration: Node) -> Option<Node> {
    let mut head = declaration.child_nodes().next()?.field("synonym")?;
    while let Some(inner) =
        ["function", "operator", "constructor"].iter().find_map(|field| head.field(field))
    {
        head = inner;
    }
    matches!(head.kind(), "constructor" | "constructor_operator" | "prefix_id").then_some(head)
}

/// Returns whether the syntax shows that a declaration takes arguments or is a `do` action.
fn is_function(declaration: Node) -> bool {
    let body = declaration.field("match").and_then(|body| body.field("expression"));
    declaration.kind() == "function"
        || declaration.field("type").or(body).is_some_and(|shape| {
            matches!(
                shape.kind(),
                "context" | "do" | "forall" | "function" | "lambda" | "lambda_case"
            )
        })
}
