//! Keeps the index of a package up to date, and bounds the number of such indices.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use tokio::sync::Mutex;
use tokio::time::{Instant, timeout_at};
use xerj_proto::fault::Fault;
use xerj_proto::path::on_disk;
use xerj_proto::{
    Folder, Options, Package, PrefixRequest, RunState, StartRunRequest, epoch_millis, socket,
};

use super::locate::InstalledPackage;
use crate::catalogue::{CatalogueView, FolderHandle};
use crate::error::{ApiError, Result, UNAVAILABLE};
use crate::node::Node;

/// How long one request waits for packages to be indexed. It then answers as during any run.
const INDEXING_TIMEOUT: Duration = Duration::from_secs(20);

/// How long a request waits for the walker to compare a package with its index.
const COMPARISON_TIMEOUT: Duration = Duration::from_secs(5);

/// The number of packages that stay indexed for one folder.
const MAX_PACKAGES: usize = 48;

/// The time of each package's last use since the gateway started, in epoch milliseconds and by
/// prefix. Runs start under its lock, so concurrent requests cannot exceed [`MAX_PACKAGES`].
#[derive(Default)]
pub(crate) struct PackageUsage(Mutex<HashMap<String, u64>>);

/// Returns the time until which a request that starts now may wait for packages.
pub(super) fn deadline() -> Instant {
    Instant::now() + INDEXING_TIMEOUT
}

/// Returns the folder of a package, after indexing it if it is new or differs from the disk.
pub(super) async fn up_to_date(
    node: &Arc<Node>,
    owner: &Folder,
    installed: &InstalledPackage,
    deadline: Instant,
) -> Result<FolderHandle> {
    let package = Package { owner: owner.prefix.clone(), ..installed.package.clone() };
    let name = package.name.clone();
    let prefix = package.prefix(&installed.root);
    let options =
        Options { no_semantic: true, no_graph: true, package: Some(package), ..Options::default() };
    let latest = || node.catalogue.view().folder_or_package(&prefix).cloned();
    let has_options = |folder: &Folder| folder.options.as_ref() == Some(&options);

    let is_current = match latest() {
        Some(known) if has_options(&known.folder) => matches_disk(node, &known.folder).await,
        _ => false,
    };
    let mut last_used = node.package_usage.0.lock().await;
    let known = latest();
    if known.is_none() {
        make_room(node, owner, &mut last_used).await?;
    }
    let needs_run = known.is_none_or(|known| {
        let is_running = known.folder.run_state() == RunState::Running;
        let can_join_run = is_running && has_options(&known.folder);
        !is_current && !can_join_run
    });
    if needs_run {
        let request = &StartRunRequest {
            root: installed.root.clone(),
            prefix: prefix.clone(),
            options: Some(options),
            ..StartRunRequest::default()
        };
        node.change_folder(async |mut indexer| indexer.start_run(request.clone()).await).await?;
    }
    last_used.insert(prefix.clone(), epoch_millis());
    drop(last_used);

    let has_ended = |view: &CatalogueView| {
        let handle = view.folder_or_package(&prefix);
        handle.is_none_or(|handle| handle.folder.run_state() != RunState::Running)
    };
    let _ = timeout_at(deadline, node.catalogue.wait_for(has_ended)).await;
    let handle = latest().ok_or_else(|| {
        Fault::new(UNAVAILABLE, format!("the index of the package {name} was removed; ask again"))
    })?;
    match handle.folder.run.as_ref().filter(|run| run.state() == RunState::Failed) {
        Some(run) => {
            Err(ApiError::internal(format!("the package {name} cannot be indexed: {}", run.error)))
        }
        None => Ok(handle),
    }
}

/// Returns whether the last run was complete, and no file has changed since. The version alone
/// would miss a reinstall or a patch.
async fn matches_disk(node: &Node, folder: &Folder) -> bool {
    if folder.run_state() != RunState::Completed || !folder.damage.is_empty() {
        return false;
    }
    let compare = || async { node.walker.clone().dry_run(folder.clone()).await };
    match tokio::time::timeout(COMPARISON_TIMEOUT, socket::retry_while_down(compare)).await {
        Ok(compared) => compared.is_ok_and(|tally| tally.indexed + tally.removed == 0),
        // Searches go on while the walker is down, and the cited files are still checked.
        Err(_) => true,
    }
}

/// Removes the indices of the owner's packages that are no longer installed, and then of the least
/// recently used ones, until there is room for another.
async fn make_room(
    node: &Node,
    owner: &Folder,
    last_used: &mut HashMap<String, u64>,
) -> Result<()> {
    let view = node.catalogue.view();
    last_used.retain(|prefix, _| view.folder_or_package(prefix).is_some());
    let is_installed = |folder: &&Folder| {
        let mut paths = folder.package().into_iter().flat_map(|package| &package.paths);
        paths.any(|path| on_disk(&folder.root, path).exists())
    };
    let packages = view.packages.iter().map(|handle| &*handle.folder);
    let (installed, uninstalled): (Vec<_>, Vec<_>) =
        packages.filter(|folder| folder.is_package_of(&owner.prefix)).partition(is_installed);
    let surplus = (installed.len() + 1).saturating_sub(MAX_PACKAGES);
    let oldest_first = installed
        .into_iter()
        .sorted_by_key(|folder| last_used.get(&folder.prefix).copied().or(folder.indexed_at));
    let removed: Vec<_> = uninstalled.into_iter().chain(oldest_first.take(surplus)).collect();
    for folder in removed {
        let request = &PrefixRequest { prefix: folder.prefix.clone() };
        node.change_folder(async |mut indexer| indexer.forget(request.clone()).await).await?;
    }
    Ok(())
}
