//! Finds definitions in SQL, in the dialects of PostgreSQL, MySQL, SQLite, SQL Server and Oracle.
//!
//! No grammar covers all of these dialects, and one unknown statement derails the parsing of those
//! after it. The script is therefore split into statements by a simple tokenizer, and the opening
//! words of each statement show what it creates. The parser only sees the `CREATE TABLE`
//! statements, in order to find their columns. This also saves it from parsing the rows of a dump.

mod statements;
mod tokens;
mod uses;

use self::statements::{CreateStatement, create_statements};
use self::tokens::{Script, Token, unquoted};
use crate::rule::Rule;
use crate::visit::Visit;
use crate::{Language, SymbolKind};

pub(super) static LANGUAGE: Language =
    Language::new("sql", || arborium_sql::language().into(), &[RULES])
        .extensions(&["ddl", "mysql", "pgsql", "pkb", "pks", "plsql", "psql", "sql", "tsql"])
        .preprocessor(only_tables);

const RULES: &[Rule] = &[
    Rule::custom("program", script),
    Rule::custom("ERROR", script),
    Rule::custom("column_definition", column),
];

const CONSTRAINTS: &[&str] = &[
    "check",
    "constraint",
    "exclude",
    "foreign",
    "fulltext",
    "like",
    "primary",
    "spatial",
    "unique",
];

/// Handles the root node by recording all definitions and uses that the tokenizer finds.
fn script(visit: &mut Visit) {
    if visit.parent().is_some() {
        return;
    }
    let script = Script::tokenize(visit.source());
    for CreateStatement { kind, name, schema, bytes, .. } in create_statements(&script) {
        let definition = visit.define_text(unquoted(name.text), kind).qualified_by(&schema);
        definition.starting_at(bytes.start).ending_at(bytes.end);
    }
    uses::scan(visit, &script);
    for comment in script.comments {
        visit.mark_preamble(comment);
    }
}

fn column(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    visit.define_text(unquoted(visit.text(name)), SymbolKind::Field).without_members();
}

/// Blanks everything except the `CREATE TABLE` statements. Each column is reduced to placeholders
/// for its name and type, because dialects differ in how they quote names and in what may follow a
/// type.
fn only_tables(text: &str) -> Option<String> {
    const OPENING: &[u8] = b"CREATE TABLE t";
    let script = Script::tokenize(text);
    let mut parser_input = vec![b' '; text.len()];
    for table in create_statements(&script) {
        let [open, items @ .., close] = table.columns else { continue };
        let header = &mut parser_input[table.bytes.start..open.start];
        let mut columns = columns(items).peekable();
        if columns.peek().is_none() || header.len() < OPENING.len() {
            continue;
        }
        header[..OPENING.len()].copy_from_slice(OPENING);
        parser_input[open.start] = b'(';
        while let Some(column) = columns.next() {
            let name = column[0];
            let last = column[column.len() - 1];
            parser_input[name.start..name.end()].fill(b'x');
            parser_input[last.end() - 1] = b't';
            parser_input[last.end()] = if columns.peek().is_some() { b',' } else { b')' };
        }
        if let Some(after) = parser_input.get_mut(close.end()) {
            *after = b';';
        }
    }
    String::from_utf8(parser_input).ok()
}

/// Iterates over the items in a table's column list that define columns rather than constraints.
fn columns<'a>(items: &'a [Token]) -> impl Iterator<Item = &'a [Token<'a>]> {
    let mut depth = 0;
    let items = items.split(move |token| {
        depth += i32::from(token.is("(")) - i32::from(token.is(")"));
        depth == 0 && token.is(",")
    });
    items.filter(|item| match item {
        // `key varchar(9)` is a column, but `KEY by_name (name)` is an index.
        [first, _, open, inner, ..] if first.is_any(&["index", "key"]) && open.is("(") => {
            inner.text.starts_with(|c: char| c.is_ascii_digit())
        }
        [first, second, ..] => first.is_name() && second.is_name() && !first.is_any(CONSTRAINTS),
        _ => false,
    })
}
