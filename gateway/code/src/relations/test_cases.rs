//! Finds the test case that a line of code belongs to.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{Arc, LazyLock};

use regex::Regex;
use xerj_resolve::{FileId, SourceFile, SymbolDef};

use crate::Result;
use crate::file_role::FileRole;
use crate::lines::FileLines;
use crate::source_index::CorpusIndex;

/// The starts of the names by which test runners discover functions, including those that prepare a
/// test.
const TEST_PREFIXES: &[&str] = &["test", "Test", "setUp", "setup", "set_up", "SetUp", "tearDown"];
const GO_TEST_PREFIXES: &[&str] = &["Test", "Benchmark", "Fuzz", "Example", "Setup"];

/// Matches the attributes and macros that declare a test or a fixture.
static TEST_MARKER: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let annotation = r"@(?:\w+\.)*(?:\w*Test\w*|test|fixture|Before\w*|After\w*)\b";
    let attribute = r"#\[(?:\w+::)*\w*[tT]est\w*|\[(?:Fact|Theory|Test\w*|SetUp)\b";
    Regex::new(&format!(r"{annotation}|{attribute}|\b\w*TEST\w*\(")).ok()
});

/// Matches the first line of a test or a group of tests that is a call with a title, as in
/// `it("adds", ...)`.
static TITLED_BLOCK: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let function = "(?<test>it|test|specify|scenario|should|TEST_CASE|SCENARIO)|describe|context";
    let title = r#""(?<a>[^"]*)|'(?<b>[^']*)|`(?<c>[^`]*)"#;
    Regex::new(&format!(r"^\s*(?:await\s+)?(?:\w+\.)?(?:{function})\b[^\x22'`]*(?:{title})?")).ok()
});

/// A test, or code that a test runner calls to prepare tests.
pub(super) struct TestCase {
    /// The line on which it starts, or 0 for code at the top level of a test file.
    pub(super) line: u32,
    /// The qualified name of its function, or its title.
    pub(super) name: Option<String>,
}

/// Finds test cases, and keeps the text of the files that it has read.
pub(super) struct TestFinder<'a> {
    index: &'a CorpusIndex<'a>,
    texts: HashMap<Option<FileId>, FileLines>,
}

impl<'a> TestFinder<'a> {
    pub(super) fn new(index: &'a CorpusIndex<'a>) -> Self {
        Self { index, texts: HashMap::new() }
    }

    /// Returns the test case around a line. Returns `None` if the line is in other code, which may
    /// be a helper function in a test file.
    pub(super) fn at(&mut self, source: &Arc<SourceFile>, line: u32) -> Result<Option<TestCase>> {
        let innermost = source.enclosing_def(line);
        let around = || std::iter::successors(innermost.clone(), SymbolDef::parent);
        let as_test = |def: SymbolDef| {
            Some(TestCase { line: def.symbol().line, name: Some(def.symbol().qualified_name()) })
        };
        if let Some(def) = around().find(|def| def.kind() == "test") {
            return Ok(as_test(def));
        }
        let is_test_file = FileRole::of(source.path()) == FileRole::Test;
        // Rust's tests are marked, and are mostly in the files that they test.
        let is_rust = source.language() == "rust";
        if !is_test_file && !is_rust {
            return Ok(None);
        }
        let functions = || around().filter(SymbolDef::is_function);
        let prefixes = match source.language() {
            "go" => GO_TEST_PREFIXES,
            "javascript" | "rust" | "tsx" | "typescript" => &[],
            _ => TEST_PREFIXES,
        };
        let has_test_name =
            |def: &SymbolDef| prefixes.iter().any(|prefix| def.name().starts_with(prefix));
        let by_name = functions().filter(has_test_name).last();
        let prefers_markers = matches!(source.language(), "csharp" | "java" | "kotlin");
        if let Some(def) = by_name.clone().filter(|_| !prefers_markers) {
            return Ok(as_test(def));
        }
        let lines = match self.texts.entry(source.id) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(FileLines::of(&self.index.record(source)?)?),
        };
        let is_marked = |def: &SymbolDef| {
            is_match(&TEST_MARKER, lines.get(def.symbol().start_line..=def.symbol().line))
        };
        if let Some(def) = functions().find(is_marked) {
            return Ok(as_test(def));
        }
        // Where tests are marked, a function that only has such a name is a helper.
        if let Some(def) = by_name.filter(|_| !is_match(&TEST_MARKER, lines.get(1..=u32::MAX))) {
            return Ok(as_test(def));
        }
        if is_rust {
            return Ok(None);
        }
        let is_in_helper = around().any(|def| def.is_function() || def.is_variable());
        Ok(match titled_block(lines, line) {
            Some((block, is_single_test)) if is_single_test || !is_in_helper => Some(block),
            _ if is_in_helper => None,
            _ => innermost.map_or(Some(TestCase { line: 0, name: None }), as_test),
        })
    }
}

fn is_match(regex: &Option<Regex>, text: &str) -> bool {
    regex.as_ref().is_some_and(|regex| regex.is_match(text))
}

/// Returns the innermost titled block around a line, judged by indentation, and whether it is one
/// test rather than a group.
fn titled_block(lines: &FileLines, line: u32) -> Option<(TestCase, bool)> {
    let regex = TITLED_BLOCK.as_ref()?;
    let mut inner_indentation = usize::MAX;
    for number in (lines.numbers().start..=line).rev() {
        let text = lines.line(number);
        let indentation = text.len() - text.trim_start().len();
        // A lone brace belongs to the line above it, and a closing bracket to a table of cases.
        let is_continuation = text.trim() == "{" || text.trim_start().starts_with([']', ')']);
        if text.trim().is_empty() || is_continuation || indentation >= inner_indentation {
            continue;
        }
        if let Some(captures) = regex.captures(text) {
            let title = ["a", "b", "c"].iter().find_map(|name| captures.name(name));
            if title.is_some() || number < line {
                let name = title.map(|title| title.as_str().to_owned());
                return Some((TestCase { line: number, name }, captures.name("test").is_some()));
            }
        }
        if indentation == 0 {
            break;
        }
        inner_indentation = indentation;
    }
    None
}
