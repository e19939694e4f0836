//! The recent commits of a folder's repository, with a search of their messages.
//!
//! A commit never changes, so what has been read of it is cached by its id. When `HEAD` moves, only
//! the new commits are read.

use std::collections::BinaryHeap;
use std::hash::BuildHasher;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, OnceLock};

use itertools::Itertools;
use lru::LruCache;
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use xerj_format::analysis::{PassageAnalyser, passage_spellings};
use xerj_format::lookup::scoring::TEXT;
use xerj_git::{CommitId, History, Worktree};
use xerj_proto::Folder;

/// The number of commits that are searched, counted back from `HEAD`.
const MAX_COMMITS: usize = 10_000;
/// The length of the start of a message that is searched.
const MAX_MESSAGE_BYTES: usize = 400;
const MAX_REPOSITORIES: NonZeroUsize = NonZeroUsize::new(8).unwrap();

/// The commits that were last listed for each repository, by the path of its main Git directory.
static CACHE: LazyLock<Mutex<LruCache<PathBuf, Arc<CommitList>>>> =
    LazyLock::new(|| Mutex::new(LruCache::new(MAX_REPOSITORIES)));

/// Ancestors of one commit, starting with that commit and newest first.
type CommitList = Vec<Arc<LoggedCommit>>;

/// The ancestors of `HEAD` in the repository that holds a folder.
pub(crate) struct CommitLog {
    history: History,
    /// The folder's path inside the repository, with a trailing `/` unless it is empty.
    folder_prefix: String,
    commits: Arc<CommitList>,
}

/// What is kept of one commit.
pub(crate) struct LoggedCommit {
    id: CommitId,
    parents: Vec<CommitId>,
    time: i64,
    /// The hashes of the message's stems.
    terms: Box<[u32]>,
    /// The changed paths, relative to the repository. They are read on first use.
    paths: OnceLock<Vec<String>>,
}

impl CommitLog {
    /// Returns the log of a folder, or `None` if it has no history that this node can read.
    pub(crate) fn of(folder: &Folder) -> Option<Self> {
        let root = Path::new(&folder.root);
        let worktree = Worktree::containing(root).filter(|_| folder.is_on_own_disk())?;
        let history = History::open(&worktree).ok()?;
        let head = history.head()?;
        let inside = root.strip_prefix(worktree.top()).ok()?.to_str()?;
        let folder_prefix = if inside.is_empty() { String::new() } else { format!("{inside}/") };

        let cache_key = worktree.common_dir().to_owned();
        let mut commits = CACHE.lock().get(&cache_key).cloned().unwrap_or_default();
        if commits.first().is_none_or(|newest| newest.id != head) {
            commits = Arc::new(list_ancestors(&history, head, &commits));
            CACHE.lock().put(cache_key, Arc::clone(&commits));
        }
        Some(Self { history, folder_prefix, commits })
    }

    /// Returns the commits that are not merges, newest first.
    fn commits(&self) -> impl Iterator<Item = &LoggedCommit> {
        self.commits.iter().map(Arc::as_ref).filter(|commit| commit.parents.len() == 1)
    }

    /// Returns the `count` commits whose messages match some weighted stems best, each with its
    /// BM25 score.
    pub(crate) fn search(&self, stems: &[(&str, f32)], count: usize) -> Vec<(&LoggedCommit, f32)> {
        let spellings = stems.iter().flat_map(|(stem, weight)| {
            passage_spellings(stem).map(|spelling| (hash(spelling), *weight))
        });
        let weights: FxHashMap<u32, f32> = spellings.collect();
        let mut commits_with = FxHashMap::<u32, f32>::default();
        let mut matches = Vec::new();
        let mut total_terms = 0;
        for commit in self.commits() {
            total_terms += commit.terms.len();
            let matching = commit.terms.iter().copied().filter(|term| weights.contains_key(term));
            let frequencies = matching.dedup_with_count().collect_vec();
            frequencies.iter().for_each(|(_, term)| *commits_with.entry(*term).or_default() += 1.0);
            matches.push((commit, frequencies));
        }
        let total = matches.len() as f32;
        let average_length = (total_terms as f32 / total).max(1.0);
        matches.retain(|(_, frequencies)| !frequencies.is_empty());
        let scored = matches.into_iter().map(|(commit, frequencies)| {
            let half_saturation = TEXT.half_saturation(commit.terms.len() as f32, average_length);
            let score_of = |(frequency, term): (usize, u32)| {
                let idf = (1.0 + total / commits_with[&term]).ln();
                weights[&term] * idf * TEXT.factor(frequency as u32, half_saturation)
            };
            (commit, frequencies.into_iter().map(score_of).sum::<f32>())
        });
        scored.k_largest_by(count, |first, second| first.1.total_cmp(&second.1)).collect()
    }

    /// Returns the paths in the folder that a commit added or changed, relative to the folder.
    pub(crate) fn changed_paths<'a>(&self, commit: &'a LoggedCommit) -> Vec<&'a str> {
        let read = || self.history.changed_paths(commit.id).unwrap_or_default();
        let paths = commit.paths.get_or_init(read);
        paths.iter().filter_map(|path| path.strip_prefix(&self.folder_prefix)).collect()
    }
}

/// Lists `head` and its ancestors, newest first. Only those that are not in `known` are read.
fn list_ancestors(history: &History, head: CommitId, known: &CommitList) -> CommitList {
    let known: FxHashMap<_, _> = known.iter().map(|commit| (commit.id, commit)).collect();
    let mut analyser = PassageAnalyser::default();
    let mut load = |id: CommitId| -> Option<Arc<LoggedCommit>> {
        if let Some(commit) = known.get(&id) {
            return Some(Arc::clone(commit));
        }
        let commit = history.commit(id)?;
        let message = &commit.message[..commit.message.floor_char_boundary(MAX_MESSAGE_BYTES)];
        let mut terms = Vec::new();
        analyser.visit(message, |term| terms.push(hash(term)));
        terms.sort_unstable();
        Some(Arc::new(LoggedCommit {
            id,
            parents: commit.parents,
            time: commit.time,
            terms: terms.into(),
            paths: OnceLock::new(),
        }))
    };
    let mut loaded = Vec::from_iter(load(head));
    let mut queue: BinaryHeap<_> = loaded.iter().map(|commit| (commit.time, 0)).collect();
    let mut seen = FxHashSet::default();
    let mut ancestors = Vec::new();
    while let Some((_, position)) = queue.pop().filter(|_| ancestors.len() < MAX_COMMITS) {
        let commit = Arc::clone(&loaded[position]);
        let new_parents = commit.parents.iter().copied().filter(|id| seen.insert(*id));
        for parent in new_parents.filter_map(&mut load) {
            queue.push((parent.time, loaded.len()));
            loaded.push(parent);
        }
        ancestors.push(commit);
    }
    ancestors
}

fn hash(term: &str) -> u32 {
    FxBuildHasher.hash_one(term) as u32
}
