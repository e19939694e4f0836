//! BM25 as Lucene computes it: without the factor k1 + 1, and from lengths of one byte.

use std::sync::Arc;

use tantivy::fieldnorm::FieldNormReader;
use xerj_mapping::FieldType;
use xerj_proto::fault::{Fault, Result};

use super::Segment;
use crate::reader::DocId;
use crate::reader::lengths::Lengths;
use crate::reader::terms::{Statistics, TermField};

/// How soon repeats of a term stop counting.
pub(crate) const K1: f32 = 1.2;
/// How much a field's length counts.
pub(crate) const B: f32 = 0.75;

/// The scores of one term or phrase in one segment.
pub(crate) struct Bm25 {
    weight: f32,
    norms: Norms,
    /// What one occurrence is worth, by the byte of the field's length.
    worth: Box<[f32; 256]>,
}

enum Norms {
    Mapped(Arc<Lengths>),
    OfSchema(FieldNormReader),
    /// Every value has the length 1.
    None,
}

impl Bm25 {
    pub(crate) fn new(
        segment: Segment<'_>,
        terms: &TermField,
        statistics: &Statistics,
        boost: f32,
    ) -> Result<Self> {
        let norms = match &terms.field.kind {
            FieldType::Text(_) if segment.reader.is_files() => {
                let norms = segment.tantivy().get_fieldnorms_reader(terms.holder);
                Norms::OfSchema(norms.map_err(Fault::unreadable)?)
            }
            FieldType::Text(options) if options.norms => {
                Norms::Mapped(segment.reader.lengths(segment.number, &terms.field)?)
            }
            _ => Norms::None,
        };
        let average = statistics.average_length();
        let worth = Box::new(std::array::from_fn(|norm| {
            let length = FieldNormReader::id_to_fieldnorm(norm as u8) as f32;
            1.0 / (K1 * ((1.0 - B) + B * length / average))
        }));
        Ok(Self { weight: boost * statistics.idf(), norms, worth })
    }

    #[inline]
    fn norm(&self, doc: DocId) -> u8 {
        match &self.norms {
            Norms::Mapped(lengths) => lengths.norms.get(doc as usize).copied().unwrap_or(1),
            Norms::OfSchema(norms) => norms.fieldnorm_id(doc),
            Norms::None => 1,
        }
    }

    /// What any number of occurrences stays below.
    pub(crate) fn max_score(&self) -> f32 {
        self.weight
    }

    /// The length of a document's field, as it is rounded.
    pub(crate) fn length(&self, doc: DocId) -> u32 {
        FieldNormReader::id_to_fieldnorm(self.norm(doc))
    }

    #[inline]
    pub(crate) fn score(&self, doc: DocId, frequency: f32) -> f32 {
        self.weight - self.weight / (1.0 + frequency * self.worth[usize::from(self.norm(doc))])
    }
}
