//! What every aggregation implements, and what it is given.

use std::cell::{Cell, OnceCell};

use xerj_proto::fault::{Fault, Kind, Result, check_cancelled};

use super::reply::Reply;
use super::{Aggregation, Aggregations, UNWORKABLE};
use crate::dsl::Query;
use crate::search::context::Context;
use crate::search::matches::{Matches, SegmentMatches};

/// The most that one request may hold in dictionaries and in the matches of filters.
const MAX_HELD_BYTES: usize = 512 << 20;

/// An aggregation as the request states it.
pub(super) trait Definition: Send + Sync {
    /// Checks it against the mappings, and opens what it reads.
    fn bind<'a>(&'a self, scope: Scope<'a>, children: &'a Aggregations) -> Result<Bound<'a>>;

    fn fields(&self) -> Vec<&str>;

    fn needs_scores(&self) -> bool {
        false
    }
}

pub(super) type Bound<'a> = Box<dyn Aggregator + 'a>;

/// An aggregation that is ready to run on any subset of its scope's documents.
pub(super) trait Aggregator {
    /// Writes the entries of its object in the reply.
    fn write(&self, matches: &Matches, reply: &mut Reply) -> Result<()>;

    /// What `typed_keys` calls it, if that is not what the request does.
    fn type_name(&self) -> Option<&'static str> {
        None
    }

    /// The number that an `order` means by `rest`, the names after its own, and the final `key`.
    fn sort_value(&self, _: &Matches, _rest: &[String], _key: Option<&str>) -> Result<f64> {
        Err(unsortable("it is neither a numeric metric nor an aggregation with one bucket"))
    }
}

pub(super) fn unsortable(why: &str) -> Fault {
    Fault::new(UNWORKABLE, format!("cannot order buckets: {why}"))
}

/// What the aggregations of one request have in common.
pub(super) struct Shared<'a> {
    context: &'a Context<'a>,
    /// Without scores, and with them.
    everything: [OnceCell<Matches>; 2],
    held_bytes: Cell<usize>,
}

impl<'a> Shared<'a> {
    pub(super) fn new(context: &'a Context<'a>) -> Self {
        Self { context, everything: Default::default(), held_bytes: Cell::new(0) }
    }

    pub(super) fn scope(&'a self, matches: &'a Matches) -> Scope<'a> {
        Scope { context: self.context, matches, parent: None, kind: "", shared: self }
    }
}

/// Where an aggregation stands.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub(super) context: &'a Context<'a>,
    /// Every document that it can be given.
    pub(super) matches: &'a Matches,
    /// The kind of the nearest aggregation above it that is not a `filter`, or else `filter`.
    pub(super) parent: Option<&'static str>,
    pub(super) kind: &'static str,
    shared: &'a Shared<'a>,
}

impl Scope<'_> {
    /// The same place, with the documents that the query does not match as well.
    pub(super) fn widened(self, with_scores: bool) -> Result<Self> {
        let cell = &self.shared.everything[usize::from(with_scores)];
        let matches = match cell.get() {
            Some(matches) => matches,
            None => {
                let matches = all_documents(self.context, with_scores)?;
                cell.get_or_init(|| matches)
            }
        };
        Ok(Self { matches, ..self })
    }

    /// Accounts for memory that is about to be held until the request ends.
    pub(super) fn hold(&self, bytes: usize) -> Result<()> {
        let held = self.shared.held_bytes.get().saturating_add(bytes);
        self.shared.held_bytes.set(held);
        if held > MAX_HELD_BYTES {
            return Err(too_large("memory", MAX_HELD_BYTES));
        }
        check_cancelled()
    }
}

pub(super) fn too_large(what: &str, limit: usize) -> Fault {
    let cure = "narrow the query, or spread the aggregations over several requests";
    let reason = format!("the aggregations need more than {} MiB of {what}; {cure}", limit >> 20);
    Fault::new(Kind::TOO_LARGE, reason)
}

fn all_documents(context: &Context<'_>, with_scores: bool) -> Result<Matches> {
    let mut parts = Vec::new();
    for (number, reader) in context.readers.iter().enumerate() {
        let prepared = reader.prepare(&Query::All, context.now, false)?;
        for segment in 0..reader.segment_count() {
            let mut docs = Vec::new();
            prepared.visit(segment, &mut |block, _| {
                docs.extend_from_slice(block);
                std::ops::ControlFlow::Continue(())
            })?;
            let scores = if with_scores { vec![1.0; docs.len()] } else { Vec::new() };
            parts.push(SegmentMatches { reader: number, segment, docs, scores });
        }
    }
    Ok(Matches(parts))
}

/// The aggregations that run on each bucket of another, or on all matches.
pub(super) struct Children<'a>(Vec<(&'a Aggregation, Bound<'a>)>);

impl<'a> Children<'a> {
    /// `scope` is that of their parent.
    pub(super) fn bind(aggregations: &'a Aggregations, scope: Scope<'a>) -> Result<Self> {
        let parent = match scope.kind {
            "" => None,
            "filter" => scope.parent.or(Some("filter")),
            kind => Some(kind),
        };
        let bind = |one: &'a Aggregation| {
            check_cancelled()?;
            let bound =
                one.definition.bind(Scope { parent, kind: one.kind, ..scope }, &one.children);
            Ok((one, bound.map_err(|fault| fault.within(&one.name))?))
        };
        aggregations.0.iter().map(bind).collect::<Result<_>>().map(Self)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn write(&self, matches: &Matches, reply: &mut Reply) -> Result<()> {
        for (aggregation, aggregator) in &self.0 {
            check_cancelled()?;
            let kind = aggregator.type_name().unwrap_or(aggregation.kind);
            reply.aggregation(kind, &aggregation.name, |reply| {
                if let Some(meta) = &aggregation.meta {
                    reply.entry("meta", meta)?;
                }
                aggregator.write(matches, reply)
            })?;
        }
        Ok(())
    }

    /// Writes what every bucket ends with.
    pub(super) fn write_bucket(&self, matches: &Matches, reply: &mut Reply) -> Result<()> {
        check_cancelled()?;
        reply.entry("doc_count", &matches.count())?;
        self.write(matches, reply)
    }

    /// The number that `path` and `key` lead to from a bucket that holds `matches`.
    pub(super) fn sort_value(
        &self,
        matches: &Matches,
        path: &[String],
        key: Option<&str>,
    ) -> Result<f64> {
        check_cancelled()?;
        let Some((name, rest)) = path.split_first() else {
            return match key {
                None | Some("doc_count") => Ok(matches.count() as f64),
                Some(key) => Err(unsortable(&format!(
                    "a bucket has no value [{key}]; reach an aggregation inside it with `>`"
                ))),
            };
        };
        let Some((_, aggregator)) = self.0.iter().find(|child| child.0.name == *name) else {
            return Err(unsortable(&format!("[{name}] is not among their [aggs]")));
        };
        aggregator.sort_value(matches, rest, key).map_err(|fault| fault.within(name))
    }
}
