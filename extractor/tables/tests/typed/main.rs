//! Tests the conversion of text files to typed rows, from their bytes to the resulting JSON.

mod blocks;
mod delimited;
mod json;
mod layout;
mod totals;
mod values;

use serde_json::Value;
use xerj_input::Input;
use xerj_tables::{Conventions, Survey, detect};

/// The result of both passes over one file.
struct ParsedFile {
    survey: Survey,
    rows: Vec<Value>,
    /// The line on which each row starts.
    lines: Vec<u64>,
}

impl ParsedFile {
    fn names(&self) -> Vec<&str> {
        self.survey.tables[0].columns.iter().map(|column| column.name.as_str()).collect()
    }

    fn column(&self, name: &str) -> Value {
        self.rows.iter().map(|row| row[name].clone()).collect()
    }

    /// Returns the doubts of all tables.
    fn doubts(&self) -> String {
        let doubts = self.survey.tables.iter().flat_map(|table| table.remarks.clone());
        doubts.collect::<Vec<_>>().join("; ")
    }

    /// Asserts that the remarks contain each of `words`, or that there are none if `words` is
    /// empty.
    #[track_caller]
    fn assert_remark(&self, words: &[&str]) {
        let remarks = self.survey.remarks.join("; ");
        let has_all_words = words.iter().all(|word| remarks.contains(word));
        assert!(
            has_all_words && words.is_empty() == remarks.is_empty(),
            "{:?}: {remarks}",
            self.rows
        );
    }
}

fn format(name: &str, bytes: impl AsRef<[u8]>) -> Option<&'static str> {
    detect(&Input::from_bytes(name, bytes.as_ref()).ok()?).map(|format| format.name)
}

#[cfg(test)]
fn read_with(name: &str, bytes: impl AsRef<[u8]>, conventions: Conventions) -> ParsedFile {
    let input = Input::from_bytes(name, bytes.as_ref()).unwrap();
    let format = detect(&input).unwrap();
    let survey = format.survey(&input, conventions).unwrap();
    let mut rows = Vec::new();
    let mut lines = Vec::new();
    let visited = format.rows(&input, &survey, &mut |row| {
        rows.push(serde_json::from_str(row.values).unwrap());
        lines.push(row.number);
        Ok(())
    });
    visited.unwrap();
    assert_eq!(survey.tables.iter().map(|table| table.row_count).sum::<u64>(), rows.len() as u64);
    ParsedFile { survey, rows, lines }
}

fn read(name: &str, bytes: impl AsRef<[u8]>) -> ParsedFile {
    read_with(name, bytes, Conventions::default())
}

fn csv(text: &str) -> ParsedFile {
    read("table.csv", text)
}

#[test]
fn both_passes_agree_on_any_layout() {
    let cells = ["", "", "", "1", "2", "3", "2024", "a", "b", "Total", "All", "a total", "Sum:"];
    let mut rng = fastrand::Rng::with_seed(7);
    for _ in 0..4000 {
        let width = rng.usize(1..7);
        let mut row = || (0..width).map(|_| cells[rng.usize(..cells.len())]).collect::<Vec<_>>();
        let mut lines: Vec<_> = (0..6).map(|_| row().join(",")).collect();
        lines.extend(["", "2023", "Title"].map(String::from));
        let picked = (0..rng.usize(..25)).map(|_| lines[rng.usize(..lines.len())].as_str());
        let file = csv(&picked.collect::<Vec<_>>().join("\n"));
        assert!(file.survey.tables.iter().all(|table| table.row_count > 0));
    }
}

#[test]
fn both_passes_agree_on_any_text() {
    let pieces = "\n|\n|\n|\r|,|,|;|\t|\"|\"| |0|1|12|234|2024|.|-|/|:|e|T|é|€|%|(|)|#|Total|a|Mar|\
                  {|}|[|]|\\|{\"a\":|null|\u{feff}|\u{1a}";
    let pieces: Vec<_> = pieces.split('|').collect();
    let mut rng = fastrand::Rng::with_seed(7);
    for round in 0..6000 {
        let (name, start) = [("a.csv", ""), ("a.jsonl", "{"), ("a.json", "[{")][round % 3];
        let rest = (0..rng.usize(..60)).map(|_| pieces[rng.usize(..pieces.len())]);
        let text: String = [start].into_iter().chain(rest).collect();
        if format(name, &text).is_some() {
            let file = read(name, &text);
            assert!(file.survey.tables.len() > 1 || file.lines.is_sorted(), "{text:?}");
        }
    }
}
