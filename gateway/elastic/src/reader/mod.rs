//! Runs queries on one index, and reads its columns and documents.
//!
//! A [`Reader`] is an index as of one commit: a mapped index, the `-docs` view of a folder's
//! files, or one of its datasets. A query is [`Prepared`] for it, sorting and aggregations read its
//! [`Numbers`] and [`Strings`], and a hit is fetched as [`Stored`]. tantivy stays behind it.

mod columns;
mod dataset;
mod explain;

mod lengths;
mod nearest;
mod plan;
mod prepared;
mod scorers;
mod sought;
mod stored;
mod terms;

use std::sync::Arc;

use tantivy::{DocAddress, SegmentReader};
use xerj_format::{Snapshot, files_mapping};
use xerj_mapping::Mapping;
use xerj_proto::Dataset;

use crate::dsl::Query;
pub use crate::reader::columns::{Numbers, Places, Strings};
use crate::reader::dataset::DatasetView;
pub use crate::reader::explain::Explanation;
pub use crate::reader::nearest::{Neighbour, Settler, Vectors};
pub use crate::reader::prepared::Prepared;
pub use crate::reader::sought::{Sought, SoughtKind};
pub use crate::reader::stored::Stored;
pub use crate::reader::terms::TermMatcher;

/// A document's number within its segment.
pub type DocId = u32;

/// Names a document to the [`Reader`] that gave it out.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct Address {
    /// Below [`Reader::segment_count`].
    pub segment: u32,
    /// Below [`Reader::max_doc`].
    pub doc: DocId,
}

/// One index, unchanging for as long as it is held. Its calls block.
#[derive(Clone)]
pub struct Reader {
    name: Arc<str>,
    mapping: Arc<Mapping>,
    snapshot: Arc<Snapshot>,
    view: View,
    /// Of aliases. Every query is narrowed to it.
    filter: Option<Arc<Query>>,
}

/// Which of a snapshot's documents a reader has.
#[derive(Clone)]
enum View {
    Documents,
    Files,
    Rows(Arc<DatasetView>),
}

impl Reader {
    /// An index of the document API.
    pub fn of_documents(name: &str, mapping: Arc<Mapping>, snapshot: Arc<Snapshot>) -> Self {
        Self { name: name.into(), mapping, snapshot, view: View::Documents, filter: None }
    }

    /// The files in a folder's index.
    pub fn of_files(name: &str, snapshot: Arc<Snapshot>) -> Self {
        Self {
            name: name.into(),
            mapping: files_mapping(),
            snapshot,
            view: View::Files,
            filter: None,
        }
    }

    /// The rows of one dataset in a folder's index.
    pub fn of_dataset(
        name: &str,
        dataset: &Dataset,
        mapping: Arc<Mapping>,
        snapshot: Arc<Snapshot>,
    ) -> xerj_proto::fault::Result<Self> {
        let view = View::Rows(Arc::new(DatasetView::new(dataset, &snapshot)?));
        Ok(Self { name: name.into(), mapping, snapshot, view, filter: None })
    }

    /// Lets queries match only what `filter` does.
    pub fn within(self, filter: Query) -> Self {
        Self { filter: Some(filter.into()), ..self }
    }

    /// `_index`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its fields.
    pub fn mapping(&self) -> &Mapping {
        &self.mapping
    }

    /// Whether it is the view of a folder's files.
    pub fn is_files(&self) -> bool {
        matches!(self.view, View::Files)
    }

    /// Whether it is the view of a dataset's rows.
    pub fn is_dataset(&self) -> bool {
        self.dataset().is_some()
    }

    /// How many segments it has.
    pub fn segment_count(&self) -> u32 {
        self.segments().len() as u32
    }

    /// How many documents a segment has, with those that are deleted or of another view.
    pub fn max_doc(&self, segment: u32) -> u32 {
        self.segment(segment).max_doc()
    }

    /// Names a segment for as long as the process runs. Its columns never change.
    pub fn segment_id(&self, segment: u32) -> String {
        let id = self.segment(segment).segment_id().uuid_string();
        format!("{}/{:x}/{id}", self.name, self.fingerprint())
    }

    fn dataset(&self) -> Option<&DatasetView> {
        match &self.view {
            View::Rows(dataset) => Some(dataset),
            View::Documents | View::Files => None,
        }
    }

    /// Tells it from the other readers that have the same segments and field numbers.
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

impl From<Address> for DocAddress {
    fn from(address: Address) -> Self {
        Self::new(address.segment, address.doc)
    }
}

impl From<DocAddress> for Address {
    fn from(address: DocAddress) -> Self {
        Self { segment: address.segment_ord, doc: address.doc_id }
    }
}
