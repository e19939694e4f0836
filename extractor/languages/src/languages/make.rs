//! Finds definitions in makefiles, including the input files of Automake and Kbuild.

mod uses;

use tree_sitter::Node;

use crate::node_ext::NodeExt;
use crate::rule::Rule;
use crate::visit::Visit;
use crate::{Language, SymbolKind};

pub(super) static LANGUAGE: Language =
    Language::new("make", || tree_sitter_make::LANGUAGE.into(), &[RULES])
        .extensions(&["mak", "make", "mk"])
        .file_names(&[
            "BSDmakefile",
            "GNUmakefile",
            "Kbuild",
            "Makefile",
            "Makefile.am",
            "Makefile.build",
            "Makefile.common",
            "Makefile.config",
            "Makefile.in",
            "Makefile.inc",
            "Makefile.include",
            "Makefile.lib",
            "makefile",
        ])
        .interpreters(&["gmake", "make"])
        .preprocessor(simplify);

const RULES: &[Rule] = &[
    Rule::custom("makefile", uses::scan),
    Rule::custom("ERROR", uses::scan),
    Rule::custom("rule", targets),
    Rule::custom("variable_assignment", variable),
    Rule::custom("define_directive", multiline_variable),
];

fn targets(visit: &mut Visit) {
    let end = end_of_words(visit.node());
    for target in visit.node().child_of_kind("targets").into_iter().flat_map(NodeExt::child_nodes) {
        // Special targets such as `.PHONY` are instructions to Make.
        let special = visit.text(target).strip_prefix('.');
        if !special.is_some_and(|name| name.chars().all(|c| c.is_ascii_uppercase() || c == '_')) {
            define(visit, Some(target), SymbolKind::Target, end);
        }
    }
}

fn variable(visit: &mut Visit) {
    define(visit, visit.field("name"), SymbolKind::Variable, end_of_words(visit.node()));
}

fn multiline_variable(visit: &mut Visit) {
    let end = visit.node().child_of_kind("endef").unwrap_or(visit.node()).end_byte();
    define(visit, visit.field("name"), SymbolKind::Macro, end);
}

/// Returns the end of a statement's last word. The node itself also includes the empty lines after
/// it, among which are the lines that preprocessing erased.
fn end_of_words(statement: Node) -> usize {
    let words = statement.child_nodes().filter_map(|child| match child.kind() {
        "recipe" => child.child_nodes().filter_map(|line| line.child_nodes().last()).last(),
        _ => Some(child),
    });
    words.last().unwrap_or(statement).end_byte()
}

/// Defines `name` unless it contains a variable reference, whose value is unknown until Make runs.
fn define(visit: &mut Visit, name: Option<Node>, kind: SymbolKind, end: usize) {
    if let Some(name) = name.filter(|&name| !visit.text(name).contains('$')) {
        visit.define(name, kind).ending_at(end);
    }
}

/// The placeholder that replaces the characters of a word.
const FILLER: u8 = b'x';

/// The construct that a line is inside of, as determined by the preceding lines.
#[derive(Clone, Copy, PartialEq)]
enum LineContext {
    TopLevel,
    Recipe,
    Define { depth: usize },
}

/// Reduces each line to its simplest form. The grammar rejects much everyday syntax, such as
/// `obj-$(CONFIG) = a.o`, and then parses everything up to the next colon as one list of targets.
fn simplify(text: &str) -> Option<String> {
    let mut bytes = text.as_bytes().to_vec();
    join_continued_lines(&mut bytes);
    let mut context = LineContext::TopLevel;
    for line in bytes.split_mut(|&byte| byte == b'\n') {
        context = simplify_line(line, context);
    }
    String::from_utf8(bytes).ok()
}

fn join_continued_lines(bytes: &mut [u8]) {
    for at in 0..bytes.len() {
        match bytes[at..] {
            [b'\\', b'\n', ..] => bytes[at..at + 2].fill(b' '),
            [b'\\', b'\r', b'\n', ..] => bytes[at..at + 3].fill(b' '),
            _ => {}
        }
    }
}

/// Simplifies one line in place, and returns the context of the next line.
fn simplify_line(line: &mut [u8], context: LineContext) -> LineContext {
    if context == LineContext::Recipe && line.starts_with(b"\t") {
        line[1..].fill(FILLER);
        return context;
    }
    let start = start_after_modifiers(line);
    line[..start].fill(b' ');
    let statement = &mut line[start..];
    match (context, first_word(statement)) {
        (LineContext::Define { depth: 1 }, b"endef") => {
            statement["endef".len()..].fill(b' ');
            LineContext::TopLevel
        }
        (LineContext::Define { depth }, word) => {
            let depth = depth + usize::from(word == b"define") - usize::from(word == b"endef");
            line.fill(FILLER);
            LineContext::Define { depth }
        }
        (_, b"define") => {
            let rest = &mut statement["define".len()..];
            mask_references(rest);
            let end = rest.iter().position(|byte| b"#+:=?".contains(byte)).unwrap_or(rest.len());
            mask_words(&mut rest[..end]);
            rest[end..].fill(b' ');
            LineContext::Define { depth: 1 }
        }
        (_, [b'#', ..]) => {
            statement[1..].fill(FILLER);
            context
        }
        (_, b"" | b"else" | b"endif" | b"if" | b"ifdef" | b"ifeq" | b"ifndef" | b"ifneq") => {
            erase(statement);
            context
        }
        _ => simplify_statement(statement),
    }
}

/// Reduces an assignment to `xxx=xxx` and a rule to `xxx:xxx`, and erases any other statement.
fn simplify_statement(statement: &mut [u8]) -> LineContext {
    mask_references(statement);
    let at = statement.iter().position(|byte| b"#:=".contains(byte)).unwrap_or(statement.len());
    let (head, tail) = statement.split_at_mut(at);
    let after_colons = tail.iter().find(|&&byte| byte != b':');
    let is_assignment = after_colons == Some(&b'=');
    // `target: NAME = value` sets a variable for one target only.
    let sets_for_target = tail.iter().find(|byte| b"#;=".contains(byte)) == Some(&b'=');
    let (separator, context) = match (head.last(), tail.first()) {
        (Some(last), _) if is_assignment && *last != b'+' => (b'=', LineContext::TopLevel),
        (Some(_), Some(b':')) if !sets_for_target => (b':', LineContext::Recipe),
        _ => {
            erase(statement);
            return LineContext::TopLevel;
        }
    };
    if let Some(operator @ (b'!' | b'&' | b'?')) = head.last_mut() {
        *operator = b' ';
    }
    mask_words(head);
    tail.fill(FILLER);
    tail[0] = separator;
    context
}

fn start_after_modifiers(line: &[u8]) -> usize {
    let mut rest = line.trim_ascii_start();
    while let word @ (b"export" | b"override" | b"private") = first_word(rest)
        && let after = rest[word.len()..].trim_ascii_start()
        && !after.starts_with(b":")
    {
        rest = after;
    }
    line.len() - rest.len()
}

fn first_word(text: &[u8]) -> &[u8] {
    text.split(u8::is_ascii_whitespace).next().unwrap_or_default()
}

/// Hides the colons, equals signs and spaces inside `$(…)` and `${…}`.
fn mask_references(text: &mut [u8]) {
    let mut depth = 0_usize;
    let mut follows_dollar = false;
    for byte in text {
        let original = *byte;
        if matches!(original, b'(' | b'{') && (follows_dollar || depth > 0) {
            depth += 1;
        }
        if depth > 0 {
            *byte = FILLER;
            depth -= usize::from(matches!(original, b')' | b'}'));
        }
        follows_dollar = original == b'$';
    }
}

fn mask_words(text: &mut [u8]) {
    for byte in text {
        *byte = if byte.is_ascii_whitespace() { b' ' } else { FILLER };
    }
}

/// Replaces `text` with empty lines, which are valid anywhere, even in a recipe.
fn erase(text: &mut [u8]) {
    text.fill(b'\n');
}
