//! The client for the model hub and for endpoints.

use std::time::Duration;

use anyhow::Context;
use ureq::Agent;
use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig};

const CONNECT_PATIENCE: Duration = Duration::from_secs(15);

/// How long a server may be silent.
const READ_PATIENCE: Duration = Duration::from_secs(60);

/// A server, reached with the system's certificates and the environment's proxy.
pub(crate) struct Server {
    pub(crate) agent: Agent,
    /// Its URL without the parts that may hold a secret.
    pub(crate) shown: String,
}

impl Server {
    pub(crate) fn at(url: &str) -> anyhow::Result<Self> {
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
            .timeout_resolve(Some(CONNECT_PATIENCE))
            .timeout_connect(Some(CONNECT_PATIENCE))
            .timeout_per_read(Some(READ_PATIENCE))
            .timeout_per_write(Some(READ_PATIENCE))
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build());
        if xerj_proto::socket::is_this_machine(host) {
            config = config.proxy(None);
        }
        let shown = format!("{scheme}://{host}{port}{}", uri.path());
        Ok(Self { agent: config.build().new_agent(), shown })
    }
}
