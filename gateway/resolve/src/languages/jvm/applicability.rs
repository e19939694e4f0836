//! Decides which candidates fit the arguments of a call, and which of those is the most specific.

use std::cell::OnceCell;
use std::sync::Arc;

use xerj_proto::uses::{FactKind, SymbolExpr, SymbolExprId};

use super::is_extension;

use crate::conversions::Fit;
use crate::signature::{ListItem, Signature, read_list};
use crate::target::{Found, Target, Targets};
use crate::types::{Head, Type};
use crate::{Resolver, SourceFile, SymbolDef};

/// The name under which a lambda after the parentheses is recorded.
const TRAILING_LAMBDA: &str = "{";
/// The arguments of a call. Their types are computed when they are first needed.
#[derive(Clone)]
pub(super) struct Arguments<'a> {
    file: &'a Arc<SourceFile>,
    items: Vec<ListItem<'a>>,
    types: OnceCell<Vec<Type>>,
}

impl<'a> Arguments<'a> {
    pub(super) fn read(file: &'a Arc<SourceFile>, list: SymbolExprId) -> Option<Self> {
        Some(Self { file, items: read_list(file, list)?, types: OnceCell::new() })
    }

    pub(super) fn count(&self) -> usize {
        self.items.len()
    }

    fn types(&self, resolver: &Resolver<'_>) -> &[Type] {
        let type_of = |item: &ListItem<'_>| {
            if item.is_spread {
                Type::default()
            } else {
                resolver.type_of_value(self.file, item.expr)
            }
        };
        self.types.get_or_init(|| self.items.iter().map(type_of).collect())
    }
}

/// Returns the parameter that receives the argument at `position`.
pub(in crate::languages) fn parameter_for<'s>(
    signature: &Signature<'s>,
    position: usize,
    argument: &ListItem<'_>,
) -> Option<ListItem<'s>> {
    if argument.name == TRAILING_LAMBDA {
        signature.0.last().copied()
    } else {
        signature.parameter_for(position, argument)
    }
}

/// Returns whether every argument has a parameter, and every required parameter an argument. The
/// parameters of Java methods have no recorded names.
fn has_matching_count(signature: &Signature<'_>, arguments: &[ListItem<'_>]) -> bool {
    let has_names = signature.0.iter().all(|parameter| !parameter.name.is_empty());
    if !has_names {
        let unnamed = arguments.iter().map(|argument| ListItem { name: "", ..*argument });
        return signature.accepts(&unnamed.collect::<Vec<_>>());
    }
    let mut supplied = Vec::new();
    for (position, argument) in arguments.iter().enumerate() {
        match parameter_for(signature, position, argument) {
            Some(parameter) if parameter.is_spread || !supplied.contains(&parameter.name) => {
                supplied.push(parameter.name)
            }
            _ => return argument.is_spread,
        }
    }
    let is_supplied = |parameter: &ListItem<'_>| {
        parameter.is_optional || parameter.is_spread || supplied.contains(&parameter.name)
    };
    signature.0.iter().all(is_supplied) || arguments.iter().any(|argument| argument.is_spread)
}

/// Returns whether an unresolved call may be of a function with this signature. An override
/// inherits default values, so only a surplus of arguments rules a member out.
pub(in crate::languages) fn accepts_arguments(
    def: &SymbolDef,
    mut signature: Signature<'_>,
    arguments: &[ListItem<'_>],
) -> bool {
    let may_override = def.has(FactKind::Implements)
        || def
            .parent()
            .is_some_and(|class| class.has(FactKind::Supertype) || class.has(FactKind::Partial));
    signature.0.iter_mut().for_each(|parameter| parameter.is_optional |= may_override);
    has_matching_count(&signature, arguments)
}

/// Returns the parameters of a function, with the default values of the methods that it overrides.
fn signature_of<'f>(resolver: &Resolver<'_>, function: &'f Found) -> Option<Signature<'f>> {
    let mut signature = Signature::of(&function.def)?;
    let Some(owner) = function.owner.as_ref().filter(|_| !is_extension(&function.def)) else {
        return Some(signature);
    };
    let ancestry =
        resolver.ancestry(function.receiver.as_ref().map_or(owner, |receiver| &receiver.of));
    for def in
        ancestry.iter().flat_map(|class| resolver.declared_members(class, function.def.name()))
    {
        let is_same =
            def != function.def && resolver.have_same_parameters(function, &def.clone().into());
        let inherited = Signature::of(&def).filter(|_| is_same);
        for (own, inherited) in
            signature.0.iter_mut().zip(inherited.iter().flat_map(|list| &list.0))
        {
            own.is_optional |= inherited.is_optional;
        }
    }
    Some(signature)
}

/// A function that may apply, with the type and the fit of the receiver and of each argument.
struct Candidate<'t> {
    target: &'t Target,
    fits: Vec<(Type, Fit)>,
    /// What decides between equal parameters: whether it is variadic, whether it is generic, and
    /// how many parameters it has.
    generality: (bool, bool, usize),
}

/// Returns the best candidates that may apply, and whether one of them certainly does.
pub(super) fn most_specific(
    resolver: &Resolver<'_>,
    targets: &[Target],
    arguments: &Arguments<'_>,
) -> (Targets, bool) {
    let is_function = |target: &&Target| {
        target.def().is_some_and(|def| def.is_function() && def.has(FactKind::Parameters))
    };
    let (functions, others): (Vec<_>, Vec<_>) = targets.iter().partition(is_function);
    let (mut best, has_certain) = best_functions(resolver, functions, arguments);
    let has_function = !best.is_empty();
    let others = others.into_iter().filter(|target| match target.found() {
        Some(class) if class.def.is_type() && has_function => {
            may_construct(resolver, target, class, arguments)
        }
        Some(class) if class.def.is_type() => true,
        Some(value) => !has_function && may_be_applied(resolver, value),
        None => true,
    });
    best.extend(others.cloned());
    // A Kotlin property of unknown type does not hide the functions of outer scopes.
    let may_be_plain = |target: &Target| {
        let property = target.found().filter(|found| found.def.is_variable());
        property.is_some_and(|property| {
            resolver.profile().name == "kotlin"
                && resolver.as_type(&resolver.held_value(property)).head != Head::Function
        })
    };
    let is_certain = has_certain || (!has_function && !best.iter().any(may_be_plain));
    (best, is_certain)
}

/// Returns the most specific of the functions or constructors that may apply, and whether one of
/// them certainly does.
pub(super) fn best_functions<'t>(
    resolver: &Resolver<'_>,
    functions: impl IntoIterator<Item = &'t Target>,
    arguments: &Arguments<'_>,
) -> (Targets, bool) {
    let mut candidates: Vec<_> =
        functions.into_iter().filter_map(|target| candidate(resolver, target, arguments)).collect();
    let is_certain =
        |candidate: &Candidate| candidate.fits.iter().all(|(_, fit)| matches!(fit, Fit::Yes(_)));
    let has_certain = candidates.iter().any(is_certain);
    let is_beaten = |loser: &Candidate| {
        let mut winners = candidates.iter();
        winners.any(|winner| beats(resolver, winner, loser) && !beats(resolver, loser, winner))
    };
    let beaten: Vec<_> = candidates.iter().map(is_beaten).collect();
    if beaten.contains(&false) {
        let mut beaten = beaten.into_iter();
        candidates.retain(|_| beaten.next() == Some(false));
    }
    (candidates.iter().map(|candidate| candidate.target.clone()).collect(), has_certain)
}

/// Returns whether a class may be constructed, where a function has the same name.
fn may_construct(
    resolver: &Resolver<'_>,
    target: &Target,
    class: &Found,
    arguments: &Arguments<'_>,
) -> bool {
    let def = &class.def;
    let has_secondary = def.children().any(|member| member.is_constructor());
    let has_primary = match Signature::of(def) {
        Some(_) => candidate(resolver, target, arguments).is_some(),
        None => arguments.items.is_empty() && !def.is_interface() && def.kind() != "object",
    };
    has_secondary || has_primary
}

/// Returns whether a property may hold something that can be called. In Scala, anything may.
fn may_be_applied(resolver: &Resolver<'_>, property: &Found) -> bool {
    if resolver.profile().name != "kotlin" {
        return true;
    }
    if is_initialized_by_namesake(&property.def) {
        return false;
    }
    let held = resolver.as_type(&resolver.held_value(property));
    let is_plain = held.is_standard() || matches!(held.head, Head::Builtin(_));
    let is_closed = held.indexed_def().is_some() && !resolver.is_open(&held);
    let has_operator = || {
        let ancestry = resolver.ancestry(&held);
        ancestry.iter().any(|class| !resolver.declared_members(class, "invoke").is_empty())
    };
    !(is_plain || is_closed) || has_operator()
}

/// Returns whether a property takes its value from a call of its own name, as in
/// `val option by option().flag()`. That call cannot mean the property.
fn is_initialized_by_namesake(property: &SymbolDef) -> bool {
    let uses = &property.file.uses;
    let receivers =
        std::iter::successors(property.fact(FactKind::Type), |&expr| match uses.expr(expr) {
            SymbolExpr::Unary(_, inner)
            | SymbolExpr::Call(inner, _)
            | SymbolExpr::Member(inner, _) => (inner < expr).then_some(inner),
            _ => None,
        });
    receivers.last().is_some_and(|first| property.file.name_of(first) == property.name())
}

fn candidate<'t>(
    resolver: &Resolver<'_>,
    target: &'t Target,
    arguments: &Arguments<'_>,
) -> Option<Candidate<'t>> {
    let function = target.found()?;
    let mut signature = Signature::of(&function.def)?;
    if !has_matching_count(&signature, &arguments.items) {
        signature = signature_of(resolver, function)?;
        has_matching_count(&signature, &arguments.items).then_some(())?;
    }
    let mut bindings = resolver.bindings_of(function);
    bindings.keeps_unbound = true;
    let mut fits = Vec::new();
    match function.owner.as_ref().filter(|_| is_extension(&function.def)) {
        Some(receiver) => {
            let extended = resolver.owner_of(&function.def);
            let fit = Fit::Yes(resolver.fit(receiver, &extended).rank().1);
            fits.push((extended, fit));
        }
        None => fits.push((Type::opaque(), Fit::Yes(0))),
    }
    let types = arguments.types(resolver);
    for (position, (argument, actual)) in arguments.items.iter().zip(types).enumerate() {
        let parameter = parameter_for(&signature, position, argument).unwrap_or_default();
        let written = resolver.type_named_by(&function.def.file, parameter.expr);
        // A type parameter of an extension widens to fit its arguments as well as its receiver.
        let declared = if is_extension(&function.def) {
            written
        } else {
            resolver.substitute(&written, &bindings)
        };
        let fit = resolver.fit(actual, &declared);
        if fit == Fit::No {
            return None;
        }
        fits.push((declared, fit));
    }
    let is_variadic = signature.0.iter().any(|parameter| parameter.is_spread);
    let generality = (is_variadic, function.def.has(FactKind::TypeParameters), signature.0.len());
    Some(Candidate { target, fits, generality })
}

/// Returns whether `winner` is certainly chosen over `loser`, if the loser applies at all.
fn beats(resolver: &Resolver<'_>, winner: &Candidate, loser: &Candidate) -> bool {
    let mut is_better = false;
    for ((winner_type, winner_fit), (loser_type, loser_fit)) in winner.fits.iter().zip(&loser.fits)
    {
        if winner_type == loser_type && !winner_type.contains(&Type::is_unknown) {
            continue;
        }
        let (Fit::Yes(cost), Fit::Yes(other) | Fit::Maybe(other)) = (*winner_fit, *loser_fit)
        else {
            return false;
        };
        let is_subtype = || {
            winner_type.head != Head::Function
                && matches!(resolver.fit(winner_type, loser_type), Fit::Yes(1..))
        };
        if !(cost == 0 && other > 0 || cost <= other && is_subtype()) {
            return false;
        }
        is_better = true;
    }
    is_better || winner.generality < loser.generality
}
