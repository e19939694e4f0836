//! One brain as of one moment: its stored links, its folders and its memories.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;
use serde::Deserialize;
use xerj_api::{Direction, Edge, GraphNode, MEMORY_PREFIX, NodeKind};
use xerj_proto::fault::close_names;

use super::amendments::Amendments;
use super::checks::start_of;
use super::folders::{Folders, Origin};
use super::stored::{Held, LINKS_PREFIX, Stored, links_index};
use crate::backend::Documents;
use crate::catalogue::{ListedIndex, View};
use crate::error::Result;

const TITLE_BYTES: usize = 120;
/// Close names are sought among this many memories, since each must be read for its id.
const MAX_MEMORIES_COMPARED: usize = 20_000;

/// Its calls block.
pub(super) struct Brain {
    pub(super) name: String,
    view: Arc<View>,
    stored: Option<Stored>,
    amendments: Amendments,
    folders: Folders,
    memories: Option<Box<dyn Documents>>,
}

/// A link. A derived one gets its evidence only if it is shown, which takes its file's text.
pub(super) struct Link {
    pub(super) edge: Edge,
    pub(super) origin: Option<Origin>,
}

#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
pub(super) enum State {
    Live,
    Retired,
    NotYetValid,
}

impl State {
    pub(super) fn of(edge: &Edge, moment: i64) -> Self {
        match edge.invalid_at {
            _ if moment < edge.valid_at => Self::NotYetValid,
            Some(invalid_at) if invalid_at <= moment => Self::Retired,
            _ => Self::Live,
        }
    }
}

#[derive(Deserialize)]
struct Memory {
    text: String,
}

impl Brain {
    /// Derived links quote their files, so it has only the folders that `view` has.
    pub(super) fn open(view: Arc<View>, name: &str) -> Result<Self> {
        let stored = view.whole().mapped(&links_index(name)).map(Stored::open).transpose()?;
        let memories = view.mapped(&format!("{MEMORY_PREFIX}{name}")).map(ListedIndex::documents);
        let amendments = stored.as_ref().map(Amendments::read).transpose()?.unwrap_or_default();
        let (folders, memories) = (Folders::open(&view, name)?, memories.transpose()?);
        Ok(Self { name: name.to_owned(), view, stored, amendments, folders, memories })
    }

    pub(super) fn exists(&self) -> bool {
        self.stored.is_some() || self.memories.is_some() || !self.folders.is_empty()
    }

    /// Why a reply about it may hold less than was expected.
    pub(super) fn notes(&self) -> Vec<String> {
        if self.exists() {
            return self.folders.notes();
        }
        let of_indices = self.view.indices.keys().filter_map(|index| {
            index.strip_prefix(LINKS_PREFIX).or_else(|| index.strip_prefix(MEMORY_PREFIX))
        });
        let of_folders = self.view.folders.iter().filter_map(|listed| listed.folder.brain());
        let names: BTreeSet<_> = of_indices.chain(of_folders).collect();
        let cure = match close_names(&self.name, names.iter().copied()).first() {
            Some(closest) => format!("did you mean [{closest}]?"),
            None if names.is_empty() => "a link or `xerj autoindex` makes one".to_owned(),
            None => format!("there are [{}]", names.iter().take(10).join(", ")),
        };
        vec![format!("there is no brain [{}]; {cure}", self.name)]
    }

    /// The name that links have for what a caller wrote.
    pub(super) fn node_named(&self, written: &str) -> Result<String> {
        if self.memory(written)?.is_some() {
            return Ok(written.to_owned());
        }
        Ok(self.folders.node_named(written)?.unwrap_or_else(|| written.to_owned()))
    }

    pub(super) fn describe(&self, node: &str) -> Result<GraphNode> {
        let bare = |kind, title| GraphNode { kind, title, path: None, index: None };
        if let Some(source) = self.memory(node)? {
            let title = serde_json::from_str(&source).ok().map(|Memory { text }| {
                start_of(&text.split_whitespace().take(TITLE_BYTES).join(" "), TITLE_BYTES)
            });
            return Ok(bare(NodeKind::Memory, title));
        }
        Ok(self.folders.describe(node)?.unwrap_or_else(|| bare(NodeKind::Unknown, None)))
    }

    /// A node's links of all times. `direction` is one of the two.
    pub(super) fn links(&self, node: &str, direction: Direction) -> Result<Vec<Link>> {
        let mut links = self.folders.links(node, direction)?;
        links.iter_mut().for_each(|link| self.amendments.apply(link));
        if let Some(stored) = &self.stored {
            let end = if direction == Direction::In { "dst" } else { "src" };
            links.extend(stored.with(end, node)?.into_iter().filter_map(own_link));
        }
        Ok(links)
    }

    pub(super) fn link(&self, edge_id: &str) -> Result<Option<Link>> {
        if let Some(link) = self.held(edge_id)?.and_then(own_link) {
            return Ok(Some(link));
        }
        let mut link = self.folders.link(edge_id)?;
        link.iter_mut().for_each(|link| self.amendments.apply(link));
        Ok(link)
    }

    /// The document that has a link's id.
    pub(super) fn held(&self, edge_id: &str) -> Result<Option<Held>> {
        self.stored.as_ref().map_or(Ok(None), |stored| stored.get(edge_id))
    }

    /// Visits every link of all times.
    pub(super) fn visit(&self, mut visit: impl FnMut(Edge)) -> Result<()> {
        self.folders.visit(|mut link| {
            self.amendments.apply(&mut link);
            visit(link.edge);
        })?;
        let Some(stored) = &self.stored else { return Ok(()) };
        stored.visit(|held| own_link(held).into_iter().for_each(|link| visit(link.edge)))
    }

    pub(super) fn with_evidence(&self, Link { mut edge, origin }: Link) -> Result<Edge> {
        if let Some(origin) = origin {
            edge.evidence = Some(self.folders.evidence(&origin, &edge.src)?);
        }
        Ok(edge)
    }

    /// The files and memories that `wanted` may be a slip for, and with `or_linked` other nodes too.
    pub(super) fn close_nodes(&self, wanted: &str, or_linked: bool) -> Result<Vec<String>> {
        let mut names = BTreeSet::new();
        if let Some(memories) = &self.memories {
            memories.visit(None, MAX_MEMORIES_COMPARED, &mut |memory| {
                names.insert(memory.id);
                Ok(())
            })?;
        }
        if let Some(stored) = self.stored.as_ref().filter(|_| or_linked) {
            stored.visit(|Held { link, .. }| {
                names.extend([link.src, link.dst].into_iter().filter(|_| !link.derived));
            })?;
        }
        let others = close_names(wanted, names.iter().map(String::as_str));
        let files = self.folders.close_nodes(wanted)?;
        let close = files.into_iter().interleave(others.into_iter().map(String::from));
        Ok(close.unique().take(5).collect())
    }

    /// The source of the memory with this id.
    fn memory(&self, id: &str) -> Result<Option<String>> {
        let Some(memories) = &self.memories else { return Ok(None) };
        let source = memories.find(id)?.map(|memory| memory.source(&Default::default()));
        Ok(source.transpose()?.flatten())
    }
}

fn own_link(Held { id, link, .. }: Held) -> Option<Link> {
    (!link.derived).then(|| Link { edge: link.into_edge(id), origin: None })
}
