//! Describes the datasets in a map, each with its columns and an example query. A dataset is a
//! group of tables that have the same columns.

use std::cmp::Reverse;

use itertools::Itertools;
use xerj_format::datasets::{TableRecord, shape_of, type_name};
use xerj_proto::{ColumnType, Dataset, Table};

use super::example_query::example_query;
use super::folders::folder_with_slash;
use crate::Result;
use crate::file_role::is_fixture_folder;
use crate::scope::FolderScope;
use crate::tools::map::{DatasetColumn, DatasetQuery, DatasetSummary, MapSummary};

const MAX_FILES: usize = 20;
const MAX_EXAMPLES: usize = 3;
const MAX_REMARKS: usize = 3;

/// A dataset that has tables among the files of a map.
struct SelectedDataset<'a> {
    dataset: &'a Dataset,
    tables: Vec<&'a TableRecord>,
    /// The dataset's tables in other files.
    others: Vec<&'a TableRecord>,
}

/// Adds to `summary` the largest datasets that have a table in the scope, and counts the scope's
/// tables that belong to no dataset. With `skips_fixtures`, the tables that are test data are only
/// counted.
pub(super) fn describe(
    scope: &FolderScope<'_>,
    skips_fixtures: bool,
    max_datasets: usize,
    summary: &mut MapSummary,
) -> Result<()> {
    let folder = &scope.corpus.folder;
    let tables = scope.corpus.index.tables()?;
    let mut by_shape =
        tables.iter().enumerate().into_group_map_by(|(_, record)| shape_of(&record.table));
    let is_fixture = |path: &str| skips_fixtures && is_fixture_folder(folder_with_slash(path));
    let is_in_scope =
        |record: &TableRecord| scope.filter.accepts_path(&record.path) && !is_fixture(&record.path);
    let all_paths = tables.iter().map(|record| record.path.as_str());
    let fixtures = all_paths.filter(|path| scope.filter.accepts_path(path) && is_fixture(path));
    let fixtures_by_folder = fixtures.counts_by(outermost_fixture_folder);
    summary.fixture_tables += fixtures_by_folder.values().sum::<usize>() as u64;
    let fullest = fixtures_by_folder.into_iter().max_by_key(|(folder, tables)| (*tables, *folder));
    if let Some((folder, _)) = fullest {
        summary.fixture_folder.get_or_insert_with(|| folder.trim_end_matches('/').to_owned());
    }
    let mut selected = Vec::new();
    for dataset in folder.totals.iter().flat_map(|totals| &totals.datasets) {
        let members = dataset.shapes.iter().filter_map(|shape| by_shape.remove(shape)).flatten();
        let members = members.sorted_by_key(|(position, _)| *position).map(|(_, record)| record);
        let (tables, others): (Vec<_>, _) = members.partition(|record| is_in_scope(record));
        if !tables.is_empty() {
            selected.push(SelectedDataset { dataset, tables, others });
        }
    }
    selected.sort_by_cached_key(|selected| Reverse(selected.rows()));
    summary.more_datasets += selected.len().saturating_sub(max_datasets) as u64;
    for selected in selected.iter().take(max_datasets) {
        summary.datasets.push(selected.summarise(folder.dataset_index(selected.dataset)));
    }
    let without_dataset = by_shape.values().flatten().filter(|(_, record)| is_in_scope(record));
    summary.text_only_tables += without_dataset.count() as u64;
    Ok(())
}

fn outermost_fixture_folder(path: &str) -> &str {
    let mut folders = path.match_indices('/').map(|(offset, _)| &path[..=offset]);
    folders.find(|folder| is_fixture_folder(folder)).unwrap_or(path)
}

impl SelectedDataset<'_> {
    fn rows(&self) -> u64 {
        if self.others.is_empty() {
            self.dataset.row_count
        } else {
            self.tables.iter().map(|record| record.table.row_count).sum()
        }
    }

    fn summarise(&self, index: String) -> DatasetSummary {
        let files = paths(&self.tables);
        let sheets = self.distinguishing_field("ax_sheet", |table| &table.sheet);
        let titles = self.distinguishing_field("ax_table", |table| &table.title);
        let remarks = self.tables.iter().flat_map(|record| {
            record.table.remarks.iter().map(|remark| self.attributed(record, remark))
        });
        DatasetSummary {
            rows: self.rows(),
            other_rows: self.dataset.row_count.saturating_sub(self.rows()),
            files: files.iter().take(MAX_FILES).map(|path| (*path).to_owned()).collect(),
            more_files: files.len().saturating_sub(MAX_FILES) as u64,
            columns: self.columns().into_iter().chain(sheets).chain(titles).collect(),
            remarks: remarks.take(MAX_REMARKS).collect(),
            query: DatasetQuery {
                request: format!("POST /{index}/_search"),
                body: example_query(self.dataset, &files, &paths(&self.others)),
            },
            index,
        }
    }

    fn columns(&self) -> Vec<DatasetColumn> {
        let by_name = self.tables.iter().flat_map(|record| {
            record.table.columns.iter().map(move |column| (&column.name, (*record, column)))
        });
        let by_name = by_name.into_group_map();
        let columns = self.dataset.columns.iter().map(|column| {
            let occurrences = by_name.get(&column.name).map_or(&[][..], Vec::as_slice);
            let examples = occurrences
                .iter()
                .flat_map(|(_, column)| &column.examples)
                .unique()
                .take(MAX_EXAMPLES);
            let remarked = occurrences.iter().filter(|(_, column)| !column.remark.is_empty());
            let remarks = remarked.map(|(record, column)| self.attributed(record, &column.remark));
            DatasetColumn {
                name: column.name.clone(),
                kind: type_name(column.r#type()).into(),
                examples: examples.filter_map(|json| serde_json::from_str(json).ok()).collect(),
                remarks: remarks.take(MAX_REMARKS).collect(),
            }
        });
        columns.collect()
    }

    /// Describes a field that rows get from their table, if it differs between the tables.
    fn distinguishing_field(
        &self,
        name: &str,
        value_of: fn(&Table) -> &String,
    ) -> Option<DatasetColumn> {
        let values =
            self.tables.iter().map(|record| value_of(&record.table)).unique().collect_vec();
        let named = values.iter().filter(|value| !value.is_empty());
        let value_count = (values.len() > MAX_EXAMPLES).then(|| format!("{} in all", values.len()));
        (values.len() > 1).then(|| DatasetColumn {
            name: name.into(),
            kind: type_name(ColumnType::Keyword).into(),
            examples: named.take(MAX_EXAMPLES).map(|value| value.as_str().into()).collect(),
            remarks: value_count.into_iter().collect(),
        })
    }

    /// Says which table a remark is about, unless there is only one.
    fn attributed(&self, record: &TableRecord, remark: &str) -> String {
        if self.tables.len() == 1 {
            remark.to_owned()
        } else {
            format!("{}: {remark}", record.label())
        }
    }
}

fn paths<'a>(tables: &[&'a TableRecord]) -> Vec<&'a str> {
    tables.iter().map(|record| record.path.as_str()).dedup().collect()
}
