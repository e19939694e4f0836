//! Computes the result of a call, and the types that it expects of its lambdas.

use std::rc::Rc;
use std::sync::Arc;

use xerj_proto::uses::{FactKind, Operator, SymbolExpr, SymbolExprId};

use super::applicability::{Arguments, best_functions};
use super::{Dialect, Search, look_up, own_type, parameter_for, search_each};
use crate::calls::parameter_at;
use crate::definition::last_name;
use crate::generics::Bindings;
use crate::signature::{Signature, read_list};
use crate::target::{Found, Target, Targets, Wanted, instances, or_unknown, unknown};
use crate::types::{Head, Type};
use crate::{Resolver, SourceFile, SymbolDef};

/// Returns what `callee` refers to when it is called with these arguments.
pub(in crate::languages) fn callees(
    dialect: &dyn Dialect,
    resolver: &Resolver<'_>,
    file: &Arc<SourceFile>,
    callee: SymbolExprId,
    arguments: SymbolExprId,
) -> Targets {
    let key = format!("call {} {callee} {arguments}", file.serial);
    or_unknown(resolver.look_up_once(key, Wanted::Callable, || match file.uses.expr(callee) {
        SymbolExpr::Generic(base, types) if base < callee => {
            let types = file.uses.items(types).map(|item| resolver.type_named_by(file, item));
            let types: Rc<[Type]> = types.collect();
            let apply = |target| match target {
                Target::Definition(found) => {
                    Target::Definition(Found { type_arguments: types.clone(), ..found })
                }
                Target::Type(class) => Target::Type(class.with_arguments(types.iter().cloned())),
                other => other,
            };
            callees(dialect, resolver, file, base, arguments).into_iter().map(apply).collect()
        }
        _ if file.uses.name_of(callee) == 0 => resolver.evaluate_value(file, callee),
        _ => look_up(dialect, resolver, file, callee, Wanted::Callable, Some(arguments)),
    }))
}

/// Returns the constructors of a class that may take the arguments. The primary one is the class.
pub(super) fn constructors(
    resolver: &Resolver<'_>,
    class: &Type,
    file: &Arc<SourceFile>,
    arguments: SymbolExprId,
) -> Targets {
    let Some(def) = class.def() else { return Vec::new() };
    let names = def.file.rules.profile().constructor_names.iter();
    let names = names.map(|name| if name.is_empty() { def.name() } else { name });
    let secondary = names.flat_map(|name| resolver.declared_members(class, name));
    let secondary: Vec<_> = secondary.filter(SymbolDef::is_function).collect();
    let primary = def.has(FactKind::Parameters).then(|| def.clone());
    let target =
        |def: SymbolDef| Target::Definition(Found { owner: Some(class.clone()), ..def.into() });
    if secondary.is_empty() {
        return primary.into_iter().map(target).collect();
    }
    let candidates: Targets = primary.into_iter().chain(secondary).map(target).collect();
    let Some(arguments) = Arguments::read(file, arguments) else {
        return [candidates, vec![Target::Ambiguous]].concat();
    };
    let (mut best, _) = best_functions(resolver, &candidates, &arguments);
    if best.len() != 1 {
        best = if best.is_empty() { candidates } else { best };
        best.push(Target::Ambiguous);
    }
    best
}

/// Returns the functions, the classes and the function values that a call finally applies. A value
/// is replaced by its `invoke` or `apply` method.
fn applied(
    dialect: &dyn Dialect,
    resolver: &Resolver<'_>,
    file: &Arc<SourceFile>,
    callee: SymbolExprId,
    arguments: SymbolExprId,
) -> Targets {
    let callees = callees(dialect, resolver, file, callee, arguments);
    let operator =
        Search::new(resolver, file, dialect.call_operator(), Wanted::Callable, Some(arguments));
    let has_class =
        callees.iter().filter_map(Target::def).any(|def| def.is_type() && def.kind() != "object");
    let mut applied = Vec::new();
    for callee in &callees {
        let values = match callee.found() {
            Some(found) if found.def.kind() == "variant" => vec![callee.clone()],
            Some(found) if found.def.kind() == "object" || found.def.is_interface() => {
                instances(own_type(resolver, found))
            }
            Some(found) if !found.def.is_type() && !found.def.has(FactKind::Parameters) => {
                resolver.held_value(found)
            }
            _ => vec![callee.clone()],
        };
        for value in values {
            if !matches!(&value, Target::Instance(of) if of.head != Head::Function) {
                applied.push(value);
                continue;
            }
            let mut methods = search_each(dialect, &operator, &[value]);
            let is_interface = callee.def().is_some_and(SymbolDef::is_interface);
            if (has_class || is_interface) && methods.iter().any(|method| method.def().is_none()) {
                // The companion has no such method, so the call constructs the class.
                methods = Vec::from_iter(is_interface.then(|| callee.clone()));
            }
            applied.extend(methods);
        }
    }
    // A companion's own `apply` may return something other than its class.
    if applied.iter().filter_map(Target::def).any(SymbolDef::is_function) {
        applied.retain(|target| !target.def().is_some_and(SymbolDef::is_type));
    }
    or_unknown(applied)
}

pub(super) fn call_result(
    dialect: &dyn Dialect,
    resolver: &Resolver<'_>,
    file: &Arc<SourceFile>,
    callee: SymbolExprId,
    arguments: SymbolExprId,
) -> Targets {
    let callees = applied(dialect, resolver, file, callee, arguments);
    let has_type_arguments = matches!(file.uses.expr(callee), SymbolExpr::Generic(..));
    let results = callees.iter().flat_map(|callee| match callee {
        // The results of overloads that cannot be told apart are alternatives.
        Target::Ambiguous => Vec::new(),
        Target::Missing(..) | Target::External(_) if has_type_arguments => unknown(),
        _ => or_unknown(result_of(resolver, callee, file, arguments)),
    });
    results.collect()
}

/// Returns the result of calling one target.
fn result_of(
    resolver: &Resolver<'_>,
    callee: &Target,
    file: &Arc<SourceFile>,
    arguments: SymbolExprId,
) -> Targets {
    match callee {
        Target::Definition(found) if found.def.is_function() => {
            let declared = resolver.declared_value(&found.def);
            let bindings =
                call_bindings(resolver, found, &resolver.as_type(&declared), file, arguments);
            resolver.substitute_all(declared, &bindings)
        }
        Target::Instance(function) if function.head == Head::Function => {
            instances(function.last_argument())
        }
        Target::Type(array) if array.is_builtin("array") && array.arguments.is_empty() => {
            instances(array.with_arguments([Type::default()]))
        }
        // A function may be named like a class, but it then returns that class.
        Target::External(path) if last_name(path).starts_with(char::is_uppercase) => {
            let is_kotlin = resolver.profile().name == "kotlin";
            let is_plain = read_list(file, arguments).is_some_and(|list| list.is_empty());
            let class = resolver.external_type(path);
            // The arguments may give the class type arguments, which are not known.
            match (is_plain, is_kotlin) {
                (true, _) => instances(class),
                (false, true) => instances(class.with_arguments([Type::default()])),
                (false, false) => unknown(),
            }
        }
        _ => resolver.result_of(callee, file, arguments),
    }
}

/// Binds the type parameters of a function, until those in `needed` are bound.
fn call_bindings(
    resolver: &Resolver<'_>,
    function: &Found,
    needed: &Type,
    file: &Arc<SourceFile>,
    arguments: SymbolExprId,
) -> Bindings {
    let mut bindings = resolver.bindings_of(function);
    let Some((signature, arguments)) = Signature::of(&function.def).zip(read_list(file, arguments))
    else {
        return bindings;
    };
    // Each argument for a type parameter may widen it, so all of them are merged.
    let mut by_parameter: Vec<(Type, Vec<Type>)> = Vec::new();
    for (position, argument) in arguments.iter().enumerate().filter(|(_, item)| !item.is_spread) {
        let Some(parameter) = parameter_for(&signature, position, argument) else { continue };
        let generic = resolver.type_named_by(&function.def.file, parameter.expr);
        if !bindings.leave_unbound(needed) || !bindings.leave_unbound(&generic) {
            continue;
        }
        let actual = resolver.type_of_value(file, argument.expr);
        match by_parameter.iter_mut().find(|(known, _)| *known == generic) {
            Some((_, actuals)) => actuals.push(actual),
            None => by_parameter.push((generic, vec![actual])),
        }
    }
    for (generic, actuals) in by_parameter {
        resolver.unify(&generic, &Type::union(actuals), &mut bindings);
    }
    bindings
}

/// Returns the type that a call expects of the argument at `position`.
pub(super) fn expected_type(
    dialect: &dyn Dialect,
    resolver: &Resolver<'_>,
    file: &Arc<SourceFile>,
    call: SymbolExprId,
    position: u32,
) -> Type {
    let position = position as usize;
    let SymbolExpr::Call(callee, arguments) = file.uses.expr(call) else { return Type::default() };
    let Some(argument) = read_list(file, arguments).and_then(|list| list.get(position).copied())
    else {
        return Type::default();
    };
    let callees = applied(dialect, resolver, file, callee, arguments);
    let callees = callees.into_iter().flat_map(|callee| match callee.found() {
        Some(class) if class.def.is_interface() => {
            vec![Target::Type(resolver.type_defined_by(class))]
        }
        Some(class) if class.def.is_type() => {
            or_unknown(constructors(resolver, &resolver.type_defined_by(class), file, arguments))
        }
        _ => vec![callee],
    });
    let expected =
        callees.filter(|callee| !matches!(callee, Target::Ambiguous)).map(|callee| match &callee {
            Target::Definition(found) => {
                let parameter = Signature::of(&found.def)
                    .and_then(|list| parameter_for(&list, position, &argument));
                let generic =
                    resolver.type_named_by(&found.def.file, parameter.map_or(0, |item| item.expr));
                resolver.substitute(
                    &generic,
                    &call_bindings(resolver, found, &generic, file, arguments),
                )
            }
            Target::Instance(function) => parameter_at(function, position),
            // The lambda implements the interface that is named before it.
            Target::Type(interface) if interface.def().is_some() => interface.clone(),
            Target::External(_) | Target::Missing(..) => Type::opaque(),
            _ => Type::default(),
        });
    Type::union(expected)
}

/// Returns the function types that the expression `expected` may stand for. Any other type is
/// returned as it is.
pub(in crate::languages) fn expected_functions(
    resolver: &Resolver<'_>,
    file: &Arc<SourceFile>,
    expected: SymbolExprId,
) -> Vec<Type> {
    let alternatives = resolver.type_named_by(file, expected).alternatives().into_iter();
    alternatives.map(|expected| resolver.as_function(&expected).unwrap_or(expected)).collect()
}

/// Returns the type of a lambda's parameter, which does not count its receiver.
pub(in crate::languages) fn lambda_parameter(expected: &Type, position: u32) -> Type {
    let receiver_count = usize::from(expected.argument(0).is_builtin("receiver"));
    let count = expected.arguments.len().saturating_sub(receiver_count + 1);
    match position {
        SymbolExpr::RECEIVER if receiver_count == 1 => expected.argument(0).argument(0),
        SymbolExpr::WHOLE_INPUT if count > 1 => {
            Type::builtin("tuple", expected.arguments.iter().take(count).cloned())
        }
        SymbolExpr::WHOLE_INPUT => parameter_at(expected, receiver_count),
        _ => parameter_at(expected, position as usize + receiver_count),
    }
}

/// Returns the result of an operator. `operation` lists the name of its method and its operands.
pub(in crate::languages) fn operator_result(
    dialect: &dyn Dialect,
    resolver: &Resolver<'_>,
    file: &Arc<SourceFile>,
    operation: SymbolExprId,
) -> Targets {
    let SymbolExpr::List(method, operands) = file.uses.expr(operation) else { return unknown() };
    let SymbolExpr::List(left, arguments) = file.uses.expr(operands) else { return unknown() };
    let SymbolExpr::Builtin(method) = file.uses.expr(method) else { return unknown() };
    let receiver = resolver.type_of_value(file, left);
    if resolver.numeric_rank(&receiver).is_some() {
        let mut types =
            file.uses.items(operands).map(|operand| resolver.type_of_value(file, operand));
        // The difference of two characters is a number, but their sum with a number is not.
        if types.any(|operand| operand.is_builtin("char")) {
            return instances(Type::opaque());
        }
        return resolver.apply(file, Operator::Arithmetic, operands);
    }
    // Adding to a string or a collection gives another one.
    if receiver.is_standard() && file.name(method) == "plus" {
        return instances(receiver);
    }
    let search = Search::new(resolver, file, file.name(method), Wanted::Callable, Some(arguments));
    let methods = search_each(dialect, &search, &instances(receiver));
    let methods = methods.iter().filter(|method| !matches!(method, Target::Ambiguous));
    methods.flat_map(|method| or_unknown(result_of(resolver, method, file, arguments))).collect()
}
