//! Which prefix a folder gets.

use xerj_proto::Folder;
use xxhash_rust::xxh3::xxh3_64;

use crate::error::{Error, Result};

/// Leaves room for a dataset's name within Elasticsearch's 255 bytes.
const MAX_BYTES: usize = 128;

pub(crate) fn validate(prefix: &str) -> Result<()> {
    let is_allowed = |c: char| (c.is_alphanumeric() && !c.is_uppercase()) || "-_.".contains(c);
    let is_valid = prefix.starts_with(char::is_alphanumeric)
        && prefix.len() <= MAX_BYTES
        && prefix.chars().all(is_allowed);
    if is_valid {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "{prefix:?} cannot be a prefix; use up to {MAX_BYTES} lower-case letters, digits, `-`, `_` \
         and `.`, starting with a letter or a digit"
    )))
}

/// `ax-<folder_name>`, with a hash of the path if another folder has that. A folder keeps the one
/// that it was given first.
pub(crate) fn default_for(root: &str, folders: &[&Folder]) -> String {
    if let Some(known) = folders.iter().find(|known| known.root == root && known.default_prefix) {
        return known.prefix.clone();
    }
    // No `-` inside the name, so that `ax-shop-*` does not also match the folder `shop-api`.
    let name = xerj_proto::path::file_name(root).to_lowercase();
    let words: Vec<_> =
        name.split(|c: char| !c.is_alphanumeric()).filter(|w| !w.is_empty()).collect();
    let name = if words.is_empty() { "folder".to_owned() } else { words.join("_") };
    let plain = format!("ax-{}", &name[..name.floor_char_boundary(MAX_BYTES / 2)]);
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
