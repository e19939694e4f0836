//! Looks up definitions by name, and suggests similar names when there are none.

use itertools::Itertools;
use xerj_format::analysis::name_term;
use xerj_format::lookup::{FileEntry, FileSelector};
use xerj_proto::Symbol;
use xerj_proto::path::file_name;

use crate::file_role::FileRole;
use crate::parallel::try_map;
use crate::scope::{FolderScope, ScopeArguments};
use crate::symbol_name::{NameMatch, SymbolName};
use crate::{Corpus, Result};

pub(crate) const MAX_SUGGESTIONS: usize = 6;

/// A definition that matches the requested name.
pub(crate) struct FoundDefinition<'a> {
    pub(crate) corpus: &'a Corpus,
    pub(crate) file: FileEntry,
    pub(crate) symbol: Symbol,
    /// The symbol's position in the outline of its file, or a key's position among its keys.
    pub(crate) position: usize,
    pub(crate) name_match: NameMatch,
}

/// Returns the definitions that match `name` best, optionally only those of one `kind`. Source code
/// comes before tests, and full definitions come before prototypes.
pub(crate) fn find_definitions<'a>(
    scopes: &[FolderScope<'a>],
    name: &SymbolName<'_>,
    kind: Option<&str>,
) -> Result<Vec<FoundDefinition<'a>>> {
    let mut found = Vec::new();
    for FolderScope { corpus, filter } in scopes {
        let files_defining = name
            .spellings()
            .map(|spelling| corpus.index.files(FileSelector::Defines(spelling), filter));
        let files: Vec<FileEntry> = files_defining.flatten_ok().try_collect()?;
        let files: Vec<_> = files.into_iter().unique_by(|file| file.key).collect();
        let in_file = |file: &FileEntry| -> Result<Vec<_>> {
            let full_path = format!("{}/{}", file_name(&corpus.folder.root), file.path);
            let symbols = corpus.index.file(file.key)?.outline()?.symbols.into_iter().enumerate();
            let of_kind = symbols.filter(|(_, symbol)| kind.is_none_or(|kind| symbol.kind == kind));
            let matching = of_kind.filter_map(|(position, symbol)| {
                let name_match = name.match_symbol(&symbol, &full_path)?;
                Some(FoundDefinition { name_match, corpus, file: file.clone(), symbol, position })
            });
            Ok(matching.collect())
        };
        found.extend(try_map(&files, in_file)?.into_iter().flatten());
    }
    let best = found.iter().map(|found| found.name_match).min();
    found.retain(|found| Some(found.name_match) == best);
    found.sort_by_cached_key(|FoundDefinition { file, symbol, .. }| {
        let is_minor =
            ["module", "property", "variable", "variant"].contains(&symbol.kind.as_str());
        let role = FileRole::of(&file.path).within(&symbol.container);
        let is_declared_only = symbol.kind == "prototype"
            || [".d.ts", ".d.mts", ".d.cts", ".pyi"]
                .iter()
                .any(|suffix| file.path.ends_with(suffix));
        let is_outside_source = role > FileRole::Source;
        let is_nested = !symbol.container.is_empty();
        let path_depth = file.path.matches('/').count();
        (is_outside_source, is_declared_only, is_minor, role, is_nested, path_depth)
    });
    Ok(found)
}

/// Suggests definitions for a name that gave no results. It offers the unqualified name in any file
/// or, failing that, names with a similar spelling.
pub(crate) fn suggest_definitions(
    corpora: &[Corpus],
    name: &SymbolName<'_>,
) -> Result<Vec<String>> {
    let everywhere = ScopeArguments::default().scopes(corpora)?;
    let find_named =
        |bare: &str| find_definitions(&everywhere, &SymbolName::unqualified(bare), None);
    let describe = |found: &FoundDefinition<'_>| describe_definition(found, corpora);
    let same_name = find_named(name.bare)?;
    if !same_name.is_empty() {
        return Ok(same_name.iter().take(MAX_SUGGESTIONS).map(describe).collect());
    }
    let term = name_term(name.bare);
    let other_spellings =
        [term.replace('_', ""), xerj_format::analysis::parts(name.bare).join("_")];
    let similar = corpora.iter().map(|corpus| corpus.index.similar_names(name.bare)).flatten_ok();
    let mut similar: Vec<String> = similar.try_collect()?;
    similar.sort_by_cached_key(|similar| strsim::damerau_levenshtein(&term, similar));
    let mut suggestions = Vec::new();
    for similar in other_spellings.into_iter().chain(similar).unique().take(MAX_SUGGESTIONS * 2) {
        suggestions.extend(find_named(&similar)?.first().map(describe));
    }
    Ok(suggestions.into_iter().unique().take(MAX_SUGGESTIONS).collect())
}

/// Words a definition as a suggestion, with its kind and its location.
pub(crate) fn describe_definition(found: &FoundDefinition<'_>, corpora: &[Corpus]) -> String {
    let FoundDefinition { symbol, file, corpus, .. } = found;
    let is_single_folder = corpora.iter().map(|corpus| &corpus.folder.root).all_equal();
    let path = if is_single_folder {
        file.path.clone()
    } else {
        format!("{}/{}", corpus.folder.root, file.path)
    };
    format!("{} ({} in {path}:{})", symbol.qualified_name(), symbol.kind, symbol.line)
}

/// Extracts the file path from a suggestion that [`suggest_definitions`] produced.
pub(crate) fn suggested_path(suggestion: &str) -> Option<&str> {
    let (_, description) = suggestion.split_once(" (")?;
    let (_, location) = description.split_once(" in ")?;
    let (path, _line) = location.rsplit_once(':')?;
    Some(path)
}
