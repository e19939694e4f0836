//! Go's packages, which are folders. An import names the one whose path its own ends with.

use std::sync::Arc;

use xerj_proto::path::file_name;

use crate::resolve::library::Library;
use crate::resolve::resolver::{Resolver, Target, Targets, definitions};
use crate::resolve::source::{Family, Source};

pub(crate) fn free(resolver: &Resolver<'_>, source: &Arc<Source>, name: &str) -> Targets {
    let mut found = in_package(resolver.library, source.folder(), name);
    found.retain(|it| it.definition().is_some_and(|it| it.source.package() == source.package()));
    if found.is_empty() { resolver.in_wildcards(source, source.wildcards(), name) } else { found }
}

pub(crate) fn in_package(library: &Library<'_>, folder: &str, name: &str) -> Targets {
    let named = library.definitions_in_folder(Family::Go, name, folder);
    definitions(named.into_iter().filter(|def| def.symbol().container.is_empty()))
}

pub(crate) fn package(library: &Library<'_>, import: &str) -> Targets {
    let listing = library.listing(Family::Go);
    let is_version = |it: &str| it.strip_prefix('v').is_some_and(|it| it.parse::<u32>().is_ok());
    let name = import.rsplit('/').find(|part| !is_version(part)).unwrap_or(import);
    let is_standard = !import.split('/').next().unwrap_or_default().contains('.');
    let folders = listing.named(file_name(import)).iter();
    let folders: Vec<_> = folders.filter(|it| !listing.files_in(it).is_empty()).collect();
    let ends_import = |folder: &&&String| import.ends_with(&format!("/{folder}"));
    if let Some(folder) = folders.iter().filter(ends_import).max_by_key(|it| it.len()) {
        return vec![Target::Folder(Family::Go, (*folder).clone())];
    }
    let top_files = listing.files_in("").iter();
    let mut top_files = top_files.take(4).filter_map(|file| library.at(Family::Go, file));
    if top_files.any(|file| file.package() == name || library.root_name() == name) {
        let top = Target::Folder(Family::Go, String::new());
        return if is_standard && import == name && library.root_name() != name {
            vec![top, Target::Unknown]
        } else {
            vec![top]
        };
    }
    // The module may lie deeper than the indexed folder.
    let shared = |folder: &str| {
        folder.rsplit('/').zip(import.rsplit('/')).take_while(|(a, b)| a == b).count()
    };
    match folders.iter().max_by_key(|folder| shared(folder)) {
        Some(folder) if shared(folder) > 1 => {
            vec![Target::Folder(Family::Go, (*folder).clone())]
        }
        None if is_standard => vec![Target::Outside],
        _ => {
            let maybe = folders.iter().map(|it| Target::Folder(Family::Go, (*it).clone()));
            maybe.chain([Target::Unknown]).collect()
        }
    }
}
