//! Reads all records of one kind from a cluster, and prunes the retired ones.

use itertools::Itertools;
use serde_json::json;
use xerj_format::FileRecord;
use xerj_format::retention::{
    Retirement, {self},
};
use xerj_indexer::error::{Error, Result};

use super::runs::Work;
use crate::files::Kind;
use crate::{Action, Repeat, names};

/// A record may hold 8 MB of text, so few are fetched at once.
const RECORDS_PER_FETCH: usize = 64;

impl Work<'_> {
    /// Visits each record with its `_id`.
    pub(super) fn visit_records(
        &self,
        kind: Kind,
        visit: &mut dyn FnMut(&str, FileRecord) -> xerj_format::Result<()>,
    ) -> Result<()> {
        let index_id = self.folder.index_id;
        let search = json!({"query": kind.among([]), "sort": ["key", "part"], "_source": false});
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

    pub(super) fn prune_history(&self) -> Result<()> {
        let files = names::files_alias(self.folder.index_id);
        let counting = json!({"size": 0, "aggs": {"retired": {"filter": Kind::Retired.among([])}}});
        let counted = self.cluster.search(&files, &counting)?.aggregations;
        let records = counted["retired"]["doc_count"].as_u64().unwrap_or_default();
        let mut retired_after_pruning = self.site.retired_after_pruning.lock();
        if !retention::is_pruning_due(records, *retired_after_pruning) {
            return Ok(());
        }
        let mut history = Vec::new();
        self.visit_records(Kind::Retired, &mut |id, record| {
            history.push(Retirement::new(id.to_owned(), record));
            Ok(())
        })?;
        let pruned = retention::prune(history);
        *retired_after_pruning = pruned.kept.len() as u64;
        if pruned.dropped.is_empty() {
            return Ok(());
        }
        let deletions = pruned.dropped.iter().map(|id| Action::delete(&files, id)).collect_vec();
        for outcome in self.cluster.bulk(&deletions, Repeat::Freely) {
            outcome?;
        }
        self.site.lag.lock().note_change();
        self.checkpoint(None)
    }
}
