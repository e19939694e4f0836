//! A set of terms, given by a list, by bounds or by a pattern.

use std::io;
use std::ops::{Bound, ControlFlow, RangeBounds};
use std::sync::Arc;

use regex_automata::dfa::{Automaton as _, StartKind, dense};
use regex_automata::nfa::thompson::{
    WhichCaptures, {self},
};
use regex_automata::util::primitives::StateID;
use regex_automata::util::start;
use regex_automata::{Anchored, MatchKind};
use tantivy::postings::TermInfo;
use tantivy::termdict::{TermDictionary, TermStreamer};
use tantivy_fst::Automaton;
use xerj_proto::fault::{Fault, Kind, Result};

use super::{Levenshtein, regexp};
use crate::dsl::PatternSyntax;

/// For each step of compiling one pattern.
const MAX_AUTOMATON_BYTES: usize = 4 << 20;

/// No UTF-8 has this byte, so it sorts after all that can follow a prefix.
const AFTER_ALL: u8 = 0xff;

type Visit<'a> = &'a mut dyn FnMut(&[u8], &TermInfo) -> ControlFlow<()>;

/// A set of terms.
#[derive(Clone, Debug)]
pub struct TermMatcher(Arc<Set>);

#[derive(Debug)]
enum Set {
    /// Sorted, each once.
    Listed(Vec<String>),
    Between(Bound<String>, Bound<String>),
    Prefixed(String),
    Pattern(Box<Dfa>),
    Near(Levenshtein),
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
        Self(Arc::new(Set::Listed(terms)))
    }

    pub(crate) fn between(lower: Bound<String>, upper: Bound<String>) -> Self {
        Self(Arc::new(Set::Between(lower, upper)))
    }

    pub(crate) fn prefixed(prefix: &str) -> Self {
        Self(Arc::new(Set::Prefixed(prefix.into())))
    }

    pub(crate) fn near(term: Levenshtein) -> Self {
        Self(Arc::new(Set::Near(term)))
    }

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
            Some(Self(Arc::new(Set::Pattern(Box::new(Dfa { table, start })))))
        };
        compile().ok_or_else(|| {
            Fault::new(
                Kind::QUERY_SHARD,
                format!("the pattern [{text}] is too complex, with an automaton of over {} MB; simplify it", MAX_AUTOMATON_BYTES >> 20),
            )
        })
    }

    /// The terms that match the whole of a regular expression in Lucene's syntax.
    pub fn regexp(text: &str) -> Result<Self> {
        Self::pattern(text, PatternSyntax::Regexp(crate::dsl::RegexpFlags::ALL), false)
    }

    /// Whether the set has `term`.
    pub fn matches(&self, term: &str) -> bool {
        match &*self.0 {
            Set::Listed(terms) => terms.binary_search_by(|known| known.as_str().cmp(term)).is_ok(),
            Set::Between(lower, upper) => {
                let bounds =
                    (lower.as_ref().map(String::as_str), upper.as_ref().map(String::as_str));
                RangeBounds::<str>::contains(&bounds, term)
            }
            Set::Prefixed(prefix) => term.starts_with(prefix),
            Set::Pattern(dfa) => {
                dfa.is_match(&term.bytes().fold(dfa.start, |state, byte| dfa.accept(&state, byte)))
            }
            Set::Near(near) => near.distance(term).is_some(),
        }
    }

    /// The memory that compiling it took, beyond its text.
    pub(crate) fn compiled_bytes(&self) -> usize {
        if let Set::Pattern(dfa) = &*self.0 { dfa.table.memory_usage() } else { 0 }
    }

    /// Visits the terms of a dictionary that are `prefix` and one of the set.
    pub(super) fn visit(
        &self,
        terms: &TermDictionary,
        prefix: &str,
        visit: Visit<'_>,
    ) -> io::Result<()> {
        let key = |text: &str| [prefix, text].concat().into_bytes();
        let after = |text: &str| [key(text), vec![AFTER_ALL]].concat();
        match &*self.0 {
            Set::Listed(listed) => {
                for term in listed.iter().map(|text| key(text)) {
                    if terms.get(&term)?.is_some_and(|info| visit(&term, &info).is_break()) {
                        break;
                    }
                }
                Ok(())
            }
            Set::Between(lower, upper) => {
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
            Set::Prefixed(text) => {
                stream(terms.range().ge(key(text)).lt(after(text)).into_stream()?, visit)
            }
            Set::Pattern(dfa) => {
                stream(terms.search(Behind(key(""), &**dfa)).into_stream()?, visit)
            }
            Set::Near(near) => {
                stream(terms.search(Behind(key(&near.prefix), near)).into_stream()?, visit)
            }
        }
    }
}

fn stream<A: Automaton<State: Clone>>(
    mut terms: TermStreamer<'_, A>,
    visit: Visit<'_>,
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

/// Some fixed bytes, and then what an automaton matches.
struct Behind<'a, A>(Vec<u8>, &'a A);

#[derive(Clone)]
enum Progress<S> {
    InPrefix(usize),
    Past(S),
    Astray,
}

impl<A: Automaton> Behind<'_, A> {
    fn after(&self, bytes: usize) -> Progress<A::State> {
        if bytes == self.0.len() {
            Progress::Past(self.1.start())
        } else {
            Progress::InPrefix(bytes)
        }
    }
}

impl<A: Automaton> Automaton for Behind<'_, A> {
    type State = Progress<A::State>;

    fn start(&self) -> Self::State {
        self.after(0)
    }

    fn is_match(&self, state: &Self::State) -> bool {
        matches!(state, Progress::Past(state) if self.1.is_match(state))
    }

    fn can_match(&self, state: &Self::State) -> bool {
        match state {
            Progress::InPrefix(_) => true,
            Progress::Past(state) => self.1.can_match(state),
            Progress::Astray => false,
        }
    }

    fn accept(&self, state: &Self::State, byte: u8) -> Self::State {
        match state {
            Progress::InPrefix(at) if self.0[*at] == byte => self.after(at + 1),
            Progress::Past(state) => Progress::Past(self.1.accept(state, byte)),
            _ => Progress::Astray,
        }
    }
}
