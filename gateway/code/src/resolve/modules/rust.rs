//! Rust's modules, by Cargo's usual layout.

use std::sync::Arc;

use xerj_proto::path::file_name;

use crate::paths::{ancestors, folder_of, joined};
use crate::resolve::library::Library;
use crate::resolve::resolver::{Resolver, Target, Targets, definitions, or_unknown};
use crate::resolve::source::{Def, Family, Source};

const CRATE_ROOTS: [&str; 2] = ["lib.rs", "main.rs"];
/// Each file directly in one of these is a crate.
const TARGET_FOLDERS: [&str; 4] = ["benches", "bin", "examples", "tests"];

/// What `a::b::c` stands for on a line.
pub(crate) fn path(
    resolver: &Resolver<'_>,
    source: &Arc<Source>,
    path: &str,
    line: u32,
) -> Targets {
    let mut names = path.split("::").map(str::trim);
    let head = names.next().unwrap_or_default();
    let mut targets = named(resolver, source, head, line);
    if targets.is_empty() {
        targets = resolver.in_module(source, &source.module_at(line), head);
        targets.retain(|it| !it.definition().is_some_and(Def::is_function));
    }
    if targets.is_empty() {
        targets = external_crate(resolver.library, head);
    }
    for name in names {
        let next = |it: &Target| match name {
            "super" => Vec::from_iter(parent(resolver.library, it)),
            _ => resolver.member(it, name),
        };
        targets = targets.iter().flat_map(|it| or_unknown(next(it))).collect();
    }
    or_unknown(targets)
}

pub(crate) fn free(
    resolver: &Resolver<'_>,
    source: &Arc<Source>,
    name: &str,
    line: u32,
) -> Targets {
    let mut found = named(resolver, source, name, line);
    if found.is_empty() {
        found = definitions(source.named(name).filter(|def| def.kind() == "macro"));
    }
    if found.is_empty() {
        found = resolver.in_wildcards(source, source.wildcards(), name);
    }
    if found.is_empty() { external_crate(resolver.library, name) } else { found }
}

/// The module that a keyword names.
fn named(resolver: &Resolver<'_>, source: &Arc<Source>, keyword: &str, line: u32) -> Targets {
    let here = || module_in(source, &source.module_at(line));
    match keyword {
        "self" => vec![here()],
        "super" => or_unknown(Vec::from_iter(parent(resolver.library, &here()))),
        "crate" => {
            let root = crate_root(resolver.library, source);
            or_unknown(Vec::from_iter(root.map(Target::Module)))
        }
        _ => Vec::new(),
    }
}

fn module_in(source: &Arc<Source>, container: &str) -> Target {
    let name = container.rsplit('.').next().unwrap_or_default();
    let mut modules = source.named(name).filter(|def| def.kind() == "module");
    let module = modules.find(|def| def.symbol().qualified_name() == container);
    module.map_or_else(|| Target::Module(Arc::clone(source)), Target::Definition)
}

fn is_crate_root(path: &str) -> bool {
    CRATE_ROOTS.contains(&file_name(path))
        || (TARGET_FOLDERS.contains(&file_name(folder_of(path))) && !path.contains("src/"))
        || folder_of(path).ends_with("src/bin")
}

fn crate_root(library: &Library<'_>, source: &Arc<Source>) -> Option<Arc<Source>> {
    if is_crate_root(source.path()) {
        return Some(Arc::clone(source));
    }
    ancestors(source.folder()).find_map(|folder| first_file(library, folder, &CRATE_ROOTS))
}

fn first_file(library: &Library<'_>, folder: &str, names: &[&str]) -> Option<Arc<Source>> {
    names.iter().find_map(|name| library.at(Family::Rust, &joined(folder, name)?))
}

fn parent(library: &Library<'_>, module: &Target) -> Option<Target> {
    let source = match module {
        Target::Definition(def) => return Some(module_in(&def.source, &def.symbol().container)),
        Target::Module(source) => source,
        _ => return None,
    };
    let is_folder = file_name(source.path()) == "mod.rs";
    let folder = if is_folder { folder_of(source.folder()) } else { source.folder() };
    let beside = library.at(Family::Rust, &format!("{folder}.rs"));
    let file = beside.or_else(|| first_file(library, folder, &["mod.rs", "lib.rs", "main.rs"]));
    file.map(Target::Module)
}

/// The file of `mod name;`.
pub(crate) fn file_of_module(library: &Library<'_>, module: &Def) -> Option<Arc<Source>> {
    let (source, symbol) = (&module.source, module.symbol());
    if source.family != Family::Rust || symbol.line != symbol.end_line {
        return None;
    }
    let owns_folder = is_crate_root(source.path()) || file_name(source.path()) == "mod.rs";
    let folder = if owns_folder { source.folder() } else { source.path().strip_suffix(".rs")? };
    let path = symbol.qualified_name().replace('.', "/");
    first_file(library, folder, &[&format!("{path}.rs"), &format!("{path}/mod.rs")])
}

/// A crate of the workspace, or else what every crate can name.
fn external_crate(library: &Library<'_>, name: &str) -> Targets {
    let listing = library.listing(Family::Rust);
    let root = library.corpus.folder.root.trim_end_matches('/');
    let is_named = |file: &&String| {
        let whole = format!("{root}/{file}");
        let package = whole.strip_suffix("/src/lib.rs").map(file_name);
        package.is_some_and(|package| package.replace('-', "_") == name)
    };
    let files = listing.named("lib.rs").iter().filter(is_named);
    let found: Targets =
        files.filter_map(|file| library.at(Family::Rust, file)).map(Target::Module).collect();
    let is_standard = matches!(name, "alloc" | "core" | "std" | "Box" | "String" | "Vec");
    if found.is_empty() && is_standard { vec![Target::Outside] } else { found }
}
