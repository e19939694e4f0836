//! Defines the properties of a language that the shared code depends on.

use xerj_proto::uses::Operator;

use crate::standard::StandardLibrary;

/// The properties of one language.
pub(crate) struct Profile {
    pub(crate) name: &'static str,
    /// The languages whose definitions this one's names can resolve to.
    pub(crate) languages: &'static [&'static str],
    /// Whether names are resolved across files at all.
    pub(crate) is_resolved: bool,
    /// Whether every value has a declared type, so that no library returns an untyped one.
    pub(crate) is_statically_typed: bool,
    /// Whether nothing checks that a value has the type that it is declared with.
    pub(crate) has_type_hints: bool,
    /// Whether nothing outside the index can name an indexed type, because no code is generated
    /// and libraries cannot depend on each other in a cycle.
    pub(crate) has_closed_libraries: bool,
    /// Whether functions of one name are told apart by their parameters.
    pub(crate) has_overloads: bool,
    /// Whether a method overloads those of its supertypes, rather than hiding them.
    pub(crate) inherits_overloads: bool,
    /// Whether a type can implement an interface outside its own declaration.
    pub(crate) has_separate_implementations: bool,
    pub(crate) has_extensions: bool,
    /// Whether a class is a value that can be passed around.
    pub(crate) has_class_values: bool,
    /// Whether a lambda can implement an interface that has one abstract method.
    pub(crate) has_functional_interfaces: bool,
    /// Whether type arguments play no part in choosing an overload.
    pub(crate) erases_generics: bool,
    /// Whether a field and a method can have the same name.
    pub(crate) separates_fields_from_methods: bool,
    /// Whether types of one name differ by their number of type parameters.
    pub(crate) has_generic_namesakes: bool,
    /// Whether a module can export another's definition under a new name.
    pub(crate) has_renaming_exports: bool,
    /// The names of constructors. The empty name stands for the name of the class.
    pub(crate) constructor_names: &'static [&'static str],
    pub(crate) standard_library: Option<&'static StandardLibrary>,
    /// The class of the stub that all others extend.
    pub(crate) root_type: Option<&'static str>,
    /// The other names of built-in types, each with the name in the stub or the usual one.
    pub(crate) builtin_synonyms: &'static [(&'static str, &'static str)],
    /// The built-in numbers, each of which converts to those after it.
    pub(crate) numeric_types: &'static [&'static str],
    /// The classes of the stub that can be unpacked into their type arguments.
    pub(crate) tuple_types: &'static [&'static str],
    /// The members that implement each operator. In a dotted chain, each member is one of the
    /// result before it. The first chain that a type has is used.
    pub(crate) operators: &'static [(Operator, &'static str)],
}

impl Profile {
    /// A resolved, statically typed language with none of the optional features.
    pub(crate) const PLAIN: Self = Self {
        name: "",
        languages: &[],
        is_resolved: true,
        is_statically_typed: true,
        has_type_hints: false,
        has_closed_libraries: false,
        has_overloads: false,
        inherits_overloads: false,
        has_separate_implementations: false,
        has_extensions: false,
        has_class_values: false,
        has_functional_interfaces: false,
        erases_generics: false,
        separates_fields_from_methods: false,
        has_generic_namesakes: false,
        has_renaming_exports: false,
        constructor_names: &[],
        standard_library: None,
        root_type: None,
        builtin_synonyms: &[],
        numeric_types: &[],
        tuple_types: &[],
        operators: &[],
    };
}
