//! Lists the members that a type declares or inherits.

use xerj_proto::uses::FactKind;

use crate::signature::Signature;
use crate::target::{Found, Receiver, Target, Targets, Wanted};
use crate::types::{Head, Type};
use crate::{Resolver, SymbolDef};

/// Returns the members called `name`, except for those that are overridden. A property and a method
/// do not hide each other.
pub(in crate::languages) fn members(
    resolver: &Resolver<'_>,
    receiver: &Receiver,
    name: &str,
) -> Targets {
    let mut found: Vec<Found> = Vec::new();
    for owner in resolver.ancestry(&receiver.of).into_iter().chain(resolver.root_type()) {
        let mut declared = resolver.declared_members(&owner, name);
        if matches!(owner.head, Head::Record(..)) {
            let own = Receiver::instance(owner.clone());
            let own = resolver.declared_or_inherited(&own, name, Wanted::Any);
            declared.extend(own.iter().filter_map(Target::def).cloned());
        }
        let inherited_count = found.len();
        for def in declared.into_iter().filter(|def| !def.is_constructor()) {
            let member = Found {
                owner: Some(owner.clone()),
                receiver: Some(receiver.clone()),
                ..def.into()
            };
            let overrides = |other: &Found| {
                is_same_kind(&other.def, &member.def)
                    && resolver.have_same_parameters(other, &member)
            };
            if !found[..inherited_count].iter().any(overrides) {
                found.push(member);
            }
        }
    }
    found.into_iter().map(Target::Definition).collect()
}

/// Returns whether one member can override the other. In Scala, a value overrides a method without
/// parameters.
fn is_same_kind(member: &SymbolDef, inherited: &SymbolDef) -> bool {
    let count = |def: &SymbolDef| Signature::of(def).map(|list| list.0.len());
    if member.is_type() || inherited.is_type() {
        member.is_type() == inherited.is_type()
    } else if member.file.language() == "scala" {
        count(member).unwrap_or(0) == count(inherited).unwrap_or(0)
    } else {
        count(member).is_some() == count(inherited).is_some()
    }
}

/// Returns the type that a definition names. That of an object has no subtypes.
pub(in crate::languages) fn own_type(resolver: &Resolver<'_>, class: &Found) -> Type {
    resolver.type_defined_by(class).exact(class.def.kind() == "object")
}

/// Returns the target for an extension that is called on a value of the type `receiver`.
pub(in crate::languages) fn with_receiver(extension: SymbolDef, receiver: &Type) -> Target {
    Target::Definition(Found {
        owner: Some(receiver.clone()),
        receiver: Some(Receiver::instance(receiver.clone())),
        ..extension.into()
    })
}

/// Returns the target for a member that the index does not have. The compiler gives a data class or
/// a case class the method `copy`.
pub(in crate::languages) fn missing_member(
    resolver: &Resolver<'_>,
    of: &Type,
    name: &str,
) -> Target {
    let has_fields = of.indexed_def().is_some_and(|class| class.has(FactKind::Parameters));
    if name == "copy" && has_fields && !resolver.is_open(of) {
        Target::Instance(Type::new(Head::Function, [of.clone()]))
    } else {
        resolver.missing(of, name)
    }
}
