//! Reads `pyproject.toml`, which says where a project's packages are and what it depends on.

use std::sync::Arc;

use toml::{Table, Value};
use xerj_proto::path::{folder_of, is_within, join_path};

use crate::Sources;

/// The settings of build tools, type checkers and test runners that name a directory of packages.
const ROOT_SETTINGS: &[&[&str]] = &[
    &["setuptools", "package-dir", ""],
    &["setuptools", "packages", "find", "where"],
    &["pdm", "build", "package-dir"],
    &["maturin", "python-source"],
    &["uv", "build-backend", "module-root"],
    &["pytest", "ini_options", "pythonpath"],
    &["pyright", "extraPaths"],
    &["mypy", "mypy_path"],
];

/// The Python projects in a folder.
pub(crate) struct PythonProjects(Vec<Project>);

struct Project {
    folder: String,
    name: String,
    roots: Vec<String>,
    dependencies: Vec<String>,
}

impl PythonProjects {
    pub(crate) fn of(sources: &Sources<'_>) -> Arc<Self> {
        sources.description(|| {
            let manifests = super::read_all(sources, "pyproject.toml").into_iter();
            let projects = manifests.filter_map(|(folder, text)| {
                let manifest: Table = text.parse().ok()?;
                Some(parse(folder, &manifest.into()))
            });
            Self(projects.collect())
        })
    }

    pub(crate) fn is_source_root(&self, folder: &str) -> bool {
        self.0.iter().any(|project| project.roots.iter().any(|root| root == folder))
    }

    /// Returns whether the project of `file` gets the package `name` from outside the folder.
    pub(crate) fn depends_on(&self, file: &str, name: &str) -> bool {
        let name = normalized(name);
        let mut around = self.0.iter().filter(|project| is_within(file, &project.folder));
        let is_dependency = around.any(|project| project.dependencies.contains(&name));
        is_dependency && self.0.iter().all(|project| project.name != name)
    }
}

/// Returns the name at the start of a requirement, spelled as the package would be imported.
fn normalized(requirement: &str) -> String {
    let name = requirement
        .split(|character: char| !character.is_alphanumeric() && !"-_.".contains(character))
        .next();
    name.unwrap_or_default().to_lowercase().replace(['-', '.'], "_")
}

fn get<'v>(table: &'v Value, keys: &[&str]) -> Option<&'v Value> {
    keys.iter().try_fold(table, |table, key| table.get(key))
}

/// Returns the items of a list, or else the value itself.
fn items(value: Option<&Value>) -> &[Value] {
    value.map_or(&[], |value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice))
}

/// Iterates over the items of a setting under `[tool]`.
fn tool_setting<'v>(manifest: &'v Value, keys: &[&str]) -> std::slice::Iter<'v, Value> {
    items(manifest.get("tool").and_then(|tools| get(tools, keys))).iter()
}

fn parse(folder: String, manifest: &Value) -> Project {
    let name = get(manifest, &["project", "name"]).or(get(manifest, &["tool", "poetry", "name"]));
    Project {
        name: normalized(name.and_then(Value::as_str).unwrap_or_default()),
        roots: source_roots(&folder, manifest),
        dependencies: dependencies(manifest),
        folder,
    }
}

/// Returns the directories that may hold the packages of the project in `folder`.
fn source_roots(folder: &str, manifest: &Value) -> Vec<String> {
    let settings = ROOT_SETTINGS.iter().flat_map(|keys| tool_setting(manifest, keys));
    let configured = settings.filter_map(Value::as_str);
    let poetry = tool_setting(manifest, &["poetry", "packages"])
        .filter_map(|package| package.get("from")?.as_str());
    let hatch = tool_setting(manifest, &["hatch", "build", "targets", "wheel", "packages"])
        .filter_map(Value::as_str)
        .map(folder_of);
    let roots = configured.chain(poetry).chain(hatch).chain(["", "src"]);
    roots.filter_map(|root| join_path(folder, root)).collect()
}

fn dependencies(manifest: &Value) -> Vec<String> {
    let standard =
        items(get(manifest, &["project", "dependencies"])).iter().filter_map(Value::as_str);
    let poetry_tables =
        tool_setting(manifest, &["poetry", "dependencies"]).filter_map(Value::as_table);
    let poetry = poetry_tables.flat_map(Table::keys).map(String::as_str);
    standard.chain(poetry).map(normalized).collect()
}
