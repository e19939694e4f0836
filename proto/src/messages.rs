//! The messages that are generated from `protos/`, and their helper methods.

pub use self::generated::*;
use crate::fault::Fault;

#[allow(missing_docs, clippy::all)]
mod generated {
    include!(concat!(env!("OUT_DIR"), "/xerj.rs"));
}

impl StageKind {
    /// All stages, in the order in which work flows through them.
    pub const ALL: [Self; 4] = [Self::Walker, Self::Extractor, Self::Indexer, Self::Gateway];

    /// Returns the name of the stage in routes, logs and the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Walker => "walker",
            Self::Extractor => "extractor",
            Self::Indexer => "indexer",
            Self::Gateway => "gateway",
        }
    }

    /// Returns the stage with the given [`name`](Self::name).
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }
}

impl Catalogue {
    /// Returns the folder with this prefix.
    pub fn folder(&self, prefix: &str) -> Option<&Folder> {
        self.folders.iter().find(|folder| folder.prefix == prefix)
    }
}

impl VectorProgress {
    /// Returns whether embedding has finished or failed for `generation` or a later one. Rejected
    /// texts count as finished.
    pub fn is_finished_for(&self, generation: u64) -> bool {
        self.generation >= generation
            && (self.done + self.refused == self.total || !self.error.is_empty())
    }
}

impl Folder {
    /// Returns whether the folder's texts are embedded.
    pub fn wants_vectors(&self) -> bool {
        !self.options.as_ref().is_some_and(|options| options.no_semantic)
    }

    /// Returns whether embedding has finished without an error for the folder's last commit.
    pub fn has_all_vectors(&self) -> bool {
        let mut progress = self.vectors.iter();
        progress.any(|vectors| vectors.is_finished_for(self.generation) && vectors.error.is_empty())
    }

    /// Returns the index id and epoch that work for this folder must currently name.
    pub fn target(&self) -> Target {
        Target { index_id: self.index_id, epoch: self.epoch }
    }

    /// Returns the state of the folder's latest run.
    pub fn run_state(&self) -> RunState {
        self.run.as_ref().map_or(RunState::Completed, Run::state)
    }

    /// Returns whether a run is filling a new index because the previous one was damaged.
    pub fn is_rebuilding(&self) -> bool {
        self.run_state() == RunState::Running && self.run.as_ref().is_some_and(|run| run.rebuilds)
    }

    /// Returns the id of the index from which the run in progress may take unchanged files.
    pub fn donor_index_id(&self) -> Option<u64> {
        let run = self.run.as_ref().filter(|run| run.state() == RunState::Running)?;
        Some(run.donor_index_id).filter(|id| *id != 0)
    }

    /// Returns whether the node watches the folder for changes.
    pub fn is_watched(&self) -> bool {
        self.options.as_ref().is_some_and(|options| options.watch)
    }

    /// Returns the name of the brain (the link graph) that the folder's links belong to, or `None`
    /// if the folder is indexed with `no_graph`.
    pub fn brain(&self) -> Option<&str> {
        match &self.options {
            Some(options) if options.no_graph => None,
            Some(options) if !options.brain.is_empty() => Some(&options.brain),
            _ => Some(&self.prefix),
        }
    }

    /// Returns the name of the index in which each file is a document.
    pub fn docs_index(&self) -> String {
        format!("{}-docs", self.prefix)
    }

    /// Returns the folder's datasets, largest first, each with the name of its index.
    pub fn dataset_indices(&self) -> impl Iterator<Item = (String, &Dataset)> {
        let datasets = self.totals.iter().flat_map(|totals| &totals.datasets);
        datasets.map(|dataset| (self.dataset_index(dataset), dataset))
    }

    /// Returns the name of the index of one of the folder's datasets.
    pub fn dataset_index(&self, dataset: &Dataset) -> String {
        format!("{}-{}", self.prefix, dataset.name)
    }

    /// Returns whether `index` is the folder's `-docs` index or the index of one of its datasets.
    pub fn has_index(&self, index: &str) -> bool {
        let name = index.strip_prefix(&self.prefix).and_then(|rest| rest.strip_prefix('-'));
        let mut datasets = self.totals.iter().flat_map(|totals| &totals.datasets);
        name.is_some_and(|name| name == "docs" || datasets.any(|dataset| dataset.name == name))
    }
}

impl Stamp {
    /// Creates the stamp of a file whose content has not been read.
    pub fn of_stat(stat: u64) -> Self {
        Self { stat, ..Self::default() }
    }
}

impl FileChange {
    /// Creates a change that deletes everything that the index holds for `path`.
    pub fn removal(path: String) -> Self {
        Self { path, clear: true, ..Self::default() }
    }

    /// Creates a change that replaces everything that the index holds for `path` with a note on why
    /// the file was skipped.
    pub fn skipped(path: String, kind: FileNoteKind, reason: String, stamp: Stamp) -> Self {
        let note = Some(FileNote { kind: kind.into(), reason });
        Self { note, stamp: Some(stamp), ..Self::removal(path) }
    }
}

impl WriteOperation {
    /// Returns whether this operation creates its index if that is missing. A deletion only does so
    /// with an external version, because it then leaves a tombstone that later writes are checked
    /// against.
    pub fn creates_its_index(&self) -> bool {
        let has_version =
            !matches!(self.condition, None | Some(write_operation::Condition::IfSeqNo(_)));
        !self.require_alias && (self.kind() != WriteKind::Delete || has_version)
    }
}

impl From<Fault> for Refusal {
    fn from(Fault { kind, reason }: Fault) -> Self {
        Self { kind: kind.name.into(), status: kind.status.into(), reason }
    }
}

impl Symbol {
    /// Returns the symbol's name prefixed with its container, such as `Reader.open`.
    pub fn qualified_name(&self) -> String {
        if self.container.is_empty() {
            return self.name.clone();
        }
        format!("{}.{}", self.container, self.name)
    }
}

impl Place {
    /// Returns whether both places are on the same page, slide, cell or sheet.
    pub fn is_on_same_page(&self, other: &Self) -> bool {
        (self.page, self.slide, self.cell) == (other.page, other.slide, other.cell)
            && (&self.part, &self.sheet) == (&other.part, &other.sheet)
    }

    /// Returns the place of a later line that this place covers.
    pub fn at(&self, line: u32) -> Self {
        let row_offset = if self.row == 0 { 0 } else { line.saturating_sub(self.line) };
        Self { line, row: self.row.saturating_add(row_offset.into()), ..self.clone() }
    }
}
