//! Opens the indices of a search, and runs the search on them.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::sync::Arc;
use std::time::{Duration, Instant};

use itertools::Itertools;
use xerj_code::{Corpus, PassagePicker};
use xerj_elastic::dsl::Query;
use xerj_elastic::reader::{IndexReader, TopKResolver};
use xerj_elastic::search::{
    DEFAULT_MAX_RESULT_WINDOW, Passage, SearchContext, SearchRequest, SearchResponse,
};
use xerj_embedders::client::Embedder;
use xerj_format::FileRecord;
use xerj_proto::fault::{Fault, with_timeout};

use super::vector_demand::VectorDemand;
use super::{ReplyFormat, SearchReply, ShardSummary};
use crate::backend::Searcher;
use crate::catalogue::{IndexKind, ResolvedIndex};
use crate::error::{ApiError, Result};
use crate::hints::ReplyExtras;
use crate::node::Node;

/// The fields of a folder's index whose words occur in a file's text.
const TEXT_FIELDS: [&str; 3] = ["body", "defs", "title"];

/// The number of a failed search's indices that its error names.
const MAX_NAMED_INDICES: usize = 40;

/// The indices that a search runs on, each fixed at one commit.
pub(crate) struct SearchTargets {
    pub(crate) readers: Vec<IndexReader>,
    /// The catalogue handle of each index, in the same order as `readers`.
    pub(super) kinds: Vec<IndexKind>,
    /// The indices that hold a folder's files, opened for choosing passages.
    pub(super) corpora: Vec<Corpus>,
    /// The smallest `max_result_window` among the indices.
    pub(crate) window: usize,
    pub(super) embedder: Embedder,
    pub(super) vector_demand: VectorDemand,
    pub(super) searcher: Arc<dyn Searcher>,
    /// The name and the error of each index that was left out because it is damaged.
    pub(super) damaged: Vec<(String, Fault)>,
}

/// Targets that are kept open, so that later searches see the same commits.
pub(crate) struct PointInTime {
    pub(crate) targets: SearchTargets,
    /// Whether `_shard_doc` is added to every sort, which Elasticsearch does and OpenSearch does
    /// not.
    pub(crate) shows_tie_breaker: bool,
}

impl SearchTargets {
    /// Opens the indices for one search. This call blocks.
    pub(crate) fn open(node: &Node, indices: &[ResolvedIndex]) -> Result<Self> {
        Self::open_for(node, indices, None)
    }

    /// Opens the indices, as a point in time if `keep_alive` is given. This call blocks.
    pub(crate) fn open_for(
        node: &Node,
        indices: &[ResolvedIndex],
        keep_alive: Option<Duration>,
    ) -> Result<Self> {
        let folders = indices.iter().filter_map(|index| match &index.kind {
            IndexKind::Folder(handle) => Some(handle.open()),
            IndexKind::Dataset(_) | IndexKind::Mapped(_) => None,
        });
        for index in indices {
            index.kind.folder().into_iter().for_each(|handle| node.record_search(&handle.folder));
        }
        let window = |index: &ResolvedIndex| {
            let setting = index.setting("index.max_result_window");
            setting.and_then(|window| window.parse().ok()).unwrap_or(DEFAULT_MAX_RESULT_WINDOW)
        };
        Ok(Self {
            readers: indices.iter().map(ResolvedIndex::reader).try_collect()?,
            kinds: indices.iter().map(|index| index.kind.clone()).collect(),
            corpora: folders.try_collect()?,
            window: indices.iter().map(window).min().unwrap_or(usize::MAX),
            embedder: node.embedder.clone(),
            vector_demand: VectorDemand::new(node),
            searcher: node.backend.searcher(indices, keep_alive)?,
            damaged: Vec::new(),
        })
    }

    /// Returns the query with each vector clause replaced by its hits, or `None` if the request's
    /// timeout expires first. This call blocks.
    pub(super) fn resolved_query<'a>(
        &self,
        request: &'a SearchRequest,
        now: i64,
    ) -> Result<Option<Cow<'a, Query>>> {
        if !request.query.is_unresolved() {
            return Ok(Some(Cow::Borrowed(&request.query)));
        }
        let resolved_query = with_timeout(request.timeout, || {
            if self.embedder.is_lexical() {
                self.corpora
                    .iter()
                    .try_for_each(|corpus| self.vector_demand.wait_for(&corpus.folder))?;
            }
            let mut query = request.query.clone();
            TopKResolver::new(&self.readers, &self.embedder, now)
                .resolve(&mut query, request.default_k())?;
            Ok(Cow::Owned(query))
        });
        resolved_query.map_err(|fault| self.search_error(fault))
    }

    fn damage(&self) -> Option<Fault> {
        self.kinds.iter().find_map(IndexKind::damage)
    }

    /// Converts a failure to a search error. Known damage is reported instead, as the likely cause.
    fn search_error(&self, fault: Fault) -> ApiError {
        let fault = self.damage().unwrap_or(fault);
        let mut names = self.readers.iter().take(MAX_NAMED_INDICES).map(IndexReader::name);
        ApiError::from(fault).in_search_phase(&names.join(","))
    }

    /// Prepares the search context, calls `search` with it, and builds the reply. `now` is the
    /// reference time for date math. This call blocks.
    pub(super) fn run(
        &self,
        request: &SearchRequest,
        reply_format: ReplyFormat,
        now: i64,
        search: impl FnOnce(&SearchContext<'_>) -> xerj_proto::fault::Result<SearchResponse>,
    ) -> Result<SearchReply> {
        let started = Instant::now();
        let picker = OnceCell::new();
        let file_passages = |file: &FileRecord| {
            let picker =
                picker.get_or_init(|| PassagePicker::new(&self.corpora, &query_text(request)));
            best_passage(picker.as_ref().map_err(Fault::unreadable)?, file)
        };
        let query = self.resolved_query(request, now)?;
        let timed_out = query.is_none();
        let query = query.unwrap_or_else(|| Cow::Owned(Query::any_of(Vec::new())));
        let context = SearchContext {
            readers: &self.readers,
            query: &query,
            now,
            typed_keys: reply_format.typed_keys,
            file_passages: &file_passages,
        };
        let found = request.check_window(self.window).and_then(|()| search(&context));
        let mut found = found.map_err(|fault| self.search_error(fault))?;
        // A read that failed its checksum does not always fail the search, so damage is checked
        // here.
        if let Some(fault) = self.damage() {
            return Err(self.search_error(fault));
        }
        if timed_out {
            found.mark_timed_out();
        }
        if reply_format.total_as_number {
            found.give_total_as_number();
        }
        Ok(SearchReply {
            scroll_id: None,
            pit_id: None,
            took: started.elapsed().as_millis() as u64,
            shards: ShardSummary::all(self.readers.len()),
            found,
            extras: ReplyExtras::default(),
            status: None,
        })
    }
}

/// Returns the text that the query searches for in files, from which passages are chosen.
fn query_text(request: &SearchRequest) -> String {
    let texts = request.query.texts().into_iter();
    let in_text = texts.filter(|(field, _)| field.is_none_or(|field| TEXT_FIELDS.contains(&field)));
    in_text.map(|(_, text)| text).join("\n")
}

/// Returns the passage of a file that best matches the query, for the `_passage` field.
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
