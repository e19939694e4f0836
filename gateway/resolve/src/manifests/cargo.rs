//! Reads `Cargo.toml`, which gives the names and the roots of crates.

use std::sync::Arc;

use toml::{Table, Value};
use xerj_proto::path::{distance, folder_of, is_within, join_path};

use crate::Sources;

/// The Cargo packages and workspaces in a folder.
pub(crate) struct Crates(Vec<Manifest>);

struct Manifest {
    folder: String,
    package: String,
    /// The name by which code refers to the package's library.
    library_name: String,
    library_root: String,
    /// The root files that are given explicitly.
    targets: Vec<String>,
    dependencies: Vec<Dependency>,
}

struct Dependency {
    /// The name that code uses.
    name: String,
    package: String,
    /// Whether the dependency may be in the folder, as opposed to coming from a registry or Git.
    may_be_local: bool,
}

impl Crates {
    pub(crate) fn of(sources: &Sources<'_>) -> Arc<Self> {
        sources.description(|| {
            let manifests = super::read_all(sources, "Cargo.toml").into_iter();
            let parsed =
                manifests.filter_map(|(folder, text)| Some(parse(folder, &text.parse().ok()?)));
            Self(parsed.collect())
        })
    }

    /// Iterates over the manifests whose directories contain a file.
    fn around<'a>(&'a self, file: &'a str) -> impl Iterator<Item = &'a Manifest> {
        self.0.iter().filter(move |manifest| is_within(file, &manifest.folder))
    }

    pub(crate) fn covers(&self, file: &str) -> bool {
        self.around(file).next().is_some()
    }

    fn dependencies<'a>(
        &'a self,
        file: &'a str,
        name: &'a str,
    ) -> impl Iterator<Item = &'a Dependency> {
        self.around(file)
            .flat_map(|manifest| &manifest.dependencies)
            .filter(move |dependency| dependency.name == name)
    }

    pub(crate) fn depends_on(&self, file: &str, name: &str) -> bool {
        self.dependencies(file, name).next().is_some()
    }

    /// Returns the root file of the library that `file` knows as `name`, if it is in the folder.
    pub(crate) fn library_named(&self, name: &str, file: &str) -> Option<&str> {
        let dependencies: Vec<_> = self.dependencies(file, name).collect();
        let is_local = dependencies.is_empty()
            || dependencies.iter().any(|dependency| dependency.may_be_local);
        if !is_local {
            return None;
        }
        let is_named = |manifest: &&Manifest| {
            manifest.library_name == name
                || dependencies.iter().any(|dependency| dependency.package == manifest.package)
        };
        let named = self.0.iter().filter(is_named);
        let nearest = named.min_by_key(|manifest| distance(&manifest.folder, file));
        nearest.map(|manifest| manifest.library_root.as_str())
    }

    pub(crate) fn name_of_library(&self, root: &str) -> Option<&str> {
        self.0
            .iter()
            .find(|manifest| manifest.library_root == root)
            .map(|manifest| manifest.library_name.as_str())
    }

    pub(crate) fn is_target(&self, file: &str) -> bool {
        self.0.iter().flat_map(|manifest| &manifest.targets).any(|target| target == file)
    }

    pub(crate) fn targets_in<'a>(&'a self, folder: &'a str) -> impl Iterator<Item = &'a str> {
        self.0
            .iter()
            .flat_map(|manifest| &manifest.targets)
            .map(String::as_str)
            .filter(move |target| folder_of(target) == folder)
    }
}

fn parse(folder: String, manifest: &Table) -> Manifest {
    let text = |table: &str, key: &str| manifest.get(table)?.get(key)?.as_str();
    let package = text("package", "name").unwrap_or_default().to_owned();
    let library_name = text("lib", "name").unwrap_or(&package).replace('-', "_");
    let library_path = text("lib", "path");
    let library_root = join_path(&folder, library_path.unwrap_or("src/lib.rs")).unwrap_or_default();
    let target_paths = target_paths(manifest).chain(library_path);
    let targets = target_paths.filter_map(|path| join_path(&folder, path)).collect();
    let dependencies = parse_dependencies(manifest);
    Manifest { folder, package, library_name, library_root, targets, dependencies }
}

/// Iterates over the explicit paths of the targets other than the library.
fn target_paths(manifest: &Table) -> impl Iterator<Item = &str> {
    let kinds = ["bin", "test", "example", "bench"].into_iter();
    let targets = kinds.filter_map(|kind| manifest.get(kind)?.as_array()).flatten();
    targets.filter_map(|target| target.get("path")?.as_str())
}

/// Returns the dependencies of the package, of its platforms and of its workspace, and the patches.
fn parse_dependencies(manifest: &Table) -> Vec<Dependency> {
    const KINDS: [&str; 3] = ["dependencies", "dev-dependencies", "build-dependencies"];
    let table = |key: &str| manifest.get(key).and_then(Value::as_table);
    let tables_in =
        |key: &str| table(key).into_iter().flat_map(Table::values).filter_map(Value::as_table);
    let sections = tables_in("target").chain(table("workspace")).chain([manifest]);
    let tables =
        sections.flat_map(|section| KINDS.iter().filter_map(|kind| section.get(*kind)?.as_table()));
    let entries = tables.chain(tables_in("patch")).flatten();
    let dependencies = entries.map(|(name, source)| Dependency {
        name: name.replace('-', "_"),
        package: source.get("package").and_then(Value::as_str).unwrap_or(name).to_owned(),
        may_be_local: source.get("path").is_some(),
    });
    dependencies.collect()
}
