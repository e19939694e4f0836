//! Compares a walk with the indexer's manifest. Both come in walk order, so neither is held whole.

use std::collections::VecDeque;
use std::path::Path;

use tokio::runtime::Handle;
use tonic::Streaming;
use xerj_proto::path::{is_within, walk_order};
use xerj_proto::{Folder, ManifestEntry, ManifestPage, ManifestRequest};

use crate::Walker;
use crate::pass::Stop;
use crate::scopes::Scopes;
use crate::site::Site;
use crate::walk::{Found, walk};

/// How the disk differs from the index at one path.
pub(crate) enum Difference<'a> {
    /// A folder that is about to be listed.
    Folder,
    Unchanged,
    Changed(Change),
    /// See [`Found::DependsOn`].
    DependsOn(&'a Path),
    /// In the index, and no longer on disk or no longer let in.
    Missing,
    Unreadable {
        reason: String,
    },
    LeftOut {
        rule: &'a str,
    },
}

/// A file that is new, or differs from the index.
#[derive(Clone, Copy)]
pub(crate) struct Change {
    pub(crate) size: u64,
    pub(crate) stat: u64,
    /// The index holds another version of it.
    pub(crate) known: bool,
}

/// Blocks. A folder without an index is compared with nothing.
pub(crate) fn diff(
    site: &Site,
    scopes: &Scopes,
    visit: &mut dyn FnMut(&str, Difference<'_>) -> Result<(), Stop>,
) -> Result<(), Stop> {
    let Site { walker, folder, git, .. } = site;
    let mut manifest = Manifest::request(walker, folder, scopes)?;
    let other_shards =
        folder.shard().map(|shard| format!("files of other shards (--shard {shard})"));
    let other_shards = other_shards.unwrap_or_default();
    walk(folder, git, scopes, &mut |path, found| {
        if let Found::DependsOn(file) = found {
            return visit(path, Difference::DependsOn(file));
        }
        while let Some(missing) = manifest.next_if(|known| walk_order(known, path).is_lt())? {
            visit(&missing.path, Difference::Missing)?;
        }
        let difference = match found {
            Found::Folder | Found::DependsOn(_) => Difference::Folder,
            Found::LeftOut(exclusion) => Difference::LeftOut { rule: &exclusion.label },
            Found::Unreadable(error) => {
                while manifest.next_if(|known| is_within(known, path))?.is_some() {}
                Difference::Unreadable { reason: format!("cannot be read: {error}") }
            }
            Found::File(_) if !folder.has_in_shard(path) => {
                Difference::LeftOut { rule: &other_shards }
            }
            Found::File(metadata) => {
                walker.stage.count_done(1, metadata.len());
                let stat = walker.stamper.for_file(&folder.root, path).stat(metadata);
                let size = metadata.len();
                match manifest.next_if(|known| known == path)?.and_then(|known| known.stamp) {
                    Some(stamp) if stamp.stat == stat => Difference::Unchanged,
                    stamp => Difference::Changed(Change { size, stat, known: stamp.is_some() }),
                }
            }
        };
        visit(path, difference)
    })?;
    while let Some(missing) = manifest.next_if(|_| true)? {
        visit(&missing.path, Difference::Missing)?;
    }
    Ok(())
}

/// The paths that the index holds within some scopes, in walk order.
pub(crate) struct Manifest {
    pages: Option<Streaming<ManifestPage>>,
    page: VecDeque<ManifestEntry>,
}

impl Manifest {
    pub(crate) fn request(walker: &Walker, folder: &Folder, scopes: &Scopes) -> Result<Self, Stop> {
        let mut pages = None;
        if folder.index_id != 0 {
            let (target, scopes) = (Some(folder.target()), scopes.paths().to_vec());
            let request =
                ManifestRequest { target, scopes, after: String::new(), shard: folder.shard() };
            let reply = Handle::current().block_on(walker.indexer.clone().manifest(request))?;
            pages = Some(reply.into_inner());
        }
        Ok(Self { pages, page: VecDeque::new() })
    }

    pub(crate) fn next_if(
        &mut self,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Option<ManifestEntry>, Stop> {
        while self.page.is_empty()
            && let Some(pages) = &mut self.pages
        {
            match Handle::current().block_on(pages.message())? {
                Some(page) => self.page = page.entries.into(),
                None => self.pages = None,
            }
        }
        Ok(self.page.pop_front_if(|entry| is_wanted(&entry.path)))
    }
}
