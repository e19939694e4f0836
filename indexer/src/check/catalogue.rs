//! Checks the catalogue, its journal, and that it knows of every index.

use anyhow::Result;
use xerj_format::journal::{Journal, JournalError};
use xerj_format::layout::Layout;

use super::{Checker, Mode, SET_ASIDE, set_aside};
use crate::catalogue::{Listing, Recorded, leftover_indices};
use crate::data_folder::is_in_use;

/// A running node may trim its journal between the reads of its checkpoint and of the journal.
const READ_ATTEMPTS_WHILE_RUNNING: usize = 5;

impl Checker {
    /// Returns what the catalogue lists, unless that cannot be known.
    pub(super) fn check_catalogue(&mut self) -> Result<Option<Listing>> {
        let is_running = self.mode == Mode::Verify && is_in_use(self.layout.root());
        if !self.check_checkpoint()? {
            return Ok(None);
        }
        let mut recorded = Recorded::read(&self.layout);
        for _ in (1..READ_ATTEMPTS_WHILE_RUNNING).filter(|_| is_running) {
            recorded = recorded.or_else(|_| Recorded::read(&self.layout));
        }
        let recorded = match recorded {
            Ok(recorded) => recorded,
            Err(error) if is_damage(&error) => {
                let effect = format!(
                    "moves it to `{SET_ASIDE}`, and drops the changes to indices, aliases and keys \
                     that only it has"
                );
                let problem = format!("catalogue: {error}");
                if !self.resolve(problem, Mode::AcceptLoss, &effect, salvage_journal)? {
                    return Ok(self.layout.read_catalogue().ok().map(Listing::from));
                }
                Recorded::read(&self.layout)?
            }
            Err(error) => return Err(error),
        };
        // A running node may have made an index since its catalogue was read.
        if !is_running {
            for index in leftover_indices(&self.layout, &recorded)?.unknown {
                let problem =
                    format!("catalogue: it does not know of the index {}", index.display());
                let effect = format!("moves that index to `{SET_ASIDE}`");
                self.resolve(problem, Mode::AcceptLoss, &effect, |layout| {
                    Ok(set_aside(layout, &index).map(drop)?)
                })?;
            }
        }
        Ok(Some(recorded.listing))
    }

    /// Returns whether there is a checkpoint to go on from.
    fn check_checkpoint(&mut self) -> Result<bool> {
        let Some(file) = self.layout.damaged_catalogue_files().into_iter().next() else {
            return Ok(true);
        };
        let problem = format!("catalogue: {} does not match its checksum", file.display());
        let Ok(checkpoint) = self.layout.read_catalogue() else {
            let remedy = "it has no intact copy, and only it has the names and mappings of the \
                          indices; restore the data folder from a backup, or move it away to start anew";
            self.give_up(problem, remedy.to_owned());
            return Ok(false);
        };
        self.resolve(problem, Mode::Repair, "restores it from its copy", |layout| {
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
    let damaged = set_aside(layout, &layout.journal())?;
    Ok(Journal::salvage(&damaged, layout.journal(), checkpoint_offset)?)
}
