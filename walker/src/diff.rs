//! Compares the files on disk with the manifest, which is the indexer's list of indexed files.
//!
//! Both lists arrive in walk order, so they are merged as streams and neither is held in memory.

use std::collections::VecDeque;
use std::path::Path;

use tokio::runtime::Handle;
use tonic::Streaming;
use xerj_proto::path::{is_within, walk_order};
use xerj_proto::{Folder, ManifestEntry, ManifestPage, ManifestRequest};

use crate::changed_file::ChangedFile;
use crate::context::{FolderContext, WalkerContext};
use crate::error::PassError;
use crate::scopes::Scopes;
use crate::walk::{WalkEvent, walk};

/// The difference between the disk and the index at one path.
pub(crate) enum Difference<'a> {
    /// The path is a directory that is about to be listed.
    Folder,
    /// The file's metadata matches the index.
    Unchanged,
    /// The file is new, or its metadata has changed.
    Changed(ChangedFile),
    /// The path depends on another file. See [`WalkEvent::DependsOn`].
    DependsOn(&'a Path),
    /// The file is in the index, but it is no longer on disk or is now excluded.
    Missing,
    /// The path cannot be read, so the indexed files under it are kept.
    Unreadable { reason: String },
    /// The path is excluded by the named rule.
    LeftOut { rule: &'a str },
}

/// Walks `scopes` and calls `visit` with the difference at each path. This function blocks.
///
/// A folder that has no index yet is compared with an empty manifest.
pub(crate) fn diff(
    context: &FolderContext,
    scopes: &Scopes,
    visit: &mut dyn FnMut(&str, Difference<'_>) -> Result<(), PassError>,
) -> Result<(), PassError> {
    let FolderContext { walker, folder, git, .. } = context;
    let mut manifest = Manifest::request(walker, folder, scopes)?;
    let other_shards =
        folder.shard().map(|shard| format!("files of other shards (--shard {shard})"));
    let other_shards = other_shards.unwrap_or_default();
    walk(folder, git, scopes, &mut |path, event| {
        if let WalkEvent::DependsOn(file) = event {
            return visit(path, Difference::DependsOn(file));
        }
        while let Some(missing) = manifest.next_if(|indexed| walk_order(indexed, path).is_lt())? {
            visit(&missing.path, Difference::Missing)?;
        }
        let difference = match event {
            WalkEvent::Folder | WalkEvent::DependsOn(_) => Difference::Folder,
            WalkEvent::LeftOut(exclusion) => Difference::LeftOut { rule: &exclusion.label },
            WalkEvent::Unreadable(error) => {
                while manifest.next_if(|indexed| is_within(indexed, path))?.is_some() {}
                Difference::Unreadable { reason: format!("cannot be read: {error}") }
            }
            WalkEvent::File(_) if !folder.has_in_shard(path) => {
                Difference::LeftOut { rule: &other_shards }
            }
            WalkEvent::File(metadata) => {
                walker.stage.count_done(1, metadata.len());
                let stat = walker.stamper.for_file(&folder.root, path).stat(metadata);
                let size = metadata.len();
                let entry = manifest.next_if(|indexed_path| indexed_path == path)?;
                match entry.and_then(|entry| entry.stamp) {
                    Some(stamp) if stamp.stat == stat => Difference::Unchanged,
                    stamp => {
                        let indexed_content = stamp.map(|stamp| stamp.content);
                        Difference::Changed(ChangedFile { size, stat, indexed_content })
                    }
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

/// A stream of the indexed files within some scopes, in walk order.
pub(crate) struct Manifest {
    pages: Option<Streaming<ManifestPage>>,
    page: VecDeque<ManifestEntry>,
}

impl Manifest {
    pub(crate) fn request(
        walker: &WalkerContext,
        folder: &Folder,
        scopes: &Scopes,
    ) -> Result<Self, PassError> {
        let mut pages = None;
        if folder.index_id != 0 {
            let request = ManifestRequest {
                target: Some(folder.target()),
                scopes: scopes.paths().to_vec(),
                after: String::new(),
                shard: folder.shard(),
            };
            let reply = Handle::current().block_on(walker.indexer.clone().manifest(request))?;
            pages = Some(reply.into_inner());
        }
        Ok(Self { pages, page: VecDeque::new() })
    }

    /// Takes the next entry if `predicate` accepts its path. It blocks when a page must be fetched.
    pub(crate) fn next_if(
        &mut self,
        predicate: impl Fn(&str) -> bool,
    ) -> Result<Option<ManifestEntry>, PassError> {
        while self.page.is_empty()
            && let Some(pages) = &mut self.pages
        {
            match Handle::current().block_on(pages.message())? {
                Some(page) => self.page = page.entries.into(),
                None => self.pages = None,
            }
        }
        Ok(self.page.pop_front_if(|entry| predicate(&entry.path)))
    }
}
