//! Implements the `imports` and `importers` relations, which follow imports out of a file and into
//! it.

use std::sync::Arc;

use itertools::Itertools;
use xerj_proto::uses::{Import, import_terms_of_file, last_component};
use xerj_resolve::{Resolver, SourceFile, SourceIndex};

use super::Resolution;
use super::findings::{Citation, Findings};
use super::folder_search::FolderSearch;
use crate::Result;

/// Cites each line of `source` that has imports, together with the files that the line imports.
pub(crate) fn imports(search: &FolderSearch<'_>, source: &Arc<SourceFile>) -> Findings {
    let resolver = Resolver::new(search.sources);
    let mut found = Findings::default();
    let mut imports = source.uses.imports.clone();
    imports.sort_by_key(|import| import.line);
    for on_line in imports.chunk_by(|a, b| a.line == b.line) {
        if search.index.has_failed() {
            break;
        }
        let mut citation = Citation::at(source, on_line[0].line, Resolution::Resolved);
        for import in on_line {
            let (files, is_sure) = resolver.imported_files(source, import);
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

/// Cites each other file that imports `target` once, at its first import of it.
pub(crate) fn importers(search: &FolderSearch<'_>, target: &SourceFile) -> Result<Findings> {
    let path = target.path();
    let mut terms = Resolver::new(search.sources).importer_terms(path, target.language());
    let own_terms = import_terms_of_file(&format!("{}/{path}", search.sources.root_name()));
    // In languages whose modules are not files, an import names a module that the file defines.
    let symbols = if target.imports_modules_by_name() { target.symbols() } else { &[] };
    let declared =
        symbols.iter().filter(|symbol| symbol.kind == "module" && symbol.parent.is_none());
    let declared =
        declared.flat_map(|module| import_terms_of_file(last_component(&module.name, "java")));
    let own_terms: Vec<_> = own_terms.into_iter().chain(declared).collect();
    terms.extend(own_terms.iter().cloned());

    search.examine_files(search.files_with(&terms), path, |resolver, source| {
        let has_any = |import: &Import, terms: &[String]| {
            let import_terms = source.uses.import_terms(import, source.path(), source.language());
            import_terms.iter().any(|term| terms.contains(term))
        };
        let imports = source
            .uses
            .imports
            .iter()
            .filter(|import| source.path() != path && has_any(import, &terms));
        let citations = imports.filter_map(|import| {
            let is_certain = match resolver.resolved_files(source, import) {
                Some(files) => files.iter().any(|file| file == path).then_some(true),
                None if has_any(import, &own_terms) => {
                    resolver.match_import_by_path(source, import, target)
                }
                None => None,
            };
            Some(Citation::at(source, import.line, Resolution::of(is_certain?)))
        });
        let first = citations
            .min_by_key(|citation| (citation.resolution == Resolution::ByName, citation.line));
        Ok(Findings { citations: Vec::from_iter(first), ..Findings::default() })
    })
}
