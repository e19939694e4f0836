//! Describes the tables that the hits of `find`, `grep` and `read` lie in.
//!
//! A row in the middle of a table means little without its column names, and a question about all
//! rows is answered by the table's dataset rather than by its text.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use xerj_api::{Cites, Location};
use xerj_format::datasets::{TableRecord, shape_of};

use crate::file_role::is_fixture_folder;
use crate::render::excerpt::clip;
use crate::render::index_status::SearchedFolders;
use crate::render::listing::{comma_list, shorten};
use crate::render::{Audience, count};
use crate::{Corpus, Result};

/// The number of files of one folder whose tables are looked up, and of tables in a reply.
const MAX_FILES: usize = 100;
const MAX_TABLES: usize = 100;

const MAX_LINES: usize = 4;
const NAMES_WIDTH: usize = 120;
const COLUMNS_WIDTH: usize = 400;

/// A table on whose sheet, or in whose file, a hit lies.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct HitTable {
    /// The name of the index that holds the file.
    pub index: String,
    /// The path of the file, relative to the indexed folder.
    pub path: String,
    /// The sheet of a workbook or the table of a database, which the rows have as `ax_sheet`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub sheet: String,
    /// The title over the table's block, which the rows have as `ax_table`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub title: String,
    /// The field names of the columns, in the order of the file.
    pub columns: Vec<String>,
    /// The number of rows in this table.
    pub rows: u64,
    /// The index that holds the rows. It is absent if the table is indexed only as text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dataset: Option<String>,
}

impl Cites for HitTable {
    fn file(&self) -> (&str, &str) {
        (&self.index, &self.path)
    }
}

/// Whether the tables that are test data of a source project are described.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fixtures {
    Described,
    Omitted,
}

impl Fixtures {
    /// Test data is described only for a search whose `path` argument asks for it.
    pub(crate) fn for_search_in(paths: &[String]) -> Self {
        let is_wanted = paths.iter().any(|path| is_fixture_folder(&format!("{path}/")));
        if is_wanted { Self::Described } else { Self::Omitted }
    }
}

/// Returns the tables at the given places in the files of hits, in the order of the hits.
pub(crate) fn describe<'a, H: Cites + 'a>(
    corpora: &[Corpus],
    places: impl Iterator<Item = (&'a H, &'a Location)>,
    fixtures: Fixtures,
) -> Result<Vec<HitTable>> {
    let sheets = places.map(|(hit, location)| (hit.file(), location.sheet.as_deref()));
    let sheets = sheets.unique().collect_vec();
    let mut described = Vec::new();
    // The tables of a package have no datasets that a request could name.
    for corpus in corpora.iter().filter(|corpus| corpus.folder.package().is_none()) {
        let index = corpus.folder.docs_index();
        let own = sheets.iter().filter(|((cited_index, _), _)| *cited_index == index);
        let own = own.map(|((_, path), sheet)| (*path, *sheet)).collect_vec();
        let paths = own.iter().map(|(path, _)| *path).unique();
        let records = tables_of(corpus, paths, fixtures)?;
        let cited = own.iter().flat_map(|(path, sheet)| {
            records.iter().filter(move |record| {
                record.path == *path && sheet.is_none_or(|sheet| sheet == record.table.sheet)
            })
        });
        let cited = cited.unique_by(|record| (&record.path, record.table.number));
        described.extend(cited.take(MAX_TABLES).map(|record| hit_table(corpus, record)));
    }
    Ok(described)
}

/// Looks up the tables of some files. For source code, it does not touch the index.
fn tables_of<'a>(
    corpus: &Corpus,
    paths: impl Iterator<Item = &'a str>,
    fixtures: Fixtures,
) -> Result<Vec<TableRecord>> {
    let totals = corpus.folder.totals.as_ref();
    if totals.is_none_or(|totals| totals.datasets.is_empty() && totals.text_only_tables == 0) {
        return Ok(Vec::new());
    }
    let mut paths = paths.filter(|path| xerj_languages::detect(path, "").is_none()).collect_vec();
    let is_fixture =
        |path: &&str| path.rfind('/').is_some_and(|end| is_fixture_folder(&path[..=end]));
    if fixtures == Fixtures::Omitted
        && paths.iter().any(is_fixture)
        && !corpus.index.languages()?.is_empty()
    {
        paths.retain(|path| !is_fixture(path));
    }
    paths.truncate(MAX_FILES);
    Ok(if paths.is_empty() { Vec::new() } else { corpus.index.tables_of(&paths)? })
}

fn hit_table(corpus: &Corpus, TableRecord { path, table }: &TableRecord) -> HitTable {
    let shape = shape_of(table);
    let mut datasets = corpus.folder.totals.iter().flat_map(|totals| &totals.datasets);
    let dataset = datasets.find(|dataset| dataset.shapes.contains(&shape));
    HitTable {
        index: corpus.folder.docs_index(),
        path: path.clone(),
        sheet: table.sheet.clone(),
        title: table.title.clone(),
        columns: table.columns.iter().map(|column| column.name.clone()).collect(),
        rows: table.row_count,
        dataset: dataset.map(|dataset| corpus.folder.dataset_index(dataset)),
    }
}

/// Renders one line for each set of tables that have the same columns and the same dataset.
pub(crate) fn notes(
    tables: &[HitTable],
    folders: SearchedFolders<'_>,
    audience: Audience,
) -> Vec<String> {
    let is_alike = |one: &HitTable, other: &HitTable| {
        one.dataset == other.dataset && one.columns == other.columns
    };
    let firsts = tables.iter().unique_by(|table| (&table.dataset, &table.columns)).collect_vec();
    let line = |first: &&HitTable| {
        let alike = tables.iter().filter(|table| is_alike(table, first));
        let names = alike.map(|table| label(table, folders)).unique().collect();
        let columns = first.columns.iter().map(|name| shorten(name)).collect();
        let dataset = first.dataset.as_ref().map(|dataset| format!("; dataset {dataset}"));
        format!(
            "columns of {}: {}{}",
            comma_list(names, 0, NAMES_WIDTH),
            comma_list(columns, 0, COLUMNS_WIDTH),
            dataset.unwrap_or_default()
        )
    };
    let mut lines = firsts.iter().take(MAX_LINES).map(line).collect_vec();
    if let more @ 1.. = firsts.len() - lines.len() {
        let tables = count(more as u64, "more table");
        lines.push(format!(
            "{tables}; {} with a file's path gives its columns",
            audience.tool("map")
        ));
    }
    lines
}

fn label(table: &HitTable, folders: SearchedFolders<'_>) -> String {
    let path = folders.path(table);
    let names = [&table.sheet, &table.title].into_iter().filter(|name| !name.is_empty()).join(": ");
    if names.is_empty() { path } else { format!("{path} ({})", clip(&names, NAMES_WIDTH / 2)) }
}
