//! Decides when a watched folder is rescanned in full, to find the changes that raised no event.
//!
//! Even a local disk has such changes, for example a write through a memory map or through another
//! hard link. The interval between rescans grows with the time that one takes, so an idle folder
//! costs almost nothing whatever its size.

use std::time::{Duration, Instant};

/// A folder counts as in use for this long after a request about it.
const IN_USE_PERIOD: Duration = Duration::from_mins(5);

/// The interval between rescans of a folder in use. It allows for a late timer and for the rescan
/// itself within one minute.
const RESCAN_INTERVAL: Duration = Duration::from_secs(45);

/// A request waits for a rescan only if the previous rescan took less time than this.
const MAX_AWAITED_RESCAN: Duration = Duration::from_millis(500);

/// The time of one folder's last rescan and last request, from which its next rescan is scheduled.
#[derive(Default)]
pub(crate) struct RescanSchedule {
    last_rescan: Option<Rescan>,
    last_used: Option<Instant>,
    /// Whether rescans are the main source of changes, because events are unreliable.
    pub(crate) is_polled: bool,
    /// Whether a rescan is always due. Tests set this to avoid waiting most of a minute.
    pub(crate) is_always_due: bool,
}

#[derive(Clone, Copy)]
struct Rescan {
    started_at: Instant,
    duration: Duration,
}

impl RescanSchedule {
    /// Records a walk of the whole folder. Any such walk counts, whatever caused it.
    pub(crate) fn record_rescan(&mut self, started_at: Instant, duration: Duration) {
        self.last_rescan = Some(Rescan { started_at, duration });
    }

    /// Records a request, and returns whether its answer should wait for a rescan.
    pub(crate) fn record_request(&mut self, now: Instant) -> bool {
        self.last_used = Some(now);
        let is_quick = self.last_rescan.is_some_and(|rescan| rescan.duration < MAX_AWAITED_RESCAN);
        is_quick && (self.is_polled || self.is_due(now))
    }

    /// Returns whether a rescan should start. None is due before the first pass has walked the
    /// folder.
    pub(crate) fn is_due(&self, now: Instant) -> bool {
        self.last_rescan.is_some_and(|rescan| now >= rescan.started_at + self.interval(rescan, now))
    }

    /// Returns the time for which changes may have gone unseen, or `None` if the folder is not
    /// polled.
    pub(crate) fn poll_age(&self, now: Instant) -> Option<Duration> {
        let rescan = self.last_rescan.filter(|_| self.is_polled)?;
        Some(now.saturating_duration_since(rescan.started_at))
    }

    fn interval(&self, rescan: Rescan, now: Instant) -> Duration {
        if self.is_always_due {
            return Duration::ZERO;
        }
        let is_in_use = self.last_used.is_some_and(|used| now < used + IN_USE_PERIOD);
        let interval = match (self.is_polled, is_in_use) {
            (false, true) => RESCAN_INTERVAL,
            (false, false) => (rescan.duration * 1000).max(RESCAN_INTERVAL),
            (true, true) => (rescan.duration * 5).clamp(Duration::from_secs(1), RESCAN_INTERVAL),
            (true, false) => (rescan.duration * 500).max(Duration::from_secs(2)),
        };
        // Even when a walk takes most of a minute, the disk is left idle for half of the time.
        interval.max(rescan.duration * 2)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Counts the rescans of this duration that start in an hour, with or without a request every
    /// minute.
    fn rescans_per_hour(duration: Duration, is_polled: bool, is_used: bool) -> u32 {
        let start = Instant::now();
        let mut schedule = RescanSchedule { is_polled, ..RescanSchedule::default() };
        schedule.record_rescan(start, duration);
        let mut rescans = 0;
        for second in 1..=3600 {
            let now = start + Duration::from_secs(second);
            if is_used && second % 60 == 1 {
                schedule.record_request(now);
            }
            if schedule.is_due(now) {
                schedule.record_rescan(now, duration);
                rescans += 1;
            }
        }
        rescans
    }

    #[test]
    fn a_folder_in_use_is_rescanned_every_minute_and_an_idle_one_costs_little() {
        for duration in [1, 100, 2000, 20_000].map(Duration::from_millis) {
            for is_polled in [false, true] {
                assert!(rescans_per_hour(duration, is_polled, true) >= 60);
                let busy_when_idle = duration * rescans_per_hour(duration, is_polled, false);
                assert!(busy_when_idle <= Duration::from_hours(1) / 500, "{duration:?}");
            }
        }
    }

    #[test]
    fn a_request_waits_only_for_a_rescan_that_is_needed_and_quick() {
        let start = Instant::now();
        let waits = |is_polled, millis, seconds_later| {
            let mut schedule = RescanSchedule { is_polled, ..RescanSchedule::default() };
            schedule.record_rescan(start, Duration::from_millis(millis));
            schedule.record_request(start + Duration::from_secs(seconds_later))
        };
        assert!(!waits(false, 100, 10) && waits(false, 100, 60) && waits(true, 100, 0));
        assert!(!waits(false, 3000, 60) && !waits(true, 3000, 60));
    }
}
