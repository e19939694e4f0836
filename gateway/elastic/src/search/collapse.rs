//! Implements `collapse`, which returns only the top hit for each value of a field.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value};
use xerj_proto::fault::{Fault, Result};

use crate::dsl::values::{OneOrMany, parse_parameters};
use crate::search::context::SearchContext;
use crate::search::groups::{SegmentGroups, resolve_group_field};
use crate::search::matches::{Matches, SegmentMatches};
use crate::search::ranking::RankedDoc;
use crate::search::reply::{Hit, InnerHits};
use crate::search::sort::{Sort, SortBy, SortCriterion};
use crate::search::top_hits::TopHits;

const MAX_INNER_HITS: usize = 100;

/// The parsed `collapse` parameter of a search.
pub(crate) struct Collapse {
    field: String,
    /// The named pages of hits to return for each group.
    inner_hits: Vec<(String, TopHits)>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CollapseParameters {
    field: String,
    #[serde(default)]
    inner_hits: OneOrMany<Map<String, Value>>,
    /// This has no effect, because all groups are expanded in one pass.
    #[serde(rename = "max_concurrent_group_searches")]
    _concurrency: Option<IgnoredAny>,
}

impl Collapse {
    pub(crate) fn parse(body: Value) -> Result<Self> {
        let CollapseParameters { field, inner_hits, .. } =
            parse_parameters(body).map_err(|fault| fault.within("collapse"))?;
        if inner_hits.0.len() > MAX_INNER_HITS {
            let reason =
                format!("[collapse] takes at most {MAX_INNER_HITS} [inner_hits]; give fewer");
            return Err(Fault::illegal_argument(reason));
        }
        let parse_named = |mut body: Map<String, Value>| {
            let name = match body.shift_remove("name") {
                Some(Value::String(name)) => name,
                None => field.clone(),
                Some(_) => return Err(Fault::parsing("[inner_hits] takes a string as its [name]")),
            };
            Ok((name, TopHits::parse(body.into()).map_err(|fault| fault.within("inner_hits"))?))
        };
        Ok(Self { inner_hits: inner_hits.0.into_iter().map(parse_named).try_collect()?, field })
    }

    pub(crate) fn has_inner_hits(&self) -> bool {
        !self.inner_hits.is_empty()
    }

    pub(crate) fn needs_scores(&self) -> bool {
        self.inner_hits.iter().any(|(_, page)| page.needs_scores())
    }

    /// Checks that the sort is by the collapsed field alone, as `search_after` requires. In any
    /// other order, a group from an earlier page could appear again.
    pub(crate) fn check_search_after(&self, sort: &Sort) -> Result<()> {
        match &sort.criteria[..sort.shown] {
            [SortCriterion { by: SortBy::Field(by), .. }] if by.path == self.field => Ok(()),
            _ => Err(Fault::illegal_argument(format!(
                "[collapse] with [search_after] must sort by [{}] alone",
                self.field
            ))),
        }
    }

    /// Returns the path of the field whose values form the groups.
    pub(crate) fn field(&self) -> &str {
        &self.field
    }

    /// Adds the value of its group and the inner hits to each hit.
    pub(crate) fn expand(
        &self,
        context: &SearchContext<'_>,
        matches: &Matches,
        ranked: &[RankedDoc],
        hits: &mut [Hit],
    ) -> Result<()> {
        for (ranked, hit) in ranked.iter().zip(&mut *hits) {
            let sort_field = resolve_group_field(&self.field, &context.readers[ranked.reader])?;
            let value = ranked.group.as_ref().map(|value| vec![sort_field.to_json(value)]);
            hit.fields.extend(value.map(|value| (self.field.clone(), value)));
        }
        let members = self.group_members(context, matches, ranked)?;
        for (name, page) in &self.inner_hits {
            let mut pager = page.prepare(context)?;
            for (hit, members) in hits.iter_mut().zip(&members) {
                hit.inner_hits.insert(name.clone(), InnerHits { hits: pager.run(members)? });
            }
        }
        Ok(())
    }

    /// Returns the matches in each hit's group.
    fn group_members(
        &self,
        context: &SearchContext<'_>,
        all_matches: &Matches,
        hits: &[RankedDoc],
    ) -> Result<Vec<Matches>> {
        let mut members = vec![Matches::default(); hits.len()];
        for SegmentMatches { reader, segment, docs, scores } in &all_matches.segments {
            let groups =
                SegmentGroups::new(&self.field, *reader, &context.readers[*reader], *segment)?;
            let mut hit_by_key = FxHashMap::default();
            for (number, hit) in hits.iter().enumerate() {
                hit_by_key.insert(groups.key_of_group(hit.group.as_ref())?, number);
            }
            let mut segment_members = vec![SegmentMatches::new(*reader, *segment); hits.len()];
            for (index, doc) in docs.iter().enumerate() {
                if let Some(&number) = hit_by_key.get(&groups.key_of_doc(*doc)) {
                    segment_members[number]
                        .extend(&[*doc], scores.get(index..=index).unwrap_or_default());
                }
            }
            for (group, part) in members.iter_mut().zip(segment_members) {
                group.segments.push(part);
            }
        }
        Ok(members)
    }
}
