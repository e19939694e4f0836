//! How far the indexer is with the vectors of texts.

use std::time::Duration;

use xerj_format::meaning::{VectorField, vector_fields};
use xerj_proto::{VectorProgress, failpoint};

use crate::catalogue::{IndexKind, View};
use crate::hints::{Extras, Hint};
use crate::node::Node;

/// How long a refresh waits for vectors. Clients commonly give up on a request soon after.
const REFRESH_PATIENCE: Duration = Duration::from_secs(25);

impl Node {
    /// Returns true once the texts of an index's last commit have their vectors, or the embedder
    /// has failed on them or refused them; and false when the patience is spent.
    pub(crate) async fn await_vectors(&self, index_name: &str, patience: Duration) -> bool {
        let view = self.catalogue.view();
        let Some(index) = view.indices.get(index_name).filter(|index| index.embeds()) else {
            return true;
        };
        let generation = index.generation();
        drop(view);
        let is_settled = |view: &View| {
            view.indices.get(index_name).is_none_or(|index| {
                index.vectors().is_some_and(|progress| progress.has_settled(generation))
            })
        };
        tokio::time::timeout(patience, self.catalogue.wait_for(is_settled)).await.is_ok()
    }

    /// For indices that were just refreshed, and share one patience. Gives a hint for each whose
    /// texts are left without some vectors.
    pub(crate) async fn await_refreshed_vectors(&self, names: &[String]) -> Extras {
        let deadline = tokio::time::Instant::now() + REFRESH_PATIENCE;
        let mut extras = Extras::default();
        // A folder's backfill can take hours, and is no part of anyone's write.
        for name in names.iter().filter(|name| self.has_mapped(name)) {
            let mut patience = deadline - tokio::time::Instant::now();
            if failpoint::is_set("impatient_refresh", name) {
                patience = Duration::ZERO;
            }
            let has_settled = self.await_vectors(name, patience).await;
            let view = self.catalogue.view();
            let Some(index) = view.indices.get(name) else { continue };
            let has_failed =
                index.vectors().is_some_and(|it| !it.error.is_empty() || it.refused > 0);
            // Otherwise what it lacks is of later writes.
            let Some(lack) = index.lack_of_vectors().filter(|_| has_failed || !has_settled) else {
                continue;
            };
            let outcome = if has_settled {
                "semantic queries may miss hits".to_owned()
            } else {
                format!(
                    "the refresh stopped waiting for vectors after {} s",
                    REFRESH_PATIENCE.as_secs()
                )
            };
            extras.hints.push(incomplete(&outcome, name, &lack));
        }
        extras
    }
}

/// `lack` is what [`IndexKind::lack_of_vectors`] says.
pub(crate) fn incomplete(outcome: &str, index_name: &str, lack: &str) -> Hint {
    let reason = format!("{outcome}: [{index_name}] {lack}");
    Hint::new("vectors_incomplete", reason, format!("GET /{index_name}/_stats"), None)
}

impl IndexKind {
    /// `None` for an index without texts to embed, and until the indexer has looked at it.
    pub(crate) fn vectors(&self) -> Option<&VectorProgress> {
        match self {
            Self::Folder(listed) => listed.folder.vectors.as_ref(),
            Self::Dataset(_) => None,
            Self::Mapped(listed) => listed.entry.vectors.as_ref(),
        }
    }

    /// Why a search by meaning may miss some of its texts.
    pub(crate) fn lack_of_vectors(&self) -> Option<String> {
        match (self, self.vectors()) {
            (Self::Folder(_), _) if !self.embeds() => {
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
            _ => self.embeds().then(|| "may have new texts that are not embedded yet".into()),
        }
    }

    fn generation(&self) -> u64 {
        match self {
            Self::Folder(listed) => listed.folder.generation,
            Self::Dataset(dataset) => dataset.owner.folder.generation,
            Self::Mapped(listed) => listed.entry.generation,
        }
    }

    fn embeds(&self) -> bool {
        match self {
            Self::Folder(listed) => listed.folder.wants_vectors(),
            Self::Dataset(_) => false,
            Self::Mapped(listed) => vector_fields(&listed.mapping())
                .iter()
                .any(|(field, _)| matches!(field, VectorField::Semantic(_))),
        }
    }
}
