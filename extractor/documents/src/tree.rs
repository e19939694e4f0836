//! Holds a small piece of markup in memory, for equations and charts, whose parts are not written
//! in the order in which they are stored.

use xerj_input::{Element, Node, Result, Xml};

/// These limits keep one tree within about 100 MB.
pub(crate) const MAX_NODES: usize = 400_000;
const MAX_TEXT_BYTES: usize = 16 << 20;

/// An element with its content.
#[derive(Default)]
pub(crate) struct Tree {
    /// The name without its namespace prefix.
    pub(crate) name: String,
    pub(crate) attributes: Vec<(&'static str, String)>,
    /// The text directly inside the element.
    pub(crate) text: String,
    pub(crate) children: Vec<Tree>,
}

/// The amount that has been read into a tree.
#[derive(Default)]
struct TreeSize {
    nodes: usize,
    bytes: usize,
}

impl TreeSize {
    fn is_within_limits(&self) -> bool {
        self.nodes <= MAX_NODES && self.bytes <= MAX_TEXT_BYTES
    }
}

impl Tree {
    /// Reads `element` with the attributes that `kept` names, or returns `None` if it is too large.
    pub(crate) fn read(
        xml: &mut Xml<'_>,
        element: &Element,
        kept: &[&'static str],
    ) -> Result<Option<Self>> {
        let mut size = TreeSize::default();
        let tree = Self::read_counted(xml, element, kept, &mut size)?;
        Ok(size.is_within_limits().then_some(tree))
    }

    fn read_counted(
        xml: &mut Xml<'_>,
        element: &Element,
        kept: &[&'static str],
        size: &mut TreeSize,
    ) -> Result<Self> {
        let attributes =
            kept.iter().filter_map(|name| Some((*name, element.attribute(name)?.into_owned())));
        let mut tree = Self {
            name: element.name().to_owned(),
            attributes: attributes.collect(),
            ..Self::default()
        };
        size.nodes += 1;
        size.bytes += tree.name.len();
        size.bytes += tree.attributes.iter().map(|(_, value)| value.len()).sum::<usize>();
        while size.is_within_limits()
            && let Some(node) = xml.node(element)?
        {
            match node {
                Node::Text(text) => {
                    size.bytes += text.len();
                    tree.text.push_str(&text);
                }
                Node::Element(child) => {
                    tree.children.push(Self::read_counted(xml, &child, kept, size)?);
                }
            }
        }
        tree.children.shrink_to_fit();
        Ok(tree)
    }

    pub(crate) fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| *key == name).map(|(_, value)| value.as_str())
    }

    /// Returns the first child with this name.
    pub(crate) fn child(&self, name: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.name == name)
    }

    /// Returns the outermost elements with this name inside this one, in order.
    pub(crate) fn find_all(&self, name: &str) -> Vec<&Self> {
        let mut found = Vec::new();
        let mut pending: Vec<&Self> = self.children.iter().rev().collect();
        while let Some(tree) = pending.pop() {
            if tree.name == name {
                found.push(tree);
            } else {
                pending.extend(tree.children.iter().rev());
            }
        }
        found
    }
}
