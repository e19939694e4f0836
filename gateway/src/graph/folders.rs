//! Presents the files of a brain's folders as nodes, and the links in those files as edges.
//!
//! A file's node is named by its path. If a folder that was indexed earlier has the same path, the
//! node is named `prefix:path` instead, so that adding a folder never renames existing nodes.

use std::sync::Arc;

use itertools::Itertools;
use xerj_api::{Direction, Edge, Evidence, GraphNode, NodeKind};
use xerj_code::{FileLink, FolderLinks};
use xerj_proto::RunState;

use super::link::{Link, LinkOrigin};
use super::link_store::id_prefix;
use crate::catalogue::{CatalogueView, FolderHandle};
use crate::error::Result;
use crate::folders::freshness;
use crate::node::Node;

/// The folders of one brain, oldest first. The methods block, and identify a folder by its position
/// in this list.
pub(super) struct BrainFolders(Vec<FolderLinks>);

/// Waits for the walker to index the pending changes in the brain's watched folders.
pub(super) async fn apply_pending_changes(node: &Arc<Node>, brain: &str) {
    let folders = folders_of_brain(&node.catalogue.view(), brain).cloned().collect_vec();
    freshness::apply_pending_changes(node, &folders).await;
}

fn folders_of_brain<'a>(
    view: &'a CatalogueView,
    brain: &'a str,
) -> impl Iterator<Item = &'a FolderHandle> {
    view.folders.iter().filter(move |handle| handle.folder.brain() == Some(brain))
}

impl BrainFolders {
    pub(super) fn open(view: &CatalogueView, brain: &str) -> Result<Self> {
        let oldest_first =
            folders_of_brain(view, brain).sorted_by_key(|handle| handle.folder.index_id);
        oldest_first.map(FolderHandle::links).collect::<Result<_>>().map(Self)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns a warning for each folder that is still being indexed.
    pub(super) fn notes(&self) -> Vec<String> {
        let folders = self.0.iter().map(|links| &links.corpus.folder);
        let running = folders.filter(|folder| folder.run_state() == RunState::Running);
        running
            .map(|folder| format!("{} is being indexed, so links may be missing", folder.root))
            .collect()
    }

    /// Returns the node name of a file given as `path`, `./path`, `prefix:path` or an absolute
    /// path.
    pub(super) fn canonical_node_name(&self, written: &str) -> Result<Option<String>> {
        for (folder, links) in self.0.iter().enumerate() {
            let root = format!("{}/", links.corpus.folder.root.trim_end_matches('/'));
            let starts = ["", "./", &self.qualified(folder, ""), &root];
            for path in starts.into_iter().filter_map(|start| written.strip_prefix(start)) {
                let path = &xerj_code::indexed_spelling(path, &links.corpus)?;
                if links.file(path)?.is_some() {
                    return self.node(folder, path).map(Some);
                }
            }
        }
        Ok(None)
    }

    /// Describes the file with this node name. An existing file is preferred to a removed one.
    pub(super) fn describe(&self, node: &str) -> Result<Option<GraphNode>> {
        let mut described = Vec::new();
        for (folder, path) in self.files(node)? {
            let links = &self.0[folder];
            described.extend(links.file(path)?.map(|file| GraphNode {
                kind: if file.is_removed { NodeKind::RemovedFile } else { NodeKind::File },
                title: Some(file.title),
                path: Some(path.to_owned()),
                index: Some(links.corpus.folder.docs_index()),
            }));
        }
        Ok(described.into_iter().min_by_key(|node| node.kind == NodeKind::RemovedFile))
    }

    /// Returns the node names of the files whose paths resemble `wanted`.
    pub(super) fn similar_nodes(&self, wanted: &str) -> Result<Vec<String>> {
        let mut nodes = Vec::new();
        for (folder, links) in self.0.iter().enumerate() {
            for path in links.close_paths(wanted)? {
                nodes.push(self.node(folder, &path)?);
            }
        }
        Ok(nodes)
    }

    /// Returns the derived links of a node. `direction` must be `In` or `Out`.
    pub(super) fn links(&self, node: &str, direction: Direction) -> Result<Vec<Link>> {
        let mut links = Vec::new();
        for (folder, path) in self.files(node)? {
            if direction == Direction::In {
                for (src, link) in self.0[folder].incoming(path)? {
                    links.push(self.build_link(folder, &src, &link)?);
                }
            } else {
                self.visit_files(folder, &[path], &mut |link| links.push(link))?;
            }
        }
        Ok(links)
    }

    /// Finds a derived link by id. Only files whose hash matches the id's prefix are examined.
    pub(super) fn link(&self, edge_id: &str) -> Result<Option<Link>> {
        let mut found = None;
        for (folder, links) in self.0.iter().enumerate() {
            let may_have =
                |path: &&str| edge_id.starts_with(&id_prefix(&self.qualified(folder, path)));
            let paths = links.paths()?.into_iter().filter(may_have).collect_vec();
            self.visit_files(folder, &paths, &mut |link| {
                if link.edge.edge_id == edge_id {
                    found = Some(link);
                }
            })?;
        }
        Ok(found)
    }

    pub(super) fn visit(&self, mut visit: impl FnMut(Link)) -> Result<()> {
        for (folder, links) in self.0.iter().enumerate() {
            self.visit_files(folder, &Vec::from_iter(links.paths()?), &mut visit)?;
        }
        Ok(())
    }

    /// Reads the text in which a file makes a link.
    pub(super) fn evidence(&self, origin: &LinkOrigin, src: &str) -> Result<Evidence> {
        let quote = self.0[origin.folder].quote(origin.written)?;
        Ok(Evidence {
            offset: quote.as_ref().map(|quote| quote.offset.into()),
            quote: quote.map(|quote| quote.text),
            source: Some(src.to_owned()),
            line: Some(origin.written.place.line),
        })
    }

    /// Calls `visit` on each outgoing link of the files at `paths`.
    fn visit_files(
        &self,
        folder: usize,
        paths: &[&str],
        visit: &mut dyn FnMut(Link),
    ) -> Result<()> {
        for (path, links) in paths.iter().zip(self.0[folder].outgoing(paths)?) {
            for link in links.iter() {
                visit(self.build_link(folder, path, link)?);
            }
        }
        Ok(())
    }

    fn build_link(&self, folder: usize, src: &str, link: &FileLink) -> Result<Link> {
        let valid_at = link.valid_at as i64;
        let ends = (self.qualified(folder, src), self.qualified(folder, &link.dst));
        let origin = LinkOrigin { folder, written: link.mention, ends };
        let edge = Edge {
            edge_id: origin.edge_id(link.kind, valid_at),
            src: self.node(folder, src)?,
            dst: self.node(folder, &link.dst)?,
            kind: link.kind.to_owned(),
            valid_at,
            invalid_at: link.invalid_at.map(|time| time as i64),
            weight: 1.0,
            confidence: link.confidence,
            evidence: None,
            more_evidence: Vec::new(),
            derived: true,
        };
        Ok(Link { edge, origin: Some(origin) })
    }

    /// Returns a file's name in the form `prefix:path`.
    fn qualified(&self, folder: usize, path: &str) -> String {
        format!("{}:{path}", self.0[folder].corpus.folder.prefix)
    }

    /// Returns a file's node name, which is qualified only if an older folder has the same path.
    fn node(&self, folder: usize, path: &str) -> Result<String> {
        for earlier in &self.0[..folder] {
            if earlier.has(path)? {
                return Ok(self.qualified(folder, path));
            }
        }
        Ok(path.to_owned())
    }

    /// Returns the folder and path of each file with this node name. Apart from removed files,
    /// there is at most one.
    fn files<'a>(&self, node: &'a str) -> Result<Vec<(usize, &'a str)>> {
        let mut files = Vec::new();
        for (folder, links) in self.0.iter().enumerate() {
            for path in [node].into_iter().chain(node.strip_prefix(&self.qualified(folder, ""))) {
                if links.file(path)?.is_some() && self.node(folder, path)? == node {
                    files.push((folder, path));
                }
            }
        }
        Ok(files)
    }
}
