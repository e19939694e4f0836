//! The folders of a node: kept in memory, made durable by the journal, and published to followers.

use std::collections::BTreeMap;
use std::io;
use std::time::{Duration, Instant};

use prost::{Message, Oneof};
use tokio::sync::watch;
use xerj_format::layout::{CatalogueCheckpoint, Layout};
use xerj_proto::{Folder, FolderChanged, Target};

use crate::error::{Error, Result};
use crate::journal::Journal;

/// A gateway that starts while the indexer is down reads the checkpoint, so it must not lag far.
const CHECKPOINT_DELAY: Duration = Duration::from_millis(500);

#[derive(Clone, PartialEq, Message)]
struct Record {
    #[prost(oneof = "Change", tags = "1, 2")]
    change: Option<Change>,
}

#[derive(Clone, PartialEq, Oneof)]
enum Change {
    #[prost(message, boxed, tag = "1")]
    Put(Box<Folder>),
    #[prost(string, tag = "2")]
    Forget(String),
}

pub(crate) struct Catalogue {
    layout: Layout,
    journal: Journal,
    folders: BTreeMap<String, Folder>,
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
            last_index_id: checkpoint.last_index_id,
            clock: xerj_proto::epoch_millis() << 20,
            changed_at: (!changes.is_empty()).then(Instant::now),
            published: watch::Sender::default(),
        };
        for change in changes {
            catalogue.apply(change);
        }
        let generation = catalogue.tick();
        catalogue.folders.values_mut().for_each(|folder| folder.generation = generation);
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

    /// The folder as it stands.
    pub(crate) fn unchanged(&self, folder: &Folder) -> FolderChanged {
        FolderChanged { version: self.published.borrow().version, folder: Some(folder.clone()) }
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
            ..CatalogueCheckpoint::default()
        })?;
        self.journal.trim(journal_offset)
    }

    fn record(&mut self, change: &Change) -> Result<()> {
        let record = Record { change: Some(change.clone()) }.encode_to_vec();
        self.journal.append(&record).map_err(|error| Error::storage(self.layout.root(), error))?;
        self.changed_at.get_or_insert_with(Instant::now);
        Ok(())
    }

    fn apply(&mut self, change: Change) {
        match change {
            Change::Put(folder) => {
                self.last_index_id = self.last_index_id.max(folder.index_id);
                self.folders.insert(folder.prefix.clone(), *folder);
            }
            Change::Forget(prefix) => drop(self.folders.remove(&prefix)),
        }
    }

    fn publish(&mut self) -> u64 {
        let version = self.tick();
        let folders = self.folders().cloned().collect();
        self.published.send_replace(xerj_proto::Catalogue {
            version,
            folders,
            ..Default::default()
        });
        version
    }
}
