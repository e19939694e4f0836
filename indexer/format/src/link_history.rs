//! The stored dates of a file's links and imports.

use prost::Message;

/// The dates of a record's [mentions](crate::links::Mention), in epoch milliseconds.
#[derive(Clone, PartialEq, Message)]
pub struct LinkHistory {
    /// The time when the file was first indexed.
    #[prost(uint64, tag = "1")]
    pub(crate) since: u64,
    /// In a file's record, the dates of the mentions that were added later. In a retired record,
    /// the dates of all mentions that ended.
    #[prost(message, repeated, tag = "2")]
    pub(crate) dated: Vec<MentionDate>,
    /// In a retired record, the time when its mentions ended.
    #[prost(uint64, optional, tag = "3")]
    pub retired_at: Option<u64>,
    /// Whether the mentions ended because the file was removed.
    #[prost(bool, tag = "4")]
    pub is_removed: bool,
}

/// The time when the mention with this key first appeared.
#[derive(Clone, PartialEq, Message)]
pub(crate) struct MentionDate {
    #[prost(fixed64, tag = "1")]
    pub(crate) key: u64,
    #[prost(uint64, tag = "2")]
    pub(crate) since: u64,
    // Tag 3 must stay unused: the retired records of format 2 may hold a quote there.
}

impl LinkHistory {
    pub(crate) fn starting_at(now: u64) -> Self {
        Self { since: now, ..Self::default() }
    }

    /// Returns the key of each link and import that ended, if this is a retired record's history.
    pub(crate) fn mention_keys(&self) -> impl Iterator<Item = u64> {
        self.dated.iter().map(|dated| dated.key)
    }
}
