//! How a run ended: its exit code, its JSON and its last lines.

use std::time::Duration;

use serde::Serialize;
use xerj_api::{FileCounts, FolderStatus, RunState, SkippedFile};
use xerj_client::docs_index;

use super::findings;
use crate::commands::output::units;

const CANCELLED: &str = "the run was cancelled; the work done is kept, and the same command \
                         (without --fresh) goes on from there";

const STOPPED_WAITING: &str = "interrupted; the folder is searchable by words, and the node goes \
                               on making its vectors, as `xerj autoindex status` shows";

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
enum Reason {
    Completed,
    CompletedWithJunk,
    DryRun,
    Cancelled,
    Failed,
}

impl Reason {
    fn name(self) -> &'static str {
        match self {
            Self::Completed => "completed",
            Self::CompletedWithJunk => "completed-with-junk",
            Self::DryRun => "dry-run",
            Self::Cancelled => "cancelled",
            Self::Failed => "failed",
        }
    }

    fn exit_code(self) -> u8 {
        match self {
            Self::Completed | Self::DryRun => 0,
            Self::CompletedWithJunk => 3,
            Self::Cancelled | Self::Failed => 1,
        }
    }
}

impl Serialize for Reason {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// What `--json` prints and `--state-dir` keeps.
#[derive(Serialize)]
pub(super) struct Report {
    ok: bool,
    pub(super) exit: u8,
    reason: Reason,
    wall_ms: u128,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) error: Option<String>,
    /// Absent when the node gave none. Its own `error` is moved out, so that the key occurs once.
    #[serde(flatten)]
    pub(super) status: Option<FolderStatus>,
    problem_files: Vec<SkippedFile>,
}

impl Report {
    pub(super) fn of_run(
        mut status: FolderStatus,
        problem_files: Vec<SkippedFile>,
        is_dry_run: bool,
        wall: Duration,
    ) -> Self {
        let (reason, error) = match (status.state, status.error.take()) {
            (RunState::Completed, later_error) => {
                // The run is done, but the watch that follows it has trouble.
                status.warnings.extend(later_error);
                match status.junk_files {
                    _ if is_dry_run => (Reason::DryRun, None),
                    0 => (Reason::Completed, None),
                    _ => (Reason::CompletedWithJunk, None),
                }
            }
            (RunState::Cancelled, _) => (Reason::Cancelled, Some(CANCELLED.to_owned())),
            (RunState::Failed | RunState::Running, error) => (
                Reason::Failed,
                error.or_else(|| Some("the run failed; see the node's log".to_owned())),
            ),
        };
        Self { status: Some(status), problem_files, ..Self::new(reason, error, wall) }
    }

    pub(super) fn of_error(error: &anyhow::Error, wall: Duration) -> Self {
        Self::new(Reason::Failed, Some(format!("{error:#}")), wall)
    }

    fn new(reason: Reason, error: Option<String>, wall: Duration) -> Self {
        let (ok, exit, wall_ms) = (error.is_none(), reason.exit_code(), wall.as_millis());
        Self { ok, exit, reason, wall_ms, error, status: None, problem_files: Vec::new() }
    }

    /// Notes a failure that came after the run. An earlier one matters more, and stays.
    pub(super) fn fail(&mut self, error: &anyhow::Error) {
        if self.ok {
            self.end_in(Reason::Failed, format!("{error:#}"));
        }
    }

    /// For a command that waited for the vectors: it has failed unless they are all there.
    pub(super) fn require_vectors(&mut self) {
        let vectors = self.status.as_ref().and_then(|status| status.vectors.as_ref());
        let Some(vectors) = vectors.filter(|vectors| self.ok && !vectors.complete) else { return };
        let (reason, error) = match &vectors.error {
            Some(error) => (
                Reason::Failed,
                format!(
                    "the folder is searchable by words, but its vectors cannot be made: {error}; \
                     the node goes on trying, and --no-semantic does without them"
                ),
            ),
            None => (Reason::Cancelled, STOPPED_WAITING.to_owned()),
        };
        self.end_in(reason, error);
    }

    fn end_in(&mut self, reason: Reason, error: String) {
        (self.ok, self.reason, self.exit) = (false, reason, reason.exit_code());
        self.error = Some(error);
    }

    /// What people want to know, before the last line.
    pub(super) fn notes(&self) -> Vec<String> {
        let Some(status) = &self.status else { return Vec::new() };
        let mut lines = findings::lines(status, &self.problem_files);
        lines.extend(status.vectors.as_ref().and_then(findings::refused_texts));
        let FileCounts { seen, indexed, unchanged, removed, skipped } = status.counts;
        let (seen, index) = (units::count(seen, "file"), docs_index(&status.prefix));
        match self.reason {
            Reason::DryRun => lines.push(format!(
                "dry run for {index}: {seen} seen, {indexed} would be read, {unchanged} unchanged, \
                 {removed} would be removed; nothing was changed"
            )),
            Reason::Completed | Reason::CompletedWithJunk => lines.push(format!(
                "{index}: {seen} seen, {indexed} indexed, {unchanged} unchanged, {removed} removed, \
                 {skipped} skipped{}",
                if status.watch { "; the node goes on watching" } else { "" }
            )),
            Reason::Cancelled | Reason::Failed => {}
        }
        if matches!(self.reason, Reason::Completed | Reason::CompletedWithJunk) {
            lines.extend(findings::datasets(status));
        }
        let is_indexed = self.ok && self.reason != Reason::DryRun;
        if is_indexed && status.vectors.as_ref().is_some_and(|vectors| !vectors.complete) {
            let rest = "the node goes on making its vectors, as `xerj autoindex status` shows";
            lines.push(format!("{index} is searchable by words; {rest}"));
        }
        lines
    }

    pub(super) fn done_line(&self) -> String {
        let nothing = FolderStatus::default();
        let FolderStatus { files, records, datasets, junk_files, .. } =
            self.status.as_ref().unwrap_or(&nothing);
        format!(
            "xerj-done ok={} exit={} reason={} wall={:.1}s files={files} records={records} \
             datasets={datasets} junk_files={junk_files}",
            self.ok,
            self.exit,
            self.reason.name(),
            self.wall_ms as f64 / 1000.0,
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn report(state: RunState, junk_files: u64, error: Option<&str>) -> Report {
        let error = error.map(str::to_owned);
        let status = FolderStatus {
            state,
            junk_files,
            error,
            files: 331,
            records: 331,
            datasets: 1,
            ..Default::default()
        };
        Report::of_run(status, Vec::new(), false, Duration::from_millis(5_620))
    }

    #[test]
    fn the_last_line_is_the_contracts() {
        assert_eq!(
            report(RunState::Completed, 0, None).done_line(),
            "xerj-done ok=true exit=0 reason=completed wall=5.6s files=331 records=331 datasets=1 junk_files=0"
        );
    }

    #[test]
    fn each_ending_has_its_code() {
        for (report, start) in [
            (report(RunState::Completed, 2, None), "ok=true exit=3 reason=completed-with-junk"),
            (report(RunState::Completed, 0, Some("no watches")), "ok=true exit=0 reason=completed"),
            (report(RunState::Cancelled, 0, None), "ok=false exit=1 reason=cancelled"),
            (report(RunState::Failed, 2, Some("disk full")), "ok=false exit=1 reason=failed"),
            (
                Report::of_error(&anyhow::anyhow!("no node"), Duration::ZERO),
                "ok=false exit=1 reason=failed",
            ),
        ] {
            assert!(report.done_line().starts_with(&format!("xerj-done {start} ")), "{start}");
        }
    }

    #[test]
    fn the_json_is_flat_and_has_one_error() {
        let json = serde_json::to_string(&report(RunState::Failed, 0, Some("disk full"))).unwrap();
        assert!(json.starts_with(
            r#"{"ok":false,"exit":1,"reason":"failed","wall_ms":5620,"error":"disk full","prefix""#
        ));
        assert_eq!(json.matches("\"error\"").count(), 1);
    }
}
