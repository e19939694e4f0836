//! Loads the model on first use, and lets go of it when it has long been idle.

use std::sync::Arc;
use std::time::Duration;

use anyhow::anyhow;
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep};
use xerj_proto::embedder_settings::Mode;

use crate::Model;
use crate::activity::Activity;
use crate::neural::Neural;
use crate::proxy::Proxy;

pub(crate) struct Loader {
    mode: Mode,
    idle_limit: Duration,
    activity: Activity,
    /// Held for all of a load, so that callers share one.
    state: Arc<Mutex<State>>,
}

enum State {
    Unloaded,
    Loaded { model: Arc<dyn Model>, used: Instant },
    Failed { reason: String, at: Instant },
}

impl Loader {
    pub(crate) fn new(mode: Mode, idle_limit: Duration, activity: Activity) -> Self {
        Self { mode, idle_limit, activity, state: Arc::new(Mutex::new(State::Unloaded)) }
    }

    /// A load that has begun goes on when its caller gives up.
    pub(crate) async fn model(&self) -> anyhow::Result<Arc<dyn Model>> {
        let asked = Instant::now();
        let mut state = Arc::clone(&self.state).lock_owned().await;
        match &mut *state {
            State::Loaded { model, used } => {
                *used = asked;
                return Ok(Arc::clone(model));
            }
            // Those who waited for a load share its failure; the next to ask tries again.
            State::Failed { reason, at } if *at > asked => return Err(anyhow!(reason.clone())),
            State::Failed { .. } | State::Unloaded => {}
        }
        let (mode, activity) = (self.mode.clone(), self.activity.clone());
        let unloading = unload_when_idle(Arc::clone(&self.state), self.idle_limit);
        let loading = tokio::task::spawn_blocking(move || {
            let loaded = load(&mode, &activity);
            *state = match &loaded {
                Ok(model) => {
                    tokio::spawn(unloading);
                    State::Loaded { model: Arc::clone(model), used: Instant::now() }
                }
                Err(error) => State::Failed { reason: format!("{error:#}"), at: Instant::now() },
            };
            loaded
        });
        loading.await?
    }
}

fn load(mode: &Mode, activity: &Activity) -> anyhow::Result<Arc<dyn Model>> {
    Ok(match mode {
        Mode::Neural(settings) => Arc::new(Neural::load(settings, activity)?),
        Mode::Proxy(settings) => Arc::new(Proxy::new(settings)?),
    })
}

async fn unload_when_idle(state: Arc<Mutex<State>>, idle_limit: Duration) {
    let mut remaining = idle_limit;
    loop {
        sleep(remaining).await;
        let mut state = state.lock().await;
        let State::Loaded { model, used } = &mut *state else { return };
        if Arc::strong_count(model) > 1 {
            *used = Instant::now();
        }
        remaining = idle_limit.saturating_sub(used.elapsed());
        if remaining.is_zero() {
            *state = State::Unloaded;
            return tracing::info!("unloaded the idle embedder");
        }
    }
}
