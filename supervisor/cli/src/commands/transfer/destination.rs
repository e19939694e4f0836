//! Writes an export to a file or to stdout. A file gets its final name only once it is complete.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;

use super::format::on_one_line;

/// The output of an export. Dropping it before [`Self::finish`] deletes the temporary file.
pub(super) struct Destination {
    writer: BufWriter<File>,
    /// The name of the output in messages.
    name: String,
    /// The temporary file that is being written, and the path that it will be renamed to.
    pending_rename: Option<(PathBuf, PathBuf)>,
}

impl Destination {
    /// Opens the file at `path`, or stdout if `path` is `None`.
    pub(super) fn open(path: Option<&Path>) -> Result<Self> {
        let name = path.map_or("the output".into(), |path| path.display().to_string());
        let (file, pending_rename) =
            open_file(path).with_context(|| format!("cannot write {name}"))?;
        Ok(Self { writer: BufWriter::new(file), name, pending_rename })
    }

    pub(super) fn write(&mut self, line: &impl Serialize) -> Result<()> {
        let line = on_one_line(&serde_json::to_string(line)?);
        writeln!(self.writer, "{}", xerj_api::escape::json(&line))
            .with_context(|| format!("cannot write {}", self.name))
    }

    /// Adds `.incomplete` to the final name if a file already has that name. An incomplete export
    /// must not replace one that may be complete.
    pub(super) fn keep_existing_file(&mut self) {
        if let Some((_, final_path)) =
            self.pending_rename.as_mut().filter(|(_, final_path)| final_path.exists())
        {
            final_path.add_extension("incomplete");
            self.name = final_path.display().to_string();
        }
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    /// Flushes the output, and syncs and renames a temporary file.
    pub(super) fn finish(mut self) -> Result<()> {
        self.make_durable().with_context(|| format!("cannot write {}", self.name))
    }

    fn make_durable(&mut self) -> io::Result<()> {
        self.writer.flush()?;
        let Some((partial, final_path)) = &self.pending_rename else { return Ok(()) };
        self.writer.get_ref().sync_all()?;
        fs::rename(partial, final_path)?;
        final_path.parent().map_or(Ok(()), |folder| File::open(folder)?.sync_all())
    }
}

impl Drop for Destination {
    fn drop(&mut self) {
        if let Some((partial, _)) = &self.pending_rename {
            let _ = fs::remove_file(partial);
        }
    }
}

fn open_file(path: Option<&Path>) -> io::Result<(File, Option<(PathBuf, PathBuf)>)> {
    let Some(path) = path else {
        return Ok((io::stdout().as_fd().try_clone_to_owned()?.into(), None));
    };
    // A pipe or a device must be written to directly, and not replaced by a rename.
    if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        return Ok((OpenOptions::new().write(true).open(path)?, None));
    }
    let final_path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let mut partial = final_path.clone().into_os_string();
    partial.push(format!(".{}.partial", std::process::id()));
    // Only the owner may read the file, because memories are as private as the node's data folder.
    let file = OpenOptions::new().write(true).create_new(true).mode(0o600).open(&partial)?;
    Ok((file, Some((partial.into(), final_path))))
}
