//! Adds xerj to the configuration of agent hosts, and takes it out again.
//!
//! [`HOSTS`] says where each keeps its servers. A [`ConfigFile`] is one such file, which gives a
//! [`Change`] that can be shown before it is made. `json` and `toml` edit the text in place, so
//! everything else in it stays as it was.
//!
//! ```no_run
//! use xerj::hosts::{ConfigFile, HOSTS, Places, Reach};
//!
//! let places = Places::of_user("/src/shop".into())?;
//! let file = ConfigFile::read(&HOSTS[0], &places, Reach::Project)?;
//! if let Some(change) = file.adding("/usr/local/bin/xerj")? {
//!     change.make("/var/lib/xerj/undo".as_ref())?;
//! }
//! # Ok::<(), anyhow::Error>(())
//! ```

mod change;
mod config_file;
mod host;
mod json;
mod toml;

pub use change::Change;
pub use config_file::ConfigFile;
pub use host::{HOSTS, Host, Places, Reach, on_path};
use serde::Deserialize;

/// A server in a host's configuration.
#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default)]
pub struct Entry {
    /// Its key among the servers.
    #[serde(skip)]
    pub name: String,
    /// The program; empty for a server that is reached by URL.
    pub command: String,
    /// What the program is given.
    pub args: Vec<String>,
    enabled: Option<bool>,
    disabled: Option<bool>,
}

impl Entry {
    /// The value of its `--folder`, if it runs xerj's `mcp` with one.
    pub fn folder(&self) -> Option<&str> {
        let (_, rest) = self.args.split_first().filter(|(first, _)| *first == "mcp")?;
        let after_flag = rest.iter().skip_while(|word| *word != "--folder").nth(1);
        let joined = || rest.iter().find_map(|word| word.strip_prefix("--folder="));
        after_flag.map(String::as_str).or_else(joined).filter(|_| self.is_xerj())
    }

    /// Whether the host is told not to start it.
    pub fn is_turned_off(&self) -> bool {
        self.enabled == Some(false) || self.disabled == Some(true)
    }

    /// Whether its folder is whichever the host has open.
    pub fn follows_host(&self) -> bool {
        self.folder().is_some_and(|folder| folder.contains("${") || folder == ".")
    }

    /// Going by its name or its program's.
    pub fn is_xerj(&self) -> bool {
        let program = self.command.rsplit('/').next().unwrap_or_default();
        self.name.starts_with("xerj") || program.starts_with("xerj")
    }
}

/// The text of a configuration, which changes only where it is told to.
trait Document: std::fmt::Display {
    fn entries(&self) -> Vec<Entry>;

    /// Of an entry that is there, it changes only the command and the words that differ.
    fn set(&mut self, entry: &Entry) -> anyhow::Result<()>;

    fn remove(&mut self, name: &str);
}
