//! Picks the overload that a call refers to, by the number and the types of its arguments.

use std::sync::Arc;

use itertools::Itertools;
use xerj_proto::uses::{FactKind, SymbolExprId};

use crate::conversions::Fit;
use crate::signature::{ListItem, Signature, read_list};
use crate::target::{Found, Target, Targets};
use crate::types::Type;
use crate::{Resolver, SourceFile, SymbolDef};

/// The extra cost of passing an argument as one of a variable number.
const VARIADIC_COST: u32 = 400;

/// One function, which may have a prototype as well as a definition. A prototype comes first,
/// because it has the default values.
type Overload = Vec<Found>;

/// An overload that a call may refer to, with the type and the fit of each parameter.
struct Candidate {
    overload: Overload,
    fits: Vec<(Type, Fit)>,
}

impl Resolver<'_> {
    /// Narrows the functions among `targets` to those that a call may refer to. If more than one is
    /// left, the result is marked as ambiguous.
    pub(crate) fn select_overload(
        &self,
        targets: Targets,
        file: &Arc<SourceFile>,
        arguments: SymbolExprId,
    ) -> Targets {
        if !self.profile().has_overloads {
            return targets;
        }
        let (functions, mut others): (Vec<_>, Targets) =
            targets.into_iter().partition_map(|target| match target {
                Target::Definition(found) if found.def.is_function() => {
                    itertools::Either::Left(found)
                }
                other => itertools::Either::Right(other),
            });
        let mut overloads = group_declarations(functions);
        let mut is_ambiguous = false;
        if let Some(arguments) = read_list(file, arguments).filter(|_| !overloads.is_empty()) {
            let accepts = |overload: &Overload| {
                Signature::called_as(&overload[0])
                    .is_none_or(|signature| signature.accepts(&arguments))
            };
            is_ambiguous = !overloads.iter().any(accepts);
            if is_ambiguous {
                // The call may be of an overload that is inherited from outside the index.
                let receivers = overloads.iter().filter_map(|overload| {
                    Some((overload[0].receiver.as_ref()?, overload[0].def.name()))
                });
                others.extend(
                    receivers.take(1).map(|(receiver, name)| self.missing(&receiver.of, name)),
                );
            } else {
                overloads.retain(accepts);
                overloads = self.best_overloads(overloads, file, &arguments);
            }
        }
        // Two prototypes in one file differ in something that is not recorded, such as `const`.
        let has_twins = |overload: &Overload| {
            let prototypes = overload
                .iter()
                .filter(|found| found.def.kind() == "prototype" && found.def.is_member());
            !prototypes.map(|found| found.def.file.path()).all_unique()
        };
        is_ambiguous |= overloads.len() > 1 || overloads.iter().any(has_twins);
        others.extend(overloads.into_iter().flatten().map(Target::Definition));
        others.extend(is_ambiguous.then_some(Target::Ambiguous));
        others
    }

    /// Picks the declaration that types a call, in a language in which overloads are only several
    /// declarations of one function. The first that fits counts.
    pub(crate) fn select_declaration(
        &self,
        mut targets: Targets,
        file: &Arc<SourceFile>,
        arguments: SymbolExprId,
    ) -> Targets {
        let functions =
            targets.iter().filter_map(Target::found).filter(|found| found.def.is_function());
        let is_one_function = functions
            .clone()
            .map(|found| (found.def.file.path(), &found.def.symbol().container))
            .all_equal();
        let Some(arguments) =
            read_list(file, arguments).filter(|_| is_one_function && functions.clone().count() > 1)
        else {
            return targets;
        };
        let fits = |found: &&Found| {
            Signature::of(&found.def).is_some_and(|signature| signature.accepts(&arguments))
        };
        let fitting: Vec<_> = functions.filter(fits).cloned().collect();
        let has_prototypes = fitting.iter().any(|found| found.def.kind() == "prototype");
        let declarations =
            fitting.into_iter().filter(|found| !has_prototypes || found.def.kind() == "prototype");
        let declarations: Targets = declarations.map(Target::Definition).collect();
        if !declarations.is_empty() {
            targets.retain(|target| !target.def().is_some_and(SymbolDef::is_function));
            let is_ambiguous = declarations.len() > 1;
            targets
                .extend(declarations.into_iter().chain(is_ambiguous.then_some(Target::Ambiguous)));
        }
        targets
    }

    fn best_overloads(
        &self,
        overloads: Vec<Overload>,
        file: &Arc<SourceFile>,
        arguments: &[ListItem<'_>],
    ) -> Vec<Overload> {
        if overloads.len() < 2 {
            return overloads;
        }
        let type_of = |argument: &ListItem<'_>| {
            if argument.is_spread {
                Type::default()
            } else {
                self.type_of_value(file, argument.expr)
            }
        };
        let types: Vec<_> = arguments.iter().map(type_of).collect();
        let candidate = |overload: Overload| Candidate {
            fits: self.fits(&overload[0], arguments, &types),
            overload,
        };
        let mut candidates: Vec<_> = overloads.into_iter().map(candidate).collect();
        let is_applicable =
            |candidate: &Candidate| candidate.fits.iter().all(|(_, fit)| *fit != Fit::No);
        if candidates.iter().any(is_applicable) {
            candidates.retain(is_applicable);
        }
        let is_beaten = |loser: &Candidate| {
            candidates.iter().any(|winner| self.beats(winner, loser) && !self.beats(loser, winner))
        };
        let best: Vec<_> = candidates
            .iter()
            .filter(|candidate| !is_beaten(candidate))
            .map(|candidate| candidate.overload.clone())
            .collect();
        if best.is_empty() {
            candidates.into_iter().map(|candidate| candidate.overload).collect()
        } else {
            best
        }
    }

    /// Returns the type and the fit of the parameter that each argument is passed for. The first
    /// item is for the receiver, which only an extension can fail to fit.
    fn fits(
        &self,
        function: &Found,
        arguments: &[ListItem<'_>],
        types: &[Type],
    ) -> Vec<(Type, Fit)> {
        let signature = Signature::called_as(function);
        let mut bindings = self.bindings_of(function);
        bindings.keeps_unbound = true;
        let fits = arguments.iter().zip(types).enumerate().map(|(position, (argument, actual))| {
            let parameter = signature
                .as_ref()
                .and_then(|signature| self.rules.parameter_for(signature, position, argument))
                .unwrap_or_default();
            let declared =
                self.substitute(&self.type_named_by(&function.def.file, parameter.expr), &bindings);
            let fit = self.fit_for(function, actual, &declared);
            if !parameter.is_spread {
                return (declared, fit);
            }
            // An array may be passed in place of the variable arguments.
            let array = self.builtin_type("array").with_arguments([declared]);
            let as_array =
                if position + 1 == arguments.len() { self.fit(actual, &array) } else { Fit::No };
            let fit = if matches!(as_array, Fit::Maybe(..Fit::UNLIKELY))
                || fit.plus(VARIADIC_COST).rank() > as_array.rank()
            {
                as_array
            } else {
                fit.plus(VARIADIC_COST)
            };
            (array, fit)
        });
        let receiver = match function.owner.as_ref().filter(|_| function.is_used_as_extension()) {
            Some(receiver) => {
                let extended = self.owner_of(&function.def);
                let fit = self.fit(receiver, &extended);
                (extended, fit)
            }
            None => (Type::default(), Fit::Yes(0)),
        };
        [receiver].into_iter().chain(fits).collect()
    }

    /// Returns how well an argument fits a parameter of `function`. A call infers only the
    /// function's own type parameters, so any other may stand for an unrelated type.
    fn fit_for(&self, function: &Found, argument: &Type, parameter: &Type) -> Fit {
        let is_fixed = parameter.is_parameter()
            && !self.profile().erases_generics
            && !self.is_own_type_parameter(&function.def, parameter);
        match self.fit(argument, parameter) {
            Fit::Yes(cost) if is_fixed && !argument.is_parameter() => Fit::Maybe(cost),
            fit => fit,
        }
    }

    /// Returns whether `winner` is certainly chosen over `loser`, if the loser applies at all.
    fn beats(&self, winner: &Candidate, loser: &Candidate) -> bool {
        let winning = &winner.overload[0];
        let losing = &loser.overload[0];
        // A member hides an extension, unless it is only a rough description from a stub.
        if losing.is_used_as_extension() != winning.is_used_as_extension() {
            let applies = winner.fits.iter().all(|(_, fit)| matches!(fit, Fit::Yes(_)));
            return applies && losing.is_used_as_extension() && !winning.def.file.is_standard();
        }
        let mut is_better = false;
        for ((winner_type, winner_fit), (loser_type, loser_fit)) in
            winner.fits.iter().zip(&loser.fits)
        {
            let is_known = !winner_type.is_unknown() || *winner_fit == Fit::Yes(0);
            if winner_type == loser_type && winner_fit == loser_fit && is_known {
                continue;
            }
            match (*winner_fit, *loser_fit) {
                (Fit::Yes(cost), Fit::Yes(other) | Fit::Maybe(other)) if cost <= other => {
                    is_better |= cost < other || matches!(loser_fit, Fit::Maybe(_));
                }
                // The cost of an unlikely conversion is a guess, so it may be a better fit after
                // all.
                _ => return false,
            }
        }
        let parameter_count =
            |found: &Found| Signature::called_as(found).map(|signature| signature.0.len());
        let is_generic = |found: &Found| found.def.has(FactKind::TypeParameters);
        is_better
            || (parameter_count(winning), is_generic(winning))
                < (parameter_count(losing), is_generic(losing))
    }
}

/// Groups each prototype with the definition that has the same owner and parameters.
fn group_declarations(mut functions: Vec<Found>) -> Vec<Overload> {
    functions.sort_by_key(|found| found.def.kind() != "prototype");
    let mut overloads: Vec<Overload> = Vec::new();
    for function in functions {
        let is_declared_by = |overload: &&mut Overload| {
            function.def.file.rules.are_one_overload(&overload[0].def, &function.def)
        };
        match overloads.iter_mut().find(is_declared_by) {
            Some(overload) => overload.push(function),
            None => overloads.push(vec![function]),
        }
    }
    // A definition may spell a type differently from its prototype.
    let count = |found: &Found| Signature::of(&found.def).map(|signature| signature.0.len());
    for index in (0..overloads.len()).rev() {
        let function = overloads[index][0].clone();
        let is_lone_prototype = |other: &Overload| {
            let [only] = &other[..] else { return false };
            only.def.kind() == "prototype"
                && only.def.owner_name() == function.def.owner_name()
                && count(only) == count(&function)
        };
        let prototype = overloads.iter().positions(is_lone_prototype).exactly_one().ok();
        if let Some(position) = prototype.filter(|_| function.def.kind() != "prototype") {
            overloads[position].push(function);
            overloads.remove(index);
        }
    }
    overloads
}
