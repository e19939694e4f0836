//! Finds the subtypes that inherit a method. Such a type may implement an interface with a method
//! whose own class does not implement it. These subtypes are called the *heirs* of the method.

use std::sync::Arc;

use xerj_proto::uses::{Fact, FactKind};

use crate::target::{Found, Receiver, Target, Targets, Wanted};
use crate::types::{Head, Type};
use crate::{Resolver, SourceFile, SymbolDef};

/// The maximum number of subtypes that are visited for one method.
const MAX_HEIRS: usize = 256;

/// Returns whether a call names an indexed method on an indexed interface. Any class may implement
/// that with a method that it inherits.
pub(crate) fn is_call_through_interface(receiver: &Type, found: Option<&Found>) -> bool {
    receiver.indexed_def().is_some_and(SymbolDef::is_interface)
        && found.is_some_and(|found| !found.def.file.is_standard())
}

impl Resolver<'_> {
    /// Returns whether a subtype that inherits `method` is also a subtype of `receiver`.
    pub(crate) fn is_inherited_into(&self, method: &SymbolDef, receiver: &Type) -> bool {
        // Only an interface or a trait can join two unrelated classes.
        let is_class = |def: &SymbolDef| def.kind() == "class";
        let are_classes = self.owner_definition(method).is_some_and(|owner| is_class(&owner))
            && receiver.def().is_some_and(is_class);
        !method.is_constructor()
            && !are_classes
            && self.heirs(method).iter().any(|heir| self.may_extend(heir, receiver))
    }

    /// Returns the types that inherit or embed a method without overriding it. If there are too
    /// many to list, the last one is unknown.
    pub(crate) fn heirs(&self, method: &SymbolDef) -> Vec<Type> {
        let has_method = |subtype: &Type| {
            let receiver = Receiver::instance(subtype.clone());
            let members = self.declared_or_inherited(&receiver, method.name(), Wanted::Any);
            members.iter().any(|member| member.def() == Some(method))
        };
        let mut heirs: Vec<Type> = Vec::new();
        let mut pending = Vec::from_iter(self.owner_definition(method));
        while let Some(class) = pending.pop() {
            for subtype in self.direct_subtypes(&class) {
                let (Target::Type(subtype), ..MAX_HEIRS) = (subtype, heirs.len()) else {
                    heirs.push(Type::default());
                    return heirs;
                };
                // A call of an implementation counts as a possible use of the abstract method.
                let is_heir = subtype.def().is_none()
                    || method.has(FactKind::Abstract)
                    || has_method(&subtype);
                if is_heir && !heirs.contains(&subtype) {
                    pending.extend(subtype.def().cloned());
                    heirs.push(subtype);
                }
            }
        }
        heirs
    }

    /// Returns the types that name `class` as a supertype.
    fn direct_subtypes(&self, class: &SymbolDef) -> Targets {
        let key = format!("subtypes {} {}", class.file.path(), class.position);
        self.look_up_once(key, Wanted::Type, || {
            let languages = class.file.rules.profile().languages;
            let listed = self.sources.files_using(class.name());
            let files = listed.iter().filter_map(|file| self.sources.file(file.id));
            let mut subtypes = Vec::new();
            for file in files.filter(|file| languages.contains(&file.language())) {
                let names_class = |fact: &&Fact| {
                    file.name_of(fact.object).eq_ignore_ascii_case(class.name())
                        && self
                            .type_named_by(&file, fact.object)
                            .def()
                            .is_none_or(|def| def == class)
                };
                let facts = file.facts(FactKind::Supertype).filter(names_class);
                subtypes.extend(facts.map(|fact| Target::Type(self.subtype_in(&file, fact))));
            }
            subtypes
        })
    }

    /// Returns the type that a supertype fact is about. The anonymous classes of a file cannot be
    /// told apart, so they count as one type that has all of their supertypes.
    fn subtype_in(&self, file: &Arc<SourceFile>, fact: &Fact) -> Type {
        if let Some(def) = file.defined(fact.subject) {
            return Head::Defined(def).into();
        }
        let anonymous = file.facts(FactKind::Supertype).filter(|fact| fact.subject == 0);
        Type::intersection(anonymous.map(|fact| self.type_named_by(file, fact.object)))
    }
}
