//! Keeps a web page from using a node without keys through its visitor's browser.
//!
//! A page of another site gives itself away by `Origin` or `Sec-Fetch-Site`, and one whose name
//! was pointed at loopback by `Host`.

use axum::http::header::{HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, Method};
use xerj_proto::fault::{Fault, Kind, Result};

pub(super) fn check(method: &Method, headers: &HeaderMap) -> Result<()> {
    let values = |name: &str| headers.get_all(name).iter().map(|it| it.to_str().unwrap_or(""));
    if !values(HOST.as_str()).all(|host| port_here(host).is_some()) {
        return Err(foreign("Host"));
    }
    // The port of `Host` and not the node's, which a tunnel changes.
    let port = values(HOST.as_str()).next().and_then(port_here);
    let is_own = |origin: &str| {
        let authority = origin.strip_prefix("http://").or_else(|| origin.strip_prefix("https://"));
        port.is_some() && authority.and_then(port_here) == port
    };
    if !values(ORIGIN.as_str()).all(is_own) {
        return Err(foreign("Origin"));
    }
    // A link may lead here, since the page that holds it cannot read what it opens.
    let is_link = method == Method::GET && values("sec-fetch-dest").eq(["document"]);
    if !is_link && !values("sec-fetch-site").all(|site| ["same-origin", "none"].contains(&site)) {
        return Err(foreign("Sec-Fetch-Site"));
    }
    Ok(())
}

/// MCP asks for this of every server, also of one with keys and under any name.
pub(crate) fn check_origin(headers: &HeaderMap) -> Result<()> {
    let Some(origin) = headers.get(ORIGIN) else { return Ok(()) };
    let site = origin.to_str().ok().and_then(|origin| Some(origin.split_once("://")?.1));
    let host = headers.get(HOST).and_then(|host| host.to_str().ok());
    let is_same = |(site, host): (&str, &str)| {
        site.eq_ignore_ascii_case(host)
            || port_here(site).is_some_and(|it| Some(it) == port_here(host))
    };
    if site.zip(host).is_some_and(is_same) {
        return Ok(());
    }
    Err(Fault::new(Kind::FORBIDDEN, "the [Origin] header names another site; leave it out"))
}

/// `None` unless `host:port` names this machine. A port that is left out is 0.
fn port_here(authority: &str) -> Option<u16> {
    let authority: Authority = authority.parse().ok().filter(|_| !authority.contains('@'))?;
    // These reach this machine too, but a browser sends them no `Sec-Fetch-Site`.
    let is_unspecified = ["0.0.0.0", "[::]"].contains(&authority.host());
    (xerj_proto::socket::is_this_machine(authority.host()) && !is_unspecified)
        .then(|| authority.port_u16().unwrap_or(0))
}

fn foreign(header: &str) -> Fault {
    let reason = format!(
        "the [{header}] header names another site, and a node without keys answers only its own \
         machine; call it as localhost or 127.0.0.1, or start it with keys"
    );
    Fault::new(Kind::FORBIDDEN, reason)
}
