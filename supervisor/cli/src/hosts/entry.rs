//! Describes one MCP server in a host's configuration.

use std::collections::BTreeMap;

use serde::Deserialize;

/// An MCP server in a host's configuration.
#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default)]
pub(crate) struct ServerEntry {
    /// The server's key in the list of servers.
    #[serde(skip)]
    pub(crate) name: String,
    /// The program to run, or an empty string for a server that is reached by URL.
    pub(crate) command: String,
    /// The program's arguments.
    pub(crate) args: Vec<String>,
    /// The variables that the configuration sets for the server.
    #[serde(deserialize_with = "string_members")]
    pub(super) env: BTreeMap<String, String>,
    /// The variables that Codex passes on from its own environment.
    #[serde(skip)]
    pub(super) env_vars: Vec<String>,
    /// The ways of offering tools that Codex must not use for this server.
    #[serde(skip)]
    pub(crate) omit_tools_from: Option<Vec<String>>,
    pub(super) enabled: Option<bool>,
    pub(super) disabled: Option<bool>,
}

impl ServerEntry {
    /// Returns the first value of `--folder`, which is the project, if this entry runs `xerj mcp`.
    pub(crate) fn folder(&self) -> Option<&str> {
        self.values_of("--folder").into_iter().next()
    }

    /// Returns every value of `flag`, if this entry runs `xerj mcp`.
    pub(crate) fn values_of(&self, flag: &str) -> Vec<&str> {
        if !self.is_xerj() || self.args.first().is_none_or(|command| command != "mcp") {
            return Vec::new();
        }
        let values = self.args.iter().zip(&self.args[1..]).filter_map(|(previous, word)| {
            let joined = || word.strip_prefix(flag)?.strip_prefix('=');
            (previous == flag).then_some(word.as_str()).or_else(joined)
        });
        values.collect()
    }

    /// Returns whether the configuration tells the host not to start this server.
    pub(crate) fn is_disabled(&self) -> bool {
        self.enabled == Some(false) || self.disabled == Some(true)
    }

    /// Returns whether `--folder` means whichever directory the host has open, as `.` or a variable
    /// does.
    pub(crate) fn uses_host_folder(&self) -> bool {
        self.folder().is_some_and(|folder| folder.contains("${") || folder == ".")
    }

    /// Returns whether the name of the entry or of its program starts with `xerj`.
    pub(crate) fn is_xerj(&self) -> bool {
        let program = self.command.rsplit('/').next().unwrap_or_default();
        self.name.starts_with("xerj") || program.starts_with("xerj")
    }
}

/// Reads the members of an object that are strings. Some hosts allow other values, which must not
/// make the whole entry unreadable.
fn string_members<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<BTreeMap<String, String>, D::Error> {
    let object = serde_json::Value::deserialize(deserializer)?;
    let members = object.as_object().into_iter().flatten();
    Ok(members.filter_map(|(name, value)| Some((name.clone(), value.as_str()?.into()))).collect())
}
