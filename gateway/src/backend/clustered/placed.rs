//! Where in the cluster one of xerj's indices is, and its documents by id.

use std::time::Duration;

use itertools::Itertools;
use serde_json::json;
use xerj_elastic::reader::Stored;
use xerj_format::mapped::DocumentRecord;
use xerj_opensearch::{Cluster, Hit, Page, files, names, without_vectors};

use crate::backend::Documents;
use crate::catalogue::{IndexKind, Resolved};
use crate::error::Result;

const PAGE_DOCUMENTS: usize = 1000;
const GETS_A_REQUEST: usize = 100;
const SCROLL_KEEP_ALIVE: Duration = Duration::from_secs(60);

pub(super) struct Placed {
    cluster: Cluster,
    pub(super) index: Resolved,
    /// What it is searched by. A dataset has one for each shape.
    pub(super) aliases: Vec<String>,
    /// What the cluster gives as `_index` for each of those.
    pub(super) own_names: Vec<String>,
}

impl Placed {
    pub(super) fn new(cluster: &Cluster, index: &Resolved) -> Self {
        let id = index.kind.index_id();
        let (aliases, own_names) = match index.kind.dataset() {
            Some(dataset) => {
                let shapes = dataset.entry().shapes.iter();
                shapes.map(|it| (names::rows_alias(id, *it), names::rows_index(id, *it))).unzip()
            }
            None => (vec![names::alias(id)], vec![index.name.clone()]),
        };
        Self { cluster: cluster.clone(), index: index.clone(), aliases, own_names }
    }

    pub(super) fn stored(&self, ids: &[&str]) -> xerj_opensearch::Result<Vec<Option<Stored>>> {
        if let IndexKind::Folder(listed) = &self.index.kind {
            let ids = ids.iter().map(|id| files::file_id(id)).collect_vec();
            let records = self.cluster.records(listed.folder.index_id, &ids, false)?.into_iter();
            return Ok(records.map(|record| record.map(|it| Stored::File(it.into()))).collect());
        }
        let mut stored = Vec::new();
        for ids in ids.chunks(GETS_A_REQUEST) {
            let keys =
                ids.iter().cartesian_product(&self.aliases).map(|(id, alias)| (&**alias, *id));
            let found = self.cluster.get(keys, false)?;
            for (id, found) in ids.iter().zip(found.chunks(self.aliases.len().max(1))) {
                stored.push(found.iter().flatten().next().map(|got| {
                    let (version, seq_no, source) =
                        (got.version, got.seq_no(), got.text().unwrap_or_default());
                    Stored::Document(DocumentRecord {
                        id: (*id).to_owned(),
                        version,
                        seq_no,
                        source,
                    })
                }));
            }
        }
        Ok(stored)
    }
}

impl Documents for Placed {
    fn find(&self, id: &str) -> Result<Option<Stored>> {
        Ok(self.stored(&[id])?.pop().flatten())
    }

    fn visit(
        &self,
        having: Option<(&str, &str)>,
        most: usize,
        visit: &mut dyn FnMut(DocumentRecord) -> Result<()>,
    ) -> Result<()> {
        let query =
            having.map_or(json!({"match_all": {}}), |(field, text)| json!({"term": {field: text}}));
        let body = json!({"query": query, "size": PAGE_DOCUMENTS, "sort": ["_doc"], "seq_no_primary_term": true});
        let mut room = most;
        let mut visit_all = |hits: Vec<Hit>| -> Result<bool> {
            hits.into_iter().take(room).try_for_each(|hit| {
                room -= 1;
                let source = without_vectors(hit.source.as_ref().map_or("{}", |it| it.get()));
                visit(DocumentRecord { seq_no: hit.seq_no(), id: hit.id, version: 0, source })
            })?;
            Ok(room > 0)
        };
        // Most fit one page, which leaves nothing open in the cluster.
        let hits =
            Page::of(&self.cluster.search_as_written(&self.aliases, &body, false)?)?.into_hits();
        if hits.len() < PAGE_DOCUMENTS {
            return visit_all(hits).map(drop);
        }
        let (mut scroll, mut page) =
            self.cluster.scroll(&self.aliases, &body, SCROLL_KEEP_ALIVE, false)?;
        while let hits = Page::of(&page)?.into_hits()
            && !hits.is_empty()
            && visit_all(hits)?
        {
            xerj_proto::fault::check_cancelled()?;
            page = scroll.next(SCROLL_KEEP_ALIVE)?;
        }
        Ok(())
    }
}
