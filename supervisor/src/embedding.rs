//! Which embedder a node has: `--embed-mode`, and the file's `[embedding]`.

use std::env;
use std::fs::File;
use std::io::{
    Read, {self},
};
use std::num::NonZeroU32;
use std::path::{
    Path, PathBuf, {self},
};
use std::str::FromStr;

use anyhow::{Context, anyhow, bail, ensure};
use serde::Deserialize;
use tonic::transport::Uri;
use xerj_embedders::client::{MODEL_FILE, MODEL_NAME, TOKENIZER_FILE};
use xerj_proto::embedder_settings::Mode;
use xerj_proto::{EmbedderSettings, NeuralSettings, ProxySettings};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::config::UnknownKeys;

const DEFAULT_UNLOAD_AFTER_S: u32 = 600;

/// The [`fingerprint`] of the files that are downloaded, whose vectors a copy of them may keep.
const DOWNLOADED_FINGERPRINT: u64 = 0x04c4_62a0_5caa_2851;

/// Where vectors of texts come from.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(try_from = "String")]
pub(crate) enum EmbedMode {
    /// The spelling of their words.
    Lexical,
    /// A model that the node runs.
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

/// An empty text is a key that is not set.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Embedding {
    mode: Option<EmbedMode>,
    default_endpoint: String,
    default_model: String,
    local_model_dir: String,
    unload_after: Option<NonZeroU32>,
    #[serde(flatten)]
    pub(crate) unknown: UnknownKeys,
}

impl Embedding {
    /// `None` is the lexical embedder.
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
        // Beside an endpoint, the name is that of the endpoint's model.
        let asked = self.default_model.rsplit('/').next().unwrap_or_default();
        ensure!(
            asked.is_empty() || asked == MODEL_NAME || !self.default_endpoint.is_empty(),
            "xerj downloads {MODEL_NAME} only, not {asked}; remove [embedding] default_model, or \
             put that model's ONNX files in a local_model_dir"
        );
        let folder = cache_folder()
            .context("there is no home folder for the model; set HOME or XDG_CACHE_HOME")?;
        let folder = spelt(&folder.join("xerj/models").join(MODEL_NAME))?;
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
        let (folder, model_file) = (spelt(&folder)?, model_file.into());
        Ok((identity, Mode::Neural(NeuralSettings { folder, model_file, is_cache: false })))
    }

    fn proxy(&self) -> anyhow::Result<(String, Mode)> {
        let (endpoint, model) = (&self.default_endpoint, self.default_model.clone());
        if endpoint.is_empty() || model.is_empty() {
            bail!(
                "the proxy embedder needs an endpoint and its model; set default_endpoint and \
                 default_model under [embedding], in a file given with -c"
            );
        }
        let is_web = |uri: &Uri| matches!(uri.scheme_str(), Some("http" | "https"));
        let uri = endpoint.parse().ok().filter(is_web).context(
            "[embedding] default_endpoint is no URL; give one such as \
             http://localhost:11434/v1/embeddings",
        )?;
        let base = endpoint.trim_end_matches('/');
        let url = match (uri.path(), uri.query()) {
            ("/", None) => format!("{base}/v1/embeddings"),
            (_, None) if base.ends_with("/v1") => format!("{base}/embeddings"),
            _ => endpoint.clone(),
        };
        // Servers of one model take any name for it, so the name alone does not tell them apart.
        let hash = xxh3_64(format!("{url} {model}").as_bytes()) as u32;
        let safe = |c: char| if c.is_ascii_alphanumeric() { c } else { '-' };
        let name: String = model.chars().map(safe).take(48).collect();
        Ok((format!("proxy-{name}-{hash:08x}"), Mode::Proxy(ProxySettings { url, model })))
    }
}

fn cache_folder() -> Option<PathBuf> {
    let in_home = if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" };
    let chosen = env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let of_home = env::home_dir().map(|home| home.join(in_home));
    chosen.into_iter().chain(of_home).find(|folder| folder.is_absolute())
}

fn spelt(folder: &Path) -> anyhow::Result<String> {
    let spelt = folder.to_str().map(String::from);
    spelt.with_context(|| format!("{} is not UTF-8; keep the model elsewhere", folder.display()))
}

/// A folder's name says nothing of which model is in it today.
fn fingerprint(folder: &Path, files: [&str; 2]) -> anyhow::Result<u64> {
    let mut hash = Xxh3::new();
    let mut buffer = vec![0; 1 << 20];
    let mut take_in = |path: &Path| {
        let mut file = File::open(path)?;
        while let count @ 1.. = file.read(&mut buffer)? {
            hash.update(&buffer[..count]);
        }
        io::Result::Ok(())
    };
    for path in files.map(|file| folder.join(file)) {
        take_in(&path).with_context(|| format!("cannot read {}", path.display()))?;
    }
    Ok(hash.digest())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn proxy(endpoint: &str, model: &str) -> (String, String) {
        let text = format!("default_endpoint = '{endpoint}'\ndefault_model = '{model}'");
        let settings = toml::from_str::<Embedding>(&text).unwrap().resolve(None).unwrap().unwrap();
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
