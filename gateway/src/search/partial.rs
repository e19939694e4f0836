//! Searches that only some of their indices can carry out.
//!
//! Nobody chose the columns of the tables that `<prefix>-*` takes in, so a request may well sort by
//! what one index lacks, or seek a word where another has numbers. As in Elasticsearch, such an
//! index is left out and reported in `_shards`. So is a damaged one, unless all of them are.

use serde::Serialize;
use serde_json::{Value, json};
use xerj_code::Corpus;
use xerj_elastic::reader::{Reader, Settler};
use xerj_elastic::search::{Context, SearchRequest};
use xerj_proto::fault::Fault;

use super::advice::knows;
use super::{SearchReply, Spelling, Targets, now};
use crate::catalogue::Resolved;
use crate::error::{Result, UNAVAILABLE};
use crate::node::Node;

/// One for each index.
#[derive(Serialize)]
pub(crate) struct Shards {
    total: usize,
    successful: usize,
    skipped: usize,
    failed: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    failures: Vec<Value>,
}

impl Shards {
    pub(crate) fn all(total: usize) -> Self {
        Self { total, successful: total, skipped: 0, failed: 0, failures: Vec::new() }
    }

    /// Refuses the reply for a client that wants all indices searched or none.
    pub(crate) fn require_all(&self) -> Result<()> {
        let Some(failure) = self.failures.first() else { return Ok(()) };
        let cause = failure["reason"]["reason"].as_str().unwrap_or_default();
        let reason = format!(
            "[allow_partial_search_results] is false, and {} failed: {cause}",
            failure["index"]
        );
        Err(Fault::new(UNAVAILABLE, reason).into())
    }

    fn add_failure(&mut self, index: &str, fault: &Fault) {
        let reason = json!({"type": fault.kind.name, "reason": fault.reason});
        self.failures.push(json!({"shard": 0, "index": index, "reason": reason}));
        self.total += 1;
        self.failed += 1;
    }
}

impl Targets {
    /// Like [`Self::open`], but leaves out the damaged indices if there are others. Blocks.
    pub(crate) fn open_intact(node: &Node, indices: &[Resolved]) -> Result<Self> {
        let mut intact = indices.to_vec();
        let mut damaged = Vec::new();
        loop {
            let error = match Self::open(node, &intact) {
                Ok(targets) => return Ok(Self { damaged, ..targets }),
                Err(error) => error,
            };
            let count_before = intact.len();
            intact.retain(|index| {
                let damage = index.kind.damage();
                damage.map(|fault| damaged.push((index.name.clone(), fault))).is_none()
            });
            if intact.is_empty() || intact.len() == count_before {
                return Err(error);
            }
        }
    }

    /// A search that leaves nothing behind. Blocks.
    pub(crate) fn search(
        &self,
        request: &SearchRequest,
        spelling: Spelling,
    ) -> Result<SearchReply> {
        let error = match self.search_fitting(request, spelling) {
            Ok(mut reply) => {
                self.damaged.iter().for_each(|(name, fault)| reply.shards.add_failure(name, fault));
                return Ok(reply);
            }
            Err(error) => error,
        };
        // The search itself may have been the first to read the damaged bytes.
        let mut intact = Vec::new();
        let mut damaged = self.damaged.clone();
        for (position, (kind, reader)) in self.kinds.iter().zip(&self.readers).enumerate() {
            match kind.damage() {
                Some(fault) => damaged.push((reader.name().to_owned(), fault)),
                None => intact.push(position),
            }
        }
        if intact.is_empty() || intact.len() == self.kinds.len() {
            return Err(error);
        }
        Self { damaged, ..self.only(&intact) }.search(request, spelling)
    }

    /// Leaves out the datasets that the request does not fit.
    fn search_fitting(&self, request: &SearchRequest, spelling: Spelling) -> Result<SearchReply> {
        let now = now();
        let attempt = |targets: &Self| {
            targets.run(request, spelling, now, |context| self.searcher.search(context, request))
        };
        let outcome = attempt(self);
        if outcome.is_ok() || !self.readers.iter().any(Reader::is_dataset) {
            return outcome;
        }
        let (mut fit, mut failures) = (Vec::new(), Vec::new());
        for (position, reader) in self.readers.iter().enumerate() {
            match self.check(request, reader, now) {
                Ok(()) => fit.push(position),
                Err(fault) if fault.kind.status == 400 => failures.push((reader.name(), fault)),
                Err(_) => return outcome,
            }
        }
        // An index takes any query on fields that it lacks, and its empty answer would hide the fault.
        let named = request.deciding_fields();
        let has_fields = |position: &usize| {
            named.is_empty() || named.iter().any(|name| knows(&self.readers[*position], name))
        };
        if failures.is_empty() || !fit.iter().any(has_fields) {
            return outcome;
        }
        let mut reply = attempt(&self.only(&fit))?;
        failures.iter().for_each(|(name, fault)| reply.shards.add_failure(name, fault));
        Ok(reply)
    }

    fn check(
        &self,
        request: &SearchRequest,
        reader: &Reader,
        now: i64,
    ) -> xerj_proto::fault::Result<()> {
        let mut query = request.query.clone();
        let readers = std::slice::from_ref(reader);
        Settler::new(readers, &self.embedder, now).settle(&mut query, request.default_k())?;
        let file_passages = &|_: &_| Ok(None);
        let context = Context { readers, query: &query, now, typed_keys: false, file_passages };
        xerj_elastic::search::check(&context, request)
    }

    fn only(&self, positions: &[usize]) -> Self {
        let is_kept = |corpus: &&Corpus| {
            positions.iter().any(|at| self.kinds[*at].index_id() == corpus.folder.index_id)
        };
        Self {
            readers: positions.iter().map(|at| self.readers[*at].clone()).collect(),
            kinds: positions.iter().map(|at| self.kinds[*at].clone()).collect(),
            corpora: self.corpora.iter().filter(is_kept).cloned().collect(),
            window: self.window,
            embedder: self.embedder.clone(),
            searcher: self.searcher.clone(),
            damaged: Vec::new(),
        }
    }
}
