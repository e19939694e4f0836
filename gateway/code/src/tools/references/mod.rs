//! Implements the `references` tool, which shows how a definition or a file is connected to the
//! rest of the code.
//!
//! `subjects` finds what the request names, and [`crate::relations`] performs the steps of a
//! [`Relation`]. This module repeats a step up to the requested depth, `indirect` runs the searches
//! for tests and chains of calls, and `reply` sorts the results into a reply.

mod indirect;
mod render;
mod render_chains;
mod render_tests;
mod reply;
mod request;
mod subjects;

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::Arc;

use itertools::Itertools;
use xerj_api::{MAX_LIMIT, ReplyTo};
use xerj_format::lookup::{FileFilter, FileSelector};
use xerj_proto::uses::UseRole;
use xerj_resolve::Sources;

use self::reply::{PendingHit, ReplyBuilder};
pub use self::request::{
    Definition, LeftOutReason, LeftOutUses, ReferenceHit, ReferencesRequest, ReferencesSummary,
    Relation,
};
use self::subjects::{
    SearchSubject, definitions_in_folder, files_named, keep_overload_at, symbols_named,
};
use crate::definitions::{find_definitions, suggest_definitions};
use crate::limits::{checked_limit, checked_range};
use crate::path_list::PathList;
pub use crate::relations::Resolution;
use crate::relations::{
    Citation, Findings, FolderSearch, RequestedSymbol, callees, implementations, imports, uses,
};
use crate::scope::{FolderScope, ScopeArguments, named_file, unknown_path};
use crate::source_index::CorpusIndex;
use crate::symbol_name::SymbolName;
use crate::user_path::split_location;
use crate::{Corpus, Result, Tool, ToolError};

const DEFAULT_LIMIT: usize = 50;
const MAX_DEPTH: u32 = 3;
/// The searches for tests and chains of calls go deeper, because they have budgets of their own.
const DEFAULT_INDIRECT_DEPTH: u32 = 8;
const MAX_INDIRECT_DEPTH: u32 = 16;
/// The maximum number of definitions or files that one step starts from.
const MAX_FOLLOWED: usize = 200;

fn is_about_files(relation: Relation) -> bool {
    matches!(relation, Relation::Importers | Relation::Imports)
}

impl Tool for ReferencesRequest {
    fn answer(&self, corpora: &[Corpus]) -> Result<ReplyTo<Self>> {
        let limit =
            checked_limit(self.limit, if self.to.is_some() { MAX_LIMIT } else { DEFAULT_LIMIT })?;
        let depth = self.checked_depth()?;
        let chain_end = self.to.as_deref().map(SymbolName::parse).transpose()?;
        let name = SymbolName::parse(&self.name)?;
        let path = PathList::from(&self.path);
        let has_path = !path.items().is_empty();
        let subject_scopes =
            ScopeArguments { path, ..ScopeArguments::default() }.scopes(corpora)?;
        let mut within = PathList::from(&self.within);
        let mut found = Vec::new();
        if !is_about_files(self.relation) {
            found = find_definitions(&subject_scopes, &name, None)?;
            if found.is_empty() && has_path {
                // A `path` that holds no definition says where to look for uses.
                within = if within.items().is_empty() { path } else { within };
                found = find_definitions(&ScopeArguments::default().scopes(corpora)?, &name, None)?;
            } else if let [location] = path.items()[..]
                && let Some((line, _)) = split_location(location).1
            {
                // A line number in `path` selects one of several overloads.
                keep_overload_at(&mut found, line)?;
            }
        }
        let hit_filter =
            ScopeArguments { path: within, exclude: (&self.exclude).into(), language: None };
        let is_name_only = !has_path && self.name.trim() == name.bare;
        let found_ends = match &chain_end {
            Some(end) => find_definitions(&ScopeArguments::default().scopes(corpora)?, end, None)?,
            None => Vec::new(),
        };
        let mut builder = ReplyBuilder::default();
        let mut has_chain_end = false;
        let mut has_subject = false;
        for FolderScope { corpus, filter } in &hit_filter.scopes(corpora)? {
            let index = CorpusIndex::new(corpus);
            let sources = Sources::new(&index, &corpus.sources);
            let search = FolderSearch { index: &index, sources: &sources, filter, limit };
            let subjects = if is_about_files(self.relation) {
                files_named(&search, self.name.trim(), &subject_scopes)?
            } else {
                let defs = definitions_in_folder(&search, &name, &found);
                builder.add_definitions(&index, &defs)?;
                symbols_named(&search, &name, is_name_only, &found, &defs)
            };
            has_subject |= !subjects.is_empty();
            if let Some(end) = &chain_end {
                let ends = definitions_in_folder(&search, end, &found_ends);
                has_chain_end |= !ends.is_empty();
                indirect::add_chains(&search, &subjects, &ends, depth, &mut builder)?;
            } else if self.relation == Relation::Tests {
                indirect::add_tests(&search, &subjects, depth, &mut builder)?;
            } else {
                follow(&search, self.relation, subjects, depth, &mut builder)?;
            }
            index.check()?;
        }
        if is_about_files(self.relation) && !has_subject {
            return Err(unknown_path(self.name.trim(), corpora));
        }
        if let Some(end) = chain_end.filter(|_| !has_chain_end) {
            return Err(unknown_chain_end(corpora, self.to.as_deref().unwrap_or(""), &end)?);
        }
        let mut reply = builder.into_reply(corpora, name.bare, self.relation, limit)?;
        reply.summary.within = within.joined();
        let is_undefined = reply.summary.definition_count == 0;
        if is_undefined && reply.hits.is_empty() && !is_about_files(self.relation) {
            reply.suggestions = suggest_definitions(corpora, &name)?;
        }
        Ok(reply)
    }

    fn named_files(&self, corpus: &Corpus) -> Vec<String> {
        let path = if is_about_files(self.relation) {
            PathList::One(&self.name)
        } else {
            (&self.path).into()
        };
        [named_file(path, corpus), named_file(&self.within, corpus)].concat()
    }

    fn summarised_files(summary: &ReferencesSummary) -> Vec<&str> {
        let others = summary.left_out.iter().filter_map(|uses| uses.definition.as_ref());
        summary.definitions.iter().chain(others).map(|definition| &*definition.path).collect()
    }
}

impl ReferencesRequest {
    /// Returns the number of steps to follow, after checking that it suits the other arguments.
    fn checked_depth(&self) -> Result<u32> {
        let is_about_calls =
            matches!(self.relation, Relation::Uses | Relation::Callers | Relation::Callees);
        let (default, max) = match self.to {
            Some(_) if !is_about_calls => {
                let message = "`to` gives the chains of calls from `name`; leave `relation` out";
                return Err(ToolError::Invalid(message.to_owned()));
            }
            None if self.relation != Relation::Tests => (1, MAX_DEPTH),
            _ => (DEFAULT_INDIRECT_DEPTH, MAX_INDIRECT_DEPTH),
        };
        checked_range(max, "depth", self.depth.unwrap_or(default))
    }
}

/// Builds the error for a `to` argument that names no definition.
fn unknown_chain_end(corpora: &[Corpus], typed: &str, name: &SymbolName<'_>) -> Result<ToolError> {
    let suggestions = suggest_definitions(corpora, name)?;
    let remedy = if suggestions.is_empty() {
        "`to` must be defined in the folder".to_owned()
    } else {
        format!("did you mean: {}", suggestions.join(", "))
    };
    Ok(ToolError::NotFound(format!("`{}` has no definition here; {remedy}", typed.trim())))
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
    let index = search.index.corpus.folder.docs_index();
    let everywhere = search.everywhere();
    for step in 1..=depth {
        let mut next = Vec::new();
        for (subject, subject_resolution) in frontier {
            // Deeper hits are sorted last, so beyond the limit they would only add to the total.
            if step > 1 && builder.hits.len() > search.limit * 2 {
                builder.is_incomplete = true;
                return Ok(());
            }
            xerj_proto::fault::check_cancelled()?;
            let found = one_step(search, relation, &subject)?;
            // The way to a hit inside the filter may lead through files outside it.
            let is_filtered = !search.filter.accepts_all() && relation != Relation::Imports;
            let unfiltered = (step < depth && is_filtered)
                .then(|| one_step(&everywhere, relation, &subject))
                .transpose()?
                .unwrap_or_default();
            builder.is_incomplete |= found.is_incomplete || unfiltered.is_incomplete;
            if step < depth {
                let citations = found.citations.iter().chain(&unfiltered.citations);
                for citation in citations.sorted_by_key(|citation| Reverse(citation.resolution)) {
                    let is_new = |subject: &SearchSubject| {
                        subject.locations().into_iter().all(|location| followed.insert(location))
                    };
                    let resolution = citation.resolution.min(subject_resolution);
                    let subjects = next_subjects(search, relation, citation).into_iter();
                    next.extend(subjects.filter(is_new).map(|subject| (subject, resolution)));
                }
            }
            if step == 1 {
                let index: Arc<str> = index.as_str().into();
                let left_out = found.left_out.into_iter();
                builder.left_out.extend(left_out.map(|reason| (Arc::clone(&index), reason)));
                builder.external.extend(found.external);
            }
            for mut citation in found.citations {
                citation.resolution = citation.resolution.min(subject_resolution);
                let via = (step > 1).then(|| subject.label());
                let hit = PendingHit::new(index.clone(), citation, step);
                builder.hits.push(PendingHit { via, ..hit });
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
    search: &FolderSearch<'_>,
    relation: Relation,
    citation: &Citation,
) -> Vec<SearchSubject> {
    match relation {
        Relation::Importers => vec![SearchSubject::File(Arc::clone(&citation.source))],
        Relation::Imports => {
            let load = |path: &String| {
                let parts = search.index.select(FileSelector::Path(path), &FileFilter::default());
                search.sources.file(parts.first()?.id)
            };
            citation.imported.iter().filter_map(load).map(SearchSubject::File).collect()
        }
        _ => Vec::from_iter(
            citation.definition().map(RequestedSymbol::from_def).map(SearchSubject::Definitions),
        ),
    }
}
