//! Resolves Go names. A package is a directory, which `go.mod` gives its import path.

use std::sync::Arc;

use xerj_proto::path::{file_name, join_path};
use xerj_proto::uses::{FactKind, Import};

use super::{ArgumentTypes, LanguageRules, Profile};
use crate::manifests::go::GoModules;
use crate::reach::Form;
use crate::standard::StandardLibrary;
use crate::target::{Found, Receiver, Target, Targets, Wanted, definitions, instances, unknown};
use crate::types::{Head, Type};
use crate::{Resolver, SourceFile, Sources, SymbolDef};

const LANGUAGES: &[&str] = &["go"];

static STANDARD_LIBRARY: StandardLibrary =
    StandardLibrary::new("go", include_str!("../standard/go.stub"));

static PROFILE: Profile = Profile {
    name: "go",
    languages: LANGUAGES,
    has_renaming_exports: true,
    standard_library: Some(&STANDARD_LIBRARY),
    ..Profile::PLAIN
};

/// The first components of the import paths in the standard library.
const STANDARD_ROOTS: &str = "\
    archive bufio bytes cmp compress container context crypto database debug embed encoding errors \
    expvar flag fmt go hash html image index io iter log maps math mime net os path plugin reflect \
    regexp runtime slices sort strconv strings sync syscall testing text time unicode unique \
    unsafe";
/// The names that the language declares, other than those of interfaces.
const PREDECLARED: &str = "\
    append bool byte cap clear close complex copy delete float32 float64 int int8 int16 int32 \
    int64 len make max min new panic print println recover rune string uint uint8 uint16 uint32 \
    uint64 uintptr";

pub(super) struct Go;

impl LanguageRules for Go {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    /// Tries the file's own package, its dot imports, and the packages whose names are not the
    /// last component of their paths.
    fn free_name(
        &self,
        resolver: &Resolver<'_>,
        file: &Arc<SourceFile>,
        name: &str,
        wanted: Wanted,
    ) -> Targets {
        let mut found = self.in_package(resolver, file.folder(), name, wanted);
        found.retain(|target| target.def().is_some_and(|def| def.file.package() == file.package()));
        if found.is_empty() {
            found = resolver.in_wildcards(file, file.wildcards(), name, wanted);
        }
        if !found.is_empty() {
            return found;
        }
        if PREDECLARED.split(' ').any(|predeclared| predeclared == name) {
            return vec![if wanted == Wanted::Type {
                Target::Type(Type::builtin(name, []))
            } else {
                Target::External(name.into())
            }];
        }
        let packages = file.uses.imports.iter().flat_map(|import| resolver.module_of(file, import));
        let is_named = |package: &Target| {
            let Target::Package(folder) = package else { return false };
            package_name(resolver.sources, folder).as_deref() == Some(name)
        };
        resolver
            .standard_name(name)
            .filter(|_| name == "error")
            .unwrap_or_else(|| packages.filter(is_named).collect())
    }

    fn module(&self, resolver: &Resolver<'_>, file: &Arc<SourceFile>, import: &Import) -> Targets {
        let path = file.name(import.module);
        let sources = resolver.sources;
        let modules = GoModules::of(sources);
        let listing = sources.listing(LANGUAGES);
        let external = || vec![Target::External(path.replace('.', "_").replace('/', ".").into())];
        let folder = modules
            .folders_for(path, file.path())
            .into_iter()
            .find(|folder| !listing.files_in(folder).is_empty());
        match folder {
            Some(folder) => vec![Target::Package(folder.into())],
            None if path == "C" => unknown(),
            None if modules.requires(file.path(), path) => external(),
            None if self.is_standard_root(path.split('/').next().unwrap_or(path))
                && (modules.import_path(file.path()).is_some() || sources.root_name() != path) =>
            {
                external()
            }
            None => package_by_suffix(sources, path),
        }
    }

    fn in_package(
        &self,
        resolver: &Resolver<'_>,
        folder: &str,
        name: &str,
        _wanted: Wanted,
    ) -> Targets {
        let named = resolver.sources.definitions_in_folder(LANGUAGES, name, folder);
        definitions(named.into_iter().filter(|def| def.symbol().container.is_empty()))
    }

    fn is_standard_root(&self, root: &str) -> bool {
        STANDARD_ROOTS.split(' ').any(|standard| standard == root)
    }

    /// A method may be defined in any file of its type's package.
    fn declared_members(
        &self,
        resolver: &Resolver<'_>,
        owner: &Type,
        name: &str,
    ) -> Vec<SymbolDef> {
        let Some(def) = owner.def() else { return Vec::new() };
        let members = def.members_named(name);
        if !members.is_empty() || def.file.is_standard() {
            return members;
        }
        let mut methods =
            resolver.sources.definitions_in_folder(LANGUAGES, name, def.file.folder());
        methods.retain(|method| {
            method.symbol().container == def.name()
                && method.parent().is_none()
                && method.file.package() == def.file.package()
        });
        methods
    }

    /// An embedded type is also a field, and a new type has the fields of the one that it holds.
    fn missing_member(
        &self,
        resolver: &Resolver<'_>,
        receiver: &Receiver,
        name: &str,
        wanted: Wanted,
    ) -> Targets {
        let mut embedded = resolver.ancestry(&receiver.of).into_iter().skip(1);
        if let Some(field) = embedded.find(|embedded| {
            embedded.name() == name
                || (embedded.is_standard() && embedded.name().rsplit('_').next() == Some(name))
        }) {
            return instances(field);
        }
        match resolver.underlying_type(&receiver.of) {
            Some(underlying) => resolver.member_of(&Receiver::instance(underlying), name, wanted),
            None => vec![resolver.missing(&receiver.of, name)],
        }
    }

    fn may_dispatch(
        &self,
        resolver: &Resolver<'_>,
        receiver: &Type,
        found: Option<&Found>,
        def: &SymbolDef,
    ) -> bool {
        let owner = resolver.owner_of(def);
        let declaring = found.and_then(|found| found.owner.as_ref()).unwrap_or(receiver);
        let is_interface = |of: &Type| of.def().is_some_and(SymbolDef::is_interface);
        let implements = |interface: &Type| {
            let has_methods = |of: &Type| of.is_unknown() || resolver.has_methods_of(of, interface);
            has_methods(&owner) || resolver.heirs(def).iter().any(has_methods)
        };
        let is_indexed_method = found.is_some_and(|found| !found.def.file.is_standard());
        if !def.is_function() {
            false
        } else if let Some(interface) =
            [receiver, declaring].into_iter().find(|of| is_interface(of))
        {
            implements(interface)
        } else if is_interface(&owner) && is_indexed_method {
            resolver.has_methods_of(receiver, &owner)
        } else {
            found.is_none() && !receiver.is_exact && may_be_interface(resolver, receiver)
        }
    }

    /// What a function of the standard library creates has none of the folder's types, unless the
    /// function is generic.
    fn external_result(
        &self,
        resolver: &Resolver<'_>,
        callee: &Target,
        _arguments: ArgumentTypes<'_>,
    ) -> Type {
        let is_generic = |path: &str| {
            ["cmp.", "errors.AsType", "iter.", "maps.", "slices.", "sync.Once", "unique."]
                .iter()
                .any(|generic| path.starts_with(generic))
        };
        match callee {
            Target::External(path) if resolver.is_standard_path(path) && !is_generic(path) => {
                let named = resolver.external_type(path);
                // The call may be a conversion to an interface.
                if named.def().is_some() { named } else { Type::opaque().exact(true) }
            }
            Target::Missing(receiver, _) if resolver.is_self_contained(receiver) => {
                Type::opaque().exact(receiver.is_exact)
            }
            _ => Type::default(),
        }
    }

    fn is_visible(&self, def: &SymbolDef, file: &SourceFile) -> bool {
        let is_test_only = def.file.path().ends_with("_test.go")
            && !file.path().ends_with("_test.go")
            && !def.is_member();
        !is_test_only
            && (def.name().starts_with(char::is_uppercase) || def.file.folder() == file.folder())
    }

    fn suits_form(&self, def: &SymbolDef, _file: &SourceFile, form: Form) -> bool {
        match form {
            Form::Bare => !(def.is_function() && def.has(FactKind::Owner)),
            Form::Member => def.is_member() || def.name().starts_with(char::is_uppercase),
            Form::Qualified => true,
        }
    }

    fn import_names(&self, resolver: &Resolver<'_>, path: &str) -> Vec<String> {
        Vec::from_iter(
            GoModules::of(resolver.sources)
                .import_path(path)
                .map(|package| format!("{package}/file.go")),
        )
    }

    fn imported_files(
        &self,
        resolver: &Resolver<'_>,
        file: &Arc<SourceFile>,
        import: &Import,
    ) -> Option<Vec<String>> {
        match &resolver.module_of(file, import)[..] {
            [Target::Package(folder)] => {
                let listing = resolver.sources.listing(LANGUAGES);
                Some(
                    listing
                        .files_in(folder)
                        .iter()
                        .filter(|file| !file.ends_with("_test.go"))
                        .cloned()
                        .collect(),
                )
            }
            [Target::External(_)] => Some(Vec::new()),
            _ => None,
        }
    }
}

/// Returns whether a type whose methods are not all known may be an interface.
fn may_be_interface(resolver: &Resolver<'_>, of: &Type) -> bool {
    match &of.head {
        Head::External(path) if !of.is_opaque() && resolver.is_standard_path(path) => {
            path.ends_with("er") || path.ends_with("or")
        }
        _ => of.is_external() || of.is_parameter(),
    }
}

/// Returns the name that the files in a directory give their package.
fn package_name(sources: &Sources<'_>, folder: &str) -> Option<String> {
    let listing = sources.listing(LANGUAGES);
    let path = listing.files_in(folder).iter().find(|file| !file.ends_with("_test.go"))?;
    Some(sources.file_at(LANGUAGES, path)?.package().to_owned())
}

/// Finds a package by the end of its import path, if no `go.mod` accounts for it.
fn package_by_suffix(sources: &Sources<'_>, import: &str) -> Targets {
    let listing = sources.listing(LANGUAGES);
    let is_version =
        |part: &str| part.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
    let name = import.rsplit('/').find(|part| !is_version(part)).unwrap_or(import);
    let folders = listing
        .named(file_name(import))
        .iter()
        .filter(|folder| !listing.files_in(folder).is_empty());
    let shared_suffix_len = |folder: &&String| {
        let absolute = join_path(sources.root(), folder).unwrap_or_default();
        absolute
            .rsplit('/')
            .zip(import.rsplit('/'))
            .take_while(|(left, right)| left == right)
            .count()
    };
    let package = |folder: &str| Target::Package(folder.into());
    match folders
        .clone()
        .max_by_key(|folder| (shared_suffix_len(folder), import.ends_with(folder.as_str())))
    {
        Some(folder)
            if shared_suffix_len(&folder) > 1 || import.ends_with(&format!("/{folder}")) =>
        {
            vec![package(folder)]
        }
        _ if sources.root_name() == name || package_name(sources, "").as_deref() == Some(name) => {
            vec![package("")]
        }
        None => vec![Target::External(format!("module.{name}").into())],
        Some(_) => folders.map(|folder| package(folder)).chain([Target::Ambiguous]).collect(),
    }
}
