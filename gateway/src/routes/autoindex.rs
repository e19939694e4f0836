//! The `/_autoindex` API, which starts, reports on and cancels runs, and removes folders. A run is
//! one job of indexing a folder.

use std::path::Path;
use std::time::Duration;

use axum::Json;
use serde_json::{Value, json};
use xerj_api::{FolderList, FolderStatus, PathStatus, SkippedFile, SkippedFiles, StartRun};
use xerj_elastic::search::DEFAULT_MAX_RESULT_WINDOW;
use xerj_proto::fault::similar_names;
use xerj_proto::{
    FileNoteKind, Folder, Options, PipelineState, PrefixRequest, Run, RunState, Shard,
    StartRunRequest, epoch_millis, socket,
};

use crate::access::Privileges;
use crate::catalogue::{CatalogueView, FolderHandle};
use crate::error::{ApiError, Result};
use crate::folders::freshness::apply_pending_changes;
use crate::folders::path_status::path_status;
use crate::folders::status::folder_status;
use crate::graph::checked_name;
use crate::node::Node;
use crate::request::ApiCall;
use crate::tasks::run_blocking;

const MAX_WAIT: Duration = Duration::from_secs(60);

/// Starts a run on a folder, or only counts its files if the request is a dry run.
pub(super) async fn start(mut call: ApiCall) -> Result<Json<FolderStatus>> {
    let run: StartRun = call.json_body()?;
    for glob in &run.exclude {
        globset::Glob::new(glob).map_err(|error| {
            ApiError::illegal_argument(format!("--exclude: {error}; correct the glob"))
        })?;
    }
    if run.prefix.as_deref() == Some("") {
        return Err(ApiError::illegal_argument("the prefix is empty; give one, or leave it out"));
    }
    run.brain.as_deref().map(checked_name).transpose()?;
    let shard = run.shard.as_deref().map(str::parse::<Shard>).transpose();
    let request = StartRunRequest {
        root: run_blocking(move || readable_folder(&run.folder)).await?,
        prefix: run.prefix.unwrap_or_default(),
        fresh: run.fresh,
        dry_run: run.dry_run,
        options: Some(Options {
            watch: run.watch,
            exclude: run.exclude,
            hidden: run.hidden,
            no_ignore: run.no_ignore,
            follow_symlinks: run.follow_symlinks,
            no_semantic: run.no_semantic,
            no_graph: run.no_graph,
            brain: run.brain.unwrap_or_default(),
            shard: shard.map_err(ApiError::illegal_argument)?.filter(|shard| shard.count > 1),
            pushed: false,
            package: None,
        }),
    };
    let node = &call.node;
    let request = &request;
    let mut folder =
        node.change_folder(async |mut indexer| indexer.start_run(request.clone()).await).await?;
    if request.dry_run {
        folder.run = Some(dry_run(node, &folder).await?);
    } else {
        node.record_access(&folder.prefix);
    }
    Ok(Json(folder_status(&folder, &call.view(), &PipelineState::default())))
}

/// Asks the walker what a run would index, without changing the index.
async fn dry_run(node: &Node, folder: &Folder) -> Result<Run> {
    let started_at = epoch_millis();
    let walk = || async { node.walker.clone().dry_run(folder.clone()).await };
    let tally = Some(socket::retry_while_down(walk).await?);
    let state = RunState::Completed.into();
    Ok(Run { state, started_at, ended_at: epoch_millis(), tally, ..Run::default() })
}

/// Returns the canonical path of a readable directory. This is checked before anything is recorded,
/// so that a mistyped path changes nothing.
fn readable_folder(folder: &str) -> Result<String> {
    if !Path::new(folder).is_absolute() {
        let reason =
            format!("`folder` must be an absolute path on the node's machine, and is {folder:?}");
        return Err(ApiError::illegal_argument(reason));
    }
    let root =
        std::fs::read_dir(folder).and_then(|_| std::fs::canonicalize(folder)).map_err(|error| {
            let remedy =
                "give a folder that exists on the node's machine, and that the node may read";
            ApiError::illegal_argument(format!(
                "{} {folder}: {error}; {remedy}",
                StartRun::UNREADABLE
            ))
        })?;
    root.into_os_string().into_string().map_err(|root| {
        ApiError::illegal_argument(format!("the path {root:?} is not UTF-8; rename the folder"))
    })
}

pub(super) async fn list(mut call: ApiCall) -> Result<Json<FolderList>> {
    call.reject_unused_input()?;
    let pipeline = call.pipeline().await?;
    let view = call.view();
    let folders = view.folders.iter().map(|handle| visible_status(&call, handle, &view, &pipeline));
    Ok(Json(FolderList { folders: folders.collect() }))
}

/// Returns a folder's status. With `wait_ms`, it first waits up to that long for the run to end.
pub(super) async fn status(mut call: ApiCall) -> Result<Json<FolderStatus>> {
    let wait = Duration::from_millis(call.take_param("wait_ms")?.unwrap_or(0)).min(MAX_WAIT);
    call.reject_unused_input()?;
    let node = &call.node;
    let prefix = call.path_param("prefix");
    find_folder(&call.view(), prefix)?;
    let has_ended = |view: &CatalogueView| {
        view.folder(prefix).is_none_or(|handle| handle.folder.run_state() != RunState::Running)
    };
    let _ = tokio::time::timeout(wait, node.catalogue.wait_for(has_ended)).await;
    let pipeline = call.pipeline().await?;
    let view = call.view();
    Ok(Json(visible_status(&call, find_folder(&view, prefix)?, &view, &pipeline)))
}

/// Returns a folder's status, without example file names if the caller may not read the folder.
fn visible_status(
    call: &ApiCall,
    handle: &FolderHandle,
    view: &CatalogueView,
    pipeline: &PipelineState,
) -> FolderStatus {
    let mut status = folder_status(&handle.folder, view, pipeline);
    if !call.scope.with_privileges(Privileges::READ).allows(&handle.folder.docs_index()) {
        status.left_out.iter_mut().for_each(|rule| rule.example.clear());
    }
    status
}

pub(super) async fn cancel(mut call: ApiCall) -> Result<Json<FolderStatus>> {
    call.reject_unused_input()?;
    let request = &PrefixRequest { prefix: call.path_param("prefix").to_owned() };
    let folder = call
        .node
        .change_folder(async |mut indexer| indexer.cancel_run(request.clone()).await)
        .await?;
    Ok(Json(folder_status(&folder, &call.view(), &PipelineState::default())))
}

/// Removes a folder and its indices from the node.
pub(super) async fn forget(mut call: ApiCall) -> Result<Json<Value>> {
    call.reject_unused_input()?;
    let request = &PrefixRequest { prefix: call.path_param("prefix").to_owned() };
    call.node.change_folder(async |mut indexer| indexer.forget(request.clone()).await).await?;
    Ok(Json(json!({"acknowledged": true})))
}

/// Lists the files that were skipped or only partly indexed, with the reason for each.
pub(super) async fn skipped(mut call: ApiCall) -> Result<Json<SkippedFiles>> {
    let from: usize = call.take_param("from")?.unwrap_or(0);
    let size = call.take_param("size")?.unwrap_or(DEFAULT_MAX_RESULT_WINDOW);
    if size > DEFAULT_MAX_RESULT_WINDOW {
        return Err(ApiError::illegal_argument(format!(
            "[size] may be at most {DEFAULT_MAX_RESULT_WINDOW}; page with [from]"
        )));
    }
    call.reject_unused_input()?;
    let view = call.view();
    let handle = find_folder(&view, call.path_param("prefix"))?.clone();
    let left_out = folder_status(&handle.folder, &view, &PipelineState::default()).left_out;
    let (notes, total) =
        run_blocking(move || Ok(handle.open()?.index.notes(from..from.saturating_add(size))?))
            .await?;
    let files = notes.into_iter().map(|record| SkippedFile {
        path: record.path,
        junk: record.note.kind() == FileNoteKind::Junk,
        indexed: matches!(record.note.kind(), FileNoteKind::TextOnly | FileNoteKind::Remark),
        remark: record.note.kind() == FileNoteKind::Remark,
        reason: record.note.reason,
    });
    Ok(Json(SkippedFiles { total, files: files.collect(), left_out }))
}

/// Explains whether one path is indexed, and if it is not, why.
pub(super) async fn why(mut call: ApiCall) -> Result<Json<PathStatus>> {
    let path: String = call.take_param("path")?.ok_or_else(|| {
        ApiError::illegal_argument("[path] is missing; ask as in `why?path=src/main.rs`")
    })?;
    call.reject_unused_input()?;
    let prefix = call.path_param("prefix");
    let handle = find_folder(&call.view(), prefix)?.clone();
    apply_pending_changes(&call.node, &[handle]).await;
    let handle = find_folder(&call.view(), prefix)?.clone();
    Ok(Json(path_status(&call.node, &handle, &path).await?))
}

/// Returns the folder with this prefix, or an error that suggests a similar prefix.
fn find_folder<'a>(view: &'a CatalogueView, prefix: &str) -> Result<&'a FolderHandle> {
    view.check_visible(&Folder { prefix: prefix.into(), ..Folder::default() }.docs_index())?;
    view.folder(prefix).ok_or_else(|| {
        let prefixes = view.folders.iter().map(|handle| handle.folder.prefix.as_str());
        let remedy = match similar_names(prefix, prefixes).first() {
            Some(closest) => format!("did you mean `{closest}`?"),
            None => "`xerj autoindex status` lists the indexed folders".to_owned(),
        };
        ApiError::not_found(format!("no folder has the prefix `{prefix}`; {remedy}"))
    })
}
