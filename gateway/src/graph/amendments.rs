//! Applies callers' changes to derived links, which are the links that files themselves contain.
//!
//! A derived link's id depends on when the link was first indexed, and so differs after `--fresh`
//! and on another node. An amendment therefore applies to every link of the same type between the
//! same two files.

use std::collections::HashMap;

use super::link::Link;
use super::link_store::{ID_PREFIX_BYTES, LinkDocument, LinkStore};
use crate::error::Result;

/// The amendments of one brain, grouped by the prefix of their ids, which identifies the file that
/// the link starts from.
#[derive(Default)]
pub(super) struct Amendments(HashMap<String, Vec<LinkDocument>>);

impl Amendments {
    /// Loads all amendments from a links index. This call blocks.
    pub(super) fn read(store: &LinkStore) -> Result<Self> {
        let mut by_prefix = HashMap::<_, Vec<_>>::new();
        for amendment in store.with_term("derived", "true")? {
            by_prefix.entry(prefix_of(&amendment.id).to_owned()).or_default().push(amendment);
        }
        Ok(Self(by_prefix))
    }

    /// Applies the matching amendments to a derived link. Other links are left unchanged.
    pub(super) fn apply(&self, Link { edge, origin }: &mut Link) {
        let (Some(origin), Some(candidates)) = (origin, self.0.get(prefix_of(&edge.edge_id)))
        else {
            return;
        };
        // Amendments are matched by id, because the node names stored in one may have passed to
        // another folder's files since.
        let applies = |amendment: &&LinkDocument| {
            amendment.id == origin.edge_id(&edge.kind, amendment.link.valid_at)
        };
        let mut applicable: Vec<_> = candidates.iter().filter(applies).collect();
        // The amendment with the link's own id is applied last, so that it takes precedence.
        applicable.sort_by_key(|amendment| (amendment.id == edge.edge_id, amendment.link.valid_at));
        for amendment in applicable {
            amendment.link.amend(edge);
        }
    }
}

fn prefix_of(edge_id: &str) -> &str {
    edge_id.get(..ID_PREFIX_BYTES).unwrap_or_default()
}
