//! Searches, gets and scrolls. An answer that lacks a shard is no answer.

use std::thread;
use std::time::Duration;

use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::names::VECTOR_PREFIX;
use crate::{Cluster, Error, Request, Result};

/// Within the 10,000 hits that one search may give.
const PAGE_HITS: usize = 5000;
/// A host that hangs is then passed over while the client still waits.
const READ_TIMEOUT: Duration = Duration::from_secs(30);
const SEQ_NO_BITS: u32 = 40;

/// One number for `_seq_no` and `_primary_term`, since xerj's own primary term is always 1.
pub fn fold_seq_no(seq_no: u64, primary_term: u64) -> u64 {
    primary_term.saturating_sub(1) << SEQ_NO_BITS | seq_no
}

/// The inverse of [`fold_seq_no`].
pub fn unfold_seq_no(folded: u64) -> (u64, u64) {
    (folded & ((1 << SEQ_NO_BITS) - 1), (folded >> SEQ_NO_BITS) + 1)
}

/// A document that was fetched by its id.
#[derive(Deserialize)]
pub struct Got {
    /// `_version`.
    #[serde(default, rename = "_version")]
    pub version: u64,
    /// `_source`.
    #[serde(rename = "_source")]
    pub source: Option<Box<RawValue>>,
    #[serde(default)]
    _seq_no: u64,
    #[serde(default)]
    _primary_term: u64,
    #[serde(default)]
    found: bool,
    error: Option<Value>,
}

/// A document that was found.
#[derive(Deserialize)]
pub struct Hit {
    /// `_index`.
    #[serde(rename = "_index")]
    pub index: String,
    /// `_id`.
    #[serde(rename = "_id")]
    pub id: String,
    /// `_score`.
    #[serde(rename = "_score")]
    pub score: Option<f32>,
    /// The values that it is sorted by.
    #[serde(default)]
    pub sort: Vec<Value>,
    /// What `docvalue_fields` asked for.
    #[serde(default)]
    pub fields: Value,
    /// `_source`.
    #[serde(rename = "_source")]
    pub source: Option<Box<RawValue>>,
    #[serde(default)]
    _seq_no: u64,
    #[serde(default)]
    _primary_term: u64,
}

/// The reply to a search.
#[derive(Deserialize)]
pub struct Page {
    hits: Hits,
    /// `null` without any.
    #[serde(default)]
    pub aggregations: Value,
}

#[derive(Deserialize)]
struct Hits {
    hits: Vec<Hit>,
}

/// What any reply says of how it came about.
#[derive(Deserialize)]
struct Provenance {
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

/// A search that the cluster keeps open until this is dropped.
pub struct Scroll {
    cluster: Cluster,
    id: String,
}

impl Got {
    /// Its source as the user wrote it.
    pub fn text(&self) -> Option<String> {
        self.source.as_deref().map(|source| without_vectors(source.get()))
    }

    /// As [`fold_seq_no`] gives it.
    pub fn seq_no(&self) -> u64 {
        fold_seq_no(self._seq_no, self._primary_term)
    }

    /// Reads its source.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T> {
        parse(self.source.as_ref().map_or("{}", |source| source.get()))
    }
}

impl Hit {
    /// As [`fold_seq_no`] gives it.
    pub fn seq_no(&self) -> u64 {
        fold_seq_no(self._seq_no, self._primary_term)
    }

    /// Reads its source.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T> {
        parse(self.source.as_ref().map_or("{}", |source| source.get()))
    }
}

impl Page {
    /// Reads a reply.
    pub fn of(reply: &str) -> Result<Self> {
        parse(reply)
    }

    /// In their order.
    pub fn into_hits(self) -> Vec<Hit> {
        self.hits.hits
    }
}

impl Provenance {
    fn of_whole(reply: &str) -> Result<Self> {
        let provenance: Self = parse(reply)?;
        if let Some(error) = &provenance.error {
            return Err(Error::of(provenance.status.unwrap_or(500), error));
        }
        let Shards { total, successful, failed, failures } = &provenance._shards;
        match failures.first().map(|failure| Error::of(400, &failure["reason"])) {
            // The node that found the hits left before it had fetched them.
            Some(error) if error.is("search_context_missing_exception") => {
                Err(Error::Away("a shard has moved".into()))
            }
            Some(error) => Err(error),
            None if successful < total || *failed > 0 => {
                Err(Error::Away(format!("{successful} of {total} shards answer")))
            }
            None => Ok(provenance),
        }
    }
}

impl Cluster {
    /// The reply as the cluster wrote it. `indices` is empty only for a point in time.
    pub fn search_as_written(
        &self,
        indices: &[String],
        body: &Value,
        typed_keys: bool,
    ) -> Result<String> {
        #[derive(Deserialize)]
        struct Replies {
            responses: [Box<RawValue>; 1],
        }
        // As `_msearch`, since a URL has room for few names.
        let header = if indices.is_empty() { json!({}) } else { json!({"index": indices}) };
        let request = Request::lines(
            format!("/_msearch?typed_keys={typed_keys}"),
            format!("{header}\n{body}\n"),
        )
        .within(READ_TIMEOUT);
        self.persist(|| {
            let Replies { responses: [reply] } = self.ask_once(&request)?;
            Provenance::of_whole(reply.get())?;
            Ok(Box::<str>::from(reply).into())
        })
    }

    /// Searches one index.
    pub fn search(&self, index: &str, body: &Value) -> Result<Page> {
        Page::of(&self.search_as_written(&[index.to_owned()], body, false)?)
    }

    /// The next hits of a search whose `sort` no two documents share, and none at its end. It keeps
    /// its place in `body` and nothing in the cluster, so it outlasts the loss of any host.
    pub fn next_hits(&self, index: &str, body: &mut Value) -> Result<Vec<Hit>> {
        if body["size"] == 0 {
            return Ok(Vec::new());
        }
        (body["size"], body["track_total_hits"]) = (PAGE_HITS.into(), false.into());
        let hits = self.search(index, body)?.into_hits();
        match hits.get(PAGE_HITS - 1) {
            Some(last) => body["search_after"] = last.sort.clone().into(),
            None => body["size"] = 0.into(),
        }
        Ok(hits)
    }

    /// All of [`Self::next_hits`].
    pub fn all_hits(&self, index: &str, mut body: Value) -> Result<Vec<Hit>> {
        let mut all = Vec::new();
        while let hits = self.next_hits(index, &mut body)?
            && !hits.is_empty()
        {
            all.extend(hits);
        }
        Ok(all)
    }

    /// Fetches documents by index and id: as of their last write, or else of the last refresh.
    pub fn get<'a>(
        &self,
        keys: impl IntoIterator<Item = (&'a str, &'a str)>,
        is_realtime: bool,
    ) -> Result<Vec<Option<Got>>> {
        let docs: Vec<_> =
            keys.into_iter().map(|(index, id)| json!({"_index": index, "_id": id})).collect();
        if docs.is_empty() {
            return Ok(Vec::new());
        }
        let request =
            Request::post(format!("/_mget?realtime={is_realtime}"), &json!({"docs": docs}));
        self.get_by(&request.within(READ_TIMEOUT))
    }

    /// The same for any request to `_mget`.
    pub fn get_by(&self, request: &Request) -> Result<Vec<Option<Got>>> {
        #[derive(Deserialize)]
        struct Reply {
            docs: Vec<Got>,
        }
        let found = |got: Got| match &got.error {
            Some(error) => Err(Error::of(500, error)),
            None => Ok(Some(got).filter(|got| got.found)),
        };
        self.persist(|| self.ask_once::<Reply>(request)?.docs.into_iter().map(found).collect())
    }

    /// Makes every acknowledged write to the indices of an expression searchable.
    pub fn refresh(&self, expression: &str) -> Result<()> {
        let request = Request::post(
            format!("/{expression}/_refresh?expand_wildcards=open,hidden"),
            &Value::Null,
        );
        // A copy that is not there counts as neither, and has everything once it is.
        self.persist(|| match self.ask_once::<Provenance>(&request)?._shards {
            Shards { failed: 0, .. } => Ok(()),
            Shards { failures, .. } => {
                Err(Error::of(503, &failures.first().unwrap_or(&Value::Null)["reason"]))
            }
        })
    }

    /// Opens a scroll, and gives its first page as the cluster wrote it.
    pub fn scroll(
        &self,
        indices: &[String],
        body: &Value,
        keep_alive: Duration,
        typed_keys: bool,
    ) -> Result<(Scroll, String)> {
        let (indices, millis) = (indices.join(","), keep_alive.as_millis());
        let request = Request::post(
            format!("/{indices}/_search?scroll={millis}ms&typed_keys={typed_keys}"),
            body,
        );
        self.persist(|| {
            let reply: Box<RawValue> = self.ask_once(&request)?;
            let id = Provenance::of_whole(reply.get())?._scroll_id.unwrap_or_default();
            Ok((Scroll { cluster: self.clone(), id }, Box::<str>::from(reply).into()))
        })
    }

    /// Sends a request from another thread, and lets it fail. For what also ends with time.
    pub fn release(&self, request: Request) {
        let cluster = self.clone();
        let _ = thread::Builder::new().spawn(move || cluster.ask_once::<Value>(&request));
    }
}

impl Scroll {
    /// The next page. A lost answer takes its hits with it, so it is not asked for again.
    pub fn next(&mut self, keep_alive: Duration) -> Result<String> {
        let body = json!({"scroll_id": self.id, "scroll": format!("{}ms", keep_alive.as_millis())});
        let reply: Box<RawValue> =
            self.cluster.ask_once(&Request::post("/_search/scroll", &body).sent_once())?;
        if let Some(id) = Provenance::of_whole(reply.get())?._scroll_id {
            self.id = id;
        }
        Ok(Box::<str>::from(reply).into())
    }
}

impl Drop for Scroll {
    fn drop(&mut self) {
        self.cluster.release(Request::delete("/_search/scroll", &json!({"scroll_id": [self.id]})));
    }
}

/// A source without the vectors that xerj has added to it.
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
