//! Finds the supertypes of a type, and the types that a member belongs to.

use std::rc::Rc;

use xerj_proto::uses::FactKind;

use crate::types::{Head, Type};
use crate::{Resolver, SymbolDef};

/// The maximum number of supertypes that are visited for one type.
const MAX_ANCESTORS: usize = 64;

impl Resolver<'_> {
    /// Returns the direct supertypes of a type, or the bounds of a type parameter.
    pub(crate) fn supertypes(&self, subtype: &Type) -> Vec<Type> {
        match &subtype.head {
            Head::Parameter(_) => subtype.arguments.to_vec(),
            Head::Defined(def) => {
                let declared = self.declared_supertypes(def);
                if declared.iter().all(|supertype| supertype.arguments.is_empty()) {
                    return declared.to_vec();
                }
                let bindings = self.type_bindings(subtype);
                declared.iter().map(|supertype| self.substitute(supertype, &bindings)).collect()
            }
            _ => Vec::new(),
        }
    }

    fn declared_supertypes(&self, def: &SymbolDef) -> Rc<[Type]> {
        let key = (def.file.serial, def.position);
        if let Some(known) = self.memo.supertypes.borrow().get(&key) {
            return Rc::clone(known);
        }
        // While the names of its supertypes are looked up, a class has none.
        self.memo.supertypes.borrow_mut().insert(key, Rc::default());
        let parts = def.file.rules.parts(&self.for_file(&def.file), def);
        let written = parts.iter().flat_map(|part| {
            part.facts(FactKind::Supertype)
                .flat_map(|fact| self.type_named_by(&part.file, fact.object).alternatives())
        });
        let supertypes: Rc<[Type]> =
            written.filter(|supertype| supertype.def() != Some(def)).collect();
        let mut memo = self.memo.supertypes.borrow_mut();
        if supertypes.iter().any(Type::is_unknown) {
            // The lookup may have been cut short by a cycle, and succeed from another start.
            memo.remove(&key);
        } else {
            memo.insert(key, Rc::clone(&supertypes));
        }
        supertypes
    }

    /// Returns a type followed by all its supertypes, with each type before its own supertypes.
    pub(crate) fn ancestry(&self, subtype: &Type) -> Vec<Type> {
        let mut ancestry: Vec<Type> = Vec::new();
        let mut pending = vec![subtype.clone()];
        for _ in 0..MAX_ANCESTORS {
            let Some(next) = pending.pop() else { return ancestry };
            if !ancestry.is_empty() && next.def().is_some() && next.head == subtype.head {
                continue;
            }
            pending.extend(self.supertypes(&next).into_iter().rev());
            ancestry.retain(|known| known.def().is_none() || known.head != next.head);
            ancestry.push(next);
        }
        ancestry.push(Type::default());
        ancestry
    }

    /// Returns the supertype of `subtype` that has this head, which may be the type itself.
    pub(crate) fn upcast(&self, subtype: &Type, head: &Head) -> Option<Type> {
        if subtype.head == *head {
            return Some(subtype.clone());
        }
        self.ancestry(subtype).into_iter().find(|ancestor| ancestor.head == *head)
    }

    /// Returns whether a type may have members that are not in the index.
    pub(crate) fn is_open(&self, of: &Type) -> bool {
        let is_described = |ancestor: &Type| {
            ancestor.indexed_def().is_some()
                || ancestor.is_parameter()
                || matches!(ancestor.head, Head::Record(..))
        };
        !self.ancestry(of).iter().all(is_described)
    }

    /// Returns whether a type may have a supertype in the index that resolution did not find.
    pub(crate) fn has_unknown_ancestor(&self, of: &Type) -> bool {
        let is_unbounded = |ancestor: &Type| {
            ancestor.is_parameter()
                && ancestor.arguments.is_empty()
                && self.profile().root_type.is_none()
        };
        self.ancestry(of).iter().any(|ancestor| {
            ancestor.is_unknown() || ancestor.head == Head::Union || is_unbounded(ancestor)
        })
    }

    /// Returns the type that a member belongs to. It is unknown for the member of an anonymous
    /// object.
    pub(crate) fn owner_of(&self, member: &SymbolDef) -> Type {
        let resolver = self.for_file(&member.file);
        if let Some(written) = member.fact(FactKind::Owner) {
            return resolver.type_named_by(&member.file, written);
        }
        let mut ancestors = std::iter::successors(member.parent(), SymbolDef::parent).take(2);
        let parent = ancestors.find(|parent| parent.name() == member.owner_name());
        let class = match &parent {
            Some(parent) => Some(parent.clone()).filter(SymbolDef::is_type),
            None => member.file.named(member.owner_name()).find(|named| {
                named.is_type() || (named.is_function() && resolver.profile().has_class_values)
            }),
        };
        let extended = member
            .fact(FactKind::Implements)
            .map(|written| resolver.type_named_by(&member.file, written));
        match (class, extended) {
            (Some(class), _) if class.kind() == "type" || class.is_function() => {
                Head::Defined(class).into()
            }
            (Some(class), _) => resolver.type_defined_by(&class.into()),
            (None, Some(extended)) => Type::intersection([extended]),
            (None, None) => Type::default(),
        }
    }

    /// Returns the definition of the type that a member belongs to, if it is in the index.
    pub fn owner_definition(&self, member: &SymbolDef) -> Option<SymbolDef> {
        self.owner_of(member).indexed_def().cloned()
    }
}
