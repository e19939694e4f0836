//! Resolves Rust modules and crates, assuming Cargo's default layout.

use std::sync::Arc;

use xerj_proto::path::file_name;

use crate::paths::{ancestors, folder_of, join_path};
use crate::resolve::family::LanguageFamily;
use crate::resolve::resolver::{Resolver, Target, Targets, definitions, or_unknown};
use crate::resolve::source::{SourceFile, SymbolDef};
use crate::resolve::source_cache::SourceCache;

const CRATE_ROOTS: [&str; 2] = ["lib.rs", "main.rs"];
/// The directories in which each file is the root of its own crate.
const CRATE_ROOT_FOLDERS: [&str; 4] = ["benches", "bin", "examples", "tests"];

/// Resolves a path such as `a::b::c` that is written on `line`, to the things that it may refer to.
pub(crate) fn path(
    resolver: &Resolver<'_>,
    source: &Arc<SourceFile>,
    path: &str,
    line: u32,
) -> Targets {
    let mut names = path.split("::").map(str::trim);
    let head = names.next().unwrap_or_default();
    let mut targets = keyword_module(resolver, source, head, line);
    if targets.is_empty() {
        targets = resolver.in_module(source, &source.module_at(line), head);
        targets.retain(|target| !target.definition().is_some_and(SymbolDef::is_function));
    }
    if targets.is_empty() {
        targets = crate_named(resolver.cache, head);
    }
    for name in names {
        let next = |target: &Target| match name {
            "super" => Vec::from_iter(parent(resolver.cache, target)),
            _ => resolver.member(target, name),
        };
        targets = targets.iter().flat_map(|target| or_unknown(next(target))).collect();
    }
    or_unknown(targets)
}

/// Resolves a name that no variable, definition or `use` declaration accounts for. It is tried as a
/// path keyword, a macro, a glob import and a crate, in that order.
pub(crate) fn unbound_name(
    resolver: &Resolver<'_>,
    source: &Arc<SourceFile>,
    name: &str,
    line: u32,
) -> Targets {
    let mut found = keyword_module(resolver, source, name, line);
    if found.is_empty() {
        found = definitions(source.named(name).filter(|def| def.kind() == "macro"));
    }
    if found.is_empty() {
        found = resolver.in_wildcards(source, source.wildcards(), name);
    }
    if found.is_empty() { crate_named(resolver.cache, name) } else { found }
}

/// Resolves the keywords `self`, `super` and `crate`. The result is empty for any other word.
fn keyword_module(
    resolver: &Resolver<'_>,
    source: &Arc<SourceFile>,
    keyword: &str,
    line: u32,
) -> Targets {
    let current_module = || module_in(source, &source.module_at(line));
    match keyword {
        "self" => vec![current_module()],
        "super" => or_unknown(Vec::from_iter(parent(resolver.cache, &current_module()))),
        "crate" => {
            let root = crate_root(resolver.cache, source);
            or_unknown(Vec::from_iter(root.map(Target::Module)))
        }
        _ => Vec::new(),
    }
}

/// Returns the inline module with the dotted name `container`, or else the file's own module.
fn module_in(source: &Arc<SourceFile>, container: &str) -> Target {
    let name = container.rsplit('.').next().unwrap_or_default();
    let mut modules = source.named(name).filter(|def| def.kind() == "module");
    let module = modules.find(|def| def.symbol().qualified_name() == container);
    module.map_or_else(|| Target::Module(Arc::clone(source)), Target::Definition)
}

fn is_crate_root(path: &str) -> bool {
    CRATE_ROOTS.contains(&file_name(path))
        || (CRATE_ROOT_FOLDERS.contains(&file_name(folder_of(path))) && !path.contains("src/"))
        || folder_of(path).ends_with("src/bin")
}

fn crate_root(cache: &SourceCache<'_>, source: &Arc<SourceFile>) -> Option<Arc<SourceFile>> {
    if is_crate_root(source.path()) {
        return Some(Arc::clone(source));
    }
    ancestors(source.folder()).find_map(|folder| first_file(cache, folder, &CRATE_ROOTS))
}

/// Returns the first of `names` that exists in `folder`.
fn first_file(cache: &SourceCache<'_>, folder: &str, names: &[&str]) -> Option<Arc<SourceFile>> {
    names.iter().find_map(|name| cache.at(LanguageFamily::Rust, &join_path(folder, name)?))
}

/// Returns the parent of a module.
fn parent(cache: &SourceCache<'_>, module: &Target) -> Option<Target> {
    let source = match module {
        Target::Definition(def) => return Some(module_in(&def.source, &def.symbol().container)),
        Target::Module(source) => source,
        _ => return None,
    };
    let is_folder = file_name(source.path()) == "mod.rs";
    let folder = if is_folder { folder_of(source.folder()) } else { source.folder() };
    let sibling_file = cache.at(LanguageFamily::Rust, &format!("{folder}.rs"));
    let file = sibling_file.or_else(|| first_file(cache, folder, &["mod.rs", "lib.rs", "main.rs"]));
    file.map(Target::Module)
}

/// Returns the file that a `mod name;` declaration refers to.
pub(crate) fn file_of_module(
    cache: &SourceCache<'_>,
    module: &SymbolDef,
) -> Option<Arc<SourceFile>> {
    let source = &module.source;
    let symbol = module.symbol();
    if source.family != LanguageFamily::Rust || symbol.line != symbol.end_line {
        return None;
    }
    let owns_folder = is_crate_root(source.path()) || file_name(source.path()) == "mod.rs";
    let folder = if owns_folder { source.folder() } else { source.path().strip_suffix(".rs")? };
    let path = symbol.qualified_name().replace('.', "/");
    first_file(cache, folder, &[&format!("{path}.rs"), &format!("{path}/mod.rs")])
}

/// Resolves a crate of the workspace by name. The standard crates and common prelude types resolve
/// as external.
fn crate_named(cache: &SourceCache<'_>, name: &str) -> Targets {
    let listing = cache.listing(LanguageFamily::Rust);
    let root = cache.corpus.folder.root.trim_end_matches('/');
    let is_named = |file: &&String| {
        let absolute_path = format!("{root}/{file}");
        let package = absolute_path.strip_suffix("/src/lib.rs").map(file_name);
        package.is_some_and(|package| package.replace('-', "_") == name)
    };
    let files = listing.named("lib.rs").iter().filter(is_named);
    let found: Targets =
        files.filter_map(|file| cache.at(LanguageFamily::Rust, file)).map(Target::Module).collect();
    let is_standard = matches!(name, "alloc" | "core" | "std" | "Box" | "String" | "Vec");
    if found.is_empty() && is_standard { vec![Target::External] } else { found }
}
