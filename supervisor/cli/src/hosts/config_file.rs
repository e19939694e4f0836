//! Reads one host's configuration file, and works out the change that adds or removes xerj.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xerj_client::LocalFolder;

use crate::hosts::change::ConfigChange;
use crate::hosts::document::ConfigDocument;
use crate::hosts::entry::ServerEntry;
use crate::hosts::environment::add_codex_settings;
use crate::hosts::host::{ConfigScope, ConfigSyntax, Host, HostDirs};
use crate::hosts::json::JsonDocument;
use crate::hosts::toml::TomlDocument;

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// A host's configuration file, as it was when it was read.
pub(crate) struct ConfigFile {
    /// The path of the file, which need not exist.
    pub(crate) path: PathBuf,
    /// Every server in the file.
    pub(crate) entries: Vec<ServerEntry>,
    /// The content of the file, or `None` if it does not exist.
    text: Option<String>,
    syntax: ConfigSyntax,
    project: PathBuf,
    /// Whether this is the project's file, as opposed to the user's.
    is_in_project: bool,
    /// The folder that the entry named `xerj` serves, if this file was copied from that checkout.
    copied_from: Option<String>,
}

impl ConfigFile {
    /// Reads a host's file. It fails if the file cannot be read or parsed, but a missing file
    /// counts as empty.
    pub(crate) fn read(host: &Host, dirs: &HostDirs, scope: ConfigScope) -> Result<Self> {
        let mut file = Self::read_file(host, dirs, scope)?;
        // A file counts as copied if it names another folder, and that folder either is gone or has
        // a file that names it too.
        let is_origin = |folder: &&str| {
            let original = Self::read_file(host, &dirs.with_project(folder.into()), scope);
            !Path::new(folder).exists()
                || original.is_ok_and(|original| original.default_entry_folder() == Some(folder))
        };
        let other = file
            .default_entry_folder()
            .filter(|folder| file.is_in_project && !file.is_project(folder));
        file.copied_from = other.filter(is_origin).map(String::from);
        Ok(file)
    }

    /// Reads the file without checking whether it was copied from another checkout.
    fn read_file(host: &Host, dirs: &HostDirs, scope: ConfigScope) -> Result<Self> {
        let path = host.file(dirs, scope);
        let is_in_project = path != host.file(dirs, ConfigScope::User);
        let text = match fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            text => Some(text.with_context(|| format!("cannot read {}", path.display()))?),
        };
        let mut file = Self {
            path,
            entries: Vec::new(),
            text,
            syntax: host.syntax,
            project: dirs.project.clone(),
            is_in_project,
            copied_from: None,
        };
        file.entries = file.parse(file.text.as_deref())?.entries();
        Ok(file)
    }

    /// Returns the entry that serves the project, which is the one that `xerj init` manages.
    pub(crate) fn project_entry(&self) -> Option<&ServerEntry> {
        self.entries.iter().find(|entry| self.serves_project(entry))
    }

    /// Returns every entry that serves the project, including forms that `xerj init` does not
    /// write.
    pub(crate) fn serving_entries(&self) -> Vec<ServerEntry> {
        let own = self.project_entry();
        let others =
            self.entries.iter().filter(|entry| entry.uses_host_folder() && Some(*entry) != own);
        own.into_iter().chain(others).cloned().chain(self.private_project_entries()).collect()
    }

    /// Returns the folder that the entry named `xerj` serves, if this file was copied from that
    /// checkout.
    pub(crate) fn copied_from(&self) -> Option<&str> {
        self.copied_from.as_deref()
    }

    /// Returns whether the file has comments or trailing commas that its host may not accept.
    pub(crate) fn is_loose_json(&self) -> bool {
        matches!(self.syntax, ConfigSyntax::Json { has_type_field: false, .. })
            && self.strict_json().is_none()
    }

    /// Returns the project's private servers, which Claude Code keeps in the user's file under the
    /// project's path.
    fn private_project_entries(&self) -> Vec<ServerEntry> {
        let json = self.strict_json().unwrap_or_default();
        let servers = json["projects"][&*self.project.to_string_lossy()]["mcpServers"].as_object();
        let entries = servers.into_iter().flatten().filter_map(|(name, server)| {
            Some(ServerEntry { name: name.clone(), ..serde_json::from_value(server.clone()).ok()? })
        });
        entries.filter(|entry| entry.folder().is_some()).collect()
    }

    fn strict_json(&self) -> Option<serde_json::Value> {
        serde_json::from_str(self.text.as_ref()?.trim_start_matches(BYTE_ORDER_MARK)).ok()
    }

    /// Returns the `--folder` of the entry named `xerj`.
    fn default_entry_folder(&self) -> Option<&str> {
        self.entries.iter().find(|entry| entry.name == "xerj")?.folder()
    }

    /// Returns the change that makes `binary` serve the project and `more_folders`, or `None` if it
    /// already does. Entries for other projects are never replaced.
    pub(crate) fn plan_add(
        &self,
        binary: &str,
        more_folders: &[LocalFolder],
    ) -> Result<Option<ConfigChange>> {
        let project = self.project.to_string_lossy();
        let old = self.project_entry();
        let mut entry = old.cloned().unwrap_or_else(|| {
            let args = ["mcp", "--folder", &project].map(Into::into).into();
            ServerEntry { name: self.unused_name(), args, ..ServerEntry::default() }
        });
        entry.command = binary.to_owned();
        if let Some(other) =
            old.and_then(ServerEntry::folder).filter(|folder| !self.is_project(folder))
        {
            let words = entry.args.iter_mut().skip(1);
            words.filter(|word| word.trim_start_matches("--folder=") == other).for_each(|word| {
                word.replace_range(word.len() - other.len().., &project);
            });
        }
        for folder in more_folders {
            let is_folder = |named: &&str| {
                self.project.join(named).canonicalize().is_ok_and(|path| path == folder.path())
            };
            if !entry.values_of("--folder").iter().any(is_folder) {
                entry.args.extend(["--folder", folder.as_str()].map(String::from));
            }
        }
        if matches!(self.syntax, ConfigSyntax::Toml) {
            add_codex_settings(&mut entry);
        }
        self.plan_set(&entry)
    }

    /// Returns the change that adds or updates `entry`, or `None` if the file has it already.
    pub(super) fn plan_set(&self, entry: &ServerEntry) -> Result<Option<ConfigChange>> {
        let old = self.entries.iter().find(|old| old.name == entry.name);
        if old == Some(entry) {
            return Ok(None);
        }
        let mut document = self.parse(self.text.as_deref())?;
        document.set(entry).with_context(|| format!("cannot add to {}", self.path.display()))?;
        Ok(Some(self.change_to(&*document).with_summary(old, Some(entry))))
    }

    /// Returns the change that removes the project's entry, or `None` if the file has no such
    /// entry. A file that has not been edited since xerj was added is restored from its record in
    /// `undo_folder`.
    pub(crate) fn plan_remove(&self, undo_folder: &Path) -> Result<Option<ConfigChange>> {
        let Some(entry) = self.project_entry() else { return Ok(None) };
        self.plan_remove_entry(entry, undo_folder, |other| self.serves_project(other)).map(Some)
    }

    /// Returns the change that removes `entry`. The record in `undo_folder` is used only if no
    /// entry in it `is_unwanted`.
    pub(super) fn plan_remove_entry(
        &self,
        entry: &ServerEntry,
        undo_folder: &Path,
        is_unwanted: impl Fn(&ServerEntry) -> bool,
    ) -> Result<ConfigChange> {
        let lacks_entry = |text: Option<&str>| {
            self.parse(text).is_ok_and(|document| !document.entries().iter().any(&is_unwanted))
        };
        let undo = ConfigChange::undo(&self.path, self.text.as_deref(), undo_folder);
        if let Some(undo) = undo.filter(|change| lacks_entry(change.after())) {
            return Ok(undo.with_summary(Some(entry), None));
        }
        let mut document = self.parse(self.text.as_deref())?;
        document.remove(&entry.name);
        Ok(self.change_to(&*document).with_summary(Some(entry), None))
    }

    /// Returns whether `entry` serves the project. In a file that was copied from another checkout,
    /// the entry named `xerj` counts even though it names that checkout.
    fn serves_project(&self, entry: &ServerEntry) -> bool {
        let is_copied = self.copied_from.is_some() && entry.name == "xerj";
        entry.folder().is_some_and(|folder| is_copied || self.is_project(folder))
    }

    /// Returns whether a value of `--folder` refers to the project. In the project's own file, a
    /// subdirectory of the project also counts.
    pub(crate) fn is_project(&self, folder: &str) -> bool {
        let named = self.project.join(folder);
        let resolved = named.canonicalize().ok().or((named == self.project).then_some(named));
        if self.is_in_project {
            // The host substitutes a variable such as `${workspaceFolder}`.
            folder.contains("${") || resolved.is_some_and(|path| path.starts_with(&self.project))
        } else {
            Path::new(folder).is_absolute() && resolved.is_some_and(|path| path == self.project)
        }
    }

    /// Returns a name for a new entry that no other server in the file has.
    pub(super) fn unused_name(&self) -> String {
        let folder = self.project.file_name().unwrap_or_default().to_string_lossy();
        // The name is kept short, because hosts prefix it to tool names, which are limited to 64
        // characters.
        let folder: String =
            folder.replace(|c: char| !c.is_ascii_alphanumeric(), "-").chars().take(20).collect();
        let numbered = (2..).map(|number| format!("xerj-{folder}-{number}"));
        let mut names = ["xerj".to_owned(), format!("xerj-{folder}")].into_iter().chain(numbered);
        names.find(|name| self.entries.iter().all(|entry| entry.name != *name)).unwrap_or_default()
    }

    fn parse(&self, text: Option<&str>) -> Result<Box<dyn ConfigDocument>> {
        let text = text.unwrap_or_default().trim_start_matches(BYTE_ORDER_MARK);
        let parsed = match self.syntax {
            ConfigSyntax::Json { servers, has_type_field } => {
                JsonDocument::parse(text, servers, has_type_field)
                    .map(|document| Box::new(document) as _)
            }
            ConfigSyntax::Toml => TomlDocument::parse(text).map(|document| Box::new(document) as _),
        };
        parsed.with_context(|| format!("cannot parse {}", self.path.display()))
    }

    fn change_to(&self, document: &dyn ConfigDocument) -> ConfigChange {
        let has_byte_order_mark =
            self.text.as_ref().is_some_and(|text| text.starts_with(BYTE_ORDER_MARK));
        let text = format!("{}{document}", if has_byte_order_mark { BYTE_ORDER_MARK } else { "" });
        ConfigChange::new(&self.path, self.text.clone(), Some(text))
    }
}
