//! Gets documents by id: from the indexer, which knows the latest write, or from a commit.

use std::sync::Arc;

use serde::Serialize;
use serde_json::value::RawValue;
use xerj_elastic::dsl::SourceFilter;
use xerj_proto::fault::{Fault, Kind};
use xerj_proto::{DocumentKey, GetOutcome, GetRequest, PRIMARY_TERM, socket};

use crate::catalogue::{IndicesOptions, Resolved, Unresolved, View};
use crate::error::{ApiError, Result};
use crate::node::{Node, blocking, patiently};
use crate::request::Call;
use crate::writes::MAX_REPLY_SOURCE_BYTES;

/// The keys in one call to the indexer.
const KEYS_A_CALL: usize = 1000;

/// One document to get.
pub(super) struct Wanted {
    pub(super) index: Resolved,
    pub(super) id: String,
    pub(super) source_filter: Arc<SourceFilter>,
    pub(super) version: Option<u64>,
}

pub(super) struct Found {
    version: u64,
    seq_no: u64,
    pub(super) source: Option<String>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Reply {
    Found {
        _index: String,
        _id: String,
        _version: u64,
        _seq_no: u64,
        _primary_term: u64,
        found: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        _source: Option<Box<RawValue>>,
    },
    Missing {
        _index: String,
        _id: String,
        found: bool,
    },
}

/// What the URL says of how to get.
pub(super) struct Fetching {
    is_realtime: bool,
    refreshes: bool,
}

impl Fetching {
    pub(super) fn new(call: &mut Call) -> Result<Self> {
        call.accept(&["routing", "preference"]);
        Ok(Self {
            is_realtime: call.flag("realtime")?.unwrap_or(true),
            refreshes: call.flag("refresh")?.unwrap_or_default(),
        })
    }

    /// Gives a result for each.
    pub(super) async fn fetch(
        &self,
        node: &Node,
        mut wanted: Vec<Wanted>,
    ) -> Result<Vec<(Wanted, Result<Option<Found>>)>> {
        if self.refreshes {
            let mut names: Vec<_> = wanted.iter().map(|one| one.index.name.clone()).collect();
            names.sort_unstable();
            names.dedup();
            node.commit(names).await?;
            let view = node.catalogue.view();
            for one in &mut wanted {
                one.index = one_index(&view, &one.index.name)?;
            }
        }
        let (mut fetched, mut bytes) = (Vec::with_capacity(wanted.len()), 0);
        let mut wanted = wanted.into_iter();
        while let Some(first) = wanted.as_slice().first() {
            let results: Vec<_> = if self.key(first).is_some() {
                let keys = wanted.as_slice().iter().map_while(|one| self.key(one));
                let outcomes = ask_indexer(node, keys.take(KEYS_A_CALL).collect()).await?;
                let read = |(outcome, one): (_, Wanted)| (from_outcome(outcome, &one), one);
                outcomes.into_iter().zip(&mut wanted).map(read).collect()
            } else {
                let one = wanted.next();
                blocking(|| Ok(one.into_iter().map(|one| (from_commit(&one), one)).collect()))
                    .await?
            };
            for (result, one) in results {
                let source = result.iter().flatten().find_map(|found| found.source.as_ref());
                bytes += source.map_or(0, String::len);
                let result = result.and_then(|found| check_version(found, &one));
                fetched.push((one, result));
            }
            if bytes > MAX_REPLY_SOURCE_BYTES {
                return Err(ApiError::illegal_argument(format!(
                    "the documents come to over {} MB; ask for fewer, or narrow [_source]",
                    MAX_REPLY_SOURCE_BYTES >> 20
                )));
            }
        }
        Ok(fetched)
    }

    /// `None` if the last commit is to answer.
    fn key(&self, wanted: &Wanted) -> Option<DocumentKey> {
        let index = wanted.index.kind.mapped().filter(|_| self.is_realtime)?;
        Some(DocumentKey { index_id: index.entry.index_id, id: wanted.id.clone() })
    }
}

impl Reply {
    pub(super) fn new(wanted: Wanted, found: Option<Found>) -> Result<Self> {
        let (_index, _id) = (wanted.index.name, wanted.id);
        let Some(Found { version, seq_no, source }) = found else {
            return Ok(Self::Missing { _index, _id, found: false });
        };
        let _source = source.map(RawValue::from_string).transpose().map_err(Fault::unreadable)?;
        let (_version, _seq_no, _primary_term) = (version, seq_no, PRIMARY_TERM);
        Ok(Self::Found { _index, _id, _version, _seq_no, _primary_term, found: true, _source })
    }
}

/// The index of this name, or the only one under this alias. A get passes an alias's filter by.
pub(super) fn one_index(view: &View, name: &str) -> Result<Resolved> {
    view.check_named(name)?;
    if !view.indices.contains_key(name) && view.alias(name).is_empty() {
        return Err(Unresolved::missing(name).into());
    }
    let mut indices = view.resolve_indices(name, IndicesOptions::default())?;
    let only = indices.pop().filter(|_| indices.is_empty()).ok_or_else(|| {
        let reason =
            format!("the alias [{name}] has several indices; name one, or search by [ids]");
        ApiError::illegal_argument(reason)
    })?;
    Ok(Resolved { filters: None, ..only })
}

/// No field is stored apart from the source, so a list of stored fields only turns the source off.
pub(super) fn source_filter<'a>(
    given: Option<Arc<SourceFilter>>,
    stored_fields: Option<impl IntoIterator<Item = &'a str>>,
) -> Arc<SourceFilter> {
    let is_off = stored_fields.is_some_and(|names| names.into_iter().all(|name| name != "_source"));
    given.unwrap_or_else(|| Arc::new(SourceFilter { is_off, ..SourceFilter::default() }))
}

async fn ask_indexer(node: &Node, keys: Vec<DocumentKey>) -> Result<Vec<GetOutcome>> {
    let request = GetRequest { keys };
    let get = || async { node.documents.clone().get(request.clone()).await };
    patiently(async { Ok(socket::until_answered(get).await?.outcomes) }).await
}

fn from_outcome(outcome: GetOutcome, wanted: &Wanted) -> Result<Option<Found>> {
    let GetOutcome { refusal, source, version, seq_no } = outcome;
    if let Some(refusal) = refusal {
        return Err(ApiError::from(refusal).about_index(&wanted.index.name));
    }
    let filter = &wanted.source_filter;
    let narrow = |source: String| (!filter.is_off).then(|| filter.apply(&source));
    Ok(source.map(|source| Found { version, seq_no, source: narrow(source) }))
}

fn from_commit(wanted: &Wanted) -> Result<Option<Found>> {
    let Some(stored) = wanted.index.documents()?.find(&wanted.id)? else {
        return Ok(None);
    };
    let source = stored.source(&wanted.source_filter)?;
    Ok(Some(Found { version: stored.version(), seq_no: stored.seq_no(), source }))
}

fn check_version(found: Option<Found>, wanted: &Wanted) -> Result<Option<Found>> {
    match (&found, wanted.version) {
        (Some(Found { version, .. }), Some(required)) if *version != required => {
            let reason = format!(
                "[{}]: version conflict, the document has version [{version}] and not \
                 [{required}]; older versions are not kept",
                wanted.id
            );
            Err(ApiError::from(Fault::new(Kind::VERSION_CONFLICT, reason))
                .about_index(&wanted.index.name))
        }
        _ => Ok(found),
    }
}
