//! The folders, mapped indices, aliases and keys of a node: kept in memory, made durable by the
//! journal, and published to followers.

mod aliases;
mod keys;
mod listing;
mod names;
mod recovery;
mod runs;
mod shares;

use std::io;
use std::ops::Deref;
use std::time::{Duration, Instant};

use prost::Message;
use tokio::sync::watch;
use xerj_format::journal::Journal;
use xerj_format::layout::{CatalogueCheckpoint, Layout};
use xerj_proto::{Folder, FolderChanged, VectorProgress};

pub use self::listing::{Change, IndicesChange, Listing};
pub use self::names::{no_such_index, not_an_alias, parse_mapping};
pub(crate) use self::recovery::{Recorded, leftover_indices};
pub use self::runs::Plan;
use crate::error::{Error, Result, storage_fault};
use crate::reserve::Reserve;

/// A gateway that starts while the indexer is down reads the checkpoint, so it must not lag far.
const CHECKPOINT_DELAY: Duration = Duration::from_millis(500);

#[derive(Clone, PartialEq, Message)]
struct Record {
    #[prost(oneof = "Change", tags = "1, 2, 3, 4")]
    change: Option<Change>,
}

pub struct Catalogue {
    layout: Layout,
    journal: Journal,
    listing: Listing,
    last_index_id: u64,
    secrets_revision: u32,
    /// The source of versions, epochs and generations. It starts from the time, so that no number
    /// that an earlier indexer gave out comes again.
    clock: u64,
    /// When the first change that the checkpoint lacks was made.
    changed_at: Option<Instant>,
    published: watch::Sender<xerj_proto::Catalogue>,
}

impl Deref for Catalogue {
    type Target = Listing;

    fn deref(&self) -> &Listing {
        &self.listing
    }
}

impl Catalogue {
    pub fn recover(layout: Layout) -> anyhow::Result<Self> {
        let recorded = Recorded::read(&layout)?;
        let journal = if Journal::exists(&layout.journal())? {
            Journal::recover(layout.journal(), recorded.checkpoint_offset, |_| true)?
        } else {
            Journal::create(layout.journal(), 0)?
        };
        let needs_checkpoint = journal.end() > recorded.checkpoint_offset
            || !layout.damaged_catalogue_files().is_empty()
            || !layout.catalogue_files().iter().all(|file| file.exists());
        let mut catalogue = Self {
            layout,
            journal,
            last_index_id: recorded.last_index_id,
            secrets_revision: recorded.secrets_revision,
            listing: recorded.listing,
            clock: xerj_proto::epoch_millis() << 20,
            changed_at: needs_checkpoint.then(Instant::now),
            published: watch::Sender::default(),
        };
        let generation = catalogue.tick();
        for folder in catalogue.listing.folders.values_mut() {
            (folder.generation, folder.vectors) = (generation, None);
            folder.damage.clear();
        }
        for index in catalogue.listing.indices.values_mut() {
            (index.generation, index.vectors) = (generation, None);
            index.write_error.clear();
            index.damage.clear();
        }
        catalogue.raise_every_epoch();
        Ok(catalogue)
    }

    pub fn follow(&self) -> watch::Receiver<xerj_proto::Catalogue> {
        self.published.subscribe()
    }

    /// The version that shows every change so far.
    pub fn version(&self) -> u64 {
        self.published.borrow().version
    }

    /// A number greater than any before it.
    pub fn tick(&mut self) -> u64 {
        self.clock += 1;
        self.clock
    }

    pub fn new_index_id(&mut self) -> u64 {
        self.last_index_id += 1;
        self.last_index_id
    }

    pub fn raise_every_epoch(&mut self) {
        let epoch = self.tick();
        self.listing.folders.values_mut().for_each(|folder| folder.epoch = epoch);
        self.publish();
    }

    /// Stores a folder durably, or changes nothing.
    pub fn put(&mut self, folder: Folder) -> Result<FolderChanged> {
        self.record(&Change::Put(folder.clone().into()))?;
        Ok(self.note(folder))
    }

    /// Stores what can be worked out again, and so needs no journal.
    pub fn note(&mut self, folder: Folder) -> FolderChanged {
        self.apply(Change::Put(folder.clone().into()));
        self.changed_at.get_or_insert_with(Instant::now);
        FolderChanged { version: self.publish(), folder: Some(folder) }
    }

    pub fn forget(&mut self, prefix: &str) -> Result<FolderChanged> {
        let folder = self.folder(prefix)?.clone();
        let change = Change::Forget(prefix.to_owned());
        self.record(&change)?;
        self.apply(change);
        Ok(FolderChanged { version: self.publish(), folder: Some(folder) })
    }

    /// Makes the change durably, or changes nothing.
    pub fn change_indices(&mut self, change: IndicesChange) -> xerj_proto::fault::Result<()> {
        self.change(Change::Indices(change))
    }

    fn change(&mut self, change: Change) -> xerj_proto::fault::Result<()> {
        self.append(&change).map_err(|error| storage_fault(self.layout.root(), error))?;
        self.apply(change);
        self.publish();
        Ok(())
    }

    /// Tells followers of an index's new files or of its failure. Every start sets both anew, so
    /// neither the journal nor the checkpoint hears of it.
    pub fn announce(&mut self, name: &str, index_id: u64, write_error: String) {
        let generation = self.tick();
        if let Some(index) =
            self.listing.indices.get_mut(name).filter(|index| index.index_id == index_id)
        {
            index.generation = generation;
            index.write_error = write_error;
            self.publish();
        }
    }

    /// Tells followers that an index is damaged, with a message for its users.
    pub fn note_damage(&mut self, index_id: u64, message: String) {
        let folders = self.listing.folders.values_mut().map(|f| (f.index_id, &mut f.damage));
        let indices = self.listing.indices.values_mut().map(|i| (i.index_id, &mut i.damage));
        if let Some((_, damage)) = folders.chain(indices).find(|(id, _)| *id == index_id) {
            *damage = message;
            self.publish();
        }
    }

    pub fn secrets_revision(&self) -> u32 {
        self.secrets_revision
    }

    pub fn set_secrets_revision(&mut self, revision: u32) {
        self.secrets_revision = revision;
        self.changed_at.get_or_insert_with(Instant::now);
    }

    /// Tells followers how far the backfill is, unless that is of a folder's earlier run. As with
    /// [`Self::announce`], neither the journal nor the checkpoint hears of it.
    pub fn note_vectors(&mut self, index_id: u64, run: u64, progress: VectorProgress) {
        let folders = self.listing.folders.values_mut().filter(|folder| {
            folder.index_id == index_id && folder.run.as_ref().map_or(0, |run| run.id) == run
        });
        let indices = self.listing.indices.values_mut().filter(|index| index.index_id == index_id);
        let mut noted = folders.map(|f| &mut f.vectors).chain(indices.map(|i| &mut i.vectors));
        if let Some(noted) = noted.next().filter(|noted| noted.as_ref() != Some(&progress)) {
            *noted = Some(progress);
            self.publish();
        }
    }

    /// The folder as it stands.
    pub fn unchanged(&self, folder: &Folder) -> FolderChanged {
        FolderChanged { version: self.version(), folder: Some(folder.clone()) }
    }

    pub fn journal_offset(&self) -> u64 {
        self.journal.end()
    }

    pub fn needs_checkpoint(&self) -> bool {
        self.changed_at.is_some()
    }

    pub fn is_checkpoint_due(&self) -> bool {
        self.changed_at.is_some_and(|changed_at| changed_at.elapsed() >= CHECKPOINT_DELAY)
    }

    /// Writes the catalogue down, and trims the journal to what came after.
    pub fn checkpoint(&mut self) -> io::Result<()> {
        // After a failure the journal still has everything, and the next change tries again.
        self.changed_at = None;
        let journal_offset = self.journal.end();
        let (last_index_id, listed) = (self.last_index_id, self.listing.to_checkpoint());
        self.layout.write_catalogue(&CatalogueCheckpoint {
            journal_offset,
            last_index_id,
            secrets_revision: self.secrets_revision,
            ..listed
        })?;
        self.journal.trim(journal_offset)
    }

    pub fn checkpoint_if(&mut self, is_wanted: fn(&Self) -> bool) {
        if is_wanted(self)
            && let Err(error) = self.checkpoint()
        {
            tracing::warn!(%error, "cannot checkpoint the catalogue; the journal keeps its changes");
        }
    }

    fn record(&mut self, change: &Change) -> Result<()> {
        self.append(change).map_err(|error| Error::storage(self.layout.root(), error))
    }

    fn append(&mut self, change: &Change) -> io::Result<()> {
        let record = Record { change: Some(change.clone()) }.encode_to_vec();
        if change.frees_space() {
            Reserve::FOR_DELETIONS.use_if_needed(&self.layout, || self.journal.append(&record))?;
        } else {
            self.journal.append(&record)?;
        }
        self.changed_at.get_or_insert_with(Instant::now);
        Ok(())
    }

    fn apply(&mut self, change: Change) {
        self.last_index_id = self.last_index_id.max(change.highest_index_id());
        self.listing.apply(change);
    }

    /// Sends the catalogue to its followers, and returns its new version.
    pub fn publish(&mut self) -> u64 {
        let version = self.tick();
        let CatalogueCheckpoint { folders, indices, aliases, keys, .. } =
            self.listing.to_checkpoint();
        self.published.send_replace(xerj_proto::Catalogue {
            version,
            folders,
            indices,
            aliases,
            keys,
        });
        version
    }
}
