//! The access rule of every route. A route that is not listed here is denied to everyone.

use axum::http::Method;

use super::Privileges;
use crate::routes::is_asset;

/// What a caller needs in order to use a route.
#[derive(Clone, Copy)]
pub(super) enum AccessRule {
    AnyKey,
    /// The key needs the cluster privilege `monitor`. Replies omit the indices that it cannot see.
    Monitor,
    Administrator,
    /// The handler sees only the indices on which the key has these privileges.
    Indices(Privileges),
    /// The key needs these privileges on the namespace or brain named by the first path parameter.
    Memories(Privileges),
}

/// The rule for routes that write documents. Their handlers authorize each write separately,
/// through [`super::AccessScope::for_write`].
const EACH_WRITE: AccessRule = AccessRule::AnyKey;

/// Returns the rule for a method and a route pattern, such as `/{index}/_search`.
#[rustfmt::skip]
pub(super) fn rule(method: &Method, route: &str) -> Option<AccessRule> {
    use AccessRule::{Administrator, AnyKey, Indices, Memories, Monitor};
    use Privileges as P;

    let method = if method == Method::HEAD { "GET" } else { method.as_str() };
    // A route has the same rule with and without a leading index expression.
    let route = route.strip_prefix("/{index}").unwrap_or(route);
    Some(match (method, route) {
        ("GET", "/" | "/_cat" | "/_security/_authenticate" | "/_security/roles" | "/llms.txt")
            => AnyKey,
        ("GET", route) if is_asset(route) => AnyKey,
        // An MCP tool calls another route, whose own rule then applies.
        ("POST", "/mcp") => AnyKey,
        ("GET" | "POST" | "PUT" | "DELETE", "/_security/api_key") => Administrator,

        ("GET", "/_cluster/health" | "/_cluster/health/{index}" | "/_cat/health" | "/metrics"
            | "/_pipeline" | "/_pipeline/{stage}") => Monitor,
        ("GET", "/_autoindex" | "/_autoindex/{prefix}") => Indices(P::SEE),
        ("GET", "/_autoindex/{prefix}/skipped" | "/_autoindex/{prefix}/why") => Indices(P::READ),
        ("POST", "/_autoindex" | "/_autoindex/{prefix}/_cancel" | "/_relay/{call}")
            | ("DELETE", "/_autoindex/{prefix}") => Administrator,

        ("POST", route) if route.strip_prefix("/_").is_some_and(xerj_code::tools::exists)
            => Indices(P::READ),
        ("GET" | "POST", "/_search" | "/_count" | "/_msearch" | "/_explain/{id}" | "/_mget")
            | ("GET" | "POST" | "DELETE", "/_search/scroll" | "/_search/scroll/{scroll_id}")
            | ("POST" | "DELETE", "/_pit" | "/_search/point_in_time")
            | ("GET", "/_doc/{id}" | "/_source/{id}" | "/_cat/count" | "/_cat/count/{index}")
            => Indices(P::READ),
        ("POST" | "PUT", "/_bulk" | "/_doc/{id}" | "/_create/{id}")
            | ("POST", "/_doc" | "/_update/{id}") | ("DELETE", "/_doc/{id}") => EACH_WRITE,
        ("POST", "/_delete_by_query") => Indices(P::READ.and(P::DELETE)),

        ("GET", "/_mapping" | "/_mapping/field/{fields}")
            | ("GET", "/_cat/indices" | "/_cat/indices/{index}")
            | ("GET" | "POST", "/_field_caps" | "/_analyze") => Indices(P::SEE),
        ("GET", "" | "/_settings" | "/_settings/{name}" | "/_alias" | "/_aliases" | "/_alias/{name}"
            | "/_cat/aliases" | "/_cat/aliases/{name}") => Indices(P::DESCRIBE),
        ("GET", "/_stats" | "/_stats/{metrics}") => Indices(P::MONITOR),
        ("GET" | "POST", "/_refresh" | "/_flush") | ("POST", "/_forcemerge")
            => Indices(P::MAINTAIN),
        ("PUT", "") => Indices(P::CREATE_INDEX),
        ("DELETE", "") => Indices(P::DELETE_INDEX),
        // Any other method on `/{index}` reaches a fallback handler, which rejects it.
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
        // Linking and unlinking also need `READ`, because their replies describe the link's ends.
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
