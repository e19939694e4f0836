//! Parses files on every core and discards the trees. This measures the lower bound for indexing.
//!
//!     rg --files FOLDER | cargo run --release --workspace --example parse
//!
//! Reads one path per line from stdin. Files over 2 MB and files with no grammar are skipped.

use std::io::{self, Write};
use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use std::{fs, thread};

use xerj_languages::{OutlineReader, detect};

const MAX_FILE_BYTES: u64 = 2 * 1024 * 1024;
const TIMEOUT: Duration = Duration::from_secs(10);

fn main() -> io::Result<()> {
    let list = io::read_to_string(io::stdin())?;
    let paths: Vec<&str> = list.lines().collect();
    let next_index = AtomicUsize::new(0);
    let parsed = AtomicUsize::new(0);
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, NonZero::get) {
            scope.spawn(|| {
                let mut reader = OutlineReader::new();
                while let Some(path) = paths.get(next_index.fetch_add(1, Ordering::Relaxed)) {
                    if parse(&mut reader, path).unwrap_or(false) {
                        parsed.fetch_add(1, Ordering::Relaxed);
                    }
                }
            });
        }
    });
    writeln!(io::stdout(), "parsed {} of {} files", parsed.into_inner(), paths.len())
}

/// Parses one file, and returns whether that produced a tree.
fn parse(reader: &mut OutlineReader, path: &str) -> io::Result<bool> {
    if fs::metadata(path)?.len() > MAX_FILE_BYTES {
        return Ok(false);
    }
    let bytes = fs::read(path)?;
    let text = String::from_utf8_lossy(&bytes);
    Ok(detect(path, &text).is_some_and(|language| reader.parse_only(language, &text, TIMEOUT)))
}
