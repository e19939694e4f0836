//! Where an export goes. A file gets its name only once it is whole.

use std::fs::{
    File, OpenOptions, {self},
};
use std::io::{
    BufWriter, Write, {self},
};
use std::os::fd::AsFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;

use super::format::on_one_line;

pub(super) struct Destination {
    writer: BufWriter<File>,
    /// For messages.
    name: String,
    /// The file that is being written, and the one that it will replace.
    renaming: Option<(PathBuf, PathBuf)>,
}

impl Destination {
    /// `None` is the standard output.
    pub(super) fn open(path: Option<&Path>) -> Result<Self> {
        let name = path.map_or("the output".into(), |path| path.display().to_string());
        let (file, renaming) = open_file(path).with_context(|| format!("cannot write {name}"))?;
        Ok(Self { writer: BufWriter::new(file), name, renaming })
    }

    pub(super) fn write(&mut self, line: &impl Serialize) -> Result<()> {
        let line = on_one_line(&serde_json::to_string(line)?);
        writeln!(self.writer, "{}", xerj_api::escape::json(&line))
            .with_context(|| format!("cannot write {}", self.name))
    }

    /// Has an incomplete export take another name if it would replace a file, which may be whole.
    pub(super) fn keep_existing_file(&mut self) {
        if let Some((_, whole)) = self.renaming.as_mut().filter(|(_, whole)| whole.exists()) {
            whole.add_extension("incomplete");
            self.name = whole.display().to_string();
        }
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn finish(mut self) -> Result<()> {
        self.make_durable().with_context(|| format!("cannot write {}", self.name))
    }

    fn make_durable(&mut self) -> io::Result<()> {
        self.writer.flush()?;
        let Some((partial, whole)) = &self.renaming else { return Ok(()) };
        self.writer.get_ref().sync_all()?;
        fs::rename(partial, whole)?;
        whole.parent().map_or(Ok(()), |folder| File::open(folder)?.sync_all())
    }
}

impl Drop for Destination {
    fn drop(&mut self) {
        if let Some((partial, _)) = &self.renaming {
            let _ = fs::remove_file(partial);
        }
    }
}

fn open_file(path: Option<&Path>) -> io::Result<(File, Option<(PathBuf, PathBuf)>)> {
    let Some(path) = path else {
        return Ok((io::stdout().as_fd().try_clone_to_owned()?.into(), None));
    };
    // A pipe or a device must be written to, and not replaced.
    if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
        return Ok((OpenOptions::new().write(true).open(path)?, None));
    }
    let whole = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let mut partial = whole.clone().into_os_string();
    partial.push(format!(".{}.partial", std::process::id()));
    // Memories are as private as the node's data folder.
    let file = OpenOptions::new().write(true).create_new(true).mode(0o600).open(&partial)?;
    Ok((file, Some((partial.into(), whole))))
}
