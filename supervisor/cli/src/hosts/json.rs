//! Edits configuration files in JSON, with the comments and trailing commas that editors allow.

use std::fmt;

use anyhow::{Context, Result};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};

use crate::hosts::document::ConfigDocument;
use crate::hosts::entry::ServerEntry;

/// Only comments and trailing commas are accepted. No host reads the other extensions, so a file
/// that uses them is reported as malformed and left unchanged.
const PARSE_OPTIONS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub(crate) struct JsonDocument {
    root: CstRootNode,
    servers: &'static str,
    has_type_field: bool,
}

impl JsonDocument {
    pub(crate) fn parse(text: &str, servers: &'static str, has_type_field: bool) -> Result<Self> {
        Ok(Self { root: CstRootNode::parse(text, &PARSE_OPTIONS)?, servers, has_type_field })
    }

    fn servers(&self) -> Option<CstObject> {
        self.root.object_value()?.object_value(self.servers)
    }
}

impl ConfigDocument for JsonDocument {
    fn entries(&self) -> Vec<ServerEntry> {
        let servers = self.servers().map(|servers| servers.properties()).unwrap_or_default();
        let entries = servers.iter().filter_map(|server| {
            let entry =
                server.to_serde_value().and_then(|value| serde_json::from_value(value).ok());
            Some(ServerEntry { name: server.decoded_name()?, ..entry.unwrap_or_default() })
        });
        entries.collect()
    }

    fn set(&mut self, ServerEntry { name, command, args, .. }: &ServerEntry) -> Result<()> {
        let root = self.root.object_value_or_create().context("it is not a JSON object")?;
        let servers = root.object_value_or_create(self.servers);
        let servers =
            servers.with_context(|| format!("its `{}` is not an object", self.servers))?;
        let text = |text: &str| CstInputValue::String(text.to_owned());
        if let Some(server) = servers.object_value(name) {
            let old_command = server.get("command").and_then(|property| property.value());
            let old_command = old_command.context("its entry for xerj has no `command`")?;
            let list = server.array_value("args").context("its entry for xerj has no `args`")?;
            let mut old_args = list.elements();
            let surplus = old_args.split_off(args.len().min(old_args.len()));
            surplus.into_iter().for_each(CstNode::remove);
            for added in &args[old_args.len()..] {
                list.append(text(added));
            }
            for (old, new) in old_args.into_iter().zip(args).chain([(old_command, command)]) {
                let differing = old
                    .as_string_lit()
                    .filter(|literal| literal.decoded_value().ok().as_ref() != Some(new));
                differing.and_then(|old| old.replace_with(text(new)));
            }
            return Ok(());
        }
        let kind = self.has_type_field.then(|| ("type", text("stdio")));
        let args = CstInputValue::Array(args.iter().map(|word| text(word)).collect());
        let fields = kind.into_iter().chain([("command", text(command)), ("args", args)]);
        servers.append(
            name,
            CstInputValue::Object(fields.map(|(key, value)| (key.into(), value)).collect()),
        );
        Ok(())
    }

    fn remove(&mut self, name: &str) {
        if let Some(server) = self.servers().and_then(|servers| servers.get(name)) {
            server.remove();
        }
    }
}

impl fmt::Display for JsonDocument {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.root.fmt(formatter)
    }
}
