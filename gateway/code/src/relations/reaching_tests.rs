//! Finds the tests that reach a definition, directly or through other code.
//!
//! The search goes backwards from the definition, from each use to the definition that contains it,
//! until it arrives in a test. Most definitions of a large project are connected in a few steps, so
//! the search has a budget of files to examine, and spends it on the nearest definitions first.

#![expect(clippy::mutable_key_type, reason = "a definition is hashed by its path and position")]

use std::cmp::Reverse;
use std::collections::HashMap;

use itertools::Itertools;
use xerj_resolve::{Resolver, SymbolDef};

use super::test_cases::TestFinder;
use super::{Citation, Findings, FolderSearch, RequestedSymbol, Resolution, uses};
use crate::Result;
use crate::parallel::try_map;

/// The number of uses that may match a definition by name alone. More than that say nothing about
/// it, because the name is a common one.
const MAX_GUESSES: usize = 20;

/// Once this many tests are more closely connected, those of the weakest kind are dropped.
const ENOUGH_CLOSE_TESTS: usize = 5;

/// How closely a test is connected with a definition. The closest comes first.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
enum Connection {
    /// Every use on the way is resolved.
    Resolved,
    /// The test uses the class of a method on the way, or itself makes the only possible use.
    Likely,
    /// Other code on the way makes a possible use, such as a call through an interface. That code
    /// may serve many other classes.
    Remote,
}

/// The definitions whose tests are sought, with their direct uses.
pub(crate) struct TestSubject<'a> {
    pub(crate) defs: Vec<SymbolDef>,
    pub(crate) uses: &'a Findings,
}

/// The limits of one search.
#[derive(Clone, Copy)]
pub(crate) struct SearchBudget {
    /// The maximum number of steps from a test to a subject.
    pub(crate) depth: u32,
    /// The number of files that may be examined for all subjects together.
    pub(crate) files: usize,
}

/// A test that reaches a subject.
pub(crate) struct ReachingTest {
    /// The use in the test that leads to the subject.
    pub(crate) citation: Citation,
    /// The name or the title of the test.
    pub(crate) name: Option<String>,
    /// The number of steps to the subject. It is 0 if the subject is the test itself.
    pub(crate) depth: u32,
    /// The definition that the test uses, unless that is the subject.
    pub(crate) via: Option<String>,
    connection: Connection,
}

/// The tests of one subject, with the most closely connected first.
#[derive(Default)]
pub(crate) struct ReachingTests {
    pub(crate) tests: Vec<ReachingTest>,
    /// Whether some uses were not followed, so that there may be more tests.
    pub(crate) is_incomplete: bool,
}

/// The progress of the search from one subject.
#[derive(Default)]
struct Trail {
    found: ReachingTests,
    /// The position of each test in `found`, by its path and its first line.
    seen_tests: HashMap<(String, u32), usize>,
    /// The closest connection by which each definition has been reached.
    visited: HashMap<SymbolDef, Connection>,
    /// The definitions whose uses the next step examines, and how certainly each is connected.
    frontier: Vec<(SymbolDef, Connection)>,
}

/// Finds the tests of each subject. The search's filter limits the tests, but not the way to them.
pub(crate) fn find(
    search: &FolderSearch<'_>,
    subjects: &[TestSubject<'_>],
    mut budget: SearchBudget,
) -> Result<Vec<ReachingTests>> {
    let mut walker = TrailWalker { search, finder: TestFinder::new(search.index) };
    let mut trails: Vec<_> = subjects.iter().map(|subject| walker.start(subject)).try_collect()?;
    let mut known_uses = HashMap::new();
    for depth in 2..=budget.depth {
        let affordable = choose_next(search, &trails, &known_uses, &mut budget.files);
        let uses_of = |def: SymbolDef| {
            let requested = RequestedSymbol::from_def(def.clone());
            Ok((def, uses::dependents(&search.everywhere(), &requested)?))
        };
        known_uses.extend(try_map(affordable, uses_of)?);
        for trail in &mut trails {
            let frontier = std::mem::take(&mut trail.frontier).into_iter();
            for (def, connection) in frontier.sorted_by_key(|(_, connection)| *connection) {
                let Some(uses) = known_uses.get(&def) else {
                    trail.found.is_incomplete = true;
                    continue;
                };
                let via = def.symbol().qualified_name();
                walker.follow_owner(trail, &def, uses, connection);
                walker.advance(trail, uses, connection, depth, Some(&via))?;
            }
        }
    }
    let finish = |Trail { mut found, frontier, .. }| {
        found.is_incomplete |= !frontier.is_empty();
        found.tests.sort_by_cached_key(|ReachingTest { citation, depth, connection, .. }| {
            (*connection, *depth, citation.source.path().to_owned(), citation.line)
        });
        let close_count = found.tests.partition_point(|test| test.connection != Connection::Remote);
        if close_count >= ENOUGH_CLOSE_TESTS && close_count < found.tests.len() {
            found.tests.truncate(close_count);
            found.is_incomplete = true;
        }
        found
    };
    Ok(trails.into_iter().map(finish).collect())
}

/// Chooses the definitions whose uses are examined next, and subtracts their cost from
/// `files_left`. The subjects take turns, starting with those that have no tests yet.
fn choose_next(
    search: &FolderSearch<'_>,
    trails: &[Trail],
    known_uses: &HashMap<SymbolDef, Findings>,
    files_left: &mut usize,
) -> Vec<SymbolDef> {
    let unfinished = trails.iter().filter(|trail| trail.close_test_count() < search.limit);
    let candidates = unfinished.flat_map(|trail| {
        let close_count = trail.close_test_count();
        let is_worthwhile = move |(_, connection): &&(SymbolDef, Connection)| {
            *connection != Connection::Remote || close_count < ENOUGH_CLOSE_TESTS
        };
        let turns = trail.frontier.iter().filter(is_worthwhile).enumerate();
        turns.map(move |(turn, (def, connection))| ((*connection, close_count > 0, turn), def))
    });
    let ordered = candidates.sorted_by_key(|(priority, _)| *priority).map(|(_, def)| def).unique();
    let mut chosen = Vec::new();
    for def in ordered.filter(|def| !known_uses.contains_key(def)) {
        // One common name must not use up what many rare names could do with.
        let max_cost = *files_left / 2;
        if max_cost == 0 {
            break;
        }
        let cost = uses::cost(&search.everywhere(), def);
        if cost <= max_cost {
            *files_left -= cost;
            chosen.push(def.clone());
        } else {
            *files_left -= 1;
        }
    }
    chosen
}

/// Moves trails along the uses that have been found.
struct TrailWalker<'a> {
    search: &'a FolderSearch<'a>,
    finder: TestFinder<'a>,
}

impl TrailWalker<'_> {
    fn start(&mut self, subject: &TestSubject<'_>) -> Result<Trail> {
        let visited = subject.defs.iter().map(|def| (def.clone(), Connection::Resolved)).collect();
        let mut trail = Trail { visited, ..Trail::default() };
        for def in &subject.defs {
            let itself = Citation::of(def.clone(), Resolution::Resolved);
            self.record_if_test(&mut trail, itself, Connection::Resolved, 0, None)?;
        }
        if trail.found.tests.is_empty() {
            for def in &subject.defs {
                self.follow_owner(&mut trail, def, subject.uses, Connection::Resolved);
            }
        }
        self.advance(&mut trail, subject.uses, Connection::Resolved, 1, None)?;
        Ok(trail)
    }

    /// Records the tests among `uses`, and adds the definitions around the others to the frontier.
    fn advance(
        &mut self,
        trail: &mut Trail,
        uses: &Findings,
        connection: Connection,
        depth: u32,
        via: Option<&str>,
    ) -> Result<()> {
        let guess_count = uses.citations.iter().filter(|citation| citation.is_guess).count();
        let skips_guesses = guess_count > MAX_GUESSES;
        trail.found.is_incomplete |= uses.is_incomplete || skips_guesses;
        let followed =
            uses.citations.iter().filter(|citation| !(citation.is_guess && skips_guesses));
        for citation in
            followed.sorted_by_key(|citation| (Reverse(citation.resolution), citation.line))
        {
            let is_resolved = citation.resolution == Resolution::Resolved;
            let at_least = |weakest| if is_resolved { connection } else { connection.max(weakest) };
            let in_test =
                at_least(if depth == 1 { Connection::Likely } else { Connection::Remote });
            if !self.record_if_test(trail, citation.clone(), in_test, depth, via)? {
                trail.visit(user_of(citation), at_least(Connection::Remote));
            }
        }
        Ok(())
    }

    /// Returns whether the citation is in a test, which is then recorded.
    fn record_if_test(
        &mut self,
        trail: &mut Trail,
        mut citation: Citation,
        connection: Connection,
        depth: u32,
        via: Option<&str>,
    ) -> Result<bool> {
        let Some(test) = self.finder.at(&citation.source, citation.line)? else { return Ok(false) };
        let path = citation.source.path();
        if !self.search.filter.accepts_path(path) {
            return Ok(true);
        }
        let tests = &mut trail.found.tests;
        let position = *trail.seen_tests.entry((path.to_owned(), test.line)).or_insert(tests.len());
        citation.resolution = Resolution::of(connection == Connection::Resolved);
        let found = ReachingTest {
            citation,
            name: test.name,
            depth,
            via: via.map(str::to_owned),
            connection,
        };
        match tests.get_mut(position) {
            Some(known) if connection < known.connection => *known = found,
            Some(_) => {}
            None => tests.push(found),
        }
        Ok(true)
    }

    /// Continues with the class of a method that is called through a supertype, or that nothing
    /// calls by name. Only a test that has an instance of that class can reach the method.
    fn follow_owner(
        &self,
        trail: &mut Trail,
        def: &SymbolDef,
        uses: &Findings,
        connection: Connection,
    ) {
        let is_dispatched =
            |citation: &Citation| citation.resolution == Resolution::ByName && !citation.is_guess;
        if def.is_member()
            && (uses.resolved_count() == 0 || uses.citations.iter().any(is_dispatched))
        {
            let owner = Resolver::new(self.search.sources).owner_definition(def);
            trail.visit(owner, connection.max(Connection::Likely));
        }
    }
}

impl Trail {
    fn visit(&mut self, def: Option<SymbolDef>, connection: Connection) {
        let is_closer =
            |def: &SymbolDef| self.visited.get(def).is_none_or(|known| connection < *known);
        if let Some(def) = def.filter(is_closer) {
            self.visited.insert(def.clone(), connection);
            self.frontier.push((def, connection));
        }
    }

    fn close_test_count(&self) -> usize {
        self.found.tests.iter().filter(|test| test.connection != Connection::Remote).count()
    }
}

/// Returns the definition that a use is part of, which may be a variable or a type on one line.
fn user_of(citation: &Citation) -> Option<SymbolDef> {
    let source = &citation.source;
    let enclosing = source.enclosing_def(citation.line).filter(|def| def.kind() != "module");
    enclosing.or_else(|| {
        let position = source.symbols().iter().position(|symbol| symbol.line == citation.line)?;
        Some(source.def(position)).filter(|def| def.is_variable() || def.is_type())
    })
}
