//! One source of a `composite` aggregation, which provides one part of each bucket's key.

use serde_json::{Map, Value};
use xerj_mapping::{from_sortable_bits, sortable_bits};
use xerj_proto::fault::{Fault, Result};

use crate::dsl::values::only_entry;
use crate::search::aggregations::buckets::histogram::{no_interval, parse_interval};
use crate::search::aggregations::buckets::rounding::{Interval, Rounding};
use crate::search::aggregations::parameters::{AggregationParameters, malformed};
use crate::search::aggregations::plan::AggregationScope;
use crate::search::aggregations::values::{
    CodeLookup, CodeType, ExpectedType, FieldValues, ValueFormat, ValuesSource,
};

/// A part of a key, encoded as a number that increases in the order of the reply.
///
/// It is twice the value's code, negated if the order is descending. Odd numbers represent an
/// `after` value that lies between two codes.
pub(super) type Rank = i128;

/// One entry of `sources`, as the request states it.
pub(super) struct CompositeSource {
    pub(super) name: String,
    pub(super) source: ValuesSource,
    grouping: Grouping,
    is_descending: bool,
    missing_bucket: bool,
    missing_is_last: Option<bool>,
}

enum Grouping {
    Terms,
    Histogram(Option<f64>),
    Dates(Interval),
}

impl CompositeSource {
    pub(super) fn parse(body: Value) -> Result<Self> {
        let entry = only_entry(body).and_then(|(name, body)| Some((name, only_entry(body)?)));
        let Some((name, (kind, Value::Object(entries)))) = entry else {
            let example = r#"{"tag": {"terms": {"field": "tag"}}}"#;
            return Err(malformed("sources", format!("takes a list of objects like {example}")));
        };
        Self::parse_typed(name.clone(), &kind, entries).map_err(|fault| fault.within(&name))
    }

    fn parse_typed(name: String, kind: &str, entries: Map<String, Value>) -> Result<Self> {
        AggregationParameters::read(entries, |parameters| {
            let (source, grouping) = match kind {
                "terms" => {
                    (ValuesSource::parse(parameters, ExpectedType::Anything, &[])?, Grouping::Terms)
                }
                "histogram" => (
                    ValuesSource::parse(parameters, ExpectedType::Numbers, &[])?,
                    Grouping::Histogram(parse_interval(parameters)?),
                ),
                "date_histogram" => (
                    ValuesSource::parse(parameters, ExpectedType::Dates, &["format", "time_zone"])?,
                    Grouping::Dates(Interval::parse(parameters)?),
                ),
                _ => {
                    let remedy = "use terms, histogram or date_histogram";
                    return Err(malformed(kind, format!("is not supported as a source; {remedy}")));
                }
            };
            let directions = [("asc", false), ("desc", true)];
            let missing_orders = [("default", None), ("first", Some(false)), ("last", Some(true))];
            Ok(Self {
                name,
                source,
                grouping,
                is_descending: parameters.choice("order", &directions)?.unwrap_or(false),
                missing_bucket: parameters.scalar("missing_bucket")?.unwrap_or(false),
                missing_is_last: parameters.choice("missing_order", &missing_orders)?.flatten(),
            })
        })
    }

    pub(super) fn bind(&self, scope: AggregationScope<'_>) -> Result<BoundSource<'_>> {
        if self.missing_is_last.is_some() && !self.missing_bucket {
            return Err(Fault::illegal_argument(
                "[missing_order] needs [missing_bucket] to be true",
            ));
        }
        let keys = match &self.grouping {
            Grouping::Terms => KeyKind::Values,
            Grouping::Histogram(interval) => KeyKind::Intervals(interval.ok_or_else(no_interval)?),
            Grouping::Dates(interval) => KeyKind::Dates(interval.in_zone(&self.source.time_zone)?),
        };
        let is_last = self.missing_is_last.unwrap_or(self.is_descending);
        let missing = self.missing_bucket.then_some(if is_last { Rank::MAX } else { Rank::MIN });
        Ok(BoundSource { definition: self, values: self.source.bind(scope)?, keys, missing })
    }
}

/// A source whose columns have been opened.
pub(super) struct BoundSource<'a> {
    pub(super) definition: &'a CompositeSource,
    pub(super) values: FieldValues,
    keys: KeyKind,
    /// The rank of the bucket for documents without a value, if there is such a bucket.
    missing: Option<Rank>,
}

enum KeyKind {
    Values,
    Intervals(f64),
    Dates(Rounding),
}

impl BoundSource<'_> {
    /// Negates a rank if the order is descending.
    fn directed(&self, rank: Rank) -> Rank {
        if self.definition.is_descending { -rank } else { rank }
    }

    /// Appends the distinct ranks of one document, in ascending order.
    pub(super) fn add_ranks(&self, codes: &[i64], ranks: &mut Vec<Rank>) {
        let start = ranks.len();
        for &code in codes {
            let key = match &self.keys {
                KeyKind::Values => code,
                KeyKind::Intervals(width) => {
                    let interval_start = (self.values.to_f64(code) / width).floor() * width;
                    // Adding zero turns -0.0 into 0.0, so that both have the same key.
                    sortable_bits(interval_start + 0.0)
                }
                KeyKind::Dates(rounding) => rounding.floor(self.values.to_i64(code)),
            };
            let rank = self.directed(2 * Rank::from(key));
            if ranks[start..].last() != Some(&rank) {
                ranks.push(rank);
            }
        }
        if codes.is_empty() {
            ranks.extend(self.missing);
        } else if self.definition.is_descending {
            ranks[start..].reverse();
        }
    }

    /// Returns the value that `rank` stands for in a bucket's key.
    pub(super) fn to_json(&self, rank: Rank) -> Value {
        if Some(rank) == self.missing {
            return Value::Null;
        }
        let key = (self.directed(rank) / 2) as i64;
        match (&self.keys, &self.values.format) {
            (KeyKind::Values, ValueFormat::Boolean) => (key != 0).into(),
            (KeyKind::Values, _) => self.values.to_json(key),
            (KeyKind::Intervals(_), _) => from_sortable_bits(key).into(),
            (KeyKind::Dates(_), format) if self.definition.source.has_format() => {
                format.format_long(key).into()
            }
            (KeyKind::Dates(_), _) => key.into(),
        }
    }

    /// Parses a value of `after`. This is the inverse of [`Self::to_json`].
    pub(super) fn rank_of(&self, value: &Value) -> Result<Rank> {
        let is_string = matches!(self.values.domain, CodeType::Terms(_)) && self.values.is_mapped;
        let text = match (value, self.missing) {
            (Value::Null, Some(missing)) => return Ok(missing),
            (Value::String(text), _) => text.clone(),
            (Value::Number(_) | Value::Bool(_), _) if !is_string => value.to_string(),
            _ => {
                let reason = format!("{value} is not a key of this source; send back [after_key]");
                return Err(Fault::illegal_argument(reason));
            }
        };
        let is_date = matches!(self.values.format, ValueFormat::Date(..));
        let lookup = match &self.keys {
            KeyKind::Intervals(_) => {
                CodeLookup::Exact(sortable_bits(ValueFormat::Raw.parse(&text, 0)?))
            }
            KeyKind::Dates(_) if self.definition.source.has_format() => {
                CodeLookup::Exact(self.values.parse(&text)? as i64)
            }
            KeyKind::Values if !is_date => self.values.locate(&text)?,
            KeyKind::Dates(_) | KeyKind::Values => {
                CodeLookup::Exact(ValueFormat::Raw.parse(&text, 0)?.floor() as i64)
            }
        };
        Ok(self.directed(match lookup {
            CodeLookup::Exact(code) => 2 * Rank::from(code),
            CodeLookup::Before(code) => 2 * Rank::from(code) - 1,
        }))
    }
}
