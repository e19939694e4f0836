//! Parses the `sort` parameter and compares documents by it.
//!
//! A [`Sort`] is a list of criteria. A [`SortField`] resolves one criterion against the mapping of
//! one index, and [`SegmentSortKeys`] turns it into integer keys within one segment. A
//! [`SortValue`] is comparable across all segments and indices.

mod field;
mod keys;
mod value;

use std::cmp::Ordering;

use serde::Deserialize;
use serde_json::Value;
use xerj_mapping::dates::DateFormat;
use xerj_proto::fault::{Fault, FaultKind, Result};

pub(crate) use self::field::SortField;
pub(crate) use self::keys::{SegmentSortKeys, SortKey};
pub(crate) use self::value::SortValue;
use crate::dsl::values::{Scalar, items_of, parse_parameters};

const MAX_CRITERIA: usize = 64;

/// The order of a search's hits.
pub(crate) struct Sort {
    /// The criteria in order of priority. The last is always `_shard_doc`, so no two documents tie.
    pub(crate) criteria: Vec<SortCriterion>,
    /// The number of leading criteria whose values appear in each hit's `sort`.
    pub(crate) shown: usize,
}

#[derive(Clone)]
pub(crate) struct SortCriterion {
    pub(crate) by: SortBy,
    pub(crate) is_descending: bool,
}

#[derive(Clone)]
pub(crate) enum SortBy {
    Score,
    /// Sorts by `_doc`, the document's position in its index.
    Doc,
    /// Sorts by `_shard_doc`, which is the index and then the document's position in it.
    ShardDoc,
    Field(Box<FieldOptions>),
}

#[derive(Clone, Default)]
pub(crate) struct FieldOptions {
    pub(crate) path: String,
    mode: Option<SortMode>,
    missing: Missing,
    unmapped_type: Option<String>,
    numeric_type: Option<String>,
    format: Option<DateFormat>,
}

/// How the values of a multi-valued field are reduced to one.
#[derive(Clone, Copy, PartialEq)]
enum SortMode {
    Min,
    Max,
    Sum,
    Avg,
    Median,
}

/// Where a document without a value is sorted.
#[derive(Clone, Default)]
enum Missing {
    First,
    #[default]
    Last,
    Value(String),
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct SortParameters {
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
                Value::String(name) => {
                    criteria.push(SortCriterion::new(name, SortParameters::default())?)
                }
                Value::Object(entries) => {
                    for (name, body) in entries {
                        criteria.push(SortCriterion::parse(name, body)?);
                    }
                }
                other => {
                    let remedy = r#"give a field's name, or an object such as {"year": "desc"}"#;
                    return Err(Fault::illegal_argument(format!("cannot be [{other}]; {remedy}")));
                }
            }
        }
        if criteria.len() > MAX_CRITERIA {
            return Err(Fault::illegal_argument(format!("takes at most {MAX_CRITERIA} fields")));
        }
        if criteria.is_empty() {
            criteria.push(SortCriterion { by: SortBy::Score, is_descending: true });
        }
        let mut sort = Self { shown: criteria.len(), criteria };
        if sort.shown == 1 && sort.starts_with_best_score() {
            sort.shown = 0;
        }
        sort.criteria.push(SortCriterion { by: SortBy::ShardDoc, is_descending: false });
        Ok(sort)
    }

    /// Includes the final `_shard_doc` in the hits' `sort`, if they show any other criteria.
    pub(crate) fn show_tie_breaker(&mut self) {
        let last_shown = self.criteria[..self.shown].last();
        if last_shown.is_some_and(|last| !matches!(last.by, SortBy::ShardDoc)) {
            self.shown += 1;
        }
    }

    pub(crate) fn fields(&self) -> impl Iterator<Item = &str> {
        self.criteria.iter().filter_map(|criterion| match &criterion.by {
            SortBy::Field(field) => Some(field.path.as_str()),
            _ => None,
        })
    }

    pub(crate) fn needs_scores(&self) -> bool {
        self.criteria.iter().any(|criterion| matches!(criterion.by, SortBy::Score))
    }

    pub(crate) fn starts_with_best_score(&self) -> bool {
        matches!(self.criteria[0], SortCriterion { by: SortBy::Score, is_descending: true })
    }

    /// Compares the sort values of two documents. `Less` means that `left` comes first.
    pub(crate) fn compare(&self, left: &[SortValue], right: &[SortValue]) -> Ordering {
        let mut orders =
            self.criteria.iter().zip(left.iter().zip(right)).map(|(criterion, (left, right))| {
                if criterion.is_descending { right.compare(left) } else { left.compare(right) }
            });
        orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    }
}

impl SortCriterion {
    /// Creates a criterion that sorts by a field in ascending order.
    pub(crate) fn of_field(path: &str) -> Self {
        let field = FieldOptions { path: path.to_owned(), ..FieldOptions::default() };
        Self { by: SortBy::Field(field.into()), is_descending: false }
    }

    fn parse(name: String, body: Value) -> Result<Self> {
        if ["_script", "_geo_distance"].contains(&name.as_str()) {
            return Err(Fault::parsing(format!("does not support [{name}]; sort by a field")));
        }
        let parameters = match body {
            Value::String(order) => {
                SortParameters { order: Some(order), ..SortParameters::default() }
            }
            body => parse_parameters(body)
                .map_err(|fault| fault.within(&name).with_kind(FaultKind::X_CONTENT_PARSE))?,
        };
        Self::new(name, parameters)
    }

    fn new(name: String, parameters: SortParameters) -> Result<Self> {
        let SortParameters { order, mode, missing, unmapped_type, numeric_type, format } =
            parameters;
        let has_field_options = missing.is_some()
            || [&mode, &unmapped_type, &numeric_type, &format]
                .iter()
                .any(|option| option.is_some());
        if has_field_options && name == "_score" {
            return Err(Fault::new(
                FaultKind::X_CONTENT_PARSE,
                "[_score] takes only [order]; leave the rest out",
            ));
        }
        let invalid_choice = |parameter: &str, given: &str, known: &str| {
            Fault::illegal_argument(format!(
                "the {parameter} cannot be [{given}]; it is one of {known}"
            ))
        };
        let is_descending = match order.map(|order| order.to_lowercase()).as_deref() {
            None => name == "_score",
            Some("asc") => false,
            Some("desc") => true,
            Some(other) => return Err(invalid_choice("order", other, "asc and desc")),
        };
        let mode = match mode.map(|mode| mode.to_lowercase()).as_deref() {
            None => None,
            Some("min") => Some(SortMode::Min),
            Some("max") => Some(SortMode::Max),
            Some("sum") => Some(SortMode::Sum),
            Some("avg") => Some(SortMode::Avg),
            Some("median") => Some(SortMode::Median),
            Some(other) => {
                return Err(invalid_choice("mode", other, "min, max, sum, avg and median"));
            }
        };
        let missing = match missing.as_ref().map(|missing| missing.0.as_str()) {
            None | Some("_last") => Missing::Last,
            Some("_first") => Missing::First,
            Some(value) => Missing::Value(value.to_owned()),
        };
        let by = match name.as_str() {
            "_score" => SortBy::Score,
            "_doc" => SortBy::Doc,
            "_shard_doc" => SortBy::ShardDoc,
            _ => {
                let format = format.map(|format| format.parse()).transpose()?;
                let path = name;
                SortBy::Field(
                    FieldOptions { path, mode, missing, unmapped_type, numeric_type, format }
                        .into(),
                )
            }
        };
        Ok(Self { by, is_descending })
    }
}
