//! Scrolls and points in time, each kept under an id until it is left alone for too long.
//!
//! Each belongs to the key that opened it. To any other it is not there.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::task::AbortHandle;
use xerj_proto::fault::{Fault, Kind};

use crate::access::Scope;
use crate::error::{ApiError, Result};

/// Each keeps the files of its indices on the disk, also those that merges have replaced.
const MAX_OPEN: usize = 500;
/// So that one key cannot keep the others from opening any.
const MAX_OPEN_FOR_A_KEY: usize = 100;
const MAX_KEEP_ALIVE: Duration = Duration::from_secs(24 * 60 * 60);

pub(crate) struct Kept<T> {
    /// What they are, for errors.
    name: &'static str,
    entries: Arc<Mutex<HashMap<Id, Entry<T>>>>,
}

#[derive(Clone, Eq, Hash, PartialEq)]
struct Id {
    owner: Option<String>,
    number: u128,
}

struct Entry<T> {
    value: Arc<T>,
    keep_alive: Duration,
    expiry: AbortHandle,
}

impl<T> Drop for Entry<T> {
    fn drop(&mut self) {
        self.expiry.abort();
    }
}

impl<T: Send + Sync + 'static> Kept<T> {
    pub(crate) fn new(name: &'static str) -> Self {
        Self { name, entries: Arc::default() }
    }

    /// Returns its id, which cannot be guessed.
    pub(crate) fn keep(&self, scope: &Scope, value: T, keep_alive: Duration) -> Result<String> {
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(|error| ApiError::internal(error.to_string()))?;
        let number = u128::from_le_bytes(random);
        let id = Id { owner: scope.owner().map(String::from), number };
        let mut entries = self.entries.lock();
        let own = entries.keys().filter(|other| other.owner == id.owner).count();
        let is_bounded = !scope.identity.grant.is_administrator();
        let full = match entries.len() {
            MAX_OPEN.. => Some(format!("{MAX_OPEN} are open")),
            _ if is_bounded && own >= MAX_OPEN_FOR_A_KEY => {
                Some(format!("this key has {own} open"))
            }
            _ => None,
        };
        if let Some(full) = full {
            let name = self.name;
            let reason = format!("{full}, and no further {name} can be; close those that are done");
            return Err(Fault::new(Kind::OVERLOADED, reason).into());
        }
        entries.insert(id.clone(), self.entry(id, Arc::new(value), keep_alive)?);
        Ok(format!("{number:032x}"))
    }

    /// Its time starts anew: with `keep_alive`, or with the last that was given.
    pub(crate) fn renew(
        &self,
        scope: &Scope,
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
            return Err(ApiError::from(Fault::new(Kind::SEARCH_CONTEXT_MISSING, reason))
                .in_search_phase(""));
        };
        *entry =
            self.entry(id, Arc::clone(&entry.value), keep_alive.unwrap_or(entry.keep_alive))?;
        Ok(Arc::clone(&entry.value))
    }

    /// Returns whether it was open.
    pub(crate) fn close(&self, scope: &Scope, id: &str) -> Result<bool> {
        Ok(self.entries.lock().remove(&self.parse(scope, id)?).is_some())
    }

    /// Returns how many were open. An administrator closes everyone's.
    pub(crate) fn close_all(&self, scope: &Scope) -> usize {
        let is_administrator = scope.identity.grant.is_administrator();
        let is_meant = |id: &Id| is_administrator || id.owner.as_deref() == scope.owner();
        self.entries.lock().extract_if(|id, _| is_meant(id)).count()
    }

    fn entry(&self, id: Id, value: Arc<T>, keep_alive: Duration) -> Result<Entry<T>> {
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

    fn parse(&self, scope: &Scope, id: &str) -> Result<Id> {
        let number = u128::from_str_radix(id, 16).ok().filter(|_| id.len() == 32);
        number.map(|number| Id { owner: scope.owner().map(String::from), number }).ok_or_else(
            || {
                let reason =
                    format!("this is not the id of a {}; send it as it was given", self.name);
                ApiError::illegal_argument(reason)
            },
        )
    }
}
