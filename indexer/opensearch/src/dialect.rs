//! The differences between OpenSearch and Elasticsearch, which concern vectors and points in time.

use serde_json::{Value, json};
use xerj_mapping::Similarity;

/// The product that a cluster runs, and the features that it has.
#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    /// Whether the cluster is OpenSearch rather than Elasticsearch.
    pub(crate) is_opensearch: bool,
    /// Whether the cluster supports k-nearest-neighbour search.
    pub has_knn: bool,
}

impl Dialect {
    /// Returns the mapping of a vector field.
    pub(crate) fn vector_field(self, dimensions: usize, similarity: Similarity) -> Value {
        if !self.is_opensearch {
            return json!({
                "type": "dense_vector",
                "dims": dimensions,
                "index": true,
                "similarity": similarity.name(),
            });
        }
        let space_type = match similarity {
            Similarity::Cosine | Similarity::DotProduct => "cosinesimil",
            Similarity::InnerProduct => "innerproduct",
            Similarity::L2 => "l2",
        };
        let method = json!({"name": "hnsw", "engine": "lucene", "space_type": space_type});
        json!({"type": "knn_vector", "dimension": dimensions, "method": method})
    }

    /// Returns a query for approximately the `count` nearest documents among those that match
    /// `filter`.
    pub fn knn_query(self, field: &str, vector: &[f32], count: usize, filter: Value) -> Value {
        if self.is_opensearch {
            json!({
                "knn": {field: {"vector": vector, "k": count, "filter": filter}},
            })
        } else {
            json!({
                "knn": {
                    "field": field,
                    "query_vector": vector,
                    "num_candidates": count,
                    "filter": filter,
                },
            })
        }
    }

    /// Returns the route of the point-in-time API, and the name of the id field in its JSON bodies.
    pub fn point_in_time(self) -> (&'static str, &'static str) {
        if self.is_opensearch { ("/_search/point_in_time", "pit_id") } else { ("/_pit", "id") }
    }
}
