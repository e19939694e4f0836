//! What BM25 must know of a mapped field beside its terms. tantivy keeps this only for fields of
//! its schema, so it is worked out from the field's column, once for each segment.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;
use tantivy::fieldnorm::FieldNormReader;
use tantivy::index::SegmentId;
use xerj_mapping::{Field, FieldType};
use xerj_proto::fault::Result;

use crate::reader::scorers::Segment;
use crate::reader::{DocId, Reader};

/// Segments outlive the readers that share them, so the cache is the process's.
static CACHE: LazyLock<Mutex<Cache>> = LazyLock::new(Mutex::default);

/// Each half of the cache. A text field takes a byte for each document.
const GENERATION_BYTES: usize = 32 << 20;
const ENTRY_OVERHEAD_BYTES: usize = 256;

/// One field in one segment. Deleted documents count until they are merged away, as in Lucene.
#[derive(Debug, Default)]
pub(crate) struct Lengths {
    /// How many documents have a term in it.
    pub(crate) documents: u64,
    /// How many terms they have in all.
    pub(crate) terms: u64,
    /// For text, each document's length as one of tantivy's norm ids. Otherwise empty.
    pub(crate) norms: Vec<u8>,
}

/// With the reader's fingerprint and the field's number.
type Key = (SegmentId, u64, u32);

/// What is not used again before `recent` fills up twice is dropped.
#[derive(Default)]
struct Cache {
    recent: HashMap<Key, Arc<Lengths>>,
    older: HashMap<Key, Arc<Lengths>>,
    recent_bytes: usize,
}

impl Cache {
    fn get(&mut self, key: Key) -> Option<Arc<Lengths>> {
        if let Some(lengths) = self.older.remove(&key) {
            self.insert(key, lengths);
        }
        self.recent.get(&key).cloned()
    }

    fn insert(&mut self, key: Key, lengths: Arc<Lengths>) {
        if self.recent_bytes > GENERATION_BYTES {
            *self = Self { older: std::mem::take(&mut self.recent), ..Self::default() };
        }
        self.recent_bytes += lengths.norms.len() + ENTRY_OVERHEAD_BYTES;
        self.recent.insert(key, lengths);
    }
}

impl Reader {
    /// Not for the view of files, whose fields have tantivy's own norms.
    pub(crate) fn lengths(&self, segment: u32, field: &Field) -> Result<Arc<Lengths>> {
        let key = (self.segment(segment).segment_id(), self.fingerprint(), field.number);
        if let Some(lengths) = CACHE.lock().get(key) {
            return Ok(lengths);
        }
        let lengths = Arc::new(self.measure(segment, field)?);
        CACHE.lock().insert(key, Arc::clone(&lengths));
        Ok(lengths)
    }

    fn measure(&self, segment: u32, field: &Field) -> Result<Lengths> {
        let mut lengths = Lengths::default();
        let docs = 0..self.max_doc(segment);
        // Other datasets have values in the same columns.
        let rows = self.is_dataset().then(|| Segment { reader: self, number: segment }.members());
        let rows = rows.transpose()?;
        let is_own = |doc: &DocId| rows.as_ref().is_none_or(|rows| rows(*doc));
        let mut count = |terms: u64| {
            lengths.documents += u64::from(terms > 0);
            lengths.terms += terms;
        };
        match (&field.kind, self.numbers(segment, field)?) {
            (FieldType::Text(_), Some(column)) => {
                let tokens = docs.map(|doc| column.first(doc).filter(|_| is_own(&doc)));
                let tokens = tokens.map(|tokens| tokens.unwrap_or_default() as u32);
                let tokens = tokens.inspect(|tokens| count((*tokens).into()));
                lengths.norms = tokens.map(FieldNormReader::fieldnorm_to_id).collect();
            }
            (_, Some(booleans)) => {
                let distinct = |doc| booleans.values(doc).fold(0_u8, |seen, v| seen | 1 << (v & 1));
                docs.filter(is_own).for_each(|doc| count(distinct(doc).count_ones().into()));
            }
            (_, None) => {
                if let Some(keywords) = self.strings(segment, field)? {
                    docs.filter(is_own)
                        .for_each(|doc| count(keywords.ordinals(doc).count() as u64));
                }
            }
        }
        Ok(lengths)
    }
}
