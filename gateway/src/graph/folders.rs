//! The files of a brain's folders as its nodes, and the links that they say.
//!
//! A file is named by its path. If a folder that was indexed earlier has the same path, it is named
//! `prefix:path`, so that adding a folder renames nothing.

use std::sync::Arc;

use itertools::Itertools;
use xerj_api::{Direction, Edge, Evidence, GraphNode, NodeKind};
use xerj_code::{FileLink, FolderLinks, Written};
use xerj_proto::RunState;

use super::brain::Link;
use super::stored::{edge_id, id_start};
use crate::catalogue::{Listed, View};
use crate::error::Result;
use crate::freshness;
use crate::node::Node;

/// The oldest first. Its calls block.
pub(super) struct Folders(Vec<FolderLinks>);

/// Where a derived link is written.
pub(super) struct Origin {
    folder: usize,
    written: Written,
    /// Its two files, by names that no other folder can change.
    ends: (String, String),
}

impl Origin {
    /// Of the link between its files that has this type and start.
    pub(super) fn edge_id(&self, kind: &str, valid_at: i64) -> String {
        edge_id(&self.ends.0, kind, &self.ends.1, valid_at)
    }
}

/// Has the watched folders of a brain take in what has been saved.
pub(super) async fn catch_up(node: &Arc<Node>, brain: &str) {
    let folders = of_brain(&node.catalogue.view(), brain).cloned().collect_vec();
    freshness::catch_up(node, &folders).await;
}

fn of_brain<'a>(view: &'a View, brain: &'a str) -> impl Iterator<Item = &'a Listed> {
    view.folders.iter().filter(move |listed| listed.folder.brain() == Some(brain))
}

impl Folders {
    pub(super) fn open(view: &View, brain: &str) -> Result<Self> {
        let oldest_first = of_brain(view, brain).sorted_by_key(|listed| listed.folder.index_id);
        oldest_first.map(Listed::links).collect::<Result<_>>().map(Self)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn notes(&self) -> Vec<String> {
        let folders = self.0.iter().map(|links| &links.corpus.folder);
        let running = folders.filter(|folder| folder.run_state() == RunState::Running);
        running.map(|it| format!("{} is being indexed, so links may be missing", it.root)).collect()
    }

    /// The node of a file that is written as `path`, `./path`, `prefix:path` or in full.
    pub(super) fn node_named(&self, written: &str) -> Result<Option<String>> {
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

    pub(super) fn close_nodes(&self, wanted: &str) -> Result<Vec<String>> {
        let mut nodes = Vec::new();
        for (folder, links) in self.0.iter().enumerate() {
            for path in links.close_paths(wanted)? {
                nodes.push(self.node(folder, &path)?);
            }
        }
        Ok(nodes)
    }

    /// `direction` is one of the two.
    pub(super) fn links(&self, node: &str, direction: Direction) -> Result<Vec<Link>> {
        let mut links = Vec::new();
        for (folder, path) in self.files(node)? {
            if direction == Direction::In {
                for (src, link) in self.0[folder].incoming(path)? {
                    links.push(self.shown(folder, &src, &link)?);
                }
            } else {
                self.visit_files(folder, &[path], &mut |link| links.push(link))?;
            }
        }
        Ok(links)
    }

    pub(super) fn link(&self, edge_id: &str) -> Result<Option<Link>> {
        let mut found = None;
        for (folder, links) in self.0.iter().enumerate() {
            let may_have =
                |path: &&str| edge_id.starts_with(&id_start(&self.qualified(folder, path)));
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

    pub(super) fn evidence(&self, origin: &Origin, src: &str) -> Result<Evidence> {
        let quote = self.0[origin.folder].quote(origin.written)?;
        Ok(Evidence {
            offset: quote.as_ref().map(|quote| quote.offset.into()),
            quote: quote.map(|quote| quote.text),
            source: Some(src.to_owned()),
            line: Some(origin.written.place.line),
        })
    }

    fn visit_files(
        &self,
        folder: usize,
        paths: &[&str],
        visit: &mut dyn FnMut(Link),
    ) -> Result<()> {
        for (path, links) in paths.iter().zip(self.0[folder].outgoing(paths)?) {
            for link in links.iter() {
                visit(self.shown(folder, path, link)?);
            }
        }
        Ok(())
    }

    fn shown(&self, folder: usize, src: &str, link: &FileLink) -> Result<Link> {
        let valid_at = link.valid_at as i64;
        let ends = (self.qualified(folder, src), self.qualified(folder, &link.dst));
        let origin = Origin { folder, written: link.written, ends };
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

    fn qualified(&self, folder: usize, path: &str) -> String {
        format!("{}:{path}", self.0[folder].corpus.folder.prefix)
    }

    fn node(&self, folder: usize, path: &str) -> Result<String> {
        for earlier in &self.0[..folder] {
            if earlier.has(path)? {
                return Ok(self.qualified(folder, path));
            }
        }
        Ok(path.to_owned())
    }

    /// The files that have a node's name: one at most, beside removed ones.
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
