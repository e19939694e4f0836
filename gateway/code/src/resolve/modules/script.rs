//! The modules of JavaScript and TypeScript. No configuration is read, so aliases and the
//! packages of a workspace are found by their usual layouts.

use crate::paths::{ancestors, joined};
use crate::resolve::library::Library;
use crate::resolve::resolver::{Target, Targets};
use crate::resolve::source::{Family, Source};

const EXTENSIONS: &[&str] = &["ts", "tsx", "js", "jsx", "mts", "mjs", "cts", "cjs", "d.ts", "vue"];
const NODE_MODULES: &[&str] = &[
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

pub(crate) fn module(library: &Library<'_>, source: &Source, specifier: &str) -> Targets {
    if specifier.starts_with("node:") || NODE_MODULES.contains(&specifier) {
        return vec![Target::Outside];
    }
    let file_in = |folder: &str, path: &str| file(library, &joined(folder, path)?);
    let from_above = |path: &str| {
        let in_source_folder = format!("src/{path}");
        ancestors(source.folder())
            .find_map(|it| file_in(it, &in_source_folder).or_else(|| file_in(it, path)))
    };
    let aliased = ["@/", "~/", "#/", "#", "$"].iter().find_map(|it| specifier.strip_prefix(it));
    let found = if specifier.starts_with('.') {
        file_in(source.folder(), specifier)
    } else if let Some(path) = aliased {
        from_above(path)
    } else {
        // A single word is a package, even beside a file of its name.
        let by_base = || from_above(specifier).filter(|_| specifier.contains('/'));
        in_workspace(library, specifier).or_else(by_base)
    };
    Vec::from_iter(found)
}

/// `@scope/name/part`, if one folder called `name` has that part in its `src`.
fn in_workspace(library: &Library<'_>, specifier: &str) -> Option<Target> {
    let unscoped =
        if specifier.starts_with('@') { specifier.split_once('/')?.1 } else { specifier };
    let (name, part) = unscoped.split_once('/').unwrap_or((unscoped, ""));
    let folders = library.listing(Family::Script).named(name).iter().map(String::as_str);
    let folders = folders.chain((library.root_name() == name).then_some(""));
    let mut found = folders.filter_map(|it| file(library, &joined(it, &format!("src/{part}"))?));
    found.next().filter(|_| found.next().is_none())
}

fn file(library: &Library<'_>, base: &str) -> Option<Target> {
    // TypeScript is imported by the name of what it compiles to.
    let stem = [".js", ".jsx", ".mjs", ".cjs"].iter().find_map(|it| base.strip_suffix(it));
    let index = joined(base, "index")?;
    let stems = [stem.unwrap_or(base), &index];
    let guesses =
        stems.iter().flat_map(|stem| EXTENSIONS.iter().map(move |it| format!("{stem}.{it}")));
    let mut paths = [base.to_owned()].into_iter().chain(guesses);
    paths.find_map(|path| library.at(Family::Script, &path)).map(Target::Module)
}
