//! Records the scopes, signatures and visibility of Rust's items.

use tree_sitter::Node;
use xerj_proto::uses::FactKind;

use super::uses::bounds;
use crate::node_ext::NodeExt;
use crate::uses::{ScopeKind, UseRule, Value};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::custom("mod_item", module),
    UseRule::custom("impl_item", implementation),
    UseRule::custom("trait_item", declared_trait),
    UseRule::custom("function_item", function),
    UseRule::custom("function_signature_item", function),
    UseRule::custom("struct_item", data_type),
    UseRule::custom("union_item", data_type),
    UseRule::custom("enum_item", data_type),
    UseRule::custom("enum_variant", tuple_fields),
    UseRule::custom("type_item", |visit| {
        if let Some(name) = item(visit) {
            visit.record_fact(FactKind::Type, name, visit.field("type"));
        }
    }),
    UseRule::custom("associated_type", associated_type),
    UseRule::custom("const_item", constant),
    UseRule::custom("static_item", constant),
    UseRule::custom("field_declaration", |visit| {
        if let Some(name) = visit.field("name") {
            visit.record_fact(FactKind::Type, name, Value::instance(visit.field("type")));
        }
    }),
];

/// The attributes that export a function to another language.
#[rustfmt::skip]
const BINDING_ATTRIBUTES: &[&str] = &[
    "napi", "neon", "no_mangle", "pyfunction", "pymethods", "rustler", "tauri", "uniffi",
    "wasm_bindgen",
];
/// The maximum number of lines above an item that are searched for an attribute.
const MAX_ATTRIBUTE_LINES: usize = 4;

fn associated_type(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    let bounds = visit.field("bounds").into_iter().flat_map(bounds).map(Value::from).collect();
    visit.record_fact(FactKind::Type, name, Value::TypeParameter(name.into(), bounds));
}

fn module(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    visit.bind(name);
    if let Some(body) = visit.field("body") {
        visit.add_scope(body, ScopeKind::Open);
        visit.add_member_scope(body, name);
    } else {
        visit.record_import(&format!("self::{}", visit.text(name)));
    }
}

/// Makes the current item a scope from the offset `start` on, and binds its type parameters there.
fn bind_type_parameters(visit: &mut Visit, definition: Option<Node>, start: usize) {
    let node = visit.node();
    visit.add_scope(start..node.end_byte(), ScopeKind::Open);
    let predicates = node.items_in("where_clause");
    let declared = node.items("type_parameters").into_iter();
    let declared = declared.filter(|parameter| parameter.kind() != "lifetime_parameter");
    let parameters = declared.filter_map(|parameter| {
        let name = parameter.field("name")?;
        let is_about_name = |predicate: &&Node| {
            predicate.field("left").is_some_and(|left| visit.text(left) == visit.text(name))
        };
        let lists = predicates
            .iter()
            .filter(is_about_name)
            .chain([&parameter])
            .filter_map(|bounded| bounded.field("bounds"));
        Some((name, lists.flat_map(bounds).map(Value::from).collect()))
    });
    let parameters = parameters.collect();
    visit.bind_type_parameters(definition, parameters, start);
}

/// Binds `Self` and `self` in the scope around the offset `at`.
fn bind_self(visit: &mut Visit, owner: Value, at: usize) {
    visit.bind(at..at).with_implicit_name("self").with_value(Value::instance(owner.clone()));
    visit.bind(at..at).with_implicit_name("Self").aliasing(owner);
}

fn implementation(visit: &mut Visit) {
    let Some(implementor) = visit.field("type") else { return };
    let start = visit.node().start_byte();
    bind_type_parameters(visit, None, start);
    bind_self(visit, implementor.into(), start);
    if let Some(implemented) = visit.field("trait") {
        visit.record_supertype_of(implementor, implemented);
    }
}

fn declared_trait(visit: &mut Visit) {
    let Some(name) = item(visit) else { return };
    bind_self(visit, Value::SelfType(Box::new(name.into())), name.end_byte());
    for bound in visit.field("bounds").into_iter().flat_map(bounds) {
        visit.record_supertype_of(name, bound);
    }
}

/// Binds the name of an item, or records the `impl` block that it belongs to. Returns the name.
fn item<'a>(visit: &mut Visit<'a>) -> Option<Node<'a>> {
    let name = visit.field("name")?;
    let block =
        visit.ancestor(2).filter(|block| matches!(block.kind(), "impl_item" | "trait_item"));
    let implemented = block.and_then(|block| block.field("trait"));
    if block.is_none() {
        visit.bind(name);
    }
    if let Some(owner) = block.and_then(|block| block.field("type")) {
        // An implementation for `&T` is not one for `T`.
        let is_reference = owner.kind() == "reference_type";
        let owner =
            if is_reference { Value::builtin_of("reference", [owner]) } else { owner.into() };
        visit.record_fact(FactKind::Owner, name, owner);
    }
    if let Some(implemented) = implemented {
        visit.record_fact(FactKind::Implements, name, implemented);
    }
    let is_in_trait = implemented.is_some() || visit.ancestor_kind(2) == "trait_item";
    let is_public = visit.node().child_of_kind("visibility_modifier").is_some();
    visit.record_modifier(name, FactKind::Private, !is_in_trait && !is_public);
    bind_type_parameters(visit, Some(name), name.end_byte());
    Some(name)
}

fn data_type(visit: &mut Visit) {
    if let Some(name) = item(visit) {
        bind_self(visit, name.into(), name.end_byte());
        tuple_fields(visit);
    }
}

/// Records the fields of a tuple struct or a tuple variant as the parameters that construct it.
fn tuple_fields(visit: &mut Visit) {
    let fields = visit.field("body").filter(|body| body.kind() == "ordered_field_declaration_list");
    if let Some((name, fields)) = visit.field("name").zip(fields) {
        visit.record_parameters(name, fields.fields("type").into_iter().map(Value::from));
    }
}

fn constant(visit: &mut Visit) {
    if let Some(name) = item(visit) {
        visit.record_fact(FactKind::Type, name, Value::instance(visit.field("type")));
    }
}

fn is_receiver(parameter: &Node) -> bool {
    parameter.kind() == "self_parameter"
        || parameter.field("pattern").is_some_and(|pattern| pattern.kind() == "self")
}

/// Returns the types of the parameters of a function or a function type, without `self`.
pub(super) fn parameter_types(function: Node) -> Vec<Value> {
    let parameters = function.items("parameters").into_iter();
    let parameters = parameters
        .filter(|parameter| !is_receiver(parameter) && parameter.kind() != "attribute_item");
    let declared = |parameter: Node| match parameter.kind() {
        "parameter" => parameter.field("type").into(),
        "variadic_parameter" => Value::unknown_rest(),
        _ => parameter.into(),
    };
    parameters.map(declared).collect()
}

fn function(visit: &mut Visit) {
    let node = visit.node();
    let Some(name) = item(visit) else { return };
    if let Some(returned) = visit.field("return_type") {
        visit.record_fact(FactKind::Type, name, Value::instance(returned));
    }
    visit.record_parameters(name, parameter_types(node));
    let is_member = matches!(visit.ancestor_kind(2), "impl_item" | "trait_item");
    let has_receiver = node.items("parameters").iter().any(is_receiver);
    visit.record_modifier(name, FactKind::Static, is_member && !has_receiver);
    let is_extern = node
        .child_of_kind("function_modifiers")
        .is_some_and(|modifiers| modifiers.child_of_kind("extern_modifier").is_some());
    visit.record_modifier(name, FactKind::Foreign, is_extern || has_binding_attribute(visit));
}

/// Returns whether an attribute exports the current function, or its `impl` block, to another
/// language.
fn has_binding_attribute(visit: &Visit) -> bool {
    let block = visit.ancestor(2).filter(|block| block.kind() == "impl_item");
    block.into_iter().chain([visit.node()]).any(|item| {
        let above = visit.source()[..item.start_byte()].trim_end().rsplit('\n').map(str::trim);
        let mut attributes =
            above.take(MAX_ATTRIBUTE_LINES).take_while(|line| line.starts_with("#["));
        attributes.any(|line| BINDING_ATTRIBUTES.iter().any(|attribute| line.contains(attribute)))
    })
}
