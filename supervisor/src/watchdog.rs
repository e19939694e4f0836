//! Polls the node's processes, and kills those that hang or use too much memory.

use std::time::{Duration, Instant};

use xerj_proto::StageKind;

use crate::config::NodeConfig;
use crate::process_table::{ProcessTable, SlotState};

const BUSY_POLL_INTERVAL: Duration = Duration::from_millis(200);
const IDLE_POLL_INTERVAL: Duration = Duration::from_secs(1);

/// A short `--file-timeout` is meant for parsers. The other stages always get at least this long to
/// answer.
const MIN_STAGE_TIMEOUT: Duration = Duration::from_secs(10);

/// Polls the processes for as long as the node runs. It returns only if the node has an idle
/// timeout, and has had no request for that long.
pub(crate) async fn run(table: &ProcessTable, config: &NodeConfig) {
    let mut requests = 0;
    let mut last_request = Instant::now();
    loop {
        let busy = table.slots().iter().any(|slot| slot.state().is_busy());
        let interval =
            if busy { BUSY_POLL_INTERVAL } else { IDLE_POLL_INTERVAL.min(config.file_timeout / 4) };
        tokio::time::sleep(interval).await;
        for slot in table.slots() {
            slot.state().time_since_report += interval;
        }
        table.poll().await;

        for slot in table.slots() {
            let mut state = slot.state();
            if let Some(reason) = reason_to_kill(slot.is_worker(), &state, config) {
                state.exit_reason.get_or_insert(format!("killed: {reason}"));
                slot.kill.notify_one();
            }
        }

        let answered = table.stage(StageKind::Gateway).done;
        if answered != requests {
            requests = answered;
            last_request = Instant::now();
        }
        if config.idle_timeout.is_some_and(|limit| last_request.elapsed() > limit) {
            return;
        }
    }
}

/// Returns the reason why the process must be killed, or `None` if it is healthy or not running.
fn reason_to_kill(is_worker: bool, state: &SlotState, config: &NodeConfig) -> Option<String> {
    state.started?;
    let is_connected = state.poll_sender.is_some();
    let timeout = if is_worker && is_connected {
        config.file_timeout
    } else {
        config.file_timeout.max(MIN_STAGE_TIMEOUT)
    };
    let seconds = timeout.as_secs();
    if state.time_since_report > timeout {
        return Some(format!("no sign of life for {seconds} s"));
    }
    let files = &state.report.working_on;
    if Duration::from_millis(state.report.stalled_ms) > timeout {
        return Some(format!("no progress for {seconds} s on {files:?}"));
    }
    if is_worker && state.report.rss_bytes > config.worker_memory_bytes {
        let limit = config.worker_memory_bytes >> 20;
        return Some(format!("over its memory limit of {limit} MB on {files:?}"));
    }
    None
}
