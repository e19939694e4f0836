//! Records the types that PHP code declares.

use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::First;
use crate::uses::{UseRule, Value};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::wrapper("named_type", First),
    UseRule::wrapper("optional_type", First),
    UseRule::custom("union_type", union),
    UseRule::custom("type_list", union),
    UseRule::custom("disjunctive_normal_form_type", union),
    UseRule::custom("intersection_type", |visit| {
        visit.evaluates_to(Value::intersection(visit.node().child_nodes()));
    }),
    UseRule::custom("primitive_type", |visit| {
        let value = match visit.text(visit.node()) {
            "static" => visit.implicit("static"),
            keyword => keyword_type(keyword).unwrap_or_default(),
        };
        visit.evaluates_to(value);
    }),
];

/// The built-in type of every value that has no members. The resolver leaves `null` out of unions,
/// which is what `Cart|false` needs too.
pub(super) const SCALAR: &str = "null";

fn union(visit: &mut Visit) {
    visit.evaluates_to(Value::either(visit.node().child_nodes()));
}

pub(super) fn array_of(element: Value) -> Value {
    Value::builtin_of("array", [element])
}

/// Returns the type that a keyword stands for, or `None` if the word is the name of a class.
pub(super) fn keyword_type(word: &str) -> Option<Value> {
    match word.to_ascii_lowercase().as_str() {
        "bool" | "boolean" | "double" | "false" | "float" | "int" | "integer" | "never"
        | "null" | "string" | "true" | "void" => Some(Value::Builtin(SCALAR)),
        "array" | "iterable" => Some(array_of(Value::Unknown)),
        "callable" | "mixed" | "object" => Some(Value::Unknown),
        _ => None,
    }
}
