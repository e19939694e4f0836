//! Finds definitions in Scala 2 and 3.

mod arguments;
mod declarations;
mod imports;
mod uses;
mod variables;

use tree_sitter::Node;

use crate::node_ext::NodeExt;
use crate::rule::Rule;
use crate::uses::Span;
use crate::visit::Visit;
use crate::{Language, SymbolKind};

pub(super) static LANGUAGE: Language =
    Language::new("scala", || tree_sitter_scala::LANGUAGE.into(), &[RULES])
        .uses(&[uses::RULES, imports::RULES, declarations::RULES, variables::RULES])
        .extensions(&["mill", "sbt", "sc", "scala"])
        .interpreters(&["amm", "scala", "scala-cli"]);

const RULES: &[Rule] = &[
    Rule::custom("class_definition", |visit| define_name_field(visit, SymbolKind::Class)),
    Rule::custom("trait_definition", |visit| define_name_field(visit, SymbolKind::Trait)),
    Rule::custom("object_definition", |visit| define_name_field(visit, SymbolKind::Object)),
    Rule::custom("package_object", |visit| define_name_field(visit, SymbolKind::Module)),
    Rule::custom("enum_definition", |visit| define_name_field(visit, SymbolKind::Enum)),
    Rule::custom("simple_enum_case", |visit| define_name_field(visit, SymbolKind::Variant)),
    Rule::custom("full_enum_case", |visit| define_name_field(visit, SymbolKind::Variant)),
    Rule::custom("type_definition", |visit| define_name_field(visit, SymbolKind::Type)),
    Rule::custom("given_definition", |visit| define_name_field(visit, SymbolKind::Instance)),
    Rule::custom("function_definition", |visit| define_name_field(visit, SymbolKind::Function)),
    Rule::custom("function_declaration", |visit| define_name_field(visit, SymbolKind::Function)),
    Rule::custom("val_declaration", |visit| define_name_field(visit, SymbolKind::Property)),
    Rule::custom("var_declaration", |visit| define_name_field(visit, SymbolKind::Property)),
    Rule::custom("val_definition", |visit| values(visit, SymbolKind::Constant)),
    Rule::custom("var_definition", |visit| values(visit, SymbolKind::Variable)),
    Rule::custom("class_parameters", constructor_properties),
];

fn define_name_field(visit: &mut Visit, kind: SymbolKind) {
    define_all(visit, visit.node().fields("name"), kind);
}

fn values(visit: &mut Visit, top_level_kind: SymbolKind) {
    let Some(pattern) = visit.field("pattern") else { return };
    let is_function = visit.field("value").is_some_and(|value| value.kind() == "lambda_expression");
    let kind = match visit.ancestor_kind(1) {
        _ if is_function => SymbolKind::Function,
        "compilation_unit" => top_level_kind,
        "enum_body" | "template_body" | "with_template_body" => SymbolKind::Property,
        _ => return,
    };
    let mut names = match pattern.kind() {
        "identifiers" | "tuple_pattern" => pattern.child_nodes().collect(),
        _ => vec![pattern],
    };
    for name in names.iter_mut().filter(|name| name.kind() == "typed_pattern") {
        *name = name.field("pattern").unwrap_or(*name);
    }
    names.retain(|name| name.kind().ends_with("identifier"));
    define_all(visit, names, kind);
}

/// Defines the constructor parameters that are properties. These are all parameters of a case
/// class, and those of other classes that are marked `val` or `var`.
fn constructor_properties(visit: &mut Visit) {
    let is_case = visit.parent().is_some_and(|class| {
        let mut head = class.all_children().take_while(|child| child.kind() != "class_parameters");
        head.any(|child| child.kind() == "case")
    });
    for parameter in visit.node().child_nodes() {
        let is_marked = parameter.all_children().any(|child| matches!(child.kind(), "val" | "var"));
        if let Some(name) = parameter.field("name").filter(|_| is_case || is_marked) {
            let text = visit.text(name).trim_matches('`');
            visit.define_text(text, SymbolKind::Property).spanning(parameter);
        }
    }
}

fn define_all(visit: &mut Visit, names: Vec<Node>, kind: SymbolKind) {
    let end = end_of_code(visit.node());
    for name in names {
        visit.define_text(visit.text(name).trim_matches('`'), kind).ending_at(end);
    }
}

/// Returns the end of the last token in `node` that is not a comment. A block without braces would
/// otherwise include the comments of the next definition.
fn end_of_code(mut node: Node) -> usize {
    while let Some(last) =
        node.all_children().filter(|child| !child.kind().ends_with("comment")).last()
    {
        node = last;
    }
    node.end_byte()
}

/// Returns the span of a name without its backticks.
fn name_span(visit: &Visit, name: Node) -> Span {
    visit.span_of(visit.text(name).trim_matches('`'))
}
