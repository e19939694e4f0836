//! Finds the files, sheets and blocks that the rows of a search come from.

use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use xerj_elastic::search::SearchRequest;
use xerj_proto::fault::Fault;

use super::{ReplyFormat, SearchTargets};
use crate::error::Result;

/// The number of sources beyond which a search is only known to have many.
pub(super) const MAX_SOURCES: usize = 1000;

/// The parts of a search's body that decide which rows its aggregations see.
const SELECTING_KEYS: [&str; 4] = ["query", "knn", "min_score", "terminate_after"];

/// A field by which the rows of different tables can be told apart.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum SourceField {
    File,
    Sheet,
    Block,
    Dataset,
}

/// The origin of some rows. A sheet or a block without a name has `None`.
#[derive(Deserialize)]
pub(super) struct RowSource {
    pub(super) ax_path: String,
    pub(super) ax_sheet: Option<String>,
    pub(super) ax_table: Option<String>,
    #[serde(rename = "_index")]
    pub(super) index: String,
}

#[derive(Deserialize)]
struct Aggregations {
    sources: Buckets,
}

#[derive(Deserialize)]
struct Buckets {
    buckets: Vec<Bucket>,
}

#[derive(Deserialize)]
struct Bucket {
    key: RowSource,
}

impl SourceField {
    /// The fields in the order in which they are preferred for telling tables apart.
    pub(super) const ALL: [Self; 4] = [Self::File, Self::Sheet, Self::Block, Self::Dataset];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::File => "ax_path",
            Self::Sheet => "ax_sheet",
            Self::Block => "ax_table",
            Self::Dataset => "_index",
        }
    }

    pub(super) fn noun(self) -> &'static str {
        match self {
            Self::File => "file",
            Self::Sheet => "sheet",
            Self::Block => "block",
            Self::Dataset => "dataset",
        }
    }

    pub(super) fn is_optional(self) -> bool {
        matches!(self, Self::Sheet | Self::Block)
    }

    /// Returns the field's value in `source`, which is empty if it has none.
    pub(super) fn value_in(self, source: &RowSource) -> &str {
        match self {
            Self::File => &source.ax_path,
            Self::Sheet => source.ax_sheet.as_deref().unwrap_or_default(),
            Self::Block => source.ax_table.as_deref().unwrap_or_default(),
            Self::Dataset => &source.index,
        }
    }
}

/// Returns the number of groups that `sources` form if they are grouped by `fields`.
pub(super) fn group_count(sources: &[RowSource], fields: &[SourceField]) -> usize {
    let keys = sources
        .iter()
        .map(|source| fields.iter().map(|field| field.value_in(source)).collect_vec());
    keys.unique().count()
}

/// Returns the parts of `body` that select its rows, as a search that asks for no hits.
pub(super) fn selection_of(body: &Map<String, Value>) -> Map<String, Value> {
    let selecting = body.iter().filter(|(key, _)| SELECTING_KEYS.contains(&key.as_str()));
    let mut selection: Map<_, _> =
        selecting.map(|(key, value)| (key.clone(), value.clone())).collect();
    selection.insert("size".into(), 0.into());
    selection
}

impl SearchTargets {
    /// Returns the sources of the rows that `selection` matches, in targets that are all datasets.
    /// It is an ordinary search, so it works on either backend. This call blocks.
    pub(super) fn row_sources(&self, mut selection: Map<String, Value>) -> Result<Vec<RowSource>> {
        let fields = SourceField::ALL.map(|field| {
            let terms = json!({"field": field.name(), "missing_bucket": field.is_optional()});
            json!({field.name(): {"terms": terms}})
        });
        let composite = json!({"composite": {"size": MAX_SOURCES, "sources": fields}});
        selection.insert("aggs".into(), json!({"sources": composite}));
        let reply = self.search(&SearchRequest::parse(selection)?, ReplyFormat::default())?;
        let json = reply.found.aggregations().unwrap_or_default();
        let aggregations: Aggregations = serde_json::from_str(json).map_err(Fault::unreadable)?;
        Ok(aggregations.sources.buckets.into_iter().map(|bucket| bucket.key).collect())
    }
}
