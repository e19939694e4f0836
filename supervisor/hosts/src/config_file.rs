//! One host's file of servers, and what adding or removing xerj would do to it.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::host::Syntax;
use crate::json::Json;
use crate::toml::Toml;
use crate::{Change, Document, Entry, Host, Places, Reach};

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
}

impl ConfigFile {
    /// Fails on a file that cannot be read or parsed, and not on one that is missing.
    pub fn read(host: &Host, places: &Places, reach: Reach) -> Result<Self> {
        let path = host.file(places, reach);
        let is_in_project = path != host.file(places, Reach::User);
        let text = match fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            text => Some(text.with_context(|| format!("cannot read {}", path.display()))?),
        };
        let (syntax, project) = (host.syntax, places.project.clone());
        let mut file = Self { path, entries: Vec::new(), text, syntax, project, is_in_project };
        file.entries = file.parse(file.text.as_deref())?.entries();
        Ok(file)
    }

    /// The entry that serves the project.
    pub fn own_entry(&self) -> Option<&Entry> {
        self.entries.iter().find(|entry| self.serves_project(entry))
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
        Ok(Some(Change::new(&self.path, self.text.clone(), Some(self.written(&*document)))))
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
            return Ok(Some(undoing));
        }
        let mut document = self.parse(self.text.as_deref())?;
        document.remove(&entry.name);
        Ok(Some(Change::new(&self.path, self.text.clone(), Some(self.written(&*document)))))
    }

    /// In the project's own file, `xerj` does so even if the file was copied from another checkout.
    fn serves_project(&self, entry: &Entry) -> bool {
        let is_copied = self.is_in_project && entry.name == "xerj";
        entry.folder().is_some_and(|folder| is_copied || self.is_project(folder))
    }

    /// Whether the value of a `--folder` leads to the project, or to a part of it that was chosen.
    pub fn is_project(&self, folder: &str) -> bool {
        let found = self.project.join(folder).canonicalize().ok();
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

    fn written(&self, document: &dyn Document) -> String {
        let is_marked = self.text.as_ref().is_some_and(|text| text.starts_with(BYTE_ORDER_MARK));
        format!("{}{document}", if is_marked { BYTE_ORDER_MARK } else { "" })
    }
}
