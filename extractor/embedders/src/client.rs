//! Turns texts into vectors for any stage, by whichever embedder the node has.

use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{error, fmt};

use tokio::runtime::Handle;
use tokio::time::{Instant, sleep};
use tonic::Code;
use tonic::transport::Channel;
use xerj_proto::embedding_client::EmbeddingClient;
use xerj_proto::{EmbedRequest, Settings, UnitVector, socket};

/// The model that the neural embedder downloads.
pub const MODEL_NAME: &str = "all-MiniLM-L6-v2";

/// Where a model's repository has its graph and weights.
pub const MODEL_FILE: &str = "onnx/model.onnx";

/// Where it has its vocabulary.
pub const TOKENIZER_FILE: &str = "tokenizer.json";

/// How long the embedder process lets a query wait, such as for a model that is loading.
pub const QUERY_PATIENCE: Duration = Duration::from_secs(30);

/// How long a call waits for an embedder process that is restarting.
const RESTART_PATIENCE: Duration = Duration::from_secs(10);

/// With the limit on a text, this bounds a message.
const TEXTS_PER_REQUEST: usize = 512;

/// A text's vector, or why an endpoint that embeds other texts refuses this one.
pub type Embedded = Result<Vec<f32>, String>;

/// The lexical embedder, which runs in the calling thread, or a client of the embedder process.
#[derive(Clone, Default)]
pub struct Embedder(Option<Arc<Remote>>);

struct Remote {
    identity: String,
    client: EmbeddingClient<Channel>,
    runtime: Handle,
}

/// Why there are no vectors. Each text names the cause and the cure.
#[derive(Clone, Debug)]
pub enum EmbedError {
    /// The embedder is restarting, or still fetching its model.
    NotReady(String),
    /// The model or the endpoint does not work. A later call tries again.
    Failed(String),
}

impl Embedder {
    /// Must be called inside the tokio runtime.
    pub fn new(settings: &Settings) -> Self {
        Self(settings.embedder.as_ref().map(|embedder| {
            let identity = embedder.identity.clone();
            Arc::new(Remote { identity, client: socket::embedder(), runtime: Handle::current() })
        }))
    }

    /// Differs between embedders whose vectors must not be mixed. It is safe as a file's name.
    pub fn identity(&self) -> &str {
        self.0.as_ref().map_or(crate::lexical::NAME, |remote| &remote.identity)
    }

    /// Whether its vectors reflect spelling alone.
    pub fn is_lexical(&self) -> bool {
        self.0.is_none()
    }

    /// A unit vector; from the lexical embedder, zeros for a text without words. Blocks for a
    /// bounded time, so it must not be called on a thread that runs async tasks.
    pub fn embed_query(&self, text: &str) -> Result<Vec<f32>, EmbedError> {
        match &self.0 {
            None => Ok(crate::lexical::embed(text)),
            Some(remote) => {
                let embedded = remote.embed(&[text], true)?.pop();
                embedded.unwrap_or(Ok(Vec::new())).map_err(EmbedError::Failed)
            }
        }
    }

    /// The same for each text. It yields to queries, and waits for as long as a download takes.
    pub fn embed_passages(&self, texts: &[String]) -> Result<Vec<Embedded>, EmbedError> {
        let Some(remote) = &self.0 else {
            return Ok(texts.iter().map(|text| Ok(crate::lexical::embed(text))).collect());
        };
        let mut vectors = Vec::with_capacity(texts.len());
        for texts in texts.chunks(TEXTS_PER_REQUEST) {
            vectors.extend(remote.embed(texts, false)?);
        }
        Ok(vectors)
    }
}

impl Remote {
    fn embed(
        &self,
        texts: &[impl AsRef<str>],
        is_query: bool,
    ) -> Result<Vec<Embedded>, EmbedError> {
        let start =
            |text: &str| text[..text.floor_char_boundary(crate::lexical::MAX_TEXT_BYTES)].into();
        let texts = texts.iter().map(|text| start(text.as_ref())).collect();
        let (client, request) = (self.client.clone(), EmbedRequest { texts, is_query });
        let (answer, answered) = mpsc::sync_channel(1);
        self.runtime.spawn(async move {
            let _ = answer.send(call(client, request).await);
        });
        answered.recv().unwrap_or_else(|_| Err(EmbedError::NotReady("the node is stopping".into())))
    }
}

/// A frozen embedder needs no timeout here: the watchdog kills it, which ends the call.
async fn call(
    mut client: EmbeddingClient<Channel>,
    request: EmbedRequest,
) -> Result<Vec<Embedded>, EmbedError> {
    let mut first_failure = None;
    loop {
        let status = match client.embed(request.clone()).await {
            Ok(answer) => {
                let embedded = |UnitVector { values, refusal }| {
                    if refusal.is_empty() { Ok(values) } else { Err(refusal) }
                };
                return Ok(answer.into_inner().vectors.into_iter().map(embedded).collect());
            }
            Err(status) => status,
        };
        if status.code() == Code::DeadlineExceeded {
            return Err(EmbedError::NotReady(status.message().into()));
        }
        if !socket::is_down(&status) {
            return Err(EmbedError::Failed(status.message().into()));
        }
        if first_failure.get_or_insert_with(Instant::now).elapsed() > RESTART_PATIENCE {
            let reason = "the embedder process does not answer; `xerj status` says why";
            return Err(EmbedError::NotReady(reason.into()));
        }
        sleep(socket::RETRY_PAUSE).await;
    }
}

impl fmt::Display for EmbedError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (Self::NotReady(reason) | Self::Failed(reason)) = self;
        formatter.write_str(reason)
    }
}

impl error::Error for EmbedError {}
