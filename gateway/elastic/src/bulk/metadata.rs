//! The parameters of a write, which come from its URL or from its action line in a bulk request.

use std::str::FromStr;

use serde::Deserialize;
use serde_json::value::RawValue;
use xerj_proto::fault::{Fault, FaultKind, Result};
use xerj_proto::write_operation::Condition;
use xerj_proto::{SeqNo, WriteKind};

use super::lenient::lenient;

/// The parameters of one write. Each field is the Elasticsearch parameter of the same name.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[expect(missing_docs)]
pub struct Metadata {
    #[serde(rename = "_index")]
    pub index: Option<String>,
    #[serde(rename = "_id", deserialize_with = "lenient")]
    pub id: Option<String>,
    #[serde(deserialize_with = "lenient")]
    pub op_type: Option<OpType>,
    #[serde(deserialize_with = "lenient")]
    pub version: Option<i64>,
    #[serde(deserialize_with = "lenient")]
    pub version_type: Option<VersionType>,
    #[serde(deserialize_with = "lenient")]
    pub if_seq_no: Option<u64>,
    #[serde(deserialize_with = "lenient")]
    pub if_primary_term: Option<u64>,
    /// This is validated but has no effect. An update is merged under its index's lock, so it never
    /// needs a retry.
    #[serde(deserialize_with = "lenient")]
    pub retry_on_conflict: Option<u32>,
    #[serde(deserialize_with = "lenient")]
    pub require_alias: Option<bool>,
    pub pipeline: Option<String>,
    #[serde(rename = "_source")]
    pub source: Option<Box<RawValue>>,
    /// This has no effect, because an index has only one shard.
    #[serde(rename = "routing", deserialize_with = "lenient")]
    pub _routing: Option<String>,
}

/// Whether a write may replace an existing document.
#[derive(Clone, Copy, PartialEq)]
pub enum OpType {
    /// The write may replace an existing document.
    Index,
    /// The write fails if the document exists.
    Create,
}

/// Who assigns a document's version numbers.
#[derive(Clone, Copy, PartialEq)]
pub enum VersionType {
    /// The index assigns them.
    Internal,
    /// The client assigns them, and each must be higher than the stored version.
    External,
    /// The client assigns them, and each must be at least the stored version.
    ExternalGte,
}

impl Metadata {
    /// Returns the concurrency condition of the write, and rejects contradictory parameters.
    pub(super) fn condition(&self, kind: WriteKind) -> Result<Option<Condition>> {
        let seq_no = match (self.if_seq_no, self.if_primary_term.filter(|term| *term > 0)) {
            (None, None) => None,
            (Some(seq_no), Some(primary_term)) => Some(SeqNo { seq_no, primary_term }),
            _ => {
                return Err(validation_error(
                    "give both [if_seq_no] and an [if_primary_term] above 0",
                ));
            }
        };
        let version = self.version.map(u64::try_from);
        let external = match (self.version_type.unwrap_or(VersionType::Internal), version) {
            (VersionType::Internal, None) => None,
            (VersionType::Internal, Some(_)) => {
                return Err(validation_error(
                    "[version] needs an external [version_type]; to guard against concurrent \
                     writes, use [if_seq_no] and [if_primary_term]",
                ));
            }
            (VersionType::External, Some(Ok(version))) => Some(Condition::ExternalVersion(version)),
            (_, Some(Ok(version))) => Some(Condition::ExternalGteVersion(version)),
            _ => {
                return Err(validation_error(
                    "an external [version_type] needs a [version] of 0 or more",
                ));
            }
        };
        let contradiction = match (kind, seq_no.is_some(), external.is_some()) {
            (_, true, true) => "[if_seq_no] and [version] exclude each other; give one",
            (WriteKind::Create, true, _) | (WriteKind::Create, _, true) => {
                "a new document takes neither [version] nor [if_seq_no]; index it under an id"
            }
            (WriteKind::Update, _, true) => "an update takes no [version]; use [if_seq_no]",
            (WriteKind::Update, true, _)
                if self.retry_on_conflict.is_some_and(|retries| retries > 0) =>
            {
                "[if_seq_no] and [retry_on_conflict] exclude each other; give one"
            }
            _ => return Ok(seq_no.map(Condition::IfSeqNo).or(external)),
        };
        Err(validation_error(contradiction))
    }
}

/// Creates the error for parameters that are missing or contradict each other.
pub fn validation_error(reason: impl Into<String>) -> Fault {
    Fault::new(FaultKind::VALIDATION, reason)
}

impl FromStr for OpType {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        match &*text.to_ascii_lowercase() {
            "index" => Ok(Self::Index),
            "create" => Ok(Self::Create),
            _ => Err("use index or create"),
        }
    }
}

impl FromStr for VersionType {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        match text {
            "internal" => Ok(Self::Internal),
            "external" | "external_gt" => Ok(Self::External),
            "external_gte" => Ok(Self::ExternalGte),
            _ => Err("use internal, external or external_gte"),
        }
    }
}
