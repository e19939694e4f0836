//! `composite`: a bucket for each combination of values, in the order of the keys, a page at a time.

mod source;

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use itertools::Itertools;
use serde_json::{Map, Value};
use xerj_proto::fault::{Fault, Result};

use self::source::{BoundPart, Part, Rank};
use super::add_document;
use crate::dsl::values::OneOrMany;
use crate::search::aggregations::Aggregations;
use crate::search::aggregations::parameters::{Parameters, malformed};
use crate::search::aggregations::plan::{Aggregator, Bound, Children, Definition, Scope};
use crate::search::aggregations::reply::{MAX_BUCKETS, Reply, too_many_buckets};
use crate::search::matches::{Matches, SegmentMatches};

const MAX_SOURCES: usize = 64;

/// How many documents' keys are held at a time.
const BLOCK: usize = 1024;

pub(in crate::search::aggregations) fn parse(
    parameters: &mut Parameters,
) -> Result<Box<dyn Definition>> {
    let sources = parameters.take::<OneOrMany<Value>>("sources")?.unwrap_or_default().0;
    let parts = sources.into_iter().map(Part::parse).collect::<Result<Vec<_>>>()?;
    if !(1..=MAX_SOURCES).contains(&parts.len()) || !parts.iter().map(|it| &it.name).all_unique() {
        return Err(malformed("sources", format!("takes 1 to {MAX_SOURCES}, with distinct names")));
    }
    let size = parameters.count("size", 1)?.unwrap_or(10);
    Ok(Box::new(Composite { parts, size, after: parameters.take("after")? }))
}

struct Composite {
    parts: Vec<Part>,
    size: usize,
    after: Option<Map<String, Value>>,
}

impl Definition for Composite {
    fn bind<'a>(&'a self, scope: Scope<'a>, children: &'a Aggregations) -> Result<Bound<'a>> {
        if let Some(parent) = scope.parent.filter(|parent| *parent != "filter") {
            let reason = format!("[composite] cannot be inside [{parent}]; add a source instead");
            return Err(Fault::illegal_argument(reason));
        }
        if self.size > MAX_BUCKETS {
            return Err(too_many_buckets());
        }
        let parts = self.parts.iter().map(|part| part.bind(scope)).collect::<Result<Vec<_>>>()?;
        let after = self.after.as_ref().map(|after| ranks_of(after, &parts)).transpose();
        let after = after.map_err(|fault| fault.within("after"))?;
        let children = Children::bind(children, scope)?;
        Ok(Box::new(BoundComposite { parts, size: self.size, after, children }))
    }

    fn fields(&self) -> Vec<&str> {
        self.parts.iter().map(|part| part.source.field.as_str()).collect()
    }
}

fn ranks_of(key: &Map<String, Value>, parts: &[BoundPart<'_>]) -> Result<Vec<Rank>> {
    let rank = |bound: &BoundPart<'_>| match key.get(&bound.part.name) {
        Some(value) if key.len() == parts.len() => bound.rank_of(value),
        _ => Err(Fault::illegal_argument("needs one value for each source; send back [after_key]")),
    };
    parts.iter().map(rank).collect()
}

struct BoundComposite<'a> {
    parts: Vec<BoundPart<'a>>,
    size: usize,
    after: Option<Vec<Rank>>,
    children: Children<'a>,
}

/// One source's ranks for a block of documents.
struct Ranks {
    all: Vec<Rank>,
    /// Where each document's ranks start, and where the last one's end.
    starts: Vec<usize>,
}

/// Gives the combinations of `choices` that come after `after`, ascending, until `visit` breaks.
/// No choice may be empty. Then a document with a vast number of them costs no more than a page.
fn combine(
    choices: &[&[Rank]],
    after: Option<&[Rank]>,
    key: &mut Vec<Rank>,
    visit: &mut impl FnMut(&[Rank]) -> ControlFlow<()>,
) -> ControlFlow<()> {
    let Some((ranks, rest)) = choices.split_first() else {
        return if after.is_none() { visit(key) } else { ControlFlow::Continue(()) };
    };
    let limit = after.and_then(<[Rank]>::split_first);
    for rank in ranks.iter().skip_while(|rank| limit.is_some_and(|(least, _)| *rank < least)) {
        let still_tied = limit.filter(|(least, _)| rank == *least).map(|(_, rest)| rest);
        key.push(*rank);
        combine(rest, still_tied, key, visit)?;
        key.pop();
    }
    ControlFlow::Continue(())
}

impl BoundComposite<'_> {
    /// Gives each document's keys, ascending. A break skips the rest of that document's.
    fn for_each_key(
        &self,
        matches: &Matches,
        mut visit: impl FnMut(&SegmentMatches, usize, &[Rank]) -> ControlFlow<()>,
    ) {
        let mut key = Vec::new();
        for part in &matches.0 {
            for (number, docs) in part.docs.chunks(BLOCK).enumerate() {
                let block = SegmentMatches { docs: docs.to_vec(), scores: Vec::new(), ..*part };
                let columns: Vec<_> = self.parts.iter().map(|it| read_ranks(it, &block)).collect();
                let mut choices = Vec::new();
                for index in 0..docs.len() {
                    choices.clear();
                    choices.extend(
                        columns.iter().map(|it| &it.all[it.starts[index]..it.starts[index + 1]]),
                    );
                    if choices.iter().all(|ranks| !ranks.is_empty()) {
                        key.clear();
                        let mut visit = |key: &[Rank]| visit(part, number * BLOCK + index, key);
                        let _ = combine(&choices, self.after.as_deref(), &mut key, &mut visit);
                    }
                }
            }
        }
    }

    /// The keys of the page, and the count of each.
    fn count(&self, matches: &Matches) -> Vec<(Vec<Rank>, usize)> {
        let mut page = BTreeMap::<Vec<Rank>, usize>::new();
        self.for_each_key(matches, |_, _, key| {
            let is_full = page.len() == self.size;
            if is_full && page.last_key_value().is_some_and(|(last, _)| key > &last[..]) {
                return ControlFlow::Break(());
            }
            if let Some(count) = page.get_mut(key) {
                *count += 1;
            } else {
                if is_full {
                    page.pop_last();
                }
                page.insert(key.to_vec(), 1);
            }
            ControlFlow::Continue(())
        });
        page.into_iter().collect()
    }

    fn split(&self, matches: &Matches, page: &[(Vec<Rank>, usize)]) -> Vec<Matches> {
        let mut documents: Vec<_> = page.iter().map(|_| Matches::default()).collect();
        self.for_each_key(matches, |part, position, key| {
            let Ok(place) = page.binary_search_by(|(known, _)| known[..].cmp(key)) else {
                return ControlFlow::Break(());
            };
            add_document(&mut documents[place], part, position);
            ControlFlow::Continue(())
        });
        documents
    }

    fn write_key(&self, name: &str, key: &[Rank], reply: &mut Reply) -> Result<()> {
        reply.key(name)?.object(|reply| {
            let mut parts = self.parts.iter().zip(key);
            parts.try_for_each(|(bound, rank)| reply.entry(&bound.part.name, &bound.to_json(*rank)))
        })
    }
}

fn read_ranks(bound: &BoundPart<'_>, block: &SegmentMatches) -> Ranks {
    let mut ranks = Ranks { all: Vec::with_capacity(block.docs.len()), starts: vec![0] };
    bound.values.for_each(block, |_, codes| {
        bound.add_ranks(codes, &mut ranks.all);
        ranks.starts.push(ranks.all.len());
    });
    ranks
}

impl Aggregator for BoundComposite<'_> {
    fn write(&self, matches: &Matches, reply: &mut Reply) -> Result<()> {
        let page = self.count(matches);
        reply.reserve_buckets(page.len())?;
        let documents =
            if self.children.is_empty() { Vec::new() } else { self.split(matches, &page) };
        if let Some((last, _)) = page.last() {
            self.write_key("after_key", last, reply)?;
        }
        reply.collection("buckets", false, |reply| {
            page.iter().enumerate().try_for_each(|(place, (key, count))| {
                reply.object(|reply| {
                    self.write_key("key", key, reply)?;
                    reply.entry("doc_count", count)?;
                    documents.get(place).map_or(Ok(()), |docs| self.children.write(docs, reply))
                })
            })
        })
    }
}
