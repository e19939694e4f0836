//! Defines a set of terms by a list, bounds, a pattern or an edit distance, and finds them in a
//! term dictionary.

use std::io;
use std::ops::{Bound, ControlFlow, RangeBounds};
use std::sync::Arc;

use regex_automata::dfa::{Automaton as _, StartKind, dense};
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::util::primitives::StateID;
use regex_automata::util::start;
use regex_automata::{Anchored, MatchKind};
use tantivy::postings::TermInfo;
use tantivy::termdict::{TermDictionary, TermStreamer};
use tantivy_fst::Automaton;
use xerj_proto::fault::{Fault, FaultKind, Result};

use super::{Levenshtein, regexp};
use crate::dsl::PatternSyntax;

/// The memory limit for each stage of compiling one pattern.
const MAX_AUTOMATON_BYTES: usize = 4 << 20;

/// A byte that never occurs in UTF-8, so it sorts after anything that can follow a prefix.
const PREFIX_END: u8 = 0xff;

type TermVisitor<'a> = &'a mut dyn FnMut(&[u8], &TermInfo) -> ControlFlow<()>;

/// A set of terms, which is cheap to clone.
#[derive(Clone, Debug)]
pub struct TermMatcher(Arc<TermSet>);

#[derive(Debug)]
enum TermSet {
    /// The terms in sorted order, without duplicates.
    Listed(Vec<String>),
    Between(Bound<String>, Bound<String>),
    Prefixed(String),
    Pattern(Box<Dfa>),
    Fuzzy(Levenshtein),
}

#[derive(Debug)]
struct Dfa {
    table: dense::DFA<Vec<u32>>,
    start: StateID,
}

impl TermMatcher {
    pub(crate) fn listed(mut terms: Vec<String>) -> Self {
        terms.sort_unstable();
        terms.dedup();
        Self(Arc::new(TermSet::Listed(terms)))
    }

    pub(crate) fn between(lower: Bound<String>, upper: Bound<String>) -> Self {
        Self(Arc::new(TermSet::Between(lower, upper)))
    }

    pub(crate) fn prefixed(prefix: &str) -> Self {
        Self(Arc::new(TermSet::Prefixed(prefix.into())))
    }

    pub(crate) fn fuzzy(term: Levenshtein) -> Self {
        Self(Arc::new(TermSet::Fuzzy(term)))
    }

    /// Compiles a pattern into a matcher, or returns an error if it is invalid or too complex.
    pub(crate) fn pattern(text: &str, syntax: PatternSyntax, ignores_case: bool) -> Result<Self> {
        if syntax == PatternSyntax::Prefix && !ignores_case {
            return Ok(Self::prefixed(text));
        }
        let expression = regexp::parse(text, syntax, ignores_case)?;
        let limit = Some(MAX_AUTOMATON_BYTES);
        let nfa = thompson::Config::new().nfa_size_limit(limit).which_captures(WhichCaptures::None);
        let dfa = dense::Config::new()
            .start_kind(StartKind::Anchored)
            .match_kind(MatchKind::All)
            .accelerate(false)
            .dfa_size_limit(limit)
            .determinize_size_limit(limit);
        let compile = || {
            let nfa = thompson::Compiler::new().configure(nfa).build_from_hir(&expression).ok()?;
            let table = dense::Builder::new().configure(dfa).build_from_nfa(&nfa).ok()?;
            let start = table.start_state(&start::Config::new().anchored(Anchored::Yes)).ok()?;
            Some(Self(Arc::new(TermSet::Pattern(Box::new(Dfa { table, start })))))
        };
        compile().ok_or_else(|| {
            let max_mb = MAX_AUTOMATON_BYTES >> 20;
            let reason = format!(
                "the pattern [{text}] is too complex, with an automaton of over {max_mb} MB; \
                 simplify it"
            );
            Fault::new(FaultKind::QUERY_SHARD, reason)
        })
    }

    /// Compiles a regular expression in Lucene's syntax, which must match a whole term.
    pub(crate) fn regexp(text: &str) -> Result<Self> {
        Self::pattern(text, PatternSyntax::Regexp(crate::dsl::RegexpFlags::ALL), false)
    }

    /// Returns whether `term` is in the set.
    pub fn matches(&self, term: &str) -> bool {
        match &*self.0 {
            TermSet::Listed(terms) => {
                terms.binary_search_by(|known| known.as_str().cmp(term)).is_ok()
            }
            TermSet::Between(lower, upper) => {
                let bounds =
                    (lower.as_ref().map(String::as_str), upper.as_ref().map(String::as_str));
                RangeBounds::<str>::contains(&bounds, term)
            }
            TermSet::Prefixed(prefix) => term.starts_with(prefix),
            TermSet::Pattern(dfa) => {
                dfa.is_match(&term.bytes().fold(dfa.start, |state, byte| dfa.accept(&state, byte)))
            }
            TermSet::Fuzzy(levenshtein) => levenshtein.distance(term).is_some(),
        }
    }

    /// Returns the size of the compiled automaton, or 0 if the matcher has none.
    pub(crate) fn compiled_bytes(&self) -> usize {
        if let TermSet::Pattern(dfa) = &*self.0 { dfa.table.memory_usage() } else { 0 }
    }

    /// Visits, in order, the dictionary's terms that consist of `prefix` followed by a term of the
    /// set.
    pub(super) fn visit(
        &self,
        terms: &TermDictionary,
        prefix: &str,
        visit: TermVisitor<'_>,
    ) -> io::Result<()> {
        let key = |text: &str| [prefix, text].concat().into_bytes();
        let after = |text: &str| [key(text), vec![PREFIX_END]].concat();
        match &*self.0 {
            TermSet::Listed(listed) => {
                for term in listed.iter().map(|text| key(text)) {
                    if terms.get(&term)?.is_some_and(|info| visit(&term, &info).is_break()) {
                        break;
                    }
                }
                Ok(())
            }
            TermSet::Between(lower, upper) => {
                let range = match lower {
                    Bound::Included(text) => terms.range().ge(key(text)),
                    Bound::Excluded(text) => terms.range().gt(key(text)),
                    Bound::Unbounded => terms.range().ge(key("")),
                };
                let range = match upper {
                    Bound::Included(text) => range.le(key(text)),
                    Bound::Excluded(text) => range.lt(key(text)),
                    Bound::Unbounded => range.lt(after("")),
                };
                stream(range.into_stream()?, visit)
            }
            TermSet::Prefixed(text) => {
                stream(terms.range().ge(key(text)).lt(after(text)).into_stream()?, visit)
            }
            TermSet::Pattern(dfa) => {
                let automaton = PrefixedAutomaton { prefix: key(""), inner: &**dfa };
                stream(terms.search(automaton).into_stream()?, visit)
            }
            TermSet::Fuzzy(levenshtein) => {
                let automaton =
                    PrefixedAutomaton { prefix: key(&levenshtein.prefix), inner: levenshtein };
                stream(terms.search(automaton).into_stream()?, visit)
            }
        }
    }
}

fn stream<A: Automaton<State: Clone>>(
    mut terms: TermStreamer<'_, A>,
    visit: TermVisitor<'_>,
) -> io::Result<()> {
    while terms.advance() && visit(terms.key(), terms.value()).is_continue() {}
    Ok(())
}

impl Automaton for Dfa {
    type State = StateID;

    fn start(&self) -> StateID {
        self.start
    }

    fn is_match(&self, state: &StateID) -> bool {
        self.table.is_match_state(self.table.next_eoi_state(*state))
    }

    fn can_match(&self, state: &StateID) -> bool {
        !self.table.is_dead_state(*state)
    }

    fn accept(&self, state: &StateID, byte: u8) -> StateID {
        self.table.next_state(*state, byte)
    }
}

/// An automaton that matches a fixed prefix followed by whatever `inner` matches.
struct PrefixedAutomaton<'a, A> {
    prefix: Vec<u8>,
    inner: &'a A,
}

#[derive(Clone)]
enum PrefixedState<S> {
    /// This many bytes of the prefix have matched.
    InPrefix(usize),
    /// The prefix has matched, and the inner automaton is in this state.
    InInner(S),
    /// The input differs from the prefix.
    Dead,
}

impl<A: Automaton> PrefixedAutomaton<'_, A> {
    fn state_after(&self, bytes: usize) -> PrefixedState<A::State> {
        if bytes == self.prefix.len() {
            PrefixedState::InInner(self.inner.start())
        } else {
            PrefixedState::InPrefix(bytes)
        }
    }
}

impl<A: Automaton> Automaton for PrefixedAutomaton<'_, A> {
    type State = PrefixedState<A::State>;

    fn start(&self) -> Self::State {
        self.state_after(0)
    }

    fn is_match(&self, state: &Self::State) -> bool {
        matches!(state, PrefixedState::InInner(state) if self.inner.is_match(state))
    }

    fn can_match(&self, state: &Self::State) -> bool {
        match state {
            PrefixedState::InPrefix(_) => true,
            PrefixedState::InInner(state) => self.inner.can_match(state),
            PrefixedState::Dead => false,
        }
    }

    fn accept(&self, state: &Self::State, byte: u8) -> Self::State {
        match state {
            PrefixedState::InPrefix(matched) if self.prefix[*matched] == byte => {
                self.state_after(matched + 1)
            }
            PrefixedState::InInner(state) => PrefixedState::InInner(self.inner.accept(state, byte)),
            _ => PrefixedState::Dead,
        }
    }
}
