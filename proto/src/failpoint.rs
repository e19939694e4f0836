//! Fault injection for tests. It is compiled out of release builds.
//!
//! `XERJ_FAILPOINTS=crash=poison.py,hang=slow.py` lists failpoints, each with the path suffix that
//! triggers it.

/// Returns whether the failpoint `name` is enabled for `path`.
#[cfg(debug_assertions)]
pub fn is_set(name: &str, path: &str) -> bool {
    std::env::var("XERJ_FAILPOINTS").is_ok_and(|failpoints| {
        let mut failpoints =
            failpoints.split(',').filter_map(|failpoint| failpoint.split_once('='));
        failpoints.any(|(failpoint, suffix)| failpoint == name && path.ends_with(suffix))
    })
}

/// Returns false, because release builds have no failpoints.
#[cfg(not(debug_assertions))]
pub fn is_set(_name: &str, _path: &str) -> bool {
    false
}
