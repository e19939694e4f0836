//! Adds one embedding for each `semantic_text` field to a document, if the cluster supports kNN.

use std::collections::HashSet;

use parking_lot::Mutex;
use serde_json::{Map, Value, json};
use xerj_embedders::client::Embedder;
use xerj_mapping::Similarity;

use super::index_admin;
use crate::{Cluster, Error, Result, names};

/// Embeds texts, and maps the vector fields that hold the results.
pub(super) struct VectorFields {
    embedder: Embedder,
    /// The vector fields that are known to be mapped in the cluster, as index ids and field names.
    mapped: Mutex<HashSet<(u64, String)>>,
}

impl VectorFields {
    pub(super) fn new(embedder: Embedder) -> Self {
        Self { embedder, mapped: Mutex::default() }
    }

    /// Returns the identity of the embedder.
    pub(super) fn embedder(&self) -> &str {
        self.embedder.identity()
    }

    /// Embeds `texts`, which are pairs of a field path and a text, and appends the vectors to
    /// `source`.
    pub(super) fn add_to(
        &self,
        source: &mut String,
        texts: Vec<(String, String)>,
        cluster: &Cluster,
        index_id: u64,
    ) -> Result<()> {
        let dialect = cluster.dialect()?;
        if texts.is_empty() || !dialect.has_knn {
            return Ok(());
        }
        let (paths, texts): (Vec<_>, Vec<_>) = texts.into_iter().unzip();
        let embedded = self
            .embedder
            .embed_passages(&texts)
            .map_err(|error| Error::Unusable(error.to_string()))?;
        let mut members = Map::new();
        for (path, vector) in paths.iter().zip(embedded) {
            let field = names::vector_field(path, self.embedder());
            // A text that the embedder rejects, or that has no words, gets `null`, which also
            // clears any earlier vector.
            let vector = vector.ok().filter(|vector| vector.iter().any(|value| *value != 0.0));
            if let Some(vector) = &vector
                && !self.mapped.lock().contains(&(index_id, field.clone()))
            {
                let definition = dialect.vector_field(vector.len(), Similarity::Cosine);
                index_admin::put_mappings(
                    cluster,
                    index_id,
                    &json!({"properties": {&field: definition}}),
                )?;
                self.mapped.lock().insert((index_id, field.clone()));
            }
            members.insert(field, json!(vector));
        }
        // The source is a JSON object with at least one member, so the new members replace its
        // closing brace.
        source.truncate(source.trim_end().len().saturating_sub(1));
        source.push(',');
        source.push_str(&Value::Object(members).to_string()[1..]);
        Ok(())
    }
}
