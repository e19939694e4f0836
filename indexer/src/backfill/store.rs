//! The vector store of one embedded field, and the vectors that it still lacks for each segment.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::{fs, mem};

use xerj_embedders::client::Embedder;
use xerj_format::embedding_keys::{self, EmbeddingKey, Granularity, SegmentState, VectorField};
use xerj_format::{FormatError, Snapshot};
use xerj_mapping::Mapping;
use xerj_vectors::{Similarity, StoreConfig, VectorWriter};

use super::refusals::Refusals;
use crate::store::vectors::{compact_if_mostly_dead, is_worth_keeping_open, visit_all_keys};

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
        }
    }

    pub(super) fn total(&self) -> u64 {
        self.segments.iter().map(|segment| segment.keys).sum()
    }

    pub(super) fn missing(&self) -> u64 {
        self.segments.iter().map(SegmentBacklog::missing).sum()
    }

    pub(super) fn is_open(&self) -> bool {
        self.writer.is_some()
    }

    pub(super) fn close(&mut self) {
        self.writer = None;
    }

    /// Discards everything that is known about the store, which is unreliable after a disk failure.
    pub(super) fn abandon(&mut self) {
        self.writer = None;
        self.segments = Vec::new();
    }

    /// Clears the refusals, so that the next scan finds their texts missing again.
    pub(super) fn forget_refusals(&mut self) {
        if !mem::take(&mut self.refusals).keys.is_empty() {
            self.segments.clear();
        }
    }

    /// Finds the missing vectors of each segment that is new or has lost documents since the last
    /// scan.
    pub(super) fn scan(&mut self, snapshot: &Snapshot) -> Result<(), BackfillError> {
        self.open()?;
        let by_state = |segment: SegmentBacklog| (segment.state.clone(), segment);
        let mut known: HashMap<_, _> = self.segments.drain(..).map(by_state).collect();
        for (ordinal, state) in (0..).zip(snapshot.segment_states()) {
            if let Some(segment) = known.remove(&state) {
                self.segments.push(segment);
                continue;
            }
            let mut keys = 0;
            let mut unread = Vec::new();
            snapshot.visit_keys(ordinal, self.field, self.granularity, &mut |doc, key| {
                keys += 1;
                unread.extend(is_missing(self.writer.as_ref(), &self.refusals, key).then_some(doc));
            })?;
            unread.reverse();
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

    /// Recounts the refusals and compacts the store if needed. The store must have no missing
    /// vectors for `snapshot`.
    pub(super) fn finish(&mut self, snapshot: &Snapshot) -> Result<(), BackfillError> {
        if !self.refusals.keys.is_empty() {
            let mut held = Vec::new();
            visit_all_keys(snapshot, self.field, self.granularity, |key| {
                held.extend(self.refusals.keys.get(&key));
            })?;
            self.refusals.keep_only(held);
        }
        let live_keys = self.total();
        if let Some(writer) = &mut self.writer {
            compact_if_mostly_dead(writer, live_keys, snapshot, self.field, self.granularity)?;
        }
        self.writer.take_if(|writer| !is_worth_keeping_open(writer));
        Ok(())
    }

    fn append(&mut self, vectors: &[(EmbeddingKey, Vec<f32>)]) -> Result<(), BackfillError> {
        let Some((_, first)) = vectors.first() else { return Ok(()) };
        let writer = match self.writer.take() {
            Some(writer) => writer,
            None => {
                let shape = StoreConfig {
                    dimensions: first.len(),
                    similarity: Similarity::Cosine,
                    keeps_floats: false,
                };
                VectorWriter::create(&self.folder, shape)?
            }
        };
        let writer = self.writer.insert(writer);
        let appended = vectors.iter().try_for_each(|(key, vector)| writer.append(*key, vector));
        writer.publish()?;
        Ok(appended?)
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
