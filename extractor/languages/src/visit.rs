//! What a rule can see and do at one node. Offsets are bytes of [`Visit::source`].

use std::ops::Range;

use tree_sitter::Node;

use crate::findings::{Entry, Findings, Owner, Role};
use crate::language::Region;
use crate::scopes::Scopes;
use crate::{Kind, Language};

/// Anything longer is a misparsed expression. The bound also keeps nested names from adding up to
/// the square of the file's size.
pub(crate) const MAX_NAME_BYTES: usize = 256;

pub(crate) struct Visit<'a> {
    pub(crate) source: &'a str,
    pub(crate) node: Node<'a>,
    pub(crate) ancestors: Vec<Node<'a>>,
    pub(crate) scopes: Scopes,
    pub(crate) findings: Findings,
    /// What starts before these bytes is passed over by the rules for definitions, and for uses.
    pub(crate) definitions_from: usize,
    pub(crate) uses_from: usize,
}

impl<'a> Visit<'a> {
    pub(crate) fn node(&self) -> Node<'a> {
        self.node
    }

    /// The first child in one of the node's fields.
    pub(crate) fn field(&self, field: &str) -> Option<Node<'a>> {
        self.node.child_by_field_name(field)
    }

    pub(crate) fn source(&self) -> &'a str {
        self.source
    }

    pub(crate) fn text(&self, node: Node) -> &'a str {
        self.source.get(node.byte_range()).unwrap_or_default()
    }

    pub(crate) fn parent(&self) -> Option<Node<'a>> {
        self.ancestor(1)
    }

    /// The parent at 1, the grandparent at 2, and so on, in constant time.
    pub(crate) fn ancestor(&self, levels: usize) -> Option<Node<'a>> {
        self.ancestors.get(self.ancestors.len().checked_sub(levels)?).copied()
    }

    /// The kind of [`Self::ancestor`], or nothing above the root.
    pub(crate) fn ancestor_kind(&self, levels: usize) -> &'a str {
        self.ancestor(levels).map_or("", |ancestor| ancestor.kind())
    }

    /// Whether the node is in a function or a [local](Self::local) range, with no type in between.
    pub(crate) fn is_local(&self) -> bool {
        self.scopes.is_local()
    }

    /// The kind of the innermost definition around the node.
    pub(crate) fn enclosing_kind(&self) -> Option<Kind> {
        self.findings.entries.get(self.scopes.definition()?)?.kind()
    }

    /// The name of the innermost definition around the node.
    pub(crate) fn enclosing_name(&self) -> Option<&str> {
        Some(&self.findings.entries.get(self.scopes.definition()?)?.name)
    }

    /// Records that the node defines the text of `name`. What starts inside the node is contained
    /// in the definition, unless the result is told otherwise.
    pub(crate) fn define(&mut self, name: Node, kind: Kind) -> Definition<'_> {
        self.define_as(self.text(name), name.start_byte(), kind)
    }

    /// Like [`Self::define`], for a name that is not exactly a node's text and is cited `at`.
    pub(crate) fn define_as(&mut self, name: &str, at: usize, kind: Kind) -> Definition<'_> {
        self.record(name, at, Role::Symbol(kind))
    }

    /// Makes `name` the container of what is in the node without defining it, as a Rust `impl` does.
    pub(crate) fn container(&mut self, name: &str) -> Definition<'_> {
        self.record(name, self.node.start_byte(), Role::Container)
    }

    /// Makes the variables in `bytes` local.
    pub(crate) fn local(&mut self, bytes: Range<usize>) {
        self.scopes.add_local(bytes);
    }

    /// Makes `bytes` part of a definition that starts directly below, as a comment is.
    pub(crate) fn leading(&mut self, bytes: Range<usize>) {
        self.findings.leading.push(bytes);
    }

    /// Has `bytes` parsed again, by themselves, as `language`.
    pub(crate) fn embed(&mut self, language: &'static Language, bytes: Range<usize>) {
        self.findings.regions.push(Region { language, bytes });
    }

    /// Keeps the rules for definitions out of the node.
    pub(crate) fn skip_children(&mut self) {
        self.definitions_from = self.node.end_byte();
    }

    fn record(&mut self, name: &str, at: usize, role: Role) -> Definition<'_> {
        // Rust's escape for a keyword is no part of the name, whichever rule found it.
        let name = name.strip_prefix("r#").unwrap_or(name);
        if name.len() > MAX_NAME_BYTES || name.trim().is_empty() || name.contains('\n') {
            return Definition(None);
        }
        self.findings.entries.push(Entry {
            name: name.trim().to_owned(),
            role,
            name_at: at,
            bytes: self.node.byte_range(),
            qualifier: String::new(),
            encloses: true,
            owner: Owner::Enclosing,
        });
        Definition(self.findings.entries.last_mut())
    }
}

/// A definition just recorded, which can still be adjusted.
pub(crate) struct Definition<'a>(Option<&'a mut Entry>);

impl Definition<'_> {
    /// Adds to its container the dotted path written with its name: `A.B` for `A::B::f`.
    pub(crate) fn within(self, qualifier: &str) -> Self {
        if qualifier.len() > MAX_NAME_BYTES {
            return self;
        }
        self.with(|entry| qualifier.clone_into(&mut entry.qualifier))
    }

    /// Like [`Self::within`], for a path that starts at the top wherever it is written.
    pub(crate) fn within_absolute(self, qualifier: &str) -> Self {
        if qualifier.is_empty() {
            return self;
        }
        self.within(qualifier).with(|entry| entry.owner = Owner::Qualifier)
    }

    /// It shares the container of the definition around it, as a property that a constructor's
    /// parameter declares does.
    pub(crate) fn promoted(self) -> Self {
        self.with(|entry| entry.owner = Owner::Outer)
    }

    /// It covers `node` instead of the node being visited.
    pub(crate) fn spanning(self, node: Node) -> Self {
        self.with(|entry| entry.bytes = node.byte_range())
    }

    pub(crate) fn starting_at(self, byte: usize) -> Self {
        self.with(|entry| entry.bytes.start = byte)
    }

    /// It may end past its node, as `package Name;` does, and then contains what follows.
    pub(crate) fn ending_at(self, byte: usize) -> Self {
        self.with(|entry| entry.bytes.end = byte)
    }

    /// It contains nothing, whatever is defined inside its text.
    pub(crate) fn leaf(self) -> Self {
        self.with(|entry| entry.encloses = false)
    }

    fn with(mut self, change: impl FnOnce(&mut Entry)) -> Self {
        if let Some(entry) = &mut self.0 {
            change(entry);
        }
        self
    }
}
