//! Chooses the donor of a folder's first run: the index of a similar folder, such as another
//! worktree or clone of the same repository.
//!
//! The choice affects only speed. A file is taken from the donor only after the new folder's own
//! rules have included it, and an extractor has found that it has the same content.

use xerj_format::Snapshot;
use xerj_format::layout::Layout;
use xerj_proto::path::on_disk;
use xerj_proto::{Folder, StartRunRequest};

/// The number of a candidate's paths that are looked for in the new folder.
const SAMPLE_PATHS: u64 = 32;

/// The fraction of those paths that must exist. Sharing a segment for only a few of its files would
/// cost more than parsing them.
const MIN_OVERLAP: f64 = 0.5;

/// Returns the id of the index that has the most paths in common with the folder of `request`.
pub(super) fn choose_donor(
    layout: &Layout,
    request: &StartRunRequest,
    folders: &[Folder],
) -> Option<u64> {
    let is_same = |folder: &Folder| {
        folder.root == request.root
            && folder.package().is_none()
            && (request.prefix.is_empty() || folder.prefix == request.prefix)
    };
    let is_indexed = folders.iter().any(|folder| is_same(folder) && folder.indexed_at.is_some());
    let is_pushed = request.options.as_ref().is_some_and(|options| options.pushed);
    // The root of a package says nothing about its files, so it neither has a donor nor is one.
    let is_package = request.options.as_ref().is_some_and(|options| options.package.is_some());
    if is_indexed || is_pushed || is_package || request.fresh || request.dry_run {
        return None;
    }
    let folders: Vec<_> = folders.iter().filter(|folder| folder.package().is_none()).collect();
    // A client decides which text a pushed file's hash stands for, so pushed files are not trusted.
    let candidates = folders
        .iter()
        .filter(|folder| !is_same(folder) && !folder.is_pushed() && folder.damage.is_empty());
    let scored = candidates.filter_map(|folder| {
        let overlap =
            overlap(layout, folder, &request.root).filter(|share| *share >= MIN_OVERLAP)?;
        let files = folder.totals.as_ref().map_or(0, |totals| totals.files);
        Some((overlap * files as f64, folder.index_id))
    });
    scored.max_by(|(first, _), (second, _)| first.total_cmp(second)).map(|(_, index_id)| index_id)
}

/// Estimates the fraction of a folder's indexed paths that also exist under `root`.
fn overlap(layout: &Layout, folder: &Folder, root: &str) -> Option<f64> {
    let snapshot = Snapshot::open(&layout.index(folder.index_id)).ok();
    let paths = snapshot.filter(Snapshot::has_current_format)?.sample_paths(SAMPLE_PATHS).ok()?;
    let existing = paths.iter().filter(|path| on_disk(root, path).symlink_metadata().is_ok());
    Some(existing.count() as f64 / paths.len().max(1) as f64)
}
