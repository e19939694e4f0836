//! Chooses the node that a command talks to, and the credentials that it sends.

use std::path::PathBuf;

use anyhow::{Result, bail};
use xerj_client::{Client, Credentials, DEFAULT_URL, PersonalNode};

use crate::commands::usage::UsageError;

// The environment variables are read here and not by clap, which would treat them as conflicting
// with flags such as --folder.
#[derive(clap::Args)]
#[command(next_help_heading = "Node")]
pub(crate) struct NodeArgs {
    /// The node's URL [env: XERJ_URL] [default: http://127.0.0.1:9500]
    #[arg(long, global = true)]
    #[allow(rustdoc::bare_urls, reason = "this is the text of --help")]
    url: Option<String>,
    /// An API key, such as the one in the node's admin.key [env: XERJ_API_KEY]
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
    /// Returns the URL that the user gave with `--url` or `XERJ_URL`.
    pub(crate) fn named_url(&self) -> Option<String> {
        self.url.clone().or_else(|| env_var("XERJ_URL"))
    }

    /// Fails if a key or a certificate was given. Commands call this when they use the personal
    /// node, for which those flags would have no effect.
    pub(crate) fn reject_credentials(&self) -> Result<()> {
        if self.api_key.is_some() || self.auth.is_some() || self.ca_cert.is_some() {
            bail!(UsageError(
                "a key or a certificate is for the node at --url; add --url, or leave it out"
            ));
        }
        Ok(())
    }

    /// Returns a client of the named node, or else of the node at the default URL.
    pub(crate) fn client(&self) -> Result<Client> {
        let url = self.named_url().unwrap_or_else(|| DEFAULT_URL.to_owned());
        if self.ca_cert.is_some() && !url.trim().starts_with("https://") {
            bail!(UsageError("--ca-cert is for TLS; give a --url that starts with https://"));
        }
        Ok(Client::with_root_certificates(
            self.certificates().as_deref(),
            &url,
            self.credentials(),
        )?)
    }

    /// Returns a client like [`Self::client`], but falls back to the personal node if nothing
    /// listens at the default URL. A URL or a key on the command line disables the fallback.
    pub(crate) fn client_or_personal(&self) -> Result<Client> {
        let client = self.client()?;
        let is_explicit =
            self.named_url().is_some() || self.api_key.is_some() || self.auth.is_some();
        if is_explicit || !client.health().is_err_and(|error| error.is_node_unreachable()) {
            return Ok(client);
        }
        match PersonalNode::for_current_user()?.running()? {
            Some(personal) => Ok(personal),
            None => bail!(
                "no node is running at {DEFAULT_URL}, and the personal node is not running \
                 either; start one with `xerj --data-dir ./data`, or name another with --url or \
                 XERJ_URL"
            ),
        }
    }

    pub(crate) fn certificates(&self) -> Option<PathBuf> {
        self.ca_cert.clone().or_else(|| env_var("XERJ_CA_CERT").map(Into::into))
    }

    pub(crate) fn credentials(&self) -> Option<Credentials> {
        let credentials_from = |api_key: Option<&str>, auth: Option<&str>| {
            auth.map(Credentials::header).or_else(|| api_key.map(Credentials::api_key))
        };
        credentials_from(self.api_key.as_deref(), self.auth.as_deref()).or_else(|| {
            credentials_from(env_var("XERJ_API_KEY").as_deref(), env_var("XERJ_AUTH").as_deref())
        })
    }
}

/// Reads an environment variable. A blank value counts as unset, because host configurations often
/// clear a variable that way.
fn env_var(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?.to_string_lossy().into_owned();
    (!value.trim().is_empty()).then_some(value)
}
