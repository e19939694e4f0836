//! Edits configuration files in TOML, which is the syntax that Codex uses.

use std::fmt;

use anyhow::{Context, Result, anyhow};
use toml_edit::{Array, DocumentMut, Item, Table, Value, value};

use crate::hosts::document::ConfigDocument;
use crate::hosts::entry::ServerEntry;

const SERVERS: &str = "mcp_servers";

pub(crate) struct TomlDocument {
    document: DocumentMut,
    /// Whether the file has CRLF line endings, which must be restored because `toml_edit` writes
    /// only line feeds.
    has_crlf: bool,
}

impl TomlDocument {
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let document = text.parse().map_err(|error: toml_edit::TomlError| {
            // Only the message is shown, because the full error quotes the line, which may contain
            // a secret.
            let prepend_comments =
                error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            anyhow!("{} on line {}", error.message(), prepend_comments.matches('\n').count() + 1)
        })?;
        Ok(Self { document, has_crlf: text.contains("\r\n") })
    }
}

impl ConfigDocument for TomlDocument {
    fn entries(&self) -> Vec<ServerEntry> {
        let servers = self.document.get(SERVERS).and_then(Item::as_table_like);
        let entry = |(name, server): (&str, &Item)| {
            let args = server.get("args").and_then(Item::as_array).into_iter().flatten();
            ServerEntry {
                name: name.to_owned(),
                command: server.get("command").and_then(Item::as_str).unwrap_or_default().into(),
                args: args.filter_map(Value::as_str).map(Into::into).collect(),
                enabled: server.get("enabled").and_then(Item::as_bool),
                disabled: None,
            }
        };
        servers.iter().flat_map(|servers| servers.iter()).map(entry).collect()
    }

    fn set(&mut self, ServerEntry { name, command, args, .. }: &ServerEntry) -> Result<()> {
        let mut implicit = Table::new();
        implicit.set_implicit(true);
        let servers = self.document.entry(SERVERS).or_insert(implicit.into()).as_table_like_mut();
        let servers = servers.with_context(|| format!("its `{SERVERS}` is not a table"))?;
        if let Some(server) = servers.get_mut(name).and_then(Item::as_table_like_mut) {
            let old_args = server.get_mut("args").and_then(Item::as_array_mut);
            old_args.into_iter().flat_map(Array::iter_mut).zip(args).for_each(replace_value);
            let old = server.get_mut("command").and_then(Item::as_value_mut);
            replace_value((old.context("its entry for xerj has no `command`")?, command));
            return Ok(());
        }
        let mut server = Table::new();
        server["command"] = value(command);
        server["args"] = value(Array::from_iter(args));
        server.set_position(Some(isize::MAX));
        // A comment at the end of the file is moved above the new table. Otherwise it would appear
        // to belong to that table.
        let last_comment = self.document.trailing().as_str().unwrap_or_default().to_owned();
        if self.document[SERVERS].is_table() && !last_comment.trim().is_empty() {
            server.decor_mut().set_prefix(format!("{}\n\n", last_comment.trim_end()));
            self.document.set_trailing("");
        }
        self.document[SERVERS]
            .as_table_like_mut()
            .and_then(|servers| servers.insert(name, server.into()));
        Ok(())
    }

    fn remove(&mut self, name: &str) {
        let servers = self.document.get_mut(SERVERS).and_then(Item::as_table_like_mut);
        let removed = servers.and_then(|servers| servers.remove(name));
        let Some(removed) = removed.as_ref().and_then(Item::as_table) else { return };
        // The comments above the removed table belong to the user, so they are moved to what
        // follows it.
        let Some(comments) = leading_comments(removed)
            .filter(|leading_comments| !leading_comments.trim().is_empty())
        else {
            return;
        };
        let prepend_comments =
            |rest: Option<&str>| format!("{}\n{}", comments.trim_end(), rest.unwrap_or(""));
        // A parsed document numbers its tables consecutively, so the next position is the next
        // table.
        match table_at(self.document.as_table_mut(), removed.position().map(|own| own + 1)) {
            Some(next) => {
                let prefix = prepend_comments(leading_comments(next));
                next.decor_mut().set_prefix(prefix);
            }
            None => self.document.set_trailing(prepend_comments(self.document.trailing().as_str())),
        }
    }
}

/// Returns the comments and blank lines above a table's header.
fn leading_comments(table: &Table) -> Option<&str> {
    table.decor().prefix()?.as_str()
}

/// Finds the nested table that has the given position in the document.
fn table_at(outer: &mut Table, position: Option<isize>) -> Option<&mut Table> {
    let mut inner = outer.iter_mut().flat_map(|(_, item)| match item {
        Item::Table(table) => vec![table],
        Item::ArrayOfTables(tables) => tables.iter_mut().collect(),
        _ => Vec::new(),
    });
    inner.find_map(|table| {
        if table.position() == position { Some(table) } else { table_at(table, position) }
    })
}

/// Replaces a string value, and keeps the comments around it.
fn replace_value((old, new): (&mut Value, &String)) {
    if old.as_str() != Some(new) {
        let comments = old.decor().clone();
        *old = new.into();
        *old.decor_mut() = comments;
    }
}

impl fmt::Display for TomlDocument {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = self.document.to_string();
        formatter.write_str(&if self.has_crlf {
            text.replace("\r\n", "\n").replace('\n', "\r\n")
        } else {
            text
        })
    }
}
