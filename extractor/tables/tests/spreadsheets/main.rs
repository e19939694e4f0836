//! Excel and OpenDocument workbooks.

#![allow(clippy::unwrap_used)]

mod ods;
mod xls;
mod xlsx;

use std::io::{Cursor, Write};

use xerj_input::{Input, Result};

fn zip<T: AsRef<[u8]> + ?Sized>(parts: &[(&str, &T)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in parts {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(content.as_ref()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// Each line after its row number and with commas between cells, and then what was left out.
fn lines(bytes: &[u8]) -> Result<Vec<String>> {
    let (input, mut lines) = (Input::of_bytes("unnamed", bytes)?, Vec::new());
    let omissions = xerj_tables::detect(&input).unwrap().lines(&input, &mut |line| {
        lines.push(format!("{} {}", line.row, line.text.replace('\t', ",")));
        Ok(())
    })?;
    Ok([lines, omissions].concat())
}
