//! Reads `paths` and `baseUrl` from `tsconfig.json` and `jsconfig.json`, through `extends`.

use std::sync::Arc;

use itertools::Itertools;
use jsonc_parser::ParseOptions;
use rustc_hash::FxHashMap;
use serde_json::Value;
use xerj_proto::path::{ancestors, folder_of, join_path};

use super::match_star;
use super::npm::{NpmPackages, split_package_name};
use crate::Sources;

/// The maximum number of files that are read for one configuration. `extends` may form a cycle.
const MAX_FILES_READ: usize = 32;

/// The mappings of the configurations in each directory.
pub(crate) struct PathMappings(FxHashMap<String, Vec<Mapping>>);

#[derive(Default)]
struct Mapping {
    base_url: Option<String>,
    /// The `paths` option, with the directory of the file that sets it.
    paths: Option<(String, Value)>,
}

impl PathMappings {
    pub(crate) fn of(sources: &Sources<'_>) -> Arc<Self> {
        sources.description(|| {
            let files = sources.index.files_named("[jt]sconfig*.json").into_iter();
            let mappings = files.map(|file| {
                (folder_of(&file.path).to_owned(), read(sources, &file.path, &mut Vec::new()))
            });
            Self(mappings.into_group_map().into_iter().collect())
        })
    }

    /// Returns the paths that a specifier in `importer` may stand for, with the likeliest first.
    pub(crate) fn candidates(&self, importer: &str, specifier: &str) -> Vec<String> {
        let nearest =
            ancestors(folder_of(importer)).filter_map(|folder| self.0.get(folder)).flatten();
        nearest.flat_map(|mapping| mapping.candidates(specifier)).collect()
    }

    /// Iterates over the aliases without a `*`, each with a path that it stands for.
    pub(crate) fn exact_aliases(&self) -> impl Iterator<Item = (&str, String)> {
        let patterns = self
            .0
            .values()
            .flatten()
            .flat_map(Mapping::patterns)
            .filter(|(alias, _)| !alias.contains('*'));
        patterns.filter_map(|(alias, targets)| Some((alias, targets.into_iter().next()?))).unique()
    }
}

impl Mapping {
    /// Returns the targets of the most specific pattern that matches, and then the specifier's path
    /// from `baseUrl`.
    fn candidates(&self, specifier: &str) -> Vec<String> {
        let matches = self
            .patterns()
            .filter_map(|(pattern, targets)| Some((match_star(pattern, specifier)?, targets)));
        let mut candidates = Vec::new();
        if let Some((matched, targets)) = matches.min_by_key(|(matched, _)| matched.len()) {
            candidates.extend(targets.iter().map(|target| target.replace('*', matched)));
        }
        candidates.extend(self.base_url.as_ref().and_then(|base| join_path(base, specifier)));
        candidates
    }

    /// Iterates over the patterns in `paths`, each with its targets from the root of the folder.
    fn patterns(&self) -> impl Iterator<Item = (&str, Vec<String>)> {
        self.paths.iter().flat_map(move |(folder, paths)| {
            let base = self.base_url.as_ref().unwrap_or(folder);
            paths.as_object().into_iter().flatten().map(move |(pattern, targets)| {
                let targets = targets.as_array().into_iter().flatten().filter_map(Value::as_str);
                (pattern.as_str(), targets.filter_map(|target| join_path(base, target)).collect())
            })
        })
    }
}

/// Reads a configuration and those that it extends, except for the files in `already_read`.
fn read(sources: &Sources<'_>, path: &str, already_read: &mut Vec<String>) -> Mapping {
    if already_read.len() == MAX_FILES_READ || already_read.iter().any(|read| read == path) {
        return Mapping::default();
    }
    already_read.push(path.to_owned());
    let text = sources.index.text(path).unwrap_or_default();
    let config: Value =
        jsonc_parser::parse_to_serde_value(&text, &ParseOptions::default()).unwrap_or_default();
    let options = &config["compilerOptions"];
    let mut mapping = Mapping {
        base_url: options["baseUrl"].as_str().and_then(|base| join_path(folder_of(path), base)),
        paths: options.get("paths").map(|paths| (folder_of(path).to_owned(), paths.clone())),
    };
    let extends = &config["extends"];
    let bases = extends.as_array().map_or(std::slice::from_ref(extends), Vec::as_slice);
    // A later base overrides an earlier one, and the first value that is found is kept.
    let bases = bases.iter().rev().take(MAX_FILES_READ);
    for base in bases.filter_map(|base| locate(sources, path, base.as_str()?)) {
        let inherited = read(sources, &base, already_read);
        mapping.base_url = mapping.base_url.or(inherited.base_url);
        mapping.paths = mapping.paths.or(inherited.paths);
    }
    mapping
}

/// Returns the path of the configuration that the one at `path` extends as `written`.
fn locate(sources: &Sources<'_>, path: &str, written: &str) -> Option<String> {
    let located = if written.starts_with('.') {
        join_path(folder_of(path), written)?
    } else {
        let packages = NpmPackages::of(sources);
        let (name, inside) = split_package_name(written);
        let file = if inside.is_empty() { "tsconfig.json" } else { inside };
        join_path(&packages.named(name, path)?.folder, file)?
    };
    Some(if located.ends_with(".json") { located } else { located + ".json" })
}
