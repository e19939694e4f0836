//! The datasets of a map, in as much detail as there is room for.

use itertools::Itertools;

use crate::render::excerpt::clip;
use crate::render::listing::{
    list, {self},
};
use crate::render::{Reader, count, size};
use crate::tools::map::{DatasetColumn, DatasetSummary, MapSummary};

const FILES_WIDTH: usize = 100;
const EXAMPLE_WIDTH: usize = 40;

/// The least that a dataset's columns get when all are cut short.
const COLUMNS_WIDTH: usize = 160;

/// Each gets its brief form. Then the largest get their full one, for as long as there is room.
pub(crate) fn lines(summary: &MapSummary, room: usize, reader: Reader) -> Vec<String> {
    let MapSummary { datasets, text_only_tables, .. } = summary;
    let mut footer = Vec::new();
    if *text_only_tables > 0 {
        footer.push(format!("{} without an index: text only", count(*text_only_tables, "table")));
    }
    let cure = format!("{} or {} shows more", reader.name("max_tokens"), reader.name("path"));
    let room = room.saturating_sub(size(&footer) + cure.len() + 50);

    let width = (room / datasets.len().max(1)).saturating_sub(2 * FILES_WIDTH).max(COLUMNS_WIDTH);
    let mut forms = datasets.iter().map(|dataset| brief(dataset, width)).collect_vec();
    if let (Some(form), Some(dataset)) = (forms.first_mut(), datasets.first()) {
        form.push(query(dataset));
    }
    let (briefly, shown) = listing::fit(forms.iter().cloned(), room);
    let (mut left, mut is_cut) = (room.saturating_sub(size(&briefly)), false);
    forms.truncate(shown);
    for (form, dataset) in forms.iter_mut().zip(datasets) {
        let full = full(dataset);
        match (left + size(form)).checked_sub(size(&full)) {
            Some(rest) => (left, *form) = (rest, full),
            None => is_cut = true,
        }
    }
    if shown < datasets.len() {
        footer.insert(0, format!("{shown} of {} datasets; {cure}", datasets.len()));
    } else if is_cut {
        footer.insert(0, format!("examples and remarks are left out; {cure}"));
    }
    forms.into_iter().flatten().chain(footer).collect()
}

fn brief(dataset: &DatasetSummary, width: usize) -> Vec<String> {
    let columns = dataset.columns.iter().map(|column| format!("{} {}", column.name, column.kind));
    vec![heading(dataset), format!("  {}", list(columns.collect(), 0, width))]
}

fn full(dataset: &DatasetSummary) -> Vec<String> {
    let columns = dataset.columns.iter().map(column);
    [heading(dataset)].into_iter().chain(columns).chain([query(dataset)]).collect()
}

fn heading(DatasetSummary { index, rows, files, more_files, .. }: &DatasetSummary) -> String {
    let files = list(files.clone(), *more_files, FILES_WIDTH);
    format!("dataset {index}: {} of {files}", count(*rows, "row"))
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
    format!("  {} {}", dataset.query.request, dataset.query.body)
}
