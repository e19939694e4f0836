//! Faults that tests ask for. Release builds have none.
//!
//! `XERJ_FAILPOINTS=crash=poison.py,hang=slow.py` lists faults, each with the end of the path that
//! sets it off.

/// Whether a test has asked for the fault `name` on `path`.
#[cfg(debug_assertions)]
pub fn is_set(name: &str, path: &str) -> bool {
    std::env::var("XERJ_FAILPOINTS").is_ok_and(|faults| {
        let mut faults = faults.split(',').filter_map(|fault| fault.split_once('='));
        faults.any(|(fault, ending)| fault == name && path.ends_with(ending))
    })
}

/// Always false.
#[cfg(not(debug_assertions))]
pub fn is_set(_name: &str, _path: &str) -> bool {
    false
}
