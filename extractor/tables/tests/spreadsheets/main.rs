//! Tests the readers of Excel and OpenDocument workbooks.

#![allow(clippy::unwrap_used)]

mod calamine_limits;
mod exports;
mod ods;
mod xls;
mod xlsx;

use xerj_input::fixtures::zip;
use xerj_input::{Input, Result};

/// Returns each line, prefixed with its row number and with commas between its cells, followed by
/// the reported omissions.
fn lines(bytes: &[u8]) -> Result<Vec<String>> {
    named_lines("unnamed", bytes)
}

fn named_lines(name: &str, bytes: &[u8]) -> Result<Vec<String>> {
    let input = Input::from_bytes(name, bytes)?;
    let mut lines = Vec::new();
    let omissions = xerj_tables::detect(&input).unwrap().lines(&input, &mut |line| {
        lines.push(format!("{} {}", line.row, line.text.replace('\t', ",")));
        Ok(())
    })?;
    Ok([lines, omissions].concat())
}
