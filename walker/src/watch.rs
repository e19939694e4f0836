//! Hears of changes to a folder.
//!
//! On Linux each folder that a walk lists gets a watch of its own, before it is listed, so that no
//! change falls between the two and ignored folders cost nothing. Elsewhere one watch covers all.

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

use crate::file_system::lacking_events;
use crate::inbox::Inbox;
use crate::pass::Stop;
use crate::rules::sources_above;
use crate::scopes::Scopes;
use crate::sweeps::SweepSchedule;
use crate::walk::{Identity, root_identity};

const WATCHES_EACH_FOLDER: bool = cfg!(target_os = "linux");

pub(crate) struct Watch {
    listener: Arc<Listener>,
    /// Absent once the system has refused a watch.
    watches: Mutex<Option<Watches>>,
    renewals: AtomicU64,
    /// The folder that stood at the root when the watch began.
    root_identity: Option<Identity>,
    schedule: Mutex<SweepSchedule>,
    polling_reason: OnceLock<String>,
    /// Held from touching the cookie until its event is heard, so that each has its own.
    cookie: tokio::sync::Mutex<Option<File>>,
}

struct Watches {
    watcher: RecommendedWatcher,
    /// Each watched folder, with the last renewal that met it.
    folders: BTreeMap<String, u64>,
}

/// Sorts the events, on the watcher's own thread.
struct Listener {
    root: String,
    inbox: Inbox,
    /// Files that no walk lists, such as the targets of links, with the paths that depend on each.
    dependents: Mutex<HashMap<PathBuf, BTreeSet<String>>>,
    cookie: PathBuf,
    cookies_heard: watch::Sender<u64>,
}

/// One walk's account of what should be watched.
pub(crate) struct Renewal<'a> {
    watch: &'a Watch,
    number: u64,
}

impl Watch {
    pub(crate) fn start(folder: &Folder) -> Self {
        let cookie = Path::new(socket::FOLDER).join(format!("watch-{}", folder.index_id));
        let listener = Arc::new(Listener {
            root: folder.root.clone(),
            inbox: Inbox::default(),
            dependents: Mutex::default(),
            cookie: std::path::absolute(&cookie).unwrap_or(cookie),
            cookies_heard: watch::Sender::default(),
        });
        let mut watch = Self {
            listener,
            watches: Mutex::default(),
            renewals: AtomicU64::default(),
            root_identity: root_identity(&folder.root).ok(),
            schedule: Mutex::default(),
            polling_reason: OnceLock::new(),
            cookie: tokio::sync::Mutex::default(),
        };
        watch.schedule().is_hurried = failpoint::is_set("hurried_sweeps", &folder.root);
        if let Err(error) = watch.start_watcher() {
            watch.poll_after(&error);
        }
        for source in sources_above(Path::new(&folder.root)) {
            watch.add_dependency(source.entry, &source.file);
        }
        watch
    }

    pub(crate) fn inbox(&self) -> &Inbox {
        &self.listener.inbox
    }

    pub(crate) fn schedule(&self) -> MutexGuard<'_, SweepSchedule> {
        self.schedule.lock()
    }

    /// Why the folder must be polled, if it must.
    pub(crate) fn polling_reason(&self) -> Option<&str> {
        self.polling_reason.get().map(String::as_str)
    }

    /// Whether the root's path leads to another folder than the one that is watched. It fails if
    /// the path leads to none.
    pub(crate) fn is_root_replaced(&self) -> Result<bool, Stop> {
        Ok(Some(root_identity(&self.listener.root)?) != self.root_identity)
    }

    /// Puts the changes that were made before the call in the inbox, on behalf of a request.
    ///
    /// A polled folder may be too large to walk for each request. The result is then the time for
    /// which changes may have gone unseen.
    pub(crate) async fn collect_changes(&self) -> Option<Duration> {
        let now = Instant::now();
        let waits_for_sweep = self.schedule().record_use(now);
        let has_all_events = self.flush_events().await;
        if waits_for_sweep || (!has_all_events && self.polling_reason().is_none()) {
            self.inbox().add(String::new());
            return None;
        }
        let schedule = self.schedule();
        if schedule.is_due(now) {
            self.inbox().wake();
        }
        schedule.poll_age(now)
    }

    /// Waits until every event that was raised before the call is in the inbox, if it can.
    ///
    /// Events come in order, so once the watcher has heard of a touch to a file of the node's own,
    /// it has heard of everything before.
    async fn flush_events(&self) -> bool {
        let cookie = self.cookie.lock().await;
        let mut heard = self.listener.cookies_heard.subscribe();
        let has_watcher = self.watches.lock().is_some();
        let touch = |cookie: &File| cookie.set_modified(SystemTime::now()).is_ok();
        has_watcher && cookie.as_ref().is_some_and(touch) && heard.changed().await.is_ok()
    }

    pub(crate) fn begin_renewal(&self) -> Renewal<'_> {
        Renewal { watch: self, number: self.renewals.fetch_add(1, Ordering::Relaxed) }
    }

    /// Has a change to `file` count as a change to `path`.
    pub(crate) fn add_dependency(&self, path: &str, file: &Path) {
        let dependents = &self.listener.dependents;
        dependents.lock().entry(file.to_owned()).or_default().insert(path.to_owned());
        if let Some(folder) = file.parent() {
            self.add(folder, |_| {});
        }
    }

    fn start_watcher(&mut self) -> notify::Result<()> {
        let listener = Arc::clone(&self.listener);
        // The extractors' own reads must not be events. The close of a file that was open for
        // writing is one, because a write through a memory map raises no other.
        let event_kinds = EventKindMask::CORE | EventKindMask::ACCESS_CLOSE;
        let config = Config::default().with_event_kinds(event_kinds);
        let mut watcher = RecommendedWatcher::new(move |event| listener.hear(event), config)?;
        if !WATCHES_EACH_FOLDER {
            watcher.watch(Path::new(&self.listener.root), RecursiveMode::Recursive)?;
        }
        // On a full disk there is no cookie, and a flush costs a pass.
        if let Ok(cookie) = File::create(&self.listener.cookie) {
            watcher.watch(&self.listener.cookie, RecursiveMode::NonRecursive)?;
            *self.cookie.get_mut() = Some(cookie);
        }
        *self.watches.get_mut() = Some(Watches { watcher, folders: BTreeMap::new() });
        Ok(())
    }

    /// Also for a folder that is watched already: it may be a new one under the old name.
    fn add(&self, folder: &Path, then: impl FnOnce(&mut Watches)) {
        let mut slot = self.watches.lock();
        let is_covered = !WATCHES_EACH_FOLDER && folder.starts_with(&self.listener.root);
        let Some(watches) = slot.as_mut().filter(|_| !is_covered) else { return };
        let watched = if failpoint::is_set("no_watches", &folder.to_string_lossy()) {
            Err(notify::Error::new(ErrorKind::MaxFilesWatch))
        } else {
            watches.watcher.watch(folder, RecursiveMode::NonRecursive)
        };
        match watched {
            Ok(()) => then(watches),
            Err(error) if matches!(error.kind, ErrorKind::MaxFilesWatch) => {
                // Polling needs none of them, and the user's other programs do.
                *slot = None;
                self.poll_after(&error);
                // A request may be waiting for the event of its cookie.
                self.listener.cookies_heard.send_modify(|count| *count += 1);
            }
            // It has gone or cannot be read, which the walk is about to find out.
            Err(_) => {}
        }
    }

    fn poll_after(&self, error: &notify::Error) {
        self.poll(&format!(
            "it cannot be watched: {error}; on Linux, raise fs.inotify.max_user_watches and \
             max_user_instances, and run again"
        ));
    }

    fn poll(&self, cause: &str) {
        let root = &self.listener.root;
        let reason = format!("{root} is polled, so changes may show later, because {cause}");
        tracing::warn!("{}", self.polling_reason.get_or_init(|| reason));
        self.schedule().is_polled = true;
    }
}

impl Renewal<'_> {
    pub(crate) fn keep_watching(&self, folder: &str) {
        let on_disk = on_disk(&self.watch.listener.root, folder);
        // The watch is kept all the same, since it tells of this machine's changes at once.
        if self.watch.polling_reason().is_none()
            && let Some(file_system) = lacking_events(&on_disk)
        {
            let place = on_disk.display();
            self.watch
                .poll(&format!("{place} is on {file_system}, which does not report every change"));
        }
        self.watch.add(&on_disk, |watches| {
            let last_renewal = watches.folders.entry(folder.to_owned()).or_default();
            *last_renewal = self.number.max(*last_renewal);
        });
    }

    /// Ends the watches within `scopes` that this renewal did not keep.
    pub(crate) fn unwatch_the_rest(self, scopes: &Scopes) {
        let mut slot = self.watch.watches.lock();
        let Some(Watches { watcher, folders }) = slot.as_mut() else { return };
        for scope in scopes.paths() {
            let within = scope.clone()..format!("{scope}{}", char::MAX);
            let is_left = |folder: &String, renewal: &mut u64| {
                is_within(folder, scope) && *renewal < self.number
            };
            for (folder, _) in folders.extract_if(within, is_left) {
                let _ = watcher.unwatch(&on_disk(&self.watch.listener.root, &folder));
            }
        }
    }
}

impl Listener {
    fn hear(&self, event: notify::Result<Event>) {
        let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
            // After an overflow anything may have changed, and the cookie's event may be lost.
            self.inbox.add(String::new());
            return self.cookies_heard.send_modify(|count| *count += 1);
        };
        for path in event.paths {
            for dependent in self.dependents.lock().get(&path).into_iter().flatten() {
                self.inbox.add(dependent.clone());
            }
            if path == self.cookie {
                self.cookies_heard.send_modify(|count| *count += 1);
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

/// Git writes there all the time, and the few files that matter have dependents.
fn is_in_git_directory(path: &Path) -> bool {
    path.parent().is_some_and(|parent| parent.iter().any(|name| name == DOT_GIT))
}
