//! The definition of one field in a mapping, and the values that a field stores.

use std::borrow::Cow;

use serde_json::{Map, Value};
use xerj_proto::fault::{Fault, Result};

use crate::analysis::{Analyser, lowercase};
use crate::dates::{DateFormat, TimeZone};
use crate::{NumberType, VectorOptions, excerpt, ip};

/// A mapped field. It is either a leaf of a document, or a multi-field that indexes the values of a
/// leaf in another way.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// The field's permanent number. Fields are numbered from 1 in the order they were added.
    pub number: u32,
    /// The field's dotted path, such as `author.name`.
    pub path: String,
    /// The path of the field's values in a document. For a multi-field, this is the path of its
    /// parent.
    pub source_path: String,
    /// The field's type.
    pub kind: FieldType,
    /// The `index` parameter.
    pub is_indexed: bool,
    /// The `doc_values` parameter, which is always false for text and vector fields.
    pub has_doc_values: bool,
    /// Whether a keyword field has the `lowercase` normalizer. See [`Self::normalise`].
    pub is_lowercased: bool,
    /// The paths of the other fields that also index this field's values.
    pub copy_to: Vec<String>,
    /// The `meta` parameter.
    pub meta: Map<String, Value>,
    pub(crate) ignore_above: Option<u32>,
    pub(crate) null_value: Option<Value>,
    pub(crate) coerce: Option<bool>,
    pub(crate) ignore_malformed: Option<bool>,
    /// Parameters that have no effect on results, and are only kept for `GET _mapping`.
    pub(crate) ignored_parameters: Map<String, Value>,
    /// The paths of the field's multi-fields, in sorted order.
    pub(crate) multi_fields: Vec<String>,
}

/// The type of a field, with the options that are specific to that type.
#[derive(Clone, Debug, PartialEq)]
pub enum FieldType {
    /// Text that is split into terms.
    Text(TextOptions),
    /// Text that is indexed as a single term.
    Keyword,
    /// A number.
    Number(NumberType),
    /// A boolean.
    Boolean,
    /// An instant with millisecond precision.
    Date(DateFormat),
    /// An IPv4 or IPv6 address.
    Ip,
    /// A `dense_vector`.
    Vector(VectorOptions),
}

/// The options that control how a text field is indexed and searched.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TextOptions {
    /// The analyser that is applied to documents.
    pub analyser: Analyser,
    /// The analyser that is applied to queries.
    pub search_analyser: Analyser,
    /// The number of positions that are left empty between two values of the field.
    pub position_increment_gap: u32,
    /// Whether the length of the field affects scores.
    pub norms: bool,
    /// Whether the field is a `semantic_text`, whose values are also embedded as vectors.
    pub is_semantic: bool,
    /// Whether the mapping set the analyser. An explicit option is shown even if it is the default.
    pub(crate) has_explicit_analyser: bool,
    pub(crate) has_explicit_search_analyser: bool,
    pub(crate) has_explicit_gap: bool,
}

/// A value in the form that an index stores.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FieldValue<'a> {
    /// The value of a text or keyword field, or an address as encoded by [`ip::encode`].
    Text(&'a str),
    /// A number, date or boolean, encoded so that it sorts like the original value. Signed integers
    /// are unchanged, dates are epoch milliseconds, and booleans are 0 and 1. [`FieldType::to_f64`]
    /// decodes every type.
    Number(i64),
    /// The value of a `dense_vector` field.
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
            has_explicit_analyser: false,
            has_explicit_search_analyser: false,
            has_explicit_gap: false,
        }
    }
}

impl Field {
    /// Creates a field with default parameters. It gets its number when it is added to a mapping.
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
            ignored_parameters: Map::new(),
            multi_fields: Vec::new(),
        }
    }

    /// Returns the term that a keyword field stores for `text`, which is also the term that a query
    /// must look up.
    pub fn normalise<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if self.is_lowercased { text.chars().map(lowercase).collect() } else { text.into() }
    }
}

impl FieldType {
    /// Returns the name of this type in a mapping.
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

    /// Decodes a stored value into the number that it represents.
    #[inline]
    pub fn to_f64(&self, stored: i64) -> f64 {
        match self {
            Self::Number(number) => number.to_f64(stored),
            _ => stored as f64,
        }
    }

    /// Returns whether the values are whole numbers, which includes dates and booleans.
    pub fn is_integral(&self) -> bool {
        match self {
            Self::Number(number) => number.limits().is_some(),
            Self::Boolean | Self::Date(_) => true,
            Self::Text(_) | Self::Keyword | Self::Ip | Self::Vector(_) => false,
        }
    }

    /// Converts a stored value to the JSON that `fields` and `docvalue_fields` return.
    pub fn to_json(&self, stored: FieldValue<'_>) -> Value {
        match (self, stored) {
            (Self::Ip, FieldValue::Text(digits)) => ip::decode(digits).into(),
            (_, FieldValue::Text(text)) => text.into(),
            (_, FieldValue::Vector(values)) => {
                // Converting through the shortest decimal keeps 0.1 from becoming 0.10000000149.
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

/// Parses `true` or `false`.
pub fn parse_boolean(text: &str) -> Result<bool> {
    text.parse().map_err(|_| {
        Fault::illegal_argument(format!("[{}] is not a boolean; use true or false", excerpt(text)))
    })
}
