//! Follows the implicit receiver and the `it` of a Kotlin lambda, and parameters that hold lambdas.

use std::sync::Arc;

use xerj_proto::uses::{FactKind, SymbolExpr, SymbolExprId};

use super::extensions;
use super::scopes::search_receivers;
use crate::languages::jvm::{self, Search, members};
use crate::signature::read_list;
use crate::target::{Receiver, Target, Targets, Wanted, instances, unknown};
use crate::types::{Head, Type};
use crate::{Resolver, SourceFile};

/// Offers the members of the receiver of a lambda, if the type that is expected of it has one.
pub(super) fn search_lambda(search: &mut Search<'_>, expected: SymbolExprId) {
    let resolver = search.resolver;
    let functions = jvm::expected_functions(resolver, search.file, expected);
    let has_receiver = |function: &Type| {
        function.head == Head::Function && function.argument(0).is_builtin("receiver")
    };
    let receivers = functions.iter().filter(|function| has_receiver(function));
    let receivers: Vec<_> = receivers.map(|function| function.argument(0).argument(0)).collect();
    if !receivers.is_empty() {
        let receiver = Type::union(receivers);
        if functions.iter().all(has_receiver) {
            return search_receivers(search, &instances(receiver));
        }
        return search_unknown_receiver(search, false);
    }
    if functions.iter().any(Type::is_unknown) {
        search_unknown_receiver(search, false);
    } else if functions.iter().any(Type::is_opaque) {
        search_library_lambda(search, expected);
    }
}

/// Handles a lambda that is passed to a library. If it has a receiver, that is a type of the
/// library, or one that the call mentions.
fn search_library_lambda(search: &mut Search<'_>, expected: SymbolExprId) {
    let resolver = search.resolver;
    let uses = &search.file.uses;
    let SymbolExpr::Expected(call, _) = uses.expr(expected) else { return };
    let SymbolExpr::Call(mut callee, arguments) = uses.expr(call) else { return };
    let mut mentioned = Vec::new();
    if let SymbolExpr::Generic(base, types) = uses.expr(callee) {
        mentioned.extend(uses.items(types).map(|item| resolver.type_named_by(search.file, item)));
        callee = base;
    }
    if let SymbolExpr::Member(receiver, _) = uses.expr(callee) {
        mentioned.push(resolver.type_of_value(search.file, receiver));
    }
    let arguments = read_list(search.file, arguments).unwrap_or_default();
    mentioned.extend(
        arguments.iter().map(|argument| resolver.type_of_value(search.file, argument.expr)),
    );
    for class in mentioned.into_iter().filter(|class| class.indexed_def().is_some()) {
        search.offer_doubtful(members(resolver, &Receiver::instance(class), search.name));
    }
    search.add_fallback(Target::Unknown);
    search.offer_unlikely(
        extensions::visible(search)
            .into_iter()
            .map(|def| jvm::with_receiver(def, &Type::opaque()))
            .collect(),
    );
}

/// Handles a receiver whose type is unknown, and which may not exist unless it `is_certain`. It can
/// take the name from the outer scopes if some class or extension has it.
pub(super) fn search_unknown_receiver(search: &mut Search<'_>, is_certain: bool) {
    search.add_fallback(Target::Unknown);
    let is_class_name = search.name.starts_with(char::is_uppercase);
    if is_certain && !is_class_name && search.wanted == Wanted::Callable {
        return search.add_alternative(Target::Unknown);
    }
    if !is_class_name {
        let mut rivals = search.resolver.all_definitions(search.name);
        rivals.retain(|def| {
            def.is_member() && !def.has(FactKind::Static) && jvm::is_accessible(def, search.file)
        });
        search.add_rivals(rivals);
    }
}

/// Offers a parameter of the enclosing function, if it is called and holds a function.
pub(super) fn search_parameters(search: &mut Search<'_>, parameters: SymbolExprId) {
    for parameter in read_list(search.file, parameters).unwrap_or_default() {
        if parameter.name == search.name && search.has_arguments() {
            let held = search.resolver.type_of_value(search.file, parameter.expr);
            if held.head == Head::Function && accepts_count(&held, search.argument_count()) {
                search.offer(instances(held));
            }
        }
    }
}

/// Returns whether a function can take this many arguments, with or without its receiver.
fn accepts_count(function: &Type, count: usize) -> bool {
    let receiver_count = usize::from(function.argument(0).is_builtin("receiver"));
    (count + 1..=count + 1 + receiver_count).contains(&function.arguments.len())
}

/// Evaluates `this` or `it` in a lambda. It is the `inner` value if the lambda has that, and
/// otherwise the `outer` one. Returns `None` for any other pair of alternatives.
pub(super) fn implicit_value(
    resolver: &Resolver<'_>,
    file: &Arc<SourceFile>,
    inner: SymbolExprId,
    outer: SymbolExprId,
) -> Option<Targets> {
    let SymbolExpr::Parameter(
        expected,
        position @ (SymbolExpr::RECEIVER | SymbolExpr::WHOLE_INPUT),
    ) = file.uses.expr(inner)
    else {
        return None;
    };
    let values =
        jvm::expected_functions(resolver, file, expected).into_iter().flat_map(|function| {
            let receiver_count = usize::from(function.argument(0).is_builtin("receiver"));
            let has_inner = match position {
                SymbolExpr::RECEIVER => receiver_count == 1,
                _ => function.arguments.len() > receiver_count + 1,
            };
            match function.head {
                Head::Function if has_inner => {
                    instances(jvm::lambda_parameter(&function, position))
                }
                Head::Function => resolver.evaluate_value(file, outer),
                _ => unknown(),
            }
        });
    Some(values.collect())
}
