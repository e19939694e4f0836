//! Defines [`Visit`], through which a rule inspects a node and records definitions.
//!
//! The methods that record uses are in `uses/record.rs`.

use std::ops::Range;

use tree_sitter::Node;

use crate::language::Region;
use crate::raw_definition::{ContainerSource, DefinitionRole, MAX_NAME_BYTES, RawDefinition};
use crate::raw_outline::RawOutline;
use crate::scopes::Scopes;
use crate::{Language, SymbolKind};

/// The context that a rule receives: the current node, its ancestors, and everything recorded so
/// far. All offsets are byte offsets into [`Visit::source`].
pub(crate) struct Visit<'a> {
    pub(crate) source: &'a str,
    pub(crate) node: Node<'a>,
    pub(crate) ancestors: Vec<Node<'a>>,
    pub(crate) scopes: Scopes,
    pub(crate) findings: RawOutline,
    /// Definition rules skip the nodes that start before this offset.
    pub(crate) definitions_from: usize,
    /// Use rules skip the nodes that start before this offset.
    pub(crate) uses_from: usize,
}

impl<'a> Visit<'a> {
    pub(crate) fn node(&self) -> Node<'a> {
        self.node
    }

    /// Returns the current node's first child in `field`.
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

    /// Returns an ancestor in constant time. Level 1 is the parent and level 2 is the grandparent.
    pub(crate) fn ancestor(&self, levels: usize) -> Option<Node<'a>> {
        self.ancestors.get(self.ancestors.len().checked_sub(levels)?).copied()
    }

    /// Returns the kind of an [ancestor](Self::ancestor), or an empty string above the root.
    pub(crate) fn ancestor_kind(&self, levels: usize) -> &'a str {
        self.ancestor(levels).map_or("", |ancestor| ancestor.kind())
    }

    /// Returns the nearest ancestor that has one of these kinds. Only the closest ancestors are
    /// examined, so that a deeply nested file does not take quadratic time.
    pub(crate) fn nearest_ancestor(&self, kinds: &[&str]) -> Option<Node<'a>> {
        self.nearest_level(kinds).and_then(|levels| self.ancestor(levels))
    }

    /// Returns the level of the [nearest ancestor](Self::nearest_ancestor).
    pub(crate) fn nearest_level(&self, kinds: &[&str]) -> Option<usize> {
        const MAX_LEVELS: usize = 48;
        (1..=MAX_LEVELS.min(self.ancestors.len()))
            .find(|&levels| kinds.contains(&self.ancestor_kind(levels)))
    }

    /// Returns whether the node is inside a function or a [local scope](Self::mark_local), with no
    /// type definition in between.
    pub(crate) fn is_local(&self) -> bool {
        self.scopes.is_local()
    }

    /// Returns the kind of the innermost definition around the node.
    pub(crate) fn enclosing_kind(&self) -> Option<SymbolKind> {
        self.findings.entries.get(self.scopes.definition()?)?.kind()
    }

    /// Returns the name of the innermost definition around the node.
    pub(crate) fn enclosing_name(&self) -> Option<&str> {
        Some(&self.findings.entries.get(self.scopes.definition()?)?.name)
    }

    /// Records that the current node defines the text of `name`. By default, the definition spans
    /// the node and contains every definition that starts inside it.
    pub(crate) fn define(&mut self, name: Node, kind: SymbolKind) -> DefinitionBuilder<'_> {
        self.define_at(self.text(name), name.start_byte(), kind)
    }

    /// Records a definition whose name is not exactly the text of a node. The offset `at` decides
    /// the line that is reported for the name.
    pub(crate) fn define_at(
        &mut self,
        name: &str,
        at: usize,
        kind: SymbolKind,
    ) -> DefinitionBuilder<'_> {
        self.record(name, at, DefinitionRole::Symbol(kind))
    }

    /// Records that a constructor assigns the attribute `name`, which may be its definition.
    pub(crate) fn define_attribute(&mut self, name: Node) -> DefinitionBuilder<'_> {
        self.record(self.text(name), name.start_byte(), DefinitionRole::Attribute).without_members()
    }

    /// Makes `name` the container of the definitions inside the node, without defining a symbol. A
    /// Rust `impl` block is an example.
    pub(crate) fn add_container(&mut self, name: &str) -> DefinitionBuilder<'_> {
        self.record(name, self.node.start_byte(), DefinitionRole::Container)
    }

    /// Marks `bytes` as a local scope, like the body of a function.
    pub(crate) fn mark_local(&mut self, bytes: Range<usize>) {
        self.scopes.add_local(bytes);
    }

    /// Marks `bytes` as preamble, which belongs to the definition that starts directly below.
    pub(crate) fn mark_preamble(&mut self, bytes: Range<usize>) {
        self.findings.preamble_ranges.push(bytes);
    }

    /// Queues `bytes` to be parsed separately as `language`.
    pub(crate) fn parse_region(&mut self, language: &'static Language, bytes: Range<usize>) {
        self.findings.regions.push(Region { language, bytes });
    }

    /// Prevents definition rules from running on the node's descendants.
    pub(crate) fn skip_children(&mut self) {
        self.definitions_from = self.node.end_byte();
    }

    fn record(&mut self, name: &str, at: usize, role: DefinitionRole) -> DefinitionBuilder<'_> {
        // The `r#` prefix of a Rust raw identifier is not part of the name.
        let name = name.strip_prefix("r#").unwrap_or(name);
        if name.len() > MAX_NAME_BYTES || name.trim().is_empty() || name.contains('\n') {
            return DefinitionBuilder(None);
        }
        self.findings.entries.push(RawDefinition {
            name: name.trim().to_owned(),
            role,
            name_at: at,
            bytes: self.node.byte_range(),
            qualifier: String::new(),
            encloses: true,
            container_source: ContainerSource::Enclosing,
        });
        DefinitionBuilder(self.findings.entries.last_mut())
    }
}

/// Adjusts a definition that has just been recorded. If the name was rejected as malformed, the
/// methods do nothing.
pub(crate) struct DefinitionBuilder<'a>(Option<&'a mut RawDefinition>);

impl DefinitionBuilder<'_> {
    /// Appends a dotted qualifier to the definition's container, such as `A.B` for `A::B::f`.
    pub(crate) fn qualified_by(self, qualifier: &str) -> Self {
        if qualifier.len() > MAX_NAME_BYTES {
            return self;
        }
        self.with(|entry| qualifier.clone_into(&mut entry.qualifier))
    }

    /// Uses a non-empty dotted qualifier as the whole container, regardless of the enclosing
    /// definitions.
    pub(crate) fn qualified_from_root(self, qualifier: &str) -> Self {
        if qualifier.is_empty() {
            return self;
        }
        self.qualified_by(qualifier)
            .with(|entry| entry.container_source = ContainerSource::Qualifier)
    }

    /// Moves the definition up to the container of the enclosing definition. For example, a
    /// property that a constructor parameter declares belongs to the class.
    pub(crate) fn hoisted(self) -> Self {
        self.with(|entry| entry.container_source = ContainerSource::Outer)
    }

    /// Makes the definition span `node` instead of the current node.
    pub(crate) fn spanning(self, node: Node) -> Self {
        self.with(|entry| entry.bytes = node.byte_range())
    }

    pub(crate) fn starting_at(self, byte: usize) -> Self {
        self.with(|entry| entry.bytes.start = byte)
    }

    /// Sets the end of the definition. A definition that ends beyond its node, as `package Name;`
    /// does, contains the definitions that follow it.
    pub(crate) fn ending_at(self, byte: usize) -> Self {
        self.with(|entry| entry.bytes.end = byte)
    }

    /// Prevents the definition from containing others, even those that lie within its span.
    pub(crate) fn without_members(self) -> Self {
        self.with(|entry| entry.encloses = false)
    }

    fn with(mut self, change: impl FnOnce(&mut RawDefinition)) -> Self {
        if let Some(entry) = &mut self.0 {
            change(entry);
        }
        self
    }
}
