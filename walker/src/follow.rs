//! Turns the changes of a watched folder into passes, several at a time, so that a saved file never
//! waits for slower work.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::task::{Id, JoinSet, block_in_place};
use tokio::time::sleep;
use xerj_proto::path::{escape, file_name, is_within, on_disk};

use crate::inbox::{Inbox, MAX_PATHS, Standing};
use crate::pass::Stop;
use crate::rules::{GIT_INDEX, is_rule_file};
use crate::scheduler::LARGE_FILE_BYTES;
use crate::scopes::Scopes;
use crate::site::Site;
use crate::watch::Watch;

/// Lets the events of one save arrive together.
const DEBOUNCE: Duration = Duration::from_millis(10);

/// A pass this young is probably about to end, so more changes gather behind it.
const YOUNG: Duration = Duration::from_millis(100);

const MAX_PASSES: usize = 16;
const MAX_LARGE_PASSES: usize = 4;

const BUSY_TICK: Duration = Duration::from_millis(25);
const IDLE_TICK: Duration = Duration::from_secs(2);

/// After a log that keeps growing was read, it rests this many times as long as that took.
const REST_FACTOR: u32 = 4;
const MAX_REST: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
enum Kind {
    /// Or a path at which there is nothing any more.
    File,
    LargeFile,
    Folder,
    /// A folder whose rules may have changed. Its pass waits for earlier ones, which may still be
    /// adding what is now left out.
    Rules,
    /// The whole folder, when no change is known. No request waits for this pass.
    Sweep,
}

struct Waiting {
    kind: Kind,
    /// The number of its first change, or a lower one.
    number: u64,
    changed_at: Instant,
}

struct Flight {
    scopes: Scopes,
    kind: Kind,
    number: u64,
    started_at: Instant,
    /// No one waits for it.
    is_slow: bool,
}

pub(crate) struct Follower<'a> {
    site: &'a Arc<Site>,
    watch: &'a Watch,
    inbox: &'a Inbox,
    /// The number of the last change that was taken from the inbox.
    taken: u64,
    version: u64,
    waiting: HashMap<String, Waiting>,
    flights: HashMap<Id, Flight>,
    passes: JoinSet<Result<u64, Stop>>,
    /// Until when a large file is left alone.
    resting: HashMap<String, Instant>,
}

impl<'a> Follower<'a> {
    pub(crate) fn new(site: &'a Arc<Site>, watch: &'a Watch) -> Self {
        let (waiting, flights, passes, resting) = Default::default();
        let inbox = watch.inbox();
        Self { site, watch, inbox, taken: 0, version: 0, waiting, flights, passes, resting }
    }

    /// Follows the folder until another one takes its place.
    ///
    /// `first` is the pass over the whole folder. It gives a version of the catalogue, as every
    /// pass does, and `is_a_run` if it may take long.
    pub(crate) async fn follow(
        mut self,
        first: impl Future<Output = Result<u64, Stop>> + Send + 'static,
        is_a_run: bool,
    ) -> Result<(), Stop> {
        let (scopes, started_at) = (Scopes::whole(), Instant::now());
        let flight = Flight { scopes, kind: Kind::Rules, number: 0, started_at, is_slow: is_a_run };
        self.flights.insert(self.passes.spawn(first).id(), flight);
        loop {
            self.publish();
            tokio::select! {
                () = self.inbox.filled() => sleep(DEBOUNCE).await,
                Some(ended) = self.passes.join_next_with_id() => {
                    let (id, outcome) = ended.map_err(|_| Stop::Superseded)?;
                    self.land(id, outcome?);
                }
                () = sleep(if self.waiting.is_empty() { IDLE_TICK } else { BUSY_TICK }) => {}
            }
            // No event tells of a rename further up, or of an unmount.
            if self.flights.is_empty() && block_in_place(|| self.watch.is_root_replaced())? {
                return Ok(());
            }
            block_in_place(|| self.take_changes());
            self.launch();
            self.sweep_if_due();
        }
    }

    fn take_changes(&mut self) {
        if self.site.git.have_user_files_changed() {
            self.inbox.add(String::new());
        }
        let (paths, last) = self.inbox.take();
        let number = std::mem::replace(&mut self.taken, last) + 1;
        let changed_at = Instant::now();
        let root = &self.site.folder.root;

        let (git_indices, paths): (Vec<_>, Vec<_>) =
            paths.into_iter().partition(|path| Path::new(path).ends_with(GIT_INDEX));
        if !git_indices.is_empty() {
            self.site.git.reload_indices();
        }
        let tracking_changes = self.site.git.take_changed_paths().into_iter();
        let rule_changes = tracking_changes.filter_map(|path| scope_of(root, &path));
        let changes = (paths.into_iter().map(|path| classify(root, path)))
            .chain(rule_changes.map(|scope| (scope, Kind::Rules)));
        for (scope, kind) in changes {
            let waiting = self.waiting.entry(scope).or_insert(Waiting { kind, number, changed_at });
            waiting.changed_at = changed_at;
            if waiting.kind != Kind::Rules {
                waiting.kind = kind;
            }
        }
        if self.waiting.len() > MAX_PATHS {
            let number =
                self.waiting.drain().map(|(_, waiting)| waiting.number).min().unwrap_or(number);
            self.waiting.insert(String::new(), Waiting { kind: Kind::Rules, number, changed_at });
        }
    }

    /// Starts one pass for each kind of change that is ready, and one for each large file.
    fn launch(&mut self) {
        let is_young = |flight: &Flight| {
            !flight.is_slow && flight.kind != Kind::Sweep && flight.started_at.elapsed() < YOUNG
        };
        if self.flights.len() >= MAX_PASSES || self.flights.values().any(is_young) {
            return;
        }
        self.resting.retain(|_, until| *until > Instant::now());
        let leased = self.site.walker.scheduler.leased_paths(self.site.folder.index_id);
        let large = self.flights.values().filter(|flight| flight.kind == Kind::LargeFile).count();
        let mut large_room = MAX_LARGE_PASSES.saturating_sub(large);
        let mut batches: HashMap<(Kind, usize), (Vec<String>, u64)> = HashMap::new();
        for (scope, waiting) in std::mem::take(&mut self.waiting) {
            let is_ready = match waiting.kind {
                Kind::Folder | Kind::Sweep => true,
                Kind::Rules => self.earlier_flights(&scope, &waiting).next().is_none(),
                // Its pass would wait for the lease, and the files beside it would wait too.
                Kind::File => !leased.iter().any(|path| is_within(path, &scope)),
                Kind::LargeFile => {
                    let is_under_way = self.flights.values().any(|f| f.scopes.paths() == [&*scope]);
                    large_room > 0 && !is_under_way && !self.resting.contains_key(&scope)
                }
            };
            if !is_ready {
                self.waiting.insert(scope, waiting);
                continue;
            }
            // A folder that is moved in brings its rules, which an earlier pass has not seen.
            if waiting.kind == Kind::Folder
                && self.earlier_flights(&scope, &waiting).next().is_some()
            {
                self.waiting.insert(scope.clone(), Waiting { kind: Kind::Rules, ..waiting });
            }
            let is_large = usize::from(waiting.kind == Kind::LargeFile);
            let batch = batches.entry((waiting.kind, is_large * large_room));
            large_room -= is_large;
            let (scopes, number) = batch.or_insert((Vec::new(), u64::MAX));
            scopes.push(scope);
            *number = waiting.number.min(*number);
        }
        for ((kind, _), (scopes, number)) in batches {
            let scopes = Scopes::new(scopes);
            let id = self.passes.spawn(Arc::clone(self.site).update(scopes.clone())).id();
            let is_slow = kind == Kind::LargeFile;
            self.flights
                .insert(id, Flight { scopes, kind, number, started_at: Instant::now(), is_slow });
        }
    }

    fn sweep_if_due(&mut self) {
        let started_at = Instant::now();
        let is_covered = self.waiting.contains_key("")
            || self.flights.values().any(|flight| flight.scopes.is_whole());
        if is_covered || !self.watch.schedule().is_due(started_at) {
            return;
        }
        let scopes = Scopes::whole();
        let id = self.passes.spawn(Arc::clone(self.site).update(scopes.clone())).id();
        // It stands for no change, so it has a number that no request waits for.
        let sweep =
            Flight { scopes, kind: Kind::Sweep, number: u64::MAX, started_at, is_slow: false };
        self.flights.insert(id, sweep);
    }

    fn earlier_flights(&self, scope: &str, waiting: &Waiting) -> impl Iterator<Item = &Flight> {
        self.flights.values().filter(move |flight| {
            flight.scopes.overlap(scope) && flight.started_at <= waiting.changed_at
        })
    }

    fn land(&mut self, id: Id, version: u64) {
        self.version = self.version.max(version);
        let Some(flight) = self.flights.remove(&id) else { return };
        if flight.kind == Kind::LargeFile {
            let until = Instant::now() + (flight.started_at.elapsed() * REST_FACTOR).min(MAX_REST);
            self.resting.extend(flight.scopes.paths().iter().map(|path| (path.clone(), until)));
        }
    }

    fn publish(&self) {
        let waiting = self.waiting.iter().map(|(scope, waiting)| {
            let is_held_up = waiting.kind == Kind::Rules
                && self.earlier_flights(scope, waiting).any(|f| f.is_slow);
            (waiting.number, waiting.kind == Kind::LargeFile || is_held_up)
        });
        let open =
            waiting.chain(self.flights.values().map(|flight| (flight.number, flight.is_slow)));
        let mut standing = Standing {
            done_before: self.taken + 1,
            has_slow_changes: false,
            version: self.version,
        };
        for (number, is_slow) in open {
            // The first pass has the number 0, and the state of its run speaks for it.
            standing.has_slow_changes |= is_slow && number > 0;
            if !is_slow {
                standing.done_before = standing.done_before.min(number);
            }
        }
        self.inbox.standing.send_replace(standing);
    }
}

/// The part of the folder that lies within an absolute path, if there is any.
fn scope_of(root: &str, path: &Path) -> Option<String> {
    match path.strip_prefix(root) {
        Ok(inside) => Some(escape(inside.as_os_str())),
        Err(_) => Path::new(root).starts_with(path).then(String::new),
    }
}

/// What a change at `path` calls for, and where.
fn classify(root: &str, path: String) -> (String, Kind) {
    let name = file_name(&path);
    if path.is_empty() || is_rule_file(name) {
        return (path[..path.len() - name.len()].trim_end_matches('/').to_owned(), Kind::Rules);
    }
    match on_disk(root, &path).metadata() {
        Ok(metadata) if metadata.is_dir() => (path, Kind::Folder),
        Ok(metadata) if metadata.len() > LARGE_FILE_BYTES => (path, Kind::LargeFile),
        _ => (path, Kind::File),
    }
}
