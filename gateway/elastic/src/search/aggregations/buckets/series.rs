//! The part that both histograms share, which lays buckets out along an axis and fills the gaps
//! with empty ones.

use xerj_proto::fault::{Fault, Result};

use super::grouping::{self, Bucket};
use super::order::Order;
use crate::search::aggregations::limits::{MAX_BUCKETS, too_many_buckets};
use crate::search::aggregations::parameters::AggregationParameters;
use crate::search::aggregations::plan::{Aggregator, BoxedAggregator, SubAggregators};
use crate::search::aggregations::reply::ReplyWriter;
use crate::search::aggregations::values::FieldValues;
use crate::search::matches::Matches;

/// Divides values into intervals. The keys of intervals sort in the same order as their starts.
pub(super) trait Axis {
    /// Returns the key of a value's interval, or `None` if it is outside the hard bounds.
    fn key_of(&self, values: &FieldValues, code: i64) -> Option<i64>;

    /// Returns the key of the interval after `key`.
    fn next_key(&self, key: i64) -> i64;

    /// Returns the range of keys that must have buckets, from `extended_bounds`.
    fn extent(&self) -> Bounds<i64>;

    /// Formats a key for `key_as_string`.
    fn format_value(&self, values: &FieldValues, key: i64) -> String;

    fn write_key(&self, key: i64, reply: &mut ReplyWriter) -> Result<()>;
}

/// The value of `extended_bounds` or `hard_bounds`.
#[derive(Clone, Copy)]
pub(super) struct Bounds<T> {
    pub(super) min: Option<T>,
    pub(super) max: Option<T>,
}

impl<T> Default for Bounds<T> {
    fn default() -> Self {
        Self { min: None, max: None }
    }
}

impl<T: Copy + PartialOrd> Bounds<T> {
    pub(super) fn map<U>(self, change: impl Fn(T) -> U) -> Bounds<U> {
        Bounds { min: self.min.map(&change), max: self.max.map(&change) }
    }

    pub(super) fn check_order(self) -> Result<Self> {
        if self.min.zip(self.max).is_some_and(|(min, max)| min > max) {
            return Err(Fault::illegal_argument("the [min] of the bounds is above their [max]"));
        }
        Ok(self)
    }

    pub(super) fn check_inside(self, hard: Self) -> Result<()> {
        let is_below =
            |low: Option<T>, high: Option<T>| low.zip(high).is_some_and(|(low, high)| low < high);
        if is_below(self.min, hard.min) || is_below(hard.max, self.max) {
            return Err(Fault::illegal_argument("[extended_bounds] must lie inside [hard_bounds]"));
        }
        Ok(())
    }
}

/// The parameters that select and order the buckets of a histogram.
pub(super) struct Layout {
    min_doc_count: usize,
    order: Order,
    keyed: bool,
}

impl Layout {
    pub(super) fn parse(parameters: &mut AggregationParameters) -> Result<Self> {
        Ok(Self {
            min_doc_count: parameters.count("min_doc_count", 0)?.unwrap_or(0),
            order: Order::parse(parameters)?.unwrap_or_else(Order::by_key),
            keyed: parameters.scalar("keyed")?.unwrap_or(false),
        })
    }

    pub(super) fn bind<'a>(
        &'a self,
        axis: impl Axis + 'a,
        values: FieldValues,
        children: SubAggregators<'a>,
    ) -> Result<BoxedAggregator<'a>> {
        self.order.check(&children)?;
        Ok(Box::new(Series { layout: self, axis, values, children }))
    }
}

/// The aggregator of a histogram along the axis `A`.
struct Series<'a, A> {
    layout: &'a Layout,
    axis: A,
    values: FieldValues,
    children: SubAggregators<'a>,
}

impl<A: Axis> Series<'_, A> {
    /// Sorts the buckets, and inserts an empty one for each interval that has no documents.
    fn fill_gaps(&self, mut counted: Vec<Bucket>) -> Result<Vec<Bucket>> {
        counted.sort_unstable_by_key(|bucket| bucket.key);
        let extent = self.axis.extent();
        let mut filled = Vec::new();
        let mut next = extent.min;
        // Each non-empty bucket ends a gap. The final `None` stands for the end of the extent.
        for counted in counted.into_iter().map(Some).chain([None]) {
            let is_in_gap = |key: &i64| match counted {
                Some(bucket) => *key < bucket.key,
                None => extent.max.is_some_and(|max| *key <= max),
            };
            while let Some(key) = next.filter(is_in_gap) {
                if filled.len() > MAX_BUCKETS {
                    return Err(too_many_buckets());
                }
                filled.push(Bucket { key, doc_count: 0 });
                next = Some(self.axis.next_key(key));
            }
            filled.extend(counted);
            next = counted.map(|bucket| self.axis.next_key(bucket.key));
        }
        Ok(filled)
    }

    fn write_bucket(
        &self,
        bucket: &Bucket,
        docs: Option<&Matches>,
        reply: &mut ReplyWriter,
    ) -> Result<()> {
        let formatted_key = self.axis.format_value(&self.values, bucket.key);
        if self.layout.keyed {
            reply.key(&formatted_key)?;
        }
        reply.object(|reply| {
            if !self.values.format.is_raw() {
                reply.entry("key_as_string", &formatted_key)?;
            }
            self.axis.write_key(bucket.key, reply)?;
            reply.entry("doc_count", &bucket.doc_count)?;
            docs.map_or(Ok(()), |docs| self.children.write(docs, reply))
        })
    }
}

impl<A: Axis> Aggregator for Series<'_, A> {
    fn write(&self, matches: &Matches, reply: &mut ReplyWriter) -> Result<()> {
        let key_of = |code| self.axis.key_of(&self.values, code);
        let mut buckets = grouping::count_by_key(&self.values, matches, key_of);
        buckets.retain(|bucket| bucket.doc_count >= self.layout.min_doc_count);
        if self.layout.min_doc_count == 0 && buckets.len() <= MAX_BUCKETS {
            buckets = self.fill_gaps(buckets)?;
        }
        reply.reserve_buckets(buckets.len())?;
        let split = |buckets: &[Bucket]| grouping::split(&self.values, matches, key_of, buckets);
        let buckets = self.layout.order.top_buckets(usize::MAX, &buckets, &self.children, split)?;
        let documents = if self.children.is_empty() { Vec::new() } else { split(&buckets) };
        reply.collection("buckets", self.layout.keyed, |reply| {
            let mut numbered = buckets.iter().enumerate();
            numbered.try_for_each(|(index, bucket)| {
                self.write_bucket(bucket, documents.get(index), reply)
            })
        })
    }
}
