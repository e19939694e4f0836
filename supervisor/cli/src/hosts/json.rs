//! JSON, with the comments and trailing commas that editors allow.

use std::fmt;

use anyhow::{Context, Result};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};

use crate::hosts::{Document, Entry};

/// What no host would read is left alone, and not taken for what it may have meant.
const SYNTAX: ParseOptions = ParseOptions {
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

pub(crate) struct Json {
    root: CstRootNode,
    servers: &'static str,
    names_type: bool,
}

impl Json {
    pub(crate) fn parse(text: &str, servers: &'static str, names_type: bool) -> Result<Self> {
        Ok(Self { root: CstRootNode::parse(text, &SYNTAX)?, servers, names_type })
    }

    fn servers(&self) -> Option<CstObject> {
        self.root.object_value()?.object_value(self.servers)
    }
}

impl Document for Json {
    fn entries(&self) -> Vec<Entry> {
        let servers = self.servers().map(|servers| servers.properties()).unwrap_or_default();
        let entries = servers.iter().filter_map(|server| {
            let entry = server.to_serde_value().and_then(|it| serde_json::from_value(it).ok());
            Some(Entry { name: server.decoded_name()?, ..entry.unwrap_or_default() })
        });
        entries.collect()
    }

    fn set(&mut self, Entry { name, command, args, .. }: &Entry) -> Result<()> {
        let root = self.root.object_value_or_create().context("it is not a JSON object")?;
        let servers = root.object_value_or_create(self.servers);
        let servers =
            servers.with_context(|| format!("its `{}` is not an object", self.servers))?;
        let text = |text: &str| CstInputValue::String(text.to_owned());
        if let Some(server) = servers.object_value(name) {
            let old_command = server.get("command").and_then(|it| it.value());
            let old_args = server.array_value("args").into_iter().flat_map(|it| it.elements());
            let old_command = old_command.context("its entry for xerj has no `command`")?;
            for (old, new) in old_args.zip(args).chain([(old_command, command)]) {
                let differing =
                    old.as_string_lit().filter(|it| it.decoded_value().ok().as_ref() != Some(new));
                differing.and_then(|old| old.replace_with(text(new)));
            }
            return Ok(());
        }
        let kind = self.names_type.then(|| ("type", text("stdio")));
        let args = CstInputValue::Array(args.iter().map(|word| text(word)).collect());
        let fields = kind.into_iter().chain([("command", text(command)), ("args", args)]);
        servers.append(
            name,
            CstInputValue::Object(fields.map(|(key, it)| (key.into(), it)).collect()),
        );
        Ok(())
    }

    fn remove(&mut self, name: &str) {
        self.servers().and_then(|servers| servers.get(name)).into_iter().for_each(|it| it.remove());
    }
}

impl fmt::Display for Json {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.root.fmt(formatter)
    }
}
