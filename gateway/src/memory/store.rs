//! Stores a memory, unless it duplicates an existing one.

use serde_json::{Value, json};
use xerj_api::{Memory, StoreReply, StoreRequest};
use xerj_proto::{WriteKind, WriteResult};

use super::checks;
use super::namespace::Namespace;
use super::recall::RecallMode;
use super::record::MemoryRecord;
use super::text_comparison::{same_details, same_words};
use crate::access::Privileges;
use crate::error::{ApiError, Result};
use crate::tasks::run_to_completion;

const DEFAULT_THRESHOLD: f32 = 0.95;

/// The number of similar memories to examine. The most similar one may differ in a detail such as a
/// number, while a true duplicate ranks below it.
const CANDIDATES: usize = 10;

/// The allowance for rounding in scores. Vectors are stored with reduced precision, and a threshold
/// of 1 must still be reachable.
const SCORE_TOLERANCE: f32 = 1e-4;

impl Namespace {
    /// Stores a memory. On return it is on disk, and either it can be recalled in every mode or the
    /// reply has a warning.
    pub(crate) async fn store(self, request: StoreRequest) -> Result<StoreReply> {
        let StoreRequest { text, id, metadata, vector, dedup, dedup_threshold } = request;
        checks::text(&text)?;
        checks::vector(vector.as_deref())?;
        let id = id.map_or_else(new_id, |id| checks::id(&id).map(|()| id))?;
        let threshold = dedup_threshold.unwrap_or(DEFAULT_THRESHOLD);
        let threshold = checks::fraction("dedup_threshold", threshold)?;
        let deduplicates = dedup.unwrap_or(dedup_threshold.is_some());
        let threshold = deduplicates.then_some(threshold);
        // Deduplication needs `READ`, because its reply shows the existing memory.
        if threshold.is_some() {
            self.scope.with_privileges(Privileges::READ).require(&self.index)?;
        }
        let record = MemoryRecord::new(text, metadata, vector)?;

        let namespace = self.clone();
        let mut reply = run_to_completion(namespace.store_locked(id, record, threshold)).await?;
        if !reply.deduplicated
            && let Some(cause) = self.await_embeddings().await
        {
            reply.warnings.push(format!(
                "the memory is stored, but a semantic recall misses what is not embedded: {cause}"
            ));
        }
        Ok(reply)
    }

    /// Writes and commits the memory under the namespace's lock. With a `threshold`, it takes the
    /// lock exclusively and checks for a duplicate first.
    async fn store_locked(
        self,
        id: String,
        record: MemoryRecord,
        threshold: Option<f32>,
    ) -> Result<StoreReply> {
        let lock = self.lock();
        let _guards = match threshold {
            Some(_) => (Some(lock.write().await), None),
            None => (None, Some(lock.read().await)),
        };
        let mut reply = StoreReply { id, namespace: self.name.clone(), ..StoreReply::default() };
        if let Some(threshold) = threshold.filter(|_| self.exists())
            && let Some(Memory { id, score, text, .. }) =
                self.find_duplicate(&record, threshold, &mut reply).await?
        {
            return Ok(StoreReply { id, text: Some(text), score, deduplicated: true, ..reply });
        }
        self.prepare().await?;
        let source = serde_json::to_string(&record)
            .map_err(|error| ApiError::internal(format!("cannot write a memory: {error}")))?;
        let result = self.write(WriteKind::Index, reply.id.clone(), source).await?;
        reply.created = result == WriteResult::Created;
        reply.replaced = result == WriteResult::Updated;
        if let Err(error) = self.commit().await {
            let cause = error.reason();
            reply
                .warnings
                .push(format!("the memory is stored, but cannot be recalled yet: {cause}"));
        }
        Ok(reply)
    }

    /// Finds a memory with identical text, or else the most similar one that states the same thing.
    /// A store that replaces an existing id never has a duplicate.
    async fn find_duplicate(
        &self,
        record: &MemoryRecord,
        threshold: f32,
        reply: &mut StoreReply,
    ) -> Result<Option<Memory>> {
        // A gateway that was killed may have stored a memory that has not been committed yet.
        self.commit().await?;
        if !self.top_candidates(json!({"ids": {"values": [reply.id]}})).await?.is_empty() {
            return Ok(None);
        }
        let by_digest = json!({"constant_score": {"filter": {"term": {"digest": record.digest}}}});
        let identical = self.top_candidates(by_digest).await?.into_iter().next();
        let similar = match &record.vector {
            // This search runs even if the text is identical, so that a vector of the wrong length
            // is rejected.
            Some(vector) => {
                self.top_candidates(RecallMode::Vector(vector.clone()).query(CANDIDATES, &[]))
                    .await?
            }
            None if identical.is_some() => Vec::new(),
            None => self.semantically_similar(&record.text, &mut reply.warnings).await,
        };
        // The lexical embedder compares spelling, which says little about meaning, so the words
        // must also be equal. A caller opts out of that by lowering the threshold.
        let is_lexical = record.vector.is_none() && self.node.embedder.is_lexical();
        let needs_same_words = is_lexical && threshold >= DEFAULT_THRESHOLD;
        let is_duplicate = |Memory { score, text, .. }: &Memory| {
            score.is_some_and(|score| score >= threshold - SCORE_TOLERANCE)
                && same_details(text, &record.text)
                && (!needs_same_words || same_words(text, &record.text))
        };
        Ok(identical.or_else(|| similar.into_iter().find(is_duplicate)))
    }

    /// Returns the memories most similar in meaning to `text`. A failure only adds a warning,
    /// because a memory must not be lost when the embedder is down.
    async fn semantically_similar(&self, text: &str, warnings: &mut Vec<String>) -> Vec<Memory> {
        let mut problem = self.await_embeddings().await;
        let similar =
            self.top_candidates(RecallMode::Semantic(text.into()).query(CANDIDATES, &[])).await;
        let similar = similar.unwrap_or_else(|error| {
            problem = Some(error.reason().to_owned());
            Vec::new()
        });
        let warn =
            |cause| format!("duplicate detection was reliable only for the same text: {cause}");
        warnings.extend(problem.map(warn));
        similar
    }

    async fn top_candidates(&self, query: Value) -> Result<Vec<Memory>> {
        let body = json!({"query": query, "size": CANDIDATES});
        Ok(self.read(|reader| reader.find(body)).await?.unwrap_or_default())
    }
}

fn new_id() -> Result<String> {
    let random = getrandom::u64().map_err(|error| {
        ApiError::internal(format!("cannot generate an id ({error}); give one"))
    })?;
    Ok(format!("{random:016x}"))
}
