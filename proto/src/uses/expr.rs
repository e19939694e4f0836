//! The expressions that describe what a name refers to.

use crate::uses::{NameId, SymbolExprId};

/// A description of a definition, a type or a value, as far as one file can tell.
///
/// An expression means the same wherever it is used in its file. Local variables do not appear in
/// it, because each has been replaced by its value or by an instance of its declared type.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum SymbolExpr {
    /// The file does not reveal what the name refers to.
    Unknown,
    /// A name that no scope binds.
    Free(NameId),
    /// A name that no scope binds, but that may be a member of one of the listed classes or
    /// namespaces around it. The innermost comes first.
    Scoped(NameId, SymbolExprId),
    /// The file's own definition of a name, with the line of that definition.
    Defined(NameId, u32),
    /// The symbol that the import at this index names.
    Imported(u32),
    /// A type that the language provides, such as `int` or `tuple`.
    Builtin(NameId),
    /// A member that is accessed on a receiver, as in `cart.total`.
    Member(SymbolExprId, NameId),
    /// A member that is accessed on a type or a module, in a language that has a separate syntax
    /// for that, as in `Cart::new`.
    Qualified(SymbolExprId, NameId),
    /// The result of calling an expression with a list of arguments.
    Call(SymbolExprId, SymbolExprId),
    /// The type that a [`Self::Call`] expects for the argument at this position.
    Expected(SymbolExprId, u32),
    /// The parameter at this position of a function type.
    Parameter(SymbolExprId, u32),
    /// The item at this position of a tuple.
    Item(SymbolExprId, u32),
    /// A generic type or function, with a list of type arguments.
    Generic(SymbolExprId, SymbolExprId),
    /// A type parameter, with a list of its bounds. If the name is empty, it is a type that has all
    /// the bounds, such as `A & B`.
    TypeParameter(NameId, SymbolExprId),
    /// A function type or a lambda, with a list of parameters and a result.
    Function(SymbolExprId, SymbolExprId),
    /// The type of an anonymous object, with a list of [`Self::Named`] members.
    Record(SymbolExprId),
    /// An argument, a parameter or a member, together with its name.
    Named(NameId, SymbolExprId),
    /// An operation on one expression.
    Unary(Operator, SymbolExprId),
    /// Either of two expressions, such as a name that a scope binds twice, or a union type.
    Either(SymbolExprId, SymbolExprId),
    /// A list, as its first item and the list of the other items.
    List(SymbolExprId, SymbolExprId),
    /// The empty list.
    Empty,
}

/// The operation of a [`SymbolExpr::Unary`].
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum Operator {
    /// An object as a member of its supertypes, which is what `super` refers to.
    Super,
    /// A value of a type, or of one of its subtypes.
    Instance,
    /// A value of exactly this type. If the operand is a call, the type is its callee.
    New,
    /// The current object inside a class, whose type arguments are the class's own parameters.
    This,
    /// The element that a loop over a value yields.
    Element,
    /// The key that a loop over a value yields.
    Key,
    /// The result of indexing a value, as in `items[0]`.
    Index,
    /// The value inside an optional value or a result, as in Rust's `item?`.
    Unwrap,
    /// The result of awaiting a value.
    Await,
    /// The value that a pointer points to.
    Deref,
    /// The value that Python's `with` statement binds.
    Enter,
    /// A parameter that has a default value.
    Optional,
    /// A parameter that takes any number of arguments, or an argument that supplies any number.
    Spread,
    /// The result of an arithmetic operator, whose operands are given as a list.
    Arithmetic,
}

impl Operator {
    /// Every operator, in the order of the numbers by which they are stored.
    pub(super) const ALL: [Self; 14] = [
        Self::Super,
        Self::Instance,
        Self::New,
        Self::This,
        Self::Element,
        Self::Key,
        Self::Index,
        Self::Unwrap,
        Self::Await,
        Self::Deref,
        Self::Enter,
        Self::Optional,
        Self::Spread,
        Self::Arithmetic,
    ];
}

impl SymbolExpr {
    /// The position by which [`Self::Parameter`] refers to the implicit receiver of a lambda.
    pub const RECEIVER: u32 = 127;
    /// The position by which [`Self::Parameter`] refers to the input of a lambda that lists no
    /// parameters: Kotlin's `it`, or the value that a block of Scala cases matches.
    pub const WHOLE_INPUT: u32 = 126;
}
