//! The `_cat` API, which lists indices, aliases, counts and health as tables for a terminal.

mod table;

use std::sync::Arc;

use axum::Router;
use axum::response::Response;
use axum::routing::get;
use xerj_api::HealthStatus;
use xerj_elastic::search::SearchRequest;
use xerj_mapping::dates::{DateFormat, TimeZone};
use xerj_proto::{Alias, epoch_millis};

use self::table::{Cell, Column, Table};
use super::health::{assess, assess_indices};
use super::indices::{is_selected, settings_of};
use super::node_info::NAME;
use crate::backend::IndexSize;
use crate::catalogue::ResolvedIndex;
use crate::error::{ApiError, Result};
use crate::node::Node;
use crate::request::ApiCall;
use crate::search::{ReplyFormat, SearchTargets};
use crate::tasks::run_blocking;

const EPOCH: Column = Column::new("epoch", &["t", "time"]);
const TIMESTAMP: Column = Column::new("timestamp", &["ts", "hms", "hhmmss"]);

pub(super) fn routes() -> Router<Arc<Node>> {
    Router::new()
        .route("/_cat", get(contents))
        .route("/_cat/aliases", get(aliases))
        .route("/_cat/aliases/{name}", get(aliases))
        .route("/_cat/count", get(count))
        .route("/_cat/count/{index}", get(count))
        .route("/_cat/health", get(health))
        .route("/_cat/indices", get(indices))
        .route("/_cat/indices/{index}", get(indices))
}

async fn contents(mut call: ApiCall) -> Result<&'static str> {
    call.reject_unused_input()?;
    Ok("/_cat/aliases\n/_cat/count\n/_cat/health\n/_cat/indices\n")
}

async fn indices(mut call: ApiCall) -> Result<Response> {
    const COLUMNS: &[Column] = &[
        Column::new("health", &["h"]),
        Column::new("status", &["s"]),
        Column::new("index", &["i", "idx"]),
        Column::new("uuid", &["id"]),
        Column::new("pri", &["p", "shards.primary", "shardsPrimary"]),
        Column::new("rep", &["r", "shards.replica", "shardsReplica"]),
        Column::new("docs.count", &["dc", "docsCount"]),
        Column::new("docs.deleted", &["dd", "docsDeleted"]),
        Column::new("creation.date", &["cd"]).on_request(),
        Column::new("creation.date.string", &["cds"]).on_request(),
        Column::new("store.size", &["ss", "storeSize"]),
        Column::new("pri.store.size", &[]),
        Column::new("dataset.size", &[]).on_request(),
        Column::new("segments.count", &["sc", "segmentsCount"]).on_request(),
    ];
    let health_filter = call.take_param::<String>("health")?;
    if let Some(other) =
        health_filter.as_deref().filter(|name| !["green", "yellow", "red"].contains(name))
    {
        return Err(ApiError::illegal_argument(format!(
            "[health] cannot be [{other}]; use green, yellow or red"
        )));
    }
    call.ignore_params(&["pri", "include_unloaded_segments"]);
    let indices = call.indices()?;
    let table = Table::take(&mut call, COLUMNS)?;
    let pipeline = call.pipeline().await?;
    run_blocking(move || {
        let mut rows = Vec::new();
        for index in &indices {
            let health = colour(assess_indices(&pipeline, [&index.kind]).status);
            if health_filter.as_deref().is_none_or(|health_filter| health_filter == health) {
                rows.push(index_row(index, health));
            }
        }
        Ok(table.reply(rows))
    })
    .await
}

/// Builds an index's row. An index that cannot be read is listed as red, without its numbers.
fn index_row(index: &ResolvedIndex, health: &str) -> Vec<Cell> {
    let size = index.size().ok();
    let settings = settings_of(index);
    let size_cell = |cell: fn(&IndexSize) -> Cell| size.as_ref().map_or(Cell::Empty, cell);
    let number = |name: &str| {
        settings.get(name).and_then(|value| value.parse().ok()).map_or(Cell::Empty, Cell::Number)
    };
    let created_at = index.kind.mapped().map(|handle| handle.entry.created_at);
    vec![
        text(if size.is_some() { health } else { colour(HealthStatus::Red) }),
        text("open"),
        text(&index.name),
        Cell::Text(index.uuid()),
        number("index.number_of_shards"),
        number("index.number_of_replicas"),
        size_cell(|size| Cell::Number(size.documents)),
        size_cell(|size| Cell::Number(size.deleted)),
        number("index.creation_date"),
        created_at.map_or(Cell::Empty, |millis| {
            Cell::Text(DateFormat::default().format(millis as i64, &TimeZone::UTC))
        }),
        size_cell(|size| Cell::Bytes(size.bytes)),
        size_cell(|size| Cell::Bytes(size.bytes)),
        size_cell(|size| Cell::Bytes(size.bytes)),
        size_cell(|size| Cell::Number(size.segments)),
    ]
}

async fn count(mut call: ApiCall) -> Result<Response> {
    const COLUMNS: &[Column] =
        &[EPOCH, TIMESTAMP, Column::new("count", &["dc", "docs.count", "docsCount"])];
    let indices = call.indices()?;
    let table = Table::take(&mut call, COLUMNS)?;
    run_blocking(move || {
        let body = [("size".into(), 0.into()), ("track_total_hits".into(), true.into())];
        let request = SearchRequest::parse(body.into_iter().collect())?;
        let reply =
            SearchTargets::open(&call.node, &indices)?.search(&request, ReplyFormat::default())?;
        let count = reply.found.total().unwrap_or_default();
        Ok(table.reply(vec![now().into_iter().chain([Cell::Text(count.to_string())]).collect()]))
    })
    .await
}

async fn health(mut call: ApiCall) -> Result<Response> {
    const COLUMNS: &[Column] = &[
        EPOCH,
        TIMESTAMP,
        Column::new("cluster", &["cl"]),
        Column::new("status", &["st"]),
        Column::new("node.total", &["nt", "nodeTotal"]),
        Column::new("node.data", &["nd", "nodeData"]),
        Column::new("shards", &["sh", "shards.total", "shardsTotal"]),
        Column::new("pri", &["p", "shards.primary", "shardsPrimary"]),
        Column::new("relo", &["r", "shards.relocating", "shardsRelocating"]),
        Column::new("init", &["i", "shards.initializing", "shardsInitializing"]),
        Column::new("unassign", &["u", "shards.unassigned", "shardsUnassigned"]),
        Column::new("pending_tasks", &["pt", "pendingTasks"]),
        Column::new("max_task_wait_time", &["mtwt", "maxTaskWaitTime"]),
        Column::new("active_shards_percent", &["asp", "activeShardsPercent"]),
    ];
    let shows_time = call.take_flag("ts")?.unwrap_or(true);
    let mut table = Table::take(&mut call, COLUMNS)?;
    if !shows_time {
        table.hide(&[EPOCH.name, TIMESTAMP.name]);
    }
    let view = call.view();
    let status = assess(&call.pipeline().await?, &view).status;
    let shards = view.indices.len() as u64;
    let mut row = Vec::from(now());
    row.extend([NAME, colour(status)].map(text));
    row.extend([1, 1, shards, shards, 0, 0, 0, 0].map(Cell::Number));
    row.extend(["-", "100.0%"].map(text));
    Ok(table.reply(vec![row]))
}

async fn aliases(mut call: ApiCall) -> Result<Response> {
    const COLUMNS: &[Column] = &[
        Column::new("alias", &["a"]),
        Column::new("index", &["i", "idx"]),
        Column::new("filter", &["f", "fi"]),
        Column::new("routing.index", &["ri", "routingIndex"]),
        Column::new("routing.search", &["rs", "routingSearch"]),
        Column::new("is_write_index", &["w", "isWriteIndex"]),
    ];
    let options = call.indices_options(Default::default())?;
    let table = Table::take(&mut call, COLUMNS)?;
    let row = |alias: &Alias| {
        let filter = if alias.filter.is_empty() { "-" } else { "*" };
        let writes = alias.is_write_index.map_or("-".into(), |writes| writes.to_string());
        [&alias.name, &alias.index, filter, "-", "-", &writes].map(text).into()
    };
    let view = call.view();
    let names = call.path_param("name");
    let is_shown = |alias: &&Alias| {
        is_selected(names, &alias.name)
            && (options.expands_hidden || names.starts_with('.') || !view.is_hidden(&alias.name))
    };
    Ok(table.reply(view.aliases.iter().filter(is_shown).map(row).collect()))
}

fn text(text: &str) -> Cell {
    Cell::Text(text.into())
}

/// Returns the cells for the [`EPOCH`] and [`TIMESTAMP`] columns.
fn now() -> [Cell; 2] {
    let seconds = epoch_millis() / 1000;
    let time = format!("{:02}:{:02}:{:02}", seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
    [Cell::Text(seconds.to_string()), Cell::Text(time)]
}

fn colour(status: HealthStatus) -> &'static str {
    match status {
        HealthStatus::Green => "green",
        HealthStatus::Yellow => "yellow",
        HealthStatus::Red => "red",
    }
}
