//! Who may use each route. One that is not here is denied to everyone.

use axum::http::Method;

use super::Privileges;
use crate::routes::is_asset;

#[derive(Clone, Copy)]
pub(super) enum Rule {
    AnyKey,
    /// The cluster privilege. Indices that the key cannot see are left out of the reply.
    Monitor,
    Administrator,
    /// The route gets only the indices on which the key has these.
    Indices(Privileges),
    /// These, on the namespace or the brain that the path names first.
    Memories(Privileges),
}

/// Each write needs what its kind does, which [`super::Scope::for_write`] says.
const EACH_WRITE: Rule = Rule::AnyKey;

#[rustfmt::skip]
pub(super) fn rule(method: &Method, route: &str) -> Option<Rule> {
    use Privileges as P;
    use Rule::{Administrator, AnyKey, Indices, Memories, Monitor};

    let method = if method == Method::HEAD { "GET" } else { method.as_str() };
    // A route has the same rule with indices before it as without.
    let route = route.strip_prefix("/{index}").unwrap_or(route);
    Some(match (method, route) {
        ("GET", "/" | "/_cat" | "/_security/_authenticate" | "/_security/roles" | "/llms.txt") => AnyKey,
        ("GET", route) if is_asset(route) => AnyKey,
        // Each tool's own route judges its call.
        ("POST", "/mcp") => AnyKey,
        ("GET" | "POST" | "PUT" | "DELETE", "/_security/api_key") => Administrator,

        ("GET", "/_cluster/health" | "/_cluster/health/{index}" | "/_cat/health" | "/metrics"
            | "/_pipeline" | "/_pipeline/{stage}") => Monitor,
        ("GET", "/_autoindex" | "/_autoindex/{prefix}") => Indices(P::SEE),
        ("GET", "/_autoindex/{prefix}/skipped" | "/_autoindex/{prefix}/why") => Indices(P::READ),
        ("POST", "/_autoindex" | "/_autoindex/{prefix}/_cancel" | "/_relay/{call}")
            | ("DELETE", "/_autoindex/{prefix}") => Administrator,

        ("POST", route) if route.strip_prefix("/_").is_some_and(xerj_code::tools::exists) => Indices(P::READ),
        ("GET" | "POST", "/_search" | "/_count" | "/_msearch" | "/_explain/{id}" | "/_mget")
            | ("GET" | "POST" | "DELETE", "/_search/scroll" | "/_search/scroll/{scroll_id}")
            | ("POST" | "DELETE", "/_pit" | "/_search/point_in_time")
            | ("GET", "/_doc/{id}" | "/_source/{id}" | "/_cat/count" | "/_cat/count/{index}")
            => Indices(P::READ),
        ("POST" | "PUT", "/_bulk" | "/_doc/{id}" | "/_create/{id}")
            | ("POST", "/_doc" | "/_update/{id}") | ("DELETE", "/_doc/{id}") => EACH_WRITE,
        ("POST", "/_delete_by_query") => Indices(P::READ.and(P::DELETE)),

        ("GET", "/_mapping" | "/_mapping/field/{fields}" | "/_cat/indices" | "/_cat/indices/{index}")
            | ("GET" | "POST", "/_field_caps" | "/_analyze") => Indices(P::SEE),
        ("GET", "" | "/_settings" | "/_settings/{name}" | "/_alias" | "/_aliases" | "/_alias/{name}"
            | "/_cat/aliases" | "/_cat/aliases/{name}") => Indices(P::DESCRIBE),
        ("GET", "/_stats" | "/_stats/{metrics}") => Indices(P::MONITOR),
        ("GET" | "POST", "/_refresh" | "/_flush") | ("POST", "/_forcemerge") => Indices(P::MAINTAIN),
        ("PUT", "") => Indices(P::CREATE_INDEX),
        ("DELETE", "") => Indices(P::DELETE_INDEX),
        // `/{index}` says by itself that it takes no other method.
        (_, "") => Administrator,
        ("PUT" | "POST", "/_mapping") => Indices(P::MAP),
        ("PUT" | "POST", "/_aliases") | ("PUT", "/_settings" | "/_alias")
            | ("PUT" | "POST" | "DELETE", "/_alias/{name}" | "/_aliases/{name}")
            => Indices(P::CONFIGURE),

        ("GET", "/_memory/{namespace}") | ("POST", "/_memory/{namespace}/_recall")
            | ("GET" | "POST", "/_graph/{brain}/ego" | "/_graph/{brain}/overview")
            => Memories(P::READ),
        ("POST", "/_memory/{namespace}") => Memories(P::REPLACE),
        ("DELETE", "/_memory/{namespace}/{id}") => Memories(P::DELETE),
        // Their replies describe the link's ends.
        ("POST", "/_graph/{brain}/link") => Memories(P::READ.and(P::REPLACE)),
        ("DELETE", "/_graph/{brain}/link/{edge_id}") => Memories(P::READ.and(P::DELETE)),
        ("DELETE", "/_memory/{namespace}") => Memories(P::DELETE_INDEX),
        _ => return None,
    })
}

#[cfg(test)]
pub(crate) fn has_rule(method: &Method, route: &str) -> bool {
    rule(method, route).is_some()
}
