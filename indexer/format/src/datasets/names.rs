//! Chooses the names of datasets. A name contains no `-`, so it cannot collide with an index of
//! another prefix.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::records::TableRecord;

const MAX_NAME_BYTES: usize = 60;

/// The extensions of compressed files, which follow the file's own extension.
const COMPRESSION_EXTENSIONS: [&str; 3] = [".gz", ".zst", ".zstd"];

/// Returns `wanted` if it is free, and otherwise the first free name among `wanted_2`, `wanted_3`
/// and so on. The name `docs` is reserved for the index of files.
pub fn unused_name(wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut name = wanted.to_owned();
    let mut number = 1;
    while name == "docs" || is_taken(&name) {
        number += 1;
        name = format!("{wanted}_{number}");
    }
    name
}

/// Hands out names as [`unused_name`] does, in constant time even if thousands of datasets want the
/// same one.
#[derive(Default)]
pub(super) struct UniqueNames {
    taken: HashSet<String>,
    /// The last number that was tried for each wanted name.
    numbers: HashMap<String, u32>,
}

impl UniqueNames {
    pub(super) fn claim(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while name == "docs" || !self.taken.insert(name.clone()) {
            let number = self.numbers.entry(wanted.to_owned()).or_insert(1);
            *number += 1;
            name = format!("{wanted}_{number}");
        }
        name
    }
}

/// Names a dataset after the words that the names of all its tables share. If there are none, it is
/// named after their common folder or after the first table.
pub(super) fn name_of(tables: &[&TableRecord]) -> String {
    let mut names = tables.iter().map(|record| words_of(record));
    let first = names.next().unwrap_or_default();
    let shared = names.fold(first.clone(), |mut shared, other| {
        shared.retain(|word| other.contains(word));
        shared
    });
    let folder = tables.iter().map(|record| record.path.rsplit('/').nth(1)).all_equal_value();
    let folder = words(folder.ok().flatten().unwrap_or_default());
    let is_descriptive = |words: &Vec<String>| {
        tables.len() == 1 && !words.is_empty() || words.concat().contains(char::is_alphabetic)
    };
    let name = [shared, folder].into_iter().find(is_descriptive).unwrap_or(first).join("_");
    match name[..name.floor_char_boundary(MAX_NAME_BYTES)].trim_end_matches('_') {
        "" => "table".into(),
        name => name.into(),
    }
}

/// Returns the words of a table's file name, followed by those of its sheet name if they add
/// information.
fn words_of(TableRecord { path, table }: &TableRecord) -> Vec<String> {
    let file = xerj_proto::path::file_name(path).to_lowercase();
    let file = COMPRESSION_EXTENSIONS
        .iter()
        .find_map(|extension| file.strip_suffix(extension))
        .unwrap_or(&file);
    let mut name_words = words(file.rsplit_once('.').map_or(file, |(stem, _)| stem));
    let sheet = words(&table.sheet);
    if sheet != name_words && sheet.concat() != "sheet1" {
        name_words.extend(sheet);
    }
    name_words
}

fn words(name: &str) -> Vec<String> {
    let name = name.to_lowercase();
    let words = name.split(|c: char| !c.is_alphanumeric() || c.is_uppercase());
    words.filter(|word| !word.is_empty()).map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use xerj_proto::Table;

    use super::*;

    fn name(tables: &[(&str, &str)]) -> String {
        let record = |&(path, sheet): &(&str, &str)| TableRecord {
            path: path.into(),
            table: Table { sheet: sheet.into(), ..Table::default() },
        };
        name_of(&tables.iter().map(record).collect_vec().iter().collect_vec())
    }

    #[test]
    fn names_come_from_files_and_sheets() {
        assert_eq!(name(&[("data/Sales Q1-24.csv.gz", "")]), "sales_q1_24");
        assert_eq!(name(&[("shop.db", "orders")]), "shop_orders");
        assert_eq!(name(&[("Städte.xlsx", "Sheet 1")]), "städte");
        assert_eq!(name(&[("+.csv", "")]), "table");
        assert_eq!(name(&[("2023-sales.csv", ""), ("2024-sales.tsv", "")]), "sales");
        assert_eq!(name(&[("trips/2024-01.csv", ""), ("trips/2024-02.csv", "")]), "trips");
        assert_eq!(name(&[("jan.csv", ""), ("old/feb.csv", "")]), "jan");
    }

    #[test]
    fn no_name_is_claimed_twice() {
        let mut names = UniqueNames::default();
        let claimed = ["a", "a_3", "a", "a", "a_2", "docs"].map(|wanted| names.claim(wanted));
        assert_eq!(claimed, ["a", "a_3", "a_2", "a_4", "a_2_2", "docs_2"]);
    }

    #[test]
    fn a_dataset_is_never_named_docs() {
        assert_eq!(unused_name("docs", |name| name == "docs_2"), "docs_3");
    }
}
