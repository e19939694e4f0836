//! The `_stats` API, which reports the sizes and counters of indices.

use axum::Json;
use serde_json::{Map, Value, json};
use xerj_proto::{IndexCounters, IndexNames, VectorProgress, socket};

use super::{names, readable_bytes, shards};
use crate::backend::IndexSize;
use crate::error::{ApiError, Result};
use crate::node::with_indexer_timeout;
use crate::request::ApiCall;
use crate::tasks::run_blocking;

/// The statistics of one index.
struct IndexStats {
    size: IndexSize,
    counters: IndexCounters,
    vectors: VectorProgress,
}

/// A metric's group, its name, and the function that reads its value.
type Metric = (&'static str, &'static str, fn(&IndexStats) -> u64);

const METRICS: &[Metric] = &[
    ("docs", "count", |stats| stats.size.documents),
    ("docs", "deleted", |stats| stats.size.deleted),
    ("store", "size_in_bytes", |stats| stats.size.bytes),
    ("indexing", "index_total", |stats| stats.counters.indexed),
    ("indexing", "index_failed", |stats| stats.counters.failed),
    ("indexing", "delete_total", |stats| stats.counters.deleted),
    ("indexing", "noop_update_total", |stats| stats.counters.noops),
    ("get", "total", |stats| stats.counters.gets_found + stats.counters.gets_missing),
    ("get", "exists_total", |stats| stats.counters.gets_found),
    ("get", "missing_total", |stats| stats.counters.gets_missing),
    ("refresh", "total", |stats| stats.counters.refreshes),
    ("flush", "total", |stats| stats.counters.refreshes),
    ("segments", "count", |stats| stats.size.segments),
    ("translog", "uncommitted_operations", |stats| stats.counters.uncommitted_operations),
    ("translog", "uncommitted_size_in_bytes", |stats| stats.counters.uncommitted_bytes),
    ("vectors", "done", |stats| stats.vectors.done),
    ("vectors", "refused", |stats| stats.vectors.refused),
    ("vectors", "total", |stats| stats.vectors.total),
    ("vectors", "size_in_bytes", |stats| stats.size.vector_bytes),
];

pub(super) async fn stats(mut call: ApiCall) -> Result<Json<Value>> {
    let selected_metrics = select_metrics(call.path_param("metrics"))?;
    let is_human = call.take_flag("human")?.unwrap_or(false);
    let lists_indices = call.lists_indices()?.unwrap_or(true);
    call.ignore_params(&["forbid_closed_indices", "include_unloaded_segments"]);
    let indices = call.indices()?;
    call.reject_unused_input()?;

    let request = IndexNames { names: names(&indices) };
    let ask = || async { call.node.documents.clone().stats(request.clone()).await };
    let mut counters =
        with_indexer_timeout(async { Ok(socket::retry_while_down(ask).await?) }).await?.indices;
    run_blocking(move || {
        let mut index_stats = Vec::new();
        for index in &indices {
            let size = match index.size() {
                // A damaged index counts as empty so that the others are still reported. The health
                // API reports the damage.
                Err(_) if index.kind.damage().is_some() => IndexSize::default(),
                size => size?,
            };
            index_stats.push(IndexStats {
                size,
                counters: counters.remove(&index.name).unwrap_or_default(),
                vectors: index.kind.vectors().cloned().unwrap_or_default(),
            });
        }
        let sum = |index_stats: &[IndexStats]| {
            let mut groups = json!({});
            for (group, name, read) in &selected_metrics {
                let total: u64 = index_stats.iter().map(read).sum();
                if let Some(readable) = name.strip_suffix("_in_bytes").filter(|_| is_human) {
                    groups[group][readable] = json!(readable_bytes(total));
                }
                groups[group][name] = json!(total);
            }
            json!({"primaries": groups, "total": groups})
        };
        let mut reply = json!({"_shards": shards(&indices), "_all": sum(&index_stats)});
        if lists_indices {
            let mut by_index = Map::new();
            for (index, index_stats) in indices.iter().zip(index_stats.chunks(1)) {
                by_index.entry(&index.name).or_insert(sum(index_stats))["uuid"] =
                    json!(index.uuid());
            }
            reply["indices"] = by_index.into();
        }
        Ok(Json(reply))
    })
    .await
}

/// Returns the metrics in a comma-separated list of groups. An empty list or `_all` selects every
/// metric.
fn select_metrics(metrics: &str) -> Result<Vec<Metric>> {
    if ["", "_all"].contains(&metrics) {
        return Ok(METRICS.to_vec());
    }
    let mut groups: Vec<_> = METRICS.iter().map(|(group, ..)| *group).collect();
    groups.dedup();
    if let Some(unknown) = metrics.split(',').find(|metric| !groups.contains(metric)) {
        let reason =
            format!("the metric [{unknown}] is not supported; there are [{}]", groups.join(", "));
        return Err(ApiError::illegal_argument(reason));
    }
    Ok(METRICS
        .iter()
        .filter(|(group, ..)| metrics.split(',').any(|metric| metric == *group))
        .copied()
        .collect())
}
