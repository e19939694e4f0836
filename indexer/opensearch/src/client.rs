//! The HTTP client, which fails over between hosts and retries while none is available.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde_json::Value;
use ureq::http::uri::Authority;
use ureq::http::{HeaderValue, Method, Uri, header};
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};
use xerj_proto::BackendSettings;

use crate::{Dialect, Error, Request, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
/// The time for which a host that has failed is tried after the other hosts.
const FAILED_HOST_COOLDOWN: Duration = Duration::from_secs(10);
/// The default time for which a request is retried. It is long enough for a replica to take over.
const DEFAULT_RETRY_TIMEOUT: Duration = Duration::from_secs(8);
const INITIAL_BACKOFF: Duration = Duration::from_millis(50);
const MAX_BACKOFF: Duration = Duration::from_secs(2);
const MAX_REPLY_BYTES: u64 = 512 << 20;
/// The initial size limit of a bulk request stays below the 10 MB that hosted clusters often allow.
const INITIAL_MAX_BULK_BYTES: usize = 8 << 20;
const MAX_IDLE_CONNECTIONS: usize = 32;

/// A blocking client for a cluster. Clones share their connections.
#[derive(Clone)]
pub struct Cluster {
    pub(crate) shared: Arc<ClusterState>,
    /// Decides whether to retry again, given the time since the first attempt.
    should_retry: Arc<dyn Fn(Duration) -> bool + Send + Sync>,
}

/// The state that all clones of a [`Cluster`] share.
pub(crate) struct ClusterState {
    pub(crate) settings: BackendSettings,
    pub(crate) dialect: OnceLock<Dialect>,
    /// The size limit of a bulk request. It shrinks when the cluster rejects a request as too
    /// large.
    pub(crate) max_bulk_bytes: AtomicUsize,
    hosts: Vec<Host>,
    authorization: Option<HeaderValue>,
    /// The counter that selects the first host of each request in round-robin order.
    next_host: AtomicUsize,
    /// The latest error of each call that is being retried, by call number.
    retry_reasons: Mutex<BTreeMap<usize, String>>,
}

struct Host {
    url: String,
    agent: ureq::Agent,
    failed_at: Mutex<Option<Instant>>,
}

impl Cluster {
    /// Validates the settings and creates a client. It does not connect yet.
    pub fn new(settings: &BackendSettings) -> Result<Self> {
        let unusable = |problem: String| Error::Unusable(format!("{problem}; correct [backend]"));
        let roots = match settings.ca_cert.as_str() {
            _ if !settings.urls.iter().any(|url| url.starts_with("https")) => {
                RootCerts::PlatformVerifier
            }
            "" => RootCerts::PlatformVerifier,
            file => read_roots(Path::new(file)).map_err(|cause| {
                unusable(format!("cannot use the certificates in {file}: {cause}"))
            })?,
        };
        let host = |url: &String| {
            let uri = url.parse::<Uri>().ok().filter(|uri| {
                let has_invalid_port = |authority: &Authority| {
                    authority.as_str() != authority.host() && authority.port_u16().is_none()
                };
                matches!(uri.scheme_str(), Some("http" | "https"))
                    && uri.query().is_none()
                    && !uri.authority().is_none_or(has_invalid_port)
            });
            let uri = uri.ok_or_else(|| {
                unusable(format!("`{url}` is no URL such as http://127.0.0.1:9200"))
            })?;
            // Local hosts bypass the proxy, because the proxy would connect to its own loopback
            // address.
            let is_local = uri.host().is_some_and(xerj_proto::socket::is_local_host);
            let config = ureq::Agent::config_builder()
                .tls_config(TlsConfig::builder().root_certs(roots.clone()).build())
                .http_status_as_error(false)
                .max_redirects(0)
                .proxy(ureq::Proxy::try_from_env().filter(|_| !is_local))
                .timeout_connect(Some(CONNECT_TIMEOUT))
                .max_idle_connections(MAX_IDLE_CONNECTIONS)
                .max_idle_connections_per_host(MAX_IDLE_CONNECTIONS)
                .user_agent(concat!("xerj/", env!("CARGO_PKG_VERSION")));
            Ok(Host {
                url: url.clone(),
                agent: config.build().new_agent(),
                failed_at: Mutex::default(),
            })
        };
        let authorization = Some(&settings.authorization).filter(|value| !value.is_empty());
        let authorization = authorization.map(|value| HeaderValue::from_str(value)).transpose();
        let shared = ClusterState {
            hosts: settings.urls.iter().map(host).collect::<Result<_>>()?,
            authorization: authorization.map_err(|_| {
                unusable("the credentials contain characters that are not valid in a header".into())
            })?,
            settings: settings.clone(),
            dialect: OnceLock::new(),
            max_bulk_bytes: INITIAL_MAX_BULK_BYTES.into(),
            next_host: AtomicUsize::new(0),
            retry_reasons: Mutex::default(),
        };
        let should_retry =
            |waited| waited < DEFAULT_RETRY_TIMEOUT && xerj_proto::fault::check_cancelled().is_ok();
        Ok(Self { shared: Arc::new(shared), should_retry: Arc::new(should_retry) })
    }

    /// Returns a client that retries for as long as `should_retry` returns true. The callback
    /// receives the time since the first attempt.
    pub(crate) fn with_retry_condition(
        &self,
        should_retry: impl Fn(Duration) -> bool + Send + Sync + 'static,
    ) -> Self {
        Self { shared: Arc::clone(&self.shared), should_retry: Arc::new(should_retry) }
    }

    /// Returns the error of a call that is currently being retried, if there is one.
    pub(crate) fn retry_reason(&self) -> Option<String> {
        self.shared.retry_reasons.lock().values().next().cloned()
    }

    /// Detects the product that the cluster runs. The result is cached after the first success.
    pub fn dialect(&self) -> Result<Dialect> {
        if let Some(known) = self.shared.dialect.get() {
            return Ok(*known);
        }
        let root_info: Value = self.send(&Request::get("/"))?;
        let number = root_info["version"]["number"].as_str().unwrap_or_default();
        let is_opensearch = root_info["version"]["distribution"] == "opensearch";
        let major = number.split('.').next().and_then(|major| major.parse::<u32>().ok());
        let min_major = if is_opensearch { 2 } else { 8 };
        if root_info.get("xerj_version").is_some() || major < Some(min_major) {
            return Err(Error::Unusable(format!(
                "the backend (version [{number}]) is neither OpenSearch 2 or later nor \
                 Elasticsearch 8 or later; give --backend such a cluster"
            )));
        }
        let has_knn = if is_opensearch {
            let plugins: Vec<Value> = self.send(&Request::get("/_cat/plugins?format=json"))?;
            plugins.iter().any(|plugin| plugin["component"] == "opensearch-knn")
        } else {
            true
        };
        Ok(*self.shared.dialect.get_or_init(|| Dialect { is_opensearch, has_knn }))
    }

    /// Sends a request with retries, and deserialises the JSON of a successful response.
    pub fn send<T: DeserializeOwned>(&self, request: &Request) -> Result<T> {
        self.with_retries(|| self.send_once(request))
    }

    /// Repeats `attempt` with exponential backoff while it fails with [`Error::Unavailable`].
    pub(crate) fn with_retries<T>(&self, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
        static CALLS: AtomicUsize = AtomicUsize::new(0);
        let started = Instant::now();
        let call = CALLS.fetch_add(1, Ordering::Relaxed);
        let mut backoff = INITIAL_BACKOFF;
        loop {
            match attempt() {
                Err(Error::Unavailable(reason)) if (self.should_retry)(started.elapsed()) => {
                    let mut retry_reasons = self.shared.retry_reasons.lock();
                    if retry_reasons.is_empty() {
                        tracing::warn!(reason, "waiting for the backend");
                    }
                    retry_reasons.insert(call, reason);
                }
                outcome => {
                    self.shared.retry_reasons.lock().remove(&call);
                    return outcome;
                }
            }
            // The jitter keeps many nodes from retrying at the same moment.
            thread::sleep(backoff.mul_f32(0.5 + fastrand::f32() / 2.0));
            backoff = MAX_BACKOFF.min(backoff * 2);
        }
    }

    /// Sends a request to one host after another until one responds, trying each at most once.
    pub(crate) fn send_once<T: DeserializeOwned>(&self, request: &Request) -> Result<T> {
        let ClusterState { hosts, next_host, .. } = &*self.shared;
        let first = next_host.fetch_add(1, Ordering::Relaxed) % hosts.len().max(1);
        let mut ordered_hosts: Vec<_> = hosts[first..].iter().chain(&hosts[..first]).collect();
        ordered_hosts.sort_by_cached_key(|host| {
            host.failed_at
                .lock()
                .is_some_and(|failed_at| failed_at.elapsed() < FAILED_HOST_COOLDOWN)
        });

        let mut causes = Vec::new();
        for host in ordered_hosts {
            let (cause, was_sent) = match self.send_to_host(host, request) {
                Ok((200..300, body)) => {
                    return serde_json::from_str(&body).map_err(Error::unreadable);
                }
                // These statuses describe the host or a proxy in front of it, so another host may
                // succeed.
                Ok((status @ 502..=504, body)) => match parse_error(status, &body) {
                    Error::Unavailable(reason) => (reason, status != 503),
                    other => return Err(other),
                },
                Ok((status, body)) => return Err(parse_error(status, &body)),
                Err(error @ ureq::Error::BodyExceedsLimit(_)) => {
                    let reason = format!("{error}; ask for fewer hits, or narrow [_source]");
                    return Err(Error::Refused { status: 400, kind: String::new(), reason });
                }
                Err(error) => (error.to_string(), may_have_been_sent(&error)),
            };
            *host.failed_at.lock() = Some(Instant::now());
            causes.push(format!("{}: {cause}", host.url));
            if was_sent && !request.is_idempotent {
                return Err(Error::Unanswered(causes.join("; ")));
            }
        }
        causes.sort();
        Err(Error::Unavailable(causes.join("; ")))
    }

    /// Sends a request to one host, and returns the status and the body of the response.
    fn send_to_host(
        &self,
        host: &Host,
        request: &Request,
    ) -> std::result::Result<(u16, String), ureq::Error> {
        let mut builder = ureq::http::Request::builder()
            .method(request.method.clone())
            .uri(format!("{}{}", host.url, request.path));
        if let Some(authorization) = &self.shared.authorization {
            builder = builder.header(header::AUTHORIZATION, authorization);
        }
        let agent = &host.agent;
        let timeout = Some(request.timeout);
        let mut response = if request.body.is_empty() && request.method != Method::POST {
            agent.run(agent.configure_request(builder.body(())?).timeout_global(timeout).build())?
        } else {
            let with_body =
                builder.header(header::CONTENT_TYPE, request.content_type).body(&request.body)?;
            agent.run(agent.configure_request(with_body).timeout_global(timeout).build())?
        };
        let body = response.body_mut().with_config().limit(MAX_REPLY_BYTES).read_to_string()?;
        Ok((response.status().as_u16(), body))
    }
}

fn parse_error(status: u16, body: &str) -> Error {
    Error::from_response(status, &serde_json::from_str::<Value>(body).unwrap_or_default()["error"])
}

/// Returns false only if the error proves that the request never reached the host.
fn may_have_been_sent(error: &ureq::Error) -> bool {
    match error {
        ureq::Error::ConnectionFailed
        | ureq::Error::HostNotFound
        | ureq::Error::Timeout(ureq::Timeout::Connect | ureq::Timeout::Resolve) => false,
        ureq::Error::Io(cause) => !matches!(
            cause.kind(),
            ErrorKind::ConnectionRefused
                | ErrorKind::HostUnreachable
                | ErrorKind::NetworkUnreachable
        ),
        _ => true,
    }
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
