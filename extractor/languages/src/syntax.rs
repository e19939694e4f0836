//! Short ways to a node's children.
//!
//! There is none to its parent or siblings: tree-sitter finds those by descending from the root,
//! which is quadratic over a deep file. [`Visit`](crate::visit::Visit) has the ancestors.

use std::iter;

use tree_sitter::Node;

pub(crate) trait Syntax<'tree> {
    /// The first child in a field.
    fn field(self, field: &str) -> Option<Node<'tree>>;
    /// Every named child in a field.
    fn fields(self, field: &str) -> Vec<Node<'tree>>;
    /// Every child, tokens too.
    fn all_children(self) -> impl Iterator<Item = Node<'tree>>;
    /// The named children, without comments.
    fn parts(self) -> impl Iterator<Item = Node<'tree>>;
    /// The first child of a kind, which may be a token such as `const`.
    fn child_of_kind(self, kind: &str) -> Option<Node<'tree>>;
}

impl<'tree> Syntax<'tree> for Node<'tree> {
    fn field(self, field: &str) -> Option<Node<'tree>> {
        self.child_by_field_name(field)
    }

    fn fields(self, field: &str) -> Vec<Node<'tree>> {
        self.children_by_field_name(field, &mut self.walk()).filter(Node::is_named).collect()
    }

    fn all_children(self) -> impl Iterator<Item = Node<'tree>> {
        let mut cursor = self.walk();
        let mut has_next = cursor.goto_first_child();
        iter::from_fn(move || {
            let child = has_next.then(|| cursor.node())?;
            has_next = cursor.goto_next_sibling();
            Some(child)
        })
    }

    fn parts(self) -> impl Iterator<Item = Node<'tree>> {
        self.all_children().filter(|child| child.is_named() && !child.is_extra())
    }

    fn child_of_kind(self, kind: &str) -> Option<Node<'tree>> {
        self.all_children().find(|child| child.kind() == kind)
    }
}
