//! Takes connections, and speaks HTTP/1.1 on each, inside `tls` if that is on.

mod tls;

use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use xerj_proto::TlsFiles;

pub use self::tls::check_tls;
use crate::error::ApiError;

/// For a handshake, and for the headers of each request. An idle connection waits for those too.
const HEADER_PATIENCE: Duration = Duration::from_secs(75);

/// The first byte of a TLS handshake, which starts no HTTP request.
const HANDSHAKE: u8 = 0x16;

pub(crate) async fn serve(
    mut listener: TcpListener,
    files: Option<TlsFiles>,
    router: Router,
) -> anyhow::Result<()> {
    let acceptor = files.map(tls::acceptor).transpose()?;
    loop {
        // axum's `accept` waits out errors such as a lack of descriptors.
        let (stream, _) = Listener::accept(&mut listener).await;
        let _ = stream.set_nodelay(true);
        match acceptor.clone() {
            Some(acceptor) => tokio::spawn(speak_in_tls(stream, acceptor, router.clone())),
            None => tokio::spawn(speak(stream, router.clone())),
        };
    }
}

async fn speak(stream: impl AsyncRead + AsyncWrite + Unpin, router: Router) {
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(HEADER_PATIENCE);
    // A client that breaks off or talks nonsense has hurt only itself.
    let _ = builder.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router)).await;
}

async fn speak_in_tls(stream: TcpStream, acceptor: TlsAcceptor, router: Router) {
    let mut first = [0];
    let Ok(Ok(1)) = timeout(HEADER_PATIENCE, stream.peek(&mut first)).await else { return };
    if first != [HANDSHAKE] {
        let refuse = || async { ApiError::illegal_argument("this port speaks TLS; use https://") };
        return speak(stream, Router::new().fallback(refuse)).await;
    }
    if let Ok(Ok(stream)) = timeout(HEADER_PATIENCE, acceptor.accept(stream)).await {
        speak(stream, router).await;
    }
}
