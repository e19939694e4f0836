//! `_stats`.

use axum::Json;
use serde_json::{Map, Value, json};
use xerj_proto::{IndexCounters, IndexNames, VectorProgress, socket};

use super::{names, readable_bytes, shards};
use crate::backend::Size;
use crate::error::{ApiError, Result};
use crate::node::{blocking, patiently};
use crate::request::Call;

/// What is known of one index.
struct Measured {
    size: Size,
    counters: IndexCounters,
    vectors: VectorProgress,
}

/// A group, a figure in it, and where that comes from.
type Figure = (&'static str, &'static str, fn(&Measured) -> u64);

const FIGURES: &[Figure] = &[
    ("docs", "count", |it| it.size.documents),
    ("docs", "deleted", |it| it.size.deleted),
    ("store", "size_in_bytes", |it| it.size.bytes),
    ("indexing", "index_total", |it| it.counters.indexed),
    ("indexing", "index_failed", |it| it.counters.failed),
    ("indexing", "delete_total", |it| it.counters.deleted),
    ("indexing", "noop_update_total", |it| it.counters.noops),
    ("get", "total", |it| it.counters.gets_found + it.counters.gets_missing),
    ("get", "exists_total", |it| it.counters.gets_found),
    ("get", "missing_total", |it| it.counters.gets_missing),
    ("refresh", "total", |it| it.counters.refreshes),
    ("flush", "total", |it| it.counters.refreshes),
    ("segments", "count", |it| it.size.segments),
    ("translog", "uncommitted_operations", |it| it.counters.uncommitted_operations),
    ("translog", "uncommitted_size_in_bytes", |it| it.counters.uncommitted_bytes),
    ("vectors", "done", |it| it.vectors.done),
    ("vectors", "refused", |it| it.vectors.refused),
    ("vectors", "total", |it| it.vectors.total),
    ("vectors", "size_in_bytes", |it| it.size.vector_bytes),
];

pub(super) async fn stats(mut call: Call) -> Result<Json<Value>> {
    let figures = chosen_figures(call.segment("metrics"))?;
    let is_human = call.flag("human")?.unwrap_or(false);
    let lists_indices = call.lists_indices()?.unwrap_or(true);
    call.accept(&["forbid_closed_indices", "include_unloaded_segments"]);
    let indices = call.indices()?;
    call.finish()?;

    let request = IndexNames { names: names(&indices) };
    let ask = || async { call.node.documents.clone().stats(request.clone()).await };
    let mut counters = patiently(async { Ok(socket::until_answered(ask).await?) }).await?.indices;
    blocking(move || {
        let mut measured = Vec::new();
        for index in &indices {
            measured.push(Measured {
                // Health reports a damaged index, which must not hide the figures of the others.
                size: index.size().or_else(|error| {
                    index.kind.damage().map(|_| Default::default()).ok_or(error)
                })?,
                counters: counters.remove(&index.name).unwrap_or_default(),
                vectors: index.kind.vectors().cloned().unwrap_or_default(),
            });
        }
        let sum = |measured: &[Measured]| {
            let mut groups = json!({});
            for (group, name, read) in &figures {
                let total: u64 = measured.iter().map(read).sum();
                if let Some(readable) = name.strip_suffix("_in_bytes").filter(|_| is_human) {
                    groups[group][readable] = json!(readable_bytes(total));
                }
                groups[group][name] = json!(total);
            }
            json!({"primaries": groups, "total": groups})
        };
        let mut reply = json!({"_shards": shards(&indices), "_all": sum(&measured)});
        if lists_indices {
            let mut by_index = Map::new();
            for (index, measured) in indices.iter().zip(measured.chunks(1)) {
                by_index.entry(&index.name).or_insert(sum(measured))["uuid"] = json!(index.uuid());
            }
            reply["indices"] = by_index.into();
        }
        Ok(Json(reply))
    })
    .await
}

fn chosen_figures(metrics: &str) -> Result<Vec<Figure>> {
    if ["", "_all"].contains(&metrics) {
        return Ok(FIGURES.to_vec());
    }
    let mut groups: Vec<_> = FIGURES.iter().map(|(group, ..)| *group).collect();
    groups.dedup();
    if let Some(unknown) = metrics.split(',').find(|metric| !groups.contains(metric)) {
        let reason =
            format!("the metric [{unknown}] is not supported; there are [{}]", groups.join(", "));
        return Err(ApiError::illegal_argument(reason));
    }
    Ok(FIGURES
        .iter()
        .filter(|(group, ..)| metrics.split(',').any(|metric| metric == *group))
        .copied()
        .collect())
}
