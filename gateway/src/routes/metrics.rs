//! Serves `/metrics` in the text format that Prometheus scrapes.
//!
//! Labels hold only the names of stages, prefixes and indices, whose characters need no escaping.

use std::sync::atomic::AtomicU64;

use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::registry::Registry;
use xerj_proto::{Folder, RunState, StageState, Totals, VectorProgress};

use super::health::assess;
use crate::error::{ApiError, Result};
use crate::request::ApiCall;

/// A metric's name, its help text, and the function that reads its value.
type Metric<T> = (&'static str, &'static str, fn(&T) -> u64);

const STAGE_COUNTERS: [Metric<StageState>; 4] = [
    ("stage_items", "Items that a stage has finished", |stage| stage.done),
    ("stage_bytes", "The size of those items", |stage| stage.bytes),
    ("stage_errors", "Failed items and crashes", |stage| stage.errors),
    ("stage_restarts", "Processes that were started again", |stage| {
        stage.processes.iter().map(|process| u64::from(process.restarts)).sum()
    }),
];

const STAGE_GAUGES: [Metric<StageState>; 2] = [
    ("stage_queued", "Items that wait in a stage", |stage| stage.queued),
    ("stage_resident_bytes", "Resident memory of a stage's processes", |stage| {
        stage.processes.iter().map(|process| process.rss_bytes).sum()
    }),
];

const FOLDER_GAUGES: [Metric<Folder>; 3] = [
    ("folder_files", "Files in a folder's index", |folder| total(folder, |totals| totals.files)),
    ("folder_junk_files", "Files that should have been readable", |folder| {
        total(folder, |totals| totals.junk)
    }),
    ("folder_running", "1 during a run", |folder| (folder.run_state() == RunState::Running).into()),
];

const VECTOR_GAUGES: [Metric<VectorProgress>; 4] = [
    ("vectors_done", "Texts of an index that have a vector", |vectors| vectors.done),
    ("vectors_wanted", "Texts of an index that should have one", |vectors| vectors.total),
    ("vectors_refused", "Texts of an index that the endpoint refuses", |vectors| vectors.refused),
    ("vectors_failures", "Attempts to embed that failed in a row", |vectors| {
        vectors.failures.into()
    }),
];

type Labels = [(&'static str, String); 1];

pub(super) async fn metrics(mut call: ApiCall) -> Result<impl IntoResponse> {
    call.reject_unused_input()?;
    let pipeline = call.pipeline().await?;
    let view = call.view();
    let stages =
        pipeline.stages.iter().map(|stage| ([("stage", stage.kind().name().into())], stage));
    let folders = view
        .folders
        .iter()
        .map(|handle| ([("prefix", handle.folder.prefix.clone())], &*handle.folder));

    let mut registry = Registry::with_prefix("xerj");
    for (name, help, value) in STAGE_COUNTERS {
        let family = Family::<Labels, Counter>::default();
        for (labels, stage) in stages.clone() {
            family.get_or_create(&labels).inc_by(value(stage));
        }
        registry.register(name, help, family);
    }
    register_gauges(&mut registry, &STAGE_GAUGES, stages);
    register_gauges(&mut registry, &FOLDER_GAUGES, folders);
    let embedded = view
        .indices
        .iter()
        .filter_map(|(name, index)| Some(([("index", name.to_string())], index.vectors()?)));
    register_gauges(&mut registry, &VECTOR_GAUGES, embedded);
    let health = ConstGauge::new(assess(&pipeline, &view).status as i64);
    registry.register("health", "0 is green, 1 yellow and 2 red", health);

    let mut text = String::new();
    encode(&mut text, &registry).map_err(|error| ApiError::internal(error.to_string()))?;
    Ok(([(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text))
}

fn register_gauges<'a, T: 'a>(
    registry: &mut Registry,
    metrics: &[Metric<T>],
    subjects: impl Iterator<Item = (Labels, &'a T)> + Clone,
) {
    for (name, help, value) in metrics {
        let family = Family::<Labels, Gauge<u64, AtomicU64>>::default();
        for (labels, subject) in subjects.clone() {
            family.get_or_create(&labels).set(value(subject));
        }
        registry.register(*name, *help, family);
    }
}

fn total(folder: &Folder, count: fn(&Totals) -> u64) -> u64 {
    folder.totals.as_ref().map_or(0, count)
}
