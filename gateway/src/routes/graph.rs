//! `/_graph`: makes, retires and walks the links of a brain.
//!
//! All but `link` take their arguments either in the URL or as a body.

use std::sync::Arc;

use axum::routing::{delete, get, post};
use axum::{Json, Router};
use serde::de::DeserializeOwned;
use xerj_api::{
    Ego, EgoRequest, LinkTypes, Linked, Overview, OverviewRequest, UnlinkRequest, Unlinked,
};

use crate::error::Result;
use crate::graph;
use crate::node::Node;
use crate::request::Call;

pub(super) fn routes() -> Router<Arc<Node>> {
    Router::new()
        .route("/_graph/{brain}/link", post(link))
        .route("/_graph/{brain}/link/{edge_id}", delete(unlink))
        .route("/_graph/{brain}/ego", get(ego).post(ego))
        .route("/_graph/{brain}/overview", get(overview).post(overview))
}

async fn link(mut call: Call) -> Result<Json<Linked>> {
    let request = call.json()?;
    Ok(Json(graph::link(&call.node, &call.scope, call.segment("brain"), request).await?))
}

async fn unlink(mut call: Call) -> Result<Json<Unlinked>> {
    let request =
        arguments(&mut call, |call| Ok(UnlinkRequest { invalid_at: call.take("invalid_at")? }))?;
    let (brain, edge_id) = (call.segment("brain"), call.segment("edge_id"));
    Ok(Json(graph::unlink(&call.node, &call.scope, brain, edge_id, request).await?))
}

async fn ego(mut call: Call) -> Result<Json<Ego>> {
    let request = arguments(&mut call, |call| {
        Ok(EgoRequest {
            node: call.take("node")?,
            hops: call.take("hops")?,
            direction: call.take("direction")?,
            types: call.take("types")?.map(LinkTypes::Joined),
            limit: call.take("limit")?,
            as_of: call.take("as_of")?,
            include_expired: call.flag("include_expired")?,
        })
    })?;
    Ok(Json(graph::ego(&call.node, &call.scope, call.segment("brain"), request).await?))
}

async fn overview(mut call: Call) -> Result<Json<Overview>> {
    let request = arguments(&mut call, |call| {
        Ok(OverviewRequest { as_of: call.take("as_of")?, top: call.take("top")? })
    })?;
    Ok(Json(graph::overview(&call.node, &call.scope, call.segment("brain"), request).await?))
}

fn arguments<T: DeserializeOwned>(
    call: &mut Call,
    from_url: impl FnOnce(&mut Call) -> Result<T>,
) -> Result<T> {
    if !call.body.trim_ascii().is_empty() {
        return call.json();
    }
    let request = from_url(call)?;
    call.finish()?;
    Ok(request)
}
