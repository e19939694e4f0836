//! The one place that decides whether a request is served.
//!
//! [`authenticate`] finds who asks: one of the `keys`, or on a node without keys anyone whose
//! `origin` is this machine. [`authorize`] holds their `grant` of `privileges` against the route's
//! entry in `rules`, and hands the route a `scope`. A route sees the catalogue only through that.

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
use xerj_proto::fault::{Fault, Kind};

pub(crate) use self::grant::Grant;
pub(crate) use self::keys::{Identity, Keys, mint};
pub(crate) use self::origin::check_origin;
pub(crate) use self::privileges::Privileges;
use self::rules::Rule;
#[cfg(test)]
pub(crate) use self::rules::has_rule;
pub(crate) use self::scope::Scope;
use crate::error::ApiError;
use crate::node::Node;
use crate::routes::is_asset;

/// Runs before a route is chosen, so that a stranger learns nothing of which there are.
pub(crate) async fn authenticate(
    State(node): State<Arc<Node>>,
    mut request: Request,
    next: Next,
) -> Response {
    let identity = match &node.stage.settings.admin_key {
        None => origin::check(request.method(), request.headers())
            .map(|()| Identity::administrator())
            .map_err(|fault| ApiError::from(fault).into_response()),
        Some(_) if is_asset(request.uri().path()) => Ok(Identity::stranger()),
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
        Err(refusal) => refusal,
    }
}

/// Runs once a route is chosen, and before its body is read.
pub(crate) async fn authorize(request: Request, next: Next) -> Response {
    let (mut parts, body) = request.into_parts();
    match scope_of(&mut parts).await {
        Ok(scope) => {
            parts.extensions.insert(scope);
            next.run(Request::from_parts(parts, body)).await
        }
        Err(fault) => {
            if !parts.headers.contains_key(EXPECT) {
                crate::request::drain(body.into_data_stream()).await;
            }
            ApiError::from(fault).into_response()
        }
    }
}

async fn scope_of(parts: &mut Parts) -> xerj_proto::fault::Result<Scope> {
    let identity = parts.extensions.get::<Arc<Identity>>().cloned().ok_or_else(no_rule)?;
    let route = parts.extensions.get::<MatchedPath>().ok_or_else(no_rule)?;
    let rule = rules::rule(&parts.method, route.as_str()).ok_or_else(no_rule)?;
    let grant = &identity.grant;
    let needed = match rule {
        Rule::Monitor if !grant.monitors() => {
            return Err(identity.lacks("the cluster privilege [monitor]"));
        }
        Rule::Administrator if !grant.is_administrator() => {
            return Err(identity.lacks("the role [admin]"));
        }
        Rule::Indices(needed) if !grant.has_anywhere(needed) => {
            return Err(identity.lacks(&format!("the privilege [{needed}] on any index")));
        }
        Rule::Indices(needed) | Rule::Memories(needed) => needed,
        Rule::AnyKey | Rule::Monitor | Rule::Administrator => Privileges::SEE,
    };
    let scope = Scope::new(identity, needed);
    if let Rule::Memories(_) = rule {
        // A name that cannot be read is in no narrow scope, and the route refuses it for the rest.
        let segments = RawPathParams::from_request_parts(parts, &()).await.ok();
        let name = segments.iter().flatten().next().map_or("", |(_, name)| name);
        scope.require(&format!("{MEMORY_PREFIX}{name}"))?;
    }
    Ok(scope)
}

pub(crate) fn no_rule() -> Fault {
    Fault::new(Kind::FORBIDDEN, "no rule says who may use this route, so nobody may; this is a bug")
}

fn presented_key(headers: &HeaderMap) -> Option<&str> {
    let (scheme, key) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    ["ApiKey", "Bearer"].iter().any(|known| known.eq_ignore_ascii_case(scheme)).then(|| key.trim())
}

fn unauthenticated(reason: String) -> Response {
    let error = ApiError::new(StatusCode::UNAUTHORIZED, Kind::FORBIDDEN.name, reason);
    ([(WWW_AUTHENTICATE, "ApiKey")], error).into_response()
}
