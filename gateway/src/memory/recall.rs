//! Finds memories.

use std::collections::HashMap;

use serde_json::{Value, json};
use xerj_api::{GraphCoupling, GraphMode, Memory, RecallReply, RecallRequest};

use super::blend::Blend;
use super::checks::{
    MAX_HITS, {self},
};
use super::filter;
use super::namespace::{Namespace, Opened};
use super::record::{STEMS, stems_of};
use crate::error::{ApiError, Result};
use crate::graph;

const DEFAULT_K: usize = 10;
const DEFAULT_GRAPH_WEIGHT: f32 = 0.3;

/// A blend ranks at least this many of the most relevant memories anew, and 4 times `k`.
const MIN_CANDIDATES: usize = 100;

/// As many as a `terms` query takes.
const IDS_A_CLAUSE: usize = 65_536;

/// What makes a memory relevant.
pub(super) enum Seeking {
    Vector(Vec<f32>),
    Meaning(String),
    Words(String),
    Newest,
}

struct Recall {
    seeking: Seeking,
    k: usize,
    filters: Vec<Value>,
    blend: Blend,
}

impl Namespace {
    pub(crate) async fn recall(self, request: RecallRequest) -> Result<RecallReply> {
        let RecallRequest { vector, query, semantic, k, filter, recency_weight, graph } = request;
        let mut warnings = Vec::new();
        let recency_weight = checks::share("recency_weight", recency_weight.unwrap_or(0.0))?;
        let mut recall = Recall {
            seeking: Seeking::of(vector, query, semantic == Some(true), &mut warnings)?,
            k: checks::count("k", k.unwrap_or(DEFAULT_K), 1, MAX_HITS)?,
            filters: filter.map(filter::rewrite).transpose()?.into_iter().collect(),
            blend: Blend { recency_weight, graph_weight: 0.0, hops: HashMap::new() },
        };
        if let Some(coupling) = graph {
            warnings.extend(self.couple(coupling, &mut recall).await?);
        }
        if matches!(recall.seeking, Seeking::Meaning(_)) && self.exists() {
            let warn = |cause| format!("memories that are not embedded yet are missing: {cause}");
            warnings.extend(self.await_embeddings().await.map(warn));
        }
        let any_vector = matches!(recall.seeking, Seeking::Vector(_))
            .then(|| json!({"query": recall.seeking.query(1, &[]), "size": 1}));
        let hits = self.read(move |opened| recall.run(opened)).await?.unwrap_or_default();
        if let Some(search) = any_vector.filter(|_| hits.is_empty())
            && self.read(|opened| opened.find(search)).await?.unwrap_or_default().is_empty()
        {
            warnings.push(format!(
                "no memory of [{}] was stored with a [vector]; recall by [query], with [semantic] \
                 for its meaning",
                self.name
            ));
        }
        Ok(RecallReply { namespace: self.name, hits, warnings })
    }

    /// Returns warnings.
    async fn couple(&self, coupling: GraphCoupling, recall: &mut Recall) -> Result<Vec<String>> {
        let GraphCoupling { mode, seeds, hops, types, weight } = coupling;
        if seeds.is_empty() {
            return Err(ApiError::illegal_argument("[graph.seeds] is empty; give a memory's id"));
        }
        if mode == GraphMode::Restrict && weight.is_some() {
            let reason = "[graph.weight] is for the mode [blend]; leave it out, or blend";
            return Err(ApiError::illegal_argument(reason));
        }
        let weight = checks::share("graph.weight", weight.unwrap_or(DEFAULT_GRAPH_WEIGHT))?;
        let (hops, types) = (hops.unwrap_or(1), types.unwrap_or_default());
        let graph::Reach { hops: reached, notes } =
            graph::reach(&self.node, &self.scope, &self.name, seeds, hops, types).await?;
        match mode {
            GraphMode::Restrict => recall.filters.push(among(reached.keys())),
            GraphMode::Blend => (recall.blend.graph_weight, recall.blend.hops) = (weight, reached),
        }
        Ok(notes)
    }
}

impl Seeking {
    fn of(
        vector: Option<Vec<f32>>,
        query: Option<String>,
        is_semantic: bool,
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        checks::vector(vector.as_deref())?;
        match (vector, query.filter(|query| !query.trim().is_empty())) {
            (Some(vector), query) => {
                warnings
                    .extend(query.map(|_| "[query] was not used, since [vector] is given".into()));
                Ok(Self::Vector(vector))
            }
            (None, Some(query)) if is_semantic => Ok(Self::Meaning(query)),
            (None, Some(query)) => Ok(Self::Words(query)),
            (None, None) if is_semantic => Err(ApiError::illegal_argument(
                "[semantic] needs a [query] to embed; give one, or leave both out for the newest",
            )),
            (None, None) => Ok(Self::Newest),
        }
    }

    /// For the best `k` of the memories that pass the filters.
    pub(super) fn query(&self, k: usize, filters: &[Value]) -> Value {
        let filtered = |query| json!({"bool": {"must": query, "filter": filters}});
        match self {
            Self::Vector(vector) => {
                json!({"knn": {"field": "vector", "query_vector": vector, "k": k, "filter": filters}})
            }
            Self::Meaning(text) => {
                json!({"semantic": {"field": "text", "query": text, "k": k, "filter": filters}})
            }
            Self::Words(text) => {
                // A memory that the document API wrote may have no stems.
                let fields = [("text", text.clone()), (STEMS, stems_of(text))];
                let queries = fields.map(|(field, words)| json!({"match": {field: words}}));
                filtered(json!({"dis_max": {"queries": queries}}))
            }
            Self::Newest => filtered(json!({"match_all": {}})),
        }
    }
}

impl Recall {
    /// Blocks.
    fn run(self, opened: &Opened) -> Result<Vec<Memory>> {
        let is_newest = matches!(self.seeking, Seeking::Newest);
        if !self.blend.has_effect() {
            return opened.find(self.search(self.k, &self.filters, is_newest));
        }
        let count = (self.k * 4).clamp(MIN_CANDIDATES, MAX_HITS);
        let mut searches = vec![self.search(count, &self.filters, is_newest)];
        // What is new or linked may win from far down the ranking.
        if self.blend.recency_weight > 0.0 && matches!(self.seeking, Seeking::Words(_)) {
            searches.push(self.search(count, &self.filters, true));
        }
        if self.blend.graph_weight > 0.0 {
            let filters = [&self.filters[..], &[among(self.blend.hops.keys())]].concat();
            searches.push(self.search(count, &filters, is_newest));
        }
        let mut candidates = HashMap::new();
        for mut search in searches {
            search["_source"] = json!(["stored_at"]);
            candidates.extend(opened.find(search)?.into_iter().map(|it| (it.id.clone(), it)));
        }
        let scores = self.blend.best(candidates.into_values().collect(), self.k);
        let mut hits = opened.find(json!({"query": among(scores.keys()), "size": self.k}))?;
        for hit in &mut hits {
            hit.score = scores.get(&hit.id).copied();
        }
        hits.sort_by(Blend::better_first);
        Ok(hits)
    }

    fn search(&self, size: usize, filters: &[Value], is_by_age: bool) -> Value {
        let newer = json!({"stored_at": "desc"});
        let sort = if is_by_age { json!([newer]) } else { json!(["_score", newer]) };
        let query = self.seeking.query(size, filters);
        json!({"query": query, "size": size, "sort": sort, "track_scores": true})
    }
}

fn among<'a>(ids: impl Iterator<Item = &'a String>) -> Value {
    let ids: Vec<_> = ids.collect();
    let clauses = ids.chunks(IDS_A_CLAUSE).map(|ids| json!({"ids": {"values": ids}}));
    let clauses: Vec<_> = clauses.chain([json!({"match_none": {}})]).collect();
    json!({"bool": {"should": clauses}})
}
