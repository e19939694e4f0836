//! Builds the query that a map offers for a first look at a dataset.

use serde_json::{Value, json};
use xerj_proto::{Column, ColumnType, Dataset};

/// Builds a query for a few rows, the most common values of a keyword column, and statistics of a
/// numeric column. It covers the rows of `files`, and not those of the dataset's `other_files`.
pub(super) fn example_query(dataset: &Dataset, files: &[&str], other_files: &[&str]) -> Value {
    let first_column_of = |kind| {
        let is_identifier = |column: &&Column| column.name == "id" || column.name.ends_with("_id");
        let of_kind = dataset.columns.iter().filter(|column| column.r#type() == kind);
        of_kind.min_by_key(is_identifier).map(|column| &column.name)
    };
    let mut body = json!({"size": 3});
    if !other_files.is_empty() {
        body["query"] = file_filter(files, other_files);
    }
    if let Some(name) = first_column_of(ColumnType::Keyword) {
        body["aggs"][name] = json!({"terms": {"field": name}});
    }
    let numeric_types = [ColumnType::Double, ColumnType::Long, ColumnType::Date];
    if let Some(name) = numeric_types.into_iter().find_map(first_column_of) {
        body["aggs"][name] = json!({"stats": {"field": name}});
    }
    body
}

/// Returns a short query that matches `files` and none of `other_files`.
fn file_filter(files: &[&str], other_files: &[&str]) -> Value {
    if let [only] = files {
        json!({"term": {"ax_path": only}})
    } else if let Some(folder) = own_folder(files, other_files) {
        json!({"prefix": {"ax_path": folder}})
    } else if files.len() <= other_files.len() {
        json!({"terms": {"ax_path": files}})
    } else if let Some(folder) = own_folder(other_files, files) {
        json!({"bool": {"must_not": {"prefix": {"ax_path": folder}}}})
    } else {
        json!({"bool": {"must_not": {"terms": {"ax_path": other_files}}}})
    }
}

/// Returns the innermost folder that holds all of `files`, if it holds none of `other_files`.
fn own_folder<'a>(files: &[&'a str], other_files: &[&str]) -> Option<&'a str> {
    let first = files.first()?;
    let mut folders = first.rmatch_indices('/').map(|(offset, _)| &first[..=offset]);
    let common = folders.find(|folder| files.iter().all(|path| path.starts_with(folder)))?;
    other_files.iter().all(|path| !path.starts_with(common)).then_some(common)
}
