//! A page of hits: of a search, of a bucket, or of a collapsed group.

use serde::Deserialize;
use serde_json::{Map, Value};
use xerj_proto::fault::{Fault, Result, check_cancelled};

use crate::dsl::values::{Scalar, parameters_of};
use crate::search::context::Context;
use crate::search::fetch::{Fetch, Fetcher};
use crate::search::matches::Matches;
use crate::search::ranking::Ranking;
use crate::search::reply::{Hits, Total};
use crate::search::sort::Sort;

/// How deep a page may lie within a bucket or a group.
const INNER_WINDOW: usize = 100;

pub(crate) struct TopHits {
    pub(crate) from: usize,
    pub(crate) size: usize,
    pub(crate) sort: Sort,
    track_scores: bool,
    pub(crate) fetch: Fetch,
}

#[derive(Deserialize)]
struct Parameters {
    from: Option<Scalar<i32>>,
    size: Option<Scalar<i32>>,
    sort: Option<Value>,
    #[serde(default)]
    track_scores: Scalar<bool>,
}

impl TopHits {
    pub(crate) const KEYS: [&str; 12] = [
        "from",
        "size",
        "sort",
        "track_scores",
        "_source",
        "fields",
        "docvalue_fields",
        "stored_fields",
        "highlight",
        "version",
        "seq_no_primary_term",
        "explain",
    ];

    /// Reads the body of `top_hits` or `inner_hits`.
    pub(crate) fn parse(body: Value) -> Result<Self> {
        let mut body: Map<String, Value> = parameters_of(body)?;
        let page = Self::take_from(&mut body, 3)?;
        if let Some(key) = body.keys().next() {
            let keys = Self::KEYS.join(", ");
            return Err(Fault::parsing(format!("does not support [{key}]; it takes {keys}")));
        }
        Ok(page)
    }

    /// Takes its own keys out of a body that has others.
    pub(crate) fn take_from(body: &mut Map<String, Value>, default_size: usize) -> Result<Self> {
        let own = Self::KEYS.iter().filter_map(|key| body.shift_remove_entry(*key));
        let own = Value::Object(own.collect());
        let parameters: Parameters = parameters_of(own.clone())?;
        let count = |name: &str, given: Option<Scalar<i32>>, default| match given {
            Some(Scalar(count)) => usize::try_from(count).map_err(|_| {
                Fault::illegal_argument(format!("[{name}] cannot be negative, as [{count}] is"))
            }),
            None => Ok(default),
        };
        Ok(Self {
            from: count("from", parameters.from, 0)?,
            size: count("size", parameters.size, default_size)?,
            sort: Sort::parse(parameters.sort).map_err(|fault| fault.within("sort"))?,
            track_scores: parameters.track_scores.0,
            fetch: Fetch::parse(own)?,
        })
    }

    pub(crate) fn needs_scores(&self) -> bool {
        self.track_scores || self.sort.needs_scores()
    }

    /// Whether the reply gives the highest score.
    pub(crate) fn has_max_score(&self) -> bool {
        self.track_scores || self.sort.starts_with_best_score()
    }

    /// For many sets of matches, which share the work of preparing.
    pub(crate) fn prepare<'a>(&'a self, context: &'a Context<'a>) -> Result<Pager<'a>> {
        if self.from + self.size > INNER_WINDOW {
            return Err(Fault::illegal_argument(format!(
                "from + size of inner or top hits may be at most [{INNER_WINDOW}]; ask for fewer"
            )));
        }
        Ok(Pager { page: self, context, fetcher: Fetcher::new(context, &self.fetch) })
    }
}

pub(crate) struct Pager<'a> {
    page: &'a TopHits,
    context: &'a Context<'a>,
    fetcher: Fetcher<'a>,
}

impl Pager<'_> {
    pub(crate) fn run(&mut self, matches: &Matches) -> Result<Hits> {
        let page = self.page;
        let mut ranking = Ranking::new(self.context.readers, &page.sort, page.from + page.size)?;
        for matches in matches.0.iter().filter(|matches| !matches.docs.is_empty()) {
            check_cancelled()?;
            let mut segment = ranking.segment(matches.reader, matches.segment)?;
            segment.add(&matches.docs, if page.needs_scores() { &matches.scores } else { &[] });
            ranking.merge(segment)?;
        }
        let scores = matches.0.iter().flat_map(|matches| &matches.scores).copied();
        let best = ranking.into_best();
        Ok(Hits {
            total: Some(Total::counted(matches.count(), u64::MAX)),
            max_score: scores.reduce(f32::max).filter(|_| page.has_max_score()),
            hits: self.fetcher.hits(best.get(page.from..).unwrap_or_default(), &page.sort)?,
        })
    }
}
