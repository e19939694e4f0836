//! What the node is, how it is, and what each stage is doing.

use axum::Json;
use serde_json::{Value, json};
use xerj_api::{Health, HealthStatus, Pipeline, Process, Stage, Stages};
use xerj_proto::{Condition, PipelineState, ProcessState, StageKind};

use crate::catalogue::View;
use crate::error::{ApiError, Result};
use crate::folder_status::trouble;
use crate::request::Call;

const NAME: &str = "xerj";

pub(super) async fn about(mut call: Call) -> Result<Json<Value>> {
    call.finish()?;
    Ok(Json(json!({"name": NAME, "cluster_name": NAME, "xerj_version": env!("CARGO_PKG_VERSION")})))
}

pub(super) async fn health(mut call: Call) -> Result<Json<Value>> {
    call.finish()?;
    let view = call.node.catalogue.view();
    let Health { status, problems } = assess(&call.node.pipeline().await?, &view);
    Ok(Json(json!({
        "cluster_name": NAME,
        "status": status,
        "timed_out": false,
        "number_of_nodes": 1,
        "number_of_data_nodes": 1,
        "active_primary_shards": view.folders.len(),
        "active_shards": view.folders.len(),
        "problems": problems,
    })))
}

pub(super) fn assess(pipeline: &PipelineState, view: &View) -> Health {
    let mut problems = Vec::new();
    let mut is_a_stage_lost = false;
    for stage in &pipeline.stages {
        is_a_stage_lost |= stage.processes.iter().all(|process| process.crash_loop);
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
                stage.kind().name(),
                process.last_exit()
            ));
        }
    }
    for folder in view.folders.iter().map(|listed| &listed.folder) {
        problems
            .extend(trouble(folder, pipeline).map(|error| format!("{}: {error}", folder.prefix)));
    }
    let status = match problems.is_empty() {
        true => HealthStatus::Green,
        false if is_a_stage_lost => HealthStatus::Red,
        false => HealthStatus::Yellow,
    };
    Health { status, problems }
}

pub(super) async fn pipeline(mut call: Call) -> Result<Json<Pipeline>> {
    call.finish()?;
    let state = call.node.pipeline().await?;
    let [walker, extractor, indexer, gateway] = StageKind::ALL.map(|kind| describe(&state, kind));
    let stages = Stages { walker, extractor, indexer, gateway };
    Ok(Json(Pipeline { pid: state.pid, uptime_ms: state.uptime_ms, stages }))
}

pub(super) async fn stage(mut call: Call) -> Result<Json<Stage>> {
    call.finish()?;
    let name = call.segment("stage");
    let kind = StageKind::named(name).ok_or_else(|| {
        let stages = StageKind::ALL.map(StageKind::name).join(", ");
        ApiError::not_found(format!("there is no stage [{name}]; there are {stages}"))
    })?;
    Ok(Json(describe(&call.node.pipeline().await?, kind)))
}

fn describe(pipeline: &PipelineState, kind: StageKind) -> Stage {
    let stage =
        pipeline.stages.iter().find(|stage| stage.kind() == kind).cloned().unwrap_or_default();
    let process = |process: ProcessState| Process {
        state: match process.condition() {
            Condition::Starting => "starting",
            Condition::Idle => "idle",
            Condition::Busy => "busy",
            Condition::Backoff => "backoff",
        }
        .into(),
        pid: process.pid,
        restarts: process.restarts,
        last_exit: process.last_exit,
        rss_bytes: process.rss_bytes,
        working_on: process.working_on,
    };
    Stage {
        name: kind.name().into(),
        done: stage.done,
        queued: stage.queued,
        bytes: stage.bytes,
        per_second: (stage.per_second * 10.0).round() / 10.0,
        errors: stage.errors,
        processes: stage.processes.into_iter().map(process).collect(),
    }
}
