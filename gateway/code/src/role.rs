//! What a file is for, as far as its path tells.

use xerj_format::analysis::{parts, split_words};
use xerj_proto::path::file_name;

/// In the order in which an agent usually wants to see them.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(crate) enum Role {
    Source,
    Documentation,
    Example,
    Test,
    Vendored,
    Generated,
}

const FOLDERS: &[(Role, &[&str])] = &[
    (Role::Documentation, &["doc", "docs", "documentation"]),
    (
        Role::Example,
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
        Role::Test,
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
        Role::Vendored,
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
    (Role::Generated, &["__generated__", "dist", "generated"]),
];

const ENDINGS: &[(Role, &[&str])] = &[
    (Role::Documentation, &[".adoc", ".md", ".mdx", ".rst"]),
    (Role::Test, &[".snap", ".t", "conftest.py"]),
    (
        Role::Generated,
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

impl Role {
    pub(crate) fn of(path: &str) -> Self {
        let name = file_name(path);
        let folders = path[..path.len() - name.len()].split('/');
        let is_in = |names: &[&str]| {
            folders.clone().any(|folder| names.iter().any(|name| name.eq_ignore_ascii_case(folder)))
        };
        let by_folder = FOLDERS.iter().filter(|(_, names)| is_in(names));
        let by_ending = ENDINGS
            .iter()
            .filter(|(_, endings)| endings.iter().any(|ending| name.ends_with(ending)));
        let by_name = is_named_as_a_test(name).then_some(Self::Test);
        by_folder
            .chain(by_ending)
            .map(|(role, _)| *role)
            .chain(by_name)
            .max()
            .unwrap_or(Self::Source)
    }

    /// Also counts what a file of source keeps in a module of tests, as Rust does.
    pub(crate) fn within(self, container: &str) -> Self {
        let is_in_tests = container
            .split('.')
            .any(|name| ["test", "tests"].contains(&name) || name.ends_with("_tests"));
        if is_in_tests { self.max(Self::Test) } else { self }
    }
}

/// `test_cart.py`, `cart_test.go`, `cart.spec.ts`, `CartTests.cs`.
fn is_named_as_a_test(name: &str) -> bool {
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let words: Vec<_> = split_words(stem).flat_map(|word| parts(word.text)).collect();
    let is_one_of = |word: Option<&&str>, marks: &[&str]| {
        word.is_some_and(|word| marks.iter().any(|mark| mark.eq_ignore_ascii_case(word)))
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
            assert_eq!(Role::of(path), Role::Test, "{path}");
        }
        for path in ["src/latest.py", "flask/testing.py", "contest/spec.rs", "build/plan.go"] {
            assert_eq!(Role::of(path), Role::Source, "{path}");
        }
        assert_eq!(Role::of("vendor/x/tests/a.go"), Role::Vendored);
        assert_eq!(Role::of("web/app.min.js"), Role::Generated);
    }
}
