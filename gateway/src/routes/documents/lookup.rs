//! Fetches documents by id, either from the indexer, which knows the latest writes, or from the
//! last commit.

use std::sync::Arc;

use serde::Serialize;
use serde_json::value::RawValue;
use xerj_elastic::dsl::SourceFilter;
use xerj_proto::fault::{Fault, FaultKind};
use xerj_proto::{DocumentKey, GetOutcome, GetRequest, PRIMARY_TERM, socket};

use crate::catalogue::{CatalogueView, IndicesOptions, ResolveError, ResolvedIndex};
use crate::error::{ApiError, Result};
use crate::node::{MAX_REPLY_SOURCE_BYTES, Node, with_indexer_timeout};
use crate::request::ApiCall;
use crate::tasks::run_blocking;

/// The maximum number of documents to ask the indexer for in one call.
const MAX_KEYS_PER_CALL: usize = 1000;

/// A request for one document.
pub(super) struct DocumentLookup {
    pub(super) index: ResolvedIndex,
    pub(super) id: String,
    pub(super) source_filter: Arc<SourceFilter>,
    /// The version that the document must have, if the request gives one.
    pub(super) version: Option<u64>,
}

pub(super) struct FetchedDocument {
    version: u64,
    seq_no: u64,
    pub(super) source: Option<String>,
}

/// The JSON reply for one document.
#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum GetReply {
    Present {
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

/// The URL options that apply to every document of a get request.
pub(super) struct GetOptions {
    /// Whether to see writes that have not been committed yet.
    is_realtime: bool,
    /// Whether to commit the indices before reading.
    refreshes: bool,
}

impl GetOptions {
    pub(super) fn new(call: &mut ApiCall) -> Result<Self> {
        call.ignore_params(&["routing", "preference"]);
        Ok(Self {
            is_realtime: call.take_flag("realtime")?.unwrap_or(true),
            refreshes: call.take_flag("refresh")?.unwrap_or_default(),
        })
    }

    /// Fetches the documents, and returns each request with its own result, in order.
    pub(super) async fn fetch(
        &self,
        node: &Node,
        mut lookups: Vec<DocumentLookup>,
    ) -> Result<Vec<(DocumentLookup, Result<Option<FetchedDocument>>)>> {
        if self.refreshes {
            let mut names: Vec<_> =
                lookups.iter().map(|lookup| lookup.index.name.clone()).collect();
            names.sort_unstable();
            names.dedup();
            node.commit(names).await?;
            let view = node.catalogue.view();
            for lookup in &mut lookups {
                lookup.index = single_index(&view, &lookup.index.name)?;
            }
        }
        let mut fetched = Vec::with_capacity(lookups.len());
        let mut bytes = 0;
        let mut lookups = lookups.into_iter();
        while let Some(first) = lookups.as_slice().first() {
            let results: Vec<_> = if self.realtime_key(first).is_some() {
                // Consecutive realtime lookups are sent to the indexer together.
                let keys = lookups.as_slice().iter().map_while(|lookup| self.realtime_key(lookup));
                let outcomes =
                    get_from_indexer(node, keys.take(MAX_KEYS_PER_CALL).collect()).await?;
                let read = |(outcome, lookup): (_, DocumentLookup)| {
                    (from_outcome(outcome, &lookup), lookup)
                };
                outcomes.into_iter().zip(&mut lookups).map(read).collect()
            } else {
                let next = lookups.next();
                let read = |lookup| (from_commit(&lookup), lookup);
                run_blocking(move || Ok(next.into_iter().map(read).collect())).await?
            };
            for (result, lookup) in results {
                let source = result.iter().flatten().find_map(|found| found.source.as_ref());
                bytes += source.map_or(0, String::len);
                let result = result.and_then(|found| check_version(found, &lookup));
                fetched.push((lookup, result));
            }
            if bytes > MAX_REPLY_SOURCE_BYTES {
                return Err(ApiError::illegal_argument(format!(
                    "the documents total over {} MB; ask for fewer, or narrow [_source]",
                    MAX_REPLY_SOURCE_BYTES >> 20
                )));
            }
        }
        Ok(fetched)
    }

    /// Returns the key to send to the indexer, or `None` if the document is to be read from the
    /// last commit.
    fn realtime_key(&self, lookup: &DocumentLookup) -> Option<DocumentKey> {
        let index = lookup.index.kind.mapped().filter(|_| self.is_realtime)?;
        Some(DocumentKey { index_id: index.entry.index_id, id: lookup.id.clone() })
    }
}

impl GetReply {
    pub(super) fn new(lookup: DocumentLookup, found: Option<FetchedDocument>) -> Result<Self> {
        let Some(FetchedDocument { version, seq_no, source }) = found else {
            return Ok(Self::Missing { _index: lookup.index.name, _id: lookup.id, found: false });
        };
        Ok(Self::Present {
            _index: lookup.index.name,
            _id: lookup.id,
            _version: version,
            _seq_no: seq_no,
            _primary_term: PRIMARY_TERM,
            found: true,
            _source: source.map(RawValue::from_string).transpose().map_err(Fault::unreadable)?,
        })
    }
}

/// Resolves the name of an index, or of an alias with exactly one index. As in Elasticsearch, a get
/// ignores the alias's filter.
pub(super) fn single_index(view: &CatalogueView, name: &str) -> Result<ResolvedIndex> {
    view.check_visible(name)?;
    if !view.indices.contains_key(name) && view.alias(name).is_empty() {
        return Err(ResolveError::missing(name).into());
    }
    let mut indices = view.resolve_indices(name, IndicesOptions::default())?;
    let only = indices.pop().filter(|_| indices.is_empty()).ok_or_else(|| {
        let reason =
            format!("the alias [{name}] has several indices; name one, or search by [ids]");
        ApiError::illegal_argument(reason)
    })?;
    Ok(ResolvedIndex { filters: None, ..only })
}

/// Returns the `given` source filter, or derives one from `stored_fields`. No field is stored apart
/// from the source, so a list of stored fields only turns the source off, unless it includes
/// `_source`.
pub(super) fn source_filter<'a>(
    given: Option<Arc<SourceFilter>>,
    stored_fields: Option<impl IntoIterator<Item = &'a str>>,
) -> Arc<SourceFilter> {
    let is_off = stored_fields.is_some_and(|names| names.into_iter().all(|name| name != "_source"));
    given.unwrap_or_else(|| Arc::new(SourceFilter { is_off, ..SourceFilter::default() }))
}

async fn get_from_indexer(node: &Node, keys: Vec<DocumentKey>) -> Result<Vec<GetOutcome>> {
    let request = GetRequest { keys };
    let get = || async { node.documents.clone().get(request.clone()).await };
    with_indexer_timeout(async { Ok(socket::retry_while_down(get).await?.outcomes) }).await
}

fn from_outcome(outcome: GetOutcome, lookup: &DocumentLookup) -> Result<Option<FetchedDocument>> {
    let GetOutcome { refusal, source, version, seq_no } = outcome;
    if let Some(refusal) = refusal {
        return Err(ApiError::from(refusal).about_index(&lookup.index.name));
    }
    let filter = &lookup.source_filter;
    let apply_filter = |source: String| (!filter.is_off).then(|| filter.apply(&source));
    Ok(source.map(|source| FetchedDocument { version, seq_no, source: apply_filter(source) }))
}

fn from_commit(lookup: &DocumentLookup) -> Result<Option<FetchedDocument>> {
    let Some(stored) = lookup.index.documents()?.find(&lookup.id)? else {
        return Ok(None);
    };
    let source = stored.source(&lookup.source_filter)?;
    Ok(Some(FetchedDocument { version: stored.version(), seq_no: stored.seq_no(), source }))
}

fn check_version(
    found: Option<FetchedDocument>,
    lookup: &DocumentLookup,
) -> Result<Option<FetchedDocument>> {
    match (&found, lookup.version) {
        (Some(FetchedDocument { version, .. }), Some(required)) if *version != required => {
            let reason = format!(
                "[{}]: version conflict, the document has version [{version}] and not \
                 [{required}]; older versions are not kept",
                lookup.id
            );
            Err(ApiError::from(Fault::new(FaultKind::VERSION_CONFLICT, reason))
                .about_index(&lookup.index.name))
        }
        _ => Ok(found),
    }
}
