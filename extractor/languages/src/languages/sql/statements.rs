//! What each `CREATE` statement creates, and where it ends.

use std::ops::Range;

use super::tokens::{Class, Script, Token, unquoted};
use crate::Kind;

/// MySQL may put a dozen tokens of options between `CREATE` and `VIEW`.
const MAX_TOKENS_BEFORE_OBJECT: usize = 16;

const OBJECTS: &[(&str, Kind)] = &[
    ("aggregate", Kind::Function),
    ("database", Kind::Schema),
    ("domain", Kind::Domain),
    ("function", Kind::Function),
    ("index", Kind::Index),
    ("macro", Kind::Macro),
    ("package", Kind::Module),
    ("proc", Kind::Procedure),
    ("procedure", Kind::Procedure),
    ("role", Kind::Role),
    ("schema", Kind::Schema),
    ("sequence", Kind::Sequence),
    ("synonym", Kind::Alias),
    ("table", Kind::Table),
    ("trigger", Kind::Trigger),
    ("type", Kind::Type),
    ("view", Kind::View),
];

/// Past one of these, the statement creates something else and only mentions a table or a function.
const NOT_BEFORE_OBJECT: &[&str] =
    &[";", ",", "as", "cast", "extension", "for", "on", "operator", "to", "with"];

pub(super) struct Creation<'a> {
    pub(super) kind: Kind,
    pub(super) name: Token<'a>,
    pub(super) schema: String,
    pub(super) bytes: Range<usize>,
    /// A table's list of columns, with its parentheses.
    pub(super) columns: &'a [Token<'a>],
}

pub(super) fn creations<'a>(script: &'a Script) -> Vec<Creation<'a>> {
    let has_batches = script.tokens.iter().any(|token| token.class == Class::BatchEnd);
    let mut creations = Vec::new();
    let mut rest = script.tokens.as_slice();
    let mut follows_statement = true;
    while let Some(first) = rest.first() {
        let opens = first.is("create") && (follows_statement || first.starts_line);
        follows_statement = first.is(";") || first.class == Class::BatchEnd;
        let Some((object, kind)) = opens.then(|| object(rest)).flatten() else {
            rest = &rest[1..];
            continue;
        };
        let (statement, after) = rest.split_at(length(rest, kind, has_batches));
        creations.extend(creation(statement, object, kind));
        if kind == Kind::Module {
            creations.extend(package_members(statement));
        }
        (rest, follows_statement) = (after, true);
    }
    creations
}

fn kind_of(word: &Token) -> Option<Kind> {
    OBJECTS.iter().find(|(object, _)| word.is(object)).map(|&(_, kind)| kind)
}

/// The place and the meaning of the `TABLE` in `CREATE TEMPORARY TABLE`.
fn object(statement: &[Token]) -> Option<(usize, Kind)> {
    let opening = statement.iter().take(MAX_TOKENS_BEFORE_OBJECT);
    let words = opening.take_while(|token| !token.is_any(NOT_BEFORE_OBJECT));
    words.enumerate().find_map(|(at, word)| Some((at, kind_of(word)?)))
}

fn creation<'a>(statement: &'a [Token], object: usize, kind: Kind) -> Option<Creation<'a>> {
    let mut rest = statement.get(object + 1..)?;
    while let [word, after @ ..] = rest
        && (word.is_any(&["concurrently", "exists", "if", "not"])
            || (word.is("body") && matches!(kind, Kind::Module | Kind::Type)))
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
    // An index needs no name, and SQLite takes a string for one.
    if !(name.is_name() || name.class == Class::String) || name.is_any(&["on", "authorization"]) {
        return None;
    }
    Some(Creation {
        kind,
        name,
        schema: schema.join("."),
        bytes: statement.first()?.start..statement.last()?.end(),
        columns: if kind == Kind::Table { parenthesized(rest) } else { &[] },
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

/// How many of `tokens` make up the statement that they start with: at least one.
fn length(tokens: &[Token], kind: Kind, has_batches: bool) -> usize {
    let has_body = matches!(kind, Kind::Function | Kind::Module | Kind::Procedure | Kind::Trigger);
    let mut blocks = 0_usize;
    // In Oracle and SQL Server, semicolons stand between `AS` and the end of the body.
    let mut awaits_end = false;
    for (at, token) in tokens.iter().enumerate().skip(1) {
        let next_is = |words: &[&str]| tokens.get(at + 1).is_some_and(|next| next.is_any(words));
        let opens_another = token.is("create")
            && token.starts_line
            && (next_is(&["function", "or", "proc", "procedure", "trigger"])
                || (blocks == 0 && !(awaits_end && has_batches)));
        if token.class == Class::BatchEnd || opens_another {
            return at;
        } else if token.is(";") && blocks == 0 && !awaits_end {
            return at + 1;
        } else if !has_body {
            continue;
        }
        if token.is_any(&["as", "is"]) && blocks == 0 && (has_batches || kind == Kind::Module) {
            awaits_end |= tokens.get(at + 1).is_some_and(|next| next.class != Class::String);
        } else if token.is("begin") && !next_is(&[";", "distributed", "tran", "transaction"])
            || token.is("case") && !tokens[at - 1].is("end")
        {
            blocks += 1;
        } else if token.is("end") && !next_is(&["for", "if", "loop", "repeat", "while"]) {
            blocks = blocks.saturating_sub(1);
        }
    }
    tokens.len()
}

/// The procedures and functions of an Oracle package.
fn package_members<'a>(package: &'a [Token]) -> Vec<Creation<'a>> {
    let opens = |token: &Token| token.is_any(&["function", "procedure"]);
    let starts: Vec<usize> = (0..package.len()).filter(|&at| opens(&package[at])).collect();
    let limits = starts.iter().skip(1).copied().chain([package.len()]);
    let members = starts.iter().zip(limits).filter_map(|(&start, limit)| {
        let member = &package[start..limit];
        let kind = kind_of(&member[0])?;
        // The body, if there is one, comes after declarations that have semicolons of their own.
        let body = member.iter().position(|token| token.is("begin")).map_or(0, |at| at - 1);
        creation(&member[..body + length(&member[body..], kind, false)], 0, kind)
    });
    members.collect()
}
