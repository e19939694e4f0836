//! Lets a search succeed when only some of its indices can answer it.
//!
//! The pattern `<prefix>-*` includes datasets whose columns nobody designed, so a request may sort
//! by a field that one index lacks, or search for a word where another has numbers. As in
//! Elasticsearch, such an index is left out and reported in `_shards`. A damaged index is treated
//! the same way, unless all indices are damaged.

use xerj_code::Corpus;
use xerj_elastic::reader::{IndexReader, TopKResolver};
use xerj_elastic::search::{SearchContext, SearchRequest};

use super::hint_builder::has_field;
use super::{ReplyFormat, SearchReply, SearchTargets, now};
use crate::catalogue::ResolvedIndex;
use crate::error::Result;
use crate::node::Node;

impl SearchTargets {
    /// Works like [`Self::open`], but leaves out damaged indices if any others remain. This call
    /// blocks.
    pub(crate) fn open_intact(node: &Node, indices: &[ResolvedIndex]) -> Result<Self> {
        let mut intact = indices.to_vec();
        let mut damaged = Vec::new();
        loop {
            let error = match Self::open(node, &intact) {
                Ok(targets) => return Ok(Self { damaged, ..targets }),
                Err(error) => error,
            };
            let count_before = intact.len();
            intact.retain(|index| {
                let Some(fault) = index.kind.damage() else { return true };
                damaged.push((index.name.clone(), fault));
                false
            });
            if intact.is_empty() || intact.len() == count_before {
                return Err(error);
            }
        }
    }

    /// Runs a search that opens no scroll, and reports the indices that it had to leave out. This
    /// call blocks.
    pub(crate) fn search(
        &self,
        request: &SearchRequest,
        reply_format: ReplyFormat,
    ) -> Result<SearchReply> {
        let error = match self.search_compatible(request, reply_format) {
            Ok(mut reply) => {
                self.damaged.iter().for_each(|(name, fault)| reply.shards.add_failure(name, fault));
                return Ok(reply);
            }
            Err(error) => error,
        };
        // The search itself may have uncovered damage. If so, it is retried without those indices.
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
        Self { damaged, ..self.subset(&intact) }.search(request, reply_format)
    }

    /// Runs the search. If it fails and datasets are involved, it is retried without the indices
    /// that reject the request.
    fn search_compatible(
        &self,
        request: &SearchRequest,
        reply_format: ReplyFormat,
    ) -> Result<SearchReply> {
        let now = now();
        let attempt = |targets: &Self| {
            targets
                .run(request, reply_format, now, |context| self.searcher.search(context, request))
        };
        let outcome = attempt(self);
        if outcome.is_ok() || !self.readers.iter().any(IndexReader::is_dataset) {
            return outcome;
        }
        let mut compatible = Vec::new();
        let mut failures = Vec::new();
        for (position, reader) in self.readers.iter().enumerate() {
            match self.check(request, reader, now) {
                Ok(()) => compatible.push(position),
                Err(fault) if fault.kind.status == 400 => failures.push((reader.name(), fault)),
                Err(_) => return outcome,
            }
        }
        // An index accepts any query on fields that it lacks. If only such indices remain, their
        // empty answer would hide the error.
        let named = request.searched_and_sorted_fields();
        let has_fields = |position: &usize| {
            named.is_empty() || named.iter().any(|name| has_field(&self.readers[*position], name))
        };
        if failures.is_empty() || !compatible.iter().any(has_fields) {
            return outcome;
        }
        let mut reply = attempt(&self.subset(&compatible))?;
        failures.iter().for_each(|(name, fault)| reply.shards.add_failure(name, fault));
        Ok(reply)
    }

    /// Checks whether one index accepts the request.
    fn check(
        &self,
        request: &SearchRequest,
        reader: &IndexReader,
        now: i64,
    ) -> xerj_proto::fault::Result<()> {
        let mut query = request.query.clone();
        let readers = std::slice::from_ref(reader);
        TopKResolver::new(readers, &self.embedder, now).resolve(&mut query, request.default_k())?;
        let file_passages = &|_: &_| Ok(None);
        let context =
            SearchContext { readers, query: &query, now, typed_keys: false, file_passages };
        xerj_elastic::search::check(&context, request)
    }

    /// Returns the targets at `positions`.
    pub(super) fn subset(&self, positions: &[usize]) -> Self {
        let is_kept = |corpus: &&Corpus| {
            positions
                .iter()
                .any(|&position| self.kinds[position].index_id() == corpus.folder.index_id)
        };
        Self {
            readers: positions.iter().map(|&position| self.readers[position].clone()).collect(),
            kinds: positions.iter().map(|&position| self.kinds[position].clone()).collect(),
            corpora: self.corpora.iter().filter(is_kept).cloned().collect(),
            window: self.window,
            embedder: self.embedder.clone(),
            vector_demand: self.vector_demand.clone(),
            searcher: self.searcher.clone(),
            damaged: Vec::new(),
        }
    }
}
