//! Finds the commit that a working tree is compared with.

use gix::Repository;

use super::ComparisonError;
use crate::CommitId;

/// The endings with which `git diff` would be asked for the same comparison.
const RANGE_ENDINGS: [&str; 4] = ["...HEAD", "..HEAD", "...", ".."];

/// Returns the merge base of `revision` and `HEAD`, or `HEAD` if there is no revision. Returns
/// `None` for the `HEAD` of a branch that has no commit yet.
pub(super) fn resolve(
    repository: &Repository,
    revision: Option<&str>,
) -> Result<Option<CommitId>, ComparisonError> {
    let Some(revision) = revision.filter(|revision| *revision != "HEAD") else {
        return Ok(head(repository));
    };
    let start_of_range = RANGE_ENDINGS.iter().find_map(|ending| revision.strip_suffix(ending));
    let commit = find_commit(repository, start_of_range.unwrap_or(revision))
        .ok_or_else(|| ComparisonError::UnknownRevision { references: references(repository) })?;
    let merge_base = head(repository).and_then(|head| repository.merge_base(head, commit).ok()?);
    match merge_base {
        Some(merge_base) => Ok(Some(merge_base.detach())),
        None => Err(ComparisonError::NoMergeBase {
            is_shallow: repository.shallow_file().is_ok_and(|file| file.is_file()),
        }),
    }
}

pub(super) fn head(repository: &Repository) -> Option<CommitId> {
    Some(repository.head_id().ok()?.detach())
}

fn find_commit(repository: &Repository, revision: &str) -> Option<CommitId> {
    let object = repository.rev_parse_single(revision).ok()?.object().ok()?;
    Some(object.peel_to_commit().ok()?.id)
}

/// Returns the short names of all references, with local branches first.
fn references(repository: &Repository) -> Vec<String> {
    let Ok(references) = repository.references() else { return Vec::new() };
    let all = references.all().into_iter().flatten().flatten();
    all.map(|reference| reference.name().shorten().to_string()).collect()
}
