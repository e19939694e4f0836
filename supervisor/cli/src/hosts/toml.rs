//! Edits configuration files in TOML, which is the syntax that Codex uses.

use std::fmt;

use anyhow::{Context, Result, anyhow};
use toml_edit::{Array, DocumentMut, Item, Table, TableLike, Value, value};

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
            let list = |key| server.get(key).and_then(Item::as_array).map(strings);
            let env = server.get("env").and_then(Item::as_table_like);
            let env = env.iter().flat_map(|table| table.iter());
            ServerEntry {
                name: name.to_owned(),
                command: server.get("command").and_then(Item::as_str).unwrap_or_default().into(),
                args: list("args").unwrap_or_default(),
                env: env
                    .filter_map(|(name, value)| Some((name.into(), value.as_str()?.into())))
                    .collect(),
                env_vars: list("env_vars").unwrap_or_default(),
                omit_tools_from: list("omit_tools_from"),
                enabled: server.get("enabled").and_then(Item::as_bool),
                disabled: None,
            }
        };
        servers.iter().flat_map(|servers| servers.iter()).map(entry).collect()
    }

    fn set(&mut self, entry: &ServerEntry) -> Result<()> {
        let ServerEntry { name, command, args, .. } = entry;
        let mut implicit = Table::new();
        implicit.set_implicit(true);
        let servers = self.document.entry(SERVERS).or_insert(implicit.into()).as_table_like_mut();
        let servers = servers.with_context(|| format!("its `{SERVERS}` is not a table"))?;
        if let Some(server) = servers.get_mut(name).and_then(Item::as_table_like_mut) {
            let old_args = list_at(server, "args")?;
            old_args.iter_mut().zip(args).for_each(replace_value);
            old_args.extend(args.iter().skip(old_args.len()));
            let old = server.get_mut("command").and_then(Item::as_value_mut);
            replace_value((old.context("its entry for xerj has no `command`")?, command));
            return add_settings(server, entry);
        }
        let mut server = Table::new();
        server["command"] = value(command);
        server["args"] = value(Array::from_iter(args));
        add_settings(&mut server, entry)?;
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

/// Adds the members of `entry`'s lists of settings that `server` does not have yet.
fn add_settings(server: &mut dyn TableLike, entry: &ServerEntry) -> Result<()> {
    let omitted = entry.omit_tools_from.as_deref().unwrap_or_default();
    for (key, wanted) in [("omit_tools_from", omitted), ("env_vars", entry.env_vars.as_slice())] {
        let list = list_at(server, key)?;
        let present = strings(list);
        list.extend(wanted.iter().filter(|member| !present.contains(member)));
    }
    Ok(())
}

/// Returns the array at `key`, which is created if it is missing.
fn list_at<'a>(server: &'a mut dyn TableLike, key: &str) -> Result<&'a mut Array> {
    let list = server.entry(key).or_insert(value(Array::new())).as_array_mut();
    list.with_context(|| format!("the `{key}` of its entry for xerj is not an array"))
}

/// Returns the strings in an array. In `env_vars`, a table with a `name` stands for that name.
fn strings(array: &Array) -> Vec<String> {
    let members = array.iter().filter_map(|member| match member {
        Value::InlineTable(table) => table.get("name")?.as_str(),
        other => other.as_str(),
    });
    members.map(Into::into).collect()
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
