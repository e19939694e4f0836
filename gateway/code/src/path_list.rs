//! Lets a `path` or `exclude` argument be one path or a list of them.
//!
//! A request declares such an argument as a `Vec<String>` with `#[serde(with = "path_list")]`. The
//! command then takes the flag several times, and a JSON body takes a string or an array.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The limits of a list. They are needed because each item may be matched against every file.
const MAX_ITEMS: usize = 1_000;
const MAX_ITEM_BYTES: usize = 4_096;

/// A borrowed argument that has any number of paths. It converts from a list and from one optional
/// string.
#[derive(Clone, Copy, Default)]
pub(crate) enum PathList<'a> {
    #[default]
    Absent,
    One(&'a str),
    Several(&'a [String]),
}

impl<'a> PathList<'a> {
    /// Returns the trimmed items that are not blank.
    pub(crate) fn items(self) -> Vec<&'a str> {
        let items = match self {
            Self::Absent => Vec::new(),
            Self::One(item) => vec![item],
            Self::Several(items) => items.iter().map(String::as_str).collect(),
        };
        items.into_iter().map(str::trim).filter(|item| !item.is_empty()).collect()
    }

    /// Joins the items, so that a reply can repeat the argument.
    pub(crate) fn joined(self) -> Option<String> {
        Some(self.items().join(",")).filter(|joined| !joined.is_empty())
    }
}

impl<'a> From<Option<&'a str>> for PathList<'a> {
    fn from(item: Option<&'a str>) -> Self {
        item.map_or(Self::Absent, Self::One)
    }
}

impl<'a> From<&'a Vec<String>> for PathList<'a> {
    fn from(items: &'a Vec<String>) -> Self {
        Self::Several(items)
    }
}

/// Writes a single item as a string, and any other number of them as an array.
pub(crate) fn serialize<S: Serializer>(items: &[String], serializer: S) -> Result<S::Ok, S::Error> {
    match items {
        [only] => only.serialize(serializer),
        _ => items.serialize(serializer),
    }
}

/// Reads a string, an array of strings, or null.
pub(crate) fn deserialize<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a string or an array of strings")]
    enum Given {
        One(String),
        Several(Vec<String>),
    }
    let items = match Option::deserialize(deserializer)? {
        None => Vec::new(),
        Some(Given::One(item)) => vec![item],
        Some(Given::Several(items)) => items,
    };
    if items.len() > MAX_ITEMS {
        return Err(Error::custom(format!("a list may have {MAX_ITEMS} items, so use a glob")));
    }
    if items.iter().any(|item| item.len() > MAX_ITEM_BYTES) {
        return Err(Error::custom(format!("a path is over {MAX_ITEM_BYTES} bytes, so shorten it")));
    }
    Ok(items)
}
