//! Maps an import to the files that it refers to, and a file to the terms that find its importers.

use std::sync::Arc;

use itertools::Itertools;
use xerj_proto::path::file_name;
use xerj_proto::uses::{Import, import_terms_of_file, last_component};

use super::family::LanguageFamily;
use super::resolver::{Resolver, Target};
use super::source::SourceFile;
use super::source_cache::SourceCache;
use crate::paths::{distance, folder_of, join_path};

/// The maximum number of files to offer for an import that can only be matched by name. The nearest
/// files are chosen.
const MAX_GUESSES: usize = 3;

/// Returns the index terms that find the files which may import the file at `path`.
pub(crate) fn importer_terms(cache: &SourceCache<'_>, path: &str) -> Vec<String> {
    // A file at the root may be imported by the name of the indexed folder.
    let absolute_path = format!("{}/{path}", cache.corpus.folder.root);
    let entry_points = ["/src/lib.rs", "/src/index.ts", "/src/index.js"];
    let package =
        entry_points.iter().find_map(|suffix| absolute_path.strip_suffix(suffix)).map(file_name);
    let keywords = if path.ends_with(".rs") { &["crate", "super"][..] } else { &[] };
    let names =
        [absolute_path.as_str(), path].into_iter().chain(package).chain(keywords.iter().copied());
    names.flat_map(import_terms_of_file).unique().collect()
}

/// Returns the files that an import refers to or may refer to, and whether that result is certain.
pub(crate) fn imported_files(
    resolver: &Resolver<'_>,
    source: &Arc<SourceFile>,
    import: &Import,
) -> (Vec<String>, bool) {
    match resolved_files(resolver, source, import) {
        Some(files) => (files, true),
        None => guess_files(resolver.cache, source, import),
    }
}

/// Returns the files that an import refers to, or `None` if the rules of its language do not
/// determine them.
pub(crate) fn resolved_files(
    resolver: &Resolver<'_>,
    source: &Arc<SourceFile>,
    import: &Import,
) -> Option<Vec<String>> {
    if !source.family.is_resolved() {
        return None;
    }
    let named = resolver.imported(source, import);
    let is_module = |target: &Target| match target {
        Target::Definition(def) => def.kind() == "module" && source.family == LanguageFamily::Rust,
        Target::Module(_) | Target::Folder(..) => source.family != LanguageFamily::Script,
        _ => false,
    };
    let imports_whole_target =
        source.family == LanguageFamily::Java || import.module == 0 || named.iter().all(is_module);
    let targets = if imports_whole_target { named } else { resolver.module_of(source, import) };
    let mut files = Vec::new();
    for target in targets {
        match target {
            Target::Module(module) => files.push(module.path().to_owned()),
            Target::Definition(def) => files.push(resolver.file_of(&def).path().to_owned()),
            Target::Folder(LanguageFamily::Go, folder) => {
                let all = resolver.cache.listing(LanguageFamily::Go).files_in(&folder).iter();
                files.extend(all.filter(|file| !file.ends_with("_test.go")).cloned());
            }
            Target::Folder(..) | Target::External => {}
            Target::Attribute(..) | Target::Unknown => return None,
        }
    }
    Some(files)
}

/// Returns whether some include path could make the import `written` refer to the file at `path`.
pub(crate) fn ends_with_path(cache: &SourceCache<'_>, path: &str, written: &str) -> bool {
    let inner = written.rsplit("./").next().unwrap_or(written);
    format!("{}/{path}", cache.corpus.folder.root).ends_with(&format!("/{inner}"))
}

/// Does the work of [`imported_files`] by file names alone, for an import that cannot be resolved.
fn guess_files(
    cache: &SourceCache<'_>,
    source: &SourceFile,
    import: &Import,
) -> (Vec<String>, bool) {
    let family =
        if source.family == LanguageFamily::C { LanguageFamily::C } else { LanguageFamily::Other };
    let listing = cache.listing(family);
    let module = source.name(import.module);
    if let Some(sibling) = join_path(source.folder(), module).filter(|path| listing.has_file(path))
    {
        return (vec![sibling], true);
    }
    let mut files: Vec<_> = listing.named(file_name(module)).iter().collect();
    files.retain(|path| listing.has_file(path) && ends_with_path(cache, path, module));
    if files.is_empty() && source.family == LanguageFamily::Other {
        let extension = source.path().rsplit('.').next().unwrap_or_default();
        let last = last_component(module, &source.record.language);
        for name in
            [source.name(import.name), last].into_iter().filter(|candidate| !candidate.is_empty())
        {
            let snake_case = xerj_format::analysis::parts(name).join("_");
            let stems = [name, &snake_case];
            files.extend(
                stems.iter().flat_map(|stem| listing.named(&format!("{stem}.{extension}"))),
            );
        }
    }
    let nearest = files.into_iter().unique().filter(|path| *path != source.path());
    let nearest =
        nearest.sorted_by_key(|path| (distance(path, source.path()), folder_of(path).len()));
    (nearest.take(MAX_GUESSES).cloned().collect(), false)
}
