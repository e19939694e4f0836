//! A search that another engine carries out. It is checked here first, and its reply gets here what
//! only xerj gives: passages and savings.

use itertools::Itertools;
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use xerj_format::mapped::DocumentRecord;
use xerj_proto::fault::{Fault, Result};

use crate::dsl::SourceFilter;
use crate::dsl::values::items_of;
use crate::reader::{Reader, Stored};
use crate::search::fetch::savings::SavingsMeter;
use crate::search::fetch::{PASSAGE, passage};
use crate::search::reply::{Hit, Savings};
use crate::search::{Context, Found, SearchRequest};

/// Measuring a hit means fetching it whole, so the savings of further ones are estimated.
const MEASURED_HITS: usize = 20;

/// The engine that gave a reply.
pub trait Remote {
    /// Some documents of one index.
    fn stored(&self, index: &str, ids: &[&str]) -> Result<Vec<Option<Stored>>>;
    /// A hit's source as users see it.
    fn shown_source(&self, source: &str) -> String;
    /// A hit's `_seq_no` under the primary term 1.
    fn shown_seq_no(&self, seq_no: u64, primary_term: u64) -> u64;
}

impl SearchRequest {
    /// Its body, without what xerj adds to a hit. `query` may still be of a kind that only xerj has.
    pub fn to_relay(&self, context: &Context<'_>) -> Map<String, Value> {
        let mut body = self.written.clone();
        if self.is_narrowed_here(context) {
            body.insert("_source".into(), true.into());
        }
        if let Some(fields) = body.get_mut("fields") {
            let wanted = items_of(fields.take()).into_iter();
            *fields = wanted.filter(|it| it != PASSAGE && it["field"] != PASSAGE).collect();
        }
        if self.count_up_to >= Some(i32::MAX as u64) {
            body.insert("track_total_hits".into(), true.into());
        }
        body
    }

    /// A cluster respells the numbers of a source that it narrows. Files are too large to fetch whole.
    fn is_narrowed_here(&self, context: &Context<'_>) -> bool {
        let source = self.source();
        !source.is_off
            && *source != SourceFilter::default()
            && !context.readers.iter().any(Reader::is_files)
    }
}

impl Found {
    /// Reads the reply to [`SearchRequest::to_relay`]. The context's readers need no documents.
    pub fn relayed(
        reply: &str,
        context: &Context<'_>,
        request: &SearchRequest,
        remote: &dyn Remote,
    ) -> Result<Self> {
        xerj_proto::fault::add_to_reply(reply.len())?;
        let mut found: Self = serde_json::from_str(reply).map_err(Fault::unreadable)?;
        found.terminated_early =
            found.terminated_early.filter(|_| request.terminate_after.is_some());
        let (hits, fetch) = (&mut found.hits.hits, &request.page.fetch);
        hits.iter_mut().try_for_each(|hit| show(hit, remote))?;

        let mut meter = SavingsMeter::new(&fetch.source);
        let (all, mut measured, is_narrowed_here) =
            (hits.len(), 0, request.is_narrowed_here(context));
        for hit in hits.iter_mut().filter(|_| is_narrowed_here) {
            let source = hit.source.take().map_or("{}".into(), |source| source.get().to_owned());
            let narrowed = fetch.source.apply(&source);
            meter.add(
                &Stored::Document(DocumentRecord { source, ..Default::default() }),
                narrowed.len(),
            )?;
            hit.source = Some(RawValue::from_string(narrowed).map_err(Fault::unreadable)?);
            measured += 1;
        }
        let fetched = match (fetch.has_passage, meter.is_narrowed() && !is_narrowed_here) {
            (true, _) => all,
            (false, true) => all.min(MEASURED_HITS),
            (false, false) => 0,
        };
        for (index, own) in hits[..fetched].iter_mut().into_group_map_by(|hit| hit.index.clone()) {
            let Some(reader) = context.readers.iter().find(|it| it.name() == index) else {
                continue;
            };
            let own = own.into_iter().filter(|hit| hit.id.is_some()).collect_vec();
            let stored = remote
                .stored(&index, &own.iter().filter_map(|hit| hit.id.as_deref()).collect_vec())?;
            for (hit, stored) in own.into_iter().zip(stored) {
                let Some(stored) = stored else { continue };
                if !is_narrowed_here {
                    meter
                        .add(&stored, hit.source.as_ref().map_or(0, |source| source.get().len()))?;
                    measured += 1;
                }
                if fetch.has_passage {
                    let sought = reader.prepare(context.query, context.now, true)?.sought();
                    passage::add(hit, context, reader, &stored, &sought)?;
                }
            }
        }
        found.savings = meter.finish().map(|it| match measured == all {
            true => it,
            false => Savings {
                bytes: it.bytes * all as u64 / measured.max(1) as u64,
                measured: "sampled",
                ..it
            },
        });
        Ok(found)
    }
}

fn show(hit: &mut Hit, remote: &dyn Remote) -> Result<()> {
    let source = hit.source.take().map(|it| RawValue::from_string(remote.shown_source(it.get())));
    hit.source = source.transpose().map_err(Fault::unreadable)?;
    if let Some((seq_no, primary_term)) = hit.seq_no.zip(hit.primary_term) {
        (hit.seq_no, hit.primary_term) = (Some(remote.shown_seq_no(seq_no, primary_term)), Some(1));
    }
    let mut inner = hit.inner_hits.values_mut().flat_map(|inner| &mut inner.hits.hits);
    inner.try_for_each(|hit| show(hit, remote))
}
