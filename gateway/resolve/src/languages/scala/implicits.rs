//! Finds the methods that extensions, implicit classes and implicit conversions add to a value.

use xerj_proto::uses::FactKind;

use super::is_scala_path;
use crate::conversions::Fit;
use crate::definition::{join_names, last_name};
use crate::languages::jvm::{Search, fit_of_receiver, is_extension, with_receiver};
use crate::types::Type;
use crate::{Resolver, SourceFile, SymbolDef};

/// Offers the extensions that may apply to a value of the type `receiver`.
pub(super) fn search(search: &mut Search<'_>, receiver: &Type) {
    let resolver = search.resolver;
    let mut in_scope = Vec::new();
    let mut elsewhere = Vec::new();
    let mut doubtful = Vec::new();
    let standard = resolver.standard_library().into_iter().flat_map(|stub| stub.named(search.name));
    for def in resolver.definitions_where(search.name, is_scala_path).into_iter().chain(standard) {
        if def.file.language() != "scala" || !is_extension(&def) {
            continue;
        }
        let target = with_receiver(def.clone(), receiver);
        match fit_of_receiver(resolver, receiver, &resolver.owner_of(&def)) {
            Fit::Yes(_) if seems_in_scope(&def, search.file) => in_scope.push(target),
            Fit::Yes(_) => elsewhere.push(target),
            Fit::Maybe(cost) if cost < Fit::UNLIKELY && !def.file.is_standard() => {
                doubtful.push(target)
            }
            // The stub does not always tell which kind of collection a method returns.
            _ if receiver.is_standard()
                && resolver.owner_of(&def).is_standard()
                && !receiver.arguments.is_empty() =>
            {
                search.offer_unlikely(vec![target])
            }
            _ => {}
        }
    }
    search.offer_doubtful(doubtful);
    // Implicit scope is not followed in full, so an extension elsewhere remains possible.
    search.offer_possible(elsewhere, resolver.is_open(receiver));
    search.offer(in_scope);
    if search.has_found()
        && !search.is_done()
        && resolver.is_open(receiver)
        && receiver.indexed_def().is_none()
    {
        search.add_alternative(resolver.missing(receiver, search.name));
    }
}

/// Returns whether `file` declares an extension, shares its package, or imports from its owner.
fn seems_in_scope(def: &SymbolDef, file: &SourceFile) -> bool {
    let owners: Vec<_> = std::iter::successors(def.parent(), SymbolDef::parent).collect();
    let is_in_package = owners.iter().all(|owner| matches!(owner.kind(), "class" | "module"));
    let package_object = owners.last().filter(|owner| owner.kind() == "module");
    let package = join_names(def.file.package(), package_object.map_or("", SymbolDef::name));
    let is_imported = file.uses.imports.iter().any(|import| {
        let module = file.name(import.module);
        let is_named = |name: &str| owners.iter().any(|owner| owner.name() == name);
        if import.is_wildcard {
            is_named(last_name(module)) || (is_in_package && module == def.file.package())
        } else {
            let name = file.name(import.name);
            name == def.name() || owners.first().is_some_and(|class| class.name() == name)
        }
    });
    def.file.is_standard()
        || def.file.path() == file.path()
        || is_imported
        || (is_in_package && file.package().starts_with(&package))
}

/// Returns whether an implicit method converts values to the class that declares `member`.
pub(super) fn is_reached_by_conversion(resolver: &Resolver<'_>, member: &SymbolDef) -> bool {
    let class = member.owner_name();
    let users = resolver.sources.files_using(class);
    let scala_files = users.iter().filter(|file| is_scala_path(&file.path));
    scala_files.filter_map(|file| resolver.sources.file(file.id)).any(|file| {
        file.facts(FactKind::Extension)
            .any(|fact| fact.object != 0 && file.name_of(fact.object) == class)
    })
}
