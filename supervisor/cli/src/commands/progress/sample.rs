//! Computes the progress of a run at one moment, and formats it as a plain or a JSON line.

use std::fmt::Display;
use std::time::Duration;

use serde::Serialize;
use xerj_api::{EmbeddingProgress, FolderStatus};

/// The name of the phase that follows the run, in which the items are vectors.
pub(super) const VECTORS_PHASE: &str = "vectors";

/// The fraction of the work that must be done before the remaining time is estimated. An earlier
/// estimate would be noise.
const MIN_FRACTION_FOR_ESTIMATE: f64 = 0.01;

/// The progress of a run at one moment. A value that is not known is `None`.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "event", rename = "xerj-progress")]
pub(super) struct ProgressSample {
    pub(super) phase: String,
    pub(super) pct: Option<f64>,
    pub(super) items_done: u64,
    pub(super) items_total: Option<u64>,
    pub(super) bytes_done: u64,
    pub(super) bytes_total: Option<u64>,
    /// The number of items per second.
    pub(super) rate: Option<f64>,
    pub(super) eta_s: Option<f64>,
    pub(super) elapsed_s: f64,
    pub(super) waiting_on: Option<String>,
}

impl ProgressSample {
    pub(super) fn from_status(status: &FolderStatus) -> Self {
        let progress = status.progress.clone().unwrap_or_default();
        let elapsed = status.elapsed_ms as f64 / 1000.0;
        let fraction_of = |done: u64, total: Option<u64>| {
            total.filter(|total| *total > 0).map(|total| (done as f64 / total as f64).min(1.0))
        };
        // Bytes are preferred, because they predict the time better than the number of files does.
        let fraction = fraction_of(progress.bytes_done, progress.bytes_total)
            .or(fraction_of(progress.items_done, progress.items_total));
        let estimable = fraction.filter(|fraction| *fraction >= MIN_FRACTION_FOR_ESTIMATE);
        Self {
            phase: one_word(&progress.phase).unwrap_or_else(|| "starting".to_owned()),
            pct: fraction.map(|fraction| (fraction * 1000.0).floor() / 10.0),
            items_done: progress.items_done,
            items_total: progress.items_total,
            bytes_done: progress.bytes_done,
            bytes_total: progress.bytes_total,
            rate: (elapsed > 0.0).then(|| to_tenths(progress.items_done as f64 / elapsed)),
            eta_s: estimable.map(|fraction| to_tenths(elapsed * (1.0 - fraction) / fraction)),
            elapsed_s: to_tenths(elapsed),
            waiting_on: one_word(&progress.waiting_on),
        }
    }

    /// Describes the progress of embedding. The rate counts only the vectors that were computed
    /// during `waited`.
    pub(super) fn from_vectors(
        vectors: &EmbeddingProgress,
        initial_count: u64,
        waited: Duration,
        run_time: Duration,
    ) -> Self {
        let EmbeddingProgress { done, total, .. } = *vectors;
        let rate =
            (done > initial_count).then(|| (done - initial_count) as f64 / waited.as_secs_f64());
        Self {
            phase: VECTORS_PHASE.to_owned(),
            pct: (done * 1000).checked_div(total).map(|thousandths| thousandths as f64 / 10.0),
            items_done: done,
            items_total: Some(total),
            bytes_done: 0,
            bytes_total: None,
            rate: rate.map(to_tenths),
            eta_s: rate.map(|rate| to_tenths(total.saturating_sub(done) as f64 / rate)),
            elapsed_s: to_tenths((run_time + waited).as_secs_f64()),
            waiting_on: vectors.waiting_on.as_deref().and_then(one_word),
        }
    }

    pub(super) fn during_outage(self, component: &str) -> Self {
        Self { rate: None, eta_s: None, waiting_on: Some(component.to_owned()), ..self }
    }

    pub(super) fn plain_line(&self) -> String {
        format!(
            "xerj-progress phase={} pct={:.1} items={}/{} bytes={}/{} rate={:.1} eta_s={:.1} \
             elapsed_s={:.1} waiting_on={}",
            self.phase,
            OrUnknown(self.pct),
            self.items_done,
            OrUnknown(self.items_total),
            self.bytes_done,
            OrUnknown(self.bytes_total),
            OrUnknown(self.rate),
            OrUnknown(self.eta_s),
            self.elapsed_s,
            OrUnknown(self.waiting_on.as_ref()),
        )
    }

    pub(super) fn json_line(&self) -> String {
        serde_json::to_string(self).expect("a sample is plain data")
    }
}

/// Displays a value, or the word `unknown` if it is absent.
struct OrUnknown<T>(Option<T>);

impl<T: Display> Display for OrUnknown<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.0 {
            Some(value) => value.fmt(formatter),
            None => formatter.write_str("unknown"),
        }
    }
}

fn to_tenths(value: f64) -> f64 {
    (value * 10.0).round() / 10.0
}

/// Replaces spaces, `=` and unprintable characters in a value from the node, because programs split
/// a line at them. Returns `None` for an empty value.
fn one_word(text: &str) -> Option<String> {
    let is_separator = |c: char| !c.is_ascii_graphic() || c == '=';
    (!text.is_empty()).then(|| text.replace(is_separator, "_"))
}

#[cfg(test)]
mod tests {
    use xerj_api::RunProgress;

    use super::*;

    fn a_quarter_done() -> ProgressSample {
        let progress = RunProgress {
            phase: "index".to_owned(),
            items_done: 30,
            items_total: Some(100),
            bytes_done: 250,
            bytes_total: Some(1000),
            waiting_on: "the\nextractor".to_owned(),
        };
        ProgressSample::from_status(&FolderStatus {
            progress: Some(progress),
            elapsed_ms: 2000,
            ..Default::default()
        })
    }

    #[test]
    fn a_plain_line_has_the_documented_fields() {
        assert_eq!(
            a_quarter_done().plain_line(),
            "xerj-progress phase=index pct=25.0 items=30/100 bytes=250/1000 rate=15.0 eta_s=6.0 \
             elapsed_s=2.0 waiting_on=the_extractor"
        );
    }

    #[test]
    fn a_missing_value_is_printed_as_unknown() {
        assert_eq!(
            ProgressSample::from_status(&FolderStatus::default()).plain_line(),
            "xerj-progress phase=starting pct=unknown items=0/unknown bytes=0/unknown \
             rate=unknown eta_s=unknown elapsed_s=0.0 waiting_on=unknown"
        );
    }

    #[test]
    fn a_json_line_has_null_for_unknown() {
        let line = a_quarter_done().during_outage("node").json_line();
        assert!(line.starts_with(r#"{"event":"xerj-progress","phase":"index","pct":25.0,"#));
        assert!(line.ends_with(r#""eta_s":null,"elapsed_s":2.0,"waiting_on":"node"}"#));
    }
}
