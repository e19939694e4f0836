//! Implements the `implementations` relation, which finds the subtypes of a type and the overrides
//! of a method.

use std::collections::HashSet;

use itertools::Itertools;
use xerj_proto::uses::UseRole;

use super::findings::{Citation, Findings};
use super::folder_search::FolderSearch;
use super::requested_symbol::RequestedSymbol;
use super::uses;
use crate::Result;
use crate::resolve::family::LanguageFamily;
use crate::resolve::resolver::Resolver;
use crate::resolve::source::SymbolDef;
use crate::tools::references::Resolution;

/// The maximum number of types that are searched for overrides.
const MAX_SUBTYPES: usize = 200;

/// Finds the subtypes of the requested types, and the overrides of the requested methods.
pub(super) fn find(search: &FolderSearch<'_>, requested: &RequestedSymbol) -> Result<Findings> {
    let (methods, types): (Vec<_>, Vec<_>) = requested.defs.iter().cloned().partition(|def| {
        def.is_function()
            && def.is_member()
            && def.constructed_class().is_none_or(|class| class.name() != def.name())
    });
    let mut found = Findings::default();
    if methods.is_empty() || !types.is_empty() {
        let defs = types.into_iter().filter(|def| def.constructed_class().is_none()).collect();
        found = subtypes(search, &RequestedSymbol { name: requested.name.clone(), defs })?;
    }
    if !methods.is_empty() {
        found.merge(overrides(search, &methods)?);
    }
    Ok(found)
}

/// Finds the direct subtypes of the requested types.
fn subtypes(search: &FolderSearch<'_>, requested: &RequestedSymbol) -> Result<Findings> {
    let mut found = uses::find(search, requested, Some(UseRole::Supertype))?;
    let is_go_interface =
        |def: &&SymbolDef| def.source.family == LanguageFamily::Go && def.kind() == "interface";
    for def in requested.defs.iter().filter(is_go_interface) {
        xerj_proto::fault::check_cancelled()?;
        let implementers = types_with_methods_of(search, def).into_iter();
        found.citations.extend(implementers.map(|def| Citation::of(def, Resolution::ByName)));
    }
    Ok(found)
}

/// Returns the Go types that implement an interface by having all its methods. Only the names of
/// the methods are compared.
fn types_with_methods_of(search: &FolderSearch<'_>, interface: &SymbolDef) -> Vec<SymbolDef> {
    let resolver = Resolver::new(search.cache);
    let ancestry = resolver.ancestry(interface);
    let names = ancestry.iter().flat_map(|ancestor| {
        let symbols = ancestor.source.symbols().iter();
        symbols
            .filter(|symbol| symbol.kind == "function" && symbol.container == ancestor.name())
            .map(|symbol| &symbol.name)
    });
    let names: Vec<_> = names.collect();
    let Some(rarest) = names.iter().min_by_key(|name| search.cache.files_defining(name).len())
    else {
        return Vec::new();
    };
    let methods = search.cache.definitions(LanguageFamily::Go, rarest);
    let owners = methods
        .iter()
        .filter(|method| method.is_member())
        .flat_map(|method| resolver.owners(method));
    let has_all = |owner: &SymbolDef| {
        names.iter().all(|name| !resolver.member_of_type(owner, name).is_empty())
    };
    owners
        .filter(|owner| {
            owner.kind() != "interface" && search.filter.accepts_path(owner.source.path())
        })
        .filter(has_all)
        .collect()
}

/// Finds the methods of the same name in subtypes at any depth.
#[expect(clippy::mutable_key_type, reason = "a definition is hashed by its path and position")]
fn overrides(search: &FolderSearch<'_>, methods: &[SymbolDef]) -> Result<Findings> {
    let resolver = Resolver::new(search.cache);
    let owners = methods.iter().flat_map(|method| resolver.owners(method));
    let mut types: Vec<_> = owners.map(|owner| (owner, Resolution::Resolved)).collect();
    let mut seen: HashSet<_> = types.iter().map(|(owner, _)| owner.clone()).collect();
    let names: Vec<_> = methods.iter().map(SymbolDef::name).unique().collect();
    let mut found = Findings::default();
    let mut next = 0;
    while let Some((supertype, supertype_resolution)) = types.get(next).cloned() {
        next += 1;
        if next > MAX_SUBTYPES {
            found.is_incomplete = true;
            break;
        }
        for citation in subtypes(search, &RequestedSymbol::from_def(supertype))?.citations {
            let resolution = if supertype_resolution == Resolution::Resolved {
                citation.resolution
            } else {
                supertype_resolution
            };
            let Some(subtype) = citation.def else { continue };
            let in_same_file =
                names.iter().flat_map(|name| citation.source.members(subtype.name(), name));
            let mut overriding: Vec<_> = in_same_file.collect();
            if overriding.is_empty() && subtype.source.family == LanguageFamily::Go {
                let members = names.iter().flat_map(|name| resolver.member_of_type(&subtype, name));
                overriding.extend(members.filter_map(|member| member.definition().cloned()));
                overriding.retain(|member| member.owner_name() == subtype.name());
            }
            found.citations.extend(overriding.into_iter().map(|def| Citation::of(def, resolution)));
            if subtype.source.family != LanguageFamily::Rust && seen.insert(subtype.clone()) {
                types.push((subtype, resolution));
            }
        }
    }
    Ok(found)
}
