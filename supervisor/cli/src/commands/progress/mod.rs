//! A run's progress on stderr: a bar for people, lines for programs.

mod bar;
mod sample;

use std::io::{
    IsTerminal, {self},
};
use std::time::{Duration, Instant};

use xerj_api::{FolderStatus, Vectors};

use self::bar::Bar;
use self::sample::{Sample, VECTORS_PHASE};
use crate::commands::output;

/// The time between two lines of one phase.
const LINE_PERIOD: Duration = Duration::from_secs(1);

/// The time between two words on why a run waits.
const WARNING_PERIOD: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, Debug, Default, Eq, PartialEq, clap::ValueEnum)]
pub(crate) enum ProgressMode {
    #[default]
    Auto,
    Plain,
    Json,
    None,
}

/// Shows statuses as they come. Dropping it clears the bar.
pub(crate) struct ProgressDisplay {
    style: Style,
    speaks_to_people: bool,
    latest: Option<Sample>,
    last_line_at: Option<Instant>,
    warned_at: Option<Instant>,
}

enum Style {
    Bar(Bar),
    Lines(fn(&Sample) -> String),
    Silent,
}

impl ProgressDisplay {
    pub(crate) fn new(mode: ProgressMode) -> Self {
        let style = match mode {
            ProgressMode::Auto if can_draw() => Style::Bar(Bar::default()),
            ProgressMode::Auto | ProgressMode::Plain => Style::Lines(Sample::plain_line),
            ProgressMode::Json => Style::Lines(Sample::json_line),
            ProgressMode::None => Style::Silent,
        };
        let speaks_to_people = matches!(mode, ProgressMode::Auto | ProgressMode::Plain);
        Self { style, speaks_to_people, latest: None, last_line_at: None, warned_at: None }
    }

    /// For commands whose output is not the run.
    pub(crate) fn on_terminal_only() -> Self {
        Self::new(if can_draw() { ProgressMode::Auto } else { ProgressMode::None })
    }

    pub(crate) fn show(&mut self, status: &FolderStatus) {
        self.draw(Sample::of(status));
    }

    /// `waited` is the time since the run ended, when `first_done` vectors were there.
    pub(crate) fn show_vectors(
        &mut self,
        status: &FolderStatus,
        vectors: &Vectors,
        first_done: u64,
        waited: Duration,
    ) {
        let is_first = self.latest.as_ref().is_none_or(|latest| latest.phase != VECTORS_PHASE);
        if is_first && self.speaks_to_people {
            self.say(&format!(
                "{} is searchable by words now; waiting for its vectors from {} (--no-wait does not)",
                xerj_client::docs_index(&status.prefix),
                vectors.embedder
            ));
        }
        let run_time = Duration::from_millis(status.elapsed_ms);
        self.draw(Sample::of_vectors(vectors, first_done, waited, run_time));
    }

    /// Goes on showing the run while the node does not answer.
    pub(crate) fn show_outage(&mut self, of: &str) {
        let latest = self.latest.clone().unwrap_or_else(|| Sample::of(&FolderStatus::default()));
        self.draw(latest.during_outage(of));
    }

    /// Says why the run waits.
    pub(crate) fn warn(&mut self, reason: &str) {
        if self.speaks_to_people && self.warned_at.is_none_or(|at| at.elapsed() >= WARNING_PERIOD) {
            self.say(&format!("warning: {reason}"));
            self.warned_at = Some(Instant::now());
        }
    }

    /// Clears the bar first, which the next sample brings back.
    fn say(&mut self, line: &str) {
        if let Style::Bar(bar) = &mut self.style {
            *bar = Bar::default();
        }
        output::note(line);
    }

    fn draw(&mut self, sample: Sample) {
        match &mut self.style {
            Style::Bar(bar) => bar.draw(&sample),
            Style::Lines(line) => {
                let is_new_phase =
                    self.latest.as_ref().is_none_or(|latest| latest.phase != sample.phase);
                if is_new_phase || self.last_line_at.is_none_or(|at| at.elapsed() >= LINE_PERIOD) {
                    output::note(&line(&sample));
                    self.last_line_at = Some(Instant::now());
                }
            }
            Style::Silent => {}
        }
        self.latest = Some(sample);
    }
}

/// indicatif draws nothing on a terminal that cannot move its cursor.
fn can_draw() -> bool {
    io::stderr().is_terminal() && std::env::var_os("TERM").is_some_and(|term| term != "dumb")
}
