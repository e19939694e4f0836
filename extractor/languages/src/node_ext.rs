//! Adds convenient child accessors to tree-sitter's `Node`.
//!
//! There are deliberately no accessors for parents or siblings. Tree-sitter finds those by
//! descending from the root, which takes quadratic time in a deeply nested file. Use the ancestors
//! in [`Visit`](crate::visit::Visit) instead.

use std::iter;

use tree_sitter::Node;

/// Child accessors that do not need a `TreeCursor` argument.
pub(crate) trait NodeExt<'tree> {
    /// Returns the first child in a field.
    fn field(self, field: &str) -> Option<Node<'tree>>;
    /// Returns every named child in a field.
    fn fields(self, field: &str) -> Vec<Node<'tree>>;
    /// Iterates over all children, including anonymous tokens and comments.
    fn all_children(self) -> impl Iterator<Item = Node<'tree>>;
    /// Iterates over the named children, skipping extras such as comments.
    fn child_nodes(self) -> impl Iterator<Item = Node<'tree>>;
    /// Returns the named children of the first child in a field, such as the items of a list.
    fn items(self, field: &str) -> Vec<Node<'tree>>;
    /// Returns the named children of the first child of a kind, for a list that is not in a field.
    fn items_in(self, kind: &str) -> Vec<Node<'tree>>;
    /// Returns the first named child, skipping extras such as comments.
    fn first_child(self) -> Option<Node<'tree>>;
    /// Returns the first child of the given kind, which may be an anonymous token such as `const`.
    fn child_of_kind(self, kind: &str) -> Option<Node<'tree>>;
}

impl<'tree> NodeExt<'tree> for Node<'tree> {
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

    fn child_nodes(self) -> impl Iterator<Item = Node<'tree>> {
        self.all_children().filter(|child| child.is_named() && !child.is_extra())
    }

    fn items(self, field: &str) -> Vec<Node<'tree>> {
        self.field(field).into_iter().flat_map(NodeExt::child_nodes).collect()
    }

    fn items_in(self, kind: &str) -> Vec<Node<'tree>> {
        self.child_of_kind(kind).into_iter().flat_map(NodeExt::child_nodes).collect()
    }

    fn first_child(self) -> Option<Node<'tree>> {
        self.child_nodes().next()
    }

    fn child_of_kind(self, kind: &str) -> Option<Node<'tree>> {
        self.all_children().find(|child| child.kind() == kind)
    }
}
