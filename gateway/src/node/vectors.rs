//! Tracks the indexer's progress in embedding texts, and waits for it.

use std::time::Duration;

use xerj_format::embedding_keys::{VectorField, vector_fields};
use xerj_proto::{VectorProgress, failpoint};

use crate::catalogue::{CatalogueView, IndexKind};
use crate::hints::{Hint, ReplyExtras};
use crate::node::Node;

/// How long a refresh waits for vectors. Many clients time out soon after this.
const REFRESH_TIMEOUT: Duration = Duration::from_secs(25);

impl Node {
    /// Waits until every text in the index's last commit has been embedded, or the embedder has
    /// failed or refused it. Returns `false` if the timeout expires first.
    pub(crate) async fn await_vectors(&self, index_name: &str, timeout: Duration) -> bool {
        let view = self.catalogue.view();
        let Some(index) = view.indices.get(index_name).filter(|index| index.has_semantic_texts())
        else {
            return true;
        };
        let generation = index.generation();
        drop(view);
        let is_finished = |view: &CatalogueView| {
            view.indices.get(index_name).is_none_or(|index| {
                index.vectors().is_some_and(|progress| progress.is_finished_for(generation))
            })
        };
        tokio::time::timeout(timeout, self.catalogue.wait_for(is_finished)).await.is_ok()
    }

    /// Waits for the vectors of indices that were just committed, under one shared timeout. Returns
    /// a hint for each index that still lacks vectors.
    pub(crate) async fn await_refreshed_vectors(&self, names: &[String]) -> ReplyExtras {
        let deadline = tokio::time::Instant::now() + REFRESH_TIMEOUT;
        let mut extras = ReplyExtras::default();
        // Folders are skipped: embedding one can take hours, and is not part of any caller's write.
        for name in names.iter().filter(|name| self.has_mapped_index(name)) {
            let mut timeout = deadline - tokio::time::Instant::now();
            if failpoint::is_set("impatient_refresh", name) {
                timeout = Duration::ZERO;
            }
            let has_finished = self.await_vectors(name, timeout).await;
            let view = self.catalogue.view();
            let Some(index) = view.indices.get(name) else { continue };
            let has_failed = index
                .vectors()
                .is_some_and(|progress| !progress.error.is_empty() || progress.refused > 0);
            // After a successful wait, any missing vectors belong to later writes and need no hint.
            let Some(missing_reason) =
                index.missing_vectors_reason().filter(|_| has_failed || !has_finished)
            else {
                continue;
            };
            let outcome = if has_finished {
                "semantic queries may miss hits".to_owned()
            } else {
                format!(
                    "the refresh stopped waiting for vectors after {} s",
                    REFRESH_TIMEOUT.as_secs()
                )
            };
            extras.hints.push(incomplete_vectors_hint(&outcome, name, &missing_reason));
        }
        extras
    }
}

/// Builds the `vectors_incomplete` hint. `missing_reason` comes from
/// [`IndexKind::missing_vectors_reason`].
pub(crate) fn incomplete_vectors_hint(
    outcome: &str,
    index_name: &str,
    missing_reason: &str,
) -> Hint {
    let reason = format!("{outcome}: [{index_name}] {missing_reason}");
    Hint::new("vectors_incomplete", reason, format!("GET /{index_name}/_stats"), None)
}

impl IndexKind {
    /// Returns the progress of embedding. It is `None` if the index has no texts to embed, or if
    /// the indexer has not examined the index yet.
    pub(crate) fn vectors(&self) -> Option<&VectorProgress> {
        match self {
            Self::Folder(handle) => handle.folder.vectors.as_ref(),
            Self::Dataset(_) => None,
            Self::Mapped(handle) => handle.entry.vectors.as_ref(),
        }
    }

    /// Explains why a semantic search may miss some of the index's texts, if it may.
    pub(crate) fn missing_vectors_reason(&self) -> Option<String> {
        match (self, self.vectors()) {
            (Self::Folder(_), _) if !self.has_semantic_texts() => {
                Some("was indexed with --no-semantic; run `xerj autoindex` again without it".into())
            }
            (_, Some(VectorProgress { error, .. })) if !error.is_empty() => {
                Some(format!("cannot be embedded now: {error}"))
            }
            (_, Some(VectorProgress { done, refused, total, .. })) if done + refused < *total => {
                Some(format!("has {done} of its {total} vectors so far"))
            }
            (_, Some(VectorProgress { refused: refused @ 1.., total, refusal, .. })) => {
                Some(format!(
                    "lacks {refused} of its {total} vectors, which the endpoint refuses: {refusal}"
                ))
            }
            (_, Some(progress)) if progress.generation >= self.generation() => None,
            _ => self
                .has_semantic_texts()
                .then(|| "may have new texts that are not embedded yet".into()),
        }
    }

    fn generation(&self) -> u64 {
        match self {
            Self::Folder(handle) => handle.folder.generation,
            Self::Dataset(dataset) => dataset.owner.folder.generation,
            Self::Mapped(handle) => handle.entry.generation,
        }
    }

    /// Returns whether the index has texts that are embedded for semantic search.
    fn has_semantic_texts(&self) -> bool {
        match self {
            Self::Folder(handle) => handle.folder.wants_vectors(),
            Self::Dataset(_) => false,
            Self::Mapped(handle) => vector_fields(&handle.mapping())
                .iter()
                .any(|(field, _)| matches!(field, VectorField::Semantic(_))),
        }
    }
}
