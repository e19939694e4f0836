//! How far the indexer is with the vectors of texts.

use std::time::Duration;

use xerj_api::Vectors;
use xerj_format::meaning::{VectorField, vector_fields};
use xerj_proto::{Condition, Folder, PipelineState, StageKind, VectorProgress};

use crate::catalogue::{IndexKind, View};
use crate::node::Node;

/// How long a refresh waits for vectors. Clients commonly give up on a request soon after.
const REFRESH_PATIENCE: Duration = Duration::from_secs(25);

impl Node {
    /// Returns once the texts of an index's last commit have their vectors, or the embedder has
    /// failed on them, or the patience is spent.
    pub(crate) async fn await_vectors(&self, index_name: &str, patience: Duration) {
        let view = self.catalogue.view();
        let Some(index) = view.indices.get(index_name).filter(|index| index.embeds()) else {
            return;
        };
        let generation = index.generation();
        drop(view);
        let is_settled = |view: &View| {
            view.indices.get(index_name).is_none_or(|index| {
                index.vectors().is_some_and(|progress| progress.has_settled(generation))
            })
        };
        let _ = tokio::time::timeout(patience, self.catalogue.wait_for(is_settled)).await;
    }

    /// For indices that were just refreshed, and share one patience.
    pub(crate) async fn await_refreshed_vectors(&self, names: &[String]) {
        let deadline = tokio::time::Instant::now() + REFRESH_PATIENCE;
        for name in names {
            // A folder's backfill can take hours, and is no part of anyone's write.
            if self.catalogue.view().mapped(name).is_some() {
                self.await_vectors(name, deadline - tokio::time::Instant::now()).await;
            }
        }
    }
}

impl IndexKind {
    /// `None` for an index without texts to embed, and until the indexer has looked at it.
    pub(crate) fn vectors(&self) -> Option<&VectorProgress> {
        match self {
            Self::Folder(listed) => listed.folder.vectors.as_ref(),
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
                Some(format!("lacks {refused} of its {total} vectors, which the endpoint refuses: {refusal}"))
            }
            (_, Some(progress)) if progress.generation >= self.generation() => None,
            _ => self.embeds().then(|| "may have new texts that are not embedded yet".into()),
        }
    }

    fn generation(&self) -> u64 {
        match self {
            Self::Folder(listed) => listed.folder.generation,
            Self::Mapped(listed) => listed.entry.generation,
        }
    }

    fn embeds(&self) -> bool {
        match self {
            Self::Folder(listed) => listed.folder.wants_vectors(),
            Self::Mapped(listed) => vector_fields(&listed.mapping())
                .iter()
                .any(|(field, _)| matches!(field, VectorField::Semantic(_))),
        }
    }
}

/// `None` if the folder wants none.
pub(crate) fn of_folder(folder: &Folder, pipeline: &PipelineState) -> Option<Vectors> {
    let progress = folder.vectors.clone().unwrap_or_default();
    let complete = folder.has_all_vectors();
    let VectorProgress { embedder, done, total, error, failures, refused, refusal, .. } = progress;
    folder.wants_vectors().then(|| Vectors {
        waiting_on: (!complete).then(|| waiting_on(pipeline)),
        error: Some(error).filter(|error| !error.is_empty()),
        embedder,
        done,
        total,
        complete,
        failures,
        refused,
        refusal: Some(refusal).filter(|refusal| !refusal.is_empty()),
    })
}

fn waiting_on(pipeline: &PipelineState) -> String {
    let processes = |kind| {
        let stages = pipeline.stages.iter().filter(move |stage| stage.kind() == kind);
        stages.flat_map(|stage| &stage.processes)
    };
    let is_up = |condition| matches!(condition, Condition::Idle | Condition::Busy);
    if processes(StageKind::Indexer).any(|process| !is_up(process.condition())) {
        return StageKind::Indexer.name().into();
    }
    let embedder = processes(StageKind::Extractor).find(|process| process.is_embedder);
    match embedder.and_then(|embedder| embedder.working_on.first()) {
        Some(activity) => format!("embedder: {activity}"),
        None => "embedder".into(),
    }
}
