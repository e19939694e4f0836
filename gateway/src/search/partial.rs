//! Searches that only some of their indices can carry out.
//!
//! Nobody chose the columns of the tables that `<prefix>-*` takes in, so a request may well sort by
//! what one index lacks, or seek a word where another has numbers. As in Elasticsearch, such an
//! index is left out and reported in `_shards`.

use serde::Serialize;
use serde_json::{Value, json};
use xerj_reader::{Reader, Settler};
use xerj_search::{Context, SearchRequest};

use super::advice::knows;
use super::{SearchReply, Spelling, Targets, now};
use crate::error::Result;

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
}

impl Targets {
    /// A search that leaves nothing behind. Blocks.
    pub(crate) fn search(
        &self,
        request: &SearchRequest,
        spelling: Spelling,
    ) -> Result<SearchReply> {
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
                Err(fault) if fault.kind.status == 400 => {
                    let reason = json!({"type": fault.kind.name, "reason": fault.reason});
                    failures.push(json!({"shard": 0, "index": reader.name(), "reason": reason}));
                }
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
        let (total, successful, failed) = (self.readers.len(), fit.len(), failures.len());
        reply.shards = Shards { total, successful, skipped: 0, failed, failures };
        Ok(reply)
    }

    fn check(&self, request: &SearchRequest, reader: &Reader, now: i64) -> xerj_fault::Result<()> {
        let mut query = request.query.clone();
        let readers = std::slice::from_ref(reader);
        Settler::new(readers, &self.embedder, now).settle(&mut query, request.default_k())?;
        let file_passages = &|_: &_| Ok(None);
        let context = Context { readers, query: &query, now, typed_keys: false, file_passages };
        xerj_search::check(&context, request)
    }

    fn only(&self, positions: &[usize]) -> Self {
        Self {
            readers: positions.iter().map(|at| self.readers[*at].clone()).collect(),
            kinds: positions.iter().map(|at| self.kinds[*at].clone()).collect(),
            corpora: self.corpora.clone(),
            window: self.window,
            embedder: self.embedder.clone(),
            searcher: self.searcher.clone(),
        }
    }
}
