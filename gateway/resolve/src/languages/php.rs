//! Resolves PHP names. Each file declares its namespaces, so paths play no part.
//!
//! A name that no import binds comes with a scope of the form `Named(namespace, kind)`, in which
//! the kind says whether the syntax asks for a class or for a function.

use std::sync::Arc;

use xerj_proto::uses::{FactKind, Import, Operator, SymbolExpr};

use super::{ArgumentTypes, LanguageRules, Profile, files_of};
use crate::definition::join_names;
use crate::reach::Form;
use crate::signature::{ListItem, Signature};
use crate::standard::StandardLibrary;
use crate::target::{Found, Receiver, Target, Targets, Wanted, definitions, unknown};
use crate::types::{Head, Type};
use crate::values::assigned_values;
use crate::{Resolver, SourceFile, SymbolDef};

const LANGUAGES: &[&str] = &["php"];

static STANDARD_LIBRARY: StandardLibrary =
    StandardLibrary::new("php", include_str!("../standard/php.stub"));

static PROFILE: Profile = Profile {
    name: "php",
    languages: LANGUAGES,
    is_statically_typed: false,
    has_class_values: true,
    separates_fields_from_methods: true,
    constructor_names: &["__construct"],
    standard_library: Some(&STANDARD_LIBRARY),
    operators: &[
        (Operator::Element, "getIterator.current"),
        (Operator::Element, "current"),
        (Operator::Index, "offsetGet"),
    ],
    ..Profile::PLAIN
};

/// A class outside the index is taken to forward calls if its path contains one of these words.
const FORWARDING_WORDS: &[&str] =
    &["Eloquent", "Facade", "Manager", "Mock", "Optional", "Prophecy", "Proxy", "Stub"];
/// The starts and the ends of the names of PHP's own classes.
const BUILT_IN_AFFIXES: &[&str] = &[
    "Array",
    "Closure",
    "DOM",
    "Date",
    "Error",
    "Exception",
    "Intl",
    "Iterator",
    "PDO",
    "Reflection",
    "Spl",
];

pub(super) struct Php;

impl LanguageRules for Php {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn in_scope(
        &self,
        resolver: &Resolver<'_>,
        owner: &Target,
        name: &str,
        wanted: Wanted,
    ) -> Targets {
        let is_class_word =
            ["parent", "self", "static", "this"].iter().any(|word| name.eq_ignore_ascii_case(word));
        let Some((namespace, kind)) = read_scope(owner).filter(|_| !is_class_word) else {
            return unknown();
        };
        let mut found = match kind.name() {
            "class" | "documented" => look_up(resolver, &namespace, name, Wanted::Type),
            "function" | "function_or_global" => {
                look_up(resolver, &namespace, name, Wanted::Callable)
            }
            _ => return unknown(),
        };
        if found.is_empty() {
            found = match kind.name() {
                "function_or_global" => look_up(resolver, "", name, Wanted::Callable),
                "class" if wanted != Wanted::Callable => missing_class(resolver, &namespace, name),
                "class" if may_be_misspelled(resolver, name) => unknown(),
                // The name may be a type alias, or a class that the file forgot to import.
                "documented" => unknown(),
                _ => Vec::new(),
            };
        }
        or_external(found, &namespace, name)
    }

    fn imported(
        &self,
        resolver: &Resolver<'_>,
        file: &Arc<SourceFile>,
        import: &Import,
        wanted: Wanted,
    ) -> Targets {
        let namespace = file.name(import.module).replace('\\', ".");
        let name = file.name(import.name);
        let mut found = look_up(resolver, &namespace, name, Wanted::Type);
        let has_exact_class = found.iter().filter_map(Target::def).any(|def| def.name() == name);
        if !has_exact_class && wanted != Wanted::Type {
            let others = [Wanted::Callable, Wanted::Value].into_iter();
            let mut others = others.map(|kind| look_up(resolver, &namespace, name, kind));
            found = others.find(|other| !other.is_empty()).unwrap_or(found);
        }
        or_external(found, &namespace, name)
    }

    fn passes_on(&self, _file: &SourceFile, _import: &Import, _container: &str) -> bool {
        false
    }

    /// The methods of a trait count as the class's own, so they hide those of its base class.
    fn declared_members(
        &self,
        resolver: &Resolver<'_>,
        owner: &Type,
        name: &str,
    ) -> Vec<SymbolDef> {
        let Some(class) = owner.def() else { return Vec::new() };
        let mut members = class.members_named(name);
        if !members.iter().any(SymbolDef::is_function) {
            let is_method =
                |def: &SymbolDef| def.is_function() && def.name().eq_ignore_ascii_case(name);
            members.extend(class.children().filter(is_method));
        }
        if !members.iter().any(SymbolDef::is_function) {
            members.extend(resolver.try_step(|| trait_method(resolver, owner, name)).flatten());
        }
        members
    }

    fn missing_member(
        &self,
        resolver: &Resolver<'_>,
        receiver: &Receiver,
        name: &str,
        _wanted: Wanted,
    ) -> Targets {
        let is_enum = receiver.of.def().is_some_and(|def| def.kind() == "enum");
        if is_enum && matches!(name, "cases" | "from" | "tryFrom") {
            return vec![Target::Missing(receiver.of.clone(), name.into())];
        }
        if name != "__construct" && may_forward(resolver, receiver) {
            return unknown();
        }
        vec![resolver.missing(&receiver.of, name)]
    }

    fn external_result(
        &self,
        _resolver: &Resolver<'_>,
        callee: &Target,
        _arguments: ArgumentTypes<'_>,
    ) -> Type {
        match callee {
            Target::Missing(of, name) if of.def().is_some_and(|def| def.kind() == "enum") => {
                match &**name {
                    "cases" => Type::builtin("array", [of.clone()]),
                    "from" | "tryFrom" => of.clone(),
                    _ => Type::default(),
                }
            }
            _ => Type::default(),
        }
    }

    fn may_dispatch(
        &self,
        resolver: &Resolver<'_>,
        receiver: &Type,
        found: Option<&Found>,
        def: &SymbolDef,
    ) -> bool {
        // An `iterable` and a closure are objects too.
        let is_untyped = matches!(receiver.head, Head::Builtin(_) | Head::Function);
        let is_fixed = found.is_some_and(|found| found.def.has(FactKind::Private));
        is_untyped
            || resolver.may_be_overridden_by(receiver, found, def)
            || (!receiver.is_exact && !is_fixed && resolver.is_inherited_into(def, receiver))
    }

    /// A trait shares private members with the classes that use it, and `__call` can reach them.
    fn is_visible(&self, def: &SymbolDef, file: &SourceFile) -> bool {
        let has_trait =
            |file: &SourceFile| file.symbols().iter().any(|symbol| symbol.kind == "trait");
        def.file.path() == file.path()
            || !def.has(FactKind::Private)
            || has_trait(&def.file)
            || has_trait(file)
            || def.file.named("__call").chain(def.file.named("__callStatic")).next().is_some()
    }

    fn suits_form(&self, def: &SymbolDef, _file: &SourceFile, form: Form) -> bool {
        match form {
            Form::Bare => !def.is_member(),
            Form::Member => def.is_member() && def.is_function(),
            Form::Qualified => true,
        }
    }

    /// PHP ignores surplus arguments.
    fn accepts_arguments(
        &self,
        _def: &SymbolDef,
        signature: Signature<'_>,
        arguments: &[ListItem<'_>],
        _form: Form,
    ) -> bool {
        !signature.has_too_few(arguments)
    }

    fn imported_files(
        &self,
        resolver: &Resolver<'_>,
        file: &Arc<SourceFile>,
        import: &Import,
    ) -> Option<Vec<String>> {
        // An `include` has a path instead of a name.
        if import.name == 0 {
            return None;
        }
        files_of(&self.imported(resolver, file, import, Wanted::Any))
    }
}

/// Returns the dotted namespace and the kind of a name's scope.
fn read_scope(owner: &Target) -> Option<(String, Type)> {
    let Target::Type(scope) = owner else { return None };
    let Head::Named(path) = &scope.head else { return None };
    let kind = scope.argument(0);
    // The first segment of a relative path has been resolved as if it were a class.
    let start = match kind.arguments.first().map(|first| &first.head) {
        None => String::new(),
        Some(Head::Defined(class)) => join_names(&namespace_of(class), class.name()),
        Some(Head::External(path)) => path.to_string(),
        Some(_) => return None,
    };
    Some((join_names(&start, &path.replace('\\', ".")), kind))
}

/// Returns the namespace of a definition. One inside a function belongs to the namespace too.
fn namespace_of(def: &SymbolDef) -> String {
    let mut ancestors = std::iter::successors(def.parent(), SymbolDef::parent);
    let namespace = ancestors.find(|ancestor| ancestor.kind() == "module");
    namespace.map(|namespace| namespace.symbol().qualified_name()).unwrap_or_default()
}

/// Returns the definitions of `name` in any case, other than members and closures.
fn top_level_definitions(resolver: &Resolver<'_>, name: &str) -> Vec<SymbolDef> {
    let listed = resolver.sources.files_defining(name);
    let files = listed.iter().filter_map(|file| resolver.sources.file(file.id));
    let mut found = Vec::new();
    for file in files.filter(|file| file.language() == "php") {
        let symbols = file.symbols().iter().enumerate();
        let named = symbols.filter(|(_, symbol)| symbol.name.eq_ignore_ascii_case(name));
        found.extend(named.map(|(position, _)| file.def(position)));
    }
    found.retain(|def| def.is_type() || !(def.is_member() || def.has(FactKind::FileLocal)));
    found
}

/// Returns the classes, the functions or the constants called `name` in a namespace. If there are
/// several, only one of them is loaded at run time.
fn look_up(resolver: &Resolver<'_>, namespace: &str, name: &str, kind: Wanted) -> Targets {
    resolver.look_up_once(format!("php {namespace} {name}"), kind, || {
        let is_match = |def: &SymbolDef| {
            let has_kind = match kind {
                Wanted::Type => def.is_type(),
                Wanted::Callable => def.is_function(),
                Wanted::Any | Wanted::Value => def.kind() == "constant" && def.name() == name,
            };
            has_kind && namespace_of(def).eq_ignore_ascii_case(namespace)
        };
        let mut found =
            definitions(top_level_definitions(resolver, name).into_iter().filter(is_match));
        if found.len() > 1 {
            found.push(Target::Ambiguous);
        }
        if found.is_empty() && namespace.is_empty() {
            found = resolver.standard_name(name).unwrap_or_default();
            found.retain(|target| target.def().is_some_and(is_match));
        }
        found
    })
}

/// Resolves a name that is no class of its namespace, and so may be a constant.
fn missing_class(resolver: &Resolver<'_>, namespace: &str, name: &str) -> Targets {
    let constants = look_up(resolver, namespace, name, Wanted::Value);
    // `define` creates a global constant, in whichever namespace it is called.
    let is_constant = |def: &SymbolDef| def.kind() == "constant" && def.name() == name;
    let global = look_up(resolver, "", name, Wanted::Value);
    if !constants.is_empty() {
        constants
    } else if !global.is_empty() {
        global
    } else if may_be_misspelled(resolver, name)
        || top_level_definitions(resolver, name).iter().any(is_constant)
    {
        unknown()
    } else {
        Vec::new()
    }
}

/// Returns whether a name may refer to an import that is written in another case.
fn may_be_misspelled(resolver: &Resolver<'_>, name: &str) -> bool {
    top_level_definitions(resolver, name).iter().any(|def| def.is_type() && def.name() != name)
}

fn or_external(found: Targets, namespace: &str, name: &str) -> Targets {
    if found.is_empty() {
        vec![Target::External(join_names(namespace, name).into())]
    } else {
        found
    }
}

fn is_trait(of: &Type) -> bool {
    of.def().is_some_and(|def| def.kind() == "trait")
}

/// Returns the method that a class gets from its traits, after `insteadof` and `as` are applied.
fn trait_method(resolver: &Resolver<'_>, owner: &Type, name: &str) -> Option<SymbolDef> {
    let class = owner.def()?;
    let traits: Vec<_> = resolver.supertypes(owner).into_iter().filter(is_trait).collect();
    if traits.is_empty() {
        return None;
    }
    let adaptations = assigned_values(class, name).into_iter();
    let adapted = adaptations
        .filter(|value| matches!(class.file.uses.expr(*value), SymbolExpr::Qualified(..)))
        .flat_map(|value| resolver.evaluate(&class.file, value, Wanted::Callable))
        .filter_map(|target| target.def().cloned());
    let inherited = traits.iter().flat_map(|used| resolver.declared_members(used, name));
    adapted.chain(inherited).find(|def| def.is_function() && !def.has(FactKind::Abstract))
}

/// Returns whether a method that the receiver lacks may belong to some other class.
fn may_forward(resolver: &Resolver<'_>, receiver: &Receiver) -> bool {
    let ancestry = resolver.ancestry(&receiver.of);
    let is_in_trait =
        ancestry.iter().find(|ancestor| !ancestor.is_parameter()).is_some_and(is_trait);
    // Laravel registers each facade under a global alias too.
    let may_be_alias = |path: &str| {
        let is_built_in = |affix: &&str| path.starts_with(affix) || path.ends_with(affix);
        !receiver.is_instance && !path.contains('.') && !BUILT_IN_AFFIXES.iter().any(is_built_in)
    };
    let is_alias = matches!(&receiver.of.head, Head::External(path) if may_be_alias(path));
    let forwards = |ancestor: &Type| match &ancestor.head {
        Head::External(path) => FORWARDING_WORDS.iter().any(|word| path.contains(word)),
        Head::Defined(class) => {
            ["__call", "__callStatic"].iter().any(|magic| !class.members_named(magic).is_empty())
        }
        _ => false,
    };
    is_in_trait || is_alias || ancestry.iter().any(forwards)
}
