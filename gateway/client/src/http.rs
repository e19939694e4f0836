//! Sends HTTP requests to a node, and turns failures into errors that a user can act on.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
pub use ureq::http::Method;
use ureq::http::{HeaderValue, Request, Uri, header};
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{Connector, DefaultConnector};
use xerj_api::ErrorReply;

use crate::cancellable::Cancellable;
use crate::{Error, Result};

/// The URL at which a node listens by default.
pub const DEFAULT_URL: &str = "http://127.0.0.1:9500";

/// The maximum duration of an ordinary request.
pub(crate) const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_REPLY_BYTES: u64 = 1 << 30;

/// The characters that are percent-encoded in a path. The punctuation of index expressions is
/// exempt, so that they stay readable.
const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b',').remove(b'*');

/// The value of the `Authorization` header. It has no `Debug`, so that it cannot reach a log.
#[derive(Clone)]
pub struct Credentials(String);

impl Credentials {
    /// Creates credentials from an API key, such as the content of `admin.key`.
    pub fn api_key(key: &str) -> Self {
        Self(format!("ApiKey {}", key.trim()))
    }

    /// Returns the value of the header, so that it can be passed to another process.
    pub fn into_header(self) -> String {
        self.0
    }

    /// Creates credentials from the complete value of the header, including its scheme.
    pub fn header(value: &str) -> Self {
        Self(value.trim().to_owned())
    }
}

/// A blocking client of one node. Clones share their connections.
#[derive(Clone)]
pub struct Client {
    transport: Transport,
    url: String,
    authorization: Option<HeaderValue>,
}

/// A function that serves a request inside this process, and returns the reply's status and body.
pub type InProcessHandler = dyn Fn(Request<String>) -> std::io::Result<(u16, String)> + Send + Sync;

/// The way in which requests reach the node.
#[derive(Clone)]
enum Transport {
    Network(ureq::Agent),
    InProcess(Arc<InProcessHandler>),
}

impl Client {
    /// Creates a client. It validates the URL and the key, but does not connect yet.
    pub fn new(url: &str, credentials: Option<Credentials>) -> Result<Self> {
        Self::with_root_certificates(None, url, credentials)
    }

    /// Creates a client like [`Self::new`]. If `certificates` names a PEM file, TLS connections
    /// trust its certificates instead of the system's.
    pub fn with_root_certificates(
        certificates: Option<&Path>,
        url: &str,
        credentials: Option<Credentials>,
    ) -> Result<Self> {
        let (url, uri) = parse_url(url)?;
        let authorization = credentials
            .map(|Credentials(value)| HeaderValue::from_str(&value).map_err(|_| Error::InvalidKey))
            .transpose()?;
        // A local node is never reached through a proxy. The proxy would see the key, and its
        // loopback address is not this machine's.
        let is_local = uri.host().is_some_and(xerj_proto::socket::is_local_host);
        let proxy = if is_local { None } else { ureq::Proxy::try_from_env() };
        let roots = match certificates {
            _ if uri.scheme_str() == Some("http") => RootCerts::PlatformVerifier,
            None => RootCerts::PlatformVerifier,
            Some(path) => read_roots(path)
                .map_err(|cause| Error::InvalidCertificates { path: path.to_owned(), cause })?,
        };
        let config = ureq::Agent::config_builder()
            .tls_config(TlsConfig::builder().root_certs(roots).build())
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(proxy)
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .user_agent(concat!("xerj/", env!("CARGO_PKG_VERSION")))
            .build();
        let connector = DefaultConnector::new().chain(Cancellable(()));
        let agent = ureq::Agent::with_parts(config, connector, DefaultResolver::default());
        Ok(Self { transport: Transport::Network(agent), url, authorization })
    }

    /// Creates a client that calls a handler in this process. The gateway uses it to call its own
    /// routes when it serves MCP.
    pub fn in_process(exchange: Arc<InProcessHandler>, authorization: Option<HeaderValue>) -> Self {
        Self { transport: Transport::InProcess(exchange), url: String::new(), authorization }
    }

    /// Returns the node's URL, without a trailing slash.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Sends a request to any route, and returns the body of a successful reply.
    ///
    /// Names inside `path` must be encoded with [`encode_path_segment`].
    pub fn send(&self, method: Method, path: &str, json: Option<&str>) -> Result<String> {
        self.send_with_timeout(Some(REQUEST_TIMEOUT), method, path, json)
    }

    /// Sends a request like [`Self::send`], with the given timeout or without one.
    pub(crate) fn send_with_timeout(
        &self,
        timeout: Option<Duration>,
        method: Method,
        path: &str,
        json: Option<&str>,
    ) -> Result<String> {
        let mut request = Request::builder().method(method).uri(format!("{}{path}", self.url));
        if let Some(authorization) = &self.authorization {
            request = request.header(header::AUTHORIZATION, authorization);
        }
        if json.is_some() {
            request = request.header(header::CONTENT_TYPE, "application/json");
        }
        let exchange = || {
            let agent = match &self.transport {
                Transport::Network(agent) => agent,
                Transport::InProcess(exchange) => {
                    return Ok(exchange(request.body(json.unwrap_or_default().to_owned())?)?);
                }
            };
            let mut response = match json {
                Some(json) => run(agent, request.body(json)?, timeout)?,
                None => run(agent, request.body(())?, timeout)?,
            };
            let body = response.body_mut().with_config().limit(MAX_REPLY_BYTES).lossy_utf8(true);
            let body = body.read_to_string()?;
            Ok((response.status().as_u16(), body))
        };
        let (status, body) = exchange().map_err(|error| self.transport_error(error))?;
        if (200..300).contains(&status) { Ok(body) } else { Err(self.status_error(status, body)) }
    }

    fn transport_error(&self, error: ureq::Error) -> Error {
        let url = self.url.clone();
        match error {
            ureq::Error::ConnectionFailed => Error::NotRunning { url },
            ureq::Error::Io(cause) => match cause.kind() {
                ErrorKind::ConnectionRefused => Error::NotRunning { url },
                ErrorKind::InvalidData if url.starts_with("https") => {
                    Error::Untrusted { url, cause: cause.to_string() }
                }
                ErrorKind::BrokenPipe
                | ErrorKind::ConnectionAborted
                | ErrorKind::ConnectionReset
                | ErrorKind::Interrupted
                | ErrorKind::InvalidInput
                | ErrorKind::NotConnected
                | ErrorKind::TimedOut
                | ErrorKind::UnexpectedEof => Error::NoAnswer { url, cause: cause.to_string() },
                _ => Error::Unreachable { url, cause: cause.to_string() },
            },
            ureq::Error::Timeout(ureq::Timeout::Connect | ureq::Timeout::Resolve) => {
                Error::Unreachable { url, cause: "connecting took too long".to_owned() }
            }
            ureq::Error::Timeout(_) => {
                Error::NoAnswer { url, cause: "it took too long".to_owned() }
            }
            ureq::Error::Protocol(_) | ureq::Error::BodyExceedsLimit(_) => {
                Error::NotANode { url, problem: error.to_string() }
            }
            other => Error::Unreachable { url, cause: other.to_string() },
        }
    }

    fn status_error(&self, status: u16, body: String) -> Error {
        let url = self.url.clone();
        match (status, serde_json::from_str::<ErrorReply>(&body)) {
            (401, Ok(reply)) if reply.error.reason.starts_with("the API key [") => {
                Error::Refused { status, reason: reply.error.reason, body }
            }
            (401, _) if self.authorization.is_some() => Error::WrongKey { url },
            (401, _) => Error::MissingKey { url },
            (_, Ok(reply)) => Error::Refused { status, reason: reply.error.reason, body },
            (429 | 502..=504, Err(_)) => Error::NoAnswer { url, cause: format!("status {status}") },
            (_, Err(_)) => Error::NotANode { url, problem: format!("status {status}") },
        }
    }
}

fn run(
    agent: &ureq::Agent,
    request: Request<impl ureq::AsSendBody>,
    timeout: Option<Duration>,
) -> std::result::Result<ureq::http::Response<ureq::Body>, ureq::Error> {
    agent.run(agent.configure_request(request).timeout_global(timeout).build())
}

/// Percent-encodes a name, so that it forms exactly one segment of a URL's path.
pub fn encode_path_segment(name: &str) -> String {
    utf8_percent_encode(name, ESCAPED).to_string()
}

/// Validates a node's URL, adds a missing scheme and removes a trailing slash.
fn parse_url(given: &str) -> Result<(String, Uri)> {
    let invalid = |problem| Error::InvalidUrl { url: given.to_owned(), problem };
    let url = given.trim();
    let url = if url.contains("://") { url.to_owned() } else { format!("http://{url}") };
    let url = url.trim_end_matches('/').to_owned();
    let uri: Uri = url.parse().map_err(|_| invalid("it is not a URL"))?;
    if !matches!(uri.scheme_str(), Some("http" | "https")) {
        return Err(invalid("it starts with neither http:// nor https://"));
    }
    let host =
        uri.host().filter(|host| !host.is_empty()).ok_or_else(|| invalid("it has no host"))?;
    let authority = uri.authority().map_or("", |authority| authority.as_str());
    if authority.contains('@') {
        let problem = "a key goes in --api-key, not in the URL";
        return Err(Error::InvalidUrl { url: format!("http://…@{host}"), problem });
    }
    // `Uri` treats an invalid port as a missing one, which would send the key to port 80.
    if authority != host && uri.port_u16().is_none() {
        return Err(invalid("its port is not a number up to 65535"));
    }
    if uri.query().is_some() || url.contains('#') {
        return Err(invalid("it has a query or a fragment"));
    }
    Ok((url, uri))
}

/// Reads the root certificates of a PEM file.
fn read_roots(file: &Path) -> std::io::Result<RootCerts> {
    let pem = std::fs::read(file)?;
    let certificates = parse_pem(&pem).map_while(|item| item.ok()).filter_map(|item| match item {
        PemItem::Certificate(certificate) => Some(certificate),
        _ => None,
    });
    let certificates: Vec<_> = certificates.collect();
    if certificates.is_empty() {
        return Err(std::io::Error::other("it holds no certificate in PEM"));
    }
    Ok(RootCerts::new_with_certs(&certificates))
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;

    use super::*;

    fn failure_when_answered(reply: String, credentials: Option<Credentials>) -> Error {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let client = Client::new(&listener.local_addr().unwrap().to_string(), credentials).unwrap();
        std::thread::spawn(move || {
            let (mut stream, _) = listener.accept().unwrap();
            BufReader::new(&stream).lines().find(|header| header.as_ref().unwrap().is_empty());
            stream.write_all(reply.as_bytes()).unwrap();
        });
        client.send(Method::GET, "/", None).unwrap_err()
    }

    fn reply(status: u16, body: &str) -> String {
        format!("HTTP/1.1 {status} X\r\ncontent-length: {}\r\n\r\n{body}", body.len())
    }

    #[test]
    fn a_refusal_gives_the_nodes_reason() {
        let body = r#"{"error":{"type":"x","reason":"no such index [a]"},"status":404}"#;
        let error = failure_when_answered(reply(404, body), None);
        assert!(error.is_not_found() && !error.is_transient());
        assert_eq!(error.to_string(), "no such index [a]");
    }

    #[test]
    fn a_missing_key_is_distinguished_from_a_wrong_one() {
        assert!(matches!(failure_when_answered(reply(401, ""), None), Error::MissingKey { .. }));
        let key = Some(Credentials::api_key("k"));
        assert!(matches!(failure_when_answered(reply(401, ""), key), Error::WrongKey { .. }));
    }

    #[test]
    fn the_failures_of_a_restart_are_transient() {
        let cut_body = "HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\n{".to_owned();
        for answer in [String::new(), "HTTP/1.1 2".to_owned(), cut_body, reply(503, "")] {
            let error = failure_when_answered(answer, None);
            assert!(error.is_transient(), "{error}");
        }
    }

    #[test]
    fn another_kind_of_server_is_named() {
        assert!(matches!(failure_when_answered(reply(404, "<p>"), None), Error::NotANode { .. }));
    }

    #[test]
    fn urls_are_checked() {
        assert_eq!(parse_url("localhost:9500/").unwrap().0, "http://localhost:9500");
        assert_eq!(parse_url("https://localhost").unwrap().0, "https://localhost");
        for url in ["", "ftp://localhost", "http://localhost:99999", "http://a b", "localhost?x"] {
            assert!(parse_url(url).is_err(), "{url}");
        }
        assert!(
            !parse_url("http://me:secret@localhost").unwrap_err().to_string().contains("secret")
        );
    }

    #[test]
    fn a_name_stays_one_segment() {
        assert_eq!(encode_path_segment("a-*,b/../_c?d é"), "a-*,b%2F..%2F_c%3Fd%20%C3%A9");
    }
}
