//! Binds type parameters to types, and substitutes them.

use std::rc::Rc;
use std::sync::Arc;

use xerj_proto::uses::{FactKind, SymbolExpr, SymbolExprId};

use crate::target::{Found, Target, Targets, Wanted};
use crate::types::{Head, Type};
use crate::values::without_generic_namesakes;
use crate::{Resolver, SourceFile, SymbolDef};

/// The types that type parameters stand for, by name.
#[derive(Default)]
pub(crate) struct Bindings {
    types: Vec<(Rc<str>, Type)>,
    /// Whether an unbound parameter stays as it is. Otherwise it becomes some type with its bounds.
    pub(crate) keeps_unbound: bool,
}

impl Bindings {
    fn get(&self, name: &str) -> Option<&Type> {
        self.types.iter().find(|(bound, _)| **bound == *name).map(|(_, bound)| bound)
    }

    /// Binds a name, unless it is bound already or the type says nothing.
    fn bind(&mut self, name: &str, to: &Type) {
        if !name.is_empty()
            && !to.is_unknown()
            && !to.is_builtin("null")
            && self.get(name).is_none()
        {
            self.types.push((name.into(), to.clone().exact(false)));
        }
    }

    /// Returns whether a type has a parameter that is not bound yet.
    pub(crate) fn leave_unbound(&self, generic: &Type) -> bool {
        generic.contains(&|part| match &part.head {
            Head::Parameter(name) => !name.is_empty() && self.get(name).is_none(),
            Head::Record(..) => true,
            _ => false,
        })
    }
}

impl Resolver<'_> {
    /// Returns the type parameters of a type or a function, in order.
    pub(crate) fn type_parameters(&self, def: &SymbolDef) -> Vec<Type> {
        let items = def
            .fact(FactKind::TypeParameters)
            .into_iter()
            .flat_map(|list| def.file.uses.items(list));
        items.map(|item| self.type_named_by(&def.file, item)).filter(Type::is_parameter).collect()
    }

    /// Binds the parameters of a generic type to its arguments.
    pub(crate) fn type_bindings(&self, generic: &Type) -> Bindings {
        let mut bindings = Bindings::default();
        self.bind_arguments(generic.def(), &generic.arguments, &mut bindings);
        bindings
    }

    fn bind_arguments(&self, def: Option<&SymbolDef>, arguments: &[Type], bindings: &mut Bindings) {
        let parameters = def.filter(|_| !arguments.is_empty()).map(|def| self.type_parameters(def));
        let mut parameters = parameters.into_iter().flatten();
        for argument in arguments {
            match &argument.head {
                Head::Named(name) => bindings.bind(name, &argument.argument(0)),
                _ => bindings.bind(parameters.next().unwrap_or_default().name(), argument),
            }
        }
    }

    /// Returns the bindings that follow from how a definition was reached: from its receiver, and
    /// from the type arguments after its name.
    pub(crate) fn bindings_of(&self, found: &Found) -> Bindings {
        let mut bindings = Bindings::default();
        self.bind_arguments(Some(&found.def), &found.type_arguments, &mut bindings);
        if let Some(receiver) = &found.receiver {
            bindings.bind("Self", &receiver.of);
        }
        match (&found.owner, found.def.fact(FactKind::Owner)) {
            (Some(owner), Some(written)) => {
                self.unify(&self.type_named_by(&found.def.file, written), owner, &mut bindings)
            }
            (Some(owner), None) => {
                self.bind_arguments(owner.def(), &owner.arguments, &mut bindings)
            }
            (None, _) => {}
        }
        bindings
    }

    pub(crate) fn substitute(&self, generic: &Type, bindings: &Bindings) -> Type {
        let arguments =
            || generic.arguments.iter().map(|argument| self.substitute(argument, bindings));
        match &generic.head {
            Head::Parameter(name) if !name.is_empty() => match bindings.get(name) {
                Some(bound) => bound.clone().exact(generic.is_exact),
                None if bindings.keeps_unbound => generic.clone(),
                None => self.unbound_parameter(name, arguments().collect(), bindings),
            },
            Head::Union => Type::union(arguments()),
            Head::Record(..) => {
                let named = bindings
                    .types
                    .iter()
                    .map(|(name, bound)| Type::new(Head::Named(Rc::clone(name)), [bound.clone()]));
                if generic.arguments.is_empty() {
                    generic.with_arguments(named)
                } else {
                    generic.with_arguments(arguments())
                }
            }
            _ if generic.arguments.is_empty() => generic.clone(),
            _ => generic.with_arguments(arguments()),
        }
    }

    /// Returns the type for a parameter without a binding. It may be an associated type of `Self`.
    fn unbound_parameter(&self, name: &str, bounds: Vec<Type>, bindings: &Bindings) -> Type {
        let associated = bindings.get("Self").and_then(|receiver| {
            self.try_step(|| self.rules.associated_type(self, receiver, name))?
        });
        match associated {
            Some(associated) => associated,
            // Bounds from outside the index do not say which indexed type was inferred.
            None if bounds.iter().all(Type::is_external) => Type::default(),
            None => Type::intersection(bounds),
        }
    }

    /// Binds the type parameters in `generic` so that it matches `actual`.
    pub(crate) fn unify(&self, generic: &Type, actual: &Type, bindings: &mut Bindings) {
        if actual.is_unknown() || !bindings.leave_unbound(generic) {
            return;
        }
        self.try_step(|| match &generic.head {
            Head::Parameter(_) | Head::Union => {
                bindings.bind(generic.name(), actual);
                generic.arguments.iter().for_each(|part| self.unify(part, actual, bindings));
            }
            Head::Builtin(name) if &**name == "reference" => {
                self.unify(&generic.argument(0), actual, bindings)
            }
            _ if generic.head == Head::Function || actual.head == Head::Function => {
                if let Some((generic, actual)) =
                    self.as_function(generic).zip(self.as_function(actual))
                {
                    self.unify(&generic.last_argument(), &actual.last_argument(), bindings);
                }
            }
            _ => {
                let Some(actual) = self.upcast(actual, &generic.head) else { return };
                let unnamed = |part: &Type| {
                    if matches!(part.head, Head::Named(_)) {
                        part.argument(0)
                    } else {
                        part.clone()
                    }
                };
                for (generic, actual) in generic.arguments.iter().zip(actual.arguments.iter()) {
                    self.unify(&unnamed(generic), &unnamed(actual), bindings);
                }
            }
        });
    }

    /// Evaluates `base<arguments>`.
    pub(crate) fn with_type_arguments(
        &self,
        file: &Arc<SourceFile>,
        base: SymbolExprId,
        arguments: Vec<Type>,
        wanted: Wanted,
    ) -> Targets {
        let wanted = if wanted == Wanted::Callable { wanted } else { Wanted::Type };
        let bases = without_generic_namesakes(self.evaluate(file, base, wanted), arguments.len());
        let is_builtin = matches!(file.uses.expr(base), SymbolExpr::Builtin(_));
        let apply = |base: Target| match base {
            Target::Definition(found) if !found.def.is_variable() => Target::Definition(Found {
                type_arguments: arguments.iter().cloned().collect(),
                ..found
            }),
            Target::Ambiguous => base,
            _ => match self.as_type(&[base]) {
                base if base.is_unknown() || base.is_parameter() || base.head == Head::Union => {
                    Target::Unknown
                }
                // An alias that is a variable, as in Python, has its arguments already.
                base if !base.arguments.is_empty() && !is_builtin => Target::Type(base),
                base if wanted == Wanted::Callable
                    && base.is_external()
                    && !base.name().starts_with(char::is_uppercase) =>
                {
                    Target::Unknown
                }
                base => Target::Type(base.with_arguments(arguments.iter().cloned())),
            },
        };
        bases.into_iter().map(apply).collect()
    }
}
