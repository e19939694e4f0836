//! The types that describe one link while a request is being answered.

use xerj_api::Edge;
use xerj_code::StoredMention;

use super::link_store::edge_id;

/// A stored or derived link. The evidence of a derived link is filled in only when the link is
/// returned, because that requires reading the file's text.
pub(super) struct Link {
    pub(super) edge: Edge,
    /// Where a derived link comes from. It is `None` for a link that a caller made.
    pub(super) origin: Option<LinkOrigin>,
}

/// The place in a file from which a link was derived.
pub(super) struct LinkOrigin {
    /// The position of the file's folder among the brain's folders.
    pub(super) folder: usize,
    pub(super) written: StoredMention,
    /// The source and target files as `prefix:path`, a form that other folders cannot affect.
    pub(super) ends: (String, String),
}

impl LinkOrigin {
    /// Returns the id of the link between the same two files with this type and start time.
    pub(super) fn edge_id(&self, kind: &str, valid_at: i64) -> String {
        edge_id(&self.ends.0, kind, &self.ends.1, valid_at)
    }
}

/// Whether a link is in effect at a given time.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
pub(super) enum LinkState {
    Live,
    Retired,
    NotYetValid,
}

impl LinkState {
    /// Returns the state of `edge` at `time`, in epoch milliseconds.
    pub(super) fn at_time(edge: &Edge, time: i64) -> Self {
        match edge.invalid_at {
            _ if time < edge.valid_at => Self::NotYetValid,
            Some(invalid_at) if invalid_at <= time => Self::Retired,
            _ => Self::Live,
        }
    }
}
