//! The fetch phase, which loads the ranked documents and turns them into hits.

mod fields;
pub(crate) mod passage;
pub(crate) mod savings;

use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use xerj_proto::fault::{Fault, FaultKind, Result};

use self::fields::{FieldRequest, ValueOrigin};
pub use self::passage::Passage;
use self::savings::SavingsMeter;
use crate::dsl::SourceFilter;
use crate::dsl::values::{OneOrMany, Scalar, parse_parameters};
use crate::reader::{HighlightTarget, PreparedQuery};
use crate::search::context::SearchContext;
use crate::search::highlight::{Highlight, Highlighter};
use crate::search::ranking::{RankedDoc, resolve_sort_fields};
use crate::search::reply::{Hit, Savings};
use crate::search::sort::{Sort, SortField};

/// The name in `fields` that requests each hit's best passage.
pub(crate) const PASSAGE: &str = "_passage";

/// The parts of a request that say what each hit contains.
pub(crate) struct FetchOptions {
    pub(crate) source: SourceFilter,
    fields: Vec<FieldRequest>,
    pub(crate) has_passage: bool,
    highlight: Option<Highlight>,
    has_id: bool,
    has_version: bool,
    has_seq_no: bool,
    has_explanation: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct FetchParameters {
    #[serde(rename = "_source")]
    source: Option<Value>,
    fields: OneOrMany<Value>,
    docvalue_fields: OneOrMany<Value>,
    stored_fields: Option<OneOrMany<String>>,
    highlight: Option<Value>,
    version: Scalar<bool>,
    seq_no_primary_term: Scalar<bool>,
    explain: Scalar<bool>,
}

impl FetchOptions {
    /// Parses the fetch parameters in `body`, and ignores all other keys.
    pub(crate) fn parse(body: Value) -> Result<Self> {
        let given: FetchParameters = parse_parameters(body)?;
        let source = given.source.map(SourceFilter::parse).transpose();
        let source = source.map_err(|fault| fault.within("_source"))?;
        let mut fields = Vec::new();
        for (origin, list) in
            [(ValueOrigin::Source, given.fields), (ValueOrigin::Column, given.docvalue_fields)]
        {
            for requested in list.0 {
                fields.push(FieldRequest::parse(requested, origin)?);
            }
        }
        let has_passage =
            fields.extract_if(.., |requested| requested.pattern == PASSAGE).count() > 0;

        // No field is stored separately from the source, so `stored_fields` only turns the source
        // off.
        let is_stored = |name: &str| {
            given.stored_fields.iter().flat_map(|names| &names.0).contains(&name.to_owned())
        };
        let is_off = given.stored_fields.is_some() && !is_stored("_source");
        if is_stored("_none_") && source.as_ref().is_some_and(|source| !source.is_off) {
            let reason = "[stored_fields] of [_none_] leaves no [_source]; leave one of them out";
            return Err(Fault::new(FaultKind::VALIDATION, reason));
        }
        let mut source = source.unwrap_or(SourceFilter { is_off, ..SourceFilter::default() });
        source.is_off &= !is_stored("_source");
        let highlight = given.highlight.map(Highlight::parse).transpose();
        Ok(Self {
            source,
            fields,
            has_passage,
            highlight: highlight.map_err(|fault| fault.within("highlight"))?,
            has_id: !is_stored("_none_"),
            has_version: given.version.0,
            has_seq_no: given.seq_no_primary_term.0,
            has_explanation: given.explain.0,
        })
    }

    /// Returns the names and patterns of the fields that are returned or highlighted.
    pub(crate) fn fields(&self) -> impl Iterator<Item = &str> {
        let requested = self.fields.iter().map(|requested| &requested.pattern);
        let highlighted = self.highlight.iter().flat_map(Highlight::patterns);
        self.source.includes.iter().chain(requested).map(String::as_str).chain(highlighted)
    }
}

/// Builds the hits of one request, and measures how much source filtering saved.
pub(crate) struct Fetcher<'a> {
    context: &'a SearchContext<'a>,
    fetch: &'a FetchOptions,
    /// The state for each reader, which is created at the reader's first hit.
    indices: Vec<Option<IndexFetcher<'a>>>,
    meter: SavingsMeter<'a>,
}

/// What is needed to build the hits of one index.
struct IndexFetcher<'a> {
    /// The prepared query, if hits need it for highlights, passages, explanations or `_name`s.
    query: Option<PreparedQuery>,
    targets: Vec<HighlightTarget>,
    highlighter: Option<Highlighter<'a>>,
    fields: fields::FieldFetcher<'a>,
    sort_fields: Vec<SortField>,
}

impl<'a> Fetcher<'a> {
    pub(crate) fn new(context: &'a SearchContext<'a>, fetch: &'a FetchOptions) -> Self {
        let indices = context.readers.iter().map(|_| None).collect();
        Self { context, fetch, indices, meter: SavingsMeter::new(&fetch.source) }
    }

    /// Builds a hit for each document. Every call must pass the same `sort`.
    pub(crate) fn hits(&mut self, ranked: &[RankedDoc], sort: &Sort) -> Result<Vec<Hit>> {
        ranked.iter().map(|ranked| self.hit(ranked, sort)).collect()
    }

    pub(crate) fn savings(self) -> Option<Savings> {
        self.meter.finish()
    }

    fn hit(&mut self, ranked: &RankedDoc, sort: &Sort) -> Result<Hit> {
        let context = self.context;
        let fetch = self.fetch;
        let reader = &context.readers[ranked.reader];
        let index = match &mut self.indices[ranked.reader] {
            Some(index) => index,
            empty => empty.insert(IndexFetcher::new(context, fetch, ranked.reader, sort)?),
        };
        let stored = reader.stored(ranked.address)?;
        let source = stored.source(&fetch.source)?;
        self.meter.add(&stored, source.as_ref().map_or(0, String::len))?;
        let sort_values = index.sort_fields.iter().zip(&ranked.values).take(sort.shown);
        let mut hit = Hit {
            index: reader.name().to_owned(),
            id: fetch.has_id.then(|| stored.id()),
            version: fetch.has_version.then(|| stored.version()),
            seq_no: fetch.has_seq_no.then(|| stored.seq_no()),
            primary_term: fetch.has_seq_no.then_some(1),
            score: ranked.score,
            source: source.map(RawValue::from_string).transpose().map_err(Fault::unreadable)?,
            fields: index.fields.read(reader, ranked.address, &stored)?,
            sort: sort_values.map(|(sort_field, value)| sort_field.to_json(value)).collect(),
            ..Hit::default()
        };
        if fetch.has_passage {
            passage::add(&mut hit, context, reader, &stored, &index.targets)?;
        }
        if let Some(highlighter) = &index.highlighter {
            hit.highlight = highlighter.highlight(&stored, &index.targets)?;
        }
        if let Some(query) = &index.query {
            hit.matched_queries = query.matched_names(ranked.address)?;
            if fetch.has_explanation {
                hit.explanation = query.explain(ranked.address)?;
            }
        }
        xerj_proto::fault::count_reply_bytes(hit.size())?;
        Ok(hit)
    }
}

impl<'a> IndexFetcher<'a> {
    fn new(
        context: &'a SearchContext<'a>,
        fetch: &'a FetchOptions,
        position: usize,
        sort: &Sort,
    ) -> Result<Self> {
        let reader = &context.readers[position];
        let needs_targets = fetch.highlight.is_some() || fetch.has_passage;
        let needs_query = needs_targets || fetch.has_explanation || context.query.has_names();
        let query = needs_query.then(|| reader.prepare(context.query, context.now, true));
        let query = query.transpose()?;
        let highlighter =
            fetch.highlight.as_ref().map(|highlight| highlight.prepare(reader, context.now));
        Ok(Self {
            targets: query
                .as_ref()
                .filter(|_| needs_targets)
                .map(PreparedQuery::highlight_targets)
                .unwrap_or_default(),
            query,
            highlighter: highlighter.transpose()?,
            fields: fields::FieldFetcher::new(&fetch.fields, reader)?,
            sort_fields: resolve_sort_fields(sort, reader)?,
        })
    }
}
