//! The vector store of one embedded field, and the vectors that it still lacks for each segment.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, mem};

use xerj_embedders::client::Embedder;
use xerj_format::embedding_keys::{
    self, EmbeddingKey, Granularity, SegmentState, VectorField, key_without_path,
};
use xerj_format::{FormatError, Snapshot};
use xerj_mapping::Mapping;
use xerj_vectors::{Similarity, StoreConfig, VectorReader, VectorWriter};

use super::refusals::Refusals;
use crate::store::vectors::{
    compact_if_mostly_dead, is_mostly_dead, is_worth_keeping_open, visit_all_keys,
};

pub(super) enum BackfillError {
    /// The embedder failed, and the store is unchanged. The message gives the cause and the remedy.
    Embedder(String),
    /// The index or the vector store could not be read or written.
    Storage(String),
}

pub(super) struct EmbeddingStore {
    pub(super) field: VectorField,
    granularity: Granularity,
    folder: PathBuf,
    /// The open store. It is `None` while the store is closed, and until the first vector has
    /// determined its dimensions.
    writer: Option<VectorWriter>,
    /// The backlog of each segment, in the order of the commit that was last scanned.
    segments: Vec<SegmentBacklog>,
    /// The texts that the embedder has refused, which do not count as missing.
    pub(super) refusals: Refusals,
    /// The store of the run's donor, from which missing vectors are copied.
    donor: Option<Arc<VectorReader>>,
    /// This store's own rows, while vectors are copied from their keys in format 2.
    own_rows: Option<Arc<VectorReader>>,
}

struct SegmentBacklog {
    state: SegmentState,
    /// The number of keys in the segment's live documents.
    keys: u64,
    /// The document of each key that the store lacked, in reverse order so that the next one is
    /// last.
    unread: Vec<u32>,
    /// The texts that have been read but not yet embedded.
    texts: Vec<(EmbeddingKey, String)>,
}

impl EmbeddingStore {
    pub(super) fn new(index_folder: &Path, field: VectorField, embedder: &Embedder) -> Self {
        Self {
            field,
            granularity: Granularity::of(embedder.is_lexical()),
            folder: embedding_keys::store_folder(index_folder, field, embedder.identity()),
            writer: None,
            segments: Vec::new(),
            refusals: Refusals::default(),
            donor: None,
            own_rows: None,
        }
    }

    pub(super) fn total(&self) -> u64 {
        self.segments.iter().map(|segment| segment.keys).sum()
    }

    pub(super) fn missing(&self) -> u64 {
        self.segments.iter().map(SegmentBacklog::missing).sum()
    }

    pub(super) fn exists(&self) -> bool {
        self.folder.exists()
    }

    pub(super) fn is_open(&self) -> bool {
        self.writer.is_some()
    }

    pub(super) fn close(&mut self) {
        self.writer = None;
        self.donor = None;
        self.own_rows = None;
    }

    /// Discards everything that is known about the store, which is unreliable after a disk failure.
    pub(super) fn abandon(&mut self) {
        self.close();
        self.segments = Vec::new();
    }

    /// Clears the refusals, so that the next scan finds their texts missing again.
    pub(super) fn forget_refusals(&mut self) {
        if !mem::take(&mut self.refusals).keys.is_empty() {
            self.segments.clear();
        }
    }

    /// Finds the missing vectors of each segment that is new or has lost documents since the last
    /// scan. Those that the store in the folder `donor` has are copied from there.
    pub(super) fn scan(
        &mut self,
        snapshot: &Snapshot,
        donor: Option<&Path>,
    ) -> Result<(), BackfillError> {
        self.open()?;
        if let Some(donor) = donor.filter(|_| self.donor.is_none()) {
            // Without the donor's store, the texts are simply embedded.
            self.donor = VectorReader::open_uncached(donor).ok().flatten();
        }
        let by_state = |segment: SegmentBacklog| (segment.state.clone(), segment);
        let mut known: HashMap<_, _> = self.segments.drain(..).map(by_state).collect();
        for (ordinal, state) in (0..).zip(snapshot.segment_states()) {
            if let Some(segment) = known.remove(&state) {
                self.segments.push(segment);
                continue;
            }
            let mut keys = 0;
            let mut unread = Vec::new();
            let mut copies = Vec::new();
            snapshot.visit_keys(ordinal, self.field, self.granularity, &mut |doc, key| {
                keys += 1;
                if is_missing(self.writer.as_ref(), &self.refusals, key) {
                    match self.donor.as_ref().and_then(|donor| donor.row_of(key)) {
                        Some(row) => copies.push((key, row)),
                        None => unread.push((doc, key)),
                    }
                }
            })?;
            if let Some(donor) = self.donor.clone() {
                self.append_copies(&donor, &copies)?;
            }
            self.copy_from_renamed_files(snapshot, &unread)?;
            unread.retain(|(_, key)| is_missing(self.writer.as_ref(), &self.refusals, *key));
            let unread = unread.into_iter().rev().map(|(doc, _)| doc).collect();
            self.segments.push(SegmentBacklog { state, keys, unread, texts: Vec::new() });
        }
        Ok(())
    }

    /// Embeds at most `count` texts, and returns how many it handled. The segment with the fewest
    /// missing vectors goes first, because it holds the latest writes.
    pub(super) fn fill(
        &mut self,
        snapshot: &Snapshot,
        mapping: Option<&Mapping>,
        embedder: &Embedder,
        count: usize,
    ) -> Result<usize, BackfillError> {
        let incomplete = (0..).zip(&mut self.segments).filter(|(_, segment)| segment.missing() > 0);
        let Some((ordinal, segment)) = incomplete.min_by_key(|(_, segment)| segment.missing())
        else {
            return Ok(0);
        };
        if segment.texts.is_empty() {
            let docs = segment.take_documents(count);
            segment.texts = snapshot.texts_to_embed(ordinal, &docs, self.field, mapping)?;
        }
        self.copy_from_format_2_keys(ordinal as usize)?;
        let segment = &mut self.segments[ordinal as usize];
        let mut seen = HashSet::new();
        segment.texts.retain(|(key, _)| {
            is_missing(self.writer.as_ref(), &self.refusals, *key) && seen.insert(*key)
        });
        let batch_start = segment.texts.len().saturating_sub(count);
        let (keys, texts): (Vec<_>, Vec<_>) = segment.texts[batch_start..].iter().cloned().unzip();
        let outcomes = embedder.embed_passages(&texts);
        let outcomes = outcomes.map_err(|error| BackfillError::Embedder(error.to_string()))?;
        let mut vectors = Vec::with_capacity(keys.len());
        for ((key, text), outcome) in keys.iter().zip(&texts).zip(outcomes) {
            match outcome {
                Ok(vector) => vectors.push((*key, vector)),
                Err(answer) => self.refusals.add(*key, text, &answer),
            }
        }
        self.append(&vectors)?;

        let texts = &mut self.segments[ordinal as usize].texts;
        texts.truncate(batch_start);
        texts.shrink_to_fit();
        Ok(keys.len())
    }

    /// Recounts the refusals and, if `may_compact`, compacts a store that needs it. The store must
    /// have no missing vectors for `snapshot`.
    pub(super) fn finish(
        &mut self,
        snapshot: &Snapshot,
        may_compact: bool,
    ) -> Result<(), BackfillError> {
        if !self.refusals.keys.is_empty() {
            let mut held = Vec::new();
            visit_all_keys(snapshot, self.field, self.granularity, |key| {
                held.extend(self.refusals.keys.get(&key));
            })?;
            self.refusals.keep_only(held);
        }
        let live_keys = self.total();
        self.donor = None;
        self.own_rows = None;
        if let Some(writer) = self.writer.as_mut().filter(|_| may_compact) {
            compact_if_mostly_dead(writer, live_keys, snapshot, self.field, self.granularity)?;
        }
        self.writer.take_if(|writer| !is_worth_keeping_open(writer));
        Ok(())
    }

    pub(super) fn needs_compaction(&self) -> bool {
        self.writer.as_ref().is_some_and(|writer| is_mostly_dead(writer, self.total()))
    }

    /// Copies the vectors of the missing passages that the store has under a path where they no
    /// longer are. A renamed file is therefore not embedded again.
    fn copy_from_renamed_files(
        &mut self,
        snapshot: &Snapshot,
        missing: &[(u32, EmbeddingKey)],
    ) -> Result<(), BackfillError> {
        let is_costly = self.granularity == Granularity::Passages && !missing.is_empty();
        let Some(writer) = self.writer.as_ref().filter(|_| is_costly) else { return Ok(()) };
        let wanted: HashSet<_> = missing.iter().map(|(_, key)| key_without_path(*key)).collect();
        let mut old_keys: HashSet<_> =
            writer.keys().filter(|key| wanted.contains(&key_without_path(*key))).collect();
        if !old_keys.is_empty() {
            visit_all_keys(snapshot, self.field, self.granularity, |live| {
                old_keys.remove(&live);
            })?;
        }
        if old_keys.is_empty() {
            return Ok(());
        }
        let Some(own_rows) = VectorReader::open_uncached(&self.folder)? else { return Ok(()) };
        let rows = old_keys
            .into_iter()
            .filter_map(|key| Some((key_without_path(key), own_rows.row_of(key)?)));
        let rows: HashMap<_, _> = rows.collect();
        let copies =
            missing.iter().filter_map(|(_, key)| Some((*key, *rows.get(&key_without_path(*key))?)));
        self.append_copies(&own_rows, &copies.collect::<Vec<_>>())
    }

    /// Copies the vectors that the store has for a segment's texts under their keys in format 2,
    /// which were the hashes of those texts. A migrated index therefore needs no embedding.
    fn copy_from_format_2_keys(&mut self, segment: usize) -> Result<(), BackfillError> {
        let Some(writer) = &self.writer else { return Ok(()) };
        let texts =
            self.segments[segment].texts.iter().filter(|(key, _)| writer.row_of(*key).is_none());
        let old_keys = texts.map(|(key, text)| (*key, embedding_keys::text_key(text)));
        let old_keys: Vec<_> =
            old_keys.filter(|(_, old_key)| writer.row_of(*old_key).is_some()).collect();
        if !old_keys.is_empty() && self.own_rows.is_none() {
            self.own_rows = VectorReader::open_uncached(&self.folder)?;
        }
        let Some(own_rows) = self.own_rows.clone() else { return Ok(()) };
        let copies = old_keys
            .into_iter()
            .filter_map(|(key, old_key)| Some((key, own_rows.row_of(old_key)?)));
        self.append_copies(&own_rows, &copies.collect::<Vec<_>>())
    }

    /// Appends rows of `source`, each given with its new key.
    fn append_copies(
        &mut self,
        source: &VectorReader,
        copies: &[(EmbeddingKey, u32)],
    ) -> Result<(), BackfillError> {
        if copies.is_empty() {
            return Ok(());
        }
        let writer = self.writer_for(source.dimensions())?;
        copies.iter().try_for_each(|(key, row)| writer.append_copy(*key, source, *row))?;
        Ok(writer.publish()?)
    }

    fn append(&mut self, vectors: &[(EmbeddingKey, Vec<f32>)]) -> Result<(), BackfillError> {
        let Some((_, first)) = vectors.first() else { return Ok(()) };
        let writer = self.writer_for(first.len())?;
        let appended = vectors.iter().try_for_each(|(key, vector)| writer.append(*key, vector));
        writer.publish()?;
        Ok(appended?)
    }

    /// Returns the open store, and creates it for vectors of this size if there is none.
    fn writer_for(&mut self, dimensions: usize) -> Result<&mut VectorWriter, BackfillError> {
        let config =
            StoreConfig { dimensions, similarity: Similarity::Cosine, keeps_floats: false };
        let writer =
            self.writer.take().map_or_else(|| VectorWriter::create(&self.folder, config), Ok)?;
        Ok(self.writer.insert(writer))
    }

    /// Opens the store if it exists. A store that is damaged or missing is rebuilt from scratch.
    fn open(&mut self) -> Result<(), BackfillError> {
        if self.writer.is_some() {
            return Ok(());
        }
        self.writer = match VectorWriter::open(&self.folder) {
            Err(error @ xerj_vectors::Error::Damaged(_)) => {
                tracing::warn!(%error, "rebuilding a vector store");
                fs::remove_dir_all(&self.folder).map_err(FormatError::from)?;
                None
            }
            opened => opened?,
        };
        if self.writer.is_none() {
            self.segments.clear();
        }
        Ok(())
    }
}

impl SegmentBacklog {
    fn missing(&self) -> u64 {
        (self.unread.len() + self.texts.len()) as u64
    }

    /// Takes the next unread documents, which together lack about `count` vectors.
    fn take_documents(&mut self, count: usize) -> Vec<u32> {
        let last = self.unread.get(self.unread.len().saturating_sub(count)).copied();
        let start = self.unread.partition_point(|doc| Some(*doc) > last);
        let mut docs =
            if start == 0 { mem::take(&mut self.unread) } else { self.unread.split_off(start) };
        docs.reverse();
        docs.dedup();
        docs
    }
}

fn is_missing(writer: Option<&VectorWriter>, refusals: &Refusals, key: EmbeddingKey) -> bool {
    writer.is_none_or(|writer| writer.row_of(key).is_none()) && !refusals.keys.contains(&key)
}

impl From<FormatError> for BackfillError {
    fn from(error: FormatError) -> Self {
        Self::Storage(error.to_string())
    }
}

impl From<xerj_vectors::Error> for BackfillError {
    fn from(error: xerj_vectors::Error) -> Self {
        use xerj_vectors::Error::{Dimensions, NotFinite, UnsupportedDimensions};
        match error {
            Dimensions { .. } | UnsupportedDimensions(_) | NotFinite => Self::Embedder(format!(
                "the embedder's answer does not fit: {error}; if its model has changed, start the \
                 node with the new model's name, which makes all vectors again"
            )),
            _ => Self::Storage(error.to_string()),
        }
    }
}
