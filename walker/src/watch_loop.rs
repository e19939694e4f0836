//! Turns the changes in a watched folder into passes.
//!
//! Several passes run at once, so that a saved file never waits for slower work. The inbox gives
//! each change a sequence number. After every step the [`WatchLoop`] publishes the number up to
//! which changes are indexed, and requests that need fresh results wait for it.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::task::{Id, JoinSet, block_in_place};
use tokio::time::sleep;
use xerj_proto::path::{escape, file_name, is_within, on_disk};

use crate::context::FolderContext;
use crate::error::PassError;
use crate::inbox::{ChangeInbox, MAX_PENDING_PATHS, SyncState};
use crate::pass::update_index;
use crate::rules::{GIT_INDEX, is_rule_file};
use crate::scheduler::LARGE_FILE_BYTES;
use crate::scopes::Scopes;
use crate::watch::FolderWatcher;

/// The delay after the first event, which lets all the events of one save arrive together.
const DEBOUNCE: Duration = Duration::from_millis(10);

/// No new pass starts while a running pass is younger than this. Such a pass is probably about to
/// end, and waiting for it batches more changes together.
const BATCH_WINDOW: Duration = Duration::from_millis(100);

/// The number of running passes at which no more are started.
const MAX_PASSES: usize = 16;
const MAX_LARGE_PASSES: usize = 4;

/// How often the loop wakes up while changes are pending.
const BUSY_TICK: Duration = Duration::from_millis(25);
/// How often the loop wakes up while no change is pending.
const IDLE_TICK: Duration = Duration::from_secs(2);

/// After a large file is indexed, it is skipped for this multiple of the time that indexing it
/// took. This keeps a growing log from occupying an extractor permanently.
const COOLDOWN_FACTOR: u32 = 4;
const MAX_COOLDOWN: Duration = Duration::from_secs(60);

/// The kind of a changed path, which determines how its pass is scheduled.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
enum ChangeKind {
    /// A file of ordinary size, or a path that no longer exists.
    File,
    /// A file larger than [`LARGE_FILE_BYTES`].
    LargeFile,
    /// A directory.
    Folder,
    /// A directory whose ignore rules may have changed. Its pass waits for earlier passes, which
    /// may still be adding files that are now excluded.
    Rules,
    /// A periodic rescan of the whole folder. No request waits for this pass.
    Rescan,
}

/// A changed path whose pass has not started yet.
struct PendingChange {
    kind: ChangeKind,
    /// A lower bound on the sequence number of the path's first change.
    sequence: u64,
    changed_at: Instant,
}

/// A pass that has started and not yet ended.
struct RunningPass {
    scopes: Scopes,
    kind: ChangeKind,
    /// The lowest sequence number among the changes that the pass covers.
    sequence: u64,
    started_at: Instant,
    /// Whether the pass may take so long that requests do not wait for it.
    is_slow: bool,
}

/// The event loop of one watched folder.
pub(crate) struct WatchLoop<'a> {
    context: &'a Arc<FolderContext>,
    watch: &'a FolderWatcher,
    inbox: &'a ChangeInbox,
    /// The sequence number of the last change that was taken from the inbox.
    last_sequence: u64,
    /// The newest catalogue version that a pass has returned.
    version: u64,
    pending: HashMap<String, PendingChange>,
    running: HashMap<Id, RunningPass>,
    tasks: JoinSet<Result<u64, PassError>>,
    /// The time until which each recently indexed large file is skipped.
    cooldowns: HashMap<String, Instant>,
}

impl<'a> WatchLoop<'a> {
    pub(crate) fn new(context: &'a Arc<FolderContext>, watch: &'a FolderWatcher) -> Self {
        Self {
            context,
            watch,
            inbox: watch.inbox(),
            last_sequence: 0,
            version: 0,
            pending: HashMap::new(),
            running: HashMap::new(),
            tasks: JoinSet::new(),
            cooldowns: HashMap::new(),
        }
    }

    /// Indexes changes until another directory replaces the folder's root.
    ///
    /// `first_pass` is the initial full pass, which returns a catalogue version like any other
    /// pass. If `is_indexing_run` is set, that pass may take long and requests do not wait for it.
    pub(crate) async fn run(
        mut self,
        first_pass: impl Future<Output = Result<u64, PassError>> + Send + 'static,
        is_indexing_run: bool,
    ) -> Result<(), PassError> {
        let pass = RunningPass {
            scopes: Scopes::whole(),
            kind: ChangeKind::Rules,
            sequence: 0,
            started_at: Instant::now(),
            is_slow: is_indexing_run,
        };
        self.running.insert(self.tasks.spawn(first_pass).id(), pass);
        loop {
            self.publish_sync_state();
            tokio::select! {
                () = self.inbox.wait_for_changes() => sleep(DEBOUNCE).await,
                Some(ended) = self.tasks.join_next_with_id() => {
                    let (id, outcome) = ended.map_err(|_| PassError::Superseded)?;
                    self.finish_pass(id, outcome?);
                }
                () = sleep(if self.pending.is_empty() { IDLE_TICK } else { BUSY_TICK }) => {}
            }
            // The root is checked explicitly, because no event reports an unmount or the rename of
            // a parent directory.
            if self.running.is_empty() && block_in_place(|| self.watch.is_root_replaced())? {
                return Ok(());
            }
            block_in_place(|| self.take_changes());
            self.start_passes();
            self.rescan_if_due();
        }
    }

    /// Moves the inbox's paths, and those that Git has started or stopped tracking, to `pending`.
    fn take_changes(&mut self) {
        if self.context.git.have_user_files_changed() {
            self.inbox.add_root();
        }
        let (paths, last) = self.inbox.take();
        let sequence = std::mem::replace(&mut self.last_sequence, last) + 1;
        let changed_at = Instant::now();
        let root = &self.context.folder.root;

        let (git_indices, paths): (Vec<_>, Vec<_>) =
            paths.into_iter().partition(|path| Path::new(path).ends_with(GIT_INDEX));
        if !git_indices.is_empty() {
            self.context.git.reload_indices();
        }
        let tracking_changes = self.context.git.take_changed_paths().into_iter();
        let rule_changes = tracking_changes.filter_map(|path| scope_of(root, &path));
        let changes = (paths.into_iter().map(|path| classify(root, path)))
            .chain(rule_changes.map(|scope| (scope, ChangeKind::Rules)));
        for (scope, kind) in changes {
            let pending =
                self.pending.entry(scope).or_insert(PendingChange { kind, sequence, changed_at });
            pending.changed_at = changed_at;
            if pending.kind != ChangeKind::Rules {
                pending.kind = kind;
            }
        }
        if self.pending.len() > MAX_PENDING_PATHS {
            let sequence =
                self.pending.drain().map(|(_, pending)| pending.sequence).min().unwrap_or(sequence);
            self.pending.insert(
                String::new(),
                PendingChange { kind: ChangeKind::Rules, sequence, changed_at },
            );
        }
    }

    /// Starts one pass for each kind of change that is ready, and one for each large file.
    fn start_passes(&mut self) {
        let is_in_batch_window = |pass: &RunningPass| {
            !pass.is_slow
                && pass.kind != ChangeKind::Rescan
                && pass.started_at.elapsed() < BATCH_WINDOW
        };
        if self.running.len() >= MAX_PASSES || self.running.values().any(is_in_batch_window) {
            return;
        }
        self.cooldowns.retain(|_, until| *until > Instant::now());
        let leased = self.context.walker.scheduler.leased_paths(self.context.folder.index_id);
        let large_passes =
            self.running.values().filter(|pass| pass.kind == ChangeKind::LargeFile).count();
        let mut free_large_slots = MAX_LARGE_PASSES.saturating_sub(large_passes);
        let mut batches: HashMap<(ChangeKind, usize), (Vec<String>, u64)> = HashMap::new();
        for (scope, pending) in std::mem::take(&mut self.pending) {
            let is_ready = match pending.kind {
                ChangeKind::Folder | ChangeKind::Rescan => true,
                ChangeKind::Rules => self.earlier_passes(&scope, &pending).next().is_none(),
                // A pass for a leased file would wait for the lease, and would delay the other
                // files of its batch.
                ChangeKind::File => !leased.iter().any(|path| is_within(path, &scope)),
                ChangeKind::LargeFile => {
                    let is_running =
                        self.running.values().any(|pass| pass.scopes.paths() == [&*scope]);
                    free_large_slots > 0 && !is_running && !self.cooldowns.contains_key(&scope)
                }
            };
            if !is_ready {
                self.pending.insert(scope, pending);
                continue;
            }
            // A directory that is moved in brings ignore files that an earlier pass has not seen,
            // so it gets a second pass once that one has ended.
            if pending.kind == ChangeKind::Folder
                && self.earlier_passes(&scope, &pending).next().is_some()
            {
                self.pending
                    .insert(scope.clone(), PendingChange { kind: ChangeKind::Rules, ..pending });
            }
            // The key of a large file includes its slot, which gives it a batch of its own.
            let mut slot = 0;
            if pending.kind == ChangeKind::LargeFile {
                slot = free_large_slots;
                free_large_slots -= 1;
            }
            let batch = batches.entry((pending.kind, slot));
            let (scopes, sequence) = batch.or_insert((Vec::new(), u64::MAX));
            scopes.push(scope);
            *sequence = pending.sequence.min(*sequence);
        }
        for ((kind, _), (scopes, sequence)) in batches {
            let scopes = Scopes::new(scopes);
            let id = self.tasks.spawn(update_index(Arc::clone(self.context), scopes.clone())).id();
            let is_slow = kind == ChangeKind::LargeFile;
            self.running.insert(
                id,
                RunningPass { scopes, kind, sequence, started_at: Instant::now(), is_slow },
            );
        }
    }

    fn rescan_if_due(&mut self) {
        let started_at = Instant::now();
        let is_covered = self.pending.contains_key("")
            || self.running.values().any(|pass| pass.scopes.is_whole());
        if is_covered || !self.watch.schedule().is_due(started_at) {
            return;
        }
        let scopes = Scopes::whole();
        let id = self.tasks.spawn(update_index(Arc::clone(self.context), scopes.clone())).id();
        // A rescan covers no known change, so it gets a sequence number that no request waits for.
        let rescan = RunningPass {
            scopes,
            kind: ChangeKind::Rescan,
            sequence: u64::MAX,
            started_at,
            is_slow: false,
        };
        self.running.insert(id, rescan);
    }

    /// Returns the running passes that overlap `scope` and started before its latest change.
    fn earlier_passes(
        &self,
        scope: &str,
        pending: &PendingChange,
    ) -> impl Iterator<Item = &RunningPass> {
        self.running.values().filter(move |pass| {
            pass.scopes.overlaps(scope) && pass.started_at <= pending.changed_at
        })
    }

    /// Records the end of a pass, and starts the cooldown of a large file.
    fn finish_pass(&mut self, id: Id, version: u64) {
        self.version = self.version.max(version);
        let Some(pass) = self.running.remove(&id) else { return };
        if pass.kind == ChangeKind::LargeFile {
            let until =
                Instant::now() + (pass.started_at.elapsed() * COOLDOWN_FACTOR).min(MAX_COOLDOWN);
            self.cooldowns.extend(pass.scopes.paths().iter().map(|path| (path.clone(), until)));
        }
    }

    /// Tells waiting requests how far the index has caught up with the changes.
    fn publish_sync_state(&self) {
        let pending = self.pending.iter().map(|(scope, pending)| {
            let is_blocked = pending.kind == ChangeKind::Rules
                && self.earlier_passes(scope, pending).any(|pass| pass.is_slow);
            (
                pending.sequence,
                pending.kind == ChangeKind::LargeFile || is_blocked,
                std::slice::from_ref(scope),
            )
        });
        let unfinished = pending.chain(
            self.running.values().map(|pass| (pass.sequence, pass.is_slow, pass.scopes.paths())),
        );
        let mut state = SyncState {
            done_before: self.last_sequence + 1,
            slow_paths: Vec::new(),
            version: self.version,
        };
        for (sequence, is_slow, paths) in unfinished {
            // The initial pass has the number 0. It is not reported as a slow change, because the
            // folder's run state already shows it.
            if is_slow && sequence > 0 {
                state.slow_paths.extend_from_slice(paths);
            }
            if !is_slow {
                state.done_before = state.done_before.min(sequence);
            }
        }
        self.inbox.sync_state.send_replace(state);
    }
}

/// Returns the part of the folder at `root` that lies within the absolute `path`, if any.
fn scope_of(root: &str, path: &Path) -> Option<String> {
    match path.strip_prefix(root) {
        Ok(inside) => Some(escape(inside.as_os_str())),
        Err(_) => Path::new(root).starts_with(path).then(String::new),
    }
}

/// Returns the scope that must be walked after a change at `path`, and the kind of the change.
fn classify(root: &str, path: String) -> (String, ChangeKind) {
    let name = file_name(&path);
    if path.is_empty() || is_rule_file(name) {
        return (
            path[..path.len() - name.len()].trim_end_matches('/').to_owned(),
            ChangeKind::Rules,
        );
    }
    match on_disk(root, &path).metadata() {
        Ok(metadata) if metadata.is_dir() => (path, ChangeKind::Folder),
        Ok(metadata) if metadata.len() > LARGE_FILE_BYTES => (path, ChangeKind::LargeFile),
        _ => (path, ChangeKind::File),
    }
}
