//! Finds the types of the variables in Scala's patterns and `for` comprehensions.

use std::sync::Arc;

use itertools::Itertools;
use xerj_proto::uses::{FactKind, SymbolExprId};

use crate::generics::Bindings;
use crate::languages::jvm::{members, own_type};
use crate::signature::Signature;
use crate::target::{Receiver, Target, Targets, Wanted, instances, unknown};
use crate::types::{Head, Type};
use crate::{Resolver, SourceFile};

/// Returns the field at `position` of a pattern such as `Line(item, count)`. `list` holds the name
/// of the extractor and the value that is matched.
pub(super) fn extracted_field(
    resolver: &Resolver<'_>,
    file: &Arc<SourceFile>,
    list: SymbolExprId,
    position: usize,
) -> Targets {
    let Some((extractor, subject)) = file.uses.items(list).collect_tuple() else {
        return unknown();
    };
    let extractors = resolver.evaluate(file, extractor, Wanted::Any);
    let extractors: Vec<_> = extractors.iter().filter_map(Target::found).collect();
    for object in extractors.iter().filter(|found| found.def.kind() == "object") {
        let receiver = Receiver::instance(own_type(resolver, object));
        if let Some(unapply) =
            members(resolver, &receiver, "unapply").iter().find_map(Target::found)
        {
            let option = resolver.as_type(&resolver.held_value(unapply));
            let fields = if option.is_standard() { option.argument(0) } else { Type::default() };
            // A tuple may also be bound as a whole, in which case it is not known here.
            return instances(if fields.is_builtin("tuple") {
                fields.argument(position)
            } else {
                fields
            });
        }
    }
    let mut classes = extractors.iter().map(|found| &found.def);
    let Some(class) = classes.find(|def| !def.is_function() && def.has(FactKind::Parameters))
    else {
        return unknown();
    };
    let generic = Type::new(Head::Defined(class.clone()), resolver.type_parameters(class));
    let mut bindings = Bindings::default();
    if !generic.arguments.is_empty() {
        let subject = resolver.type_of_value(file, subject);
        if let Some(supertype) = resolver.upcast(&generic, &subject.head) {
            resolver.unify(&supertype, &subject, &mut bindings);
        }
    }
    instances(resolver.substitute(&resolver.parameter_type(class, position), &bindings))
}

/// Returns the value that a generator binds, which is what `map` passes to its function.
pub(super) fn element(resolver: &Resolver<'_>, source: &Type) -> Targets {
    if source.is_builtin("array") {
        return instances(source.argument(0));
    }
    let receiver = Receiver::instance(source.clone());
    let methods =
        ["map", "foreach"].into_iter().flat_map(|name| members(resolver, &receiver, name));
    let mut methods = methods.filter_map(|method| method.found().cloned());
    let Some(method) = methods.find(|method| Signature::of(&method.def).is_some()) else {
        return unknown();
    };
    let function = resolver
        .substitute(&resolver.parameter_type(&method.def, 0), &resolver.bindings_of(&method));
    if function.head == Head::Function { instances(function.argument(0)) } else { unknown() }
}
