//! What callers have said of derived links.
//!
//! A derived link's id follows from when it was first indexed, which differs after `--fresh` and on
//! another node. So an amendment holds for each link of its type between its two files.

use std::collections::HashMap;

use super::brain::Link;
use super::stored::{Held, ID_START_BYTES, Stored};
use crate::error::Result;

/// By the start of their ids, which stands for the file that the link leaves.
#[derive(Default)]
pub(super) struct Amendments(HashMap<String, Vec<Held>>);

impl Amendments {
    /// Blocks.
    pub(super) fn read(stored: &Stored) -> Result<Self> {
        let mut by_start = HashMap::<_, Vec<_>>::new();
        for held in stored.with("derived", "true")? {
            by_start.entry(start(&held.id).to_owned()).or_default().push(held);
        }
        Ok(Self(by_start))
    }

    pub(super) fn apply(&self, Link { edge, origin }: &mut Link) {
        let (Some(origin), Some(of_file)) = (origin, self.0.get(start(&edge.edge_id))) else {
            return;
        };
        // By id, since the names in an amendment may be another folder's by now.
        let is_meant = |held: &&Held| held.id == origin.edge_id(&edge.kind, held.link.valid_at);
        let mut meant: Vec<_> = of_file.iter().filter(is_meant).collect();
        // The link's own has the last word.
        meant.sort_by_key(|held| (held.id == edge.edge_id, held.link.valid_at));
        for held in meant {
            held.link.amend(edge);
        }
    }
}

fn start(edge_id: &str) -> &str {
    edge_id.get(..ID_START_BYTES).unwrap_or_default()
}
