//! The statements that a file makes about its definitions.

use crate::uses::SymbolExprId;

/// A statement about the file's definitions.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub struct Fact {
    /// The line that establishes the fact.
    pub line: u32,
    /// The relation that the fact states.
    pub kind: FactKind,
    /// The symbol that the fact is about.
    pub subject: SymbolExprId,
    /// The second symbol of the relation, if the kind has one.
    pub object: SymbolExprId,
}

/// The relation that a [`Fact`] states.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub enum FactKind {
    /// The subject extends or implements the object.
    Supertype,
    /// The subject is a variable that holds the object, a function that returns it, or an alias of
    /// it.
    Type,
    /// The file exports the object under the subject's name.
    Export,
    /// Other files can only refer to the subject by including this file.
    FileLocal,
    /// The subject's name is the file's package.
    Package,
    /// The object is the list of the subject's parameters, without its receiver.
    Parameters,
    /// The object is the list of the subject's type parameters.
    TypeParameters,
    /// The subject is a member of the object, although it is not written inside that type.
    Owner,
    /// The subject is a method that is written in an implementation of the object: a Rust `impl` of
    /// a trait, or an anonymous class.
    Implements,
    /// Only the subject's own class, or in Rust its own module, can refer to it.
    Private,
    /// Only the subject's own package can refer to it.
    PackagePrivate,
    /// The subject is a member that is called without a receiver.
    Static,
    /// The subject is a method without a body, which subtypes must implement.
    Abstract,
    /// The subject is a function that is read like a field.
    Getter,
    /// The subject is an extension, which is called like a member of its [owner](Self::Owner).
    Extension,
    /// The subject is exported to other languages.
    Foreign,
    /// The subject is a type whose members may be spread over several definitions.
    Partial,
}

impl FactKind {
    /// Every kind, in the order of the numbers by which they are stored.
    pub(super) const ALL: [Self; 17] = [
        Self::Supertype,
        Self::Type,
        Self::Export,
        Self::FileLocal,
        Self::Package,
        Self::Parameters,
        Self::TypeParameters,
        Self::Owner,
        Self::Implements,
        Self::Private,
        Self::PackagePrivate,
        Self::Static,
        Self::Abstract,
        Self::Getter,
        Self::Extension,
        Self::Foreign,
        Self::Partial,
    ];
}
