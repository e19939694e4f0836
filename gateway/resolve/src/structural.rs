//! Compares types by their methods, for languages in which a type implements an interface without
//! saying so.

use std::sync::Arc;

use itertools::Itertools;
use xerj_proto::uses::FactKind;

use crate::parameter_lists::{written_parameters, written_type};
use crate::target::{Receiver, Target, Wanted};
use crate::types::{Head, Type};
use crate::{Resolver, SourceFile, SymbolDef};

impl Resolver<'_> {
    /// Returns the methods that an interface declares or embeds.
    fn required_methods(&self, interface: &Type) -> Vec<SymbolDef> {
        let ancestry = self.ancestry(interface);
        let members = ancestry
            .iter()
            .filter_map(Type::def)
            .flat_map(|def| def.children().collect::<Vec<_>>());
        members.filter(SymbolDef::is_function).collect()
    }

    fn methods_named(&self, of: &Type, name: &str) -> Vec<SymbolDef> {
        let members =
            self.declared_or_inherited(&Receiver::instance(of.clone()), name, Wanted::Callable);
        members.iter().filter_map(Target::def).cloned().collect()
    }

    /// Returns whether a type has, or may inherit, a member for each method of an interface.
    pub(crate) fn has_methods_of(&self, of: &Type, interface: &Type) -> bool {
        let may_inherit = self.ancestry(of).iter().any(|ancestor| ancestor.def().is_none());
        let has_method = |required: &SymbolDef| {
            let count =
                |method: &SymbolDef| written_parameters(method).map(|parameters| parameters.len());
            let may_differ = !self.profile().is_statically_typed || required.file.is_standard();
            let own = self.methods_named(of, required.name());
            own.iter()
                .any(|own| may_differ || count(own).is_none_or(|own| Some(own) == count(required)))
                || (own.is_empty() && may_inherit)
        };
        self.upcast(of, &interface.head).is_some()
            || self.required_methods(interface).iter().all(has_method)
    }

    /// Returns the types that implement a Go interface, each with whether that is certain. It is if
    /// the parameters of all methods are written alike, and the interface is wholly in the index.
    pub fn structural_implementations(&self, interface: &SymbolDef) -> Vec<(SymbolDef, bool)> {
        let resolver = self.for_file(&interface.file);
        let interface = Type::from(Head::Defined(interface.clone()));
        let required = resolver.required_methods(&interface);
        let Some(rarest) =
            required.iter().min_by_key(|method| self.sources.files_defining(method.name()).len())
        else {
            return Vec::new();
        };
        let methods =
            resolver.all_definitions(rarest.name()).into_iter().filter(SymbolDef::is_member);
        let types_with = |method: SymbolDef| {
            let embedding =
                resolver.heirs(&method).into_iter().filter_map(|heir| heir.def().cloned());
            resolver.owner_definition(&method).into_iter().chain(embedding).collect::<Vec<_>>()
        };
        let owners = methods.flat_map(types_with).filter(|owner| !owner.is_interface());
        let is_complete =
            resolver.ancestry(&interface).iter().all(|embedded| embedded.def().is_some());
        let implementations = owners.unique().filter_map(|owner| {
            let of = Type::from(Head::Defined(owner.clone()));
            let mut is_certain = is_complete;
            for method in &required {
                let is_visible = |own: &SymbolDef| own.file.rules.is_visible(own, &method.file);
                let Some(own) =
                    resolver.methods_named(&of, method.name()).into_iter().find(is_visible)
                else {
                    is_certain = resolver.is_open(&of).then_some(false)?;
                    continue;
                };
                let lists = written_parameters(&own).zip(written_parameters(method));
                if lists.as_ref().is_some_and(|(own, required)| own.len() != required.len()) {
                    return None;
                }
                is_certain &= lists.is_some_and(|(own, required)| own == required)
                    && written_result(&own) == written_result(method);
            }
            Some((owner, is_certain))
        });
        implementations.collect()
    }

    /// Returns the members called `name` that a type declares or inherits from the index.
    pub fn members_of(&self, owner: &SymbolDef, name: &str) -> Vec<SymbolDef> {
        let owner_type = Type::from(Head::Defined(owner.clone()));
        let mut members = self.for_file(&owner.file).methods_named(&owner_type, name);
        members.retain(|member| !member.file.is_standard());
        members
    }

    /// Returns the members with which `subtype` overrides or implements `method`. It may inherit
    /// them from a type that is unrelated to the method.
    pub fn overrides_in(&self, subtype: &SymbolDef, method: &SymbolDef) -> Vec<SymbolDef> {
        let resolver = self.for_file(&subtype.file);
        let mut members =
            resolver.declared_members(&Head::Defined(subtype.clone()).into(), method.name());
        members.extend(subtype.members_named(method.name()));
        if members.is_empty()
            && resolver.owner_of(method).def().is_some_and(SymbolDef::is_interface)
        {
            members = self.members_of(subtype, method.name());
            members.retain(|member| {
                !resolver.owner_of(member).def().is_some_and(SymbolDef::is_interface)
            });
        }
        let is_override = |member: &SymbolDef| match member.fact(FactKind::Implements) {
            Some(written) => member.file.name_of(written) == method.owner_name(),
            None => {
                !resolver.profile().has_overloads
                    || resolver.have_same_parameters(&member.clone().into(), &method.clone().into())
            }
        };
        members
            .into_iter()
            .unique()
            .filter(|member| member != method && is_override(member))
            .collect()
    }
}

impl SourceFile {
    /// Returns the file's methods called `name` that are written in an implementation of the type
    /// called `supertype`, such as an anonymous class.
    pub fn implementations_of(self: &Arc<Self>, supertype: &str, name: &str) -> Vec<SymbolDef> {
        let implements = |method: &SymbolDef| {
            method
                .fact(FactKind::Implements)
                .is_some_and(|written| self.name_of(written) == supertype)
        };
        self.named(name).filter(implements).collect()
    }
}

fn written_result(method: &SymbolDef) -> Option<String> {
    method.fact(FactKind::Type).map(|result| written_type(&method.file, result))
}
