//! One namespace, as the index that holds it.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::RwLock;
use xerj_api::{MEMORY_PREFIX, Memory, MemoryList};
use xerj_elastic::search::SearchRequest;
use xerj_proto::{CreateIndexRequest, WriteKind, WriteOperation, WriteResult};

use super::checks::{
    MAX_HITS, {self},
};
use super::record::{
    SHOWN, STEMS, {self},
};
use crate::access::Scope;
use crate::catalogue::Resolved;
use crate::error::Result;
use crate::graph;
use crate::node::{Node, to_the_end};
use crate::search::{Spelling, Targets};

/// How far a listing can be paged.
const WINDOW: usize = 1_000_000;

/// How long a call waits for the embedder before it goes on with a warning.
const EMBEDDING_PATIENCE: Duration = Duration::from_secs(10);

/// A lock for each namespace that is being changed. Stores share it. One that looks for duplicates
/// has it alone, so that two cannot miss each other; so has a drop, so that no write comes after it
/// and makes an index without the mapping.
#[derive(Default)]
pub(crate) struct Locks(Mutex<HashMap<String, Weak<RwLock<()>>>>);

#[derive(Clone)]
pub(crate) struct Namespace {
    pub(super) node: Arc<Node>,
    pub(super) scope: Scope,
    pub(crate) name: String,
    pub(super) index: String,
}

/// A namespace as of one commit.
pub(super) struct Opened(Targets);

impl Namespace {
    pub(crate) fn named(node: &Arc<Node>, scope: Scope, name: &str) -> Result<Self> {
        let name = graph::checked_name(name)?.to_owned();
        Ok(Self { node: Arc::clone(node), scope, index: format!("{MEMORY_PREFIX}{name}"), name })
    }

    pub(crate) async fn list(self, from: usize, size: usize) -> Result<MemoryList> {
        checks::count("size", size, 0, MAX_HITS)?;
        checks::count("from", from, 0, WINDOW - size)?;
        let body = json!({"sort": {"stored_at": "desc"}, "from": from, "size": size, "track_total_hits": true});
        let page = self.read(move |opened| opened.count_and_find(body)).await?;
        let (count, entries) = page.unwrap_or_default();
        Ok(MemoryList { namespace: self.name, count, entries })
    }

    /// Returns whether there was such a memory. Its links stay.
    pub(crate) async fn forget(&self, id: &str) -> Result<bool> {
        checks::id(id)?;
        if !self.exists() {
            return Ok(false);
        }
        let result = self.write(WriteKind::Delete, id.into(), String::new()).await?;
        self.commit().await?;
        Ok(result == WriteResult::Deleted)
    }

    /// Returns whether there was such a namespace. The links that callers made in its brain go too.
    pub(crate) async fn erase(self) -> Result<bool> {
        to_the_end(async move {
            let _alone = self.lock().write_owned().await;
            let has_links = self.node.has_mapped(&graph::links_index(&self.name));
            let has_memories = self.exists();
            if has_memories {
                self.node.delete_indices(vec![self.index.clone()]).await?;
            }
            graph::forget(&self.node, &self.name).await?;
            Ok(has_memories || has_links)
        })
        .await
    }

    pub(super) fn lock(&self) -> Arc<RwLock<()>> {
        let mut locks = self.node.memory_locks.0.lock();
        locks.retain(|_, lock| lock.strong_count() > 0);
        let lock = locks.get(&self.name).and_then(Weak::upgrade).unwrap_or_default();
        locks.insert(self.name.clone(), Arc::downgrade(&lock));
        lock
    }

    pub(super) fn exists(&self) -> bool {
        self.node.has_mapped(&self.index)
    }

    /// Makes the index, or adds the stems to one that was made or exported without them.
    pub(super) async fn prepare(&self) -> Result<()> {
        let mapping = self.node.catalogue.view().mapped(&self.index).map(|index| index.mapping());
        let Some(mapping) = mapping else { return self.create().await };
        if mapping.field(STEMS).is_some() {
            return Ok(());
        }
        self.node.put_mapping(vec![self.index.clone()], record::stems_mapping()).await
    }

    async fn create(&self) -> Result<()> {
        let settings =
            [("index.hidden", "true".to_owned()), ("index.max_result_window", WINDOW.to_string())];
        let request = &CreateIndexRequest {
            name: self.index.clone(),
            mapping: record::mapping(),
            settings: settings.into_iter().map(|(name, value)| (name.into(), value)).collect(),
            aliases: Vec::new(),
        };
        self.node.create_if_missing(request).await
    }

    pub(super) async fn write(
        &self,
        kind: WriteKind,
        id: String,
        source: String,
    ) -> Result<WriteResult> {
        let (kind, index) = (kind.into(), self.index.clone());
        let operation = WriteOperation { kind, index, id, source, ..Default::default() };
        let mut outcome = self.node.write(vec![operation]).await?.pop().unwrap_or_default();
        outcome.refusal.take().map_or(Ok(outcome.result()), |refusal| Err(refusal.into()))
    }

    pub(super) async fn commit(&self) -> Result<()> {
        self.node.commit(vec![self.index.clone()]).await
    }

    /// Fails unless every memory that was acknowledged can be read. One may be in the journal alone
    /// if a commit has failed, or if the indexer has not replayed its journals yet.
    async fn commit_if_behind(&self) -> Result<()> {
        let view = self.node.catalogue.view();
        let is_behind = match view.mapped(&self.index) {
            Some(index) => !index.entry.write_error.is_empty(),
            None => !view.is_from_indexer(),
        };
        if is_behind { self.commit().await } else { Ok(()) }
    }

    /// Waits until every text is embedded, or else says why some are not.
    pub(super) async fn await_embeddings(&self) -> Option<String> {
        let started = Instant::now();
        self.node.await_vectors(&self.index, EMBEDDING_PATIENCE).await;
        let view = self.node.catalogue.view();
        match &view.mapped(&self.index)?.entry.vectors {
            Some(progress) if !progress.error.is_empty() => Some(progress.error.clone()),
            Some(progress) if progress.refused > 0 => Some(progress.refusal.clone()),
            // The counts cannot tell, since they may be of a later store's commit by now.
            _ if started.elapsed() < EMBEDDING_PATIENCE => None,
            _ => Some("the embedder is still at work; `xerj status` shows on what".into()),
        }
    }

    /// `None` if there is no such namespace.
    pub(super) async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Opened) -> Result<T> + Send + 'static,
    ) -> Result<Option<T>> {
        self.commit_if_behind().await?;
        let Some(kind) = self.node.catalogue.view().indices.get(&self.index).cloned() else {
            return Ok(None);
        };
        let (node, name) = (Arc::clone(&self.node), self.index.clone());
        let index = Resolved { name, kind, filters: None };
        self.node
            .searches
            .run(move || read(&Opened(Targets::open(&node, &[index])?)).map(Some))
            .await
    }
}

impl Opened {
    /// Runs the body of a search. Without a `_source` it gives whole memories. Blocks.
    pub(super) fn find(&self, body: Value) -> Result<Vec<Memory>> {
        Ok(self.count_and_find(body)?.1)
    }

    fn count_and_find(&self, body: Value) -> Result<(u64, Vec<Memory>)> {
        let mut body = if let Value::Object(body) = body { body } else { Default::default() };
        body.entry("_source").or_insert_with(|| json!(SHOWN));
        let found = self.0.search(&SearchRequest::parse(body)?, Spelling::default())?.found;
        Ok((found.total().unwrap_or_default(), record::memories(&found)?))
    }
}
