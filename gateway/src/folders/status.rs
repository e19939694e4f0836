//! Builds a folder's status from its catalogue entry and the live state of the pipeline.

use xerj_api::{
    DatasetIndex, EmbeddingProgress, ExclusionCount, FileCounts, FolderStatus, RunProgress,
    SearchedPackage,
};
use xerj_proto::{
    Condition, Folder, FolderActivity, Package, PassProgress, PipelineState, ProcessState,
    RunState, StageKind, Tally, VectorProgress, epoch_millis,
};

use crate::catalogue::CatalogueView;

/// Returns the status that `/_autoindex` reports for a folder.
pub(crate) fn folder_status(
    folder: &Folder,
    view: &CatalogueView,
    pipeline: &PipelineState,
) -> FolderStatus {
    let run = folder.run.clone().unwrap_or_default();
    let totals = folder.totals.clone().unwrap_or_default();
    let activity = activity(folder, pipeline);
    let is_running = run.state() == RunState::Running;
    let pass =
        activity.and_then(|activity| activity.pass.as_ref()).filter(|pass| pass.run_id == run.id);
    // During a run, the walker's counts are newer than those in the catalogue.
    let live_tally = pass.filter(|_| is_running).and_then(|pass| pass.tally.as_ref());
    let Tally { seen, indexed, unchanged, removed, skipped, left_out, .. } =
        live_tally.or(run.tally.as_ref()).cloned().unwrap_or_default();
    let left_out = left_out.into_iter().chain(totals.left_out).chain(totals.unread_archives);
    let polling_warning =
        activity.map(|activity| activity.polling.clone()).filter(|reason| !reason.is_empty());
    let new_rules_warning = run.changed_rules.then(|| {
        "the folder was watched with other options; this run's options replace them".into()
    });
    let ended_watch_warning = run.ended_watch.then(|| {
        "this run has ended a watch of the folder; give --watch to keep following changes".into()
    });
    let suspended_warning = folder.is_watch_suspended.then(|| {
        "another node has taken over this node's shard, so the watch rests until the next run"
            .into()
    });
    let backend_problem = pipeline.backend.as_ref().filter(|_| is_running);
    let backend_warning = backend_problem.map(|problem| problem.reason.clone());
    let row_count: u64 = totals.datasets.iter().map(|dataset| dataset.row_count).sum();
    let ended_at = if is_running { epoch_millis() } else { run.ended_at };
    FolderStatus {
        prefix: folder.prefix.clone(),
        folder: folder.root.clone(),
        run: run.id,
        state: match run.state() {
            RunState::Running => xerj_api::RunState::Running,
            RunState::Completed => xerj_api::RunState::Completed,
            RunState::Cancelled => xerj_api::RunState::Cancelled,
            RunState::Failed => xerj_api::RunState::Failed,
        },
        watch: folder.is_watched(),
        shard: folder.shard().map(|shard| shard.to_string()),
        unfinished_shards: folder.unfinished_shards().iter().map(ToString::to_string).collect(),
        elsewhere: folder.is_elsewhere,
        counts: FileCounts { seen, indexed, unchanged, removed, skipped },
        files: totals.files,
        records: totals.records + row_count,
        datasets: 1 + totals.datasets.len() as u64,
        dataset_indices: folder
            .dataset_indices()
            .map(|(index, dataset)| DatasetIndex {
                index,
                rows: dataset.row_count,
                tables: dataset.table_count,
            })
            .collect(),
        text_only_tables: totals.text_only_tables,
        junk_files: totals.junk,
        text_only_files: totals.text_only,
        remark_files: totals.remarks,
        left_out: left_out.map(left_out_to_api).collect(),
        progress: is_running.then(|| progress(folder, pass, pipeline)),
        vectors: vectors(folder, pipeline),
        elapsed_ms: ended_at.saturating_sub(run.started_at),
        indexed_at: folder.indexed_at,
        error: Some(run.error)
            .filter(|error| !error.is_empty())
            .or_else(|| indexing_error(folder, pipeline)),
        warnings: prefix_overlap_warnings(folder, view)
            .chain(polling_warning)
            .chain(new_rules_warning)
            .chain(ended_watch_warning)
            .chain(suspended_warning)
            .chain(backend_warning)
            .collect(),
    }
}

/// Converts the count of files that one rule excluded from its gRPC form to its JSON form.
pub(crate) fn left_out_to_api(counted: xerj_proto::LeftOut) -> ExclusionCount {
    ExclusionCount { rule: counted.rule, count: counted.count, example: counted.example }
}

/// Converts the description of a package from its gRPC form to its JSON form.
pub(crate) fn package_to_api(package: &Package) -> SearchedPackage {
    SearchedPackage {
        name: package.name.clone(),
        version: package.version.clone(),
        location: package.location.clone(),
        in_cache: package.is_in_cache,
        others: Vec::new(),
    }
}

/// Returns the error that currently prevents the folder's index from being updated, if any.
pub(crate) fn indexing_error(folder: &Folder, pipeline: &PipelineState) -> Option<String> {
    let watch_error = activity(folder, pipeline).map(|activity| &activity.error);
    [&folder.write_error].into_iter().chain(watch_error).find(|error| !error.is_empty()).cloned()
}

/// Returns what the walker is currently doing with the folder.
fn activity<'a>(folder: &Folder, pipeline: &'a PipelineState) -> Option<&'a FolderActivity> {
    pipeline.folders.iter().find(|activity| activity.index_id == folder.index_id)
}

/// Warns when the pattern `<prefix>-*` of one folder also matches the indices of another, as
/// `app-*` matches those of `app-tests`.
fn prefix_overlap_warnings<'a>(
    folder: &'a Folder,
    view: &'a CatalogueView,
) -> impl Iterator<Item = String> + 'a {
    view.folders.iter().filter_map(|other| {
        let mut pair = [&folder.prefix, &other.folder.prefix];
        pair.sort();
        let [outer, inner] = pair;
        inner.strip_prefix(outer.as_str())?.starts_with('-').then(|| {
            format!(
                "`{outer}-*` also matches the indices of `{inner}`; search `{outer}-docs` for that \
                 folder alone"
            )
        })
    })
}

/// Describes a run in progress: its phase, its counts, and what it is waiting for.
fn progress(folder: &Folder, pass: Option<&PassProgress>, pipeline: &PipelineState) -> RunProgress {
    let stage = |kind| pipeline.stages.iter().find(|stage| stage.kind() == kind);
    let is_working = |process: &ProcessState| !process.is_embedder && is_up(process);
    let is_down = |kind: &StageKind| {
        stage(*kind).is_some_and(|stage| !stage.processes.iter().any(is_working))
    };
    let is_indexer_behind = stage(StageKind::Indexer).is_some_and(|stage| stage.queued > 0);
    let (phase, bottleneck) = match pass {
        None => ("starting", StageKind::Walker),
        Some(pass) if pass.pending == 0 && !pass.walked => ("walk", StageKind::Walker),
        Some(pass) if pass.pending == 0 => ("checkpoint", StageKind::Indexer),
        Some(_) if is_indexer_behind => ("index", StageKind::Indexer),
        Some(_) => ("index", StageKind::Extractor),
    };
    let waiting_on = match StageKind::ALL.into_iter().find(is_down) {
        _ if folder.is_elsewhere => "other-node",
        None if pipeline.backend.is_some() => "backend",
        None if folder.is_pushed() => "client",
        down => down.unwrap_or(bottleneck).name(),
    };
    let pass = pass.cloned().unwrap_or_default();
    let seen = pass.tally.map_or(0, |tally| tally.seen);
    RunProgress {
        phase: phase.into(),
        items_done: seen.saturating_sub(pass.pending),
        items_total: pass.walked.then_some(seen),
        bytes_done: pass.bytes_done,
        bytes_total: pass.walked.then_some(pass.bytes_total),
        waiting_on: waiting_on.into(),
    }
}

/// Returns the progress of embedding, or `None` if the folder is indexed without vectors.
fn vectors(folder: &Folder, pipeline: &PipelineState) -> Option<EmbeddingProgress> {
    let progress = folder.vectors.clone().unwrap_or_default();
    let complete = folder.has_all_vectors();
    let VectorProgress { embedder, done, total, error, failures, refused, refusal, .. } = progress;
    folder.wants_vectors().then(|| EmbeddingProgress {
        waiting_on: (!complete).then(|| embedding_bottleneck(pipeline)),
        error: Some(error).filter(|error| !error.is_empty()),
        on_demand: progress.is_deferred,
        embedder,
        done,
        total,
        complete,
        failures,
        refused,
        refusal: Some(refusal).filter(|refusal| !refusal.is_empty()),
    })
}

/// Names the process that embedding is waiting for.
fn embedding_bottleneck(pipeline: &PipelineState) -> String {
    if processes(pipeline, StageKind::Indexer).any(|process| !is_up(process)) {
        return StageKind::Indexer.name().into();
    }
    let embedder = processes(pipeline, StageKind::Extractor).find(|process| process.is_embedder);
    match embedder.and_then(|embedder| embedder.working_on.first()) {
        Some(activity) => format!("embedder: {activity}"),
        None => "embedder".into(),
    }
}

fn processes(pipeline: &PipelineState, kind: StageKind) -> impl Iterator<Item = &ProcessState> {
    let stages = pipeline.stages.iter().filter(move |stage| stage.kind() == kind);
    stages.flat_map(|stage| &stage.processes)
}

fn is_up(process: &ProcessState) -> bool {
    matches!(process.condition(), Condition::Idle | Condition::Busy)
}
