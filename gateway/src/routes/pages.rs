//! Serves the static files that are compiled into the binary: the web page at `/_ui` and the guide
//! for agents at `/llms.txt`.

use std::sync::Arc;

use axum::Router;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS,
};
use axum::routing::get;

use crate::node::Node;

/// The header that marks the web page's own polling. Those requests are not counted, since they
/// would be all the activity that the page showed on an idle gateway.
pub(super) const POLL_HEADER: &str = "x-xerj-poll";

/// The content security policy. It forbids resources from other origins, and prevents text from
/// being interpreted as markup or script.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; \
    img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'";

const SCRIPT: &str = "text/javascript; charset=utf-8";

/// The path, media type and content of each file of the web page.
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

/// Returns whether `path` is a file of the web page. These files need no API key, because they hold
/// no node data and a browser cannot send a key when it loads them.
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
