//! Describes the datasets in a map, each with its columns and an example query. A dataset is a
//! group of tables that have the same columns.

use itertools::Itertools;
use serde_json::{Value, json};
use xerj_format::datasets::{TableRecord, shape_of, type_name};
use xerj_proto::{Column, ColumnType, Dataset};

use super::folders::folder_with_slash;
use crate::Result;
use crate::file_role::is_fixture_folder;
use crate::scope::FolderScope;
use crate::tools::map::{DatasetColumn, DatasetQuery, DatasetSummary, MapSummary};

const MAX_FILES: usize = 20;
const MAX_EXAMPLES: usize = 3;
const MAX_REMARKS: usize = 3;

/// Adds to `summary` each dataset that has a table in the scope, and counts the scope's tables that
/// belong to no dataset. With `skips_fixtures`, the tables that are test data are only counted.
pub(super) fn describe(
    scope: &FolderScope<'_>,
    skips_fixtures: bool,
    summary: &mut MapSummary,
) -> Result<()> {
    let folder = &scope.corpus.folder;
    let tables = scope.corpus.index.tables()?;
    let mut by_shape =
        tables.iter().enumerate().into_group_map_by(|(_, record)| shape_of(&record.table));
    let is_fixture = |path: &str| skips_fixtures && is_fixture_folder(folder_with_slash(path));
    let is_in_scope =
        |record: &TableRecord| scope.filter.accepts_path(&record.path) && !is_fixture(&record.path);
    let paths = tables.iter().map(|record| record.path.as_str());
    let fixtures = paths.filter(|path| scope.filter.accepts_path(path) && is_fixture(path));
    let fixtures_by_folder = fixtures.counts_by(outermost_fixture_folder);
    summary.fixture_tables += fixtures_by_folder.values().sum::<usize>() as u64;
    let fullest = fixtures_by_folder.into_iter().max_by_key(|(folder, tables)| (*tables, *folder));
    if let Some((folder, _)) = fullest {
        summary.fixture_folder.get_or_insert_with(|| folder.trim_end_matches('/').to_owned());
    }
    for (index, dataset) in folder.dataset_indices() {
        let members = dataset.shapes.iter().filter_map(|shape| by_shape.remove(shape)).flatten();
        let members = members.sorted_by_key(|(position, _)| *position).map(|(_, record)| record);
        let members = members.collect_vec();
        if members.iter().copied().any(is_in_scope) {
            summary.datasets.push(summarise_dataset(index, dataset, &members));
        }
    }
    let without_dataset = by_shape.values().flatten().filter(|(_, record)| is_in_scope(record));
    summary.text_only_tables += without_dataset.count() as u64;
    Ok(())
}

fn outermost_fixture_folder(path: &str) -> &str {
    let mut folders = path.match_indices('/').map(|(offset, _)| &path[..=offset]);
    folders.find(|folder| is_fixture_folder(folder)).unwrap_or(path)
}

fn summarise_dataset(index: String, dataset: &Dataset, tables: &[&TableRecord]) -> DatasetSummary {
    let files = tables.iter().map(|record| &record.path).dedup().collect_vec();
    let columns_by_name = tables.iter().flat_map(|record| {
        record.table.columns.iter().map(|column| (&column.name, (&record.path, column)))
    });
    let columns_by_name = columns_by_name.into_group_map();
    let columns = dataset.columns.iter().map(|column| {
        let occurrences = columns_by_name.get(&column.name).map_or(&[][..], Vec::as_slice);
        let examples =
            occurrences.iter().flat_map(|(_, column)| &column.examples).unique().take(MAX_EXAMPLES);
        let remarks = occurrences.iter().filter(|(_, column)| !column.remark.is_empty()).map(
            |(path, column)| {
                if files.len() == 1 {
                    column.remark.clone()
                } else {
                    format!("{path}: {}", column.remark)
                }
            },
        );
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
        query: DatasetQuery {
            request: format!("POST /{index}/_search"),
            body: example_query(dataset),
        },
        index,
    }
}

/// Builds a query for a first look at a dataset. It asks for a few rows, the most common values of
/// a keyword column, and statistics of a numeric column.
fn example_query(dataset: &Dataset) -> Value {
    let first_column_of = |kind| {
        let is_identifier = |column: &&Column| column.name == "id" || column.name.ends_with("_id");
        let of_kind = dataset.columns.iter().filter(|column| column.r#type() == kind);
        of_kind.min_by_key(is_identifier).map(|column| &column.name)
    };
    let mut body = json!({"size": 3});
    if let Some(name) = first_column_of(ColumnType::Keyword) {
        body["aggs"][name] = json!({"terms": {"field": name}});
    }
    let numeric_types = [ColumnType::Double, ColumnType::Long, ColumnType::Date];
    if let Some(name) = numeric_types.into_iter().find_map(first_column_of) {
        body["aggs"][name] = json!({"stats": {"field": name}});
    }
    body
}
