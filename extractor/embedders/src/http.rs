//! Configures the HTTP client that downloads the model and calls embedding endpoints.

use std::time::Duration;

use anyhow::Context;
use ureq::Agent;
use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

/// The maximum time that a single read or write may take.
const IO_TIMEOUT: Duration = Duration::from_secs(60);

/// An HTTP client for one server. It trusts the system's certificates, and uses the proxy from the
/// environment unless the server is on this machine.
pub(crate) struct HttpClient {
    pub(crate) agent: Agent,
    /// The URL without its credentials and query string, which makes it safe for logs and errors.
    pub(crate) display_url: String,
}

impl HttpClient {
    pub(crate) fn for_url(url: &str) -> anyhow::Result<Self> {
        let uri: Uri = url.parse().context("it is not a URL")?;
        let (scheme, host) = uri
            .scheme_str()
            .filter(|scheme| ["http", "https"].contains(scheme))
            .zip(uri.host())
            .context("it does not begin with http:// or https://")?;
        let port = uri.port().map(|port| format!(":{port}")).unwrap_or_default();

        let mut config = Agent::config_builder()
            .http_status_as_error(false)
            .user_agent(concat!("xerj/", env!("CARGO_PKG_VERSION")))
            .timeout_resolve(Some(CONNECT_TIMEOUT))
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_per_read(Some(IO_TIMEOUT))
            .timeout_per_write(Some(IO_TIMEOUT))
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build());
        if xerj_proto::socket::is_local_host(host) {
            config = config.proxy(None);
        }
        let display_url = format!("{scheme}://{host}{port}{}", uri.path());
        Ok(Self { agent: config.build().new_agent(), display_url })
    }
}
