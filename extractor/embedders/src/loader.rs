//! Loads the model on first use, and unloads it after an idle timeout.

use std::sync::Arc;
use std::time::Duration;

use anyhow::anyhow;
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep};
use xerj_proto::embedder_settings::Mode;

use crate::activity::Activity;
use crate::model::Model;
use crate::neural::NeuralModel;
use crate::proxy::ProxyModel;

/// Owns the model, and shares it among concurrent requests.
pub(crate) struct ModelLoader {
    mode: Mode,
    idle_timeout: Duration,
    activity: Activity,
    /// The lock is held for the whole of a load, so concurrent callers wait for the same load.
    state: Arc<Mutex<ModelState>>,
}

enum ModelState {
    Unloaded,
    Loaded { model: Arc<dyn Model>, last_used: Instant },
    Failed { reason: String, failed_at: Instant },
}

impl ModelLoader {
    pub(crate) fn new(mode: Mode, idle_timeout: Duration, activity: Activity) -> Self {
        Self { mode, idle_timeout, activity, state: Arc::new(Mutex::new(ModelState::Unloaded)) }
    }

    /// Returns the model, loading it if necessary. A load that has started runs to completion even
    /// if the caller is cancelled.
    pub(crate) async fn model(&self) -> anyhow::Result<Arc<dyn Model>> {
        let requested_at = Instant::now();
        let mut state = Arc::clone(&self.state).lock_owned().await;
        match &mut *state {
            ModelState::Loaded { model, last_used } => {
                *last_used = requested_at;
                return Ok(Arc::clone(model));
            }
            // Callers that waited for a load share its failure. A later caller retries the load.
            ModelState::Failed { reason, failed_at } if *failed_at > requested_at => {
                return Err(anyhow!(reason.clone()));
            }
            ModelState::Failed { .. } | ModelState::Unloaded => {}
        }
        let mode = self.mode.clone();
        let activity = self.activity.clone();
        let unload_task = unload_when_idle(Arc::clone(&self.state), self.idle_timeout);
        let load_task = tokio::task::spawn_blocking(move || {
            let loaded = load(&mode, &activity);
            *state = match &loaded {
                Ok(model) => {
                    tokio::spawn(unload_task);
                    ModelState::Loaded { model: Arc::clone(model), last_used: Instant::now() }
                }
                Err(error) => {
                    ModelState::Failed { reason: format!("{error:#}"), failed_at: Instant::now() }
                }
            };
            loaded
        });
        load_task.await?
    }
}

fn load(mode: &Mode, activity: &Activity) -> anyhow::Result<Arc<dyn Model>> {
    Ok(match mode {
        Mode::Neural(settings) => Arc::new(NeuralModel::load(settings, activity)?),
        Mode::Proxy(settings) => Arc::new(ProxyModel::new(settings)?),
    })
}

/// Waits until the model has been unused for `idle_timeout`, and then unloads it.
async fn unload_when_idle(state: Arc<Mutex<ModelState>>, idle_timeout: Duration) {
    let mut remaining = idle_timeout;
    loop {
        sleep(remaining).await;
        let mut state = state.lock().await;
        let ModelState::Loaded { model, last_used } = &mut *state else { return };
        // A request that still holds the model counts as using it.
        if Arc::strong_count(model) > 1 {
            *last_used = Instant::now();
        }
        remaining = idle_timeout.saturating_sub(last_used.elapsed());
        if remaining.is_zero() {
            *state = ModelState::Unloaded;
            return tracing::info!("unloaded the idle embedder");
        }
    }
}
