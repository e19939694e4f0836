//! Takes connections, and speaks HTTP/1.1 on each, inside `tls` if that is on.

mod patient;
mod tls;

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

use self::patient::Patient;
pub use self::tls::check_tls;
use crate::error::ApiError;

/// For a handshake, and for the headers of each request. An idle connection waits for those too.
const HEADER_PATIENCE: Duration = Duration::from_secs(75);

/// How long a client may read nothing of a reply.
const WRITE_PATIENCE: Duration = Duration::from_secs(60);

/// Well below the descriptors of a stage, which the indices need too. Further clients wait.
const MAX_CONNECTIONS: usize = 4096;

/// The first byte of a TLS handshake, which starts no HTTP request.
const HANDSHAKE: u8 = 0x16;

pub(crate) async fn serve(
    mut listener: TcpListener,
    files: Option<TlsFiles>,
    router: Router,
) -> anyhow::Result<()> {
    let acceptor = files.map(tls::acceptor).transpose()?;
    let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    loop {
        let place = Arc::clone(&places).acquire_owned().await?;
        // axum's `accept` waits out errors such as a lack of descriptors.
        let (stream, _) = Listener::accept(&mut listener).await;
        let _ = stream.set_nodelay(true);
        let (acceptor, router) = (acceptor.clone(), router.clone());
        tokio::spawn(async move {
            match acceptor {
                Some(acceptor) => speak_in_tls(stream, acceptor, router).await,
                None => speak(Patient::new(stream, WRITE_PATIENCE), router).await,
            }
            drop(place);
        });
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
    let stream = Patient::new(stream, WRITE_PATIENCE);
    if first != [HANDSHAKE] {
        let refuse = || async { ApiError::illegal_argument("this port speaks TLS; use https://") };
        return speak(stream, Router::new().fallback(refuse)).await;
    }
    if let Ok(Ok(stream)) = timeout(HEADER_PATIENCE, acceptor.accept(stream)).await {
        speak(stream, router).await;
    }
}
