//! Resolves Rust names. `paths` finds modules and crates, and `methods` looks a method up through
//! implementations, traits and `Deref`.

mod methods;
mod paths;

use std::sync::Arc;

use xerj_proto::path::{file_name, is_within};
use xerj_proto::uses::{FactKind, Import, Operator};

use super::{ArgumentTypes, LanguageRules, Profile, files_of};
use crate::conversions::Fit;
use crate::manifests::cargo::Crates;
use crate::reach::Form;
use crate::signature::{ListItem, Signature};
use crate::standard::StandardLibrary;
use crate::target::{Found, Receiver, Target, Targets, Wanted, definitions};
use crate::types::{Head, Type};
use crate::{Resolver, SourceFile, SymbolDef};

const LANGUAGES: &[&str] = &["rust"];

static STANDARD_LIBRARY: StandardLibrary =
    StandardLibrary::new("rust", include_str!("../../standard/rust.stub"));

static PROFILE: Profile = Profile {
    name: "rust",
    languages: LANGUAGES,
    // A type has one `from` for each `impl From`.
    has_overloads: true,
    has_closed_libraries: true,
    has_separate_implementations: true,
    separates_fields_from_methods: true,
    has_renaming_exports: true,
    standard_library: Some(&STANDARD_LIBRARY),
    builtin_synonyms: &[("array", "Vec")],
    tuple_types: &["Result"],
    operators: &[
        (Operator::Element, "next.unwrap"),
        (Operator::Element, "into_iter.next.unwrap"),
        (Operator::Index, "index"),
        (Operator::Index, "deref.index"),
        (Operator::Unwrap, "unwrap"),
        (Operator::Await, "output"),
    ],
    ..Profile::PLAIN
};

const PRIMITIVES: &str =
    "bool char f32 f64 i8 i16 i32 i64 i128 isize str u8 u16 u32 u64 u128 usize";

pub(super) struct Rust;

impl LanguageRules for Rust {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    /// Tries a path keyword, a macro, a glob import, the prelude and a crate, in that order.
    fn free_name(
        &self,
        resolver: &Resolver<'_>,
        file: &Arc<SourceFile>,
        name: &str,
        wanted: Wanted,
    ) -> Targets {
        let mut found =
            paths::keyword_module(resolver.sources, &Target::Module(Arc::clone(file)), name);
        if found.is_empty() && wanted == Wanted::Callable {
            found = definitions(file.named(name).filter(|def| def.kind() == "macro"));
        }
        if found.is_empty() {
            found = resolver.in_wildcards(file, file.wildcards(), name, wanted);
        }
        if found.is_empty()
            && PRIMITIVES.split(' ').any(|primitive| primitive == name)
            && wanted == Wanted::Type
        {
            return vec![Target::Type(Type::builtin(name, []))];
        }
        if !found.is_empty() {
            return found;
        }
        let is_prelude_function = matches!(name, "Some" | "Ok" | "Err" | "drop");
        match resolver.standard_name(name) {
            Some(described) if is_prelude_function || name.starts_with(char::is_uppercase) => {
                described
            }
            _ if wanted == Wanted::Type && name != "_" => paths::outer_name(resolver, file, name),
            _ => Vec::new(),
        }
    }

    fn in_scope(
        &self,
        resolver: &Resolver<'_>,
        module: &Target,
        name: &str,
        wanted: Wanted,
    ) -> Targets {
        let found = paths::keyword_module(resolver.sources, module, name);
        if found.is_empty() { resolver.member(module, name, wanted) } else { found }
    }

    fn module(&self, resolver: &Resolver<'_>, file: &Arc<SourceFile>, import: &Import) -> Targets {
        paths::resolve(resolver, file, file.name(import.module), import.line)
    }

    fn imported(
        &self,
        resolver: &Resolver<'_>,
        file: &Arc<SourceFile>,
        import: &Import,
        wanted: Wanted,
    ) -> Targets {
        match (import.module, import.name) {
            (_, 0) => resolver.module_of(file, import),
            (0, name) => paths::resolve(resolver, file, file.name(name), import.line),
            (_, name) => {
                resolver.member_of_each(&resolver.module_of(file, import), file.name(name), wanted)
            }
        }
    }

    fn passes_on(&self, file: &SourceFile, import: &Import, container: &str) -> bool {
        file.module_at(import.line) == container
    }

    fn in_file(
        &self,
        resolver: &Resolver<'_>,
        file: &Arc<SourceFile>,
        name: &str,
        wanted: Wanted,
    ) -> Targets {
        match name {
            "super" => {
                paths::keyword_module(resolver.sources, &Target::Module(Arc::clone(file)), name)
            }
            _ => resolver.in_module(file, "", name, wanted),
        }
    }

    fn in_module_item(
        &self,
        resolver: &Resolver<'_>,
        module: &SymbolDef,
        name: &str,
        wanted: Wanted,
    ) -> Targets {
        if name == "super" {
            return paths::keyword_module(
                resolver.sources,
                &Target::Definition(module.clone().into()),
                name,
            );
        }
        match paths::file_of_module(resolver.sources, module) {
            Some(file) => resolver.in_module(&file, "", name, wanted),
            None => {
                resolver.in_module(&module.file, &module.symbol().qualified_name(), name, wanted)
            }
        }
    }

    fn is_standard_root(&self, root: &str) -> bool {
        // The other crates are so common that their types are described too.
        matches!(
            root,
            "alloc"
                | "core"
                | "std"
                | "anyhow"
                | "hashbrown"
                | "indexmap"
                | "once_cell"
                | "parking_lot"
                | "rustc_hash"
        )
    }

    fn declared_members(
        &self,
        resolver: &Resolver<'_>,
        owner: &Type,
        name: &str,
    ) -> Vec<SymbolDef> {
        methods::declared(resolver, owner, name)
    }

    fn missing_member(
        &self,
        resolver: &Resolver<'_>,
        receiver: &Receiver,
        name: &str,
        wanted: Wanted,
    ) -> Targets {
        methods::provided(resolver, receiver, name, wanted)
    }

    fn associated_type(
        &self,
        resolver: &Resolver<'_>,
        receiver: &Type,
        name: &str,
    ) -> Option<Type> {
        receiver.indexed_def().filter(|def| name.len() > 1 && !def.is_interface())?;
        let def =
            methods::declared(resolver, receiver, name).into_iter().find(SymbolDef::is_type)?;
        Some(resolver.type_defined_by(&Found { owner: Some(receiver.clone()), ..def.into() }))
    }

    fn external_result(
        &self,
        resolver: &Resolver<'_>,
        callee: &Target,
        arguments: ArgumentTypes<'_>,
    ) -> Type {
        let Target::Missing(receiver, name) = callee else { return Type::default() };
        let is_trait = matches!(receiver.name(), "Clone" | "Default" | "From" | "ToOwned");
        match &**name {
            "into" | "try_into" | "parse" | "as_ref" | "as_mut" | "borrow" | "borrow_mut"
            | "collect" | "sum" => Type::default(),
            _ if is_trait => Type::default(),
            "to_string" => resolver.builtin_type("String"),
            "new" | "with_capacity" | "default" | "from"
                if receiver.is_external()
                    && receiver.arguments.is_empty()
                    && !receiver.name().ends_with("Builder") =>
            {
                // The type may wrap what it is given, and may have type arguments that are
                // inferred.
                let inferred = Type::new(Head::Named("inferred".into()), [Type::default()]);
                receiver.with_arguments(arguments().into_iter().flatten().chain([inferred]))
            }
            "clone" | "to_owned" | "by_ref" | "new" | "with_capacity" | "default" | "from" => {
                receiver.clone().exact(false)
            }
            _ if receiver.is_exact && receiver.is_external() => Type::default(),
            _ => resolver.standard_result(callee, arguments),
        }
    }

    fn takes_receiver_as_argument(&self, function: &Found) -> bool {
        let def = &function.def;
        let is_on_value = function.receiver.as_ref().is_some_and(|receiver| receiver.is_instance);
        def.is_function() && def.is_member() && !def.has(FactKind::Static) && !is_on_value
    }

    /// Only methods can be overloads. Free functions of one name are for different platforms.
    fn are_one_overload(&self, first: &SymbolDef, _other: &SymbolDef) -> bool {
        !first.is_member()
    }

    fn conversion(
        &self,
        resolver: &Resolver<'_>,
        argument: &Type,
        parameter: &Type,
    ) -> Option<Fit> {
        let is_integer =
            matches!(parameter.head, Head::Builtin(_)) && parameter.name().starts_with(['i', 'u']);
        let is_trait = parameter.def().is_some_and(SymbolDef::is_interface);
        if parameter.is_builtin("reference") {
            Some(resolver.fit(argument, &parameter.argument(0)))
        } else if argument.is_builtin("integer") && is_integer {
            Some(Fit::Yes(0))
        } else if parameter.is_parameter() && !parameter.arguments.is_empty() {
            // The traits of a type are not all known.
            Some(Fit::Maybe(Fit::INFERENCE))
        } else {
            (is_trait && argument.head != parameter.head).then_some(Fit::Maybe(Fit::STEP))
        }
    }

    /// A reference to a smart pointer converts to one to its contents.
    fn may_convert(&self, argument: &Type, _parameter: &Type) -> bool {
        argument.is_standard() || argument.is_external()
    }

    fn may_dispatch(
        &self,
        resolver: &Resolver<'_>,
        receiver: &Type,
        found: Option<&Found>,
        def: &SymbolDef,
    ) -> bool {
        methods::may_dispatch(resolver, receiver, found, def)
    }

    /// A private item is visible in its module and the modules inside that one.
    fn is_visible(&self, def: &SymbolDef, file: &SourceFile) -> bool {
        let path = def.file.path();
        let owns_folder = paths::is_crate_root(path) || file_name(path) == "mod.rs";
        let module_folder =
            if owns_folder { def.file.folder() } else { path.trim_end_matches(".rs") };
        let is_inside = is_within(file.path(), module_folder)
            && def.file.module_at(def.symbol().line).is_empty();
        path == file.path() || !def.has(FactKind::Private) || is_inside && !def.is_local()
    }

    fn suits_form(&self, def: &SymbolDef, _file: &SourceFile, form: Form) -> bool {
        match form {
            Form::Bare => !(def.is_function() && def.is_member()),
            Form::Member => {
                def.is_member() && !def.has(FactKind::Static) && def.kind() != "variant"
            }
            Form::Qualified => true,
        }
    }

    fn accepts_arguments(
        &self,
        def: &SymbolDef,
        signature: Signature<'_>,
        arguments: &[ListItem<'_>],
        form: Form,
    ) -> bool {
        let takes_receiver = form != Form::Member && def.is_member() && !def.has(FactKind::Static);
        if takes_receiver { signature.with_receiver(def) } else { signature }.accepts(arguments)
    }

    fn import_names(&self, resolver: &Resolver<'_>, path: &str) -> Vec<String> {
        let crates = Crates::of(resolver.sources);
        let absolute_path = format!("{}/{path}", resolver.sources.root());
        let by_folder = absolute_path.strip_suffix("/src/lib.rs").map(file_name);
        crates
            .name_of_library(path)
            .into_iter()
            .chain(by_folder)
            .chain(["crate", "super"])
            .map(str::to_owned)
            .collect()
    }

    fn imported_files(
        &self,
        resolver: &Resolver<'_>,
        file: &Arc<SourceFile>,
        import: &Import,
    ) -> Option<Vec<String>> {
        let is_module = |target: &Target| {
            matches!(target, Target::Module(_))
                || target.def().is_some_and(|def| def.kind() == "module")
        };
        let named = self.imported(resolver, file, import, Wanted::Any);
        let targets = if import.module == 0 || named.iter().all(is_module) {
            named
        } else {
            resolver.module_of(file, import)
        };
        let own_file = |target: Target| {
            target
                .def()
                .and_then(|def| paths::file_of_module(resolver.sources, def))
                .map_or(target.clone(), Target::Module)
        };
        files_of(&targets.into_iter().map(own_file).collect::<Targets>())
    }
}
