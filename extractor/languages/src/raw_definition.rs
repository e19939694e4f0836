//! Defines a definition as a rule records it, before its nesting and line numbers are known.

use std::ops::Range;

use crate::SymbolKind;

/// The maximum length of a name. Anything longer is a misparsed expression. The limit also keeps
/// the total length of nested names from growing with the square of the file's size.
pub(crate) const MAX_NAME_BYTES: usize = 256;

/// A definition or a container that a rule has recorded.
pub(crate) struct RawDefinition {
    pub(crate) name: String,
    pub(crate) role: DefinitionRole,
    /// The byte offset of the name.
    pub(crate) name_at: usize,
    /// The byte range of the whole definition, without its preamble.
    pub(crate) bytes: Range<usize>,
    /// The dotted path that is written with the name, such as `A.B` for `A::B::f`.
    pub(crate) qualifier: String,
    /// Whether the definitions that start within `bytes` are members of this one.
    pub(crate) encloses: bool,
    pub(crate) container_source: ContainerSource,
}

/// The way in which the container path of a definition is formed.
#[derive(Clone, Copy)]
pub(crate) enum ContainerSource {
    /// The container is the path of the enclosing definition, followed by the qualifier.
    Enclosing,
    /// The container is the enclosing definition's own container, followed by the qualifier.
    Outer,
    /// The container is the qualifier alone.
    Qualifier,
}

/// Whether a recorded name is listed in the outline.
#[derive(Clone, Copy)]
pub(crate) enum DefinitionRole {
    /// The name is listed as a symbol of this kind.
    Symbol(SymbolKind),
    /// The name is an attribute that a constructor assigns. It is listed as a property, unless its
    /// class already has a member with that name.
    Attribute,
    /// The name is not listed, and only appears in the container path of its members.
    Container,
}

impl RawDefinition {
    /// Returns the kind of the symbol, or `None` for a container that is not listed.
    pub(crate) fn kind(&self) -> Option<SymbolKind> {
        match self.role {
            DefinitionRole::Symbol(kind) => Some(kind),
            DefinitionRole::Attribute => Some(SymbolKind::Property),
            DefinitionRole::Container => None,
        }
    }
}
