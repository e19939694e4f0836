//! The Unix sockets between the stages.
//!
//! Every process of a node runs in the data folder and names the sockets relative to it, so the
//! limit of about 100 bytes on a socket's path never meets a deep data folder.

use std::time::Duration;
use std::{fs, io};

use tokio::net::UnixListener;
use tokio_stream::wrappers::UnixListenerStream;
use tonic::transport::{Channel, Endpoint, Server};
use tonic::{Code, Status};

use crate::documents_client::DocumentsClient;
use crate::embedding_client::EmbeddingClient;
use crate::indexer_client::IndexerClient;
use crate::supervisor_client::SupervisorClient;
use crate::walker_client::WalkerClient;

/// The folder of the sockets.
pub const FOLDER: &str = "run";

/// Room for a batch that ends in an 8 MB part with its symbols; tonic's default is 4 MiB.
pub const MAX_MESSAGE_BYTES: usize = 128 << 20;

/// How long to wait before calling a stage that is down again.
pub const RETRY_PAUSE: Duration = Duration::from_millis(25);

const WINDOW_BYTES: u32 = 4 << 20;
const FRAME_BYTES: u32 = 1 << 20;

/// A process that others call.
#[derive(Clone, Copy, Debug)]
pub enum Socket {
    /// Serves `Supervisor`.
    Supervisor,
    /// Serves `Walker`.
    Walker,
    /// Serves `Indexer` and `Documents`.
    Indexer,
    /// Serves `Embedding`.
    Embedder,
}

impl Socket {
    fn path(self) -> String {
        let name = match self {
            Self::Supervisor => "supervisor",
            Self::Walker => "walker",
            Self::Indexer => "indexer",
            Self::Embedder => "embedder",
        };
        format!("{FOLDER}/{name}.sock")
    }

    /// Takes the socket over from a predecessor.
    pub fn listen(self) -> io::Result<UnixListenerStream> {
        let path = self.path();
        match fs::remove_file(&path) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => {}
        }
        Ok(UnixListenerStream::new(UnixListener::bind(path)?))
    }

    /// Connects on first use, and again after a restart.
    fn channel(self) -> Channel {
        Endpoint::from_shared(format!("unix:{}", self.path()))
            .expect("a socket's path is a valid endpoint")
            .max_frame_size(FRAME_BYTES)
            .connect_lazy()
    }
}

/// A server tuned for large messages on a local socket.
pub fn server() -> Server {
    Server::builder()
        .initial_stream_window_size(WINDOW_BYTES)
        .initial_connection_window_size(WINDOW_BYTES)
        .max_frame_size(FRAME_BYTES)
}

/// A client of the supervisor.
pub fn supervisor() -> SupervisorClient<Channel> {
    SupervisorClient::new(Socket::Supervisor.channel())
}

/// A client of the walker.
pub fn walker() -> WalkerClient<Channel> {
    WalkerClient::new(Socket::Walker.channel()).max_decoding_message_size(MAX_MESSAGE_BYTES)
}

/// A client of the indexer.
pub fn indexer() -> IndexerClient<Channel> {
    IndexerClient::new(Socket::Indexer.channel()).max_decoding_message_size(MAX_MESSAGE_BYTES)
}

/// A client of the indexer's service for the document API.
pub fn documents() -> DocumentsClient<Channel> {
    DocumentsClient::new(Socket::Indexer.channel()).max_decoding_message_size(MAX_MESSAGE_BYTES)
}

/// A client of the embedder process.
pub fn embedder() -> EmbeddingClient<Channel> {
    EmbeddingClient::new(Socket::Embedder.channel()).max_decoding_message_size(MAX_MESSAGE_BYTES)
}

/// Whether a call failed because the other process is down, and not because it said no.
///
/// These are the codes that tonic gives to a broken connection, so no service answers with them.
pub fn is_down(status: &Status) -> bool {
    matches!(status.code(), Code::Unavailable | Code::Unknown | Code::Cancelled | Code::Internal)
}

/// Repeats a call until the other process is there to answer it.
pub async fn until_answered<T, F>(mut call: impl FnMut() -> F) -> Result<T, Status>
where
    F: Future<Output = Result<tonic::Response<T>, Status>>,
{
    let mut pause = RETRY_PAUSE / 5;
    loop {
        match call().await {
            Err(status) if is_down(&status) => tokio::time::sleep(pause).await,
            answer => return answer.map(tonic::Response::into_inner),
        }
        pause = (pause * 2).min(RETRY_PAUSE * 10);
    }
}

/// Whether the host of a URL is this machine, whatever a name server says.
pub fn is_this_machine(host: &str) -> bool {
    let host = host.trim_matches(['[', ']']).to_ascii_lowercase();
    match host.parse::<std::net::IpAddr>() {
        Ok(address) => address.to_canonical().is_loopback() || address.is_unspecified(),
        Err(_) => host == "localhost" || host.ends_with(".localhost"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn this_machine_has_several_names() {
        assert!(["127.0.0.2", "[::1]", "LOCALHOST", "0.0.0.0"].into_iter().all(is_this_machine));
        assert!(!["localhost.example", "127.0.0.1.example", ""].into_iter().any(is_this_machine));
    }
}
