//! Searches, gets and scrolls. A response that lacks the results of any shard is treated as an
//! error.

use std::thread;
use std::time::Duration;

use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::names::VECTOR_PREFIX;
use crate::{Cluster, Error, Request, Result};

/// The page size stays below the limit of 10,000 hits per search.
const HITS_PER_PAGE: usize = 5000;
/// This timeout lets a request fail over from a hanging host before the client gives up.
const READ_TIMEOUT: Duration = Duration::from_secs(30);
const SEQ_NO_BITS: u32 = 40;

/// Combines `_seq_no` and `_primary_term` into one sequence number, because the primary term that
/// xerj reports is always 1.
pub fn fold_seq_no(seq_no: u64, primary_term: u64) -> u64 {
    primary_term.saturating_sub(1) << SEQ_NO_BITS | seq_no
}

/// Splits the result of [`fold_seq_no`] into `_seq_no` and `_primary_term`.
pub(crate) fn unfold_seq_no(folded: u64) -> (u64, u64) {
    (folded & ((1 << SEQ_NO_BITS) - 1), (folded >> SEQ_NO_BITS) + 1)
}

/// A document that was fetched by its id.
#[derive(Deserialize)]
pub struct FetchedDocument {
    /// The document's `_version`.
    #[serde(default, rename = "_version")]
    pub version: u64,
    /// The document's `_source`, if it was requested.
    #[serde(rename = "_source")]
    source: Option<Box<RawValue>>,
    #[serde(default)]
    _seq_no: u64,
    #[serde(default)]
    _primary_term: u64,
    #[serde(default)]
    found: bool,
    error: Option<Value>,
}

/// One hit of a search.
#[derive(Deserialize)]
pub struct Hit {
    /// The name of the index that holds the document.
    #[serde(rename = "_index")]
    pub index: String,
    /// The document's `_id`.
    #[serde(rename = "_id")]
    pub id: String,
    /// The hit's `_score`.
    #[serde(rename = "_score")]
    pub score: Option<f32>,
    /// The values by which the hit was sorted.
    #[serde(default)]
    pub(crate) sort: Vec<Value>,
    /// The values that `docvalue_fields` requested.
    #[serde(default)]
    pub(crate) fields: Value,
    /// The document's `_source`, if it was requested.
    #[serde(rename = "_source")]
    pub source: Option<Box<RawValue>>,
    #[serde(default)]
    _seq_no: u64,
    #[serde(default)]
    _primary_term: u64,
}

/// The response to a search.
#[derive(Deserialize)]
pub struct SearchResponse {
    hits: Hits,
    /// The results of the aggregations, or `null` if the search had none.
    #[serde(default)]
    pub aggregations: Value,
}

#[derive(Deserialize)]
struct Hits {
    hits: Vec<Hit>,
}

/// The members of a response that say whether it is complete, along with its scroll id.
#[derive(Deserialize)]
struct ResponseStatus {
    status: Option<u16>,
    error: Option<Value>,
    #[serde(default)]
    _shards: Shards,
    _scroll_id: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Shards {
    total: u64,
    successful: u64,
    failed: u64,
    failures: Vec<Value>,
}

/// A scroll that the cluster keeps open until this value is dropped.
pub struct Scroll {
    cluster: Cluster,
    id: String,
}

impl FetchedDocument {
    /// Returns the source as the user wrote it, without the vectors that xerj added.
    pub fn user_source(&self) -> Option<String> {
        self.source.as_deref().map(|source| without_vectors(source.get()))
    }

    /// Returns the sequence number and primary term, combined by [`fold_seq_no`].
    pub fn seq_no(&self) -> u64 {
        fold_seq_no(self._seq_no, self._primary_term)
    }

    /// Deserialises the source.
    pub(crate) fn read<T: DeserializeOwned>(&self) -> Result<T> {
        parse(self.source.as_ref().map_or("{}", |source| source.get()))
    }
}

impl Hit {
    /// Returns the sequence number and primary term, combined by [`fold_seq_no`].
    pub fn seq_no(&self) -> u64 {
        fold_seq_no(self._seq_no, self._primary_term)
    }

    /// Deserialises the source.
    pub(crate) fn read<T: DeserializeOwned>(&self) -> Result<T> {
        parse(self.source.as_ref().map_or("{}", |source| source.get()))
    }
}

impl SearchResponse {
    /// Parses the JSON of a search response.
    pub fn parse(reply: &str) -> Result<Self> {
        parse(reply)
    }

    /// Returns the hits in the order of the response.
    pub fn into_hits(self) -> Vec<Hit> {
        self.hits.hits
    }
}

impl ResponseStatus {
    /// Parses a response, and fails unless every shard succeeded.
    fn parse_complete(reply: &str) -> Result<Self> {
        let response: Self = parse(reply)?;
        if let Some(error) = &response.error {
            return Err(Error::from_response(response.status.unwrap_or(500), error));
        }
        let Shards { total, successful, failed, failures } = &response._shards;
        match failures.first().map(|failure| Error::from_response(400, &failure["reason"])) {
            // The node that found the hits left the cluster before it had fetched them.
            Some(error) if error.has_type("search_context_missing_exception") => {
                Err(Error::Unavailable("a shard has moved".into()))
            }
            Some(error) => Err(error),
            None if successful < total || *failed > 0 => {
                Err(Error::Unavailable(format!("{successful} of {total} shards answer")))
            }
            None => Ok(response),
        }
    }
}

impl Cluster {
    /// Runs a search and returns the response's JSON unparsed. `indices` is empty only for a search
    /// of a point in time.
    pub fn search_raw(&self, indices: &[String], body: &Value, typed_keys: bool) -> Result<String> {
        #[derive(Deserialize)]
        struct MultiSearchResponse {
            responses: [Box<RawValue>; 1],
        }
        // `_msearch` takes the index names in the body, whereas a URL only has space for a few.
        let header = if indices.is_empty() { json!({}) } else { json!({"index": indices}) };
        let request = Request::ndjson(
            format!("/_msearch?typed_keys={typed_keys}"),
            format!("{header}\n{body}\n"),
        )
        .with_timeout(READ_TIMEOUT);
        self.with_retries(|| {
            let MultiSearchResponse { responses: [reply] } = self.send_once(&request)?;
            ResponseStatus::parse_complete(reply.get())?;
            Ok(Box::<str>::from(reply).into())
        })
    }

    /// Searches one index or alias, and parses the response.
    pub(crate) fn search(&self, index: &str, body: &Value) -> Result<SearchResponse> {
        SearchResponse::parse(&self.search_raw(&[index.to_owned()], body, false)?)
    }

    /// Returns the next page of a search, or no hits after the last page. The `sort` must be unique
    /// for each document. The position is kept in `body` and not in the cluster, so paging survives
    /// the loss of any host.
    pub(crate) fn next_hits(&self, index: &str, body: &mut Value) -> Result<Vec<Hit>> {
        if body["size"] == 0 {
            return Ok(Vec::new());
        }
        body["size"] = HITS_PER_PAGE.into();
        body["track_total_hits"] = false.into();
        let hits = self.search(index, body)?.into_hits();
        match hits.get(HITS_PER_PAGE - 1) {
            Some(last) => body["search_after"] = last.sort.clone().into(),
            None => body["size"] = 0.into(),
        }
        Ok(hits)
    }

    /// Returns the hits of all pages of [`Self::next_hits`].
    pub(crate) fn all_hits(&self, index: &str, mut body: Value) -> Result<Vec<Hit>> {
        let mut all = Vec::new();
        while let hits = self.next_hits(index, &mut body)?
            && !hits.is_empty()
        {
            all.extend(hits);
        }
        Ok(all)
    }

    /// Fetches documents by index and id. A real-time get sees the last write, and any other get
    /// sees the last refresh.
    pub fn get<'a>(
        &self,
        keys: impl IntoIterator<Item = (&'a str, &'a str)>,
        is_realtime: bool,
    ) -> Result<Vec<Option<FetchedDocument>>> {
        let docs: Vec<_> =
            keys.into_iter().map(|(index, id)| json!({"_index": index, "_id": id})).collect();
        if docs.is_empty() {
            return Ok(Vec::new());
        }
        let request =
            Request::post(format!("/_mget?realtime={is_realtime}"), &json!({"docs": docs}));
        self.multi_get(&request.with_timeout(READ_TIMEOUT))
    }

    /// Sends an `_mget` request, and returns `None` for each document that was not found.
    pub(crate) fn multi_get(&self, request: &Request) -> Result<Vec<Option<FetchedDocument>>> {
        #[derive(Deserialize)]
        struct MultiGetResponse {
            docs: Vec<FetchedDocument>,
        }
        let found = |document: FetchedDocument| match &document.error {
            Some(error) => Err(Error::from_response(500, error)),
            None => Ok(Some(document).filter(|document| document.found)),
        };
        self.with_retries(|| {
            self.send_once::<MultiGetResponse>(request)?.docs.into_iter().map(found).collect()
        })
    }

    /// Makes every acknowledged write searchable in the indices that `expression` matches.
    pub(crate) fn refresh(&self, expression: &str) -> Result<()> {
        let request = Request::post(
            format!("/{expression}/_refresh?expand_wildcards=open,hidden"),
            &Value::Null,
        );
        // An unassigned shard copy counts as neither failed nor successful. It receives all writes
        // when it recovers.
        self.with_retries(|| match self.send_once::<ResponseStatus>(&request)?._shards {
            Shards { failed: 0, .. } => Ok(()),
            Shards { failures, .. } => {
                Err(Error::from_response(503, &failures.first().unwrap_or(&Value::Null)["reason"]))
            }
        })
    }

    /// Opens a scroll, and returns it with the unparsed JSON of its first page.
    pub fn scroll(
        &self,
        indices: &[String],
        body: &Value,
        keep_alive: Duration,
        typed_keys: bool,
    ) -> Result<(Scroll, String)> {
        let indices = indices.join(",");
        let millis = keep_alive.as_millis();
        let request = Request::post(
            format!("/{indices}/_search?scroll={millis}ms&typed_keys={typed_keys}"),
            body,
        );
        self.with_retries(|| {
            let reply: Box<RawValue> = self.send_once(&request)?;
            let id = ResponseStatus::parse_complete(reply.get())?._scroll_id.unwrap_or_default();
            Ok((Scroll { cluster: self.clone(), id }, Box::<str>::from(reply).into()))
        })
    }

    /// Sends a request in the background and ignores its result. This suits freeing a resource that
    /// also expires by itself.
    pub fn send_in_background(&self, request: Request) {
        let cluster = self.clone();
        let _ = thread::Builder::new().spawn(move || cluster.send_once::<Value>(&request));
    }
}

impl Scroll {
    /// Returns the unparsed JSON of the next page. The request is never retried, because a retry
    /// would skip the hits of a lost response.
    pub fn next_page(&mut self, keep_alive: Duration) -> Result<String> {
        let body = json!({"scroll_id": self.id, "scroll": format!("{}ms", keep_alive.as_millis())});
        let reply: Box<RawValue> =
            self.cluster.send_once(&Request::post("/_search/scroll", &body).without_retries())?;
        if let Some(id) = ResponseStatus::parse_complete(reply.get())?._scroll_id {
            self.id = id;
        }
        Ok(Box::<str>::from(reply).into())
    }
}

impl Drop for Scroll {
    fn drop(&mut self) {
        self.cluster.send_in_background(Request::delete(
            "/_search/scroll",
            &json!({"scroll_id": [self.id]}),
        ));
    }
}

/// Removes the vector fields that xerj added to a document's source.
pub fn without_vectors(source: &str) -> String {
    let members =
        source.contains(VECTOR_PREFIX).then(|| parse::<IndexMap<String, &RawValue>>(source));
    let Some(Ok(mut members)) = members else { return source.to_owned() };
    members.retain(|name, _| !name.starts_with(VECTOR_PREFIX));
    serde_json::to_string(&members).unwrap_or_default()
}

fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T> {
    serde_json::from_str(json).map_err(Error::unreadable)
}
