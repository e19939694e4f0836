//! Reads all file records of one kind from a cluster, and prunes the history of retired links.

use itertools::Itertools;
use serde_json::json;
use xerj_format::FileRecord;
use xerj_format::retention::{self, RetiredRecordSummary};
use xerj_indexer::error::{Error, Result};

use super::runs::FolderWriter;
use crate::files::DocumentKind;
use crate::{BulkAction, RetryPolicy, names};

/// A record may hold 8 MB of text, so few are fetched at once.
const RECORDS_PER_FETCH: usize = 64;

impl FolderWriter<'_> {
    /// Visits each record with its `_id`.
    pub(super) fn visit_records(
        &self,
        kind: DocumentKind,
        visit: &mut dyn FnMut(&str, FileRecord) -> xerj_format::Result<()>,
    ) -> Result<()> {
        let index_id = self.folder.index_id;
        let search = json!({
            "query": kind.query_with([]),
            "sort": ["key", "part"],
            "_source": false,
        });
        let hits = self.cluster.all_hits(&names::files_alias(index_id), search)?;
        let ids = hits.into_iter().map(|hit| hit.id).collect_vec();
        for ids in ids.chunks(RECORDS_PER_FETCH) {
            for (id, record) in ids.iter().zip(self.cluster.records(index_id, ids, true)?) {
                let visited = record.map(|record| visit(id, record)).transpose();
                visited.map_err(|error| Error::Storage(error.to_string()))?;
            }
        }
        Ok(())
    }

    /// Deletes the retired records that the retention policy no longer keeps, if pruning is due.
    pub(super) fn prune_history(&self) -> Result<()> {
        let files = names::files_alias(self.folder.index_id);
        let count_search = json!({
            "size": 0,
            "aggs": {"retired": {"filter": DocumentKind::Retired.query_with([])}},
        });
        let aggregations = self.cluster.search(&files, &count_search)?.aggregations;
        let records = aggregations["retired"]["doc_count"].as_u64().unwrap_or_default();
        let mut retired_after_pruning = self.state.retired_after_pruning.lock();
        if !retention::is_pruning_due(records, *retired_after_pruning) {
            return Ok(());
        }
        let mut history = Vec::new();
        self.visit_records(DocumentKind::Retired, &mut |id, record| {
            history.push(RetiredRecordSummary::new(id.to_owned(), record));
            Ok(())
        })?;
        let pruned = retention::prune(history);
        *retired_after_pruning = pruned.kept.len() as u64;
        if pruned.dropped.is_empty() {
            return Ok(());
        }
        let deletions =
            pruned.dropped.iter().map(|id| BulkAction::delete(&files, id)).collect_vec();
        for outcome in self.cluster.bulk(&deletions, RetryPolicy::Always) {
            outcome?;
        }
        self.state.schedule.lock().record_change();
        self.checkpoint(None)
    }
}
