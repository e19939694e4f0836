//! Runs searches on the indices that a request resolved to, and adds what a reply says beside hits.

mod advice;
mod gate;
mod kept;
mod partial;
mod scrolling;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::sync::Arc;
use std::time::{Duration, Instant};

use itertools::Itertools;
use serde::Serialize;
use xerj_code::{Corpus, PassagePicker};
use xerj_elastic::dsl::Query;
use xerj_elastic::reader::{Reader, Settler};
use xerj_elastic::search::{Context, DEFAULT_WINDOW, Found, Passage, SearchRequest};
use xerj_embedders::client::Embedder;
use xerj_format::FileRecord;
use xerj_proto::fault::{Fault, with_timeout};

pub(crate) use self::advice::Advice;
pub(crate) use self::gate::Gate;
pub(crate) use self::kept::Kept;
pub(crate) use self::partial::Shards;
pub(crate) use self::scrolling::OpenScroll;
use crate::backend::Searcher;
use crate::catalogue::{IndexKind, Resolved};
use crate::error::{ApiError, Result};
use crate::hints::Extras;
use crate::node::Node;

/// The fields whose words are in a file's text.
const TEXT_FIELDS: [&str; 3] = ["body", "defs", "title"];

/// Some indices, each as of one commit.
pub(crate) struct Targets {
    pub(crate) readers: Vec<Reader>,
    /// One for each.
    kinds: Vec<IndexKind>,
    /// Those of them that have a folder's files.
    corpora: Vec<Corpus>,
    /// The least `max_result_window`.
    pub(crate) window: usize,
    embedder: Embedder,
    searcher: Arc<dyn Searcher>,
    /// The damaged indices that were left out, by name.
    damaged: Vec<(String, Fault)>,
}

/// Targets that are kept for later searches.
pub(crate) struct PointInTime {
    pub(crate) targets: Targets,
    /// Elasticsearch adds `_shard_doc` to every sort, and OpenSearch does not.
    pub(crate) shows_tie_breaker: bool,
}

/// How a reply is written.
#[derive(Clone, Copy, Default)]
pub(crate) struct Spelling {
    pub(crate) typed_keys: bool,
    pub(crate) total_as_number: bool,
}

#[derive(Serialize)]
pub(crate) struct SearchReply {
    #[serde(rename = "_scroll_id", skip_serializing_if = "Option::is_none")]
    pub(crate) scroll_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) pit_id: Option<String>,
    took: u64,
    #[serde(rename = "_shards")]
    pub(crate) shards: Shards,
    #[serde(flatten)]
    pub(crate) found: Found,
    #[serde(rename = "_xerj", skip_serializing_if = "Extras::is_empty")]
    pub(crate) extras: Extras,
    /// In `_msearch`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) status: Option<u16>,
}

impl Targets {
    /// Blocks.
    pub(crate) fn open(node: &Node, indices: &[Resolved]) -> Result<Self> {
        Self::open_for(node, indices, None)
    }

    /// With `keep_alive`, they are a point in time. Blocks.
    pub(crate) fn open_for(
        node: &Node,
        indices: &[Resolved],
        keep_alive: Option<Duration>,
    ) -> Result<Self> {
        let folders = indices.iter().filter_map(|index| match &index.kind {
            IndexKind::Folder(listed) => Some(listed.open()),
            IndexKind::Dataset(_) | IndexKind::Mapped(_) => None,
        });
        for index in indices {
            index.kind.folder().into_iter().for_each(|listed| node.note_searched(&listed.folder));
        }
        let window = |index: &Resolved| {
            let setting = index.setting("index.max_result_window");
            setting.and_then(|window| window.parse().ok()).unwrap_or(DEFAULT_WINDOW)
        };
        Ok(Self {
            readers: indices.iter().map(Resolved::reader).try_collect()?,
            kinds: indices.iter().map(|index| index.kind.clone()).collect(),
            corpora: folders.try_collect()?,
            window: indices.iter().map(window).min().unwrap_or(usize::MAX),
            embedder: node.embedder.clone(),
            searcher: node.backend.searcher(indices, keep_alive)?,
            damaged: Vec::new(),
        })
    }

    /// The query with its searches by vector carried out, unless they time out. Blocks.
    fn settled<'a>(&self, request: &'a SearchRequest, now: i64) -> Result<Option<Cow<'a, Query>>> {
        if !request.query.is_unsettled() {
            return Ok(Some(Cow::Borrowed(&request.query)));
        }
        let settled = with_timeout(request.timeout, || {
            let mut query = request.query.clone();
            Settler::new(&self.readers, &self.embedder, now)
                .settle(&mut query, request.default_k())?;
            Ok(Cow::Owned(query))
        });
        settled.map_err(|fault| self.failed(fault))
    }

    fn damage(&self) -> Option<Fault> {
        self.kinds.iter().find_map(IndexKind::damage)
    }

    fn failed(&self, fault: Fault) -> ApiError {
        let fault = self.damage().unwrap_or(fault);
        ApiError::from(fault).in_search_phase(&self.readers.iter().map(Reader::name).join(","))
    }

    /// Has `search` carry a request out, and makes the reply. `now` is that of date math. Blocks.
    fn run(
        &self,
        request: &SearchRequest,
        spelling: Spelling,
        now: i64,
        search: impl FnOnce(&Context<'_>) -> xerj_proto::fault::Result<Found>,
    ) -> Result<SearchReply> {
        let started = Instant::now();
        let picker = OnceCell::new();
        let file_passages = |file: &FileRecord| {
            let picker = picker.get_or_init(|| PassagePicker::new(&self.corpora, &sought(request)));
            best_passage(picker.as_ref().map_err(Fault::unreadable)?, file)
        };
        let query = self.settled(request, now)?;
        let timed_out = query.is_none();
        let query = query.unwrap_or_else(|| Cow::Owned(Query::any_of(Vec::new())));
        let context = Context {
            readers: &self.readers,
            query: &query,
            now,
            typed_keys: spelling.typed_keys,
            file_passages: &file_passages,
        };
        let found = request.check_window(self.window).and_then(|()| search(&context));
        let mut found = found.map_err(|fault| self.failed(fault))?;
        // A read that failed its checksum may not have failed the whole search.
        if let Some(fault) = self.damage() {
            return Err(self.failed(fault));
        }
        if timed_out {
            found.mark_timed_out();
        }
        if spelling.total_as_number {
            found.give_total_as_number();
        }
        Ok(SearchReply {
            scroll_id: None,
            pit_id: None,
            took: started.elapsed().as_millis() as u64,
            shards: Shards::all(self.readers.len()),
            found,
            extras: Extras::default(),
            status: None,
        })
    }
}

/// For date math.
pub(crate) fn now() -> i64 {
    xerj_proto::epoch_millis() as i64
}

/// What the query looks for in a file's text.
fn sought(request: &SearchRequest) -> String {
    let texts = request.query.texts().into_iter();
    let in_text = texts.filter(|(field, _)| field.is_none_or(|field| TEXT_FIELDS.contains(&field)));
    in_text.map(|(_, text)| text).join("\n")
}

fn best_passage(
    picker: &PassagePicker,
    file: &FileRecord,
) -> xerj_proto::fault::Result<Option<Passage>> {
    let picked = picker.pick(file).map_err(Fault::unreadable)?;
    Ok(picked.map(|(passage, text, location)| Passage {
        field: "body".into(),
        start_offset: passage.start_offset as usize,
        end_offset: passage.start_offset as usize + text.len(),
        start_line: passage.start_line,
        end_line: passage.end_line,
        text,
        location,
    }))
}
