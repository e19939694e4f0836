//! Runs the target that `XERJ_FUZZ` names under libFuzzer. `tests/fuzz/run` starts this binary.
#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use xerj_fuzz::{TARGETS, Target};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = std::env::var("XERJ_FUZZ").unwrap_or_default();
    TARGETS.iter().find(|target| target.name == name).expect("XERJ_FUZZ names a target")
});

fuzz_target!(|input: &[u8]| {
    (TARGET.check)(input);
});

fuzz_mutator!(|buffer: &mut [u8], length: usize, max_length: usize, seed: u32| {
    if seed.is_multiple_of(2) {
        return fuzzer_mutate(buffer, length, max_length);
    }
    let changed = TARGET.mutate(&buffer[..length], &mut fastrand::Rng::with_seed(seed.into()));
    let length = changed.len().min(max_length);
    buffer[..length].copy_from_slice(&changed[..length]);
    length
});
