//! The `_cluster/health` API. The node is reported as a cluster of one, with one shard per index.

use std::time::Duration;

use axum::Json;
use axum::http::StatusCode;
use serde_json::{Map, Value, json};
use tokio::time::Instant;
use xerj_api::{Health, HealthStatus};
use xerj_proto::fault::FaultKind;
use xerj_proto::{Condition, MappedIndex, PipelineState};

use super::indices::CLUSTER_PARAMETERS;
use super::node_info::NAME;
use crate::catalogue::{CatalogueView, FolderHandle, IndexKind, IndicesOptions};
use crate::error::{ApiError, Result};
use crate::folders::status::indexing_error;
use crate::request::ApiCall;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

/// The pause between checks while a request waits. The supervisor has to be polled for the state of
/// the stages.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// The wait conditions that a single node without replicas always satisfies.
const ALWAYS_SATISFIED_WAITS: &[&str] =
    &["wait_for_events", "wait_for_no_initializing_shards", "wait_for_no_relocating_shards"];

/// Reports health, after waiting up to `timeout` for the conditions that the request sets.
pub(super) async fn health(mut call: ApiCall) -> Result<(StatusCode, Json<Value>)> {
    let awaited = awaited_status(&mut call)?;
    let has_enough_nodes = call
        .take_param::<String>("wait_for_nodes")?
        .map_or(Ok(true), |count| one_node_satisfies(&count))?;
    let timeout = call.take_duration("timeout")?.unwrap_or(DEFAULT_TIMEOUT);
    let lists_indices = call.lists_indices()?.unwrap_or(false);
    let options =
        call.indices_options(IndicesOptions { expands_hidden: true, ..Default::default() })?;
    call.ignore_params(ALWAYS_SATISFIED_WAITS);
    call.ignore_params(CLUSTER_PARAMETERS);
    call.reject_unused_input()?;

    let start = Instant::now();
    loop {
        let pipeline = call.pipeline().await?;
        let view = call.view();
        // A missing index may still be created, so the request waits for it instead of failing.
        let (indices, missing) = match view.resolve_indices(call.expression(), options) {
            Ok(indices) => (indices, None),
            Err(missing) if missing.fault.kind == FaultKind::INDEX_NOT_FOUND => {
                (Vec::new(), Some(missing))
            }
            Err(refused) => return Err(refused.into()),
        };
        let mut health = assess_indices(&pipeline, indices.iter().map(|index| &index.kind));
        let is_satisfied = missing.is_none() && has_enough_nodes && health.status <= awaited;
        if !is_satisfied && start.elapsed() < timeout {
            tokio::time::sleep(POLL_INTERVAL).await;
            continue;
        }
        if let Some(missing) = missing {
            health.status = HealthStatus::Red;
            health.problems.push(missing.fault.reason);
        }
        let mut reply = describe(&health, indices.len(), !is_satisfied);
        if lists_indices {
            let mut by_index = Map::new();
            for index in &indices {
                let status = assess_indices(&pipeline, [&index.kind]).status;
                by_index.insert(index.name.clone(), describe_index(status));
            }
            reply["indices"] = by_index.into();
        }
        return Ok((
            if is_satisfied { StatusCode::OK } else { StatusCode::REQUEST_TIMEOUT },
            Json(reply),
        ));
    }
}

/// Takes `wait_for_status`, the worst status that satisfies the request.
fn awaited_status(call: &mut ApiCall) -> Result<HealthStatus> {
    match call
        .take_param::<String>("wait_for_status")?
        .map(|status| status.to_lowercase())
        .as_deref()
    {
        Some("green") => Ok(HealthStatus::Green),
        Some("yellow") => Ok(HealthStatus::Yellow),
        Some("red") | None => Ok(HealthStatus::Red),
        Some(other) => Err(ApiError::illegal_argument(format!(
            "[wait_for_status] cannot be [{other}]; use green, yellow or red"
        ))),
    }
}

/// Returns whether a count of one node satisfies a condition such as `2`, `>=2` or `ge(2)`.
fn one_node_satisfies(condition: &str) -> Result<bool> {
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

/// Returns the health of the stages and of every index in `view`.
pub(super) fn assess(pipeline: &PipelineState, view: &CatalogueView) -> Health {
    assess_indices(pipeline, view.indices.values())
}

/// Returns the health of the stages and of the given indices. It is red if a stage or the backend
/// is lost or an index is damaged, yellow for any other problem, and otherwise green.
pub(super) fn assess_indices<'a>(
    pipeline: &PipelineState,
    indices: impl IntoIterator<Item = &'a IndexKind>,
) -> Health {
    let backend_problem = pipeline.backend.as_ref();
    let mut problems = Vec::from_iter(backend_problem.map(|problem| problem.reason.clone()));
    let mut is_stage_lost = backend_problem.is_some_and(|problem| problem.is_away);
    for stage in &pipeline.stages {
        is_stage_lost |=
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
            is_data_lost |= fault.kind == FaultKind::DAMAGED;
            problems.extend(Some(fault.reason).filter(|problem| !problems.contains(problem)));
            continue;
        }
        let (name, error) = match index {
            IndexKind::Folder(FolderHandle { folder, .. }) => {
                (&folder.prefix, indexing_error(folder, pipeline))
            }
            IndexKind::Dataset(dataset) => {
                (&dataset.owner.folder.prefix, indexing_error(&dataset.owner.folder, pipeline))
            }
            IndexKind::Mapped(handle) => {
                let MappedIndex { name, write_error, .. } = &*handle.entry;
                (name, (!write_error.is_empty()).then(|| write_error.clone()))
            }
        };
        // All indices of one folder report the same error, which is listed only once.
        let problem = error.map(|error| format!("{name}: {error}"));
        problems.extend(problem.filter(|problem| !problems.contains(problem)));
        let failed = index.vectors().filter(|vectors| !vectors.error.is_empty());
        problems.extend(
            failed.map(|vectors| format!("{name}: cannot make vectors: {}", vectors.error)),
        );
    }
    let status = if problems.is_empty() {
        HealthStatus::Green
    } else if is_stage_lost || is_data_lost {
        HealthStatus::Red
    } else {
        HealthStatus::Yellow
    };
    Health { status, problems }
}
