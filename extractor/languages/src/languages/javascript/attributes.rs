//! Finds the properties that a JavaScript or TypeScript constructor sets on `this`.

use tree_sitter::Node;

use crate::SymbolKind;
use crate::visit::Visit;

/// The maximum number of syntax nodes between an assignment and its function.
const MAX_NESTING: usize = 32;

/// The two ways to write a constructor.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Constructor {
    /// The `constructor` method, whose properties belong to the class around it.
    Method,
    /// A function with a capitalised name, which is itself the class.
    Function,
}

/// Defines `name` in `this.name = …`, and returns whether the assignment is in a constructor.
/// `value_kind` is set if the value is a function or a class.
pub(super) fn define(visit: &mut Visit, name: Node, value_kind: Option<SymbolKind>) -> bool {
    let Some(constructor) = enclosing_constructor(visit) else { return false };
    let definition = match value_kind {
        Some(kind) => visit.define(name, kind),
        None => visit.define_attribute(name),
    };
    if constructor == Constructor::Method {
        definition.hoisted();
    }
    true
}

fn enclosing_constructor(visit: &Visit) -> Option<Constructor> {
    let name = visit.enclosing_name()?;
    if name != "constructor" && !name.starts_with(char::is_uppercase) {
        return None;
    }
    let is_function = |levels: &usize| {
        let kind = visit.ancestor_kind(*levels);
        kind.contains("function") || matches!(kind, "class_body" | "method_definition")
    };
    let levels = (1..=MAX_NESTING).find(is_function)?;
    let parent = visit.ancestor_kind(levels + 1);
    match (visit.ancestor_kind(levels), parent) {
        ("method_definition", "class_body") if name == "constructor" => Some(Constructor::Method),
        ("function_declaration", _)
        | ("function_expression", "assignment_expression" | "variable_declarator") => {
            let is_defined = visit.enclosing_kind() == Some(SymbolKind::Function);
            (is_defined && name != "constructor").then_some(Constructor::Function)
        }
        _ => None,
    }
}
