//! Computes the result of a call, and the types that a call expects of its arguments.

use std::sync::Arc;

use xerj_proto::uses::{FactKind, SymbolExpr, SymbolExprId};

use crate::generics::Bindings;
use crate::languages::ArgumentTypes;
use crate::signature::{ListItem, Signature, read_list};
use crate::target::{Found, Receiver, Target, Targets, Wanted, instances, or_unknown, unknown};
use crate::types::{Head, Type};
use crate::{Resolver, SourceFile, SymbolDef};

/// The name under which a function type lists a parameter that takes any number of arguments.
pub(crate) const VARIADIC: &str = "...";

impl Resolver<'_> {
    pub(crate) fn call_result(
        &self,
        file: &Arc<SourceFile>,
        callee: SymbolExprId,
        arguments: SymbolExprId,
    ) -> Targets {
        let mut callees = self.typed_callees(file, callee, arguments);
        if !self.profile().is_statically_typed && callees.iter().any(Target::is_located) {
            callees.retain(|callee| !matches!(callee, Target::Missing(..)));
        }
        // Overloads that cannot be told apart may still agree on their result.
        let is_ambiguous =
            callees.extract_if(.., |callee| matches!(callee, Target::Ambiguous)).count() > 0;
        let results = self.step(|| {
            callees
                .iter()
                .flat_map(|callee| or_unknown(self.result_of(callee, file, arguments)))
                .collect()
        });
        let was_overloaded = callees.len() > 1 && results.len() == 1;
        results
            .into_iter()
            .chain((is_ambiguous && !was_overloaded).then_some(Target::Ambiguous))
            .collect()
    }

    /// Returns the callees whose signatures decide the types in a call.
    fn typed_callees(
        &self,
        file: &Arc<SourceFile>,
        callee: SymbolExprId,
        arguments: SymbolExprId,
    ) -> Targets {
        let callees = self.evaluate(file, callee, Wanted::Callable);
        if self.profile().has_overloads {
            return self.select_overload(callees, file, arguments);
        }
        self.select_declaration(callees, file, arguments)
    }

    /// Returns the result of calling one target.
    pub(crate) fn result_of(
        &self,
        callee: &Target,
        file: &Arc<SourceFile>,
        arguments: SymbolExprId,
    ) -> Targets {
        let result_of_each = |callees: Targets| {
            self.step(|| {
                callees
                    .iter()
                    .flat_map(|callee| or_unknown(self.result_of(callee, file, arguments)))
                    .collect()
            })
        };
        match callee {
            Target::Definition(found) if found.def.is_type() => {
                self.construct(&self.type_defined_by(found), file, arguments)
            }
            Target::Definition(found) if found.def.kind() == "variant" => {
                instances(self.enum_of(found))
            }
            // The component of a Java record is a variable that is read by a call.
            Target::Definition(found)
                if found.def.is_function() == found.def.has(FactKind::Getter) =>
            {
                result_of_each(self.held_value(found))
            }
            Target::Definition(found) => {
                let declared = self.declared_value(&found.def);
                let bindings = self.call_bindings(found, &self.as_type(&declared), file, arguments);
                self.substitute_all(declared, &bindings)
            }
            Target::Type(class) => self.construct(class, file, arguments),
            Target::Instance(class) if class.is_builtin("type") => instances(class.argument(0)),
            Target::Instance(null) if null.is_builtin("null") => vec![callee.clone()],
            Target::Instance(function) => {
                instances(self.as_function(function).unwrap_or_default().last_argument())
            }
            Target::Module(module) => {
                result_of_each(self.in_module(module, "", "default", Wanted::Callable))
            }
            Target::Missing(..) | Target::External(_) | Target::Package(_) => {
                let argument_types = || {
                    Some(
                        read_list(file, arguments)?
                            .iter()
                            .map(|argument| self.type_of_value(file, argument.expr))
                            .collect(),
                    )
                };
                instances(self.rules.external_result(self, callee, &argument_types))
            }
            Target::Ambiguous | Target::Unknown => vec![callee.clone()],
        }
    }

    /// Returns the result of calling something outside the index. It is only known to be from the
    /// standard library, if the callee and all arguments are.
    pub(crate) fn standard_result(&self, callee: &Target, arguments: ArgumentTypes<'_>) -> Type {
        let is_standard = match callee {
            Target::Missing(receiver, _) => self.is_self_contained(receiver),
            Target::External(path) | Target::Package(path) => {
                self.is_self_contained(&Head::External(path.clone()).into())
            }
            _ => false,
        };
        let are_standard = |arguments: Vec<Type>| {
            arguments.iter().all(|argument| self.is_self_contained(argument))
        };
        if is_standard && arguments().is_some_and(are_standard) {
            Type::opaque()
        } else {
            Type::default()
        }
    }

    /// Returns a new object of a class. Missing type arguments are inferred from its constructor.
    pub(crate) fn construct(
        &self,
        class: &Type,
        file: &Arc<SourceFile>,
        arguments: SymbolExprId,
    ) -> Targets {
        let is_exact = !class.is_parameter() && class.def().is_none_or(|def| !def.is_interface());
        let Some(def) = class
            .def()
            .filter(|def| class.arguments.is_empty() && def.has(FactKind::TypeParameters))
        else {
            return instances(class.clone().exact(is_exact));
        };
        let generic = class.with_arguments(self.type_parameters(def));
        let mut constructors = self.constructors(class, file, arguments);
        constructors.push(Target::Definition(def.clone().into()));
        let constructor = constructors.iter().find_map(Target::found);
        let bindings = constructor
            .map(|constructor| self.call_bindings(constructor, &generic, file, arguments));
        instances(self.substitute(&generic, &bindings.unwrap_or_default()).exact(is_exact))
    }

    /// Returns the constructors that creating an object of `class` with these arguments may call.
    pub(crate) fn constructors(
        &self,
        class: &Type,
        file: &Arc<SourceFile>,
        arguments: SymbolExprId,
    ) -> Targets {
        let Some(def) = class.def() else { return Vec::new() };
        let constructors =
            def.file.rules.profile().constructor_names.iter().flat_map(|name| match *name {
                "" => {
                    let declared = self
                        .declared_members(class, def.name())
                        .into_iter()
                        .filter(SymbolDef::is_function);
                    declared
                        .map(|def| {
                            Target::Definition(Found { owner: Some(class.clone()), ..def.into() })
                        })
                        .collect()
                }
                name => self.for_file(&def.file).declared_or_inherited(
                    &Receiver::instance(class.clone().exact(true)),
                    name,
                    Wanted::Callable,
                ),
            });
        self.for_file(&def.file).select_overload(constructors.collect(), file, arguments)
    }

    /// Binds the type parameters of a function for one call. The arguments are only evaluated until
    /// the parameters in `needed` are bound.
    fn call_bindings(
        &self,
        function: &Found,
        needed: &Type,
        file: &Arc<SourceFile>,
        arguments: SymbolExprId,
    ) -> Bindings {
        let mut bindings = self.bindings_of(function);
        let Some((signature, arguments)) =
            Signature::called_as(function).zip(read_list(file, arguments))
        else {
            return bindings;
        };
        for (position, argument) in
            arguments.iter().enumerate().filter(|(_, argument)| !argument.is_spread)
        {
            if !bindings.leave_unbound(needed) {
                break;
            }
            let Some(parameter) = signature.parameter_for(position, argument) else { continue };
            let generic = self.type_named_by(&function.def.file, parameter.expr);
            if bindings.leave_unbound(&generic) {
                self.unify(&generic, &self.type_of_value(file, argument.expr), &mut bindings);
            }
        }
        bindings
    }

    /// Returns the type that a call expects of the argument at `position`.
    pub(crate) fn expected_type(
        &self,
        file: &Arc<SourceFile>,
        call: SymbolExprId,
        position: usize,
    ) -> Targets {
        let SymbolExpr::Call(callee, arguments) = file.uses.expr(call) else { return unknown() };
        let Some(argument) =
            read_list(file, arguments).and_then(|list| list.get(position).copied())
        else {
            return unknown();
        };
        let callees = self
            .values_of(&self.typed_callees(file, callee, arguments))
            .into_iter()
            .flat_map(|callee| match &callee {
                Target::Definition(found) if found.def.is_type() => {
                    self.constructors(&self.type_defined_by(found), file, arguments)
                }
                Target::Ambiguous => Vec::new(),
                _ => vec![callee],
            });
        let expected = callees.map(|callee| match &callee {
            Target::Definition(found) => {
                let parameter = Signature::called_as(found).and_then(|signature| {
                    self.rules.parameter_for(&signature, position, &argument)
                });
                let generic = self.type_named_by(
                    &found.def.file,
                    parameter.map_or(0, |parameter| parameter.expr),
                );
                // A closure's type parameter is not bound by the closure itself, so its bounds
                // stay.
                self.substitute(&generic, &self.call_bindings(found, &generic, file, arguments))
            }
            Target::Instance(function) => self
                .as_function(function)
                .map(|function| parameter_at(&function, position))
                .unwrap_or_default(),
            _ => Type::default(),
        });
        vec![Target::Type(Type::union(expected))]
    }

    /// Returns the value of the parameter at `position` of a function type or of an enum variant.
    pub(crate) fn parameter_value(
        &self,
        file: &Arc<SourceFile>,
        function: SymbolExprId,
        position: u32,
    ) -> Targets {
        let targets = self.evaluate(file, function, Wanted::Value);
        if let [Target::Definition(found)] = &targets[..]
            && !found.def.is_function()
            && found.def.has(FactKind::Parameters)
        {
            return instances(self.substitute(
                &self.parameter_type(&found.def, position as usize),
                &Bindings::default(),
            ));
        }
        let alternatives = self.as_type(&targets).alternatives();
        let has_unknown = alternatives.iter().any(Type::is_unknown);
        let functions = alternatives.iter().filter_map(|expected| self.as_function(expected));
        let parameters = functions.map(|function| self.rules.lambda_parameter(&function, position));
        instances(Type::union(parameters.chain(has_unknown.then(Type::default))))
    }

    /// Returns the declared type of the parameter at `position`.
    pub(crate) fn parameter_type(&self, def: &SymbolDef, position: usize) -> Type {
        let parameter = Signature::of(def).and_then(|signature| signature.0.get(position).copied());
        self.type_named_by(&def.file, parameter.map_or(0, |parameter| parameter.expr))
    }

    /// Returns a parameter as a function type lists it.
    pub(crate) fn function_parameter(
        &self,
        file: &Arc<SourceFile>,
        parameter: SymbolExprId,
    ) -> Type {
        let parameter = ListItem::read(file, parameter);
        let declared = self.type_named_by(file, parameter.expr);
        match parameter.name {
            _ if parameter.is_spread => Type::new(Head::Named(VARIADIC.into()), [declared]),
            "this" => Type::new(Head::Named("this".into()), [declared]),
            _ => declared,
        }
    }

    /// Returns the function type as which the values of a type can be called.
    pub(crate) fn as_function(&self, callable: &Type) -> Option<Type> {
        self.try_step(|| match &callable.head {
            Head::Function => Some(callable.clone()),
            Head::Parameter(_) | Head::Union => {
                callable.arguments.iter().find_map(|part| self.as_function(part))
            }
            Head::Defined(def) if wraps_function(def) => self.as_function(&callable.argument(0)),
            Head::Defined(def)
                if def.kind() == "interface"
                    && def.file.rules.profile().has_functional_interfaces =>
            {
                self.ancestry(callable)
                    .into_iter()
                    .find_map(|owner| {
                        let method = owner.def()?.children().find(|method| {
                            method.has(FactKind::Abstract) && method.name() != "equals"
                        })?;
                        let receiver = Some(Receiver::instance(owner.clone()));
                        Some(self.function_type(&Found {
                            owner: Some(owner),
                            receiver,
                            ..method.into()
                        }))
                    })
                    .filter(|function| !function.is_unknown())
            }
            _ => self.as_function(&self.underlying_type(callable)?),
        })?
    }
}

/// Returns the type of the parameter at `position` of a function type.
pub(crate) fn parameter_at(function: &Type, position: usize) -> Type {
    let parameters = function.arguments.split_last().map_or(&[][..], |(_, parameters)| parameters);
    let variadic = parameters
        .iter()
        .take(position + 1)
        .find(|parameter| parameter.head == Head::Named(VARIADIC.into()));
    variadic
        .map(|variadic| variadic.argument(0))
        .or_else(|| parameters.get(position).cloned())
        .unwrap_or_default()
}

/// Returns whether a standard type stands for the function that is its type argument, as a smart
/// pointer and C#'s `Expression` do.
fn wraps_function(wrapper: &SymbolDef) -> bool {
    let has_member = |name: &str| !wrapper.members_named(name).is_empty();
    wrapper.file.is_standard() && (has_member("deref") || has_member("Compile"))
}
