//! Defines the types that resolution computes.

use std::rc::Rc;
use std::sync::Arc;

use xerj_proto::uses::SymbolExprId;

use crate::definition::last_name;
use crate::{SourceFile, SymbolDef};

/// The maximum number of parts in a type. A larger one loses its arguments, because a chain of
/// generic calls can double a type with each call.
const MAX_PARTS: u32 = 96;

/// A type with its arguments, such as `Map<String, Cart>`.
#[derive(Clone, Default)]
pub(crate) struct Type {
    pub(crate) head: Head,
    pub(crate) arguments: Rc<[Type]>,
    /// Whether a value of this type cannot belong to a subtype.
    pub(crate) is_exact: bool,
    part_count: u32,
}

/// A type without its arguments.
#[derive(Clone, Default)]
pub(crate) enum Head {
    #[default]
    Unknown,
    /// A type that the folder or the stub of a standard library defines.
    Defined(SymbolDef),
    /// A type outside the index, with its dotted path. If the path is empty, it is an unknown type
    /// of the standard library.
    External(Rc<str>),
    /// A type that the language provides, such as `int` or `tuple`. A class as a value has the type
    /// `type`, with the class as its argument.
    Builtin(Rc<str>),
    /// A type parameter, whose arguments are its bounds. If the name is empty, it is some type that
    /// has all the bounds.
    Parameter(Rc<str>),
    /// Any one of its arguments.
    Union,
    /// A function, whose arguments are its parameters followed by its result.
    Function,
    /// An anonymous object, with the list of its members. Its arguments bind type parameters by
    /// name.
    Record(Arc<SourceFile>, SymbolExprId),
    /// Its one argument under a name, such as the `Item = T` of an iterator.
    Named(Rc<str>),
}

impl PartialEq for Head {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            // The stubs of Java, Kotlin and Scala each describe types such as `String`.
            (Self::Defined(left), Self::Defined(right))
                if left.file.is_standard() && left.file.serial != right.file.serial =>
            {
                right.file.is_standard() && left.name() == right.name()
            }
            (Self::Defined(left), Self::Defined(right)) => left == right,
            // An external type may be written with or without its module.
            (Self::External(left), Self::External(right)) => last_name(left) == last_name(right),
            (Self::Builtin(left), Self::Builtin(right))
            | (Self::Parameter(left), Self::Parameter(right))
            | (Self::Named(left), Self::Named(right)) => left == right,
            (Self::Record(left_file, left), Self::Record(right_file, right)) => {
                left == right && left_file.path() == right_file.path()
            }
            (Self::Unknown, Self::Unknown)
            | (Self::Union, Self::Union)
            | (Self::Function, Self::Function) => true,
            _ => false,
        }
    }
}

impl PartialEq for Type {
    fn eq(&self, other: &Self) -> bool {
        self.head == other.head && self.arguments == other.arguments
    }
}

impl From<Head> for Type {
    fn from(head: Head) -> Self {
        Self { head, ..Self::default() }
    }
}

impl Type {
    pub(crate) fn new(head: Head, arguments: impl IntoIterator<Item = Type>) -> Self {
        Self::from(head).with_arguments(arguments)
    }

    pub(crate) fn builtin(name: &str, arguments: impl IntoIterator<Item = Type>) -> Self {
        Self::new(Head::Builtin(name.into()), arguments)
    }

    /// Returns an unknown type of the standard library.
    pub(crate) fn opaque() -> Self {
        Head::External("".into()).into()
    }

    pub(crate) fn intersection(bounds: impl IntoIterator<Item = Type>) -> Self {
        Self::new(Head::Parameter("".into()), bounds)
    }

    /// Returns the union of the distinct `alternatives`. `null` counts only if it is the only one.
    pub(crate) fn union(alternatives: impl IntoIterator<Item = Type>) -> Self {
        let mut distinct: Vec<Self> = Vec::new();
        for alternative in
            alternatives.into_iter().flat_map(|alternative| alternative.alternatives())
        {
            match distinct.iter_mut().find(|known| **known == alternative) {
                Some(known) => known.is_exact &= alternative.is_exact,
                None => distinct.push(alternative),
            }
        }
        if distinct.len() > 1 {
            distinct.retain(|alternative| !alternative.is_builtin("null"));
        }
        if distinct.len() > 1 {
            Self::new(Head::Union, distinct)
        } else {
            distinct.pop().unwrap_or_default()
        }
    }

    pub(crate) fn with_arguments(&self, arguments: impl IntoIterator<Item = Type>) -> Self {
        let arguments: Rc<[Type]> = arguments.into_iter().collect();
        let part_count = arguments.iter().map(|argument| argument.part_count + 1).sum();
        match self.head {
            _ if part_count <= MAX_PARTS => Self { arguments, part_count, ..self.clone() },
            Head::Defined(_) => self.head.clone().into(),
            _ => Self::default(),
        }
    }

    pub(crate) fn exact(self, is_exact: bool) -> Self {
        Self { is_exact, ..self }
    }

    /// Returns the members of a union, or else the type itself.
    pub(crate) fn alternatives(self) -> Vec<Type> {
        if self.head == Head::Union { self.arguments.to_vec() } else { vec![self] }
    }

    pub(crate) fn argument(&self, position: usize) -> Type {
        self.arguments.get(position).cloned().unwrap_or_default()
    }

    pub(crate) fn last_argument(&self) -> Type {
        self.arguments.last().cloned().unwrap_or_default()
    }

    pub(crate) fn def(&self) -> Option<&SymbolDef> {
        if let Head::Defined(def) = &self.head { Some(def) } else { None }
    }

    /// Returns the definition of a type that is in the indexed folder.
    pub(crate) fn indexed_def(&self) -> Option<&SymbolDef> {
        self.def().filter(|def| !def.file.is_standard())
    }

    /// Returns the name without any qualifier, or an empty string if the type has none.
    pub(crate) fn name(&self) -> &str {
        match &self.head {
            Head::Defined(def) => def.name(),
            Head::External(name) | Head::Builtin(name) | Head::Parameter(name) => last_name(name),
            _ => "",
        }
    }

    pub(crate) fn is_unknown(&self) -> bool {
        self.head == Head::Unknown
    }

    pub(crate) fn is_external(&self) -> bool {
        matches!(self.head, Head::External(_))
    }

    pub(crate) fn is_opaque(&self) -> bool {
        self.is_external() && self.name().is_empty()
    }

    pub(crate) fn is_parameter(&self) -> bool {
        matches!(self.head, Head::Parameter(_))
    }

    pub(crate) fn is_builtin(&self, name: &str) -> bool {
        matches!(&self.head, Head::Builtin(own) if **own == *name)
    }

    /// Returns whether the type is defined by the stub of a standard library.
    pub(crate) fn is_standard(&self) -> bool {
        self.def().is_some_and(|def| def.file.is_standard())
    }

    /// Returns whether a type of the indexed folder may be among the arguments.
    pub(crate) fn may_wrap_indexed_type(&self) -> bool {
        let may_be_indexed = |part: &Type| {
            part.indexed_def().is_some()
                || matches!(part.head, Head::Unknown | Head::Parameter(_) | Head::Record(..))
        };
        self.arguments.iter().any(|argument| argument.contains(&may_be_indexed))
    }

    /// Returns whether the type or any type inside it passes the test.
    pub(crate) fn contains(&self, test: &impl Fn(&Type) -> bool) -> bool {
        test(self) || self.arguments.iter().any(|argument| argument.contains(test))
    }
}
