//! Validates and resolves the names of indices. Mapped indices, the indices of folders and aliases
//! share one namespace.

use serde_json::Value;
use xerj_format::datasets::unused_name;
use xerj_proto::fault::{Fault, FaultKind, Result};
use xerj_proto::{Folder, MappedIndex, Totals};

use super::{CatalogueListing, IndicesChange};
use crate::error::{self, Error};

const MAX_NAME_BYTES: usize = 255;
const FORBIDDEN_CHARACTERS: &str = "\\/*?\"<>| ,#:";

/// The maximum number of mapped indices. Indices and aliases are limited because followers receive
/// the whole catalogue with each change.
const MAX_INDICES: usize = 2000;
const MAX_ALIASES: usize = 20_000;

const INVALID_ALIAS_NAME: FaultKind = FaultKind::new("invalid_alias_name_exception", 400);
const TOO_MANY: FaultKind = FaultKind::new("validation_exception", 400);

impl CatalogueListing {
    /// Returns whether `name` is an alias.
    pub fn is_alias(&self, name: &str) -> bool {
        self.aliases.has(name)
    }

    /// Returns whether a mapped index, an alias or an index of a folder has this name.
    pub fn is_taken(&self, name: &str) -> bool {
        self.indices.contains_key(name) || self.is_alias(name) || self.folder_of(name).is_some()
    }

    /// Returns the mapped index with this name. Aliases are not resolved.
    pub fn index(&self, name: &str) -> Result<&MappedIndex> {
        if let Some(Folder { prefix, .. }) = self.folder_of(name) {
            return Err(Fault::illegal_argument(format!(
                "the index [{name}] mirrors the folder of [{prefix}], so this API cannot change \
                 it; change the files, or drop it with `DELETE /_autoindex/{prefix}`"
            )));
        }
        self.indices.get(name).ok_or_else(|| no_such_index(name))
    }

    /// Returns the mapped index that receives the writes to an index or an alias.
    pub fn write_index(&self, name: &str) -> Result<&MappedIndex> {
        self.index(if self.is_alias(name) { self.aliases.write_index(name)? } else { name })
    }

    /// Checks that `name` is valid and free, and that the node may have one more index.
    pub fn check_new_index(&self, name: &str) -> Result<()> {
        let invalid = |rule: &str| {
            Fault::new(
                FaultKind::INVALID_INDEX_NAME,
                format!("invalid index name [{name}]: {rule}"),
            )
        };
        validate_name(name).map_err(|rule| invalid(&rule))?;
        if name.to_lowercase() != name {
            return Err(invalid("it must be lowercase"));
        }
        if self.is_alias(name) {
            return Err(invalid("an alias has it; choose another, or remove the alias"));
        }
        if self.is_taken(name) {
            let reason = format!("index [{name}] already exists; use it, or choose another name");
            return Err(Fault::new(FaultKind::ALREADY_EXISTS, reason));
        }
        if self.indices.len() >= MAX_INDICES {
            let reason = format!("a node holds at most {MAX_INDICES} indices; delete some");
            return Err(Fault::new(TOO_MANY, reason));
        }
        Ok(())
    }

    /// Validates the aliases as they would be after `change`.
    pub fn check_aliases(&self, change: &IndicesChange) -> Result<()> {
        if change.added_aliases.is_empty() {
            return Ok(());
        }
        let is_index = |name: &String| {
            (self.indices.contains_key(name) && !change.deleted.contains(name))
                || self.folder_of(name).is_some()
                || change.put.iter().any(|index| index.name == *name)
        };
        let mut aliases = self.aliases.clone();
        change.deleted.iter().for_each(|name| aliases.remove_index(name));
        change.removed_aliases.iter().for_each(|alias| aliases.remove(alias));
        aliases.extend(change.added_aliases.iter().cloned());
        if aliases.all().count() > MAX_ALIASES {
            let reason = format!("a node holds at most {MAX_ALIASES} aliases; remove some");
            return Err(Fault::new(TOO_MANY, reason));
        }
        for alias in &change.added_aliases {
            let name = &alias.name;
            let invalid = |rule: &str| {
                Fault::new(INVALID_ALIAS_NAME, format!("invalid alias name [{name}]: {rule}"))
            };
            if !is_index(&alias.index) {
                return Err(no_such_index(&alias.index));
            }
            validate_name(name).map_err(|rule| invalid(&rule))?;
            if is_index(name) {
                return Err(invalid("an index has it; choose another"));
            }
            aliases.check_one_write_index(name)?;
        }
        Ok(())
    }

    /// Checks that no mapped index or alias has the name of the prefix's `-docs` index.
    pub fn check_prefix_is_free(&self, prefix: &str) -> error::Result<()> {
        let name = Folder { prefix: prefix.into(), ..Folder::default() }.docs_index();
        if !self.indices.contains_key(&name) && !self.is_alias(&name) {
            return Ok(());
        }
        Err(Error::Conflict(format!(
            "the prefix `{prefix}` needs the name `{name}`, which an index or an alias has; \
             choose another with --prefix"
        )))
    }

    /// Returns `totals` after renaming each dataset whose index name a mapped index or an alias
    /// already has.
    pub fn rename_conflicting_datasets(&self, folder: &Folder, mut totals: Totals) -> Totals {
        let is_in_use = |name: &str| {
            let index = format!("{}-{name}", folder.prefix);
            self.indices.contains_key(&index) || self.is_alias(&index)
        };
        for position in 0..totals.datasets.len() {
            let datasets = &mut totals.datasets;
            if is_in_use(&datasets[position].name) {
                let is_taken = |name: &str| {
                    is_in_use(name) || datasets.iter().any(|dataset| dataset.name == name)
                };
                datasets[position].name = unused_name(&datasets[position].name, is_taken);
            }
        }
        totals
    }

    /// Removes the aliases that point to indices of `prefix` that no longer exist.
    pub(super) fn drop_orphaned_aliases(&mut self, prefix: &str) {
        let is_orphaned = |index: &&String| {
            index.rsplit_once('-').is_some_and(|(start, _)| start == prefix)
                && !self.indices.contains_key(*index)
                && self.folder_of(index).is_none()
        };
        let indices = self.aliases.all().map(|alias| &alias.index);
        for index in indices.filter(is_orphaned).cloned().collect::<Vec<_>>() {
            self.aliases.remove_index(&index);
        }
    }

    fn folder_of(&self, index: &str) -> Option<&Folder> {
        let (prefix, _) = index.rsplit_once('-')?;
        self.folders.get(prefix).filter(|folder| folder.has_index(index))
    }
}

/// Returns the error for a write with `require_alias` to a name that is not an alias.
pub fn not_an_alias(name: &str) -> Fault {
    let reason = format!("no such index [{name}]: [require_alias] is set, and it is not an alias");
    Fault::new(FaultKind::INDEX_NOT_FOUND, reason)
}

/// Returns the error for an index that does not exist.
pub fn no_such_index(name: &str) -> Fault {
    Fault::new(FaultKind::INDEX_NOT_FOUND, format!("no such index [{name}]; create it first"))
}

/// Parses the JSON of a mapping from a request.
pub fn parse_mapping(mapping: &str) -> Result<Value> {
    serde_json::from_str(mapping).map_err(|cause| {
        Fault::new(FaultKind::MAPPER_PARSING, format!("the mapping is not valid JSON: {cause}"))
    })
}

/// Checks the length and the characters of a name. The error describes the rule that the name
/// breaks.
fn validate_name(name: &str) -> std::result::Result<(), String> {
    if name.is_empty() || name.len() > MAX_NAME_BYTES {
        Err(format!("it must have 1 to {MAX_NAME_BYTES} bytes"))
    } else if name.contains(|character| FORBIDDEN_CHARACTERS.contains(character)) {
        Err(format!("it must not contain any of [{FORBIDDEN_CHARACTERS}]"))
    } else if name.contains(is_control_or_bidirectional) {
        Err("it must not contain control characters".into())
    } else if name.starts_with(['_', '-', '+']) {
        Err("it must not start with '_', '-' or '+'".into())
    } else if name == "." || name == ".." {
        Err("it must not be '.' or '..'".into())
    } else {
        Ok(())
    }
}

/// Returns whether a character could break or reorder a log line that names the index.
fn is_control_or_bidirectional(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
