//! How one tree is split between machines.
//!
//! A path's place depends on the path alone, so shards of one count cover each file once, and a
//! file is stored under the same name whichever shard brings it.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use xxhash_rust::xxh3::xxh3_64;

use crate::{Folder, RunState, Shard, Share};

/// Each has an entry in a catalogue that all nodes read.
const MAX_COUNT: u32 = 1024;

/// Where a path lies among the shards' ranges. A backend stores it, so it is part of the format.
pub fn spot_of(path: &str) -> u64 {
    xxh3_64(path.as_bytes()) >> 32
}

impl Shard {
    /// Whether a path is one of its files.
    pub fn has(self, path: &str) -> bool {
        self.spots().contains(&spot_of(path))
    }

    /// The [spots](spot_of) of its files.
    pub fn spots(self) -> Range<u64> {
        let border = |number: u32| (u64::from(number) << 32) / u64::from(self.count.max(1));
        border(self.number.saturating_sub(1))..border(self.number)
    }
}

impl FromStr for Shard {
    type Err = String;

    /// `0/N` is `N/N`, so that machines may count from 0 or from 1.
    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').map(|(i, n)| (i.trim().parse(), n.trim().parse()));
        match numbers {
            Some((Ok(number), Ok(count @ 1..=MAX_COUNT))) if number <= count => {
                Ok(Self { number: if number == 0 { count } else { number }, count })
            }
            _ => Err(format!(
                "`{text}` is no shard; give I/N, such as 1/4, with I up to N and N up to {MAX_COUNT}"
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
    /// The part of the tree that this node indexes; `None` for all.
    pub fn shard(&self) -> Option<Shard> {
        self.options.as_ref()?.shard
    }

    /// Whether a path is in that part.
    pub fn has_in_shard(&self, path: &str) -> bool {
        self.shard().is_none_or(|shard| shard.has(path))
    }

    /// Whether a client reads its files for the node.
    pub fn is_pushed(&self) -> bool {
        self.options.as_ref().is_some_and(|options| options.pushed)
    }

    /// Whether this node reads its files from its own disk.
    pub fn is_on_own_disk(&self) -> bool {
        !self.is_elsewhere && !self.is_pushed()
    }

    /// Returns the shares that it replaces: that of its shard, and those of another count, whose
    /// files stay until the new shards take them over.
    pub fn set_share(&mut self, share: Share) -> Vec<Share> {
        let count = |share: &Share| share.shard.map(|shard| shard.count);
        let overlaps = |it: &mut Share| count(it) != count(&share) || it.shard == share.shard;
        let replaced = self.shares.extract_if(.., overlaps).collect();
        self.shares.push(share);
        self.shares.sort_by_key(|share| share.shard.map(|shard| shard.number));
        replaced
    }

    /// Into how many shards it is split, if it is.
    pub fn shard_count(&self) -> Option<u32> {
        Some(self.shares.first()?.shard?.count)
    }

    /// Those of them whose latest run is missing or incomplete.
    pub fn unfinished_shards(&self) -> Vec<Shard> {
        let count = self.shard_count().unwrap_or(0);
        let is_complete = |shard: &Shard| {
            self.shares
                .iter()
                .any(|it| it.shard == Some(*shard) && it.state() == RunState::Completed)
        };
        (1..=count).map(|number| Shard { number, count }).filter(|it| !is_complete(it)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_of_any_count_cover_each_spot_once() {
        for count in [1, 2, 3, 7, MAX_COUNT] {
            let end = (1..=count).fold(0, |next, number| {
                let spots = Shard { number, count }.spots();
                assert_eq!(spots.start, next);
                spots.end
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
