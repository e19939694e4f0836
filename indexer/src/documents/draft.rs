//! Decides the outcomes of write operations: their conditions, versions and merges.
//!
//! A draft does not modify the index, so it is simply dropped if the journal write fails.

use std::collections::HashMap;
use std::mem;
use std::sync::Arc;
use std::time::Duration;

use xerj_format::documents::Operation;
use xerj_format::embedding_keys::DenseVector;
use xerj_format::mapped::{self, AnalysedSource, DocumentRecord};
use xerj_mapping::Mapping;
use xerj_proto::fault::{Fault, FaultKind, Result};
use xerj_proto::write_operation::Condition;
use xerj_proto::{PRIMARY_TERM, SeqNo, WriteKind, WriteOperation, WriteOutcome, WriteResult};

use super::merge::merge;
use super::record::DocumentChange;
use super::view::{DocumentState, RealtimeView};

pub(super) struct WriteDraft<'a> {
    view: &'a RealtimeView,
    gc_deletes: Duration,
    pub(super) mapping: Arc<Mapping>,
    pub(super) next_seq_no: u64,
    pub(super) changes: Vec<DocumentChange>,
    /// The memory that the changes take.
    pub(super) bytes: usize,
    /// The tantivy operations that apply the changes.
    pub(super) operations: Vec<Operation>,
    pub(super) vectors: Vec<DenseVector>,
    /// For each id, the position of its last change in `changes`.
    latest: HashMap<String, usize>,
}

impl<'a> WriteDraft<'a> {
    pub(super) fn new(
        view: &'a RealtimeView,
        gc_deletes: Duration,
        mapping: Arc<Mapping>,
        next_seq_no: u64,
    ) -> Self {
        Self {
            view,
            gc_deletes,
            mapping,
            next_seq_no,
            changes: Vec::new(),
            bytes: 0,
            operations: Vec::new(),
            vectors: Vec::new(),
            latest: HashMap::new(),
        }
    }

    /// Decides the outcome of one operation, and records its change. `analysed` is the analysis of
    /// the operation's source, if that was done in advance.
    pub(super) fn decide(
        &mut self,
        mut operation: WriteOperation,
        analysed: Option<AnalysedSource>,
    ) -> Result<WriteOutcome> {
        let current =
            if operation.is_new_id { DocumentState::Absent } else { self.find(&operation.id)? };
        let source = mem::take(&mut operation.source);
        match operation.kind() {
            WriteKind::Index | WriteKind::Create => self.put(operation, &current, source, analysed),
            WriteKind::Update => self.update(operation, &current, &source),
            WriteKind::Delete => {
                let version = next_version(&operation, &current)?;
                Ok(self.change(operation.id, version, &current, None))
            }
        }
    }

    fn put(
        &mut self,
        operation: WriteOperation,
        current: &DocumentState,
        source: String,
        analysed: Option<AnalysedSource>,
    ) -> Result<WriteOutcome> {
        // As in Elasticsearch, the source is validated and extends the mapping before the condition
        // is checked.
        let analysed = match analysed {
            Some(analysed) => analysed,
            None => self.analyse(&source)?,
        };
        let version = next_version(&operation, current)?;
        Ok(self.change(operation.id, version, current, Some((source, analysed))))
    }

    fn update(
        &mut self,
        mut operation: WriteOperation,
        current: &DocumentState,
        patch: &str,
    ) -> Result<WriteOutcome> {
        let options = operation.update.take().unwrap_or_default();
        let source = match current {
            DocumentState::Live(document) => {
                next_version(&operation, current)?;
                let merged = merge(&document.source, patch)?;
                if options.detect_noop && !merged.is_changed {
                    let source = options.return_source.then(|| document.source.clone());
                    return Ok(WriteOutcome { source, ..outcome(WriteResult::Noop, document) });
                }
                merged.source
            }
            _ => options.upsert.ok_or_else(|| {
                let remedy = "index it first, or give `upsert` or `doc_as_upsert`";
                let reason = format!("[{}]: document missing; {remedy}", operation.id);
                Fault::new(FaultKind::DOCUMENT_MISSING, reason)
            })?,
        };
        let returned = options.return_source.then(|| source.clone());
        Ok(WriteOutcome { source: returned, ..self.put(operation, current, source, None)? })
    }

    fn analyse(&mut self, source: &str) -> Result<AnalysedSource> {
        let (analysed, extended_mapping) = AnalysedSource::new(&self.mapping, source)?;
        if let Some(extended_mapping) = extended_mapping {
            self.mapping = Arc::new(extended_mapping);
        }
        Ok(analysed)
    }

    fn find(&self, id: &str) -> Result<DocumentState> {
        Ok(match self.latest.get(id).map(|position| &self.changes[*position]) {
            Some(DocumentChange { document, is_deletion: true }) => {
                DocumentState::Deleted { version: document.version }
            }
            Some(change) => DocumentState::Live(Arc::new(change.document.clone())),
            None => self.view.find(id, self.gc_deletes)?,
        })
    }

    /// Records a change to a document, which is a deletion if `new` is `None`.
    fn change(
        &mut self,
        id: String,
        version: u64,
        current: &DocumentState,
        new: Option<(String, AnalysedSource)>,
    ) -> WriteOutcome {
        let was_live = matches!(current, DocumentState::Live(_));
        let (source, mut analysed) = new.unzip();
        self.vectors.extend(analysed.iter_mut().flat_map(AnalysedSource::take_dense_vectors));
        let is_deletion = source.is_none();
        let source = source.unwrap_or_default();
        let document = DocumentRecord { id, version, seq_no: self.next_seq_no, source };
        self.next_seq_no += 1;
        self.operations.extend(was_live.then(|| mapped::deletion(&document.id)));
        self.operations.extend(analysed.map(|analysed| analysed.into_operation(&document)));
        let result = match (is_deletion, was_live) {
            (false, false) => WriteResult::Created,
            (false, true) => WriteResult::Updated,
            (true, false) => WriteResult::NotFound,
            (true, true) => WriteResult::Deleted,
        };
        let outcome = outcome(result, &document);
        self.latest.insert(document.id.clone(), self.changes.len());
        let change = DocumentChange { document, is_deletion };
        self.bytes += change.bytes();
        self.changes.push(change);
        outcome
    }
}

fn outcome(result: WriteResult, document: &DocumentRecord) -> WriteOutcome {
    let DocumentRecord { version, seq_no, .. } = *document;
    WriteOutcome { result: result.into(), version, seq_no, ..WriteOutcome::default() }
}

/// Returns the version that the operation gives to its document, or a conflict if its condition
/// fails.
fn next_version(operation: &WriteOperation, current: &DocumentState) -> Result<u64> {
    let conflict = |cause: String| {
        let reason = format!("[{}]: version conflict, {cause}", operation.id);
        Err(Fault::new(FaultKind::VERSION_CONFLICT, reason))
    };
    let (version, seq_no) = match current {
        DocumentState::Absent => (None, None),
        DocumentState::Deleted { version } => (Some(*version), None),
        DocumentState::Live(document) => (Some(document.version), Some(document.seq_no)),
    };
    let known = version.unwrap_or_default();
    match operation.condition {
        None if operation.kind() == WriteKind::Create && seq_no.is_some() => conflict(format!(
            "document already exists at version [{known}]; index it to replace it"
        )),
        Some(Condition::IfSeqNo(SeqNo { seq_no: wanted, primary_term }))
            if (Some(wanted), primary_term) != (seq_no, PRIMARY_TERM) =>
        {
            let found = seq_no.map_or("there is no document".into(), |seq_no| {
                format!("the document has [{seq_no}] and [{PRIMARY_TERM}]")
            });
            conflict(format!(
                "the write requires seq_no [{wanted}] and primary term [{primary_term}], and \
                 {found}; get it again"
            ))
        }
        None | Some(Condition::IfSeqNo(_)) => Ok(known + 1),
        Some(Condition::ExternalVersion(given)) if version < Some(given) => Ok(given),
        Some(Condition::ExternalGteVersion(given)) if version <= Some(given) => Ok(given),
        Some(Condition::ExternalVersion(given) | Condition::ExternalGteVersion(given)) => conflict(
            format!("the id has version [{known}] and the write has [{given}]; give a higher one"),
        ),
    }
}
