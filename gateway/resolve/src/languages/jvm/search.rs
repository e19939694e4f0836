//! Collects the candidates for a name from one scope after another.

use std::sync::Arc;

use xerj_proto::uses::SymbolExprId;

use super::applicability::{Arguments, most_specific};
use super::is_accessible;
use super::multiplatform::{are_counterparts, shares_platform};
use crate::signature::Signature;
use crate::target::{Found, Target, Targets, Wanted, distinct, or_unknown};
use crate::{Resolver, SourceFile, SymbolDef};

/// The state of the lookup of one name. It ends at the first scope with a candidate that certainly
/// applies. Candidates that only may apply are kept, and make the result ambiguous if others
/// follow.
#[derive(Clone)]
pub(in crate::languages) struct Search<'a> {
    pub(in crate::languages) resolver: &'a Resolver<'a>,
    pub(in crate::languages) file: &'a Arc<SourceFile>,
    pub(in crate::languages) name: &'a str,
    pub(in crate::languages) wanted: Wanted,
    arguments: Option<Arguments<'a>>,
    found: Targets,
    /// The candidates that do not seem to apply. They count if nothing else is found, because a
    /// type may have been inferred wrongly.
    rejected: Targets,
    /// The overloads that a name without arguments only means if it is passed as a function.
    guesses: Targets,
    /// What the name refers to if no scope has it.
    fallbacks: Targets,
    /// The definitions that may hide what is found, because the type of an inner scope is unknown.
    rivals: Vec<SymbolDef>,
    is_ambiguous: bool,
    is_done: bool,
}

impl<'a> Search<'a> {
    pub(in crate::languages) fn new(
        resolver: &'a Resolver<'a>,
        file: &'a Arc<SourceFile>,
        name: &'a str,
        wanted: Wanted,
        arguments: Option<SymbolExprId>,
    ) -> Self {
        Self {
            resolver,
            file,
            name,
            wanted,
            arguments: arguments.and_then(|list| Arguments::read(file, list)),
            found: Vec::new(),
            rejected: Vec::new(),
            fallbacks: Vec::new(),
            rivals: Vec::new(),
            guesses: Vec::new(),
            is_ambiguous: false,
            is_done: false,
        }
    }

    /// Returns a search for the same name to which nothing has been offered.
    pub(in crate::languages) fn restarted(&self) -> Self {
        let unstarted = Self::new(self.resolver, self.file, self.name, self.wanted, None);
        Self { arguments: self.arguments.clone(), ..unstarted }
    }

    pub(in crate::languages) fn is_done(&self) -> bool {
        self.is_done
    }

    pub(in crate::languages) fn has_found(&self) -> bool {
        !self.found.is_empty()
    }

    /// Returns whether any definition with the name has been offered, even if it does not apply.
    pub(in crate::languages) fn has_candidates(&self) -> bool {
        !self.found.is_empty() || !self.rejected.is_empty()
    }

    /// Returns whether a scope is unknown, and the index has a definition that it may supply.
    pub(in crate::languages) fn may_be_anything(&self) -> bool {
        self.fallbacks.iter().any(Target::is_uncertain)
            && self.resolver.has_definition(self.name, SymbolDef::is_member)
    }

    pub(in crate::languages) fn has_arguments(&self) -> bool {
        self.arguments.is_some()
    }

    pub(in crate::languages) fn argument_count(&self) -> usize {
        self.arguments.as_ref().map_or(0, Arguments::count)
    }

    /// Ends the search, unless nothing has been offered yet that has the name.
    pub(in crate::languages) fn stop_at_any_candidate(&mut self) {
        self.is_done |= self.has_candidates();
    }

    /// Offers the candidates of one scope.
    pub(in crate::languages) fn offer(&mut self, candidates: Targets) {
        self.is_done |= self.take_best(candidates);
    }

    /// Offers the candidates of a scope that may not be in effect.
    pub(in crate::languages) fn offer_doubtful(&mut self, candidates: Targets) {
        let count = self.found.len();
        self.take_best(candidates);
        self.is_ambiguous |= self.found.len() > count;
    }

    /// Offers the candidates of a scope that is in effect unless the name is found elsewhere. If it
    /// `may_be_external`, that includes a place outside the index.
    pub(in crate::languages) fn offer_possible(
        &mut self,
        candidates: Targets,
        may_be_external: bool,
    ) {
        let count = self.found.len();
        self.take_best(candidates);
        self.is_ambiguous |= may_be_external && self.found.len() > count;
    }

    /// Notes the definitions that a scope of unknown type may have.
    pub(in crate::languages) fn add_rivals(&mut self, rivals: Vec<SymbolDef>) {
        self.rivals.extend(rivals);
    }

    /// Returns the result of a search that has only one scope.
    pub(in crate::languages) fn only(mut self, candidates: Targets) -> Targets {
        self.offer(candidates);
        self.finish()
    }

    /// Offers candidates that only count if no others are found.
    pub(in crate::languages) fn offer_unlikely(&mut self, candidates: Targets) {
        self.rejected.extend(candidates);
    }

    pub(in crate::languages) fn add_fallback(&mut self, target: Target) {
        self.fallbacks.push(target);
    }

    /// Adds a target that the name may refer to besides any that are found.
    pub(in crate::languages) fn add_alternative(&mut self, target: Target) {
        self.found.push(target);
        self.is_ambiguous = true;
    }

    /// Keeps the best of the candidates, and returns whether one of them certainly applies.
    fn take_best(&mut self, candidates: Targets) -> bool {
        if self.is_done {
            return false;
        }
        let mut candidates = distinct(candidates);
        candidates.retain(|candidate| candidate.def().is_none_or(|def| self.suits(def)));
        if candidates.is_empty() {
            return false;
        }
        let (best, is_certain) = match &self.arguments {
            Some(arguments) => most_specific(self.resolver, &candidates, arguments),
            None => (self.preferred(candidates.clone()), true),
        };
        let is_passed_over = |candidate: &Target| {
            candidate.def().is_some_and(|def| best.iter().all(|chosen| chosen.def() != Some(def)))
        };
        candidates.retain(is_passed_over);
        if self.arguments.is_none() && self.wanted == Wanted::Callable {
            let overloads = candidates.iter().filter_map(Target::found).cloned();
            self.guesses.extend(
                overloads.map(|found| Target::Definition(Found { is_guess: true, ..found })),
            );
        }
        self.rejected.extend(candidates);
        let is_found = !best.is_empty();
        self.found.extend(best);
        is_found && is_certain
    }

    fn suits(&self, def: &SymbolDef) -> bool {
        is_accessible(def, self.file)
            && (self.wanted != Wanted::Type || Wanted::Type.prefers(def) || def.kind() == "variant")
    }

    /// Chooses among the candidates for a name that has no arguments.
    fn preferred(&self, mut candidates: Targets) -> Targets {
        let rank = |def: &SymbolDef| {
            let needs_arguments =
                def.is_function() && Signature::of(def).is_some_and(|list| list.has_too_few(&[]));
            match self.wanted {
                Wanted::Type => u8::from(def.kind() == "object"),
                Wanted::Value if def.is_type() => 1 + u8::from(def.kind() != "object"),
                Wanted::Value if def.is_function() => 1 + 2 * u8::from(needs_arguments),
                Wanted::Callable if self.file.language() == "scala" => u8::from(needs_arguments),
                _ => 0,
            }
        };
        let best = candidates.iter().filter_map(Target::def).map(rank).min();
        candidates.retain(|candidate| candidate.def().is_none_or(|def| Some(rank(def)) == best));
        candidates
    }

    pub(in crate::languages) fn finish(self) -> Targets {
        let is_indexed = |def: &SymbolDef| !def.file.is_standard();
        let mut found = distinct(self.found);
        if found.is_empty() {
            let mut rejected = self.rejected;
            rejected.retain(|target| target.def().is_none_or(is_indexed));
            let marker = (!rejected.is_empty()).then_some(Target::Ambiguous);
            return rejected.into_iter().chain(marker).chain(or_unknown(self.fallbacks)).collect();
        }
        let first = found[0].def().cloned();
        // A class and its companion are one answer.
        let is_same_answer = |target: &Target| {
            let pair = first.as_ref().zip(target.def());
            pair.is_some_and(|(first, def)| {
                first == def || (first.is_type() && def.is_type()) || are_counterparts(first, def)
            })
        };
        let is_contested = self.is_ambiguous || !found[1..].iter().all(is_same_answer);
        let is_ambiguous = is_contested && found.iter().filter_map(Target::def).any(is_indexed);
        let is_other = |rival: &SymbolDef| found.iter().all(|target| target.def() != Some(rival));
        let has_rival = self.rivals.iter().any(is_other);
        // Only the `expect` declaration has the default values that the call may rely on.
        let is_counterpart = |target: &Target| {
            let mut defs = found.iter().filter_map(Target::def);
            target.def().is_some_and(|other| defs.any(|def| are_counterparts(def, other)))
        };
        let counterparts: Targets = self.rejected.into_iter().filter(is_counterpart).collect();
        found.extend(counterparts);
        let defs: Vec<_> = found.iter().filter_map(Target::def).cloned().collect();
        for target in &mut found {
            if let Target::Definition(one) = target {
                let has_counterpart = defs.iter().any(|def| are_counterparts(def, &one.def));
                one.is_guess |= has_counterpart && !shares_platform(&one.def, self.file);
            }
        }
        found.extend(self.guesses);
        found.extend(is_ambiguous.then_some(Target::Ambiguous));
        found.extend(has_rival.then_some(Target::Unknown));
        found
    }
}
