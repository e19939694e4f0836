//! Finds what each change affects: its callers, its overrides and its tests.

use std::cmp::Reverse;
use std::collections::HashSet;

use itertools::Itertools;
use xerj_proto::RunState;
use xerj_resolve::{SourceCache, Sources};

use super::base_index::BaseIndex;
use super::dangling::DanglingSearch;
use super::folder_changes::FileChange;
use super::{ChangeKind, inheritance};
use crate::Result;
use crate::file_role::FileRole;
use crate::parallel::try_map;
use crate::relations::reaching_tests::{self, ReachingTests, SearchBudget, TestSubject};
use crate::relations::{Citation, Findings, FolderSearch, RequestedSymbol, Resolution, uses};

/// The maximum number of removals and changed signatures whose old uses are sought.
pub(super) const MAX_BREAKING_CHANGES: usize = 300;

/// The number of changed lines of a test file for which the enclosing test is sought.
const MAX_EDITED_TEST_LINES: usize = 200;

/// The limits of the search for tests, which all changes share.
const TEST_BUDGET: SearchBudget = SearchBudget { depth: 8, files: 400 };

/// A change with what it affects.
pub(super) struct Impact<'a> {
    pub(super) file: FileChange<'a>,
    pub(super) callers: Findings,
    pub(super) overrides: Vec<Citation>,
    pub(super) tests: ReachingTests,
}

impl Impact<'_> {
    /// Returns the key by which hits are sorted. What is certainly broken comes first, and then the
    /// source code, with the riskiest kind of change first.
    pub(super) fn rank(&self) -> impl Ord + use<> {
        let FileChange { change, path, .. } = &self.file;
        let definition = change.definition().map(|def| def.symbol());
        let role = FileRole::of(path).within(definition.map_or("", |symbol| &symbol.container));
        let is_code =
            self.file.new.or(self.file.old).is_some_and(|text| !text.source.language().is_empty());
        let is_broken = self.callers.resolved_count() > 0 || !self.overrides.is_empty();
        let line = definition.map_or(0, |symbol| symbol.line);
        (
            Reverse(is_broken),
            role != FileRole::Source || !is_code,
            change.is_only_comments || definition.is_none(),
            change.kind,
            role,
            (*path).to_owned(),
            line,
        )
    }
}

/// Finds the uses that each change leaves dangling, and drops the implied changes that leave none.
pub(super) fn with_dangling_uses<'a>(
    search: &FolderSearch<'_>,
    changes: Vec<FileChange<'a>>,
) -> Result<Vec<Impact<'a>>> {
    let old_files =
        changes.iter().filter_map(FileChange::source_in_base).unique_by(|source| source.id);
    let base_index = BaseIndex {
        current: search.index,
        current_sources: search.sources,
        old_files: old_files.cloned().collect(),
    };
    let cache = SourceCache::default();
    let base_sources = Sources::new(&base_index, &cache);
    let dangling = DanglingSearch {
        current: *search,
        base: FolderSearch { sources: &base_sources, ..*search },
    };

    let mut breaking_count = 0;
    let numbered = changes.into_iter().sorted_by_key(|file| file.is_implied).map(|file| {
        breaking_count += usize::from(file.source_in_base().is_some());
        (file, breaking_count <= MAX_BREAKING_CHANGES)
    });
    let examine = |(file, is_within_limit): (FileChange<'a>, bool)| {
        let mut impact = Impact {
            file,
            callers: Findings::default(),
            overrides: Vec::new(),
            tests: ReachingTests::default(),
        };
        if impact.file.source_in_base().is_some() {
            if is_within_limit {
                add_breakage(&dangling, &mut impact)?;
            } else {
                impact.callers.is_incomplete = true;
            }
        }
        Ok(impact)
    };
    let mut impacts = try_map(numbered, examine)?;
    drop_implied(&mut impacts);
    Ok(impacts)
}

/// Finds what depended on the old version of a change, and no longer fits.
fn add_breakage(search: &DanglingSearch<'_>, impact: &mut Impact<'_>) -> Result<()> {
    let FileChange { change, old: Some(old), new, .. } = &impact.file else { return Ok(()) };
    match (&change.old, &change.new, new) {
        (Some(def), ..) => {
            impact.callers = search.uses(def, old, *new)?;
            let overrides = inheritance::overrides(&search.base, def)?;
            impact.overrides = inheritance::in_current_files(&search.current, overrides);
        }
        (None, Some(def), _) => {
            impact.overrides = inheritance::implementers_without(search, def, old)?
        }
        (None, None, Some(new)) if change.kind == ChangeKind::Body => {
            impact.callers = search.lost_names(old, new)?
        }
        (None, None, Some(new)) if change.kind == ChangeKind::Added => {
            impact.callers = search.imports_of_moved(old, new)
        }
        (None, None, _) => impact.callers = search.imports(old)?,
    }
    Ok(())
}

/// Drops the implied changes that leave no use dangling. The definitions of a moved file are also
/// dropped if only the files that import its old path are affected, which its own hit lists.
fn drop_implied(impacts: &mut Vec<Impact<'_>>) {
    let broken_files = |impact: &Impact<'_>| -> Vec<(String, String)> {
        let certain = impact
            .callers
            .citations
            .iter()
            .filter(|citation| citation.resolution == Resolution::Resolved);
        certain
            .map(|citation| (impact.file.path.to_owned(), citation.source.path().to_owned()))
            .collect()
    };
    let is_whole_file = |impact: &Impact<'_>| impact.file.change.definition().is_none();
    let importers: HashSet<_> =
        impacts.iter().filter(|impact| is_whole_file(impact)).flat_map(broken_files).collect();
    impacts.retain(|impact| {
        let adds_something =
            |pair: &(String, String)| is_whole_file(impact) || !importers.contains(pair);
        !impact.file.is_implied || broken_files(impact).iter().any(adds_something)
    });
}

/// Adds the current callers, the overrides and the tests of each change.
pub(super) fn complete(search: &FolderSearch<'_>, impacts: &mut [Impact<'_>]) -> Result<()> {
    let add_callers = |impact: &mut Impact<'_>| {
        let Some(def) = impact.file.change.changed_code() else { return Ok(()) };
        let requested = RequestedSymbol::from_def(def.clone());
        impact.callers.merge(uses::dependents(search, &requested)?);
        if impact.file.change.kind == ChangeKind::Signature {
            impact.overrides.extend(inheritance::overrides(search, def)?);
        }
        // During a run, there may not have been time to search all files that are not indexed yet.
        impact.callers.is_incomplete |= search.index.corpus.folder.run_state() == RunState::Running;
        Ok(())
    };
    try_map(&mut *impacts, add_callers)?;

    let edited_lines: Vec<_> = impacts.iter().map(|impact| edits_in_tests(&impact.file)).collect();
    let subjects = impacts.iter().zip(&edited_lines).map(|(impact, edited_lines)| TestSubject {
        defs: Vec::from_iter(impact.file.change.changed_code().cloned()),
        uses: edited_lines.as_ref().unwrap_or(&impact.callers),
    });
    let found = reaching_tests::find(search, &subjects.collect_vec(), TEST_BUDGET)?;
    impacts.iter_mut().zip(found).for_each(|(impact, tests)| impact.tests = tests);
    Ok(())
}

/// Cites the changed lines of a test file that are outside its definitions, which is where the
/// tests are in a language such as JavaScript.
fn edits_in_tests(file: &FileChange<'_>) -> Option<Findings> {
    let is_in_test_code =
        file.change.definition().is_none() && FileRole::of(file.path) == FileRole::Test;
    let new = file.new.filter(|new| is_in_test_code && !new.source.uses.sites.is_empty())?;
    let lines = file.change.lines.iter().flat_map(|[first, last]| *first..=*last);
    // A single space starts a line of a block comment, such as a licence.
    let is_indented = |text: &str| text.starts_with("  ") || text.starts_with('\t');
    let indented = lines.filter(|line| is_indented(new.lines.line(*line)));
    let citations = indented
        .take(MAX_EDITED_TEST_LINES)
        .map(|line| Citation::at(&new.source, line, Resolution::Resolved));
    Some(Findings { citations: citations.collect(), ..Findings::default() })
}
