//! Removes secrets from the indices that were built under older rules for detecting them.
//!
//! This works from the stored text, because the files may be gone or on another machine.

use std::collections::BTreeMap;

use xerj_format::FileRecord;
use xerj_proto::{Content, FileChange, FileNote, FileNoteKind, Stamp, Target, failpoint};
use xerj_secrets::{SecretFile, blank_keys, has_key, secret_store_kind};

use crate::backend::FolderBackend;
use crate::error::Result;

/// The revision of the rules. Increment it when they detect more, so that every stored file is
/// checked again.
const SECRETS_REVISION: u32 = 1;

const BLANKED_REMARK: &str =
    "a private key in it is blanked; index it again for any rows that it has";

/// The action to take on a stored file that contains a secret.
enum ScrubAction {
    /// The file is removed, because its name marks it as a store of secrets that the walker would
    /// not have read.
    Remove,
    /// The file is replaced by a note, because its content marks it as a secret.
    LeaveOut(SecretFile),
    /// The file stays, as these parts in which its private keys are blanked.
    Blank(Vec<Content>),
}

/// Checks every folder, unless that has been done for the current revision. It must run before any
/// other change is applied.
pub(crate) fn scrub_if_outdated(backend: &dyn FolderBackend) {
    if backend.catalogue().secrets_revision() >= SECRETS_REVISION || backend.sync().is_err() {
        return;
    }
    let folders: Vec<_> = backend.catalogue().folders().cloned().collect();
    let mut is_complete = true;
    for folder in folders.iter().filter(|folder| !folder.is_elsewhere) {
        if let Err(error) = scrub(backend, folder.target()) {
            tracing::warn!(
                prefix = folder.prefix,
                %error,
                "cannot check an index for secrets; the next start tries again"
            );
            is_complete = false;
        }
    }
    if is_complete && !failpoint::is_set("keep_secrets", "") {
        backend.catalogue().set_secrets_revision(SECRETS_REVISION);
    }
}

fn scrub(backend: &dyn FolderBackend, target: Target) -> Result<()> {
    let mut actions = BTreeMap::new();
    backend.visit_files(target, &mut |record| {
        match choose_action(&record)? {
            Some(blank @ ScrubAction::Blank(_)) => {
                actions.entry(record.path).or_insert(blank);
            }
            Some(action) => {
                actions.insert(record.path, action);
            }
            None => {}
        }
        Ok(())
    })?;
    if actions.is_empty() {
        return Ok(());
    }
    // A file is replaced as a whole, so its parts without a key are needed too.
    backend.visit_files(target, &mut |record| {
        if let Some(ScrubAction::Blank(parts)) = actions.get_mut(&record.path) {
            parts.push(blanked(record.content()?));
        }
        Ok(())
    })?;
    for (path, action) in actions {
        backend.apply(target, changes(path, action))?;
    }
    backend.checkpoint(target).map(drop)
}

fn choose_action(record: &FileRecord) -> xerj_format::Result<Option<ScrubAction>> {
    if secret_store_kind(&record.path).is_some() {
        return Ok(Some(ScrubAction::Remove));
    }
    let text = record.original_text()?;
    Ok(match SecretFile::detect(&text).filter(|_| record.part == 0) {
        Some(kind) => Some(ScrubAction::LeaveOut(kind)),
        None => has_key(&text).then(|| ScrubAction::Blank(Vec::new())),
    })
}

fn blanked(mut content: Content) -> Content {
    for text in [&mut content.text, &mut content.markup, &mut content.title] {
        blank_keys(text);
    }
    content
}

/// Returns the changes that carry out `action`. Their stamps are zero, so the next run reads these
/// files again.
fn changes(path: String, action: ScrubAction) -> Vec<FileChange> {
    let mut parts = match action {
        ScrubAction::Remove => return vec![FileChange::removal(path)],
        ScrubAction::LeaveOut(file) => {
            let is_key = file == SecretFile::PrivateKey;
            let kind = if is_key { FileNoteKind::PrivateKey } else { FileNoteKind::SecretStore };
            let reason = file.description().to_owned();
            return vec![FileChange::skipped(path, kind, reason, Stamp::default())];
        }
        ScrubAction::Blank(parts) => parts,
    };
    parts.sort_by_key(|content| content.part);
    let remark = FileNote { kind: FileNoteKind::Remark.into(), reason: BLANKED_REMARK.to_owned() };
    let change = |content: Content| {
        let is_first = content.part == 0;
        FileChange {
            path: path.clone(),
            clear: is_first,
            note: is_first.then(|| remark.clone()),
            stamp: is_first.then(Stamp::default),
            content: Some(content),
            rows: None,
        }
    };
    parts.into_iter().map(change).collect()
}
