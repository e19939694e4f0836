//! Builds the hints for an aggregation of rows: that it adds up several tables, and that the
//! reading of a table or a column is in doubt.

use itertools::Itertools;
use serde_json::{Map, Value, json};
use xerj_code::render::count;
use xerj_format::datasets::{TableRecord, column_of};

use super::HintBuilder;
use super::row_sources::{MAX_SOURCES, RowSource, SourceField, group_count, selection_of};
use crate::catalogue::DatasetHandle;
use crate::hints::Hint;

const MAX_NAMED_SOURCES: usize = 4;
const MAX_REMARKS: usize = 5;

/// The number of datasets whose remarks are read. Rows from more are reported as mixed anyway.
const MAX_REMARKED_DATASETS: usize = 8;

/// A dataset that the request aggregates.
struct AggregatedDataset<'a> {
    /// The dataset's position among the targets of the search.
    position: usize,
    name: &'a str,
    handle: &'a DatasetHandle,
}

/// A doubt about a table or one of its columns.
struct Remark {
    text: String,
    /// The index of the folder's files, and the path of the table's file.
    index: String,
    path: String,
}

impl HintBuilder<'_> {
    /// Returns the hints about the tables whose rows the search aggregates.
    pub(super) fn table_hints(&self) -> Vec<Hint> {
        let Some(fields) = self.request.aggregated_fields() else { return Vec::new() };
        let datasets = self.aggregated_datasets(&fields);
        let entries = || datasets.iter().map(|dataset| dataset.handle.entry());
        let table_count: u64 = entries().map(|entry| entry.table_count).sum();
        if table_count <= 1 && !entries().any(|entry| entry.has_remarks) {
            return Vec::new();
        }
        let mut selection = selection_of(self.body);
        if self.request.has_global_aggregation() {
            selection.retain(|key, _| key == "size");
        }
        let positions = datasets.iter().map(|dataset| dataset.position).collect_vec();
        // The reply itself is sound, so a failure here must not lose it.
        let sources = self.targets.subset(&positions).row_sources(selection);
        let sources = sources.inspect_err(|error| tracing::warn!(?error, "cannot trace rows")).ok();
        let mixed = sources.as_deref().and_then(|sources| self.mixed_tables(sources, &fields));
        let all_sources = sources.as_deref().filter(|sources| sources.len() < MAX_SOURCES);
        mixed.into_iter().chain(self.remarks(&datasets, all_sources)).collect()
    }

    /// Returns the datasets that have one of `fields` as a column. A count needs no column, so a
    /// search of a single dataset always aggregates it.
    fn aggregated_datasets(&self, fields: &[&str]) -> Vec<AggregatedDataset<'_>> {
        let is_alone = self.targets.readers.len() == 1;
        let targets = self.targets.readers.iter().zip(&self.targets.kinds).enumerate();
        let datasets = targets.filter_map(|(position, (reader, kind))| {
            Some(AggregatedDataset { position, name: reader.name(), handle: kind.dataset()? })
        });
        datasets
            .filter(|dataset| {
                is_alone || fields.iter().any(|field| dataset.handle.has_column(field))
            })
            .collect()
    }

    /// Reports the tables that the aggregations do not keep apart.
    fn mixed_tables(&self, sources: &[RowSource], aggregated: &[&str]) -> Option<Hint> {
        let (mut grouping, unused): (Vec<_>, Vec<_>) =
            SourceField::ALL.into_iter().partition(|field| aggregated.contains(&field.name()));
        let mut needed = Vec::new();
        for field in unused {
            let groups_before = group_count(sources, &grouping);
            grouping.push(field);
            if group_count(sources, &grouping) > groups_before {
                needed.push(field);
            }
        }
        let first_source = sources.first().filter(|_| !needed.is_empty())?;
        let at_least = if sources.len() < MAX_SOURCES { "" } else { "at least " };
        let describe = |field: &SourceField| {
            let values = sources.iter().map(|source| field.value_in(source)).unique().collect_vec();
            let named = values.iter().take(MAX_NAMED_SOURCES);
            let names = named.map(|name| if name.is_empty() { "no name" } else { name }).join(", ");
            let more = if values.len() > MAX_NAMED_SOURCES { ", …" } else { "" };
            format!("{at_least}{} [{names}{more}]", count(values.len() as u64, field.noun()))
        };
        let reason = format!(
            "this aggregates the rows of {}; if they do not belong together, group or filter \
             by [{}]",
            needed.iter().map(describe).join(" and "),
            needed.iter().map(|field| field.name()).join(", ")
        );
        let body = if self.request.can_nest_aggregations() {
            self.grouped_by(&needed, sources.len())
        } else {
            self.restricted_to(first_source, &needed)
        };
        Some(self.search_hint("several_tables", reason, body.into()))
    }

    /// Returns the search with its aggregations repeated for each value of `fields`.
    fn grouped_by(&self, fields: &[SourceField], size: usize) -> Map<String, Value> {
        let given = self.body.get("aggs").or(self.body.get("aggregations"));
        let mut aggregations = given.cloned().unwrap_or_default();
        for field in fields.iter().rev() {
            let mut terms = json!({"field": field.name(), "size": size});
            if field.is_optional() {
                terms["missing"] = "".into();
            }
            aggregations =
                json!({format!("by_{}", field.noun()): {"terms": terms, "aggs": aggregations}});
        }
        let mut body = selection_of(self.body);
        body.insert("aggs".into(), aggregations);
        body
    }

    /// Returns the search for the rows of one source alone.
    fn restricted_to(&self, source: &RowSource, fields: &[SourceField]) -> Map<String, Value> {
        let filters = fields.iter().map(|field| match field.value_in(source) {
            "" => json!({"bool": {"must_not": {"exists": {"field": field.name()}}}}),
            value => json!({"term": {field.name(): value}}),
        });
        let filters = filters.chain(self.body.get("query").cloned()).collect_vec();
        let mut body = self.body.clone();
        body.insert("query".into(), json!({"bool": {"filter": filters}}));
        body
    }

    /// Reports the remarks on the matched tables, and on their columns that the request uses. If
    /// `sources` is unknown, every table counts as matched.
    fn remarks(
        &self,
        datasets: &[AggregatedDataset<'_>],
        sources: Option<&[RowSource]>,
    ) -> Option<Hint> {
        let fields = self.request.searched_and_sorted_fields();
        let columns = fields.into_iter().map(column_of).collect_vec();
        let remarked = datasets.iter().filter(|dataset| {
            let is_own = |source: &RowSource| source.index == dataset.name;
            dataset.handle.entry().has_remarks
                && sources.is_none_or(|sources| sources.iter().any(is_own))
        });
        let mut remarks = Vec::new();
        for dataset in remarked.take(MAX_REMARKED_DATASETS) {
            let tables = dataset.handle.remarked_tables();
            let tables = tables.inspect_err(|error| tracing::warn!(?error, "cannot read remarks"));
            let index = dataset.handle.owner.folder.docs_index();
            for record in tables.unwrap_or_default().iter() {
                if sources
                    .is_none_or(|sources| sources.iter().any(|source| is_source(source, record)))
                {
                    let texts = remark_texts(record, &columns).into_iter();
                    remarks.extend(texts.map(|text| Remark {
                        text,
                        index: index.clone(),
                        path: record.path.clone(),
                    }));
                }
            }
        }
        let Remark { index, path, .. } = remarks.first()?;
        let mut reason = remarks.iter().take(MAX_REMARKS).map(|remark| &remark.text).join(". ");
        if let more @ 1.. = remarks.len().saturating_sub(MAX_REMARKS) {
            reason += &format!(". There are {more} more; filter by [ax_path] to see them");
        }
        let request = format!("POST /{index}/_read");
        Some(Hint::new("table_remark", reason, request, Some(json!({"path": path}))))
    }
}

fn is_source(source: &RowSource, TableRecord { path, table }: &TableRecord) -> bool {
    source.ax_path == *path
        && SourceField::Sheet.value_in(source) == table.sheet
        && SourceField::Block.value_in(source) == table.title
}

/// Returns the remarks on a table and on those of its columns that are among `columns`.
fn remark_texts(record: &TableRecord, columns: &[&str]) -> Vec<String> {
    let label = record.label();
    let used = record.table.columns.iter().filter(|column| columns.contains(&column.name.as_str()));
    let on_columns = used
        .filter(|column| !column.remark.is_empty())
        .map(|column| format!("{label}, column [{}]: {}", column.name, column.remark));
    let on_table = record.table.remarks.iter().map(|remark| format!("{label}: {remark}"));
    on_columns.chain(on_table).collect()
}
