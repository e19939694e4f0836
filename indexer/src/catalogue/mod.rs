//! The catalogue, which lists the folders, mapped indices, aliases and API keys of a node.
//!
//! A [`CatalogueListing`] holds the contents in memory, and a [`CatalogueChange`] modifies them.
//! [`Catalogue`] wraps the listing: it appends each change to a journal, writes a checkpoint from
//! time to time, and publishes each new version to its *followers*, such as the walker and the
//! gateway.
//!
//! The catalogue also issues two numbers for followers. An index's *generation* rises when readers
//! should reopen it. A folder's *epoch* rises when work in progress on it must be discarded.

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

pub use self::keys::KeysChange;
pub use self::listing::{CatalogueChange, CatalogueListing, IndicesChange};
pub use self::names::{no_such_index, not_an_alias, parse_mapping};
pub(crate) use self::recovery::{StoredCatalogue, leftover_indices};
pub use self::runs::RunPlan;
use crate::error::{Error, Result, storage_fault};
use crate::reserve::DiskReserve;

/// The time from a change to its checkpoint. A gateway that starts while the indexer is down reads
/// the checkpoint, so the checkpoint must not lag far behind.
const CHECKPOINT_DELAY: Duration = Duration::from_millis(500);

/// A record in the catalogue's journal.
#[derive(Clone, PartialEq, Message)]
struct Record {
    #[prost(oneof = "CatalogueChange", tags = "1, 2, 3, 4")]
    change: Option<CatalogueChange>,
}

/// The durable catalogue of a node. It dereferences to its [`CatalogueListing`].
pub struct Catalogue {
    layout: Layout,
    journal: Journal,
    listing: CatalogueListing,
    last_index_id: u64,
    secrets_revision: u32,
    /// The counter from which versions, epochs and generations are drawn. It starts from the
    /// current time, so that it never repeats a number that an earlier indexer issued.
    clock: u64,
    /// The time of the oldest change that the checkpoint lacks.
    changed_at: Option<Instant>,
    published: watch::Sender<xerj_proto::Catalogue>,
}

impl Deref for Catalogue {
    type Target = CatalogueListing;

    fn deref(&self) -> &CatalogueListing {
        &self.listing
    }
}

impl Catalogue {
    /// Loads the catalogue from its checkpoint and its journal, and raises every epoch and
    /// generation.
    pub fn recover(layout: Layout) -> anyhow::Result<Self> {
        let stored = StoredCatalogue::read(&layout)?;
        let journal = if Journal::exists(&layout.journal())? {
            Journal::recover(layout.journal(), stored.checkpoint_offset, |_| true)?
        } else {
            Journal::create(layout.journal(), 0)?
        };
        let needs_checkpoint = journal.end() > stored.checkpoint_offset
            || !layout.damaged_catalogue_files().is_empty()
            || !layout.catalogue_files().iter().all(|file| file.exists());
        let mut catalogue = Self {
            layout,
            journal,
            last_index_id: stored.last_index_id,
            secrets_revision: stored.secrets_revision,
            listing: stored.listing,
            clock: xerj_proto::epoch_millis() << 20,
            changed_at: needs_checkpoint.then(Instant::now),
            published: watch::Sender::default(),
        };
        let generation = catalogue.next_sequence_number();
        for folder in catalogue.listing.folders.values_mut() {
            folder.generation = generation;
            folder.vectors = None;
            folder.damage.clear();
        }
        for index in catalogue.listing.indices.values_mut() {
            index.generation = generation;
            index.vectors = None;
            index.write_error.clear();
            index.damage.clear();
        }
        catalogue.raise_every_epoch();
        Ok(catalogue)
    }

    /// Returns a receiver of the current version of the catalogue and of each later one.
    pub fn follow(&self) -> watch::Receiver<xerj_proto::Catalogue> {
        self.published.subscribe()
    }

    /// Returns the version that includes every change so far.
    pub fn version(&self) -> u64 {
        self.published.borrow().version
    }

    /// Returns a number greater than any that was issued before.
    pub fn next_sequence_number(&mut self) -> u64 {
        self.clock += 1;
        self.clock
    }

    pub(crate) fn new_index_id(&mut self) -> u64 {
        self.last_index_id += 1;
        self.last_index_id
    }

    /// Invalidates the work in progress on every folder.
    pub(crate) fn raise_every_epoch(&mut self) {
        let epoch = self.next_sequence_number();
        self.listing.folders.values_mut().for_each(|folder| folder.epoch = epoch);
        self.publish();
    }

    /// Adds or replaces a folder durably. After a failure nothing has changed.
    pub fn put(&mut self, folder: Folder) -> Result<FolderChanged> {
        self.record(&CatalogueChange::Put(folder.clone().into()))?;
        Ok(self.put_unjournalled(folder))
    }

    /// Adds or replaces a folder without journalling it. This is for changes that can be computed
    /// again after a crash.
    pub(crate) fn put_unjournalled(&mut self, folder: Folder) -> FolderChanged {
        self.apply(CatalogueChange::Put(folder.clone().into()));
        self.changed_at.get_or_insert_with(Instant::now);
        FolderChanged { version: self.publish(), folder: Some(folder) }
    }

    pub(crate) fn forget(&mut self, prefix: &str) -> Result<FolderChanged> {
        let folder = self.folder(prefix)?.clone();
        let change = CatalogueChange::Forget(prefix.to_owned());
        self.record(&change)?;
        self.apply(change);
        Ok(FolderChanged { version: self.publish(), folder: Some(folder) })
    }

    /// Applies a change to mapped indices and aliases durably. After a failure nothing has changed.
    pub(crate) fn change_indices(
        &mut self,
        change: IndicesChange,
    ) -> xerj_proto::fault::Result<()> {
        self.change(CatalogueChange::Indices(change))
    }

    fn change(&mut self, change: CatalogueChange) -> xerj_proto::fault::Result<()> {
        self.append(&change).map_err(|error| storage_fault(self.layout.root(), error))?;
        self.apply(change);
        self.publish();
        Ok(())
    }

    /// Raises the generation of a mapped index, and sets or clears its write error. Both are reset
    /// at every start, so the change needs neither a journal record nor a checkpoint.
    pub(crate) fn announce(&mut self, name: &str, index_id: u64, write_error: String) {
        let generation = self.next_sequence_number();
        if let Some(index) =
            self.listing.indices.get_mut(name).filter(|index| index.index_id == index_id)
        {
            index.generation = generation;
            index.write_error = write_error;
            self.publish();
        }
    }

    /// Tells followers that an index is damaged, with a message for its users.
    pub(crate) fn report_damage(&mut self, index_id: u64, message: String) {
        let folders =
            self.listing.folders.values_mut().map(|folder| (folder.index_id, &mut folder.damage));
        let indices =
            self.listing.indices.values_mut().map(|index| (index.index_id, &mut index.damage));
        if let Some((_, damage)) = folders.chain(indices).find(|(id, _)| *id == index_id) {
            *damage = message;
            self.publish();
        }
    }

    /// Returns the revision of the rules for secrets that every folder has been checked against.
    pub(crate) fn secrets_revision(&self) -> u32 {
        self.secrets_revision
    }

    pub(crate) fn set_secrets_revision(&mut self, revision: u32) {
        self.secrets_revision = revision;
        self.changed_at.get_or_insert_with(Instant::now);
    }

    /// Publishes the progress of the backfill, unless it belongs to an earlier run of the folder.
    /// As with [`Self::announce`], the change needs neither a journal record nor a checkpoint.
    pub(crate) fn report_vector_progress(
        &mut self,
        index_id: u64,
        run: u64,
        progress: VectorProgress,
    ) {
        let folders = self.listing.folders.values_mut().filter(|folder| {
            folder.index_id == index_id && folder.run.as_ref().map_or(0, |run| run.id) == run
        });
        let indices = self.listing.indices.values_mut().filter(|index| index.index_id == index_id);
        let folder_progress = folders.map(|folder| &mut folder.vectors);
        let index_progress = indices.map(|index| &mut index.vectors);
        if let Some(current) = folder_progress.chain(index_progress).next()
            && current.as_ref() != Some(&progress)
        {
            *current = Some(progress);
            self.publish();
        }
    }

    /// Returns the reply to a request that left `folder` unchanged.
    pub fn unchanged_reply(&self, folder: &Folder) -> FolderChanged {
        FolderChanged { version: self.version(), folder: Some(folder.clone()) }
    }

    pub(crate) fn journal_offset(&self) -> u64 {
        self.journal.end()
    }

    /// Returns whether there are changes that the checkpoint lacks.
    pub fn needs_checkpoint(&self) -> bool {
        self.changed_at.is_some()
    }

    /// Returns whether a change has waited long enough for its checkpoint.
    pub fn is_checkpoint_due(&self) -> bool {
        self.changed_at.is_some_and(|changed_at| changed_at.elapsed() >= CHECKPOINT_DELAY)
    }

    /// Writes a checkpoint, and trims the journal up to it.
    pub(crate) fn checkpoint(&mut self) -> io::Result<()> {
        // After a failure the journal still has everything, and the next change tries again.
        self.changed_at = None;
        let journal_offset = self.journal.end();
        let last_index_id = self.last_index_id;
        let listed = self.listing.to_checkpoint();
        self.layout.write_catalogue(&CatalogueCheckpoint {
            journal_offset,
            last_index_id,
            secrets_revision: self.secrets_revision,
            ..listed
        })?;
        self.journal.trim(journal_offset)
    }

    /// Writes a checkpoint if `is_wanted` returns true. A failure is only logged.
    pub fn checkpoint_if(&mut self, is_wanted: fn(&Self) -> bool) {
        if is_wanted(self)
            && let Err(error) = self.checkpoint()
        {
            tracing::warn!(%error, "cannot checkpoint the catalogue; the journal has its changes");
        }
    }

    fn record(&mut self, change: &CatalogueChange) -> Result<()> {
        self.append(change).map_err(|error| Error::storage(self.layout.root(), error))
    }

    fn append(&mut self, change: &CatalogueChange) -> io::Result<()> {
        let record = Record { change: Some(change.clone()) }.encode_to_vec();
        if change.frees_space() {
            DiskReserve::FOR_DELETIONS
                .use_if_needed(&self.layout, || self.journal.append(&record))?;
        } else {
            self.journal.append(&record)?;
        }
        self.changed_at.get_or_insert_with(Instant::now);
        Ok(())
    }

    fn apply(&mut self, change: CatalogueChange) {
        self.last_index_id = self.last_index_id.max(change.highest_index_id());
        self.listing.apply(change);
    }

    /// Sends the catalogue to its followers, and returns its new version.
    pub(crate) fn publish(&mut self) -> u64 {
        let version = self.next_sequence_number();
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
