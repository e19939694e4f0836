//! Rules out, by the names of their classes, the methods that a call cannot be dispatched to.
//!
//! A name such as `toString` has hundreds of definitions. Comparing names is much cheaper than the
//! full test in `dispatch`, and the names can be shared between threads, which types cannot.

use xerj_proto::uses::FactKind;

use crate::heirs::is_call_through_interface;
use crate::target::Target;
use crate::types::Type;
use crate::{Resolver, SymbolDef};

/// The names of a type and of all its supertypes.
pub(crate) struct Lineage {
    /// The type's own name comes first.
    names: Vec<String>,
    is_indexed: bool,
    has_external_ancestor: bool,
}

impl Lineage {
    /// Returns whether a call on a value of the type `receiver` may reach a method of this type.
    pub(crate) fn may_be_related_to(&self, receiver: &Self) -> bool {
        self.names.contains(&receiver.names[0])
            || receiver.names.contains(&self.names[0])
            || (self.has_external_ancestor && !receiver.is_indexed)
    }
}

impl Resolver<'_> {
    /// Returns the lineage of a type. Returns `None` if that does not tell which types are related
    /// to it, as in a language with structural types.
    fn lineage(&self, of: &Type) -> Option<Lineage> {
        let ancestry = self.ancestry(of);
        let is_named = |ancestor: &Type| ancestor.def().is_some() || ancestor.is_external();
        let is_root = self.root_type().is_some_and(|root| root.head == of.head);
        let profile = self.profile();
        let is_nominal = profile.has_overloads && !profile.has_separate_implementations;
        (is_nominal && !is_root && ancestry.iter().all(is_named)).then(|| Lineage {
            names: ancestry.iter().map(|ancestor| ancestor.name().to_owned()).collect(),
            is_indexed: of.indexed_def().is_some(),
            has_external_ancestor: ancestry.iter().any(Type::is_external),
        })
    }

    /// Returns the lineage of the receiver of a member. Returns `None` for a call through an
    /// interface, which may reach an inherited method of an unrelated class.
    pub(crate) fn lineage_of_receiver(&self, target: &Target) -> Option<Lineage> {
        let receiver = target.receiver_type()?;
        (!is_call_through_interface(receiver, target.found())).then(|| self.lineage(receiver))?
    }

    /// Returns the lineage of the class that declares a method.
    pub(crate) fn lineage_of_owner(&self, method: &SymbolDef) -> Option<Lineage> {
        let is_plain_method = method.is_member()
            && !method.has(FactKind::Extension)
            && !method.file.uses.lacks_details;
        let resolver = self.for_file(&method.file);
        is_plain_method.then(|| resolver.lineage(&resolver.owner_of(method)))?
    }
}
