//! Chooses a node's embedder from `--embed-mode` and the `[embedding]` section.

use std::env;
use std::fs::File;
use std::io::{self, Read};
use std::num::NonZeroU32;
use std::path::{self, Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, anyhow, bail, ensure};
use serde::Deserialize;
use tonic::transport::Uri;
use xerj_embedders::client::{MODEL_FILE, MODEL_NAME, TOKENIZER_FILE};
use xerj_proto::embedder_settings::Mode;
use xerj_proto::{EmbedderSettings, NeuralSettings, ProxySettings};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::unknown_keys::UnknownKeys;

const DEFAULT_UNLOAD_AFTER_S: u32 = 600;

/// The [`fingerprint`] of the model that xerj downloads. A local copy of that model gets the same
/// identity, so the stored vectors stay valid.
const DOWNLOADED_FINGERPRINT: u64 = 0x04c4_62a0_5caa_2851;

/// The method that turns a text into a vector.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(try_from = "String")]
pub(crate) enum EmbedMode {
    /// Feature hashing of the text's words, which needs no model.
    Lexical,
    /// A neural model that the node runs itself.
    Neural,
    /// An OpenAI-compatible endpoint.
    Proxy,
}

impl FromStr for EmbedMode {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name {
            "lexical" => Ok(Self::Lexical),
            "neural" => Ok(Self::Neural),
            "proxy" => Ok(Self::Proxy),
            _ => Err("the modes are lexical, neural and proxy"),
        }
    }
}

impl TryFrom<String> for EmbedMode {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        name.parse()
    }
}

/// The `[embedding]` section of the configuration file. An empty string means that a key is not
/// set.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct EmbeddingSection {
    mode: Option<EmbedMode>,
    default_endpoint: String,
    default_model: String,
    local_model_dir: String,
    unload_after: Option<NonZeroU32>,
    #[serde(flatten)]
    pub(crate) unknown: UnknownKeys,
}

impl EmbeddingSection {
    /// Returns the embedder's settings, or `None` for the lexical embedder. The flag takes
    /// precedence over this section.
    ///
    /// The settings include an identity, which names the embedder so that the vectors of different
    /// embedders are stored apart.
    pub(crate) fn resolve(
        &self,
        flag: Option<EmbedMode>,
    ) -> anyhow::Result<Option<EmbedderSettings>> {
        let implied = (!self.default_endpoint.is_empty()).then_some(EmbedMode::Proxy);
        let mode = flag.or(self.mode).or(implied).unwrap_or(EmbedMode::Lexical);
        self.warn_of_unused_keys(mode);
        let (identity, mode) = match mode {
            EmbedMode::Lexical => return Ok(None),
            EmbedMode::Neural if self.local_model_dir.is_empty() => self.downloaded_model()?,
            EmbedMode::Neural => self.local_model()?,
            EmbedMode::Proxy => self.proxy()?,
        };
        let unload_after_s = self.unload_after.map_or(DEFAULT_UNLOAD_AFTER_S, NonZeroU32::get);
        Ok(Some(EmbedderSettings { identity, mode: Some(mode), unload_after_s }))
    }

    fn warn_of_unused_keys(&self, mode: EmbedMode) {
        let is_downloaded = mode == EmbedMode::Neural && self.local_model_dir.is_empty();
        for (key, value, is_used) in [
            ("default_endpoint", &self.default_endpoint, mode == EmbedMode::Proxy),
            ("default_model", &self.default_model, mode == EmbedMode::Proxy || is_downloaded),
            ("local_model_dir", &self.local_model_dir, mode == EmbedMode::Neural),
        ] {
            if !value.is_empty() && !is_used {
                tracing::warn!(key, ?mode, "this key of [embedding] has no effect in this mode");
            }
        }
    }

    fn downloaded_model(&self) -> anyhow::Result<(String, Mode)> {
        // If an endpoint is also configured, `default_model` names the endpoint's model and is not
        // checked here.
        let requested_model = self.default_model.rsplit('/').next().unwrap_or_default();
        ensure!(
            requested_model.is_empty()
                || requested_model == MODEL_NAME
                || !self.default_endpoint.is_empty(),
            "xerj downloads {MODEL_NAME} only, not {requested_model}; remove [embedding] \
             default_model, or put that model's ONNX files in a local_model_dir"
        );
        let folder = cache_folder()
            .context("there is no home folder for the model; set HOME or XDG_CACHE_HOME")?;
        let folder = path_to_string(&folder.join("xerj/models").join(MODEL_NAME))?;
        let settings = NeuralSettings { folder, model_file: MODEL_FILE.into(), is_cache: true };
        Ok((MODEL_NAME.into(), Mode::Neural(settings)))
    }

    fn local_model(&self) -> anyhow::Result<(String, Mode)> {
        let folder = path::absolute(&self.local_model_dir)?;
        let model_file = if folder.join("model.onnx").exists() { "model.onnx" } else { MODEL_FILE };
        let fingerprint = fingerprint(&folder, [model_file, TOKENIZER_FILE]).map_err(|error| {
            anyhow!(
                "[embedding] local_model_dir holds no model: {error:#}; put model.onnx and \
                 {TOKENIZER_FILE} of Xenova/{MODEL_NAME} there, or remove the key to download them"
            )
        })?;
        let identity = match fingerprint {
            DOWNLOADED_FINGERPRINT => MODEL_NAME.into(),
            other => format!("local-{other:016x}"),
        };
        let settings = NeuralSettings {
            folder: path_to_string(&folder)?,
            model_file: model_file.into(),
            is_cache: false,
        };
        Ok((identity, Mode::Neural(settings)))
    }

    fn proxy(&self) -> anyhow::Result<(String, Mode)> {
        let endpoint = &self.default_endpoint;
        let model = self.default_model.clone();
        if endpoint.is_empty() || model.is_empty() {
            bail!(
                "the proxy embedder needs an endpoint and its model; set default_endpoint and \
                 default_model under [embedding], in a file given with -c"
            );
        }
        let is_http = |uri: &Uri| matches!(uri.scheme_str(), Some("http" | "https"));
        let uri = endpoint.parse().ok().filter(is_http).context(
            "[embedding] default_endpoint is no URL; give one such as \
             http://localhost:11434/v1/embeddings",
        )?;
        let base = endpoint.trim_end_matches('/');
        let url = match (uri.path(), uri.query()) {
            ("/", None) => format!("{base}/v1/embeddings"),
            (_, None) if base.ends_with("/v1") => format!("{base}/embeddings"),
            _ => endpoint.clone(),
        };
        // A server with a single model accepts any name for it, so the identity must include the
        // URL.
        let hash = xxh3_64(format!("{url} {model}").as_bytes()) as u32;
        let sanitize = |c: char| if c.is_ascii_alphanumeric() { c } else { '-' };
        let name: String = model.chars().map(sanitize).take(48).collect();
        Ok((format!("proxy-{name}-{hash:08x}"), Mode::Proxy(ProxySettings { url, model })))
    }
}

fn cache_folder() -> Option<PathBuf> {
    let relative_to_home = if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" };
    let configured = env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let default = env::home_dir().map(|home| home.join(relative_to_home));
    configured.into_iter().chain(default).find(|folder| folder.is_absolute())
}

fn path_to_string(folder: &Path) -> anyhow::Result<String> {
    let text = folder.to_str().map(String::from);
    text.with_context(|| format!("{} is not UTF-8; keep the model elsewhere", folder.display()))
}

/// Hashes the content of the model's files, because a directory's name does not identify the model
/// in it.
fn fingerprint(folder: &Path, files: [&str; 2]) -> anyhow::Result<u64> {
    let mut hash = Xxh3::new();
    let mut buffer = vec![0; 1 << 20];
    let mut hash_file = |path: &Path| {
        let mut file = File::open(path)?;
        while let count @ 1.. = file.read(&mut buffer)? {
            hash.update(&buffer[..count]);
        }
        io::Result::Ok(())
    };
    for path in files.map(|file| folder.join(file)) {
        hash_file(&path).with_context(|| format!("cannot read {}", path.display()))?;
    }
    Ok(hash.digest())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn proxy(endpoint: &str, model: &str) -> (String, String) {
        let text = format!("default_endpoint = '{endpoint}'\ndefault_model = '{model}'");
        let settings =
            toml::from_str::<EmbeddingSection>(&text).unwrap().resolve(None).unwrap().unwrap();
        let Some(Mode::Proxy(proxy)) = settings.mode else { panic!("no proxy") };
        (settings.identity, proxy.url)
    }

    #[test]
    fn an_endpoint_may_be_given_by_its_base() {
        for endpoint in ["http://h:1", "http://h:1/v1/", "http://h:1/v1/embeddings"] {
            assert_eq!(proxy(endpoint, "m").1, "http://h:1/v1/embeddings");
        }
    }

    #[test]
    fn identities_are_distinct_and_safe() {
        let identity = proxy("http://h", "../a").0;
        assert!(identity.starts_with("proxy----a-"));
        assert_ne!(identity, proxy("http://h", "..:a").0);
        assert_ne!(identity, proxy("http://other", "../a").0);
    }
}
