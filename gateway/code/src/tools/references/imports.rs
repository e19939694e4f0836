//! `imports` and `importers`.

use std::sync::Arc;

use itertools::Itertools;
use xerj_proto::path::file_name;
use xerj_proto::uses::{Import, import_terms_of_file, last_component};

use super::findings::{Citation, Findings, Search};
use crate::Result;
use crate::paths::{distance, folder_of, joined};
use crate::resolve::library::Library;
use crate::resolve::resolver::{Resolver, Target};
use crate::resolve::source::{Family, Source};
use crate::tools::references::Resolution;

/// An import that goes by name is given this many of the files of that name, the nearest.
const MAX_GUESSES: usize = 3;

/// The terms of the files that may import the one at `path`.
pub(super) fn terms_of_file(library: &Library<'_>, path: &str) -> Vec<String> {
    // At the top, a file may go by the name of the indexed folder.
    let whole = format!("{}/{path}", library.corpus.folder.root);
    let package = ["/src/lib.rs", "/src/index.ts", "/src/index.js"];
    let package = package.iter().find_map(|it| whole.strip_suffix(it)).map(file_name);
    let keywords = if path.ends_with(".rs") { &["crate", "super"][..] } else { &[] };
    let names = [whole.as_str(), path].into_iter().chain(package).chain(keywords.iter().copied());
    names.flat_map(import_terms_of_file).unique().collect()
}

pub(super) fn imports(search: &Search<'_>, source: &Arc<Source>) -> Findings {
    let resolver = Resolver::new(search.library);
    let mut found = Findings::default();
    let mut imports = source.uses.imports.clone();
    imports.sort_by_key(|import| import.line);
    for on_line in imports.chunk_by(|a, b| a.line == b.line) {
        if search.library.is_cancelled() {
            break;
        }
        let mut cited = Citation::at(source, on_line[0].line, Resolution::Resolved);
        for import in on_line {
            let (files, is_sure) = files_of(&resolver, source, import);
            if !is_sure || files.is_empty() {
                cited.resolution = Resolution::ByName;
            }
            cited.imported.extend(files);
        }
        let had_files = !cited.imported.is_empty();
        let admitted = cited.imported.into_iter().filter(|it| search.filter.admits_path(it));
        cited.imported = admitted.unique().collect();
        if !had_files || !cited.imported.is_empty() {
            found.citations.push(cited);
        }
    }
    found
}

pub(super) fn importers(search: &Search<'_>, wanted: &Source) -> Result<Findings> {
    let path = wanted.path();
    let mut terms = terms_of_file(search.library, path);
    let own_terms = import_terms_of_file(&format!("{}/{path}", search.library.root_name()));
    // Where modules are not files, an import names a type or a module that the file defines.
    let goes_by_contents = wanted.family == Family::Other;
    let symbols = if goes_by_contents { wanted.symbols() } else { &[] };
    let declared = symbols.iter().filter(|it| it.kind == "module" && it.parent.is_none());
    let declared = declared.flat_map(|it| import_terms_of_file(last_component(&it.name, "java")));
    let own_terms: Vec<_> = own_terms.into_iter().chain(declared).collect();
    terms.extend(own_terms.iter().cloned());

    search.through(search.files_with(&terms), path, |resolver, source| {
        let mut found = Findings::default();
        let has_any = |import: &Import, terms: &[String]| {
            let own = source.uses.import_terms(import, source.path(), &source.record.language);
            own.iter().any(|term| terms.contains(term))
        };
        for import in source.uses.imports.iter().filter(|it| has_any(it, &terms)) {
            let resolution = match resolved_files(resolver, source, import) {
                Some(files) => files.iter().any(|it| it == path).then_some(Resolution::Resolved),
                None if has_any(import, &own_terms) => {
                    by_path(search.library, source, import, wanted)
                }
                None => None,
            };
            let resolution = resolution.filter(|_| source.path() != path);
            found.citations.extend(resolution.map(|it| Citation::at(source, import.line, it)));
        }
        Ok(found)
    })
}

/// The files that an import names or may name, and whether that is sure.
pub(super) fn files_of(
    resolver: &Resolver<'_>,
    source: &Arc<Source>,
    import: &Import,
) -> (Vec<String>, bool) {
    match resolved_files(resolver, source, import) {
        Some(files) => (files, true),
        None => guesses(resolver.library, source, import),
    }
}

/// The files that an import names, if its language's rules tell.
fn resolved_files(
    resolver: &Resolver<'_>,
    source: &Arc<Source>,
    import: &Import,
) -> Option<Vec<String>> {
    if !source.family.is_resolved() {
        return None;
    }
    let named = resolver.imported(source, import);
    let is_module = |target: &Target| match target {
        Target::Definition(def) => def.kind() == "module" && source.family == Family::Rust,
        Target::Module(_) | Target::Folder(..) => source.family != Family::Script,
        _ => false,
    };
    let is_whole =
        source.family == Family::Java || import.module == 0 || named.iter().all(is_module);
    let targets = if is_whole { named } else { resolver.module_of(source, import) };
    let mut files = Vec::new();
    for target in targets {
        match target {
            Target::Module(module) => files.push(module.path().to_owned()),
            Target::Definition(def) => files.push(resolver.file_of(&def).path().to_owned()),
            Target::Folder(Family::Go, folder) => {
                let all = resolver.library.listing(Family::Go).files_in(&folder).iter();
                files.extend(all.filter(|file| !file.ends_with("_test.go")).cloned());
            }
            Target::Folder(..) | Target::Outside => {}
            Target::Attribute(..) | Target::Unknown => return None,
        }
    }
    Some(files)
}

/// Whether an import whose last name is that of `wanted` may name it.
fn by_path(
    library: &Library<'_>,
    source: &Source,
    import: &Import,
    wanted: &Source,
) -> Option<Resolution> {
    let module = source.name(import.module);
    if joined(source.folder(), module).as_deref() == Some(wanted.path()) {
        return Some(Resolution::Resolved);
    }
    let is_other_language = source.family != wanted.family
        && [source.family, wanted.family]
            .iter()
            .any(|it| !matches!(it, Family::Java | Family::Other));
    let names_file = file_name(module) == file_name(wanted.path());
    if is_other_language && !names_file {
        return None;
    }
    let is_elsewhere =
        source.family == Family::C && !ends_with_path(library, wanted.path(), module);
    (!is_elsewhere).then_some(Resolution::ByName)
}

/// Whether a search path could make `written` mean the file at `path`.
fn ends_with_path(library: &Library<'_>, path: &str, written: &str) -> bool {
    let inner = written.rsplit("./").next().unwrap_or(written);
    format!("{}/{path}", library.corpus.folder.root).ends_with(&format!("/{inner}"))
}

/// As [`files_of`], by the names of files alone.
fn guesses(library: &Library<'_>, source: &Source, import: &Import) -> (Vec<String>, bool) {
    let family = if source.family == Family::C { Family::C } else { Family::Other };
    let (listing, module) = (library.listing(family), source.name(import.module));
    if let Some(beside) = joined(source.folder(), module).filter(|it| listing.has_file(it)) {
        return (vec![beside], true);
    }
    let mut files: Vec<_> = listing.named(file_name(module)).iter().collect();
    files.retain(|it| listing.has_file(it) && ends_with_path(library, it, module));
    if files.is_empty() && source.family == Family::Other {
        let extension = source.path().rsplit('.').next().unwrap_or_default();
        let last = last_component(module, &source.record.language);
        for name in [source.name(import.name), last].into_iter().filter(|it| !it.is_empty()) {
            let snake_case = xerj_format::analysis::parts(name).join("_");
            let stems = [name, &snake_case];
            files.extend(stems.iter().flat_map(|it| listing.named(&format!("{it}.{extension}"))));
        }
    }
    let nearest = files.into_iter().unique().filter(|it| *it != source.path());
    let nearest = nearest.sorted_by_key(|it| (distance(it, source.path()), folder_of(it).len()));
    (nearest.take(MAX_GUESSES).cloned().collect(), false)
}
