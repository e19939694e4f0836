//! Describes a commit as a hit, with only the files that a reply may name.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use xerj_git::{CommitId, FileChange, LogEntry};
use xerj_proto::fault::check_cancelled;

use super::checkout::Checkout;
use super::file_rules::FileRules;
use super::is_cancelled;
use super::message::Message;
use super::request::HistoryHit;
use super::subject::{Subject, SubjectKind};
use crate::Result;
use crate::limits::bytes_per_hit;
use crate::lines::truncate_at_line;
use crate::render::excerpt::clip;

const MAX_FILES: usize = 50;
const MAX_BODY_BYTES: usize = 8 << 10;
/// The maximum number of characters of a subject or an author's name.
const MAX_LINE_WIDTH: usize = 400;

pub(super) struct HitBuilder<'a> {
    subject: &'a Subject<'a>,
    checkout: &'a Checkout<'a>,
    rules: FileRules<'a>,
    /// The subject's path in the repository.
    subject_path: PathBuf,
    max_body_bytes: usize,
}

impl<'a> HitBuilder<'a> {
    pub(super) fn new(subject: &'a Subject<'a>, checkout: &'a Checkout<'a>, limit: usize) -> Self {
        Self {
            subject,
            checkout,
            rules: FileRules::new(checkout),
            subject_path: checkout.repository_path(&subject.path),
            max_body_bytes: bytes_per_hit(limit, MAX_BODY_BYTES),
        }
    }

    /// Returns `None` if the commit does not concern the subject. `entry` is the log's entry for
    /// the commit, which tells the path that a file had in it.
    pub(super) fn build(
        &mut self,
        id: CommitId,
        entry: Option<&LogEntry>,
    ) -> Result<Option<HistoryHit>> {
        if !self.subject.is_in_file() && !self.concerns_directory(id)? {
            return Ok(None);
        }
        let history = &self.checkout.history;
        let Some(commit) = history.commit(id) else { return Ok(None) };
        let message = Message::parse(commit.message);
        let body = truncate_at_line(&message.body, self.max_body_bytes);
        let mut hit = HistoryHit {
            index: self.checkout.corpus.folder.docs_index(),
            commit: id.to_string(),
            subject: clip(&message.subject, MAX_LINE_WIDTH),
            body: body.to_owned(),
            clipped: body.len() < message.body.len(),
            shallow_end: history.is_shallow_end(id),
            ..HistoryHit::default()
        };
        if let Some(author) = history.author(id) {
            hit.author = clip(&author.name, MAX_LINE_WIDTH);
            hit.date = author.date;
        }
        if self.subject.is_in_file() {
            hit.path.clone_from(&self.subject.path);
        }
        self.add_files(&mut hit, id, entry)?;
        Ok(Some(hit))
    }

    /// Returns whether a commit changed a file of the subject that may be named. The message of any
    /// other commit is about something that the folder's readers are not meant to see.
    fn concerns_directory(&mut self, id: CommitId) -> Result<bool> {
        let history = &self.checkout.history;
        let is_whole_repository = matches!(self.subject.kind, SubjectKind::Directory)
            && self.subject_path.as_os_str().is_empty();
        let Some(files) = history.files_changed_by(id, &self.subject_path, &is_cancelled) else {
            let stands_for_earlier_commits = history.is_shallow_end(id)
                && history.has_path(id, &self.subject_path)
                && !matches!(self.subject.kind, SubjectKind::Gone { .. });
            return Ok(is_whole_repository || stands_for_earlier_commits);
        };
        self.rules.look_up(&files)?;
        for file in &files {
            check_cancelled()?;
            if self.is_in_subject(&file.path, &self.subject_path)
                && self.rules.inspected_name(file)?.is_some()
            {
                return Ok(true);
            }
        }
        Ok(files.is_empty() && is_whole_repository)
    }

    fn is_in_subject(&self, path: &Path, subject_path: &Path) -> bool {
        match &self.subject.kind {
            SubjectKind::Pattern(pattern) => {
                self.checkout.folder_path(path).is_some_and(|path| pattern.matches(&path))
            }
            _ => path.starts_with(subject_path),
        }
    }

    fn add_files(
        &mut self,
        hit: &mut HistoryHit,
        id: CommitId,
        entry: Option<&LogEntry>,
    ) -> Result<()> {
        let folder = self.checkout.repository_path("");
        let files = self.checkout.history.files_changed_by(id, &folder, &is_cancelled);
        let mut files = files.unwrap_or_default();
        self.rules.look_up(&files)?;
        let old_path = entry.and_then(|entry| entry.renamed_from.as_ref());
        if let Some(position) = files.iter().position(|file| Some(&file.path) == old_path) {
            hit.renamed_from = self.rules.inspected_name(&files[position])?;
            if files[position].new.is_none() {
                files.remove(position);
            }
        }
        drop_old_names_of_moved_files(&mut files);
        let subject_path = entry.map_or(&self.subject_path, |entry| &entry.path);
        files.sort_by_cached_key(|file| !self.is_in_subject(&file.path, subject_path));
        for file in &files {
            check_cancelled()?;
            if hit.files.len() < MAX_FILES {
                hit.files.extend(self.rules.inspected_name(file)?);
            } else if self.rules.allowed_name(&file.path).is_some() {
                hit.more_files += 1;
            }
        }
        Ok(())
    }
}

/// Leaves only the new name of each file that was moved without a change.
fn drop_old_names_of_moved_files(files: &mut Vec<FileChange>) {
    let added = files.iter().filter(|file| file.old.is_none()).filter_map(|file| file.new);
    let added: FxHashSet<_> = added.filter(|id| !id.is_empty_blob()).collect();
    files.retain(|file| file.new.is_some() || !file.old.is_some_and(|id| added.contains(&id)));
}
