//! Groups tables into datasets. The result depends only on the tables, not on the order in which
//! they were indexed.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use tantivy::DocSet;
use tantivy::schema::IndexRecordOption::Basic;
use xerj_proto::{Column, ColumnType, Dataset, Table};

use super::names::{UniqueNames, name_of};
use super::records::TableRecord;
use super::shape::{
    SHAPE_KEY_PREFIX, indexed_types, is_large, is_too_wide, shape_key, shape_of, sorted_columns,
};
use crate::schema::FIELDS;
use crate::{Result, Snapshot};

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
        if datasets.indexed.is_empty() {
            return Ok(datasets);
        }
        // A file that is still being read, or was cut short, has fewer rows than it declares.
        let counts = self.row_counts()?;
        for dataset in &mut datasets.indexed {
            let keys = dataset.shapes.iter().map(|shape| shape_key(*shape));
            dataset.row_count = keys.filter_map(|key| counts.get(key.as_bytes())).sum();
        }
        Ok(datasets)
    }

    /// Counts the live rows by the term of their shape. It makes one pass over each segment's
    /// terms, because it runs at every commit and a folder may have thousands of shapes.
    fn row_counts(&self) -> Result<HashMap<Vec<u8>, u64>> {
        let mut counts = HashMap::new();
        let end = format!("{SHAPE_KEY_PREFIX}{}", char::MAX);
        for segment in self.searcher().segment_readers() {
            let inverted = segment.inverted_index(FIELDS.key)?;
            let mut terms = inverted.terms().range().ge(SHAPE_KEY_PREFIX).lt(&end).into_stream()?;
            while let Some((key, info)) = terms.next() {
                let rows = match segment.alive_bitset() {
                    Some(alive) => inverted.read_postings_from_terminfo(info, Basic)?.count(alive),
                    None => info.doc_freq,
                };
                *counts.entry(key.to_vec()).or_default() += u64::from(rows);
            }
        }
        Ok(counts)
    }
}

impl Datasets {
    /// Groups `tables`, which must be in walk order, into datasets.
    pub fn of(tables: &[TableRecord]) -> Self {
        let mut groups = groups(tables);
        let included: usize = groups.iter().map(|group| group.tables.len()).sum();
        // Names are assigned in walk order, so that two datasets do not swap names as they grow.
        groups.sort_by_key(|group| group.tables[0]);
        let mut indexed = groups.into_iter().map(|group| group.into_dataset(tables)).collect_vec();
        let mut names = UniqueNames::default();
        for dataset in &mut indexed {
            dataset.name = names.claim(&dataset.name);
        }
        indexed.sort_by_key(|dataset| Reverse(dataset.row_count));
        Self { indexed, text_only_tables: (tables.len() - included) as u64 }
    }
}

/// Returns whether a table or any of its columns has a remark.
pub fn has_remarks(table: &Table) -> bool {
    !table.remarks.is_empty() || table.columns.iter().any(|column| !column.remark.is_empty())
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
            has_remarks: members.iter().any(|member| has_remarks(&member.table)),
            shapes: self.shapes,
        }
    }
}

#[cfg(test)]
mod tests {
    use xerj_proto::ColumnType::{Date, Double, Empty, Keyword, Long, Text};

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
