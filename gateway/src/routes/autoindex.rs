//! `/_autoindex`: starts, shows, cancels and forgets the runs of folders.

use std::path::Path;
use std::time::Duration;

use axum::Json;
use serde_json::{Value, json};
use xerj_api::{FolderList, FolderStatus, PathStatus, SkippedFile, SkippedFiles, StartRun};
use xerj_elastic::search::DEFAULT_WINDOW;
use xerj_proto::fault::close_names;
use xerj_proto::{
    Folder, NoteKind, Options, PipelineState, PrefixRequest, Run, RunState, Shard, StartRunRequest,
    epoch_millis, socket,
};

use crate::access::Privileges;
use crate::catalogue::{Listed, View};
use crate::error::{ApiError, Result};
use crate::folder_status::folder_status;
use crate::freshness::catch_up;
use crate::graph::checked_name;
use crate::node::{Node, blocking};
use crate::request::Call;
use crate::why::path_status;

const MAX_WAIT: Duration = Duration::from_secs(60);

pub(super) async fn start(mut call: Call) -> Result<Json<FolderStatus>> {
    let run: StartRun = call.json()?;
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
        root: blocking(move || readable_folder(&run.folder)).await?,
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
        }),
    };
    let (node, request) = (&call.node, &request);
    let mut folder =
        node.change_folder(async |mut indexer| indexer.start_run(request.clone()).await).await?;
    if request.dry_run {
        folder.run = Some(dry_run(node, &folder).await?);
    } else {
        node.note_asked(&folder.prefix);
    }
    Ok(Json(folder_status(&folder, &call.view(), &PipelineState::default())))
}

async fn dry_run(node: &Node, folder: &Folder) -> Result<Run> {
    let started_at = epoch_millis();
    let walk = || async { node.walker.clone().dry_run(folder.clone()).await };
    let tally = Some(socket::until_answered(walk).await?);
    let state = RunState::Completed.into();
    Ok(Run { state, started_at, ended_at: epoch_millis(), tally, ..Run::default() })
}

/// The folder's true path. Checked before anything is recorded, so that a slip changes nothing.
fn readable_folder(folder: &str) -> Result<String> {
    if !Path::new(folder).is_absolute() {
        let reason =
            format!("`folder` must be an absolute path on the node's machine, and is {folder:?}");
        return Err(ApiError::illegal_argument(reason));
    }
    let root =
        std::fs::read_dir(folder).and_then(|_| std::fs::canonicalize(folder)).map_err(|error| {
            let cure =
                "give a folder that exists on the node's machine, and that the node may read";
            ApiError::illegal_argument(format!(
                "{} {folder}: {error}; {cure}",
                StartRun::UNREADABLE
            ))
        })?;
    root.into_os_string().into_string().map_err(|root| {
        ApiError::illegal_argument(format!("the path {root:?} is not UTF-8; rename the folder"))
    })
}

pub(super) async fn list(mut call: Call) -> Result<Json<FolderList>> {
    call.finish()?;
    let pipeline = call.pipeline().await?;
    let view = call.view();
    let folders = view.folders.iter().map(|listed| shown(&call, listed, &view, &pipeline));
    Ok(Json(FolderList { folders: folders.collect() }))
}

pub(super) async fn status(mut call: Call) -> Result<Json<FolderStatus>> {
    let wait = Duration::from_millis(call.take("wait_ms")?.unwrap_or(0)).min(MAX_WAIT);
    call.finish()?;
    let (node, prefix) = (&call.node, call.segment("prefix"));
    known(&call.view(), prefix)?;
    let has_ended =
        |view: &View| view.folder(prefix).is_none_or(|l| l.folder.run_state() != RunState::Running);
    let _ = tokio::time::timeout(wait, node.catalogue.wait_for(has_ended)).await;
    let (pipeline, view) = (call.pipeline().await?, call.view());
    Ok(Json(shown(&call, known(&view, prefix)?, &view, &pipeline)))
}

/// The names of a folder's files are for those who may read it.
fn shown(call: &Call, listed: &Listed, view: &View, pipeline: &PipelineState) -> FolderStatus {
    let mut status = folder_status(&listed.folder, view, pipeline);
    if !call.scope.needing(Privileges::READ).admits(&listed.folder.docs_index()) {
        status.left_out.iter_mut().for_each(|rule| rule.example.clear());
    }
    status
}

pub(super) async fn cancel(mut call: Call) -> Result<Json<FolderStatus>> {
    call.finish()?;
    let request = &PrefixRequest { prefix: call.segment("prefix").to_owned() };
    let folder = call
        .node
        .change_folder(async |mut indexer| indexer.cancel_run(request.clone()).await)
        .await?;
    Ok(Json(folder_status(&folder, &call.view(), &PipelineState::default())))
}

pub(super) async fn forget(mut call: Call) -> Result<Json<Value>> {
    call.finish()?;
    let request = &PrefixRequest { prefix: call.segment("prefix").to_owned() };
    call.node.change_folder(async |mut indexer| indexer.forget(request.clone()).await).await?;
    Ok(Json(json!({"acknowledged": true})))
}

pub(super) async fn skipped(mut call: Call) -> Result<Json<SkippedFiles>> {
    let from: usize = call.take("from")?.unwrap_or(0);
    let size = call.take("size")?.unwrap_or(DEFAULT_WINDOW);
    if size > DEFAULT_WINDOW {
        return Err(ApiError::illegal_argument(format!(
            "[size] may be at most {DEFAULT_WINDOW}; page with [from]"
        )));
    }
    call.finish()?;
    let view = call.view();
    let listed = known(&view, call.segment("prefix"))?.clone();
    let left_out = folder_status(&listed.folder, &view, &PipelineState::default()).left_out;
    let (notes, total) =
        blocking(move || Ok(listed.open()?.index.notes(from..from.saturating_add(size))?)).await?;
    let files = notes.into_iter().map(|record| SkippedFile {
        path: record.path,
        junk: record.note.kind() == NoteKind::Junk,
        indexed: matches!(record.note.kind(), NoteKind::TextOnly | NoteKind::Remark),
        remark: record.note.kind() == NoteKind::Remark,
        reason: record.note.reason,
    });
    Ok(Json(SkippedFiles { total, files: files.collect(), left_out }))
}

pub(super) async fn why(mut call: Call) -> Result<Json<PathStatus>> {
    let path: String = call.take("path")?.ok_or_else(|| {
        ApiError::illegal_argument("[path] is missing; ask as in `why?path=src/main.rs`")
    })?;
    call.finish()?;
    let prefix = call.segment("prefix");
    let listed = known(&call.view(), prefix)?.clone();
    catch_up(&call.node, &[listed]).await;
    let listed = known(&call.view(), prefix)?.clone();
    Ok(Json(path_status(&call.node, &listed, &path).await?))
}

fn known<'a>(view: &'a View, prefix: &str) -> Result<&'a Listed> {
    view.check_named(&Folder { prefix: prefix.into(), ..Folder::default() }.docs_index())?;
    view.folder(prefix).ok_or_else(|| {
        let prefixes = view.folders.iter().map(|listed| listed.folder.prefix.as_str());
        let cure = match close_names(prefix, prefixes).first() {
            Some(closest) => format!("did you mean `{closest}`?"),
            None => "`xerj autoindex status` lists those that there are".to_owned(),
        };
        ApiError::not_found(format!("no folder has the prefix `{prefix}`; {cure}"))
    })
}
