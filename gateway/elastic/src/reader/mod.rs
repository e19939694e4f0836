//! Runs queries on one index, and reads its columns and stored documents.
//!
//! An [`IndexReader`] is a view of one commit of an index. The view holds the documents of a mapped
//! index, a folder's files (`-docs`), or the rows of one of a folder's datasets.
//!
//! [`IndexReader::prepare`] turns a query into a [`PreparedQuery`]: `plan` resolves it against the
//! mapping, and `scorers` runs the plan on each segment. A [`TopKResolver`] must first execute any
//! `knn`, `semantic` and `hybrid` queries in it. Sorting and aggregations read `columns`, and a hit
//! is fetched as a [`StoredDocument`]. The rest of the crate does not use tantivy.

mod columns;
mod dataset;
mod explain;

mod highlight_targets;
mod lengths;
mod nearest;
mod plan;
mod prepared_query;
mod scorers;
mod stored_document;
mod terms;

use std::sync::Arc;

use tantivy::{DocAddress, SegmentReader};
use xerj_format::{Snapshot, files_mapping};
use xerj_mapping::Mapping;
use xerj_proto::Dataset;

use crate::dsl::Query;
pub use crate::reader::columns::DocOrder;
pub(crate) use crate::reader::columns::{NumericColumn, StringColumn};
use crate::reader::dataset::DatasetView;
pub use crate::reader::explain::Explanation;
pub use crate::reader::highlight_targets::{HighlightTarget, TargetTerms};
pub use crate::reader::nearest::{FieldVectors, Neighbour, TopKResolver};
pub use crate::reader::prepared_query::PreparedQuery;
pub use crate::reader::stored_document::StoredDocument;
pub use crate::reader::terms::TermMatcher;

/// A document's number within its segment.
pub type DocId = u32;

/// The location of a document. It is valid only for the [`IndexReader`] that returned it.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct DocumentAddress {
    /// The segment's number, which is less than [`IndexReader::segment_count`].
    pub segment: u32,
    /// The document's number, which is less than [`IndexReader::max_doc`].
    pub doc: DocId,
}

/// An immutable view of one index. Its methods block on disk reads.
#[derive(Clone)]
pub struct IndexReader {
    name: Arc<str>,
    mapping: Arc<Mapping>,
    snapshot: Arc<Snapshot>,
    view: View,
    /// The filter of the aliases through which the index is searched. It restricts every query.
    filter: Option<Arc<Query>>,
}

/// The kind of document that a reader exposes from its snapshot.
#[derive(Clone)]
enum View {
    Documents,
    Files,
    Rows(Arc<DatasetView>),
}

impl IndexReader {
    /// Creates a reader for an index of the document API.
    pub fn for_documents(name: &str, mapping: Arc<Mapping>, snapshot: Arc<Snapshot>) -> Self {
        Self { name: name.into(), mapping, snapshot, view: View::Documents, filter: None }
    }

    /// Creates a reader for the files in a folder's index.
    pub fn for_files(name: &str, snapshot: Arc<Snapshot>) -> Self {
        Self {
            name: name.into(),
            mapping: files_mapping(),
            snapshot,
            view: View::Files,
            filter: None,
        }
    }

    /// Creates a reader for the rows of one dataset in a folder's index.
    pub fn for_dataset(
        name: &str,
        dataset: &Dataset,
        mapping: Arc<Mapping>,
        snapshot: Arc<Snapshot>,
    ) -> xerj_proto::fault::Result<Self> {
        let view = View::Rows(Arc::new(DatasetView::new(dataset, &snapshot)?));
        Ok(Self { name: name.into(), mapping, snapshot, view, filter: None })
    }

    /// Restricts every query on this reader to the documents that match `filter`.
    pub fn with_filter(self, filter: Query) -> Self {
        Self { filter: Some(filter.into()), ..self }
    }

    /// Returns the name of the index, which is the `_index` of its hits.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Returns the mapping that defines the index's fields.
    pub fn mapping(&self) -> &Mapping {
        &self.mapping
    }

    /// Returns whether this is the view of a folder's files.
    pub fn is_file_view(&self) -> bool {
        matches!(self.view, View::Files)
    }

    /// Returns whether this is the view of a dataset's rows.
    pub fn is_dataset(&self) -> bool {
        self.dataset().is_some()
    }

    /// Returns the number of segments.
    pub fn segment_count(&self) -> u32 {
        self.segments().len() as u32
    }

    /// Returns the number of documents in a segment, including deleted ones and those of other
    /// views.
    pub fn max_doc(&self, segment: u32) -> u32 {
        self.segment(segment).max_doc()
    }

    /// Returns an id that identifies this view of a segment for the life of the process. A
    /// segment's columns never change, so the id can be a cache key.
    pub(crate) fn segment_id(&self, segment: u32) -> String {
        let id = self.segment(segment).segment_id().uuid_string();
        format!("{}/{:x}/{id}", self.name, self.fingerprint())
    }

    fn dataset(&self) -> Option<&DatasetView> {
        match &self.view {
            View::Rows(dataset) => Some(dataset),
            View::Documents | View::Files => None,
        }
    }

    /// Returns a hash that distinguishes this reader from others that have the same segments and
    /// field numbers.
    fn fingerprint(&self) -> u64 {
        self.dataset().map_or(0, |dataset| dataset.fingerprint)
    }

    fn segments(&self) -> &[SegmentReader] {
        self.snapshot.searcher().segment_readers()
    }

    fn segment(&self, segment: u32) -> &SegmentReader {
        &self.segments()[segment as usize]
    }
}

impl From<DocumentAddress> for DocAddress {
    fn from(address: DocumentAddress) -> Self {
        Self::new(address.segment, address.doc)
    }
}

impl From<DocAddress> for DocumentAddress {
    fn from(address: DocAddress) -> Self {
        Self { segment: address.segment_ord, doc: address.doc_id }
    }
}
