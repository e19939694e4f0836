//! Checks the catalogue and its journal, and that the catalogue lists every index on disk.

use anyhow::Result;
use xerj_format::journal::{Journal, JournalError};
use xerj_format::layout::Layout;

use super::{CheckMode, Checker, QUARANTINE_FOLDER, quarantine};
use crate::catalogue::{CatalogueListing, StoredCatalogue, leftover_indices};
use crate::data_folder::is_in_use;

/// A running node may trim its journal between the reads of its checkpoint and of the journal.
const READ_ATTEMPTS_WHILE_RUNNING: usize = 5;

impl Checker {
    /// Checks the catalogue, and returns its contents if they can be read.
    pub(super) fn check_catalogue(&mut self) -> Result<Option<CatalogueListing>> {
        let is_running = self.mode == CheckMode::Verify && is_in_use(self.layout.root());
        if !self.check_checkpoint()? {
            return Ok(None);
        }
        let mut stored = StoredCatalogue::read(&self.layout);
        for _ in (1..READ_ATTEMPTS_WHILE_RUNNING).filter(|_| is_running) {
            stored = stored.or_else(|_| StoredCatalogue::read(&self.layout));
        }
        let stored = match stored {
            Ok(stored) => stored,
            Err(error) if is_damage(&error) => {
                let effect = format!(
                    "moves it to `{QUARANTINE_FOLDER}`, and drops the changes to indices, aliases \
                     and keys that only it has"
                );
                let problem = format!("catalogue: {error}");
                if !self.resolve(problem, CheckMode::AcceptLoss, &effect, salvage_journal)? {
                    return Ok(self.layout.read_catalogue().ok().map(CatalogueListing::from));
                }
                StoredCatalogue::read(&self.layout)?
            }
            Err(error) => return Err(error),
        };
        // A running node may have created an index since its catalogue was read.
        if !is_running {
            for index in leftover_indices(&self.layout, &stored)?.unknown {
                let problem =
                    format!("catalogue: it does not know of the index {}", index.display());
                let effect = format!("moves that index to `{QUARANTINE_FOLDER}`");
                self.resolve(problem, CheckMode::AcceptLoss, &effect, |layout| {
                    Ok(quarantine(layout, &index).map(drop)?)
                })?;
            }
        }
        Ok(Some(stored.listing))
    }

    /// Checks the catalogue's checkpoint, and returns whether a usable one exists.
    fn check_checkpoint(&mut self) -> Result<bool> {
        let Some(file) = self.layout.damaged_catalogue_files().into_iter().next() else {
            return Ok(true);
        };
        let problem = format!("catalogue: {} does not match its checksum", file.display());
        let Ok(checkpoint) = self.layout.read_catalogue() else {
            let remedy = "it has no intact copy, and only it has the names and mappings of the \
                          indices; restore the data folder from a backup, or move it away to \
                          start anew";
            self.report_unrepairable(problem, remedy.to_owned());
            return Ok(false);
        };
        self.resolve(problem, CheckMode::Repair, "restores it from its copy", |layout| {
            Ok(layout.write_catalogue(&checkpoint)?)
        })?;
        Ok(true)
    }
}

pub(super) fn is_damage(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(JournalError::Damaged { .. } | JournalError::Missing(_)))
}

fn salvage_journal(layout: &Layout) -> Result<()> {
    let checkpoint_offset = layout.read_catalogue()?.journal_offset;
    let damaged = quarantine(layout, &layout.journal())?;
    Ok(Journal::salvage(&damaged, layout.journal(), checkpoint_offset)?)
}
