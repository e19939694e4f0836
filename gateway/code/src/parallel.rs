//! Spreads a request's work over rayon's threads without letting it hold up other requests.

use parking_lot::Mutex;
use rayon::prelude::*;
use xerj_proto::fault::{CancellationToken, Fault, check_cancelled};

use crate::Result;

/// The lock that the one request using rayon's pool holds. rayon finishes its current work before
/// it takes more, so a quick request that queued there would wait for a slow one.
static POOL: Mutex<()> = Mutex::new(());

/// Applies `work` to each item in parallel, and returns the results in order. It stops at the first
/// error, or when the request is cancelled.
///
/// While another request is using the pool, the calling thread does the work itself.
pub(crate) fn try_map<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    try_map_with(items, work)
}

/// Works like [`try_map`], with any type of error.
pub(crate) fn try_map_with<T: Send, R: Send, E: Send + From<Fault>>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> Result<R, E> + Sync,
) -> Result<Vec<R>, E> {
    let checked_work = |item| {
        check_cancelled()?;
        work(item)
    };
    let is_nested = rayon::current_thread_index().is_some();
    let mut items = items.into_iter().peekable();
    let mut results = Vec::new();
    while let Some(item) = items.next() {
        let has_more = items.peek().is_some();
        let permit = if has_more { POOL.try_lock() } else { None };
        if has_more && (is_nested || permit.is_some()) {
            let token = CancellationToken::current();
            let rest: Vec<T> = [item].into_iter().chain(items).collect();
            let mapped = rest.into_par_iter().map(|item| token.run(|| checked_work(item)));
            results.extend(mapped.collect::<Result<Vec<R>, E>>()?);
            break;
        }
        results.push(checked_work(item)?);
    }
    Ok(results)
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use xerj_proto::fault::CancelOnDrop;

    use super::*;

    #[test]
    fn every_thread_stops_when_the_client_leaves() {
        let cancel_guard = Mutex::new(Some(CancelOnDrop::default()));
        let started = AtomicUsize::new(0);
        let disconnect = |_| {
            cancel_guard.lock().take();
            started.fetch_add(1, Ordering::Relaxed);
            Ok(())
        };
        let work = cancel_guard.lock().as_ref().unwrap().wrap(|| try_map(0..10_000, disconnect));
        assert!(work().is_err());
        assert!(started.load(Ordering::Relaxed) <= rayon::current_num_threads());
    }

    #[test]
    fn a_request_does_not_wait_for_the_pool() {
        let _other_request = POOL.lock();
        let results = try_map(0..3, |number| Ok((number, rayon::current_thread_index())));
        assert_eq!(results.unwrap(), [(0, None), (1, None), (2, None)]);
    }
}
