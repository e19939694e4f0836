//! The routes that write, get and delete documents.
//!
//! `xerj_elastic::bulk` parses the writes of a request into items. `write_items` sends them to the
//! indexer and builds a reply for each, on behalf of `single`, `bulk` and `delete_by_query`.
//! `lookup` fetches documents by id for `get` and `mget`.

mod bulk;
mod delete_by_query;
mod get;
mod lookup;
mod mget;
mod single;
mod write_items;

use std::sync::Arc;

use axum::Router;
use axum::routing::{get, post};

use crate::node::Node;

pub(super) fn routes() -> Router<Arc<Node>> {
    let document = get(get::document).put(single::index).post(single::index).delete(single::delete);
    Router::new()
        .route("/{index}/_doc", post(single::index))
        .route("/{index}/_doc/{id}", document)
        .route("/{index}/_create/{id}", post(single::create).put(single::create))
        .route("/{index}/_update/{id}", post(single::update))
        .route("/{index}/_source/{id}", get(get::source))
        .route("/_bulk", post(bulk::bulk).put(bulk::bulk))
        .route("/{index}/_bulk", post(bulk::bulk).put(bulk::bulk))
        .route("/_mget", get(mget::mget).post(mget::mget))
        .route("/{index}/_mget", get(mget::mget).post(mget::mget))
        .route("/{index}/_delete_by_query", post(delete_by_query::delete_by_query))
}
