//! Checks the segments, the journal and the vector stores of each index.

use std::fs;
use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use xerj_format::damage::{self, Damage};
use xerj_format::directory::{self, VerifyReport};
use xerj_format::journal::Journal;
use xerj_format::layout::Layout;
use xerj_mapping::Mapping;
use xerj_proto::{Folder, MappedIndex};

use super::catalogue::is_damage;
use super::{CheckMode, Checker, QUARANTINE_FOLDER, quarantine, quarantine_path};
use crate::catalogue::{Catalogue, CatalogueListing};
use crate::documents::is_journal_uninitialised;
use crate::embedded::{rebuild, rebuild_blocker};
use crate::store::repair::{count_lost_documents, reindex};
use crate::store::vectors::damaged_stores;
use crate::store::{self, CommitMark};

/// A running node may trim an index's journal between the reads of its commit and of the journal.
const JOURNAL_READ_ATTEMPTS: usize = 3;

impl Checker {
    pub(super) fn check_indices(&mut self, listing: &CatalogueListing) -> Result<()> {
        for folder in listing.folders() {
            self.check_folder(folder)?;
        }
        for index in listing.indices() {
            self.check_mapped(index)?;
        }
        Ok(())
    }

    fn check_folder(&mut self, folder: &Folder) -> Result<()> {
        let name = folder.docs_index();
        let path = self.layout.index(folder.index_id);
        let verified = self.verify(&path)?;
        let Some(first_damage) = verified.damage.first() else {
            return self.check_vectors(&name, &path);
        };
        let problem = describe(&name, &verified.damage);
        if let Some(obstacle) = rebuild_blocker(folder) {
            self.report_unrepairable(problem, obstacle);
            return Ok(());
        }
        let effect = format!("makes the node index {} again when it next starts", folder.root);
        self.resolve(problem, CheckMode::Repair, &effect, |layout| {
            let mut catalogue = Catalogue::recover(layout.clone())?;
            rebuild(layout, &mut catalogue, folder, first_damage).map_err(anyhow::Error::msg)?;
            catalogue.checkpoint()?;
            if path.exists() {
                store::delete(&path)?;
            }
            Ok(())
        })?;
        Ok(())
    }

    fn check_mapped(&mut self, index: &MappedIndex) -> Result<()> {
        let path = self.layout.index(index.index_id);
        let mut verified = self.verify(&path)?;
        if verified.is_commit_file_damaged {
            let problem = describe(&index.name, &verified.damage);
            if !directory::can_restore_commit_file(&path) {
                let remedy = "restore the data folder from a backup, or delete the index and \
                              import an export of it";
                self.report_unrepairable(problem, remedy.to_owned());
                return Ok(());
            }
            let restore = |_: &Layout| Ok(directory::restore_commit_file(&path)?);
            if !self.resolve(problem, CheckMode::Repair, "restores it from its copy", restore)? {
                return Ok(());
            }
            verified = directory::verify(&path)?;
        }
        if !verified.damage.is_empty() {
            self.resolve_segments(index, &path, &verified.damage)?;
        }
        damage::forget(&path);
        self.check_journal(index, &path)?;
        self.check_vectors(&index.name, &path)
    }

    fn resolve_segments(
        &mut self,
        index: &MappedIndex,
        path: &Path,
        damage: &[Damage],
    ) -> Result<()> {
        let (needed, effect) = match count_lost_documents(path, damage)? {
            0 => (CheckMode::Repair, "rebuilds the index from its stored documents".to_owned()),
            lost => (
                CheckMode::AcceptLoss,
                format!(
                    "copies the damaged files to `{QUARANTINE_FOLDER}`, and rebuilds the index \
                     without {lost} of its documents"
                ),
            ),
        };
        self.resolve(describe(&index.name, damage), needed, &effect, |layout| {
            if needed == CheckMode::AcceptLoss {
                for file in damage.iter().map(|damage| &damage.file).filter(|file| file.exists()) {
                    fs::copy(file, quarantine_path(layout, file)?)?;
                }
            }
            Ok(reindex(path, &Mapping::decode(&index.mapping)?, damage)?)
        })?;
        Ok(())
    }

    fn check_journal(&mut self, index: &MappedIndex, path: &Path) -> Result<()> {
        let journal = self.layout.index_journal(index.index_id);
        let verify = || -> Result<()> {
            let committed = CommitMark::read(path)?;
            if !is_journal_uninitialised(
                &self.layout,
                index.index_id,
                index.has_journal,
                committed,
            )? {
                Journal::verify_all(&journal, committed.journal_offset)?;
            }
            Ok(())
        };
        let mut verified = verify();
        for _ in 1..JOURNAL_READ_ATTEMPTS {
            verified = verified.or_else(|_| verify());
        }
        let error = match verified {
            Err(error) if is_damage(&error) => error,
            other => return other,
        };
        let effect =
            format!("moves it to `{QUARANTINE_FOLDER}`, and drops the writes that only it has");
        self.resolve(
            format!("{}: {error}", index.name),
            CheckMode::AcceptLoss,
            &effect,
            |layout| {
                let damaged = quarantine(layout, &journal)?;
                Ok(Journal::salvage(
                    &damaged,
                    journal.clone(),
                    CommitMark::read(path)?.journal_offset,
                )?)
            },
        )?;
        Ok(())
    }

    fn check_vectors(&mut self, name: &str, path: &Path) -> Result<()> {
        for store in damaged_stores(path)? {
            let problem = format!("{name}: the vector store {} is damaged", store.display());
            let effect = "makes the node compute the vectors again when it next starts";
            self.resolve(problem, CheckMode::Repair, effect, |_| Ok(fs::remove_dir_all(&store)?))?;
        }
        Ok(())
    }

    fn verify(&mut self, path: &Path) -> Result<VerifyReport> {
        let verified = directory::verify(path)?;
        self.report.indices += 1;
        self.report.bytes += verified.bytes;
        Ok(verified)
    }
}

fn describe(name: &str, damage: &[Damage]) -> String {
    format!("{name}: {}", damage.iter().join(", "))
}
