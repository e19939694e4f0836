//! Gives Gemini CLI a project's server when it is started in a subfolder or in another worktree,
//! where it does not read the project's settings.
//!
//! One shared entry in the user's settings lists the projects. In any of them it runs that
//! project's server, and elsewhere it offers no tools.

use std::path::{Path, PathBuf};

use anyhow::Result;
use xerj_git::Worktree;

use crate::hosts::{ConfigChange, ConfigFile, ConfigScope, HOSTS, HostDirs, ServerEntry};

const FLAG: &str = "--gemini-project";

/// Returns whether `entry` is the shared entry that lists the projects.
pub(crate) fn is_shared_entry(entry: &ServerEntry) -> bool {
    !entry.values_of(FLAG).is_empty()
}

/// Returns whether the user's file makes `binary` serve the subfolders of `project`.
pub(crate) fn are_served(user_file: &ConfigFile, project: &Path, binary: &str) -> bool {
    matches!(plan_add(user_file, project, binary), Ok(None))
}

/// Returns the change that adds `project` to the shared entry, or `None` if it is served already.
pub(crate) fn plan_add(
    user_file: &ConfigFile,
    project: &Path,
    binary: &str,
) -> Result<Option<ConfigChange>> {
    if has_server(user_file) {
        return Ok(None);
    }
    let mut entry = shared_entry(user_file).cloned().unwrap_or_else(|| ServerEntry {
        name: user_file.unused_name(),
        args: vec!["mcp".to_owned()],
        ..ServerEntry::default()
    });
    entry.command = binary.to_owned();
    if !lists(&entry, project) {
        entry.args.extend([FLAG.to_owned(), project.to_string_lossy().into_owned()]);
    }
    user_file.plan_set(&entry)
}

/// Returns the change that takes `project` out of the shared entry, which goes with its last
/// project.
pub(crate) fn plan_remove(
    user_file: &ConfigFile,
    project: &Path,
    undo_folder: &Path,
) -> Result<Option<ConfigChange>> {
    let Some(old) = shared_entry(user_file).filter(|entry| lists(entry, project)) else {
        return Ok(None);
    };
    let others = old.values_of(FLAG).into_iter().filter(|other| Path::new(other) != project);
    let words = ["mcp"].into_iter().chain(others.flat_map(|other| [FLAG, other]));
    let entry = ServerEntry { args: words.map(String::from).collect(), ..old.clone() };
    if is_shared_entry(&entry) {
        return user_file.plan_set(&entry);
    }
    user_file.plan_remove_entry(old, undo_folder, is_shared_entry).map(Some)
}

/// Returns the innermost of `projects` that holds `working_dir`, with the server in its settings.
/// Returns `None` if there is no such server, or if the host has started it from another entry.
pub(crate) fn project_server(
    projects: &[PathBuf],
    working_dir: &Path,
) -> Result<Option<(PathBuf, ServerEntry)>> {
    let checkouts = projects.iter().filter_map(|project| {
        let checkout = Worktree::counterpart(project, working_dir).unwrap_or(project.clone());
        working_dir.starts_with(&checkout).then_some((checkout.components().count(), project))
    });
    let gemini = HOSTS.iter().find(|host| host.misses_subfolders);
    let Some(((_, project), gemini)) = checkouts.max().zip(gemini) else { return Ok(None) };
    let dirs = HostDirs::from_env(project.clone())?;
    let local_dirs = dirs.with_project(working_dir.to_owned());
    if has_server(&ConfigFile::read(gemini, &local_dirs, ConfigScope::Project)?)
        || has_server(&ConfigFile::read(gemini, &dirs, ConfigScope::User)?)
    {
        return Ok(None);
    }
    let file = ConfigFile::read(gemini, &dirs, ConfigScope::Project)?;
    let entry = file.project_entry().filter(|entry| !entry.is_disabled());
    Ok(entry.map(|entry| (project.clone(), entry.clone())))
}

fn has_server(file: &ConfigFile) -> bool {
    !file.serving_entries().is_empty()
}

fn shared_entry(user_file: &ConfigFile) -> Option<&ServerEntry> {
    user_file.entries.iter().find(|entry| is_shared_entry(entry))
}

fn lists(entry: &ServerEntry, project: &Path) -> bool {
    entry.values_of(FLAG).into_iter().any(|listed| Path::new(listed) == project)
}
