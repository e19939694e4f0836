//! Takes C++'s declarators apart into a name, a qualifier and the pointers around a type.

use tree_sitter::Node;

use crate::node_ext::NodeExt;
use crate::uses::Value;

/// Pointers that are nested deeper than this are not told apart.
const MAX_POINTERS: usize = 3;

pub(super) fn pointer_to(pointee: Value) -> Value {
    Value::builtin_of("pointer", [pointee])
}

/// The parts of a declarator such as `*Cart::find(int id)`.
#[derive(Default)]
pub(super) struct Declarator<'a> {
    pub(super) name: Option<Node<'a>>,
    /// The last qualifier of the name.
    pub(super) scope: Option<Node<'a>>,
    /// The node with the parameters, if a function is declared.
    pub(super) function: Option<Node<'a>>,
    /// The number of pointers and arrays around the declared type.
    pub(super) pointers: usize,
    is_function_pointer: bool,
}

impl<'a> Declarator<'a> {
    pub(super) fn of(mut next: Option<Node<'a>>) -> Self {
        let mut parts = Self::default();
        while let Some(node) = next {
            let kind = node.kind();
            next = match kind {
                "qualified_identifier" => {
                    parts.scope = node.field("scope");
                    node.fields("name").pop()
                }
                "template_function" | "template_method" | "template_type" => node.field("name"),
                _ if kind.ends_with("declarator") && kind != "structured_binding_declarator" => {
                    parts.add_layer(node);
                    inner_declarator(node)
                }
                _ => {
                    parts.name = Some(node);
                    None
                }
            };
        }
        parts
    }

    /// Notes what one of the nested declarators adds to the type.
    fn add_layer(&mut self, declarator: Node<'a>) {
        let kind = declarator.kind();
        if kind.contains("pointer") || kind.contains("array") {
            // In `(*name)(int)`, the parameters that were seen before belong to a variable's type.
            self.is_function_pointer |= self.function.take().is_some();
            self.pointers += 1;
        } else if kind.contains("function") {
            self.function = Some(declarator);
        }
    }

    /// Returns the type that the declarator derives from `base`. For a function it is the result.
    pub(super) fn applied_to(&self, base: Option<Node>) -> Value {
        let base = Value::from(base.filter(|_| !self.is_function_pointer));
        (0..self.pointers.min(MAX_POINTERS)).fold(base, |pointee, _| pointer_to(pointee))
    }
}

fn inner_declarator(declarator: Node<'_>) -> Option<Node<'_>> {
    let is_inner =
        |child: &Node| child.kind().ends_with("declarator") || child.kind().ends_with("identifier");
    declarator.field("declarator").or_else(|| declarator.child_nodes().find(is_inner))
}
