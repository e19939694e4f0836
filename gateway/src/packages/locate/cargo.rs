//! Finds the crates that `Cargo.lock` lists, in a `vendor` directory or in Cargo's cache.

use std::cmp::Reverse;
use std::env;
use std::path::PathBuf;

use itertools::Itertools;
use serde::Deserialize;
use toml::{Table, Value};
use xerj_code::packages::Ecosystem;
use xerj_proto::path::file_name;

use super::tree::{Tree, child};
use super::{Found, InstalledPackage, PackageManager, Project};

/// The number of manifests that are read to find a dependency that the project has renamed.
const MAX_MANIFESTS: usize = 50;
/// How far below the top of a Git checkout a crate is looked for.
const MAX_CHECKOUT_DEPTH: usize = 3;
/// The names that every Rust file can use without a dependency.
const STANDARD_CRATES: [&str; 3] = ["alloc", "core", "std"];
/// A name that selects every crate that comes from Git. No request can spell it, because the name
/// of a package cannot start with a slash.
const ANY_GIT_CRATE: &str = "/git";

pub(super) struct Cargo;

#[derive(Default, Deserialize)]
struct LockFile {
    #[serde(default, rename = "package")]
    crates: Vec<LockedCrate>,
}

#[derive(Deserialize)]
struct LockedCrate {
    name: String,
    version: String,
    /// The registry or the Git repository. A crate of the project itself has none.
    source: Option<String>,
    /// Each is a name, followed by a version if several are locked.
    #[serde(default)]
    dependencies: Vec<String>,
}

impl PackageManager for Cargo {
    fn find(&self, project: &Project, module: &str, near: &str) -> Vec<Found> {
        let name = module.split("::").next().unwrap_or(module);
        if STANDARD_CRATES.contains(&name) {
            return Vec::new();
        }
        let lock_files = lock_files(project, near);
        let find_named = |name: &str| -> Vec<_> {
            let in_lock_file = |(directory, lock_file): &(String, LockFile)| -> Vec<_> {
                let locked = lock_file.named(name).into_iter();
                locked.map(|locked| installed(project, directory, locked)).collect()
            };
            lock_files.iter().flat_map(in_lock_file).collect()
        };
        let found = find_named(name);
        if !found.is_empty() || lock_files.is_empty() {
            return found;
        }
        original_name(project, name, near).map_or(found, |original| find_named(&original))
    }

    fn installed_names(&self, project: &Project) -> Vec<String> {
        let crates = lock_files(project, "").into_iter().flat_map(|(_, file)| file.crates);
        crates.filter(|locked| locked.source.is_some()).map(|locked| locked.name).collect()
    }

    fn name_in_path(&self, path: &str) -> Option<String> {
        let components: Vec<_> = path.split('/').collect();
        let after = |marker: &str, distance: usize| {
            components.get(components.iter().position(|name| *name == marker)? + distance).copied()
        };
        if let Some(vendored) = after("vendor", 1) {
            return Some(without_version(vendored).unwrap_or(vendored).to_owned());
        }
        let mut versioned = components.iter().filter_map(|name| without_version(name));
        // The directory of a Git checkout does not name its crates, so every crate is a candidate.
        let is_checkout = components.windows(2).any(|pair| is_checkout(pair[0], pair[1]));
        if is_checkout { Some(ANY_GIT_CRATE) } else { versioned.next_back() }.map(str::to_owned)
    }
}

impl LockFile {
    /// Returns the versions of a crate: those that the project's own crates use, and then the
    /// others, with the newest first.
    fn named(&self, name: &str) -> Vec<&LockedCrate> {
        let own_crates = self.crates.iter().filter(|locked| locked.source.is_none());
        let direct: Vec<_> = own_crates.flat_map(|own| &own.dependencies).collect();
        let is_direct = |locked: &LockedCrate| {
            let wanted = [locked.name.as_str(), locked.version.as_str()];
            direct.iter().any(|dependency| dependency.split(' ').take(2).eq(wanted))
        };
        let letters = |name: &str| name.replace(['-', '_'], "").to_lowercase();
        let wanted = letters(name);
        let is_named = |locked: &&LockedCrate| match name {
            ANY_GIT_CRATE => locked.git_commit().is_some(),
            _ => letters(&locked.name) == wanted,
        };
        let order = |locked: &&LockedCrate| {
            let numbers = locked.version.split(['.', '-', '+']).map_while(|part| part.parse().ok());
            (!is_direct(locked), Reverse(numbers.collect::<Vec<u64>>()))
        };
        self.crates.iter().filter(is_named).sorted_by_key(order).collect()
    }
}

impl LockedCrate {
    fn git_commit(&self) -> Option<&str> {
        let (_, commit) = self.source.as_ref()?.strip_prefix("git+")?.rsplit_once('#')?;
        Some(commit)
    }
}

fn lock_files(project: &Project, near: &str) -> Vec<(String, LockFile)> {
    let texts = project.lock_files(near, "Cargo.toml", "Cargo.lock").into_iter();
    texts.map(|(directory, text)| (directory, toml::from_str(&text).unwrap_or_default())).collect()
}

/// Finds the source of a crate that the lock file in `directory` lists.
fn installed(project: &Project, directory: &str, locked: &LockedCrate) -> Found {
    let LockedCrate { name, version, source, .. } = locked;
    if source.is_none() {
        return Err(format!("`{name}` is one of the project's own crates; leave out `package`"));
    }
    let versioned_name = format!("{name}-{version}");
    if !versioned_name.chars().all(|next| next.is_ascii_alphanumeric() || "-_.+".contains(next)) {
        return Err(format!(
            "Cargo.lock has an invalid entry for `{name}`; let Cargo write it again"
        ));
    }
    let at = |tree: &Tree, location| {
        InstalledPackage::new(Ecosystem::Cargo, tree, location, name, version)
    };
    let vendored = [&versioned_name, name].map(|own| child(directory, &format!("vendor/{own}")));
    let is_locked_version = |location: &String| {
        manifest_field(&project.tree, location, "version").as_ref() == Some(version)
    };
    if let Some(location) = vendored.into_iter().find(is_locked_version) {
        return Ok(at(&project.tree, location));
    }
    let cache = |path: &str| Tree::at(&cargo_home().filter(|_| project.is_personal)?.join(path));
    let cached = match locked.git_commit() {
        Some(commit) => cache("git/checkouts")
            .and_then(|checkouts| Some(at(&checkouts, in_checkout(&checkouts, commit, name)?))),
        None => cache("registry/src").and_then(|sources| {
            let registries = sources.subdirectories("").into_iter();
            let mut registries = registries.map(|name| Tree { root: child(&sources.root, &name) });
            let registry = registries.find(|registry| registry.is_directory(&versioned_name))?;
            Some(at(&registry, versioned_name.clone()))
        }),
    };
    cached
        .map(InstalledPackage::in_cache)
        .ok_or_else(|| project.not_in_cache(name, version, "cargo fetch"))
}

fn cargo_home() -> Option<PathBuf> {
    let configured = env::var_os("CARGO_HOME").filter(|home| !home.is_empty());
    configured.map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")))
}

/// Returns the directory of a crate in the checkout of a commit, which is `REPOSITORY-HASH/COMMIT`.
fn in_checkout(checkouts: &Tree, commit: &str, name: &str) -> Option<String> {
    let repositories = checkouts.subdirectories("").into_iter();
    let mut level: Vec<_> = repositories.flat_map(|path| checkouts.subdirectories(&path)).collect();
    level.retain(|checkout| commit.starts_with(file_name(checkout)));
    for _ in 0..=MAX_CHECKOUT_DEPTH {
        let is_crate =
            |path: &&String| manifest_field(checkouts, path, "name").as_deref() == Some(name);
        if let Some(directory) = level.iter().find(is_crate) {
            return Some(directory.clone());
        }
        level = level.iter().flat_map(|directory| checkouts.subdirectories(directory)).collect();
    }
    None
}

fn is_checkout(repository: &str, commit: &str) -> bool {
    let is_hex = |text: &str| text.len() >= 7 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_hex(commit) && repository.rsplit_once('-').is_some_and(|(_, hash)| is_hex(hash))
}

fn read_manifest(tree: &Tree, directory: &str) -> Option<Table> {
    tree.read(&child(directory, "Cargo.toml"))?.parse().ok()
}

fn manifest_field(tree: &Tree, directory: &str, key: &str) -> Option<String> {
    Some(read_manifest(tree, directory)?.get("package")?.get(key)?.as_str()?.to_owned())
}

/// Returns the crate that a manifest renames to `name`, as in `json = { package = "serde_json" }`.
fn original_name(project: &Project, name: &str, near: &str) -> Option<String> {
    let directories = project.directories(near, &["Cargo.toml"]).into_iter().take(MAX_MANIFESTS);
    let mut manifests = directories.filter_map(|directory| read_manifest(&project.tree, directory));
    manifests.find_map(|manifest| {
        let workspace = manifest.get("workspace").and_then(Value::as_table);
        let targets = manifest.get("target").and_then(Value::as_table).into_iter();
        let targets = targets.flat_map(Table::values).filter_map(Value::as_table);
        let sections = targets.chain(workspace).chain([&manifest]).flatten();
        let tables = sections.filter(|(key, _)| key.ends_with("dependencies"));
        let mut dependencies = tables.filter_map(|(_, table)| table.as_table()).flatten();
        dependencies.find_map(|(key, dependency)| {
            let original = dependency.get("package")?.as_str()?;
            (key.replace('-', "_") == name.replace('-', "_")).then(|| original.to_owned())
        })
    })
}

/// Returns the name in `serde_json-1.0.140`, or `None` if no full version follows it.
fn without_version(directory: &str) -> Option<&str> {
    let is_version = |text: &str| {
        let numbers = text.split(['.', '-', '+']).take(3);
        text.contains('.') && numbers.filter(|number| number.parse::<u64>().is_ok()).count() == 3
    };
    let starts_version = |offset: &usize| {
        let rest = &directory[offset + 1..];
        is_version(rest) && rest.split('.').next().is_some_and(|major| !major.contains('-'))
    };
    let end = directory.match_indices('-').map(|(offset, _)| offset).find(starts_version)?;
    Some(&directory[..end])
}
