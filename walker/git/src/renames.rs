//! Finds the file that another file was renamed from, among the files that have gone.

use std::cmp::Reverse;
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};

use gix::ObjectId;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::line_diff::{MAX_BLOB_BYTES, with_lf_endings};
use crate::{FileChange, History, IsCancelled};

/// The share of the larger file that two files must have in common. It is Git's default.
const MIN_SIMILARITY: f64 = 0.5;
/// The similarity at which a file of the same name is taken without a look at the others.
const SAME_NAME_SIMILARITY: f64 = 0.75;
/// The number of files whose content is compared. Those with the most similar paths come first.
const MAX_CANDIDATES: usize = 2_000;
/// Long lines are compared in pieces of this size, so that a small edit leaves most of one alike.
const PIECE_BYTES: usize = 64;

/// One version of a file.
#[derive(Clone)]
pub(crate) struct FileVersion {
    pub(crate) path: PathBuf,
    pub(crate) blob: ObjectId,
}

/// The outcome of a search for a file's old name.
#[derive(Default)]
pub(crate) struct RenameSearch {
    pub(crate) source: Option<FileVersion>,
    /// Whether nothing was found, but some content was missing and could not be compared.
    pub(crate) is_inconclusive: bool,
}

const INCONCLUSIVE: RenameSearch = RenameSearch { source: None, is_inconclusive: true };

impl History {
    /// Finds the old name of a file that the root tree `new_root` has and `old_root` does not. With
    /// `allows_copy`, that may be a file that was changed, such as one that now only forwards.
    pub(crate) fn find_rename(
        &self,
        old_root: ObjectId,
        new_root: ObjectId,
        file: &FileVersion,
        allows_copy: bool,
        is_cancelled: IsCancelled<'_>,
    ) -> RenameSearch {
        let top = Path::new("");
        let Some(changes) = self.compare_files(Some(old_root), new_root, top, is_cancelled) else {
            return INCONCLUSIVE;
        };
        let old_files = changes.into_iter().filter(|change| !change.is_submodule);
        let (deleted, changed) = old_files.partition(|change| change.new.is_none());
        let search = self.find_source(deleted, file, is_cancelled);
        if search.source.is_some() || !allows_copy {
            return search;
        }
        match self.find_source(changed, file, is_cancelled).source {
            None => search,
            source => RenameSearch { source, is_inconclusive: false },
        }
    }

    /// Finds the old version, among those of `changes`, that is most like `file`.
    fn find_source(
        &self,
        changes: Vec<FileChange>,
        file: &FileVersion,
        is_cancelled: IsCancelled<'_>,
    ) -> RenameSearch {
        let old_version =
            |change: FileChange| Some(FileVersion { path: change.path, blob: change.old? });
        let versions = changes.into_iter().filter_map(old_version);
        let candidates = by_path_similarity(versions.collect(), &file.path);
        let identical = candidates.iter().find(|candidate| candidate.blob == file.blob);
        if identical.is_some() || candidates.is_empty() {
            return RenameSearch { source: identical.cloned(), is_inconclusive: false };
        }
        match self.blob(file.blob, MAX_BLOB_BYTES) {
            Some(content) => self.most_similar(&candidates, &file.path, &content, is_cancelled),
            None => INCONCLUSIVE,
        }
    }

    /// Finds the candidate whose content is most like `content`, which is that of the file `path`.
    pub(crate) fn most_similar(
        &self,
        candidates: &[FileVersion],
        path: &Path,
        content: &[u8],
        is_cancelled: IsCancelled<'_>,
    ) -> RenameSearch {
        let wanted = Fingerprint::of(content);
        let mut search = RenameSearch::default();
        let mut best_similarity = 0.0;
        for candidate in candidates.iter().take(MAX_CANDIDATES).take_while(|_| !is_cancelled()) {
            let Some(size) = self.blob_size(candidate.blob) else {
                search.is_inconclusive = true;
                continue;
            };
            // The bound is loose, because the sizes include line endings that are not compared.
            if size > 3 * wanted.bytes || 3 * size < wanted.bytes {
                continue;
            }
            let Some(old_content) = self.blob(candidate.blob, MAX_BLOB_BYTES) else { continue };
            let similarity = wanted.similarity(&Fingerprint::of(&old_content));
            if similarity >= MIN_SIMILARITY && similarity > best_similarity {
                best_similarity = similarity;
                search.source = Some(candidate.clone());
            }
            if similarity >= SAME_NAME_SIMILARITY && candidate.path.file_name() == path.file_name()
            {
                break;
            }
        }
        search.is_inconclusive &= search.source.is_none();
        search
    }
}

/// Sorts files by how much of the end of `path` they share, and then by how much of its start.
pub(crate) fn by_path_similarity(mut files: Vec<FileVersion>, path: &Path) -> Vec<FileVersion> {
    files.sort_by_cached_key(|file| {
        let backwards = file.path.iter().rev().zip(path.iter().rev());
        let shared_end = backwards.take_while(|(own, wanted)| own == wanted).count();
        let shared_start = file.path.iter().zip(path).take_while(|(own, wanted)| own == wanted);
        Reverse((shared_end, shared_start.count()))
    });
    files
}

/// The lines of a file, regardless of their order.
struct Fingerprint {
    /// The number of bytes that all copies of a piece take, by the hash of the piece.
    pieces: FxHashMap<u64, u64>,
    bytes: u64,
}

impl Fingerprint {
    fn of(content: &[u8]) -> Self {
        let text = with_lf_endings(content);
        let lines = text.split_inclusive(|byte| *byte == b'\n');
        let mut pieces = FxHashMap::default();
        for piece in lines.flat_map(|line| line.chunks(PIECE_BYTES)) {
            *pieces.entry(FxBuildHasher.hash_one(piece)).or_default() += piece.len() as u64;
        }
        Self { pieces, bytes: text.len() as u64 }
    }

    fn similarity(&self, other: &Self) -> f64 {
        let shared = self.pieces.iter().filter_map(|(hash, bytes)| {
            other.pieces.get(hash).map(|other_bytes| other_bytes.min(bytes))
        });
        shared.sum::<u64>() as f64 / self.bytes.max(other.bytes).max(1) as f64
    }
}
