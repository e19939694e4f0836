//! A change to one file: shown, made in one step, and recorded so that it can be undone.

use std::fs::{
    DirBuilder, Permissions, {self},
};
use std::io::{
    Write, {self},
};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use crate::hosts::Entry;

/// `None` stands for no file.
#[derive(Deserialize, Serialize)]
pub struct Change {
    path: PathBuf,
    before: Option<String>,
    after: Option<String>,
    /// The file's folder is there for it alone.
    owns_folder: bool,
    /// The entry that goes and the one that comes, in words.
    #[serde(skip)]
    summary: Vec<String>,
}

impl Change {
    pub(crate) fn new(path: &Path, before: Option<String>, after: Option<String>) -> Self {
        let owns_folder = path.parent().is_some_and(|folder| !folder.exists());
        Self { path: path.to_owned(), before, after, owns_folder, summary: Vec::new() }
    }

    pub(crate) fn replacing(self, old: Option<&Entry>, new: Option<&Entry>) -> Self {
        let line = |mark, entry: Option<&Entry>| {
            entry.map(|it| format!("{mark} {}: {} {}", it.name, it.command, it.args.join(" ")))
        };
        Self { summary: line('-', old).into_iter().chain(line('+', new)).collect(), ..self }
    }

    /// The reverse of the last change that was made, if that left the file as it is `now`.
    pub(crate) fn undoing(path: &Path, now: Option<&str>, undo_folder: &Path) -> Option<Self> {
        let last: Self = serde_json::from_slice(&fs::read(record(path, undo_folder)).ok()?).ok()?;
        (last.after() == now).then_some(Self { before: last.after, after: last.before, ..last })
    }

    pub(crate) fn after(&self) -> Option<&str> {
        self.after.as_deref()
    }

    /// The lines that go or come, marked `-` and `+`. Those around them may hold secrets, and so
    /// may one that changes, so then the entries are described instead.
    pub fn lines(&self) -> Vec<String> {
        let [old, new] = [&self.before, &self.after]
            .map(|it| Vec::from_iter(it.iter().flat_map(|it| it.lines())));
        let is_same =
            |(old, new): &(&&str, &&str)| old.trim_end_matches(',') == new.trim_end_matches(',');
        let head = old.iter().zip(&new).take_while(is_same).count();
        let (old, new) = (&old[head..], &new[head..]);
        let tail = old.iter().rev().zip(new.iter().rev()).take_while(is_same).count();
        let marked = |mark, lines: &[&str]| {
            Vec::from_iter(lines[..lines.len() - tail].iter().map(|line| format!("{mark} {line}")))
        };
        let (gone, come) = (marked('-', old), marked('+', new));
        if gone.is_empty() || come.is_empty() {
            [gone, come].concat()
        } else {
            self.summary.clone()
        }
    }

    /// Keeps what the file was in `undo_folder`.
    pub fn make(&self, undo_folder: &Path) -> Result<()> {
        let path = self.path.display();
        if fs::read_to_string(&self.path).ok() != self.before {
            bail!("{path} was changed by something else just now; run this again");
        }
        if self.path.metadata().is_ok_and(|file| file.permissions().readonly()) {
            bail!("{path} is read-only; make it writable, or make this change where it comes from");
        }
        if self.path.is_symlink() && !self.path.exists() {
            bail!("{path} is a link to nothing; make its target, or remove the link");
        }
        let kept =
            DirBuilder::new().recursive(true).mode(0o700).create(undo_folder).and_then(|()| {
                replace(&record(&self.path, undo_folder), &serde_json::to_string(self)?, 0o600)
            });
        kept.with_context(|| format!("cannot keep a copy of {path} in {}", undo_folder.display()))?;
        self.write().with_context(|| format!("cannot write {path}"))
    }

    fn write(&self) -> io::Result<()> {
        let folder = self.path.parent().unwrap_or(Path::new("/"));
        let Some(text) = &self.after else {
            fs::remove_file(&self.path)?;
            // It fails, as it should, if the host has put something there since.
            let _ = self.owns_folder.then(|| fs::remove_dir(folder));
            return Ok(());
        };
        fs::create_dir_all(folder)?;
        // People keep such files in a repository of their own, and link to them.
        let is_link = self.path.is_symlink();
        replace(&if is_link { self.path.canonicalize()? } else { self.path.clone() }, text, 0o644)
    }
}

fn record(path: &Path, undo_folder: &Path) -> PathBuf {
    let hash = xxhash_rust::xxh3::xxh3_64(path.as_os_str().as_encoded_bytes());
    undo_folder.join(format!("{hash:016x}.json"))
}

/// A file that is there keeps its mode and its owner.
fn replace(path: &Path, text: &str, new_mode: u32) -> io::Result<()> {
    let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new("/")))?;
    let old = path.metadata().ok();
    let mode = old.as_ref().map_or(new_mode, MetadataExt::mode);
    // Only root can give a file away, and only under sudo does it matter.
    let _ = old.map(|old| fchown(draft.as_file(), Some(old.uid()), Some(old.gid())));
    draft.as_file().set_permissions(Permissions::from_mode(mode))?;
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    Ok(())
}
