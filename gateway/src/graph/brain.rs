//! A read-only snapshot of one brain, which combines its stored links, folders and memories.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;
use serde::Deserialize;
use xerj_api::{Direction, Edge, GraphNode, MEMORY_PREFIX, NodeKind};
use xerj_proto::fault::similar_names;

use super::amendments::Amendments;
use super::checks::truncate;
use super::folders::BrainFolders;
use super::link::Link;
use super::link_store::{LINKS_PREFIX, LinkDocument, LinkStore, links_index};
use crate::backend::DocumentReader;
use crate::catalogue::{CatalogueView, MappedIndexHandle};
use crate::error::Result;

const MAX_TITLE_BYTES: usize = 120;
/// The maximum number of memory ids that are compared to suggest a name. Each memory must be read
/// to get its id.
const MAX_MEMORIES_COMPARED: usize = 20_000;

/// A named graph whose nodes are memories, files and arbitrary names. Its methods block.
pub(super) struct Brain {
    pub(super) name: String,
    view: Arc<CatalogueView>,
    /// The links that callers have made. It is `None` until the first one is written.
    stored: Option<LinkStore>,
    amendments: Amendments,
    folders: BrainFolders,
    /// The memory namespace with the same name as the brain, if it exists.
    memories: Option<Box<dyn DocumentReader>>,
}

/// The part of a memory's source that gives its node a title.
#[derive(Deserialize)]
struct MemorySource {
    text: String,
}

impl Brain {
    /// Opens the brain `name`. It includes only the folders that are visible in `view`, because
    /// derived links quote their files.
    pub(super) fn open(view: Arc<CatalogueView>, name: &str) -> Result<Self> {
        let stored =
            view.unrestricted().mapped(&links_index(name)).map(LinkStore::open).transpose()?;
        let memories =
            view.mapped(&format!("{MEMORY_PREFIX}{name}")).map(MappedIndexHandle::documents);
        let amendments = stored.as_ref().map(Amendments::read).transpose()?.unwrap_or_default();
        let folders = BrainFolders::open(&view, name)?;
        let memories = memories.transpose()?;
        Ok(Self { name: name.to_owned(), view, stored, amendments, folders, memories })
    }

    pub(super) fn exists(&self) -> bool {
        self.stored.is_some() || self.memories.is_some() || !self.folders.is_empty()
    }

    /// Returns notes that explain why a reply about the brain may be empty or incomplete.
    pub(super) fn notes(&self) -> Vec<String> {
        if self.exists() {
            return self.folders.notes();
        }
        let from_indices = self.view.indices.keys().filter_map(|index| {
            index.strip_prefix(LINKS_PREFIX).or_else(|| index.strip_prefix(MEMORY_PREFIX))
        });
        let from_folders = self.view.folders.iter().filter_map(|handle| handle.folder.brain());
        let names: BTreeSet<_> = from_indices.chain(from_folders).collect();
        let remedy = match similar_names(&self.name, names.iter().copied()).first() {
            Some(closest) => format!("did you mean [{closest}]?"),
            None if names.is_empty() => "a link or `xerj autoindex` makes one".to_owned(),
            None => format!("there are [{}]", names.iter().take(10).join(", ")),
        };
        vec![format!("there is no brain [{}]; {remedy}", self.name)]
    }

    /// Converts a node name as a caller wrote it, such as `./src/lib.rs`, to the name that links
    /// use.
    pub(super) fn canonical_node_name(&self, written: &str) -> Result<String> {
        if self.memory(written)?.is_some() {
            return Ok(written.to_owned());
        }
        Ok(self.folders.canonical_node_name(written)?.unwrap_or_else(|| written.to_owned()))
    }

    /// Returns whether a node is a memory, a file or neither, along with its title.
    pub(super) fn describe(&self, node: &str) -> Result<GraphNode> {
        let without_file = |kind, title| GraphNode { kind, title, path: None, index: None };
        if let Some(source) = self.memory(node)? {
            let title = serde_json::from_str(&source).ok().map(|MemorySource { text }| {
                truncate(&text.split_whitespace().take(MAX_TITLE_BYTES).join(" "), MAX_TITLE_BYTES)
            });
            return Ok(without_file(NodeKind::Memory, title));
        }
        Ok(self.folders.describe(node)?.unwrap_or_else(|| without_file(NodeKind::Unknown, None)))
    }

    /// Returns a node's links, including retired and future ones. `direction` must be `In` or
    /// `Out`.
    pub(super) fn links(&self, node: &str, direction: Direction) -> Result<Vec<Link>> {
        let mut links = self.folders.links(node, direction)?;
        links.iter_mut().for_each(|link| self.amendments.apply(link));
        if let Some(stored) = &self.stored {
            let end = if direction == Direction::In { "dst" } else { "src" };
            links.extend(stored.with_term(end, node)?.into_iter().filter_map(into_stored_link));
        }
        Ok(links)
    }

    /// Returns the stored or derived link with this id.
    pub(super) fn link(&self, edge_id: &str) -> Result<Option<Link>> {
        if let Some(link) = self.document(edge_id)?.and_then(into_stored_link) {
            return Ok(Some(link));
        }
        let mut link = self.folders.link(edge_id)?;
        link.iter_mut().for_each(|link| self.amendments.apply(link));
        Ok(link)
    }

    /// Returns the document with this id in the links index, which is a link or an amendment.
    pub(super) fn document(&self, edge_id: &str) -> Result<Option<LinkDocument>> {
        self.stored.as_ref().map_or(Ok(None), |stored| stored.get(edge_id))
    }

    /// Calls `visit` on every link, including retired and future ones.
    pub(super) fn visit(&self, mut visit: impl FnMut(Edge)) -> Result<()> {
        self.folders.visit(|mut link| {
            self.amendments.apply(&mut link);
            visit(link.edge);
        })?;
        let Some(stored) = &self.stored else { return Ok(()) };
        stored.visit(|document| {
            into_stored_link(document).into_iter().for_each(|link| visit(link.edge))
        })
    }

    /// Returns the link's edge. For a derived link, this reads the evidence from the linking file.
    pub(super) fn with_evidence(&self, Link { mut edge, origin }: Link) -> Result<Edge> {
        if let Some(origin) = origin {
            edge.evidence = Some(self.folders.evidence(&origin, &edge.src)?);
        }
        Ok(edge)
    }

    /// Returns up to five files and memories whose names resemble `wanted`. With `include_linked`,
    /// the other nodes that stored links mention are candidates too.
    pub(super) fn similar_nodes(&self, wanted: &str, include_linked: bool) -> Result<Vec<String>> {
        let mut names = BTreeSet::new();
        if let Some(memories) = &self.memories {
            memories.visit(None, MAX_MEMORIES_COMPARED, &mut |memory| {
                names.insert(memory.id);
                Ok(())
            })?;
        }
        if let Some(stored) = self.stored.as_ref().filter(|_| include_linked) {
            stored.visit(|LinkDocument { link, .. }| {
                names.extend([link.src, link.dst].into_iter().filter(|_| !link.derived));
            })?;
        }
        let others = similar_names(wanted, names.iter().map(String::as_str));
        let files = self.folders.similar_nodes(wanted)?;
        let close = files.into_iter().interleave(others.into_iter().map(String::from));
        Ok(close.unique().take(5).collect())
    }

    /// Returns the JSON source of the memory with this id.
    fn memory(&self, id: &str) -> Result<Option<String>> {
        let Some(memories) = &self.memories else { return Ok(None) };
        let source = memories.find(id)?.map(|memory| memory.source(&Default::default()));
        Ok(source.transpose()?.flatten())
    }
}

/// Converts a document to a link, unless the document is an amendment of a derived link.
fn into_stored_link(LinkDocument { id, link, .. }: LinkDocument) -> Option<Link> {
    (!link.derived).then(|| Link { edge: link.into_edge(id), origin: None })
}
