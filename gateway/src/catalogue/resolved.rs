//! One index that a request names, and the ways to read it.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value;
use xerj_elastic::dsl::{Query, json_object, parse_query};
use xerj_elastic::reader::Reader;
use xerj_format::files_mapping;
use xerj_mapping::Mapping;

use super::IndexKind;
use crate::backend::{Backend, Documents, Size};
use crate::error::Result;

/// An index of any kind, as an expression resolved to it.
#[derive(Clone)]
pub(crate) struct Resolved {
    pub(crate) name: String,
    pub(crate) kind: IndexKind,
    /// If it was reached only through aliases with filters: their queries, any of which admits.
    pub(crate) filters: Option<Vec<String>>,
}

impl Resolved {
    /// Narrowed to its aliases' filters. Blocks.
    pub(crate) fn reader(&self) -> Result<Reader> {
        let reader = match &self.kind {
            IndexKind::Folder(listed) => {
                Reader::of_files(&self.name, listed.open()?.index.snapshot())
            }
            IndexKind::Dataset(dataset) => dataset.reader(&self.name)?,
            IndexKind::Mapped(listed) => {
                Reader::of_documents(&self.name, listed.mapping(), listed.snapshot()?)
            }
        };
        let Some(filters) = &self.filters else { return Ok(reader) };
        let parse = |filter: &String| parse_query(Value::Object(json_object(filter.as_bytes())?));
        Ok(reader.within(Query::any_of(filters.iter().map(parse).try_collect()?)))
    }

    /// Blocks.
    pub(crate) fn documents(&self) -> Result<Box<dyn Documents>> {
        self.backend().documents(self)
    }

    /// Blocks.
    pub(crate) fn size(&self) -> Result<Size> {
        self.backend().size(self)
    }

    fn backend(&self) -> &dyn Backend {
        match &self.kind {
            IndexKind::Folder(listed) => &*listed.backend,
            IndexKind::Dataset(dataset) => &*dataset.owner.backend,
            IndexKind::Mapped(listed) => &*listed.backend,
        }
    }

    pub(crate) fn mapping(&self) -> Arc<Mapping> {
        match &self.kind {
            IndexKind::Folder(_) => files_mapping(),
            IndexKind::Dataset(dataset) => dataset.mapping().unwrap_or_default(),
            IndexKind::Mapped(listed) => listed.mapping(),
        }
    }

    /// A setting that was given, by its full name such as `index.max_result_window`.
    pub(crate) fn setting(&self, name: &str) -> Option<&str> {
        self.kind.mapped()?.entry.settings.get(name).map(String::as_str)
    }

    /// No other index of this node has had it, or will.
    pub(crate) fn uuid(&self) -> String {
        let index_id = self.kind.index_id();
        if let Some(dataset) = self.kind.dataset() {
            let shape = dataset.entry().shapes.iter().min().copied().unwrap_or_default();
            return format!("{index_id:09}-{:012x}", shape >> 16);
        }
        format!("{index_id:022}")
    }
}
