//! `range` and `date_range`: a bucket for each span, which includes its `from` and not its `to`.

use serde_json::{Map, Value};
use xerj_proto::fault::{Fault, Result};

use super::{add_document, tally};
use crate::dsl::values::OneOrMany;
use crate::search::aggregations::Aggregations;
use crate::search::aggregations::parameters::{End, Parameters};
use crate::search::aggregations::plan::{Aggregator, Bound, Children, Definition, Scope};
use crate::search::aggregations::reply::Reply;
use crate::search::aggregations::values::{Expect, Format, Source, Values};
use crate::search::matches::{Matches, SegmentMatches};

pub(in crate::search::aggregations) fn parse(
    parameters: &mut Parameters,
) -> Result<Box<dyn Definition>> {
    let source = Source::parse(parameters, Expect::Numbers, &["missing", "format"])?;
    parse_ranges(parameters, source, false)
}

pub(in crate::search::aggregations) fn parse_dates(
    parameters: &mut Parameters,
) -> Result<Box<dyn Definition>> {
    let source = Source::parse(parameters, Expect::Dates, &["missing", "format", "time_zone"])?;
    parse_ranges(parameters, source, true)
}

fn parse_ranges(
    parameters: &mut Parameters,
    source: Source,
    are_dates: bool,
) -> Result<Box<dyn Definition>> {
    let range = |range: &mut Parameters| {
        Ok(Stated { key: range.scalar("key")?, from: range.end("from")?, to: range.end("to")? })
    };
    let ranges = parameters.take::<OneOrMany<Map<String, Value>>>("ranges")?.unwrap_or_default();
    let ranges = ranges.0.into_iter().map(|entries| Parameters::read(entries, range));
    let ranges = ranges.collect::<Result<_>>()?;
    let keyed = parameters.scalar("keyed")?.unwrap_or(false);
    Ok(Box::new(Ranges { source, ranges, keyed, are_dates }))
}

struct Ranges {
    source: Source,
    ranges: Vec<Stated>,
    keyed: bool,
    /// Whether a number is read by the format of dates, so that 2020 can be a year.
    are_dates: bool,
}

struct Stated {
    key: Option<String>,
    from: Option<End>,
    to: Option<End>,
}

/// An open end is infinite.
struct Span {
    key: String,
    from: f64,
    to: f64,
    /// The highest `to` of this span and of those that start before it.
    reach: f64,
}

impl Ranges {
    fn span(&self, range: &Stated, values: &Values) -> Result<Span> {
        let reads_numbers = self.are_dates && matches!(values.format, Format::Date(..));
        let resolve = |end: &Option<End>, open: f64| match end {
            None => Ok(open),
            Some(End::Number(number)) if reads_numbers => {
                values.parse(&(*number as i64).to_string())
            }
            Some(End::Number(number)) => Ok(*number),
            Some(End::Text(text)) => values.parse(text),
        };
        let from = resolve(&range.from, f64::NEG_INFINITY)?;
        let to = resolve(&range.to, f64::INFINITY)?;
        let show = |end: f64| if end.is_finite() { values.format.show(end) } else { "*".into() };
        let key = range.key.clone().unwrap_or_else(|| format!("{}-{}", show(from), show(to)));
        Ok(Span { key, from, to, reach: to })
    }
}

impl Definition for Ranges {
    fn bind<'a>(&'a self, scope: Scope<'a>, children: &'a Aggregations) -> Result<Bound<'a>> {
        if self.ranges.is_empty() {
            let example = r#"[{"to": 10}, {"from": 10}]"#;
            return Err(Fault::illegal_argument(format!("needs [ranges], as in {example}")));
        }
        let values = self.source.bind(scope)?;
        let spans = self.ranges.iter().map(|range| self.span(range, &values));
        let mut spans = spans.collect::<Result<Vec<_>>>()?;
        spans.sort_by(|a, b| a.from.total_cmp(&b.from).then(a.to.total_cmp(&b.to)));
        for place in 1..spans.len() {
            spans[place].reach = spans[place].to.max(spans[place - 1].reach);
        }
        let children = Children::bind(children, scope)?;
        Ok(Box::new(BoundRanges { values, spans, keyed: self.keyed, children }))
    }

    fn fields(&self) -> Vec<&str> {
        vec![&self.source.field]
    }
}

struct BoundRanges<'a> {
    values: Values,
    spans: Vec<Span>,
    keyed: bool,
    children: Children<'a>,
}

impl BoundRanges<'_> {
    /// Gives each document once for each span that it has a value in, with the span's place.
    fn for_each(&self, matches: &Matches, mut visit: impl FnMut(usize, &SegmentMatches, usize)) {
        for part in &matches.0 {
            self.values.for_each(part, |position, codes| {
                // Values ascend, so a span that started by the last one has had its chance.
                let mut tried = 0;
                for number in codes.iter().map(|code| self.values.to_f64(*code)) {
                    let started = self.spans.partition_point(|span| span.from <= number);
                    let places = (tried..started).rev();
                    for place in places.take_while(|place| number < self.spans[*place].reach) {
                        if number < self.spans[place].to {
                            visit(place, part, position);
                        }
                    }
                    tried = started;
                }
            });
        }
    }

    /// The documents of every span, unless they overlap so much that these would be too many.
    fn split(&self, matches: &Matches, counts: &[u64]) -> Option<Vec<Matches>> {
        if self.children.is_empty() || counts.iter().sum::<u64>() > 4 * matches.count() {
            return None;
        }
        let mut documents = vec![Matches::default(); counts.len()];
        self.for_each(matches, |place, part, at| add_document(&mut documents[place], part, at));
        Some(documents)
    }

    fn select(&self, matches: &Matches, span: &Span) -> Matches {
        let is_inside = |code: &i64| (span.from..span.to).contains(&self.values.to_f64(*code));
        tally::select(&self.values, matches, |codes| codes.iter().any(is_inside))
    }

    fn write_ends(&self, span: &Span, reply: &mut Reply) -> Result<()> {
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
    fn write(&self, matches: &Matches, reply: &mut Reply) -> Result<()> {
        reply.reserve_buckets(self.spans.len())?;
        let mut counts = vec![0; self.spans.len()];
        self.for_each(matches, |place, _, _| counts[place] += 1);
        let documents = self.split(matches, &counts);
        reply.collection("buckets", self.keyed, |reply| {
            for (place, span) in self.spans.iter().enumerate() {
                if self.keyed {
                    reply.key(&span.key)?;
                }
                reply.object(|reply| {
                    self.write_ends(span, reply)?;
                    reply.entry("doc_count", &counts[place])?;
                    match &documents {
                        Some(documents) => self.children.write(&documents[place], reply),
                        None if self.children.is_empty() => Ok(()),
                        None => self.children.write(&self.select(matches, span), reply),
                    }
                })?;
            }
            Ok(())
        })
    }
}
