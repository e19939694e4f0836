//! Where OpenSearch and Elasticsearch differ: vectors, and points in time.

use serde_json::{Value, json};
use xerj_mapping::Similarity;

use crate::{Cluster, Error, Request, Result};

/// What kind of cluster it is. It is asked once in a process's life.
#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    /// Otherwise it is Elasticsearch.
    pub is_opensearch: bool,
    /// Whether it can search by vector.
    pub has_knn: bool,
}

impl Cluster {
    /// Asks the cluster, unless that is known.
    pub fn dialect(&self) -> Result<Dialect> {
        if let Some(known) = self.shared.dialect.get() {
            return Ok(*known);
        }
        let about: Value = self.ask(&Request::get("/"))?;
        let number = about["version"]["number"].as_str().unwrap_or_default();
        let is_opensearch = about["version"]["distribution"] == "opensearch";
        let major = number.split('.').next().and_then(|major| major.parse::<u32>().ok());
        if about.get("xerj_version").is_some() || major < Some(if is_opensearch { 2 } else { 8 }) {
            return Err(Error::Unusable(format!(
                "the backend (version [{number}]) is neither OpenSearch 2 or later nor \
                 Elasticsearch 8 or later; give --backend such a cluster"
            )));
        }
        let has_knn = !is_opensearch || {
            let plugins: Vec<Value> = self.ask(&Request::get("/_cat/plugins?format=json"))?;
            plugins.iter().any(|plugin| plugin["component"] == "opensearch-knn")
        };
        Ok(*self.shared.dialect.get_or_init(|| Dialect { is_opensearch, has_knn }))
    }
}

impl Dialect {
    /// The mapping of a field of vectors.
    pub fn vector_field(self, dimensions: usize, similarity: Similarity) -> Value {
        if !self.is_opensearch {
            return json!({"type": "dense_vector", "dims": dimensions, "index": true, "similarity": similarity.name()});
        }
        let space_type = match similarity {
            Similarity::Cosine | Similarity::DotProduct => "cosinesimil",
            Similarity::InnerProduct => "innerproduct",
            Similarity::L2 => "l2",
        };
        let method = json!({"name": "hnsw", "engine": "lucene", "space_type": space_type});
        json!({"type": "knn_vector", "dimension": dimensions, "method": method})
    }

    /// The query for about `count` of the nearest documents among those that match `filter`.
    pub fn nearest(self, field: &str, vector: &[f32], count: usize, filter: Value) -> Value {
        match self.is_opensearch {
            true => json!({"knn": {field: {"vector": vector, "k": count, "filter": filter}}}),
            false => {
                json!({"knn": {"field": field, "query_vector": vector, "num_candidates": count, "filter": filter}})
            }
        }
    }

    /// The route of points in time, and the name of their id in its bodies.
    pub fn point_in_time(self) -> (&'static str, &'static str) {
        if self.is_opensearch { ("/_search/point_in_time", "pit_id") } else { ("/_pit", "id") }
    }
}
