//! The messages that are generated from `protos/`, and what can be asked of them.

pub use self::generated::*;
use crate::fault::Fault;

#[allow(missing_docs, clippy::all)]
mod generated {
    include!(concat!(env!("OUT_DIR"), "/xerj.rs"));
}

impl StageKind {
    /// In the order that work flows.
    pub const ALL: [Self; 4] = [Self::Walker, Self::Extractor, Self::Indexer, Self::Gateway];

    /// As routes, logs and the command line spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Walker => "walker",
            Self::Extractor => "extractor",
            Self::Indexer => "indexer",
            Self::Gateway => "gateway",
        }
    }

    /// The inverse of [`Self::name`].
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }
}

impl Catalogue {
    /// The folder that has this prefix.
    pub fn folder(&self, prefix: &str) -> Option<&Folder> {
        self.folders.iter().find(|folder| folder.prefix == prefix)
    }
}

impl VectorProgress {
    /// Whether the vectors of this generation, or of a later one, are made, refused or failed.
    pub fn has_settled(&self, generation: u64) -> bool {
        self.generation >= generation
            && (self.done + self.refused == self.total || !self.error.is_empty())
    }
}

impl Folder {
    /// Whether its texts are embedded.
    pub fn wants_vectors(&self) -> bool {
        !self.options.as_ref().is_some_and(|options| options.no_semantic)
    }

    /// Whether every text of its last commit has a vector.
    pub fn has_all_vectors(&self) -> bool {
        let mut progress = self.vectors.iter();
        progress.any(|vectors| vectors.has_settled(self.generation) && vectors.error.is_empty())
    }

    /// Where work for this folder is sent now.
    pub fn target(&self) -> Target {
        Target { index_id: self.index_id, epoch: self.epoch }
    }

    /// The state of its latest run.
    pub fn run_state(&self) -> RunState {
        self.run.as_ref().map_or(RunState::Completed, Run::state)
    }

    /// Whether a run is filling a new index, because the last one was damaged.
    pub fn is_rebuilding(&self) -> bool {
        self.run_state() == RunState::Running && self.run.as_ref().is_some_and(|run| run.rebuilds)
    }

    /// Whether the node follows its changes.
    pub fn is_watched(&self) -> bool {
        self.options.as_ref().is_some_and(|options| options.watch)
    }

    /// The brain that its links belong to, unless it was indexed without.
    pub fn brain(&self) -> Option<&str> {
        match &self.options {
            Some(options) if options.no_graph => None,
            Some(options) if !options.brain.is_empty() => Some(&options.brain),
            _ => Some(&self.prefix),
        }
    }

    /// The name of the index in which each file is a document.
    pub fn docs_index(&self) -> String {
        format!("{}-docs", self.prefix)
    }

    /// Its datasets, the largest first, each with the name of its index.
    pub fn dataset_indices(&self) -> impl Iterator<Item = (String, &Dataset)> {
        let datasets = self.totals.iter().flat_map(|totals| &totals.datasets);
        datasets.map(|dataset| (format!("{}-{}", self.prefix, dataset.name), dataset))
    }

    /// Whether `index` is that of its files or of one of its datasets.
    pub fn has_index(&self, index: &str) -> bool {
        index == self.docs_index() || self.dataset_indices().any(|(name, _)| name == index)
    }
}

impl FileChange {
    /// Drops all that the index holds for `path`.
    pub fn removal(path: String) -> Self {
        Self { path, clear: true, ..Self::default() }
    }

    /// Replaces all that the index holds for `path` with the reason why it holds nothing.
    pub fn skipped(path: String, kind: NoteKind, reason: String, stamp: Stamp) -> Self {
        let note = Some(Note { kind: kind.into(), reason });
        Self { note, stamp: Some(stamp), ..Self::removal(path) }
    }
}

impl WriteOperation {
    /// A deletion with an external version does, as it leaves a tombstone that later writes must meet.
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
    /// The name with its container, such as `Reader.open`.
    pub fn qualified_name(&self) -> String {
        if self.container.is_empty() {
            return self.name.clone();
        }
        format!("{}.{}", self.container, self.name)
    }
}

impl Place {
    /// Whether both are on one page, slide, cell or sheet.
    pub fn is_on_leaf_of(&self, other: &Self) -> bool {
        (self.page, self.slide, self.cell) == (other.page, other.slide, other.cell)
            && (&self.part, &self.sheet) == (&other.part, &other.sheet)
    }

    /// The place of one of its later lines.
    pub fn at(&self, line: u32) -> Self {
        let rows_on = if self.row == 0 { 0 } else { line.saturating_sub(self.line) };
        Self { line, row: self.row.saturating_add(rows_on.into()), ..self.clone() }
    }
}
