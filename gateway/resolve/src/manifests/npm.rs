//! Reads `package.json`, which gives a package's name, entry points, dependencies and workspaces.

use std::sync::Arc;

use globset::GlobBuilder;
use rustc_hash::FxHashMap;
use serde_json::Value;
use xerj_proto::path::{ancestors, distance, folder_of, is_within, join_path};

use super::match_star;
use crate::Sources;

/// The prefixes of the versions that refer to a directory rather than to a registry.
const LOCAL_PROTOCOLS: &[&str] = &["workspace:", "file:", "link:", "portal:"];

/// The npm packages in a folder, by their directories.
pub(crate) struct NpmPackages(FxHashMap<String, Package>);

pub(crate) struct Package {
    pub(crate) folder: String,
    pub(crate) name: String,
    /// The directory of the workspace that the package belongs to.
    workspace: Option<String>,
    manifest: Value,
}

impl NpmPackages {
    pub(crate) fn of(sources: &Sources<'_>) -> Arc<Self> {
        sources.description(|| {
            let manifests = super::read_all(sources, "package.json").into_iter();
            let packages = manifests.filter_map(|(folder, text)| {
                let manifest: Value = serde_json::from_str(&text).ok()?;
                let name = manifest["name"].as_str().unwrap_or_default().to_owned();
                Some((folder.clone(), Package { folder, name, workspace: None, manifest }))
            });
            let mut packages = Self(packages.collect());
            for (root, pattern) in packages.workspace_patterns(sources) {
                packages.add_to_workspace(&root, &pattern);
            }
            packages
        })
    }

    /// Returns each glob of a workspace's members, with the directory of that workspace.
    fn workspace_patterns(&self, sources: &Sources<'_>) -> Vec<(String, String)> {
        let mut patterns = Vec::new();
        for package in self.0.values() {
            let workspaces = &package.manifest["workspaces"];
            let listed =
                workspaces.get("packages").unwrap_or(workspaces).as_array().into_iter().flatten();
            for pattern in listed.filter_map(Value::as_str) {
                patterns.push((package.folder.clone(), pattern.to_owned()));
            }
        }
        for (root, text) in super::read_all(sources, "pnpm-workspace.yaml") {
            for item in text.lines().filter_map(|line| line.trim().strip_prefix("- ")) {
                let pattern = item.trim().trim_matches(['"', '\'']);
                patterns.push((root.clone(), pattern.to_owned()));
            }
        }
        patterns
    }

    fn add_to_workspace(&mut self, root: &str, pattern: &str) {
        let excluded = pattern.strip_prefix('!');
        let glob = join_path(root, excluded.unwrap_or(pattern))
            .and_then(|glob| GlobBuilder::new(&glob).literal_separator(true).build().ok());
        let Some(matcher) = glob.map(|glob| glob.compile_matcher()) else { return };
        for package in self.0.values_mut().filter(|package| matcher.is_match(&package.folder)) {
            package.workspace = excluded.is_none().then(|| root.to_owned());
        }
    }

    /// Iterates over the packages that contain a file, from the innermost outwards.
    pub(crate) fn around<'a>(&'a self, file: &'a str) -> impl Iterator<Item = &'a Package> {
        ancestors(folder_of(file)).filter_map(|folder| self.0.get(folder))
    }

    /// Returns the package of this name that `importer` most likely means.
    pub(crate) fn named(&self, name: &str, importer: &str) -> Option<&Package> {
        let named = self.0.values().filter(|package| package.name == name && !name.is_empty());
        named.min_by_key(|package| {
            let is_unlinked = !self.is_linked(package, importer);
            (is_unlinked, distance(&package.folder, importer), &package.folder)
        })
    }

    /// Returns whether `importer` certainly gets this package, and not one from a registry.
    pub(crate) fn is_linked(&self, package: &Package, importer: &str) -> bool {
        let mut versions =
            self.around(importer).filter_map(|dependent| dependent.version_of(&package.name));
        let is_own_package = is_within(importer, &package.folder);
        let shares_workspace =
            package.workspace.as_ref().is_some_and(|root| is_within(importer, root));
        let is_local =
            |version: &str| LOCAL_PROTOCOLS.iter().any(|protocol| version.starts_with(protocol));
        is_own_package || shares_workspace || versions.any(is_local)
    }
}

impl Package {
    fn version_of(&self, dependency: &str) -> Option<&str> {
        let kinds = ["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"];
        kinds.iter().find_map(|kind| self.manifest[kind][dependency].as_str())
    }

    /// Returns whether the package gets a dependency from a registry.
    pub(crate) fn depends_on(&self, dependency: &str) -> bool {
        self.version_of(dependency)
            .is_some_and(|version| !version.contains(':') || version.starts_with("catalog:"))
    }

    /// Returns the files that may be the entry point for a subpath, which is empty for the package
    /// itself.
    pub(crate) fn exports_for(&self, subpath: &str) -> Vec<String> {
        let exports = &self.manifest["exports"];
        if !subpath.is_empty() {
            return mapped_paths(exports, &format!("./{subpath}"));
        }
        let fields = ["source", "module", "main", "types"].map(|field| &self.manifest[field]);
        let entries = [exports.get(".").unwrap_or(exports)].into_iter().chain(fields);
        entries.flat_map(conditional_paths).map(str::to_owned).collect()
    }

    /// Returns the subpaths that are exported by name, including the empty one.
    pub(crate) fn exported_subpaths(&self) -> Vec<String> {
        let keys =
            self.manifest["exports"].as_object().into_iter().flat_map(|exports| exports.keys());
        let subpaths =
            keys.filter_map(|key| key.strip_prefix("./")).filter(|subpath| !subpath.contains('*'));
        subpaths.chain([""]).map(str::to_owned).collect()
    }

    /// Returns the files that a private specifier such as `#utils` may stand for.
    pub(crate) fn imports_for(&self, specifier: &str) -> Vec<String> {
        mapped_paths(&self.manifest["imports"], specifier)
    }
}

/// Looks a subpath up in `exports` or `imports`. The most specific pattern wins.
fn mapped_paths(patterns: &Value, subpath: &str) -> Vec<String> {
    let matches = patterns
        .as_object()
        .into_iter()
        .flatten()
        .filter_map(|(pattern, entry)| Some((match_star(pattern, subpath)?, entry)));
    let Some((matched, entry)) = matches.min_by_key(|(matched, _)| matched.len()) else {
        return Vec::new();
    };
    conditional_paths(entry).into_iter().map(|path| path.replace('*', matched)).collect()
}

/// Returns the paths of an entry point under all its conditions.
fn conditional_paths(entry: &Value) -> Vec<&str> {
    match entry {
        Value::String(path) => vec![path],
        Value::Array(alternatives) => alternatives.iter().flat_map(conditional_paths).collect(),
        Value::Object(conditions) => {
            let conditions = conditions.iter().filter(|(condition, _)| !condition.starts_with('.'));
            conditions.flat_map(|(_, entry)| conditional_paths(entry)).collect()
        }
        _ => Vec::new(),
    }
}

/// Splits `@scope/name/sub/path` after the name of the package.
pub(crate) fn split_package_name(specifier: &str) -> (&str, &str) {
    let slashes_in_name = if specifier.starts_with('@') { 1 } else { 0 };
    let slash = specifier.match_indices('/').nth(slashes_in_name);
    slash.map_or((specifier, ""), |(at, _)| (&specifier[..at], &specifier[at + 1..]))
}
