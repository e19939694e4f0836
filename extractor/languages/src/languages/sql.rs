//! SQL, in the dialects of PostgreSQL, MySQL, SQLite, SQL Server and Oracle.
//!
//! No grammar knows them all, and one statement that it does not know derails those after it. So
//! the script is first cut into statements, whose opening words say what they create. The grammar
//! gets only the tables, to find their columns, which also spares it the rows of a dump.

mod statements;
mod tokens;
mod uses;

use self::statements::{Creation, creations};
use self::tokens::{Script, Token, unquoted};
use crate::rule::Rule;
use crate::visit::Visit;
use crate::{Kind, Language};

pub(super) static LANGUAGE: Language =
    Language::new("sql", || arborium_sql::language().into(), &[RULES])
        .extensions(&["ddl", "mysql", "pgsql", "pkb", "pks", "plsql", "psql", "sql", "tsql"])
        .prepare(only_tables);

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

fn script(visit: &mut Visit) {
    if visit.parent().is_some() {
        return;
    }
    let script = Script::read(visit.source());
    for Creation { kind, name, schema, bytes, .. } in creations(&script) {
        let definition = visit.define_text(unquoted(name.text), kind).within(&schema);
        definition.starting_at(bytes.start).ending_at(bytes.end);
    }
    uses::scan(visit, &script);
    for comment in script.comments {
        visit.leading(comment);
    }
}

fn column(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    visit.define_text(unquoted(visit.text(name)), Kind::Field).leaf();
}

/// Blanks all but the tables. Of each column it leaves stand-ins for the name and the type, since
/// dialects differ in how they quote the one and in everything that follows the other.
fn only_tables(text: &str) -> Option<String> {
    const OPENING: &[u8] = b"CREATE TABLE t";
    let script = Script::read(text);
    let mut kept = vec![b' '; text.len()];
    for table in creations(&script) {
        let [open, items @ .., close] = table.columns else { continue };
        let room = &mut kept[table.bytes.start..open.start];
        let mut columns = columns(items).peekable();
        if columns.peek().is_none() || room.len() < OPENING.len() {
            continue;
        }
        room[..OPENING.len()].copy_from_slice(OPENING);
        kept[open.start] = b'(';
        while let Some(column) = columns.next() {
            let (name, last) = (column[0], column[column.len() - 1]);
            kept[name.start..name.end()].fill(b'x');
            kept[last.end() - 1] = b't';
            kept[last.end()] = if columns.peek().is_some() { b',' } else { b')' };
        }
        if let Some(after) = kept.get_mut(close.end()) {
            *after = b';';
        }
    }
    String::from_utf8(kept).ok()
}

/// The items of a table's list that are a name and a type, and not a constraint.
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
