//! Finds packages in `node_modules`, as npm, Yarn, pnpm and Bun lay it out.

use serde::Deserialize;
use xerj_code::packages::Ecosystem;
use xerj_proto::path::file_name;

use super::tree::{Tree, child};
use super::{Found, InstalledPackage, PackageManager, Project};

const NODE_MODULES: &str = "node_modules";

/// The directories of `node_modules` in which linking installers keep the real packages, each as
/// `NAME@VERSION/node_modules/NAME`.
const LINK_TARGET_STORES: [&str; 3] = [".pnpm", ".bun", ".deno"];

/// The modules of Node.js that are commonly imported without `node:`.
const BUILT_IN_MODULES: [&str; 16] = [
    "assert",
    "buffer",
    "child_process",
    "crypto",
    "events",
    "fs",
    "http",
    "https",
    "net",
    "os",
    "path",
    "readline",
    "stream",
    "url",
    "util",
    "zlib",
];

pub(super) struct Npm;

#[derive(Default, Deserialize)]
struct Manifest {
    #[serde(default)]
    version: String,
}

impl PackageManager for Npm {
    fn find(&self, project: &Project, specifier: &str, near: &str) -> Vec<Found> {
        let tree = &project.tree;
        let stores = stores(project, near);
        let find_direct = |name: &str| -> Vec<_> {
            stores.iter().filter_map(|store| installed_in(tree, store, name)).collect()
        };
        if specifier.starts_with("node:") {
            return find_direct("@types/node");
        }
        let Some(name) = package_name(specifier) else { return Vec::new() };
        let mut found = find_direct(name);
        if found.is_empty() && BUILT_IN_MODULES.contains(&name) {
            found = find_direct("@types/node");
        }
        let inner_stores = stores.iter().flat_map(|store| inner_stores(tree, store, name));
        found.extend(inner_stores.filter_map(|store| installed_in(tree, &store, name)));
        if found.is_empty()
            && let Some(types) = types_name(name)
        {
            found = find_direct(&types);
        }
        found
    }

    fn installed_names(&self, project: &Project) -> Vec<String> {
        stores(project, "").iter().flat_map(|store| names_in(&project.tree, store)).collect()
    }

    fn name_in_path(&self, path: &str) -> Option<String> {
        let (_, inside) = path.rsplit_once("node_modules/")?;
        package_name(inside).map(str::to_owned)
    }
}

/// Returns the name of the package that declares the types of another.
pub(super) fn types_name(name: &str) -> Option<String> {
    let flat_name = name.trim_start_matches('@').replace('/', "__");
    (!name.starts_with("@types/")).then(|| format!("@types/{flat_name}"))
}

/// Returns the package that a specifier such as `@art/sketch/lib` starts with. A hidden directory
/// such as `.cache` is none.
fn package_name(specifier: &str) -> Option<&str> {
    let length = if specifier.starts_with('@') { 2 } else { 1 };
    let components: Vec<_> = specifier.split('/').take(length).collect();
    let is_valid = |component: &&str| !component.is_empty() && !component.starts_with('.');
    (components.len() == length && components.iter().all(is_valid))
        .then(|| &specifier[..components.join("/").len()])
}

/// Returns the project's `node_modules` directories, with those that `near` loads from first.
fn stores(project: &Project, near: &str) -> Vec<String> {
    let directories = project.directories(near, &["package.json"]).into_iter();
    let stores = directories.map(|directory| child(directory, NODE_MODULES));
    stores.filter(|store| project.tree.is_directory(store) || project.tree.is_link(store)).collect()
}

/// Returns the directories in `store` that may hold `name` as a dependency of another package.
fn inner_stores(tree: &Tree, store: &str, name: &str) -> Vec<String> {
    let start = format!("{}@", name.replace('/', "+"));
    let versions =
        LINK_TARGET_STORES.iter().flat_map(|inner| tree.subdirectories(&child(store, inner)));
    let versions = versions.filter(|directory| file_name(directory).starts_with(&start));
    let dependents =
        tree.subdirectories(store).into_iter().flat_map(|directory| {
            match file_name(&directory).chars().next() {
                Some('@') => tree.subdirectories(&directory),
                Some('.') => Vec::new(),
                _ => vec![directory],
            }
        });
    let stores = versions.chain(dependents).map(|directory| child(&directory, NODE_MODULES));
    stores.filter(|inner| tree.is_directory(inner)).collect()
}

fn names_in(tree: &Tree, store: &str) -> Vec<String> {
    let names = tree.list(store).into_iter().filter(|name| !name.starts_with('.'));
    let with_scopes = names.flat_map(|name| {
        if !name.starts_with('@') {
            return vec![name];
        }
        tree.list(&child(store, &name)).iter().map(|scoped| child(&name, scoped)).collect()
    });
    with_scopes.collect()
}

/// Returns the package `name` in one `node_modules`. A link is followed only if it leads to a
/// package in another `node_modules` of the folder.
fn installed_in(tree: &Tree, store: &str, name: &str) -> Option<Found> {
    let leads_out = |link: &str| {
        Some(Err(format!(
            "{link} is a link that leads out of the folder, where packages are not looked for; \
             index its target as a folder"
        )))
    };
    let Some(real_store) = tree.resolve(store) else { return leads_out(store) };
    let path = child(&real_store, name);
    if !tree.is_directory(&path) && !tree.is_link(&path) {
        return None;
    }
    let Some(location) = tree.resolve(&path) else { return leads_out(&path) };
    let real_name = location.rsplit_once("node_modules/").and_then(|(outer, inside)| {
        let is_in_store = outer.is_empty() || outer.ends_with('/');
        package_name(inside).filter(|name| is_in_store && *name == inside)
    });
    let Some(real_name) = real_name.filter(|_| tree.is_directory(&location)) else {
        return Some(Err(format!(
            "`{name}` is a link to a part of the folder itself; leave out `package`, and give \
             `{location}` as the path"
        )));
    };
    let text = tree.read(&child(&location, "package.json")).unwrap_or_default();
    let manifest: Manifest =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default();
    let installed =
        InstalledPackage::new(Ecosystem::Npm, tree, location.clone(), real_name, &manifest.version);
    Some(Ok(InstalledPackage { link: (path != location).then_some(path), ..installed }))
}
