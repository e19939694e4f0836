//! BM25's statistics for one kind of document.

use tantivy::query::Bm25StatisticsProvider;
use tantivy::schema::Field;
use tantivy::{Result, Searcher, Term};
use xerj_format::schema::Kind;

/// tantivy counts every document of an index, which would make a word that is in all files look
/// rare among their passages and entries.
pub(super) struct Statistics<'a> {
    searcher: &'a Searcher,
    documents: u64,
}

impl<'a> Statistics<'a> {
    /// Deleted documents count until they are merged away, as they do in a term's frequency.
    pub(super) fn among(searcher: &'a Searcher, kind: Kind) -> Result<Self> {
        Ok(Self { searcher, documents: searcher.doc_freq(&kind.term())? })
    }
}

impl Bm25StatisticsProvider for Statistics<'_> {
    fn total_num_tokens(&self, field: Field) -> Result<u64> {
        self.searcher.total_num_tokens(field)
    }

    fn total_num_docs(&self) -> Result<u64> {
        Ok(self.documents)
    }

    fn doc_freq(&self, term: &Term) -> Result<u64> {
        self.searcher.doc_freq(term)
    }
}
