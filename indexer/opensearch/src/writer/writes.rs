//! The document API's writes. xerj's mapping judges each source, and the cluster decides versions.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::json;
use xerj_indexer::backend::MappedIndices;
use xerj_indexer::catalogue::not_an_alias;
use xerj_mapping::{FieldType, FieldValue, Mapping};
use xerj_proto::fault::{Fault, Kind, Result};
use xerj_proto::write_operation::Condition;
use xerj_proto::{
    CreateIndexRequest, MappedIndex, PRIMARY_TERM, Refusal, SeqNo, WriteKind, WriteOperation,
    WriteOutcome, WriteResult,
};

use super::Clustered;
use crate::{Action, Done, Got, Repeat, names, unfold_seq_no};

/// One node carries out an update in one step, so a caller expects no conflict.
const UPDATE_ATTEMPTS: u32 = 10;

struct Target {
    entry: MappedIndex,
    mapping: Mapping,
    is_alias: bool,
}

impl Clustered {
    pub(super) fn write_all(&self, operations: Vec<WriteOperation>) -> Vec<WriteOutcome> {
        let by_name = operations.iter().into_group_map_by(|operation| &operation.index);
        let targets: BTreeMap<_, _> =
            by_name.into_iter().map(|(name, own)| (name, self.target(name, &own))).collect();
        let (mut actions, mut verdicts) = (Vec::new(), Vec::new());
        for operation in &operations {
            let target = targets[&operation.index].as_ref().map_err(Fault::clone);
            verdicts.push(target.and_then(|target| {
                actions.push(self.action(operation, target)?);
                Ok(if target.is_alias { target.entry.name.clone() } else { String::new() })
            }));
        }

        let mut done = self.cluster.bulk(&actions, Repeat::Never).into_iter();
        let refused = |index, refusal: Refusal| WriteOutcome {
            index,
            refusal: Some(refusal),
            ..Default::default()
        };
        let outcome = |verdict: Result<String>| match verdict {
            Err(fault) => Some(refused(String::new(), fault.into())),
            Ok(index) => done.next().map(|done| match done {
                Ok(done) => outcome_of(index, &done),
                Err(error) => refused(index, error.into()),
            }),
        };
        verdicts.into_iter().filter_map(outcome).collect()
    }

    /// The index that takes some operations, made and grown as they need.
    fn target(&self, name: &str, operations: &[&WriteOperation]) -> Result<Target> {
        let is_taken = || self.catalogue.lock().is_taken(name);
        if operations.iter().any(|operation| operation.creates_its_index()) && !is_taken() {
            let created =
                self.create_index(CreateIndexRequest { name: name.into(), ..Default::default() });
            // Another write may have come first.
            created.or_else(|fault| if is_taken() { Ok(()) } else { Err(fault) })?;
        }
        let find = || -> Result<Target> {
            let catalogue = self.catalogue.lock();
            let (entry, is_alias) =
                (catalogue.write_index(name)?.clone(), catalogue.is_alias(name));
            drop(catalogue);
            Ok(Target { mapping: Mapping::decode(&entry.mapping)?, entry, is_alias })
        };
        let grow = |known: &Mapping| {
            let sources = operations.iter().flat_map(|operation| sources(operation));
            // A source that does not fit is refused later, on its own.
            let read = |mapping: Mapping, source| {
                mapping.read(source, &mut |_, _| {}).ok().flatten().unwrap_or(mapping)
            };
            sources.fold(known.clone(), read)
        };
        let target = find()?;
        if grow(&target.mapping) == target.mapping {
            return Ok(target);
        }
        self.change_mappings(&[target.entry.name], |mapping| Ok(grow(mapping)))?;
        find()
    }

    fn action(&self, operation: &WriteOperation, target: &Target) -> Result<Action> {
        if operation.require_alias && !target.is_alias {
            return Err(not_an_alias(&operation.index));
        }
        let mut head = json!({"_index": names::alias(target.entry.index_id), "_id": operation.id});
        match operation.condition {
            Some(Condition::IfSeqNo(SeqNo { seq_no, primary_term: PRIMARY_TERM })) => {
                let (seq_no, term) = unfold_seq_no(seq_no);
                (head["if_seq_no"], head["if_primary_term"]) = (seq_no.into(), term.into());
            }
            Some(Condition::IfSeqNo(_)) => {
                let reason = format!(
                    "[{}]: version conflict, the primary term is [{PRIMARY_TERM}]; get it again",
                    operation.id
                );
                return Err(Fault::new(Kind::VERSION_CONFLICT, reason));
            }
            Some(Condition::ExternalVersion(it)) => {
                (head["version"], head["version_type"]) = (it.into(), "external".into())
            }
            Some(Condition::ExternalGteVersion(it)) => {
                (head["version"], head["version_type"]) = (it.into(), "external_gte".into())
            }
            None if operation.kind() == WriteKind::Update => {
                head["retry_on_conflict"] = UPDATE_ATTEMPTS.into()
            }
            None => {}
        }
        let sources: Vec<_> =
            sources(operation).map(|it| self.checked(it, target)).try_collect()?;
        let source = sources.first().map(String::as_str);
        Ok(match operation.kind() {
            WriteKind::Delete => Action::new(&json!({"delete": head}), None),
            WriteKind::Create if !operation.is_new_id => {
                Action::new(&json!({"create": head}), source)
            }
            WriteKind::Create | WriteKind::Index => Action::new(&json!({"index": head}), source),
            WriteKind::Update => {
                let options = operation.update.clone().unwrap_or_default();
                let upsert =
                    sources.get(1).map(|it| format!(r#","upsert":{it}"#)).unwrap_or_default();
                let (doc, noop, shown) =
                    (source.unwrap_or("{}"), options.detect_noop, options.return_source);
                let body =
                    format!(r#"{{"doc":{doc},"detect_noop":{noop},"_source":{shown}{upsert}}}"#);
                Action::new(&json!({"update": head}), Some(&body))
            }
        })
    }

    /// A source that fits the mapping, with the vectors of its texts.
    fn checked(&self, source: &str, target: &Target) -> Result<String> {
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

/// Its document or its patch, and then what an update would insert.
fn sources(operation: &WriteOperation) -> impl Iterator<Item = &str> {
    let upsert = operation.update.as_ref().and_then(|update| update.upsert.as_deref());
    (operation.kind() != WriteKind::Delete).then_some(&*operation.source).into_iter().chain(upsert)
}

fn outcome_of(index: String, done: &Done) -> WriteOutcome {
    let result = match done.result.as_str() {
        "created" => WriteResult::Created,
        "deleted" => WriteResult::Deleted,
        "not_found" => WriteResult::NotFound,
        "noop" => WriteResult::Noop,
        _ => WriteResult::Updated,
    };
    let source = done.get.as_ref().and_then(Got::text);
    WriteOutcome {
        index,
        refusal: None,
        result: result.into(),
        version: done.version,
        seq_no: done.seq_no(),
        source,
    }
}
