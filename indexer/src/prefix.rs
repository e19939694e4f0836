//! Chooses and validates a folder's prefix, with which the names of its indices start.

use xerj_proto::Folder;
use xxhash_rust::xxh3::xxh3_64;

use crate::error::{Error, Result};

/// The maximum length of a prefix. It leaves room for a dataset's name within the 255 bytes that
/// Elasticsearch allows for an index name.
const MAX_PREFIX_BYTES: usize = 128;

pub(crate) fn validate(prefix: &str) -> Result<()> {
    let is_allowed = |c: char| (c.is_alphanumeric() && !c.is_uppercase()) || "-_.".contains(c);
    let is_valid = prefix.starts_with(char::is_alphanumeric)
        && prefix.len() <= MAX_PREFIX_BYTES
        && prefix.chars().all(is_allowed);
    if is_valid {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "{prefix:?} cannot be a prefix; use up to {MAX_PREFIX_BYTES} lower-case letters, \
         digits, `-`, `_` and `.`, starting with a letter or a digit"
    )))
}

/// Returns the default prefix, `ax-<folder_name>`, with a hash of the path appended if another
/// folder has that prefix. A folder keeps the default that it was first given.
pub(crate) fn default_for(root: &str, folders: &[&Folder]) -> String {
    if let Some(known) = folders.iter().find(|known| known.root == root && known.default_prefix) {
        return known.prefix.clone();
    }
    // The name contains no `-`, so that `ax-shop-*` does not also match the folder `shop-api`.
    let name = xerj_proto::path::file_name(root).to_lowercase();
    let words: Vec<_> =
        name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let name = if words.is_empty() { "folder".to_owned() } else { words.join("_") };
    let plain = format!("ax-{}", &name[..name.floor_char_boundary(MAX_PREFIX_BYTES / 2)]);
    if folders.iter().any(|other| other.prefix == plain && other.root != root) {
        return format!("{plain}_{:06x}", xxh3_64(root.as_bytes()) >> 40);
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_folders_of_one_name_get_two_prefixes() {
        assert_eq!(default_for("/a/My Shop-2", &[]), "ax-my_shop_2");
        let first =
            Folder { prefix: "ax-shop".into(), root: "/a/shop".into(), ..Folder::default() };
        assert_eq!(default_for("/a/shop", &[&first]), "ax-shop");
        let second = default_for("/b/shop", &[&first]);
        assert!(second.starts_with("ax-shop_") && validate(&second).is_ok(), "{second}");
    }

    #[test]
    fn a_prefix_is_a_valid_index_name() {
        for bad in ["", "Shop", "_shop", "a*", "a,b", "a/b", "a b", ".hidden"] {
            assert!(validate(bad).is_err(), "{bad}");
        }
    }
}
