//! A depth-first walk in the order of the manifest, so that the two compare in one sweep.

use std::fs::{self, DirEntry, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use xerj_proto::path::{escape, unescape};
use xerj_proto::{Folder, Options};

use crate::pass::Stop;
use crate::rules::{Rules, rules_kept_elsewhere};
use crate::scopes::Scopes;

/// What a walk meets.
pub(crate) enum Found<'a> {
    /// A folder that is about to be listed.
    Folder,
    File(&'a Metadata),
    /// What the path stands for is kept in this file, which no walk may list: the target of a
    /// link, or a repository's own rules. It comes out of order.
    DependsOn(&'a Path),
    /// A file or a folder of which nothing can be said, so nothing under it may be removed.
    Unreadable(&'a io::Error),
    LeftOut {
        rule: &'a str,
    },
}

/// Tells a folder from another that has taken its place.
pub(crate) type Identity = (u64, u64);

/// Fails with the cause and the cure unless `root` is a folder that can be listed.
pub(crate) fn root_identity(root: &str) -> Result<Identity, Stop> {
    // It had no link in it when it was indexed, and one made since could lead anywhere.
    if let Some(real) = fs::canonicalize(root).ok().filter(|real| real != Path::new(root)) {
        return Err(Stop::Failed(format!(
            "the folder {root} is now reached through a link; nothing was removed from its index, \
             so put it back, or index {} with --fresh",
            real.display()
        )));
    }
    let metadata = fs::read_dir(root).and_then(|_| fs::metadata(root));
    metadata.map(|metadata| identity(&metadata)).map_err(|error| unreadable_root(root, &error))
}

fn identity(metadata: &Metadata) -> Identity {
    (metadata.dev(), metadata.ino())
}

fn unreadable_root(root: &str, error: &io::Error) -> Stop {
    Stop::Failed(format!(
        "cannot read the folder {root}: {error}; nothing was removed from its index, so mount it \
         or mend its permissions, and run again"
    ))
}

/// Shows `visit` each path within `scopes`, relative to the folder.
pub(crate) fn walk(
    folder: &Folder,
    scopes: &Scopes,
    visit: &mut dyn FnMut(&str, Found<'_>) -> Result<(), Stop>,
) -> Result<(), Stop> {
    let root = Path::new(&folder.root);
    let options = folder.options.clone().unwrap_or_default();
    let ancestors = vec![root_identity(&folder.root)?];
    let rules = Rules::new(root, &options).map_err(Stop::Failed)?;
    Walk { options, rules, ancestors, visit }.folder(root, "", scopes.paths())
}

struct Walk<'a> {
    options: Options,
    rules: Rules,
    /// The folders above, which a link must not lead back to.
    ancestors: Vec<Identity>,
    visit: &'a mut dyn FnMut(&str, Found<'_>) -> Result<(), Stop>,
}

impl Walk<'_> {
    /// `scopes` are those within `path`; none, or `path` itself, means all of it.
    fn folder(&mut self, on_disk: &Path, path: &str, scopes: &[String]) -> Result<(), Stop> {
        let is_whole = scopes.first().is_none_or(|scope| scope == path);
        let mut listing = Vec::new();
        if is_whole {
            (self.visit)(path, Found::Folder)?;
            listing = match list(on_disk) {
                Ok(listing) => listing,
                Err(error) => return self.unreadable(on_disk, path, &error),
            };
        }
        let holds = |wanted: &str| match is_whole {
            true => listing.binary_search_by(|(name, _)| name.as_str().cmp(wanted)).is_ok(),
            false => on_disk.join(wanted).symlink_metadata().is_ok(),
        };
        if let Some(rule) = self.rules.marks_out(on_disk, holds) {
            return self.left_out(path, &rule);
        }
        if let Err(error) = self.rules.enter(on_disk, holds) {
            return self.unreadable(on_disk, path, &error);
        }

        if is_whole {
            for (name, file) in rules_kept_elsewhere(on_disk, holds) {
                (self.visit)(&join(path, name), Found::DependsOn(&file))?;
            }
        }

        for (name, entry) in &listing {
            self.entry(&entry.path(), &join(path, name), entry.metadata(), &[])?;
        }
        let by_child = scopes.chunk_by(|a, b| child_towards(path, a) == child_towards(path, b));
        for scopes in by_child.filter(|_| !is_whole) {
            let name = child_towards(path, &scopes[0]);
            let on_disk = on_disk.join(unescape(name));
            self.entry(&on_disk, &join(path, name), on_disk.symlink_metadata(), scopes)?;
        }
        self.rules.leave();
        Ok(())
    }

    fn entry(
        &mut self,
        on_disk: &Path,
        path: &str,
        metadata: io::Result<Metadata>,
        scopes: &[String],
    ) -> Result<(), Stop> {
        let is_link = metadata.as_ref().is_ok_and(Metadata::is_symlink);
        let follows = is_link && self.options.follow_symlinks;
        let metadata = if follows { fs::metadata(on_disk) } else { metadata };
        let is_folder = metadata.as_ref().is_ok_and(Metadata::is_dir);
        let name = xerj_proto::path::file_name(path);
        if let Some(rule) = self.rules.leaves_out(on_disk, name, is_folder) {
            return self.left_out(path, &rule);
        }
        if follows
            && !is_folder
            && let Ok(target) = on_disk.canonicalize()
        {
            (self.visit)(path, Found::DependsOn(&target))?;
        }
        match metadata {
            Err(_) if follows => self.left_out(path, "broken links"),
            Err(error) => self.unreadable(on_disk, path, &error),
            Ok(metadata) if metadata.is_symlink() => {
                self.left_out(path, "links (--follow-symlinks follows them)")
            }
            Ok(metadata) if metadata.is_dir() => {
                if self.ancestors.contains(&identity(&metadata)) {
                    return self.left_out(path, "link loops");
                }
                self.ancestors.push(identity(&metadata));
                self.folder(on_disk, path, scopes)?;
                self.ancestors.pop();
                Ok(())
            }
            // A scope below a file is a folder that this file has replaced.
            Ok(_) if scopes.first().is_some_and(|scope| scope != path) => Ok(()),
            Ok(metadata) if metadata.is_file() => (self.visit)(path, Found::File(&metadata)),
            Ok(_) => self.left_out(path, "special files"),
        }
    }

    fn left_out(&mut self, path: &str, rule: &str) -> Result<(), Stop> {
        (self.visit)(path, Found::LeftOut { rule })
    }

    fn unreadable(&mut self, on_disk: &Path, path: &str, error: &io::Error) -> Result<(), Stop> {
        match error.kind() {
            _ if path.is_empty() => Err(unreadable_root(&on_disk.to_string_lossy(), error)),
            ErrorKind::NotFound | ErrorKind::NotADirectory => Ok(()),
            _ => (self.visit)(path, Found::Unreadable(error)),
        }
    }
}

fn list(folder: &Path) -> io::Result<Vec<(String, DirEntry)>> {
    let named = |entry: DirEntry| (escape(&entry.file_name()), entry);
    let mut listing =
        fs::read_dir(folder)?.map(|e| e.map(named)).collect::<io::Result<Vec<_>>>()?;
    listing.sort_unstable_by(|(left, _), (right, _)| left.cmp(right));
    Ok(listing)
}

fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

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

    /// Files by path, and what is left out as `path <- rule`.
    fn found(root: &Path, options: Options, scopes: &[&str]) -> Vec<String> {
        let root = root.to_str().unwrap().to_owned();
        let folder = Folder { root, options: Some(options), ..Folder::default() };
        let scopes = Scopes::new(scopes.iter().map(|scope| scope.to_string()).collect());
        let mut lines = Vec::new();
        let mut note = |path: &str, found: Found<'_>| {
            match found {
                Found::File(_) => lines.push(path.to_owned()),
                Found::LeftOut { rule } if !rule.starts_with("hidden") => {
                    lines.push(format!("{path} <- {}", rule.split(" (").next().unwrap()));
                }
                _ => {}
            }
            Ok(())
        };
        walk(&folder, &scopes, &mut note).unwrap();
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
            found(root.path(), options, &[""]),
            [
                ".env.local <- .env*",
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
    fn a_folder_inside_a_repository_is_under_its_rules() {
        let root = tree(&[
            (".git/HEAD", ""),
            (".gitignore", "*.o\nsrc\n"),
            ("src/a.o", ""),
            ("src/a.c", ""),
        ]);
        let lines = found(&root.path().join("src"), Options::default(), &[""]);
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
            found(root.path(), Options::default(), &scopes),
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
            found(root.path(), Options::default(), &[""]),
            ["b <- links", "real/a", "real/up <- links"]
        );
        assert_eq!(found(root.path(), follow, &[""]), ["b", "real/a", "real/up <- link loops"]);
    }
}
