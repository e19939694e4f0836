//! Finds the modules that `go.mod` requires, in a `vendor` directory or in Go's module cache.

use std::cmp::Reverse;
use std::env;
use std::path::PathBuf;

use itertools::Itertools;
use xerj_code::packages::Ecosystem;
use xerj_proto::path::is_within;

use super::tree::{Tree, child};
use super::{Found, InstalledPackage, PackageManager, Project};

pub(super) struct Go;

/// A module path and a version, which is empty for a directory or for all versions.
#[derive(Clone, Copy)]
struct Module<'a> {
    path: &'a str,
    version: &'a str,
}

/// The directives of a `go.mod` that decide which modules are used.
#[derive(Default)]
struct ModuleFile<'a> {
    required: Vec<Module<'a>>,
    replacements: Vec<(Module<'a>, Module<'a>)>,
}

impl PackageManager for Go {
    fn find(&self, project: &Project, name: &str, near: &str) -> Vec<Found> {
        // A file imports a short name such as `errors` from the standard library.
        let accepts_short_name = !near.ends_with(".go");
        let mut found = Vec::new();
        for (directory, text) in project.lock_files(near, "go.mod", "go.mod") {
            let file = ModuleFile::parse(&text);
            let is_named = |module: &&Module<'_>| {
                is_within(name, module.path)
                    || is_within(name, file.source_of(**module).path)
                    || (accepts_short_name && has_short_name(module.path, name))
            };
            let named = file.required.iter().filter(is_named);
            // An import path belongs to the longest module path that it starts with.
            let named = named.sorted_by_key(|module| {
                Reverse(if is_within(name, module.path) { module.path.len() } else { 0 })
            });
            let count = if name.contains('/') { 1 } else { usize::MAX };
            let locate = |module: &Module<'_>| {
                installed(project, &directory, *module, file.source_of(*module))
            };
            found.extend(named.take(count).map(locate));
        }
        found
    }

    fn installed_names(&self, project: &Project) -> Vec<String> {
        let paths = |(_, text): (String, String)| -> Vec<_> {
            ModuleFile::parse(&text).required.iter().map(|module| module.path.to_owned()).collect()
        };
        project.lock_files("", "go.mod", "go.mod").into_iter().flat_map(paths).collect()
    }

    fn name_in_path(&self, path: &str) -> Option<String> {
        let Some((module, _)) = path.split_once("@v") else {
            return path.split_once("vendor/").map(|(_, import_path)| import_path.to_owned());
        };
        // The path may come from another machine, whose cache is elsewhere.
        let module = module.rsplit("pkg/mod/").next().unwrap_or(module);
        let cache = module_cache().map(|cache| cache.root + "/").unwrap_or_default();
        Some(unescape(module.strip_prefix(&cache).unwrap_or(module)))
    }
}

impl<'a> ModuleFile<'a> {
    fn parse(text: &'a str) -> Self {
        let mut file = Self::default();
        let mut block = None;
        for line in text.lines() {
            let code = line.split("//").next().unwrap_or(line);
            let words = code.split_whitespace().map(|word| word.trim_matches(['"', '`']));
            let words: Vec<_> = block.into_iter().chain(words).collect();
            let module = |words: &[&'a str]| {
                Some(Module { path: words.first()?, version: words.get(1).unwrap_or(&"") })
            };
            match &words[..] {
                [directive, "("] => block = Some(*directive),
                [_, ")"] => block = None,
                ["require", required @ ..] => file.required.extend(module(required)),
                ["replace", sides @ ..] => {
                    let mut sides = sides.split(|word| *word == "=>").map(module);
                    file.replacements.extend(sides.next().flatten().zip(sides.next().flatten()));
                }
                _ => {}
            }
        }
        file
    }

    /// Returns the module or the directory that supplies a required module.
    fn source_of(&self, required: Module<'a>) -> Module<'a> {
        let applicable = self.replacements.iter().filter(|(replaced, _)| {
            replaced.path == required.path && ["", required.version].contains(&replaced.version)
        });
        let most_specific = applicable.max_by_key(|(replaced, _)| replaced.version.len());
        most_specific.map_or(required, |(_, replacement)| *replacement)
    }
}

/// Returns whether `name` is the end of a module path, or the name that code usually has for it, as
/// `yaml` is for `gopkg.in/yaml.v3` and `redis` for `github.com/redis/go-redis/v9`.
fn has_short_name(path: &str, name: &str) -> bool {
    let unversioned = match path.rsplit_once(['/', '.']) {
        Some((start, end))
            if end.strip_prefix('v').is_some_and(|major| major.parse::<u32>().is_ok()) =>
        {
            start
        }
        _ => path,
    };
    let ends = [format!("/{name}"), format!("/go-{name}"), format!("/{name}-go")];
    ends.iter().any(|end| path.ends_with(end) || unversioned.ends_with(end))
}

fn installed(
    project: &Project,
    directory: &str,
    required: Module<'_>,
    source: Module<'_>,
) -> Found {
    let at = |tree: &Tree, location| {
        InstalledPackage::new(Ecosystem::Go, tree, location, required.path, source.version)
    };
    let vendored = child(directory, &format!("vendor/{}", required.path));
    if project.tree.is_directory(&vendored) {
        return Ok(at(&project.tree, vendored));
    }
    if source.version.is_empty() {
        return Err(format!(
            "go.mod replaces {} with the directory {}; search that as a folder, without `package`",
            required.path, source.path
        ));
    }
    let location = escape(&format!("{}@{}", source.path, source.version));
    // The cache also has directories that are no modules, such as `cache/download/NAME/@v`.
    let is_module = !source.path.starts_with("cache/") && !source.version.contains('/');
    let cache = module_cache()
        .filter(|cache| project.is_personal && is_module && cache.is_directory(&location));
    let missing = || project.not_in_cache(source.path, source.version, "go mod download");
    Ok(at(&cache.ok_or_else(missing)?, location).in_cache())
}

fn module_cache() -> Option<Tree> {
    let in_go_path = || {
        let first = setting("GOPATH").and_then(|paths| env::split_paths(&paths).next());
        Some(first.or_else(|| Some(env::home_dir()?.join("go")))?.join("pkg/mod"))
    };
    Tree::at(&setting("GOMODCACHE").map(PathBuf::from).or_else(in_go_path)?)
}

/// Returns one of Go's settings, from the environment or from the file that `go env -w` writes.
fn setting(name: &str) -> Option<String> {
    let from_file = || {
        let in_home =
            if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" };
        let configured = env::var_os("XDG_CONFIG_HOME").map(PathBuf::from);
        let directory = configured.or_else(|| Some(env::home_dir()?.join(in_home)))?;
        let text = std::fs::read_to_string(directory.join("go/env")).ok()?;
        text.lines().find_map(|line| Some(line.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
    };
    env::var(name).ok().filter(|value| !value.is_empty()).or_else(from_file)
}

/// Spells a path as the cache does, with `!` and a small letter for each capital.
fn escape(path: &str) -> String {
    let letters = path.chars().flat_map(|letter| {
        letter.is_ascii_uppercase().then_some('!').into_iter().chain([letter.to_ascii_lowercase()])
    });
    letters.collect()
}

fn unescape(path: &str) -> String {
    let previous = std::iter::once(' ').chain(path.chars());
    let letters = previous.zip(path.chars()).filter(|(_, letter)| *letter != '!');
    letters
        .map(
            |(previous, letter)| if previous == '!' { letter.to_ascii_uppercase() } else { letter },
        )
        .collect()
}
