//! Reads the values of one field across all indices, for aggregations.
//!
//! [`FieldValues`] presents each value as a *code*: an `i64` that sorts as the value does, and that
//! is equal only for equal values. Counting, ordering and splitting then work in the same way for
//! every type of field. A [`ValuesSource`] holds the request's parameters and opens the values, and
//! a [`ValueFormat`] converts them to and from strings.

mod cache;
mod column;
mod decimal;
mod dictionary;
mod format;
mod loader;
mod source;

use std::sync::Arc;

use serde_json::Value;
use xerj_mapping::{from_sortable_bits, sortable_bits};
use xerj_proto::fault::{Result, check_cancelled};

use self::column::Column;
use self::dictionary::Dictionary;
pub(super) use self::format::ValueFormat;
pub(super) use self::source::{ExpectedType, ValuesSource};
use crate::search::matches::{Matches, SegmentMatches};

/// The number of documents that are read between two checks for cancellation.
const CANCEL_POLL_DOCUMENTS: usize = 1024;

/// The type of value that a code represents.
pub(super) enum CodeType {
    /// The code is the value itself, which is an integer, a date or a boolean.
    Long,
    /// The code is a `u64` with its highest bit flipped.
    Unsigned,
    /// The code is an `f64` that is encoded by [`sortable_bits`].
    Double,
    /// The code is the position of a keyword or an IP address in the dictionary.
    Terms(Arc<Dictionary>),
}

/// The opened columns of one field in all indices of a search.
pub(super) struct FieldValues {
    pub(super) domain: CodeType,
    pub(super) format: ValueFormat,
    /// Whether any of the indices has the field.
    pub(super) is_mapped: bool,
    /// The column of each segment of each reader.
    columns: Vec<Vec<Column>>,
    /// The code that is substituted for a document without a value.
    missing: Option<i64>,
    now: i64,
}

impl FieldValues {
    /// Visits each document's position in `part`, together with its codes in ascending order.
    ///
    /// A number that a document repeats appears repeatedly. The iteration stops early if the
    /// request is cancelled.
    #[inline]
    pub(super) fn for_each(&self, part: &SegmentMatches, mut visit: impl FnMut(usize, &[i64])) {
        let missing = self.missing.as_slice();
        let column = &self.columns[part.reader][part.segment as usize];
        for (number, docs) in part.docs.chunks(CANCEL_POLL_DOCUMENTS).enumerate() {
            if check_cancelled().is_err() {
                return;
            }
            let first = number * CANCEL_POLL_DOCUMENTS;
            column.for_each(docs, |position, codes| {
                visit(first + position, if codes.is_empty() { missing } else { codes });
            });
        }
    }

    #[inline]
    pub(super) fn for_each_code(&self, matches: &Matches, mut visit: impl FnMut(i64)) {
        for part in &matches.segments {
            self.for_each(part, |_, codes| codes.iter().copied().for_each(&mut visit));
        }
    }

    /// Returns the number of codes if they are consecutive from zero, as they are for terms.
    pub(super) fn code_count(&self) -> Option<usize> {
        match &self.domain {
            CodeType::Terms(dictionary) => Some(dictionary.len()),
            _ => None,
        }
    }

    #[inline]
    pub(super) fn to_f64(&self, code: i64) -> f64 {
        match self.domain {
            CodeType::Long | CodeType::Terms(_) => code as f64,
            CodeType::Unsigned => (code ^ i64::MIN) as u64 as f64,
            CodeType::Double => from_sortable_bits(code),
        }
    }

    #[inline]
    pub(super) fn to_i64(&self, code: i64) -> i64 {
        if matches!(self.domain, CodeType::Long) { code } else { self.to_f64(code) as i64 }
    }

    /// Returns the value of a code as the `key` of a bucket.
    pub(super) fn to_json(&self, code: i64) -> Value {
        match (&self.domain, &self.format) {
            (CodeType::Long, _) => code.into(),
            (CodeType::Unsigned, _) => ((code ^ i64::MIN) as u64).into(),
            (CodeType::Double, _) => from_sortable_bits(code).into(),
            (CodeType::Terms(terms), ValueFormat::Ip) => {
                xerj_mapping::ip::decode(terms.term(code)).into()
            }
            (CodeType::Terms(terms), _) => terms.term(code).into(),
        }
    }

    /// Returns the value of a code as `key_as_string`, if buckets of this field have that entry.
    pub(super) fn to_formatted(&self, code: i64) -> Option<String> {
        match (&self.domain, &self.format) {
            (CodeType::Terms(_), _) | (_, ValueFormat::Raw | ValueFormat::Unsigned) => None,
            (CodeType::Long, format) => Some(format.format_long(code)),
            (_, format) => Some(format.format_value(self.to_f64(code))),
        }
    }

    /// Looks up the code of a value from the request.
    pub(super) fn locate(&self, text: &str) -> Result<CodeLookup> {
        let number = match &self.domain {
            CodeType::Terms(terms) => return Ok(terms.locate(&self.format.stored_term(text)?)),
            CodeType::Double => return Ok(CodeLookup::Exact(sortable_bits(self.parse(text)?))),
            CodeType::Long => text.parse::<i64>().ok().filter(|_| self.format.is_numeric()),
            CodeType::Unsigned => text.parse::<u64>().ok().map(|number| number as i64 ^ i64::MIN),
        };
        if let Some(code) = number {
            return Ok(CodeLookup::Exact(code));
        }
        let number = self.parse(text)?;
        let ceiling = number.ceil();
        let code = match self.domain {
            CodeType::Unsigned => ceiling as u64 as i64 ^ i64::MIN,
            _ => ceiling as i64,
        };
        Ok(if self.to_f64(code) == number {
            CodeLookup::Exact(code)
        } else {
            CodeLookup::Before(code)
        })
    }

    /// Parses a number, a date or a boolean from the request.
    pub(super) fn parse(&self, text: &str) -> Result<f64> {
        self.format.parse(text, self.now)
    }
}

/// The result of looking a value up among the codes.
#[derive(Clone, Copy)]
pub(super) enum CodeLookup {
    /// The value has this code.
    Exact(i64),
    /// The value has no code, and sorts just before this one.
    Before(i64),
}

impl CodeLookup {
    pub(super) fn code(self) -> Option<i64> {
        match self {
            Self::Exact(code) => Some(code),
            Self::Before(_) => None,
        }
    }
}
