//! Turns the name in a request into the definitions or the files from which a search starts.

use std::sync::Arc;

use itertools::Itertools;
use xerj_format::lookup::{FileFilter, FileSelector};
use xerj_resolve::{FileId, RequestedDefinitions, Resolver, SourceFile, SymbolDef};

use super::MAX_FOLLOWED;
use crate::definitions::FoundDefinition;
use crate::path_pattern::path_pattern;
use crate::relations::{FolderSearch, RequestedSymbol};
use crate::scope::FolderScope;
use crate::symbol_name::SymbolName;
use crate::{Result, ToolError};

/// The maximum number of line numbers that an error message offers.
const MAX_LINES_OFFERED: usize = 20;

/// The starting point of one step of a search.
pub(super) enum SearchSubject {
    Definitions(RequestedSymbol),
    File(Arc<SourceFile>),
}

impl SearchSubject {
    /// Returns the name by which a hit's `via` field refers to this subject.
    pub(super) fn label(&self) -> String {
        match self {
            Self::Definitions(RequestedSymbol { defs, name }) => {
                defs.first().map_or_else(|| name.clone(), |def| def.symbol().qualified_name())
            }
            Self::File(source) => source.path().to_owned(),
        }
    }

    /// Returns the requested symbol, unless the subject is a file.
    pub(super) fn symbol(&self) -> Option<&RequestedSymbol> {
        match self {
            Self::Definitions(requested) => Some(requested),
            Self::File(_) => None,
        }
    }

    /// Returns the path and line of each definition, or the path with line 0 for a file. These
    /// identify the subjects that were already followed.
    pub(super) fn locations(&self) -> Vec<(String, u32)> {
        let location = |def: &SymbolDef| (def.file.path().to_owned(), def.symbol().line);
        match self {
            Self::Definitions(requested) => requested.defs.iter().map(location).collect(),
            Self::File(source) => vec![(source.path().to_owned(), 0)],
        }
    }
}

/// Returns a subject for each file of this folder that the path `name` matches.
pub(super) fn files_named(
    search: &FolderSearch<'_>,
    name: &str,
    subject_scopes: &[FolderScope<'_>],
) -> Result<Vec<SearchSubject>> {
    let scope = subject_scopes.iter().find(|scope| std::ptr::eq(scope.corpus, search.index.corpus));
    let pattern = path_pattern(name, search.index.corpus)?;
    let Some((scope, path)) = scope.zip(pattern) else { return Ok(Vec::new()) };
    let mut files = search
        .index
        .select(FileSelector::All, &FileFilter { path: Some(path), ..FileFilter::default() });
    files.retain(|file| scope.filter.accepts_path(&file.path));
    files.dedup_by(|a, b| a.path == b.path);
    if files.len() > MAX_FOLLOWED {
        return Err(ToolError::Invalid(format!(
            "`{name}` names {} files; give one, such as {}, or a folder of up to {MAX_FOLLOWED}",
            files.len(),
            files[0].path
        )));
    }
    Ok(files
        .iter()
        .filter_map(|file| search.sources.file(file.id))
        .map(SearchSubject::File)
        .collect())
}

/// Keeps the overload that is defined on `line`, or else the one whose body contains that line.
pub(super) fn keep_overload_at(found: &mut Vec<FoundDefinition<'_>>, line: u32) -> Result<()> {
    let lines = || found.iter().map(|found| &found.symbol);
    let around = lines().filter(|symbol| (symbol.line..=symbol.end_line).contains(&line));
    match around.map(|symbol| symbol.line).max() {
        Some(start) => found.retain(|found| found.symbol.line == start),
        None if found.len() > 1 => {
            return Err(ToolError::Invalid(format!(
                "line {line} is in no definition of `{}`; give one of the lines {}, or none",
                found[0].symbol.name,
                lines().take(MAX_LINES_OFFERED).map(|symbol| symbol.line).sorted().join(", ")
            )));
        }
        None => {}
    }
    Ok(())
}

/// Returns the definitions in `found` that belong to this folder. If nothing was found, a qualifier
/// may still name a type that inherits the member, or a package whose directory has another name.
pub(super) fn definitions_in_folder(
    search: &FolderSearch<'_>,
    name: &SymbolName<'_>,
    found: &[FoundDefinition<'_>],
) -> Vec<SymbolDef> {
    if let Some(qualifier) = name.qualifier().filter(|_| found.is_empty()) {
        let resolver = Resolver::new(search.sources);
        let types = all_named(search, qualifier).into_iter().filter(SymbolDef::is_type);
        let inherited = types.flat_map(|owner| resolver.members_of(&owner, name.bare));
        let is_in_package = |def: &SymbolDef| !def.is_member() && def.file.package() == qualifier;
        let in_package = all_named(search, name.bare).into_iter().filter(is_in_package);
        return inherited.chain(in_package).unique().collect();
    }
    let in_this_folder =
        found.iter().filter(|found| std::ptr::eq(found.corpus, search.index.corpus));
    let to_def = |found: &FoundDefinition<'_>| {
        let source = search.sources.file(FileId(found.file.key.0))?;
        (found.position < source.symbols().len()).then(|| source.def(found.position))
    };
    in_this_folder.filter_map(to_def).collect()
}

fn all_named(search: &FolderSearch<'_>, name: &str) -> Vec<SymbolDef> {
    let files = search.sources.files_defining(name);
    let sources = files.iter().filter_map(|file| search.sources.file(file.id));
    sources.flat_map(|source| source.named(name).collect::<Vec<_>>()).collect()
}

/// Returns a subject for each spelling of the name. `found` has the definitions in all folders, and
/// `defs` those in this one.
pub(super) fn symbols_named(
    search: &FolderSearch<'_>,
    name: &SymbolName<'_>,
    is_name_only: bool,
    found: &[FoundDefinition<'_>],
    defs: &[SymbolDef],
) -> Vec<SearchSubject> {
    // A name that the index does not define, such as `printf`, can still have uses. But if the name
    // is defined and the qualifier is wrong, the reply offers suggestions instead.
    if found.is_empty() && defs.is_empty() && !all_named(search, name.bare).is_empty() {
        return Vec::new();
    }
    let spellings = found.iter().map(|found| found.symbol.name.as_str());
    let spellings = spellings.chain(found.is_empty().then_some(name.bare)).sorted().dedup();
    let to_symbol = |name: &str| {
        let named: RequestedDefinitions =
            defs.iter().filter(|def| def.name() == name).cloned().collect();
        RequestedSymbol { name: name.to_owned(), defs: named.by_name_only(is_name_only) }
    };
    spellings.map(to_symbol).map(SearchSubject::Definitions).collect()
}
