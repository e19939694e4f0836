//! The [`Embedder`] through which other processes get vectors, whichever embedder is configured.

use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{error, fmt};

use tokio::runtime::Handle;
use tokio::time::{Instant, sleep};
use tonic::Code;
use tonic::transport::Channel;
use xerj_proto::embedding_client::EmbeddingClient;
use xerj_proto::{EmbedRequest, Settings, UnitVector, socket};

/// The name of the model that the neural embedder downloads.
pub const MODEL_NAME: &str = "all-MiniLM-L6-v2";

/// The path of the ONNX graph and weights within a model's repository.
pub const MODEL_FILE: &str = "onnx/model.onnx";

/// The path of the tokenizer definition within a model's repository.
pub const TOKENIZER_FILE: &str = "tokenizer.json";

/// The maximum time that the embedder process spends on a query, including any wait for the model
/// to load.
pub const QUERY_TIMEOUT: Duration = Duration::from_secs(30);

/// The maximum time that a call waits for the embedder process to restart.
const RESTART_TIMEOUT: Duration = Duration::from_secs(10);

/// The maximum number of texts in one request. Together with the limit on the length of a text,
/// this bounds the size of a gRPC message.
const MAX_TEXTS_PER_REQUEST: usize = 512;

/// The vector of one text, or the reason why the endpoint rejected that particular text.
pub type EmbedResult = Result<Vec<f32>, String>;

/// Computes vectors, either with the lexical embedder on the calling thread or by calling the
/// embedder process. The default value is the lexical embedder.
#[derive(Clone, Default)]
pub struct Embedder(Option<Arc<RemoteEmbedder>>);

/// A connection to the embedder process.
struct RemoteEmbedder {
    identity: String,
    client: EmbeddingClient<Channel>,
    runtime: Handle,
}

/// An error that fails a whole embedding call. Each message states the cause and the remedy.
#[derive(Clone, Debug)]
pub enum EmbedError {
    /// The embedder process is restarting, or is still downloading its model.
    NotReady(String),
    /// The model or the endpoint failed. A later call tries again.
    Failed(String),
}

impl Embedder {
    /// Creates the embedder that `settings` selects. This must be called inside a tokio runtime.
    pub fn new(settings: &Settings) -> Self {
        Self(settings.embedder.as_ref().map(|embedder| {
            let identity = embedder.identity.clone();
            Arc::new(RemoteEmbedder {
                identity,
                client: socket::embedder(),
                runtime: Handle::current(),
            })
        }))
    }

    /// Returns a name that differs between embedders whose vectors must not be mixed. The name is
    /// safe to use as a file name.
    pub fn identity(&self) -> &str {
        self.0.as_ref().map_or(crate::lexical::NAME, |remote| &remote.identity)
    }

    /// Returns whether this is the lexical embedder, whose vectors reflect spelling but not
    /// meaning.
    pub fn is_lexical(&self) -> bool {
        self.0.is_none()
    }

    /// Returns the unit vector of a query. The lexical embedder returns a zero vector for a text
    /// without words.
    ///
    /// This call blocks for a bounded time, so it must not run on a thread that runs async tasks.
    pub fn embed_query(&self, text: &str) -> Result<Vec<f32>, EmbedError> {
        match &self.0 {
            None => Ok(crate::lexical::embed(text)),
            Some(remote) => {
                let embedded = remote.embed(&[text], true)?.pop();
                embedded.unwrap_or(Ok(Vec::new())).map_err(EmbedError::Failed)
            }
        }
    }

    /// Returns the unit vector of each passage, or the reason why it was rejected.
    ///
    /// This call blocks like [`Self::embed_query`], but it has a lower priority than queries and
    /// waits for as long as a model download takes.
    pub fn embed_passages(&self, texts: &[String]) -> Result<Vec<EmbedResult>, EmbedError> {
        let Some(remote) = &self.0 else {
            return Ok(texts.iter().map(|text| Ok(crate::lexical::embed(text))).collect());
        };
        let mut vectors = Vec::with_capacity(texts.len());
        for texts in texts.chunks(MAX_TEXTS_PER_REQUEST) {
            vectors.extend(remote.embed(texts, false)?);
        }
        Ok(vectors)
    }
}

impl RemoteEmbedder {
    /// Sends one request on the runtime, and blocks the calling thread until the response arrives.
    fn embed(
        &self,
        texts: &[impl AsRef<str>],
        is_query: bool,
    ) -> Result<Vec<EmbedResult>, EmbedError> {
        let truncate =
            |text: &str| text[..text.floor_char_boundary(crate::lexical::MAX_TEXT_BYTES)].into();
        let texts = texts.iter().map(|text| truncate(text.as_ref())).collect();
        let client = self.client.clone();
        let request = EmbedRequest { texts, is_query };
        let (sender, receiver) = mpsc::sync_channel(1);
        self.runtime.spawn(async move {
            let _ = sender.send(call_with_retries(client, request).await);
        });
        receiver.recv().unwrap_or_else(|_| Err(EmbedError::NotReady("the node is stopping".into())))
    }
}

/// Calls the embedder process, retrying while it restarts. The call needs no timeout, because the
/// supervisor's watchdog kills a frozen process, which ends the call.
async fn call_with_retries(
    mut client: EmbeddingClient<Channel>,
    request: EmbedRequest,
) -> Result<Vec<EmbedResult>, EmbedError> {
    let mut first_failure = None;
    loop {
        let status = match client.embed(request.clone()).await {
            Ok(response) => {
                let into_result = |UnitVector { values, refusal }| {
                    if refusal.is_empty() { Ok(values) } else { Err(refusal) }
                };
                return Ok(response.into_inner().vectors.into_iter().map(into_result).collect());
            }
            Err(status) => status,
        };
        if status.code() == Code::DeadlineExceeded {
            return Err(EmbedError::NotReady(status.message().into()));
        }
        if !socket::is_down(&status) {
            return Err(EmbedError::Failed(status.message().into()));
        }
        if first_failure.get_or_insert_with(Instant::now).elapsed() > RESTART_TIMEOUT {
            let reason = "the embedder process does not answer; `xerj status` says why";
            return Err(EmbedError::NotReady(reason.into()));
        }
        sleep(socket::RETRY_DELAY).await;
    }
}

impl fmt::Display for EmbedError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (Self::NotReady(reason) | Self::Failed(reason)) = self;
        formatter.write_str(reason)
    }
}

impl error::Error for EmbedError {}
