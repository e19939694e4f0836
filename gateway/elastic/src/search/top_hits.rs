//! Ranks and fetches one page of hits, for a search, an aggregation bucket or a collapsed group.

use serde::Deserialize;
use serde_json::{Map, Value};
use xerj_proto::fault::{Fault, Result, check_cancelled};

use crate::dsl::values::{Scalar, parse_parameters};
use crate::search::context::SearchContext;
use crate::search::fetch::{FetchOptions, Fetcher};
use crate::search::matches::Matches;
use crate::search::ranking::Ranking;
use crate::search::reply::{Hits, Total};
use crate::search::sort::Sort;

/// The maximum of `from + size` within a bucket or a group.
const MAX_INNER_RESULT_WINDOW: usize = 100;

/// The parameters that select a page of hits and say what each hit contains.
pub(crate) struct TopHits {
    pub(crate) from: usize,
    pub(crate) size: usize,
    pub(crate) sort: Sort,
    track_scores: bool,
    pub(crate) fetch: FetchOptions,
}

#[derive(Deserialize)]
struct PageParameters {
    from: Option<Scalar<i32>>,
    size: Option<Scalar<i32>>,
    sort: Option<Value>,
    #[serde(default)]
    track_scores: Scalar<bool>,
}

impl TopHits {
    /// The keys of a request body that this type parses.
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

    /// Parses the body of `top_hits` or `inner_hits`.
    pub(crate) fn parse(body: Value) -> Result<Self> {
        let mut body: Map<String, Value> = parse_parameters(body)?;
        let page = Self::take_from(&mut body, 3)?;
        if let Some(key) = body.keys().next() {
            let keys = Self::KEYS.join(", ");
            return Err(Fault::parsing(format!("does not support [{key}]; it takes {keys}")));
        }
        Ok(page)
    }

    /// Removes [`Self::KEYS`] from `body` and parses them, leaving the other keys in place.
    pub(crate) fn take_from(body: &mut Map<String, Value>, default_size: usize) -> Result<Self> {
        let page_body = Self::KEYS.iter().filter_map(|key| body.shift_remove_entry(*key));
        let page_body = Value::Object(page_body.collect());
        let parameters: PageParameters = parse_parameters(page_body.clone())?;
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
            fetch: FetchOptions::parse(page_body)?,
        })
    }

    pub(crate) fn needs_scores(&self) -> bool {
        self.track_scores || self.sort.needs_scores()
    }

    /// Returns whether the reply includes `max_score`.
    pub(crate) fn has_max_score(&self) -> bool {
        self.track_scores || self.sort.starts_with_best_score()
    }

    /// Creates a pager, which shares its preparation between many sets of matches.
    pub(crate) fn prepare<'a>(&'a self, context: &'a SearchContext<'a>) -> Result<Pager<'a>> {
        if self.from + self.size > MAX_INNER_RESULT_WINDOW {
            return Err(Fault::illegal_argument(format!(
                "from + size of inner or top hits may be at most [{MAX_INNER_RESULT_WINDOW}]; \
                 ask for fewer"
            )));
        }
        Ok(Pager { page: self, context, fetcher: Fetcher::new(context, &self.fetch) })
    }
}

/// Produces the page of hits for each bucket or group.
pub(crate) struct Pager<'a> {
    page: &'a TopHits,
    context: &'a SearchContext<'a>,
    fetcher: Fetcher<'a>,
}

impl Pager<'_> {
    pub(crate) fn run(&mut self, matches: &Matches) -> Result<Hits> {
        let page = self.page;
        let mut ranking = Ranking::new(self.context.readers, &page.sort, page.from + page.size)?;
        for part in matches.segments.iter().filter(|part| !part.docs.is_empty()) {
            check_cancelled()?;
            let mut segment = ranking.segment(part.reader, part.segment)?;
            segment.add(&part.docs, if page.needs_scores() { &part.scores } else { &[] });
            ranking.merge(segment)?;
        }
        let scores = matches.segments.iter().flat_map(|part| &part.scores).copied();
        let best = ranking.into_best();
        Ok(Hits {
            total: Some(Total::counted(matches.count(), u64::MAX)),
            max_score: scores.reduce(f32::max).filter(|_| page.has_max_score()),
            hits: self.fetcher.hits(best.get(page.from..).unwrap_or_default(), &page.sort)?,
        })
    }
}
