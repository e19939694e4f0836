//! Implements the `implementations` relation, which finds the subtypes of a type and the overrides
//! of a method.

use std::collections::HashSet;

use xerj_proto::fault::check_cancelled;
use xerj_proto::uses::UseRole;
use xerj_resolve::{Resolver, SymbolDef};

use super::Resolution;
use super::findings::{Citation, Findings};
use super::folder_search::FolderSearch;
use super::requested_symbol::RequestedSymbol;
use super::uses;
use crate::Result;

/// The maximum number of types that are searched for overrides.
const MAX_SUBTYPES: usize = 200;

/// Finds the subtypes of the requested types, and the overrides of the requested methods.
pub(crate) fn find(search: &FolderSearch<'_>, requested: &RequestedSymbol) -> Result<Findings> {
    let is_named_like_class =
        |def: &SymbolDef| def.is_constructor() && def.name() == def.owner_name();
    let defs = requested.defs.iter().filter(|def| !is_named_like_class(def)).cloned();
    let (methods, types): (Vec<_>, Vec<_>) =
        defs.partition(|def| def.is_function() && def.is_member());
    let mut found = Findings::default();
    if methods.is_empty() || !types.is_empty() {
        found = subtypes(
            search,
            &RequestedSymbol { name: requested.name.clone(), defs: types.into_iter().collect() },
        )?;
    }
    // An override inside the filter may extend a type outside it.
    let everywhere = search.everywhere();
    for method in methods.iter().take(MAX_SUBTYPES) {
        found.merge(overrides(&everywhere, method)?);
    }
    found.is_incomplete |= methods.len() > MAX_SUBTYPES;
    found.citations.retain(|citation| search.filter.accepts_path(citation.source.path()));
    Ok(found)
}

/// Finds the direct subtypes of the requested types.
fn subtypes(search: &FolderSearch<'_>, requested: &RequestedSymbol) -> Result<Findings> {
    let mut found = uses::find(search, requested, Some(UseRole::Supertype))?;
    let resolver = Resolver::new(search.sources);
    for interface in
        requested.defs.iter().filter(|def| def.file.language() == "go" && def.kind() == "interface")
    {
        check_cancelled()?;
        let implementations = resolver.structural_implementations(interface).into_iter();
        found.citations.extend(
            implementations.map(|(def, is_certain)| Citation::of(def, Resolution::of(is_certain))),
        );
    }
    Ok(found)
}

/// Finds the overrides of a method in the subtypes of its owner, at any depth.
#[expect(clippy::mutable_key_type, reason = "a definition is hashed by its path and position")]
fn overrides(search: &FolderSearch<'_>, method: &SymbolDef) -> Result<Findings> {
    let resolver = Resolver::new(search.sources);
    let mut types = Vec::from_iter(
        resolver.owner_definition(method).map(|owner| (owner, Resolution::Resolved)),
    );
    let mut seen: HashSet<_> = types.iter().map(|(owner, _)| owner.clone()).collect();
    let mut found = Findings::default();
    let mut next = 0;
    while let Some((supertype, supertype_resolution)) = types.get(next).cloned() {
        next += 1;
        if next > MAX_SUBTYPES {
            found.is_incomplete = true;
            break;
        }
        // The constants of an enum may have bodies, which are subclasses without a name.
        if supertype.kind() == "enum" && supertype.file.language() != "rust" {
            let in_constants = supertype.file.implementations_of(supertype.name(), method.name());
            let cite = |def: SymbolDef| Citation::of(def, supertype_resolution);
            found.citations.extend(in_constants.into_iter().map(cite));
        }
        for citation in subtypes(search, &RequestedSymbol::from_def(supertype.clone()))?.citations {
            let resolution = citation.resolution.min(supertype_resolution);
            let mut overriding =
                citation.source.implementations_of(supertype.name(), method.name());
            overriding.extend(
                citation.def.iter().flat_map(|subtype| resolver.overrides_in(subtype, method)),
            );
            found.citations.extend(overriding.into_iter().map(|def| Citation::of(def, resolution)));
            // A Rust type that implements a trait has no subtypes, but a subtrait may.
            let may_have_subtypes = |subtype: &SymbolDef| {
                subtype.file.language() != "rust" || subtype.kind() == "trait"
            };
            let subtype = citation
                .def
                .filter(|subtype| may_have_subtypes(subtype) && seen.insert(subtype.clone()));
            types.extend(subtype.map(|subtype| (subtype, resolution)));
        }
    }
    Ok(found)
}
