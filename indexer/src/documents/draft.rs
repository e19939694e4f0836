//! Decides what operations do: their conditions, versions and merges. A draft changes nothing, so
//! one that the journal cannot take is simply dropped.

use std::collections::HashMap;
use std::mem;
use std::sync::Arc;
use std::time::Duration;

use xerj_format::documents::Operation;
use xerj_format::mapped::{
    Analysed, DocumentRecord, {self},
};
use xerj_format::meaning::DenseVector;
use xerj_mapping::Mapping;
use xerj_proto::fault::{Fault, Kind, Result};
use xerj_proto::write_operation::Condition;
use xerj_proto::{PRIMARY_TERM, SeqNo, WriteKind, WriteOperation, WriteOutcome, WriteResult};

use super::contents::{Contents, Current};
use super::merge::merge;
use super::record::Change;

pub(super) struct Draft<'a> {
    contents: &'a Contents,
    gc_deletes: Duration,
    pub(super) mapping: Arc<Mapping>,
    pub(super) next_seq_no: u64,
    pub(super) changes: Vec<Change>,
    /// What the changes take in memory.
    pub(super) bytes: usize,
    /// For the store.
    pub(super) operations: Vec<Operation>,
    pub(super) vectors: Vec<DenseVector>,
    /// By id, the place of its last change.
    latest: HashMap<String, usize>,
}

impl<'a> Draft<'a> {
    pub(super) fn new(
        contents: &'a Contents,
        gc_deletes: Duration,
        mapping: Arc<Mapping>,
        next_seq_no: u64,
    ) -> Self {
        let (changes, operations, vectors, latest) = Default::default();
        Self {
            contents,
            gc_deletes,
            mapping,
            next_seq_no,
            changes,
            bytes: 0,
            operations,
            vectors,
            latest,
        }
    }

    /// `analysed` is the operation's source, if that was read beforehand.
    pub(super) fn decide(
        &mut self,
        mut operation: WriteOperation,
        analysed: Option<Analysed>,
    ) -> Result<WriteOutcome> {
        let current = if operation.is_new_id { Current::Absent } else { self.find(&operation.id)? };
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
        current: &Current,
        source: String,
        analysed: Option<Analysed>,
    ) -> Result<WriteOutcome> {
        // As in Elasticsearch, a source is judged, and grows the mapping, before its condition is.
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
        current: &Current,
        patch: &str,
    ) -> Result<WriteOutcome> {
        let options = operation.update.take().unwrap_or_default();
        let source = match current {
            Current::Live(document) => {
                next_version(&operation, current)?;
                let merged = merge(&document.source, patch)?;
                if options.detect_noop && !merged.is_changed {
                    let source = options.return_source.then(|| document.source.clone());
                    return Ok(WriteOutcome { source, ..outcome(WriteResult::Noop, document) });
                }
                merged.source
            }
            _ => options.upsert.ok_or_else(|| {
                let cure = "index it first, or give `upsert` or `doc_as_upsert`";
                let reason = format!("[{}]: document missing; {cure}", operation.id);
                Fault::new(Kind::DOCUMENT_MISSING, reason)
            })?,
        };
        let returned = options.return_source.then(|| source.clone());
        Ok(WriteOutcome { source: returned, ..self.put(operation, current, source, None)? })
    }

    fn analyse(&mut self, source: &str) -> Result<Analysed> {
        let (analysed, grown) = Analysed::new(&self.mapping, source)?;
        if let Some(grown) = grown {
            self.mapping = Arc::new(grown);
        }
        Ok(analysed)
    }

    fn find(&self, id: &str) -> Result<Current> {
        Ok(match self.latest.get(id).map(|at| &self.changes[*at]) {
            Some(Change { document, is_deletion: true }) => {
                Current::Deleted { version: document.version }
            }
            Some(change) => Current::Live(Arc::new(change.document.clone())),
            None => self.contents.find(id, self.gc_deletes)?,
        })
    }

    /// Without a new source it is a deletion.
    fn change(
        &mut self,
        id: String,
        version: u64,
        current: &Current,
        new: Option<(String, Analysed)>,
    ) -> WriteOutcome {
        let was_live = matches!(current, Current::Live(_));
        let (source, mut analysed) = new.unzip();
        self.vectors.extend(analysed.iter_mut().flat_map(Analysed::take_dense_vectors));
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
        let change = Change { document, is_deletion };
        self.bytes += change.bytes();
        self.changes.push(change);
        outcome
    }
}

fn outcome(result: WriteResult, document: &DocumentRecord) -> WriteOutcome {
    let DocumentRecord { version, seq_no, .. } = *document;
    WriteOutcome { result: result.into(), version, seq_no, ..WriteOutcome::default() }
}

/// The version that the operation gives to its id, if its condition holds.
fn next_version(operation: &WriteOperation, current: &Current) -> Result<u64> {
    let conflict = |cause: String| {
        let reason = format!("[{}]: version conflict, {cause}", operation.id);
        Err(Fault::new(Kind::VERSION_CONFLICT, reason))
    };
    let (version, seq_no) = match current {
        Current::Absent => (None, None),
        Current::Deleted { version } => (Some(*version), None),
        Current::Live(document) => (Some(document.version), Some(document.seq_no)),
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
