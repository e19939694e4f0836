//! Finds where a folder's dependencies are installed.
//!
//! A [`Project`] asks the [`PackageManager`] of each ecosystem, which knows its layout on disk, and
//! gets [`InstalledPackage`]s. Names come from requests, and manifests come from strangers, so both
//! reach the disk only through a [`Tree`], which follows neither `..` nor symbolic links. Every
//! function here blocks.

mod cargo;
mod composer;
mod go;
mod npm;
mod python;
mod tree;

use std::path::Path;

use globset::Glob;
use itertools::Itertools;
use xerj_code::packages::Ecosystem;
use xerj_code::{Corpus, relative_path};
use xerj_format::lookup::{FileFilter, FileSelector, PathPattern};
use xerj_proto::path::{ancestors, file_name, folder_of, is_within};
use xerj_proto::{Folder, Package};

use self::tree::{Tree, child};
use crate::error::{ApiError, Result};

/// The files that mark a directory as a project, next to which dependencies may be installed.
const MANIFESTS: &str = "**/{package.json,pyproject.toml,setup.py,setup.cfg,Pipfile,\
                         requirements*.txt,Cargo.toml,go.mod,composer.json}";

/// The number of directories in which one package manager looks, taken from the top down.
const MAX_DIRECTORIES: usize = 1000;
const MAX_VERSION_BYTES: usize = 64;

/// An installed package, or a message that says why a known package cannot be searched.
pub(super) type Found = std::result::Result<InstalledPackage, String>;

/// The layout in which one ecosystem installs packages.
trait PackageManager {
    /// Returns the installations of a package or of an imported module, with the one that the file
    /// at `near` would load first.
    fn find(&self, project: &Project, name: &str, near: &str) -> Vec<Found>;

    /// Returns the names of the installed packages.
    fn installed_names(&self, project: &Project) -> Vec<String>;

    /// Returns the name to [`find`](Self::find) for a path that may lie in a package.
    fn name_in_path(&self, path: &str) -> Option<String>;
}

fn manager_of(ecosystem: Ecosystem) -> &'static dyn PackageManager {
    match ecosystem {
        Ecosystem::Npm => &npm::Npm,
        Ecosystem::Python => &python::Python,
        Ecosystem::Cargo => &cargo::Cargo,
        Ecosystem::Go => &go::Go,
        Ecosystem::Composer => &composer::Composer,
    }
}

/// Tells from its spelling alone whether a path may lie in a package.
pub(super) fn may_be_in_package(path: &str) -> bool {
    Ecosystem::ALL.into_iter().any(|ecosystem| manager_of(ecosystem).name_in_path(path).is_some())
}

/// The files of one installed dependency.
#[derive(Clone, PartialEq)]
pub(super) struct InstalledPackage {
    /// The directory to which the package's paths are relative.
    pub(super) root: String,
    /// The description for the catalogue, which has no owner yet.
    pub(super) package: Package,
    ecosystem: Ecosystem,
    /// The symbolic link by which the project reaches the package, if any.
    link: Option<String>,
}

impl InstalledPackage {
    /// Describes a package that consists of the directory `location`.
    fn new(ecosystem: Ecosystem, tree: &Tree, location: String, name: &str, version: &str) -> Self {
        let is_plausible = version.len() <= MAX_VERSION_BYTES
            && version.chars().all(|character| character.is_ascii_graphic() && character != '@');
        let package = Package {
            name: name.to_owned(),
            version: if is_plausible { version.to_owned() } else { String::new() },
            paths: vec![location.clone()],
            location,
            ..Package::default()
        };
        Self { root: tree.root.clone(), package, ecosystem, link: None }
    }

    fn in_cache(mut self) -> Self {
        self.package.is_in_cache = true;
        self
    }

    /// Returns a text that no other installation has.
    pub(super) fn identity(&self) -> String {
        self.package.prefix(&self.root)
    }

    /// Returns the value of the `package` argument that selects this version.
    pub(super) fn selector(&self) -> String {
        let Package { name, version, .. } = &self.package;
        if version.is_empty() { name.clone() } else { format!("{name}@{version}") }
    }

    /// Returns whether the version is `wanted` or starts with it, as `1.2.3` does with `1.2`.
    pub(super) fn has_version(&self, wanted: Option<&str>) -> bool {
        wanted.is_none_or(|wanted| {
            let version = self.package.version.trim_start_matches('v');
            let rest = version.strip_prefix(wanted.trim_start_matches('v'));
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '-', '+']))
        })
    }

    /// Returns whether a path, which is absolute or relative to the root, lies in the package.
    pub(super) fn holds(&self, path: &str) -> bool {
        let folder = Folder { root: self.root.clone(), ..Folder::default() };
        relative_path(path, &folder).is_some_and(|path| {
            self.package.contains(&path)
                || self.link.as_ref().is_some_and(|link| is_within(&path, link))
        })
    }
}

/// An indexed folder, as the place where packages are looked for.
pub(super) struct Project {
    tree: Tree,
    /// The paths of the indexed manifests, with the shallowest first.
    manifests: Vec<String>,
    /// Whether the node runs for one user, so that it may read that user's caches.
    is_personal: bool,
}

impl Project {
    pub(super) fn of(corpus: &Corpus, is_personal: bool) -> Result<Self> {
        let glob = Glob::new(MANIFESTS).map_err(|error| ApiError::internal(error.to_string()))?;
        let path = Some(PathPattern::Glob(glob.compile_matcher()));
        let files =
            corpus.index.files(FileSelector::All, &FileFilter { path, ..FileFilter::default() })?;
        let mut manifests: Vec<_> = files.into_iter().map(|file| file.path).collect();
        manifests.sort_by_key(|path| path.matches('/').count());
        Ok(Self { tree: Tree { root: corpus.folder.root.clone() }, manifests, is_personal })
    }

    /// Looks a package or an imported module up in one ecosystem, or in all. `near` is the path of
    /// a file that uses it, or is empty.
    pub(super) fn find(&self, ecosystem: Option<Ecosystem>, name: &str, near: &str) -> Vec<Found> {
        let is_wanted = |known: &Ecosystem| ecosystem.is_none_or(|wanted| wanted == *known);
        let ecosystems = Ecosystem::ALL.into_iter().filter(is_wanted);
        let found = ecosystems.flat_map(|known| manager_of(known).find(self, name, near));
        let identity = |found: &Found| found.as_ref().map(InstalledPackage::identity).ok();
        found.unique_by(identity).collect()
    }

    /// Returns the separate package that declares the types of an npm package.
    pub(super) fn types_of(&self, installed: &InstalledPackage) -> Option<InstalledPackage> {
        let near = installed.link.as_ref().unwrap_or(&installed.package.location);
        let name = npm::types_name(&installed.package.name);
        let name = name.filter(|_| installed.ecosystem == Ecosystem::Npm)?;
        npm::Npm.find(self, &name, near).into_iter().next()?.ok()
    }

    /// Returns the package in which a path lies. A directory without a manifest does not count as
    /// one here, since the request has not asked for a package.
    ///
    /// A path from another machine stands for the package that is installed here under the same
    /// name, and with the same version if the path has one.
    pub(super) fn package_at(&self, path: &str, is_foreign: bool) -> Option<InstalledPackage> {
        let near = self.relative(path);
        let has_manifest = |installed: &InstalledPackage| {
            installed.ecosystem != Ecosystem::Npm
                || self.tree.is_file(&child(&installed.package.location, "package.json"))
        };
        Ecosystem::ALL.into_iter().map(manager_of).find_map(|manager| {
            let found = manager.find(self, &manager.name_in_path(path)?, &near);
            let packages: Vec<_> = found.into_iter().flatten().filter(has_manifest).collect();
            let is_counterpart = |installed: &&InstalledPackage| {
                matches!(installed.ecosystem, Ecosystem::Npm | Ecosystem::Python)
                    || path.contains(&format!("/{}/", installed.package.location))
            };
            let holder = packages.iter().find(|installed| installed.holds(path));
            holder.or_else(|| packages.iter().find(is_counterpart).filter(|_| is_foreign)).cloned()
        })
    }

    pub(super) fn installed_names(&self) -> Vec<String> {
        let managers = Ecosystem::ALL.into_iter().map(manager_of);
        managers.flat_map(|manager| manager.installed_names(self)).collect()
    }

    /// Returns a path relative to the folder, or an empty string if it lies outside.
    pub(super) fn relative(&self, path: &str) -> String {
        self.tree.relative(path).unwrap_or_default()
    }

    /// Returns the directories around `near` from the innermost to the root, and then those that
    /// have a manifest whose name starts with one of `manifest_names`.
    fn directories<'a>(&'a self, near: &'a str, manifest_names: &[&str]) -> Vec<&'a str> {
        let is_wanted =
            |path: &&String| manifest_names.iter().any(|name| file_name(path).starts_with(name));
        let others = self.manifests.iter().filter(is_wanted).map(|path| folder_of(path));
        ancestors(folder_of(near)).chain(others).unique().take(MAX_DIRECTORIES).collect()
    }

    /// Returns the text of each lock file in the directories of `manifest`, with its directory. If
    /// the folder is a part of a workspace, the personal node also reads the one above it.
    fn lock_files(&self, near: &str, manifest: &str, lock_file: &str) -> Vec<(String, String)> {
        let read = |directory: &str| {
            Some((directory.to_owned(), self.tree.read(&child(directory, lock_file))?))
        };
        let mut files: Vec<_> =
            self.directories(near, &[manifest]).into_iter().filter_map(read).collect();
        if files.is_empty() && self.is_personal {
            let mut outer = Path::new(&self.tree.root).ancestors().skip(1).filter_map(Tree::at);
            files.extend(outer.find_map(|tree| Some((String::new(), tree.read(lock_file)?))));
        }
        files
    }

    /// Explains why a locked package that is not in the folder cannot be searched.
    fn not_in_cache(&self, name: &str, version: &str, fetch_command: &str) -> String {
        if self.is_personal {
            format!("{name} {version} is not downloaded; run `{fetch_command}` and ask again")
        } else {
            format!(
                "{name} {version} is not installed inside the folder, and only the personal node \
                 looks in the user's caches; ask with --folder, or vendor the dependencies"
            )
        }
    }
}
