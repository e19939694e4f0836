//! Gets vectors from a remote endpoint that implements OpenAI's `/embeddings` API.

use std::sync::OnceLock;
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, anyhow, bail, ensure};
use serde::Deserialize;
use serde_json::json;
use xerj_proto::ProxySettings;

use crate::client::EmbedResult;
use crate::http::HttpClient;
use crate::model::Model;

/// The environment variable that holds the endpoint's API key.
const KEY_VARIABLE: &str = "XERJ_EMBEDDING_API_KEY";

const MAX_BATCH_TEXTS: usize = 32;

/// The length to which texts are truncated. A token is at least one byte long, so the result fits a
/// model that accepts 8,192 tokens.
const MAX_TEXT_BYTES: usize = 8000;

/// The length below which a rejected text is not shortened any further, because its length cannot
/// be the cause.
const MIN_TEXT_BYTES: usize = 256;

/// A text that any working endpoint accepts. An endpoint that rejects it rejects everything.
const PROBE_TEXT: &str = "hello";

const MAX_DIMENSIONS: usize = 4096;
const MAX_REPLY_BYTES: u64 = 32 << 20;
/// The maximum length of the endpoint's own message when it is quoted in an error.
const MAX_QUOTED_BYTES: usize = 300;
/// The delay before the first retry. The delay doubles with each further retry.
const INITIAL_BACKOFF: Duration = Duration::from_millis(200);

/// The timeout and the retry limits for one kind of request.
#[derive(Clone, Copy)]
struct RetryPolicy {
    attempts: u32,
    timeout: Duration,
    max_backoff: Duration,
    /// Whether a rejected batch is bisected to find the texts that caused the rejection.
    isolates_rejected_texts: bool,
}

const QUERY_POLICY: RetryPolicy = RetryPolicy {
    attempts: 3,
    timeout: Duration::from_secs(8),
    max_backoff: Duration::from_secs(2),
    isolates_rejected_texts: false,
};
const PASSAGE_POLICY: RetryPolicy = RetryPolicy {
    attempts: 5,
    timeout: Duration::from_secs(60),
    max_backoff: Duration::from_secs(60),
    isolates_rejected_texts: true,
};

/// A model that forwards texts to the configured endpoint.
pub(crate) struct ProxyModel {
    settings: ProxySettings,
    client: HttpClient,
    key: Option<String>,
    /// The vector length in the first valid response. Every later response must match it.
    dimensions: OnceLock<usize>,
}

struct Reply {
    status: u16,
    retry_after: Option<Duration>,
    body: Vec<u8>,
}

/// The JSON body of a successful response.
#[derive(Deserialize)]
struct Embeddings {
    data: Vec<Embedding>,
}

#[derive(Deserialize)]
struct Embedding {
    index: Option<usize>,
    embedding: Vec<f32>,
}

impl ProxyModel {
    pub(crate) fn new(settings: &ProxySettings) -> anyhow::Result<Self> {
        let client =
            HttpClient::for_url(&settings.url).context("correct [embedding] default_endpoint")?;
        let key = env::var(KEY_VARIABLE).ok().map(|key| key.trim().to_owned());
        let key = key.filter(|key| !key.is_empty());
        Ok(Self { settings: settings.clone(), client, key, dimensions: OnceLock::new() })
    }

    /// Embeds a batch. If the endpoint finds the batch too large or rejects one of its texts, the
    /// batch is split in half, because one bad text would otherwise block its whole index forever.
    fn fetch(&self, texts: &[&str], policy: RetryPolicy) -> anyhow::Result<Vec<EmbedResult>> {
        let reply = self.post_with_retries(texts, policy)?;
        let fetch_halves = || {
            let (first, second) = texts.split_at(texts.len() / 2);
            Ok([self.fetch(first, policy)?, self.fetch(second, policy)?].concat())
        };
        match texts {
            _ if reply.status == 200 => self.parse_reply(&reply.body, texts.len()),
            [_, _, ..] if reply.is_too_large() => fetch_halves(),
            [text] if reply.is_too_large() && text.len() > MIN_TEXT_BYTES => {
                self.fetch(&[truncate(text, text.len() / 2)], policy)
            }
            _ if !policy.isolates_rejected_texts || !reply.may_be_caused_by_text() => {
                Err(self.failure(&reply))
            }
            _ if !self.accepts_probe(policy)? => Err(self.failure(&reply)),
            [_, _, ..] => fetch_halves(),
            // The endpoint may have just recovered from rejecting everything, so the text is sent
            // once more before it is reported as rejected.
            _ => match self.post_with_retries(texts, policy)? {
                second_reply if second_reply.status == 200 => {
                    self.parse_reply(&second_reply.body, texts.len())
                }
                second_reply if second_reply.may_be_caused_by_text() => {
                    Ok(vec![Err(self.describe_reply(&second_reply))])
                }
                second_reply => Err(self.failure(&second_reply)),
            },
        }
    }

    /// Returns whether the endpoint accepts [`PROBE_TEXT`]. This distinguishes a rejected text from
    /// a rejected model name or API key, which produce the same status codes.
    fn accepts_probe(&self, policy: RetryPolicy) -> anyhow::Result<bool> {
        let single_attempt = RetryPolicy { attempts: 1, ..policy };
        Ok(self.post_with_retries(&[PROBE_TEXT], single_attempt)?.status == 200)
    }

    /// Builds the error for a failed request, with a remedy that depends on the status code.
    fn failure(&self, reply: &Reply) -> anyhow::Error {
        let remedy = match reply.status {
            401 | 403 => &format!("start the node with a valid key in {KEY_VARIABLE}"),
            _ if reply.is_transient() => "try again when it has recovered",
            _ => "check default_endpoint and default_model under [embedding]",
        };
        anyhow!("{}; {remedy}", self.describe_reply(reply))
    }

    /// Formats the status code and the start of the body for an error message.
    fn describe_reply(&self, reply: &Reply) -> String {
        let message = self.sanitize(&String::from_utf8_lossy(&reply.body));
        format!("it answered {} ({message})", reply.status)
    }

    /// Sends a request, and retries transient failures with exponential backoff.
    fn post_with_retries(&self, texts: &[&str], policy: RetryPolicy) -> anyhow::Result<Reply> {
        let body = json!({"model": self.settings.model, "input": texts}).to_string();
        let mut outcome = self.post(&body, policy.timeout);
        for retry in 0..policy.attempts - 1 {
            let retry_after = match &outcome {
                Ok(reply) if !reply.is_transient() => break,
                Ok(reply) => reply.retry_after,
                Err(_) => None,
            };
            thread::sleep(
                retry_after.unwrap_or(INITIAL_BACKOFF * (1 << retry)).min(policy.max_backoff),
            );
            outcome = self.post(&body, policy.timeout);
        }
        outcome.map_err(|error| {
            let cause = self.sanitize(&error.to_string());
            anyhow!("{cause}; check that it runs, and default_endpoint under [embedding]")
        })
    }

    fn post(&self, body: &str, timeout: Duration) -> Result<Reply, ureq::Error> {
        let mut request = self.client.agent.post(&self.settings.url);
        if let Some(key) = &self.key {
            request = request.header("authorization", format!("Bearer {key}"));
        }
        // Redirects are disabled, so that texts are only ever sent to the configured URL.
        let request = request.config().timeout_global(Some(timeout)).max_redirects(0).build();
        let mut response = request.content_type("application/json").send(body)?;
        let seconds = response.headers().get("retry-after").and_then(|value| value.to_str().ok());
        Ok(Reply {
            status: response.status().as_u16(),
            retry_after: seconds.and_then(|text| text.parse().ok()).map(Duration::from_secs),
            body: response.body_mut().with_config().limit(MAX_REPLY_BYTES).read_to_vec()?,
        })
    }

    /// Parses a successful response, which must contain `count` vectors.
    fn parse_reply(&self, body: &[u8], count: usize) -> anyhow::Result<Vec<EmbedResult>> {
        let vectors = self.parse_vectors(body, count).map_err(|cause| {
            let cause = self.sanitize(&cause.to_string());
            anyhow!("{cause}; check that it speaks OpenAI's /embeddings, and keeps to one model")
        })?;
        Ok(vectors.into_iter().map(Ok).collect())
    }

    /// Validates the vectors in a response, and returns them in the order of the input texts.
    fn parse_vectors(&self, body: &[u8], count: usize) -> anyhow::Result<Vec<Vec<f32>>> {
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
            let index = index.unwrap_or(position);
            let length = embedding.len();
            ensure!(length == expected, "it gave a vector of {length} dimensions after {expected}");
            let is_finite = embedding.iter().all(|value| value.is_finite());
            ensure!(is_finite, "it gave a number that is not finite");
            match vectors.get_mut(index) {
                Some(slot) if slot.is_empty() => *slot = embedding,
                _ => bail!("it gave the index {index} twice, or it is out of range"),
            }
        }
        let _ = self.dimensions.set(expected);
        Ok(vectors)
    }

    /// Prepares the endpoint's message for display. The message is shortened to one line, and the
    /// API key is redacted, because some endpoints echo it.
    fn sanitize(&self, message: &str) -> String {
        let message =
            self.key.as_ref().map_or(message.to_owned(), |key| message.replace(key, "[the key]"));
        truncate(&message, MAX_QUOTED_BYTES).split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

impl Model for ProxyModel {
    fn batches(&self, texts: &[String]) -> anyhow::Result<Vec<Vec<usize>>> {
        let positions: Vec<_> = (0..texts.len()).collect();
        Ok(positions.chunks(MAX_BATCH_TEXTS).map(<[usize]>::to_vec).collect())
    }

    fn embed(&self, texts: &[&str], is_query: bool) -> anyhow::Result<Vec<EmbedResult>> {
        // An endpoint rejects a whole batch that contains an empty text, so a period is sent
        // instead.
        let sendable = |text| match truncate(text, MAX_TEXT_BYTES) {
            blank if blank.trim().is_empty() => ".",
            text => text,
        };
        let texts: Vec<_> = texts.iter().copied().map(sendable).collect();
        self.fetch(&texts, if is_query { QUERY_POLICY } else { PASSAGE_POLICY })
            .with_context(|| format!("the embedding endpoint {} failed", self.client.display_url))
    }
}

impl Reply {
    /// Returns whether the failure may be temporary, so that a retry could succeed.
    fn is_transient(&self) -> bool {
        matches!(self.status, 408 | 429 | 500..) && !self.is_too_large()
    }

    /// Returns whether one particular text could have caused the failure. Content filters answer
    /// 403 or 451, and a model that crashes on a text answers 500.
    fn may_be_caused_by_text(&self) -> bool {
        matches!(self.status, 400 | 403 | 413 | 422 | 451 | 500)
    }

    /// Returns whether the endpoint reported that the batch or a text is too long.
    fn is_too_large(&self) -> bool {
        let message = String::from_utf8_lossy(&self.body).to_lowercase();
        let phrases = ["too long", "too large", "too many tokens", "context length", "batch size"];
        let mentions_size = phrases.iter().any(|phrase| message.contains(phrase));
        self.status == 413 || (matches!(self.status, 400 | 422 | 500) && mentions_size)
    }
}

/// Returns at most the first `max_bytes` of `text`, ending at a character boundary.
fn truncate(text: &str, max_bytes: usize) -> &str {
    &text[..text.floor_char_boundary(max_bytes)]
}
