//! The target that `XERJ_FUZZ` names, under libFuzzer. `tests/fuzz/run` starts it.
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

fuzz_mutator!(|room: &mut [u8], length: usize, most: usize, seed: u32| {
    if seed.is_multiple_of(2) {
        return fuzzer_mutate(room, length, most);
    }
    let changed = TARGET.mutate(&room[..length], &mut fastrand::Rng::with_seed(seed.into()));
    let length = changed.len().min(most);
    room[..length].copy_from_slice(&changed[..length]);
    length
});
