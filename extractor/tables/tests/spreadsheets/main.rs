//! Excel and OpenDocument workbooks.

#![allow(clippy::unwrap_used)]

mod ods;
mod xls;
mod xlsx;

use xerj_input::fixtures::zip;
use xerj_input::{Input, Result};

/// Each line after its row number and with commas between cells, and then what was left out.
fn lines(bytes: &[u8]) -> Result<Vec<String>> {
    let (input, mut lines) = (Input::of_bytes("unnamed", bytes)?, Vec::new());
    let omissions = xerj_tables::detect(&input).unwrap().lines(&input, &mut |line| {
        lines.push(format!("{} {}", line.row, line.text.replace('\t', ",")));
        Ok(())
    })?;
    Ok([lines, omissions].concat())
}
