//! Shows a run's progress on stderr, as a bar for people or as lines for programs.
//!
//! A [`ProgressDisplay`] converts each status from the node to a [`ProgressSample`], and draws it
//! in the style that the [`ProgressMode`] selects.

mod bar;
mod sample;

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use xerj_api::{EmbeddingProgress, FolderStatus};

use self::bar::Bar;
use self::sample::{ProgressSample, VECTORS_PHASE};
use crate::commands::output;

/// The minimum time between two progress lines of the same phase.
const LINE_PERIOD: Duration = Duration::from_secs(1);

/// The minimum time between two warnings about why a run is waiting.
const WARNING_PERIOD: Duration = Duration::from_secs(30);

/// The value of `--progress`.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq, clap::ValueEnum)]
pub(crate) enum ProgressMode {
    #[default]
    Auto,
    Plain,
    Json,
    None,
}

/// Shows each status of a run as it arrives. Dropping the display clears the bar.
pub(crate) struct ProgressDisplay {
    style: DisplayStyle,
    /// Whether notices in plain language are printed between the progress updates.
    prints_notices: bool,
    latest: Option<ProgressSample>,
    last_line_at: Option<Instant>,
    warned_at: Option<Instant>,
}

enum DisplayStyle {
    Bar(Bar),
    Lines(fn(&ProgressSample) -> String),
    Silent,
}

impl ProgressDisplay {
    pub(crate) fn new(mode: ProgressMode) -> Self {
        let style = match mode {
            ProgressMode::Auto if can_draw() => DisplayStyle::Bar(Bar::default()),
            ProgressMode::Auto | ProgressMode::Plain => {
                DisplayStyle::Lines(ProgressSample::plain_line)
            }
            ProgressMode::Json => DisplayStyle::Lines(ProgressSample::json_line),
            ProgressMode::None => DisplayStyle::Silent,
        };
        let prints_notices = matches!(mode, ProgressMode::Auto | ProgressMode::Plain);
        Self { style, prints_notices, latest: None, last_line_at: None, warned_at: None }
    }

    /// Creates a display that is silent unless stderr is a terminal. It suits commands for which
    /// indexing is only a preliminary step.
    pub(crate) fn on_terminal_only() -> Self {
        Self::new(if can_draw() { ProgressMode::Auto } else { ProgressMode::None })
    }

    pub(crate) fn show(&mut self, status: &FolderStatus) {
        self.draw(ProgressSample::from_status(status));
    }

    /// Shows the progress of embedding. `waited` is the time since the run ended, and
    /// `initial_count` is the number of vectors that existed then.
    pub(crate) fn show_vectors(
        &mut self,
        status: &FolderStatus,
        vectors: &EmbeddingProgress,
        initial_count: u64,
        waited: Duration,
    ) {
        let is_first = self.latest.as_ref().is_none_or(|latest| latest.phase != VECTORS_PHASE);
        if is_first && self.prints_notices {
            self.print_notice(&format!(
                "{} is searchable by words now; waiting for its vectors from {} \
                 (--no-wait does not)",
                xerj_client::docs_index(&status.prefix),
                vectors.embedder
            ));
        }
        let run_time = Duration::from_millis(status.elapsed_ms);
        self.draw(ProgressSample::from_vectors(vectors, initial_count, waited, run_time));
    }

    /// Repeats the latest progress while `component`, which is the node or its backend, is
    /// unavailable.
    pub(crate) fn show_outage(&mut self, component: &str) {
        let latest = self
            .latest
            .clone()
            .unwrap_or_else(|| ProgressSample::from_status(&FolderStatus::default()));
        self.draw(latest.during_outage(component));
    }

    /// Prints the reason why the run is waiting, at most once in each [`WARNING_PERIOD`].
    pub(crate) fn warn(&mut self, reason: &str) {
        if self.prints_notices && self.warned_at.is_none_or(|at| at.elapsed() >= WARNING_PERIOD) {
            self.print_notice(&format!("warning: {reason}"));
            self.warned_at = Some(Instant::now());
        }
    }

    /// Prints a line. The bar is cleared first, and the next sample draws it again.
    fn print_notice(&mut self, line: &str) {
        if let DisplayStyle::Bar(bar) = &mut self.style {
            *bar = Bar::default();
        }
        output::note(line);
    }

    fn draw(&mut self, sample: ProgressSample) {
        match &mut self.style {
            DisplayStyle::Bar(bar) => bar.draw(&sample),
            DisplayStyle::Lines(line) => {
                let is_new_phase =
                    self.latest.as_ref().is_none_or(|latest| latest.phase != sample.phase);
                if is_new_phase || self.last_line_at.is_none_or(|at| at.elapsed() >= LINE_PERIOD) {
                    output::note(&line(&sample));
                    self.last_line_at = Some(Instant::now());
                }
            }
            DisplayStyle::Silent => {}
        }
        self.latest = Some(sample);
    }
}

/// Returns whether stderr can show a bar. indicatif draws nothing on a terminal that cannot move
/// its cursor.
fn can_draw() -> bool {
    io::stderr().is_terminal() && std::env::var_os("TERM").is_some_and(|term| term != "dumb")
}
