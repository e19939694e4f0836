//! The routes that describe the node: `/` for its version and `/_pipeline` for its stages.

use axum::Json;
use serde_json::{Value, json};
use xerj_api::{Pipeline, Process, Stage, Stages};
use xerj_proto::{Condition, PipelineState, ProcessState, StageKind};

use crate::error::{ApiError, Result};
use crate::request::ApiCall;

/// The name that is reported for both the node and its one-node cluster.
pub(super) const NAME: &str = "xerj";

/// Handles `GET /`. `version` is the Elasticsearch version whose API xerj implements, which clients
/// use to decide what to send.
pub(super) async fn about(mut call: ApiCall) -> Result<Json<Value>> {
    call.reject_unused_input()?;
    Ok(Json(json!({
        "name": NAME,
        "cluster_name": NAME,
        "cluster_uuid": "_na_",
        "version": {
            "number": "8.13.0",
            "build_flavor": "default",
            "build_type": NAME,
            "build_hash": "unknown",
            "build_date": "1970-01-01T00:00:00Z",
            "build_snapshot": false,
            "lucene_version": "9.10.0",
            "minimum_wire_compatibility_version": "7.17.0",
            "minimum_index_compatibility_version": "7.0.0",
        },
        "tagline": "You Know, for Search",
        "xerj_version": env!("CARGO_PKG_VERSION"),
    })))
}

pub(super) async fn pipeline(mut call: ApiCall) -> Result<Json<Pipeline>> {
    call.reject_unused_input()?;
    let state = call.pipeline().await?;
    let [walker, extractor, indexer, gateway] = StageKind::ALL.map(|kind| describe(&state, kind));
    let stages = Stages { walker, extractor, indexer, gateway };
    Ok(Json(Pipeline { pid: state.pid, uptime_ms: state.uptime_ms, stages }))
}

pub(super) async fn stage(mut call: ApiCall) -> Result<Json<Stage>> {
    call.reject_unused_input()?;
    let name = call.path_param("stage");
    let kind = StageKind::from_name(name).ok_or_else(|| {
        let stages = StageKind::ALL.map(StageKind::name).join(", ");
        ApiError::not_found(format!("there is no stage [{name}]; there are {stages}"))
    })?;
    Ok(Json(describe(&call.pipeline().await?, kind)))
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
        role: process.is_embedder.then(|| "embedder".into()),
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
        busy_ms: (stage.kind() == StageKind::Indexer).then_some(stage.busy_ms),
        processes: stage.processes.into_iter().map(process).collect(),
    }
}
