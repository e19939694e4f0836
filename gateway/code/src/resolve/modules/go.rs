//! Resolves Go packages. A package is a directory, and an import refers to the directory whose path
//! is a suffix of the import path.

use std::sync::Arc;

use xerj_proto::path::file_name;

use crate::resolve::family::LanguageFamily;
use crate::resolve::resolver::{Resolver, Target, Targets, definitions};
use crate::resolve::source::SourceFile;
use crate::resolve::source_cache::SourceCache;

/// Resolves an unbound name in the file's own package, or else through its dot imports.
pub(crate) fn unbound_name(
    resolver: &Resolver<'_>,
    source: &Arc<SourceFile>,
    name: &str,
) -> Targets {
    let mut found = in_package(resolver.cache, source.folder(), name);
    found.retain(|target| {
        target.definition().is_some_and(|def| def.source.package() == source.package())
    });
    if found.is_empty() { resolver.in_wildcards(source, source.wildcards(), name) } else { found }
}

/// Returns the top-level definitions of `name` in the package in `folder`.
pub(crate) fn in_package(cache: &SourceCache<'_>, folder: &str, name: &str) -> Targets {
    let named = cache.definitions_in_folder(LanguageFamily::Go, name, folder);
    definitions(named.into_iter().filter(|def| def.symbol().container.is_empty()))
}

/// Resolves an import path to a package.
pub(crate) fn package(cache: &SourceCache<'_>, import: &str) -> Targets {
    let listing = cache.listing(LanguageFamily::Go);
    let is_version =
        |part: &str| part.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
    let name = import.rsplit('/').find(|part| !is_version(part)).unwrap_or(import);
    let is_standard = !import.split('/').next().unwrap_or_default().contains('.');
    let folders = listing.named(file_name(import)).iter();
    let folders: Vec<_> = folders.filter(|folder| !listing.files_in(folder).is_empty()).collect();
    let ends_import = |folder: &&&String| import.ends_with(&format!("/{folder}"));
    if let Some(folder) = folders.iter().filter(ends_import).max_by_key(|folder| folder.len()) {
        return vec![Target::Folder(LanguageFamily::Go, (*folder).clone())];
    }
    let root_files = listing.files_in("").iter();
    let mut root_files = root_files.take(4).filter_map(|file| cache.at(LanguageFamily::Go, file));
    if root_files.any(|file| file.package() == name || cache.root_name() == name) {
        let root_package = Target::Folder(LanguageFamily::Go, String::new());
        return if is_standard && import == name && cache.root_name() != name {
            vec![root_package, Target::Unknown]
        } else {
            vec![root_package]
        };
    }
    // The root of the Go module may be a subdirectory of the indexed folder.
    let shared_suffix_len = |folder: &str| {
        folder.rsplit('/').zip(import.rsplit('/')).take_while(|(a, b)| a == b).count()
    };
    match folders.iter().max_by_key(|folder| shared_suffix_len(folder)) {
        Some(folder) if shared_suffix_len(folder) > 1 => {
            vec![Target::Folder(LanguageFamily::Go, (*folder).clone())]
        }
        None if is_standard => vec![Target::External],
        _ => {
            let candidates =
                folders.iter().map(|folder| Target::Folder(LanguageFamily::Go, (*folder).clone()));
            candidates.chain([Target::Unknown]).collect()
        }
    }
}
