//! What the two histograms share: buckets along an axis, with the gaps between them filled.

use xerj_proto::fault::{Fault, Result};

use super::order::Order;
use super::tally::{
    Bucket, {self},
};
use crate::search::aggregations::parameters::Parameters;
use crate::search::aggregations::plan::{Aggregator, Bound, Children};
use crate::search::aggregations::reply::{MAX_BUCKETS, Reply, too_many_buckets};
use crate::search::aggregations::values::Values;
use crate::search::matches::Matches;

/// Divides values into intervals. An interval's key sorts as its start does.
pub(super) trait Axis {
    /// The interval of a value, unless that is outside the hard bounds.
    fn key_of(&self, values: &Values, code: i64) -> Option<i64>;

    fn next_key(&self, key: i64) -> i64;

    /// The keys that the buckets reach at least.
    fn extent(&self) -> Limits<i64>;

    fn show(&self, values: &Values, key: i64) -> String;

    fn write_key(&self, key: i64, reply: &mut Reply) -> Result<()>;
}

/// `extended_bounds` or `hard_bounds`.
#[derive(Clone, Copy)]
pub(super) struct Limits<T> {
    pub(super) min: Option<T>,
    pub(super) max: Option<T>,
}

impl<T> Default for Limits<T> {
    fn default() -> Self {
        Self { min: None, max: None }
    }
}

impl<T: Copy + PartialOrd> Limits<T> {
    pub(super) fn map<U>(self, change: impl Fn(T) -> U) -> Limits<U> {
        Limits { min: self.min.map(&change), max: self.max.map(&change) }
    }

    pub(super) fn check_order(self) -> Result<Self> {
        if self.min.zip(self.max).is_some_and(|(min, max)| min > max) {
            return Err(Fault::illegal_argument("the [min] of the bounds is above their [max]"));
        }
        Ok(self)
    }

    pub(super) fn check_inside(self, hard: Self) -> Result<()> {
        let is_below = |low: Option<T>, high: Option<T>| low.zip(high).is_some_and(|(a, b)| a < b);
        if is_below(self.min, hard.min) || is_below(hard.max, self.max) {
            return Err(Fault::illegal_argument("[extended_bounds] must lie inside [hard_bounds]"));
        }
        Ok(())
    }
}

pub(super) struct Layout {
    min_doc_count: usize,
    order: Order,
    keyed: bool,
}

impl Layout {
    pub(super) fn parse(parameters: &mut Parameters) -> Result<Self> {
        Ok(Self {
            min_doc_count: parameters.count("min_doc_count", 0)?.unwrap_or(0),
            order: Order::parse(parameters)?.unwrap_or_else(Order::by_key),
            keyed: parameters.scalar("keyed")?.unwrap_or(false),
        })
    }

    pub(super) fn bind<'a>(
        &'a self,
        axis: impl Axis + 'a,
        values: Values,
        children: Children<'a>,
    ) -> Result<Bound<'a>> {
        self.order.check(&children)?;
        Ok(Box::new(Series { layout: self, axis, values, children }))
    }
}

struct Series<'a, A> {
    layout: &'a Layout,
    axis: A,
    values: Values,
    children: Children<'a>,
}

impl<A: Axis> Series<'_, A> {
    fn fill_gaps(&self, mut counted: Vec<Bucket>) -> Result<Vec<Bucket>> {
        counted.sort_unstable_by_key(|bucket| bucket.key);
        let extent = self.axis.extent();
        let mut filled = Vec::new();
        let mut next = extent.min;
        // Each counted bucket ends a gap, and so does the end of the extent.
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
        reply: &mut Reply,
    ) -> Result<()> {
        let shown = self.axis.show(&self.values, bucket.key);
        if self.layout.keyed {
            reply.key(&shown)?;
        }
        reply.object(|reply| {
            if !self.values.format.is_raw() {
                reply.entry("key_as_string", &shown)?;
            }
            self.axis.write_key(bucket.key, reply)?;
            reply.entry("doc_count", &bucket.doc_count)?;
            docs.map_or(Ok(()), |docs| self.children.write(docs, reply))
        })
    }
}

impl<A: Axis> Aggregator for Series<'_, A> {
    fn write(&self, matches: &Matches, reply: &mut Reply) -> Result<()> {
        let key_of = |code| self.axis.key_of(&self.values, code);
        let mut buckets = tally::by_key(&self.values, matches, key_of);
        buckets.retain(|bucket| bucket.doc_count >= self.layout.min_doc_count);
        if self.layout.min_doc_count == 0 && buckets.len() <= MAX_BUCKETS {
            buckets = self.fill_gaps(buckets)?;
        }
        reply.reserve_buckets(buckets.len())?;
        let split = |buckets: &[Bucket]| tally::split(&self.values, matches, key_of, buckets);
        let buckets = self.layout.order.first(usize::MAX, &buckets, &self.children, split)?;
        let documents = if self.children.is_empty() { Vec::new() } else { split(&buckets) };
        reply.collection("buckets", self.layout.keyed, |reply| {
            let mut each = buckets.iter().enumerate();
            each.try_for_each(|(place, one)| self.write_bucket(one, documents.get(place), reply))
        })
    }
}
