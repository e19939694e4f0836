//! Implements the `changes` tool, which shows what the working tree changed since a commit, and
//! what those changes may break.
//!
//! 1. `changed_files` asks Git which files differ, and has the extractors parse their old versions.
//! 2. `folder_changes` compares the versions with `file_diff`, `signature` and `renames`.
//! 3. `impact` finds the callers and the tests of each change. For what was removed, `dangling`
//!    resolves today's uses against the old definitions, which `base_index` provides, and
//!    `inheritance` finds the subtypes that must follow a change.
//! 4. `hit_builder` builds the hits. They never quote an old version, which may hold a secret that
//!    has since been removed.

mod base_index;
mod changed_files;
mod comments;
mod dangling;
mod file_diff;
mod folder_changes;
mod hit_builder;
mod impact;
mod inheritance;
mod renames;
mod render;
mod render_hit;
mod render_tests;
mod request;
mod signature;

use itertools::Itertools;
use xerj_api::{Reply, ReplyTo};
use xerj_format::lookup::{FileFilter, PathPattern};
use xerj_proto::path::is_within;
use xerj_resolve::Sources;

use self::changed_files::{ChangedFiles, MAX_FILES};
use self::hit_builder::{HitBuilder, MAX_PLACES};
use self::impact::Impact;
pub use self::request::{ChangeHit, ChangeKind, ChangesRequest, ChangesSummary, Place};
use crate::limits::checked_limit;
use crate::path_list::PathList;
use crate::path_pattern::path_pattern;
use crate::relations::FolderSearch;
use crate::scope::{FolderScope, ScopeArguments, any_of, unknown_path};
use crate::source_index::CorpusIndex;
use crate::user_path::relative_path;
use crate::{Corpus, Result, Tool, ToolError};

const DEFAULT_LIMIT: usize = 100;
const MAX_OTHER_FILES: usize = 200;

impl Tool for ChangesRequest {
    const FINDS_NEW_FILES: bool = true;
    const REPORTS_LEFT_OUT_FILES: bool = false;

    fn answer(&self, corpora: &[Corpus]) -> Result<ReplyTo<Self>> {
        let limit = checked_limit(self.limit, DEFAULT_LIMIT)?;
        let paths = PathList::from(&self.path).items();
        let arguments =
            ScopeArguments { exclude: (&self.exclude).into(), ..ScopeArguments::default() };
        let mut scopes = Vec::new();
        let mut unmatched = paths.clone();
        for FolderScope { corpus, filter } in arguments.scopes(corpora)? {
            let mut patterns = Vec::new();
            for path in &paths {
                let indexed = path_pattern(path, corpus)?;
                unmatched.retain(|other| other != path || indexed.is_none());
                // A path that matches no indexed file may be that of a deleted one.
                let deleted = || relative_path(path, &corpus.folder).map(PathPattern::Within);
                patterns.extend(indexed.or_else(deleted));
            }
            if paths.is_empty() || !patterns.is_empty() {
                scopes.push(FolderScope {
                    corpus,
                    filter: FileFilter { path: any_of(patterns), ..filter },
                });
            }
        }
        let mut reply = self.compare(&scopes, limit)?;
        unmatched.retain(|path| !has_change_under(&reply, path, corpora));
        match unmatched.first() {
            Some(path) if unmatched.len() == paths.len() => Err(unknown_path(path, corpora)),
            _ => {
                let warnings = unmatched.iter().map(|path| unknown_path(path, corpora).to_string());
                reply.summary.warnings.extend(warnings);
                Ok(reply)
            }
        }
    }
}

fn has_change_under(reply: &ReplyTo<ChangesRequest>, path: &str, corpora: &[Corpus]) -> bool {
    let changed = reply.hits.iter().map(|hit| &hit.path).chain(&reply.summary.other_files);
    let mut spellings = corpora.iter().filter_map(|corpus| relative_path(path, &corpus.folder));
    spellings.any(|scope| changed.clone().any(|file| is_within(file, &scope)))
}

impl ChangesRequest {
    /// Compares each folder. One that cannot be compared gets a warning, unless none can.
    fn compare(&self, scopes: &[FolderScope<'_>], limit: usize) -> Result<ReplyTo<Self>> {
        let base = self.base.as_deref().map(str::trim).filter(|base| !base.is_empty());
        let mut reply = Reply::new(Vec::new(), 0);
        let mut refusals = Vec::new();
        let mut base_commits = Vec::new();
        for FolderScope { corpus, filter } in scopes {
            let index = CorpusIndex::new(corpus);
            let sources = Sources::new(&index, &corpus.sources);
            let search =
                FolderSearch { index: &index, sources: &sources, filter, limit: MAX_PLACES };
            match changed_files::load(&search, base) {
                Ok(files) => {
                    add_folder(&search.everywhere(), &files, limit, &mut reply)?;
                    base_commits.push(files.base_commit);
                }
                Err(refusal @ (ToolError::Invalid(_) | ToolError::NotFound(_))) => {
                    refusals.push(refusal)
                }
                Err(error) => return Err(error),
            }
            index.check()?;
        }
        if base_commits.is_empty() && !refusals.is_empty() {
            return Err(refusals.swap_remove(0));
        }
        reply.summary.base_commit = base_commits.into_iter().all_equal_value().ok().flatten();
        reply.summary.warnings.extend(refusals.iter().map(ToString::to_string));
        reply.summary.other_files.truncate(MAX_OTHER_FILES);
        Ok(reply)
    }
}

/// Adds the changes of one folder to a reply, until it has `limit` hits.
fn add_folder(
    search: &FolderSearch<'_>,
    files: &ChangedFiles,
    limit: usize,
    reply: &mut ReplyTo<ChangesRequest>,
) -> Result<()> {
    let mut impacts = impact::with_dangling_uses(search, folder_changes::list(&files.pairs)?)?;
    impacts.sort_by_cached_key(Impact::rank);
    let builder = HitBuilder::new(search.index.corpus.folder.docs_index(), &impacts);
    let paths = |impacts: &[Impact<'_>]| -> Vec<String> {
        impacts.iter().map(|impact| impact.file.path).unique().map(str::to_owned).collect()
    };
    reply.total += impacts.len() as u64;
    reply.summary.files += (paths(&impacts).len() + files.beyond_limit.len()) as u64;

    let shown_count = impacts.len().min(limit - reply.hits.len());
    let (shown, others) = impacts.split_at_mut(shown_count);
    impact::complete(search, shown)?;
    reply.hits.extend(shown.iter().map(|impact| builder.hit(impact)));
    reply.summary.other_files.extend(paths(others));
    reply.summary.other_files.extend_from_slice(&files.beyond_limit);
    if files.is_cut {
        reply.total_is_lower_bound = true;
        reply.summary.warnings.push(format!(
            "only {MAX_FILES} of the changed files were compared; narrow with `path` or `exclude`"
        ));
    }
    Ok(())
}
