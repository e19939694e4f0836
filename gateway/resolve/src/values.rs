//! Converts between targets, the values that they hold, and types.

use std::sync::Arc;

use xerj_proto::uses::{FactKind, Operator, SymbolExpr, SymbolExprId};

use crate::generics::Bindings;
use crate::target::{Found, Target, Targets, Wanted, instances, or_unknown, unknown};
use crate::types::{Head, Type};
use crate::{Resolver, SourceFile, SymbolDef};

impl Resolver<'_> {
    /// Evaluates an expression to what it holds, so that no variable is left among the targets.
    pub(crate) fn evaluate_value(&self, file: &Arc<SourceFile>, expr: SymbolExprId) -> Targets {
        self.for_file(file).values_of(&self.evaluate(file, expr, Wanted::Value))
    }

    /// Replaces each variable and each getter by what it holds.
    pub(crate) fn values_of(&self, targets: &[Target]) -> Targets {
        let is_getter = |def: &SymbolDef| def.has(FactKind::Getter);
        let has_getter = targets.iter().filter_map(Target::def).any(is_getter);
        let is_found =
            !self.profile().is_statically_typed && targets.iter().any(Target::is_located);
        let values = targets.iter().flat_map(|target| match target {
            Target::Definition(found) if found.def.is_variable() || is_getter(&found.def) => {
                self.held_value(found)
            }
            // This is the setter that belongs to the getter.
            Target::Definition(found) if has_getter && found.def.is_function() => Vec::new(),
            Target::Definition(found) if found.def.kind() == "variant" => {
                instances(self.enum_of(found))
            }
            Target::Missing(..) if is_found => Vec::new(),
            Target::Missing(receiver, _) if self.is_self_contained(receiver) => {
                instances(Type::opaque().exact(receiver.is_opaque() && receiver.is_exact))
            }
            Target::Missing(..) => unknown(),
            other => vec![other.clone()],
        });
        values.collect()
    }

    pub(crate) fn enum_of(&self, variant: &Found) -> Type {
        let parent = || {
            variant
                .def
                .parent()
                .filter(SymbolDef::is_type)
                .map(|parent| Head::Defined(parent).into())
        };
        variant.owner.clone().or_else(parent).unwrap_or_default().exact(false)
    }

    /// Returns what a variable or a getter holds.
    pub(crate) fn held_value(&self, found: &Found) -> Targets {
        let declared = self.declared_value(&found.def);
        if found.owner.is_none() {
            return declared;
        }
        self.substitute_all(declared, &self.bindings_of(found))
    }

    /// Returns what a variable holds or what a function returns, before type parameters are bound.
    pub(crate) fn declared_value(&self, def: &SymbolDef) -> Targets {
        let file = &def.file;
        let mut values: Vec<_> = def.facts(FactKind::Type).map(|fact| fact.object).collect();
        let is_annotation = |value: &SymbolExprId| match file.uses.expr(*value) {
            SymbolExpr::Unary(Operator::Instance, declared) => {
                !matches!(file.uses.expr(declared), SymbolExpr::Builtin(_))
            }
            _ => false,
        };
        if def.is_variable() && !values.iter().any(is_annotation) {
            let mut ancestors = std::iter::successors(def.parent(), SymbolDef::parent);
            let class = ancestors.find(|ancestor| ancestor.name() == def.owner_name());
            values.extend(class.iter().flat_map(|class| assigned_values(class, def.name())));
        }
        self.step(|| {
            or_unknown(
                values.into_iter().flat_map(|value| self.evaluate_value(file, value)).collect(),
            )
        })
    }

    /// Applies `operation` to the type of each value of an expression.
    pub(crate) fn map_values(
        &self,
        file: &Arc<SourceFile>,
        expr: SymbolExprId,
        operation: impl Fn(&Type) -> Targets,
    ) -> Targets {
        let values = self.evaluate_value(file, expr).into_iter();
        let results = values.flat_map(|value| match value {
            Target::Instance(of) if of.is_builtin("null") => Vec::new(),
            Target::Instance(of) => or_unknown(operation(&of)),
            Target::Ambiguous => vec![value],
            _ => unknown(),
        });
        results.collect()
    }

    /// Returns the type that an expression names. A value stands for its type.
    pub(crate) fn type_named_by(&self, file: &Arc<SourceFile>, expr: SymbolExprId) -> Type {
        let targets = self.evaluate(file, expr, Wanted::Type);
        let is_value = |target: &Target| {
            target.def().is_some_and(|def| !Wanted::Type.prefers(def))
                || matches!(target, Target::Unknown | Target::Missing(..))
        };
        // The expression may be a value whose name a type has too, or that a type lookup skips.
        let targets = if targets.iter().any(is_value) {
            self.evaluate(file, expr, Wanted::Value)
        } else {
            targets
        };
        self.for_file(file).as_type(&without_generic_namesakes(targets, 0))
    }

    /// Returns the type that the targets name.
    pub(crate) fn as_type(&self, targets: &[Target]) -> Type {
        let named = |target: &Target| match target {
            Target::Definition(found) if found.def.is_type() => self.type_defined_by(found),
            Target::Definition(found)
                if found.def.is_function() && !found.def.has(FactKind::Getter) =>
            {
                self.function_type(found)
            }
            Target::Definition(found) if found.def.kind() == "variant" => self.enum_of(found),
            Target::Definition(found) => {
                let held = self.try_step(|| self.as_type(&self.held_value(found)));
                held.unwrap_or_default()
            }
            Target::Type(named) | Target::Instance(named) => named.clone(),
            Target::External(path) | Target::Package(path) => self.external_type(path),
            Target::Missing(..) | Target::Module(_) | Target::Ambiguous | Target::Unknown => {
                Type::default()
            }
        };
        Type::union(targets.iter().map(named))
    }

    /// Returns the type that a definition of a type names, and follows aliases.
    pub(crate) fn type_defined_by(&self, found: &Found) -> Type {
        let def = &found.def;
        let Some(aliased) = def.fact(FactKind::Type).filter(|aliased| !holds_value(def, *aliased))
        else {
            let first_part =
                def.file.rules.parts(&self.for_file(&def.file), def).into_iter().next();
            return Type::new(
                Head::Defined(first_part.unwrap_or_else(|| def.clone())),
                found.type_arguments.iter().cloned(),
            );
        };
        let aliased = self.try_step(|| self.type_named_by(&def.file, aliased)).unwrap_or_default();
        let mut bindings = self.bindings_of(found);
        bindings.keeps_unbound = found
            .receiver
            .as_ref()
            .map_or(found.owner.is_none(), |receiver| receiver.of.is_parameter())
            && !def.has(FactKind::TypeParameters);
        self.substitute(&aliased, &bindings)
    }

    /// Returns the type that the values of a new type hold, as with Go's `type Items []Item` and
    /// with a delegate in C#.
    pub(crate) fn underlying_type(&self, named: &Type) -> Option<Type> {
        let def = named.def().filter(|def| def.is_type())?;
        let underlying = self.type_named_by(&def.file, def.fact(FactKind::Type)?);
        Some(self.substitute(&underlying, &self.type_bindings(named)))
    }

    /// Returns the type of an expression that is used as a value.
    pub(crate) fn type_of_value(&self, file: &Arc<SourceFile>, expr: SymbolExprId) -> Type {
        let type_of = |value: &Target| match value {
            Target::Instance(of) => of.clone(),
            Target::Definition(found) if found.def.is_function() => self.function_type(found),
            Target::Definition(found) if found.def.is_type() => {
                let class = self.type_defined_by(found);
                // A Kotlin `object` and a unit struct in Rust are their own values.
                if self.profile().has_class_values { Type::builtin("type", [class]) } else { class }
            }
            Target::Type(class) => Type::builtin("type", [class.clone()]),
            _ => Type::default(),
        };
        Type::union(self.evaluate_value(file, expr).iter().map(type_of))
    }

    /// Returns the type of a function, as far as its receiver binds its type parameters.
    pub(crate) fn function_type(&self, found: &Found) -> Type {
        let file = &found.def.file;
        let Some(list) = found.def.fact(FactKind::Parameters) else { return Type::default() };
        let function = self.try_step(|| {
            let parameters =
                file.uses.items(list).map(|parameter| self.function_parameter(file, parameter));
            let receiver = found.takes_receiver_as_argument().then(Type::default);
            let result = self.as_type(&self.declared_value(&found.def));
            Type::new(Head::Function, receiver.into_iter().chain(parameters).chain([result]))
        });
        self.substitute(&function.unwrap_or_default(), &self.bindings_of(found))
    }

    /// Returns whether a type is from the standard library, and cannot hold anything of the indexed
    /// folder. What its members return then belongs to the standard library too.
    pub(crate) fn is_self_contained(&self, of: &Type) -> bool {
        let may_be_indexed = |part: &Type| match &part.head {
            Head::External(path) => {
                !self.is_standard_path(path) && !self.profile().has_closed_libraries
            }
            Head::Defined(def) => {
                !def.file.is_standard()
                    || (part.arguments.is_empty() && def.has(FactKind::TypeParameters))
            }
            Head::Builtin(_) => false,
            _ => true,
        };
        self.profile().is_statically_typed && !of.contains(&may_be_indexed)
    }

    pub(crate) fn substitute_all(&self, targets: Targets, bindings: &Bindings) -> Targets {
        let substituted = targets.into_iter().flat_map(|target| match target {
            Target::Instance(of) => instances(self.substitute(&of, bindings)),
            other => vec![other],
        });
        substituted.collect()
    }
}

/// Returns whether the type `def` is a new type whose values hold `object`, rather than an alias.
fn holds_value(def: &SymbolDef, object: SymbolExprId) -> bool {
    matches!(def.file.uses.expr(object), SymbolExpr::Unary(Operator::Instance, _))
}

/// Returns the values that the methods of a class assign to its attribute `name`.
pub(crate) fn assigned_values(class: &SymbolDef, name: &str) -> Vec<SymbolExprId> {
    let facts = class.file.facts_about(FactKind::Type, name, class.symbol().line);
    let assignments =
        facts.filter(|fact| matches!(class.file.uses.expr(fact.subject), SymbolExpr::Member(..)));
    assignments.map(|fact| fact.object).collect()
}

/// Among types of one name, keeps those with `count` type parameters, if there are any. In C#,
/// `Result` and `Result<T>` are different types.
pub(crate) fn without_generic_namesakes(mut targets: Targets, count: usize) -> Targets {
    let count_of = |def: &SymbolDef| {
        def.fact(FactKind::TypeParameters).map_or(0, |list| def.file.uses.items(list).count())
    };
    let has_count = |target: &Target| {
        target
            .def()
            .filter(|def| def.is_type() && def.file.rules.profile().has_generic_namesakes)
            .map(|def| count_of(def) == count)
    };
    if targets.len() > 1 && targets.iter().any(|target| has_count(target) == Some(true)) {
        targets.retain(|target| has_count(target) != Some(false));
    }
    targets
}
