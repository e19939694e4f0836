//! Decides when a watched folder is walked whole, to find the changes that raised no event.
//!
//! Even a local disk has such changes: a write through a memory map or another hard link. The pause
//! between two sweeps grows with the time that one takes, so that a folder at rest costs next to
//! nothing whatever its size.

use std::time::{Duration, Instant};

/// A folder is in use for this long after a request about it.
const IN_USE_FOR: Duration = Duration::from_mins(5);

/// This leaves room for a late timer and for the sweep itself within one minute.
const SWEEP_INTERVAL: Duration = Duration::from_secs(45);

/// A request waits for a sweep only if the last one was quicker than this.
const QUICK_SWEEP: Duration = Duration::from_millis(500);

/// What is known of the sweeps and the use of one folder.
#[derive(Default)]
pub(crate) struct SweepSchedule {
    last_sweep: Option<Sweep>,
    last_used: Option<Instant>,
    /// Whether sweeps are the main source of changes, because events cannot be relied on.
    pub(crate) is_polled: bool,
    /// Tests set this to see a sweep without waiting most of a minute.
    pub(crate) is_hurried: bool,
}

#[derive(Clone, Copy)]
struct Sweep {
    started_at: Instant,
    duration: Duration,
}

impl SweepSchedule {
    /// Records a walk of the whole folder. Any such walk counts, whatever caused it.
    pub(crate) fn record_sweep(&mut self, started_at: Instant, duration: Duration) {
        self.last_sweep = Some(Sweep { started_at, duration });
    }

    /// Records a request, and returns whether its answer should wait for a sweep.
    pub(crate) fn record_use(&mut self, now: Instant) -> bool {
        self.last_used = Some(now);
        let is_quick = self.last_sweep.is_some_and(|sweep| sweep.duration < QUICK_SWEEP);
        is_quick && (self.is_polled || self.is_due(now))
    }

    /// Whether a sweep should start. None does before the first pass has walked the folder.
    pub(crate) fn is_due(&self, now: Instant) -> bool {
        self.last_sweep.is_some_and(|sweep| now >= sweep.started_at + self.interval(sweep, now))
    }

    /// For a polled folder, the time for which changes may have gone unseen.
    pub(crate) fn poll_age(&self, now: Instant) -> Option<Duration> {
        let sweep = self.last_sweep.filter(|_| self.is_polled)?;
        Some(now.saturating_duration_since(sweep.started_at))
    }

    fn interval(&self, sweep: Sweep, now: Instant) -> Duration {
        if self.is_hurried {
            return Duration::ZERO;
        }
        let is_in_use = self.last_used.is_some_and(|used| now < used + IN_USE_FOR);
        let interval = match (self.is_polled, is_in_use) {
            (false, true) => SWEEP_INTERVAL,
            (false, false) => (sweep.duration * 1000).max(SWEEP_INTERVAL),
            (true, true) => (sweep.duration * 5).clamp(Duration::from_secs(1), SWEEP_INTERVAL),
            (true, false) => (sweep.duration * 500).max(Duration::from_secs(2)),
        };
        // A walk that takes most of a minute must still leave the disk to others at times.
        interval.max(sweep.duration * 2)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many sweeps of this duration start in an hour, with or without a request every minute.
    fn sweeps_per_hour(duration: Duration, is_polled: bool, is_used: bool) -> u32 {
        let start = Instant::now();
        let mut schedule = SweepSchedule { is_polled, ..SweepSchedule::default() };
        schedule.record_sweep(start, duration);
        let mut sweeps = 0;
        for second in 1..=3600 {
            let now = start + Duration::from_secs(second);
            if is_used && second % 60 == 1 {
                schedule.record_use(now);
            }
            if schedule.is_due(now) {
                schedule.record_sweep(now, duration);
                sweeps += 1;
            }
        }
        sweeps
    }

    #[test]
    fn a_folder_in_use_is_swept_every_minute_and_one_at_rest_costs_little() {
        for duration in [1, 100, 2000, 20_000].map(Duration::from_millis) {
            for is_polled in [false, true] {
                assert!(sweeps_per_hour(duration, is_polled, true) >= 60);
                let busy_at_rest = duration * sweeps_per_hour(duration, is_polled, false);
                assert!(busy_at_rest <= Duration::from_hours(1) / 500, "{duration:?}");
            }
        }
    }

    #[test]
    fn a_request_waits_only_for_a_sweep_that_is_needed_and_quick() {
        let start = Instant::now();
        let waits = |is_polled, millis, seconds_later| {
            let mut schedule = SweepSchedule { is_polled, ..SweepSchedule::default() };
            schedule.record_sweep(start, Duration::from_millis(millis));
            schedule.record_use(start + Duration::from_secs(seconds_later))
        };
        assert!(!waits(false, 100, 10) && waits(false, 100, 60) && waits(true, 100, 0));
        assert!(!waits(false, 3000, 60) && !waits(true, 3000, 60));
    }
}
