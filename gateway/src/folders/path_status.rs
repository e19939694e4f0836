//! Explains whether a path is indexed, and if it is not, why.
//!
//! The index records the files that were skipped because of their content. For any other path the
//! walker is asked, since it knows the ignore rules and can look at the disk.

use std::time::Duration;

use unicode_normalization::UnicodeNormalization;
use xerj_api::PathStatus;
use xerj_code::{Corpus, relative_path};
use xerj_proto::{ExplainRequest, Explanation, FileNoteKind, Folder, PathState, RunState, socket};

use crate::catalogue::FolderHandle;
use crate::error::{ApiError, Result};
use crate::node::Node;
use crate::tasks::run_blocking;

const WALKER_TIMEOUT: Duration = Duration::from_secs(2);

/// The result of looking a path up in the index and on disk.
enum PathOutcome {
    Indexed,
    /// The path exists, but an ignore rule or the file's content excludes it from the index.
    Excluded {
        reason: String,
        rule: String,
        rule_file: String,
    },
    /// The path is not in the index, although nothing is known to exclude it.
    Absent {
        reason: String,
    },
    /// There is no such path on disk.
    Missing,
}

/// Returns the status of a path, which may be absolute or relative to the folder.
pub(crate) async fn path_status(
    node: &Node,
    handle: &FolderHandle,
    path: &str,
) -> Result<PathStatus> {
    let root = &handle.folder.root;
    let path = relative_path(path, &handle.folder).ok_or_else(|| {
        ApiError::illegal_argument(format!("`{path}` is outside {root}; give a path inside it"))
    })?;
    let outcome = find_in_any_form(node, handle, &path).await?;
    let mut status = PathStatus { path, ..PathStatus::default() };
    match outcome {
        PathOutcome::Indexed => status.indexed = true,
        PathOutcome::Excluded { reason, rule, rule_file } => {
            status.reason = Some(reason);
            status.rule = Some(rule).filter(|rule| !rule.is_empty());
            status.rule_file = Some(rule_file).filter(|file| !file.is_empty());
        }
        PathOutcome::Absent { reason } => status.reason = Some(reason),
        PathOutcome::Missing => status.reason = Some(format!("there is no such path in {root}")),
    }
    Ok(status)
}

/// Returns an error message for a code tool if `path` exists in one of the folders but is excluded
/// from its index.
pub(crate) async fn exclusion_message(
    node: &Node,
    folders: &[FolderHandle],
    path: &str,
) -> Option<String> {
    for handle in folders {
        if let Some(relative) = relative_path(path, &handle.folder)
            && let Ok(PathOutcome::Excluded { reason, .. }) =
                find_in_any_form(node, handle, &relative).await
        {
            return Some(format!("`{path}` is not indexed: {reason}"));
        }
    }
    None
}

/// Looks the path up as given, and then in Unicode forms NFC and NFD, because the file system may
/// store a name in a different form than the user typed.
async fn find_in_any_form(node: &Node, handle: &FolderHandle, path: &str) -> Result<PathOutcome> {
    let mut forms = vec![path.to_owned()];
    let normalized = [path.nfc().collect::<String>(), path.nfd().collect()];
    forms.extend(normalized.into_iter().filter(|form| form != path));
    for form in forms {
        match find(node, handle, form).await? {
            PathOutcome::Missing => {}
            outcome => return Ok(outcome),
        }
    }
    Ok(PathOutcome::Missing)
}

/// Looks the path up in the index, and asks the walker if the index does not know it.
async fn find(node: &Node, handle: &FolderHandle, path: String) -> Result<PathOutcome> {
    let owned_handle = handle.clone();
    let owned_path = path.clone();
    let look_up = move || find_in_index(&owned_handle.open()?, &owned_path);
    if let Some(outcome) = run_blocking(look_up).await? {
        return Ok(outcome);
    }
    let folder = &*handle.folder;
    if !folder.is_on_own_disk() {
        let reason = "the folder is indexed from another machine, where this path was missing or \
                      left out; `left_out` in the folder's status lists the rules";
        return Ok(PathOutcome::Absent { reason: reason.to_owned() });
    }
    let request = ExplainRequest { folder: Some(folder.clone()), path: path.clone() };
    let explain = || async { node.walker.clone().explain(request.clone()).await };
    let explanation = tokio::time::timeout(WALKER_TIMEOUT, socket::retry_while_down(explain)).await;
    Ok(match explanation {
        Ok(Ok(explanation)) => interpret_explanation(folder, &path, explanation),
        Ok(Err(status)) => PathOutcome::Absent { reason: status.message().to_owned() },
        Err(_) => PathOutcome::Absent {
            reason: "the walker, which knows the rules, does not answer; `xerj status` says why"
                .to_owned(),
        },
    })
}

fn find_in_index(corpus: &Corpus, path: &str) -> Result<Option<PathOutcome>> {
    let is_searchable = |kind| matches!(kind, FileNoteKind::TextOnly | FileNoteKind::Remark);
    Ok(match corpus.index.note(path)? {
        Some(note) if !is_searchable(note.kind()) => Some(excluded(note.reason)),
        _ => corpus.index.contains_path(path)?.then_some(PathOutcome::Indexed),
    })
}

/// Interprets the walker's explanation of a path that the index does not hold.
fn interpret_explanation(folder: &Folder, path: &str, explanation: Explanation) -> PathOutcome {
    let state = explanation.state();
    let Explanation { path: deciding_path, reason, rule, rule_file, .. } = explanation;
    let subject =
        if deciding_path == path { "it".to_owned() } else { format!("its folder {deciding_path}") };
    let absent = |reason: &str| PathOutcome::Absent { reason: reason.to_owned() };
    match state {
        PathState::Missing => PathOutcome::Missing,
        PathState::LeftOut => {
            let reason = format!("{subject} is left out by the rule {reason}");
            PathOutcome::Excluded { reason, rule, rule_file }
        }
        PathState::Unreadable => excluded(format!("{subject} cannot be read: {reason}")),
        PathState::File if !folder.has_in_shard(path) => absent("it belongs to another shard"),
        _ if folder.run_state() == RunState::Running => absent("the run has not reached it yet"),
        PathState::Folder => absent("it is a folder with no indexed file in it"),
        PathState::File if folder.is_watched() => absent("it is new, and is being indexed"),
        PathState::File => absent("the last run did not index it; the next `xerj autoindex` will"),
    }
}

fn excluded(reason: String) -> PathOutcome {
    PathOutcome::Excluded { reason, rule: String::new(), rule_file: String::new() }
}
