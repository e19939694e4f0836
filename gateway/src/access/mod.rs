//! Authentication and authorization. No other module decides whether a request is served.
//!
//! The [`authenticate`] middleware determines the caller's [`Identity`] from an API key. On a node
//! without keys it accepts any request that does not come from another web site (see `origin`).
//!
//! The [`authorize`] middleware compares the identity's [`Grant`] of [`Privileges`] with the
//! route's [`AccessRule`], and gives the handler an [`AccessScope`]. Handlers see only the part of
//! the catalogue that their scope allows.

mod grant;
mod keys;
mod origin;
mod privileges;
mod rules;
mod scope;

use std::sync::Arc;

use axum::extract::{FromRequestParts, MatchedPath, RawPathParams, Request, State};
use axum::http::header::{AUTHORIZATION, EXPECT, WWW_AUTHENTICATE};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use xerj_api::MEMORY_PREFIX;
use xerj_proto::fault::{Fault, FaultKind};

pub(crate) use self::grant::Grant;
pub(crate) use self::keys::{ApiKeys, Identity, generate_key};
pub(crate) use self::origin::check_origin;
pub(crate) use self::privileges::Privileges;
use self::rules::AccessRule;
#[cfg(test)]
pub(crate) use self::rules::has_rule;
pub(crate) use self::scope::AccessScope;
use crate::error::ApiError;
use crate::node::Node;
use crate::routes::is_asset;

/// Middleware that attaches the caller's [`Identity`] to the request. It runs before routing, so
/// that an unauthenticated caller cannot learn which routes exist.
pub(crate) async fn authenticate(
    State(node): State<Arc<Node>>,
    mut request: Request,
    next: Next,
) -> Response {
    let identity = match &node.stage.settings.admin_key {
        None => origin::check(request.method(), request.headers())
            .map(|()| Identity::administrator())
            .map_err(|fault| ApiError::from(fault).into_response()),
        Some(_) if is_asset(request.uri().path()) => Ok(Identity::anonymous()),
        Some(admin_key) => {
            let key = presented_key(request.headers());
            node.catalogue.view().keys.identify(key, admin_key).map_err(unauthenticated)
        }
    };
    match identity {
        Ok(identity) => {
            request.extensions_mut().insert(identity);
            next.run(request).await
        }
        Err(rejection) => rejection,
    }
}

/// Middleware that attaches an [`AccessScope`] to the request, or rejects it. It runs after routing
/// and before the body is read.
pub(crate) async fn authorize(request: Request, next: Next) -> Response {
    let (mut parts, body) = request.into_parts();
    match scope_of(&mut parts).await {
        Ok(scope) => {
            parts.extensions.insert(scope);
            next.run(Request::from_parts(parts, body)).await
        }
        Err(fault) => {
            // A client that sent `Expect: 100-continue` has not started to send its body.
            if !parts.headers.contains_key(EXPECT) {
                crate::request::drain(body.into_data_stream()).await;
            }
            ApiError::from(fault).into_response()
        }
    }
}

/// Applies the matched route's rule to the caller.
async fn scope_of(parts: &mut Parts) -> xerj_proto::fault::Result<AccessScope> {
    let identity = parts.extensions.get::<Arc<Identity>>().cloned().ok_or_else(no_rule)?;
    let route = parts.extensions.get::<MatchedPath>().ok_or_else(no_rule)?;
    let rule = rules::rule(&parts.method, route.as_str()).ok_or_else(no_rule)?;
    let grant = &identity.grant;
    let needed = match rule {
        AccessRule::Monitor if !grant.can_monitor() => {
            return Err(identity.missing_privilege("the cluster privilege [monitor]"));
        }
        AccessRule::Administrator if !grant.is_administrator() => {
            return Err(identity.missing_privilege("the role [admin]"));
        }
        AccessRule::Indices(needed) if !grant.has_anywhere(needed) => {
            return Err(
                identity.missing_privilege(&format!("the privilege [{needed}] on any index"))
            );
        }
        AccessRule::Indices(needed) | AccessRule::Memories(needed) => needed,
        AccessRule::AnyKey | AccessRule::Monitor | AccessRule::Administrator => Privileges::SEE,
    };
    let scope = AccessScope::new(identity, needed);
    if let AccessRule::Memories(_) = rule {
        // An undecodable name is treated as empty. That fails the check for a restricted key, and
        // the handler rejects the name for any other.
        let segments = RawPathParams::from_request_parts(parts, &()).await.ok();
        let name = segments.iter().flatten().next().map_or("", |(_, name)| name);
        scope.require(&format!("{MEMORY_PREFIX}{name}"))?;
    }
    Ok(scope)
}

/// Returns the error for a route that is missing from the table of rules.
pub(crate) fn no_rule() -> Fault {
    Fault::new(
        FaultKind::FORBIDDEN,
        "this route has no access rule, so it is denied to everyone; this is a bug",
    )
}

/// Extracts the key from an `Authorization` header with the scheme `ApiKey` or `Bearer`.
fn presented_key(headers: &HeaderMap) -> Option<&str> {
    let (scheme, key) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    ["ApiKey", "Bearer"].iter().any(|known| known.eq_ignore_ascii_case(scheme)).then(|| key.trim())
}

fn unauthenticated(reason: String) -> Response {
    let error = ApiError::new(StatusCode::UNAUTHORIZED, FaultKind::FORBIDDEN.name, reason);
    ([(WWW_AUTHENTICATE, "ApiKey")], error).into_response()
}
