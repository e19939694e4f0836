//! The values of one field in all indices, as codes: `i64`s that sort as the values do, and are
//! equal only where the values are. Counting, ordering and splitting need nothing else.

mod column;
mod decimal;
mod dictionary;
mod format;
mod open;
mod recent;
mod source;

use std::sync::Arc;

use serde_json::Value;
use xerj_mapping::{from_sortable_bits, sortable_bits};
use xerj_proto::fault::{Result, check_cancelled};

use self::column::Column;
use self::dictionary::Dictionary;
pub(super) use self::format::Format;
pub(super) use self::source::{Expect, Source};
use crate::search::matches::{Matches, SegmentMatches};

/// How many documents are read between two checks for cancellation.
const CANCEL_POLL_DOCUMENTS: usize = 1024;

/// What a code stands for.
pub(super) enum Domain {
    /// Itself: an integer, a date or a boolean.
    Long,
    /// A `u64`, with its highest bit flipped.
    Unsigned,
    /// An `f64`, by [`sortable_bits`].
    Double,
    /// A keyword or an address, by its rank.
    Terms(Arc<Dictionary>),
}

pub(super) struct Values {
    pub(super) domain: Domain,
    pub(super) format: Format,
    /// Whether any of the indices has the field.
    pub(super) is_mapped: bool,
    /// By reader and segment.
    columns: Vec<Vec<Column>>,
    /// What a document without a value counts as.
    missing: Option<i64>,
    now: i64,
}

impl Values {
    /// Gives each document's position in `part`, and its codes in ascending order. A number that
    /// a document repeats is repeated. It stops early if the request is cancelled.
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
        for part in &matches.0 {
            self.for_each(part, |_, codes| codes.iter().copied().for_each(&mut visit));
        }
    }

    /// How many codes there are, if they are the numbers from zero up.
    pub(super) fn code_count(&self) -> Option<usize> {
        match &self.domain {
            Domain::Terms(dictionary) => Some(dictionary.len()),
            _ => None,
        }
    }

    #[inline]
    pub(super) fn to_f64(&self, code: i64) -> f64 {
        match self.domain {
            Domain::Long | Domain::Terms(_) => code as f64,
            Domain::Unsigned => (code ^ i64::MIN) as u64 as f64,
            Domain::Double => from_sortable_bits(code),
        }
    }

    #[inline]
    pub(super) fn to_i64(&self, code: i64) -> i64 {
        if matches!(self.domain, Domain::Long) { code } else { self.to_f64(code) as i64 }
    }

    /// The value as the key of a bucket.
    pub(super) fn to_json(&self, code: i64) -> Value {
        match (&self.domain, &self.format) {
            (Domain::Long, _) => code.into(),
            (Domain::Unsigned, _) => ((code ^ i64::MIN) as u64).into(),
            (Domain::Double, _) => from_sortable_bits(code).into(),
            (Domain::Terms(terms), Format::Ip) => xerj_mapping::ip::decode(terms.term(code)).into(),
            (Domain::Terms(terms), _) => terms.term(code).into(),
        }
    }

    /// The value as `key_as_string`, if a bucket has one.
    pub(super) fn to_formatted(&self, code: i64) -> Option<String> {
        match (&self.domain, &self.format) {
            (Domain::Terms(_), _) | (_, Format::Raw | Format::Unsigned) => None,
            (Domain::Long, format) => Some(format.show_long(code)),
            (_, format) => Some(format.show(self.to_f64(code))),
        }
    }

    /// The code of a value in a request, or else where it falls among the codes.
    pub(super) fn locate(&self, text: &str) -> Result<Place> {
        let number = match &self.domain {
            Domain::Terms(terms) => return Ok(terms.locate(&self.format.stored_term(text)?)),
            Domain::Double => return Ok(Place::At(sortable_bits(self.parse(text)?))),
            Domain::Long => text.parse::<i64>().ok().filter(|_| self.format.is_numeric()),
            Domain::Unsigned => text.parse::<u64>().ok().map(|number| number as i64 ^ i64::MIN),
        };
        if let Some(code) = number {
            return Ok(Place::At(code));
        }
        let number = self.parse(text)?;
        let ceiling = number.ceil();
        let code = match self.domain {
            Domain::Unsigned => ceiling as u64 as i64 ^ i64::MIN,
            _ => ceiling as i64,
        };
        Ok(if self.to_f64(code) == number { Place::At(code) } else { Place::Before(code) })
    }

    /// A number, a date or a boolean in a request.
    pub(super) fn parse(&self, text: &str) -> Result<f64> {
        self.format.parse(text, self.now)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Place {
    At(i64),
    Before(i64),
}

impl Place {
    pub(super) fn code(self) -> Option<i64> {
        match self {
            Self::At(code) => Some(code),
            Self::Before(_) => None,
        }
    }
}
