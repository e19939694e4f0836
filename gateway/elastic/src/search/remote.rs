//! Adapts a search that a remote cluster runs.
//!
//! The request is validated locally first. The cluster's reply is then extended with what only xerj
//! provides, which is passages and savings.

use itertools::Itertools;
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use xerj_format::mapped::DocumentRecord;
use xerj_proto::fault::{Fault, Result};

use crate::dsl::SourceFilter;
use crate::dsl::values::items_of;
use crate::reader::{IndexReader, StoredDocument};
use crate::search::fetch::savings::SavingsMeter;
use crate::search::fetch::{PASSAGE, passage};
use crate::search::reply::{Hit, Savings};
use crate::search::{SearchContext, SearchRequest, SearchResponse};

/// The maximum number of hits whose savings are measured. Measuring a hit means fetching its whole
/// source, so the savings of the other hits are estimated.
const MAX_MEASURED_HITS: usize = 20;

/// The cluster that ran a search.
pub trait RemoteEngine {
    /// Fetches the documents with these ids from one index.
    fn stored(&self, index: &str, ids: &[&str]) -> Result<Vec<Option<StoredDocument>>>;
    /// Converts a hit's source from the form that the cluster stores to the form that users see.
    fn visible_source(&self, source: &str) -> String;
    /// Converts the cluster's sequence number and primary term into a `_seq_no` whose primary term
    /// is 1.
    fn visible_seq_no(&self, seq_no: u64, primary_term: u64) -> u64;
}

impl SearchRequest {
    /// Returns the request body for the cluster, without the fields that xerj adds to hits itself.
    /// Its `query` may still contain query types that only xerj supports.
    pub fn to_remote_body(&self, context: &SearchContext<'_>) -> Map<String, Value> {
        let mut body = self.raw_body.clone();
        if self.is_filtered_locally(context) {
            body.insert("_source".into(), true.into());
        }
        if let Some(fields) = body.get_mut("fields") {
            let requested = items_of(fields.take()).into_iter();
            *fields =
                requested.filter(|entry| entry != PASSAGE && entry["field"] != PASSAGE).collect();
        }
        if self.total_hits_limit >= Some(i32::MAX as u64) {
            body.insert("track_total_hits".into(), true.into());
        }
        body
    }

    /// Returns whether `_source` is filtered locally rather than by the cluster.
    ///
    /// A cluster reformats the numbers in a source that it filters, so filtering locally is
    /// preferred. Files are the exception, because they are too large to fetch whole.
    fn is_filtered_locally(&self, context: &SearchContext<'_>) -> bool {
        let source = self.source();
        !source.is_off
            && *source != SourceFilter::default()
            && !context.readers.iter().any(IndexReader::is_file_view)
    }
}

impl SearchResponse {
    /// Parses the cluster's reply to [`SearchRequest::to_remote_body`]. The context's readers only
    /// provide mappings, and need not hold any documents.
    pub fn from_remote_reply(
        reply: &str,
        context: &SearchContext<'_>,
        request: &SearchRequest,
        remote: &dyn RemoteEngine,
    ) -> Result<Self> {
        xerj_proto::fault::count_reply_bytes(reply.len())?;
        let mut response: Self = serde_json::from_str(reply).map_err(Fault::unreadable)?;
        response.terminated_early =
            response.terminated_early.filter(|_| request.terminate_after.is_some());
        let hits = &mut response.hits.hits;
        let fetch = &request.page.fetch;
        hits.iter_mut().try_for_each(|hit| convert_hit(hit, remote))?;

        let mut meter = SavingsMeter::new(&fetch.source);
        let hit_count = hits.len();
        let mut measured = 0;
        let is_filtered_locally = request.is_filtered_locally(context);
        for hit in hits.iter_mut().filter(|_| is_filtered_locally) {
            let source = hit.source.take().map_or("{}".into(), |source| source.get().to_owned());
            let filtered = fetch.source.apply(&source);
            meter.add(
                &StoredDocument::Document(DocumentRecord { source, ..Default::default() }),
                filtered.len(),
            )?;
            hit.source = Some(RawValue::from_string(filtered).map_err(Fault::unreadable)?);
            measured += 1;
        }
        let fetch_count = match (fetch.has_passage, meter.is_filtered() && !is_filtered_locally) {
            (true, _) => hit_count,
            (false, true) => hit_count.min(MAX_MEASURED_HITS),
            (false, false) => 0,
        };
        for (index, index_hits) in
            hits[..fetch_count].iter_mut().into_group_map_by(|hit| hit.index.clone())
        {
            let Some(reader) = context.readers.iter().find(|reader| reader.name() == index) else {
                continue;
            };
            let index_hits = index_hits.into_iter().filter(|hit| hit.id.is_some()).collect_vec();
            let ids = index_hits.iter().filter_map(|hit| hit.id.as_deref()).collect_vec();
            let stored = remote.stored(&index, &ids)?;
            for (hit, stored) in index_hits.into_iter().zip(stored) {
                let Some(stored) = stored else { continue };
                if !is_filtered_locally {
                    let sent_bytes = hit.source.as_ref().map_or(0, |source| source.get().len());
                    meter.add(&stored, sent_bytes)?;
                    measured += 1;
                }
                if fetch.has_passage {
                    let targets =
                        reader.prepare(context.query, context.now, true)?.highlight_targets();
                    passage::add(hit, context, reader, &stored, &targets)?;
                }
            }
        }
        response.savings = meter.finish().map(|savings| {
            if measured == hit_count {
                return savings;
            }
            let extrapolated = savings.bytes * hit_count as u64 / measured.max(1) as u64;
            Savings { bytes: extrapolated, measured: "sampled", ..savings }
        });
        Ok(response)
    }
}

/// Converts a hit and its inner hits into the form that users see.
fn convert_hit(hit: &mut Hit, remote: &dyn RemoteEngine) -> Result<()> {
    let source =
        hit.source.take().map(|source| RawValue::from_string(remote.visible_source(source.get())));
    hit.source = source.transpose().map_err(Fault::unreadable)?;
    if let Some((seq_no, primary_term)) = hit.seq_no.zip(hit.primary_term) {
        hit.seq_no = Some(remote.visible_seq_no(seq_no, primary_term));
        hit.primary_term = Some(1);
    }
    let mut inner = hit.inner_hits.values_mut().flat_map(|inner| &mut inner.hits.hits);
    inner.try_for_each(|hit| convert_hit(hit, remote))
}
