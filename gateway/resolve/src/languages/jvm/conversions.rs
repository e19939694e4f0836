//! Decides how a value fits a type, where Kotlin and Scala differ from Java.

use crate::Resolver;
use crate::calls::VARIADIC;
use crate::conversions::Fit;
use crate::types::{Head, Type};

/// The classes that a number or a boolean is an instance of once it is boxed.
const BOXES: &[&str] = &[
    "AnyVal",
    "Boolean",
    "Byte",
    "Character",
    "Comparable",
    "Double",
    "Float",
    "Integer",
    "Long",
    "Number",
    "Serializable",
    "Short",
];

/// Returns how an argument fits a parameter, where Kotlin and Scala differ from the shared rules.
pub(in crate::languages) fn conversion(
    resolver: &Resolver<'_>,
    argument: &Type,
    parameter: &Type,
) -> Option<Fit> {
    let is_primitive = |of: &Type| resolver.numeric_rank(of).is_some() || of.is_builtin("bool");
    let is_box = |of: &Type| of.indexed_def().is_none() && BOXES.contains(&of.name());
    match (&argument.head, &parameter.head) {
        (Head::Unknown | Head::Union, _) | (_, Head::Unknown | Head::Union) => None,
        (Head::Function, Head::Function) => Some(fit_of_lambda(argument, parameter)),
        (Head::Function, Head::Parameter(_)) => Some(Fit::Maybe(1)),
        // A lambda converts to an interface with one method, and a value may stand for a block.
        (Head::Function, _) => {
            let may_be_functional = parameter.def().is_none_or(|def| {
                def.is_interface()
                    || def.file.is_standard() && def.name() != "String"
                    || def.file.language() == "scala"
            });
            let is_builtin = matches!(parameter.head, Head::Builtin(_));
            Some(if may_be_functional && !is_builtin { Fit::Maybe(2) } else { Fit::No })
        }
        (Head::External(_), Head::Function) => Some(Fit::Maybe(2)),
        // Any type may be nullable.
        _ if argument.is_builtin("null") => Some(Fit::Maybe(2)),
        _ if parameter.is_builtin("void") => Some(Fit::Maybe(2)),
        // An integer literal converts to any number that holds it.
        _ if argument.is_builtin("int")
            && argument != parameter
            && resolver.numeric_rank(parameter).is_some() =>
        {
            Some(Fit::Maybe(2))
        }
        // Kotlin does not widen numbers.
        _ if is_primitive(argument)
            && is_primitive(parameter)
            && resolver.profile().name == "kotlin" =>
        {
            Some(if argument == parameter { Fit::Yes(0) } else { Fit::No })
        }
        _ if is_primitive(argument) && is_box(parameter) => Some(Fit::Maybe(2)),
        _ if is_box(argument) && is_primitive(parameter) => Some(Fit::Maybe(0)),
        // Only some generic types are invariant, so different arguments do not rule a call out.
        _ if argument.head == parameter.head && argument.def().is_some() => {
            let mut pairs = argument.arguments.iter().zip(parameter.arguments.iter());
            let differs = pairs.any(|(actual, declared)| resolver.fit(actual, declared) == Fit::No);
            Some(if differs { Fit::Maybe(Fit::UNLIKELY) } else { Fit::Yes(0) })
        }
        _ => None,
    }
}

fn fit_of_lambda(lambda: &Type, expected: &Type) -> Fit {
    let count = |function: &Type| {
        let parts = function.arguments.iter().filter(|part| !part.is_builtin("receiver"));
        parts.count().saturating_sub(1)
    };
    let is_reference = lambda.argument(0).head == Head::Named(VARIADIC.into());
    if is_reference {
        Fit::Maybe(0)
    } else if count(lambda) == count(expected) || (count(lambda), count(expected)) == (0, 1) {
        Fit::Yes(0)
    } else {
        // A receiver may be passed as a parameter, and a block of cases takes any number.
        Fit::Maybe(Fit::UNLIKELY)
    }
}

/// Returns how a receiver fits the type that an extension is declared for.
pub(in crate::languages) fn fit_of_receiver(
    resolver: &Resolver<'_>,
    receiver: &Type,
    extended: &Type,
) -> Fit {
    let are_numbers = [receiver, extended].iter().all(|of| resolver.numeric_rank(of).is_some());
    // An anonymous object or a smart cast has only the types that it lists.
    let is_listed = receiver.is_parameter()
        && extended.indexed_def().is_some()
        && !resolver.has_unknown_ancestor(receiver);
    match resolver.fit(receiver, extended) {
        _ if are_numbers && receiver != extended => Fit::No,
        Fit::Maybe(_) if is_listed => Fit::Maybe(Fit::UNLIKELY),
        fit => fit,
    }
}
