//! Looks up the members of Rust types: in `impl` blocks, in traits, and through `Deref`.

use xerj_proto::uses::FactKind;

use super::LANGUAGES;
use crate::conversions::Fit;
use crate::target::{Found, Receiver, Target, Targets, Wanted, unknown};
use crate::types::{Head, Type};
use crate::{Resolver, SymbolDef};

/// Returns the fields and variants of a type, and the items of its `impl` blocks in any file. An
/// inherent method hides those of traits, and one for the type hides one for a reference to it.
pub(super) fn declared(resolver: &Resolver<'_>, owner: &Type, name: &str) -> Vec<SymbolDef> {
    let mut members = owner.def().map(|def| def.members_named(name)).unwrap_or_default();
    members.retain(|member| {
        member.file.is_standard()
            || !member.has(FactKind::Owner) && member.parent().as_ref() == owner.def()
    });
    if members.iter().any(SymbolDef::is_function) || owner.name().is_empty() || owner.is_parameter()
    {
        return members;
    }
    let candidates = resolver.sources.members_by_owner(LANGUAGES, owner.name(), name);
    let ranked = candidates
        .into_iter()
        .filter(|item| item.has(FactKind::Owner) || item.file.uses.lacks_details)
        .filter_map(|item| {
            let written = resolver.owner_of(&item);
            let is_reference = written.is_builtin("reference");
            let written = if is_reference { written.argument(0) } else { written };
            let fits = written.is_unknown()
                || (written.head == owner.head
                    && !matches!(
                        resolver.fit(owner, &written),
                        Fit::No | Fit::Maybe(Fit::UNLIKELY..)
                    ));
            fits.then(|| ((is_reference, item.has(FactKind::Implements)), item))
        });
    let ranked: Vec<_> = ranked.collect();
    let best = ranked.iter().map(|(rank, _)| *rank).min();
    members
        .extend(ranked.into_iter().filter(|(rank, _)| Some(*rank) == best).map(|(_, item)| item));
    members
}

/// Resolves a member that no `impl` of the receiver's type has. A trait may provide it, or the type
/// that the receiver dereferences to may have it.
pub(super) fn provided(
    resolver: &Resolver<'_>,
    receiver: &Receiver,
    name: &str,
    wanted: Wanted,
) -> Targets {
    let of = &receiver.of;
    let is_field = receiver.is_instance && wanted == Wanted::Value;
    let mut found = if is_field { Vec::new() } else { from_traits(resolver, receiver, name) };
    if !found.is_empty() && !found.iter().any(Target::is_uncertain) {
        return found;
    }
    if let Some(iterator) = as_iterator(resolver, of).filter(|_| !is_field) {
        let adaptors = resolver.declared_or_inherited(&Receiver::instance(iterator), name, wanted);
        if !adaptors.is_empty() {
            return adaptors;
        }
    }
    let pointees = if receiver.is_instance { resolver.call_chain(of, "deref") } else { Vec::new() };
    if !pointees.is_empty() {
        found.extend(resolver.member_of_each(&pointees, name, wanted));
        return found;
    }
    // A generic type outside the index may be a smart pointer to one of its arguments.
    for argument in of.arguments.iter().filter(|argument| {
        receiver.is_instance && of.is_external() && !matches!(argument.head, Head::Named(_))
    }) {
        let members = resolver.member_of(&Receiver::instance(argument.clone()), name, wanted);
        found.extend(members.into_iter().filter(|member| !matches!(member, Target::Missing(..))));
    }
    let is_some_type = of.is_parameter() && of.name().is_empty();
    if resolver.has_unknown_ancestor(of) && !of.is_parameter()
        || is_some_type && of.arguments.iter().any(Type::is_unknown)
        || (is_field && !of.is_external())
    {
        return unknown();
    }
    if found.is_empty() {
        vec![Target::Missing(of.clone(), name.into())]
    } else {
        [found, vec![Target::Ambiguous, Target::Missing(of.clone(), name.into())]].concat()
    }
}

/// Returns the `Iterator` of the stub for a type that implements that trait.
fn as_iterator(resolver: &Resolver<'_>, of: &Type) -> Option<Type> {
    of.indexed_def()?;
    let implements_iterator = |next: &SymbolDef| {
        next.fact(FactKind::Implements)
            .is_some_and(|written| next.file.name_of(written) == "Iterator")
    };
    declared(resolver, of, "next").iter().find(|next| implements_iterator(next))?;
    Some(
        resolver
            .builtin_type("Iterator")
            .with_arguments([resolver.as_type(&resolver.call_chain(of, "next.unwrap"))]),
    )
}

/// Returns the items called `name` of the indexed traits that the receiver's type implements.
fn from_traits(resolver: &Resolver<'_>, receiver: &Receiver, name: &str) -> Targets {
    let mut found = Vec::new();
    for item in resolver.all_definitions(name) {
        let Some(declaring) = item.parent().filter(|parent| parent.kind() == "trait") else {
            continue;
        };
        let implementors = implementors(resolver, &declaring);
        let implementors = implementors.iter().filter_map(|implementor| {
            if let Target::Type(of) = implementor { Some(of) } else { None }
        });
        let fits = implementors.map(|implementor| match implementor.head {
            // This is an implementation for a reference to any implementor.
            Head::Parameter(_)
                if implementor.arguments.iter().any(|bound| bound.def() == Some(&declaring)) =>
            {
                Fit::No
            }
            Head::Parameter(_)
                if implementor
                    .arguments
                    .iter()
                    .all(|bound| resolver.upcast(&receiver.of, &bound.head).is_some()) =>
            {
                Fit::Yes(0)
            }
            Head::Parameter(_) => Fit::Maybe(0),
            _ if implementor.head != receiver.of.head => Fit::No,
            _ => {
                if resolver.fit(&receiver.of, implementor) == Fit::No {
                    Fit::No
                } else {
                    Fit::Yes(0)
                }
            }
        });
        match fits.min_by_key(|fit| fit.rank()) {
            Some(Fit::Yes(_)) => {}
            Some(Fit::Maybe(_)) => found.push(Target::Ambiguous),
            _ => continue,
        }
        let owner = Some(Head::Defined(declaring).into());
        found.push(Target::Definition(Found {
            owner,
            receiver: Some(receiver.clone()),
            ..item.into()
        }));
    }
    found
}

/// Returns the types for which the index implements a trait.
fn implementors(resolver: &Resolver<'_>, declaring: &SymbolDef) -> Targets {
    resolver.look_up_once(
        format!("impl {} {}", declaring.file.serial, declaring.position),
        Wanted::Type,
        || {
            let files = resolver.sources.files_using(declaring.name());
            let mut types = Vec::new();
            for file in files
                .iter()
                .filter_map(|file| resolver.sources.file(file.id))
                .filter(|file| file.language() == "rust")
            {
                let facts = file
                    .facts(FactKind::Supertype)
                    .filter(|fact| file.name_of(fact.object) == declaring.name());
                let facts = facts.filter(|fact| {
                    resolver
                        .type_named_by(&file, fact.object)
                        .def()
                        .is_none_or(|def| def == declaring)
                });
                types.extend(
                    facts.map(|fact| Target::Type(resolver.type_named_by(&file, fact.subject))),
                );
            }
            types
        },
    )
}

/// Returns whether a call on `receiver` may reach `def`, which only a trait can cause.
pub(super) fn may_dispatch(
    resolver: &Resolver<'_>,
    receiver: &Type,
    found: Option<&Found>,
    def: &SymbolDef,
) -> bool {
    let trait_of = |def: &SymbolDef| match def.fact(FactKind::Implements) {
        Some(written) => Some(resolver.type_named_by(&def.file, written)),
        None => def
            .parent()
            .filter(|parent| parent.kind() == "trait")
            .map(|parent| Head::Defined(parent).into()),
    };
    let owner = resolver.owner_of(def);
    let owner = if owner.is_builtin("reference") { owner.argument(0) } else { owner };
    let Some(implemented) = trait_of(def) else {
        return found.is_none() && (owner.is_unknown() || owner.head == receiver.head);
    };
    let is_declaration = !def.has(FactKind::Implements);
    let is_abstract =
        receiver.is_parameter() || receiver.def().is_some_and(SymbolDef::is_interface);
    let may_be_owner = owner.is_unknown()
        || owner.is_parameter()
        || owner.head == receiver.head
        || (receiver.is_opaque() && owner.indexed_def().is_none())
        // A type outside the index may dereference to another.
        || (receiver.is_external() && owner.is_external());
    match found.map(|found| trait_of(&found.def)) {
        Some(None) => false,
        Some(Some(called)) => {
            (called.head == implemented.head || implemented.is_unknown())
                && (is_declaration || is_abstract || owner.is_parameter())
        }
        // A macro may implement the trait, and a type outside the index may be a trait.
        None => {
            is_declaration
                || may_be_owner
                || (is_abstract && implemented.indexed_def().is_none())
                || (receiver.is_external() && receiver.name() == implemented.name())
        }
    }
}
