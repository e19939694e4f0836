//! Implements the `include` and `exclude` parameters of the `terms` aggregation.

use rustc_hash::FxHashSet;
use serde_json::Value;
use xerj_proto::fault::{Fault, FaultKind, Result};

use crate::dsl::values::Scalar;
use crate::reader::TermMatcher;
use crate::search::aggregations::EXECUTION_ERROR;
use crate::search::aggregations::parameters::{AggregationParameters, malformed};
use crate::search::aggregations::plan::AggregationScope;
use crate::search::aggregations::values::{CodeType, FieldValues, ValueFormat};

pub(super) struct TermFilter {
    include: Option<Selection>,
    exclude: Option<Selection>,
}

enum Selection {
    Pattern(String),
    Listed(Vec<Scalar<String>>),
    Partition(Partition),
}

/// One of `count` disjoint parts of the values, which are assigned by the same hashes as in
/// Elasticsearch.
#[derive(Clone, Copy)]
struct Partition {
    number: i64,
    count: i64,
}

impl TermFilter {
    pub(super) fn parse(parameters: &mut AggregationParameters) -> Result<Self> {
        let include = Selection::parse(parameters, "include")?;
        let exclude = Selection::parse(parameters, "exclude")?;
        if matches!(exclude, Some(Selection::Partition(_))) {
            return Err(malformed("exclude", "takes a pattern or a list, not a partition"));
        }
        Ok(Self { include, exclude })
    }

    pub(super) fn bind(
        &self,
        values: &FieldValues,
        scope: AggregationScope<'_>,
    ) -> Result<BoundTermFilter> {
        let bind = |selection: &Option<Selection>| {
            selection.as_ref().map(|selection| selection.bind(values, scope)).transpose()
        };
        Ok(BoundTermFilter { include: bind(&self.include)?, exclude: bind(&self.exclude)? })
    }
}

impl Selection {
    fn parse(parameters: &mut AggregationParameters, name: &'static str) -> Result<Option<Self>> {
        Ok(Some(match parameters.take(name)? {
            None => return Ok(None),
            Some(Value::String(pattern)) => Self::Pattern(pattern),
            Some(Value::Object(entries)) => {
                Self::Partition(AggregationParameters::read(entries, partition)?)
            }
            Some(list) => {
                Self::Listed(serde_json::from_value(list).map_err(|error| malformed(name, error))?)
            }
        }))
    }

    fn bind(&self, values: &FieldValues, scope: AggregationScope<'_>) -> Result<CodeSet> {
        let terms_where = |predicate: &dyn Fn(&str) -> bool| {
            let (CodeType::Terms(terms), Some(count)) = (&values.domain, values.code_count())
            else {
                return Ok(CodeSet::Flagged(Vec::new()));
            };
            scope.reserve_memory(count)?;
            Ok(CodeSet::Flagged(
                (0..count as i64).map(|code| predicate(terms.term(code))).collect(),
            ))
        };
        match (self, &values.domain, &values.format) {
            (Self::Listed(listed), ..) => {
                let codes = listed.iter().map(|text| Ok(values.locate(&text.0)?.code()));
                codes.filter_map(Result::transpose).collect::<Result<_>>().map(CodeSet::Listed)
            }
            (Self::Pattern(pattern), CodeType::Terms(_), ValueFormat::Raw) => {
                let matcher = TermMatcher::regexp(pattern)
                    .map_err(|fault| fault.with_kind(FaultKind::ILLEGAL_ARGUMENT))?;
                terms_where(&|term| matcher.matches(term))
            }
            (Self::Pattern(_), ..) => Err(Fault::new(
                EXECUTION_ERROR,
                "a pattern in [include] or [exclude] needs a keyword field; give a list of values",
            )),
            (Self::Partition(partition), CodeType::Terms(_), _) => {
                terms_where(&|term| partition.contains_hash(murmur3(term.as_bytes()).into()))
            }
            (Self::Partition(partition), ..) => Ok(CodeSet::Partition(*partition)),
        }
    }
}

fn partition(parameters: &mut AggregationParameters) -> Result<Partition> {
    match (parameters.count("partition", 0)?, parameters.count("num_partitions", 1)?) {
        (Some(number), Some(count)) if number < count && count <= i32::MAX as usize => {
            Ok(Partition { number: number as i64, count: count as i64 })
        }
        _ => Err(malformed("include", "needs [num_partitions], and a [partition] below that")),
    }
}

impl Partition {
    fn contains_hash(self, hash: i64) -> bool {
        hash.rem_euclid(self.count) == self.number
    }
}

pub(super) struct BoundTermFilter {
    include: Option<CodeSet>,
    exclude: Option<CodeSet>,
}

/// A selection that is resolved to the codes of a field's values.
enum CodeSet {
    Listed(FxHashSet<i64>),
    /// Whether each term is selected, indexed by its code.
    Flagged(Vec<bool>),
    Partition(Partition),
}

impl BoundTermFilter {
    /// Returns whether the value with this code may have a bucket.
    pub(super) fn accepts(&self, code: i64) -> bool {
        let has = |codes: &CodeSet| match codes {
            CodeSet::Listed(codes) => codes.contains(&code),
            CodeSet::Flagged(flags) => flags[code as usize],
            CodeSet::Partition(partition) => partition.contains_hash(mix64(code)),
        };
        self.include.as_ref().is_none_or(has) && !self.exclude.as_ref().is_some_and(has)
    }
}

/// Hashes a number to assign it to a partition.
fn mix64(number: i64) -> i64 {
    let mut bits = number as u64;
    bits = (bits ^ (bits >> 32)).wrapping_mul(0x4cd6_944c_5cc2_0b6d);
    bits = (bits ^ (bits >> 29)).wrapping_mul(0xfc12_c5b1_9d32_59e9);
    (bits ^ (bits >> 32)) as i64
}

/// Computes the 32-bit MurmurHash3 of a term, with the seed that Elasticsearch uses for partitions.
fn murmur3(bytes: &[u8]) -> i32 {
    let mut hash: u32 = 31;
    for chunk in bytes.chunks(4) {
        let word = chunk.iter().rev().fold(0, |word: u32, byte| word << 8 | u32::from(*byte));
        hash ^= word.wrapping_mul(0xcc9e_2d51).rotate_left(15).wrapping_mul(0x1b87_3593);
        if chunk.len() == 4 {
            hash = hash.rotate_left(13).wrapping_mul(5).wrapping_add(0xe654_6b64);
        }
    }
    hash ^= bytes.len() as u32;
    hash = (hash ^ (hash >> 16)).wrapping_mul(0x85eb_ca6b);
    hash = (hash ^ (hash >> 13)).wrapping_mul(0xc2b2_ae35);
    (hash ^ (hash >> 16)) as i32
}
