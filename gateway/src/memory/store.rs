//! Stores a memory, unless it is a duplicate.

use serde_json::{Value, json};
use xerj_api::{Memory, StoreReply, StoreRequest};
use xerj_proto::{WriteKind, WriteResult};

use super::checks;
use super::namespace::Namespace;
use super::recall::Seeking;
use super::record::Record;
use super::wording::{same_particulars, same_words};
use crate::access::Privileges;
use crate::error::{ApiError, Result};
use crate::node::to_the_end;

const DEFAULT_THRESHOLD: f32 = 0.95;

/// The nearest memory may differ in a number, with the duplicate behind it.
const CANDIDATES: usize = 10;

/// Vectors are kept with less precision than they are given, and a threshold of 1 must be in reach.
const SCORE_TOLERANCE: f32 = 1e-4;

impl Namespace {
    /// Returns once the memory is on disk, and can be recalled in every mode or a warning says not.
    pub(crate) async fn store(self, request: StoreRequest) -> Result<StoreReply> {
        let StoreRequest { text, id, metadata, vector, dedup, dedup_threshold } = request;
        checks::text(&text)?;
        checks::vector(vector.as_deref())?;
        let id = id.map_or_else(new_id, |id| checks::id(&id).map(|()| id))?;
        let threshold = dedup_threshold.unwrap_or(DEFAULT_THRESHOLD);
        let threshold = Some(checks::share("dedup_threshold", threshold)?)
            .filter(|_| dedup.unwrap_or(dedup_threshold.is_some()));
        // A duplicate is answered with the memory that was there.
        if threshold.is_some() {
            self.scope.needing(Privileges::READ).require(&self.index)?;
        }
        let record = Record::new(text, metadata, vector)?;

        let namespace = self.clone();
        let mut reply = to_the_end(namespace.store_in_turn(id, record, threshold)).await?;
        if !reply.deduplicated
            && let Some(cause) = self.await_embeddings().await
        {
            reply.warnings.push(format!(
                "the memory is stored, but a semantic recall misses what is not embedded: {cause}"
            ));
        }
        Ok(reply)
    }

    async fn store_in_turn(
        self,
        id: String,
        record: Record,
        threshold: Option<f32>,
    ) -> Result<StoreReply> {
        let lock = self.lock();
        let _turn = match threshold {
            Some(_) => (Some(lock.write().await), None),
            None => (None, Some(lock.read().await)),
        };
        let mut reply = StoreReply { id, namespace: self.name.clone(), ..StoreReply::default() };
        if let Some(threshold) = threshold.filter(|_| self.exists())
            && let Some(Memory { id, score, text, .. }) =
                self.duplicate(&record, threshold, &mut reply).await?
        {
            return Ok(StoreReply { id, text: Some(text), score, deduplicated: true, ..reply });
        }
        self.prepare().await?;
        let source = serde_json::to_string(&record)
            .map_err(|error| ApiError::internal(format!("cannot write a memory: {error}")))?;
        let result = self.write(WriteKind::Index, reply.id.clone(), source).await?;
        (reply.created, reply.replaced) =
            (result == WriteResult::Created, result == WriteResult::Updated);
        if let Err(error) = self.commit().await {
            let cause = error.reason();
            reply
                .warnings
                .push(format!("the memory is stored, but cannot be recalled yet: {cause}"));
        }
        Ok(reply)
    }

    /// A memory with the same text, or else the nearest that says the same. An update has none.
    async fn duplicate(
        &self,
        record: &Record,
        threshold: f32,
        reply: &mut StoreReply,
    ) -> Result<Option<Memory>> {
        // A store whose gateway was killed may be on disk, and in no commit yet.
        self.commit().await?;
        if !self.best(json!({"ids": {"values": [reply.id]}})).await?.is_empty() {
            return Ok(None);
        }
        let same = json!({"constant_score": {"filter": {"term": {"digest": record.digest}}}});
        let same = self.best(same).await?.into_iter().next();
        let near = match &record.vector {
            // Also beside the same text, so that a vector of the wrong length is refused.
            Some(vector) => {
                self.best(Seeking::Vector(vector.clone()).query(CANDIDATES, &[])).await?
            }
            None if same.is_some() => Vec::new(),
            None => self.near_in_meaning(&record.text, &mut reply.warnings).await,
        };
        // Spelling says little of meaning. A lower threshold asks for such a guess.
        let is_by_spelling = record.vector.is_none() && self.node.embedder.is_lexical();
        let needs_same_words = is_by_spelling && threshold >= DEFAULT_THRESHOLD;
        let is_duplicate = |Memory { score, text, .. }: &Memory| {
            score.is_some_and(|score| score >= threshold - SCORE_TOLERANCE)
                && same_particulars(text, &record.text)
                && (!needs_same_words || same_words(text, &record.text))
        };
        Ok(same.or_else(|| near.into_iter().find(is_duplicate)))
    }

    /// An embedder that is down must not cost a memory, so this warns and does not fail.
    async fn near_in_meaning(&self, text: &str, warnings: &mut Vec<String>) -> Vec<Memory> {
        let mut obstacle = self.await_embeddings().await;
        let near = self.best(Seeking::Meaning(text.into()).query(CANDIDATES, &[])).await;
        let near = near.unwrap_or_else(|error| {
            obstacle = Some(error.reason().to_owned());
            Vec::new()
        });
        let warn = |cause| format!("only the same text was sure to count as a duplicate: {cause}");
        warnings.extend(obstacle.map(warn));
        near
    }

    async fn best(&self, query: Value) -> Result<Vec<Memory>> {
        let body = json!({"query": query, "size": CANDIDATES});
        Ok(self.read(|opened| opened.find(body)).await?.unwrap_or_default())
    }
}

fn new_id() -> Result<String> {
    let random = getrandom::u64()
        .map_err(|error| ApiError::internal(format!("cannot make up an id ({error}); give one")))?;
    Ok(format!("{random:016x}"))
}
