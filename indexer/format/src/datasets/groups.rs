//! Groups tables into datasets. The result depends only on the tables, not on the order in which
//! they were indexed.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use tantivy::query::{Query, TermQuery};
use tantivy::schema::IndexRecordOption::Basic;
use xerj_proto::{Column, ColumnType, Dataset};

use super::names::{name_of, unused_name};
use super::records::TableRecord;
use super::shape::{indexed_types, is_large, is_too_wide, shape_of, shape_term, sorted_columns};
use crate::{Result, Snapshot};

/// The maximum number of datasets in one folder that get an index.
const MAX_DATASETS: usize = 32;

/// The datasets of a folder.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Datasets {
    /// The datasets that get an index, largest first.
    pub indexed: Vec<Dataset>,
    /// The number of tables that belong to no indexed dataset.
    pub text_only_tables: u64,
}

/// A set of tables that have the same column names and compatible column types.
struct TableGroup {
    /// The positions of the group's tables in the list of all tables.
    tables: Vec<usize>,
    shapes: Vec<u64>,
    rows: u64,
    /// For each column in name order, the types that every table of the group indexes it as.
    indexed_types: Vec<Vec<ColumnType>>,
}

impl Snapshot {
    /// Returns the datasets that the tables in this index form.
    pub fn datasets(&self) -> Result<Datasets> {
        let mut datasets = Datasets::of(&self.tables()?);
        // A file that is still being read, or was cut short, has fewer rows than it declares.
        for dataset in &mut datasets.indexed {
            let count_rows =
                |shape: &u64| TermQuery::new(shape_term(*shape), Basic).count(self.searcher());
            let row_count =
                dataset.shapes.iter().map(count_rows).sum::<tantivy::Result<usize>>()?;
            dataset.row_count = row_count as u64;
        }
        Ok(datasets)
    }
}

impl Datasets {
    /// Groups `tables`, which must be in walk order, into datasets.
    pub fn of(tables: &[TableRecord]) -> Self {
        let mut groups = groups(tables);
        groups.sort_by_key(|group| (Reverse(group.rows), group.tables[0]));
        groups.truncate(MAX_DATASETS);
        let included: usize = groups.iter().map(|group| group.tables.len()).sum();
        // Names are assigned in walk order, so that two datasets do not swap names as they grow.
        groups.sort_by_key(|group| group.tables[0]);
        let mut indexed: Vec<Dataset> = Vec::new();
        for group in groups {
            let mut dataset = group.into_dataset(tables);
            dataset.name =
                unused_name(&dataset.name, |name| indexed.iter().any(|other| other.name == name));
            indexed.push(dataset);
        }
        indexed.sort_by_key(|dataset| Reverse(dataset.row_count));
        Self { indexed, text_only_tables: (tables.len() - included) as u64 }
    }
}

/// Forms the groups. Starting with the shape that has the most rows, each shape joins the first
/// group that it is compatible with.
fn groups(tables: &[TableRecord]) -> Vec<TableGroup> {
    let mut shapes = BTreeMap::<u64, Vec<usize>>::new();
    for (position, record) in
        tables.iter().enumerate().filter(|(_, record)| !is_too_wide(&record.table))
    {
        shapes.entry(shape_of(&record.table)).or_default().push(position);
    }
    let single_shape_groups =
        shapes.into_iter().map(|(shape, members)| TableGroup::new(shape, members, tables));
    let mut by_names = HashMap::<Vec<&str>, Vec<TableGroup>>::new();
    for group in single_shape_groups.sorted_by_key(|group| (Reverse(group.rows), group.tables[0])) {
        let columns = sorted_columns(&tables[group.tables[0]].table);
        let same_names = by_names
            .entry(columns.iter().map(|column| column.name.as_str()).collect())
            .or_default();
        match same_names.iter_mut().find(|other| other.is_compatible_with(&group)) {
            Some(other) => other.absorb(group),
            None => same_names.push(group),
        }
    }
    let mut groups = by_names.into_values().flatten().collect_vec();
    groups.iter_mut().for_each(|group| group.tables.sort_unstable());
    groups
}

impl TableGroup {
    fn new(shape: u64, members: Vec<usize>, tables: &[TableRecord]) -> Self {
        let first = &tables[members[0]].table;
        let columns = sorted_columns(first).into_iter();
        Self {
            rows: members.iter().map(|member| tables[*member].table.row_count).sum(),
            indexed_types: columns
                .map(|column| indexed_types(column.r#type(), is_large(first)).to_vec())
                .collect(),
            tables: members,
            shapes: vec![shape],
        }
    }

    fn is_compatible_with(&self, other: &Self) -> bool {
        let mut columns = self.indexed_types.iter().zip(&other.indexed_types);
        columns.all(|(own, others)| own.iter().any(|kind| others.contains(kind)))
    }

    fn absorb(&mut self, other: Self) {
        for (own, others) in self.indexed_types.iter_mut().zip(&other.indexed_types) {
            own.retain(|kind| others.contains(kind));
        }
        self.tables.extend(other.tables);
        self.shapes.extend(other.shapes);
        self.rows += other.rows;
    }

    fn into_dataset(self, tables: &[TableRecord]) -> Dataset {
        let members = self.tables.iter().map(|position| &tables[*position]).collect_vec();
        let first = &members[0].table;
        let names = sorted_columns(first).into_iter().map(|column| &column.name);
        let kinds: HashMap<_, _> = names.zip(self.indexed_types.iter().map(|all| all[0])).collect();
        let widened = |column: &Column| Column {
            name: column.name.clone(),
            r#type: kinds[&column.name].into(),
            ..Column::default()
        };
        Dataset {
            name: name_of(&members),
            columns: first.columns.iter().map(widened).collect(),
            row_count: self.rows,
            table_count: members.len() as u64,
            is_large: members.iter().any(|member| is_large(&member.table)),
            shapes: self.shapes,
        }
    }
}

#[cfg(test)]
mod tests {
    use xerj_proto::ColumnType::{Date, Double, Empty, Keyword, Long, Text};
    use xerj_proto::Table;

    use super::*;

    /// Each dataset's name and type, for tables of one column.
    fn datasets_of(tables: &[(&str, u64, ColumnType)]) -> Vec<(String, ColumnType)> {
        let record = |&(path, row_count, kind): &(&str, u64, ColumnType)| {
            let columns =
                vec![Column { name: "x".into(), r#type: kind.into(), ..Column::default() }];
            TableRecord {
                path: path.into(),
                table: Table { columns, row_count, ..Table::default() },
            }
        };
        let datasets = Datasets::of(&tables.iter().map(record).collect_vec()).indexed.into_iter();
        datasets.map(|dataset| (dataset.name, dataset.columns[0].r#type())).collect()
    }

    #[test]
    fn a_dataset_takes_the_wider_type() {
        let pairs = [(Long, Double), (Long, Keyword), (Empty, Date), (Keyword, Text), (Long, Text)];
        for (narrow, wide) in pairs {
            for (one, other) in [(narrow, wide), (wide, narrow)] {
                assert_eq!(
                    datasets_of(&[("t_1.csv", 2, one), ("t_2.csv", 1, other)]),
                    [("t".into(), wide)]
                );
            }
        }
    }

    #[test]
    fn types_that_conflict_form_datasets_of_their_own() {
        let three =
            datasets_of(&[("a/t.csv", 1, Keyword), ("b/t.csv", 5, Long), ("c/t.csv", 3, Double)]);
        assert_eq!(three, [("t_2".into(), Double), ("t".into(), Keyword)]);
        assert_eq!(datasets_of(&[("a.csv", 1 << 20, Long), ("b.csv", 1, Keyword)]).len(), 2);
    }
}
