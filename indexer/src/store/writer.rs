//! Manages tantivy's writer for one mapped index. A writer costs threads and memory, so it is open
//! only while it is in use.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use tantivy::IndexWriter;
use tantivy::index::{SegmentComponent, SegmentId};
use tantivy::indexer::{IndexWriterOptions, LogMergePolicy};
use xerj_format::documents::{Document, Operation};
use xerj_format::{Result, directory};
use xerj_proto::durable::sync_directory;

/// The memory that an indexing thread fills before it writes a segment. A refresh must write all of
/// it, so this also bounds how long a refresh takes.
const THREAD_MEMORY_BYTES: usize = 44 << 20;

/// The maximum number of indexing threads, which bounds the memory of each index's writer.
const MAX_THREADS: u32 = 6;

const IDLE_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) struct LazyWriter {
    folder: PathBuf,
    threads: u32,
    open: Option<OpenWriter>,
}

struct OpenWriter {
    tantivy: IndexWriter<Document>,
    used_at: Instant,
    is_dirty: bool,
    /// The index's segments at the time when readers were last told of a change.
    announced_segments: HashSet<SegmentId>,
}

impl LazyWriter {
    pub(super) fn new(folder: PathBuf, cores: u32) -> Self {
        let threads = (cores / 2 + 1).min(MAX_THREADS);
        Self { folder, threads, open: None }
    }

    pub(super) fn is_open(&self) -> bool {
        self.open.is_some()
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
        open.announced_segments = segment_ids(open.tantivy.index())?;
        Ok(sync_directory(&self.folder)?)
    }

    /// Discards every change since the last commit, and deletes their files.
    pub(super) fn abandon(&mut self) {
        self.open = None;
        if let Err(error) = self.open() {
            tracing::warn!(%error, "cannot delete unfinished segments");
        }
        self.open = None;
    }

    /// Closes the writer if it has been idle for long enough. Returns whether a merge has changed
    /// the index's files, in which case readers must be told so that they close the old ones.
    pub(super) fn clean_up(&mut self) -> Result<bool> {
        let Some(open) = &mut self.open else { return Ok(false) };
        let segments = segment_ids(open.tantivy.index())?;
        let has_merged = segments != open.announced_segments;
        if has_merged {
            open.announced_segments = segments;
        } else if open.used_at.elapsed() > IDLE_TIMEOUT {
            open.used_at = Instant::now();
            if !self.is_busy()? {
                self.open = None;
            }
        }
        Ok(has_merged)
    }

    /// Closes the writer unless it has uncommitted changes or a long merge in progress. Returns
    /// whether a merge has changed the index's files.
    pub(super) fn close(&mut self) -> Result<bool> {
        if self.is_busy()? {
            return Ok(false);
        }
        let Some(OpenWriter { tantivy, announced_segments, .. }) = self.open.take() else {
            return Ok(false);
        };
        let index = tantivy.index().clone();
        // An index that is closed after every commit must still complete its merges.
        tantivy.wait_merging_threads()?;
        Ok(segment_ids(&index)? != announced_segments)
    }

    /// Returns whether the writer has uncommitted changes or a merge in progress.
    fn is_busy(&self) -> Result<bool> {
        let Some(open) = &self.open else { return Ok(false) };
        open.tantivy.garbage_collect_files().wait()?;
        // tantivy has no API that reports a merge in progress. But the first file that a merge
        // writes holds the field norms, and it belongs to none of the committed segments.
        let segments = open.tantivy.index().searchable_segment_metas()?.into_iter();
        let committed: HashSet<PathBuf> =
            segments.map(|segment| segment.relative_path(SegmentComponent::FieldNorms)).collect();
        let is_merging = fs::read_dir(&self.folder)?.flatten().any(|file| {
            let name = PathBuf::from(file.file_name());
            directory::is_component_file(&name, SegmentComponent::FieldNorms)
                && !committed.contains(&name)
        });
        Ok(is_merging || open.is_dirty)
    }

    fn open(&mut self) -> Result<&mut OpenWriter> {
        let open = match self.open.take() {
            Some(open) => open,
            None => self.open_writer()?,
        };
        Ok(self.open.insert(OpenWriter { used_at: Instant::now(), ..open }))
    }

    fn open_writer(&self) -> Result<OpenWriter> {
        let options = IndexWriterOptions::builder()
            .memory_budget_per_thread(THREAD_MEMORY_BYTES)
            .num_worker_threads(self.threads as usize)
            .num_merge_threads(self.threads.div_ceil(2) as usize)
            .build();
        let tantivy = directory::open_for_writing(&self.folder)?.writer_with_options(options)?;
        tantivy.set_merge_policy(Box::new(document_count_merge_policy()));
        // tantivy gives the first operation the opstamp of the last commit. A merge would then
        // treat a deletion as committed, and lose it for some segments. An empty batch uses that
        // opstamp up.
        tantivy.run([])?;
        // A crash can leave files behind whose names the next commit needs.
        tantivy.garbage_collect_files().wait()?;
        let announced_segments = segment_ids(tantivy.index())?;
        Ok(OpenWriter { tantivy, used_at: Instant::now(), is_dirty: false, announced_segments })
    }
}

fn document_count_merge_policy() -> LogMergePolicy {
    let mut policy = LogMergePolicy::default();
    // Each refresh makes a tiny segment, and those should merge with each other only.
    policy.set_min_layer_size(500);
    policy.set_del_docs_ratio_before_merge(0.3);
    policy
}

fn segment_ids(index: &tantivy::Index) -> Result<HashSet<SegmentId>> {
    Ok(index.searchable_segment_ids()?.into_iter().collect())
}

#[cfg(test)]
mod tests {
    use tantivy::indexer::NoMergePolicy;
    use xerj_format::Snapshot;
    use xerj_format::documents::{clearing_term, operations};
    use xerj_format::schema::{self, DocumentKind};
    use xerj_proto::{FileChange, Stamp};

    use super::super::index_folder::{create, has_stored_documents};
    use super::*;

    #[test]
    fn a_segment_file_outside_the_last_commit_counts_as_a_merge() {
        let folder = tempfile::tempdir().unwrap();
        create(folder.path(), schema::create_index).unwrap();
        assert!(!has_stored_documents(folder.path()).unwrap());
        let mut writer = LazyWriter::new(folder.path().to_owned(), 1);
        writer.run(put("a")).unwrap();
        writer.commit("").unwrap();
        assert!(has_stored_documents(folder.path()).unwrap());
        assert!(!writer.is_busy().unwrap());

        let merged = writer.open().unwrap().tantivy.new_segment();
        let _file = merged.open_write(SegmentComponent::FieldNorms).unwrap();
        assert!(writer.is_busy().unwrap());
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
        let count = || Snapshot::open(folder.path()).unwrap().count(DocumentKind::Entry).unwrap();
        let before = count();

        let mut writer = LazyWriter::new(folder.path().to_owned(), 1);
        writer.run(put("8.1")).unwrap();
        writer.commit("").unwrap();
        writer.open.take().unwrap().tantivy.wait_merging_threads().unwrap();
        assert_eq!(count(), before);
    }
}
