//! Implements the `imports` and `importers` relations, which follow imports out of a file and into
//! it.

use std::sync::Arc;

use itertools::Itertools;
use xerj_proto::path::file_name;
use xerj_proto::uses::{Import, import_terms_of_file, last_component};

use super::findings::{Citation, Findings};
use super::folder_search::FolderSearch;
use crate::Result;
use crate::paths::join_path;
use crate::resolve::family::LanguageFamily;
use crate::resolve::imported_files::{
    ends_with_path, imported_files, importer_terms, resolved_files,
};
use crate::resolve::resolver::Resolver;
use crate::resolve::source::SourceFile;
use crate::resolve::source_cache::SourceCache;
use crate::tools::references::Resolution;

/// Cites each line of `source` that has imports, together with the files that the line imports.
pub(super) fn imports(search: &FolderSearch<'_>, source: &Arc<SourceFile>) -> Findings {
    let resolver = Resolver::new(search.cache);
    let mut found = Findings::default();
    let mut imports = source.uses.imports.clone();
    imports.sort_by_key(|import| import.line);
    for on_line in imports.chunk_by(|a, b| a.line == b.line) {
        if search.cache.is_cancelled() {
            break;
        }
        let mut citation = Citation::at(source, on_line[0].line, Resolution::Resolved);
        for import in on_line {
            let (files, is_sure) = imported_files(&resolver, source, import);
            if !is_sure || files.is_empty() {
                citation.resolution = Resolution::ByName;
            }
            citation.imported.extend(files);
        }
        let had_files = !citation.imported.is_empty();
        let in_scope =
            citation.imported.into_iter().filter(|path| search.filter.accepts_path(path));
        citation.imported = in_scope.unique().collect();
        if !had_files || !citation.imported.is_empty() {
            found.citations.push(citation);
        }
    }
    found
}

/// Cites the imports in other files that refer to `target`.
pub(super) fn importers(search: &FolderSearch<'_>, target: &SourceFile) -> Result<Findings> {
    let path = target.path();
    let mut terms = importer_terms(search.cache, path);
    let own_terms = import_terms_of_file(&format!("{}/{path}", search.cache.root_name()));
    // In languages whose modules are not files, an import names a module that the file defines.
    let is_imported_by_module_name = target.family == LanguageFamily::Other;
    let symbols = if is_imported_by_module_name { target.symbols() } else { &[] };
    let declared =
        symbols.iter().filter(|symbol| symbol.kind == "module" && symbol.parent.is_none());
    let declared =
        declared.flat_map(|module| import_terms_of_file(last_component(&module.name, "java")));
    let own_terms: Vec<_> = own_terms.into_iter().chain(declared).collect();
    terms.extend(own_terms.iter().cloned());

    search.examine_files(search.files_with(&terms), path, |resolver, source| {
        let mut found = Findings::default();
        let has_any = |import: &Import, terms: &[String]| {
            let import_terms =
                source.uses.import_terms(import, source.path(), &source.record.language);
            import_terms.iter().any(|term| terms.contains(term))
        };
        for import in source.uses.imports.iter().filter(|import| has_any(import, &terms)) {
            let resolution = match resolved_files(resolver, source, import) {
                Some(files) => {
                    files.iter().any(|file| file == path).then_some(Resolution::Resolved)
                }
                None if has_any(import, &own_terms) => {
                    match_by_path(search.cache, source, import, target)
                }
                None => None,
            };
            let resolution = resolution.filter(|_| source.path() != path);
            found
                .citations
                .extend(resolution.map(|resolution| Citation::at(source, import.line, resolution)));
        }
        Ok(found)
    })
}

/// Decides whether an unresolved import, whose last component is a name of `target`, may refer to
/// that file.
fn match_by_path(
    cache: &SourceCache<'_>,
    source: &SourceFile,
    import: &Import,
    target: &SourceFile,
) -> Option<Resolution> {
    let module = source.name(import.module);
    if join_path(source.folder(), module).as_deref() == Some(target.path()) {
        return Some(Resolution::Resolved);
    }
    let is_other_language = source.family != target.family
        && [source.family, target.family]
            .iter()
            .any(|family| !matches!(family, LanguageFamily::Java | LanguageFamily::Other));
    let names_file = file_name(module) == file_name(target.path());
    if is_other_language && !names_file {
        return None;
    }
    let is_elsewhere =
        source.family == LanguageFamily::C && !ends_with_path(cache, target.path(), module);
    (!is_elsewhere).then_some(Resolution::ByName)
}
