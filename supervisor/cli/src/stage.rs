//! Turns this process into one stage of a node.

use std::process::{self, ExitCode};
use std::time::Duration;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use xerj_proto::StageKind;
use xerj_proto::stage::{Stage, is_catching_panic};

use crate::log;

/// The stack size of each thread. The walker recurses once for each directory level, and a path can
/// have two thousand of them.
const STACK_BYTES: usize = 16 << 20;

const MEMORY_RELEASE_INTERVAL: Duration = Duration::from_secs(5);

/// The limit on open files that a stage requests, which is the most that macOS grants.
const MAX_OPEN_FILES: u64 = 10_240;

/// Runs the stage until it ends, and reports a failure to the supervisor.
pub(crate) fn run(kind: StageKind) -> ExitCode {
    log::start(kind.name());
    prepare_process(kind);
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(if kind == StageKind::Gateway { 2 } else { 1 })
        .thread_stack_size(STACK_BYTES)
        .enable_all()
        .build();
    let outcome = runtime.map_err(anyhow::Error::from).and_then(|runtime| {
        let outcome = runtime.block_on(serve(kind));
        if let Err(error) = &outcome {
            runtime.block_on(Stage::announce_failure(format!("{error:#}")));
        }
        runtime.shutdown_background();
        outcome
    });
    outcome
        .inspect_err(|error| tracing::error!("{error:#}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

async fn serve(kind: StageKind) -> anyhow::Result<()> {
    let stage = Stage::connect().await?;
    tokio::spawn(release_memory_periodically());
    match kind {
        StageKind::Walker => xerj_walker::run(stage).await,
        StageKind::Extractor if stage.settings.is_embedder => xerj_embedders::run(stage).await,
        StageKind::Extractor => xerj_extractor::run(stage).await,
        StageKind::Indexer if stage.settings.relay.is_some() => crate::relay::run(stage).await,
        StageKind::Indexer => xerj_indexer::run(stage, xerj_opensearch::writer::start).await,
        StageKind::Gateway => xerj_gateway::run(stage).await,
    }
}

/// Periodically returns free memory to the system. The allocator does that only while it is in use,
/// so an idle process would keep the memory.
async fn release_memory_periodically() {
    loop {
        tokio::time::sleep(MEMORY_RELEASE_INTERVAL).await;
        mimalloc::collect(true);
    }
}

/// Sets the stage's parent-death signal, resource limits and panic hook.
fn prepare_process(kind: StageKind) {
    // A running stage exits when its stream to the supervisor closes. This signal also ends a stage
    // that is frozen.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL));

    let files = getrlimit(Resource::Nofile);
    let wanted = files.maximum.map_or(MAX_OPEN_FILES, |maximum| maximum.min(MAX_OPEN_FILES));
    let _ = setrlimit(
        Resource::Nofile,
        Rlimit { current: files.current.map(|current| current.max(wanted)), ..files },
    );
    // Core dumps are disabled, because parser crashes are routine and a dump would contain users'
    // text.
    let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), ..getrlimit(Resource::Core) });

    // A stage that has lost a thread would hang, so a panic aborts it and the supervisor restarts
    // it. The exceptions are the gateway, where a panic fails only its own request, and code that
    // catches its panics.
    std::panic::set_hook(Box::new(move |panic| {
        tracing::error!("{panic}");
        if kind != StageKind::Gateway && !is_catching_panic() {
            process::abort();
        }
    }));
}
