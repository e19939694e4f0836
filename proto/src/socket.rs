//! The Unix sockets between the stages.
//!
//! Every process of a node runs in the data directory and names the sockets relative to it. A long
//! data directory path therefore never hits the limit of about 100 bytes on a socket's path.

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

/// The directory of the sockets, relative to the data directory.
pub const SOCKET_DIRECTORY: &str = "run";

/// The maximum size of a message. It fits a batch that ends in an 8 MB file part with its symbols,
/// which tonic's default of 4 MiB does not.
pub const MAX_MESSAGE_BYTES: usize = 128 << 20;

/// The time to wait before retrying a call to a stage that is down.
pub const RETRY_DELAY: Duration = Duration::from_millis(25);

const WINDOW_BYTES: u32 = 4 << 20;
const FRAME_BYTES: u32 = 1 << 20;

/// The socket of a process that serves gRPC calls.
#[derive(Clone, Copy, Debug)]
pub enum Socket {
    /// The socket of the `Supervisor` service.
    Supervisor,
    /// The socket of the `Walker` service.
    Walker,
    /// The socket of the `Indexer` and `Documents` services.
    Indexer,
    /// The socket of the `Embedding` service.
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
        format!("{SOCKET_DIRECTORY}/{name}.sock")
    }

    /// Binds the socket, replacing any socket file that an earlier process left behind.
    pub fn listen(self) -> io::Result<UnixListenerStream> {
        let path = self.path();
        match fs::remove_file(&path) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => {}
        }
        Ok(UnixListenerStream::new(UnixListener::bind(path)?))
    }

    /// Returns a channel that connects on first use, and reconnects after the server restarts.
    fn channel(self) -> Channel {
        Endpoint::from_shared(format!("unix:{}", self.path()))
            .expect("a socket's path is a valid endpoint")
            .max_frame_size(FRAME_BYTES)
            .connect_lazy()
    }
}

/// Returns a server builder that is tuned for large messages on a local socket.
pub fn server() -> Server {
    Server::builder()
        .initial_stream_window_size(WINDOW_BYTES)
        .initial_connection_window_size(WINDOW_BYTES)
        .max_frame_size(FRAME_BYTES)
}

/// Returns a client of the supervisor.
pub fn supervisor() -> SupervisorClient<Channel> {
    SupervisorClient::new(Socket::Supervisor.channel())
}

/// Returns a client of the walker.
pub fn walker() -> WalkerClient<Channel> {
    WalkerClient::new(Socket::Walker.channel()).max_decoding_message_size(MAX_MESSAGE_BYTES)
}

/// Returns a client of the indexer.
pub fn indexer() -> IndexerClient<Channel> {
    IndexerClient::new(Socket::Indexer.channel()).max_decoding_message_size(MAX_MESSAGE_BYTES)
}

/// Returns a client of the indexer's service for the document API.
pub fn documents() -> DocumentsClient<Channel> {
    DocumentsClient::new(Socket::Indexer.channel()).max_decoding_message_size(MAX_MESSAGE_BYTES)
}

/// Returns a client of the embedder process.
pub fn embedder() -> EmbeddingClient<Channel> {
    EmbeddingClient::new(Socket::Embedder.channel()).max_decoding_message_size(MAX_MESSAGE_BYTES)
}

/// Returns whether a call failed because the other process is down, rather than because it rejected
/// the call.
///
/// tonic uses these codes for a broken connection, so no service may reply with them.
pub fn is_down(status: &Status) -> bool {
    matches!(status.code(), Code::Unavailable | Code::Unknown | Code::Cancelled | Code::Internal)
}

/// Retries a call with exponential backoff for as long as the other process is down.
pub async fn retry_while_down<T, F>(mut call: impl FnMut() -> F) -> Result<T, Status>
where
    F: Future<Output = Result<tonic::Response<T>, Status>>,
{
    let mut backoff = RETRY_DELAY / 5;
    loop {
        match call().await {
            Err(status) if is_down(&status) => tokio::time::sleep(backoff).await,
            answer => return answer.map(tonic::Response::into_inner),
        }
        backoff = (backoff * 2).min(RETRY_DELAY * 10);
    }
}

/// Returns whether the host of a URL refers to the local machine, without consulting DNS.
pub fn is_local_host(host: &str) -> bool {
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
    fn local_hosts_are_recognised() {
        assert!(["127.0.0.2", "[::1]", "LOCALHOST", "0.0.0.0"].into_iter().all(is_local_host));
        assert!(!["localhost.example", "127.0.0.1.example", ""].into_iter().any(is_local_host));
    }
}
