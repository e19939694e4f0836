//! One host's file of servers, and what adding or removing xerj would do to it.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::hosts::host::Syntax;
use crate::hosts::json::Json;
use crate::hosts::toml::Toml;
use crate::hosts::{Change, Document, Entry, Host, Places, Reach};

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// As it was when it was read.
pub struct ConfigFile {
    /// It need not exist.
    pub path: PathBuf,
    /// Every server in it.
    pub entries: Vec<Entry>,
    text: Option<String>,
    syntax: Syntax,
    project: PathBuf,
    is_in_project: bool,
    /// The folder of its entry `xerj`, if the file came here from another checkout.
    copied_from: Option<String>,
}

impl ConfigFile {
    /// Fails on a file that cannot be read or parsed, and not on one that is missing.
    pub fn read(host: &Host, places: &Places, reach: Reach) -> Result<Self> {
        let mut file = Self::read_alone(host, places, reach)?;
        let is_origin = |folder: &&str| {
            let there = Self::read_alone(host, &places.of_project(folder.into()), reach);
            !Path::new(folder).exists() || there.is_ok_and(|it| it.main_folder() == Some(folder))
        };
        let other = file.main_folder().filter(|it| file.is_in_project && !file.is_project(it));
        file.copied_from = other.filter(is_origin).map(String::from);
        Ok(file)
    }

    fn read_alone(host: &Host, places: &Places, reach: Reach) -> Result<Self> {
        let path = host.file(places, reach);
        let is_in_project = path != host.file(places, Reach::User);
        let text = match fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            text => Some(text.with_context(|| format!("cannot read {}", path.display()))?),
        };
        let (syntax, project) = (host.syntax, places.project.clone());
        let (entries, copied_from) = Default::default();
        let mut file = Self { path, entries, text, syntax, project, is_in_project, copied_from };
        file.entries = file.parse(file.text.as_deref())?.entries();
        Ok(file)
    }

    /// The entry that serves the project.
    pub fn own_entry(&self) -> Option<&Entry> {
        self.entries.iter().find(|entry| self.serves_project(entry))
    }

    /// That entry, and those that serve the project though `init` does not write such.
    pub fn serving_entries(&self) -> Vec<Entry> {
        let own = self.own_entry();
        let others = self.entries.iter().filter(|it| it.follows_host() && Some(*it) != own);
        own.into_iter().chain(others).cloned().chain(self.entries_under_project()).collect()
    }

    /// The folder that its entry `xerj` names, if the file came here from that checkout.
    pub fn copied_from(&self) -> Option<&str> {
        self.copied_from.as_deref()
    }

    /// Whether it is JSON with comments or trailing commas, for a host that may not read those.
    pub fn is_loose_json(&self) -> bool {
        matches!(self.syntax, Syntax::Json { names_type: false, .. }) && self.plain_json().is_none()
    }

    /// Claude Code keeps a project's private servers under its path.
    fn entries_under_project(&self) -> Vec<Entry> {
        let json = self.plain_json().unwrap_or_default();
        let servers = json["projects"][&*self.project.to_string_lossy()]["mcpServers"].as_object();
        let entries = servers.into_iter().flatten().filter_map(|(name, server)| {
            Some(Entry { name: name.clone(), ..serde_json::from_value(server.clone()).ok()? })
        });
        entries.filter(|entry| entry.folder().is_some()).collect()
    }

    fn plain_json(&self) -> Option<serde_json::Value> {
        serde_json::from_str(self.text.as_ref()?.trim_start_matches(BYTE_ORDER_MARK)).ok()
    }

    fn main_folder(&self) -> Option<&str> {
        self.entries.iter().find(|entry| entry.name == "xerj")?.folder()
    }

    /// `None` if the project is served by this binary already. No other entry is ever replaced.
    pub fn adding(&self, binary: &str) -> Result<Option<Change>> {
        let project = self.project.to_string_lossy();
        let old = self.own_entry();
        let mut entry = old.cloned().unwrap_or_else(|| {
            let args = ["mcp", "--folder", &project].map(Into::into).into();
            Entry { name: self.free_name(), args, ..Entry::default() }
        });
        entry.command = binary.to_owned();
        if let Some(other) = old.and_then(Entry::folder).filter(|folder| !self.is_project(folder)) {
            let words = entry.args.iter_mut().skip(1);
            words.filter(|word| word.trim_start_matches("--folder=") == other).for_each(|word| {
                word.replace_range(word.len() - other.len().., &project);
            });
        }
        if old == Some(&entry) {
            return Ok(None);
        }
        let mut document = self.parse(self.text.as_deref())?;
        document.set(&entry).with_context(|| format!("cannot add to {}", self.path.display()))?;
        Ok(Some(self.change_to(&*document).replacing(old, Some(&entry))))
    }

    /// `None` if it does not serve the project. A file that has not changed since xerj was added
    /// becomes what it was, by the record in `undo_folder`.
    pub fn removing(&self, undo_folder: &Path) -> Result<Option<Change>> {
        let Some(entry) = self.own_entry() else { return Ok(None) };
        let lacks_entry = |text: Option<&str>| {
            self.parse(text).is_ok_and(|it| !it.entries().iter().any(|it| self.serves_project(it)))
        };
        let undoing = Change::undoing(&self.path, self.text.as_deref(), undo_folder);
        if let Some(undoing) = undoing.filter(|change| lacks_entry(change.after())) {
            return Ok(Some(undoing.replacing(Some(entry), None)));
        }
        let mut document = self.parse(self.text.as_deref())?;
        document.remove(&entry.name);
        Ok(Some(self.change_to(&*document).replacing(Some(entry), None)))
    }

    /// In the project's own file, `xerj` does so even if the file was copied from another checkout.
    fn serves_project(&self, entry: &Entry) -> bool {
        let is_copied = self.copied_from.is_some() && entry.name == "xerj";
        entry.folder().is_some_and(|folder| is_copied || self.is_project(folder))
    }

    /// Whether the value of a `--folder` leads to the project, or to a part of it that was chosen.
    pub fn is_project(&self, folder: &str) -> bool {
        let named = self.project.join(folder);
        let found = named.canonicalize().ok().or((named == self.project).then_some(named));
        match self.is_in_project {
            // The host fills in such a variable.
            true => folder.contains("${") || found.is_some_and(|it| it.starts_with(&self.project)),
            false => Path::new(folder).is_absolute() && found.is_some_and(|it| it == self.project),
        }
    }

    fn free_name(&self) -> String {
        let folder = self.project.file_name().unwrap_or_default().to_string_lossy();
        // Hosts put it in front of tools' names, which may be 64 characters.
        let folder: String =
            folder.replace(|c: char| !c.is_ascii_alphanumeric(), "-").chars().take(20).collect();
        let numbered = (2..).map(|number| format!("xerj-{folder}-{number}"));
        let mut names = ["xerj".to_owned(), format!("xerj-{folder}")].into_iter().chain(numbered);
        names.find(|name| self.entries.iter().all(|entry| entry.name != *name)).unwrap_or_default()
    }

    fn parse(&self, text: Option<&str>) -> Result<Box<dyn Document>> {
        let text = text.unwrap_or_default().trim_start_matches(BYTE_ORDER_MARK);
        let parsed = match self.syntax {
            Syntax::Json { servers, names_type } => {
                Json::parse(text, servers, names_type).map(|it| Box::new(it) as _)
            }
            Syntax::Toml => Toml::parse(text).map(|it| Box::new(it) as _),
        };
        parsed.with_context(|| format!("cannot parse {}", self.path.display()))
    }

    fn change_to(&self, document: &dyn Document) -> Change {
        let is_marked = self.text.as_ref().is_some_and(|text| text.starts_with(BYTE_ORDER_MARK));
        let text = format!("{}{document}", if is_marked { BYTE_ORDER_MARK } else { "" });
        Change::new(&self.path, self.text.clone(), Some(text))
    }
}
