//! An endpoint that speaks OpenAI's `/embeddings`.

use std::sync::OnceLock;
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, anyhow, bail, ensure};
use serde::Deserialize;
use serde_json::json;
use xerj_proto::ProxySettings;

use crate::Model;
use crate::client::Embedded;
use crate::http::Server;

const KEY_VARIABLE: &str = "XERJ_EMBEDDING_API_KEY";

const BATCH_TEXTS: usize = 32;

/// No token is shorter than a byte, so this fits a model that takes 8,192 of them.
const MAX_TEXT_BYTES: usize = 8000;

/// A refusal of a text this short is not about its length.
const MIN_TEXT_BYTES: usize = 256;

/// An endpoint that refuses this refuses everything.
const HARMLESS_TEXT: &str = "hello";

const MAX_DIMENSIONS: usize = 4096;
const MAX_REPLY_BYTES: u64 = 32 << 20;
const MAX_QUOTED_BYTES: usize = 300;
const FIRST_PAUSE: Duration = Duration::from_millis(200);

/// How hard a request is tried.
#[derive(Clone, Copy)]
struct Effort {
    attempts: u32,
    timeout: Duration,
    longest_pause: Duration,
    /// Whether a refused request is searched for the texts that are to blame.
    singles_out_refusals: bool,
}

const FOR_QUERIES: Effort = Effort {
    attempts: 3,
    timeout: Duration::from_secs(8),
    longest_pause: Duration::from_secs(2),
    singles_out_refusals: false,
};
const FOR_PASSAGES: Effort = Effort {
    attempts: 5,
    timeout: Duration::from_secs(60),
    longest_pause: Duration::from_secs(60),
    singles_out_refusals: true,
};

pub(crate) struct Proxy {
    settings: ProxySettings,
    server: Server,
    key: Option<String>,
    /// Of the first good reply.
    dimensions: OnceLock<usize>,
}

struct Reply {
    status: u16,
    retry_after: Option<Duration>,
    body: Vec<u8>,
}

#[derive(Deserialize)]
struct Embeddings {
    data: Vec<Embedding>,
}

#[derive(Deserialize)]
struct Embedding {
    index: Option<usize>,
    embedding: Vec<f32>,
}

impl Proxy {
    pub(crate) fn new(settings: &ProxySettings) -> anyhow::Result<Self> {
        let server = Server::at(&settings.url).context("correct [embedding] default_endpoint")?;
        let key = env::var(KEY_VARIABLE).ok().map(|key| key.trim().to_owned());
        let key = key.filter(|key| !key.is_empty());
        Ok(Self { settings: settings.clone(), server, key, dimensions: OnceLock::new() })
    }

    /// Asks for less when the endpoint finds a request too large, or refuses it for a text in it,
    /// since one text would otherwise hold up its whole index for good.
    fn fetch(&self, texts: &[&str], effort: Effort) -> anyhow::Result<Vec<Embedded>> {
        let reply = self.persist(texts, effort)?;
        let by_halves = || {
            let (first, second) = texts.split_at(texts.len() / 2);
            Ok([self.fetch(first, effort)?, self.fetch(second, effort)?].concat())
        };
        match texts {
            _ if reply.status == 200 => self.read(&reply.body, texts.len()),
            [_, _, ..] if reply.is_too_large() => by_halves(),
            [text] if reply.is_too_large() && text.len() > MIN_TEXT_BYTES => {
                self.fetch(&[start(text, text.len() / 2)], effort)
            }
            _ if !effort.singles_out_refusals || !reply.may_be_about_a_text() => {
                Err(self.failure(&reply))
            }
            _ if !self.embeds_harmless_text(effort)? => Err(self.failure(&reply)),
            [_, _, ..] => by_halves(),
            // The endpoint may have been refusing everything until a moment ago.
            _ => match self.persist(texts, effort)? {
                again if again.status == 200 => self.read(&again.body, texts.len()),
                again if again.may_be_about_a_text() => Ok(vec![Err(self.answer(&again))]),
                again => Err(self.failure(&again)),
            },
        }
    }

    /// Tells a refusal of some text from one of the model's name or the key, whose status is the same.
    fn embeds_harmless_text(&self, effort: Effort) -> anyhow::Result<bool> {
        let once = Effort { attempts: 1, ..effort };
        Ok(self.persist(&[HARMLESS_TEXT], once)?.status == 200)
    }

    fn failure(&self, reply: &Reply) -> anyhow::Error {
        let cure = match reply.status {
            401 | 403 => &format!("start the node with a valid key in {KEY_VARIABLE}"),
            _ if reply.may_pass() => "try again when it has recovered",
            _ => "check default_endpoint and default_model under [embedding]",
        };
        anyhow!("{}; {cure}", self.answer(reply))
    }

    fn answer(&self, reply: &Reply) -> String {
        let said = self.quote(&String::from_utf8_lossy(&reply.body));
        format!("it answered {} ({said})", reply.status)
    }

    /// Repeats a request while it fails in a way that may pass.
    fn persist(&self, texts: &[&str], effort: Effort) -> anyhow::Result<Reply> {
        let body = json!({"model": self.settings.model, "input": texts}).to_string();
        let mut outcome = self.post(&body, effort.timeout);
        for retry in 0..effort.attempts - 1 {
            let wished = match &outcome {
                Ok(reply) if !reply.may_pass() => break,
                Ok(reply) => reply.retry_after,
                Err(_) => None,
            };
            thread::sleep(wished.unwrap_or(FIRST_PAUSE * (1 << retry)).min(effort.longest_pause));
            outcome = self.post(&body, effort.timeout);
        }
        outcome.map_err(|error| {
            let cause = self.quote(&error.to_string());
            anyhow!("{cause}; check that it runs, and default_endpoint under [embedding]")
        })
    }

    fn post(&self, body: &str, timeout: Duration) -> Result<Reply, ureq::Error> {
        let mut request = self.server.agent.post(&self.settings.url);
        if let Some(key) = &self.key {
            request = request.header("authorization", format!("Bearer {key}"));
        }
        // Texts go to the configured URL and nowhere else.
        let request = request.config().timeout_global(Some(timeout)).max_redirects(0).build();
        let mut response = request.content_type("application/json").send(body)?;
        let seconds = response.headers().get("retry-after").and_then(|value| value.to_str().ok());
        Ok(Reply {
            status: response.status().as_u16(),
            retry_after: seconds.and_then(|text| text.parse().ok()).map(Duration::from_secs),
            body: response.body_mut().with_config().limit(MAX_REPLY_BYTES).read_to_vec()?,
        })
    }

    fn read(&self, body: &[u8], count: usize) -> anyhow::Result<Vec<Embedded>> {
        let vectors = self.vectors(body, count).map_err(|fault| {
            let fault = self.quote(&fault.to_string());
            anyhow!("{fault}; check that it speaks OpenAI's /embeddings, and keeps to one model")
        })?;
        Ok(vectors.into_iter().map(Ok).collect())
    }

    fn vectors(&self, body: &[u8], count: usize) -> anyhow::Result<Vec<Vec<f32>>> {
        let Embeddings { data } = serde_json::from_slice(body)
            .map_err(|error| anyhow!("its answer is no list of embeddings ({error})"))?;
        ensure!(data.len() == count, "it gave {} vectors for {count} texts", data.len());
        let expected = self.dimensions.get().copied();
        let expected = expected.or(data.first().map(|first| first.embedding.len())).unwrap_or(0);
        ensure!(
            (1..=MAX_DIMENSIONS).contains(&expected),
            "it gave a vector of {expected} dimensions, and xerj takes 1 to {MAX_DIMENSIONS}"
        );
        let mut vectors = vec![Vec::new(); count];
        for (position, Embedding { index, embedding }) in data.into_iter().enumerate() {
            let (index, length) = (index.unwrap_or(position), embedding.len());
            ensure!(length == expected, "it gave a vector of {length} dimensions after {expected}");
            ensure!(embedding.iter().all(|v| v.is_finite()), "it gave a number that is not finite");
            match vectors.get_mut(index) {
                Some(place) if place.is_empty() => *place = embedding,
                _ => bail!("it gave the index {index} twice, or for no text"),
            }
        }
        let _ = self.dimensions.set(expected);
        Ok(vectors)
    }

    /// Some endpoints repeat the key in their refusal.
    fn quote(&self, said: &str) -> String {
        let said = self.key.as_ref().map_or(said.to_owned(), |key| said.replace(key, "[the key]"));
        start(&said, MAX_QUOTED_BYTES).split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

impl Model for Proxy {
    fn batches(&self, texts: &[String]) -> Vec<Vec<usize>> {
        let positions: Vec<_> = (0..texts.len()).collect();
        positions.chunks(BATCH_TEXTS).map(<[usize]>::to_vec).collect()
    }

    fn embed(&self, texts: &[&str], is_query: bool) -> anyhow::Result<Vec<Embedded>> {
        // An empty text would have its whole batch refused.
        let sendable = |text| match start(text, MAX_TEXT_BYTES) {
            blank if blank.trim().is_empty() => ".",
            text => text,
        };
        let texts: Vec<_> = texts.iter().copied().map(sendable).collect();
        self.fetch(&texts, if is_query { FOR_QUERIES } else { FOR_PASSAGES })
            .with_context(|| format!("the embedding endpoint {} failed", self.server.shown))
    }
}

impl Reply {
    fn may_pass(&self) -> bool {
        matches!(self.status, 408 | 429 | 500..) && !self.is_too_large()
    }

    /// Filters of content answer 403 or 451 too, and a model that chokes on a text 500.
    fn may_be_about_a_text(&self) -> bool {
        matches!(self.status, 400 | 403 | 413 | 422 | 451 | 500)
    }

    fn is_too_large(&self) -> bool {
        let said = String::from_utf8_lossy(&self.body).to_lowercase();
        let signs = ["too long", "too large", "too many tokens", "context length", "batch size"];
        self.status == 413
            || matches!(self.status, 400 | 422 | 500) && signs.iter().any(|s| said.contains(s))
    }
}

fn start(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}
