//! Implements `xerj init` and `xerj doctor`, and locates the project and the binary for both.

pub(crate) mod doctor;
mod entry_check;
mod handshake;
pub(crate) mod init;

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use xerj_client::{LocalFolder, own_binary};

use crate::commands::repository::{enclosing_repository, home, is_home_or_above};
use crate::commands::usage::UsageError;
use crate::hosts::{ConfigFile, ConfigScope, HOSTS, HostDirs, find_on_path};

/// Returns the named folder, or else the enclosing repository, or else the working directory.
fn project(named: Option<&PathBuf>) -> Result<LocalFolder> {
    if let Some(named) = named {
        return Ok(LocalFolder::resolve(named)?);
    }
    let working_dir =
        env::current_dir().context("cannot tell the current folder; pass --folder DIR")?;
    let home = home();
    if is_home_or_above(&working_dir, home.as_deref()) {
        bail!(UsageError(
            "a home folder or / is no project; run this in one, or pass --folder DIR"
        ));
    }
    Ok(LocalFolder::resolve(
        enclosing_repository(&working_dir, home.as_deref()).unwrap_or(&working_dir),
    )?)
}

/// Returns the current project if its host configuration names `folder` only because it was copied
/// from there, for example into another worktree. The project must then be searched instead of
/// `folder`.
pub(crate) fn project_copied_from(folder: &Path) -> Option<LocalFolder> {
    let project = project(None).ok()?;
    let dirs = HostDirs::from_env(project.as_str().into()).ok()?;
    let mut files =
        HOSTS.iter().flat_map(|host| ConfigFile::read(host, &dirs, ConfigScope::Project));
    files.any(|file| file.copied_from().map(Path::new) == Some(folder)).then_some(project)
}

/// Returns the path that hosts should use to run this binary. A link on the `PATH` is preferred,
/// because it survives an upgrade that moves the file.
fn binary() -> Result<String> {
    let own = own_binary().context("cannot find xerj's own binary")?;
    let path = find_on_path("xerj").find(|path| is_same_file(path, &own)).unwrap_or(own);
    let path = path.into_os_string().into_string().ok();
    path.context("the path of xerj's binary is not UTF-8; move it")
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}
