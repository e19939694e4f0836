//! The folders, mapped indices, aliases and keys of a node: kept in memory, made durable by the
//! journal, and published to followers.

mod aliases;
mod keys;
mod names;

use std::collections::BTreeMap;
use std::io;
use std::time::{Duration, Instant};

use prost::{Message, Oneof};
use tokio::sync::watch;
use xerj_format::layout::{CatalogueCheckpoint, Layout};
use xerj_journal::Journal;
use xerj_proto::{
    Alias, ApiKey, Folder, FolderChanged, MappedIndex, RunState, Target, VectorProgress,
};

use self::aliases::Aliases;
use self::keys::KeysChange;
pub(crate) use self::names::no_such_index;
use crate::error::{Error, Result, storage_fault};

/// A gateway that starts while the indexer is down reads the checkpoint, so it must not lag far.
const CHECKPOINT_DELAY: Duration = Duration::from_millis(500);

#[derive(Clone, PartialEq, Message)]
struct Record {
    #[prost(oneof = "Change", tags = "1, 2, 3, 4")]
    change: Option<Change>,
}

#[derive(Clone, PartialEq, Oneof)]
enum Change {
    #[prost(message, boxed, tag = "1")]
    Put(Box<Folder>),
    #[prost(string, tag = "2")]
    Forget(String),
    #[prost(message, tag = "3")]
    Indices(IndicesChange),
    #[prost(message, tag = "4")]
    Keys(KeysChange),
}

/// One atomic change, applied in the order of its fields.
#[derive(Clone, PartialEq, Message)]
pub(crate) struct IndicesChange {
    /// Their aliases go with them.
    #[prost(string, repeated, tag = "1")]
    pub(crate) deleted: Vec<String>,
    #[prost(message, repeated, tag = "2")]
    pub(crate) put: Vec<MappedIndex>,
    #[prost(message, repeated, tag = "3")]
    pub(crate) removed_aliases: Vec<Alias>,
    #[prost(message, repeated, tag = "4")]
    pub(crate) added_aliases: Vec<Alias>,
}

pub(crate) struct Catalogue {
    layout: Layout,
    journal: Journal,
    folders: BTreeMap<String, Folder>,
    indices: BTreeMap<String, MappedIndex>,
    aliases: Aliases,
    keys: BTreeMap<String, ApiKey>,
    last_index_id: u64,
    /// The source of versions, epochs and generations. It starts from the time, so that no number
    /// that an earlier indexer gave out comes again.
    clock: u64,
    /// When the first change that the checkpoint lacks was made.
    changed_at: Option<Instant>,
    published: watch::Sender<xerj_proto::Catalogue>,
}

impl Catalogue {
    pub(crate) fn recover(layout: Layout) -> anyhow::Result<Self> {
        let checkpoint = layout.read_catalogue()?;
        let mut changes = Vec::new();
        let journal = Journal::recover(layout.journal(), checkpoint.journal_offset, |body| {
            let change = Record::decode(body).ok().and_then(|record| record.change);
            change.map(|change| changes.push(change)).is_some()
        })?;
        let mut catalogue = Self {
            layout,
            journal,
            folders: checkpoint.folders.into_iter().map(|f| (f.prefix.clone(), f)).collect(),
            indices: checkpoint.indices.into_iter().map(|i| (i.name.clone(), i)).collect(),
            aliases: checkpoint.aliases.into_iter().collect(),
            keys: checkpoint.keys.into_iter().map(|key| (key.id.clone(), key)).collect(),
            last_index_id: checkpoint.last_index_id,
            clock: xerj_proto::epoch_millis() << 20,
            changed_at: (!changes.is_empty()).then(Instant::now),
            published: watch::Sender::default(),
        };
        for change in changes {
            catalogue.apply(change);
        }
        let generation = catalogue.tick();
        for folder in catalogue.folders.values_mut() {
            (folder.generation, folder.vectors) = (generation, None);
        }
        for index in catalogue.indices.values_mut() {
            (index.generation, index.vectors) = (generation, None);
            index.write_error.clear();
        }
        catalogue.raise_every_epoch();
        Ok(catalogue)
    }

    pub(crate) fn follow(&self) -> watch::Receiver<xerj_proto::Catalogue> {
        self.published.subscribe()
    }

    pub(crate) fn folders(&self) -> impl Iterator<Item = &Folder> {
        self.folders.values()
    }

    pub(crate) fn folder(&self, prefix: &str) -> Result<&Folder> {
        self.folders.get(prefix).ok_or_else(|| Error::UnknownPrefix(prefix.to_owned()))
    }

    pub(crate) fn by_index(&self, index_id: u64) -> Result<&Folder> {
        self.folders().find(|folder| folder.index_id == index_id).ok_or(Error::Stale)
    }

    pub(crate) fn by_target(&self, target: Target) -> Result<&Folder> {
        self.folders().find(|folder| folder.target() == target).ok_or(Error::Stale)
    }

    pub(crate) fn indices(&self) -> impl ExactSizeIterator<Item = &MappedIndex> {
        self.indices.values()
    }

    /// Whether a folder or a mapped index has this id.
    pub(crate) fn has_index(&self, index_id: u64) -> bool {
        self.by_index(index_id).is_ok() || self.indices().any(|index| index.index_id == index_id)
    }

    /// The version that shows every change so far.
    pub(crate) fn version(&self) -> u64 {
        self.published.borrow().version
    }

    /// A number greater than any before it.
    pub(crate) fn tick(&mut self) -> u64 {
        self.clock += 1;
        self.clock
    }

    pub(crate) fn new_index_id(&mut self) -> u64 {
        self.last_index_id += 1;
        self.last_index_id
    }

    pub(crate) fn raise_every_epoch(&mut self) {
        let epoch = self.tick();
        self.folders.values_mut().for_each(|folder| folder.epoch = epoch);
        self.publish();
    }

    /// Stores a folder durably, or changes nothing.
    pub(crate) fn put(&mut self, folder: Folder) -> Result<FolderChanged> {
        self.record(&Change::Put(folder.clone().into()))?;
        Ok(self.note(folder))
    }

    /// Stores what can be worked out again, and so needs no journal.
    pub(crate) fn note(&mut self, folder: Folder) -> FolderChanged {
        self.apply(Change::Put(folder.clone().into()));
        self.changed_at.get_or_insert_with(Instant::now);
        FolderChanged { version: self.publish(), folder: Some(folder) }
    }

    pub(crate) fn forget(&mut self, prefix: &str) -> Result<FolderChanged> {
        let folder = self.folder(prefix)?.clone();
        let change = Change::Forget(prefix.to_owned());
        self.record(&change)?;
        self.apply(change);
        Ok(FolderChanged { version: self.publish(), folder: Some(folder) })
    }

    /// Makes the change durably, or changes nothing.
    pub(crate) fn change_indices(&mut self, change: IndicesChange) -> xerj_fault::Result<()> {
        self.change(Change::Indices(change))
    }

    fn change(&mut self, change: Change) -> xerj_fault::Result<()> {
        self.append(&change).map_err(|error| storage_fault(self.layout.root(), error))?;
        self.apply(change);
        self.publish();
        Ok(())
    }

    /// Tells followers of an index's new files or of its failure. Every start sets both anew, so
    /// neither the journal nor the checkpoint hears of it.
    pub(crate) fn announce(&mut self, name: &str, index_id: u64, write_error: String) {
        let generation = self.tick();
        if let Some(index) = self.indices.get_mut(name).filter(|index| index.index_id == index_id) {
            index.generation = generation;
            index.write_error = write_error;
            self.publish();
        }
    }

    /// Tells followers how far the backfill is, unless that is of a folder's earlier run. As with
    /// [`Self::announce`], neither the journal nor the checkpoint hears of it.
    pub(crate) fn note_vectors(&mut self, index_id: u64, run: u64, progress: VectorProgress) {
        let folders = self.folders.values_mut().filter(|folder| {
            folder.index_id == index_id && folder.run.as_ref().map_or(0, |run| run.id) == run
        });
        let indices = self.indices.values_mut().filter(|index| index.index_id == index_id);
        let mut noted = folders.map(|f| &mut f.vectors).chain(indices.map(|i| &mut i.vectors));
        if let Some(noted) = noted.next().filter(|noted| noted.as_ref() != Some(&progress)) {
            *noted = Some(progress);
            self.publish();
        }
    }

    /// The folder as it stands.
    pub(crate) fn unchanged(&self, folder: &Folder) -> FolderChanged {
        FolderChanged { version: self.version(), folder: Some(folder.clone()) }
    }

    pub(crate) fn journal_offset(&self) -> u64 {
        self.journal.end()
    }

    pub(crate) fn needs_checkpoint(&self) -> bool {
        self.changed_at.is_some()
    }

    pub(crate) fn is_checkpoint_due(&self) -> bool {
        self.changed_at.is_some_and(|changed_at| changed_at.elapsed() >= CHECKPOINT_DELAY)
    }

    /// Writes the catalogue down, and trims the journal to what came after.
    pub(crate) fn checkpoint(&mut self) -> io::Result<()> {
        // After a failure the journal still has everything, and the next change tries again.
        self.changed_at = None;
        let journal_offset = self.journal.end();
        self.layout.write_catalogue(&CatalogueCheckpoint {
            journal_offset,
            folders: self.folders().cloned().collect(),
            last_index_id: self.last_index_id,
            indices: self.indices().cloned().collect(),
            aliases: self.aliases.all().cloned().collect(),
            keys: self.keys.values().cloned().collect(),
        })?;
        self.journal.trim(journal_offset)
    }

    fn record(&mut self, change: &Change) -> Result<()> {
        self.append(change).map_err(|error| Error::storage(self.layout.root(), error))
    }

    fn append(&mut self, change: &Change) -> io::Result<()> {
        self.journal.append(&Record { change: Some(change.clone()) }.encode_to_vec())?;
        self.changed_at.get_or_insert_with(Instant::now);
        Ok(())
    }

    fn apply(&mut self, change: Change) {
        match change {
            Change::Put(folder) => {
                self.last_index_id = self.last_index_id.max(folder.index_id);
                let (prefix, state) = (folder.prefix.clone(), folder.run_state());
                self.folders.insert(prefix.clone(), *folder);
                // A dataset is away for a moment while a run reads its only file again.
                if state != RunState::Running {
                    self.drop_orphaned_aliases(&prefix);
                }
            }
            Change::Forget(prefix) => {
                self.folders.remove(&prefix);
                self.drop_orphaned_aliases(&prefix);
            }
            Change::Indices(change) => {
                for name in &change.deleted {
                    self.indices.remove(name);
                    self.aliases.remove_index(name);
                }
                for index in change.put {
                    self.last_index_id = self.last_index_id.max(index.index_id);
                    self.indices.insert(index.name.clone(), index);
                }
                change.removed_aliases.iter().for_each(|alias| self.aliases.remove(alias));
                self.aliases.extend(change.added_aliases);
            }
            Change::Keys(KeysChange { forgotten, put }) => {
                forgotten.iter().for_each(|id| drop(self.keys.remove(id)));
                self.keys.extend(put.into_iter().map(|key| (key.id.clone(), key)));
            }
        }
    }

    fn publish(&mut self) -> u64 {
        let version = self.tick();
        let folders = self.folders().cloned().collect();
        self.published.send_replace(xerj_proto::Catalogue {
            version,
            folders,
            indices: self.indices().cloned().collect(),
            aliases: self.aliases.all().cloned().collect(),
            keys: self.keys.values().cloned().collect(),
        });
        version
    }
}
