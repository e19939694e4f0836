//! Makes a code tool's answer true of the disk now, or says where it may not be.
//!
//! The gateway only looks at files' metadata. The walker decides whether a path belongs in the
//! index, so asking about one never brings in what the rules leave out.

use std::fs::Metadata;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinSet;
use tokio::time::{Instant, timeout_at};
use xerj_api::{Cites, IndexState, LeftOut, ReplyTo};
use xerj_code::{Corpus, Tool, ToolError};
use xerj_proto::path::on_disk;
use xerj_proto::stamp::Stamper;
use xerj_proto::{
    Folder, PipelineState, RefreshReply, RefreshRequest, RunState, epoch_millis, socket,
};

use crate::access::Scope;
use crate::catalogue::{Listed, View};
use crate::error::Result;
use crate::folder_status::{folder_status, left_out_of};
use crate::node::Node;
use crate::why::exclusion_message;

/// How long an answer waits for the watcher's changes, and then for the files that it cites.
const PATIENCE: Duration = Duration::from_secs(1);

/// Once files are read again the answer may cite others, which may be out of date in turn.
const MAX_ROUNDS: u32 = 6;

pub(crate) async fn answer<T: Tool>(
    node: &Arc<Node>,
    scope: &Scope,
    mut folders: Vec<Listed>,
    request: T,
) -> Result<ReplyTo<T>> {
    folders.iter().for_each(|listed| node.note_asked(&listed.folder.prefix));
    let request = Arc::new(request);
    let mut damaged = Vec::new();
    loop {
        if folders.iter().any(Listed::awaits_rebuild) {
            node.catalogue.await_rebuilds(&folders).await;
            move_on(&mut folders, &node.catalogue.view().narrowed(scope));
        }
        folders.retain(|listed| {
            listed.damage().map(|fault| damaged.push((listed.clone(), fault))).is_none()
        });
        if folders.is_empty()
            && let Some((_, fault)) = damaged.first()
        {
            return Err(fault.clone().into());
        }
        let reply = answer_from_intact(node, scope, &mut folders, Arc::clone(&request)).await;
        // This answer may have been the first to read the damaged bytes.
        if folders.iter().all(|listed| listed.damage().is_none()) {
            let mut reply = reply?;
            reply.indices.extend(damaged.into_iter().map(|(listed, fault)| IndexState {
                index: listed.folder.docs_index(),
                folder: listed.folder.root.clone(),
                state: xerj_api::RunState::Failed,
                damage: Some(fault.reason),
                ..IndexState::default()
            }));
            return Ok(reply);
        }
    }
}

/// Leaves `folders` as of the generations that the answer was drawn from.
async fn answer_from_intact<T: Tool>(
    node: &Arc<Node>,
    scope: &Scope,
    folders: &mut [Listed],
    request: Arc<T>,
) -> Result<ReplyTo<T>> {
    let view = || node.catalogue.view().narrowed(scope);
    let watches = catch_up(node, folders).await;
    move_on(folders, &view());
    let mut deadline = None;
    let mut round = 0;
    let (reply, stale) = loop {
        let stamper = Stamper::new(&node.stage.settings);
        let (asked, listed) = (Arc::clone(&request), folders.to_vec());
        let (reply, stale) =
            node.searches.run(move || answer_and_check(&*asked, &listed, stamper)).await?;
        let deadline = *deadline.get_or_insert_with(|| Instant::now() + PATIENCE);
        round += 1;
        if stale.iter().all(Vec::is_empty) || round == MAX_ROUNDS || Instant::now() >= deadline {
            break (reply, stale);
        }
        let generations =
            |folders: &[Listed]| folders.iter().map(|l| l.folder.generation).collect::<Vec<_>>();
        let before = generations(folders);
        refresh(node, folders, &stale, deadline).await;
        move_on(folders, &view());
        if generations(folders) == before {
            break (reply, stale);
        }
    };

    let mut reply = match reply {
        Err(ToolError::UnknownPath { path, message }) => {
            let message = exclusion_message(node, folders, &path).await.unwrap_or(message);
            return Err(ToolError::UnknownPath { path, message }.into());
        }
        reply => reply?,
    };
    let is_running = folders.iter().any(|listed| listed.folder.run_state() == RunState::Running);
    let pipeline = if is_running { node.pipeline().await? } else { PipelineState::default() };
    let view = view();
    for ((listed, watch), mut stale) in folders.iter().zip(watches).zip(stale) {
        let status = folder_status(&listed.folder, &view, &pipeline);
        let index = listed.folder.docs_index();
        let mut cited = reply.hits.iter().map(Cites::file).filter(|(of, _)| *of == index);
        let is_split = status.shard.is_some();
        // What is not found may be in any shard, and the watch of one says nothing of the others.
        let rests_on_others = is_split
            && (reply.hits.is_empty() || cited.any(|(_, path)| !listed.folder.has_in_shard(path)));
        let watched = status.watch && !is_split;
        // A file that the rules leave out differs from the index for ever, and is not cited.
        stale.retain(|(_, is_indexed)| *is_indexed);
        let age_ms = status.indexed_at.map(|time| epoch_millis().saturating_sub(time));
        let found_nothing = reply.hits.is_empty() && reply.total == 0;
        let left_out = found_nothing.then(|| unsearched(&listed.folder, watch.left_out));
        reply.indices.push(IndexState {
            index,
            folder: status.folder,
            state: status.state,
            progress: status.progress,
            watched,
            shard: status.shard,
            age_ms: if watched { watch.poll_age_ms } else { age_ms },
            behind: watch.behind,
            unchecked: !listed.folder.is_on_own_disk() || rests_on_others,
            unfinished_shards: status.unfinished_shards,
            stale: stale.into_iter().map(|(path, _)| path).collect(),
            files: status.files,
            junk_files: status.junk_files,
            text_only_files: status.text_only_files,
            left_out: left_out.unwrap_or_default(),
            damage: None,
        });
    }
    Ok(reply)
}

/// What a search of the folder does not cover. A watch knows of rules that are newer than the run.
fn unsearched(folder: &Folder, mut by_rules: Vec<xerj_proto::LeftOut>) -> Vec<LeftOut> {
    if !folder.is_watched() {
        let tally = folder.run.as_ref().and_then(|run| run.tally.as_ref());
        by_rules = tally.map(|tally| tally.left_out.clone()).unwrap_or_default();
    }
    let by_content = folder.totals.iter().flat_map(|totals| totals.left_out.clone());
    // Nobody expects a search to cover Git's own files.
    let rules = by_rules.into_iter().chain(by_content).filter(|counted| counted.rule != ".git");
    rules.map(left_out_of).collect()
}

/// Has watched folders take in what their watchers have seen, and says how far each has got.
pub(crate) async fn catch_up(node: &Arc<Node>, folders: &[Listed]) -> Vec<RefreshReply> {
    let nothing = vec![Vec::new(); folders.len()];
    refresh(node, folders, &nothing, Instant::now() + PATIENCE).await
}

/// For each folder, its files that differ from the disk, and whether the index has each.
type Stale = Vec<Vec<(String, bool)>>;

/// The answer may be that a file is unknown, and that file be new, so a failure is checked too.
fn answer_and_check<T: Tool>(
    request: &T,
    folders: &[Listed],
    stamper: Stamper,
) -> Result<(xerj_code::Result<ReplyTo<T>>, Stale)> {
    let corpora: Vec<Corpus> = folders.iter().map(Listed::open).collect::<Result<_>>()?;
    let reply = request.answer(&corpora);
    let mut stale = Vec::new();
    for corpus @ Corpus { folder, index } in &corpora {
        let mut differing = Vec::new();
        // A stamp holds for the disk that it was taken on.
        let files =
            folder.is_on_own_disk().then(|| request.files_to_check(corpus, reply.as_ref().ok()));
        for path in files.transpose()?.iter().flatten().filter(|path| folder.has_in_shard(path)) {
            let metadata = file_within(folder, path);
            let indexed = index.stamp(path)?.map(|stamp| stamp.stat);
            if indexed
                != metadata.map(|metadata| stamper.for_file(&folder.root, path).stat(&metadata))
            {
                differing.push((path.clone(), indexed.is_some()));
            }
        }
        stale.push(differing);
    }
    Ok((reply, stale))
}

/// The metadata of a regular file. A link that was made after indexing is not followed, unless the
/// folder was indexed with links.
fn file_within(folder: &Folder, path: &str) -> Option<Metadata> {
    let file = on_disk(&folder.root, path);
    if folder.options.as_ref().is_some_and(|options| options.follow_symlinks) {
        return file.metadata().ok().filter(Metadata::is_file);
    }
    let above: Vec<_> = file.ancestors().skip(1).take(path.split('/').count()).collect();
    let is_folder = |it: &&Path| it.symlink_metadata().is_ok_and(|metadata| metadata.is_dir());
    let metadata = above.iter().rev().all(is_folder).then(|| file.symlink_metadata().ok());
    metadata.flatten().filter(Metadata::is_file)
}

/// Has each folder take in its `paths` and what its watcher has seen, and says how far each has got.
async fn refresh(
    node: &Arc<Node>,
    folders: &[Listed],
    paths: &Stale,
    deadline: Instant,
) -> Vec<RefreshReply> {
    let mut calls = JoinSet::new();
    for (position, (listed, paths)) in folders.iter().zip(paths).enumerate() {
        if paths.is_empty() && !listed.folder.is_watched() {
            continue;
        }
        let (node, prefix) = (Arc::clone(node), listed.folder.prefix.clone());
        let paths: Vec<_> = paths.iter().map(|(path, _)| path.clone()).collect();
        let call = async move {
            let ask = || async {
                let folder =
                    node.catalogue.view().folder(&prefix).map(|listed| (*listed.folder).clone());
                node.walker.clone().refresh(RefreshRequest { folder, paths: paths.clone() }).await
            };
            let refreshed = socket::until_answered(ask).await.ok()?;
            node.catalogue.reach(refreshed.version).await;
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

fn move_on(folders: &mut [Listed], view: &View) {
    for listed in folders {
        if let Some(newer) = view.folder(&listed.folder.prefix) {
            *listed = newer.clone();
        }
    }
}
