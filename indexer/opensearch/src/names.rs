//! The names of xerj's indices, aliases and documents in the cluster.
//!
//! A mapped index and a folder's `-docs` index keep their user-visible names. xerj always addresses
//! an index through an alias that contains its id, so an index is never confused with an earlier
//! one of the same name.

use std::fmt::Write;

use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

/// The index whose only document is the catalogue that all nodes share.
pub(crate) const CATALOGUE: &str = ".xerj-catalogue";
/// The prefix of the fields that hold the embeddings of texts. These fields are hidden from users.
pub(crate) const VECTOR_PREFIX: &str = "xerj_vector_";
/// The multi-field that indexes a dataset's keyword column as text.
pub const WORDS_FIELD: &str = "xerj_words";
/// An `_id` may have at most 512 bytes. The rest is reserved for a prefix letter and a number.
const MAX_ID_BYTES: usize = 480;

/// Returns the alias of a mapped index, or of a folder's `-docs` index.
pub fn alias(index_id: u64) -> String {
    format!(".xerj-{index_id}")
}

/// Returns the index id in a name that [`alias`] produced.
pub(crate) fn id_of_alias(alias: &str) -> Option<u64> {
    alias.strip_prefix(".xerj-")?.parse().ok()
}

/// Returns a pattern that matches all aliases of an index id. It cannot match another id, because
/// all ids have the same number of digits.
pub fn all_aliases(index_id: u64) -> String {
    format!(".xerj-{index_id}*")
}

/// Returns the name of a folder's files index, which the code tools read.
pub(crate) fn files_index(index_id: u64) -> String {
    format!(".xerj-files-{index_id}")
}

/// Returns the alias of a folder's files index.
pub(crate) fn files_alias(index_id: u64) -> String {
    format!(".xerj-{index_id}-files")
}

/// Returns the name of the index for the rows of one table shape. A dataset consists of one or more
/// such indices.
pub fn rows_index(index_id: u64, shape: u64) -> String {
    format!(".xerj-rows-{index_id}-{shape:016x}")
}

/// Returns the alias of the index for the rows of one table shape.
pub fn rows_alias(index_id: u64, shape: u64) -> String {
    format!(".xerj-{index_id}-rows-{shape:016x}")
}

/// Returns whether a name could collide with one of xerj's own indices or aliases.
pub(crate) fn is_reserved(name: &str) -> bool {
    name.strip_prefix(".xerj-").is_some_and(|rest| {
        rest.starts_with(|first: char| first.is_ascii_digit())
            || ["catalogue", "files-", "rows-"].iter().any(|start| rest.starts_with(start))
    })
}

/// Returns the `_id` of a file part, which is `path` for the first part and `path#N` for the
/// others. The first part gets `#0` if the path itself ends in `#` and a number.
pub(crate) fn part_id(path: &str, part: u32) -> String {
    let ends_in_number = path.rsplit_once('#').is_some_and(|(_, end)| end.parse::<u32>().is_ok());
    short_id(if part == 0 && !ends_in_number { path.to_owned() } else { format!("{path}#{part}") })
}

/// Shortens an id that is too long by replacing its end with a hash of the whole id.
pub(crate) fn short_id(id: String) -> String {
    if id.len() <= MAX_ID_BYTES {
        return id;
    }
    format!("{}~{:032x}", &id[..id.floor_char_boundary(MAX_ID_BYTES - 33)], xxh3_128(id.as_bytes()))
}

/// Returns the field that holds one embedder's vectors for a `semantic_text` field. Vectors from
/// different embedders are never mixed.
pub fn vector_field(path: &str, embedder: &str) -> String {
    format!("{VECTOR_PREFIX}{:016x}", xxh3_64(format!("{embedder}/{path}").as_bytes()))
}

/// Encodes a name as a segment of a URL path.
pub(crate) fn percent_encode(name: &str) -> String {
    name.bytes().fold(String::new(), |mut encoded, byte| {
        let _ = if byte.is_ascii_alphanumeric() || b"-_.".contains(&byte) {
            write!(encoded, "{}", char::from(byte))
        } else {
            write!(encoded, "%{byte:02X}")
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
