//! Decides whether a value of one type can be passed for another, and how well it fits.

use crate::Resolver;
use crate::calls::VARIADIC;
use crate::types::{Head, Type};

/// How well an argument fits a parameter. A lower cost is a better fit, and 0 is an exact one.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Fit {
    Yes(u32),
    /// The argument may fit, and then with at least this cost.
    Maybe(u32),
    No,
}

impl Fit {
    /// The cost of inferring a type parameter from the argument.
    pub(crate) const INFERENCE: u32 = 1;
    /// The cost of one step to a supertype or to a wider number.
    pub(crate) const STEP: u32 = 2;
    /// The cost of a conversion that a type would have to declare, and that few types have.
    pub(crate) const UNLIKELY: u32 = 200;
    /// The cost of boxing or unboxing a number.
    pub(crate) const BOXING: u32 = 120;
    /// The cost of passing a value as the root of all types, such as `Object`.
    const ROOT: u32 = 100;

    pub(crate) fn plus(self, extra: u32) -> Self {
        match self {
            Self::Yes(cost) => Self::Yes(cost + extra),
            Self::Maybe(cost) => Self::Maybe(cost + extra),
            Self::No => Self::No,
        }
    }

    /// Orders fits from the best to the worst.
    pub(crate) fn rank(self) -> (u8, u32) {
        match self {
            Self::Yes(cost) => (0, cost),
            Self::Maybe(cost) => (1, cost),
            Self::No => (2, 0),
        }
    }
}

impl Resolver<'_> {
    pub(crate) fn fit(&self, argument: &Type, parameter: &Type) -> Fit {
        self.try_step(|| self.compute_fit(argument, parameter)).unwrap_or(Fit::Maybe(0))
    }

    fn compute_fit(&self, argument: &Type, parameter: &Type) -> Fit {
        let is_primitive = |of: &Type| {
            matches!(of.head, Head::Builtin(_)) && of.arguments.is_empty() && !of.is_builtin("null")
        };
        let boxing =
            if is_primitive(argument) && self.root_type().is_some() { Fit::BOXING } else { 0 };
        if let Some(fit) = self.rules.conversion(self, argument, parameter) {
            return fit;
        }
        match (&argument.head, &parameter.head) {
            (Head::Unknown | Head::Named(_) | Head::Record(..), _)
            | (_, Head::Unknown | Head::Named(_) | Head::Record(..)) => Fit::Maybe(0),
            (Head::Union, _) => {
                let mut fits =
                    argument.arguments.iter().map(|alternative| self.fit(alternative, parameter));
                let first = fits.next().unwrap_or(Fit::No);
                if fits.all(|fit| fit == first) { first } else { Fit::Maybe(0) }
            }
            (_, Head::Union) => parameter
                .arguments
                .iter()
                .map(|alternative| self.fit(argument, alternative))
                .min_by_key(|fit| fit.rank())
                .unwrap_or(Fit::No),
            _ if argument.head == parameter.head
                && !argument.is_opaque()
                && argument.head != Head::Function
                && !argument.is_parameter() =>
            {
                self.fit_of_arguments(argument, parameter)
            }
            (_, Head::Parameter(_)) => {
                let bounds = parameter.arguments.iter().map(|bound| self.fit(argument, bound));
                let unbounded = Fit::Yes(if self.profile().erases_generics {
                    Fit::ROOT + boxing
                } else {
                    Fit::INFERENCE
                });
                bounds.max_by_key(|fit| fit.rank()).map_or(unbounded, |worst| {
                    if self.profile().erases_generics || worst.rank().0 > 0 {
                        worst
                    } else {
                        unbounded
                    }
                })
            }
            _ if self.root_type().is_some_and(|root| root.head == parameter.head) => {
                if argument.head == Head::Function {
                    Fit::Maybe(Fit::ROOT)
                } else {
                    Fit::Yes(Fit::ROOT + boxing)
                }
            }
            _ if argument.is_builtin("null") => {
                if is_primitive(parameter) {
                    Fit::No
                } else {
                    Fit::Yes(Fit::STEP)
                }
            }
            (Head::Function, _) => self.fit_of_function(argument, parameter),
            _ => self.fit_by_inheritance(argument, parameter),
        }
    }

    /// Compares the type arguments of two uses of one generic type.
    fn fit_of_arguments(&self, argument: &Type, parameter: &Type) -> Fit {
        if self.profile().erases_generics && argument.def().is_some() {
            return Fit::Yes(0);
        }
        let pairs = argument.arguments.iter().zip(parameter.arguments.iter());
        let fits =
            pairs.filter(|(argument, parameter)| !argument.is_unknown() && !parameter.is_unknown());
        fits.map(|(argument, parameter)| match self.fit(argument, parameter) {
            // Numbers are not converted inside an array or a container.
            Fit::Yes(1..)
                if matches!(argument.head, Head::Builtin(_))
                    && self.numeric_rank(argument).is_some()
                    && !parameter.is_parameter()
                    && !parameter.is_builtin("void") =>
            {
                Fit::No
            }
            fit => fit,
        })
        .max_by_key(|fit| fit.rank())
        .unwrap_or(Fit::Yes(0))
    }

    fn fit_of_function(&self, lambda: &Type, parameter: &Type) -> Fit {
        let is_variadic = |function: &Type| {
            function.arguments.iter().any(|part| part.head == Head::Named(VARIADIC.into()))
        };
        match self.as_function(parameter) {
            Some(expected)
                if is_variadic(lambda)
                    || is_variadic(&expected)
                    || expected.arguments.len() == lambda.arguments.len() =>
            {
                // A lambda that has a value may also be passed where none is expected.
                match (lambda.last_argument(), expected.last_argument().is_builtin("void")) {
                    (result, _) if result.is_unknown() || result.is_opaque() => Fit::Maybe(0),
                    (result, expects_none) if result.is_builtin("void") => {
                        if expects_none {
                            Fit::Yes(0)
                        } else {
                            Fit::No
                        }
                    }
                    (_, expects_none) => Fit::Yes(if expects_none { Fit::STEP } else { 0 }),
                }
            }
            None if parameter.is_external() => Fit::Maybe(0),
            _ => Fit::No,
        }
    }

    fn fit_by_inheritance(&self, argument: &Type, parameter: &Type) -> Fit {
        if let Some((from, to)) = self.numeric_rank(argument).zip(self.numeric_rank(parameter)) {
            // A character widens to a number, but no number widens to a character.
            let widens = from == to || (from < to && !parameter.is_builtin("char"));
            return if widens { Fit::Yes(Fit::STEP * (to - from) as u32) } else { Fit::No };
        }
        let ancestry = self.ancestry(argument);
        let matches = |ancestor: &Type| ancestor.head == parameter.head && !ancestor.is_opaque();
        if let Some(distance) = ancestry.iter().position(matches) {
            return self
                .fit_of_arguments(&ancestry[distance], parameter)
                .plus((Fit::STEP * distance as u32).min(Fit::ROOT - Fit::STEP));
        }
        if self.has_unknown_ancestor(argument)
            || (argument.is_parameter() && argument.name().is_empty())
        {
            return Fit::Maybe(0);
        }
        // The index does not know what the types outside it extend.
        let may_be_supertype = parameter.is_external()
            || (parameter.is_standard()
                && (parameter.def().is_some_and(|def| def.is_interface())
                    || self.is_extended_in_stub(parameter)));
        match parameter.indexed_def() {
            None if argument.is_opaque() => Fit::Maybe(0),
            None if may_be_supertype && ancestry.iter().any(Type::is_external) => {
                Fit::Maybe(Fit::STEP)
            }
            None if parameter.is_external() && ancestry.iter().any(Type::is_standard) => {
                Fit::Maybe(Fit::UNLIKELY)
            }
            _ if self.rules.may_convert(argument, parameter) => Fit::Maybe(Fit::UNLIKELY),
            _ => Fit::No,
        }
    }

    /// Returns the position of a type among the language's numbers, from the narrowest on.
    pub(crate) fn numeric_rank(&self, of: &Type) -> Option<usize> {
        self.profile().numeric_types.iter().position(|name| of.is_builtin(name))
    }
}
