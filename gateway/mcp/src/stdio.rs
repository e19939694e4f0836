//! Newline-delimited JSON-RPC on stdin and stdout.
//!
//! This stands in for rmcp's transport in order to tell a host what is wrong with a line.

use std::io::{
    BufRead, Read, Write, {self},
};
use std::thread;
use std::time::Duration;

use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::service::ServerInitializeError;
use rmcp::transport::Transport;
use rmcp::{RoleServer, ServiceExt};
use rustix::process::getppid;
use serde::Serialize;
use tokio::sync::mpsc;

use crate::Server;
use crate::message::{Decoded, Decoder, MAX_MESSAGE_BYTES, too_long};

const HOST_CHECK_PERIOD: Duration = Duration::from_secs(1);

/// Serves one host until it closes stdin or ends. Must be called outside any tokio runtime.
pub fn serve_stdio(server: Server) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let _keep_alive = server.source.keep_alive();
    let (sender, messages) = mpsc::channel(1);
    thread::spawn(move || read_messages(io::stdin().lock(), &sender));
    let session = async {
        match server.serve(Stdio { messages }).await {
            Ok(session) => session.waiting().await.map(drop).map_err(io::Error::other),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(io::Error::other(error)),
        }
    };
    let outcome = runtime.block_on(async {
        tokio::select! {
            outcome = session => outcome,
            () = end_of_host() => Ok(()),
        }
    });
    // A call that still waits for the node has nobody left to answer.
    runtime.shutdown_background();
    outcome
}

/// Another child of a host that was killed may hold stdin open for good.
async fn end_of_host() {
    let host = getppid();
    while getppid() == host {
        tokio::time::sleep(HOST_CHECK_PERIOD).await;
    }
}

struct Stdio {
    messages: mpsc::Receiver<ClientJsonRpcMessage>,
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        std::future::ready(write_line(&message))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.messages.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Returns when either side has gone, which ends the session by dropping the sender.
fn read_messages(
    mut input: impl BufRead,
    server: &mpsc::Sender<ClientJsonRpcMessage>,
) -> io::Result<()> {
    let mut decoder = Decoder::default();
    loop {
        let mut line = Vec::new();
        let length = input.by_ref().take(MAX_MESSAGE_BYTES as u64).read_until(b'\n', &mut line)?;
        let decoded = match length {
            0 => return Ok(()),
            MAX_MESSAGE_BYTES if !line.ends_with(b"\n") => {
                input.skip_until(b'\n')?;
                too_long()
            }
            _ => decoder.decode(&line),
        };
        match decoded {
            Decoded::Message(message) => {
                server.blocking_send(*message).map_err(|_| io::ErrorKind::BrokenPipe)?;
            }
            Decoded::Rejected(reply) => write_line(&reply)?,
            Decoded::Ignored => {}
        }
    }
}

fn write_line(message: &impl Serialize) -> io::Result<()> {
    let line = format!("{}\n", xerj_api::escape::json(&serde_json::to_string(message)?));
    // The lock keeps the reader's errors from landing inside one of the server's replies.
    let mut stdout = io::stdout().lock();
    stdout.write_all(line.as_bytes())?;
    stdout.flush()
}
