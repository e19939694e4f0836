//! Defines the interface for editing a configuration file, whatever its syntax.

use crate::hosts::entry::ServerEntry;

/// A parsed configuration file. Displaying it reproduces the original text, apart from the edits.
pub(super) trait ConfigDocument: std::fmt::Display {
    /// Returns every server in the file.
    fn entries(&self) -> Vec<ServerEntry>;

    /// Adds `entry`. If a server has that name already, only the values that differ are
    /// changed, and its other settings are kept.
    fn set(&mut self, entry: &ServerEntry) -> anyhow::Result<()>;

    /// Removes the server with this name, if it exists.
    fn remove(&mut self, name: &str);
}
