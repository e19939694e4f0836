//! The traits that every aggregation implements, and the scope in which it is bound and run.

use std::cell::{Cell, OnceCell};

use xerj_proto::fault::{Fault, Result, check_cancelled};

use super::limits::{MAX_MEMORY_BYTES, too_large};
use super::reply::ReplyWriter;
use super::{Aggregation, Aggregations, EXECUTION_ERROR};
use crate::dsl::Query;
use crate::search::context::SearchContext;
use crate::search::matches::{Matches, SegmentMatches};

/// An aggregation as the request states it.
pub(super) trait AggregationDefinition: Send + Sync {
    /// Validates the aggregation against the mappings, and opens the columns that it reads.
    fn bind<'a>(
        &'a self,
        scope: AggregationScope<'a>,
        children: &'a Aggregations,
    ) -> Result<BoxedAggregator<'a>>;

    /// Returns the fields that the aggregation itself reads.
    fn fields(&self) -> Vec<&str>;

    fn needs_scores(&self) -> bool {
        false
    }
}

pub(super) type BoxedAggregator<'a> = Box<dyn Aggregator + 'a>;

/// An aggregation that is ready to run on any subset of the documents in its scope.
pub(super) trait Aggregator {
    /// Computes the aggregation over `matches`, and writes the entries of its JSON object.
    fn write(&self, matches: &Matches, reply: &mut ReplyWriter) -> Result<()>;

    /// Returns the prefix for `typed_keys`, if it differs from the aggregation's type in the
    /// request.
    fn type_name(&self) -> Option<&'static str> {
        None
    }

    /// Returns the value that an `order` path refers to. `rest` holds the names in the path after
    /// this aggregation's own, and `key` is the final name of a value.
    fn sort_value(&self, _: &Matches, _rest: &[String], _key: Option<&str>) -> Result<f64> {
        Err(invalid_order("it is neither a numeric metric nor an aggregation with one bucket"))
    }
}

/// Creates the error for an `order` path that does not lead to a number.
pub(super) fn invalid_order(reason: &str) -> Fault {
    Fault::new(EXECUTION_ERROR, format!("cannot order buckets: {reason}"))
}

/// The state that all aggregations of one request share.
pub(super) struct RequestState<'a> {
    context: &'a SearchContext<'a>,
    /// All documents of the indices, first without scores and then with them. Each is computed on
    /// first use.
    all_matches: [OnceCell<Matches>; 2],
    reserved_bytes: Cell<usize>,
}

impl<'a> RequestState<'a> {
    pub(super) fn new(context: &'a SearchContext<'a>) -> Self {
        Self { context, all_matches: Default::default(), reserved_bytes: Cell::new(0) }
    }

    pub(super) fn scope(&'a self, matches: &'a Matches) -> AggregationScope<'a> {
        AggregationScope { context: self.context, matches, parent: None, kind: "", state: self }
    }
}

/// The context of one aggregation within the tree of aggregations.
#[derive(Clone, Copy)]
pub(super) struct AggregationScope<'a> {
    pub(super) context: &'a SearchContext<'a>,
    /// All documents that the aggregation can be run on.
    pub(super) matches: &'a Matches,
    /// The type of the nearest ancestor that is not a `filter`. It is `filter` if all ancestors are
    /// filters, and `None` at the top level.
    pub(super) parent: Option<&'static str>,
    /// The type of the aggregation itself, which is empty for the root of the tree.
    pub(super) kind: &'static str,
    state: &'a RequestState<'a>,
}

impl AggregationScope<'_> {
    /// Returns this scope with all documents, including those that the query does not match.
    pub(super) fn with_all_documents(self, with_scores: bool) -> Result<Self> {
        let cell = &self.state.all_matches[usize::from(with_scores)];
        let matches = match cell.get() {
            Some(matches) => matches,
            None => {
                let matches = all_documents(self.context, with_scores)?;
                cell.get_or_init(|| matches)
            }
        };
        Ok(Self { matches, ..self })
    }

    /// Counts memory that will be held until the request ends, and fails if that exceeds the limit.
    pub(super) fn reserve_memory(&self, bytes: usize) -> Result<()> {
        let reserved = self.state.reserved_bytes.get().saturating_add(bytes);
        self.state.reserved_bytes.set(reserved);
        if reserved > MAX_MEMORY_BYTES {
            return Err(too_large("memory", MAX_MEMORY_BYTES));
        }
        check_cancelled()
    }
}

fn all_documents(context: &SearchContext<'_>, with_scores: bool) -> Result<Matches> {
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
    Ok(Matches { segments: parts })
}

/// The aggregators that run on each bucket of their parent, or on all matches at the top level.
pub(super) struct SubAggregators<'a>(Vec<(&'a Aggregation, BoxedAggregator<'a>)>);

impl<'a> SubAggregators<'a> {
    /// Binds each of `aggregations`. `scope` is the scope of their parent.
    pub(super) fn bind(
        aggregations: &'a Aggregations,
        scope: AggregationScope<'a>,
    ) -> Result<Self> {
        let parent = match scope.kind {
            "" => None,
            "filter" => scope.parent.or(Some("filter")),
            kind => Some(kind),
        };
        let bind = |aggregation: &'a Aggregation| {
            check_cancelled()?;
            let bound = aggregation.definition.bind(
                AggregationScope { parent, kind: aggregation.kind, ..scope },
                &aggregation.children,
            );
            Ok((aggregation, bound.map_err(|fault| fault.within(&aggregation.name))?))
        };
        aggregations.0.iter().map(bind).collect::<Result<_>>().map(Self)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn write(&self, matches: &Matches, reply: &mut ReplyWriter) -> Result<()> {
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

    /// Writes a bucket's `doc_count`, followed by its subaggregations.
    pub(super) fn write_bucket(&self, matches: &Matches, reply: &mut ReplyWriter) -> Result<()> {
        check_cancelled()?;
        reply.entry("doc_count", &matches.count())?;
        self.write(matches, reply)
    }

    /// Returns the value that `path` and `key` refer to in the bucket that holds `matches`.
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
                Some(key) => Err(invalid_order(&format!(
                    "a bucket has no value [{key}]; reach an aggregation inside it with `>`"
                ))),
            };
        };
        let Some((_, aggregator)) = self.0.iter().find(|(child, _)| child.name == *name) else {
            return Err(invalid_order(&format!("[{name}] is not among their [aggs]")));
        };
        aggregator.sort_value(matches, rest, key).map_err(|fault| fault.within(name))
    }
}
