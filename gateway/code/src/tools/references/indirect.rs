//! Turns the searches for tests and for chains of calls into hits.

use xerj_resolve::SymbolDef;

use super::DEFAULT_LIMIT;
use super::reply::{PendingHit, ReplyBuilder};
use super::subjects::SearchSubject;
use crate::Result;
use crate::relations::reaching_tests::{self, ReachingTest, SearchBudget, TestSubject};
use crate::relations::{FolderSearch, call_chains, uses};

/// The number of files that the search for tests may examine after its first step.
const MAX_FILES_FOR_TESTS: usize = 3_000;

/// Adds a hit for each test that reaches one of the subjects.
pub(super) fn add_tests(
    search: &FolderSearch<'_>,
    subjects: &[SearchSubject],
    depth: u32,
    builder: &mut ReplyBuilder,
) -> Result<()> {
    // A search that stops at its limit would miss tests, because it examines source code first.
    let exhaustive = FolderSearch { limit: usize::MAX, ..search.everywhere() };
    for requested in subjects.iter().filter_map(SearchSubject::symbol) {
        let uses = uses::dependents(&exhaustive, requested)?;
        let subject = TestSubject { defs: requested.defs.iter().cloned().collect(), uses: &uses };
        let budget = SearchBudget { depth, files: MAX_FILES_FOR_TESTS };
        for found in reaching_tests::find(search, &[subject], budget)? {
            builder.is_incomplete |= found.is_incomplete;
            for (rank, ReachingTest { citation, name, depth, via, .. }) in
                found.tests.into_iter().enumerate()
            {
                let hit = PendingHit::new(
                    search.index.corpus.folder.docs_index(),
                    citation,
                    depth.max(1),
                );
                builder.hits.push(PendingHit { symbol: name, via, rank, ..hit });
            }
        }
    }
    Ok(())
}

/// Adds a hit for each call in the chains from the subjects to `ends`.
pub(super) fn add_chains(
    search: &FolderSearch<'_>,
    subjects: &[SearchSubject],
    ends: &[SymbolDef],
    max_hops: u32,
    builder: &mut ReplyBuilder,
) -> Result<()> {
    let symbols = subjects.iter().filter_map(SearchSubject::symbol);
    let starts: Vec<_> = symbols.flat_map(|requested| requested.defs.iter().cloned()).collect();
    if starts.is_empty() || ends.is_empty() {
        return Ok(());
    }
    let found = call_chains::find(
        &FolderSearch { limit: DEFAULT_LIMIT, ..*search },
        &starts,
        ends,
        max_hops,
    )?;
    builder.is_incomplete |= found.is_incomplete;
    let first_number = builder.hits.last().and_then(|hit| hit.chain).unwrap_or(0) + 1;
    for (number, chain) in (first_number..).zip(found.chains) {
        for (step, hop) in (1..).zip(chain) {
            builder.hits.push(PendingHit {
                symbol: Some(hop.caller.symbol().qualified_name()),
                calls: Some(hop.callee.symbol().qualified_name()),
                chain: Some(number),
                ..PendingHit::new(search.index.corpus.folder.docs_index(), hop.citation, step)
            });
        }
    }
    Ok(())
}
