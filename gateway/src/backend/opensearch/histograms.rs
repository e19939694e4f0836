//! Rejects histogram aggregations that would create too many buckets in the cluster.
//!
//! OpenSearch creates all the empty buckets of a histogram before it counts them, so one search
//! with a small interval can crash a cluster node. The range of values is therefore measured first.

use serde_json::{Value, json};
use xerj_elastic::dsl::values::parse_parameters;
use xerj_elastic::search::{SearchContext, SearchRequest};
use xerj_opensearch::SearchResponse;
use xerj_proto::fault::Result;

use super::cluster_index::ClusterIndex;
use super::searcher::ClusterSearcher;

impl ClusterSearcher {
    /// Checks every histogram under `parent`, which is a search body or an aggregation. All
    /// documents that reach `parent` match `query`.
    pub(super) fn check_histograms(
        &self,
        parent: &Value,
        query: &Value,
        context: &SearchContext<'_>,
        indices: &[&ClusterIndex],
    ) -> Result<()> {
        let children =
            ["aggs", "aggregations"].into_iter().filter_map(|key| parent[key].as_object());
        for aggregation in children.flat_map(|children| children.values()) {
            for kind in ["date_histogram", "histogram"] {
                if let Some(histogram) = aggregation.get(kind) {
                    self.check_span(kind, histogram.clone(), query, context, indices)?;
                }
            }
            let inner = match (aggregation.get("global"), aggregation.get("filter")) {
                (Some(_), _) => &json!({"match_all": {}}),
                (_, Some(filter)) => &json!({"bool": {"filter": [query, filter]}}),
                _ => query,
            };
            self.check_histograms(aggregation, inner, context, indices)?;
        }
        Ok(())
    }

    /// Asks the cluster for the field's minimum and maximum, and then runs xerj's own histogram
    /// over that range, which fails at xerj's limit on buckets.
    fn check_span(
        &self,
        kind: &str,
        mut histogram: Value,
        query: &Value,
        context: &SearchContext<'_>,
        indices: &[&ClusterIndex],
    ) -> Result<()> {
        let Value::Object(parameters) = &mut histogram else { return Ok(()) };
        let extended_bounds = parameters.remove("extended_bounds").unwrap_or_default();
        let hard_bounds = parameters.remove("hard_bounds");
        let mut stats = parameters.clone();
        stats.retain(|name, _| ["field", "missing", "format"].contains(&name.as_str()));
        let body = json!({"query": query, "size": 0, "aggs": {"span": {"stats": stats}}});
        let span =
            SearchResponse::parse(&self.send(indices, body, false)?)?.aggregations["span"].take();
        let [lowest, highest] = ["min", "max"].map(|end| {
            match (hard_bounds.as_ref().map(|bounds| &bounds[end]), span[end].as_f64()) {
                (Some(bound), _) if !bound.is_null() => bound.clone(),
                (_, Some(millis)) if kind == "date_histogram" => json!(millis as i64),
                (_, value) => json!(value),
            }
        });

        let ranges = [
            (&lowest, &highest),
            (&extended_bounds["min"], &highest),
            (&lowest, &extended_bounds["max"]),
        ];
        for (min, max) in ranges {
            histogram["extended_bounds"] = json!({"min": min, "max": max});
            let probe = SearchRequest::parse(parse_parameters(
                json!({"aggs": {"span": {kind: histogram}}}),
            )?);
            match probe.and_then(|probe| xerj_elastic::search::check(context, &probe)) {
                Err(fault) if fault.kind.name == "too_many_buckets_exception" => return Err(fault),
                // Other errors are ignored. Reversed bounds, for example, create no buckets.
                _ => {}
            }
        }
        Ok(())
    }
}
