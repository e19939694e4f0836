//! Stores the links that callers make as documents in a hidden mapped index, one for each brain.

use serde::{Deserialize, Serialize};
use serde_json::json;
use xerj_api::{Edge, Evidence};
use xerj_format::mapped::DocumentRecord;
use xxhash_rust::xxh3::xxh3_64;

use crate::backend::DocumentReader;
use crate::catalogue::MappedIndexHandle;
use crate::error::{ApiError, Result};

/// The prefix of a links index's name. The brain's name follows it.
pub(crate) const LINKS_PREFIX: &str = ".xerj-links-";

pub(crate) fn links_index(brain: &str) -> String {
    format!("{LINKS_PREFIX}{brain}")
}

/// Returns the `mappings` of a links index, as JSON.
pub(super) fn mapping() -> String {
    let keyword = json!({"type": "keyword"});
    let date = json!({"type": "date"});
    let properties = json!({
        "src": keyword, "dst": keyword, "type": keyword, "derived": {"type": "boolean"},
        "valid_at": date, "invalid_at": date,
    });
    json!({"dynamic": false, "properties": properties}).to_string()
}

/// Computes a link's id. The id starts with [`id_prefix`] of the source node, so that a derived
/// link can be found without resolving the links of every file.
pub(super) fn edge_id(src: &str, kind: &str, dst: &str, valid_at: i64) -> String {
    let key = format!("{}:{src}{}:{kind}{}:{dst}{valid_at}", src.len(), kind.len(), dst.len());
    format!("{}{:016x}", id_prefix(src), xxh3_64(key.as_bytes()))
}

pub(super) const ID_PREFIX_BYTES: usize = 8;

/// Returns the prefix shared by the ids of all links that start at `src`.
pub(super) fn id_prefix(src: &str) -> String {
    format!("{:0ID_PREFIX_BYTES$x}", xxh3_64(src.as_bytes()) >> 32)
}

/// The source of a link's document. The document's `_id` is the link's id.
#[derive(Clone, Default, Deserialize, PartialEq, Serialize)]
pub(super) struct StoredLink {
    pub(super) src: String,
    pub(super) dst: String,
    #[serde(rename = "type")]
    pub(super) kind: String,
    pub(super) valid_at: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) invalid_at: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) weight: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) confidence: Option<f64>,
    /// The pieces of evidence, in the order in which they were given.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) evidence: Vec<Evidence>,
    /// Whether this document is an amendment to the derived link with the same id, rather than a
    /// link of its own.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) derived: bool,
}

impl StoredLink {
    /// Returns an amendment for a derived link that does not change the link yet.
    pub(super) fn amendment_for(edge: &Edge) -> Self {
        Self {
            src: edge.src.clone(),
            dst: edge.dst.clone(),
            kind: edge.kind.clone(),
            valid_at: edge.valid_at,
            evidence: edge.more_evidence.clone(),
            derived: true,
            ..Self::default()
        }
    }

    pub(super) fn into_edge(self, edge_id: String) -> Edge {
        let mut evidence = self.evidence.into_iter();
        Edge {
            edge_id,
            src: self.src,
            dst: self.dst,
            kind: self.kind,
            valid_at: self.valid_at,
            invalid_at: self.invalid_at,
            weight: self.weight.unwrap_or(1.0),
            confidence: self.confidence.unwrap_or(1.0),
            evidence: evidence.next(),
            more_evidence: evidence.collect(),
            derived: false,
        }
    }

    /// Applies this amendment to a derived link.
    pub(super) fn amend(&self, edge: &mut Edge) {
        // If the link was indexed after its retirement, it ends as it starts and is never live.
        let retired_at = self.invalid_at.map(|time| time.max(edge.valid_at));
        edge.invalid_at = edge.invalid_at.into_iter().chain(retired_at).min();
        edge.weight = self.weight.unwrap_or(edge.weight);
        edge.confidence = self.confidence.unwrap_or(edge.confidence);
        edge.more_evidence.clone_from(&self.evidence);
    }
}

/// A stored link with its document's id and sequence number.
pub(super) struct LinkDocument {
    pub(super) id: String,
    pub(super) seq_no: u64,
    pub(super) link: StoredLink,
}

/// Reads one commit of a links index. Its methods block.
pub(super) struct LinkStore {
    name: String,
    documents: Box<dyn DocumentReader>,
}

impl LinkStore {
    pub(super) fn open(index: &MappedIndexHandle) -> Result<Self> {
        Ok(Self { name: index.entry.name.clone(), documents: index.documents()? })
    }

    pub(super) fn get(&self, edge_id: &str) -> Result<Option<LinkDocument>> {
        match self.documents.find(edge_id)? {
            Some(xerj_elastic::reader::StoredDocument::Document(record)) => {
                self.read(record).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// Returns the documents in which `field`, a field of [`mapping`], has the value `text`.
    pub(super) fn with_term(&self, field: &str, text: &str) -> Result<Vec<LinkDocument>> {
        let mut all = Vec::new();
        self.documents.visit(Some((field, text)), usize::MAX, &mut |record| {
            all.push(self.read(record)?);
            Ok(())
        })?;
        Ok(all)
    }

    pub(super) fn visit(&self, mut visit: impl FnMut(LinkDocument)) -> Result<()> {
        self.documents.visit(None, usize::MAX, &mut |record| self.read(record).map(&mut visit))
    }

    fn read(
        &self,
        DocumentRecord { id, seq_no, source, .. }: DocumentRecord,
    ) -> Result<LinkDocument> {
        match serde_json::from_str(&source) {
            Ok(link) => Ok(LinkDocument { id, seq_no, link }),
            Err(error) => Err(ApiError::illegal_argument(format!(
                "the document [{id}] of [{name}] is not a link ({error}); remove it with \
                 `DELETE /{name}/_doc/{id}?refresh`",
                name = self.name
            ))),
        }
    }
}
