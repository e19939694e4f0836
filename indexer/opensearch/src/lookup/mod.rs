//! Answers the code tools' lookups from a cluster.
//!
//! [`ClusterEngine`] implements the [`Engine`] trait, and opens a `ClusterIndex` for each folder.
//! `files` lists files, `passages` ranks passages, `vocabulary` counts names and imports, and
//! `records` caches file records. The results match those of the embedded engine, because both
//! index the same terms and the final scores are computed here rather than by the cluster.

mod files;
mod passages;
mod records;
mod scorer;
mod vocabulary;
mod words;

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};
use xerj_format::datasets::TableRecord;
use xerj_format::lookup::{
    Candidates, Engine, FileEntry, FileFilter, FileKey, FileSelector, FolderIndex, NameCounts,
    NearPassage, PassageCounts, PassageQuery, Result,
};
use xerj_format::schema::{path_of, sort_key};
use xerj_format::{FileRecord, NoteRecord, Snapshot};
use xerj_proto::fault::check_cancelled;
use xerj_proto::{Folder, Stamp};

use self::passages::Statistics;
use self::records::RecordCache;
use crate::files::{DocumentKind, PathEntry, path_prefix_query};
use crate::{Cluster, SearchResponse, names};

/// The code tools' engine for an OpenSearch or Elasticsearch cluster.
pub struct ClusterEngine {
    cluster: Cluster,
    empty_snapshot: Arc<Snapshot>,
    is_lexical: bool,
}

impl ClusterEngine {
    /// Creates the engine. `is_lexical` says whether the node uses the lexical embedder.
    pub fn new(cluster: Cluster, is_lexical: bool) -> Result<Self> {
        Ok(Self { cluster, empty_snapshot: Arc::new(Snapshot::empty()?), is_lexical })
    }

    /// Returns an empty snapshot, which stands in for any index when only the mapping matters.
    pub fn empty_snapshot(&self) -> Arc<Snapshot> {
        Arc::clone(&self.empty_snapshot)
    }
}

impl Engine for ClusterEngine {
    fn open(&self, folder: &Folder) -> Result<Arc<dyn FolderIndex>> {
        Ok(Arc::new(ClusterIndex {
            cluster: self.cluster.clone(),
            empty_snapshot: self.empty_snapshot(),
            is_lexical: self.is_lexical,
            index_id: folder.index_id,
            alias: names::files_alias(folder.index_id),
            records: RecordCache::default(),
            statistics: Mutex::default(),
        }))
    }
}

/// One generation of a folder's files index. Statistics are cached for the life of this value.
struct ClusterIndex {
    cluster: Cluster,
    empty_snapshot: Arc<Snapshot>,
    is_lexical: bool,
    index_id: u64,
    alias: String,
    records: RecordCache,
    statistics: Mutex<Statistics>,
}

impl ClusterIndex {
    fn search(&self, body: &Value) -> Result<SearchResponse> {
        check_cancelled()?;
        Ok(self.cluster.search(&self.alias, body)?)
    }

    /// Runs one aggregation over the documents that match `query`, and returns its result.
    fn aggregate(&self, query: &Value, aggregation: Value) -> Result<Value> {
        let body = json!({
            "query": query,
            "size": 0,
            "track_total_hits": false,
            "aggs": {"result": aggregation},
        });
        Ok(self.search(&body)?.aggregations["result"].take())
    }
}

impl FolderIndex for ClusterIndex {
    fn snapshot(&self) -> Arc<Snapshot> {
        Arc::clone(&self.empty_snapshot)
    }

    fn tables(&self) -> Result<Vec<TableRecord>> {
        Ok(self.cluster.tables(self.index_id, None)?)
    }

    fn tables_of(&self, paths: &[&str]) -> Result<Vec<TableRecord>> {
        let keys: Vec<_> = paths.iter().map(|path| sort_key(path)).collect();
        Ok(self.cluster.tables(self.index_id, Some(json!({"terms": {"key": keys}})))?)
    }

    fn passage_counts(&self, terms: &[&str]) -> Result<PassageCounts> {
        self.count_passages(terms)
    }

    fn passages(&self, query: &PassageQuery<'_>, filter: &FileFilter) -> Result<Candidates> {
        self.candidates(query, filter)
    }

    fn nearest_passages(
        &self,
        _: &str,
        _: usize,
        _: &FileFilter,
    ) -> std::result::Result<Vec<NearPassage>, String> {
        if self.is_lexical {
            Ok(Vec::new())
        } else {
            Err("a backend keeps no vectors of passages".into())
        }
    }

    fn files(&self, selector: FileSelector<'_>, filter: &FileFilter) -> Result<Vec<FileEntry>> {
        self.select(selector, filter)
    }

    fn contains_path(&self, scope: &str) -> Result<bool> {
        let body = json!({
            "query": DocumentKind::Entry.query_with([path_prefix_query(scope)]),
            "size": 1,
            "_source": false,
            "track_total_hits": false,
        });
        Ok(!self.search(&body)?.into_hits().is_empty())
    }

    fn stamp(&self, path: &str) -> Result<Option<Stamp>> {
        let entry = self.cluster.entries(self.index_id, &[path], false)?.pop().flatten();
        Ok(entry.map(|entry| entry.stamp()))
    }

    fn similar_names(&self, name: &str) -> Result<Vec<String>> {
        vocabulary::similar_names(self, name)
    }

    fn words_matching(&self, pattern: &str) -> Result<BTreeSet<String>> {
        words::words_matching(self, pattern)
    }

    fn files_with_word(&self, word: &str, count: usize) -> Result<Vec<FileKey>> {
        words::files_with_word(self, word, count)
    }

    fn name_counts(&self, names: &[&str]) -> Result<Vec<NameCounts>> {
        vocabulary::name_counts(self, names)
    }

    fn import_counts(&self) -> Result<HashMap<String, u64>> {
        vocabulary::term_counts(self, "imports")
    }

    fn languages(&self) -> Result<Vec<String>> {
        let mut languages = Vec::from_iter(vocabulary::term_counts(self, "language")?.into_keys());
        languages.sort();
        Ok(languages)
    }

    fn file(&self, key: FileKey) -> Result<FileRecord> {
        check_cancelled()?;
        self.records.get(key, |ids| self.cluster.records(self.index_id, ids, false))
    }

    fn retired_files(&self, term: Option<&str>) -> Result<Vec<FileKey>> {
        let query =
            DocumentKind::Retired.query_with(term.map(|term| json!({"term": {"mentions": term}})));
        let hits = self
            .cluster
            .all_hits(&self.alias, json!({"query": query, "sort": ["key"], "_source": false}))?;
        Ok(self.records.keys(hits.into_iter().map(|hit| hit.id), true))
    }

    fn note(&self, path: &str) -> Result<Option<xerj_proto::FileNote>> {
        let entry = self.cluster.entries(self.index_id, &[path], false)?.pop().flatten();
        Ok(entry.and_then(|entry| entry.note()))
    }

    fn notes(&self, page: Range<usize>) -> Result<(Vec<NoteRecord>, u64)> {
        let query = DocumentKind::Entry.query_with([json!({"exists": {"field": "note_kind"}})]);
        let total = doc_count(&self.aggregate(&query, json!({"filter": {"match_all": {}}}))?);
        let mut search = json!({"query": query, "sort": ["note_kind", "key"]});
        let mut notes = Vec::new();
        let mut offset = 0;
        while offset < page.end.min(total as usize) {
            let hits = self.cluster.next_hits(&self.alias, &mut search)?;
            if hits.is_empty() {
                break;
            }
            let hit_count = hits.len();
            for (_, hit) in (offset..).zip(hits).filter(|(position, _)| page.contains(position)) {
                let entry: PathEntry = hit.read()?;
                notes.push(NoteRecord {
                    path: path_of(&entry.key),
                    note: entry.note().unwrap_or_default(),
                });
            }
            offset += hit_count;
        }
        Ok((notes, total))
    }
}

fn doc_count(bucket: &Value) -> u64 {
    bucket["doc_count"].as_u64().unwrap_or(0)
}

fn term_query(field: &str, term: &str) -> Value {
    json!({"term": {field: term}})
}

impl From<crate::Error> for xerj_format::lookup::EngineError {
    fn from(error: crate::Error) -> Self {
        Self::Refused(error.into())
    }
}
