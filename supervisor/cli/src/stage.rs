//! What a process does to become one of the stages.

use std::process::{
    ExitCode, {self},
};
use std::time::Duration;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use xerj_proto::StageKind;
use xerj_proto::stage::{Stage, is_contained};

use crate::log;

/// The walk recurses once for each level of folders, of which a path can have two thousand.
const STACK_BYTES: usize = 16 << 20;

const MEMORY_RETURN_PAUSE: Duration = Duration::from_secs(5);

/// The most that macOS grants.
const OPEN_FILES: u64 = 10_240;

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
    let stage = Stage::enlist().await?;
    tokio::spawn(give_memory_back());
    match kind {
        StageKind::Walker => xerj_walker::run(stage).await,
        StageKind::Extractor if stage.settings.is_embedder => xerj_embedders::run(stage).await,
        StageKind::Extractor => xerj_extractor::run(stage).await,
        StageKind::Indexer if stage.settings.relay.is_some() => crate::relay::run(stage).await,
        StageKind::Indexer => xerj_indexer::run(stage, xerj_opensearch::writer::start).await,
        StageKind::Gateway => xerj_gateway::run(stage).await,
    }
}

/// The allocator returns free pages only as it is used, and so never in a process at rest.
async fn give_memory_back() {
    loop {
        tokio::time::sleep(MEMORY_RETURN_PAUSE).await;
        mimalloc::collect(true);
    }
}

fn prepare_process(kind: StageKind) {
    // The lifeline ends a stage that runs; this also ends one that is frozen.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL));

    let files = getrlimit(Resource::Nofile);
    let wanted = files.maximum.map_or(OPEN_FILES, |maximum| maximum.min(OPEN_FILES));
    let _ = setrlimit(
        Resource::Nofile,
        Rlimit { current: files.current.map(|now| now.max(wanted)), ..files },
    );
    // A parser's crash is routine, and a core file would hold users' text.
    let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), ..getrlimit(Resource::Core) });

    // A stage that has lost a thread would hang, and there is one way to recover: a restart. Only
    // in the gateway does a panic cost no more than its request.
    std::panic::set_hook(Box::new(move |panic| {
        tracing::error!("{panic}");
        if kind != StageKind::Gateway && !is_contained() {
            process::abort();
        }
    }));
}
