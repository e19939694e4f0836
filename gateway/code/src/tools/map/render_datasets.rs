//! Renders the datasets of a map, in as much detail as the budget allows.

use itertools::Itertools;

use crate::render::excerpt::clip;
use crate::render::listing::{self, comma_list};
use crate::render::{Audience, count, printed_size};
use crate::tools::map::{DatasetColumn, DatasetQuery, DatasetSummary, MapSummary};

const FILES_WIDTH: usize = 100;
const EXAMPLE_WIDTH: usize = 40;
const MAX_FILTER_BYTES: usize = 600;

/// The minimum number of bytes for the list of a dataset's columns in the brief form.
const MIN_COLUMNS_WIDTH: usize = 160;

/// The number of columns above which a dataset is wide.
const MAX_NARROW_COLUMNS: usize = 60;

/// Renders the datasets in `available` bytes. Each gets its brief form first. Then, starting with
/// the largest, each is expanded to its full form if that still fits. A wide dataset is only
/// expanded with `expands_wide`.
pub(crate) fn lines(
    summary: &MapSummary,
    available: usize,
    expands_wide: bool,
    audience: Audience,
) -> Vec<String> {
    let MapSummary { datasets, text_only_tables, .. } = summary;
    let mut footer = Vec::new();
    if *text_only_tables > 0 {
        footer.push(format!("{} without an index: text only", count(*text_only_tables, "table")));
    }
    if let Some(folder) = &summary.fixture_folder {
        let tables = count(summary.fixture_tables, "table");
        let path = audience.argument("path", folder);
        footer.push(format!("{tables} of test data left out; {path} shows those in it"));
    }
    let remedy = format!("{} or {} shows more", audience.name("max_tokens"), audience.name("path"));
    let available = available.saturating_sub(printed_size(&footer) + remedy.len() + 50);

    let width =
        (available / datasets.len().max(1)).saturating_sub(2 * FILES_WIDTH).max(MIN_COLUMNS_WIDTH);
    let mut forms = datasets.iter().map(|dataset| brief_form(dataset, width)).collect_vec();
    if let (Some(form), Some(dataset)) = (forms.first_mut(), datasets.first()) {
        form.push(query(dataset));
    }
    let (brief_lines, shown) = listing::fit(forms.iter().cloned(), available);
    let mut remaining = available.saturating_sub(printed_size(&brief_lines));
    let mut is_cut = false;
    forms.truncate(shown);
    for (form, dataset) in forms.iter_mut().zip(datasets) {
        let full = full_form(dataset);
        match (remaining + printed_size(form)).checked_sub(printed_size(&full)) {
            Some(rest) if expands_wide || dataset.columns.len() <= MAX_NARROW_COLUMNS => {
                remaining = rest;
                *form = full;
            }
            _ => is_cut = true,
        }
    }
    let total = datasets.len() as u64 + summary.more_datasets;
    if (shown as u64) < total {
        footer.insert(0, format!("{shown} of {total} datasets; {remedy}"));
    } else if is_cut {
        footer.insert(0, format!("examples and remarks are left out; {remedy}"));
    }
    forms.into_iter().flatten().chain(footer).collect()
}

/// Counts the datasets, for a map in which even one description would crowd out the source code.
pub(super) fn count_only(summary: &MapSummary, audience: Audience) -> Option<String> {
    let first = summary.datasets.first()?;
    let datasets = count(summary.datasets.len() as u64 + summary.more_datasets, "dataset");
    let remedy = format!("{} or {}", audience.name("max_tokens"), audience.name("path"));
    Some(format!("{datasets}, such as {}; {remedy} shows more", first.index))
}

/// Renders a dataset's heading and one line with the names and types of its columns.
fn brief_form(dataset: &DatasetSummary, width: usize) -> Vec<String> {
    let columns = dataset.columns.iter().map(|column| format!("{} {}", column.name, column.kind));
    vec![heading(dataset), format!("  {}", comma_list(columns.collect(), 0, width))]
}

/// Renders a dataset's heading, a line with examples for each column, and an example query.
fn full_form(dataset: &DatasetSummary) -> Vec<String> {
    let columns = dataset.columns.iter().map(column);
    let remarks = dataset.remarks.iter().map(|remark| format!("  remark: {remark}"));
    [heading(dataset)].into_iter().chain(columns).chain(remarks).chain([query(dataset)]).collect()
}

fn heading(
    DatasetSummary { index, rows, other_rows, files, more_files, .. }: &DatasetSummary,
) -> String {
    let files = comma_list(files.clone(), *more_files, FILES_WIDTH);
    let mut heading = format!("dataset {index}: {} of {files}", count(*rows, "row"));
    if *other_rows > 0 {
        heading += &format!("; it also has {} of other files", count(*other_rows, "row"));
    }
    heading
}

fn column(DatasetColumn { name, kind, examples, remarks }: &DatasetColumn) -> String {
    let mut line = format!("  {name} {kind}");
    if !examples.is_empty() {
        let examples = examples.iter().map(|value| clip(&value.to_string(), EXAMPLE_WIDTH));
        line += &format!(": {}", examples.format(", "));
    }
    if !remarks.is_empty() {
        line += &format!(" ({})", remarks.join("; "));
    }
    line
}

fn query(dataset: &DatasetSummary) -> String {
    let DatasetQuery { request, body } = &dataset.query;
    let filter_bytes = body.get("query").map_or(0, |filter| filter.to_string().len());
    if filter_bytes > MAX_FILTER_BYTES && dataset.files.len() > 1 {
        return "  too many files to name in a query; map one file or folder for its own".into();
    }
    format!("  {request} {body}")
}
