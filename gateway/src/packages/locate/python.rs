//! Finds Python distributions in the virtual environments inside a folder.
//!
//! The distributions of an environment share one `site-packages` directory, and each lists its own
//! files in its metadata.

use std::collections::HashSet;

use itertools::Itertools;
use xerj_code::packages::Ecosystem;
use xerj_proto::path::{file_name, folder_of, is_within};

use super::tree::{Tree, child};
use super::{Found, InstalledPackage, PackageManager, Project};

const MANIFEST_NAMES: [&str; 4] = ["pyproject.toml", "setup.", "Pipfile", "requirements"];
/// An environment with one of these names is preferred to any other in the same directory.
const USUAL_NAMES: [&str; 2] = [".venv", "venv"];
const MODULE_EXTENSIONS: [&str; 2] = [".py", ".pyi"];

/// The number of directories two levels down that are checked for being an environment.
const MAX_NESTED_DIRECTORIES: usize = 2000;
/// The number of top-level files and directories of one distribution that are indexed.
const MAX_PATHS: usize = 1000;

pub(super) struct Python;

/// A distribution, as the name of its metadata directory describes it.
struct Distribution<'a> {
    site_packages: &'a str,
    metadata: String,
    name: String,
    version: String,
}

impl PackageManager for Python {
    fn find(&self, project: &Project, name: &str, near: &str) -> Vec<Found> {
        let directories = site_packages(project, near);
        directories.iter().flat_map(|directory| find_in(&project.tree, directory, name)).collect()
    }

    fn installed_names(&self, project: &Project) -> Vec<String> {
        let tree = &project.tree;
        let mut names = Vec::new();
        for directory in site_packages(project, "") {
            names.extend(distributions(tree, &directory).into_iter().map(|found| found.name));
            let entries = tree.list(&directory);
            let modules = entries.iter().map(|entry| without_extension(entry));
            names.extend(modules.filter(|name| is_public_module(name)).map(str::to_owned));
        }
        names.into_iter().unique_by(|name| normalised(name)).collect()
    }

    fn name_in_path(&self, path: &str) -> Option<String> {
        let (_, inside) = path.rsplit_once("site-packages/")?;
        let first = inside.split('/').next()?;
        Some(match parse_metadata_name(first) {
            Some((name, _)) => name.to_owned(),
            None => without_extension(inside.trim_end_matches('/')).replace('/', "."),
        })
    }
}

/// Returns the `site-packages` of each environment that is next to a manifest or at most two levels
/// below the root, as `.tox/py313` is.
fn site_packages(project: &Project, near: &str) -> Vec<String> {
    let tree = &project.tree;
    let in_directory = |directory: &str| {
        let mut inner = tree.subdirectories(directory);
        inner.sort_by_key(|path| !USUAL_NAMES.contains(&file_name(path)));
        inner
    };
    let beside_manifests =
        project.directories(near, &MANIFEST_NAMES).into_iter().flat_map(in_directory);
    let top_level = tree.subdirectories("").into_iter().filter(|name| name != "node_modules");
    let nested =
        top_level.flat_map(|directory| in_directory(&directory)).take(MAX_NESTED_DIRECTORIES);
    let is_environment = |directory: &String| {
        tree.is_file(&child(directory, "pyvenv.cfg"))
            || tree.is_directory(&child(directory, "conda-meta"))
    };
    let environments = beside_manifests.chain(nested).unique().filter(is_environment);
    let libraries = environments.flat_map(|environment| {
        let by_version =
            ["lib", "lib64"].map(|name| tree.subdirectories(&child(&environment, name)));
        by_version.into_iter().flatten().chain([child(&environment, "Lib")])
    });
    let directories = libraries.map(|library| child(&library, "site-packages"));
    directories.filter(|directory| tree.is_directory(directory)).collect()
}

/// Looks for a distribution with this name, or else for the one that provides this module.
fn find_in(tree: &Tree, site_packages: &str, name: &str) -> Vec<Found> {
    let all = distributions(tree, site_packages);
    if let Some(named) = all.iter().find(|known| normalised(&known.name) == normalised(name)) {
        return vec![named.installed(tree, named.modules(tree))];
    }
    let module = name.replace('.', "/");
    let top_name = module.split('/').next().unwrap_or_default();
    let top_paths = ["", ".py", ".pyi"].map(|extension| format!("{top_name}{extension}"));
    let exists = |path: &String| {
        let path = child(site_packages, path);
        tree.is_directory(&path) || tree.is_file(&path)
    };
    let Some(top_path) = top_paths.into_iter().find(exists).filter(|_| is_module(top_name)) else {
        return Vec::new();
    };
    // The distribution that is named after the module is tried first, to spare reading all others.
    let likely_first =
        all.iter().sorted_by_key(|known| !normalised(&known.name).contains(&normalised(top_name)));
    let mut in_namespace = Vec::new();
    for distribution in likely_first {
        let modules = distribution.modules(tree);
        if modules.iter().any(|own| is_within(&module, without_extension(own))) {
            return vec![distribution.installed(tree, modules)];
        }
        if modules.iter().any(|own| is_within(own, &top_path)) {
            in_namespace.push((distribution, modules));
        }
    }
    if in_namespace.is_empty() {
        let mut unlisted =
            InstalledPackage::new(Ecosystem::Python, tree, site_packages.to_owned(), top_name, "");
        unlisted.package.paths = vec![child(site_packages, &top_path)];
        return vec![Ok(unlisted)];
    }
    in_namespace.retain(|(_, modules)| modules.iter().any(|own| is_within(own, &module)));
    in_namespace.into_iter().map(|(found, modules)| found.installed(tree, modules)).collect()
}

fn distributions<'a>(tree: &Tree, site_packages: &'a str) -> Vec<Distribution<'a>> {
    let describe = |metadata: String| {
        let (name, version) = parse_metadata_name(&metadata)?;
        let name = name.to_owned();
        let version = version.to_owned();
        Some(Distribution { site_packages, metadata, name, version })
    };
    tree.list(site_packages).into_iter().filter_map(describe).collect()
}

/// Splits `NAME-VERSION.dist-info` or `NAME-VERSION-py3.13.egg-info`.
fn parse_metadata_name(directory: &str) -> Option<(&str, &str)> {
    let stem = directory.strip_suffix(".dist-info").or(directory.strip_suffix(".egg-info"))?;
    let starts_version =
        |offset: &usize| stem[offset + 1..].starts_with(|first: char| first.is_ascii_digit());
    let end = stem.match_indices('-').map(|(offset, _)| offset).find(starts_version);
    let (name, rest) = stem.split_at(end.unwrap_or(stem.len()));
    Some((name, rest.split('-').nth(1).unwrap_or_default()))
}

impl Distribution<'_> {
    /// Returns the files and directories that hold the distribution's modules, relative to
    /// `site-packages`. In a namespace that distributions share, only its own part is returned.
    fn modules(&self, tree: &Tree) -> Vec<String> {
        let read =
            |name: &str| tree.read(&format!("{}/{}/{name}", self.site_packages, self.metadata));
        let Some(record) = read("RECORD") else {
            let top_level = read("top_level.txt").unwrap_or_else(|| normalised(&self.name));
            let names = top_level.lines().map(str::trim).filter(|name| is_module(name));
            return names.flat_map(|name| [name.to_owned(), format!("{name}.py")]).collect();
        };
        let files = record.lines().filter_map(|line| line.split(',').next());
        // Scripts and data are recorded with paths that lead out of `site-packages`.
        let is_source = |file: &&str| {
            let stem = without_extension(file);
            stem != *file && stem.split('/').all(|name| is_module(name.trim_end_matches("-stubs")))
        };
        let sources: Vec<_> = files.filter(is_source).collect();
        let initialisers =
            sources.iter().filter(|file| without_extension(file_name(file)) == "__init__");
        let packages: HashSet<_> = initialisers.map(|file| folder_of(file)).collect();
        let outermost_package = |file: &&'_ str| {
            let mut directories = file.match_indices('/').map(|(offset, _)| &file[..offset]);
            directories.find(|directory| packages.contains(directory)).unwrap_or(file).to_owned()
        };
        sources.iter().map(outermost_package).unique().take(MAX_PATHS).collect()
    }

    fn installed(&self, tree: &Tree, modules: Vec<String>) -> Found {
        let paths = modules.iter().filter(|module| !module.starts_with("__editable__"));
        let paths = paths.map(|module| child(self.site_packages, module));
        let mut paths: Vec<_> =
            paths.filter(|path| tree.is_directory(path) || tree.is_file(path)).collect();
        if paths.is_empty() {
            return Err(format!(
                "{} has no Python source in {}; if it is installed as editable, search its own \
                 folder without `package`",
                self.name, self.site_packages
            ));
        }
        // This file holds the distribution's README.
        paths.push(format!("{}/{}/METADATA", self.site_packages, self.metadata));
        let location = self.site_packages.to_owned();
        let mut installed =
            InstalledPackage::new(Ecosystem::Python, tree, location, &self.name, &self.version);
        installed.package.paths = paths;
        Ok(installed)
    }
}

/// Returns the form in which the names of distributions are compared.
fn normalised(name: &str) -> String {
    name.to_lowercase().replace(['-', '.'], "_")
}

fn without_extension(path: &str) -> &str {
    MODULE_EXTENSIONS.iter().find_map(|extension| path.strip_suffix(extension)).unwrap_or(path)
}

fn is_module(name: &str) -> bool {
    let is_identifier =
        name.chars().all(|character| character.is_alphanumeric() || character == '_');
    is_identifier && !["", "__pycache__"].contains(&name)
}

fn is_public_module(name: &str) -> bool {
    is_module(name) && !name.starts_with('_')
}
