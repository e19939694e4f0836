//! Chooses the installed packages that a request's `package` or paths refer to.

use std::sync::Arc;

use itertools::Itertools;
use xerj_code::{Corpus, relative_path};
use xerj_proto::Folder;
use xerj_proto::fault::similar_names;

use super::locate::{InstalledPackage, Project};
use crate::catalogue::FolderHandle;
use crate::error::{ApiError, Result};
use crate::folders::current::read_folder;
use crate::node::Node;

/// The number of packages that one request may select.
const MAX_SELECTED: usize = 8;
const MAX_LISTED_NAMES: usize = 8;

/// An installed package, together with the folder that depends on it.
pub(super) struct SelectedPackage {
    pub(super) owner: Arc<Folder>,
    pub(super) installed: InstalledPackage,
    /// The arguments that would select the other installations of the same name.
    pub(super) others: Vec<String>,
}

/// What one folder has for the name of a package.
enum NameLookup {
    Found(Vec<SelectedPackage>),
    /// The package is known but cannot be searched, for this reason.
    Unavailable(String),
    /// There is no such package among these.
    Unknown(Vec<String>),
}

/// Returns why the packages of a folder are out of this node's reach, if they are.
pub(super) fn obstacle(node: &Node, folder: &Folder) -> Option<String> {
    let remedy = "ask on the machine that has them, with --folder";
    if node.backend.is_shared() {
        Some(format!("a node with a cluster as its backend does not index packages; {remedy}"))
    } else if !folder.is_on_own_disk() {
        let root = &folder.root;
        Some(format!("{root} was pushed, so this node cannot see its packages; {remedy}"))
    } else {
        None
    }
}

/// Selects the package that `wanted` names in each folder that has it. Of several installations,
/// those that hold one of `paths` are preferred.
pub(super) async fn by_name(
    node: &Arc<Node>,
    folders: &[FolderHandle],
    wanted: &str,
    paths: Vec<String>,
) -> Result<Vec<SelectedPackage>> {
    if wanted.split(['/', '\\']).any(|component| ["", ".", ".."].contains(&component)) {
        return Err(ApiError::illegal_argument(format!(
            "`{wanted}` is not the name of a package; give one as it is installed or imported, \
             such as `express` or `serde@1.0`"
        )));
    }
    let mut selected = Vec::new();
    let mut reason = None;
    let mut installed_names = Vec::new();
    let mut obstacles = Vec::new();
    for handle in folders {
        if let Some(obstacle) = obstacle(node, &handle.folder) {
            obstacles.push(obstacle);
            continue;
        }
        let is_personal = node.stage.settings.is_personal;
        let wanted = wanted.to_owned();
        let paths = paths.clone();
        let look_up = move |corpus: &Corpus| {
            Ok(look_up(&Project::of(corpus, is_personal)?, &corpus.folder, &wanted, &paths))
        };
        match read_folder(node, handle, look_up).await? {
            NameLookup::Found(packages) => selected.extend(packages),
            NameLookup::Unavailable(unavailable) => reason = reason.or(Some(unavailable)),
            NameLookup::Unknown(names) => installed_names.extend(names),
        }
    }
    if obstacles.len() == folders.len()
        && let Some(obstacle) = obstacles.pop()
    {
        return Err(ApiError::illegal_argument(obstacle));
    }
    if selected.is_empty() {
        let reason = reason.unwrap_or_else(|| unknown_package(wanted, &installed_names));
        return Err(ApiError::not_found(reason));
    }
    within_limit(selected)
}

fn look_up(project: &Project, owner: &Arc<Folder>, wanted: &str, paths: &[String]) -> NameLookup {
    let (name, version) = match wanted.rsplit_once('@') {
        Some((name, version)) if !name.is_empty() => (name, Some(version)),
        _ => (wanted, None),
    };
    let near = paths.first().map(|path| project.relative(path)).unwrap_or_default();
    let (all, reasons): (Vec<_>, Vec<_>) =
        project.find(None, name, &near).into_iter().partition_result();
    let matching: Vec<_> = all.iter().filter(|installed| installed.has_version(version)).collect();
    let Some(first) = matching.first() else {
        let versions = all.iter().map(InstalledPackage::selector).unique().join(", ");
        return match reasons.into_iter().next() {
            Some(reason) => NameLookup::Unavailable(reason),
            None if all.is_empty() => NameLookup::Unknown(project.installed_names()),
            None => NameLookup::Unavailable(format!("`{wanted}` is not installed; use {versions}")),
        };
    };
    let holder = |path: &String| matching.iter().find(|installed| installed.holds(path));
    let mut chosen: Vec<_> = paths.iter().filter_map(holder).map(|held| (*held).clone()).collect();
    if chosen.is_empty() {
        chosen.push((*first).clone());
    }
    let types = project.types_of(&chosen[0]);
    let chosen: Vec<_> = chosen.into_iter().chain(types).dedup().collect();
    let is_other = |selector: &String| chosen.iter().all(|own| own.selector() != *selector);
    let others = all.iter().map(InstalledPackage::selector).filter(is_other).unique();
    let mut others: Vec<_> = others.take(MAX_LISTED_NAMES).collect();
    let select = |installed| SelectedPackage {
        owner: Arc::clone(owner),
        installed,
        others: std::mem::take(&mut others),
    };
    NameLookup::Found(chosen.into_iter().map(select).collect())
}

fn unknown_package(wanted: &str, installed_names: &[String]) -> String {
    let names = installed_names.iter().map(String::as_str).sorted().dedup();
    let close = similar_names(wanted, names.clone()).join(", ");
    let remedy = if !close.is_empty() {
        format!("did you mean: {close}")
    } else if installed_names.is_empty() {
        "the folder has no installed packages, so install its dependencies first".to_owned()
    } else {
        format!("the installed ones include {}", names.take(MAX_LISTED_NAMES).join(", "))
    };
    format!("no package `{wanted}` is installed; {remedy}")
}

/// Selects the packages in which `paths` lie, and tells whether any path lies in none. A path that
/// a folder's own index has, as in a tracked `vendor` directory, is left to that index.
pub(super) async fn by_paths(
    node: &Arc<Node>,
    folders: &[FolderHandle],
    paths: Vec<String>,
) -> Result<(Vec<SelectedPackage>, bool)> {
    let mut selected = Vec::new();
    let mut is_in_package = vec![false; paths.len()];
    let with_origin = |path: String| {
        let is_foreign =
            folders.iter().all(|handle| relative_path(&path, &handle.folder).is_none());
        (path, is_foreign)
    };
    let paths: Vec<_> = paths.into_iter().map(with_origin).collect();
    for handle in folders.iter().filter(|handle| obstacle(node, &handle.folder).is_none()) {
        let is_personal = node.stage.settings.is_personal;
        let paths = paths.clone();
        let find_holders = move |corpus: &Corpus| {
            let project = Project::of(corpus, is_personal)?;
            let holder = |(path, is_foreign): &(String, bool)| {
                let relative = project.relative(path);
                let is_own = !relative.is_empty() && corpus.index.contains_path(&relative)?;
                Ok(if is_own { None } else { project.package_at(path, *is_foreign) })
            };
            paths.iter().map(holder).collect::<Result<Vec<_>>>()
        };
        // A damaged folder is reported by the tool itself.
        let holders = read_folder(node, handle, find_holders).await.unwrap_or_default();
        for (holder, is_in_package) in holders.into_iter().zip(&mut is_in_package) {
            let Some(installed) = holder.filter(|_| !*is_in_package) else { continue };
            *is_in_package = true;
            let owner = Arc::clone(&handle.folder);
            selected.push(SelectedPackage { owner, installed, others: Vec::new() });
        }
    }
    Ok((within_limit(selected)?, is_in_package.contains(&false)))
}

/// Drops the packages that are selected twice, and fails if too many remain.
fn within_limit(selected: Vec<SelectedPackage>) -> Result<Vec<SelectedPackage>> {
    let identity = |selected: &SelectedPackage| selected.installed.identity();
    let distinct: Vec<_> = selected.into_iter().unique_by(identity).collect();
    if distinct.len() > MAX_SELECTED {
        return Err(ApiError::illegal_argument(format!(
            "the request is about {} packages; name one index or fewer paths, for at most \
             {MAX_SELECTED}",
            distinct.len()
        )));
    }
    Ok(distinct)
}
