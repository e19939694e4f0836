//! Describes the types in Python's annotations, including those that are written as strings.

use std::ops::Range;

use tree_sitter::Node;
use xerj_proto::uses::{Operator, UseRole};

use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::{First, Last};
use crate::uses::{Lookup, Span, UseRule, Value};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::wrapper("type", First),
    UseRule::member("member_type", First, Last),
    UseRule::custom("union_type", |visit| {
        visit.evaluates_to(Value::either(visit.node().child_nodes()))
    }),
    UseRule::custom("binary_operator", |visit| {
        if visit.node().child_of_kind("|").is_some() {
            visit.evaluates_to(Value::either(visit.node().child_nodes()));
        }
    }),
    UseRule::custom("generic_type", |visit| {
        let arguments = visit.node().items_in("type_parameter");
        generic(visit, visit.node().first_child(), arguments);
    }),
    UseRule::custom("subscript", subscript),
    UseRule::custom("string", quoted_type),
];

/// The maximum length of a type in quotes. It bounds the recursion that parses one.
const MAX_QUOTED_BYTES: usize = 200;
/// The maximum number of levels between a part of an annotation and the annotation itself.
const MAX_ANNOTATION_LEVELS: usize = 7;

/// Handles `value[index]`, which is a generic type if it is in an annotation or names a class.
fn subscript(visit: &mut Visit) {
    let Some(base) = visit.field("value") else { return };
    let arguments = visit.node().fields("subscript");
    if is_generic_type(visit, base) {
        return generic(visit, Some(base), arguments);
    }
    let value = Value::from(base);
    let position = arguments.first().and_then(|index| visit.text(*index).parse().ok());
    let is_slice = arguments.iter().any(|index| index.kind() == "slice");
    visit.evaluates_to(match position {
        Some(position) => value.item(position),
        None => value.apply_if(!is_slice, Operator::Index),
    });
}

/// Returns whether the current subscript of `base` is likely to be a type rather than an element.
fn is_generic_type(visit: &Visit, base: Node) -> bool {
    let name = visit.text(base.field("attribute").unwrap_or(base));
    let is_camel_case = name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase);
    let is_class = is_camel_case && base.kind() != "subscript";
    let is_container_name = matches!(
        name,
        "defaultdict" | "deque" | "dict" | "frozenset" | "list" | "set" | "tuple" | "type"
    );
    // In a function, such a name may be a variable.
    let is_container = is_container_name && !visit.is_local();
    let is_base_class = visit.ancestor_kind(2) == "class_definition";
    is_class || is_container || is_base_class || is_in_annotation(visit)
}

fn is_in_annotation(visit: &Visit) -> bool {
    let mut kinds = (1..=MAX_ANNOTATION_LEVELS).map(|levels| visit.ancestor_kind(levels));
    kinds.find(|kind| !matches!(*kind, "subscript" | "binary_operator" | "list")) == Some("type")
}

fn generic(visit: &mut Visit, base: Option<Node>, arguments: Vec<Node>) {
    let Some(base) = base else { return };
    let name = visit.text(base.field("attribute").unwrap_or(base));
    let value = match &arguments[..] {
        &[parameters, result] if name == "Callable" => {
            let list = parameters.child_of_kind("list").unwrap_or(parameters);
            Value::function(list.child_nodes(), result)
        }
        [element, rest] if visit.text(*rest) == "..." => Value::builtin_of("Sequence", [*element]),
        _ => generic_type(name, base.into(), arguments.into_iter().map(Value::from).collect()),
    };
    visit.evaluates_to(value);
}

/// Returns the type `base[arguments]`, where `name` is the last name in `base`.
fn generic_type(name: &str, base: Value, arguments: Vec<Value>) -> Value {
    match name {
        "Annotated" | "ClassVar" | "Final" | "Optional" | "Mapped" => {
            arguments.into_iter().next().into()
        }
        "Union" => Value::either(arguments),
        "Type" | "type" => Value::builtin_of("type", arguments),
        "Tuple" | "tuple" => Value::builtin_of("tuple", arguments),
        _ => base.with_arguments(arguments),
    }
}

/// Handles a forward reference, such as `"list[Cart] | None"`.
fn quoted_type(visit: &mut Visit) {
    let is_bound = visit.parent().is_some_and(|parent| visit.text(parent).starts_with("bound="));
    if !is_bound && !is_in_annotation(visit) {
        return;
    }
    match visit.node().child_of_kind("string_content") {
        _ if is_plain_text(visit) => visit.evaluates_to(Value::literal("string")),
        Some(content) if content.byte_range().len() <= MAX_QUOTED_BYTES => {
            let quoted = parse_quoted(visit, content.byte_range());
            visit.evaluates_to(quoted);
        }
        _ => {}
    }
}

/// Returns whether the current string is an argument of `Literal` or `Annotated`, and so is not a
/// type.
fn is_plain_text(visit: &Visit) -> bool {
    /// A `type` node and a list of arguments may lie between the string and the generic type.
    const MAX_LEVELS: usize = 3;
    let ancestors = (1..=MAX_LEVELS).filter_map(|levels| visit.ancestor(levels));
    let mut generics =
        ancestors.filter(|ancestor| matches!(ancestor.kind(), "generic_type" | "subscript"));
    generics.any(|generic| {
        let name = visit.text(generic).split('[').next().unwrap_or_default();
        name.ends_with("Literal") || name.ends_with("Annotated")
    })
}

/// Splits `bytes` at each `separator` that is outside square brackets.
fn split(source: &str, bytes: Range<usize>, separator: u8) -> Vec<Range<usize>> {
    let mut parts = Vec::new();
    let mut depth = 0;
    let mut start = bytes.start;
    for at in bytes.clone() {
        match source.as_bytes()[at] {
            b'[' => depth += 1,
            b']' => depth -= 1,
            byte if byte == separator && depth == 0 => {
                parts.push(start..at);
                start = at + 1;
            }
            _ => {}
        }
    }
    parts.push(start..bytes.end);
    parts
}

/// Records the uses in the text of a quoted type, and returns that type.
fn parse_quoted(visit: &mut Visit, bytes: Range<usize>) -> Value {
    let source = visit.source();
    let alternatives = split(source, bytes, b'|').into_iter().map(|bytes| {
        let text = source[bytes.clone()].trim();
        let start = bytes.end - source[bytes].trim_start().len();
        let path = text.split('[').next().unwrap_or(text);
        let base = record_path(visit, start..start + path.len());
        if !text.ends_with(']') || path.len() == text.len() {
            return base;
        }
        let arguments = split(source, start + path.len() + 1..start + text.len() - 1, b',');
        let arguments =
            arguments.into_iter().map(|argument| parse_quoted(visit, argument)).collect();
        generic_type(path.rsplit('.').next().unwrap_or(path), base, arguments)
    });
    Value::either(alternatives.collect::<Vec<_>>())
}

/// Records the uses in a dotted name, and returns the type that it names.
fn record_path(visit: &mut Visit, bytes: Range<usize>) -> Value {
    let path = &visit.source()[bytes.clone()];
    if path == "None" {
        return Value::Builtin("null");
    }
    if !path.chars().all(|character| character.is_alphanumeric() || "._".contains(character)) {
        return Value::Unknown;
    }
    let mut previous: Option<Span> = None;
    for name in split(visit.source(), bytes, b'.') {
        let lookup = previous.map_or(Lookup::Scopes, Lookup::MemberOf);
        visit.record_use(name.clone(), UseRole::Other, lookup);
        previous = Some(name.into());
    }
    previous.into()
}
