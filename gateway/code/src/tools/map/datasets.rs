//! The datasets in a map: their columns, and a query for each.

use itertools::Itertools;
use serde_json::{Value, json};
use xerj_format::datasets::{TableRecord, shape_of, type_name};
use xerj_proto::{Column, ColumnType, Dataset};

use crate::Result;
use crate::scope::Scope;
use crate::tools::map::{DatasetColumn, DatasetQuery, DatasetSummary, MapSummary};

const MAX_FILES: usize = 20;
const MAX_EXAMPLES: usize = 3;
const MAX_REMARKS: usize = 3;

/// Adds the datasets that have a table within the scope, and counts its other tables.
pub(super) fn describe(scope: &Scope<'_>, summary: &mut MapSummary) -> Result<()> {
    let (folder, tables) = (&scope.corpus.folder, scope.corpus.index.tables()?);
    let mut by_shape = tables.iter().enumerate().into_group_map_by(|(_, it)| shape_of(&it.table));
    let is_in_scope = |record: &TableRecord| scope.filter.admits_path(&record.path);
    for (index, dataset) in folder.dataset_indices() {
        let members = dataset.shapes.iter().filter_map(|shape| by_shape.remove(shape)).flatten();
        let members = members.sorted_by_key(|(position, _)| *position).map(|(_, record)| record);
        let members = members.collect_vec();
        if members.iter().copied().any(is_in_scope) {
            summary.datasets.push(summarised(index, dataset, &members));
        }
    }
    let others = by_shape.values().flatten().filter(|(_, record)| is_in_scope(record));
    summary.text_only_tables += others.count() as u64;
    Ok(())
}

fn summarised(index: String, dataset: &Dataset, tables: &[&TableRecord]) -> DatasetSummary {
    let files = tables.iter().map(|record| &record.path).dedup().collect_vec();
    let namesakes = tables.iter().flat_map(|record| {
        record.table.columns.iter().map(|column| (&column.name, (&record.path, column)))
    });
    let namesakes = namesakes.into_group_map();
    let columns = dataset.columns.iter().map(|column| {
        let all = namesakes.get(&column.name).map_or(&[][..], Vec::as_slice);
        let examples = all.iter().flat_map(|(_, it)| &it.examples).unique().take(MAX_EXAMPLES);
        let remarks = all.iter().filter(|(_, it)| !it.remark.is_empty()).map(|(path, it)| {
            if files.len() == 1 { it.remark.clone() } else { format!("{path}: {}", it.remark) }
        });
        DatasetColumn {
            name: column.name.clone(),
            kind: type_name(column.r#type()).into(),
            examples: examples.filter_map(|json| serde_json::from_str(json).ok()).collect(),
            remarks: remarks.take(MAX_REMARKS).collect(),
        }
    });
    DatasetSummary {
        rows: dataset.row_count,
        files: files.iter().take(MAX_FILES).map(|path| (*path).clone()).collect(),
        more_files: files.len().saturating_sub(MAX_FILES) as u64,
        columns: columns.collect(),
        query: DatasetQuery { request: format!("POST /{index}/_search"), body: query(dataset) },
        index,
    }
}

/// A first look: a few rows, the commonest values of a keyword, and the range of a number.
fn query(dataset: &Dataset) -> Value {
    let first = |kind| {
        let is_identifier = |column: &&Column| column.name == "id" || column.name.ends_with("_id");
        let of_kind = dataset.columns.iter().filter(|column| column.r#type() == kind);
        of_kind.min_by_key(is_identifier).map(|column| &column.name)
    };
    let mut body = json!({"size": 3});
    if let Some(name) = first(ColumnType::Keyword) {
        body["aggs"][name] = json!({"terms": {"field": name}});
    }
    let numbers = [ColumnType::Double, ColumnType::Long, ColumnType::Date];
    if let Some(name) = numbers.into_iter().find_map(first) {
        body["aggs"][name] = json!({"stats": {"field": name}});
    }
    body
}
