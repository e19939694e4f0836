//! `xerj init` and `xerj doctor`, and what both need to know: the project, and this binary.

pub(crate) mod doctor;
mod handshake;
pub(crate) mod init;

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use xerj_client::{Folder, own_binary};

use crate::commands::repository::{enclosing_repository, home, is_too_wide};
use crate::commands::usage::UsageError;
use crate::hosts::{ConfigFile, HOSTS, Places, Reach, on_path};

/// The folder that was named, or else the enclosing repository, or else the current folder.
fn project(named: Option<&PathBuf>) -> Result<Folder> {
    if let Some(named) = named {
        return Ok(Folder::resolve(named)?);
    }
    let here = env::current_dir().context("cannot tell the current folder; pass --folder DIR")?;
    let home = home();
    if is_too_wide(&here, home.as_deref()) {
        bail!(UsageError(
            "a home folder or / is no project; run this in one, or pass --folder DIR"
        ));
    }
    Ok(Folder::resolve(enclosing_repository(&here, home.as_deref()).unwrap_or(&here))?)
}

/// The current project, if its own settings name `folder` only because they were copied from there,
/// as into another worktree. That folder must not answer for this one.
pub(crate) fn copy_of(folder: &Path) -> Option<Folder> {
    let project = project(None).ok()?;
    let places = Places::of_user(project.as_str().into()).ok()?;
    let mut files = HOSTS.iter().flat_map(|host| ConfigFile::read(host, &places, Reach::Project));
    files.any(|file| file.copied_from().map(Path::new) == Some(folder)).then_some(project)
}

/// A link on the `PATH` comes first, since it outlasts an upgrade that moves the file.
fn binary() -> Result<String> {
    let own = own_binary().context("cannot find xerj's own binary")?;
    let path = on_path("xerj").find(|it| is_same_file(it, &own)).unwrap_or(own);
    let path = path.into_os_string().into_string().ok();
    path.context("the path of xerj's binary is not UTF-8; move it")
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}
