//! Watches a folder for file system events, and puts the changed paths in its inbox.
//!
//! On Linux, each directory gets its own watch just before a walk lists it. No change can fall
//! between the two steps, and ignored directories cost nothing. On other systems, one recursive
//! watch covers the whole folder.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant, SystemTime};

use notify::{Config, ErrorKind, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::watch;
use xerj_git::DOT_GIT;
use xerj_proto::path::{escape, is_within, on_disk};
use xerj_proto::stamp::DATABASE_LOG_SUFFIX;
use xerj_proto::{Folder, failpoint, socket};

use crate::error::PassError;
use crate::file_system::unwatchable_file_system;
use crate::inbox::ChangeInbox;
use crate::rescan::RescanSchedule;
use crate::rules::ancestor_rule_files;
use crate::scopes::Scopes;
use crate::walk::{DirectoryId, root_directory_id};

const WATCHES_EACH_DIRECTORY: bool = cfg!(target_os = "linux");

/// The watcher of one folder. It falls back to polling if events are unavailable or unreliable.
pub(crate) struct FolderWatcher {
    handler: Arc<EventHandler>,
    /// The system's watches, or `None` once the system has refused one.
    watches: Mutex<Option<SystemWatches>>,
    /// The number of renewals that have begun.
    renewals: AtomicU64,
    /// The id of the directory that was at the root's path when the watch began.
    root_directory_id: Option<DirectoryId>,
    schedule: Mutex<RescanSchedule>,
    polling_reason: OnceLock<String>,
    /// A watched file in the node's data folder, which [`Self::flush_events`] touches. The lock is
    /// held until the event arrives, so that each caller waits for its own event.
    sentinel: tokio::sync::Mutex<Option<File>>,
}

struct SystemWatches {
    watcher: RecommendedWatcher,
    /// Each watched directory, with the number of the last renewal that visited it.
    folders: BTreeMap<String, u64>,
}

/// Turns events into changed paths. It runs on the thread of the `notify` watcher.
struct EventHandler {
    root: String,
    inbox: ChangeInbox,
    /// The files that no walk lists, such as the targets of links, with the paths that depend on
    /// each.
    dependents: Mutex<HashMap<PathBuf, BTreeSet<String>>>,
    sentinel: PathBuf,
    /// The number of events that have arrived for the sentinel file.
    sentinel_events: watch::Sender<u64>,
}

/// The update of the watches during one walk. Each directory that the walk visits is marked, and
/// the unmarked ones are unwatched at the end.
pub(crate) struct WatchRenewal<'a> {
    watch: &'a FolderWatcher,
    number: u64,
}

impl FolderWatcher {
    pub(crate) fn start(folder: &Folder) -> Self {
        let sentinel =
            Path::new(socket::SOCKET_DIRECTORY).join(format!("watch-{}", folder.index_id));
        let handler = Arc::new(EventHandler {
            root: folder.root.clone(),
            inbox: ChangeInbox::default(),
            dependents: Mutex::default(),
            sentinel: std::path::absolute(&sentinel).unwrap_or(sentinel),
            sentinel_events: watch::Sender::default(),
        });
        let mut watch = Self {
            handler,
            watches: Mutex::default(),
            renewals: AtomicU64::default(),
            root_directory_id: root_directory_id(&folder.root).ok(),
            schedule: Mutex::default(),
            polling_reason: OnceLock::new(),
            sentinel: tokio::sync::Mutex::default(),
        };
        watch.schedule().is_always_due = failpoint::is_set("always_rescan", &folder.root);
        if let Err(error) = watch.start_watcher() {
            watch.start_polling_after(&error);
        }
        for source in ancestor_rule_files(Path::new(&folder.root)) {
            watch.add_dependency(source.entry, &source.file);
        }
        watch
    }

    pub(crate) fn inbox(&self) -> &ChangeInbox {
        &self.handler.inbox
    }

    pub(crate) fn schedule(&self) -> MutexGuard<'_, RescanSchedule> {
        self.schedule.lock()
    }

    /// Returns the reason why the folder is polled, or `None` if events are enough.
    pub(crate) fn polling_reason(&self) -> Option<&str> {
        self.polling_reason.get().map(String::as_str)
    }

    /// Returns whether the root's path now leads to a different directory from the watched one. It
    /// fails if the path leads to no directory.
    pub(crate) fn is_root_replaced(&self) -> Result<bool, PassError> {
        Ok(Some(root_directory_id(&self.handler.root)?) != self.root_directory_id)
    }

    /// Makes sure that the changes made before this call are in the inbox, on behalf of a request.
    ///
    /// A polled folder may be too large to walk for each request. In that case this returns the
    /// time for which changes may have gone unseen.
    pub(crate) async fn collect_changes(&self) -> Option<Duration> {
        let now = Instant::now();
        let waits_for_rescan = self.schedule().record_request(now);
        let has_all_events = self.flush_events().await;
        if waits_for_rescan || (!has_all_events && self.polling_reason().is_none()) {
            self.inbox().add_root();
            return None;
        }
        let schedule = self.schedule();
        if schedule.is_due(now) {
            self.inbox().wake();
        }
        schedule.poll_age(now)
    }

    /// Waits until every event raised before this call is in the inbox. Returns false if that
    /// cannot be guaranteed.
    ///
    /// Events arrive in order, so this touches the sentinel file and waits for its event, which
    /// follows all earlier ones.
    async fn flush_events(&self) -> bool {
        let sentinel = self.sentinel.lock().await;
        let mut sentinel_events = self.handler.sentinel_events.subscribe();
        let has_watcher = self.watches.lock().is_some();
        let touch = |sentinel: &File| sentinel.set_modified(SystemTime::now()).is_ok();
        has_watcher
            && sentinel.as_ref().is_some_and(touch)
            && sentinel_events.changed().await.is_ok()
    }

    pub(crate) fn begin_renewal(&self) -> WatchRenewal<'_> {
        WatchRenewal { watch: self, number: self.renewals.fetch_add(1, Ordering::Relaxed) }
    }

    /// Makes a change to `file` count as a change to `path`.
    pub(crate) fn add_dependency(&self, path: &str, file: &Path) {
        let dependents = &self.handler.dependents;
        dependents.lock().entry(file.to_owned()).or_default().insert(path.to_owned());
        if let Some(folder) = file.parent() {
            self.add(folder, |_| {});
        }
    }

    fn start_watcher(&mut self) -> notify::Result<()> {
        let handler = Arc::clone(&self.handler);
        // Reads must not raise events, because the extractors read every file. Closing a file that
        // was open for writing must, because a write through a memory map raises no other event.
        let event_kinds = EventKindMask::CORE | EventKindMask::ACCESS_CLOSE;
        let config = Config::default().with_event_kinds(event_kinds);
        let mut watcher =
            RecommendedWatcher::new(move |event| handler.handle_event(event), config)?;
        if !WATCHES_EACH_DIRECTORY {
            watcher.watch(Path::new(&self.handler.root), RecursiveMode::Recursive)?;
        }
        // On a full disk the sentinel file cannot be created, and each request then costs a full
        // pass.
        if let Ok(sentinel) = File::create(&self.handler.sentinel) {
            watcher.watch(&self.handler.sentinel, RecursiveMode::NonRecursive)?;
            *self.sentinel.get_mut() = Some(sentinel);
        }
        *self.watches.get_mut() = Some(SystemWatches { watcher, folders: BTreeMap::new() });
        Ok(())
    }

    /// Watches a directory, and calls `on_success` if that works. A directory that is already
    /// watched is added again, because it may be a new one with the old name.
    fn add(&self, folder: &Path, on_success: impl FnOnce(&mut SystemWatches)) {
        let mut guard = self.watches.lock();
        let is_covered = !WATCHES_EACH_DIRECTORY && folder.starts_with(&self.handler.root);
        let Some(watches) = guard.as_mut().filter(|_| !is_covered) else { return };
        let watched = if failpoint::is_set("no_watches", &folder.to_string_lossy()) {
            Err(notify::Error::new(ErrorKind::MaxFilesWatch))
        } else {
            watches.watcher.watch(folder, RecursiveMode::NonRecursive)
        };
        match watched {
            Ok(()) => on_success(watches),
            Err(error) if matches!(error.kind, ErrorKind::MaxFilesWatch) => {
                // All watches are released, because polling does not need them and the user's other
                // programs do.
                *guard = None;
                self.start_polling_after(&error);
                // A request may be waiting for the sentinel file's event.
                self.handler.sentinel_events.send_modify(|count| *count += 1);
            }
            // The directory is gone or unreadable, which the walk is about to report.
            Err(_) => {}
        }
    }

    fn start_polling_after(&self, error: &notify::Error) {
        self.start_polling(&format!(
            "it cannot be watched: {error}; on Linux, raise fs.inotify.max_user_watches and \
             max_user_instances, and run again"
        ));
    }

    /// Switches the folder to polling, and logs the cause.
    fn start_polling(&self, cause: &str) {
        let root = &self.handler.root;
        let reason = format!("{root} is polled, so changes may show later, because {cause}");
        tracing::warn!("{}", self.polling_reason.get_or_init(|| reason));
        self.schedule().is_polled = true;
    }
}

impl WatchRenewal<'_> {
    /// Watches a directory, and marks it as visited by this renewal.
    pub(crate) fn keep_watching(&self, folder: &str) {
        let on_disk = on_disk(&self.watch.handler.root, folder);
        // The directory is still watched, because events report this machine's own changes at once.
        if self.watch.polling_reason().is_none()
            && let Some(file_system) = unwatchable_file_system(&on_disk)
        {
            let directory = on_disk.display();
            self.watch.start_polling(&format!(
                "{directory} is on {file_system}, which does not report every change"
            ));
        }
        self.watch.add(&on_disk, |watches| {
            let last_renewal = watches.folders.entry(folder.to_owned()).or_default();
            *last_renewal = self.number.max(*last_renewal);
        });
    }

    /// Removes the watches within `scopes` that this renewal did not visit.
    pub(crate) fn unwatch_unvisited(self, scopes: &Scopes) {
        let mut guard = self.watch.watches.lock();
        let Some(SystemWatches { watcher, folders }) = guard.as_mut() else { return };
        for scope in scopes.paths() {
            let within = scope.clone()..format!("{scope}{}", char::MAX);
            let is_unvisited = |folder: &String, renewal: &mut u64| {
                is_within(folder, scope) && *renewal < self.number
            };
            for (folder, _) in folders.extract_if(within, is_unvisited) {
                let _ = watcher.unwatch(&on_disk(&self.watch.handler.root, &folder));
            }
        }
    }
}

impl EventHandler {
    fn handle_event(&self, event: notify::Result<Event>) {
        let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
            // After an overflow anything may have changed, and the sentinel file's event may be
            // lost.
            self.inbox.add_root();
            return self.sentinel_events.send_modify(|count| *count += 1);
        };
        for path in event.paths {
            for dependent in self.dependents.lock().get(&path).into_iter().flatten() {
                self.inbox.add(dependent.clone());
            }
            if path == self.sentinel {
                self.sentinel_events.send_modify(|count| *count += 1);
            } else if let Ok(inside) = path.strip_prefix(&self.root)
                && !is_in_git_directory(inside)
            {
                let inside = escape(inside.as_os_str());
                let database = inside.strip_suffix(DATABASE_LOG_SUFFIX);
                if let Some(database) = database.filter(|database| !database.ends_with('/')) {
                    self.inbox.add(database.to_owned());
                }
                self.inbox.add(inside);
            }
        }
    }
}

/// Returns whether `path` is inside a `.git` directory. Git writes there constantly, and the few
/// files that matter are registered as dependencies.
fn is_in_git_directory(path: &Path) -> bool {
    path.parent().is_some_and(|parent| parent.iter().any(|name| name == DOT_GIT))
}
