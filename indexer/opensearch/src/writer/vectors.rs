//! In a cluster with kNN, a document carries one vector for each of its `semantic_text`s.

use std::collections::HashSet;

use parking_lot::Mutex;
use serde_json::{Map, Value, json};
use xerj_embedders::client::Embedder;
use xerj_mapping::Similarity;

use super::placing;
use crate::{Cluster, Error, Result, names};

pub(super) struct Vectors {
    embedder: Embedder,
    /// The fields that the cluster is known to have, with the ids of their indices.
    mapped: Mutex<HashSet<(u64, String)>>,
}

impl Vectors {
    pub(super) fn new(embedder: Embedder) -> Self {
        Self { embedder, mapped: Mutex::default() }
    }

    pub(super) fn embedder(&self) -> &str {
        self.embedder.identity()
    }

    /// Adds the vectors of some texts, each under the path of its field, to a source.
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
            // A text that is refused, or has no words, is found by no vector, also not by an old one.
            let vector = vector.ok().filter(|vector| vector.iter().any(|value| *value != 0.0));
            if let Some(vector) =
                vector.as_ref().filter(|_| !self.mapped.lock().contains(&(index_id, field.clone())))
            {
                let definition = dialect.vector_field(vector.len(), Similarity::Cosine);
                placing::put_mappings(
                    cluster,
                    index_id,
                    &json!({"properties": {&field: definition}}),
                )?;
                self.mapped.lock().insert((index_id, field.clone()));
            }
            members.insert(field, json!(vector));
        }
        // It is an object, and has the members that the texts came from.
        source.truncate(source.trim_end().len().saturating_sub(1));
        source.push(',');
        source.push_str(&Value::Object(members).to_string()[1..]);
        Ok(())
    }
}
