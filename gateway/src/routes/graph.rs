//! The routes under `/_graph`, which create, retire and follow the links of a brain.
//!
//! Every route except `link` accepts its arguments either in the URL or in a JSON body.

use std::sync::Arc;

use axum::routing::{delete, get, post};
use axum::{Json, Router};
use serde::de::DeserializeOwned;
use xerj_api::{
    EgoReply, EgoRequest, LinkReply, LinkTypes, OverviewReply, OverviewRequest, UnlinkReply,
    UnlinkRequest,
};

use crate::error::Result;
use crate::graph;
use crate::node::Node;
use crate::request::ApiCall;

pub(super) fn routes() -> Router<Arc<Node>> {
    Router::new()
        .route("/_graph/{brain}/link", post(link))
        .route("/_graph/{brain}/link/{edge_id}", delete(unlink))
        .route("/_graph/{brain}/ego", get(ego).post(ego))
        .route("/_graph/{brain}/overview", get(overview).post(overview))
}

async fn link(mut call: ApiCall) -> Result<Json<LinkReply>> {
    let request = call.json_body()?;
    Ok(Json(graph::link(&call.node, &call.scope, call.path_param("brain"), request).await?))
}

async fn unlink(mut call: ApiCall) -> Result<Json<UnlinkReply>> {
    let request = arguments(&mut call, |call| {
        Ok(UnlinkRequest { invalid_at: call.take_param("invalid_at")? })
    })?;
    let brain = call.path_param("brain");
    let edge_id = call.path_param("edge_id");
    Ok(Json(graph::unlink(&call.node, &call.scope, brain, edge_id, request).await?))
}

async fn ego(mut call: ApiCall) -> Result<Json<EgoReply>> {
    let request = arguments(&mut call, |call| {
        Ok(EgoRequest {
            node: call.take_param("node")?,
            hops: call.take_param("hops")?,
            direction: call.take_param("direction")?,
            types: call.take_param("types")?.map(LinkTypes::Joined),
            limit: call.take_param("limit")?,
            as_of: call.take_param("as_of")?,
            include_expired: call.take_flag("include_expired")?,
        })
    })?;
    Ok(Json(graph::ego(&call.node, &call.scope, call.path_param("brain"), request).await?))
}

async fn overview(mut call: ApiCall) -> Result<Json<OverviewReply>> {
    let request = arguments(&mut call, |call| {
        Ok(OverviewRequest { as_of: call.take_param("as_of")?, top: call.take_param("top")? })
    })?;
    Ok(Json(graph::overview(&call.node, &call.scope, call.path_param("brain"), request).await?))
}

/// Reads a route's arguments from the body if there is one, and otherwise from the URL.
fn arguments<T: DeserializeOwned>(
    call: &mut ApiCall,
    from_url: impl FnOnce(&mut ApiCall) -> Result<T>,
) -> Result<T> {
    if !call.body.trim_ascii().is_empty() {
        return call.json_body();
    }
    let request = from_url(call)?;
    call.reject_unused_input()?;
    Ok(request)
}
