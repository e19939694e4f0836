//! The interface that the neural model and the remote endpoint share.

use crate::client::EmbedResult;

/// Computes embedding vectors inside the embedder process.
pub(crate) trait Model: Send + Sync {
    /// Groups the texts into batches that are efficient to embed together. Each batch is a list of
    /// indices into `texts`.
    fn batches(&self, texts: &[String]) -> anyhow::Result<Vec<Vec<usize>>>;

    /// Returns one result for each text. The vectors are not normalized. A single passage can be
    /// rejected without failing the rest of its batch.
    fn embed(&self, texts: &[&str], is_query: bool) -> anyhow::Result<Vec<EmbedResult>>;
}
