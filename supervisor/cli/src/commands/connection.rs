//! Which node a command talks to, and with which key.

use std::path::PathBuf;

use anyhow::{Result, bail};
use xerj_client::{Client, Credentials, DEFAULT_URL, PersonalNode};

use crate::commands::usage::UsageError;

// The variables are not left to clap, which would let them conflict with flags such as --folder.
#[derive(clap::Args)]
#[command(next_help_heading = "Node")]
pub(crate) struct NodeArgs {
    /// The node [env: XERJ_URL] [default: http://127.0.0.1:9500]
    #[arg(long, global = true)]
    #[allow(rustdoc::bare_urls, reason = "this is the text of --help")]
    url: Option<String>,
    /// A key, such as the one in the node's admin.key [env: XERJ_API_KEY]
    #[arg(long, global = true, value_name = "KEY", allow_hyphen_values = true)]
    api_key: Option<String>,
    /// The whole Authorization header, in place of --api-key [env: XERJ_AUTH]
    #[arg(long, global = true, value_name = "VALUE", conflicts_with = "api_key")]
    auth: Option<String>,
    /// For https: a PEM file to trust in place of the system's certificates [env: XERJ_CA_CERT]
    #[arg(long, global = true, value_name = "FILE")]
    ca_cert: Option<PathBuf>,
}

impl NodeArgs {
    /// The URL that the user gave, by flag or by variable.
    pub(crate) fn named_url(&self) -> Option<String> {
        self.url.clone().or_else(|| variable("XERJ_URL"))
    }

    /// For a command that has turned to the personal node, which needs none of these flags.
    pub(crate) fn refuse_if_given(&self) -> Result<()> {
        if self.api_key.is_some() || self.auth.is_some() || self.ca_cert.is_some() {
            bail!(UsageError(
                "a key or a certificate is for the node at --url; add --url, or leave it out"
            ));
        }
        Ok(())
    }

    /// A client of the named node, or else of the one at the default URL.
    pub(crate) fn client(&self) -> Result<Client> {
        let url = self.named_url().unwrap_or_else(|| DEFAULT_URL.to_owned());
        if self.ca_cert.is_some() && !url.trim().starts_with("https://") {
            bail!(UsageError("--ca-cert is for TLS; give a --url that starts with https://"));
        }
        Ok(Client::trusting(self.certificates().as_deref(), &url, self.credentials())?)
    }

    /// As [`Self::client`], but the personal node stands in when the default URL has none,
    /// unless a key says that another node is meant.
    pub(crate) fn client_or_personal(&self) -> Result<Client> {
        let client = self.client()?;
        let is_meant = self.named_url().is_some() || self.api_key.is_some() || self.auth.is_some();
        if is_meant || !client.health().is_err_and(|error| error.is_absent_node()) {
            return Ok(client);
        }
        match PersonalNode::of_user()?.running()? {
            Some(personal) => Ok(personal),
            None => bail!(
                "no node is running at {DEFAULT_URL}, and the personal node is not running either; \
                 start one with `xerj --data-dir ./data`, or name another with --url or XERJ_URL"
            ),
        }
    }

    pub(crate) fn certificates(&self) -> Option<PathBuf> {
        self.ca_cert.clone().or_else(|| variable("XERJ_CA_CERT").map(Into::into))
    }

    pub(crate) fn credentials(&self) -> Option<Credentials> {
        let from = |api_key: Option<&str>, auth: Option<&str>| {
            auth.map(Credentials::header).or_else(|| api_key.map(Credentials::api_key))
        };
        from(self.api_key.as_deref(), self.auth.as_deref())
            .or_else(|| from(variable("XERJ_API_KEY").as_deref(), variable("XERJ_AUTH").as_deref()))
    }
}

/// Host configurations often set a variable to nothing in order to unset it.
fn variable(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?.to_string_lossy().into_owned();
    (!value.trim().is_empty()).then_some(value)
}
