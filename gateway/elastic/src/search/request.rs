//! The body of `_search`.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Map, Value, json};
use xerj_mapping::dates::duration_millis;
use xerj_proto::fault::{Fault, Kind, Result};

use crate::dsl::values::{OneOrMany, Scalar, items_of, parameters_of};
use crate::dsl::{Nearest, Query, SourceFilter, parse_query};
use crate::search::aggregations::Aggregations;
use crate::search::collapse::Collapse;
use crate::search::top_hits::TopHits;

/// The most that `from` and `size` may add up to, unless an index's settings say otherwise.
pub const DEFAULT_WINDOW: usize = 10_000;

/// The least that a search by vector finds if it does not say.
pub const DEFAULT_K: usize = 10;

const DEFAULT_COUNT_UP_TO: u64 = 10_000;
const MAX_SLICES: u64 = 1024;

/// A search.
pub struct SearchRequest {
    /// What to match.
    pub query: Query,
    /// The point in time to search, in place of indices.
    pub point_in_time: Option<PointInTime>,
    pub(crate) page: TopHits,
    pub(crate) aggregations: Aggregations,
    pub(crate) post_filter: Option<Query>,
    pub(crate) search_after: Option<Vec<Value>>,
    pub(crate) collapse: Option<Collapse>,
    /// Past this the total is only a lower bound. `None` asks for no total.
    pub(crate) count_up_to: Option<u64>,
    pub(crate) min_score: Option<f32>,
    pub(crate) terminate_after: Option<u64>,
    /// How long each phase of the search may take.
    pub timeout: Option<Duration>,
    pub(crate) slice: Option<Slice>,
    /// The body, with all that it searches for in `query`.
    pub(crate) written: Map<String, Value>,
}

/// `pit`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PointInTime {
    /// As opening it gave it.
    pub id: String,
    /// How much longer to keep it.
    pub keep_alive: Option<String>,
}

/// One of several searches that divide the hits between them.
#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Slice {
    pub(crate) id: Scalar<u64>,
    pub(crate) max: Scalar<u64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Body {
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
    /// Reads a body.
    pub fn parse(mut body: Map<String, Value>) -> Result<Self> {
        // Tools send these whether or not they ask for anything.
        body.retain(|key, value| match key.as_str() {
            "script_fields" | "runtime_mappings" => {
                value.as_object().is_none_or(|it| !it.is_empty())
            }
            "profile" => *value != false,
            "stats" => false,
            _ => true,
        });
        if body.get("query").is_some_and(Value::is_null) {
            return Err(Fault::parsing("[query] cannot be null; leave it out to match everything"));
        }
        let mut written = body.clone();
        let page = TopHits::take_from(&mut body, 10)?;
        let body: Body = parameters_of(body.into()).map_err(|fault| {
            let others = TopHits::KEYS.join("`, `");
            Fault {
                reason: fault.reason.replacen("one of ", &format!("one of `{others}`, "), 1),
                ..fault
            }
            .within("search")
        })?;
        let timeout = body.timeout.map(|timeout| duration_millis(&timeout.0)).transpose()?;
        if let Some(Slice { id: Scalar(id), max: Scalar(max) }) = body.slice
            && (id >= max || !(2..=MAX_SLICES).contains(&max))
        {
            let cure = format!("takes a [max] from 2 to {MAX_SLICES}, and an [id] below it");
            return Err(Fault::illegal_argument(cure).within("slice"));
        }
        let by_vector = body.knn.0.into_iter().map(|knn| json!({ "knn": knn }));
        let queries: Vec<_> = body.query.into_iter().chain(by_vector).collect();
        if written.shift_remove("knn").is_some() {
            written.insert("query".into(), json!({"bool": {"should": queries}}));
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
            count_up_to: count_up_to(body.track_total_hits.as_ref().map(|track| &*track.0))?,
            min_score: body.min_score.map(|score| score.0),
            terminate_after: body.terminate_after.map(|count| count.0).filter(|count| *count > 0),
            timeout: timeout.filter(|ms| *ms > 0).map(|ms| Duration::from_millis(ms as u64)),
            slice: body.slice,
            written,
        })
    }

    /// Refuses what a search cannot be, alone or as the start of a scroll.
    pub fn validate(&self, is_scroll: bool) -> Result<()> {
        let page = &self.page;
        let in_scroll = [
            (page.size == 0, "a [size] of 0"),
            (page.from > 0, "[from]"),
            (self.count_up_to.is_none(), "[track_total_hits] turned off"),
            (self.search_after.is_some(), "[search_after]"),
            (self.collapse.is_some(), "[collapse]"),
            (self.point_in_time.is_some(), "[pit]"),
        ];
        let reason = match in_scroll.iter().find(|(is_given, _)| is_scroll && *is_given) {
            Some((_, what)) => format!("a scroll cannot have {what}; leave it out"),
            None if self.search_after.is_some() && page.from > 0 => {
                "[search_after] takes the place of [from]; leave one of them out".to_owned()
            }
            None if self.slice.is_some() && !is_scroll && self.point_in_time.is_none() => {
                "[slice] needs a scroll or a point in time".to_owned()
            }
            None => return Ok(()),
        };
        Err(Fault::new(Kind::VALIDATION, reason))
    }

    /// Refuses a page that lies past an index's `max_result_window`.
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

    /// For a total that is given as a bare number, which cannot say that it is a lower bound.
    pub fn count_exactly(&mut self, was_tracking_given: bool) -> Result<()> {
        match self.count_up_to {
            None | Some(u64::MAX) => {}
            Some(_) if !was_tracking_given => self.count_up_to = Some(u64::MAX),
            Some(_) => {
                let reason = "with [rest_total_hits_as_int], [track_total_hits] is true or false";
                return Err(Fault::illegal_argument(reason));
            }
        }
        Ok(())
    }

    /// Has each hit's `sort` end in a value that no other hit has, as Elasticsearch does in a
    /// point in time, so that `search_after` loses no ties.
    pub fn show_tie_breaker(&mut self) {
        let shown = self.page.sort.shown;
        if self.collapse.is_none() {
            self.page.sort.show_tie_breaker();
        }
        if let Some(sort) = self.written.get_mut("sort").filter(|_| self.page.sort.shown > shown) {
            *sort = items_of(sort.take()).into_iter().chain(["_shard_doc".into()]).collect();
        }
    }

    /// How many documents a search by vector finds if it does not say.
    pub fn default_k(&self) -> usize {
        (self.page.from + self.page.size).clamp(DEFAULT_K, DEFAULT_WINDOW)
    }

    /// Which fields of each hit come back.
    pub fn source(&self) -> &SourceFilter {
        &self.page.fetch.source
    }

    /// The names and patterns of the fields that it asks about.
    pub fn fields(&self) -> Vec<&str> {
        self.searched_fields().chain(self.page.fetch.fields()).collect()
    }

    /// The names and patterns of the fields that it searches, aggregates or sorts by.
    pub fn deciding_fields(&self) -> Vec<&str> {
        self.searched_fields().chain(self.page.sort.fields()).collect()
    }

    fn searched_fields(&self) -> impl Iterator<Item = &str> {
        let filtered = self.post_filter.iter().flat_map(Query::fields);
        self.query.fields().into_iter().chain(self.aggregations.fields()).chain(filtered)
    }

    /// Its searches by vector.
    pub fn nearest_queries(&self) -> impl Iterator<Item = &Nearest> {
        [&self.query].into_iter().chain(&self.post_filter).flat_map(Query::nearest_queries)
    }
}

fn count_up_to(track_total_hits: Option<&str>) -> Result<Option<u64>> {
    Ok(match track_total_hits {
        None => Some(DEFAULT_COUNT_UP_TO),
        Some("true" | "") => Some(u64::MAX),
        Some("false" | "-1") => None,
        Some(count) => Some(count.parse().map_err(|_| {
            Fault::illegal_argument("[track_total_hits] takes true, false or a whole number")
        })?),
    })
}
