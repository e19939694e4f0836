//! Recognises the files that, by convention, are stores of secrets.

use crate::path::file_name;

/// The kind of secret store that the file at `path` is, as a plural noun for messages.
///
/// The path is relative to the indexed folder. Such a file is never indexed, even if Git tracks it.
pub fn secret_store_kind(path: &str) -> Option<&'static str> {
    let name = file_name(path).to_ascii_lowercase();
    (name == ".env" || name.starts_with(".env.")).then_some("environment files")
}
