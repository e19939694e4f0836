//! Verifies every checksum in a data folder, and repairs what it can.
//!
//! [`run`] checks the catalogue first, because that lists the indices, and then checks each index.
//! It returns a [`CheckReport`] with a [`Finding`] for each problem. The [`CheckMode`] decides what
//! it may change.

mod catalogue;
mod indices;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xerj_format::layout::Layout;
use xerj_proto::DATA_FOLDER_MARKER;

use crate::data_folder::INDEXER_LOCK;

/// The folder in which a repair keeps the damaged files that it has discarded.
const QUARANTINE_FOLDER: &str = "damaged";

/// How much a check may change. Each mode includes the ones before it.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum CheckMode {
    /// The check changes nothing, so the node may be running.
    Verify,
    /// The check rebuilds whatever can be rebuilt without losing data.
    Repair,
    /// The check also discards unrecoverable data, so that the rest can be used.
    AcceptLoss,
}

/// The outcome of a check.
#[derive(Debug, Default)]
pub struct CheckReport {
    /// The number of indices that were verified.
    pub indices: usize,
    /// The total size of their intact segment files.
    pub bytes: u64,
    /// The problems that were found.
    pub findings: Vec<Finding>,
}

/// One problem that a check has found.
#[derive(Debug)]
pub struct Finding {
    /// A description of the damage.
    pub problem: String,
    /// A description of the repair, or of what the user can do if there was none.
    pub remedy: String,
    /// Whether the problem was repaired.
    pub is_repaired: bool,
}

struct Checker {
    layout: Layout,
    mode: CheckMode,
    report: CheckReport,
}

/// Checks the data folder at `path`.
pub fn run(path: &Path, mode: CheckMode) -> Result<CheckReport> {
    let shown = path.display();
    ensure!(
        path.join(DATA_FOLDER_MARKER).exists(),
        "{shown} is not the data folder of a node; name one with --data-dir, or give --personal"
    );
    let layout = Layout::new(path);
    layout.check_version()?;
    let mut _lock = None;
    if mode > CheckMode::Verify {
        let lock = File::create(path.join(INDEXER_LOCK))
            .with_context(|| format!("cannot write in {shown}"))?;
        ensure!(
            lock.try_lock().is_ok(),
            "a node is running on {shown}; stop it, and repair again (`xerj stop` stops the \
             personal node)"
        );
        _lock = Some(lock);
    }
    let mut checker = Checker { layout, mode, report: CheckReport::default() };
    if let Some(listing) = checker.check_catalogue()?
        && checker.layout.read_node_id()?.is_none()
    {
        checker.check_indices(&listing)?;
    }
    Ok(checker.report)
}

impl Checker {
    /// Records a finding, and runs `repair` if the mode is at least `needed`. Returns whether the
    /// repair ran. `effect` describes the repair in the present tense.
    fn resolve(
        &mut self,
        problem: String,
        needed: CheckMode,
        effect: &str,
        repair: impl FnOnce(&Layout) -> Result<()>,
    ) -> Result<bool> {
        let is_repaired = self.mode >= needed;
        if is_repaired {
            repair(&self.layout).with_context(|| format!("{problem}, and the repair failed"))?;
        }
        let remedy = match needed {
            _ if is_repaired => format!("the repair {effect}"),
            CheckMode::Verify | CheckMode::Repair => format!("`xerj check --repair` {effect}"),
            CheckMode::AcceptLoss => format!(
                "restore the data folder from a backup; failing that, `xerj check --repair \
                 --accept-data-loss` {effect}"
            ),
        };
        self.report.findings.push(Finding { problem, remedy, is_repaired });
        Ok(is_repaired)
    }

    fn report_unrepairable(&mut self, problem: String, remedy: String) {
        self.report.findings.push(Finding { problem, remedy, is_repaired: false });
    }
}

/// Returns a new path in the quarantine folder for `path`, named after its place in the data
/// folder.
fn quarantine_path(layout: &Layout, path: &Path) -> io::Result<PathBuf> {
    let folder = layout.root().join(QUARANTINE_FOLDER);
    fs::create_dir_all(&folder)?;
    let name = path.strip_prefix(layout.root()).unwrap_or(path).to_string_lossy().replace('/', "-");
    Ok(folder.join(format!("{}-{name}", xerj_proto::epoch_millis())))
}

/// Moves a file or a folder into the quarantine folder, if it exists, and returns its new path.
fn quarantine(layout: &Layout, path: &Path) -> io::Result<PathBuf> {
    let destination = quarantine_path(layout, path)?;
    if path.exists() {
        fs::rename(path, &destination)?;
    }
    Ok(destination)
}
