//! Hears of changes to a folder.
//!
//! On Linux each folder that a walk lists gets a watch of its own, before it is listed, so that no
//! change falls between the two and ignored folders cost nothing. Elsewhere one watch covers all.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use notify::{Config, ErrorKind, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;
use tokio::sync::watch;
use xerj_proto::path::{escape, is_within, on_disk};
use xerj_proto::stamp::DATABASE_LOG_SUFFIX;
use xerj_proto::{Folder, failpoint, socket};

use crate::inbox::Inbox;
use crate::rules::outer_rule_files;
use crate::scopes::Scopes;

const WATCHES_EACH_FOLDER: bool = cfg!(target_os = "linux");

pub(crate) struct Watch {
    listener: Arc<Listener>,
    /// Absent once the system has refused a watch.
    watches: Mutex<Option<Watches>>,
    sweeps: AtomicU64,
    refusal: OnceLock<String>,
    /// Held from touching the cookie until its event is heard, so that each has its own.
    cookie: tokio::sync::Mutex<Option<File>>,
}

struct Watches {
    watcher: RecommendedWatcher,
    /// Each watched folder, with the last sweep that met it.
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
pub(crate) struct Sweep<'a> {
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
        let (watches, sweeps, refusal, cookie) = Default::default();
        let mut watch = Self { listener, watches, sweeps, refusal, cookie };
        if let Err(error) = watch.start_watcher() {
            watch.refuse(&error);
        }
        for file in outer_rule_files(Path::new(&folder.root)) {
            watch.begin_sweep().depends("", &file);
        }
        watch
    }

    pub(crate) fn inbox(&self) -> &Inbox {
        &self.listener.inbox
    }

    /// Why the folder must be polled, if it must.
    pub(crate) fn refusal(&self) -> Option<&str> {
        self.refusal.get().map(String::as_str)
    }

    /// Returns when every change that was made before the call is in the inbox.
    ///
    /// Events come in order, so once the watcher has heard of a touch to a file of the node's own,
    /// it has heard of everything before.
    pub(crate) async fn flush(&self) {
        let cookie = self.cookie.lock().await;
        let mut heard = self.listener.cookies_heard.subscribe();
        match cookie.as_ref().filter(|_| self.refusal().is_none()) {
            Some(cookie) if cookie.set_modified(SystemTime::now()).is_ok() => {
                drop(heard.changed().await)
            }
            _ => self.inbox().add(String::new()),
        }
    }

    pub(crate) fn begin_sweep(&self) -> Sweep<'_> {
        Sweep { watch: self, number: self.sweeps.fetch_add(1, Ordering::Relaxed) }
    }

    fn start_watcher(&mut self) -> notify::Result<()> {
        let listener = Arc::clone(&self.listener);
        // Without the mask, the extractors' own reads would be events.
        let config = Config::default().with_event_kinds(EventKindMask::CORE);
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
                self.refuse(&error);
            }
            // It has gone or cannot be read, which the walk is about to find out.
            Err(_) => {}
        }
    }

    fn refuse(&self, error: &notify::Error) {
        let reason = format!(
            "{} is polled, so changes show later, because it cannot be watched: {error}; on Linux, \
             raise fs.inotify.max_user_watches and max_user_instances, and run again",
            self.listener.root
        );
        tracing::warn!("{}", self.refusal.get_or_init(|| reason));
    }
}

impl Sweep<'_> {
    pub(crate) fn keep_watching(&self, folder: &str) {
        self.watch.add(&on_disk(&self.watch.listener.root, folder), |watches| {
            let last_sweep = watches.folders.entry(folder.to_owned()).or_default();
            *last_sweep = self.number.max(*last_sweep);
        });
    }

    /// Has a change to `file` count as a change to `path`.
    pub(crate) fn depends(&self, path: &str, file: &Path) {
        let dependents = &self.watch.listener.dependents;
        dependents.lock().entry(file.to_owned()).or_default().insert(path.to_owned());
        file.parent().into_iter().for_each(|folder| self.watch.add(folder, |_| {}));
    }

    /// Ends the watches within `scopes` that this sweep did not keep.
    pub(crate) fn unwatch_the_rest(self, scopes: &Scopes) {
        let mut slot = self.watch.watches.lock();
        let Some(Watches { watcher, folders }) = slot.as_mut() else { return };
        for scope in scopes.paths() {
            let within = scope.clone()..format!("{scope}{}", char::MAX);
            let is_left =
                |folder: &String, sweep: &mut u64| is_within(folder, scope) && *sweep < self.number;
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
            } else if let Ok(inside) = path.strip_prefix(&self.root) {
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
