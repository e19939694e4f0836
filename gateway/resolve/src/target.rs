//! Defines the things that an expression may refer to.

use std::rc::Rc;
use std::sync::Arc;

use crate::types::Type;
use crate::{SourceFile, SymbolDef};

/// One thing that an expression may refer to.
#[derive(Clone)]
pub(crate) enum Target {
    Definition(Found),
    /// A whole file, used as a module.
    Module(Arc<SourceFile>),
    /// A package or a namespace. In Go and Python it is a directory, and elsewhere a dotted name.
    Package(Rc<str>),
    Type(Type),
    /// A value of a type.
    Instance(Type),
    /// A member with this name, which the type has from outside the index if it has it at all.
    Missing(Type, Rc<str>),
    /// Something that is certainly not in the index, with its dotted path.
    External(Rc<str>),
    /// Marks a list of which only some targets are right, such as overloads that cannot be told
    /// apart.
    Ambiguous,
    /// Resolution failed, so the expression may refer to anything.
    Unknown,
}

/// Everything that an expression may refer to. A lookup returns an empty list if it finds nothing.
pub(crate) type Targets = Vec<Target>;

/// A definition, together with the way in which it was reached.
#[derive(Clone)]
pub(crate) struct Found {
    pub(crate) def: SymbolDef,
    /// For a member, the type that declares it, with the receiver's type arguments.
    pub(crate) owner: Option<Type>,
    pub(crate) receiver: Option<Receiver>,
    /// The type arguments that are written after the name of a function.
    pub(crate) type_arguments: Rc<[Type]>,
    /// Whether this is one of several constructors that cannot be told apart.
    pub(crate) is_guess: bool,
}

/// The value or the type on which a member is accessed.
#[derive(Clone)]
pub(crate) struct Receiver {
    pub(crate) of: Type,
    pub(crate) is_instance: bool,
}

/// The kind of thing that the context of a name asks for.
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub(crate) enum Wanted {
    Any,
    /// A type, a module or a namespace.
    Type,
    /// A value or, failing that, anything that has members.
    Value,
    /// Something that can be called or constructed.
    Callable,
}

impl From<SymbolDef> for Found {
    fn from(def: SymbolDef) -> Self {
        Self { def, owner: None, receiver: None, type_arguments: Rc::default(), is_guess: false }
    }
}

impl Receiver {
    pub(crate) fn instance(of: Type) -> Self {
        Self { of, is_instance: true }
    }
}

impl Target {
    pub(crate) fn found(&self) -> Option<&Found> {
        if let Self::Definition(found) = self { Some(found) } else { None }
    }

    pub(crate) fn def(&self) -> Option<&SymbolDef> {
        self.found().map(|found| &found.def)
    }

    /// Returns the type on which a member is accessed, whether or not the member was found.
    pub(crate) fn receiver_type(&self) -> Option<&Type> {
        match self {
            Self::Definition(found) => found.receiver.as_ref().map(|receiver| &receiver.of),
            Self::Missing(receiver, _) => Some(receiver),
            _ => None,
        }
    }

    pub(crate) fn is_uncertain(&self) -> bool {
        matches!(self, Self::Unknown | Self::Ambiguous)
    }

    /// Returns whether the target is in the indexed folder, or in the stub of a standard library.
    pub(crate) fn is_located(&self) -> bool {
        matches!(self, Self::Definition(_) | Self::Module(_))
    }

    /// Returns whether the two targets are interchangeable.
    fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Definition(left), Self::Definition(right)) => {
                left.def == right.def
                    && left.owner == right.owner
                    && left.receiver.as_ref().map(|receiver| &receiver.of)
                        == right.receiver.as_ref().map(|receiver| &receiver.of)
            }
            (Self::Module(left), Self::Module(right)) => left.path() == right.path(),
            (Self::Package(left), Self::Package(right))
            | (Self::External(left), Self::External(right)) => left == right,
            (Self::Type(left), Self::Type(right))
            | (Self::Instance(left), Self::Instance(right))
            | (Self::Missing(left, _), Self::Missing(right, _)) => {
                left == right && left.is_exact == right.is_exact
            }
            (Self::Ambiguous, Self::Ambiguous) | (Self::Unknown, Self::Unknown) => true,
            _ => false,
        }
    }
}

impl Wanted {
    /// Returns whether a definition is the most likely kind of thing for this context.
    pub(crate) fn prefers(self, def: &SymbolDef) -> bool {
        match self {
            Self::Any => true,
            Self::Type => def.is_type() || def.kind() == "module",
            Self::Value => def.is_variable() || def.kind() == "variant",
            Self::Callable => def.is_function(),
        }
    }

    /// Drops the definitions of other kinds, if there is one of the preferred kind.
    pub(crate) fn narrow(self, mut targets: Targets) -> Targets {
        // As a type, the name of a Scala class does not mean its companion object.
        let is_object = |target: &Target| target.def().is_some_and(|def| def.kind() == "object");
        let is_class =
            |target: &Target| !is_object(target) && target.def().is_some_and(SymbolDef::is_type);
        if self == Self::Type && targets.iter().any(is_class) {
            targets.retain(|target| !is_object(target));
        }
        let is_preferred = |target: &Target| match target {
            Target::Module(_) => matches!(self, Self::Any | Self::Type),
            _ => target.def().is_some_and(|def| self.prefers(def)),
        };
        if targets.len() > 1 && targets.iter().any(is_preferred) {
            targets.retain(|target| !target.is_located() || is_preferred(target));
        }
        targets
    }
}

pub(crate) fn unknown() -> Targets {
    vec![Target::Unknown]
}

pub(crate) fn or_unknown(targets: Targets) -> Targets {
    if targets.is_empty() { unknown() } else { targets }
}

pub(crate) fn definitions(defs: impl IntoIterator<Item = SymbolDef>) -> Targets {
    defs.into_iter().map(|def| Target::Definition(def.into())).collect()
}

/// Returns a value of each alternative of a type.
pub(crate) fn instances(of: Type) -> Targets {
    let instance = |of: Type| if of.is_unknown() { Target::Unknown } else { Target::Instance(of) };
    of.alternatives().into_iter().map(instance).collect()
}

/// Removes duplicates. A list that is too long to follow is cut, and marked as unknown.
pub(crate) fn distinct(targets: Targets) -> Targets {
    const MAX_TARGETS: usize = 96;
    if targets.len() < 2 {
        return targets;
    }
    let mut kept: Targets = Vec::new();
    for target in targets {
        if kept.len() == MAX_TARGETS {
            kept.push(Target::Unknown);
            break;
        }
        if !kept.iter().any(|known| known.is_same(&target)) {
            kept.push(target);
        }
    }
    kept
}
