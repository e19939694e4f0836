//! Finds out whether a path is indexed, and if it is not, why.
//!
//! The index knows the files that their content kept out. The walker knows the rules and the disk.

use std::time::Duration;

use unicode_normalization::UnicodeNormalization;
use xerj_api::PathStatus;
use xerj_code::{Corpus, relative_path};
use xerj_proto::{ExplainRequest, Explanation, Folder, NoteKind, PathState, RunState, socket};

use crate::catalogue::Listed;
use crate::error::{ApiError, Result};
use crate::node::{Node, blocking};

const WALKER_TIMEOUT: Duration = Duration::from_secs(2);

/// What is known of a path.
enum Finding {
    Indexed,
    /// The path exists, and a rule or its content keeps it out.
    Excluded {
        reason: String,
        rule: String,
        rule_file: String,
    },
    /// Nothing is known to keep it out, and yet the index lacks it.
    Absent {
        reason: String,
    },
    /// There is no such path on disk.
    Missing,
}

/// Answers for a path that is absolute, or relative to the folder.
pub(crate) async fn path_status(node: &Node, listed: &Listed, path: &str) -> Result<PathStatus> {
    let root = &listed.folder.root;
    let path = relative_path(path, &listed.folder).ok_or_else(|| {
        ApiError::illegal_argument(format!("`{path}` is outside {root}; give a path inside it"))
    })?;
    let finding = find_in_any_form(node, listed, &path).await?;
    let mut status = PathStatus { path, ..PathStatus::default() };
    match finding {
        Finding::Indexed => status.indexed = true,
        Finding::Excluded { reason, rule, rule_file } => {
            status.reason = Some(reason);
            status.rule = Some(rule).filter(|rule| !rule.is_empty());
            status.rule_file = Some(rule_file).filter(|file| !file.is_empty());
        }
        Finding::Absent { reason } => status.reason = Some(reason),
        Finding::Missing => status.reason = Some(format!("there is no such path in {root}")),
    }
    Ok(status)
}

/// The message for a tool whose `path` one of these folders has, but keeps out of its index.
pub(crate) async fn exclusion_message(
    node: &Node,
    folders: &[Listed],
    path: &str,
) -> Option<String> {
    for listed in folders {
        if let Some(relative) = relative_path(path, &listed.folder)
            && let Ok(Finding::Excluded { reason, .. }) =
                find_in_any_form(node, listed, &relative).await
        {
            return Some(format!("`{path}` is not indexed: {reason}"));
        }
    }
    None
}

/// The disk may spell a name in another Unicode form than the keyboard does.
async fn find_in_any_form(node: &Node, listed: &Listed, path: &str) -> Result<Finding> {
    let mut forms = vec![path.to_owned()];
    let normalized = [path.nfc().collect::<String>(), path.nfd().collect()];
    forms.extend(normalized.into_iter().filter(|form| form != path));
    for form in forms {
        match find(node, listed, form).await? {
            Finding::Missing => {}
            finding => return Ok(finding),
        }
    }
    Ok(Finding::Missing)
}

async fn find(node: &Node, listed: &Listed, path: String) -> Result<Finding> {
    let (opened, asked) = (listed.clone(), path.clone());
    if let Some(finding) = blocking(move || find_in_index(&opened.open()?, &asked)).await? {
        return Ok(finding);
    }
    let folder = &*listed.folder;
    if !folder.is_on_own_disk() {
        let reason = "the folder is indexed from another machine, where this path was missing or \
                      left out; `left_out` in the folder's status lists the rules";
        return Ok(Finding::Absent { reason: reason.to_owned() });
    }
    let request = ExplainRequest { folder: Some(folder.clone()), path: path.clone() };
    let explain = || async { node.walker.clone().explain(request.clone()).await };
    let explanation = tokio::time::timeout(WALKER_TIMEOUT, socket::until_answered(explain)).await;
    Ok(match explanation {
        Ok(Ok(explanation)) => find_on_disk(folder, &path, explanation),
        Ok(Err(status)) => Finding::Absent { reason: status.message().to_owned() },
        Err(_) => Finding::Absent {
            reason: "the walker, which knows the rules, does not answer; `xerj status` says why"
                .to_owned(),
        },
    })
}

fn find_in_index(corpus: &Corpus, path: &str) -> Result<Option<Finding>> {
    let is_searchable = |kind| matches!(kind, NoteKind::TextOnly | NoteKind::Remark);
    Ok(match corpus.index.note(path)? {
        Some(note) if !is_searchable(note.kind()) => Some(excluded(note.reason)),
        _ => corpus.index.holds(path)?.then_some(Finding::Indexed),
    })
}

fn find_on_disk(folder: &Folder, path: &str, explanation: Explanation) -> Finding {
    let state = explanation.state();
    let Explanation { path: deciding_path, reason, rule, rule_file, .. } = explanation;
    let subject =
        if deciding_path == path { "it".to_owned() } else { format!("its folder {deciding_path}") };
    let absent = |reason: &str| Finding::Absent { reason: reason.to_owned() };
    match state {
        PathState::Missing => Finding::Missing,
        PathState::LeftOut => {
            let reason = format!("{subject} is left out by the rule {reason}");
            Finding::Excluded { reason, rule, rule_file }
        }
        PathState::Unreadable => excluded(format!("{subject} cannot be read: {reason}")),
        PathState::File if !folder.has_in_shard(path) => absent("it belongs to another shard"),
        _ if folder.run_state() == RunState::Running => absent("the run has not reached it yet"),
        PathState::Folder => absent("it is a folder with no indexed file in it"),
        PathState::File if folder.is_watched() => absent("it is new, and is being indexed"),
        PathState::File => {
            absent("the last run did not take it in; the next `xerj autoindex` will")
        }
    }
}

fn excluded(reason: String) -> Finding {
    Finding::Excluded { reason, rule: String::new(), rule_file: String::new() }
}
