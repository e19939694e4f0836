//! Implements the `references` tool, which shows how a definition or a file is connected to the
//! rest of the code.
//!
//! The index lists the files that use a name. The `resolve` module then works out what each use
//! refers to, and `requested_symbol` decides whether that is the definition in the request.
//!
//! The modules `uses`, `callees`, `implementations` and `imports` each perform one step of a
//! [`Relation`]. This module repeats the step up to the requested depth, and `reply` sorts the
//! results into a reply.

mod callees;
mod findings;
mod folder_search;
mod implementations;
mod imports;
mod render;
mod reply;
mod request;
mod requested_symbol;
mod uses;

use std::collections::HashSet;
use std::sync::Arc;

use xerj_api::ReplyTo;
use xerj_format::lookup::{FileFilter, FileSelector};
use xerj_proto::uses::UseRole;

use self::findings::{Citation, Findings};
use self::folder_search::FolderSearch;
use self::reply::{PendingHit, ReplyBuilder};
pub use self::request::{
    Definition, LeftOutUses, ReferenceHit, ReferencesRequest, ReferencesSummary, Relation,
    Resolution,
};
use self::requested_symbol::RequestedSymbol;
use crate::definitions::{FoundDefinition, find_definitions, suggest_definitions};
use crate::limits::{checked_limit, checked_range};
use crate::path_pattern::path_pattern;
use crate::resolve::source::{SourceFile, SymbolDef};
use crate::resolve::source_cache::SourceCache;
use crate::scope::{FolderScope, ScopeArguments, named_file, unknown_path};
use crate::symbol_name::SymbolName;
use crate::user_path::split_location;
use crate::{Corpus, Result, Tool, ToolError};

const DEFAULT_LIMIT: usize = 50;
const MAX_DEPTH: u32 = 3;
/// The maximum number of definitions or files that one step starts from.
const MAX_FOLLOWED: usize = 200;

/// The starting point of one step of a search.
enum SearchSubject {
    Definitions(RequestedSymbol),
    File(Arc<SourceFile>),
}

impl SearchSubject {
    /// Returns the name by which a hit's `via` field refers to this subject.
    fn label(&self) -> String {
        match self {
            Self::Definitions(RequestedSymbol { defs, name }) => {
                defs.first().map_or_else(|| name.clone(), |def| def.symbol().qualified_name())
            }
            Self::File(source) => source.path().to_owned(),
        }
    }

    /// Returns the path and line of each definition, or the path with line 0 for a file. These
    /// identify the subjects that were already followed.
    fn locations(&self) -> Vec<(String, u32)> {
        let location = |def: &SymbolDef| (def.source.path().to_owned(), def.symbol().line);
        match self {
            Self::Definitions(requested) => requested.defs.iter().map(location).collect(),
            Self::File(source) => vec![(source.path().to_owned(), 0)],
        }
    }
}

fn is_about_files(relation: Relation) -> bool {
    matches!(relation, Relation::Importers | Relation::Imports)
}

impl Tool for ReferencesRequest {
    fn answer(&self, corpora: &[Corpus]) -> Result<ReplyTo<Self>> {
        let limit = checked_limit(self.limit, DEFAULT_LIMIT)?;
        let depth = checked_range(MAX_DEPTH, "depth", self.depth.unwrap_or(1))?;
        let name = SymbolName::parse(&self.name)?;
        let subject_scopes =
            ScopeArguments { path: self.path.as_deref(), ..ScopeArguments::default() }
                .scopes(corpora)?;
        let hit_filter =
            ScopeArguments { exclude: self.exclude.as_deref(), ..ScopeArguments::default() };

        let mut found = if is_about_files(self.relation) {
            Vec::new()
        } else {
            find_definitions(&subject_scopes, &name, None)?
        };
        // A line number in `path` selects one of several overloads.
        let line =
            self.path.as_deref().and_then(|path| split_location(path).1).map(|(line, _)| line);
        if found.iter().any(|found| Some(found.symbol.line) == line) {
            found.retain(|found| Some(found.symbol.line) == line);
        }
        let mut builder = ReplyBuilder::default();
        let mut has_subject = false;
        for FolderScope { corpus, filter } in &hit_filter.scopes(corpora)? {
            let cache = SourceCache::new(corpus);
            let subjects = if is_about_files(self.relation) {
                files_named(&cache, self.name.trim(), &subject_scopes)?
            } else {
                definitions_named(&cache, &name, &found, self.path.is_some(), &mut builder)
            };
            has_subject |= !subjects.is_empty();
            let search = FolderSearch { cache: &cache, filter, limit };
            follow(&search, self.relation, subjects, depth, &mut builder)?;
            cache.check()?;
        }
        if is_about_files(self.relation) && !has_subject {
            return Err(unknown_path(self.name.trim(), corpora));
        }
        let mut reply = builder.into_reply(name.bare, self.relation, limit)?;
        if found.is_empty() && reply.hits.is_empty() && !is_about_files(self.relation) {
            reply.suggestions = suggest_definitions(corpora, &name)?;
        }
        Ok(reply)
    }

    fn named_files(&self, corpus: &Corpus) -> Vec<String> {
        let path =
            if is_about_files(self.relation) { Some(&*self.name) } else { self.path.as_deref() };
        named_file(path, corpus)
    }

    fn summarised_files(summary: &ReferencesSummary) -> Vec<&str> {
        let others = summary.left_out.iter().filter_map(|uses| uses.definition.as_ref());
        summary.definitions.iter().chain(others).map(|definition| &*definition.path).collect()
    }
}

/// Returns a subject for each file of this folder that the path `name` matches.
fn files_named(
    cache: &SourceCache<'_>,
    name: &str,
    subject_scopes: &[FolderScope<'_>],
) -> Result<Vec<SearchSubject>> {
    let scope = subject_scopes.iter().find(|scope| std::ptr::eq(scope.corpus, cache.corpus));
    let pattern = path_pattern(name, cache.corpus)?;
    let Some((scope, path)) = scope.zip(pattern) else { return Ok(Vec::new()) };
    let mut files =
        cache.select(FileSelector::All, &FileFilter { path: Some(path), ..FileFilter::default() });
    files.retain(|file| scope.filter.accepts_path(&file.path));
    files.dedup_by(|a, b| a.path == b.path);
    if files.len() > MAX_FOLLOWED {
        return Err(ToolError::Invalid(format!(
            "`{name}` names {} files; give one, such as {}, or a folder of up to {MAX_FOLLOWED}",
            files.len(),
            files[0].path
        )));
    }
    Ok(files.iter().filter_map(|file| cache.source(file.key)).map(SearchSubject::File).collect())
}

/// Returns the subjects for the definitions in `found` that belong to this folder, and records
/// those definitions for the reply.
fn definitions_named(
    cache: &SourceCache<'_>,
    name: &SymbolName<'_>,
    found: &[FoundDefinition<'_>],
    has_path: bool,
    builder: &mut ReplyBuilder,
) -> Vec<SearchSubject> {
    let in_this_folder = found.iter().filter(|found| std::ptr::eq(found.corpus, cache.corpus));
    let defs = in_this_folder.filter_map(|found| {
        let source = cache.source(found.file.key)?;
        (found.position < source.symbols().len()).then(|| source.def(found.position))
    });
    let defs: Vec<_> = defs.collect();
    builder.definitions.extend(defs.iter().cloned());
    // A name that the index does not define, such as `printf`, can still have uses. But if the name
    // is defined and the path or qualifier is wrong, the reply offers suggestions instead.
    let is_defined = || {
        let files = cache.files_defining(name.bare);
        let mut sources = files.iter().filter_map(|file| cache.source(file.key));
        sources.any(|source| source.named(name.bare).next().is_some())
    };
    if found.is_empty() && (has_path || is_defined()) {
        return Vec::new();
    }
    let mut names: Vec<_> = found.iter().map(|found| found.symbol.name.as_str()).collect();
    names.extend(found.is_empty().then_some(name.bare));
    names.sort_unstable();
    names.dedup();
    let to_symbol = |name: &str| RequestedSymbol {
        name: name.to_owned(),
        defs: defs.iter().filter(|def| def.name() == name).cloned().collect(),
    };
    names.into_iter().map(to_symbol).map(SearchSubject::Definitions).collect()
}

/// Runs a breadth-first search of up to `depth` steps, in which each step starts from the results
/// of the previous one.
fn follow(
    search: &FolderSearch<'_>,
    relation: Relation,
    subjects: Vec<SearchSubject>,
    depth: u32,
    builder: &mut ReplyBuilder,
) -> Result<()> {
    let mut followed: HashSet<_> = subjects.iter().flat_map(SearchSubject::locations).collect();
    let mut frontier: Vec<_> =
        subjects.into_iter().map(|subject| (subject, Resolution::Resolved)).collect();
    let index = search.cache.corpus.folder.docs_index();
    for step in 1..=depth {
        let mut next = Vec::new();
        for (subject, subject_resolution) in frontier {
            // Deeper hits are sorted last, so beyond the limit they would only add to the total.
            if step > 1 && builder.hits.len() > search.limit * 2 {
                builder.is_incomplete = true;
                return Ok(());
            }
            xerj_proto::fault::check_cancelled()?;
            let mut found = one_step(search, relation, &subject)?;
            builder.is_incomplete |= found.is_incomplete;
            if step == 1 {
                builder.left_out.extend(found.left_out);
                builder.external.extend(found.external);
            }
            found.citations.sort_by_key(|citation| citation.resolution != Resolution::Resolved);
            for mut citation in found.citations {
                if subject_resolution == Resolution::ByName {
                    citation.resolution = subject_resolution;
                }
                if step < depth {
                    let is_new = |subject: &SearchSubject| {
                        subject.locations().into_iter().all(|location| followed.insert(location))
                    };
                    let new_subjects =
                        next_subjects(search.cache, relation, &citation).into_iter().filter(is_new);
                    next.extend(new_subjects.map(|subject| (subject, citation.resolution)));
                }
                let via = (step > 1).then(|| subject.label());
                builder.hits.push(PendingHit { index: index.clone(), citation, depth: step, via });
            }
        }
        builder.is_incomplete |= next.len() > MAX_FOLLOWED;
        next.truncate(MAX_FOLLOWED);
        frontier = next;
    }
    Ok(())
}

fn one_step(
    search: &FolderSearch<'_>,
    relation: Relation,
    subject: &SearchSubject,
) -> Result<Findings> {
    match (subject, relation) {
        (SearchSubject::File(source), Relation::Imports) => Ok(imports::imports(search, source)),
        (SearchSubject::File(source), _) => imports::importers(search, source),
        (SearchSubject::Definitions(requested), Relation::Callers) => {
            uses::find(search, requested, Some(UseRole::Call))
        }
        (SearchSubject::Definitions(requested), Relation::Callees) => {
            callees::find(search, requested)
        }
        (SearchSubject::Definitions(requested), Relation::Implementations) => {
            implementations::find(search, requested)
        }
        (SearchSubject::Definitions(requested), _) => uses::find(search, requested, None),
    }
}

/// Returns the subjects from which the search continues after a citation.
fn next_subjects(
    cache: &SourceCache<'_>,
    relation: Relation,
    citation: &Citation,
) -> Vec<SearchSubject> {
    match relation {
        Relation::Importers => vec![SearchSubject::File(Arc::clone(&citation.source))],
        Relation::Imports => {
            let load = |path: &String| {
                let parts = cache.select(FileSelector::Path(path), &FileFilter::default());
                cache.source(parts.first()?.key)
            };
            citation.imported.iter().filter_map(load).map(SearchSubject::File).collect()
        }
        _ => Vec::from_iter(
            citation.definition().map(RequestedSymbol::from_def).map(SearchSubject::Definitions),
        ),
    }
}
