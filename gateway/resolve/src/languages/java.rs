//! Resolves Java names. Each file declares its package, so paths play no part.

use std::sync::Arc;

use xerj_proto::path::{file_name, folder_of};
use xerj_proto::uses::{FactKind, Import, Operator};

use super::{LanguageRules, Profile, files_of};
use crate::conversions::Fit;
use crate::definition::{join_names, last_name};
use crate::standard::StandardLibrary;
use crate::target::{Target, Targets, Wanted, unknown};
use crate::types::{Head, Type};
use crate::{IndexedFile, Resolver, SourceFile, SymbolDef};

const JVM_LANGUAGES: &[&str] = &["java", "groovy", "kotlin", "scala"];

/// The properties that Java, Kotlin and Scala have in common.
pub(super) const JVM_PROFILE: Profile = Profile {
    languages: JVM_LANGUAGES,
    has_overloads: true,
    inherits_overloads: true,
    has_functional_interfaces: true,
    erases_generics: true,
    root_type: Some("Object"),
    numeric_types: &["byte", "short", "char", "int", "long", "float", "double"],
    ..Profile::PLAIN
};

static STANDARD_LIBRARY: StandardLibrary =
    StandardLibrary::new("java", include_str!("../standard/java.stub"));

static PROFILE: Profile = Profile {
    name: "java",
    separates_fields_from_methods: true,
    constructor_names: &[""],
    standard_library: Some(&STANDARD_LIBRARY),
    builtin_synonyms: &[("string", "String"), ("boolean", "bool")],
    operators: &[(Operator::Element, "iterator.next")],
    ..JVM_PROFILE
};

/// Each class that boxes a primitive type, with that type.
const BOXES: &[(&str, &str)] = &[
    ("Boolean", "bool"),
    ("Byte", "byte"),
    ("Character", "char"),
    ("Double", "double"),
    ("Float", "float"),
    ("Integer", "int"),
    ("Long", "long"),
    ("Short", "short"),
];

pub(super) struct Java;

impl LanguageRules for Java {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    /// Tries explicit imports, the file's package, wildcard imports and `java.lang`, in that order.
    fn free_name(
        &self,
        resolver: &Resolver<'_>,
        file: &Arc<SourceFile>,
        name: &str,
        wanted: Wanted,
    ) -> Targets {
        let is_class_name = name.starts_with(char::is_uppercase);
        let mut found: Targets = file
            .imports_named(name)
            .flat_map(|import| self.imported(resolver, file, import, wanted))
            .collect();
        if found.is_empty() && (is_class_name || wanted != Wanted::Callable) {
            found = resolver.in_namespace(file.package(), name, wanted);
        }
        if found.is_empty() {
            found = resolver.in_wildcards(file, file.wildcards(), name, wanted);
            found.retain(|target| target.def().is_some_and(|def| !def.file.is_standard()));
        }
        match found.is_empty() {
            true if is_class_name && name.contains(char::is_lowercase) => {
                let has_other_library = file
                    .wildcards()
                    .any(|import| !resolver.is_standard_path(file.name(import.module)));
                let described = resolver.standard_name(name);
                described.unwrap_or_else(|| {
                    outside_class(resolver, if has_other_library { "" } else { "java" }, name)
                })
            }
            true if wanted != Wanted::Callable && is_package_root(file, name) => {
                vec![Target::Package(name.into())]
            }
            _ => found,
        }
    }

    fn module(&self, resolver: &Resolver<'_>, file: &Arc<SourceFile>, import: &Import) -> Targets {
        resolver.resolve_path(file.name(import.module), Wanted::Type)
    }

    fn in_package(
        &self,
        resolver: &Resolver<'_>,
        package: &str,
        name: &str,
        wanted: Wanted,
    ) -> Targets {
        in_jvm_package(resolver, package, name, wanted)
    }

    fn namespace_candidates(
        &self,
        resolver: &Resolver<'_>,
        package: &str,
        name: &str,
    ) -> Vec<SymbolDef> {
        package_candidates(resolver, package, name)
    }

    fn is_standard_root(&self, root: &str) -> bool {
        matches!(root, "java" | "javax")
    }

    fn conversion(
        &self,
        resolver: &Resolver<'_>,
        argument: &Type,
        parameter: &Type,
    ) -> Option<Fit> {
        let is_primitive = |of: &Type| BOXES.iter().any(|(_, primitive)| of.is_builtin(primitive));
        if argument.is_builtin("type") {
            return Some(resolver.fit(&resolver.builtin_type("Class"), parameter));
        }
        if is_primitive(argument) && parameter.is_standard() && parameter.name() != "Object" {
            let (class, _) = BOXES.iter().find(|(_, primitive)| argument.is_builtin(primitive))?;
            return Some(resolver.fit(&resolver.builtin_type(class), parameter).plus(Fit::BOXING));
        }
        if argument.is_standard() && is_primitive(parameter) {
            let (_, primitive) = BOXES.iter().find(|(class, _)| argument.name() == *class)?;
            return Some(resolver.fit(&Type::builtin(primitive, []), parameter).plus(Fit::BOXING));
        }
        // No class of the platform extends one from another library.
        let Head::External(path) = &parameter.head else { return None };
        let is_other_library = path.contains('.') && !resolver.is_standard_path(path);
        (is_other_library && (argument.is_standard() || argument.is_opaque())).then_some(Fit::No)
    }

    fn is_visible(&self, def: &SymbolDef, file: &SourceFile) -> bool {
        let is_other_package =
            def.has(FactKind::PackagePrivate) && def.file.package() != file.package();
        def.file.path() == file.path()
            || file.language() == "groovy"
            || !(def.has(FactKind::Private) || is_other_package)
    }

    fn imported_files(
        &self,
        resolver: &Resolver<'_>,
        file: &Arc<SourceFile>,
        import: &Import,
    ) -> Option<Vec<String>> {
        let targets = self.imported(resolver, file, import, Wanted::Any);
        files_of(&targets).filter(|_| !matches!(targets[..], [Target::Package(_)]))
    }
}

/// Returns whether `name` starts the name of a package, such as `com` in `com.shop.Cart`.
pub(super) fn is_package_root(file: &SourceFile, name: &str) -> bool {
    let imported = file.uses.imports.iter().map(|import| file.name(import.module));
    let mut known = imported.chain([file.package(), "android", "com", "java", "javax", "org"]);
    known.any(|package| package.split('.').next() == Some(name))
}

/// Resolves a member of a package. A lowercase name that nothing defines is another package.
pub(super) fn in_jvm_package(
    resolver: &Resolver<'_>,
    package: &str,
    name: &str,
    wanted: Wanted,
) -> Targets {
    let is_class_name = name.starts_with(char::is_uppercase);
    let found = if is_class_name || wanted != Wanted::Type {
        resolver.in_namespace(package, name, wanted)
    } else {
        Vec::new()
    };
    match found.is_empty() {
        true if is_class_name => outside_class(resolver, package, name),
        true => vec![Target::Package(join_names(package, name).into())],
        false => found,
    }
}

/// Returns the target for a class that its package does not have in the index. The packages of
/// Groovy files are not known, so it may still be one of their classes.
pub(super) fn outside_class(resolver: &Resolver<'_>, package: &str, name: &str) -> Targets {
    if let Some(files) = super::kotlin::files_of_class(resolver, package, name) {
        return files;
    }
    let files = resolver.sources.files_defining(name);
    let is_in_groovy = files.iter().any(|file| file.path.ends_with(".groovy"));
    // Kotlin's top-level functions form a class such as `CartKt`.
    if is_in_groovy || name.ends_with("Kt") {
        unknown()
    } else {
        resolver.external(&join_names(package, name))
    }
}

/// Returns the definitions of `name` that may be at the top level of `package`. Many classes have a
/// nested `Builder`, so a Java file is only read if its name or its directory fits.
pub(super) fn package_candidates(
    resolver: &Resolver<'_>,
    package: &str,
    name: &str,
) -> Vec<SymbolDef> {
    const FEW_FILES: usize = 4;
    let files = resolver.sources.files_defining(name);
    let may_declare = |file: &&IndexedFile| {
        let Some(stem) = file_name(&file.path).strip_suffix(".java") else { return true };
        files.len() <= FEW_FILES
            || stem == name
            || package.is_empty()
            || file_name(folder_of(&file.path)) == last_name(package)
    };
    resolver.sources.definitions_among(files.iter().filter(may_declare), JVM_LANGUAGES, name)
}
