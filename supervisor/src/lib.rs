//! Spawns, watches and restarts the stages of a xerj node.
//!
//! [`Config`] merges [`Flags`] with the configuration file. [`run`] claims the data folder and the
//! port, keeps one process alive in each slot of the roster, and returns once the node has stopped.
//! The supervisor does no other work, so that nothing can take it down.

mod backend;
mod config;
mod data_folder;
mod embedding;
mod flags;
mod process;
mod roster;
mod service;
mod watchdog;

use std::io::ErrorKind;
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;

use anyhow::{Context, anyhow};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;
use tokio::task::JoinSet;
use xerj_proto::socket::{
    Socket, {self},
};
use xerj_proto::supervisor_server::SupervisorServer;

pub use crate::config::Config;
use crate::data_folder::DataFolder;
pub use crate::flags::Flags;
use crate::process::Launcher;
pub use crate::process::STAGE_SUBCOMMAND;
use crate::roster::Roster;

/// Runs a node until SIGTERM or Ctrl-C.
///
/// It must run on a current-thread runtime on the main thread: the signal that ends the stages
/// with their parent follows the thread that spawned them.
pub async fn run(config: Config) -> anyhow::Result<()> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;

    // A folder in use is named before a taken port, which is often only its consequence, and
    // nothing is created until both are known to be free.
    let existing = DataFolder::claim_if_used_before(&config.data_dir)?;
    let listener = listen(config.address)?;
    let address = listener.local_addr()?;
    let launcher = Arc::new(Launcher::new(listener)?);
    let folder = existing.map_or_else(|| DataFolder::claim(&config.data_dir), Ok)?;
    folder.enter()?;

    let admin_key = match (&config.admin_key, config.keys) {
        (_, false) => None,
        (Some(configured), true) => Some(configured.clone()),
        (None, true) => Some(folder.admin_key()?),
    };
    let roster = Arc::new(Roster::new(&config, admin_key));
    let service = SupervisorServer::new(service::Service::new(Arc::clone(&roster)));
    let incoming = Socket::Supervisor.listen().context("cannot open the supervisor's socket")?;
    tokio::spawn(socket::server().add_service(service).serve_with_incoming(incoming));

    let (stop, stopping) = watch::channel(false);
    let mut slots = JoinSet::new();
    for slot in roster.slots() {
        slots.spawn(process::keep_alive(Arc::clone(slot), Arc::clone(&launcher), stopping.clone()));
    }
    let url = folder.announce(if config.tls.is_some() { "https" } else { "http" }, address);
    tracing::info!(url, data_dir = %folder.path().display(), keys = config.keys, "listening");

    tokio::select! {
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
        () = end_of_input(), if config.relay.is_some() => {}
        () = watchdog::patrol(&roster, &config) => tracing::info!("no client has called for a while"),
    }
    tracing::info!("stopping");
    folder.withdraw();
    stop.send_replace(true);
    slots.join_all().await;
    Ok(())
}

fn listen(address: SocketAddr) -> anyhow::Result<TcpListener> {
    TcpListener::bind(address).map_err(|error| match error.kind() {
        ErrorKind::AddrInUse => anyhow!(
            "port {} on {} is already in use; stop what listens there, or choose another with --port",
            address.port(),
            address.ip()
        ),
        _ => anyhow!("cannot listen on {address}: {error}; choose another --bind or --port"),
    })
}

/// A thread of its own reads, since the runtime would wait for its blocking threads at its end.
async fn end_of_input() {
    let (ended, has_ended) = tokio::sync::oneshot::channel();
    std::thread::spawn(move || {
        ended.send(std::io::copy(&mut std::io::stdin(), &mut std::io::sink()))
    });
    let _ = has_ended.await;
}
