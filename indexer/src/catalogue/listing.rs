//! The contents of the catalogue in memory, and the changes that can be applied to them. Nothing
//! here touches the disk.

use std::collections::BTreeMap;

use prost::{Message, Oneof};
use xerj_format::layout::CatalogueCheckpoint;
use xerj_proto::alias_action::Action;
use xerj_proto::{Alias, ApiKey, ChangeAliasesRequest, Folder, MappedIndex, RunState, Target};

use super::aliases::Aliases;
use super::keys::KeysChange;
use crate::error::{Error, Result};

/// One atomic change to the catalogue, in the form in which it is journalled.
#[derive(Clone, PartialEq, Oneof)]
pub enum CatalogueChange {
    /// Adds a folder, or replaces the one with the same prefix.
    #[prost(message, boxed, tag = "1")]
    Put(Box<Folder>),
    /// Removes the folder with this prefix.
    #[prost(string, tag = "2")]
    Forget(String),
    /// Changes mapped indices and aliases.
    #[prost(message, tag = "3")]
    Indices(IndicesChange),
    /// Changes API keys.
    #[prost(message, tag = "4")]
    Keys(KeysChange),
}

/// One atomic change to mapped indices and aliases. Its fields are applied in order.
#[derive(Clone, PartialEq, Message)]
pub struct IndicesChange {
    /// The names of the indices to delete, together with their aliases.
    #[prost(string, repeated, tag = "1")]
    pub deleted: Vec<String>,
    /// The indices to add or replace.
    #[prost(message, repeated, tag = "2")]
    pub put: Vec<MappedIndex>,
    /// The aliases to remove.
    #[prost(message, repeated, tag = "3")]
    pub removed_aliases: Vec<Alias>,
    /// The aliases to add or replace.
    #[prost(message, repeated, tag = "4")]
    pub added_aliases: Vec<Alias>,
}

/// The folders, mapped indices, aliases and API keys of a node.
#[derive(Clone, Default, PartialEq)]
pub struct CatalogueListing {
    pub(super) folders: BTreeMap<String, Folder>,
    pub(super) indices: BTreeMap<String, MappedIndex>,
    pub(super) aliases: Aliases,
    pub(super) keys: BTreeMap<String, ApiKey>,
}

impl CatalogueChange {
    /// Returns the highest id among the indices that this change stores, or 0.
    pub(super) fn highest_index_id(&self) -> u64 {
        match self {
            Self::Put(folder) => folder.index_id,
            Self::Indices(change) => {
                change.put.iter().map(|index| index.index_id).max().unwrap_or(0)
            }
            Self::Forget(_) | Self::Keys(_) => 0,
        }
    }

    pub(super) fn frees_space(&self) -> bool {
        match self {
            Self::Forget(_) => true,
            Self::Indices(change) => !change.deleted.is_empty(),
            Self::Put(_) | Self::Keys(_) => false,
        }
    }
}

impl From<ChangeAliasesRequest> for IndicesChange {
    fn from(request: ChangeAliasesRequest) -> Self {
        let mut change = IndicesChange::default();
        for action in request.actions.into_iter().filter_map(|action| action.action) {
            match action {
                Action::Add(alias) => change.added_aliases.push(alias),
                Action::Remove(alias) => {
                    let key = (&alias.name, &alias.index);
                    change.added_aliases.retain(|added| (&added.name, &added.index) != key);
                    change.removed_aliases.push(alias);
                }
                Action::RemoveIndex(name) => change.deleted.push(name),
            }
        }
        change
    }
}

impl From<CatalogueCheckpoint> for CatalogueListing {
    fn from(
        CatalogueCheckpoint { folders, indices, aliases, keys, .. }: CatalogueCheckpoint,
    ) -> Self {
        Self {
            folders: folders.into_iter().map(|folder| (folder.prefix.clone(), folder)).collect(),
            indices: indices.into_iter().map(|index| (index.name.clone(), index)).collect(),
            aliases: aliases.into_iter().collect(),
            keys: keys.into_iter().map(|key| (key.id.clone(), key)).collect(),
        }
    }
}

impl CatalogueListing {
    /// Copies the listing into a checkpoint. The checkpoint's other fields are zero.
    pub fn to_checkpoint(&self) -> CatalogueCheckpoint {
        CatalogueCheckpoint {
            folders: self.folders().cloned().collect(),
            indices: self.indices().cloned().collect(),
            aliases: self.aliases.all().cloned().collect(),
            keys: self.keys.values().cloned().collect(),
            ..CatalogueCheckpoint::default()
        }
    }

    /// Returns all folders, sorted by prefix.
    pub fn folders(&self) -> impl Iterator<Item = &Folder> {
        self.folders.values()
    }

    /// Returns the folder with this prefix.
    pub fn folder(&self, prefix: &str) -> Result<&Folder> {
        self.folders.get(prefix).ok_or_else(|| Error::UnknownPrefix(prefix.to_owned()))
    }

    /// Returns the folder whose index has this id, or [`Error::Stale`] if there is none.
    pub fn folder_by_index_id(&self, index_id: u64) -> Result<&Folder> {
        self.folders().find(|folder| folder.index_id == index_id).ok_or(Error::Stale)
    }

    /// Returns the folder with this index id and epoch, or [`Error::Stale`] if there is none.
    pub fn folder_by_target(&self, target: Target) -> Result<&Folder> {
        self.folders().find(|folder| folder.target() == target).ok_or(Error::Stale)
    }

    /// Returns all mapped indices, sorted by name.
    pub fn indices(&self) -> impl ExactSizeIterator<Item = &MappedIndex> {
        self.indices.values()
    }

    /// Returns whether a folder or a mapped index has this id.
    pub fn has_index(&self, index_id: u64) -> bool {
        self.folder_by_index_id(index_id).is_ok()
            || self.indices().any(|index| index.index_id == index_id)
    }

    /// Applies a change without validating it.
    pub fn apply(&mut self, change: CatalogueChange) {
        match change {
            CatalogueChange::Put(folder) => {
                let prefix = folder.prefix.clone();
                let state = folder.run_state();
                self.folders.insert(prefix.clone(), *folder);
                // A dataset disappears briefly while a run indexes its only file again, and must
                // keep its aliases.
                if state != RunState::Running {
                    self.drop_orphaned_aliases(&prefix);
                }
            }
            CatalogueChange::Forget(prefix) => {
                self.folders.remove(&prefix);
                self.drop_orphaned_aliases(&prefix);
            }
            CatalogueChange::Indices(change) => {
                for name in &change.deleted {
                    self.indices.remove(name);
                    self.aliases.remove_index(name);
                }
                for index in change.put {
                    self.indices.insert(index.name.clone(), index);
                }
                change.removed_aliases.iter().for_each(|alias| self.aliases.remove(alias));
                self.aliases.extend(change.added_aliases);
            }
            CatalogueChange::Keys(KeysChange { forgotten, put }) => {
                forgotten.iter().for_each(|id| drop(self.keys.remove(id)));
                self.keys.extend(put.into_iter().map(|key| (key.id.clone(), key)));
            }
        }
    }
}
