//! Hears of changes to a folder.
//!
//! On Linux each folder that a walk lists gets a watch of its own, before it is listed, so that no
//! change falls between the two and ignored folders cost nothing. Elsewhere one watch covers all.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use notify::{Config, ErrorKind, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;
use xerj_proto::failpoint;
use xerj_proto::path::{escape, is_within, on_disk};

use crate::lane::Lane;
use crate::rules::outer_rule_files;
use crate::walk::Scopes;

const WATCHES_EACH_FOLDER: bool = cfg!(target_os = "linux");

pub(crate) struct Watch {
    root: String,
    /// Absent once the system has refused a watch.
    watches: Mutex<Option<Watches>>,
    sweeps: AtomicU64,
    refusal: OnceLock<String>,
}

struct Watches {
    watcher: RecommendedWatcher,
    /// Each watched folder, with the last sweep that met it.
    folders: BTreeMap<String, u64>,
}

/// One walk's account of the folders that should be watched.
pub(crate) struct Sweep<'a> {
    watch: &'a Watch,
    number: u64,
}

impl Watch {
    /// Changed paths go to `changes`.
    pub(crate) fn start(root: &str, changes: Arc<Lane>) -> Self {
        let watch = Self {
            root: root.to_owned(),
            watches: Mutex::default(),
            sweeps: AtomicU64::new(0),
            refusal: OnceLock::new(),
        };
        match start_watcher(Path::new(root), changes) {
            Ok(watcher) => {
                *watch.watches.lock() = Some(Watches { watcher, folders: BTreeMap::new() })
            }
            Err(error) => watch.refuse(&error),
        }
        watch
    }

    /// Why the folder must be polled, if it must.
    pub(crate) fn refusal(&self) -> Option<&str> {
        self.refusal.get().map(String::as_str)
    }

    pub(crate) fn begin_sweep(&self) -> Sweep<'_> {
        Sweep { watch: self, number: self.sweeps.fetch_add(1, Ordering::Relaxed) }
    }

    fn refuse(&self, error: &notify::Error) {
        let reason = format!(
            "{} is polled, so changes show later, because it cannot be watched: {error}; on Linux, \
             raise fs.inotify.max_user_watches and max_user_instances, and run again",
            self.root
        );
        tracing::warn!("{}", self.refusal.get_or_init(|| reason));
    }
}

impl Sweep<'_> {
    pub(crate) fn keep_watching(&self, folder: &str) {
        let mut slot = self.watch.watches.lock();
        let Some(watches) = slot.as_mut().filter(|_| WATCHES_EACH_FOLDER) else { return };
        // Also for a folder that is known: it may be a new one under the old name.
        let watched = match failpoint::is_set("no_watches", folder) {
            true => Err(notify::Error::new(ErrorKind::MaxFilesWatch)),
            false => watches
                .watcher
                .watch(&on_disk(&self.watch.root, folder), RecursiveMode::NonRecursive),
        };
        match watched {
            Ok(()) => {
                let last_sweep = watches.folders.entry(folder.to_owned()).or_default();
                *last_sweep = self.number.max(*last_sweep);
            }
            Err(error) if matches!(error.kind, ErrorKind::MaxFilesWatch) => {
                // Polling needs none of them, and the user's other programs do.
                *slot = None;
                self.watch.refuse(&error);
            }
            // It has gone or cannot be read, which the walk is about to find out.
            Err(_) => {}
        }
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
                let _ = watcher.unwatch(&on_disk(&self.watch.root, &folder));
            }
        }
    }
}

fn start_watcher(root: &Path, changes: Arc<Lane>) -> notify::Result<RecommendedWatcher> {
    let rule_files = outer_rule_files(root);
    let listener = Listener { root: root.to_owned(), rule_files: rule_files.clone(), changes };
    // Without the mask, the extractors' own reads would be events.
    let config = Config::default().with_event_kinds(EventKindMask::CORE);
    let mut watcher = RecommendedWatcher::new(move |event| listener.hear(event), config)?;
    for folder in
        rule_files.iter().filter_map(|file| file.parent()).filter(|folder| folder.is_dir())
    {
        let _ = watcher.watch(folder, RecursiveMode::NonRecursive);
    }
    if !WATCHES_EACH_FOLDER {
        watcher.watch(root, RecursiveMode::Recursive)?;
    }
    Ok(watcher)
}

struct Listener {
    root: PathBuf,
    rule_files: Vec<PathBuf>,
    changes: Arc<Lane>,
}

impl Listener {
    /// After an overflow or an error anything may have changed.
    fn hear(&self, event: notify::Result<Event>) {
        let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
            return self.changes.add(String::new());
        };
        for path in event.paths {
            if self.rule_files.contains(&path) {
                self.changes.add(String::new());
            } else if let Ok(inside) = path.strip_prefix(&self.root) {
                self.changes.add(escape(inside.as_os_str()));
            }
        }
    }
}
