//! Haskell. A function is one definition, from its signature to its last equation.

mod uses;

use std::collections::HashSet;

use tree_sitter::Node;

use super::code_end::code_end;
use crate::rule::Rule;
use crate::syntax::Syntax;
use crate::visit::Visit;
use crate::{Kind, Language};

pub(super) static LANGUAGE: Language =
    Language::new("haskell", || tree_sitter_haskell::LANGUAGE.into(), &[RULES])
        .uses(&[uses::RULES])
        .extensions(&["hs", "hs-boot", "hsc"])
        .interpreters(&["cabal", "runghc", "runhaskell", "stack"])
        .prepare(without_inner_tabs);

const RULES: &[Rule] = &[
    Rule::custom("header", module),
    Rule::custom("declarations", bindings),
    Rule::custom("class_declarations", bindings),
    Rule::custom("instance_declarations", bindings),
    Rule::custom("local_binds", bindings),
    Rule::custom("ERROR", bindings).outside_functions(),
    Rule::custom("data_type", |visit| named(visit, Kind::Type)),
    Rule::custom("newtype", |visit| named(visit, Kind::Type)),
    Rule::custom("type_synonym", |visit| named(visit, Kind::Type)),
    Rule::custom("type_family", |visit| named(visit, Kind::Type)),
    Rule::custom("data_family", |visit| named(visit, Kind::Type)),
    Rule::custom("class", |visit| named(visit, Kind::Trait)),
    Rule::custom("instance", instance),
    Rule::custom("data_constructor", constructor),
    Rule::custom("newtype_constructor", constructor),
    Rule::custom("gadt_constructor", constructor),
    Rule::custom("field", |visit| named(visit, Kind::Field)).having("name"),
    Rule::custom("signature", |visit| named(visit, Kind::Function)).under(&["foreign_import"]),
    Rule::leading("haddock"),
    Rule::leading("pragma"),
];

/// The grammar knows tabs only as indentation.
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
    let (outer, name) = visit.text(path).rsplit_once('.').unwrap_or(("", visit.text(path)));
    let end = visit.source().len();
    visit.define_text(name, Kind::Module).within(outer).ending_at(end);
}

/// The names that a declaration starts with: `f`, `(+)`, `f, g`, or the operator of `a + b`.
fn names(declaration: Node) -> Vec<Node> {
    let list = declaration.field("names").unwrap_or(declaration);
    let names = list.fields("name");
    if !names.is_empty() {
        return names;
    }
    let infix = declaration.child_of_kind("infix").filter(|_| declaration.kind() != "bind");
    Vec::from_iter(infix.unwrap_or(declaration).field("operator"))
}

fn bare<'a>(visit: &Visit<'a>, name: Node) -> &'a str {
    visit.text(name).trim_matches(['(', ')', '`', ' '])
}

fn named(visit: &mut Visit, kind: Kind) {
    let end = code_end(visit.node());
    for name in names(visit.node()) {
        visit.define_text(bare(visit, name), kind).ending_at(end);
    }
}

/// The fields of a record belong to its type, not to the constructor.
fn constructor(visit: &mut Visit) {
    let end = code_end(visit.node());
    for name in names(visit.field("constructor").unwrap_or(visit.node())) {
        visit.define_text(bare(visit, name), Kind::Variant).ending_at(end).leaf();
    }
}

/// The methods of an instance belong to the type that it is for.
fn instance(visit: &mut Visit) {
    let mut subject = visit.field("patterns").and_then(|types| types.parts().last());
    while let Some(outer) = subject.filter(|node| matches!(node.kind(), "apply" | "parens")) {
        subject = outer.parts().next();
    }
    let subject = subject.filter(|node| matches!(node.kind(), "name" | "qualified"));
    if let Some(name) = subject.or(visit.field("name")) {
        visit.container(visit.text(name.field("id").unwrap_or(name)));
    }
}

/// Neighbouring declarations of one name.
struct Binding<'a> {
    name: Node<'a>,
    first: Node<'a>,
    last: Node<'a>,
    is_function: bool,
}

fn bindings(visit: &mut Visit) {
    let list = visit.node();
    let mut bindings: Vec<Binding> = Vec::new();
    let mut with_equations = HashSet::new();
    for declaration in list.parts() {
        let names = match declaration.kind() {
            "bind" | "function" | "signature" => names(declaration),
            "pattern_synonym" => Vec::from_iter(synonym(declaration)),
            _ => continue,
        };
        for name in names {
            let text = bare(visit, name);
            if declaration.kind() != "signature" {
                with_equations.insert(text);
            }
            let is_function = is_function(declaration);
            match bindings.last_mut().filter(|last| bare(visit, last.name) == text) {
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
        let text = bare(visit, name);
        // A signature away from its equations adds nothing, but in a class it is the method.
        let is_stray = last.kind() == "signature" && with_equations.contains(text);
        let kind = if holds_methods {
            Kind::Function
        } else if is_stray || (list.kind() == "local_binds" && !is_function) {
            continue;
        } else if is_function {
            Kind::Function
        } else {
            Kind::Constant
        };
        let definition = visit.define_text(text, kind);
        definition.starting_at(first.start_byte()).ending_at(code_end(last));
    }
}

fn synonym(declaration: Node) -> Option<Node> {
    let mut head = declaration.parts().next()?.field("synonym")?;
    while let Some(inner) =
        ["function", "operator", "constructor"].iter().find_map(|f| head.field(f))
    {
        head = inner;
    }
    matches!(head.kind(), "constructor" | "constructor_operator" | "prefix_id").then_some(head)
}

/// Whether it takes arguments or is an action, as far as its form shows.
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
