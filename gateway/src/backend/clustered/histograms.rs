//! OpenSearch makes all the empty buckets of a histogram before it counts them, so one search with a
//! small interval can take a whole node of the cluster down. The span is therefore measured first.

use serde_json::{Value, json};
use xerj_elastic::dsl::values::parameters_of;
use xerj_elastic::search::{Context, SearchRequest};
use xerj_opensearch::Page;
use xerj_proto::fault::Result;

use super::placed::Placed;
use super::searching::Searching;

impl Searching {
    /// `parent` is a body or an aggregation, and `query` what its documents match at least.
    pub(super) fn check_histograms(
        &self,
        parent: &Value,
        query: &Value,
        context: &Context<'_>,
        indices: &[&Placed],
    ) -> Result<()> {
        let children = ["aggs", "aggregations"].into_iter().filter_map(|it| parent[it].as_object());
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

    /// Has xerj's own histogram fill the span, which stops at its limit on buckets.
    fn check_span(
        &self,
        kind: &str,
        mut histogram: Value,
        query: &Value,
        context: &Context<'_>,
        indices: &[&Placed],
    ) -> Result<()> {
        let Value::Object(parameters) = &mut histogram else { return Ok(()) };
        let (given, hard) = (
            parameters.remove("extended_bounds").unwrap_or_default(),
            parameters.remove("hard_bounds"),
        );
        let mut of_values = parameters.clone();
        of_values.retain(|name, _| ["field", "missing", "format"].contains(&name.as_str()));
        let body = json!({"query": query, "size": 0, "aggs": {"span": {"stats": of_values}}});
        let span = Page::of(&self.send(indices, body, false)?)?.aggregations["span"].take();
        let [least, greatest] = ["min", "max"].map(|end| {
            match (hard.as_ref().map(|it| &it[end]), span[end].as_f64()) {
                (Some(bound), _) if !bound.is_null() => bound.clone(),
                (_, Some(millis)) if kind == "date_histogram" => json!(millis as i64),
                (_, value) => json!(value),
            }
        });

        for (min, max) in [(&least, &greatest), (&given["min"], &greatest), (&least, &given["max"])]
        {
            histogram["extended_bounds"] = json!({"min": min, "max": max});
            let probe =
                SearchRequest::parse(parameters_of(json!({"aggs": {"span": {kind: histogram}}}))?);
            match probe.and_then(|probe| xerj_elastic::search::check(context, &probe)) {
                Err(fault) if fault.kind.name == "too_many_buckets_exception" => return Err(fault),
                // Bounds in the wrong order span nothing.
                _ => {}
            }
        }
        Ok(())
    }
}
