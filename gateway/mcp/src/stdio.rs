//! Implements MCP's stdio transport, which is newline-delimited JSON-RPC on stdin and stdout.
//!
//! It replaces rmcp's own transport, so that a host is told what is wrong with a malformed line.

use std::io::{self, BufRead, Read, Write};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::service::ServerInitializeError;
use rmcp::transport::Transport;
use rmcp::{RoleServer, ServerHandler, ServiceExt};
use rustix::process::getppid;
use serde_json::Value;
use tokio::sync::mpsc;

use crate::McpServer;
use crate::batch::OpenBatches;
use crate::idle::IdleServer;
use crate::message::{Decoded, MAX_MESSAGE_BYTES, MessageDecoder, too_long};

const HOST_CHECK_PERIOD: Duration = Duration::from_secs(1);

/// Serves one host until it closes stdin or exits. This must be called outside any tokio runtime.
pub fn serve_stdio(server: McpServer) -> io::Result<()> {
    let _keep_alive = server.source.keep_alive(server.working_dir.clone());
    serve(server)
}

/// Serves a host as [`serve_stdio`] does, but offers no tools and starts no node.
pub fn serve_idle_stdio() -> io::Result<()> {
    serve(IdleServer)
}

fn serve(server: impl ServerHandler) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let (sender, messages) = mpsc::channel(1);
    let batches = Arc::new(Mutex::new(OpenBatches::default()));
    let transport = StdioTransport { messages, batches: Arc::clone(&batches) };
    thread::spawn(move || read_messages(io::stdin().lock(), &sender, &batches));
    let session = async {
        match server.serve(transport).await {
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
    batches: Arc<Mutex<OpenBatches>>,
}

impl Transport<RoleServer> for StdioTransport {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let outgoing = self.batches.lock().collect(&message);
        std::future::ready(outgoing.iter().try_for_each(write_line))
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
    batches: &Mutex<OpenBatches>,
) -> io::Result<()> {
    let forward = |message: ClientJsonRpcMessage| -> io::Result<()> {
        let completed = batches.lock().note_cancellation(&message);
        completed.iter().try_for_each(write_line)?;
        server.blocking_send(message).map_err(|_| io::ErrorKind::BrokenPipe.into())
    };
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
            Decoded::Message(message) => forward(*message)?,
            Decoded::Batch(batch) => {
                let completed = batches.lock().open(&batch);
                completed.iter().try_for_each(write_line)?;
                batch.messages.into_iter().try_for_each(forward)?;
            }
            Decoded::Rejected(reply) => write_line(&reply)?,
            Decoded::Ignored => {}
        }
    }
}

fn write_line(message: &Value) -> io::Result<()> {
    let line = format!("{}\n", xerj_api::escape::json(&serde_json::to_string(message)?));
    // The lock prevents the reader thread's errors from being interleaved with the server's
    // replies.
    let mut stdout = io::stdout().lock();
    stdout.write_all(line.as_bytes())?;
    stdout.flush()
}
