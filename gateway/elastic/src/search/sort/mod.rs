//! `sort`: what was asked for. `scale` says what that means in one index, `keys` reads it from a
//! segment, and a `value` compares across all of them.

mod keys;
mod scale;
mod value;

use std::cmp::Ordering;

use serde::Deserialize;
use serde_json::Value;
use xerj_mapping::dates::DateFormat;
use xerj_proto::fault::{Fault, Kind, Result};

pub(crate) use self::keys::{Key, Keys};
pub(crate) use self::scale::Scale;
pub(crate) use self::value::SortValue;
use crate::dsl::values::{Scalar, items_of, parameters_of};

const MAX_CRITERIA: usize = 64;

pub(crate) struct Sort {
    /// The last is always the document's place, so no two documents tie.
    pub(crate) criteria: Vec<Criterion>,
    /// How many of them a hit shows as its `sort`.
    pub(crate) shown: usize,
}

#[derive(Clone)]
pub(crate) struct Criterion {
    pub(crate) by: By,
    pub(crate) is_descending: bool,
}

#[derive(Clone)]
pub(crate) enum By {
    Score,
    /// `_doc`: the place in its index.
    Place,
    /// `_shard_doc`: the index, then the place in it.
    IndexAndPlace,
    Field(Box<ByField>),
}

#[derive(Clone, Default)]
pub(crate) struct ByField {
    pub(crate) path: String,
    mode: Option<Mode>,
    missing: Missing,
    unmapped_type: Option<String>,
    numeric_type: Option<String>,
    format: Option<DateFormat>,
}

/// Which of a document's values counts.
#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Min,
    Max,
    Sum,
    Avg,
    Median,
}

#[derive(Clone, Default)]
enum Missing {
    First,
    #[default]
    Last,
    Value(String),
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Parameters {
    order: Option<String>,
    mode: Option<String>,
    missing: Option<Scalar<String>>,
    unmapped_type: Option<String>,
    numeric_type: Option<String>,
    format: Option<String>,
}

impl Sort {
    pub(crate) fn parse(body: Option<Value>) -> Result<Self> {
        let mut criteria = Vec::new();
        for item in items_of(body.unwrap_or_default()) {
            match item {
                Value::String(name) => criteria.push(Criterion::new(name, Parameters::default())?),
                Value::Object(entries) => {
                    for (name, body) in entries {
                        criteria.push(Criterion::parse(name, body)?);
                    }
                }
                other => {
                    let cure = r#"give a field's name, or an object such as {"year": "desc"}"#;
                    return Err(Fault::illegal_argument(format!("cannot be [{other}]; {cure}")));
                }
            }
        }
        if criteria.len() > MAX_CRITERIA {
            return Err(Fault::illegal_argument(format!("takes at most {MAX_CRITERIA} fields")));
        }
        if criteria.is_empty() {
            criteria.push(Criterion { by: By::Score, is_descending: true });
        }
        let mut sort = Self { shown: criteria.len(), criteria };
        if sort.shown == 1 && sort.starts_with_best_score() {
            sort.shown = 0;
        }
        sort.criteria.push(Criterion { by: By::IndexAndPlace, is_descending: false });
        Ok(sort)
    }

    pub(crate) fn show_tie_breaker(&mut self) {
        let last_shown = self.criteria[..self.shown].last();
        if last_shown.is_some_and(|last| !matches!(last.by, By::IndexAndPlace)) {
            self.shown += 1;
        }
    }

    pub(crate) fn fields(&self) -> impl Iterator<Item = &str> {
        self.criteria.iter().filter_map(|criterion| match &criterion.by {
            By::Field(field) => Some(field.path.as_str()),
            _ => None,
        })
    }

    pub(crate) fn needs_scores(&self) -> bool {
        self.criteria.iter().any(|criterion| matches!(criterion.by, By::Score))
    }

    pub(crate) fn starts_with_best_score(&self) -> bool {
        matches!(self.criteria[0], Criterion { by: By::Score, is_descending: true })
    }

    /// `Less` comes first.
    pub(crate) fn compare(&self, a: &[SortValue], b: &[SortValue]) -> Ordering {
        let mut orders = self.criteria.iter().zip(a.iter().zip(b)).map(|(criterion, (a, b))| {
            if criterion.is_descending { b.compare(a) } else { a.compare(b) }
        });
        orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    }
}

impl Criterion {
    /// A field, in ascending order.
    pub(crate) fn of_field(path: &str) -> Self {
        let field = ByField { path: path.to_owned(), ..ByField::default() };
        Self { by: By::Field(field.into()), is_descending: false }
    }

    fn parse(name: String, body: Value) -> Result<Self> {
        if ["_script", "_geo_distance"].contains(&name.as_str()) {
            return Err(Fault::parsing(format!("does not support [{name}]; sort by a field")));
        }
        let parameters = match body {
            Value::String(order) => Parameters { order: Some(order), ..Parameters::default() },
            body => parameters_of(body)
                .map_err(|fault| fault.within(&name).of_kind(Kind::X_CONTENT_PARSE))?,
        };
        Self::new(name, parameters)
    }

    fn new(name: String, parameters: Parameters) -> Result<Self> {
        let Parameters { order, mode, missing, unmapped_type, numeric_type, format } = parameters;
        let is_of_a_field = missing.is_some()
            || [&mode, &unmapped_type, &numeric_type, &format].iter().any(|it| it.is_some());
        if is_of_a_field && name == "_score" {
            return Err(Fault::new(
                Kind::X_CONTENT_PARSE,
                "[_score] takes only [order]; leave the rest out",
            ));
        }
        let refuse = |what: &str, given: &str, known: &str| {
            Fault::illegal_argument(format!("the {what} cannot be [{given}]; it is one of {known}"))
        };
        let is_descending = match order.map(|order| order.to_lowercase()).as_deref() {
            None => name == "_score",
            Some("asc") => false,
            Some("desc") => true,
            Some(other) => return Err(refuse("order", other, "asc and desc")),
        };
        let mode = match mode.map(|mode| mode.to_lowercase()).as_deref() {
            None => None,
            Some("min") => Some(Mode::Min),
            Some("max") => Some(Mode::Max),
            Some("sum") => Some(Mode::Sum),
            Some("avg") => Some(Mode::Avg),
            Some("median") => Some(Mode::Median),
            Some(other) => return Err(refuse("mode", other, "min, max, sum, avg and median")),
        };
        let missing = match missing.as_ref().map(|missing| missing.0.as_str()) {
            None | Some("_last") => Missing::Last,
            Some("_first") => Missing::First,
            Some(value) => Missing::Value(value.to_owned()),
        };
        let by = match name.as_str() {
            "_score" => By::Score,
            "_doc" => By::Place,
            "_shard_doc" => By::IndexAndPlace,
            _ => {
                let format = format.map(|format| format.parse()).transpose()?;
                let path = name;
                By::Field(
                    ByField { path, mode, missing, unmapped_type, numeric_type, format }.into(),
                )
            }
        };
        Ok(Self { by, is_descending })
    }
}
