//! `implementations`: the subtypes of a type, and the overrides of a method.

use std::collections::HashSet;

use itertools::Itertools;
use xerj_proto::uses::Role;

use super::findings::{Citation, Findings, Search};
use super::uses;
use super::wanted::Wanted;
use crate::Result;
use crate::resolve::resolver::Resolver;
use crate::resolve::source::{Def, Family};
use crate::tools::references::Resolution;

/// How many subtypes are searched for overrides.
const MAX_SUBTYPES: usize = 200;

pub(super) fn find(search: &Search<'_>, wanted: &Wanted) -> Result<Findings> {
    let (methods, types): (Vec<_>, Vec<_>) = wanted.defs.iter().cloned().partition(|def| {
        def.is_function()
            && def.is_member()
            && def.constructed().is_none_or(|it| it.name() != def.name())
    });
    let mut found = Findings::default();
    if methods.is_empty() || !types.is_empty() {
        let defs = types.into_iter().filter(|def| def.constructed().is_none()).collect();
        found = subtypes(search, &Wanted { name: wanted.name.clone(), defs })?;
    }
    if !methods.is_empty() {
        found.absorb(overrides(search, &methods)?);
    }
    Ok(found)
}

fn subtypes(search: &Search<'_>, wanted: &Wanted) -> Result<Findings> {
    let mut found = uses::find(search, wanted, Some(Role::Supertype))?;
    for def in
        wanted.defs.iter().filter(|it| it.source.family == Family::Go && it.kind() == "interface")
    {
        xerj_proto::fault::check_cancelled()?;
        let fitting = types_with_methods_of(search, def).into_iter();
        found.citations.extend(fitting.map(|def| Citation::of(def, Resolution::ByName)));
    }
    Ok(found)
}

/// A Go type implements an interface by having its methods, of which only the names are compared.
fn types_with_methods_of(search: &Search<'_>, interface: &Def) -> Vec<Def> {
    let resolver = Resolver::new(search.library);
    let lineage = resolver.lineage(interface);
    let names = lineage.iter().flat_map(|part| {
        let symbols = part.source.symbols().iter();
        symbols.filter(|it| it.kind == "function" && it.container == part.name()).map(|it| &it.name)
    });
    let names: Vec<_> = names.collect();
    let Some(rarest) = names.iter().min_by_key(|name| search.library.defining(name).len()) else {
        return Vec::new();
    };
    let methods = search.library.definitions(Family::Go, rarest);
    let owners = methods.iter().filter(|it| it.is_member()).flat_map(|it| resolver.owners(it));
    let has_all =
        |owner: &Def| names.iter().all(|it| !resolver.member_of_type(owner, it).is_empty());
    owners
        .filter(|it| it.kind() != "interface" && search.filter.admits_path(it.source.path()))
        .filter(has_all)
        .collect()
}

/// The methods of the same name in subtypes at any depth.
fn overrides(search: &Search<'_>, methods: &[Def]) -> Result<Findings> {
    let resolver = Resolver::new(search.library);
    let owners = methods.iter().flat_map(|method| resolver.owners(method));
    let mut types: Vec<_> = owners.map(|owner| (owner, Resolution::Resolved)).collect();
    let mut seen: HashSet<_> = types.iter().map(|(owner, _)| owner.clone()).collect();
    let names: Vec<_> = methods.iter().map(Def::name).unique().collect();
    let mut found = Findings::default();
    let mut next = 0;
    while let Some((supertype, so_far)) = types.get(next).cloned() {
        next += 1;
        if next > MAX_SUBTYPES {
            found.is_cut_short = true;
            break;
        }
        for cited in subtypes(search, &Wanted::one(supertype))?.citations {
            let resolution = if so_far == Resolution::Resolved { cited.resolution } else { so_far };
            let Some(subtype) = cited.def else { continue };
            let in_file = names.iter().flat_map(|name| cited.source.members(subtype.name(), name));
            let mut own: Vec<_> = in_file.collect();
            if own.is_empty() && subtype.source.family == Family::Go {
                let members = names.iter().flat_map(|it| resolver.member_of_type(&subtype, it));
                own.extend(members.filter_map(|it| it.definition().cloned()));
                own.retain(|it| it.owner_name() == subtype.name());
            }
            found.citations.extend(own.into_iter().map(|def| Citation::of(def, resolution)));
            if subtype.source.family != Family::Rust && seen.insert(subtype.clone()) {
                types.push((subtype, resolution));
            }
        }
    }
    Ok(found)
}
