//! The links that callers make, as the documents of a hidden mapped index.

use serde::{Deserialize, Serialize};
use serde_json::json;
use xerj_api::{Edge, Evidence};
use xerj_format::mapped::DocumentRecord;
use xxhash_rust::xxh3::xxh3_64;

use crate::backend::Documents;
use crate::catalogue::ListedIndex;
use crate::error::{ApiError, Result};

pub(crate) const LINKS_PREFIX: &str = ".xerj-links-";

pub(crate) fn links_index(brain: &str) -> String {
    format!("{LINKS_PREFIX}{brain}")
}

/// The JSON of the index's `mappings`.
pub(super) fn mapping() -> String {
    let (keyword, date) = (json!({"type": "keyword"}), json!({"type": "date"}));
    let properties = json!({
        "src": keyword, "dst": keyword, "type": keyword, "derived": {"type": "boolean"},
        "valid_at": date, "invalid_at": date,
    });
    json!({"dynamic": false, "properties": properties}).to_string()
}

/// It starts with [`id_start`], by which a derived link is found without resolving every file.
pub(super) fn edge_id(src: &str, kind: &str, dst: &str, valid_at: i64) -> String {
    let whole = format!("{}:{src}{}:{kind}{}:{dst}{valid_at}", src.len(), kind.len(), dst.len());
    format!("{}{:016x}", id_start(src), xxh3_64(whole.as_bytes()))
}

pub(super) const ID_START_BYTES: usize = 8;

pub(super) fn id_start(src: &str) -> String {
    format!("{:0ID_START_BYTES$x}", xxh3_64(src.as_bytes()) >> 32)
}

/// A document's source. Its `_id` is the link's.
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
    /// In the order in which it was given.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) evidence: Vec<Evidence>,
    /// It is no link of its own, but what callers have said of the derived link with its id.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) derived: bool,
}

impl StoredLink {
    /// One that says nothing new of a derived link.
    pub(super) fn about(edge: &Edge) -> Self {
        let (src, dst, kind) = (edge.src.clone(), edge.dst.clone(), edge.kind.clone());
        let (valid_at, evidence) = (edge.valid_at, edge.more_evidence.clone());
        Self { src, dst, kind, valid_at, evidence, derived: true, ..Self::default() }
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

    /// Lays what callers have said over a derived link.
    pub(super) fn amend(&self, edge: &mut Edge) {
        // A link that was indexed after it was retired has never been live.
        let retired_at = self.invalid_at.map(|time| time.max(edge.valid_at));
        edge.invalid_at = edge.invalid_at.into_iter().chain(retired_at).min();
        edge.weight = self.weight.unwrap_or(edge.weight);
        edge.confidence = self.confidence.unwrap_or(edge.confidence);
        edge.more_evidence.clone_from(&self.evidence);
    }
}

/// A link, and the document that holds it.
pub(super) struct Held {
    pub(super) id: String,
    pub(super) seq_no: u64,
    pub(super) link: StoredLink,
}

/// A links index as of one commit. Its calls block.
pub(super) struct Stored {
    name: String,
    documents: Box<dyn Documents>,
}

impl Stored {
    pub(super) fn open(index: &ListedIndex) -> Result<Self> {
        Ok(Self { name: index.entry.name.clone(), documents: index.documents()? })
    }

    pub(super) fn get(&self, edge_id: &str) -> Result<Option<Held>> {
        match self.documents.find(edge_id)? {
            Some(xerj_elastic::reader::Stored::Document(record)) => self.read(record).map(Some),
            _ => Ok(None),
        }
    }

    /// Those that have a term in a field of [`mapping`].
    pub(super) fn with(&self, field: &str, text: &str) -> Result<Vec<Held>> {
        let mut all = Vec::new();
        self.documents.visit(Some((field, text)), usize::MAX, &mut |record| {
            self.read(record).map(|it| all.push(it))
        })?;
        Ok(all)
    }

    pub(super) fn visit(&self, mut visit: impl FnMut(Held)) -> Result<()> {
        self.documents.visit(None, usize::MAX, &mut |record| self.read(record).map(&mut visit))
    }

    fn read(&self, DocumentRecord { id, seq_no, source, .. }: DocumentRecord) -> Result<Held> {
        match serde_json::from_str(&source) {
            Ok(link) => Ok(Held { id, seq_no, link }),
            Err(error) => Err(ApiError::illegal_argument(format!(
                "the document [{id}] of [{name}] is not a link ({error}); remove it with \
                 `DELETE /{name}/_doc/{id}?refresh`",
                name = self.name
            ))),
        }
    }
}
