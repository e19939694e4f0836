//! `_cluster/health`. The cluster is this node, and each index is one shard.

use std::time::Duration;

use axum::Json;
use axum::http::StatusCode;
use serde_json::{Map, Value, json};
use tokio::time::Instant;
use xerj_api::{Health, HealthStatus};
use xerj_proto::fault::Kind;
use xerj_proto::{Condition, MappedIndex, PipelineState};

use super::indices::CLUSTER_PARAMETERS;
use super::operators::NAME;
use crate::catalogue::{IndexKind, IndicesOptions, Listed, View};
use crate::error::{ApiError, Result};
use crate::folder_status::trouble;
use crate::request::Call;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

/// The supervisor tells of the stages only when it is asked.
const POLL_PAUSE: Duration = Duration::from_millis(50);

/// Waits that one node without replicas has always met.
const MET_WAITS: &[&str] =
    &["wait_for_events", "wait_for_no_initializing_shards", "wait_for_no_relocating_shards"];

pub(super) async fn health(mut call: Call) -> Result<(StatusCode, Json<Value>)> {
    let awaited = awaited_status(&mut call)?;
    let has_enough_nodes =
        call.take::<String>("wait_for_nodes")?.map_or(Ok(true), |count| admits_one_node(&count))?;
    let timeout = call.duration("timeout")?.unwrap_or(DEFAULT_TIMEOUT);
    let lists_indices = call.lists_indices()?.unwrap_or(false);
    let options =
        call.indices_options(IndicesOptions { expands_hidden: true, ..Default::default() })?;
    call.accept(MET_WAITS);
    call.accept(CLUSTER_PARAMETERS);
    call.finish()?;

    let start = Instant::now();
    loop {
        let (pipeline, view) = (call.pipeline().await?, call.view());
        // An index that is missing may yet be made, so it is waited for.
        let (indices, missing) = match view.resolve_indices(call.expression(), options) {
            Ok(indices) => (indices, None),
            Err(missing) if missing.fault.kind == Kind::INDEX_NOT_FOUND => {
                (Vec::new(), Some(missing))
            }
            Err(refused) => return Err(refused.into()),
        };
        let mut health = assess_indices(&pipeline, indices.iter().map(|index| &index.kind));
        let is_met = missing.is_none() && has_enough_nodes && health.status <= awaited;
        if !is_met && start.elapsed() < timeout {
            tokio::time::sleep(POLL_PAUSE).await;
            continue;
        }
        if let Some(missing) = missing {
            health.status = HealthStatus::Red;
            health.problems.push(missing.fault.reason);
        }
        let mut reply = describe(&health, indices.len(), !is_met);
        if lists_indices {
            let mut by_index = Map::new();
            for index in &indices {
                let status = assess_indices(&pipeline, [&index.kind]).status;
                by_index.insert(index.name.clone(), describe_index(status));
            }
            reply["indices"] = by_index.into();
        }
        return Ok((
            if is_met { StatusCode::OK } else { StatusCode::REQUEST_TIMEOUT },
            Json(reply),
        ));
    }
}

/// The worst status that will do.
fn awaited_status(call: &mut Call) -> Result<HealthStatus> {
    match call.take::<String>("wait_for_status")?.map(|status| status.to_lowercase()).as_deref() {
        Some("green") => Ok(HealthStatus::Green),
        Some("yellow") => Ok(HealthStatus::Yellow),
        Some("red") | None => Ok(HealthStatus::Red),
        Some(other) => Err(ApiError::illegal_argument(format!(
            "[wait_for_status] cannot be [{other}]; use green, yellow or red"
        ))),
    }
}

/// For `2`, `>=2` or `ge(2)`.
fn admits_one_node(condition: &str) -> Result<bool> {
    let digits = condition.find(|c: char| c.is_ascii_digit()).unwrap_or_default();
    let (relation, count) = condition.trim_end_matches(')').split_at(digits);
    match (relation, count.parse::<u32>()) {
        ("", Ok(count)) => Ok(count == 1),
        (">=" | "ge(", Ok(count)) => Ok(count <= 1),
        ("<=" | "le(", Ok(count)) => Ok(count >= 1),
        (">" | "gt(", Ok(count)) => Ok(count < 1),
        ("<" | "lt(", Ok(count)) => Ok(count > 1),
        _ => Err(ApiError::illegal_argument(format!(
            "[wait_for_nodes] cannot be [{condition}]; give a count such as 1 or >=1"
        ))),
    }
}

fn describe(health: &Health, shards: usize, timed_out: bool) -> Value {
    json!({
        "cluster_name": NAME,
        "status": health.status,
        "timed_out": timed_out,
        "number_of_nodes": 1,
        "number_of_data_nodes": 1,
        "active_primary_shards": shards,
        "active_shards": shards,
        "relocating_shards": 0,
        "initializing_shards": 0,
        "unassigned_shards": 0,
        "unassigned_primary_shards": 0,
        "delayed_unassigned_shards": 0,
        "number_of_pending_tasks": 0,
        "number_of_in_flight_fetch": 0,
        "task_max_waiting_in_queue_millis": 0,
        "active_shards_percent_as_number": 100.0,
        "problems": health.problems,
    })
}

fn describe_index(status: HealthStatus) -> Value {
    json!({
        "status": status,
        "number_of_shards": 1,
        "number_of_replicas": 0,
        "active_primary_shards": 1,
        "active_shards": 1,
        "relocating_shards": 0,
        "initializing_shards": 0,
        "unassigned_shards": 0,
    })
}

pub(super) fn assess(pipeline: &PipelineState, view: &View) -> Health {
    assess_indices(pipeline, view.indices.values())
}

/// The health of the stages, and of some indices.
pub(super) fn assess_indices<'a>(
    pipeline: &PipelineState,
    indices: impl IntoIterator<Item = &'a IndexKind>,
) -> Health {
    let mut problems = Vec::from_iter(pipeline.backend.as_ref().map(|it| it.reason.clone()));
    let mut is_a_stage_lost = pipeline.backend.as_ref().is_some_and(|it| it.is_away);
    for stage in &pipeline.stages {
        is_a_stage_lost |=
            stage.processes.iter().all(|process| process.crash_loop || process.is_embedder);
        for process in &stage.processes {
            let state = match process.condition() {
                _ if process.crash_loop => "is in a crash loop",
                Condition::Backoff | Condition::Starting if process.last_exit.is_some() => {
                    "is restarting"
                }
                _ => continue,
            };
            problems.push(format!(
                "{} {state}; its last exit: {}",
                if process.is_embedder { "embedder" } else { stage.kind().name() },
                process.last_exit()
            ));
        }
    }
    let mut is_data_lost = false;
    for index in indices {
        if let Some(fault) = index.damage() {
            is_data_lost |= fault.kind == Kind::DAMAGED;
            problems.extend(Some(fault.reason).filter(|problem| !problems.contains(problem)));
            continue;
        }
        let (name, error) = match index {
            IndexKind::Folder(Listed { folder, .. }) => (&folder.prefix, trouble(folder, pipeline)),
            IndexKind::Dataset(dataset) => {
                (&dataset.owner.folder.prefix, trouble(&dataset.owner.folder, pipeline))
            }
            IndexKind::Mapped(listed) => {
                let MappedIndex { name, write_error, .. } = &*listed.entry;
                (name, (!write_error.is_empty()).then(|| write_error.clone()))
            }
        };
        // The indices of one folder share their trouble.
        let problem = error.map(|error| format!("{name}: {error}"));
        problems.extend(problem.filter(|problem| !problems.contains(problem)));
        let failed = index.vectors().filter(|vectors| !vectors.error.is_empty());
        problems.extend(failed.map(|v| format!("{name}: cannot make vectors: {}", v.error)));
    }
    let status = match problems.is_empty() {
        true => HealthStatus::Green,
        false if is_a_stage_lost || is_data_lost => HealthStatus::Red,
        false => HealthStatus::Yellow,
    };
    Health { status, problems }
}
