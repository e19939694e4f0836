//! From ranked documents to hits.

mod fields;
pub(crate) mod passage;
pub(crate) mod savings;

use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use xerj_proto::fault::{Fault, Kind, Result};

use self::fields::{Origin, Wanted};
pub use self::passage::Passage;
use self::savings::SavingsMeter;
use crate::dsl::SourceFilter;
use crate::dsl::values::{OneOrMany, Scalar, parameters_of};
use crate::reader::{Prepared, Sought};
use crate::search::context::Context;
use crate::search::highlight::Highlight;
use crate::search::ranking::{Ranked, scales};
use crate::search::reply::{Hit, Savings};
use crate::search::sort::{Scale, Sort};

pub(crate) const PASSAGE: &str = "_passage";

/// What each hit carries.
pub(crate) struct Fetch {
    pub(crate) source: SourceFilter,
    fields: Vec<Wanted>,
    pub(crate) has_passage: bool,
    highlight: Option<Highlight>,
    has_id: bool,
    has_version: bool,
    has_seq_no: bool,
    has_explanation: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Parameters {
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

impl Fetch {
    /// Passes over the keys that are not its own.
    pub(crate) fn parse(body: Value) -> Result<Self> {
        let given: Parameters = parameters_of(body)?;
        let source = given.source.map(SourceFilter::parse).transpose();
        let source = source.map_err(|fault| fault.within("_source"))?;
        let mut fields = Vec::new();
        for (origin, list) in
            [(Origin::Source, given.fields), (Origin::Column, given.docvalue_fields)]
        {
            for wanted in list.0 {
                fields.push(Wanted::parse(wanted, origin)?);
            }
        }
        let has_passage = fields.extract_if(.., |wanted| wanted.pattern == PASSAGE).count() > 0;

        // No field is stored apart from the source, so naming some only turns the source off.
        let is_stored =
            |name: &str| given.stored_fields.iter().flat_map(|it| &it.0).contains(&name.to_owned());
        let is_off = given.stored_fields.is_some() && !is_stored("_source");
        if is_stored("_none_") && source.as_ref().is_some_and(|source| !source.is_off) {
            let reason = "[stored_fields] of [_none_] leaves no [_source]; leave one of them out";
            return Err(Fault::new(Kind::VALIDATION, reason));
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

    pub(crate) fn fields(&self) -> impl Iterator<Item = &str> {
        let wanted = self.fields.iter().map(|wanted| &wanted.pattern);
        let highlighted = self.highlight.iter().flat_map(Highlight::patterns);
        self.source.includes.iter().chain(wanted).map(String::as_str).chain(highlighted)
    }
}

pub(crate) struct Fetcher<'a> {
    context: &'a Context<'a>,
    fetch: &'a Fetch,
    /// By reader, from its first hit on.
    indices: Vec<Option<PerIndex<'a>>>,
    meter: SavingsMeter<'a>,
}

struct PerIndex<'a> {
    /// Only where hits need the query again.
    query: Option<Prepared>,
    sought: Vec<Sought>,
    highlighter: Option<crate::search::highlight::Highlighter<'a>>,
    fields: fields::Chosen<'a>,
    scales: Vec<Scale>,
}

impl<'a> Fetcher<'a> {
    pub(crate) fn new(context: &'a Context<'a>, fetch: &'a Fetch) -> Self {
        let indices = context.readers.iter().map(|_| None).collect();
        Self { context, fetch, indices, meter: SavingsMeter::new(&fetch.source) }
    }

    /// Each call must bring the same sort.
    pub(crate) fn hits(&mut self, ranked: &[Ranked], sort: &Sort) -> Result<Vec<Hit>> {
        ranked.iter().map(|ranked| self.hit(ranked, sort)).collect()
    }

    pub(crate) fn savings(self) -> Option<Savings> {
        self.meter.finish()
    }

    fn hit(&mut self, ranked: &Ranked, sort: &Sort) -> Result<Hit> {
        let (context, fetch) = (self.context, self.fetch);
        let reader = &context.readers[ranked.reader];
        let index = match &mut self.indices[ranked.reader] {
            Some(index) => index,
            unknown => unknown.insert(PerIndex::new(context, fetch, ranked.reader, sort)?),
        };
        let stored = reader.stored(ranked.address)?;
        let source = stored.source(&fetch.source)?;
        self.meter.add(&stored, source.as_ref().map_or(0, String::len))?;
        let shown = index.scales.iter().zip(&ranked.values).take(sort.shown);
        let mut hit = Hit {
            index: reader.name().to_owned(),
            id: fetch.has_id.then(|| stored.id()),
            version: fetch.has_version.then(|| stored.version()),
            seq_no: fetch.has_seq_no.then(|| stored.seq_no()),
            primary_term: fetch.has_seq_no.then_some(1),
            score: ranked.score,
            source: source.map(RawValue::from_string).transpose().map_err(Fault::unreadable)?,
            fields: index.fields.of(reader, ranked.address, &stored)?,
            sort: shown.map(|(scale, value)| scale.show(value)).collect(),
            ..Hit::default()
        };
        if fetch.has_passage {
            passage::add(&mut hit, context, reader, &stored, &index.sought)?;
        }
        if let Some(highlighter) = &index.highlighter {
            hit.highlight = highlighter.of(&stored, &index.sought)?;
        }
        if let Some(query) = &index.query {
            hit.matched_queries = query.matched_names(ranked.address)?;
            if fetch.has_explanation {
                hit.explanation = query.explain(ranked.address)?;
            }
        }
        xerj_proto::fault::add_to_reply(hit.size())?;
        Ok(hit)
    }
}

impl<'a> PerIndex<'a> {
    fn new(
        context: &'a Context<'a>,
        fetch: &'a Fetch,
        position: usize,
        sort: &Sort,
    ) -> Result<Self> {
        let reader = &context.readers[position];
        let seeks = fetch.highlight.is_some() || fetch.has_passage;
        let needs_query = seeks || fetch.has_explanation || context.query.has_names();
        let query = needs_query.then(|| reader.prepare(context.query, context.now, true));
        let query = query.transpose()?;
        let highlighter = fetch.highlight.as_ref().map(|it| it.prepare(reader, context.now));
        Ok(Self {
            sought: query.as_ref().filter(|_| seeks).map(Prepared::sought).unwrap_or_default(),
            query,
            highlighter: highlighter.transpose()?,
            fields: fields::Chosen::new(&fetch.fields, reader)?,
            scales: scales(sort, reader)?,
        })
    }
}
