//! Stops a web page from reaching a node without keys through its visitor's browser.
//!
//! A cross-site request is recognized by its `Origin` or `Sec-Fetch-Site` header. DNS rebinding, in
//! which a site's name is pointed at the loopback address, is recognized by the `Host` header.

use axum::http::header::{HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, Method};
use xerj_proto::fault::{Fault, FaultKind, Result};

/// Rejects a request to a node without keys if its headers show that another site made it.
pub(super) fn check(method: &Method, headers: &HeaderMap) -> Result<()> {
    let values =
        |name: &str| headers.get_all(name).iter().map(|value| value.to_str().unwrap_or(""));
    if !values(HOST.as_str()).all(|host| local_port(host).is_some()) {
        return Err(cross_site_error("Host"));
    }
    // The port is taken from `Host`, because behind a tunnel it differs from the node's own port.
    let port = values(HOST.as_str()).next().and_then(local_port);
    let is_own = |origin: &str| {
        let authority = origin.strip_prefix("http://").or_else(|| origin.strip_prefix("https://"));
        port.is_some() && authority.and_then(local_port) == port
    };
    if !values(ORIGIN.as_str()).all(is_own) {
        return Err(cross_site_error("Origin"));
    }
    // Following a link to the node is allowed, since the linking page cannot read the response.
    let is_link = method == Method::GET && values("sec-fetch-dest").eq(["document"]);
    if !is_link && !values("sec-fetch-site").all(|site| ["same-origin", "none"].contains(&site)) {
        return Err(cross_site_error("Sec-Fetch-Site"));
    }
    Ok(())
}

/// Rejects a request whose `Origin` differs from its `Host`. MCP requires this check of every
/// server, even one that uses keys or is reached by a non-local name.
pub(crate) fn check_origin(headers: &HeaderMap) -> Result<()> {
    let Some(origin) = headers.get(ORIGIN) else { return Ok(()) };
    let site = origin.to_str().ok().and_then(|origin| Some(origin.split_once("://")?.1));
    let host = headers.get(HOST).and_then(|host| host.to_str().ok());
    let is_same = |(site, host): (&str, &str)| {
        site.eq_ignore_ascii_case(host)
            || local_port(site).is_some_and(|port| Some(port) == local_port(host))
    };
    if site.zip(host).is_some_and(is_same) {
        return Ok(());
    }
    Err(Fault::new(FaultKind::FORBIDDEN, "the [Origin] header names another site; leave it out"))
}

/// Returns the port of `host:port` if the host is this machine. A missing port is returned as 0.
fn local_port(authority: &str) -> Option<u16> {
    let authority: Authority = authority.parse().ok().filter(|_| !authority.contains('@'))?;
    // These addresses also reach this machine, but browsers send no `Sec-Fetch-Site` to them.
    let is_unspecified = ["0.0.0.0", "[::]"].contains(&authority.host());
    (xerj_proto::socket::is_local_host(authority.host()) && !is_unspecified)
        .then(|| authority.port_u16().unwrap_or(0))
}

fn cross_site_error(header: &str) -> Fault {
    let reason = format!(
        "the [{header}] header names another site, and a node without keys answers only its own \
         machine; call it as localhost or 127.0.0.1, or start it with keys"
    );
    Fault::new(FaultKind::FORBIDDEN, reason)
}
