//! What the binary holds for browsers and agents to read: `/_ui` and `/llms.txt`.

use std::sync::Arc;

use axum::Router;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS,
};
use axum::routing::get;

use crate::node::Node;

/// Marks the page's own polls, which would be all that it showed of a gateway at rest.
pub(super) const POLL: &str = "x-xerj-poll";

/// Nothing comes from elsewhere, and no text can become markup or a script.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; \
    img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'";

const SCRIPT: &str = "text/javascript; charset=utf-8";

/// Each with its path and its type.
const ASSETS: [(&str, &str, &str); 9] = [
    ("/_ui", "text/html; charset=utf-8", include_str!("../../ui/index.html")),
    ("/_ui/style.css", "text/css; charset=utf-8", include_str!("../../ui/style.css")),
    ("/_ui/icon.svg", "image/svg+xml", include_str!("../../ui/icon.svg")),
    ("/_ui/main.js", SCRIPT, include_str!("../../ui/main.js")),
    ("/_ui/node.js", SCRIPT, include_str!("../../ui/node.js")),
    ("/_ui/show.js", SCRIPT, include_str!("../../ui/show.js")),
    ("/_ui/pipeline.js", SCRIPT, include_str!("../../ui/pipeline.js")),
    ("/_ui/runs.js", SCRIPT, include_str!("../../ui/runs.js")),
    ("/_ui/search.js", SCRIPT, include_str!("../../ui/search.js")),
];

/// These hold nothing of the node's, and a browser cannot send a key for them.
pub(crate) fn is_asset(path: &str) -> bool {
    ASSETS.iter().any(|(asset, ..)| path.strip_suffix('/').unwrap_or(path) == *asset)
}

pub(super) fn routes() -> Router<Arc<Node>> {
    let guide = Router::new().route("/llms.txt", get(include_str!("../../llms.txt")));
    ASSETS.into_iter().fold(guide, |routes, (path, media_type, text)| {
        let headers = [
            (CONTENT_TYPE, media_type),
            (CONTENT_SECURITY_POLICY, POLICY),
            (X_CONTENT_TYPE_OPTIONS, "nosniff"),
            (CACHE_CONTROL, "no-cache"),
        ];
        routes.route(path, get((headers, text)))
    })
}
