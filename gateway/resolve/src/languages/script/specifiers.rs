//! Finds the file that a module specifier refers to.
//!
//! Node's algorithm ends in `node_modules` and in build output, and neither is indexed. A package
//! of the workspace is therefore found by its name, and its entry point is mapped back to its
//! source.

use xerj_proto::path::{ancestors, folder_of, join_path};

use super::LANGUAGES;
use crate::manifests::npm::{NpmPackages, Package, split_package_name};
use crate::manifests::tsconfig::PathMappings;
use crate::target::{Target, Targets};
use crate::{SourceFile, Sources};

/// The extensions that are tried, in order, for a specifier that has none.
const EXTENSIONS: &[&str] =
    &["ts", "tsx", "js", "jsx", "mts", "mjs", "cts", "cjs", "d.ts", "vue", "svelte"];
const OUTPUT_FOLDERS: &[&str] = &["build", "cjs", "dist", "es", "esm", "lib", "out", "types"];
const NODE_BUILT_INS: &str = "\
    assert async_hooks buffer child_process cluster crypto dns events fs http http2 https module \
    net os path perf_hooks process querystring readline stream timers tls tty url util v8 vm \
    worker_threads zlib";

/// Resolves a specifier that `importer` imports. The result is empty if nothing is known about it.
pub(super) fn resolve(sources: &Sources<'_>, importer: &SourceFile, specifier: &str) -> Targets {
    let specifier = specifier.split('?').next().unwrap_or(specifier);
    let in_folder = |folder: &str, path: &str| module_at(sources, &join_path(folder, path)?);
    if specifier.starts_with('.') {
        return Vec::from_iter(in_folder(importer.folder(), specifier));
    }
    let mapped = PathMappings::of(sources).candidates(importer.path(), specifier);
    if let Some(module) = mapped.iter().find_map(|path| module_at(sources, path)) {
        return vec![module];
    }
    let packages = NpmPackages::of(sources);
    let private = packages
        .around(importer.path())
        .next()
        .and_then(|own| entry_point(sources, own, own.imports_for(specifier)));
    if let Some(module) = private {
        return vec![module];
    }
    let (name, subpath) = split_package_name(specifier);
    let external = || vec![Target::External(name.replace('.', "_").into())];
    if specifier.starts_with("node:")
        || NODE_BUILT_INS.split(' ').any(|built_in| built_in == name)
            && packages.named(name, importer.path()).is_none()
    {
        return external();
    }
    if let Some(package) = packages.named(name, importer.path()) {
        let module = exported_module(sources, package, subpath);
        let is_linked = packages.is_linked(package, importer.path());
        return module
            .into_iter()
            .flat_map(|module| [Some(module), (!is_linked).then_some(Target::Ambiguous)])
            .flatten()
            .collect();
    }
    if packages.around(importer.path()).any(|package| package.depends_on(name)) {
        return external();
    }
    // A bundler's configuration is a program, so its aliases are guessed from their usual forms.
    let aliased =
        ["@/", "~/", "#/", "#", "$"].iter().find_map(|prefix| specifier.strip_prefix(prefix));
    let path = aliased.or(specifier.contains('/').then_some(specifier));
    let found = path.and_then(|path| {
        ancestors(importer.folder()).find_map(|folder| {
            in_folder(folder, &format!("src/{path}")).or_else(|| in_folder(folder, path))
        })
    });
    Vec::from_iter(found)
}

/// Returns the last components of the specifiers that name the file at `path` by its package or by
/// an alias.
pub(super) fn names_for(sources: &Sources<'_>, path: &str) -> Vec<String> {
    let is_file = |module: Option<Target>| match module {
        Some(Target::Module(file)) => file.path() == path,
        _ => false,
    };
    let mut names = Vec::new();
    let packages = NpmPackages::of(sources);
    if let Some(package) = packages.around(path).next() {
        let subpaths = package
            .exported_subpaths()
            .into_iter()
            .filter(|subpath| is_file(exported_module(sources, package, subpath)));
        names.extend(
            subpaths.map(|subpath| if subpath.is_empty() { package.name.clone() } else { subpath }),
        );
    }
    let mappings = PathMappings::of(sources);
    names.extend(
        mappings
            .exact_aliases()
            .filter(|(_, target)| is_file(module_at(sources, target)))
            .map(|(alias, _)| alias.to_owned()),
    );
    names
}

fn exported_module(sources: &Sources<'_>, package: &Package, subpath: &str) -> Option<Target> {
    let conventional = [format!("src/{subpath}"), subpath.to_owned()];
    entry_point(
        sources,
        package,
        package.exports_for(subpath).into_iter().chain(conventional).collect(),
    )
}

/// Returns the source of the first of a package's entry points that can be found.
fn entry_point(sources: &Sources<'_>, package: &Package, paths: Vec<String>) -> Option<Target> {
    let in_package = |path: &str| module_at(sources, &join_path(&package.folder, path)?);
    paths.iter().find_map(|path| {
        let components: Vec<_> = path.trim_start_matches("./").split('/').collect();
        let output_count =
            components.iter().take_while(|component| OUTPUT_FOLDERS.contains(component)).count();
        let mut sources =
            (1..=output_count).map(|skipped| format!("src/{}", components[skipped..].join("/")));
        sources.find_map(|source| in_package(&source)).or_else(|| in_package(path))
    })
}

/// Returns the module at the path `base`. It tries the path as written, then with each extension,
/// and then as a directory with an `index` file.
fn module_at(sources: &Sources<'_>, base: &str) -> Option<Target> {
    // A TypeScript file is imported by the name of the file that it compiles to.
    let compiled = [".d.ts", ".d.mts", ".d.cts", ".js", ".jsx", ".mjs", ".cjs"];
    let stem = compiled.iter().find_map(|extension| base.strip_suffix(extension)).unwrap_or(base);
    let index = join_path(base, "index")?;
    let stems = [stem, &index];
    let guesses = stems
        .iter()
        .flat_map(|stem| EXTENSIONS.iter().map(move |extension| format!("{stem}.{extension}")));
    let listing = sources.listing(LANGUAGES);
    listing.has_folder(folder_of(base)).then_some(())?;
    let id = [base.to_owned()].into_iter().chain(guesses).find_map(|path| listing.id(&path))?;
    sources.file(id).map(Target::Module)
}
