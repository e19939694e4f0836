//! Builds sample files for the tests of this crate and of the crates that read packages.

use std::io::{Cursor, Write};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

/// Builds a ZIP file from names and contents. The function is generic, so it is compiled only into
/// the tests that call it.
#[allow(clippy::unwrap_used)]
pub fn zip<T: AsRef<[u8]> + ?Sized>(parts: &[(&str, &T)]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in parts {
        archive.start_file(*name, SimpleFileOptions::default()).unwrap();
        archive.write_all(content.as_ref()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}
