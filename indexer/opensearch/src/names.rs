//! What indices and documents are called in the cluster.
//!
//! A mapped index and a folder's `-docs` have their own names there. Each index is reached by an
//! alias that holds its id, so a name that is used again is never taken for its predecessor.

use std::fmt::Write;

use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

/// The index whose one document is the catalogue that all nodes share.
pub const CATALOGUE: &str = ".xerj-catalogue";
/// What the fields start with that hold the vectors of texts. They are never shown.
pub const VECTOR_PREFIX: &str = "xerj_vector_";
/// The multi-field in which a dataset's keyword column has its words.
pub const WORDS_FIELD: &str = "xerj_words";
/// An `_id` has at most 512 bytes, and some get a letter and a number added.
const MAX_ID_BYTES: usize = 480;

/// The alias of a mapped index, or of a folder's `-docs`.
pub fn alias(index_id: u64) -> String {
    format!(".xerj-{index_id}")
}

/// The inverse of [`alias`].
pub fn id_of_alias(alias: &str) -> Option<u64> {
    alias.strip_prefix(".xerj-")?.parse().ok()
}

/// The pattern of all the aliases with this id. Ids have one length.
pub fn all_aliases(index_id: u64) -> String {
    format!(".xerj-{index_id}*")
}

/// The index that the code tools read.
pub fn files_index(index_id: u64) -> String {
    format!(".xerj-files-{index_id}")
}

/// Its alias.
pub fn files_alias(index_id: u64) -> String {
    format!(".xerj-{index_id}-files")
}

/// The index of the rows of one shape. A dataset is some of these.
pub fn rows_index(index_id: u64, shape: u64) -> String {
    format!(".xerj-rows-{index_id}-{shape:016x}")
}

/// Its alias.
pub fn rows_alias(index_id: u64, shape: u64) -> String {
    format!(".xerj-{index_id}-rows-{shape:016x}")
}

/// Whether a user's index of this name could be taken for one of these.
pub fn is_reserved(name: &str) -> bool {
    name.strip_prefix(".xerj-").is_some_and(|rest| {
        rest.starts_with(|first: char| first.is_ascii_digit())
            || ["catalogue", "files-", "rows-"].iter().any(|start| rest.starts_with(start))
    })
}

/// The `_id` of a file's part. A path that ends as a later part's id does has `#0` added.
pub fn part_id(path: &str, part: u32) -> String {
    let ends_in_number = path.rsplit_once('#').is_some_and(|(_, end)| end.parse::<u32>().is_ok());
    short_id(if part == 0 && !ends_in_number { path.to_owned() } else { format!("{path}#{part}") })
}

/// An id that is too long ends in a hash of the whole.
pub fn short_id(id: String) -> String {
    if id.len() <= MAX_ID_BYTES {
        return id;
    }
    format!("{}~{:032x}", &id[..id.floor_char_boundary(MAX_ID_BYTES - 33)], xxh3_128(id.as_bytes()))
}

/// Where one embedder's vectors of a `semantic_text` are, so that no two are ever mixed.
pub fn vector_field(path: &str, embedder: &str) -> String {
    format!("{VECTOR_PREFIX}{:016x}", xxh3_64(format!("{embedder}/{path}").as_bytes()))
}

/// A name as a segment of a URL's path.
pub fn in_url(name: &str) -> String {
    name.bytes().fold(String::new(), |mut encoded, byte| {
        let _ = match byte.is_ascii_alphanumeric() || b"-_.".contains(&byte) {
            true => write!(encoded, "{}", char::from(byte)),
            false => write!(encoded, "%{byte:02X}"),
        };
        encoded
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_parts_share_an_id() {
        assert_ne!(part_id("log", 1), part_id("log#1", 0));
        let long = "é".repeat(400);
        assert_ne!(part_id(&long, 0), part_id(&long, 1));
        assert!(part_id(&long, 1).len() <= MAX_ID_BYTES);
    }
}
