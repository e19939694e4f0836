//! Computes BM25 as Lucene does: without the factor `k1 + 1`, and from lengths quantised to one
//! byte.

use std::sync::Arc;

use tantivy::fieldnorm::FieldNormReader;
use xerj_mapping::FieldType;
use xerj_proto::fault::{Fault, Result};

use super::Segment;
use crate::reader::DocId;
use crate::reader::lengths::FieldLengths;
use crate::reader::terms::{TermField, TermStatistics};

/// The term frequency saturation, which sets how quickly repeats of a term stop adding to the
/// score.
pub(crate) const K1: f32 = 1.2;
/// The strength of length normalisation.
pub(crate) const B: f32 = 0.75;

/// Scores one term or phrase in one segment.
pub(crate) struct Bm25 {
    /// The boost multiplied by the inverse document frequency.
    weight: f32,
    norms: Norms,
    /// The value of `1 / (k1 * (1 - b + b * length / average))` for each fieldnorm id.
    inverse_norms: Box<[f32; 256]>,
}

/// The source of each document's field length.
enum Norms {
    /// The lengths of a mapped field, computed from its column.
    Mapped(Arc<FieldLengths>),
    /// The lengths that tantivy keeps for the fields of files.
    Tantivy(FieldNormReader),
    /// The field has no norms, so every length is 1.
    None,
}

impl Bm25 {
    pub(crate) fn new(
        segment: Segment<'_>,
        terms: &TermField,
        statistics: &TermStatistics,
        boost: f32,
    ) -> Result<Self> {
        let norms = match &terms.field.kind {
            FieldType::Text(_) if segment.reader.is_file_view() => {
                let norms = segment.tantivy().get_fieldnorms_reader(terms.tantivy_field);
                Norms::Tantivy(norms.map_err(Fault::unreadable)?)
            }
            FieldType::Text(options) if options.norms => {
                Norms::Mapped(segment.reader.lengths(segment.number, &terms.field)?)
            }
            _ => Norms::None,
        };
        let average = statistics.average_length();
        let inverse_norms = Box::new(std::array::from_fn(|norm| {
            let length = FieldNormReader::id_to_fieldnorm(norm as u8) as f32;
            1.0 / (K1 * ((1.0 - B) + B * length / average))
        }));
        Ok(Self { weight: boost * statistics.idf(), norms, inverse_norms })
    }

    #[inline]
    fn norm(&self, doc: DocId) -> u8 {
        match &self.norms {
            Norms::Mapped(lengths) => lengths.norms.get(doc as usize).copied().unwrap_or(1),
            Norms::Tantivy(norms) => norms.fieldnorm_id(doc),
            Norms::None => 1,
        }
    }

    /// Returns an upper bound on the score for any term frequency.
    pub(crate) fn max_score(&self) -> f32 {
        self.weight
    }

    /// Returns the quantised length of a document's field.
    pub(crate) fn length(&self, doc: DocId) -> u32 {
        FieldNormReader::id_to_fieldnorm(self.norm(doc))
    }

    #[inline]
    pub(crate) fn score(&self, doc: DocId, frequency: f32) -> f32 {
        self.weight
            - self.weight / (1.0 + frequency * self.inverse_norms[usize::from(self.norm(doc))])
    }
}
