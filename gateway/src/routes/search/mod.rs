//! The `_search` API, and the APIs built on it: count, explain, multi-search, scroll and point in
//! time.

mod count;
mod explain;
mod multi;
mod parameters;
mod point_in_time;
mod scroll;

use std::sync::Arc;
use std::time::Duration;

use axum::routing::{delete, get, post};
use axum::{Json, Router};
use serde_json::{Map, Value};
use xerj_elastic::search::SearchRequest;

use crate::catalogue::IndicesOptions;
use crate::error::{ApiError, Result};
use crate::node::Node;
use crate::request::ApiCall;
use crate::search::{
    HintBuilder, ReplyFormat, SearchReply, SearchTargets, skip_unmatchable_datasets,
};

pub(super) fn routes() -> Router<Arc<Node>> {
    let scrolls = || get(scroll::next).post(scroll::next).delete(scroll::close);
    Router::new()
        .route("/_search", get(search).post(search))
        .route("/{index}/_search", get(search).post(search))
        .route("/_count", get(count::count).post(count::count))
        .route("/{index}/_count", get(count::count).post(count::count))
        .route("/_msearch", get(multi::search).post(multi::search))
        .route("/{index}/_msearch", get(multi::search).post(multi::search))
        .route("/{index}/_explain/{id}", get(explain::explain).post(explain::explain))
        .route("/_search/scroll", scrolls())
        .route("/_search/scroll/{scroll_id}", scrolls())
        .route("/{index}/_pit", post(point_in_time::open))
        .route("/_pit", delete(point_in_time::close))
        .route("/{index}/_search/point_in_time", post(point_in_time::open_as_opensearch))
        .route("/_search/point_in_time", delete(point_in_time::close_as_opensearch))
}

/// A search that has been parsed but not run yet.
struct ParsedSearch {
    /// The index expression, or `None` if the request names no indices.
    expression: Option<String>,
    options: IndicesOptions,
    /// The body with the URL parameters merged into it, so that a hint can repeat the search.
    body: Map<String, Value>,
    request: SearchRequest,
    reply_format: ReplyFormat,
    /// Whether the request asked for `dfs_query_then_fetch`, which scores with statistics from all
    /// indices.
    shares_statistics: bool,
    /// The keep-alive time, if the search opens a scroll.
    scroll: Option<Duration>,
}

async fn search(mut call: ApiCall) -> Result<Json<SearchReply>> {
    let mut body = call.json_object()?;
    parameters::merge_into_body(&mut body, &mut call)?;
    let reply_format = parameters::reply_format(&mut call)?;
    let search = ParsedSearch {
        expression: call.named_expression(),
        options: call.indices_options(IndicesOptions::default())?,
        request: parameters::request(&body, reply_format)?,
        body,
        reply_format,
        shares_statistics: parameters::shares_statistics(call.take_param("search_type")?)?,
        scroll: call.take_duration("scroll")?,
    };
    let allows_partial = call.take_flag("allow_partial_search_results")?.unwrap_or(true);
    call.ignore_params(&parameters::IGNORED_PARAMETERS);
    call.reject_unused_params()?;
    search.request.validate(search.scroll.is_some())?;
    let node = Arc::clone(&call.node);
    let reply = node.search_limiter.run(move || search.run(&call)).await?;
    if !allows_partial {
        reply.shards.require_all()?;
    }
    Ok(Json(reply))
}

impl ParsedSearch {
    /// Runs the search on a point in time, as a new scroll, or as a plain search. This call blocks.
    fn run(self, call: &ApiCall) -> Result<SearchReply> {
        let Self {
            expression,
            options,
            body,
            mut request,
            reply_format,
            shares_statistics,
            scroll,
        } = self;
        if let Some(point) = request.point_in_time.take() {
            if expression.is_some() {
                return Err(point_in_time::refuse_indices());
            }
            return point_in_time::search(call, request, point, reply_format, shares_statistics);
        }
        let view = call.view();
        let expression = expression.as_deref().unwrap_or("*");
        let mut indices = call.resolve(&view, expression, options)?;
        let skipped =
            if scroll.is_none() { skip_unmatchable_datasets(&mut indices, &request) } else { 0 };
        // A scroll fails on a damaged index, because its later pages could not report the omission.
        let open = if scroll.is_some() { SearchTargets::open } else { SearchTargets::open_intact };
        let targets = open(&call.node, &indices)?;
        check_statistics(shares_statistics, &targets)?;
        if let Some(keep_alive) = scroll {
            return scroll::start(call, targets, request, reply_format, keep_alive);
        }
        let mut reply = targets.search(&request, reply_format)?;
        reply.shards.add_skipped(skipped);
        let hint_builder =
            HintBuilder { expression, body: &body, request: &request, targets: &targets };
        reply.extras.hints = hint_builder.hints(&reply.found);
        if targets.readers.is_empty() {
            reply.extras.hints.push(call.similar_index_hint(&view, expression));
        }
        Ok(reply)
    }
}

/// Rejects `dfs_query_then_fetch` on more than one index.
fn check_statistics(are_shared: bool, targets: &SearchTargets) -> Result<()> {
    if are_shared && targets.readers.len() > 1 {
        return Err(ApiError::illegal_argument(
            "[dfs_query_then_fetch] is not supported across indices, each of which scores by its \
             own statistics; leave [search_type] out",
        ));
    }
    Ok(())
}
