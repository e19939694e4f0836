//! Kills processes that hang or grow too large.

use std::time::{Duration, Instant};

use xerj_proto::StageKind;

use crate::Config;
use crate::roster::{Roster, SlotState};

const BUSY_ROUND: Duration = Duration::from_millis(200);
const IDLE_ROUND: Duration = Duration::from_secs(1);

/// A short `--file-timeout` is meant for parsers; the other stages always get this long to answer.
const MIN_STAGE_TIMEOUT: Duration = Duration::from_secs(10);

/// Polls for as long as the node runs. Returns only when a personal node has had no client for
/// its idle limit.
pub(crate) async fn patrol(roster: &Roster, config: &Config) {
    let mut requests = 0;
    let mut last_request = Instant::now();
    loop {
        let busy = roster.slots().iter().any(|slot| slot.state().is_busy());
        let round = if busy { BUSY_ROUND } else { IDLE_ROUND.min(config.file_timeout / 4) };
        tokio::time::sleep(round).await;
        for slot in roster.slots() {
            slot.state().silence += round;
        }
        roster.poll().await;

        for slot in roster.slots() {
            let mut state = slot.state();
            if let Some(offence) = offence(slot.is_worker(), &state, config) {
                state.cause_of_death.get_or_insert(format!("killed: {offence}"));
                slot.kill.notify_one();
            }
        }

        let answered = roster.stage(StageKind::Gateway).done;
        if answered != requests {
            (requests, last_request) = (answered, Instant::now());
        }
        if config.idle_limit.is_some_and(|limit| last_request.elapsed() > limit) {
            return;
        }
    }
}

fn offence(is_worker: bool, state: &SlotState, config: &Config) -> Option<String> {
    state.started?;
    let has_enlisted = state.lifeline.is_some();
    let timeout = if is_worker && has_enlisted {
        config.file_timeout
    } else {
        config.file_timeout.max(MIN_STAGE_TIMEOUT)
    };
    let seconds = timeout.as_secs();
    if state.silence > timeout {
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
