//! Finds the `CREATE` statements in a script, with the name and the extent of each.

use std::ops::Range;

use super::tokens::{Script, Token, TokenKind, unquoted};
use crate::SymbolKind;

/// The maximum number of tokens that are searched for the object type. MySQL may put a dozen tokens
/// of options between `CREATE` and `VIEW`.
const MAX_TOKENS_BEFORE_OBJECT: usize = 16;

const OBJECTS: &[(&str, SymbolKind)] = &[
    ("aggregate", SymbolKind::Function),
    ("database", SymbolKind::Schema),
    ("domain", SymbolKind::Domain),
    ("function", SymbolKind::Function),
    ("index", SymbolKind::Index),
    ("macro", SymbolKind::Macro),
    ("package", SymbolKind::Module),
    ("proc", SymbolKind::Procedure),
    ("procedure", SymbolKind::Procedure),
    ("role", SymbolKind::Role),
    ("schema", SymbolKind::Schema),
    ("sequence", SymbolKind::Sequence),
    ("synonym", SymbolKind::Alias),
    ("table", SymbolKind::Table),
    ("trigger", SymbolKind::Trigger),
    ("type", SymbolKind::Type),
    ("view", SymbolKind::View),
];

/// The words that end the search for the object type. After one of these, a word such as `TABLE` is
/// only a reference in a statement that creates something else.
const NOT_BEFORE_OBJECT: &[&str] =
    &[";", ",", "as", "cast", "extension", "for", "on", "operator", "to", "with"];

/// A statement that creates a named object.
pub(super) struct CreateStatement<'a> {
    pub(super) kind: SymbolKind,
    pub(super) name: Token<'a>,
    pub(super) schema: String,
    pub(super) bytes: Range<usize>,
    /// The column list of a table, including its parentheses.
    pub(super) columns: &'a [Token<'a>],
}

/// Returns the `CREATE` statements in `script`, and the members of its Oracle packages.
pub(super) fn create_statements<'a>(script: &'a Script) -> Vec<CreateStatement<'a>> {
    let has_batches = script.tokens.iter().any(|token| token.kind == TokenKind::BatchEnd);
    let mut create_statements = Vec::new();
    let mut rest = script.tokens.as_slice();
    let mut follows_statement = true;
    while let Some(first) = rest.first() {
        let opens = first.is("create") && (follows_statement || first.starts_line);
        follows_statement = first.is(";") || first.kind == TokenKind::BatchEnd;
        let Some((object, kind)) = opens.then(|| object_type(rest)).flatten() else {
            rest = &rest[1..];
            continue;
        };
        let (statement, after) = rest.split_at(statement_length(rest, kind, has_batches));
        create_statements.extend(parse_statement(statement, object, kind));
        if kind == SymbolKind::Module {
            create_statements.extend(package_members(statement));
        }
        rest = after;
        follows_statement = true;
    }
    create_statements
}

fn kind_of(word: &Token) -> Option<SymbolKind> {
    OBJECTS.iter().find(|(object, _)| word.is(object)).map(|&(_, kind)| kind)
}

/// Returns the index and the kind of the object type, such as the `TABLE` in
/// `CREATE TEMPORARY TABLE`.
fn object_type(statement: &[Token]) -> Option<(usize, SymbolKind)> {
    let opening = statement.iter().take(MAX_TOKENS_BEFORE_OBJECT);
    let words = opening.take_while(|token| !token.is_any(NOT_BEFORE_OBJECT));
    words.enumerate().find_map(|(at, word)| Some((at, kind_of(word)?)))
}

/// Parses the name that follows the object type at the index `object`.
fn parse_statement<'a>(
    statement: &'a [Token],
    object: usize,
    kind: SymbolKind,
) -> Option<CreateStatement<'a>> {
    let mut rest = statement.get(object + 1..)?;
    while let [word, after @ ..] = rest
        && (word.is_any(&["concurrently", "exists", "if", "not"])
            || (word.is("body") && matches!(kind, SymbolKind::Module | SymbolKind::Type)))
    {
        rest = after;
    }
    let mut schema = Vec::new();
    while let [outer, dot, after @ ..] = rest
        && dot.is(".")
    {
        schema.push(unquoted(outer.text));
        rest = after;
    }
    let (&name, rest) = rest.split_first()?;
    // An index may have no name, and SQLite accepts a string as a name.
    if !(name.is_name() || name.kind == TokenKind::String) || name.is_any(&["on", "authorization"])
    {
        return None;
    }
    Some(CreateStatement {
        kind,
        name,
        schema: schema.join("."),
        bytes: statement.first()?.start..statement.last()?.end(),
        columns: if kind == SymbolKind::Table { parenthesized(rest) } else { &[] },
    })
}

fn parenthesized<'a>(tokens: &'a [Token]) -> &'a [Token<'a>] {
    let mut depth = 0;
    let close = tokens.iter().position(|token| {
        depth += i32::from(token.is("(")) - i32::from(token.is(")"));
        depth <= 0
    });
    close.filter(|&close| close > 0).map_or(&[], |close| &tokens[..=close])
}

/// Returns the number of tokens in the statement that starts `tokens`, which is at least one.
fn statement_length(tokens: &[Token], kind: SymbolKind, has_batches: bool) -> usize {
    let has_body = matches!(
        kind,
        SymbolKind::Function | SymbolKind::Module | SymbolKind::Procedure | SymbolKind::Trigger
    );
    let mut open_blocks = 0_usize;
    // In Oracle and SQL Server, semicolons between `AS` and the end of the body do not end the
    // statement.
    let mut awaits_end = false;
    for (at, token) in tokens.iter().enumerate().skip(1) {
        let next_is = |words: &[&str]| tokens.get(at + 1).is_some_and(|next| next.is_any(words));
        let opens_another = token.is("create")
            && token.starts_line
            && (next_is(&["function", "or", "proc", "procedure", "trigger"])
                || (open_blocks == 0 && !(awaits_end && has_batches)));
        if token.kind == TokenKind::BatchEnd || opens_another {
            return at;
        } else if token.is(";") && open_blocks == 0 && !awaits_end {
            return at + 1;
        } else if !has_body {
            continue;
        }
        if token.is_any(&["as", "is"])
            && open_blocks == 0
            && (has_batches || kind == SymbolKind::Module)
        {
            awaits_end |= tokens.get(at + 1).is_some_and(|next| next.kind != TokenKind::String);
        } else if token.is("begin") && !next_is(&[";", "distributed", "tran", "transaction"])
            || token.is("case") && !tokens[at - 1].is("end")
        {
            open_blocks += 1;
        } else if token.is("end") && !next_is(&["for", "if", "loop", "repeat", "while"]) {
            open_blocks = open_blocks.saturating_sub(1);
        }
    }
    tokens.len()
}

/// Returns the procedures and functions in an Oracle package.
fn package_members<'a>(package: &'a [Token]) -> Vec<CreateStatement<'a>> {
    let opens = |token: &Token| token.is_any(&["function", "procedure"]);
    let starts: Vec<usize> = (0..package.len()).filter(|&at| opens(&package[at])).collect();
    let limits = starts.iter().skip(1).copied().chain([package.len()]);
    let members = starts.iter().zip(limits).filter_map(|(&start, limit)| {
        let member = &package[start..limit];
        let kind = kind_of(&member[0])?;
        // A body comes after declarations that have their own semicolons, so the search for the end
        // starts at the body.
        let body = member.iter().position(|token| token.is("begin")).map_or(0, |at| at - 1);
        parse_statement(&member[..body + statement_length(&member[body..], kind, false)], 0, kind)
    });
    members.collect()
}
