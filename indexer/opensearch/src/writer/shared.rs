//! The catalogue that all nodes share: one document, replaced only if no one else has meanwhile.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use xerj_format::layout::{CatalogueCheckpoint, VERSION};
use xerj_indexer::catalogue::Listing;

use super::Clustered;
use crate::files::{Packed, pack};
use crate::names::CATALOGUE;
use crate::{Cluster, Error, Got, Request, Result, unfold_seq_no};

const POLL_PAUSE: Duration = Duration::from_secs(1);
/// Each request to the node waits for this read, so a host that hangs is given up soon.
const READ_TIMEOUT: Duration = Duration::from_secs(5);
const TURN_PATIENCE: Duration = Duration::from_secs(15);
const POLLS_A_HEALTH_CHECK: u64 = 5;
const ID: &str = "catalogue";

/// The shared catalogue as it was last read.
#[derive(Clone, Default)]
pub(super) struct Known {
    pub(super) listing: Arc<Listing>,
    head: Head,
    /// `None` until it has been written.
    seq_no: Option<u64>,
}

#[derive(Clone, Copy, Default, Deserialize, PartialEq)]
struct Head {
    format: u32,
    /// Tells it from the catalogue of another cluster, or one that was deleted.
    birth: u64,
    /// Rises with each change.
    edition: u64,
}

impl Clustered {
    /// Takes in other nodes' changes as they come. Never returns.
    pub(crate) fn follow(&self) {
        for round in 1.. {
            thread::sleep(POLL_PAUSE);
            self.poll();
            if round % POLLS_A_HEALTH_CHECK == 0 {
                let request = Request::get("/_cluster/health/.xerj-*?expand_wildcards=all")
                    .within(READ_TIMEOUT);
                let health = self.cluster.with_patience(|_| false).ask::<Value>(&request);
                self.lacks_shards
                    .store(health.is_ok_and(|it| it["status"] == "red"), Ordering::Relaxed);
            }
        }
    }

    pub(super) fn poll(&self) {
        // A replica takes over within moments, and no request is turned away for that.
        let cluster = self.cluster.with_patience(|waited| waited < 2 * POLL_PAUSE);
        match cluster.dialect().and_then(|_| self.read_shared(&cluster)) {
            // Shares fall silent without any change.
            Ok(_) => self.show(&self.known.lock()),
            Err(error) => {
                if self.away.lock().replace(error.to_string()).is_none() {
                    tracing::warn!("{error}");
                }
            }
        }
    }

    /// The latest, which this node's catalogue then shows too.
    pub(super) fn read_shared(&self, cluster: &Cluster) -> Result<Known> {
        let before = self.known.lock().clone();
        let head = fetch(cluster, json!(["format", "birth", "edition"]))?;
        let is_known =
            head.map(|got| got.read()).transpose()?.unwrap_or(Head::default()) == before.head;
        let read = match (!is_known).then(|| fetch(cluster, true.into())).transpose()? {
            None => before.clone(),
            Some(None) => Known::default(),
            Some(Some(got)) => {
                let head: Head = got.read()?;
                if head.format != VERSION {
                    return Err(Error::Unusable(format!(
                        "the backend's catalogue has format version {}, and this xerj reads version \
                         {VERSION}; upgrade xerj",
                        head.format
                    )));
                }
                let listed: CatalogueCheckpoint = got.read::<Packed>()?.unpack()?;
                Known { listing: Arc::new(listed.into()), head, seq_no: Some(got.seq_no()) }
            }
        };
        if self.away.lock().take().is_some() {
            tracing::info!("the backend is back");
        }
        Ok(self.take_in(read, before.head))
    }

    /// Has `change` alter the latest listing, again if another node comes first. It is told the
    /// edition that it makes. Others wait their turn, so it must not wait long for the cluster.
    pub(super) fn change_shared<E: From<Error>>(
        &self,
        mut change: impl FnMut(&mut Listing, u64) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let is_held_up = || Error::Away("its catalogue does not take changes now".into());
        let (_turn, cluster) =
            (self.changing.try_lock_for(TURN_PATIENCE).ok_or_else(is_held_up)?, &self.cluster);
        // A write whose answer was lost conflicts with itself when it is sent again.
        let mut sent: Option<Known> = None;
        for attempt in 1.. {
            let before = self.read_shared(cluster)?;
            if sent.is_some_and(|sent| sent.head == before.head && sent.listing == before.listing) {
                break;
            }
            let (mut listing, edition) = (Listing::clone(&before.listing), before.head.edition + 1);
            change(&mut listing, edition)?;
            if listing == *before.listing {
                break;
            }
            let birth =
                if before.seq_no.is_some() { before.head.birth } else { fastrand::u64(1..1 << 53) };
            let next = Known {
                listing: listing.into(),
                head: Head { format: VERSION, birth, edition },
                seq_no: None,
            };
            match replace(cluster, before.seq_no, &next) {
                Err(error) if error.is("version_conflict_engine_exception") => sent = Some(next),
                written => {
                    self.take_in(Known { seq_no: Some(written?), ..next }, before.head);
                    break;
                }
            }
            thread::sleep(Duration::from_millis(fastrand::u64(..10 * attempt.min(50))));
        }
        Ok(())
    }

    /// Lays this node's runs over the shared catalogue again.
    pub(super) fn show(&self, known: &Known) {
        self.catalogue.lock().adopt(&known.listing, self.node, self.vectors.embedder());
    }

    /// `before` is what was known when the read began. A replica may lag, and so may a thread.
    fn take_in(&self, read: Known, before: Head) -> Known {
        let mut known = self.known.lock();
        let is_newer = match read.head.birth == known.head.birth {
            true => read.head.edition > known.head.edition,
            false => known.head == before,
        };
        if is_newer {
            *known = read;
            self.show(&known);
        }
        known.clone()
    }
}

fn fetch(cluster: &Cluster, source: Value) -> Result<Option<Got>> {
    let docs = json!({"docs": [{"_index": CATALOGUE, "_id": ID, "_source": source}]});
    match cluster.get_by(&Request::post("/_mget", &docs).within(READ_TIMEOUT)) {
        Err(error) if error.is("index_not_found_exception") => Ok(None),
        found => Ok(found?.pop().flatten()),
    }
}

/// Gives the new `_seq_no`.
fn replace(cluster: &Cluster, seq_no: Option<u64>, next: &Known) -> Result<u64> {
    let condition = match seq_no.map(unfold_seq_no) {
        Some((seq_no, term)) => format!("if_seq_no={seq_no}&if_primary_term={term}"),
        None => {
            let settings =
                json!({"hidden": true, "number_of_shards": 1, "auto_expand_replicas": "0-2"});
            let index = json!({"settings": settings, "mappings": {"dynamic": false}});
            match cluster.ask::<Value>(&Request::put(format!("/{CATALOGUE}"), &index)) {
                Err(error) if !error.is("resource_already_exists_exception") => return Err(error),
                _ => "op_type=create".into(),
            }
        }
    };
    let Head { format, birth, edition } = next.head;
    let record = pack(&next.listing.to_checkpoint());
    let source = json!({"format": format, "birth": birth, "edition": edition, "record": record});
    let written: Got =
        cluster.ask(&Request::put(format!("/{CATALOGUE}/_doc/{ID}?{condition}"), &source))?;
    Ok(written.seq_no())
}
