//! The catalogue that all nodes share. It is one document, updated with optimistic concurrency
//! control.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use xerj_format::layout::{CatalogueCheckpoint, VERSION};
use xerj_indexer::catalogue::CatalogueListing;

use super::ClusterBackend;
use crate::files::{PackedRecord, pack};
use crate::names::CATALOGUE;
use crate::{Cluster, Error, FetchedDocument, Request, Result, unfold_seq_no};

const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// Every request to the node waits for this read, so it fails over quickly from a hanging host.
const READ_TIMEOUT: Duration = Duration::from_secs(5);
/// The maximum time that an update waits for this node's other updates to finish.
const UPDATE_LOCK_TIMEOUT: Duration = Duration::from_secs(15);
const POLLS_PER_HEALTH_CHECK: u64 = 5;
const DOCUMENT_ID: &str = "catalogue";

/// The shared catalogue as it was last read.
#[derive(Clone, Default)]
pub(super) struct SharedCatalogue {
    pub(super) listing: Arc<CatalogueListing>,
    header: CatalogueHeader,
    /// The document's sequence number, or `None` if the document does not exist yet.
    seq_no: Option<u64>,
}

/// The fields that identify a revision of the catalogue without loading its contents.
#[derive(Clone, Copy, Default, Deserialize, PartialEq)]
struct CatalogueHeader {
    format: u32,
    /// A random id that distinguishes this catalogue from a deleted one or from another cluster's.
    #[serde(rename = "birth")]
    catalogue_id: u64,
    /// A number that increases with each change.
    #[serde(rename = "edition")]
    revision: u64,
}

impl ClusterBackend {
    /// Polls for other nodes' changes and for the cluster's health. This function never returns.
    pub(crate) fn poll_forever(&self) {
        for round in 1.. {
            thread::sleep(POLL_INTERVAL);
            self.poll();
            if round % POLLS_PER_HEALTH_CHECK == 0 {
                let request = Request::get("/_cluster/health/.xerj-*?expand_wildcards=all")
                    .with_timeout(READ_TIMEOUT);
                let health = self.cluster.with_retry_condition(|_| false).send::<Value>(&request);
                let is_red = health.is_ok_and(|health| health["status"] == "red");
                self.has_unassigned_shards.store(is_red, Ordering::Relaxed);
            }
        }
    }

    pub(super) fn poll(&self) {
        // A short outage is tolerated, so that requests are not rejected while a replica takes
        // over.
        let cluster = self.cluster.with_retry_condition(|waited| waited < 2 * POLL_INTERVAL);
        match cluster.dialect().and_then(|_| self.read_shared_catalogue(&cluster)) {
            // The catalogue is adopted even if it is unchanged, because a share's heartbeat can
            // expire.
            Ok(_) => self.adopt(&self.shared_catalogue.lock()),
            Err(error) => {
                if self.outage.lock().replace(error.to_string()).is_none() {
                    tracing::warn!("{error}");
                }
            }
        }
    }

    /// Reads the latest shared catalogue, and applies it to this node's catalogue.
    pub(super) fn read_shared_catalogue(&self, cluster: &Cluster) -> Result<SharedCatalogue> {
        let before = self.shared_catalogue.lock().clone();
        let header = fetch(cluster, json!(["format", "birth", "edition"]))?;
        let latest: CatalogueHeader =
            header.map(|document| document.read()).transpose()?.unwrap_or_default();
        let read = if latest == before.header { before.clone() } else { load(cluster)? };
        if self.outage.lock().take().is_some() {
            tracing::info!("the backend is back");
        }
        Ok(self.store_if_newer(read, before.header))
    }

    /// Applies `change` to the latest listing, and retries if another node writes first. The
    /// callback receives the revision that it creates. It blocks this node's other updates, so it
    /// must not wait long for the cluster.
    pub(super) fn update_shared_catalogue<E: From<Error>>(
        &self,
        mut change: impl FnMut(&mut CatalogueListing, u64) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let timed_out = || Error::Unavailable("its catalogue is not accepting changes".into());
        let _guard = self.update_lock.try_lock_for(UPDATE_LOCK_TIMEOUT).ok_or_else(timed_out)?;
        let cluster = &self.cluster;
        // A write whose response was lost conflicts with itself when it is retried. Remembering
        // what was sent detects that case.
        let mut sent: Option<SharedCatalogue> = None;
        for attempt in 1.. {
            let before = self.read_shared_catalogue(cluster)?;
            if sent
                .is_some_and(|sent| sent.header == before.header && sent.listing == before.listing)
            {
                break;
            }
            let mut listing = CatalogueListing::clone(&before.listing);
            let revision = before.header.revision + 1;
            change(&mut listing, revision)?;
            if listing == *before.listing {
                break;
            }
            let catalogue_id = if before.seq_no.is_some() {
                before.header.catalogue_id
            } else {
                fastrand::u64(1..1 << 53)
            };
            let next = SharedCatalogue {
                listing: listing.into(),
                header: CatalogueHeader { format: VERSION, catalogue_id, revision },
                seq_no: None,
            };
            match replace(cluster, before.seq_no, &next) {
                Err(error) if error.has_type("version_conflict_engine_exception") => {
                    sent = Some(next)
                }
                written => {
                    self.store_if_newer(
                        SharedCatalogue { seq_no: Some(written?), ..next },
                        before.header,
                    );
                    break;
                }
            }
            thread::sleep(Duration::from_millis(fastrand::u64(..10 * attempt.min(50))));
        }
        Ok(())
    }

    /// Rebuilds this node's catalogue from the shared catalogue and this node's own runs.
    pub(super) fn adopt(&self, cached: &SharedCatalogue) {
        self.catalogue.lock().adopt_shared(&cached.listing, self.node, self.vectors.embedder());
    }

    /// Stores `read` if it is newer than the cached catalogue, and returns the newer of the two. A
    /// read can be stale because of a lagging replica or a slow thread. `before` is the header that
    /// was cached when the read began.
    fn store_if_newer(&self, read: SharedCatalogue, before: CatalogueHeader) -> SharedCatalogue {
        let mut cached = self.shared_catalogue.lock();
        let is_newer = if read.header.catalogue_id == cached.header.catalogue_id {
            read.header.revision > cached.header.revision
        } else {
            cached.header == before
        };
        if is_newer {
            *cached = read;
            self.adopt(&cached);
        }
        cached.clone()
    }
}

/// Fetches and decodes the whole catalogue. A cluster that has none yet yields an empty catalogue.
fn load(cluster: &Cluster) -> Result<SharedCatalogue> {
    let Some(document) = fetch(cluster, true.into())? else {
        return Ok(SharedCatalogue::default());
    };
    let header: CatalogueHeader = document.read()?;
    if header.format != VERSION {
        return Err(Error::Unusable(format!(
            "the backend's catalogue has format version {}, and this xerj reads version \
             {VERSION}; upgrade xerj",
            header.format
        )));
    }
    let checkpoint: CatalogueCheckpoint = document.read::<PackedRecord>()?.unpack()?;
    Ok(SharedCatalogue {
        listing: Arc::new(checkpoint.into()),
        header,
        seq_no: Some(document.seq_no()),
    })
}

/// Fetches the catalogue's document, with the fields that the `_source` filter selects.
fn fetch(cluster: &Cluster, source: Value) -> Result<Option<FetchedDocument>> {
    let docs = json!({"docs": [{"_index": CATALOGUE, "_id": DOCUMENT_ID, "_source": source}]});
    match cluster.multi_get(&Request::post("/_mget", &docs).with_timeout(READ_TIMEOUT)) {
        Err(error) if error.has_type("index_not_found_exception") => Ok(None),
        found => Ok(found?.pop().flatten()),
    }
}

/// Writes the catalogue if its sequence number is still `seq_no`, or creates it if that is `None`.
/// Returns the new sequence number.
fn replace(cluster: &Cluster, seq_no: Option<u64>, next: &SharedCatalogue) -> Result<u64> {
    let condition = match seq_no.map(unfold_seq_no) {
        Some((seq_no, term)) => format!("if_seq_no={seq_no}&if_primary_term={term}"),
        None => {
            let settings =
                json!({"hidden": true, "number_of_shards": 1, "auto_expand_replicas": "0-2"});
            let index = json!({"settings": settings, "mappings": {"dynamic": false}});
            match cluster.send::<Value>(&Request::put(format!("/{CATALOGUE}"), &index)) {
                Err(error) if !error.has_type("resource_already_exists_exception") => {
                    return Err(error);
                }
                _ => "op_type=create".into(),
            }
        }
    };
    let CatalogueHeader { format, catalogue_id, revision } = next.header;
    let record = pack(&next.listing.to_checkpoint());
    let source = json!({
        "format": format,
        "birth": catalogue_id,
        "edition": revision,
        "record": record,
    });
    let written: FetchedDocument = cluster
        .send(&Request::put(format!("/{CATALOGUE}/_doc/{DOCUMENT_ID}?{condition}"), &source))?;
    Ok(written.seq_no())
}
