//! Parses and validates the body of a `_search` request.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Map, Value, json};
use xerj_mapping::dates::duration_millis;
use xerj_proto::fault::{Fault, FaultKind, Result};

use crate::dsl::values::{OneOrMany, Scalar, items_of, parse_parameters};
use crate::dsl::{KnnQuery, Query, SourceFilter, parse_query};
use crate::search::aggregations::Aggregations;
use crate::search::collapse::Collapse;
use crate::search::top_hits::TopHits;

/// The maximum of `from + size`, unless an index's settings override it.
pub const DEFAULT_MAX_RESULT_WINDOW: usize = 10_000;

/// The minimum number of documents that a vector search finds when it has no `k`.
pub const DEFAULT_K: usize = 10;

const DEFAULT_TOTAL_HITS_LIMIT: u64 = 10_000;
const MAX_SLICES: u64 = 1024;

/// A parsed search request.
pub struct SearchRequest {
    /// The query, which includes any top-level `knn` searches.
    pub query: Query,
    /// The point in time to search instead of a list of indices.
    pub point_in_time: Option<PointInTime>,
    /// Which hits to return, in which order, and with which fields.
    pub(crate) page: TopHits,
    pub(crate) aggregations: Aggregations,
    pub(crate) post_filter: Option<Query>,
    pub(crate) search_after: Option<Vec<Value>>,
    pub(crate) collapse: Option<Collapse>,
    /// The number of hits up to which the total is exact. If it is `None`, no total is returned.
    pub(crate) total_hits_limit: Option<u64>,
    pub(crate) min_score: Option<f32>,
    pub(crate) terminate_after: Option<u64>,
    /// The maximum time that each phase of the search may take.
    pub timeout: Option<Duration>,
    pub(crate) slice: Option<Slice>,
    /// The JSON body for forwarding to a cluster, with any top-level `knn` moved into `query`.
    pub(crate) raw_body: Map<String, Value>,
}

/// The `pit` parameter of a search.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PointInTime {
    /// The id that was returned when the point in time was opened.
    pub id: String,
    /// How much longer the point in time is kept open.
    pub keep_alive: Option<String>,
}

/// The `slice` parameter, which selects one of `max` disjoint parts of the hits.
#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Slice {
    pub(crate) id: Scalar<u64>,
    pub(crate) max: Scalar<u64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SearchBody {
    query: Option<Value>,
    #[serde(default)]
    knn: OneOrMany<Value>,
    #[serde(alias = "aggregations")]
    aggs: Option<Value>,
    post_filter: Option<Value>,
    search_after: Option<Vec<Value>>,
    collapse: Option<Value>,
    track_total_hits: Option<Scalar<String>>,
    min_score: Option<Scalar<f32>>,
    terminate_after: Option<Scalar<u64>>,
    timeout: Option<Scalar<String>>,
    pit: Option<PointInTime>,
    slice: Option<Slice>,
}

impl SearchRequest {
    /// Parses a request body.
    pub fn parse(mut body: Map<String, Value>) -> Result<Self> {
        // Some clients always send these keys, even with values that request nothing.
        body.retain(|key, value| match key.as_str() {
            "script_fields" | "runtime_mappings" => {
                value.as_object().is_none_or(|entries| !entries.is_empty())
            }
            "profile" => *value != false,
            "stats" => false,
            _ => true,
        });
        if body.get("query").is_some_and(Value::is_null) {
            return Err(Fault::parsing("[query] cannot be null; leave it out to match everything"));
        }
        let mut raw_body = body.clone();
        let page = TopHits::take_from(&mut body, 10)?;
        let body: SearchBody = parse_parameters(body.into()).map_err(|fault| {
            let page_keys = TopHits::KEYS.join("`, `");
            // The error lists the supported keys, which must include those that were taken above.
            let reason = fault.reason.replacen("one of ", &format!("one of `{page_keys}`, "), 1);
            Fault { reason, ..fault }.within("search")
        })?;
        let timeout = body.timeout.map(|timeout| duration_millis(&timeout.0)).transpose()?;
        if let Some(Slice { id: Scalar(id), max: Scalar(max) }) = body.slice
            && (id >= max || !(2..=MAX_SLICES).contains(&max))
        {
            let remedy = format!("takes a [max] from 2 to {MAX_SLICES}, and an [id] below it");
            return Err(Fault::illegal_argument(remedy).within("slice"));
        }
        let knn_queries = body.knn.0.into_iter().map(|knn| json!({ "knn": knn }));
        let queries: Vec<_> = body.query.into_iter().chain(knn_queries).collect();
        if raw_body.shift_remove("knn").is_some() {
            raw_body.insert("query".into(), json!({"bool": {"should": queries}}));
        }
        let queries = queries.into_iter().map(parse_query);
        let query = match <[Query; 1]>::try_from(queries.collect::<Result<Vec<_>>>()?) {
            Ok([only]) => only,
            Err(none) if none.is_empty() => Query::All,
            Err(several) => Query::any_of(several),
        };
        Ok(Self {
            query,
            point_in_time: body.pit,
            page,
            aggregations: body.aggs.map(Aggregations::parse).transpose()?.unwrap_or_default(),
            post_filter: body.post_filter.map(parse_query).transpose()?,
            search_after: body.search_after,
            collapse: body.collapse.map(Collapse::parse).transpose()?,
            total_hits_limit: parse_track_total_hits(
                body.track_total_hits.as_ref().map(|track| &*track.0),
            )?,
            min_score: body.min_score.map(|score| score.0),
            terminate_after: body.terminate_after.map(|count| count.0).filter(|count| *count > 0),
            timeout: timeout
                .filter(|millis| *millis > 0)
                .map(|millis| Duration::from_millis(millis as u64)),
            slice: body.slice,
            raw_body,
        })
    }

    /// Rejects combinations of parameters that are not allowed in a search, or in a scroll.
    pub fn validate(&self, is_scroll: bool) -> Result<()> {
        let page = &self.page;
        let forbidden_in_scroll = [
            (page.size == 0, "a [size] of 0"),
            (page.from > 0, "[from]"),
            (self.total_hits_limit.is_none(), "[track_total_hits] turned off"),
            (self.search_after.is_some(), "[search_after]"),
            (self.collapse.is_some(), "[collapse]"),
            (self.point_in_time.is_some(), "[pit]"),
        ];
        let reason = match forbidden_in_scroll.iter().find(|(is_given, _)| is_scroll && *is_given) {
            Some((_, what)) => format!("a scroll cannot have {what}; leave it out"),
            None if self.search_after.is_some() && page.from > 0 => {
                "[search_after] takes the place of [from]; leave one of them out".to_owned()
            }
            None if self.slice.is_some() && !is_scroll && self.point_in_time.is_none() => {
                "[slice] needs a scroll or a point in time".to_owned()
            }
            None => return Ok(()),
        };
        Err(Fault::new(FaultKind::VALIDATION, reason))
    }

    /// Rejects a page that ends after an index's `max_result_window`.
    pub fn check_window(&self, window: usize) -> Result<()> {
        let end = self.page.from + self.page.size;
        if end <= window {
            return Ok(());
        }
        Err(Fault::illegal_argument(format!(
            "Result window is too large: from + size is [{end}], and may be [{window}]; page with \
             [search_after] or a scroll, or raise [index.max_result_window]"
        )))
    }

    /// Makes the total exact, for `rest_total_hits_as_int`. A plain number cannot say that it is
    /// only a lower bound, so an explicit numeric `track_total_hits` is rejected.
    pub fn count_exactly(&mut self, was_tracking_given: bool) -> Result<()> {
        match self.total_hits_limit {
            None | Some(u64::MAX) => {}
            Some(_) if !was_tracking_given => self.total_hits_limit = Some(u64::MAX),
            Some(_) => {
                let reason = "with [rest_total_hits_as_int], [track_total_hits] is true or false";
                return Err(Fault::illegal_argument(reason));
            }
        }
        Ok(())
    }

    /// Appends a unique value to each hit's `sort`, so that `search_after` does not skip ties.
    /// Elasticsearch does the same in a point in time.
    pub fn show_tie_breaker(&mut self) {
        let shown = self.page.sort.shown;
        if self.collapse.is_none() {
            self.page.sort.show_tie_breaker();
        }
        if let Some(sort) = self.raw_body.get_mut("sort").filter(|_| self.page.sort.shown > shown) {
            *sort = items_of(sort.take()).into_iter().chain(["_shard_doc".into()]).collect();
        }
    }

    /// Returns the number of documents that a vector search finds when it has no `k`.
    pub fn default_k(&self) -> usize {
        (self.page.from + self.page.size).clamp(DEFAULT_K, DEFAULT_MAX_RESULT_WINDOW)
    }

    /// Returns the filter that selects the fields of each hit's source.
    pub fn source(&self) -> &SourceFilter {
        &self.page.fetch.source
    }

    /// Returns the names and patterns of the fields that the request searches, aggregates or
    /// returns.
    pub fn fields(&self) -> Vec<&str> {
        self.searched_fields().chain(self.page.fetch.fields()).collect()
    }

    /// Returns the names and patterns of the fields that the request searches, aggregates or sorts
    /// by.
    pub fn searched_and_sorted_fields(&self) -> Vec<&str> {
        self.searched_fields().chain(self.page.sort.fields()).collect()
    }

    /// Returns the fields that the aggregations read, or `None` if the request has no aggregations.
    pub fn aggregated_fields(&self) -> Option<Vec<&str>> {
        (!self.aggregations.is_empty()).then(|| self.aggregations.fields())
    }

    /// Returns whether an aggregation covers the documents that the query does not match.
    pub fn has_global_aggregation(&self) -> bool {
        self.aggregations.has_type("global")
    }

    /// Returns whether the aggregations would also be valid inside a `terms` aggregation.
    pub fn can_nest_aggregations(&self) -> bool {
        !self.has_global_aggregation() && !self.aggregations.has_type("composite")
    }

    fn searched_fields(&self) -> impl Iterator<Item = &str> {
        let filtered = self.post_filter.iter().flat_map(Query::fields);
        self.query.fields().into_iter().chain(self.aggregations.fields()).chain(filtered)
    }

    /// Returns the `knn` and `semantic` queries in the query and the post filter.
    pub fn nearest_queries(&self) -> impl Iterator<Item = &KnnQuery> {
        [&self.query].into_iter().chain(&self.post_filter).flat_map(Query::nearest_queries)
    }
}

fn parse_track_total_hits(track_total_hits: Option<&str>) -> Result<Option<u64>> {
    Ok(match track_total_hits {
        None => Some(DEFAULT_TOTAL_HITS_LIMIT),
        Some("true" | "") => Some(u64::MAX),
        Some("false" | "-1") => None,
        Some(count) => Some(count.parse().map_err(|_| {
            Fault::illegal_argument("[track_total_hits] takes true, false or a whole number")
        })?),
    })
}
