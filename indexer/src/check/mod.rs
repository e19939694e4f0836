//! Verifies every checksum in a data folder, and repairs what it can.
//!
//! [`run`] looks at the `catalogue` first, since that says which `indices` there are, and gives a
//! [`Report`] with a [`Finding`] for each damaged thing.

mod catalogue;
mod indices;

use std::fs::{
    File, {self},
};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xerj_format::layout::Layout;
use xerj_proto::DATA_FOLDER_MARKER;

use crate::data_folder::INDEXER_LOCK;

/// The folder in which a repair keeps what it has given up.
const SET_ASIDE: &str = "damaged";

/// How much a check may change. Each mode does all that the ones before it do.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Mode {
    /// It changes nothing, and the node may be running.
    Verify,
    /// It rebuilds what can be rebuilt without loss.
    Repair,
    /// It also gives up what is lost, so that the rest can be used.
    AcceptLoss,
}

/// The outcome of a check.
#[derive(Debug, Default)]
pub struct Report {
    /// How many indices were verified.
    pub indices: usize,
    /// The size of their intact segment files.
    pub bytes: u64,
    /// What was damaged.
    pub findings: Vec<Finding>,
}

/// One damaged thing.
#[derive(Debug)]
pub struct Finding {
    /// What is damaged, and how.
    pub problem: String,
    /// What was done about it, or else what the user can do.
    pub remedy: String,
    /// Whether it was repaired.
    pub is_repaired: bool,
}

struct Checker {
    layout: Layout,
    mode: Mode,
    report: Report,
}

/// Checks the data folder at `path`.
pub fn run(path: &Path, mode: Mode) -> Result<Report> {
    let shown = path.display();
    ensure!(
        path.join(DATA_FOLDER_MARKER).exists(),
        "{shown} is not the data folder of a node; name one with --data-dir, or give --personal"
    );
    let layout = Layout::new(path);
    layout.check_version()?;
    let mut _lock = None;
    if mode > Mode::Verify {
        let lock = File::create(path.join(INDEXER_LOCK))
            .with_context(|| format!("cannot write in {shown}"))?;
        ensure!(
            lock.try_lock().is_ok(),
            "a node is running on {shown}; stop it, and repair again (`xerj stop` stops the personal node)"
        );
        _lock = Some(lock);
    }
    let mut checker = Checker { layout, mode, report: Report::default() };
    if let Some(listing) = checker.check_catalogue()?
        && checker.layout.read_node_id()?.is_none()
    {
        checker.check_indices(&listing)?;
    }
    Ok(checker.report)
}

impl Checker {
    /// Runs `repair` if the mode is at least `needed`, and returns whether it did. `effect` says
    /// what it does, in the present tense.
    fn resolve(
        &mut self,
        problem: String,
        needed: Mode,
        effect: &str,
        repair: impl FnOnce(&Layout) -> Result<()>,
    ) -> Result<bool> {
        let is_repaired = self.mode >= needed;
        if is_repaired {
            repair(&self.layout).with_context(|| format!("{problem}, and the repair failed"))?;
        }
        let remedy = match needed {
            _ if is_repaired => format!("the repair {effect}"),
            Mode::Verify | Mode::Repair => format!("`xerj check --repair` {effect}"),
            Mode::AcceptLoss => format!(
                "restore the data folder from a backup; failing that, `xerj check --repair \
                 --accept-data-loss` {effect}"
            ),
        };
        self.report.findings.push(Finding { problem, remedy, is_repaired });
        Ok(is_repaired)
    }

    fn give_up(&mut self, problem: String, remedy: String) {
        self.report.findings.push(Finding { problem, remedy, is_repaired: false });
    }
}

/// A new place for something that a repair gives up, named after its path in the data folder.
fn place_to_set_aside(layout: &Layout, path: &Path) -> io::Result<PathBuf> {
    let folder = layout.root().join(SET_ASIDE);
    fs::create_dir_all(&folder)?;
    let name = path.strip_prefix(layout.root()).unwrap_or(path).to_string_lossy().replace('/', "-");
    Ok(folder.join(format!("{}-{name}", xerj_proto::epoch_millis())))
}

/// Moves a file or a folder out of the node's way, if it exists, and returns its new place.
fn set_aside(layout: &Layout, path: &Path) -> io::Result<PathBuf> {
    let place = place_to_set_aside(layout, path)?;
    if path.exists() {
        fs::rename(path, &place)?;
    }
    Ok(place)
}
