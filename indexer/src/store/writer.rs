//! tantivy's writer of one index. It costs threads and memory, so it is open only while in use.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, io};

use tantivy::IndexWriter;
use tantivy::indexer::{IndexWriterOptions, LogMergePolicy};
use tokio::sync::{Semaphore, SemaphorePermit};
use xerj_format::documents::{Document, Operation};
use xerj_format::{Result, directory};
use xerj_proto::durable::sync_folder;

use super::merging::ByBytes;

/// What an indexing thread gathers before it writes a segment. A commit must write all of it, so
/// this also bounds how long a saved file waits during a large run.
const THREAD_MEMORY_BYTES: usize = 44 << 20;

/// What the threads of a writer share when no saved file waits for it. Segments are then large
/// enough to need no merge, which is a seventh of the work.
const ROOMY_MEMORY_BYTES: usize = 480 << 20;

/// So that memory does not grow with the runs at once, one writer at a time has that much.
static ROOM: Semaphore = Semaphore::const_new(1);

/// Marks the folder of an index that is being deleted.
pub(crate) const DELETED_EXTENSION: &str = "deleted";

const MAX_THREADS: u32 = 6;

const CLOSE_WHEN_IDLE_FOR: Duration = Duration::from_secs(30);

/// Another run may be waiting for the room.
const GIVE_ROOM_UP_WHEN_IDLE_FOR: Duration = Duration::from_secs(2);

pub(super) struct Writer {
    folder: PathBuf,
    threads: u32,
    merges_by_bytes: bool,
    /// Counts from its next commit.
    pub(super) wants_room: bool,
    open: Option<Open>,
}

struct Open {
    tantivy: IndexWriter<Document>,
    opened_at: Instant,
    used_at: Instant,
    is_dirty: bool,
    /// The segments when readers were last told of a change.
    announced: HashSet<String>,
    room: Option<SemaphorePermit<'static>>,
}

impl Writer {
    pub(super) fn new(folder: PathBuf, cores: u32) -> Self {
        let threads = (cores / 2 + 1).min(MAX_THREADS);
        Self { folder, threads, merges_by_bytes: false, wants_room: false, open: None }
    }

    /// For documents of very different sizes.
    pub(super) fn merging_by_bytes(self) -> Self {
        Self { merges_by_bytes: true, ..self }
    }

    pub(super) fn folder(&self) -> &Path {
        &self.folder
    }

    pub(super) fn opened_at(&self) -> Option<Instant> {
        self.open.as_ref().map(|open| open.opened_at)
    }

    pub(super) fn has_room(&self) -> bool {
        self.open.as_ref().is_some_and(|open| open.room.is_some())
    }

    pub(super) fn is_dirty(&self) -> bool {
        self.open.as_ref().is_some_and(|open| open.is_dirty)
    }

    pub(super) fn run(&mut self, operations: Vec<Operation>) -> Result<()> {
        let open = self.open()?;
        open.is_dirty = true;
        open.tantivy.run(operations)?;
        Ok(())
    }

    /// Makes every change durable and visible.
    pub(super) fn commit(&mut self, payload: &str) -> Result<()> {
        let open = self.open()?;
        let mut commit = open.tantivy.prepare_commit()?;
        commit.set_payload(payload);
        commit.commit()?;
        open.is_dirty = false;
        open.announced = segments(open.tantivy.index())?;
        sync_folder(&self.folder)?;
        let would_change = match self.has_room() {
            true => !self.wants_room,
            false => self.wants_room && ROOM.available_permits() > 0,
        };
        if would_change && !self.is_merge_due()? {
            self.close()?;
        }
        Ok(())
    }

    /// A commit starts its merge a moment before [`Self::is_busy`] can see that.
    fn is_merge_due(&self) -> Result<bool> {
        let Some(Open { tantivy, .. }) = &self.open else { return Ok(false) };
        let segments = tantivy.index().searchable_segment_metas()?;
        Ok(!tantivy.get_merge_policy().compute_merge_candidates(&segments).is_empty())
    }

    /// Forgets every change since the last commit, and frees the disk of their files.
    pub(super) fn abandon(&mut self) {
        self.open = None;
        if let Err(error) = self.open() {
            tracing::warn!(%error, "cannot clear away unfinished segments");
        }
        self.open = None;
    }

    /// Closes a writer that has nothing left to do. Returns whether a merge has changed the
    /// index's files, which readers must hear of so that they let go of the old ones.
    pub(super) fn tidy(&mut self) -> Result<bool> {
        let Some(open) = &mut self.open else { return Ok(false) };
        let segments = segments(open.tantivy.index())?;
        let has_merged = segments != open.announced;
        let patience =
            open.room.as_ref().map_or(CLOSE_WHEN_IDLE_FOR, |_| GIVE_ROOM_UP_WHEN_IDLE_FOR);
        if has_merged {
            open.announced = segments;
        } else if open.used_at.elapsed() > patience {
            open.used_at = Instant::now();
            if !self.is_busy()? {
                self.open = None;
            }
        }
        Ok(has_merged)
    }

    /// Closes the writer unless it has changes or a long merge in hand. Returns what
    /// [`Self::tidy`] does.
    pub(super) fn close(&mut self) -> Result<bool> {
        if self.is_busy()? {
            return Ok(false);
        }
        let Some(Open { tantivy, announced, .. }) = self.open.take() else { return Ok(false) };
        let index = tantivy.index().clone();
        // An index that is closed after every commit must get its merges all the same.
        tantivy.wait_merging_threads()?;
        Ok(segments(&index)? != announced)
    }

    /// Whether it has changes or a merge in hand.
    pub(super) fn is_busy(&self) -> Result<bool> {
        let Some(open) = &self.open else { return Ok(false) };
        open.tantivy.garbage_collect_files().wait()?;
        let segments = segments(open.tantivy.index())?;
        // tantivy does not say whether it is merging, but a merge's first file gives it away.
        let is_merging = fs::read_dir(&self.folder)?.flatten().any(|file| {
            let name = file.file_name().to_string_lossy().into_owned();
            name.strip_suffix(".fieldnorm").is_some_and(|segment| !segments.contains(segment))
        });
        Ok(is_merging || open.is_dirty)
    }

    fn open(&mut self) -> Result<&mut Open> {
        let open = match self.open.take() {
            Some(open) => open,
            None => self.open_anew()?,
        };
        Ok(self.open.insert(Open { used_at: Instant::now(), ..open }))
    }

    fn open_anew(&self) -> Result<Open> {
        let room = self.wants_room.then(|| ROOM.try_acquire().ok()).flatten();
        let share = room.as_ref().map_or(0, |_| ROOMY_MEMORY_BYTES / self.threads as usize);
        let options = IndexWriterOptions::builder()
            .memory_budget_per_thread(share.max(THREAD_MEMORY_BYTES))
            .num_worker_threads(self.threads as usize)
            .num_merge_threads(self.threads.div_ceil(2) as usize)
            .build();
        let tantivy = directory::open_for_writing(&self.folder)?.writer_with_options(options)?;
        tantivy.set_merge_policy(match self.merges_by_bytes {
            true => Box::new(ByBytes { folder: self.folder.clone() }),
            false => Box::new(by_documents()),
        });
        // tantivy gives the first operation the stamp of the last commit. A merge would then take a
        // deletion for committed, and lose it for some segments. An empty batch uses that stamp up.
        tantivy.run([])?;
        // A crash leaves files whose names the next commit would want.
        tantivy.garbage_collect_files().wait()?;
        let (now, announced) = (Instant::now(), segments(tantivy.index())?);
        Ok(Open { tantivy, opened_at: now, used_at: now, is_dirty: false, announced, room })
    }
}

fn by_documents() -> LogMergePolicy {
    let mut policy = LogMergePolicy::default();
    // Each refresh makes a tiny segment, and those should merge with each other only.
    policy.set_min_layer_size(500);
    policy.set_del_docs_ratio_before_merge(0.3);
    policy
}

/// Makes an empty index in `folder`, which outlasts a power cut.
pub(super) fn create(folder: &Path, create_index: fn(&Path) -> Result<()>) -> Result<()> {
    fs::create_dir_all(folder)?;
    create_index(folder)?;
    sync_folder(folder)?;
    Ok(folder.parent().map_or(Ok(()), sync_folder)?)
}

/// Deletes an index. It is renamed first, so that no reader takes its missing files for damage.
pub(crate) fn delete(folder: &Path) -> io::Result<()> {
    let renamed = folder.with_extension(DELETED_EXTENSION);
    // A full disk may have no room for another name.
    fs::remove_dir_all(if fs::rename(folder, &renamed).is_ok() { &renamed } else { folder })
}

fn segments(index: &tantivy::Index) -> Result<HashSet<String>> {
    Ok(index.searchable_segment_ids()?.iter().map(|id| id.uuid_string()).collect())
}

#[cfg(test)]
mod tests {
    use tantivy::indexer::NoMergePolicy;
    use xerj_format::Snapshot;
    use xerj_format::documents::{clearing_term, operations};
    use xerj_format::schema::{
        Kind, {self},
    };
    use xerj_proto::{FileChange, Stamp};

    use super::*;

    #[test]
    fn the_room_is_given_up_at_a_commit_but_not_at_one_that_starts_a_merge() {
        let folder = tempfile::tempdir().unwrap();
        create(folder.path(), schema::create_index).unwrap();
        let mut writer = Writer::new(folder.path().to_owned(), 1).merging_by_bytes();
        let index = directory::open_for_writing(folder.path()).unwrap();
        for number in 0..8 {
            let (path, stamp) = (number.to_string(), Some(Stamp::default()));
            let change = FileChange { path, stamp, ..FileChange::default() };
            writer.wants_room = true;
            writer.run(operations(change, None).unwrap()).unwrap();
            writer.wants_room = false;
            writer.commit("").unwrap();
            assert!(number == 7 || !writer.has_room());
        }
        while segments(&index).unwrap().len() > 1 {
            assert!(writer.opened_at().is_some(), "the merge was thrown away");
            std::thread::yield_now();
        }
    }

    fn put(path: &str) -> Vec<Operation> {
        let change =
            FileChange { stamp: Some(Stamp::default()), ..FileChange::removal(path.into()) };
        [Operation::Delete(clearing_term(path))]
            .into_iter()
            .chain(operations(change, None).unwrap())
            .collect()
    }

    #[test]
    fn the_first_deletion_outlasts_a_merge_that_a_crash_left_undone() {
        let folder = tempfile::tempdir().unwrap();
        create(folder.path(), schema::create_index).unwrap();
        let index = directory::open_for_writing(folder.path()).unwrap();
        let mut crashed: IndexWriter<Document> =
            index.writer_with_num_threads(1, 20 << 20).unwrap();
        crashed.set_merge_policy(Box::new(NoMergePolicy));
        for segment in 0..9 {
            let files = (0..14 - segment).flat_map(|file| put(&format!("{segment}.{file}")));
            crashed.run(files.collect::<Vec<_>>()).unwrap();
            crashed.commit().unwrap();
        }
        crashed.delete_term(clearing_term("8.0"));
        crashed.commit().unwrap();
        drop(crashed);
        let count = || Snapshot::open(folder.path()).unwrap().count(Kind::Entry).unwrap();
        let before = count();

        let mut writer = Writer::new(folder.path().to_owned(), 1);
        writer.run(put("8.1")).unwrap();
        writer.commit("").unwrap();
        writer.open.take().unwrap().tantivy.wait_merging_threads().unwrap();
        assert_eq!(count(), before);
    }
}
