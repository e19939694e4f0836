//! Builds the tree of a MathML equation from the tags and text of a page.

use super::css::Tag;
use crate::math::mathml;
use crate::tree::{MAX_NODES, Tree};

/// This limit bounds the recursion that writes the equation.
const MAX_DEPTH: usize = 100;

pub(super) struct Equation {
    /// The offset of the `math` tag in the source.
    pub(super) offset: usize,
    /// The open elements, starting with `math`.
    open: Vec<Tree>,
    node_count: usize,
    is_too_large: bool,
}

impl Equation {
    pub(super) fn starts_at(tag: &Tag) -> bool {
        local_name(&tag.name) == "math"
    }

    pub(super) fn new(offset: usize) -> Self {
        Self { offset, open: vec![Tree::default()], node_count: 0, is_too_large: false }
    }

    pub(super) fn start_element(&mut self, tag: Tag, is_empty: bool) {
        self.node_count += 1;
        self.is_too_large |= self.node_count > MAX_NODES || self.open.len() == MAX_DEPTH;
        if self.is_too_large {
            return;
        }
        let name = local_name(&tag.name).to_owned();
        self.open.push(Tree { name, attributes: tag.attributes, ..Tree::default() });
        if is_empty {
            self.close_from(self.open.len() - 1);
        }
    }

    /// Handles an end tag, and returns whether it ends the equation.
    pub(super) fn end_element(&mut self, name: &str) -> bool {
        let name = local_name(name);
        if let Some(depth) = self.open.iter().rposition(|tree| tree.name == name) {
            self.close_from(depth);
        }
        name == "math"
    }

    pub(super) fn add_text(&mut self, text: &str) {
        if let Some(tree) = self.open.last_mut() {
            tree.text.push_str(text);
        }
    }

    pub(super) fn into_line(mut self) -> String {
        self.close_from(1);
        mathml::linear_form(self.open.first().filter(|_| !self.is_too_large))
    }

    /// Closes the open elements at this depth and below, except for the root.
    fn close_from(&mut self, depth: usize) {
        while self.open.len() > depth.max(1)
            && let Some(closed) = self.open.pop()
            && let Some(parent) = self.open.last_mut()
        {
            parent.children.push(closed);
        }
    }
}

/// Books often give MathML a namespace prefix, as in `m:math`.
fn local_name(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name)
}
