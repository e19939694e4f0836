//! One part of the key of a `composite` bucket.

use serde_json::{Map, Value};
use xerj_mapping::{from_sortable_bits, sortable_bits};
use xerj_proto::fault::{Fault, Result};

use crate::dsl::values::only_entry;
use crate::search::aggregations::buckets::histogram::{no_interval, parse_interval};
use crate::search::aggregations::buckets::rounding::{Interval, Rounding};
use crate::search::aggregations::parameters::{Parameters, malformed};
use crate::search::aggregations::plan::Scope;
use crate::search::aggregations::values::{Domain, Expect, Format, Place, Source, Values};

/// A part of a key as a number that rises in the order of the reply: twice the code, negated if the
/// order descends. The odd numbers are for an `after` that lies between two codes.
pub(super) type Rank = i128;

pub(super) struct Part {
    pub(super) name: String,
    pub(super) source: Source,
    grouping: Grouping,
    descends: bool,
    missing_bucket: bool,
    missing_is_last: Option<bool>,
}

enum Grouping {
    Terms,
    Histogram(Option<f64>),
    Dates(Interval),
}

impl Part {
    pub(super) fn parse(body: Value) -> Result<Self> {
        let parts = only_entry(body).and_then(|(name, body)| Some((name, only_entry(body)?)));
        let Some((name, (kind, Value::Object(entries)))) = parts else {
            let example = r#"{"tag": {"terms": {"field": "tag"}}}"#;
            return Err(malformed("sources", format!("takes a list of objects like {example}")));
        };
        Self::parse_typed(name.clone(), &kind, entries).map_err(|fault| fault.within(&name))
    }

    fn parse_typed(name: String, kind: &str, entries: Map<String, Value>) -> Result<Self> {
        Parameters::read(entries, |parameters| {
            let (source, grouping) = match kind {
                "terms" => (Source::parse(parameters, Expect::Anything, &[])?, Grouping::Terms),
                "histogram" => (
                    Source::parse(parameters, Expect::Numbers, &[])?,
                    Grouping::Histogram(parse_interval(parameters)?),
                ),
                "date_histogram" => (
                    Source::parse(parameters, Expect::Dates, &["format", "time_zone"])?,
                    Grouping::Dates(Interval::parse(parameters)?),
                ),
                _ => {
                    let cure = "use terms, histogram or date_histogram";
                    return Err(malformed(kind, format!("is not supported as a source; {cure}")));
                }
            };
            let directions = [("asc", false), ("desc", true)];
            let places = [("default", None), ("first", Some(false)), ("last", Some(true))];
            Ok(Self {
                name,
                source,
                grouping,
                descends: parameters.choice("order", &directions)?.unwrap_or(false),
                missing_bucket: parameters.scalar("missing_bucket")?.unwrap_or(false),
                missing_is_last: parameters.choice("missing_order", &places)?.flatten(),
            })
        })
    }

    pub(super) fn bind(&self, scope: Scope<'_>) -> Result<BoundPart<'_>> {
        if self.missing_is_last.is_some() && !self.missing_bucket {
            return Err(Fault::illegal_argument(
                "[missing_order] needs [missing_bucket] to be true",
            ));
        }
        let keys = match &self.grouping {
            Grouping::Terms => Keys::Values,
            Grouping::Histogram(interval) => Keys::Intervals(interval.ok_or_else(no_interval)?),
            Grouping::Dates(interval) => Keys::Dates(interval.in_zone(&self.source.time_zone)?),
        };
        let is_last = self.missing_is_last.unwrap_or(self.descends);
        let missing = self.missing_bucket.then_some(if is_last { Rank::MAX } else { Rank::MIN });
        Ok(BoundPart { part: self, values: self.source.bind(scope)?, keys, missing })
    }
}

pub(super) struct BoundPart<'a> {
    pub(super) part: &'a Part,
    pub(super) values: Values,
    keys: Keys,
    missing: Option<Rank>,
}

enum Keys {
    Values,
    Intervals(f64),
    Dates(Rounding),
}

impl BoundPart<'_> {
    fn directed(&self, rank: Rank) -> Rank {
        if self.part.descends { -rank } else { rank }
    }

    /// Appends the ranks of one document, ascending and each once.
    pub(super) fn add_ranks(&self, codes: &[i64], ranks: &mut Vec<Rank>) {
        let start = ranks.len();
        for &code in codes {
            let key = match &self.keys {
                Keys::Values => code,
                Keys::Intervals(width) => {
                    sortable_bits((self.values.to_f64(code) / width).floor() * width + 0.0)
                }
                Keys::Dates(rounding) => rounding.floor(self.values.to_i64(code)),
            };
            let rank = self.directed(2 * Rank::from(key));
            if ranks[start..].last() != Some(&rank) {
                ranks.push(rank);
            }
        }
        if codes.is_empty() {
            ranks.extend(self.missing);
        } else if self.part.descends {
            ranks[start..].reverse();
        }
    }

    pub(super) fn to_json(&self, rank: Rank) -> Value {
        if Some(rank) == self.missing {
            return Value::Null;
        }
        let key = (self.directed(rank) / 2) as i64;
        match (&self.keys, &self.values.format) {
            (Keys::Values, Format::Boolean) => (key != 0).into(),
            (Keys::Values, _) => self.values.to_json(key),
            (Keys::Intervals(_), _) => from_sortable_bits(key).into(),
            (Keys::Dates(_), format) if self.part.source.has_format() => {
                format.show_long(key).into()
            }
            (Keys::Dates(_), _) => key.into(),
        }
    }

    /// The reverse of [`Self::to_json`], for `after`.
    pub(super) fn rank_of(&self, value: &Value) -> Result<Rank> {
        let is_string = matches!(self.values.domain, Domain::Terms(_)) && self.values.is_mapped;
        let text = match (value, self.missing) {
            (Value::Null, Some(missing)) => return Ok(missing),
            (Value::String(text), _) => text.clone(),
            (Value::Number(_) | Value::Bool(_), _) if !is_string => value.to_string(),
            _ => {
                let reason = format!("{value} is not a key of this source; send back [after_key]");
                return Err(Fault::illegal_argument(reason));
            }
        };
        let is_date = matches!(self.values.format, Format::Date(..));
        let place = match &self.keys {
            Keys::Intervals(_) => Place::At(sortable_bits(Format::Raw.parse(&text, 0)?)),
            Keys::Dates(_) if self.part.source.has_format() => {
                Place::At(self.values.parse(&text)? as i64)
            }
            Keys::Values if !is_date => self.values.locate(&text)?,
            Keys::Dates(_) | Keys::Values => Place::At(Format::Raw.parse(&text, 0)?.floor() as i64),
        };
        Ok(self.directed(match place {
            Place::At(code) => 2 * Rank::from(code),
            Place::Before(code) => 2 * Rank::from(code) - 1,
        }))
    }
}
