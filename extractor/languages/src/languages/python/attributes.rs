//! Finds the attributes that a Python class sets in its constructor.

use tree_sitter::Node;

use crate::node_ext::NodeExt;
use crate::visit::Visit;

const CONSTRUCTORS: &[&str] = &["__attrs_post_init__", "__init__", "__new__", "__post_init__"];

/// The maximum number of syntax nodes between an assignment and its function.
const MAX_NESTING: usize = 32;

/// Defines each attribute of the instance among the targets of an assignment.
pub(super) fn define<'a>(visit: &mut Visit<'a>, target: Node<'a>) {
    let Some(instance) = instance_name(visit) else { return };
    let mut targets = vec![target];
    while let Some(target) = targets.pop() {
        match target.kind() {
            "attribute" => {
                if target.field("object").is_some_and(|object| visit.text(object) == instance)
                    && let Some(name) = target.field("attribute")
                {
                    visit.define_attribute(name).hoisted();
                }
            }
            "list_pattern" | "list_splat_pattern" | "pattern_list" | "tuple_pattern" => {
                let parts: Vec<_> = target.child_nodes().collect();
                targets.extend(parts.into_iter().rev());
            }
            _ => {}
        }
    }
}

/// Returns the name of the new instance, if the current node is in a constructor.
fn instance_name<'a>(visit: &Visit<'a>) -> Option<&'a str> {
    let constructor = visit.enclosing_name().filter(|name| CONSTRUCTORS.contains(name))?;
    let mut definitions = (1..=MAX_NESTING)
        .map_while(|levels| visit.ancestor(levels))
        .filter(|ancestor| matches!(ancestor.kind(), "class_definition" | "function_definition"));
    let function = definitions.next()?;
    definitions.next().filter(|owner| owner.kind() == "class_definition")?;
    // The first parameter of `__new__` is the class, and the instance is a local variable.
    if constructor == "__new__" {
        return Some("self");
    }
    let first = function.field("parameters")?.child_nodes().next()?;
    Some(visit.text(first.child_nodes().next().unwrap_or(first)))
}
