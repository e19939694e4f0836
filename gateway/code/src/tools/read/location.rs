//! Parses a location in the forms that stack traces, compilers, editors and code hosts print.

use std::path::Path;
use std::sync::LazyLock;

use itertools::Itertools;
use percent_encoding::percent_decode_str;
use regex::{Captures, Regex};

/// A first line, and a last line if a range was given.
pub(super) type LineSuffix = (u32, Option<u32>);

/// The forms of a location with a line, with the more specific ones first.
const FORMS: &[&str] = &[
    // Python
    r#""(?<path>[^"]+)"(?:, line (?<line>[0-9]+))?"#,
    // The JVM, where the function's package gives the directories
    r"(?:(?<package>[^\s/(]+)\.)?[^\s./(]+\.[^\s./(]+\((?<path>[^\s/():]+):(?<line>[0-9]+)\)",
    // Node
    r"(?:^|\s)\((?<path>[^\s(][^\n]*?):(?<line>[0-9]+)(?::[0-9]+)?\)",
    // .NET
    r"^(?:.*\) in )?(?<path>.+):line (?<line>[0-9]+)",
    // Code hosts
    r"^(?<path>.+)#L(?<line>[0-9]+)(?:C[0-9]+)?(?:-L?(?<end>[0-9]+))?",
    // MSBuild, TypeScript and PHP
    r"^(?:#[0-9]+ )?(?<path>[^:]*(?::[\\/][^:]*)?\.[[:word:]]+)\((?<line>[0-9]+)(?:, ?[0-9]+)*\)",
    // Most compilers, Go, Ruby and Rust
    r"^(?:.*\bat |from |--> )?(?<path>.+?):(?<line>[0-9]+)(?:-(?<end>[0-9]+))?(?:$|[:,)\s])",
];

static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    FORMS.iter().map(|form| Regex::new(form).expect("the pattern is valid")).collect()
});

/// Returns the path in `text`, with forward slashes and without a URL's scheme, and its lines.
pub(super) fn parse_printed(text: &str) -> (String, Option<LineSuffix>) {
    let text = text.trim().trim_matches(['`', '\'']);
    let Some(groups) = PATTERNS.iter().find_map(|pattern| pattern.captures(text)) else {
        return (plain_path(text), None);
    };
    let path = match groups.name("package") {
        Some(package) => format!("{}/{}", package.as_str().replace('.', "/"), &groups["path"]),
        None => plain_path(&groups["path"]),
    };
    (path, number(&groups, "line").map(|line| (line, number(&groups, "end"))))
}

/// Returns the frames of a pasted trace, or else `text` itself.
pub(super) fn split_trace(text: &str) -> Vec<&str> {
    let frames = text.lines().map(str::trim).filter(|line| parse_printed(line).1.is_some());
    let frames = frames.collect_vec();
    if frames.len() > 1 { frames } else { vec![text] }
}

/// Returns the locations in an argument. One that names a file on this machine is rewritten as
/// `path:line`, so that a client can tell which worktree it is in.
pub fn plain_locations(text: &str) -> Vec<String> {
    let to_plain = |location: &str| {
        let (path, lines) = parse_printed(location);
        if location.starts_with('/') || !path.starts_with('/') || !Path::new(&path).exists() {
            return location.to_owned();
        }
        match lines {
            Some((start, Some(end))) => format!("{path}:{start}-{end}"),
            Some((line, None)) => format!("{path}:{line}"),
            None => path,
        }
    };
    split_trace(text).into_iter().map(to_plain).collect()
}

fn number(groups: &Captures<'_>, name: &str) -> Option<u32> {
    groups.name(name)?.as_str().parse().ok()
}

fn plain_path(path: &str) -> String {
    let Some((scheme, address)) = path.split_once("://") else { return path.replace('\\', "/") };
    let address = address.split(['?', '#']).next().unwrap_or_default();
    let decoded = percent_decode_str(address).decode_utf8_lossy().replace('\\', "/");
    if scheme != "file" {
        return format!("{scheme}:/{decoded}");
    }
    // What precedes the path of a file's URL is the name of a host.
    decoded[decoded.find('/').unwrap_or(0)..].to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_gives_its_path_and_line() {
        for (text, path, line) in [
            (r#"  File "/s/a b.py", line 3, in go"#, "/s/a b.py", 3),
            ("at app//com.a.B$C.run(B.java:3)", "com/a/B.java", 3),
            ("at async Cart.due (file:///s/a%20b.js:3:9)", "/s/a b.js", 3),
            (r"at A.B.C() in C:\s\B.cs:line 3", "C:/s/B.cs", 3),
            (r"C:\s\B.cs(3,7): error CS1", "C:/s/B.cs", 3),
            (r"C:\s\a.go:3 +0x1c", "C:/s/a.go", 3),
            ("#0 /s/a.php(3): f()", "/s/a.php", 3),
            ("from lib/a.rb:3:in 'f'", "lib/a.rb", 3),
            ("src/a.c:3:5: error: no", "src/a.c", 3),
            ("http://x.test:8080/a.js?v=2:3:9", "http:/x.test:8080/a.js", 3),
            ("file://localhost/s/a.py#L3", "/s/a.py", 3),
        ] {
            assert_eq!(parse_printed(text), (path.to_owned(), Some((line, None))), "{text}");
        }
        assert_eq!(parse_printed("a.py#L3-L9").1, Some((3, Some(9))));
    }
}
