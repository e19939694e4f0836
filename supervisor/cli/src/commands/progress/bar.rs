//! Draws the progress bar on a terminal.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::sample::{ProgressSample, VECTORS_PHASE};
use crate::commands::output::units;

const TEMPLATE: &str = "{spinner} {bar:12.cyan/dim} {wide_msg}";
const STEPS: u64 = 1000;
const TICK: Duration = Duration::from_millis(100);

/// A progress bar that appears with the first sample, so that a command with nothing to wait for
/// draws nothing.
#[derive(Default)]
pub(super) struct Bar(Option<ProgressBar>);

impl Bar {
    pub(super) fn draw(&mut self, sample: &ProgressSample) {
        let bar = self.0.get_or_insert_with(|| {
            let style = ProgressStyle::with_template(TEMPLATE).expect("the template is constant");
            let bar =
                ProgressBar::new(STEPS).with_style(style).with_finish(ProgressFinish::AndClear);
            bar.enable_steady_tick(TICK);
            bar
        });
        bar.set_message(caption(sample));
        bar.set_position((sample.pct.unwrap_or(0.0) / 100.0 * STEPS as f64) as u64);
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        if let Some(bar) = &self.0 {
            bar.finish_and_clear();
        }
    }
}

fn caption(sample: &ProgressSample) -> String {
    let is_embedding = sample.phase == VECTORS_PHASE;
    let items = match sample.items_total {
        Some(total) if is_embedding => format!("{}/{total} vectors", sample.items_done),
        Some(total) => format!("{}/{total} files", sample.items_done),
        None => units::count(sample.items_done, "file"),
    };
    let parts = [
        sample.pct.map(|pct| format!("{:.0}%", pct.floor())),
        Some(items),
        sample.eta_s.map(|eta| format!("{} left", units::duration((eta * 1000.0) as u64))),
        sample.waiting_on.as_ref().map(|stage| format!("waiting on {}", stage.replace('_', " "))),
        (!is_embedding).then(|| units::bytes(sample.bytes_done)),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("  ")
}
