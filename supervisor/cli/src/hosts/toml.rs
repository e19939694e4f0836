//! TOML, as Codex has it.

use std::fmt;

use anyhow::{Context, Result, anyhow};
use toml_edit::{Array, DocumentMut, Item, Table, Value, value};

use crate::hosts::{Document, Entry};

const SERVERS: &str = "mcp_servers";

pub(crate) struct Toml {
    document: DocumentMut,
    /// The library writes every line's end as a line feed.
    has_crlf: bool,
}

impl Toml {
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let document = text.parse().map_err(|error: toml_edit::TomlError| {
            // The whole error would quote the line, which may hold a secret.
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            anyhow!("{} on line {}", error.message(), before.matches('\n').count() + 1)
        })?;
        Ok(Self { document, has_crlf: text.contains("\r\n") })
    }
}

impl Document for Toml {
    fn entries(&self) -> Vec<Entry> {
        let servers = self.document.get(SERVERS).and_then(Item::as_table_like);
        let entry = |(name, server): (&str, &Item)| {
            let args = server.get("args").and_then(Item::as_array).into_iter().flatten();
            Entry {
                name: name.to_owned(),
                command: server.get("command").and_then(Item::as_str).unwrap_or_default().into(),
                args: args.filter_map(Value::as_str).map(Into::into).collect(),
                enabled: server.get("enabled").and_then(Item::as_bool),
                disabled: None,
            }
        };
        servers.iter().flat_map(|servers| servers.iter()).map(entry).collect()
    }

    fn set(&mut self, Entry { name, command, args, .. }: &Entry) -> Result<()> {
        let mut implicit = Table::new();
        implicit.set_implicit(true);
        let servers = self.document.entry(SERVERS).or_insert(implicit.into()).as_table_like_mut();
        let servers = servers.with_context(|| format!("its `{SERVERS}` is not a table"))?;
        if let Some(server) = servers.get_mut(name).and_then(Item::as_table_like_mut) {
            let old_args = server.get_mut("args").and_then(Item::as_array_mut);
            old_args.into_iter().flat_map(Array::iter_mut).zip(args).for_each(replace);
            let old = server.get_mut("command").and_then(Item::as_value_mut);
            replace((old.context("its entry for xerj has no `command`")?, command));
            return Ok(());
        }
        let mut server = Table::new();
        server["command"] = value(command);
        server["args"] = value(Array::from_iter(args));
        server.set_position(Some(isize::MAX));
        // A comment at the end of the file would otherwise come to stand under the new table.
        let last_comment = self.document.trailing().as_str().unwrap_or_default().to_owned();
        if self.document[SERVERS].is_table() && !last_comment.trim().is_empty() {
            server.decor_mut().set_prefix(format!("{}\n\n", last_comment.trim_end()));
            self.document.set_trailing("");
        }
        self.document[SERVERS].as_table_like_mut().and_then(|it| it.insert(name, server.into()));
        Ok(())
    }

    fn remove(&mut self, name: &str) {
        let servers = self.document.get_mut(SERVERS).and_then(Item::as_table_like_mut);
        let removed = servers.and_then(|servers| servers.remove(name));
        let Some(removed) = removed.as_ref().and_then(Item::as_table) else { return };
        // The comments above it are the user's.
        let Some(comments) = above(removed).filter(|above| !above.trim().is_empty()) else {
            return;
        };
        let before =
            |rest: Option<&str>| format!("{}\n{}", comments.trim_end(), rest.unwrap_or(""));
        // A parsed document numbers its headers one by one.
        match table_at(self.document.as_table_mut(), removed.position().map(|own| own + 1)) {
            Some(next) => {
                let prefix = before(above(next));
                next.decor_mut().set_prefix(prefix);
            }
            None => self.document.set_trailing(before(self.document.trailing().as_str())),
        }
    }
}

fn above(table: &Table) -> Option<&str> {
    table.decor().prefix()?.as_str()
}

fn table_at(outer: &mut Table, position: Option<isize>) -> Option<&mut Table> {
    let mut inner = outer.iter_mut().flat_map(|(_, item)| match item {
        Item::Table(table) => vec![table],
        Item::ArrayOfTables(tables) => tables.iter_mut().collect(),
        _ => Vec::new(),
    });
    inner.find_map(|table| match table.position() == position {
        true => Some(table),
        false => table_at(table, position),
    })
}

fn replace((old, new): (&mut Value, &String)) {
    if old.as_str() != Some(new) {
        let comments = old.decor().clone();
        *old = new.into();
        *old.decor_mut() = comments;
    }
}

impl fmt::Display for Toml {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = self.document.to_string();
        formatter.write_str(&if self.has_crlf {
            text.replace("\r\n", "\n").replace('\n', "\r\n")
        } else {
            text
        })
    }
}
