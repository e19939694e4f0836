//! One field of a mapping, and the values that it holds.

use std::borrow::Cow;

use serde_json::{Map, Value};
use xerj_proto::fault::{Fault, Result};

use crate::analysis::{Analyser, lowercase};
use crate::dates::{DateFormat, TimeZone};
use crate::{NumberType, VectorOptions, excerpt, ip};

/// A leaf of a document, or another way to index one (a multi-field).
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// Counts from 1 in the order that fields were added, and never changes.
    pub number: u32,
    /// The dotted path.
    pub path: String,
    /// Where its values lie in a source: the parent's path, for a multi-field.
    pub source_path: String,
    /// Its type.
    pub kind: FieldType,
    /// The `index` parameter.
    pub is_indexed: bool,
    /// The `doc_values` parameter. Never true of text and vectors.
    pub has_doc_values: bool,
    /// Whether a keyword has the `lowercase` normalizer. See [`Self::normalise`].
    pub is_lowercased: bool,
    /// The paths of the fields that also take its values.
    pub copy_to: Vec<String>,
    /// The `meta` parameter.
    pub meta: Map<String, Value>,
    pub(crate) ignore_above: Option<u32>,
    pub(crate) null_value: Option<Value>,
    pub(crate) coerce: Option<bool>,
    pub(crate) ignore_malformed: Option<bool>,
    /// Parameters that change no answer, kept to be shown.
    pub(crate) hints: Map<String, Value>,
    /// Their paths, in order.
    pub(crate) multi_fields: Vec<String>,
}

/// What a field holds.
#[derive(Clone, Debug, PartialEq)]
pub enum FieldType {
    /// Text that is split into terms.
    Text(TextOptions),
    /// Text that is one term.
    Keyword,
    /// A number.
    Number(NumberType),
    /// True or false.
    Boolean,
    /// An instant, to the millisecond.
    Date(DateFormat),
    /// An IPv4 or IPv6 address.
    Ip,
    /// `dense_vector`.
    Vector(VectorOptions),
}

/// How a text field is indexed and searched.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TextOptions {
    /// For documents.
    pub analyser: Analyser,
    /// For queries.
    pub search_analyser: Analyser,
    /// The positions left empty between two values of the field.
    pub position_increment_gap: u32,
    /// Whether the length of the field counts in scores.
    pub norms: bool,
    /// `semantic_text`: it is also embedded.
    pub is_semantic: bool,
    /// The mapping named the analyser, so it is shown even if it is the default.
    pub(crate) names_analyser: bool,
    pub(crate) names_search_analyser: bool,
    pub(crate) names_gap: bool,
}

/// A value in the form that an index keeps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FieldValue<'a> {
    /// Of text and keywords, and of addresses as [`ip::encode`] writes them.
    Text(&'a str),
    /// Sorts as the value does. Signed integers are as they are, dates are epoch milliseconds and
    /// booleans are 0 and 1. [`FieldType::to_f64`] reads these and the rest.
    Number(i64),
    /// Of a `dense_vector`.
    Vector(&'a [f32]),
}

impl Default for TextOptions {
    fn default() -> Self {
        Self {
            analyser: Analyser::Standard,
            search_analyser: Analyser::Standard,
            position_increment_gap: 100,
            norms: true,
            is_semantic: false,
            names_analyser: false,
            names_search_analyser: false,
            names_gap: false,
        }
    }
}

impl Field {
    /// With every parameter at its default. The mapping that takes it gives it a number.
    pub(crate) fn new(path: &str, kind: FieldType) -> Self {
        Self {
            number: 0,
            path: path.to_owned(),
            source_path: path.to_owned(),
            is_indexed: true,
            has_doc_values: kind.can_have_doc_values(),
            kind,
            is_lowercased: false,
            copy_to: Vec::new(),
            meta: Map::new(),
            ignore_above: None,
            null_value: None,
            coerce: None,
            ignore_malformed: None,
            hints: Map::new(),
            multi_fields: Vec::new(),
        }
    }

    /// The term that a keyword field keeps for `text`, and so the one that a query must seek.
    pub fn normalise<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if self.is_lowercased { text.chars().map(lowercase).collect() } else { text.into() }
    }
}

impl FieldType {
    /// As a mapping spells it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Text(text) if text.is_semantic => "semantic_text",
            Self::Text(_) => "text",
            Self::Vector(_) => "dense_vector",
            Self::Keyword => "keyword",
            Self::Number(number) => number.name(),
            Self::Boolean => "boolean",
            Self::Date(_) => "date",
            Self::Ip => "ip",
        }
    }

    pub(crate) fn can_have_doc_values(&self) -> bool {
        !matches!(self, Self::Text(_) | Self::Vector(_))
    }

    /// The number that a stored value stands for.
    #[inline]
    pub fn to_f64(&self, stored: i64) -> f64 {
        match self {
            Self::Number(number) => number.to_f64(stored),
            _ => stored as f64,
        }
    }

    /// Whether its values are whole numbers, as dates and booleans are.
    pub fn is_integral(&self) -> bool {
        match self {
            Self::Number(number) => number.limits().is_some(),
            Self::Boolean | Self::Date(_) => true,
            Self::Text(_) | Self::Keyword | Self::Ip | Self::Vector(_) => false,
        }
    }

    /// A stored value as `fields` and doc values show it.
    pub fn to_json(&self, stored: FieldValue<'_>) -> Value {
        match (self, stored) {
            (Self::Ip, FieldValue::Text(digits)) => ip::decode(digits).into(),
            (_, FieldValue::Text(text)) => text.into(),
            (_, FieldValue::Vector(values)) => {
                // By way of the shortest spelling, so that 0.1 does not become 0.10000000149.
                values.iter().map(|value| value.to_string().parse::<f64>().ok()).collect()
            }
            (Self::Number(number), FieldValue::Number(stored)) => number.to_json(stored),
            (Self::Boolean, FieldValue::Number(stored)) => (stored != 0).into(),
            (Self::Date(format), FieldValue::Number(millis)) => {
                format.format(millis, &TimeZone::UTC).into()
            }
            (_, FieldValue::Number(stored)) => stored.into(),
        }
    }
}

/// Reads `true` or `false`.
pub fn parse_boolean(text: &str) -> Result<bool> {
    text.parse().map_err(|_| {
        Fault::illegal_argument(format!("[{}] is not a boolean; use true or false", excerpt(text)))
    })
}
