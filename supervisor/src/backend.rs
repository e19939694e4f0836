//! `[backend]`: the cluster that holds the node's indices.

use anyhow::{Context, bail};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde::Deserialize;
use xerj_proto::BackendSettings;

use crate::config::UnknownKeys;

/// They win over the file. No stage inherits them, since some parse what strangers wrote.
pub(crate) const VARIABLES: [&str; 5] = [
    "XERJ_BACKEND_USERNAME",
    "XERJ_BACKEND_PASSWORD",
    "XERJ_BACKEND_API_KEY",
    "XERJ_BACKEND_AUTH",
    "XERJ_BACKEND_CA_CERT",
];

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Backend {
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

impl Backend {
    /// `None` without a URL.
    pub(crate) fn resolve(
        self,
        flags: &[String],
        variable: impl Fn(&str) -> Option<String>,
    ) -> anyhow::Result<Option<BackendSettings>> {
        let given = if flags.is_empty() {
            self.url.into_iter().chain(self.urls).collect()
        } else {
            flags.to_vec()
        };
        let urls = given
            .iter()
            .flat_map(|list| list.split(','))
            .map(|url| url.trim().trim_end_matches('/'));
        let urls: Vec<_> = urls
            .map(|it| if it.contains("://") { it.into() } else { format!("http://{it}") })
            .collect();
        if urls.is_empty() {
            return Ok(None);
        }
        if urls.iter().any(|url| url.contains('@')) {
            bail!(
                "credentials in the backend's URL would show in logs and in lists of processes; give \
                 them under [backend], or as XERJ_BACKEND_USERNAME and XERJ_BACKEND_PASSWORD"
            );
        }
        let [username, password, api_key, auth, ca_cert] =
            VARIABLES.map(|name| variable(name).filter(|it| !it.is_empty()));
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
        // The stages work in the data folder.
        let absolute = |path: String| std::path::absolute(path).ok()?.to_str().map(String::from);
        let ca_cert = ca_cert
            .or(self.ca_cert)
            .map(|it| absolute(it).context("[backend] ca_cert is no path; name a PEM file"));
        if self.shards == Some(0) {
            bail!("[backend] shards is 0; give 1 or more");
        }
        let (ca_cert, shards, replicas) =
            (ca_cert.transpose()?.unwrap_or_default(), self.shards, self.replicas);
        Ok(Some(BackendSettings { urls, authorization, ca_cert, shards, replicas }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_and_variables_win_over_the_file() {
        let file = || {
            toml::from_str::<Backend>("url = 'file:9200'\nusername = 'a'\npassword = 'b'").unwrap()
        };
        let plain = file().resolve(&[], |_| None).unwrap().unwrap();
        assert_eq!((&*plain.urls[0], &*plain.authorization), ("http://file:9200", "Basic YTpi"));

        let variable = |name: &str| (name == "XERJ_BACKEND_API_KEY").then(|| "k".to_owned());
        let flagged = file().resolve(&["https://x/, https://y".into()], variable).unwrap().unwrap();
        assert_eq!(flagged.urls, ["https://x", "https://y"]);
        assert_eq!(flagged.authorization, "ApiKey k");
    }
}
