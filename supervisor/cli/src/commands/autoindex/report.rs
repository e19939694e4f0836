//! Reports how a run ended, as an exit code, as JSON and as the last lines of output.

use std::time::Duration;

use serde::Serialize;
use xerj_api::{FileCounts, FolderStatus, RunState, SkippedFile};
use xerj_client::docs_index;

use super::findings;
use crate::commands::output::units;

const CANCELLED: &str = "the run was cancelled; the work done is kept, and the same command \
                         (without --fresh) resumes it";

const STOPPED_WAITING: &str = "interrupted; the folder is searchable by words, and the node \
                               is still computing its vectors, as `xerj autoindex status` shows";

/// The way in which a run ended. "Junk" is the report's term for files that could not be read.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
enum ExitReason {
    Completed,
    CompletedWithJunk,
    DryRun,
    Cancelled,
    Failed,
}

impl ExitReason {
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

impl Serialize for ExitReason {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// The final report of a run, which `--json` prints and `--state-dir` saves.
#[derive(Serialize)]
pub(super) struct RunReport {
    ok: bool,
    pub(super) exit: u8,
    reason: ExitReason,
    /// The elapsed wall-clock time in milliseconds.
    wall_ms: u128,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) error: Option<String>,
    /// The folder's status, if the node returned one. Its `error` is moved to the field above, so
    /// that the JSON has that key only once.
    #[serde(flatten)]
    pub(super) status: Option<FolderStatus>,
    problem_files: Vec<SkippedFile>,
}

impl RunReport {
    pub(super) fn from_status(
        mut status: FolderStatus,
        problem_files: Vec<SkippedFile>,
        is_dry_run: bool,
        elapsed: Duration,
    ) -> Self {
        let (reason, error) = match (status.state, status.error.take()) {
            (RunState::Completed, later_error) => {
                // An error here means that the run has completed but the watch that follows it has
                // a problem.
                status.warnings.extend(later_error);
                match status.junk_files {
                    _ if is_dry_run => (ExitReason::DryRun, None),
                    0 => (ExitReason::Completed, None),
                    _ => (ExitReason::CompletedWithJunk, None),
                }
            }
            (RunState::Cancelled, _) => (ExitReason::Cancelled, Some(CANCELLED.to_owned())),
            (RunState::Failed | RunState::Running, error) => (
                ExitReason::Failed,
                error.or_else(|| Some("the run failed; see the node's log".to_owned())),
            ),
        };
        Self { status: Some(status), problem_files, ..Self::new(reason, error, elapsed) }
    }

    pub(super) fn from_error(error: &anyhow::Error, elapsed: Duration) -> Self {
        Self::new(ExitReason::Failed, Some(format!("{error:#}")), elapsed)
    }

    fn new(reason: ExitReason, error: Option<String>, elapsed: Duration) -> Self {
        Self {
            ok: error.is_none(),
            exit: reason.exit_code(),
            reason,
            wall_ms: elapsed.as_millis(),
            error,
            status: None,
            problem_files: Vec::new(),
        }
    }

    /// Records a failure that occurred after the run, unless the report already has an earlier one.
    pub(super) fn fail(&mut self, error: &anyhow::Error) {
        if self.ok {
            self.set_failure(ExitReason::Failed, format!("{error:#}"));
        }
    }

    /// Marks the report as failed unless all vectors have been computed. It applies to a command
    /// that waited for them.
    pub(super) fn require_vectors(&mut self) {
        let vectors = self.status.as_ref().and_then(|status| status.vectors.as_ref());
        let Some(vectors) = vectors.filter(|vectors| self.ok && !vectors.complete) else { return };
        let (reason, error) = match &vectors.error {
            Some(error) => (
                ExitReason::Failed,
                format!(
                    "the folder is searchable by words, but its vectors cannot be computed: {error}; \
                     the node keeps retrying; pass --no-semantic to skip them"
                ),
            ),
            None => (ExitReason::Cancelled, STOPPED_WAITING.to_owned()),
        };
        self.set_failure(reason, error);
    }

    fn set_failure(&mut self, reason: ExitReason, error: String) {
        self.ok = false;
        self.reason = reason;
        self.exit = reason.exit_code();
        self.error = Some(error);
    }

    /// Returns the human-readable summary that precedes the `xerj-done` line.
    pub(super) fn notes(&self) -> Vec<String> {
        let Some(status) = &self.status else { return Vec::new() };
        let mut lines = findings::lines(status, &self.problem_files);
        lines.extend(status.vectors.as_ref().and_then(findings::refused_texts));
        let FileCounts { seen, indexed, unchanged, removed, skipped } = status.counts;
        let seen = units::count(seen, "file");
        let index = docs_index(&status.prefix);
        match self.reason {
            ExitReason::DryRun => lines.push(format!(
                "dry run for {index}: {seen} seen, {indexed} would be read, {unchanged} unchanged, \
                 {removed} would be removed; nothing was changed"
            )),
            ExitReason::Completed | ExitReason::CompletedWithJunk => lines.push(format!(
                "{index}: {seen} seen, {indexed} indexed, {unchanged} unchanged, \
                 {removed} removed, {skipped} skipped{}",
                if status.watch { "; the node keeps watching" } else { "" }
            )),
            ExitReason::Cancelled | ExitReason::Failed => {}
        }
        if matches!(self.reason, ExitReason::Completed | ExitReason::CompletedWithJunk) {
            lines.extend(findings::datasets(status));
        }
        let is_indexed = self.ok && self.reason != ExitReason::DryRun;
        if is_indexed && status.vectors.as_ref().is_some_and(|vectors| !vectors.complete) {
            let rest = "the node is still computing its vectors, as `xerj autoindex status` shows";
            lines.push(format!("{index} is searchable by words; {rest}"));
        }
        lines
    }

    /// Returns the final `xerj-done` line, which scripts parse.
    pub(super) fn done_line(&self) -> String {
        let empty_status = FolderStatus::default();
        let FolderStatus { files, records, datasets, junk_files, .. } =
            self.status.as_ref().unwrap_or(&empty_status);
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

    fn report(state: RunState, junk_files: u64, error: Option<&str>) -> RunReport {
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
        RunReport::from_status(status, Vec::new(), false, Duration::from_millis(5_620))
    }

    #[test]
    fn the_last_line_has_the_documented_format() {
        assert_eq!(
            report(RunState::Completed, 0, None).done_line(),
            "xerj-done ok=true exit=0 reason=completed wall=5.6s files=331 records=331 \
             datasets=1 junk_files=0"
        );
    }

    #[test]
    fn each_outcome_has_its_exit_code() {
        for (report, start) in [
            (report(RunState::Completed, 2, None), "ok=true exit=3 reason=completed-with-junk"),
            (report(RunState::Completed, 0, Some("no watches")), "ok=true exit=0 reason=completed"),
            (report(RunState::Cancelled, 0, None), "ok=false exit=1 reason=cancelled"),
            (report(RunState::Failed, 2, Some("disk full")), "ok=false exit=1 reason=failed"),
            (
                RunReport::from_error(&anyhow::anyhow!("no node"), Duration::ZERO),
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
