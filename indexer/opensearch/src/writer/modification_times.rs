//! Sets `ax_modified` on the documents of files that are indexed already.

use serde_json::json;
use xerj_format::modified_text;
use xerj_indexer::error::Result;

use super::runs::FolderWriter;
use crate::{BulkAction, RetryPolicy, names};

/// A file whose documents get a new modification time.
pub(super) struct DatedFile<'a> {
    pub(super) path: &'a str,
    pub(super) modified: Option<i64>,
    /// Whether the file may have more than one document in `-docs`.
    pub(super) may_have_parts: bool,
}

impl FolderWriter<'_> {
    /// Updates each part of `files`. The number of a file's parts is not stored, so they are
    /// updated in order until one is missing.
    pub(super) fn set_modification_times(&self, mut files: Vec<DatedFile<'_>>) -> Result<()> {
        let docs = names::alias(self.folder.index_id);
        let mut part = 0;
        while !files.is_empty() {
            let update = |file: &DatedFile<'_>| {
                let id = names::part_id(file.path, part);
                let action = json!({"update": {"_index": docs, "_id": id, "retry_on_conflict": 3}});
                let source = json!({"doc": {"ax_modified": file.modified.map(modified_text)}});
                BulkAction::new(&action, Some(&source.to_string()))
            };
            let actions: Vec<_> = files.iter().map(update).collect();
            let outcomes = self.cluster.bulk(&actions, RetryPolicy::Always);
            for (file, outcome) in files.iter_mut().zip(outcomes) {
                match outcome {
                    Err(error) if error.has_type("document_missing_exception") => {
                        file.may_have_parts = false;
                    }
                    outcome => drop(outcome?),
                }
            }
            files.retain(|file| file.may_have_parts);
            part += 1;
        }
        Ok(())
    }
}
