//! One field's store of embeddings, and what each segment still owes it.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::{fs, mem};

use xerj_embedders::client::Embedder;
use xerj_format::meaning::{
    Granularity, Key, SegmentState, VectorField, {self},
};
use xerj_format::{FormatError, Snapshot};
use xerj_mapping::Mapping;
use xerj_vectors::{Shape, Similarity, VectorWriter};

use super::refusals::Refusals;
use crate::store::vectors::{compact_if_mostly_dead, is_worth_keeping_open, visit_all};

pub(super) enum Failure {
    /// With the cause and the cure. The store is as it was.
    Embedder(String),
    Storage(String),
}

pub(super) struct Store {
    pub(super) field: VectorField,
    granularity: Granularity,
    folder: PathBuf,
    /// `None` while it is closed, and until the first vector has told its dimensions.
    writer: Option<VectorWriter>,
    /// In the order of the commit that was last surveyed.
    segments: Vec<Segment>,
    /// No segment owes these.
    pub(super) refusals: Refusals,
}

struct Segment {
    state: SegmentState,
    /// Those of its live documents.
    keys: u64,
    /// For each key that the store lacked, its document; the next is the last.
    unread: Vec<u32>,
    /// What was read and is not embedded yet.
    texts: Vec<(Key, String)>,
}

impl Store {
    pub(super) fn new(index_folder: &Path, field: VectorField, embedder: &Embedder) -> Self {
        Self {
            field,
            granularity: Granularity::of(embedder.is_lexical()),
            folder: meaning::store_folder(index_folder, field, embedder.identity()),
            writer: None,
            segments: Vec::new(),
            refusals: Refusals::default(),
        }
    }

    pub(super) fn total(&self) -> u64 {
        self.segments.iter().map(|segment| segment.keys).sum()
    }

    pub(super) fn missing(&self) -> u64 {
        self.segments.iter().map(Segment::missing).sum()
    }

    pub(super) fn is_open(&self) -> bool {
        self.writer.is_some()
    }

    pub(super) fn close(&mut self) {
        self.writer = None;
    }

    /// After a failure of the disk, nothing that was known of the store holds.
    pub(super) fn abandon(&mut self) {
        (self.writer, self.segments) = (None, Vec::new());
    }

    /// Has the next survey find the refused texts missing.
    pub(super) fn forget_refusals(&mut self) {
        if !mem::take(&mut self.refusals).keys.is_empty() {
            self.segments.clear();
        }
    }

    /// Looks at the segments that are new, or have lost documents.
    pub(super) fn survey(&mut self, snapshot: &Snapshot) -> Result<(), Failure> {
        self.open()?;
        let by_state = |segment: Segment| (segment.state.clone(), segment);
        let mut known: HashMap<_, _> = self.segments.drain(..).map(by_state).collect();
        for (ordinal, state) in (0..).zip(snapshot.segment_states()) {
            if let Some(segment) = known.remove(&state) {
                self.segments.push(segment);
                continue;
            }
            let (mut keys, mut unread) = (0, Vec::new());
            snapshot.visit_keys(ordinal, self.field, self.granularity, &mut |doc, key| {
                keys += 1;
                unread.extend(is_owed(self.writer.as_ref(), &self.refusals, key).then_some(doc));
            })?;
            unread.reverse();
            self.segments.push(Segment { state, keys, unread, texts: Vec::new() });
        }
        Ok(())
    }

    /// Embeds at most `count` texts, and returns how many. The segment that owes least goes first,
    /// since it holds the latest writes.
    pub(super) fn fill(
        &mut self,
        snapshot: &Snapshot,
        mapping: Option<&Mapping>,
        embedder: &Embedder,
        count: usize,
    ) -> Result<usize, Failure> {
        let owing = (0..).zip(&mut self.segments).filter(|(_, segment)| segment.missing() > 0);
        let Some((ordinal, segment)) = owing.min_by_key(|(_, segment)| segment.missing()) else {
            return Ok(0);
        };
        if segment.texts.is_empty() {
            let docs = segment.take_documents(count);
            segment.texts = snapshot.texts_to_embed(ordinal, &docs, self.field, mapping)?;
        }
        let mut seen = HashSet::new();
        segment.texts.retain(|(key, _)| {
            is_owed(self.writer.as_ref(), &self.refusals, *key) && seen.insert(*key)
        });
        let batch = segment.texts.len().saturating_sub(count);
        let (keys, texts): (Vec<_>, Vec<_>) = segment.texts[batch..].iter().cloned().unzip();
        let outcomes = embedder.embed_passages(&texts);
        let outcomes = outcomes.map_err(|error| Failure::Embedder(error.to_string()))?;
        let mut vectors = Vec::with_capacity(keys.len());
        for ((key, text), outcome) in keys.iter().zip(&texts).zip(outcomes) {
            match outcome {
                Ok(vector) => vectors.push((*key, vector)),
                Err(answer) => self.refusals.add(*key, text, &answer),
            }
        }
        self.append(&vectors)?;

        let texts = &mut self.segments[ordinal as usize].texts;
        texts.truncate(batch);
        texts.shrink_to_fit();
        Ok(keys.len())
    }

    /// For when the store lacks nothing of `snapshot`.
    pub(super) fn finish(&mut self, snapshot: &Snapshot) -> Result<(), Failure> {
        if !self.refusals.keys.is_empty() {
            let mut held = Vec::new();
            visit_all(snapshot, self.field, self.granularity, |key| {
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

    fn append(&mut self, vectors: &[(Key, Vec<f32>)]) -> Result<(), Failure> {
        let Some((_, first)) = vectors.first() else { return Ok(()) };
        let writer = match self.writer.take() {
            Some(writer) => writer,
            None => {
                let (dimensions, similarity) = (first.len(), Similarity::Cosine);
                VectorWriter::create(
                    &self.folder,
                    Shape { dimensions, similarity, keeps_floats: false },
                )?
            }
        };
        let writer = self.writer.insert(writer);
        let appended = vectors.iter().try_for_each(|(key, v)| writer.append(*key, v));
        writer.publish()?;
        Ok(appended?)
    }

    /// A store that is damaged or gone is made again.
    fn open(&mut self) -> Result<(), Failure> {
        if self.writer.is_some() {
            return Ok(());
        }
        self.writer = match VectorWriter::open(&self.folder) {
            Err(error @ xerj_vectors::Error::Damaged(_)) => {
                tracing::warn!(%error, "making a store again");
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

impl Segment {
    fn missing(&self) -> u64 {
        (self.unread.len() + self.texts.len()) as u64
    }

    /// The next documents, which owe about `count` keys.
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

fn is_owed(writer: Option<&VectorWriter>, refusals: &Refusals, key: Key) -> bool {
    writer.is_none_or(|writer| writer.row_of(key).is_none()) && !refusals.keys.contains(&key)
}

impl From<FormatError> for Failure {
    fn from(error: FormatError) -> Self {
        Self::Storage(error.to_string())
    }
}

impl From<xerj_vectors::Error> for Failure {
    fn from(error: xerj_vectors::Error) -> Self {
        use xerj_vectors::Error::{Dimensions, NotFinite, UnfitDimensions};
        match error {
            Dimensions { .. } | UnfitDimensions(_) | NotFinite => Self::Embedder(format!(
                "the embedder's answer does not fit: {error}; if its model has changed, start the \
                 node with the new model's name, which makes all vectors again"
            )),
            _ => Self::Storage(error.to_string()),
        }
    }
}
