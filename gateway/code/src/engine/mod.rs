//! The engine that reads the indexer's tantivy files itself.

mod files;
mod meaning;
mod passages;
mod vocabulary;

use std::collections::HashMap;
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use xerj_elastic::reader::Reader;
use xerj_embedders::client::Embedder;
use xerj_format::datasets::TableRecord;
use xerj_format::layout::Layout;
use xerj_format::lookup::{
    Candidates, Engine, FileEntry, FileKey, Filter, Index, NameCounts, NearPassage, PassageCounts,
    PassageQuery, Result, Selector,
};
use xerj_format::schema::{Kind, sort_key};
use xerj_format::{FileRecord, NoteRecord, Snapshot};
use xerj_proto::fault::check_cancelled;
use xerj_proto::{Folder, NoteKind, Stamp};

use self::meaning::Questions;

/// tantivy, on the node's own data folder.
pub struct Embedded {
    layout: Layout,
    questions: Arc<Questions>,
}

impl Embedded {
    /// On the data folder that `layout` names.
    pub fn new(layout: Layout, embedder: Embedder) -> Self {
        Self { layout, questions: Arc::new(Questions::new(embedder)) }
    }
}

impl Engine for Embedded {
    fn open(&self, folder: &Folder) -> Result<Arc<dyn Index>> {
        let snapshot = Snapshot::open(&self.layout.index(folder.index_id))?;
        let questions = Arc::clone(&self.questions);
        Ok(Arc::new(EmbeddedIndex { snapshot: snapshot.into(), questions }))
    }
}

struct EmbeddedIndex {
    snapshot: Arc<Snapshot>,
    questions: Arc<Questions>,
}

impl EmbeddedIndex {
    fn first_entry(&self, scope: &str) -> Result<Option<(String, Stamp)>> {
        let mut first = None;
        self.snapshot.visit_entries(scope, |key, stamp| {
            first = Some((key, stamp));
            ControlFlow::Break(())
        })?;
        Ok(first)
    }
}

impl Index for EmbeddedIndex {
    fn snapshot(&self) -> Arc<Snapshot> {
        Arc::clone(&self.snapshot)
    }

    fn tables(&self) -> Result<Vec<TableRecord>> {
        Ok(self.snapshot.tables()?)
    }

    fn passage_counts(&self, terms: &[&str]) -> Result<PassageCounts> {
        passages::counts(self.snapshot.searcher(), terms)
    }

    fn passages(&self, query: &PassageQuery<'_>, filter: &Filter) -> Result<Candidates> {
        check_cancelled()?;
        passages::candidates(self.snapshot.searcher(), query, filter)
    }

    fn near_passages(
        &self,
        question: &str,
        count: usize,
        filter: &Filter,
    ) -> std::result::Result<Vec<NearPassage>, String> {
        self.questions.near_passages(
            (&Reader::of_files("", self.snapshot()), self.snapshot.searcher()),
            question,
            count,
            filter,
        )
    }

    fn files(&self, selector: Selector<'_>, filter: &Filter) -> Result<Vec<FileEntry>> {
        check_cancelled()?;
        files::select(self.snapshot.searcher(), selector, filter)
    }

    fn holds(&self, scope: &str) -> Result<bool> {
        Ok(self.first_entry(scope)?.is_some())
    }

    fn stamp(&self, path: &str) -> Result<Option<Stamp>> {
        Ok(self
            .first_entry(path)?
            .filter(|(key, _)| *key == sort_key(path))
            .map(|(_, stamp)| stamp))
    }

    fn close_names(&self, name: &str) -> Result<Vec<String>> {
        vocabulary::close_names(self.snapshot.searcher(), name)
    }

    fn name_counts(&self, names: &[&str]) -> Result<Vec<NameCounts>> {
        names.iter().map(|name| vocabulary::name_counts(self.snapshot.searcher(), name)).collect()
    }

    fn import_counts(&self) -> Result<HashMap<String, u64>> {
        vocabulary::import_counts(self.snapshot.searcher())
    }

    fn languages(&self) -> Result<Vec<String>> {
        vocabulary::languages(self.snapshot.searcher())
    }

    fn file(&self, key: FileKey) -> Result<FileRecord> {
        check_cancelled()?;
        Ok(self.snapshot.file(key.into())?)
    }

    fn retired_files(&self, term: Option<&str>) -> Result<Vec<FileKey>> {
        Ok(self.snapshot.retired(term)?.into_iter().map(FileKey::from).collect())
    }

    fn note(&self, path: &str) -> Result<Option<xerj_proto::Note>> {
        Ok(self.snapshot.note(path)?.map(|record| record.note))
    }

    fn notes(&self, page: Range<usize>) -> Result<(Vec<NoteRecord>, u64)> {
        let kinds = [
            NoteKind::Junk,
            NoteKind::TextOnly,
            NoteKind::Remark,
            NoteKind::PrivateKey,
            NoteKind::Binary,
            NoteKind::SecretStore,
        ];
        let total = kinds
            .into_iter()
            .map(|kind| self.snapshot.count(Kind::Note(kind)))
            .sum::<xerj_format::Result<u64>>()?;
        Ok((self.snapshot.notes(None, page)?, total))
    }
}
