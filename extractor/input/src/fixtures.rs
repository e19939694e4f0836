//! Builds sample files for the tests of this crate and of the crates that read packages.

use std::io::{Cursor, Write};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

/// Builds an OLE compound file from the paths and contents of its streams.
#[allow(clippy::unwrap_used)]
pub fn compound_file<P: AsRef<str>, T: AsRef<[u8]>>(streams: &[(P, T)]) -> Vec<u8> {
    let bytes = Cursor::new(Vec::new());
    let mut file = cfb::CompoundFile::create_with_version(cfb::Version::V3, bytes).unwrap();
    for (path, content) in streams {
        if let Some((storage, _)) = path.as_ref().rsplit_once('/') {
            file.create_storage_all(storage).unwrap();
        }
        let mut stream = file.create_stream(path.as_ref()).unwrap();
        stream.write_all(content.as_ref()).unwrap();
        stream.flush().unwrap();
    }
    file.into_inner().into_inner()
}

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
