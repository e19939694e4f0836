//! Parses files on every core and does nothing else: the least that indexing them could cost.
//!
//!     rg --files FOLDER | cargo run --release --workspace --example parse
//!
//! Takes one path a line. Files over 2 MB, and those that no grammar reads, are passed over.

use std::io::{
    Write, {self},
};
use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use std::{fs, thread};

use xerj_languages::{Reader, detect};

const MAX_BYTES: u64 = 2 * 1024 * 1024;
const MAX_TIME: Duration = Duration::from_secs(10);

fn main() -> io::Result<()> {
    let list = io::read_to_string(io::stdin())?;
    let paths: Vec<&str> = list.lines().collect();
    let (next, parsed) = (AtomicUsize::new(0), AtomicUsize::new(0));
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, NonZero::get) {
            scope.spawn(|| {
                let mut reader = Reader::new();
                while let Some(path) = paths.get(next.fetch_add(1, Ordering::Relaxed)) {
                    if parse(&mut reader, path).unwrap_or(false) {
                        parsed.fetch_add(1, Ordering::Relaxed);
                    }
                }
            });
        }
    });
    writeln!(io::stdout(), "parsed {} of {} files", parsed.into_inner(), paths.len())
}

/// Whether the file gave a tree.
fn parse(reader: &mut Reader, path: &str) -> io::Result<bool> {
    if fs::metadata(path)?.len() > MAX_BYTES {
        return Ok(false);
    }
    let bytes = fs::read(path)?;
    let text = String::from_utf8_lossy(&bytes);
    Ok(detect(path, &text).is_some_and(|language| reader.parse_only(language, &text, MAX_TIME)))
}
