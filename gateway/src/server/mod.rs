//! Accepts TCP connections and serves HTTP/1.1 on each, over TLS if that is configured.

mod tls;
mod write_timeout;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use xerj_proto::TlsFiles;

pub use self::tls::check_tls;
use self::write_timeout::WriteTimeoutStream;
use crate::error::ApiError;

/// The time limit for a TLS handshake and for each request's headers. It also closes idle
/// connections.
const HEADER_TIMEOUT: Duration = Duration::from_secs(75);

/// How long a reply may make no progress because the client is not reading.
const WRITE_TIMEOUT: Duration = Duration::from_secs(60);

/// The maximum number of open connections; further clients wait. It is well below the process's
/// limit on file descriptors, which the indices need too.
const MAX_CONNECTIONS: usize = 4096;

/// The first byte of a TLS handshake. No HTTP request starts with it.
const TLS_HANDSHAKE_BYTE: u8 = 0x16;

/// Serves `router` on `listener` for the life of the process.
pub(crate) async fn serve(
    mut listener: TcpListener,
    files: Option<TlsFiles>,
    router: Router,
) -> anyhow::Result<()> {
    let acceptor = files.map(tls::acceptor).transpose()?;
    let connection_limit = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    loop {
        let permit = Arc::clone(&connection_limit).acquire_owned().await?;
        // axum's `accept` retries after errors such as running out of file descriptors.
        let (stream, _) = Listener::accept(&mut listener).await;
        let _ = stream.set_nodelay(true);
        let acceptor = acceptor.clone();
        let router = router.clone();
        tokio::spawn(async move {
            match acceptor {
                Some(acceptor) => serve_https(stream, acceptor, router).await,
                None => serve_http(WriteTimeoutStream::new(stream, WRITE_TIMEOUT), router).await,
            }
            drop(permit);
        });
    }
}

async fn serve_http(stream: impl AsyncRead + AsyncWrite + Unpin, router: Router) {
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT);
    // An error here is a disconnect or a malformed request, which affects only that client.
    let _ = builder.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router)).await;
}

/// Serves one TLS connection. A client that sends plain HTTP gets an error that says to use HTTPS.
async fn serve_https(stream: TcpStream, acceptor: TlsAcceptor, router: Router) {
    let mut first = [0];
    let Ok(Ok(1)) = timeout(HEADER_TIMEOUT, stream.peek(&mut first)).await else { return };
    let stream = WriteTimeoutStream::new(stream, WRITE_TIMEOUT);
    if first != [TLS_HANDSHAKE_BYTE] {
        let refuse = || async { ApiError::illegal_argument("this port speaks TLS; use https://") };
        return serve_http(stream, Router::new().fallback(refuse)).await;
    }
    if let Ok(Ok(stream)) = timeout(HEADER_TIMEOUT, acceptor.accept(stream)).await {
        serve_http(stream, router).await;
    }
}
