//! Takes a request to a host that answers, and waits while none does.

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
use ureq::http::{HeaderValue, Method, Uri, header};
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};
use xerj_proto::BackendSettings;

use crate::{Dialect, Error, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
/// Longer than the minute for which the cluster itself waits for a shard.
const TIMEOUT: Duration = Duration::from_secs(120);
/// How long a host that has failed is asked last.
const SHUNNED_FOR: Duration = Duration::from_secs(10);
/// Enough for a replica to take over.
const DEFAULT_PATIENCE: Duration = Duration::from_secs(8);
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
const MAX_REPLY_BYTES: u64 = 512 << 20;
const IDLE_CONNECTIONS: usize = 32;

/// A blocking client. Clones share their connections.
#[derive(Clone)]
pub struct Cluster {
    pub(crate) shared: Arc<Shared>,
    /// Whether to go on after having waited so long.
    patience: Arc<dyn Fn(Duration) -> bool + Send + Sync>,
}

pub(crate) struct Shared {
    pub(crate) settings: BackendSettings,
    pub(crate) dialect: OnceLock<Dialect>,
    /// Falls when the cluster finds a request too large.
    pub(crate) bulk_bytes: AtomicUsize,
    hosts: Vec<Host>,
    authorization: Option<HeaderValue>,
    turn: AtomicUsize,
    /// Why each call that is waiting does so.
    waiting: Mutex<BTreeMap<usize, String>>,
}

struct Host {
    url: String,
    agent: ureq::Agent,
    failed_at: Mutex<Option<Instant>>,
}

/// One call. Unless it is [sent once](Self::sent_once), doing it twice must do no harm.
pub struct Request {
    method: Method,
    path: String,
    body: String,
    content_type: &'static str,
    is_repeatable: bool,
    timeout: Duration,
}

impl Request {
    /// `path` starts with a slash, and is percent-encoded.
    pub fn get(path: impl Into<String>) -> Self {
        let (path, body, content_type) = (path.into(), String::new(), "application/json");
        Self {
            method: Method::GET,
            path,
            body,
            content_type,
            is_repeatable: true,
            timeout: TIMEOUT,
        }
    }

    /// A body of `null` is none.
    pub fn post(path: impl Into<String>, body: &Value) -> Self {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        Self { method: Method::POST, body, ..Self::get(path) }
    }

    /// As [`Self::post`].
    pub fn put(path: impl Into<String>, body: &Value) -> Self {
        Self { method: Method::PUT, ..Self::post(path, body) }
    }

    /// As [`Self::post`].
    pub fn delete(path: impl Into<String>, body: &Value) -> Self {
        Self { method: Method::DELETE, ..Self::post(path, body) }
    }

    pub(crate) fn lines(path: impl Into<String>, body: String) -> Self {
        Self { method: Method::POST, body, content_type: "application/x-ndjson", ..Self::get(path) }
    }

    /// A lost answer is then [`Error::Unanswered`].
    pub fn sent_once(self) -> Self {
        Self { is_repeatable: false, ..self }
    }

    /// How long one host may take over it.
    pub fn within(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }
}

impl Cluster {
    /// Checks the settings, and does not connect yet.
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
                let has_odd_port = |it: &ureq::http::uri::Authority| {
                    it.as_str() != it.host() && it.port_u16().is_none()
                };
                matches!(uri.scheme_str(), Some("http" | "https"))
                    && uri.query().is_none()
                    && !uri.authority().is_none_or(has_odd_port)
            });
            let uri = uri.ok_or_else(|| {
                unusable(format!("`{url}` is no URL such as http://127.0.0.1:9200"))
            })?;
            // A proxy's loopback is not this machine's.
            let is_local = uri.host().is_some_and(xerj_proto::socket::is_this_machine);
            let config = ureq::Agent::config_builder()
                .tls_config(TlsConfig::builder().root_certs(roots.clone()).build())
                .http_status_as_error(false)
                .max_redirects(0)
                .proxy(ureq::Proxy::try_from_env().filter(|_| !is_local))
                .timeout_connect(Some(CONNECT_TIMEOUT))
                .max_idle_connections(IDLE_CONNECTIONS)
                .max_idle_connections_per_host(IDLE_CONNECTIONS)
                .user_agent(concat!("xerj/", env!("CARGO_PKG_VERSION")));
            Ok(Host {
                url: url.clone(),
                agent: config.build().new_agent(),
                failed_at: Mutex::default(),
            })
        };
        let authorization = Some(&settings.authorization).filter(|value| !value.is_empty());
        let authorization = authorization.map(|value| HeaderValue::from_str(value)).transpose();
        let shared = Shared {
            hosts: settings.urls.iter().map(host).collect::<Result<_>>()?,
            authorization: authorization.map_err(|_| {
                unusable("the credentials hold characters that no header can".into())
            })?,
            settings: settings.clone(),
            dialect: OnceLock::new(),
            bulk_bytes: crate::bulk::FIRST_LIMIT_BYTES.into(),
            turn: AtomicUsize::new(0),
            waiting: Mutex::default(),
        };
        let patience =
            |waited| waited < DEFAULT_PATIENCE && xerj_proto::fault::check_cancelled().is_ok();
        Ok(Self { shared: Arc::new(shared), patience: Arc::new(patience) })
    }

    /// The same cluster, waited for as long as `goes_on` says, which is told how long that has been.
    pub fn with_patience(
        &self,
        goes_on: impl Fn(Duration) -> bool + Send + Sync + 'static,
    ) -> Self {
        Self { shared: Arc::clone(&self.shared), patience: Arc::new(goes_on) }
    }

    /// Why a call is waiting now, if one is.
    pub fn trouble(&self) -> Option<String> {
        self.shared.waiting.lock().values().next().cloned()
    }

    /// The JSON of a successful reply.
    pub fn ask<T: DeserializeOwned>(&self, request: &Request) -> Result<T> {
        self.persist(|| self.ask_once(request))
    }

    /// Repeats `attempt`, with growing pauses, while the cluster is [away](Error::Away).
    pub fn persist<T>(&self, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
        static CALLS: AtomicUsize = AtomicUsize::new(0);
        let (started, call, mut pause) =
            (Instant::now(), CALLS.fetch_add(1, Ordering::Relaxed), FIRST_PAUSE);
        loop {
            match attempt() {
                Err(Error::Away(reason)) if (self.patience)(started.elapsed()) => {
                    let mut waiting = self.shared.waiting.lock();
                    if waiting.is_empty() {
                        tracing::warn!(reason, "waiting for the backend");
                    }
                    waiting.insert(call, reason);
                }
                outcome => {
                    self.shared.waiting.lock().remove(&call);
                    return outcome;
                }
            }
            // At random, so that many nodes do not come back in step.
            thread::sleep(pause.mul_f32(0.5 + fastrand::f32() / 2.0));
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    /// Tries each host at most once.
    pub(crate) fn ask_once<T: DeserializeOwned>(&self, request: &Request) -> Result<T> {
        let Shared { hosts, turn, .. } = &*self.shared;
        let first = turn.fetch_add(1, Ordering::Relaxed) % hosts.len().max(1);
        let mut in_turn: Vec<_> = hosts[first..].iter().chain(&hosts[..first]).collect();
        in_turn.sort_by_cached_key(|host| {
            host.failed_at.lock().is_some_and(|at| at.elapsed() < SHUNNED_FOR)
        });

        let mut causes = Vec::new();
        for host in in_turn {
            let (cause, was_sent) = match self.exchange(host, request) {
                Ok((200..300, body)) => {
                    return serde_json::from_str(&body).map_err(Error::unreadable);
                }
                // These speak of the host, or of a proxy before it.
                Ok((status @ 502..=504, body)) => match refusal(status, &body) {
                    Error::Away(reason) => (reason, status != 503),
                    other => return Err(other),
                },
                Ok((status, body)) => return Err(refusal(status, &body)),
                Err(error @ ureq::Error::BodyExceedsLimit(_)) => {
                    let reason = format!("{error}; ask for fewer hits, or narrow [_source]");
                    return Err(Error::Refused { status: 400, kind: String::new(), reason });
                }
                Err(error) => (error.to_string(), may_have_been_sent(&error)),
            };
            *host.failed_at.lock() = Some(Instant::now());
            causes.push(format!("{}: {cause}", host.url));
            if was_sent && !request.is_repeatable {
                return Err(Error::Unanswered(causes.join("; ")));
            }
        }
        causes.sort();
        Err(Error::Away(causes.join("; ")))
    }

    fn exchange(
        &self,
        host: &Host,
        request: &Request,
    ) -> std::result::Result<(u16, String), ureq::Error> {
        let mut head = ureq::http::Request::builder()
            .method(request.method.clone())
            .uri(format!("{}{}", host.url, request.path));
        if let Some(authorization) = &self.shared.authorization {
            head = head.header(header::AUTHORIZATION, authorization);
        }
        let (agent, timeout) = (&host.agent, Some(request.timeout));
        let mut response = if request.body.is_empty() && request.method != Method::POST {
            agent.run(agent.configure_request(head.body(())?).timeout_global(timeout).build())?
        } else {
            let whole =
                head.header(header::CONTENT_TYPE, request.content_type).body(&request.body)?;
            agent.run(agent.configure_request(whole).timeout_global(timeout).build())?
        };
        let body = response.body_mut().with_config().limit(MAX_REPLY_BYTES).read_to_string()?;
        Ok((response.status().as_u16(), body))
    }
}

fn refusal(status: u16, body: &str) -> Error {
    Error::of(status, &serde_json::from_str::<Value>(body).unwrap_or_default()["error"])
}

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
