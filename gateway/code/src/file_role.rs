//! Classifies a file by its path as source code, documentation, a test and so on.

use xerj_format::analysis::{parts, split_words};
use xerj_proto::path::file_name;

/// The purpose of a file. The variants are in the order in which an agent usually wants to see
/// results.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(crate) enum FileRole {
    Source,
    Documentation,
    Example,
    Test,
    Vendored,
    Generated,
}

/// The directory names that give a role to every file below them.
const ROLE_DIRECTORIES: &[(FileRole, &[&str])] = &[
    (FileRole::Documentation, &["doc", "docs", "documentation"]),
    (
        FileRole::Example,
        &[
            "bench",
            "benches",
            "benchmark",
            "benchmarks",
            "demo",
            "demos",
            "example",
            "examples",
            "samples",
        ],
    ),
    (
        FileRole::Test,
        &[
            "__mocks__",
            "__snapshots__",
            "__tests__",
            "e2e",
            "fixtures",
            "mocks",
            "selftests",
            "spec",
            "test",
            "testdata",
            "tests",
        ],
    ),
    (
        FileRole::Vendored,
        &[
            "_vendor",
            "node_modules",
            "third-party",
            "third_party",
            "thirdparty",
            "vendor",
            "vendored",
        ],
    ),
    (FileRole::Generated, &["__generated__", "dist", "generated"]),
];

/// The words in the name of a folder of test data, as in `test-data` or `__fixtures__`.
const FIXTURE_WORDS: &[&str] = &[
    "fixture",
    "fixtures",
    "fuzz",
    "golden",
    "mock",
    "mocks",
    "playground",
    "snapshots",
    "test",
    "testcases",
    "testdata",
    "testfiles",
    "testing",
    "tests",
    "testsuite",
];

/// The file name suffixes that give a file a role.
const ROLE_SUFFIXES: &[(FileRole, &[&str])] = &[
    (FileRole::Documentation, &[".adoc", ".md", ".mdx", ".rst"]),
    (FileRole::Test, &[".snap", ".t", "conftest.py"]),
    (
        FileRole::Generated,
        &[
            "-lock.json",
            "-lock.yaml",
            ".css.map",
            ".g.dart",
            ".generated.cs",
            ".js.map",
            ".lock",
            ".min.css",
            ".min.js",
            ".pb.cc",
            ".pb.go",
            ".pb.h",
            "_generated.go",
            "_pb2.py",
            "go.sum",
        ],
    ),
];

impl FileRole {
    /// Classifies a path. If several rules apply, the role that ranks lowest wins.
    pub(crate) fn of(path: &str) -> Self {
        let name = file_name(path);
        let folders = path[..path.len() - name.len()].split('/');
        let is_in = |names: &[&str]| {
            folders.clone().any(|folder| names.iter().any(|name| name.eq_ignore_ascii_case(folder)))
        };
        let by_folder = ROLE_DIRECTORIES.iter().filter(|(_, names)| is_in(names));
        let by_ending = ROLE_SUFFIXES
            .iter()
            .filter(|(_, endings)| endings.iter().any(|ending| name.ends_with(ending)));
        let by_name = is_named_as_a_test(name).then_some(Self::Test);
        let roles = by_folder.chain(by_ending).map(|(role, _)| *role).chain(by_name);
        roles.max().unwrap_or(Self::Source)
    }

    /// Returns the role of a definition inside `container`, the dotted name of its enclosing
    /// scopes. A test module in a source file, as is usual in Rust, counts as a test.
    pub(crate) fn within(self, container: &str) -> Self {
        let is_in_tests = container
            .split('.')
            .any(|name| ["test", "tests"].contains(&name) || name.ends_with("_tests"));
        if is_in_tests { self.max(Self::Test) } else { self }
    }

    /// Returns whether `text` seems to declare a scope that [`Self::within`] takes for a test
    /// module. This is far quicker to check than the definitions of a file.
    pub(crate) fn may_name_test_module(text: &str) -> bool {
        let is_in_word = |character: char| character.is_alphanumeric() || character == '_';
        memchr::memmem::find_iter(text.as_bytes(), "test").any(|start| {
            let before = &text[..start];
            let after = &text[start + "test".len()..];
            let after = after.strip_prefix('s').unwrap_or(after);
            if before.ends_with(char::is_alphanumeric) || after.starts_with(is_in_word) {
                return false;
            }
            let before_name = before.trim_end_matches(is_in_word);
            after.trim_start().starts_with('{')
                || after.starts_with("::")
                || ["class ", "module ", "namespace "]
                    .iter()
                    .any(|word| before_name.ends_with(word))
        })
    }
}

/// Returns whether the files in a folder of a source project are inputs for its tests or examples,
/// or else not its own work. The path ends in `/`.
pub(crate) fn is_fixture_folder(folder: &str) -> bool {
    let words = split_words(folder).flat_map(|word| parts(word.text));
    let mut words = words.map(str::to_ascii_lowercase);
    FileRole::of(folder) > FileRole::Documentation
        || words.any(|word| FIXTURE_WORDS.contains(&word.as_str()))
}

/// Recognises names such as `test_cart.py`, `cart_test.go`, `cart.spec.ts` and `CartTests.cs`.
fn is_named_as_a_test(name: &str) -> bool {
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let words: Vec<_> = split_words(stem).flat_map(|word| parts(word.text)).collect();
    let is_one_of = |word: Option<&&str>, markers: &[&str]| {
        word.is_some_and(|word| markers.iter().any(|marker| marker.eq_ignore_ascii_case(word)))
    };
    is_one_of(words.last(), &["tests"])
        || (words.len() > 1
            && (is_one_of(words.first(), &["test"])
                || is_one_of(words.last(), &["spec", "test", "unittest"])))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_tell_their_role() {
        for path in [
            "tests/a.py",
            "a/test_cart.py",
            "cart_test.go",
            "cart.spec.ts",
            "CartTests.cs",
            "src/tests.rs",
        ] {
            assert_eq!(FileRole::of(path), FileRole::Test, "{path}");
        }
        for path in ["src/latest.py", "flask/testing.py", "contest/spec.rs", "build/plan.go"] {
            assert_eq!(FileRole::of(path), FileRole::Source, "{path}");
        }
        assert_eq!(FileRole::of("vendor/x/tests/a.go"), FileRole::Vendored);
        assert_eq!(FileRole::of("web/app.min.js"), FileRole::Generated);
    }
}
