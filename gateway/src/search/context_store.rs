//! Stores search contexts, which are scrolls and points in time, until they are closed or expire.
//!
//! Each context belongs to the API key that opened it. To any other key, it appears not to exist.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::task::AbortHandle;
use xerj_proto::fault::{Fault, FaultKind};

use crate::access::AccessScope;
use crate::error::{ApiError, Result};

/// The maximum number of open contexts. Each keeps its indices' files on disk, even those that
/// merges have replaced.
const MAX_OPEN: usize = 500;
/// The limit for one non-administrator key, so that it cannot use up all contexts.
const MAX_OPEN_PER_KEY: usize = 100;
const MAX_KEEP_ALIVE: Duration = Duration::from_secs(24 * 60 * 60);

/// The open contexts of one type, by id.
pub(crate) struct ContextStore<T> {
    /// The name of the context type in error messages, such as "scroll".
    name: &'static str,
    entries: Arc<Mutex<HashMap<ContextId, Entry<T>>>>,
}

#[derive(Clone, Eq, Hash, PartialEq)]
struct ContextId {
    /// The id of the API key that opened the context.
    owner: Option<String>,
    number: u128,
}

struct Entry<T> {
    value: Arc<T>,
    keep_alive: Duration,
    /// The timer task that removes the entry. Dropping the entry cancels it.
    expiry: AbortHandle,
}

impl<T> Drop for Entry<T> {
    fn drop(&mut self) {
        self.expiry.abort();
    }
}

impl<T: Send + Sync + 'static> ContextStore<T> {
    pub(crate) fn new(name: &'static str) -> Self {
        Self { name, entries: Arc::default() }
    }

    /// Stores a context, and returns its random, unguessable id.
    pub(crate) fn insert(
        &self,
        scope: &AccessScope,
        value: T,
        keep_alive: Duration,
    ) -> Result<String> {
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(|error| ApiError::internal(error.to_string()))?;
        let number = u128::from_le_bytes(random);
        let id = ContextId { owner: scope.owner().map(String::from), number };
        let mut entries = self.entries.lock();
        let owned = entries.keys().filter(|other| other.owner == id.owner).count();
        let is_bounded = !scope.identity.grant.is_administrator();
        let exceeded_limit = match entries.len() {
            MAX_OPEN.. => Some(format!("{MAX_OPEN} are open")),
            _ if is_bounded && owned >= MAX_OPEN_PER_KEY => {
                Some(format!("this key has {owned} open"))
            }
            _ => None,
        };
        if let Some(cause) = exceeded_limit {
            let name = self.name;
            let reason = format!("{cause}, so no further {name} can be opened; close unused ones");
            return Err(Fault::new(FaultKind::OVERLOADED, reason).into());
        }
        entries.insert(id.clone(), self.entry(id, Arc::new(value), keep_alive)?);
        Ok(format!("{number:032x}"))
    }

    /// Returns a context and restarts its timer, with `keep_alive` or else with the previous value.
    pub(crate) fn renew(
        &self,
        scope: &AccessScope,
        id: &str,
        keep_alive: Option<Duration>,
    ) -> Result<Arc<T>> {
        let id = self.parse(scope, id)?;
        let mut entries = self.entries.lock();
        let Some(entry) = entries.get_mut(&id) else {
            let reason = format!(
                "this {} was closed, ran out of time, or ended with a restart; open a new one",
                self.name
            );
            return Err(ApiError::from(Fault::new(FaultKind::SEARCH_CONTEXT_MISSING, reason))
                .in_search_phase(""));
        };
        *entry =
            self.entry(id, Arc::clone(&entry.value), keep_alive.unwrap_or(entry.keep_alive))?;
        Ok(Arc::clone(&entry.value))
    }

    /// Closes a context, and returns whether it was open.
    pub(crate) fn close(&self, scope: &AccessScope, id: &str) -> Result<bool> {
        Ok(self.entries.lock().remove(&self.parse(scope, id)?).is_some())
    }

    /// Closes all of the caller's contexts, or everyone's for an administrator. Returns their
    /// number.
    pub(crate) fn close_all(&self, scope: &AccessScope) -> usize {
        let is_administrator = scope.identity.grant.is_administrator();
        let is_selected = |id: &ContextId| is_administrator || id.owner.as_deref() == scope.owner();
        self.entries.lock().extract_if(|id, _| is_selected(id)).count()
    }

    /// Creates an entry and starts its expiry timer.
    fn entry(&self, id: ContextId, value: Arc<T>, keep_alive: Duration) -> Result<Entry<T>> {
        if keep_alive > MAX_KEEP_ALIVE {
            let reason = format!(
                "a {} can be kept for at most [1d] at a time; each use renews it",
                self.name
            );
            return Err(ApiError::illegal_argument(reason));
        }
        let entries = Arc::clone(&self.entries);
        let expiry = tokio::spawn(async move {
            tokio::time::sleep(keep_alive).await;
            entries.lock().remove(&id);
        });
        Ok(Entry { value, keep_alive, expiry: expiry.abort_handle() })
    }

    fn parse(&self, scope: &AccessScope, id: &str) -> Result<ContextId> {
        let number = u128::from_str_radix(id, 16).ok().filter(|_| id.len() == 32);
        let Some(number) = number else {
            let reason = format!("this is not the id of a {}; send it as it was given", self.name);
            return Err(ApiError::illegal_argument(reason));
        };
        Ok(ContextId { owner: scope.owner().map(String::from), number })
    }
}
