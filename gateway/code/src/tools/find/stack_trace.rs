//! Recognises the frames of stack traces in a text.
//!
//! It reads the traces of Python (also as IPython and pytest print them), the JVM, Go, Node and
//! browsers, Rust, .NET, Ruby, PHP, gdb, sanitizers and the Linux kernel. A frame may follow the
//! prefix of a log line, and a whole trace may be on one line of a structured log.

use std::collections::{HashSet, VecDeque};
use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Captures, Regex};

/// The maximum length of a line that can be a frame.
const MAX_LINE_BYTES: usize = 2_000;

/// The ways in which frames are written, with the more specific ones first. The groups are named
/// `path`, `line` and `function`.
const FORMATS: &[(FrameFormat, &str)] = &[
    (FrameFormat::Python, r#"File "(?<path>[^"]+)", line (?<line>\d+)(?:, in (?<function>\S+))?"#),
    (FrameFormat::Python, r"^\s*File (?<path>\S+):(?<line>\d+), in (?<function>[^\s(]+)"),
    (FrameFormat::Python, r"^\s*(?<path>\S+\.py) in (?<function>[^\s(]+)"),
    (
        FrameFormat::Python,
        r"^\s*(?<path>\S+\.py):(?<line>\d+):(?: in (?<function>\S+)| \w+Error)?\s*$",
    ),
    // gdb and sanitizers
    (
        FrameFormat::Plain,
        r"#\d+ +(?:0x[[:xdigit:]]+ in )?(?<function>[^\s(]+).* (?<path>[^\s(]+\.\w+):(?<line>\d+)",
    ),
    // PHP
    (FrameFormat::Plain, r"#\d+ (?<path>\S+\.php)\((?<line>\d+)\)"),
    (
        FrameFormat::Plain,
        r"#\d+ +0x[[:xdigit:]]+ in (?<function>[^\s(]+)(?:.*[ (](?<path>/\S+\.so)\b)?",
    ),
    (
        FrameFormat::Jvm,
        r"\bat (?:\S+/)?(?<function>[\w$.<>-]+)\((?:(?<path>[\w$-]+\.\w+)(?::(?<line>\d+))?|Native Method|Unknown Source)\)",
    ),
    // .NET
    (
        FrameFormat::Plain,
        r" (?<function>[^\s(]+)\(.*\)\S* \S+ (?<path>.+\.(?:cs|fs|vb)\w*):\S+ (?<line>\d+)",
    ),
    // Node
    (
        FrameFormat::Plain,
        r"\bat (?:async |new )?(?<function>[^\s(]+)(?: \[as \S+\])? \((?<path>.+?):(?<line>\d+):\d+\)",
    ),
    (FrameFormat::Plain, r"^\s+at (?<function>[\w`]+\.[^\s(]+)\([^()]*\)\s*$"),
    // Rust and Node
    (
        FrameFormat::Location,
        r"(?:(?:^|\s\s|\t)at (?:async )?|panicked at (?:'.*', )?)(?<path>[^\s(]*[./][^\s(]*?):(?<line>\d+)(?::\d+)?:?\s*$",
    ),
    // Rust without debug information
    (FrameFormat::Plain, r"^\s*\d+: +(?:0x[[:xdigit:]]+ - )?(?<function>\S.*::\S+)\s*$"),
    // Firefox and Safari
    (FrameFormat::Plain, r"^\s*(?<function>[\w$.<>/]*)@(?<path>\S+?):(?<line>\d+):\d+\s*$"),
    // Ruby
    (FrameFormat::Ruby, r"(?<path>\S+):(?<line>\d+):in [`'](?:[^']* in )?(?<function>[^']+)'"),
    // Go
    (
        FrameFormat::Location,
        r"(?:^|\s\s|\t)\s*(?<path>\S+\.(?:go|s)):(?<line>\d+)(?: \+0x[[:xdigit:]]+.*)?\s*$",
    ),
    // The Linux kernel
    (
        FrameFormat::Plain,
        r"(?<function>\w+)(?:\.[\w.]+)?\+0x[[:xdigit:]]+/0x[[:xdigit:]]+(?: (?<path>\S+\.\w+):(?<line>\d+))?",
    ),
];

static PATTERNS: LazyLock<Vec<(FrameFormat, Regex)>> = LazyLock::new(|| {
    FORMATS.iter().map(|(format, pattern)| (*format, ascii_regex(pattern))).collect()
});

/// Matches the line on which Rust or Go names the function whose location follows.
static FUNCTION_LINE: LazyLock<Regex> = LazyLock::new(|| {
    ascii_regex(
        r"(?:^\s*\d+: +(?:0x[[:xdigit:]]+ - )?(?<rust>.+)|(?<go>\S+\.\S+)\([^()]*\)|created by (?<creator>\S+).*)\s*$",
    )
});

/// Matches the line at which IPython points in a frame's source.
static ARROW_LINE: LazyLock<Regex> = LazyLock::new(|| ascii_regex(r"^\s*-+> +(\d+) (.*)"));

/// Compiles a regex whose classes and word boundaries are ASCII, which is many times faster.
pub(super) fn ascii_regex(pattern: &str) -> Regex {
    let pattern =
        pattern.replace(r"\b", r"(?-u:\b)").replace(r"\w", "[[:word:]]").replace(r"\d", "[0-9]");
    Regex::new(&pattern).expect("the pattern is valid")
}

#[derive(Clone, Copy, Eq, PartialEq)]
enum FrameFormat {
    /// One line holds the whole frame, and the innermost frame comes first.
    Plain,
    /// The innermost frame comes last, and the next line may be the frame's source.
    Python,
    /// The path is only a file name, and the function's package gives the directories.
    Jvm,
    /// The line before may name the function.
    Location,
    /// The innermost frame comes last if the trace has the header "Traceback".
    Ruby,
}

/// One frame of a stack trace.
#[derive(Clone, Debug, Default, Eq, Hash, PartialEq)]
pub(super) struct Frame {
    /// The path as the trace gives it. It is empty if the trace names only the function.
    pub(super) path: String,
    pub(super) line: Option<u32>,
    /// The components of the function's qualified name, without closures and generic arguments.
    pub(super) function: Vec<String>,
    /// The package that the file must declare, if the path was derived from it.
    pub(super) package: String,
    /// The text of the line, if the trace shows it.
    pub(super) source: String,
}

/// The stack traces of a text.
#[derive(Default)]
pub(super) struct StackTraces {
    /// The distinct frames, innermost first. A root cause comes before what it caused.
    pub(super) frames: Vec<Frame>,
    /// The numbers of the text's lines that hold frames, counted from 0.
    pub(super) frame_lines: HashSet<usize>,
}

impl StackTraces {
    pub(super) fn parse(text: &str) -> Self {
        let numbered = text
            .lines()
            .enumerate()
            .flat_map(|(number, line)| unfolded(line).into_iter().map(move |line| (number, line)));
        let (numbers, lines): (Vec<_>, Vec<_>) = numbered.unzip();
        let mut frame_lines = HashSet::new();
        // Each trace, and each cause within one, is a group of frames with the innermost first.
        let mut groups: Vec<VecDeque<Frame>> = Vec::new();
        let mut current = 0;
        let mut has_header = false;
        for (position, line) in lines.iter().enumerate() {
            if line.contains("Traceback (most") {
                current = groups.len();
                has_header = true;
            } else if (line.contains("Caused by") || line.contains("[cause]"))
                && current < groups.len()
            {
                groups.insert(current, VecDeque::new());
            }
            let Some((format, mut frame)) = parse_line(line) else { continue };
            frame_lines.insert(numbers[position]);
            groups.resize(groups.len().max(current + 1), VecDeque::new());
            let group = &mut groups[current];
            if let Some(above) = position.checked_sub(1).filter(|_| format == FrameFormat::Location)
            {
                if parse_line(&lines[above]).is_some_and(|(_, start)| start.path.is_empty()) {
                    frame.function = group.pop_back().unwrap_or_default().function;
                } else if let Some(function) = function_on(&lines[above]) {
                    frame_lines.insert(numbers[above]);
                    frame.function = name_components(function);
                }
            } else if format == FrameFormat::Python {
                add_python_source(&mut frame, &lines[position..]);
            }
            if format == FrameFormat::Python || (format == FrameFormat::Ruby && has_header) {
                group.push_front(frame);
            } else {
                group.push_back(frame);
            }
        }
        Self { frames: distinct(groups.into_iter().flatten().collect()), frame_lines }
    }
}

/// Splits a line that holds a whole trace, with its line breaks escaped or removed.
fn unfolded(line: &str) -> Vec<String> {
    let mut text = line.to_owned();
    if line.contains("\\n\\t") || line.contains("\\n  ") {
        text =
            text.replace("\\n", "\n").replace("\\t", "\t").replace("\\\"", "\"").replace("\"}", "");
    } else if line.matches("File \"").count() > 1 {
        text = text.replace("File \"", "\n  File \"");
    }
    text.split('\n').map(|line| line.strip_suffix('"').unwrap_or(line).to_owned()).collect()
}

/// Removes repeated frames, and each bare location that another frame gives with its function.
fn distinct(frames: Vec<Frame>) -> Vec<Frame> {
    let location = |frame: &Frame| (frame.path.trim_start_matches("./").to_owned(), frame.line);
    let named: HashSet<_> =
        frames.iter().filter(|frame| !frame.function.is_empty()).map(location).collect();
    let is_needed = |frame: &Frame| !frame.function.is_empty() || !named.contains(&location(frame));
    frames.into_iter().filter(is_needed).unique().collect()
}

fn parse_line(line: &str) -> Option<(FrameFormat, Frame)> {
    if line.len() > MAX_LINE_BYTES || !line.contains(['.', ':', '+', '#']) {
        return None;
    }
    let mut patterns = PATTERNS.iter().filter(|(_, pattern)| pattern.is_match(line));
    let (format, groups) =
        patterns.find_map(|(format, pattern)| Some((*format, pattern.captures(line)?)))?;
    let function = group(&groups, "function");
    let mut path = group(&groups, "path").to_owned();
    let mut package = "";
    if format == FrameFormat::Jvm && !path.is_empty() {
        package = function.rsplitn(3, '.').nth(2).unwrap_or_default();
        path = format!("{}/{path}", package.replace('.', "/"));
    }
    // A URL may end in a query string.
    path.truncate(path.find('?').unwrap_or(path.len()));
    let line = group(&groups, "line").parse().ok();
    Some((
        format,
        Frame {
            path,
            line,
            function: name_components(function),
            package: package.to_owned(),
            source: String::new(),
        },
    ))
}

fn group<'a>(groups: &Captures<'a>, name: &str) -> &'a str {
    groups.name(name).map_or("", |found| found.as_str())
}

fn function_on(line: &str) -> Option<&str> {
    let groups = FUNCTION_LINE.captures(line)?;
    ["rust", "go", "creator"]
        .into_iter()
        .map(|name| group(&groups, name))
        .find(|name| !name.is_empty())
}

/// Takes the source of a Python frame from the lines below it. `lines` starts with the frame's own.
fn add_python_source(frame: &mut Frame, lines: &[String]) {
    let log_prefix_bytes = lines[0].find("  File ").unwrap_or(0);
    let below = lines[1..].iter().take(12).take_while(|line| parse_line(line).is_none());
    let mut below = below.filter_map(|line| line.get(log_prefix_bytes..));
    if let Some(arrow) = below.clone().find_map(|line| ARROW_LINE.captures(line)) {
        frame.line = arrow[1].parse().ok();
        arrow[2].trim().clone_into(&mut frame.source);
    } else if let Some(source) = below.next().filter(|line| line.starts_with([' ', '\t'])) {
        source.trim().clone_into(&mut frame.source);
    }
}

/// Splits a function's name as a trace spells it into the names that its source has. For example,
/// `rules.(*Manager).Load.func1` gives `rules`, `Manager` and `Load`.
fn name_components(function: &str) -> Vec<String> {
    /// Matches the parts of a name that compilers and runtimes make up.
    static SYNTHETIC: LazyLock<Regex> = LazyLock::new(|| {
        ascii_regex(
            r"^Object\.<anonymous>|::h[[:xdigit:]]{16}$|\{\{?[^{}]*\}\}?|\.func\d+|\.gowrap\d+|\blambda\$|\$+\d+|[bd]__[\d_]+(?:\.MoveNext)?|<>c\w*|\[[^\]]*\]|`\d+|\b<[^<>]*>| as [^>]*|<(?:module|anonymous|main|lambda|listcomp|genexpr|dictcomp|locals|c?l?init|top \(required\))>|\.c?ctor",
        )
    });
    let name = function.rsplit('/').find(|part| part.contains(char::is_alphabetic)).unwrap_or("");
    let name = SYNTHETIC.replace_all(name, "");
    let is_separator = |character: char| !character.is_alphanumeric() && !"_?!".contains(character);
    let components = name
        .split(is_separator)
        .filter(|part| part.starts_with(|first: char| first == '_' || first.is_alphabetic()));
    components.map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frames(trace: &str) -> String {
        let describe = |frame: &Frame| {
            format!("{}:{} {}", frame.path, frame.line.unwrap_or(0), frame.function.join("."))
        };
        StackTraces::parse(trace).frames.iter().map(describe).join(", ")
    }

    #[test]
    fn each_runtime_gives_its_frames_innermost_first() {
        for (trace, expected) in [
            (
                "Traceback (most recent call last):\n  File \"/s/a.py\", line 6, in <module>\n    go()\n  File \"/s/b.py\", line 2, in go\nKeyError: 1",
                "/s/b.py:2 go, /s/a.py:6 ",
            ),
            ("~/s/b.py in go(x)\n      6     y = 1\n----> 7     return x[y]\n", "~/s/b.py:7 go"),
            (
                "tests/t.py:3: in test_go\n    go()\ns/b.py:9: KeyError",
                "s/b.py:9 , tests/t.py:3 test_go",
            ),
            (
                "X: a\n\tat a.b.Web.lambda$run$0(Web.java:4)\nCaused by: Y\n\tat app//a.b.Cart$Line.<init>(Cart.java:9)",
                "a/b/Cart.java:9 a.b.Cart.Line, a/b/Web.java:4 a.b.Web.run",
            ),
            (
                "goroutine 1 [running]:\nx.test/m/rules.(*Manager).Load.func1({0x1, 0x2})\n\t/b/rules/load.go:5 +0x25",
                "/b/rules/load.go:5 rules.Manager.Load",
            ),
            (
                "Error: x\n    at async Cart.due [as total] (file:///s/cart.js:3:9)\n    at /s/main.js:8:1",
                "file:///s/cart.js:3 Cart.due, /s/main.js:8 ",
            ),
            ("due@https://x.test/cart.js?v=2:3:9", "https://x.test/cart.js:3 due"),
            (
                "thread 'main' panicked at src/a.rs:4:5:\nboom\n   3: <shop::Cart as core::Add<T>>::add::{{closure}}\n             at ./src/a.rs:4:5",
                "./src/a.rs:4 shop.Cart.add",
            ),
            (
                "   at Shop.Cart.<Due>d__3.MoveNext() in C:\\s\\Cart.cs:line 12\n   at Shop.List`1.Add(Int32 x)",
                "C:\\s\\Cart.cs:12 Shop.Cart.Due, :0 Shop.List.Add",
            ),
            (
                "lib/cart.rb:3:in 'block in Cart#due?': no (X)\n\tfrom lib/a.rb:8:in `<main>'",
                "lib/cart.rb:3 Cart.due?, lib/a.rb:8 ",
            ),
            (
                "#0  parse (p=0x0) at src/p.c:12\n#1  0x00005555 in main () at src/m.c:3",
                "src/p.c:12 parse, src/m.c:3 main",
            ),
            (
                "    #0 0x4f1 in ns::Buf<int>::read(char*, int) /s/buf.cc:7:3\n    #1 0x7f in __libc_start_main (/lib/libc.so.6+0x2)",
                "/s/buf.cc:7 ns.Buf.read, /lib/libc.so:0 __libc_start_main",
            ),
            (
                "Jan 1 host m[1]: m/wire.Parse(0x0)\nJan 1 host m[1]: \t/b/p.go:3 +0x1c",
                "/b/p.go:3 wire.Parse",
            ),
            (
                r#"{"e":"Traceback (most recent call last):\n  File \"a.py\", line 1, in f\n  File \"b.py\", line 2, in g"}"#,
                "b.py:2 g, a.py:1 f",
            ),
            (
                "Error: a\n    at f (/a.js:1:1) {\n  [cause]: Error: b\n      at g (/b.js:2:1)",
                "/b.js:2 g, /a.js:1 f",
            ),
            (
                "Traceback (most recent call last):\n\t1: from a.rb:1:in `f'\nb.rb:2:in `g': no",
                "b.rb:2 g, a.rb:1 f",
            ),
            ("#1  0x55 in parse (p=0x0, q=0x1)\n    at src/p.c:12", "src/p.c:12 parse"),
            ("   2: shop::parse\n   3: shop::main", ":0 shop.parse, :0 shop.main"),
            (
                "   bei Shop.Cart.Due() in C:\\s\\Cart.cs:Zeile 14.",
                "C:\\s\\Cart.cs:14 Shop.Cart.Due",
            ),
            ("#0 /s/Cart.php(12): Tax->add()", "/s/Cart.php:12 "),
            ("[  1.5]  vfs_read.part.0+0x9d/0x150", ":0 vfs_read"),
        ] {
            assert_eq!(frames(trace), expected, "{trace}");
        }
    }

    #[test]
    fn prose_has_no_frames() {
        assert_eq!(
            frames("Look at cart.py:12, or at Cart.due(x).\nIt fails at 10:30:12\n#12 is the same"),
            ""
        );
    }
}
