//! Reads the `[backend]` section, which names the cluster that holds the node's indices.

use anyhow::{Context, bail};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde::Deserialize;
use xerj_proto::BackendSettings;

use crate::unknown_keys::UnknownKeys;

/// The environment variables that override the configuration file. They hold credentials, so they
/// are removed from the environment of the stages, some of which parse untrusted files.
pub(crate) const BACKEND_VARIABLES: [&str; 5] = [
    "XERJ_BACKEND_USERNAME",
    "XERJ_BACKEND_PASSWORD",
    "XERJ_BACKEND_API_KEY",
    "XERJ_BACKEND_AUTH",
    "XERJ_BACKEND_CA_CERT",
];

/// The `[backend]` section of the configuration file.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct BackendSection {
    urls: Vec<String>,
    url: Option<String>,
    username: Option<String>,
    password: Option<String>,
    api_key: Option<String>,
    ca_cert: Option<String>,
    shards: Option<u32>,
    replicas: Option<u32>,
    #[serde(flatten)]
    pub(crate) unknown: UnknownKeys,
}

impl BackendSection {
    /// Combines this section with the `--backend` flags and the environment, which both take
    /// precedence. Returns `None` if no URL is given.
    pub(crate) fn resolve(
        self,
        url_flags: &[String],
        read_variable: impl Fn(&str) -> Option<String>,
    ) -> anyhow::Result<Option<BackendSettings>> {
        let given = if url_flags.is_empty() {
            self.url.into_iter().chain(self.urls).collect()
        } else {
            url_flags.to_vec()
        };
        let urls = given
            .iter()
            .flat_map(|list| list.split(','))
            .map(|url| url.trim().trim_end_matches('/'));
        let urls: Vec<_> = urls
            .map(|url| if url.contains("://") { url.into() } else { format!("http://{url}") })
            .collect();
        if urls.is_empty() {
            return Ok(None);
        }
        if urls.iter().any(|url| url.contains('@')) {
            bail!(
                "credentials in the backend's URL would show in logs and in lists of processes; \
                 give them under [backend], or as XERJ_BACKEND_USERNAME and XERJ_BACKEND_PASSWORD"
            );
        }
        let [username, password, api_key, auth, ca_cert] =
            BACKEND_VARIABLES.map(|name| read_variable(name).filter(|value| !value.is_empty()));
        let authorization =
            match (auth, api_key, username.or(self.username), password.or(self.password)) {
                (Some(header), ..) => header,
                (_, Some(key), ..) => format!("ApiKey {key}"),
                (.., Some(name), Some(password)) => {
                    format!("Basic {}", BASE64.encode(format!("{name}:{password}")))
                }
                (.., None, None) => {
                    self.api_key.map(|key| format!("ApiKey {key}")).unwrap_or_default()
                }
                _ => bail!(
                    "the backend needs a username and a password together; give both, or neither"
                ),
            };
        // The path is made absolute, because the stages run in the data folder.
        let absolute = |path: String| std::path::absolute(path).ok()?.to_str().map(String::from);
        let ca_cert = ca_cert
            .or(self.ca_cert)
            .map(|path| absolute(path).context("[backend] ca_cert is not a path; name a PEM file"));
        if self.shards == Some(0) {
            bail!("[backend] shards is 0; give 1 or more");
        }
        Ok(Some(BackendSettings {
            urls,
            authorization,
            ca_cert: ca_cert.transpose()?.unwrap_or_default(),
            shards: self.shards,
            replicas: self.replicas,
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_and_variables_win_over_the_file() {
        let file = || {
            toml::from_str::<BackendSection>("url = 'file:9200'\nusername = 'a'\npassword = 'b'")
                .unwrap()
        };
        let plain = file().resolve(&[], |_| None).unwrap().unwrap();
        assert_eq!((&*plain.urls[0], &*plain.authorization), ("http://file:9200", "Basic YTpi"));

        let read_variable = |name: &str| (name == "XERJ_BACKEND_API_KEY").then(|| "k".to_owned());
        let flagged =
            file().resolve(&["https://x/, https://y".into()], read_variable).unwrap().unwrap();
        assert_eq!(flagged.urls, ["https://x", "https://y"]);
        assert_eq!(flagged.authorization, "ApiKey k");
    }
}
