//! [`ResolvedIndex`], one index that a request selects, and the ways to read it.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value;
use xerj_elastic::dsl::{Query, json_object, parse_query};
use xerj_elastic::reader::IndexReader;
use xerj_format::files_mapping;
use xerj_mapping::Mapping;

use super::IndexKind;
use crate::backend::{Backend, DocumentReader, IndexSize};
use crate::error::Result;

/// An index of any kind that an index expression has selected.
#[derive(Clone)]
pub(crate) struct ResolvedIndex {
    pub(crate) name: String,
    pub(crate) kind: IndexKind,
    /// The aliases' filter queries, if the index was reached only through filtered aliases. A
    /// document is visible if it matches any of them.
    pub(crate) filters: Option<Vec<String>>,
}

impl ResolvedIndex {
    /// Opens a reader that sees only what the aliases' filters allow. This call blocks.
    pub(crate) fn reader(&self) -> Result<IndexReader> {
        let reader = match &self.kind {
            IndexKind::Folder(handle) => {
                IndexReader::for_files(&self.name, handle.open()?.index.snapshot())
            }
            IndexKind::Dataset(dataset) => dataset.reader(&self.name)?,
            IndexKind::Mapped(handle) => {
                IndexReader::for_documents(&self.name, handle.mapping(), handle.snapshot()?)
            }
        };
        let Some(filters) = &self.filters else { return Ok(reader) };
        let parse = |filter: &String| parse_query(Value::Object(json_object(filter.as_bytes())?));
        Ok(reader.with_filter(Query::any_of(filters.iter().map(parse).try_collect()?)))
    }

    /// Opens the index for reading documents by id. This call blocks.
    pub(crate) fn documents(&self) -> Result<Box<dyn DocumentReader>> {
        self.backend().documents(self)
    }

    /// Measures the index. This call blocks.
    pub(crate) fn size(&self) -> Result<IndexSize> {
        self.backend().size(self)
    }

    fn backend(&self) -> &dyn Backend {
        match &self.kind {
            IndexKind::Folder(handle) => &*handle.backend,
            IndexKind::Dataset(dataset) => &*dataset.owner.backend,
            IndexKind::Mapped(handle) => &*handle.backend,
        }
    }

    pub(crate) fn mapping(&self) -> Arc<Mapping> {
        match &self.kind {
            IndexKind::Folder(_) => files_mapping(),
            IndexKind::Dataset(dataset) => dataset.mapping().unwrap_or_default(),
            IndexKind::Mapped(handle) => handle.mapping(),
        }
    }

    /// Returns an explicitly set setting by its full name, such as `index.max_result_window`.
    pub(crate) fn setting(&self, name: &str) -> Option<&str> {
        self.kind.mapped()?.entry.settings.get(name).map(String::as_str)
    }

    /// Returns an identifier that no other index of this node has had or will have.
    pub(crate) fn uuid(&self) -> String {
        let index_id = self.kind.index_id();
        if let Some(dataset) = self.kind.dataset() {
            let shape = dataset.entry().shapes.iter().min().copied().unwrap_or_default();
            return format!("{index_id:09}-{:012x}", shape >> 16);
        }
        format!("{index_id:022}")
    }
}
