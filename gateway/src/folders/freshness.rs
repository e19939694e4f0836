//! Runs a code tool and verifies its answer against the files on disk.
//!
//! If a cited file has changed since it was indexed, the walker reindexes it and the tool runs
//! again. Files that are still out of date at the deadline are listed in the reply.
//!
//! The gateway only reads file metadata. The walker decides whether a path belongs in the index, so
//! asking about a path never indexes a file that the ignore rules exclude.

mod unread_files;

use std::fs::Metadata;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use itertools::izip;
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout_at};
use xerj_api::{Cites, ExclusionCount, IndexState, ReplyTo};
use xerj_code::pending::PendingIndex;
use xerj_code::{Corpus, FolderWalker, Tool, ToolError};
use xerj_proto::path::on_disk;
use xerj_proto::stamp::Stamper;
use xerj_proto::{
    Folder, PipelineState, RefreshReply, RefreshRequest, RunState, epoch_millis, socket,
};

use crate::access::AccessScope;
use crate::catalogue::{CatalogueView, FolderHandle};
use crate::error::Result;
use crate::folders::path_status::exclusion_message;
use crate::folders::pending::{self, PendingSource};
use crate::folders::remote_walker::RemoteWalker;
use crate::folders::status::{folder_status, left_out_to_api, package_to_api};
use crate::node::Node;

/// How long a request waits for the walker. The limit applies once to pending changes in watched
/// folders, and once more to the stale files that the answer cites.
const REFRESH_TIMEOUT: Duration = Duration::from_secs(1);

/// The maximum number of times that a tool runs for one request. After stale files are reindexed,
/// the new answer may cite other files that are stale too.
const MAX_ROUNDS: u32 = 6;

/// A file whose metadata on disk does not match the index.
#[derive(Clone)]
struct StaleFile {
    path: String,
    /// Whether the index holds some version of the file.
    is_indexed: bool,
}

/// The stale files of each folder, in the order of the folders.
type StaleFiles = Vec<Vec<StaleFile>>;

/// The outcome of running a tool once.
struct CheckedAnswer<T: Tool> {
    reply: xerj_code::Result<ReplyTo<T>>,
    stale: StaleFiles,
    /// For each folder, the number of its pending files if all of them were searched.
    searched_on_disk: Vec<Option<u64>>,
}

/// Answers a code tool's request from `folders`. Folders with a damaged index are skipped and
/// reported in the reply; the request fails only if all of them are damaged.
pub(crate) async fn answer<T: Tool>(
    node: &Arc<Node>,
    scope: &AccessScope,
    mut folders: Vec<FolderHandle>,
    request: Arc<T>,
) -> Result<ReplyTo<T>> {
    folders.iter().for_each(|handle| node.record_access(handle.folder.public_prefix()));
    let mut damaged = Vec::new();
    loop {
        if folders.iter().any(FolderHandle::awaits_rebuild) {
            node.catalogue.await_rebuilds(&folders).await;
            update_generations(&mut folders, &node.catalogue.view().restricted_to(scope));
        }
        folders.retain(|handle| {
            let Some(fault) = handle.damage() else { return true };
            damaged.push((handle.clone(), fault));
            false
        });
        if folders.is_empty()
            && let Some((_, fault)) = damaged.first()
        {
            return Err(fault.clone().into());
        }
        let reply = answer_from_intact(node, scope, &mut folders, Arc::clone(&request)).await;
        // Running the tool may itself have uncovered damage, in which case the loop repeats.
        if folders.iter().all(|handle| handle.damage().is_none()) {
            let mut reply = reply?;
            reply.indices.extend(damaged.into_iter().map(|(handle, fault)| IndexState {
                index: handle.public_folder().docs_index(),
                folder: handle.folder.root.clone(),
                state: xerj_api::RunState::Failed,
                damage: Some(fault.reason),
                package: handle.folder.package().map(package_to_api),
                ..IndexState::default()
            }));
            return Ok(reply);
        }
    }
}

/// Answers from folders with no known damage. On return, `folders` holds the generations that the
/// answer was computed from.
async fn answer_from_intact<T: Tool>(
    node: &Arc<Node>,
    scope: &AccessScope,
    folders: &mut [FolderHandle],
    request: Arc<T>,
) -> Result<ReplyTo<T>> {
    let view = || node.catalogue.view().restricted_to(scope);
    let watches = apply_pending_changes(node, folders).await;
    update_generations(folders, &view());
    let pending_deadline = pending::deadline();
    let mut deadline = None;
    let mut round = 0;
    let CheckedAnswer { reply, stale, searched_on_disk } = loop {
        let mut sources = Vec::new();
        for (handle, watch) in folders.iter().zip(&watches) {
            let source =
                pending::list(node, &handle.folder, watch, T::FINDS_NEW_FILES, pending_deadline);
            sources.push(if T::SEARCHES_PENDING_FILES { source.await } else { None });
        }
        update_generations(folders, &view());
        let stamper = Stamper::new(&node.stage.settings);
        let tool_request = Arc::clone(&request);
        let current_folders = folders.to_vec();
        let walker = RemoteWalker::new(node, scope);
        let run_tool =
            move || answer_and_check(&*tool_request, &current_folders, sources, stamper, walker);
        let answer = node.search_limiter.run(run_tool).await?;
        let deadline = *deadline.get_or_insert_with(|| Instant::now() + REFRESH_TIMEOUT);
        round += 1;
        if answer.stale.iter().all(Vec::is_empty)
            || round == MAX_ROUNDS
            || Instant::now() >= deadline
        {
            break answer;
        }
        let generations = |folders: &[FolderHandle]| {
            folders.iter().map(|handle| handle.folder.generation).collect::<Vec<_>>()
        };
        let before = generations(folders);
        refresh(node, folders, &answer.stale, deadline).await;
        update_generations(folders, &view());
        if generations(folders) == before {
            break answer;
        }
    };

    let mut reply = match reply {
        Err(ToolError::UnknownPath { path, message }) => {
            let message = exclusion_message(node, folders, &path).await.unwrap_or(message);
            return Err(ToolError::UnknownPath { path, message }.into());
        }
        reply => reply?,
    };
    let is_running = folders.iter().any(|handle| handle.folder.run_state() == RunState::Running);
    let pipeline = if is_running { node.pipeline().await? } else { PipelineState::default() };
    let is_about_documents = reply.hits.iter().all(|hit| unread_files::is_document(hit.file().1));
    let mut unread = Vec::new();
    for handle in &*folders {
        // The answer stands without the names, and still counts the junk files.
        unread.push(unread_files::look_up(handle, is_about_documents).await.unwrap_or_default());
    }
    let view = view();
    for (handle, watch, mut stale, searched_on_disk, unread) in
        izip!(&*folders, watches, stale, searched_on_disk, unread)
    {
        let status = folder_status(&handle.folder, &view, &pipeline);
        let public_folder = handle.public_folder();
        let index = public_folder.docs_index();
        let mut cited =
            reply.hits.iter().map(Cites::file).filter(|(cited_index, _)| *cited_index == index);
        let is_sharded = status.shard.is_some();
        // This node can only check its own shard. An empty result depends on every shard, and so
        // does not count as checked either.
        let depends_on_other_shards = is_sharded
            && (reply.hits.is_empty() || cited.any(|(_, path)| !handle.folder.has_in_shard(path)));
        let watched = public_folder.is_watched() && !is_sharded;
        // A file that the ignore rules exclude always differs from the index, but is never cited.
        stale.retain(|file| file.is_indexed);
        let age_ms = status.indexed_at.map(|time| epoch_millis().saturating_sub(time));
        let found_nothing = reply.hits.is_empty() && reply.total == 0;
        let reports_left_out = found_nothing && T::REPORTS_LEFT_OUT_FILES;
        let left_out =
            reports_left_out.then(|| excluded_file_counts(&handle.folder, watch.left_out));
        reply.indices.push(IndexState {
            index,
            folder: status.folder,
            state: status.state,
            progress: status.progress,
            watched,
            shard: status.shard,
            age_ms: if watched { watch.poll_age_ms } else { age_ms },
            behind: watch.behind && searched_on_disk.is_none(),
            searched_on_disk,
            unchecked: !handle.folder.is_on_own_disk() || depends_on_other_shards,
            unfinished_shards: status.unfinished_shards,
            stale: stale.into_iter().map(|file| file.path).collect(),
            files: status.files,
            junk_files: status.junk_files,
            first_junk_files: unread.junk,
            unread_archives: Some(unread.archive_count).filter(|count| *count > 0),
            first_unread_archive: unread.first_archive,
            text_only_files: status.text_only_files,
            left_out: left_out.unwrap_or_default(),
            package: handle.folder.package().map(package_to_api),
            ..IndexState::default()
        });
    }
    Ok(reply)
}

/// Counts the files that a search of the folder does not cover, by rule.
///
/// `by_rules` comes from the watcher, whose counts may be newer than the last run's. The run's
/// counts replace it for a folder that is not watched.
fn excluded_file_counts(
    folder: &Folder,
    mut by_rules: Vec<xerj_proto::LeftOut>,
) -> Vec<ExclusionCount> {
    if !folder.is_watched() {
        let tally = folder.run.as_ref().and_then(|run| run.tally.as_ref());
        by_rules = tally.map(|tally| tally.left_out.clone()).unwrap_or_default();
    }
    let by_content = folder.totals.iter().flat_map(|totals| totals.left_out.clone());
    // Nobody expects a search to cover Git's own files.
    let rules = by_rules.into_iter().chain(by_content).filter(|counted| counted.rule != ".git");
    rules.map(left_out_to_api).collect()
}

/// Asks the walker to index the pending changes in the watched folders, and returns how up to date
/// each folder is.
pub(crate) async fn apply_pending_changes(
    node: &Arc<Node>,
    folders: &[FolderHandle],
) -> Vec<RefreshReply> {
    let no_files = vec![Vec::new(); folders.len()];
    refresh(node, folders, &no_files, Instant::now() + REFRESH_TIMEOUT).await
}

/// Runs the tool and finds the stale files among those that its answer depends on. A failed answer
/// is checked too, because an unknown path may be a file that was just created.
fn answer_and_check<T: Tool>(
    request: &T,
    folders: &[FolderHandle],
    sources: Vec<Option<PendingSource>>,
    stamper: Stamper,
    walker: Arc<dyn FolderWalker>,
) -> Result<CheckedAnswer<T>> {
    let mut corpora: Vec<Corpus> = folders.iter().map(FolderHandle::open).collect::<Result<_>>()?;
    corpora.iter_mut().for_each(|corpus| corpus.walker = Some(Arc::clone(&walker)));
    let add_pending = |(corpus, source): (&mut Corpus, Option<PendingSource>)| {
        let PendingSource { files, scanner } = source?;
        if !files.changed.is_empty() || !files.removed.is_empty() {
            corpus.sources = Arc::default();
        }
        let index = Arc::new(PendingIndex::new(Arc::clone(&corpus.index), files, scanner));
        corpus.index = index.clone();
        Some(index)
    };
    let pending_indices: Vec<_> = corpora.iter_mut().zip(sources).map(add_pending).collect();
    let reply = request.answer(&corpora);
    let mut stale = Vec::new();
    for corpus @ Corpus { folder, index, .. } in &corpora {
        let mut differing = Vec::new();
        // Stored metadata is only comparable on the machine that indexed the folder.
        let files =
            folder.is_on_own_disk().then(|| request.files_to_check(corpus, reply.as_ref().ok()));
        let is_covered = |path: &&String| {
            folder.has_in_shard(path) && folder.package().is_none_or(|own| own.contains(path))
        };
        for path in files.transpose()?.iter().flatten().filter(is_covered) {
            let metadata = file_metadata(folder, path);
            let indexed_stat = index.stamp(path)?.map(|stamp| stamp.stat);
            let current_stat =
                metadata.map(|metadata| stamper.for_file(&folder.root, path).stat(&metadata));
            if indexed_stat != current_stat {
                differing
                    .push(StaleFile { path: path.clone(), is_indexed: indexed_stat.is_some() });
            }
        }
        stale.push(differing);
    }
    let searched = pending_indices.into_iter().map(|index| index?.searched_files());
    Ok(CheckedAnswer { reply, stale, searched_on_disk: searched.collect() })
}

/// Returns the metadata of the regular file at `path` in the folder. Symbolic links, including ones
/// created after indexing, are followed only if the folder was indexed with `follow_symlinks`.
fn file_metadata(folder: &Folder, path: &str) -> Option<Metadata> {
    let file = on_disk(&folder.root, path);
    if folder.options.as_ref().is_some_and(|options| options.follow_symlinks) {
        return file.metadata().ok().filter(Metadata::is_file);
    }
    let ancestors: Vec<_> = file.ancestors().skip(1).take(path.split('/').count()).collect();
    let is_directory =
        |ancestor: &&Path| ancestor.symlink_metadata().is_ok_and(|metadata| metadata.is_dir());
    let metadata = ancestors.iter().rev().all(is_directory).then(|| file.symlink_metadata().ok());
    metadata.flatten().filter(Metadata::is_file)
}

/// Asks the walker to reindex each folder's stale files and pending changes, and returns how up to
/// date each folder is. A folder that misses the deadline is marked as `behind`.
async fn refresh(
    node: &Arc<Node>,
    folders: &[FolderHandle],
    stale: &StaleFiles,
    deadline: Instant,
) -> Vec<RefreshReply> {
    let mut calls = JoinSet::new();
    for (position, (handle, stale_files)) in folders.iter().zip(stale).enumerate() {
        if stale_files.is_empty() && !handle.folder.is_watched() {
            continue;
        }
        let node = Arc::clone(node);
        let prefix = handle.folder.prefix.clone();
        let paths: Vec<_> = stale_files.iter().map(|file| file.path.clone()).collect();
        let call = async move {
            let request_refresh = || async {
                let folder = node
                    .catalogue
                    .view()
                    .folder_or_package(&prefix)
                    .map(|handle| (*handle.folder).clone());
                node.walker.clone().refresh(RefreshRequest { folder, paths: paths.clone() }).await
            };
            let refreshed = socket::retry_while_down(request_refresh).await.ok()?;
            node.catalogue.wait_for_version(refreshed.version).await;
            Some(refreshed)
        };
        calls.spawn(async move { (position, timeout_at(deadline, call).await.ok().flatten()) });
    }
    let mut replies = vec![RefreshReply::default(); folders.len()];
    for (position, reply) in calls.join_all().await {
        replies[position] =
            reply.unwrap_or(RefreshReply { behind: true, ..RefreshReply::default() });
    }
    replies
}

/// Replaces each handle with the one in `view`, which may be of a newer generation.
fn update_generations(folders: &mut [FolderHandle], view: &CatalogueView) {
    for handle in folders {
        if let Some(newer) = view.folder_or_package(&handle.folder.prefix) {
            *handle = newer.clone();
        }
    }
}
