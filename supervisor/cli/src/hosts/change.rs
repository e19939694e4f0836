//! Shows and applies a change to one file, and records it so that it can be undone.

use std::fs::{self, DirBuilder, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use crate::hosts::entry::ServerEntry;

/// The content of a file before and after a change. `None` means that the file does not exist.
#[derive(Deserialize, Serialize)]
pub(crate) struct ConfigChange {
    path: PathBuf,
    before: Option<String>,
    after: Option<String>,
    /// Whether the file's directory was created for it, so that undoing the change removes the
    /// directory too.
    owns_folder: bool,
    /// A description of the removed entry and the added entry.
    #[serde(skip)]
    summary: Vec<String>,
}

impl ConfigChange {
    pub(crate) fn new(path: &Path, before: Option<String>, after: Option<String>) -> Self {
        let owns_folder = path.parent().is_some_and(|folder| !folder.exists());
        Self { path: path.to_owned(), before, after, owns_folder, summary: Vec::new() }
    }

    /// Sets the summary to say that the entry `old` is replaced by `new`.
    pub(crate) fn with_summary(self, old: Option<&ServerEntry>, new: Option<&ServerEntry>) -> Self {
        let line = |mark, entry: Option<&ServerEntry>| {
            entry.map(|entry| {
                let line =
                    format!("{mark} {}: {} {}", entry.name, entry.command, entry.args.join(" "));
                let omitted = entry.omit_tools_from.as_deref().unwrap_or_default();
                let settings = [("omit_tools_from", omitted), ("env_vars", &entry.env_vars[..])];
                let present = settings.into_iter().filter(|(_, values)| !values.is_empty());
                present.fold(line, |line, (key, values)| format!("{line}; {key} = {values:?}"))
            })
        };
        Self { summary: line('-', old).into_iter().chain(line('+', new)).collect(), ..self }
    }

    /// Returns the reverse of the last recorded change to `path`, if the file's `current` content
    /// is still what that change wrote.
    pub(crate) fn undo(path: &Path, current: Option<&str>, undo_folder: &Path) -> Option<Self> {
        let record = fs::read(undo_record_path(path, undo_folder)).ok()?;
        let last: Self = serde_json::from_slice(&record).ok()?;
        (last.after() == current).then_some(Self { before: last.after, after: last.before, ..last })
    }

    pub(crate) fn after(&self) -> Option<&str> {
        self.after.as_deref()
    }

    /// Returns a diff, with `-` for removed lines and `+` for added lines.
    ///
    /// Other lines may contain secrets, so no context is shown. For the same reason, a change that
    /// modifies existing lines is shown as a summary of the entries.
    pub(crate) fn lines(&self) -> Vec<String> {
        let old: Vec<&str> = self.before.as_deref().unwrap_or_default().lines().collect();
        let new: Vec<&str> = self.after.as_deref().unwrap_or_default().lines().collect();
        let is_same =
            |(old, new): &(&&str, &&str)| old.trim_end_matches(',') == new.trim_end_matches(',');
        let common_prefix = old.iter().zip(&new).take_while(is_same).count();
        let old = &old[common_prefix..];
        let new = &new[common_prefix..];
        let common_suffix = old.iter().rev().zip(new.iter().rev()).take_while(is_same).count();
        let marked = |mark, lines: &[&str]| {
            Vec::from_iter(
                lines[..lines.len() - common_suffix].iter().map(|line| format!("{mark} {line}")),
            )
        };
        let removed = marked('-', old);
        let added = marked('+', new);
        if removed.is_empty() || added.is_empty() {
            [removed, added].concat()
        } else {
            self.summary.clone()
        }
    }

    /// Writes the change to the file, after saving a record of it in `undo_folder`.
    pub(crate) fn apply(&self, undo_folder: &Path) -> Result<()> {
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
        self.save_undo_record(undo_folder).with_context(|| {
            format!("cannot keep a copy of {path} in {}", undo_folder.display())
        })?;
        self.write().with_context(|| format!("cannot write {path}"))
    }

    fn save_undo_record(&self, undo_folder: &Path) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(undo_folder)?;
        let record = serde_json::to_string(self)?;
        write_atomically(&undo_record_path(&self.path, undo_folder), &record, 0o600)
    }

    fn write(&self) -> io::Result<()> {
        let folder = self.path.parent().unwrap_or(Path::new("/"));
        let Some(text) = &self.after else {
            fs::remove_file(&self.path)?;
            // The removal fails, as it should, if the host has since put other files in the
            // directory.
            let _ = self.owns_folder.then(|| fs::remove_dir(folder));
            return Ok(());
        };
        fs::create_dir_all(folder)?;
        // A symbolic link is written through, because people link such files to a repository of
        // dotfiles.
        let is_link = self.path.is_symlink();
        let target = if is_link { self.path.canonicalize()? } else { self.path.clone() };
        write_atomically(&target, text, 0o644)
    }
}

/// Returns the path of the undo record for the file at `path`.
fn undo_record_path(path: &Path, undo_folder: &Path) -> PathBuf {
    let hash = xxhash_rust::xxh3::xxh3_64(path.as_os_str().as_encoded_bytes());
    undo_folder.join(format!("{hash:016x}.json"))
}

/// Replaces a file atomically. An existing file keeps its mode and owner, and a new one gets
/// `new_mode`.
fn write_atomically(path: &Path, text: &str, new_mode: u32) -> io::Result<()> {
    let mut temporary = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new("/")))?;
    let old = path.metadata().ok();
    let mode = old.as_ref().map_or(new_mode, MetadataExt::mode);
    // An error is ignored. Only root can change a file's owner, and the owner differs only under
    // sudo.
    let _ = old.map(|old| fchown(temporary.as_file(), Some(old.uid()), Some(old.gid())));
    temporary.as_file().set_permissions(Permissions::from_mode(mode))?;
    temporary.write_all(text.as_bytes())?;
    temporary.as_file().sync_all()?;
    temporary.persist(path)?;
    Ok(())
}
