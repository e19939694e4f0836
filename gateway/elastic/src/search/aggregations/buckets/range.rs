//! The `range` and `date_range` aggregations, which make a bucket for each range. A range includes
//! its `from` and excludes its `to`.

use serde_json::{Map, Value};
use xerj_proto::fault::{Fault, Result};

use super::{add_document, grouping};
use crate::dsl::values::OneOrMany;
use crate::search::aggregations::Aggregations;
use crate::search::aggregations::parameters::{AggregationParameters, RangeEnd};
use crate::search::aggregations::plan::{
    AggregationDefinition, AggregationScope, Aggregator, BoxedAggregator, SubAggregators,
};
use crate::search::aggregations::reply::ReplyWriter;
use crate::search::aggregations::values::{ExpectedType, FieldValues, ValueFormat, ValuesSource};
use crate::search::matches::{Matches, SegmentMatches};

pub(in crate::search::aggregations) fn parse(
    parameters: &mut AggregationParameters,
) -> Result<Box<dyn AggregationDefinition>> {
    let source = ValuesSource::parse(parameters, ExpectedType::Numbers, &["missing", "format"])?;
    parse_ranges(parameters, source, false)
}

pub(in crate::search::aggregations) fn parse_dates(
    parameters: &mut AggregationParameters,
) -> Result<Box<dyn AggregationDefinition>> {
    let source =
        ValuesSource::parse(parameters, ExpectedType::Dates, &["missing", "format", "time_zone"])?;
    parse_ranges(parameters, source, true)
}

fn parse_ranges(
    parameters: &mut AggregationParameters,
    source: ValuesSource,
    are_dates: bool,
) -> Result<Box<dyn AggregationDefinition>> {
    let range = |range: &mut AggregationParameters| {
        Ok(RangeSpec {
            key: range.scalar("key")?,
            from: range.range_end("from")?,
            to: range.range_end("to")?,
        })
    };
    let ranges = parameters.take::<OneOrMany<Map<String, Value>>>("ranges")?.unwrap_or_default();
    let ranges = ranges.0.into_iter().map(|entries| AggregationParameters::read(entries, range));
    let ranges = ranges.collect::<Result<_>>()?;
    let keyed = parameters.scalar("keyed")?.unwrap_or(false);
    Ok(Box::new(Ranges { source, ranges, keyed, are_dates }))
}

struct Ranges {
    source: ValuesSource,
    ranges: Vec<RangeSpec>,
    keyed: bool,
    /// Whether a numeric bound is parsed with the date format, so that 2020 can mean a year.
    are_dates: bool,
}

/// One range as the request states it.
struct RangeSpec {
    key: Option<String>,
    from: Option<RangeEnd>,
    to: Option<RangeEnd>,
}

/// A range with its bounds resolved to numbers. An open end is infinite.
struct ResolvedRange {
    key: String,
    from: f64,
    to: f64,
    /// The highest `to` of this range and of all that start before it.
    max_to: f64,
}

impl Ranges {
    fn span(&self, range: &RangeSpec, values: &FieldValues) -> Result<ResolvedRange> {
        let parses_numbers_as_dates =
            self.are_dates && matches!(values.format, ValueFormat::Date(..));
        let resolve = |end: &Option<RangeEnd>, open: f64| match end {
            None => Ok(open),
            Some(RangeEnd::Number(number)) if parses_numbers_as_dates => {
                values.parse(&(*number as i64).to_string())
            }
            Some(RangeEnd::Number(number)) => Ok(*number),
            Some(RangeEnd::Text(text)) => values.parse(text),
        };
        let from = resolve(&range.from, f64::NEG_INFINITY)?;
        let to = resolve(&range.to, f64::INFINITY)?;
        let format_value =
            |end: f64| if end.is_finite() { values.format.format_value(end) } else { "*".into() };
        let key = range
            .key
            .clone()
            .unwrap_or_else(|| format!("{}-{}", format_value(from), format_value(to)));
        Ok(ResolvedRange { key, from, to, max_to: to })
    }
}

impl AggregationDefinition for Ranges {
    fn bind<'a>(
        &'a self,
        scope: AggregationScope<'a>,
        children: &'a Aggregations,
    ) -> Result<BoxedAggregator<'a>> {
        if self.ranges.is_empty() {
            let example = r#"[{"to": 10}, {"from": 10}]"#;
            return Err(Fault::illegal_argument(format!("needs [ranges], as in {example}")));
        }
        let values = self.source.bind(scope)?;
        let spans = self.ranges.iter().map(|range| self.span(range, &values));
        let mut spans = spans.collect::<Result<Vec<_>>>()?;
        spans.sort_by(|left, right| {
            left.from.total_cmp(&right.from).then(left.to.total_cmp(&right.to))
        });
        for index in 1..spans.len() {
            spans[index].max_to = spans[index].to.max(spans[index - 1].max_to);
        }
        let children = SubAggregators::bind(children, scope)?;
        Ok(Box::new(BoundRanges { values, spans, keyed: self.keyed, children }))
    }

    fn fields(&self) -> Vec<&str> {
        vec![&self.source.field]
    }
}

struct BoundRanges<'a> {
    values: FieldValues,
    spans: Vec<ResolvedRange>,
    keyed: bool,
    children: SubAggregators<'a>,
}

impl BoundRanges<'_> {
    /// Visits each document once for each range in which it has a value. The callback receives the
    /// range's index, the segment's matches and the document's position in them.
    fn for_each(&self, matches: &Matches, mut visit: impl FnMut(usize, &SegmentMatches, usize)) {
        for part in &matches.segments {
            self.values.for_each(part, |position, codes| {
                // The values are ascending, so a range that started at or before the previous value
                // needs no second check.
                let mut checked = 0;
                for number in codes.iter().map(|code| self.values.to_f64(*code)) {
                    let started = self.spans.partition_point(|span| span.from <= number);
                    let indices = (checked..started).rev();
                    for index in indices.take_while(|index| number < self.spans[*index].max_to) {
                        if number < self.spans[index].to {
                            visit(index, part, position);
                        }
                    }
                    checked = started;
                }
            });
        }
    }

    /// Returns the documents of every range. Returns `None` if there are no subaggregations, or if
    /// the ranges overlap so much that the lists would take too much memory.
    fn split(&self, matches: &Matches, counts: &[u64]) -> Option<Vec<Matches>> {
        if self.children.is_empty() || counts.iter().sum::<u64>() > 4 * matches.count() {
            return None;
        }
        let mut documents = vec![Matches::default(); counts.len()];
        self.for_each(matches, |index, part, position| {
            add_document(&mut documents[index], part, position)
        });
        Some(documents)
    }

    fn select(&self, matches: &Matches, span: &ResolvedRange) -> Matches {
        let is_inside = |code: &i64| (span.from..span.to).contains(&self.values.to_f64(*code));
        grouping::select(&self.values, matches, |codes| codes.iter().any(is_inside))
    }

    fn write_ends(&self, span: &ResolvedRange, reply: &mut ReplyWriter) -> Result<()> {
        if !self.keyed {
            reply.entry("key", &span.key)?;
        }
        for (name, end) in [("from", span.from), ("to", span.to)] {
            if end.is_finite() {
                reply.formatted(name, Some(end), &self.values.format)?;
            }
        }
        Ok(())
    }
}

impl Aggregator for BoundRanges<'_> {
    fn write(&self, matches: &Matches, reply: &mut ReplyWriter) -> Result<()> {
        reply.reserve_buckets(self.spans.len())?;
        let mut counts = vec![0; self.spans.len()];
        self.for_each(matches, |index, _, _| counts[index] += 1);
        let documents = self.split(matches, &counts);
        reply.collection("buckets", self.keyed, |reply| {
            for (index, span) in self.spans.iter().enumerate() {
                if self.keyed {
                    reply.key(&span.key)?;
                }
                reply.object(|reply| {
                    self.write_ends(span, reply)?;
                    reply.entry("doc_count", &counts[index])?;
                    match &documents {
                        Some(documents) => self.children.write(&documents[index], reply),
                        None if self.children.is_empty() => Ok(()),
                        None => self.children.write(&self.select(matches, span), reply),
                    }
                })?;
            }
            Ok(())
        })
    }
}
