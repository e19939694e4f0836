//! Renders the tests of all hits of `changes` as one list, by file.

use std::cmp::Reverse;

use indexmap::IndexMap;
use itertools::Itertools;

use super::render_hit::{place_path, possible_mark};
use super::{ChangeHit, ChangeKind, Place};
use crate::render::index_status::SearchedFolders;
use crate::render::listing::{self, comma_list, shorten};

const TEST_LINES_BYTES: usize = 1_200;
const TESTS_PER_FILE_BYTES: usize = 120;
const SHORT_LIST_BYTES: usize = 300;

/// Lists the tests by file. The hits take turns, so that the best tests of each come first.
pub(super) fn test_lines(hits: &[ChangeHit], folders: SearchedFolders<'_>) -> Vec<String> {
    let all = hits
        .iter()
        .flat_map(|hit| hit.tests.iter().enumerate().map(move |(turn, test)| (turn, hit, test)));
    let mut by_file = IndexMap::<String, Vec<&Place>>::new();
    for (_, hit, test) in all.sorted_by_key(|(turn, _, test)| (Reverse(test.resolution), *turn)) {
        by_file.entry(place_path(folders, hit, test)).or_default().push(test);
    }
    let file_line = |(path, tests): (&String, &Vec<&Place>)| {
        let cite = |test: &&Place| {
            let name = test
                .symbol
                .as_deref()
                .map(|name| format!(" {}", listing::name_in_file(path, name)));
            format!("{}{}{}", test.line, possible_mark(test), name.unwrap_or_default())
        };
        let distinct = tests.iter().unique_by(|test| &test.symbol);
        vec![format!(
            "tests: {path}:{}",
            comma_list(distinct.map(cite).collect(), 0, TESTS_PER_FILE_BYTES)
        )]
    };
    let (mut lines, shown) = listing::fit(by_file.iter().map(file_line), TEST_LINES_BYTES);
    let other_files = by_file.keys().skip(shown).cloned().collect_vec();
    if !other_files.is_empty() {
        lines.push(format!("more tests in {}", comma_list(other_files, 0, SHORT_LIST_BYTES)));
    }
    let is_untested = |hit: &&ChangeHit| {
        hit.tests.is_empty() && hit.change != ChangeKind::Removed && !hit.only_comments
    };
    let untested =
        hits.iter().filter(is_untested).filter_map(|hit| hit.symbol.as_deref().map(shorten));
    let untested = untested.unique().collect_vec();
    if !untested.is_empty() {
        lines.push(format!("no test was found for {}", comma_list(untested, 0, SHORT_LIST_BYTES)));
    }
    lines
}
