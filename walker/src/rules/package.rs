//! Decides which files of an installed package a walk includes.
//!
//! No ignore file applies, because what a project ignores, such as `dist`, is a package's content.

use xerj_proto::Package;
use xerj_proto::path::{file_name, is_within};

use super::{DEPENDENCY_FOLDERS, Exclusion};
use crate::scopes::Scopes;

/// A source map repeats whole source files on one line, so it would match almost every search.
const SOURCE_MAP_SUFFIXES: [&str; 7] =
    [".cjs.map", ".css.map", ".cts.map", ".js.map", ".mjs.map", ".mts.map", ".ts.map"];

/// Returns the parts of `scopes` that lie within the package.
pub(crate) fn package_scopes(package: &Package, scopes: &Scopes) -> Scopes {
    let whole_paths = package.paths.iter().filter(|path| scopes.contains(path));
    let inner_scopes = scopes.paths().iter().filter(|scope| package.contains(scope));
    Scopes::new(whole_paths.chain(inner_scopes).cloned().collect())
}

/// Decides whether an entry is included. `path` is relative to the root of the walk.
pub(super) fn check_entry(package: &Package, path: &str, is_folder: bool) -> Result<(), Exclusion> {
    let name = file_name(path);
    let leads_to_package = || package.paths.iter().any(|own| is_within(own, path));
    if is_folder && DEPENDENCY_FOLDERS.contains(&name) && !leads_to_package() {
        return Err(Exclusion::built_in(name));
    }
    if !is_folder && SOURCE_MAP_SUFFIXES.iter().any(|suffix| name.ends_with(suffix)) {
        return Err(Exclusion::built_in("source maps"));
    }
    Ok(())
}
