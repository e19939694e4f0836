//! Finds the uses in SQL. The parser sees only the columns of tables, so uses are read from the
//! tokens instead.

use xerj_proto::uses::UseRole;

use super::statements::create_statements;
use super::tokens::{Script, Token, TokenKind, unquoted};
use crate::visit::Visit;

/// The keywords after which `name (…)` is a table or an index with its columns, and not a call.
const BEFORE_COLUMNS: &[&str] =
    &["copy", "exists", "index", "insert", "into", "key", "references", "table", "view", "with"];
/// The keywords that call a procedure.
const BEFORE_PROCEDURE: &[&str] = &["call", "exec", "execute", "perform"];
/// The client commands that include a file.
const BEFORE_FILE: &[&str] =
    &["\\i ", "\\ir ", "\\include ", "\\include_relative ", ":r ", ".read "];

/// The words that no dialect allows as a name.
#[rustfmt::skip]
const RESERVED: &[&str] = &[
    "and", "as", "by", "create", "else", "from", "in", "insert", "into", "is", "not", "null", "on",
    "or", "select", "table", "then", "values", "when", "where",
];

/// The maximum nesting of function bodies. A dollar-quoted body may contain another one.
const MAX_BODY_DEPTH: usize = 3;

pub(super) fn scan(visit: &mut Visit, script: &Script) {
    visit.skip_uses();
    for line in visit.source().lines().map(str::trim) {
        let path = BEFORE_FILE.iter().find_map(|command| line.strip_prefix(command));
        let path = path.or_else(|| {
            let path = ["source ", "SOURCE ", "@@", "@"]
                .iter()
                .find_map(|prefix| line.strip_prefix(prefix));
            path.filter(|path| path.trim_end_matches(';').ends_with(".sql"))
        });
        if let Some(path) = path {
            visit.import_file(path.trim_end_matches(';'));
        }
    }
    let mut names = Vec::new();
    let mut bodies = collect_names(&script.tokens, &mut names);
    for _ in 0..MAX_BODY_DEPTH {
        let inner =
            bodies.iter().map(|body| collect_names(&Script::tokenize(body).tokens, &mut names));
        bodies = inner.flatten().collect();
    }
    visit.restrict_uses_to(&names);
    for table in create_statements(script) {
        let start = script.tokens.partition_point(|token| token.start < table.name.end());
        let tokens =
            script.tokens[start..].iter().take_while(|token| token.start < table.bytes.end);
        let tokens: Vec<_> = tokens.copied().collect();
        for parent in parents(&tokens) {
            visit.record_supertype_of(
                visit.span_of(unquoted(table.name.text)),
                visit.span_of(parent),
            );
        }
    }
}

/// Adds the names among `tokens` to `names`, and returns the quoted bodies that still have to be
/// tokenized.
fn collect_names<'a>(tokens: &[Token<'a>], names: &mut Vec<(&'a str, UseRole)>) -> Vec<&'a str> {
    let mut bodies = Vec::new();
    let mut before_path = None;
    for (at, token) in tokens.iter().enumerate() {
        let previous = at.checked_sub(1).map(|at| &tokens[at]);
        let next_is = |text| tokens.get(at + 1).is_some_and(|next| next.is(text));
        if !token.is(".") && !previous.is_some_and(|previous| previous.is(".")) {
            before_path = previous;
        }
        let follows = |words| before_path.is_some_and(|word| word.is_any(words));
        if token.kind == TokenKind::String {
            if let Some((tag, _)) =
                token.text.strip_prefix('$').and_then(|rest| rest.split_once('$'))
            {
                let quote = tag.len() + 2;
                bodies.extend(token.text.get(quote..token.text.len().saturating_sub(quote)));
            } else if follows(&["as"]) || next_is(":") || (at > 1 && tokens[at - 2].is("nextval")) {
                // The string is a body in plain quotes, or a name as in `nextval('ids')` and
                // `'ids'::regclass`.
                bodies.push(token.text.trim_matches('\''));
            }
        } else if token.is_name()
            && !token.is_any(RESERVED)
            && !token.text.starts_with(|c: char| c.is_ascii_digit() || c == '@')
        {
            let is_call = (next_is("(") && !follows(BEFORE_COLUMNS))
                || (follows(BEFORE_PROCEDURE) && !next_is("."));
            names
                .push((unquoted(token.text), if is_call { UseRole::Call } else { UseRole::Other }));
        }
    }
    bodies
}

/// Returns the parent names in `INHERITS (a, b)`, or after `PARTITION OF` or `UNDER`.
fn parents<'a>(tokens: &[Token<'a>]) -> Vec<&'a str> {
    let opens = |pair: &[Token]| {
        pair[0].is("under")
            || (pair[0].is("partition") && pair[1].is("of"))
            || pair[0].is("inherits")
    };
    let Some(at) = tokens.windows(2).position(opens) else { return Vec::new() };
    let mut rest = &tokens[at + if tokens[at].is("under") { 1 } else { 2 }..];
    let mut parents = Vec::new();
    while let [name, after @ ..] = rest {
        let next_is = |text| after.first().is_some_and(|next| next.is(text));
        if !next_is(".") {
            parents.push(unquoted(name.text));
        }
        rest = if next_is(".") || next_is(",") { &after[1..] } else { &[] };
    }
    parents
}
