//! Decides whether a use of one definition may end up at another, for example at an override.

use xerj_proto::uses::FactKind;

use crate::heirs::is_call_through_interface;
use crate::parameter_lists::declares;
use crate::target::{Found, Target};
use crate::types::{Head, Type};
use crate::{Resolver, SourceFile, SymbolDef, reach};

impl Resolver<'_> {
    /// Returns whether a use of `target` may end up at `def`. `is_reachable` says whether the
    /// language, the visibility and the arguments allow that.
    pub(crate) fn may_reach(
        &self,
        target: &Target,
        def: &SymbolDef,
        is_reachable: bool,
        file: &SourceFile,
    ) -> bool {
        let is_other_dialect = def.file.rules.profile().languages != self.profile().languages;
        match target {
            Target::Ambiguous => false,
            Target::Unknown => is_reachable,
            Target::Definition(found) if is_declaration_pair(&found.def, def) => {
                reach::can_call(file.language(), def)
            }
            // Without details, overloads and the types of receivers cannot be told apart.
            Target::Definition(found)
                if found.receiver.is_some()
                    && (file.uses.lacks_details || def.file.uses.lacks_details) =>
            {
                is_reachable && def.is_member()
            }
            Target::Definition(found) => {
                let may_override = found.def.name().eq_ignore_ascii_case(def.name())
                    && def.is_member()
                    && !is_other_dialect;
                let receiver = found.receiver.as_ref().filter(|_| may_override);
                receiver.is_some_and(|receiver| {
                    self.rules.may_dispatch(self, &receiver.of, Some(found), def)
                })
            }
            _ if !is_reachable => false,
            // A module outside the index may be a binding to the other language.
            _ if is_other_dialect => {
                !matches!(target, Target::Missing(receiver, _) if receiver.is_standard())
            }
            Target::Missing(receiver, _) => {
                def.is_member()
                    && (file.uses.lacks_details
                        || def.has(FactKind::Extension) && receiver.is_exact
                        || self.rules.may_dispatch(self, receiver, None, def))
            }
            Target::Package(_) => def.has(FactKind::Extension),
            // A function that is held in an object may be any that has the name.
            Target::Instance(_) | Target::Type(_) => !self.profile().is_statically_typed,
            Target::External(_) | Target::Module(_) => false,
        }
    }

    /// Returns whether a call on a value of the type `receiver` may reach the member `def` through
    /// inheritance. `found` is the member that the call names, if it is known.
    pub(crate) fn may_be_overridden_by(
        &self,
        receiver: &Type,
        found: Option<&Found>,
        def: &SymbolDef,
    ) -> bool {
        let is_fixed = |def: &SymbolDef| {
            def.has(FactKind::Private)
                || (def.has(FactKind::Static) && !self.profile().has_class_values)
                || def.is_constructor()
        };
        if is_fixed(def) || found.is_some_and(|found| is_fixed(&found.def)) {
            return false;
        }
        let is_indexed = |found: &&Found| !found.def.file.is_standard();
        if self.profile().has_overloads
            && found.filter(is_indexed).is_some_and(|found| {
                !self.have_same_parameters(&found.def.clone().into(), &def.clone().into())
            })
        {
            return false;
        }
        let owner = self.owner_of(def);
        // A call of an implementation counts as a possible use of the abstract method.
        let is_attribute = def.is_variable() && !self.profile().is_statically_typed;
        let is_abstract = is_attribute
            || def.has(FactKind::Abstract)
            || owner.def().is_some_and(SymbolDef::is_interface);
        if is_abstract && owner.def().is_some() && self.upcast(receiver, &owner.head).is_some() {
            let is_overload = self.profile().has_overloads
                && found.is_some_and(|found| self.is_more_generic(&found.def, def));
            return !is_overload;
        }
        // A value that is declared as a built-in container is taken to be one.
        let is_container = receiver.is_standard()
            && !self.profile().is_statically_typed
            && receiver.name().starts_with(char::is_lowercase);
        let is_on_interface = is_call_through_interface(receiver, found);
        let is_subtype = || {
            self.may_extend(&owner, receiver)
                || (is_on_interface && !is_abstract && self.is_inherited_into(def, receiver))
        };
        !receiver.is_exact && !is_container && is_subtype()
    }

    /// Returns whether `subtype` is, or may be, a subtype of `supertype`.
    pub(crate) fn may_extend(&self, subtype: &Type, supertype: &Type) -> bool {
        if supertype.is_parameter() {
            let bounds =
                supertype.arguments.iter().filter(|bound| !matches!(bound.head, Head::Record(..)));
            return bounds.into_iter().all(|bound| self.may_extend(subtype, bound));
        }
        let ancestry = self.ancestry(subtype);
        let is_interface = |of: &Type| {
            of.def().map_or_else(
                || self.rules.is_named_like_interface(of.name()).unwrap_or(true),
                SymbolDef::is_interface,
            )
        };
        let may_be_extended_outside = supertype.is_external()
            || (supertype.is_standard()
                && (is_interface(supertype) || self.is_extended_in_stub(supertype)));
        // An interface cannot extend a class.
        let may_lead_there = |external: &Type| {
            self.rules.is_named_like_interface(external.name()) != Some(true)
                || is_interface(supertype)
        };
        let may_match = |ancestor: &Type| {
            ancestor.head == supertype.head
                || (ancestor.is_unknown()
                    && (supertype.indexed_def().is_some() || may_be_extended_outside))
                || (may_be_extended_outside && ancestor.is_external() && may_lead_there(ancestor))
        };
        ancestry.iter().any(may_match)
            || self.root_type().is_some_and(|root| root.head == supertype.head)
    }
}

/// Returns whether one of the two definitions may be a mere declaration of the other, as in a
/// `.d.ts` file or an `extern` block.
fn is_declaration_pair(found: &SymbolDef, requested: &SymbolDef) -> bool {
    let is_in_other_file = found.file.path() != requested.file.path();
    let may_be_overloads = found.file.language() == requested.file.language()
        && found.file.rules.profile().has_overloads;
    let has_declaration = found.is_declaration() || requested.is_declaration();
    let is_same_kind =
        found.name() == requested.name() && found.owner_name() == requested.owner_name();
    is_in_other_file
        && has_declaration
        && is_same_kind
        && !found.file.is_standard()
        && (!may_be_overloads || declares(found, requested))
}
