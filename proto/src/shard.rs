//! Splits a folder into shards, so that several machines can index it.
//!
//! A path's shard depends only on the path. The shards of one count therefore cover each file
//! exactly once, and a file is stored under the same name whichever shard indexes it.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use xxhash_rust::xxh3::xxh3_64;

use crate::{Folder, RunState, Shard, Share};

/// The number of shards is limited because each has an entry in the catalogue that all nodes read.
const MAX_SHARDS: u32 = 1024;

/// Returns the 32-bit hash that assigns a path to a shard. A backend stores it in the `spot` field,
/// so it is part of the stored format.
pub fn shard_hash(path: &str) -> u64 {
    xxh3_64(path.as_bytes()) >> 32
}

impl Shard {
    /// Returns whether a path belongs to this shard.
    pub fn contains(self, path: &str) -> bool {
        self.hash_range().contains(&shard_hash(path))
    }

    /// Returns the range of [`shard_hash`] values that belong to this shard.
    pub fn hash_range(self) -> Range<u64> {
        let boundary = |number: u32| (u64::from(number) << 32) / u64::from(self.count.max(1));
        boundary(self.number.saturating_sub(1))..boundary(self.number)
    }
}

impl FromStr for Shard {
    type Err = String;

    /// Parses `I/N`. Shard `0/N` is the same as `N/N`, so that machines may count from 0 or from 1.
    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text
            .split_once('/')
            .map(|(number, count)| (number.trim().parse(), count.trim().parse()));
        match numbers {
            Some((Ok(number), Ok(count @ 1..=MAX_SHARDS))) if number <= count => {
                Ok(Self { number: if number == 0 { count } else { number }, count })
            }
            _ => Err(format!(
                "`{text}` is not a shard; give I/N, such as 1/4, with I up to N and N up to \
                 {MAX_SHARDS}"
            )),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.number, self.count)
    }
}

impl Folder {
    /// Returns the shard that this node indexes, or `None` if it indexes the whole tree.
    pub fn shard(&self) -> Option<Shard> {
        self.options.as_ref()?.shard
    }

    /// Returns whether a path is in the part of the tree that this node indexes.
    pub fn has_in_shard(&self, path: &str) -> bool {
        self.shard().is_none_or(|shard| shard.contains(path))
    }

    /// Returns whether a client reads the folder's files and pushes them to the node.
    pub fn is_pushed(&self) -> bool {
        self.options.as_ref().is_some_and(|options| options.pushed)
    }

    /// Returns whether this node reads the folder's files from its own disk.
    pub fn is_on_own_disk(&self) -> bool {
        !self.is_elsewhere && !self.is_pushed()
    }

    /// Records the latest run of a shard, and returns the shares that it replaces. Those are the
    /// share of the same shard and all shares with a different shard count. The files of the latter
    /// stay indexed until the new shards take them over.
    pub fn set_share(&mut self, share: Share) -> Vec<Share> {
        let count = |share: &Share| share.shard.map(|shard| shard.count);
        let overlaps =
            |other: &mut Share| count(other) != count(&share) || other.shard == share.shard;
        let replaced = self.shares.extract_if(.., overlaps).collect();
        self.shares.push(share);
        self.shares.sort_by_key(|share| share.shard.map(|shard| shard.number));
        replaced
    }

    /// Returns the number of shards, or `None` if the folder is not sharded.
    pub fn shard_count(&self) -> Option<u32> {
        Some(self.shares.first()?.shard?.count)
    }

    /// Returns the shards whose latest run is missing or incomplete.
    pub fn unfinished_shards(&self) -> Vec<Shard> {
        let count = self.shard_count().unwrap_or(0);
        let is_complete = |shard: &Shard| {
            self.shares
                .iter()
                .any(|share| share.shard == Some(*shard) && share.state() == RunState::Completed)
        };
        (1..=count)
            .map(|number| Shard { number, count })
            .filter(|shard| !is_complete(shard))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_of_any_count_cover_each_hash_once() {
        for count in [1, 2, 3, 7, MAX_SHARDS] {
            let end = (1..=count).fold(0, |next, number| {
                let hashes = Shard { number, count }.hash_range();
                assert_eq!(hashes.start, next);
                hashes.end
            });
            assert_eq!(end, 1 << 32);
        }
    }

    #[test]
    fn counting_may_start_from_zero() {
        assert_eq!("0/3".parse(), Ok(Shard { number: 3, count: 3 }));
        for wrong in ["4/3", "1/0", "1", "-1/2", "a/b", "1/2000"] {
            assert!(wrong.parse::<Shard>().is_err(), "{wrong}");
        }
    }
}
