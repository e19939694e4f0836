//! Lets the code tools answer from a folder's installed dependencies.
//!
//! A request reaches a package in one of three ways: it names one in `package`, its path lies in
//! one, or it asks `def` for a name that the folder imports from one. Then:
//!
//! 1. `locate` finds where the package is installed. It accepts only the layouts of the package
//!    managers, so no request can select an arbitrary directory.
//! 2. `indexing` has the package indexed as a hidden folder, or brings that index up to date.
//! 3. The tool runs on that folder as on any other, after `arguments` has adjusted its paths.
//!
//! `selection` chooses among several installations, and `imports` follows imports for `def`. Access
//! needs no rules of its own, because a package is only ever reached through the folder that owns
//! it.

mod arguments;
mod imports;
mod indexing;
mod locate;
mod selection;

use std::sync::Arc;

use itertools::Itertools;
use serde_json::{Map, Value};
use xerj_api::ReplyTo;
use xerj_code::Tool;

use self::arguments::ToolArguments;
pub(crate) use self::indexing::PackageUsage;
use self::indexing::{deadline, up_to_date};
use self::selection::SelectedPackage;
use crate::access::AccessScope;
use crate::catalogue::FolderHandle;
use crate::error::Result;
use crate::folders::freshness;
use crate::folders::status::package_to_api;
use crate::node::Node;
use crate::tasks::run_blocking;

/// Answers a code tool's request from `folders` or from their packages. `arguments` is the same
/// request as JSON.
pub(crate) async fn answer<T: Tool>(
    node: &Arc<Node>,
    scope: &AccessScope,
    folders: Vec<FolderHandle>,
    request: T,
    arguments: Map<String, Value>,
) -> Result<ReplyTo<T>> {
    let arguments = ToolArguments::new(arguments);
    let paths = arguments.paths();
    if let Some(name) = request.package().map(str::trim).filter(|name| !name.is_empty()) {
        let selected = selection::by_name(node, &folders, name, paths).await?;
        return answer_from_named::<T>(node, scope, &selected, arguments).await;
    }

    let request = Arc::new(request);
    if paths.iter().any(|path| locate::may_be_in_package(path)) && T::reads_packages() {
        let (selected, has_other_paths) = selection::by_paths(node, &folders, paths).await?;
        if !selected.is_empty() {
            let mut searched = if has_other_paths { folders } else { Vec::new() };
            searched.extend(index_all(node, &selected).await?);
            return freshness::answer(node, scope, searched, request).await;
        }
    }

    let mut reply = freshness::answer(node, scope, folders.clone(), Arc::clone(&request)).await?;
    if let Some(follower) = request.import_follower() {
        imports::add_imported(node, scope, &folders, follower, &mut reply).await?;
    }
    Ok(reply)
}

/// Answers from the packages that the `package` argument has selected.
async fn answer_from_named<T: Tool>(
    node: &Arc<Node>,
    scope: &AccessScope,
    selected: &[SelectedPackage],
    arguments: ToolArguments,
) -> Result<ReplyTo<T>> {
    let packages = index_all(node, selected).await?;
    let owner_roots: Vec<_> = selected.iter().map(|package| package.owner.root.clone()).collect();
    let handles = packages.clone();
    let request: T = run_blocking(move || arguments.for_packages(&handles, &owner_roots)).await?;
    let names = selected.iter().map(|selected| package_to_api(&selected.installed.package));
    let context = format!("the package {}", names.format(" and "));
    let answered = freshness::answer(node, scope, packages, Arc::new(request)).await;
    let mut reply = answered.map_err(|error| error.not_found_in(&context))?;
    for package in reply.indices.iter_mut().filter_map(|state| state.package.as_mut()) {
        let same = selected.iter().find(|selected| {
            let installed = &selected.installed.package;
            installed.name == package.name && installed.location == package.location
        });
        package.others = same.map(|selected| selected.others.clone()).unwrap_or_default();
    }
    Ok(reply)
}

async fn index_all(node: &Arc<Node>, selected: &[SelectedPackage]) -> Result<Vec<FolderHandle>> {
    let deadline = deadline();
    let mut handles = Vec::new();
    for SelectedPackage { owner, installed, .. } in selected {
        handles.push(up_to_date(node, owner, installed, deadline).await?);
    }
    Ok(handles)
}
