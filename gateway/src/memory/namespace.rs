//! A memory namespace, and the operations on the hidden index that holds it.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::RwLock;
use xerj_api::{MEMORY_PREFIX, Memory, MemoryList};
use xerj_elastic::search::SearchRequest;
use xerj_proto::{CreateIndexRequest, WriteKind, WriteOperation, WriteResult};

use super::checks::{self, MAX_HITS};
use super::record::{self, RETURNED_FIELDS, STEMS_FIELD};
use crate::access::AccessScope;
use crate::catalogue::ResolvedIndex;
use crate::error::Result;
use crate::graph;
use crate::node::Node;
use crate::search::{ReplyFormat, SearchTargets};
use crate::tasks::run_to_completion;

/// The maximum value of `from + size` in a listing.
const MAX_RESULT_WINDOW: usize = 1_000_000;

/// How long a request waits for the embedder before it continues with a warning.
const EMBEDDING_TIMEOUT: Duration = Duration::from_secs(10);

/// A read-write lock for each namespace that is being changed.
///
/// Ordinary stores share the lock. A store that checks for duplicates takes it exclusively, so that
/// two such stores cannot miss each other. Dropping a namespace also takes it exclusively, so that
/// no late write recreates the index without its mapping.
#[derive(Default)]
pub(crate) struct NamespaceLocks(Mutex<HashMap<String, Weak<RwLock<()>>>>);

/// A named collection of memories, as seen by one request. Its index may not exist yet.
#[derive(Clone)]
pub(crate) struct Namespace {
    pub(super) node: Arc<Node>,
    pub(super) scope: AccessScope,
    pub(crate) name: String,
    /// The name of the hidden index.
    pub(super) index: String,
}

/// Searches one commit of a namespace.
pub(super) struct NamespaceReader(SearchTargets);

impl Namespace {
    pub(crate) fn named(node: &Arc<Node>, scope: AccessScope, name: &str) -> Result<Self> {
        let name = graph::checked_name(name)?.to_owned();
        Ok(Self { node: Arc::clone(node), scope, index: format!("{MEMORY_PREFIX}{name}"), name })
    }

    /// Returns one page of memories, newest first.
    pub(crate) async fn list(self, from: usize, size: usize) -> Result<MemoryList> {
        checks::count("size", size, 0, MAX_HITS)?;
        checks::count("from", from, 0, MAX_RESULT_WINDOW - size)?;
        let body = json!({
            "sort": {"stored_at": "desc"},
            "from": from,
            "size": size,
            "track_total_hits": true,
        });
        let page = self.read(move |reader| reader.count_and_find(body)).await?;
        let (count, entries) = page.unwrap_or_default();
        Ok(MemoryList { namespace: self.name, count, entries })
    }

    /// Deletes a memory, and returns whether it existed. Links to and from the memory are kept.
    pub(crate) async fn forget(&self, id: &str) -> Result<bool> {
        checks::id(id)?;
        if !self.exists() {
            return Ok(false);
        }
        let result = self.write(WriteKind::Delete, id.into(), String::new()).await?;
        self.commit().await?;
        Ok(result == WriteResult::Deleted)
    }

    /// Deletes the namespace and the stored links of its brain, and returns whether either existed.
    pub(crate) async fn erase(self) -> Result<bool> {
        run_to_completion(async move {
            let _exclusive = self.lock().write_owned().await;
            let has_links = self.node.has_mapped_index(&graph::links_index(&self.name));
            let has_memories = self.exists();
            if has_memories {
                self.node.delete_indices(vec![self.index.clone()]).await?;
            }
            graph::delete_links(&self.node, &self.name).await?;
            Ok(has_memories || has_links)
        })
        .await
    }

    /// Returns the namespace's lock, and removes from the table the locks that nobody holds.
    pub(super) fn lock(&self) -> Arc<RwLock<()>> {
        let mut locks = self.node.memory_locks.0.lock();
        locks.retain(|_, lock| lock.strong_count() > 0);
        let lock = locks.get(&self.name).and_then(Weak::upgrade).unwrap_or_default();
        locks.insert(self.name.clone(), Arc::downgrade(&lock));
        lock
    }

    pub(super) fn exists(&self) -> bool {
        self.node.has_mapped_index(&self.index)
    }

    /// Creates the index if it is missing, or adds the `stems` field to an index that was created
    /// or exported without it.
    pub(super) async fn prepare(&self) -> Result<()> {
        let mapping = self.node.catalogue.view().mapped(&self.index).map(|index| index.mapping());
        let Some(mapping) = mapping else { return self.create().await };
        if mapping.field(STEMS_FIELD).is_some() {
            return Ok(());
        }
        self.node.put_mapping(vec![self.index.clone()], record::stems_mapping()).await
    }

    async fn create(&self) -> Result<()> {
        let settings = [
            ("index.hidden", "true".to_owned()),
            ("index.max_result_window", MAX_RESULT_WINDOW.to_string()),
        ];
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
        let kind = kind.into();
        let index = self.index.clone();
        let operation = WriteOperation { kind, index, id, source, ..Default::default() };
        let mut outcome = self.node.write(vec![operation]).await?.pop().unwrap_or_default();
        outcome.refusal.take().map_or(Ok(outcome.result()), |error| Err(error.into()))
    }

    pub(super) async fn commit(&self) -> Result<()> {
        self.node.commit(vec![self.index.clone()]).await
    }

    /// Commits the index if an acknowledged memory might not be readable yet, and fails if the
    /// commit fails. A memory may be only in the journal if a commit has failed, or if the indexer
    /// has not replayed its journals yet.
    async fn commit_if_behind(&self) -> Result<()> {
        let view = self.node.catalogue.view();
        let is_behind = match view.mapped(&self.index) {
            Some(index) => !index.entry.write_error.is_empty(),
            None => !view.is_from_indexer(),
        };
        if is_behind { self.commit().await } else { Ok(()) }
    }

    /// Waits until every text is embedded. Returns the reason if some texts still have no vector.
    pub(super) async fn await_embeddings(&self) -> Option<String> {
        let started = Instant::now();
        self.node.await_vectors(&self.index, EMBEDDING_TIMEOUT).await;
        let view = self.node.catalogue.view();
        match &view.mapped(&self.index)?.entry.vectors {
            Some(progress) if !progress.error.is_empty() => Some(progress.error.clone()),
            Some(progress) if progress.refused > 0 => Some(progress.refusal.clone()),
            // The elapsed time decides, because the counts may already describe a later commit.
            _ if started.elapsed() < EMBEDDING_TIMEOUT => None,
            _ => Some("the embedder is still at work; `xerj status` shows its progress".into()),
        }
    }

    /// Runs `read` on the latest commit. Returns `None` if the namespace does not exist.
    pub(super) async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&NamespaceReader) -> Result<T> + Send + 'static,
    ) -> Result<Option<T>> {
        self.commit_if_behind().await?;
        let Some(kind) = self.node.catalogue.view().indices.get(&self.index).cloned() else {
            return Ok(None);
        };
        let node = Arc::clone(&self.node);
        let name = self.index.clone();
        let index = ResolvedIndex { name, kind, filters: None };
        self.node
            .search_limiter
            .run(move || read(&NamespaceReader(SearchTargets::open(&node, &[index])?)).map(Some))
            .await
    }
}

impl NamespaceReader {
    /// Runs a search body, and returns whole memories unless the body has its own `_source`. This
    /// call blocks.
    pub(super) fn find(&self, body: Value) -> Result<Vec<Memory>> {
        Ok(self.count_and_find(body)?.1)
    }

    fn count_and_find(&self, body: Value) -> Result<(u64, Vec<Memory>)> {
        let mut body = if let Value::Object(body) = body { body } else { Default::default() };
        body.entry("_source").or_insert_with(|| json!(RETURNED_FIELDS));
        let found = self.0.search(&SearchRequest::parse(body)?, ReplyFormat::default())?.found;
        Ok((found.total().unwrap_or_default(), record::memories(&found)?))
    }
}
