//! Takes secrets out of indices that were made before the current rules for them.
//!
//! This works from the stored text, because the files may be gone or on another machine.

use std::collections::BTreeMap;

use xerj_format::FileRecord;
use xerj_proto::{Content, FileChange, Note, NoteKind, Stamp, Target, failpoint};
use xerj_secrets::{SecretFile, blank_keys, has_key, secret_store_kind};

use crate::backend::Folders;
use crate::error::Result;

/// Raise this when more counts as a secret, and every stored file is checked once more.
const SECRETS_REVISION: u32 = 1;

const BLANKED_REMARK: &str =
    "a private key in it is blanked; index it again for any rows that it has";

/// What is to become of a stored file.
enum Verdict {
    /// Its name makes it a store of secrets, which the walker would not have read.
    Remove,
    /// Its content does.
    LeaveOut(SecretFile),
    /// It stays, with its keys blanked in each of these parts.
    Blank(Vec<Content>),
}

/// Checks every folder unless that has been done. It must run before any other change is applied.
pub(crate) fn scrub_if_outdated(backend: &dyn Folders) {
    if backend.catalogue().secrets_revision() >= SECRETS_REVISION || backend.sync().is_err() {
        return;
    }
    let folders: Vec<_> = backend.catalogue().folders().cloned().collect();
    let mut is_complete = true;
    for folder in folders.iter().filter(|folder| !folder.is_elsewhere) {
        if let Err(error) = scrub(backend, folder.target()) {
            tracing::warn!(prefix = folder.prefix, %error, "cannot check an index for secrets; the next start tries again");
            is_complete = false;
        }
    }
    if is_complete && !failpoint::is_set("keep_secrets", "") {
        backend.catalogue().set_secrets_revision(SECRETS_REVISION);
    }
}

fn scrub(backend: &dyn Folders, target: Target) -> Result<()> {
    let mut verdicts = BTreeMap::new();
    backend.visit_files(target, &mut |record| {
        match judge(&record)? {
            Some(blank @ Verdict::Blank(_)) => drop(verdicts.entry(record.path).or_insert(blank)),
            Some(verdict) => drop(verdicts.insert(record.path, verdict)),
            None => {}
        }
        Ok(())
    })?;
    if verdicts.is_empty() {
        return Ok(());
    }
    // A file is replaced as a whole, so its parts without a key are needed too.
    backend.visit_files(target, &mut |record| {
        if let Some(Verdict::Blank(parts)) = verdicts.get_mut(&record.path) {
            parts.push(blanked(record.content()?));
        }
        Ok(())
    })?;
    for (path, verdict) in verdicts {
        backend.apply(target, changes(path, verdict))?;
    }
    backend.checkpoint(target).map(drop)
}

fn judge(record: &FileRecord) -> xerj_format::Result<Option<Verdict>> {
    if secret_store_kind(&record.path).is_some() {
        return Ok(Some(Verdict::Remove));
    }
    let text = record.written()?;
    Ok(match SecretFile::of(&text).filter(|_| record.part == 0) {
        Some(kind) => Some(Verdict::LeaveOut(kind)),
        None => has_key(&text).then(|| Verdict::Blank(Vec::new())),
    })
}

fn blanked(mut content: Content) -> Content {
    for text in [&mut content.text, &mut content.markup, &mut content.title] {
        blank_keys(text);
    }
    content
}

/// The stamps are zero, so the next run reads these files again.
fn changes(path: String, verdict: Verdict) -> Vec<FileChange> {
    let mut parts = match verdict {
        Verdict::Remove => return vec![FileChange::removal(path)],
        Verdict::LeaveOut(file) => {
            let is_key = file == SecretFile::PrivateKey;
            let kind = if is_key { NoteKind::PrivateKey } else { NoteKind::SecretStore };
            let reason = file.description().to_owned();
            return vec![FileChange::skipped(path, kind, reason, Stamp::default())];
        }
        Verdict::Blank(parts) => parts,
    };
    parts.sort_by_key(|content| content.part);
    let remark = Note { kind: NoteKind::Remark.into(), reason: BLANKED_REMARK.to_owned() };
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
