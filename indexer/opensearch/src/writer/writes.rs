//! Writes for the document API. xerj's mapping validates each source, and the cluster assigns
//! versions.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::json;
use xerj_indexer::backend::DocumentBackend;
use xerj_indexer::catalogue::not_an_alias;
use xerj_mapping::{FieldType, FieldValue, Mapping};
use xerj_proto::fault::{Fault, FaultKind, Result};
use xerj_proto::write_operation::Condition;
use xerj_proto::{
    CreateIndexRequest, MappedIndex, PRIMARY_TERM, Refusal, SeqNo, WriteKind, WriteOperation,
    WriteOutcome, WriteResult,
};

use super::ClusterBackend;
use crate::{BulkAction, BulkOutcome, FetchedDocument, RetryPolicy, names, unfold_seq_no};

/// The cluster retries a conflicting update, because a node without a cluster updates atomically
/// and so callers do not expect conflicts.
const UPDATE_ATTEMPTS: u32 = 10;

/// The index that an operation's index name or alias resolves to.
struct WriteTarget {
    entry: MappedIndex,
    mapping: Mapping,
    is_alias: bool,
}

impl ClusterBackend {
    /// Sends the valid operations in bulk, and returns one outcome for each operation.
    pub(super) fn write_all(&self, operations: Vec<WriteOperation>) -> Vec<WriteOutcome> {
        let by_name = operations.iter().into_group_map_by(|operation| &operation.index);
        let targets: BTreeMap<_, _> = by_name
            .into_iter()
            .map(|(name, operations)| (name, self.resolve_target(name, &operations)))
            .collect();
        let mut actions = Vec::new();
        let mut validations = Vec::new();
        for operation in &operations {
            let target = targets[&operation.index].as_ref().map_err(Fault::clone);
            validations.push(target.and_then(|target| {
                actions.push(self.action(operation, target)?);
                Ok(if target.is_alias { target.entry.name.clone() } else { String::new() })
            }));
        }

        let mut responses = self.cluster.bulk(&actions, RetryPolicy::Never).into_iter();
        let refused = |index, refusal: Refusal| WriteOutcome {
            index,
            refusal: Some(refusal),
            ..Default::default()
        };
        let outcome = |validation: Result<String>| match validation {
            Err(fault) => Some(refused(String::new(), fault.into())),
            Ok(index) => responses.next().map(|response| match response {
                Ok(item) => outcome_of(index, &item),
                Err(error) => refused(index, error.into()),
            }),
        };
        validations.into_iter().filter_map(outcome).collect()
    }

    /// Resolves the index for some operations, and creates it or extends its mapping as they
    /// require.
    fn resolve_target(&self, name: &str, operations: &[&WriteOperation]) -> Result<WriteTarget> {
        let is_taken = || self.catalogue.lock().is_taken(name);
        if operations.iter().any(|operation| operation.creates_its_index()) && !is_taken() {
            let created =
                self.create_index(CreateIndexRequest { name: name.into(), ..Default::default() });
            // A concurrent write may have created the index first.
            created.or_else(|fault| if is_taken() { Ok(()) } else { Err(fault) })?;
        }
        let find = || -> Result<WriteTarget> {
            let catalogue = self.catalogue.lock();
            let entry = catalogue.write_index(name)?.clone();
            let is_alias = catalogue.is_alias(name);
            drop(catalogue);
            Ok(WriteTarget { mapping: Mapping::decode(&entry.mapping)?, entry, is_alias })
        };
        let extend = |known: &Mapping| {
            let sources = operations.iter().flat_map(|operation| sources(operation));
            // A source that does not fit the mapping is skipped here, and rejected individually
            // later.
            let read = |mapping: Mapping, source| {
                mapping.read(source, &mut |_, _| {}).ok().flatten().unwrap_or(mapping)
            };
            sources.fold(known.clone(), read)
        };
        let target = find()?;
        if extend(&target.mapping) == target.mapping {
            return Ok(target);
        }
        self.change_mappings(&[target.entry.name], |mapping| Ok(extend(mapping)))?;
        find()
    }

    fn action(&self, operation: &WriteOperation, target: &WriteTarget) -> Result<BulkAction> {
        if operation.require_alias && !target.is_alias {
            return Err(not_an_alias(&operation.index));
        }
        let mut metadata = json!({
            "_index": names::alias(target.entry.index_id),
            "_id": operation.id,
        });
        match operation.condition {
            Some(Condition::IfSeqNo(SeqNo { seq_no, primary_term: PRIMARY_TERM })) => {
                let (seq_no, term) = unfold_seq_no(seq_no);
                metadata["if_seq_no"] = seq_no.into();
                metadata["if_primary_term"] = term.into();
            }
            Some(Condition::IfSeqNo(_)) => {
                let reason = format!(
                    "[{}]: version conflict, the primary term is [{PRIMARY_TERM}]; get it again",
                    operation.id
                );
                return Err(Fault::new(FaultKind::VERSION_CONFLICT, reason));
            }
            Some(Condition::ExternalVersion(version)) => {
                metadata["version"] = version.into();
                metadata["version_type"] = "external".into();
            }
            Some(Condition::ExternalGteVersion(version)) => {
                metadata["version"] = version.into();
                metadata["version_type"] = "external_gte".into();
            }
            None if operation.kind() == WriteKind::Update => {
                metadata["retry_on_conflict"] = UPDATE_ATTEMPTS.into()
            }
            None => {}
        }
        let sources: Vec<_> =
            sources(operation).map(|source| self.prepare_source(source, target)).try_collect()?;
        let source = sources.first().map(String::as_str);
        Ok(match operation.kind() {
            WriteKind::Delete => BulkAction::new(&json!({"delete": metadata}), None),
            WriteKind::Create if !operation.is_new_id => {
                BulkAction::new(&json!({"create": metadata}), source)
            }
            WriteKind::Create | WriteKind::Index => {
                BulkAction::new(&json!({"index": metadata}), source)
            }
            WriteKind::Update => {
                let options = operation.update.clone().unwrap_or_default();
                let upsert = sources
                    .get(1)
                    .map(|upsert| format!(r#","upsert":{upsert}"#))
                    .unwrap_or_default();
                let doc = source.unwrap_or("{}");
                let detect_noop = options.detect_noop;
                let return_source = options.return_source;
                let flags = format!(r#""detect_noop":{detect_noop},"_source":{return_source}"#);
                let body = format!(r#"{{"doc":{doc},{flags}{upsert}}}"#);
                BulkAction::new(&json!({"update": metadata}), Some(&body))
            }
        })
    }

    /// Validates a source against the mapping, and returns it with the embeddings of its texts
    /// added.
    fn prepare_source(&self, source: &str, target: &WriteTarget) -> Result<String> {
        let mut texts = BTreeMap::<String, String>::new();
        target.mapping.read(source, &mut |field, value| match (&field.kind, value) {
            (FieldType::Text(options), FieldValue::Text(text))
                if options.is_semantic && field.is_indexed =>
            {
                texts.entry(field.path.clone()).or_default().extend([text, "\n"]);
            }
            _ => {}
        })?;
        let mut source = source.to_owned();
        self.vectors.add_to(
            &mut source,
            texts.into_iter().collect(),
            &self.cluster,
            target.entry.index_id,
        )?;
        Ok(source)
    }
}

/// Returns an operation's document or partial update, followed by its upsert document if it has
/// one.
fn sources(operation: &WriteOperation) -> impl Iterator<Item = &str> {
    let upsert = operation.update.as_ref().and_then(|update| update.upsert.as_deref());
    (operation.kind() != WriteKind::Delete).then_some(&*operation.source).into_iter().chain(upsert)
}

fn outcome_of(index: String, item: &BulkOutcome) -> WriteOutcome {
    let result = match item.result.as_str() {
        "created" => WriteResult::Created,
        "deleted" => WriteResult::Deleted,
        "not_found" => WriteResult::NotFound,
        "noop" => WriteResult::Noop,
        _ => WriteResult::Updated,
    };
    let source = item.get.as_ref().and_then(FetchedDocument::user_source);
    WriteOutcome {
        index,
        refusal: None,
        result: result.into(),
        version: item.version,
        seq_no: item.seq_no(),
        source,
    }
}
