//! The rules that Kotlin and Scala share.
//!
//! In both languages, the arguments of a call decide in which scope its name is found, and most
//! types are inferred. A [`Search`] is offered the candidates of one scope after another, and
//! `applicability` tells which of them fit the arguments. `members` lists the candidates of a type,
//! and `calls` computes results and the parameters of lambdas. The order of the scopes is left to
//! each [`Dialect`].

mod applicability;
mod calls;
mod conversions;
mod members;
mod multiplatform;
mod search;

use std::sync::Arc;

use xerj_proto::uses::{FactKind, Operator, SymbolExpr, SymbolExprId, UseSite};

pub(super) use self::applicability::{accepts_arguments, parameter_for};
pub(super) use self::calls::{callees, expected_functions, lambda_parameter, operator_result};
pub(super) use self::conversions::{conversion, fit_of_receiver};
pub(super) use self::members::{members, missing_member, own_type, with_receiver};
pub(super) use self::search::Search;
use crate::target::{Found, Target, Targets, Wanted, or_unknown};
use crate::types::Type;
use crate::{Resolver, SourceFile, SymbolDef};

/// The lookups in which Kotlin and Scala differ.
pub(super) trait Dialect {
    /// Offers the candidates for a name without a receiver. `scopes` are the member scopes around
    /// it.
    fn search_scopes(&self, search: &mut Search<'_>, scopes: &[SymbolExprId]);

    /// Returns the number of scopes beyond which a name is unknown. It bounds the work for one
    /// name.
    fn max_scopes(&self) -> usize;

    /// Offers the candidates for a member of `owner`.
    fn search_owner(&self, search: &mut Search<'_>, owner: &Target);

    /// Returns the name of the method that is called when a value is applied to arguments.
    fn call_operator(&self) -> &'static str;

    /// Returns the component at `position` of a value that is destructured.
    fn component(&self, resolver: &Resolver<'_>, of: &Type, position: usize) -> Targets {
        resolver.item(of, position)
    }
}

/// Evaluates the expressions that the shared rules do not handle as these languages do.
pub(super) fn evaluate(
    dialect: &dyn Dialect,
    resolver: &Resolver<'_>,
    file: &Arc<SourceFile>,
    expr: SymbolExprId,
    wanted: Wanted,
) -> Option<Targets> {
    Some(match file.uses.expr(expr) {
        SymbolExpr::Free(_) | SymbolExpr::Scoped(..) | SymbolExpr::Member(..) => {
            look_up(dialect, resolver, file, expr, wanted, None)
        }
        SymbolExpr::Call(callee, arguments) => {
            calls::call_result(dialect, resolver, file, callee, arguments)
        }
        SymbolExpr::Expected(call, position) => {
            vec![Target::Type(calls::expected_type(dialect, resolver, file, call, position))]
        }
        SymbolExpr::Item(value, position) => resolver
            .map_values(file, value, |of| dialect.component(resolver, of, position as usize)),
        // A variable may later hold a value of a subtype, and so may the result of an override.
        SymbolExpr::Unary(Operator::Unwrap, value) => {
            let values = resolver.evaluate_value(file, value).into_iter();
            let widen = |value| match value {
                Target::Instance(of) if of.is_builtin("null") => Target::Instance(of),
                Target::Instance(of) => Target::Instance(of.exact(false)),
                other => other,
            };
            values.map(widen).collect()
        }
        _ => return None,
    })
}

/// Resolves a name, which is called if there is a list of `arguments`.
fn look_up(
    dialect: &dyn Dialect,
    resolver: &Resolver<'_>,
    file: &Arc<SourceFile>,
    expr: SymbolExprId,
    wanted: Wanted,
    arguments: Option<SymbolExprId>,
) -> Targets {
    let name = file.name_of(expr);
    // An expression that is asked for as a type may also be a value, which stands for its type.
    let is_value = wanted == Wanted::Type && name.starts_with(char::is_lowercase);
    let wanted = if is_value { Wanted::Value } else { wanted };
    let mut search = Search::new(resolver, file, name, wanted, arguments);
    match file.uses.expr(expr) {
        SymbolExpr::Free(_) => dialect.search_scopes(&mut search, &[]),
        SymbolExpr::Scoped(_, scopes) => {
            let scopes: Vec<_> = file.uses.items(scopes).take(dialect.max_scopes() + 1).collect();
            if scopes.len() <= dialect.max_scopes() {
                dialect.search_scopes(&mut search, &scopes);
            }
        }
        SymbolExpr::Member(owner, _) => {
            let owners = resolver.evaluate_value(file, owner);
            return search_each(dialect, &search, &owners);
        }
        // A local function or a renamed import may have an overload in an outer scope.
        _ => {
            search.offer(resolver.evaluate(file, expr, wanted));
            search.add_fallback(Target::Unknown);
        }
    }
    search.finish()
}

/// Repeats an unstarted search for the member of each of the things that a receiver may be.
pub(super) fn search_each(
    dialect: &dyn Dialect,
    search: &Search<'_>,
    owners: &[Target],
) -> Targets {
    let mut found = Vec::new();
    let mut answers: Vec<Vec<SymbolDef>> = Vec::new();
    for owner in owners {
        let mut search = search.clone();
        match owner {
            Target::Instance(of) if of.is_builtin("null") => continue,
            Target::Ambiguous => {
                found.push(Target::Ambiguous);
                continue;
            }
            _ => dialect.search_owner(&mut search, owner),
        }
        let members = search.finish();
        answers.push(members.iter().filter_map(Target::def).cloned().collect());
        found.extend(members);
    }
    let is_contested = answers.windows(2).any(|pair| pair[0] != pair[1]);
    found.extend(is_contested.then_some(Target::Ambiguous));
    or_unknown(found)
}

/// Returns what a call refers to. A class comes with the secondary constructors that may be meant.
pub(super) fn called_targets(
    dialect: &dyn Dialect,
    resolver: &Resolver<'_>,
    file: &Arc<SourceFile>,
    call: &UseSite,
) -> Targets {
    let mut called = calls::callees(dialect, resolver, file, call.expr, call.arguments);
    // A Scala companion may take the call with its `apply`.
    let has_companion = called.iter().filter_map(Target::def).any(|def| def.kind() == "object");
    let classes = called.iter().filter_map(Target::found).filter(|found| found.def.is_type());
    for class in classes.cloned().collect::<Vec<_>>() {
        let class = resolver.type_defined_by(&class);
        let constructors = calls::constructors(resolver, &class, file, call.arguments);
        let is_guess = has_companion || constructors.iter().any(Target::is_uncertain);
        let constructors = constructors.iter().filter_map(Target::found).cloned();
        called.extend(constructors.map(|found| Target::Definition(Found { is_guess, ..found })));
    }
    called
}

/// Returns whether a definition is an extension, as opposed to a member or an implicit conversion.
pub(super) fn is_extension(def: &SymbolDef) -> bool {
    def.has(FactKind::Extension) && def.has(FactKind::Owner)
}

/// Returns whether a call on a `receiver` may reach `def` at run time. Extensions are chosen
/// statically, unless they are members that override each other.
pub(super) fn may_dispatch(
    resolver: &Resolver<'_>,
    receiver: &Type,
    found: Option<&Found>,
    def: &SymbolDef,
) -> bool {
    match found.filter(|found| !found.def.file.is_standard()) {
        Some(found) if is_extension(&found.def) || is_extension(def) => {
            let class = |member: &SymbolDef| member.parent().filter(SymbolDef::is_type);
            let classes = class(&found.def).zip(class(def));
            let is_overridden = classes.is_some_and(|(named, other)| {
                let other = own_type(resolver, &other.into());
                named != *other.def().unwrap_or(&named)
                    && resolver.may_extend(&other, &own_type(resolver, &named.into()))
            });
            let is_anonymous = def.has(FactKind::Implements) && class(&found.def).is_some();
            (is_overridden || is_anonymous) && is_extension(&found.def) && is_extension(def)
        }
        _ => resolver.may_be_overridden_by(receiver, found, def),
    }
}

/// Returns the built-in type for a name such as `Int`, which Java's rules know under another name.
pub(super) fn builtin_named(resolver: &Resolver<'_>, name: &str) -> Option<Type> {
    let builtin = match name {
        "Any" | "AnyRef" => "Object",
        "Array" => "array",
        "Boolean" => "bool",
        "Byte" => "byte",
        "Char" => "char",
        "Double" => "double",
        "Float" => "float",
        "Int" => "int",
        "Long" => "long",
        "Nothing" => "null",
        "Short" => "short",
        "Unit" => "void",
        _ => {
            let element = builtin_named(resolver, name.strip_suffix("Array")?)?;
            return Some(Type::builtin("array", [element]));
        }
    };
    Some(resolver.builtin_type(builtin))
}

/// Returns whether `file` can see a definition, as far as `private` decides that.
pub(super) fn is_accessible(def: &SymbolDef, file: &SourceFile) -> bool {
    def.file.path() == file.path() || !def.has(FactKind::Private)
}
