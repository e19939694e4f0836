//! Finds the Kotlin extensions that a file can call on a value.

use xerj_proto::uses::{FactKind, Import};

use crate::conversions::Fit;
use crate::languages::jvm::{Search, fit_of_receiver, is_accessible, is_extension, with_receiver};
use crate::target::{Target, Wanted};
use crate::types::Type;
use crate::{Resolver, SourceFile, SymbolDef};

/// The way in which an extension comes into scope. Those that are listed first hide the others.
#[derive(Clone, Copy, Eq, PartialEq)]
enum Origin {
    /// It is declared in a function or a class of the calling file, or in a supertype of one.
    Nested,
    /// It is declared in a class of another file, which may be an implicit receiver.
    OtherClass,
    Import,
    Package,
    Wildcard,
    Standard,
}

const ORIGINS: [Origin; 6] = [
    Origin::Nested,
    Origin::OtherClass,
    Origin::Import,
    Origin::Package,
    Origin::Wildcard,
    Origin::Standard,
];

/// Returns whether an import reads from the package or the object that declares an extension.
fn reads_from(file: &SourceFile, import: &Import, def: &SymbolDef) -> bool {
    let module = file.name(import.module);
    match def.parent() {
        Some(_) => module.trim_end_matches(".Companion") == def.namespace(),
        None => module == def.file.package(),
    }
}

/// Returns the extensions that an import names.
pub(super) fn imported(
    resolver: &Resolver<'_>,
    file: &SourceFile,
    import: &Import,
) -> Vec<SymbolDef> {
    let named = resolver.all_definitions(file.name(import.name)).into_iter();
    named.filter(|def| is_extension(def) && reads_from(file, import, def)).collect()
}

fn origin(def: &SymbolDef, file: &SourceFile) -> Option<Origin> {
    let is_imported = || file.imports_named(def.name()).any(|import| reads_from(file, import, def));
    let is_extended = |class: &SymbolDef| {
        file.facts(FactKind::Supertype).any(|fact| file.name_of(fact.object) == class.name())
    };
    match def.parent() {
        _ if def.file.is_standard() => Some(Origin::Standard),
        Some(_) if def.file.path() == file.path() => Some(Origin::Nested),
        Some(class) if is_extended(&class) => Some(Origin::Nested),
        _ if is_imported() => Some(Origin::Import),
        Some(parent) => parent.is_type().then_some(Origin::OtherClass),
        None if def.file.package() == file.package() => Some(Origin::Package),
        None => {
            file.wildcards().any(|import| reads_from(file, import, def)).then_some(Origin::Wildcard)
        }
    }
}

/// Returns the extensions of the searched name that may be in scope, whatever they extend.
pub(super) fn visible(search: &Search<'_>) -> Vec<SymbolDef> {
    let resolver = search.resolver;
    let standard = resolver.standard_library().into_iter().flat_map(|stub| stub.named(search.name));
    let is_wanted = |def: &SymbolDef| search.wanted != Wanted::Value || def.has(FactKind::Getter);
    let named = resolver.all_definitions(search.name).into_iter().chain(standard);
    named
        .filter(|def| def.file.language() == "kotlin" && is_extension(def) && is_wanted(def))
        .filter(|def| is_accessible(def, search.file) && origin(def, search.file).is_some())
        .collect()
}

/// Offers the extensions that may apply to a value of the type `receiver`.
pub(super) fn search(search: &mut Search<'_>, receiver: &Type) {
    let resolver = search.resolver;
    let visible = visible(search);
    if visible.is_empty() {
        return;
    }
    for level in ORIGINS {
        // The stub declares the functions of arrays only once, for lists.
        let receiver = &if level == Origin::Standard && receiver.is_builtin("array") {
            resolver.builtin_type("List").with_arguments(receiver.arguments.iter().cloned())
        } else {
            receiver.clone()
        };
        let mut certain = Vec::new();
        let mut doubtful = Vec::new();
        for def in visible.iter().filter(|def| origin(def, search.file) == Some(level)) {
            let target = with_receiver(def.clone(), receiver);
            match fit_of_receiver(resolver, receiver, &resolver.owner_of(def)) {
                _ if level == Origin::OtherClass && is_in_unused_object(def, search.file) => {
                    search.offer_unlikely(vec![target])
                }
                Fit::Yes(_) => certain.push(target),
                Fit::Maybe(cost) if cost < Fit::UNLIKELY => doubtful.push(target),
                Fit::Maybe(_) => search.offer_unlikely(vec![target]),
                // A smart cast that was not followed may make the extension apply.
                Fit::No
                    if fit_of_receiver(resolver, &resolver.owner_of(def), receiver) != Fit::No =>
                {
                    search.offer_unlikely(vec![target])
                }
                Fit::No => {}
            }
        }
        if level == Origin::Standard && search.has_found() {
            doubtful.clear();
        }
        let had_found = search.has_found();
        search.offer_doubtful(doubtful);
        let is_doubtful = search.has_found() && !had_found;
        if level == Origin::OtherClass {
            // The receiver may have a member of its own, unless the index has all of them.
            search.offer_possible(certain, resolver.is_open(receiver));
        } else {
            search.offer(certain);
        }
        // A member from outside the index would hide an extension, if the arguments fit it.
        let is_hidden = search.has_found()
            && !had_found
            && !search.is_done()
            && receiver.indexed_def().is_none();
        if (is_doubtful || is_hidden) && level != Origin::Standard && resolver.is_open(receiver) {
            search.add_alternative(resolver.missing(receiver, search.name));
        }
    }
}

/// Handles a member of an unknown value. If only the standard library has the name, its signature
/// still tells whether a lambda has a receiver.
pub(super) fn search_scope_functions(search: &mut Search<'_>) {
    let is_standard_only =
        search.has_arguments() && search.resolver.all_definitions(search.name).is_empty();
    if is_standard_only {
        let described = visible(search).into_iter();
        search.offer(described.map(|def| with_receiver(def, &Type::default())).collect());
    }
    search.add_fallback(Target::Unknown);
}

/// Returns whether an extension is a member of an object that `file` never names.
fn is_in_unused_object(def: &SymbolDef, file: &SourceFile) -> bool {
    let object = def.parent().filter(|parent| parent.kind() == "object");
    object.is_some_and(|object| {
        file.uses.sites.iter().all(|site| file.name_of(site.expr) != object.name())
    })
}
