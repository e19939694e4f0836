//! Walks a folder depth-first in the manifest's order, so that the two can be compared as streams.

use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use xerj_proto::path::{file_name, unescape};
use xerj_proto::{Folder, Options};

use crate::error::PassError;
use crate::listing::{DirectoryListing, EntryLookup};
use crate::rules::{
    Exclusion, GitCache, Rules, UntrackedPolicy, check_not_secret_store, external_sources,
    package_scopes,
};
use crate::scopes::Scopes;

/// An event that a walk reports for a path.
pub(crate) enum WalkEvent<'a> {
    /// The path is a directory that is about to be listed.
    Folder,
    /// The path is a regular file that the rules include.
    File(&'a Metadata),
    /// A change to the given file also changes the path. The file is the target of a symbolic link
    /// or one of Git's own files, so the walk may never list it. This event is not in walk order.
    DependsOn(&'a Path),
    /// The path cannot be read, so nothing under it may be removed from the index.
    Unreadable(&'a io::Error),
    /// The path is excluded by a rule.
    LeftOut(&'a Exclusion),
}

/// The device and inode numbers of a directory, which distinguish it from one that replaces it.
pub(crate) type DirectoryId = (u64, u64);

/// Returns the id of `root`, or an error for the user if it is not a directory that can be listed.
pub(crate) fn root_directory_id(root: &str) -> Result<DirectoryId, PassError> {
    // The path contained no symbolic link when it was first indexed. A link that was added later
    // could lead anywhere.
    if let Some(real) = fs::canonicalize(root).ok().filter(|real| real != Path::new(root)) {
        return Err(PassError::Failed(format!(
            "the folder {root} is now reached through a link; nothing was removed from its index, \
             so put it back, or index {} with --fresh",
            real.display()
        )));
    }
    let metadata = fs::read_dir(root).and_then(|_| fs::metadata(root));
    metadata.map(|metadata| directory_id(&metadata)).map_err(|error| unreadable_root(root, &error))
}

fn directory_id(metadata: &Metadata) -> DirectoryId {
    (metadata.dev(), metadata.ino())
}

fn unreadable_root(root: &str, error: &io::Error) -> PassError {
    PassError::Failed(format!(
        "cannot read the folder {root}: {error}; nothing was removed from its index, so mount it \
         or fix its permissions, and run again"
    ))
}

/// Calls `visit` for each path within `scopes`. The paths are relative to the folder's root.
pub(crate) fn walk(
    folder: &Folder,
    git: &GitCache,
    scopes: &Scopes,
    visit: &mut dyn FnMut(&str, WalkEvent<'_>) -> Result<(), PassError>,
) -> Result<(), PassError> {
    let root = Path::new(&folder.root);
    let options = &folder.options.clone().unwrap_or_default();
    let ancestors = vec![root_directory_id(&folder.root)?];
    let rules =
        Rules::new(root, options, git).map_err(|error| PassError::Failed(error.to_string()))?;
    let in_package = folder.package().map(|package| package_scopes(package, scopes));
    if in_package.as_ref().is_some_and(|scopes| scopes.paths().is_empty()) {
        return Ok(());
    }
    let scopes = in_package.as_ref().unwrap_or(scopes);
    let mut walk = Walk { options, rules, ancestors, visit };
    walk.walk_directory(root, "", UntrackedPolicy::default(), scopes.paths())
}

/// Walks like [`walk`], but stops as soon as `visit` returns false.
pub(crate) fn walk_until(
    folder: &Folder,
    git: &GitCache,
    scopes: &Scopes,
    visit: &mut dyn FnMut(&str, WalkEvent<'_>) -> bool,
) -> Result<(), PassError> {
    let mut visit_or_stop = |path: &str, event: WalkEvent<'_>| {
        visit(path, event).then_some(()).ok_or(PassError::Superseded)
    };
    match walk(folder, git, scopes, &mut visit_or_stop) {
        Err(PassError::Superseded) => Ok(()),
        outcome => outcome,
    }
}

struct Walk<'a> {
    options: &'a Options,
    rules: Rules<'a>,
    /// The enclosing directories, which are used to detect loops of symbolic links.
    ancestors: Vec<DirectoryId>,
    visit: &'a mut dyn FnMut(&str, WalkEvent<'_>) -> Result<(), PassError>,
}

impl Walk<'_> {
    /// Walks a directory. `scopes` are the scopes within `path`. An empty list, or `path` itself,
    /// selects the whole directory.
    fn walk_directory(
        &mut self,
        on_disk: &Path,
        path: &str,
        policy: UntrackedPolicy,
        scopes: &[String],
    ) -> Result<(), PassError> {
        let mut listing = None;
        if scopes.first().is_none_or(|scope| scope == path) {
            (self.visit)(path, WalkEvent::Folder)?;
            match DirectoryListing::read(on_disk) {
                Ok(entries) => listing = Some(entries),
                Err(error) => return self.report_unreadable(on_disk, path, &error),
            }
        }
        let contains = |name: &str| match &listing {
            Some(listing) => listing.contains(name),
            None => on_disk.join(name).symlink_metadata().is_ok(),
        };
        let policy = match self.rules.check_contents(on_disk, policy, contains) {
            Ok(policy) => policy,
            Err(exclusion) => return (self.visit)(path, WalkEvent::LeftOut(&exclusion)),
        };
        // Rule files are reported before they are read, so that a watch misses no change to them.
        if listing.is_some() {
            for source in external_sources(on_disk, contains) {
                (self.visit)(&join(path, source.entry), WalkEvent::DependsOn(&source.file))?;
            }
        }
        if let Err(error) = self.rules.enter(on_disk, policy, contains) {
            return self.report_unreadable(on_disk, path, &error);
        }

        if let Some(listing) = listing {
            for (name, entry) in listing.entries() {
                self.walk_entry(&entry.path(), &join(path, name), entry.metadata(), &[])?;
            }
        } else {
            let lookup = EntryLookup::new(on_disk);
            let child = |scope| child_towards(path, scope);
            let have_same_child = |left: &String, right: &String| {
                child_towards(path, left) == child_towards(path, right)
            };
            for scopes in scopes.chunk_by(have_same_child) {
                let name = child(&scopes[0]);
                let entry = on_disk.join(unescape(name));
                self.walk_entry(&entry, &join(path, name), lookup.metadata(name), scopes)?;
            }
        }
        self.rules.leave();
        Ok(())
    }

    /// Applies the rules to one directory entry, and reports it or descends into it.
    fn walk_entry(
        &mut self,
        on_disk: &Path,
        path: &str,
        metadata: io::Result<Metadata>,
        scopes: &[String],
    ) -> Result<(), PassError> {
        if metadata.as_ref().is_err_and(is_not_found) {
            return Ok(());
        }
        let is_link = metadata.as_ref().is_ok_and(Metadata::is_symlink);
        let follows_link = is_link && self.options.follow_symlinks;
        let metadata = if follows_link { fs::metadata(on_disk) } else { metadata };
        let is_folder = metadata.as_ref().is_ok_and(Metadata::is_dir);
        let policy = match self.rules.check_entry(on_disk, file_name(path), is_folder) {
            Ok(policy) => policy,
            Err(exclusion) => return (self.visit)(path, WalkEvent::LeftOut(&exclusion)),
        };
        if follows_link
            && !is_folder
            && let Ok(target) = on_disk.canonicalize()
        {
            if let Err(exclusion) = check_not_secret_store(&target) {
                return (self.visit)(path, WalkEvent::LeftOut(&exclusion));
            }
            (self.visit)(path, WalkEvent::DependsOn(&target))?;
        }
        match metadata {
            Err(_) if follows_link => self.report_excluded(path, "broken links"),
            Err(error) => self.report_unreadable(on_disk, path, &error),
            Ok(metadata) if metadata.is_symlink() => {
                self.report_excluded(path, "links (--follow-symlinks follows them)")
            }
            Ok(metadata) if metadata.is_dir() => {
                if self.ancestors.contains(&directory_id(&metadata)) {
                    return self.report_excluded(path, "link loops");
                }
                self.ancestors.push(directory_id(&metadata));
                self.walk_directory(on_disk, path, policy, scopes)?;
                self.ancestors.pop();
                Ok(())
            }
            // A scope below a file refers to a directory that this file has replaced.
            Ok(_) if scopes.first().is_some_and(|scope| scope != path) => Ok(()),
            Ok(metadata) if metadata.is_file() => (self.visit)(path, WalkEvent::File(&metadata)),
            Ok(_) => self.report_excluded(path, "special files"),
        }
    }

    fn report_excluded(&mut self, path: &str, label: &str) -> Result<(), PassError> {
        (self.visit)(path, WalkEvent::LeftOut(&Exclusion::built_in(label)))
    }

    fn report_unreadable(
        &mut self,
        on_disk: &Path,
        path: &str,
        error: &io::Error,
    ) -> Result<(), PassError> {
        if path.is_empty() {
            Err(unreadable_root(&on_disk.to_string_lossy(), error))
        } else if is_not_found(error) {
            Ok(())
        } else {
            (self.visit)(path, WalkEvent::Unreadable(error))
        }
    }
}

fn is_not_found(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

/// Returns the name of the entry of `folder` that leads to `scope`.
fn child_towards<'a>(folder: &str, scope: &'a str) -> &'a str {
    let below = scope[folder.len()..].trim_start_matches('/');
    below.split('/').next().unwrap_or(below)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tree(files: &[(&str, &str)]) -> tempfile::TempDir {
        let root = tempfile::tempdir().unwrap();
        for (path, text) in files {
            let path = root.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        root
    }

    /// Walks `root`, and returns each included file as its path and each excluded one as `path <-
    /// rule`.
    fn walk_lines(root: &Path, options: Options, scopes: &[&str]) -> Vec<String> {
        let root = root.to_str().unwrap().to_owned();
        let folder = Folder { root, options: Some(options), ..Folder::default() };
        let scopes = Scopes::new(scopes.iter().map(|scope| scope.to_string()).collect());
        let mut lines = Vec::new();
        let mut record = |path: &str, event: WalkEvent<'_>| {
            match event {
                WalkEvent::File(_) => lines.push(path.to_owned()),
                WalkEvent::LeftOut(Exclusion { label, .. }) if !label.starts_with("hidden") => {
                    lines.push(format!("{path} <- {}", label.split(" (").next().unwrap()));
                }
                _ => {}
            }
            Ok(())
        };
        walk(&folder, &GitCache::default(), &scopes, &mut record).unwrap();
        lines
    }

    #[test]
    fn each_rule_is_named() {
        let root = tree(&[
            (".env.local", ""),
            (".git/info/exclude", "scratch\n"),
            (".gitignore", "\u{feff}*.log\r\n!keep.log\r\n"),
            (".xerjignore", "!wanted.log\ngen/\n"),
            ("a.log", ""),
            ("build/plan.go", ""),
            ("gen/x", ""),
            ("inner/.git/HEAD", ""),
            ("inner/b.log", ""),
            ("keep.log", ""),
            ("node_modules/x", ""),
            ("scratch", ""),
            ("target/CACHEDIR.TAG", ""),
            ("wanted.log", ""),
            ("x.tmp", ""),
        ]);
        let options = Options { exclude: vec!["*.tmp".into()], ..Options::default() };
        assert_eq!(
            walk_lines(root.path(), options, &[""]),
            [
                ".env.local <- environment files",
                ".git <- .git",
                "a.log <- .gitignore: *.log",
                "build/plan.go",
                "gen <- .xerjignore: gen/",
                "inner/.git <- .git",
                "inner/b.log",
                "keep.log",
                "node_modules <- node_modules",
                "scratch <- .git/info/exclude: scratch",
                "target <- folders with CACHEDIR.TAG",
                "wanted.log",
                "x.tmp <- --exclude *.tmp",
            ]
        );
    }

    #[test]
    fn ripgrep_ignore_files_use_ripgrep_syntax_and_override_gitignore() {
        let root = tree(&[
            (".gitignore", "*.{a,b}\n*.log\n"),
            (".ignore", "*.{c,d}\n!keep.log\n"),
            (".rgignore", "!keep.d\n"),
            ("keep.d", ""),
            ("keep.log", ""),
            ("x.a", ""),
            ("x.c", ""),
            ("x.{a,b}", ""),
        ]);
        assert_eq!(
            walk_lines(root.path(), Options::default(), &[""]),
            [
                "keep.d",
                "keep.log",
                "x.a",
                "x.c <- .ignore: *.{c,d}",
                "x.{a,b} <- .gitignore: *.{a,b}"
            ]
        );
    }

    #[test]
    fn a_link_to_a_store_of_secrets_is_not_followed() {
        let root = tree(&[("prod.env", "")]);
        std::os::unix::fs::symlink("prod.env", root.path().join("settings")).unwrap();
        let follow = Options { follow_symlinks: true, ..Options::default() };
        assert_eq!(
            walk_lines(root.path(), follow, &[""]),
            ["prod.env <- environment files", "settings <- environment files"]
        );
    }

    #[test]
    fn a_folder_inside_a_repository_follows_its_rules() {
        let root = tree(&[
            (".git/HEAD", ""),
            (".gitignore", "*.o\nsrc\n"),
            ("src/a.o", ""),
            ("src/a.c", ""),
        ]);
        let lines = walk_lines(&root.path().join("src"), Options::default(), &[""]);
        assert!(lines[0] == "a.c" && lines[1].ends_with(".gitignore: *.o"), "{lines:?}");
    }

    #[test]
    fn scopes_see_what_the_whole_walk_sees() {
        let root = tree(&[
            (".gitignore", "out\n"),
            ("a/b/c", ""),
            ("a/d", ""),
            ("a.c", ""),
            ("e", ""),
            ("out/f", ""),
        ]);
        let scopes = ["a.c", "a/b", "a/b/c", "missing/x", "out/f", "e/was_inside"];
        assert_eq!(
            walk_lines(root.path(), Options::default(), &scopes),
            ["a/b/c", "a.c", "out <- .gitignore: out"]
        );
    }

    #[test]
    fn links_are_followed_only_on_request_and_never_round_a_loop() {
        let root = tree(&[("real/a", "")]);
        std::os::unix::fs::symlink("..", root.path().join("real/up")).unwrap();
        std::os::unix::fs::symlink("real/a", root.path().join("b")).unwrap();
        let follow = Options { follow_symlinks: true, ..Options::default() };
        assert_eq!(
            walk_lines(root.path(), Options::default(), &[""]),
            ["b <- links", "real/a", "real/up <- links"]
        );
        assert_eq!(
            walk_lines(root.path(), follow, &[""]),
            ["b", "real/a", "real/up <- link loops"]
        );
    }
}
