//! Computes and caches the field lengths that BM25 needs for mapped fields.
//!
//! tantivy records lengths only for the fields of its own schema, so they are computed from the
//! field's column, once for each segment.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;
use tantivy::fieldnorm::FieldNormReader;
use tantivy::index::SegmentId;
use xerj_mapping::{Field, FieldType};
use xerj_proto::fault::Result;

use crate::reader::scorers::Segment;
use crate::reader::{DocId, IndexReader};

/// The cache is global, because a segment outlives the readers that share it.
static CACHE: LazyLock<Mutex<LengthCache>> = LazyLock::new(Mutex::default);

/// The capacity of each of the cache's two generations. A text field takes one byte for each
/// document.
const GENERATION_BYTES: usize = 32 << 20;
const ENTRY_OVERHEAD_BYTES: usize = 256;

/// The length statistics of one field in one segment. As in Lucene, deleted documents count until a
/// merge removes them.
#[derive(Debug, Default)]
pub(crate) struct FieldLengths {
    /// The number of documents that have at least one term in the field.
    pub(crate) documents: u64,
    /// The total number of terms in those documents.
    pub(crate) terms: u64,
    /// Each document's length as a tantivy fieldnorm id. It is empty unless the field is text.
    pub(crate) norms: Vec<u8>,
}

/// A segment, the reader's fingerprint and the field's number.
type CacheKey = (SegmentId, u64, u32);

/// A cache with two generations. An entry is evicted if it is not used before `recent` has filled
/// up twice.
#[derive(Default)]
struct LengthCache {
    recent: HashMap<CacheKey, Arc<FieldLengths>>,
    older: HashMap<CacheKey, Arc<FieldLengths>>,
    recent_bytes: usize,
}

impl LengthCache {
    fn get(&mut self, key: CacheKey) -> Option<Arc<FieldLengths>> {
        if let Some(lengths) = self.older.remove(&key) {
            self.insert(key, lengths);
        }
        self.recent.get(&key).cloned()
    }

    fn insert(&mut self, key: CacheKey, lengths: Arc<FieldLengths>) {
        if self.recent_bytes > GENERATION_BYTES {
            *self = Self { older: std::mem::take(&mut self.recent), ..Self::default() };
        }
        self.recent_bytes += lengths.norms.len() + ENTRY_OVERHEAD_BYTES;
        self.recent.insert(key, lengths);
    }
}

impl IndexReader {
    /// Returns the length statistics of a mapped field. The files view does not use this, because
    /// tantivy keeps norms for its fields.
    pub(crate) fn lengths(&self, segment: u32, field: &Field) -> Result<Arc<FieldLengths>> {
        let key = (self.segment(segment).segment_id(), self.fingerprint(), field.number);
        if let Some(lengths) = CACHE.lock().get(key) {
            return Ok(lengths);
        }
        let lengths = Arc::new(self.compute_lengths(segment, field)?);
        CACHE.lock().insert(key, Arc::clone(&lengths));
        Ok(lengths)
    }

    fn compute_lengths(&self, segment: u32, field: &Field) -> Result<FieldLengths> {
        let mut lengths = FieldLengths::default();
        let docs = 0..self.max_doc(segment);
        // Other datasets store values in the same columns, so their rows must be skipped.
        let rows =
            self.is_dataset().then(|| Segment { reader: self, number: segment }.membership_test());
        let rows = rows.transpose()?;
        let is_own = |doc: &DocId| rows.as_ref().is_none_or(|rows| rows(*doc));
        let mut count = |terms: u64| {
            lengths.documents += u64::from(terms > 0);
            lengths.terms += terms;
        };
        match (&field.kind, self.numeric_column(segment, field)?) {
            (FieldType::Text(_), Some(column)) => {
                let tokens = docs.map(|doc| column.first(doc).filter(|_| is_own(&doc)));
                let tokens = tokens.map(|tokens| tokens.unwrap_or_default() as u32);
                let tokens = tokens.inspect(|tokens| count((*tokens).into()));
                lengths.norms = tokens.map(FieldNormReader::fieldnorm_to_id).collect();
            }
            (_, Some(booleans)) => {
                for doc in docs.filter(is_own) {
                    // Bit 0 records a `false`, and bit 1 records a `true`.
                    let seen =
                        booleans.values(doc).fold(0_u8, |seen, value| seen | 1 << (value & 1));
                    count(seen.count_ones().into());
                }
            }
            (_, None) => {
                if let Some(keywords) = self.string_column(segment, field)? {
                    docs.filter(is_own)
                        .for_each(|doc| count(keywords.ordinals(doc).count() as u64));
                }
            }
        }
        Ok(lengths)
    }
}
