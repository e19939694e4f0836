//! Writes the node's log to standard error, as one line of `key=value` pairs for each event.
//!
//! Text is quoted and escaped, so that a file's name cannot break a line or control a terminal.

use std::fmt::{self, Write as _};
use std::io::Write as _;

use tracing::field::{Field, Visit};
use tracing::level_filters::LevelFilter;
use tracing::{Event, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

/// Installs the logger for this process. `XERJ_LOG` sets the level to `error`, `warn`, `info` or
/// `debug`.
pub(crate) fn start(stage: &'static str) {
    let level = std::env::var("XERJ_LOG").ok().and_then(|level| level.parse().ok());
    let level = level.unwrap_or(LevelFilter::INFO);
    let filter =
        Targets::new().with_target("xerj", level).with_default(level.min(LevelFilter::WARN));
    let subscriber = tracing_subscriber::registry().with(LogLayer { stage }).with(filter);
    let _ = tracing::subscriber::set_global_default(subscriber);
}

/// A `tracing` layer that formats each event as one line.
struct LogLayer {
    stage: &'static str,
}

impl<S: Subscriber> Layer<S> for LogLayer {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let level = event.metadata().level().as_str().to_ascii_lowercase();
        let time = jiff::Timestamp::now();
        let pid = std::process::id();
        let mut line =
            LogLine(format!("time={time:.3} level={level} stage={} pid={pid}", self.stage));
        event.record(&mut line);
        line.0.push('\n');
        // The line is sent in a single write, so that the lines of several processes do not
        // interleave.
        let _ = std::io::stderr().write_all(line.0.as_bytes());
    }
}

/// A log line to which an event's fields are appended.
struct LogLine(String);

impl Visit for LogLine {
    fn record_str(&mut self, field: &Field, value: &str) {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./:".contains(c);
        let _ = if !value.is_empty() && value.chars().all(is_plain) {
            write!(self.0, " {field}={value}")
        } else {
            write!(self.0, " {field}={value:?}")
        };
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.record_str(field, &format!("{value:?}"));
    }
}
