//! `_search`, and the routes that stand on it.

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
use crate::request::Call;
use crate::search::{Advice, SearchReply, Spelling, Targets};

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

/// One search, read and not yet run.
struct Search {
    /// `None` where the request names no indices.
    expression: Option<String>,
    options: IndicesOptions,
    /// With the URL's parameters, so that a hint can offer it again.
    body: Map<String, Value>,
    request: SearchRequest,
    spelling: Spelling,
    shares_statistics: bool,
    scroll: Option<Duration>,
}

async fn search(mut call: Call) -> Result<Json<SearchReply>> {
    let mut body = call.object()?;
    parameters::move_into(&mut body, &mut call)?;
    let spelling = parameters::spelling(&mut call)?;
    let search = Search {
        expression: call.named_expression(),
        options: call.indices_options(IndicesOptions::default())?,
        request: parameters::request(&body, spelling)?,
        body,
        spelling,
        shares_statistics: parameters::shares_statistics(call.take("search_type")?)?,
        scroll: call.duration("scroll")?,
    };
    let allows_partial = call.flag("allow_partial_search_results")?.unwrap_or(true);
    call.accept(&parameters::WITHOUT_EFFECT);
    call.finish_url()?;
    search.request.validate(search.scroll.is_some())?;
    let node = Arc::clone(&call.node);
    let reply = node.searches.run(move || search.run(&call)).await?;
    if !allows_partial {
        reply.shards.require_all()?;
    }
    Ok(Json(reply))
}

impl Search {
    /// Blocks.
    fn run(self, call: &Call) -> Result<SearchReply> {
        let Self { expression, options, body, mut request, spelling, shares_statistics, scroll } =
            self;
        if let Some(point) = request.point_in_time.take() {
            if expression.is_some() {
                return Err(point_in_time::refuse_indices());
            }
            return point_in_time::search(call, request, point, spelling, shares_statistics);
        }
        let (view, expression) = (call.view(), expression.as_deref().unwrap_or("*"));
        let indices = call.resolve(&view, expression, options)?;
        // The later pages of a scroll could not say that an index is missing.
        let open = if scroll.is_some() { Targets::open } else { Targets::open_intact };
        let targets = open(&call.node, &indices)?;
        check_statistics(shares_statistics, &targets)?;
        if let Some(keep_alive) = scroll {
            return scroll::start(call, targets, request, spelling, keep_alive);
        }
        let mut reply = targets.search(&request, spelling)?;
        let advice = Advice { expression, body: &body, request: &request, targets: &targets };
        reply.extras.hints = advice.hints(&reply.found);
        if targets.readers.is_empty() {
            reply.extras.hints.push(call.close_indices(&view, expression));
        }
        Ok(reply)
    }
}

fn check_statistics(are_shared: bool, targets: &Targets) -> Result<()> {
    if are_shared && targets.readers.len() > 1 {
        return Err(ApiError::illegal_argument(
            "[dfs_query_then_fetch] is not supported across indices, each of which scores by its \
             own statistics; leave [search_type] out",
        ));
    }
    Ok(())
}
