//! A depth-first walk in the order of the manifest, so that the two compare in one sweep.

use std::fs::{
    Metadata, {self},
};
use std::io::{
    ErrorKind, {self},
};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use xerj_proto::path::{file_name, unescape};
use xerj_proto::{Folder, Options};

use crate::listing::{Listing, Lookup};
use crate::pass::Stop;
use crate::rules::{
    Exclusion, GitCache, Rules, UntrackedPolicy, refuse_secret_store, sources_elsewhere,
};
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
    LeftOut(&'a Exclusion),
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
    git: &GitCache,
    scopes: &Scopes,
    visit: &mut dyn FnMut(&str, Found<'_>) -> Result<(), Stop>,
) -> Result<(), Stop> {
    let root = Path::new(&folder.root);
    let options = &folder.options.clone().unwrap_or_default();
    let ancestors = vec![root_identity(&folder.root)?];
    let rules = Rules::new(root, options, git).map_err(|error| Stop::Failed(error.to_string()))?;
    let mut walk = Walk { options, rules, ancestors, visit };
    walk.folder(root, "", UntrackedPolicy::default(), scopes.paths())
}

/// Like [`walk`], but ends as soon as `visit` returns false.
pub(crate) fn walk_until(
    folder: &Folder,
    git: &GitCache,
    scopes: &Scopes,
    visit: &mut dyn FnMut(&str, Found<'_>) -> bool,
) -> Result<(), Stop> {
    let mut visit_or_stop =
        |path: &str, found: Found<'_>| visit(path, found).then_some(()).ok_or(Stop::Superseded);
    match walk(folder, git, scopes, &mut visit_or_stop) {
        Err(Stop::Superseded) => Ok(()),
        outcome => outcome,
    }
}

struct Walk<'a> {
    options: &'a Options,
    rules: Rules<'a>,
    /// The folders above, which a link must not lead back to.
    ancestors: Vec<Identity>,
    visit: &'a mut dyn FnMut(&str, Found<'_>) -> Result<(), Stop>,
}

impl Walk<'_> {
    /// `scopes` are those within `path`; none, or `path` itself, means all of it.
    fn folder(
        &mut self,
        on_disk: &Path,
        path: &str,
        policy: UntrackedPolicy,
        scopes: &[String],
    ) -> Result<(), Stop> {
        let mut listing = None;
        if scopes.first().is_none_or(|scope| scope == path) {
            (self.visit)(path, Found::Folder)?;
            match Listing::read(on_disk) {
                Ok(entries) => listing = Some(entries),
                Err(error) => return self.unreadable(on_disk, path, &error),
            }
        }
        let holds = |name: &str| match &listing {
            Some(listing) => listing.contains(name),
            None => on_disk.join(name).symlink_metadata().is_ok(),
        };
        let policy = match self.rules.judge_contents(on_disk, policy, holds) {
            Ok(policy) => policy,
            Err(exclusion) => return (self.visit)(path, Found::LeftOut(&exclusion)),
        };
        // These are announced before they are read, so that a watch misses no change to them.
        if listing.is_some() {
            for source in sources_elsewhere(on_disk, holds) {
                (self.visit)(&join(path, source.entry), Found::DependsOn(&source.file))?;
            }
        }
        if let Err(error) = self.rules.enter(on_disk, policy, holds) {
            return self.unreadable(on_disk, path, &error);
        }

        if let Some(listing) = listing {
            for (name, entry) in listing.entries() {
                self.entry(&entry.path(), &join(path, name), entry.metadata(), &[])?;
            }
        } else {
            let lookup = Lookup::new(on_disk);
            let child = |scope| child_towards(path, scope);
            let have_same_child = |left: &String, right: &String| {
                child_towards(path, left) == child_towards(path, right)
            };
            for scopes in scopes.chunk_by(have_same_child) {
                let name = child(&scopes[0]);
                let entry = on_disk.join(unescape(name));
                self.entry(&entry, &join(path, name), lookup.metadata(name), scopes)?;
            }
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
        if metadata.as_ref().is_err_and(is_absence) {
            return Ok(());
        }
        let is_link = metadata.as_ref().is_ok_and(Metadata::is_symlink);
        let follows = is_link && self.options.follow_symlinks;
        let metadata = if follows { fs::metadata(on_disk) } else { metadata };
        let is_folder = metadata.as_ref().is_ok_and(Metadata::is_dir);
        let policy = match self.rules.judge(on_disk, file_name(path), is_folder) {
            Ok(policy) => policy,
            Err(exclusion) => return (self.visit)(path, Found::LeftOut(&exclusion)),
        };
        if follows
            && !is_folder
            && let Ok(target) = on_disk.canonicalize()
        {
            if let Err(exclusion) = refuse_secret_store(&target) {
                return (self.visit)(path, Found::LeftOut(&exclusion));
            }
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
                self.folder(on_disk, path, policy, scopes)?;
                self.ancestors.pop();
                Ok(())
            }
            // A scope below a file is a folder that this file has replaced.
            Ok(_) if scopes.first().is_some_and(|scope| scope != path) => Ok(()),
            Ok(metadata) if metadata.is_file() => (self.visit)(path, Found::File(&metadata)),
            Ok(_) => self.left_out(path, "special files"),
        }
    }

    fn left_out(&mut self, path: &str, label: &str) -> Result<(), Stop> {
        (self.visit)(path, Found::LeftOut(&Exclusion::built_in(label)))
    }

    fn unreadable(&mut self, on_disk: &Path, path: &str, error: &io::Error) -> Result<(), Stop> {
        if path.is_empty() {
            Err(unreadable_root(&on_disk.to_string_lossy(), error))
        } else if is_absence(error) {
            Ok(())
        } else {
            (self.visit)(path, Found::Unreadable(error))
        }
    }
}

fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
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
                Found::LeftOut(Exclusion { label, .. }) if !label.starts_with("hidden") => {
                    lines.push(format!("{path} <- {}", label.split(" (").next().unwrap()));
                }
                _ => {}
            }
            Ok(())
        };
        walk(&folder, &GitCache::default(), &scopes, &mut note).unwrap();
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
    fn ripgrep_s_files_have_its_syntax_and_overrule_git_s() {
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
            found(root.path(), Options::default(), &[""]),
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
            found(root.path(), follow, &[""]),
            ["prod.env <- environment files", "settings <- environment files"]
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
