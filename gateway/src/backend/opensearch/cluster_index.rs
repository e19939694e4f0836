//! Maps one of xerj's indices to its names in the cluster, and reads its documents from there.

use std::time::Duration;

use itertools::Itertools;
use serde_json::json;
use xerj_elastic::reader::StoredDocument;
use xerj_format::mapped::DocumentRecord;
use xerj_opensearch::{Cluster, Hit, SearchResponse, files, names, without_vectors};

use crate::backend::DocumentReader;
use crate::catalogue::{IndexKind, ResolvedIndex};
use crate::error::Result;

const PAGE_SIZE: usize = 1000;
const IDS_PER_REQUEST: usize = 100;
const SCROLL_KEEP_ALIVE: Duration = Duration::from_secs(60);

/// One of xerj's indices, as it is stored in the cluster.
pub(super) struct ClusterIndex {
    cluster: Cluster,
    pub(super) index: ResolvedIndex,
    /// The cluster aliases through which the index is searched. A dataset has one for each shape
    /// (set of columns) among its tables.
    pub(super) aliases: Vec<String>,
    /// The name that the cluster reports as `_index` for each of `aliases`.
    pub(super) cluster_names: Vec<String>,
}

impl ClusterIndex {
    pub(super) fn new(cluster: &Cluster, index: &ResolvedIndex) -> Self {
        let id = index.kind.index_id();
        let (aliases, cluster_names) = match index.kind.dataset() {
            Some(dataset) => {
                let shapes = dataset.entry().shapes.iter();
                shapes
                    .map(|&shape| (names::rows_alias(id, shape), names::rows_index(id, shape)))
                    .unzip()
            }
            None => (vec![names::alias(id)], vec![index.name.clone()]),
        };
        Self { cluster: cluster.clone(), index: index.clone(), aliases, cluster_names }
    }

    /// Fetches documents by id. The result has one entry for each id, which is `None` if the
    /// document does not exist.
    pub(super) fn stored(
        &self,
        ids: &[&str],
    ) -> xerj_opensearch::Result<Vec<Option<StoredDocument>>> {
        if let IndexKind::Folder(handle) = &self.index.kind {
            let ids = ids.iter().map(|id| files::file_id(id)).collect_vec();
            let index_id = handle.folder.index_id;
            let records = self.cluster.records(index_id, &ids, false)?;
            let paths = records.iter().flatten().map(|record| record.path.as_str()).collect_vec();
            let mut times = self.cluster.modification_times(index_id, &paths)?.into_iter();
            let stored = records.into_iter().map(|record| {
                Some(StoredDocument::File(Box::new(record?), times.next().flatten()))
            });
            return Ok(stored.collect());
        }
        let mut stored = Vec::new();
        for ids in ids.chunks(IDS_PER_REQUEST) {
            let keys =
                ids.iter().cartesian_product(&self.aliases).map(|(id, alias)| (&**alias, *id));
            let found = self.cluster.get(keys, false)?;
            for (id, found) in ids.iter().zip(found.chunks(self.aliases.len().max(1))) {
                let first_match = found.iter().flatten().next();
                stored.push(first_match.map(|document| {
                    StoredDocument::Document(DocumentRecord {
                        id: (*id).to_owned(),
                        version: document.version,
                        seq_no: document.seq_no(),
                        source: document.user_source().unwrap_or_default(),
                    })
                }));
            }
        }
        Ok(stored)
    }
}

impl DocumentReader for ClusterIndex {
    fn find(&self, id: &str) -> Result<Option<StoredDocument>> {
        Ok(self.stored(&[id])?.pop().flatten())
    }

    fn visit(
        &self,
        term_filter: Option<(&str, &str)>,
        limit: usize,
        visit: &mut dyn FnMut(DocumentRecord) -> Result<()>,
    ) -> Result<()> {
        let query = term_filter
            .map_or(json!({"match_all": {}}), |(field, text)| json!({"term": {field: text}}));
        let body = json!({
            "query": query,
            "size": PAGE_SIZE,
            "sort": ["_doc"],
            "seq_no_primary_term": true,
        });
        let mut remaining = limit;
        // This closure returns whether more documents are wanted.
        let mut visit_all = |hits: Vec<Hit>| -> Result<bool> {
            hits.into_iter().take(remaining).try_for_each(|hit| {
                remaining -= 1;
                let source = without_vectors(hit.source.as_ref().map_or("{}", |raw| raw.get()));
                visit(DocumentRecord { seq_no: hit.seq_no(), id: hit.id, version: 0, source })
            })?;
            Ok(remaining > 0)
        };
        // Most results fit in one page, so a plain search is tried before a scroll is opened.
        let hits = SearchResponse::parse(&self.cluster.search_raw(&self.aliases, &body, false)?)?
            .into_hits();
        if hits.len() < PAGE_SIZE {
            return visit_all(hits).map(drop);
        }
        let (mut scroll, mut page) =
            self.cluster.scroll(&self.aliases, &body, SCROLL_KEEP_ALIVE, false)?;
        while let hits = SearchResponse::parse(&page)?.into_hits()
            && !hits.is_empty()
            && visit_all(hits)?
        {
            xerj_proto::fault::check_cancelled()?;
            page = scroll.next_page(SCROLL_KEEP_ALIVE)?;
        }
        Ok(())
    }
}
