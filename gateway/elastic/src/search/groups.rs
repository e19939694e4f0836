//! Reads the value of the `collapse` field, which assigns each document to a group.

use itertools::Itertools;
use xerj_mapping::FieldType;
use xerj_proto::fault::{Fault, Result};

use crate::reader::{DocId, IndexReader};
use crate::search::sort::{SegmentSortKeys, SortCriterion, SortField, SortKey, SortValue};

/// The key of the group of documents that have no value.
const NO_VALUE: SortKey = SortKey::MAX;

/// Assigns the documents of one segment to groups.
pub(crate) struct SegmentGroups {
    field: String,
    keys: SegmentSortKeys,
}

/// Resolves the `collapse` field in one index, where it must be a keyword or a number.
pub(crate) fn resolve_group_field(path: &str, reader: &IndexReader) -> Result<SortField> {
    match reader.field(path).map(|field| &field.kind) {
        Some(FieldType::Keyword | FieldType::Number(_)) => {
            SortField::new(&SortCriterion::of_field(path), reader)
        }
        _ => Err(Fault::illegal_argument(format!(
            "[{}] has no keyword or number field [{path}] to collapse by; name another",
            reader.name()
        ))),
    }
}

impl SegmentGroups {
    /// Opens the field in one segment. `position` is the reader's position in the search.
    pub(crate) fn new(
        path: &str,
        position: usize,
        reader: &IndexReader,
        segment: u32,
    ) -> Result<Self> {
        let criterion = SortCriterion::of_field(path);
        let sort_field = resolve_group_field(path, reader)?;
        let keys = SegmentSortKeys::new(&criterion, &sort_field, position, reader, segment)?;
        Ok(Self { field: path.to_owned(), keys })
    }

    /// Returns the key of a document's group.
    pub(crate) fn key_of_doc(&self, doc: DocId) -> SortKey {
        if self.keys.value_count(doc) == 0 { NO_VALUE } else { self.keys.key_of_doc(doc, 0.0) }
    }

    /// Returns the key that the group with `value` has in this segment.
    pub(crate) fn key_of_group(&self, value: Option<&SortValue>) -> Result<SortKey> {
        value.map_or(Ok(NO_VALUE), |value| self.keys.key_of_value(value))
    }

    /// Returns the value of each document, or an error if any of them has several.
    pub(crate) fn values(
        &self,
        docs: impl Iterator<Item = DocId> + Clone,
    ) -> Result<Vec<Option<SortValue>>> {
        if docs.clone().any(|doc| self.keys.value_count(doc) > 1) {
            return Err(Fault::illegal_argument(format!(
                "a hit has several values of [{}]; collapse by a field that has one",
                self.field
            )));
        }
        let keys = docs.clone().map(|doc| self.keys.key_of_doc(doc, 0.0)).collect_vec();
        let values = docs.zip(self.keys.values(&keys)?);
        Ok(values.map(|(doc, value)| (self.keys.value_count(doc) > 0).then_some(value)).collect())
    }
}
