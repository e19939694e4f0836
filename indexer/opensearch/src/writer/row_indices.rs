//! Creates the indices that hold the rows of tables, within what the cluster can afford.
//!
//! Each table shape needs an index, and so at least one shard. A table that cannot have one is
//! indexed only as text, and the folder's status counts it.

use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};
use xerj_format::datasets::{is_too_wide, shape_of};
use xerj_indexer::error::{Error, Result};
use xerj_proto::Table;

use super::index_admin;
use super::runs::FolderWriter;
use crate::{Request, names};

/// The number of shapes that get an index however many shards the cluster has.
const MIN_SHAPES: usize = 64;
const MAX_SHAPES: usize = 900;

/// Half of the default of `cluster.max_shards_per_node`. The tables of one folder must leave room
/// for other folders, and for the cluster's other users.
const MAX_SHARDS_PER_NODE: u64 = 500;

/// How long a refusal holds, so that thousands of further tables do not each cost two requests.
const REFUSAL_LIFETIME: Duration = Duration::from_secs(60);

#[derive(Deserialize)]
struct ClusterHealth {
    number_of_data_nodes: u64,
    active_shards: u64,
    unassigned_shards: u64,
}

impl FolderWriter<'_> {
    /// Creates the index for a table's rows if needed. Returns false if the rows cannot have an
    /// index.
    pub(super) fn ensure_rows_index(&self, table: &Table) -> Result<bool> {
        let index_id = self.folder.index_id;
        let shape = shape_of(table);
        let mut shapes = self.state.shapes.lock();
        if is_too_wide(table) || shapes.contains(&shape) {
            return Ok(!is_too_wide(table));
        }
        let name = names::rows_index(index_id, shape);
        let mut refusal = self.state.row_index_refusal.lock();
        refusal.take_if(|(refused_at, _)| refused_at.elapsed() > REFUSAL_LIFETIME);
        if refusal.as_ref().is_some_and(|(_, existing)| !existing.contains(&name)) {
            return Ok(false);
        }
        let indices = index_admin::indices_of(&self.cluster, index_id)?;
        if indices.contains_key(&name) {
            // An earlier release may have created the index without these fields.
            let keyword = json!({"type": "keyword"});
            let added = json!({"properties": {"ax_sheet": keyword, "ax_table": keyword}});
            self.cluster.send::<Value>(&Request::put(format!("/{name}/_mapping"), &added))?;
        } else if self.has_room_beside(indices.len()) {
            let definition = self.cluster.rows_index_definition(table);
            let definition = definition.map_err(|fault| Error::Storage(fault.reason))?;
            let alias = names::rows_alias(index_id, shape);
            index_admin::create(&self.cluster, &name, &alias, definition)?;
        } else {
            *refusal = Some((Instant::now(), indices.into_keys().collect()));
            return Ok(false);
        }
        shapes.insert(shape);
        Ok(true)
    }

    /// Returns whether a folder that has `index_count` indices may have another.
    fn has_room_beside(&self, index_count: usize) -> bool {
        // The count includes the `-docs` index and the files index, unless the folder has been
        // removed.
        match index_count.checked_sub(2) {
            Some(..MIN_SHAPES) => true,
            Some(MIN_SHAPES..MAX_SHAPES) => {
                // A user who may not see the cluster's health gets only the minimum.
                let health = self.cluster.send::<ClusterHealth>(&Request::get("/_cluster/health"));
                health.is_ok_and(|health| {
                    health.active_shards + health.unassigned_shards
                        < health.number_of_data_nodes * MAX_SHARDS_PER_NODE
                })
            }
            _ => false,
        }
    }
}
