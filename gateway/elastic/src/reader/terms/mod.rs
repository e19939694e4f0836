//! Locates a field's terms in tantivy's index, and gathers their statistics.

mod levenshtein;
mod matcher;
mod regexp;

use std::ops::ControlFlow;

use tantivy::Term;
use tantivy::postings::TermInfo;
use xerj_format::mapped::term_prefix;
use xerj_format::schema::{DocumentKind, FIELDS};
use xerj_mapping::{Field, FieldType};
use xerj_proto::fault::{Fault, Result, check_cancelled};

pub(crate) use self::levenshtein::Levenshtein;
pub use self::matcher::TermMatcher;
use crate::reader::IndexReader;

/// The byte with which the file analysers mark terms that exist only for phrase matching.
const INTERNAL_MARK: u8 = 1;

/// A field of the mapping, together with the place where tantivy stores its terms.
#[derive(Debug)]
pub(crate) struct TermField {
    pub(crate) field: Field,
    /// The tantivy field that holds the terms. Many mapped fields share one.
    pub(crate) tantivy_field: tantivy::schema::Field,
    /// The prefix that distinguishes this field's terms within `tantivy_field`.
    prefix: String,
}

/// The statistics that BM25 needs for some terms and their field. As in Lucene, they include
/// deleted documents.
#[derive(Clone, Debug, Default)]
pub(crate) struct TermStatistics {
    /// The number of documents that contain each term.
    pub(crate) doc_freqs: Vec<u64>,
    /// The number of documents that have the field.
    pub(crate) documents: u64,
    /// The total number of terms in the field, over all documents.
    pub(crate) terms: u64,
}

impl TermField {
    pub(crate) fn new(reader: &IndexReader, field: &Field) -> Self {
        let (tantivy_field, prefix) = match (reader.is_file_view(), field.path.as_str()) {
            (false, "_id") => (FIELDS.key, None),
            (false, _) => (FIELDS.mapped_terms, Some(term_prefix(field.number))),
            (true, "ax_format") => (FIELDS.format, None),
            (true, "language") => (FIELDS.language, None),
            (true, "title") => (FIELDS.title, None),
            (true, "body") => (FIELDS.body, None),
            (true, "defs") => (FIELDS.defs, None),
            (true, _) => (FIELDS.path, None),
        };
        let namespace = reader.dataset().into_iter().flat_map(|dataset| dataset.namespace.chars());
        Self { field: field.clone(), tantivy_field, prefix: namespace.chain(prefix).collect() }
    }

    pub(crate) fn is_text(&self) -> bool {
        matches!(self.field.kind, FieldType::Text(_))
    }

    pub(crate) fn term(&self, text: &str) -> Term {
        Term::from_field_text(self.tantivy_field, &[&self.prefix, text].concat())
    }

    pub(crate) fn statistics<'a>(
        &self,
        reader: &IndexReader,
        texts: impl IntoIterator<Item = &'a str>,
    ) -> Result<TermStatistics> {
        let searcher = reader.snapshot.searcher();
        let doc_freq = |term: Term| searcher.doc_freq(&term).map_err(Fault::unreadable);
        let doc_freqs = texts.into_iter().map(|text| doc_freq(self.term(text)));
        let mut statistics = TermStatistics {
            doc_freqs: doc_freqs.collect::<Result<_>>()?,
            ..TermStatistics::default()
        };
        if reader.is_file_view() {
            // Only files are counted. The index also holds passages and other entries, and counting
            // those would make every word look rare.
            statistics.documents = doc_freq(DocumentKind::File.term())?;
        }
        for (number, segment) in (0..).zip(reader.segments()) {
            if reader.is_file_view() {
                let inverted =
                    segment.inverted_index(self.tantivy_field).map_err(Fault::unreadable)?;
                statistics.terms += inverted.total_num_tokens();
            } else {
                let lengths = reader.lengths(number, &self.field)?;
                statistics.documents += lengths.documents;
                statistics.terms += lengths.terms;
            }
        }
        Ok(statistics)
    }

    /// Visits the terms of one segment that `matcher` accepts, in sorted order.
    pub(crate) fn visit(
        &self,
        reader: &IndexReader,
        segment: u32,
        matcher: &TermMatcher,
        visit: &mut dyn FnMut(&[u8], &TermInfo) -> ControlFlow<()>,
    ) -> Result<()> {
        check_cancelled()?;
        let inverted = reader.segment(segment).inverted_index(self.tantivy_field);
        let inverted = inverted.map_err(Fault::unreadable)?;
        let has_marks = reader.is_file_view() && self.is_text();
        let visited = matcher.visit(inverted.terms(), &self.prefix, &mut |term, info| {
            if check_cancelled().is_err() {
                return ControlFlow::Break(());
            }
            if has_marks && term.contains(&INTERNAL_MARK) {
                return ControlFlow::Continue(());
            }
            visit(&term[self.prefix.len()..], info)
        });
        visited.map_err(Fault::unreadable)?;
        check_cancelled()
    }
}

impl TermStatistics {
    /// Returns the inverse document frequency. For a phrase, this is the sum over its terms.
    pub(crate) fn idf(&self) -> f32 {
        let idf = |doc_freq: &u64| {
            let others = self.documents.saturating_sub(*doc_freq) as f64;
            f64::from((1.0 + (others + 0.5) / (*doc_freq as f64 + 0.5)).ln() as f32)
        };
        self.doc_freqs.iter().filter(|doc_freq| **doc_freq > 0).map(idf).sum::<f64>() as f32
    }

    pub(crate) fn average_length(&self) -> f32 {
        (self.terms.max(1) as f64 / self.documents.max(1) as f64) as f32
    }
}
