//! Handles what follows from answering for many short-lived Git worktrees.

use std::path::Path;

use xerj_api::FolderStatus;
use xerj_client::{Client, LocalFolder, ServedFolders};
use xerj_git::Worktree;

/// The start of the path at which Claude Code creates the worktree of a subagent.
const SUBAGENT_WORKTREE: &str = "/.claude/worktrees/agent-";

/// Returns a warning if the caller may be a subagent with a worktree of its own. Such a subagent
/// shares its parent's server and roots, so only a path in its call can tell the two apart.
pub(crate) fn subagent_note(folders: &[LocalFolder]) -> Option<String> {
    let folder = folders.iter().find(|folder| {
        Worktree::containing(folder.path()).is_some_and(|own| {
            let mut others = own.all_tops().into_iter().filter(|top| top != own.top());
            others.any(|top| top.to_string_lossy().contains(SUBAGENT_WORKTREE) && top.exists())
        })
    })?;
    Some(format!(
        "this is about {}; if you work in another worktree, give `path` as an absolute path in it",
        folder.as_str()
    ))
}

/// Drops the indices of worktrees that Git has removed, which the node would otherwise report as a
/// problem until it evicts them. An index with a prefix that the user chose is kept.
pub(crate) fn drop_removed(client: &Client, served: &ServedFolders) -> xerj_client::Result<()> {
    let removed = served.removed_worktrees();
    if removed.is_empty() {
        return Ok(());
    }
    let is_removed = |status: &&FolderStatus| {
        status.prefix.starts_with("ax-")
            && removed.iter().any(|top| Path::new(&status.folder).starts_with(top))
    };
    let folders = client.folders()?;
    folders.iter().filter(is_removed).try_for_each(|status| client.remove_folder(&status.prefix))
}
