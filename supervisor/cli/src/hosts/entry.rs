//! Describes one MCP server in a host's configuration.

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
    pub(super) enabled: Option<bool>,
    pub(super) disabled: Option<bool>,
}

impl ServerEntry {
    /// Returns the value of `--folder`, if this entry runs `xerj mcp` with that flag.
    pub(crate) fn folder(&self) -> Option<&str> {
        let (_, rest) = self.args.split_first().filter(|(first, _)| *first == "mcp")?;
        let after_flag = rest.iter().skip_while(|word| *word != "--folder").nth(1);
        let joined = || rest.iter().find_map(|word| word.strip_prefix("--folder="));
        after_flag.map(String::as_str).or_else(joined).filter(|_| self.is_xerj())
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
