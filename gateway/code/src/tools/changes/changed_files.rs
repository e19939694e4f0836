//! Lists the files of a folder that differ from a base commit, and loads both of their versions.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;
use xerj_format::FilePart;
use xerj_format::lookup::{FileFilter, FileKey, FileSelector, PathPattern};
use xerj_git::{BaseVersion, Comparison, ComparisonError, Worktree};
use xerj_proto::ScannedFile;
use xerj_proto::fault::similar_names;
use xerj_proto::path::{escape, on_disk};
use xerj_resolve::{FileId, SourceFile};

use crate::file_role::FileRole;
use crate::lines::FileLines;
use crate::parallel::try_map;
use crate::relations::FolderSearch;
use crate::source_index::decode;
use crate::{Corpus, Result, ToolError};

/// The maximum number of files whose definitions are compared for one request.
pub(super) const MAX_FILES: usize = 500;
/// The size above which a file's old version is not read.
const MAX_FILE_BYTES: u64 = 4 << 20;
/// The maximum size of all old versions together.
const MAX_TOTAL_BYTES: u64 = 48 << 20;
/// The bit that marks the id of an old version. No index has so many segments.
const BASE_KEY_BIT: u64 = 1 << 62;

/// One version of a file.
pub(super) enum FileVersion {
    Absent,
    /// The file is binary, unreadable or too large to compare.
    Opaque,
    Text(FileText),
}

/// A file's lines and definitions.
pub(super) struct FileText {
    pub(super) source: Arc<SourceFile>,
    pub(super) lines: FileLines,
}

/// A file that may differ from the base.
pub(super) struct FilePair {
    pub(super) path: String,
    pub(super) old: FileVersion,
    pub(super) new: FileVersion,
}

/// The result of comparing a folder with a base.
pub(super) struct ChangedFiles {
    pub(super) base_commit: Option<String>,
    pub(super) pairs: Vec<FilePair>,
    /// Whether more than [`MAX_FILES`] files changed.
    pub(super) is_cut: bool,
    /// The paths of the files beyond that limit, except those that were deleted.
    pub(super) beyond_limit: Vec<String>,
}

/// A changed file before its versions are loaded.
struct Candidate {
    path: String,
    base_version: Option<BaseVersion>,
    exists: bool,
}

impl FileVersion {
    pub(super) fn text(&self) -> Option<&FileText> {
        match self {
            Self::Text(text) => Some(text),
            Self::Absent | Self::Opaque => None,
        }
    }
}

/// Compares the files that pass the search's filter with the merge base of `base`. Files that the
/// folder's rules leave out are not returned.
pub(super) fn load(search: &FolderSearch<'_>, base: Option<&str>) -> Result<ChangedFiles> {
    let corpus = search.index.corpus;
    let comparison = compare(corpus, search.filter, base)?;
    let mut candidates = list_candidates(corpus, search.filter, &comparison)?;
    candidates
        .sort_by_cached_key(|candidate| (FileRole::of(&candidate.path), candidate.path.clone()));
    let is_cut = candidates.len() > MAX_FILES;
    // A deleted file may be a secret by its content, so it is not named without being read.
    let beyond_limit = candidates.split_off(candidates.len().min(MAX_FILES));
    let beyond_limit = beyond_limit.into_iter().filter(|file| file.exists).map(|file| file.path);

    let mut contents = HashMap::new();
    let mut bytes_left = MAX_TOTAL_BYTES;
    for Candidate { path, base_version, .. } in &candidates {
        let max_bytes = bytes_left.min(MAX_FILE_BYTES);
        if let Some(content) = base_version.and_then(|version| comparison.read(version, max_bytes))
        {
            bytes_left -= content.len() as u64;
            contents.insert(path.clone(), content);
        }
    }
    let parsed = if contents.is_empty() { Vec::new() } else { corpus.walker()?.parse(contents)? };
    let mut parsed: HashMap<_, _> =
        parsed.into_iter().map(|file| (file.path.clone(), file)).collect();
    let with_old_versions = (0..).zip(candidates).filter_map(|(number, candidate)| {
        let old = parsed.remove(&candidate.path);
        let was_secret = old.as_ref().is_some_and(|old| old.is_secret);
        (candidate.exists || !was_secret).then_some((number, candidate, old))
    });
    let load_pair = |(number, candidate, old): (u64, Candidate, Option<ScannedFile>)| {
        let Candidate { path, base_version, exists } = candidate;
        let old =
            if base_version.is_some() { old_version(old, number)? } else { FileVersion::Absent };
        let new = if exists { new_version(search, &path)? } else { FileVersion::Absent };
        Ok(FilePair { path, old, new })
    };
    Ok(ChangedFiles {
        base_commit: comparison.base().map(|commit| commit.to_string()),
        pairs: try_map(with_old_versions, load_pair)?,
        is_cut,
        beyond_limit: beyond_limit.collect(),
    })
}

/// Compares the innermost repository that holds all of the filter's files.
fn compare(corpus: &Corpus, filter: &FileFilter, base: Option<&str>) -> Result<Comparison> {
    let root = &corpus.folder.root;
    if !corpus.folder.is_on_own_disk() {
        return Err(ToolError::Invalid(format!(
            "{root} was indexed from another machine, so its repository is not here; run `git \
             diff` there"
        )));
    }
    let within = match &filter.path {
        Some(PathPattern::Within(path)) => on_disk(root, path),
        _ => root.into(),
    };
    // A path through a symbolic link must not select a repository outside the folder.
    let mut real_ancestors =
        within.ancestors().filter(|path| path.canonicalize().is_ok_and(|real| real == *path));
    let worktree = real_ancestors.next().and_then(Worktree::containing).ok_or_else(|| {
        ToolError::Invalid(format!(
            "{root} is not in a Git repository, so there is nothing to compare it with; if it \
             holds repositories, give one as `path`"
        ))
    })?;
    Comparison::new(&worktree, base, &within)
        .map_err(|error| explain(error, base.unwrap_or("HEAD"), worktree.top()))
}

fn explain(error: ComparisonError, base: &str, repository: &Path) -> ToolError {
    let repository = repository.display();
    match error {
        ComparisonError::UnknownRevision { references } => {
            let close = similar_names(base, references.iter().map(String::as_str));
            let remedy = if base.contains("..") {
                "give one revision, which is compared with the working tree".to_owned()
            } else if base.starts_with("HEAD") && base.contains(['~', '^']) {
                "its history does not go back that far".to_owned()
            } else if !close.is_empty() {
                format!("did you mean: {}", close.join(", "))
            } else if references.is_empty() {
                "it has no branches yet, so leave `base` out".to_owned()
            } else {
                format!("it has {}", references.iter().take(8).join(", "))
            };
            ToolError::NotFound(format!(
                "`{base}` is no branch or commit of {repository}; {remedy}"
            ))
        }
        ComparisonError::NoMergeBase { is_shallow: true } => ToolError::Invalid(format!(
            "this shallow clone does not reach back to where `{base}` and HEAD diverged; `git \
             fetch --unshallow` gets the rest"
        )),
        ComparisonError::NoMergeBase { is_shallow: false } => ToolError::Invalid(format!(
            "`{base}` and HEAD have no common ancestor; give a branch that this one started from"
        )),
        ComparisonError::Unreadable(error) => ToolError::Invalid(format!(
            "cannot read the repository {repository}: {error}; `git fsck` there says what is wrong"
        )),
    }
}

/// Lists the tracked files that differ, and the untracked files that are indexed.
fn list_candidates(
    corpus: &Corpus,
    filter: &FileFilter,
    comparison: &Comparison,
) -> Result<Vec<Candidate>> {
    let root = &corpus.folder.root;
    let mut candidates = Vec::new();
    for file in comparison.files() {
        let Ok(relative) = file.path.strip_prefix(root) else { continue };
        let path = escape(relative.as_os_str());
        if filter.accepts_path(&path) && (!file.exists || may_be_named(corpus, &path)?) {
            candidates.push(Candidate {
                path,
                base_version: file.base_version,
                exists: file.exists,
            });
        }
    }
    let deleted = candidates.iter().filter(|file| !file.exists).map(|file| file.path.clone());
    let admitted = corpus.walker()?.admitted(&corpus.folder, deleted.collect())?;
    let admitted: HashSet<_> = admitted.into_iter().collect();
    candidates.retain(|file| file.exists || admitted.contains(&file.path));

    let indexed = corpus.index.files(FileSelector::All, filter)?.into_iter().map(|file| file.path);
    let is_new = |path: &String| comparison.is_new(&on_disk(root, path));
    let untracked = indexed.dedup().filter(is_new);
    candidates.extend(untracked.map(|path| Candidate { path, base_version: None, exists: true }));
    Ok(candidates)
}

/// Returns whether the rules include a file that is on disk, even if it has no text.
fn may_be_named(corpus: &Corpus, path: &str) -> Result<bool> {
    let has_text =
        !corpus.index.files(FileSelector::Path(path), &FileFilter::default())?.is_empty();
    Ok(has_text || (corpus.index.note(path)?.is_some() && !corpus.is_known_secret(path)?))
}

fn old_version(parsed: Option<ScannedFile>, number: u64) -> Result<FileVersion> {
    let Some(ScannedFile { path, parts, .. }) = parsed else { return Ok(FileVersion::Opaque) };
    let Ok(content) = parts.into_iter().exactly_one() else { return Ok(FileVersion::Opaque) };
    let record = FilePart::new(&path, content, 0)?.record;
    let source = Arc::new(decode(FileKey(BASE_KEY_BIT | number), &record)?);
    Ok(FileVersion::Text(FileText { source, lines: FileLines::of(&record)? }))
}

fn new_version(search: &FolderSearch<'_>, path: &str) -> Result<FileVersion> {
    let index = &search.index.corpus.index;
    let parts = index.files(FileSelector::Path(path), &FileFilter::default())?;
    let Ok(part) = parts.into_iter().exactly_one() else { return Ok(FileVersion::Opaque) };
    let Some(source) = search.sources.file(FileId(part.key.0)) else {
        return Ok(FileVersion::Opaque);
    };
    Ok(FileVersion::Text(FileText { source, lines: FileLines::of(&index.file(part.key)?)? }))
}
