//! Implements MCP's stdio transport, which is newline-delimited JSON-RPC on stdin and stdout.
//!
//! It replaces rmcp's own transport, so that a host is told what is wrong with a malformed line.

use std::io::{self, BufRead, Read, Write};
use std::thread;
use std::time::Duration;

use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::service::ServerInitializeError;
use rmcp::transport::Transport;
use rmcp::{RoleServer, ServiceExt};
use rustix::process::getppid;
use serde::Serialize;
use tokio::sync::mpsc;

use crate::McpServer;
use crate::message::{Decoded, MAX_MESSAGE_BYTES, MessageDecoder, too_long};

const HOST_CHECK_PERIOD: Duration = Duration::from_secs(1);

/// Serves one host until it closes stdin or exits. This must be called outside any tokio runtime.
pub fn serve_stdio(server: McpServer) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let _keep_alive = server.source.keep_alive();
    let (sender, messages) = mpsc::channel(1);
    thread::spawn(move || read_messages(io::stdin().lock(), &sender));
    let session = async {
        match server.serve(StdioTransport { messages }).await {
            Ok(session) => session.waiting().await.map(drop).map_err(io::Error::other),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(io::Error::other(error)),
        }
    };
    let outcome = runtime.block_on(async {
        tokio::select! {
            outcome = session => outcome,
            () = host_exited() => Ok(()),
        }
    });
    // Calls that are still waiting for the node are abandoned, because the host is gone.
    runtime.shutdown_background();
    outcome
}

/// Waits until the parent process exits. Waiting for the end of stdin is not enough, because
/// another child of a killed host may keep the pipe open.
async fn host_exited() {
    let host = getppid();
    while getppid() == host {
        tokio::time::sleep(HOST_CHECK_PERIOD).await;
    }
}

struct StdioTransport {
    messages: mpsc::Receiver<ClientJsonRpcMessage>,
}

impl Transport<RoleServer> for StdioTransport {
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

/// Decodes lines and passes them to the server, until the host or the server is gone. The caller
/// then drops the sender, which ends the session.
fn read_messages(
    mut input: impl BufRead,
    server: &mpsc::Sender<ClientJsonRpcMessage>,
) -> io::Result<()> {
    let mut decoder = MessageDecoder::default();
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
    // The lock prevents the reader thread's errors from being interleaved with the server's
    // replies.
    let mut stdout = io::stdout().lock();
    stdout.write_all(line.as_bytes())?;
    stdout.flush()
}
