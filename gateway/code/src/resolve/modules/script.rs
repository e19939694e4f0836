//! Resolves JavaScript and TypeScript modules. No configuration file is read, so path aliases and
//! workspace packages are found by their conventional layouts.

use crate::paths::{ancestors, join_path};
use crate::resolve::family::LanguageFamily;
use crate::resolve::resolver::{Target, Targets};
use crate::resolve::source::SourceFile;
use crate::resolve::source_cache::SourceCache;

/// The extensions that are tried, in order, for a specifier that has none.
const EXTENSIONS: &[&str] = &["ts", "tsx", "js", "jsx", "mts", "mjs", "cts", "cjs", "d.ts", "vue"];
const NODE_BUILT_INS: &[&str] = &[
    "assert",
    "buffer",
    "child_process",
    "crypto",
    "fs",
    "fs/promises",
    "http",
    "https",
    "net",
    "os",
    "path",
    "stream",
    "url",
    "util",
    "zlib",
];

/// Resolves a module specifier that `source` imports.
pub(crate) fn module(cache: &SourceCache<'_>, source: &SourceFile, specifier: &str) -> Targets {
    if specifier.starts_with("node:") || NODE_BUILT_INS.contains(&specifier) {
        return vec![Target::External];
    }
    let file_in = |folder: &str, path: &str| file(cache, &join_path(folder, path)?);
    let in_ancestors = |path: &str| {
        let in_source_folder = format!("src/{path}");
        ancestors(source.folder())
            .find_map(|folder| file_in(folder, &in_source_folder).or_else(|| file_in(folder, path)))
    };
    let aliased =
        ["@/", "~/", "#/", "#", "$"].iter().find_map(|prefix| specifier.strip_prefix(prefix));
    let found = if specifier.starts_with('.') {
        file_in(source.folder(), specifier)
    } else if let Some(path) = aliased {
        in_ancestors(path)
    } else {
        // A specifier without a `/` is a package, even if a file of that name is nearby.
        let from_base_url = || in_ancestors(specifier).filter(|_| specifier.contains('/'));
        in_workspace(cache, specifier).or_else(from_base_url)
    };
    Vec::from_iter(found)
}

/// Resolves `@scope/name/subpath`, if exactly one directory called `name` has that subpath in its
/// `src`.
fn in_workspace(cache: &SourceCache<'_>, specifier: &str) -> Option<Target> {
    let unscoped =
        if specifier.starts_with('@') { specifier.split_once('/')?.1 } else { specifier };
    let (name, subpath) = unscoped.split_once('/').unwrap_or((unscoped, ""));
    let folders = cache.listing(LanguageFamily::Script).named(name).iter().map(String::as_str);
    let folders = folders.chain((cache.root_name() == name).then_some(""));
    let mut found =
        folders.filter_map(|folder| file(cache, &join_path(folder, &format!("src/{subpath}"))?));
    found.next().filter(|_| found.next().is_none())
}

/// Returns the module at the path `base`. It tries the path as written, then with each extension,
/// and then as a directory with an `index` file.
fn file(cache: &SourceCache<'_>, base: &str) -> Option<Target> {
    // A TypeScript file is imported by the name of the JavaScript file that it compiles to.
    let stem =
        [".js", ".jsx", ".mjs", ".cjs"].iter().find_map(|extension| base.strip_suffix(extension));
    let index = join_path(base, "index")?;
    let stems = [stem.unwrap_or(base), &index];
    let guesses = stems
        .iter()
        .flat_map(|stem| EXTENSIONS.iter().map(move |extension| format!("{stem}.{extension}")));
    let mut paths = [base.to_owned()].into_iter().chain(guesses);
    paths.find_map(|path| cache.at(LanguageFamily::Script, &path)).map(Target::Module)
}
