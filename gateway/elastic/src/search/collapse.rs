//! `collapse`: only the first hit for each value of a field.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value};
use xerj_mapping::FieldType;
use xerj_proto::fault::{Fault, Result};

use crate::dsl::values::{OneOrMany, parameters_of};
use crate::reader::{DocId, Reader};
use crate::search::context::Context;
use crate::search::matches::{Matches, SegmentMatches};
use crate::search::ranking::Ranked;
use crate::search::reply::{Hit, InnerHits};
use crate::search::sort::{By, Criterion, Key, Keys, Scale, Sort, SortValue};
use crate::search::top_hits::TopHits;

/// The group of the documents that have no value.
const NO_VALUE: Key = Key::MAX;

const MAX_INNER_HITS: usize = 100;

pub(crate) struct Collapse {
    field: String,
    inner_hits: Vec<(String, TopHits)>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Parameters {
    field: String,
    #[serde(default)]
    inner_hits: OneOrMany<Map<String, Value>>,
    /// Groups are expanded in one pass.
    #[serde(rename = "max_concurrent_group_searches")]
    _concurrency: Option<IgnoredAny>,
}

/// The groups of one segment's documents.
pub(crate) struct Groups {
    field: String,
    keys: Keys,
}

impl Collapse {
    pub(crate) fn parse(body: Value) -> Result<Self> {
        let Parameters { field, inner_hits, .. } =
            parameters_of(body).map_err(|fault| fault.within("collapse"))?;
        if inner_hits.0.len() > MAX_INNER_HITS {
            let reason =
                format!("[collapse] takes at most {MAX_INNER_HITS} [inner_hits]; give fewer");
            return Err(Fault::illegal_argument(reason));
        }
        let named = |mut body: Map<String, Value>| {
            let name = match body.shift_remove("name") {
                Some(Value::String(name)) => name,
                None => field.clone(),
                Some(_) => return Err(Fault::parsing("[inner_hits] takes a string as its [name]")),
            };
            Ok((name, TopHits::parse(body.into()).map_err(|fault| fault.within("inner_hits"))?))
        };
        Ok(Self { inner_hits: inner_hits.0.into_iter().map(named).try_collect()?, field })
    }

    pub(crate) fn has_inner_hits(&self) -> bool {
        !self.inner_hits.is_empty()
    }

    pub(crate) fn needs_scores(&self) -> bool {
        self.inner_hits.iter().any(|(_, page)| page.needs_scores())
    }

    /// In any other order, a group that was on an earlier page could come again.
    pub(crate) fn check_search_after(&self, sort: &Sort) -> Result<()> {
        match &sort.criteria[..sort.shown] {
            [Criterion { by: By::Field(by), .. }] if by.path == self.field => Ok(()),
            _ => Err(Fault::illegal_argument(format!(
                "[collapse] with [search_after] must sort by [{}] alone",
                self.field
            ))),
        }
    }

    pub(crate) fn scale(&self, reader: &Reader) -> Result<Scale> {
        match reader.field(&self.field).map(|field| &field.kind) {
            Some(FieldType::Keyword | FieldType::Number(_)) => {
                Scale::new(&Criterion::of_field(&self.field), reader)
            }
            _ => Err(Fault::illegal_argument(format!(
                "[{}] has no keyword or number field [{}] to collapse by; name another",
                reader.name(),
                self.field
            ))),
        }
    }

    pub(crate) fn groups(&self, reader: (usize, &Reader), segment: u32) -> Result<Groups> {
        let (criterion, scale) = (Criterion::of_field(&self.field), self.scale(reader.1)?);
        let keys = Keys::new(&criterion, &scale, reader, segment)?;
        Ok(Groups { field: self.field.clone(), keys })
    }

    /// Gives each hit its group's value and inner hits.
    pub(crate) fn expand(
        &self,
        context: &Context<'_>,
        matches: &Matches,
        ranked: &[Ranked],
        hits: &mut [Hit],
    ) -> Result<()> {
        for (ranked, hit) in ranked.iter().zip(&mut *hits) {
            let scale = self.scale(&context.readers[ranked.reader])?;
            let value = ranked.group.as_ref().map(|value| vec![scale.show(value)]);
            hit.fields.extend(value.map(|value| (self.field.clone(), value)));
        }
        let members = self.divide(context, matches, ranked)?;
        for (name, page) in &self.inner_hits {
            let mut pager = page.prepare(context)?;
            for (hit, members) in hits.iter_mut().zip(&members) {
                hit.inner_hits.insert(name.clone(), InnerHits { hits: pager.run(members)? });
            }
        }
        Ok(())
    }

    /// The members of each hit's group.
    fn divide(
        &self,
        context: &Context<'_>,
        all: &Matches,
        hits: &[Ranked],
    ) -> Result<Vec<Matches>> {
        let mut members = vec![Matches::default(); hits.len()];
        for SegmentMatches { reader, segment, docs, scores } in &all.0 {
            let groups = self.groups((*reader, &context.readers[*reader]), *segment)?;
            let mut hit_of = FxHashMap::default();
            for (number, hit) in hits.iter().enumerate() {
                let key =
                    hit.group.as_ref().map(|value| groups.keys.of_value(value)).transpose()?;
                hit_of.insert(key.unwrap_or(NO_VALUE), number);
            }
            let mut divided = vec![SegmentMatches::new(*reader, *segment); hits.len()];
            for (at, doc) in docs.iter().enumerate() {
                if let Some(&number) = hit_of.get(&groups.of(*doc)) {
                    divided[number].extend(&[*doc], scores.get(at..=at).unwrap_or_default());
                }
            }
            members.iter_mut().zip(divided).for_each(|(members, part)| members.0.push(part));
        }
        Ok(members)
    }
}

impl Groups {
    pub(crate) fn of(&self, doc: DocId) -> Key {
        if self.keys.count(doc) == 0 { NO_VALUE } else { self.keys.of(doc, 0.0) }
    }

    pub(crate) fn values(
        &self,
        docs: impl Iterator<Item = DocId> + Clone,
    ) -> Result<Vec<Option<SortValue>>> {
        if docs.clone().any(|doc| self.keys.count(doc) > 1) {
            return Err(Fault::illegal_argument(format!(
                "a hit has several values of [{}]; collapse by a field that has one",
                self.field
            )));
        }
        let values =
            self.keys.values(&docs.clone().map(|doc| self.keys.of(doc, 0.0)).collect_vec());
        Ok(docs
            .zip(values?)
            .map(|(doc, value)| (self.keys.count(doc) > 0).then_some(value))
            .collect())
    }
}
