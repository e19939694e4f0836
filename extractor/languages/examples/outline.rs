//! Prints the definitions in source files. With `--uses` it prints their uses instead, and with
//! `--tree` their syntax trees.
//!
//!     cargo run -p xerj-languages --example outline -- [--tree | --uses] FILE...
//!
//! The tab-separated columns are the path, line, kind, name, container and range of lines.

use std::io::{self, BufWriter, Write};
use std::time::Duration;
use std::{env, fs};

use xerj_languages::{OutlineReader, ReadLimits, Symbol, detect, detect_in_document};

fn main() -> io::Result<()> {
    let (flags, paths): (Vec<_>, Vec<_>) =
        env::args().skip(1).partition(|word| word.starts_with("--"));
    let limits = ReadLimits { max_symbols: usize::MAX, timeout: Duration::from_secs(60) };
    let mut reader = OutlineReader::new();
    let mut out = BufWriter::new(io::stdout().lock());
    for path in paths {
        let bytes =
            fs::read(&path).map_err(|error| io::Error::other(format!("{path}: {error}")))?;
        let text = String::from_utf8_lossy(&bytes);
        let Some(language) = detect(&path, &text).or_else(|| detect_in_document(&path, &text))
        else {
            eprintln!("{path}: the language is not recognised");
            continue;
        };
        if flags.iter().any(|flag| flag == "--tree") {
            writeln!(out, "{path}: {language:?}\n{}", reader.describe_tree(language, &text))?;
            continue;
        }
        let outline = reader.read_file(language, &path, &text, limits);
        if flags.iter().any(|flag| flag == "--uses") {
            write!(out, "{path}\n{}", outline.uses)?;
            continue;
        }
        for Symbol { name, kind, line, start_line, end_line, container, .. } in outline.symbols {
            let kind = kind.as_str();
            writeln!(out, "{path}\t{line}\t{kind}\t{name}\t{container}\t{start_line}-{end_line}")?;
        }
        for lines in outline.unparsed_lines {
            eprintln!("{path}: lines {}-{} are not parsed", lines.start(), lines.end());
        }
        if let Some(incomplete_reason) = outline.incomplete_reason {
            eprintln!("{path}: {incomplete_reason:?}");
        }
    }
    out.flush()
}
