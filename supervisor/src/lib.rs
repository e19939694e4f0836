//! Starts, monitors and restarts the processes of a xerj node.
//!
//! A node is a pipeline of stages (walker, extractors, indexer and gateway), and each stage runs in
//! its own processes. [`NodeConfig`] merges the [`NodeFlags`] with the configuration file. [`run`]
//! locks the data folder, binds the port and starts the stages, and returns when the node has
//! stopped.
//!
//! Internally, the `ProcessTable` has one `ProcessSlot` for each process that should be running. A
//! task for each slot restarts its process with a backoff. Every process keeps a gRPC stream open
//! to the supervisor, over which the `watchdog` polls it and finds those that hang or use too much
//! memory.
//!
//! The supervisor does no other work, so that no input can crash it.

mod backend;
mod config;
mod data_folder;
mod embedding;
mod flags;
mod process;
mod process_table;
mod service;
mod unknown_keys;
mod watchdog;

use std::io::ErrorKind;
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;

use anyhow::{Context, anyhow};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;
use tokio::task::JoinSet;
use xerj_proto::socket::{self, Socket};
use xerj_proto::supervisor_server::SupervisorServer;

pub use crate::config::NodeConfig;
use crate::data_folder::DataFolder;
pub use crate::flags::NodeFlags;
use crate::process::Launcher;
pub use crate::process::STAGE_SUBCOMMAND;
use crate::process_table::ProcessTable;

/// Runs a node until SIGTERM or Ctrl-C.
///
/// The caller must use a current-thread runtime on the main thread. Linux sends a stage its
/// parent-death signal when the thread that spawned it exits.
pub async fn run(config: NodeConfig) -> anyhow::Result<()> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;

    // The data folder is checked before the port, because a folder in use often explains a port in
    // use. Nothing is created until both are known to be free.
    let existing = DataFolder::lock_if_used_before(&config.data_dir)?;
    let listener = listen(config.address)?;
    let address = listener.local_addr()?;
    let launcher = Arc::new(Launcher::new(listener)?);
    let folder = existing.map_or_else(|| DataFolder::lock(&config.data_dir), Ok)?;
    folder.enter()?;

    let admin_key = match (&config.admin_key, config.requires_keys) {
        (_, false) => None,
        (Some(configured), true) => Some(configured.clone()),
        (None, true) => Some(folder.admin_key()?),
    };
    let table = Arc::new(ProcessTable::new(&config, admin_key));
    let service = SupervisorServer::new(service::SupervisorService::new(Arc::clone(&table)));
    let incoming = Socket::Supervisor.listen().context("cannot open the supervisor's socket")?;
    tokio::spawn(socket::server().add_service(service).serve_with_incoming(incoming));

    let (stop, stopping) = watch::channel(false);
    let mut slots = JoinSet::new();
    for slot in table.slots() {
        slots.spawn(process::keep_alive(Arc::clone(slot), Arc::clone(&launcher), stopping.clone()));
    }
    let url = folder.publish_address(if config.tls.is_some() { "https" } else { "http" }, address);
    let data_dir = folder.path().display();
    tracing::info!(url, %data_dir, keys = config.requires_keys, "listening");

    tokio::select! {
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
        () = stdin_closed(), if config.relay.is_some() => {}
        () = watchdog::run(&table, &config) => {
            tracing::info!("no client has called for a while");
        }
    }
    tracing::info!("stopping");
    folder.remove_address();
    stop.send_replace(true);
    slots.join_all().await;
    Ok(())
}

fn listen(address: SocketAddr) -> anyhow::Result<TcpListener> {
    TcpListener::bind(address).map_err(|error| match error.kind() {
        ErrorKind::AddrInUse => anyhow!(
            "port {} on {} is already in use; stop what listens there, or choose another with \
             --port",
            address.port(),
            address.ip()
        ),
        _ => anyhow!("cannot listen on {address}: {error}; choose another --bind or --port"),
    })
}

/// Waits until standard input is closed. A plain thread does the reading, because the runtime would
/// wait for one of its own blocking threads at shutdown.
async fn stdin_closed() {
    let (sender, receiver) = tokio::sync::oneshot::channel();
    std::thread::spawn(move || {
        sender.send(std::io::copy(&mut std::io::stdin(), &mut std::io::sink()))
    });
    let _ = receiver.await;
}
