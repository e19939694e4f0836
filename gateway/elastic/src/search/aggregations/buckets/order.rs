//! Parses and applies the `order` of the buckets of `terms` and the histograms.

use std::cmp::Ordering;

use serde_json::{Map, Value};
use xerj_proto::fault::Result;

use super::grouping::Bucket;
use crate::dsl::values::OneOrMany;
use crate::search::aggregations::parameters::{AggregationParameters, malformed};
use crate::search::aggregations::plan::SubAggregators;
use crate::search::matches::Matches;

/// The maximum number of criteria, each of which can cost one number for every candidate bucket.
const MAX_CRITERIA: usize = 16;

/// A list of criteria, each with whether it is descending. Ties are broken by ascending key.
pub(super) struct Order(Vec<(OrderCriterion, bool)>);

#[derive(Debug, PartialEq)]
enum OrderCriterion {
    Key,
    Count,
    /// Orders by the value of a subaggregation, written as `a>b.key` or `a>b[key]`.
    Child {
        path: Vec<String>,
        key: Option<String>,
    },
}

impl OrderCriterion {
    fn parse(text: &str) -> Self {
        let (parents, last) =
            text.rsplit_once('>').map_or((None, text), |(parents, last)| (Some(parents), last));
        let bracketed = last.strip_suffix(']').and_then(|open| open.split_once('['));
        let (name, key) = match (text, bracketed.or(last.rsplit_once('.'))) {
            ("_key" | "_term" | "_time", _) => return Self::Key,
            ("_count", _) => return Self::Count,
            (_, Some((name, key))) => (name, Some(key.to_owned())),
            (_, None) => (last, None),
        };
        let path = parents.into_iter().flat_map(|parents| parents.split('>')).chain([name]);
        Self::Child { path: path.map(|name| name.trim().to_owned()).collect(), key }
    }
}

impl Order {
    pub(super) fn by_key() -> Self {
        Self(Vec::new())
    }

    pub(super) fn by_count() -> Self {
        Self(vec![(OrderCriterion::Count, true)])
    }

    pub(super) fn parse(parameters: &mut AggregationParameters) -> Result<Option<Self>> {
        let Some(objects) = parameters.take::<OneOrMany<Map<String, Value>>>("order")? else {
            return Ok(None);
        };
        let usage = || {
            let example = r#"{"_count": "desc"} or [{"price.avg": "asc"}, {"_key": "desc"}]"#;
            malformed("order", format!("takes 1 to {MAX_CRITERIA} criteria, as in {example}"))
        };
        let mut criteria = Vec::new();
        for object in objects.0 {
            // If one object has several entries, Elasticsearch uses only the last.
            let (name, direction) = object.into_iter().next_back().ok_or_else(usage)?;
            let is_descending = match direction.as_str().map(str::to_ascii_lowercase).as_deref() {
                Some("asc") => false,
                Some("desc") => true,
                _ => return Err(malformed("order", format!("{direction} is not `asc` or `desc`"))),
            };
            criteria.push((OrderCriterion::parse(&name), is_descending));
        }
        if !(1..=MAX_CRITERIA).contains(&criteria.len()) {
            return Err(usage());
        }
        Ok(Some(Self(criteria)))
    }

    /// Rejects a path that does not lead to a value, even if there turn out to be no buckets.
    pub(super) fn check(&self, children: &SubAggregators<'_>) -> Result<()> {
        self.child_values(children, &[Matches::default()]).map(drop)
    }

    /// Returns each criterion's value in each bucket. The list is empty for a criterion that does
    /// not refer to a subaggregation.
    fn child_values(
        &self,
        children: &SubAggregators<'_>,
        buckets: &[Matches],
    ) -> Result<Vec<Vec<f64>>> {
        let column = |(criterion, _): &(OrderCriterion, bool)| match criterion {
            OrderCriterion::Child { path, key } => {
                buckets.iter().map(|docs| children.sort_value(docs, path, key.as_deref())).collect()
            }
            OrderCriterion::Key | OrderCriterion::Count => Ok(Vec::new()),
        };
        self.0.iter().map(column).collect()
    }

    /// Returns the first `size` buckets in this order. `split` returns the documents of each
    /// bucket, and is called only if the order depends on a subaggregation.
    pub(super) fn top_buckets(
        &self,
        size: usize,
        buckets: &[Bucket],
        children: &SubAggregators<'_>,
        split: impl FnOnce(&[Bucket]) -> Vec<Matches>,
    ) -> Result<Vec<Bucket>> {
        let by_child =
            self.0.iter().any(|(criterion, _)| matches!(criterion, OrderCriterion::Child { .. }));
        let documents = if by_child { split(buckets) } else { Vec::new() };
        let columns = self.child_values(children, &documents)?;
        let compare = |&left: &usize, &right: &usize| {
            for ((criterion, is_descending), column) in self.0.iter().zip(&columns) {
                let directed =
                    |order: Ordering| if *is_descending { order.reverse() } else { order };
                let order = match criterion {
                    OrderCriterion::Key => directed(buckets[left].key.cmp(&buckets[right].key)),
                    OrderCriterion::Count => {
                        directed(buckets[left].doc_count.cmp(&buckets[right].doc_count))
                    }
                    // A bucket without a value sorts last in either direction.
                    OrderCriterion::Child { .. } => {
                        match (column[left].is_nan(), column[right].is_nan()) {
                            (false, false) => directed(column[left].total_cmp(&column[right])),
                            (left_is_nan, right_is_nan) => left_is_nan.cmp(&right_is_nan),
                        }
                    }
                };
                if order.is_ne() {
                    return order;
                }
            }
            buckets[left].key.cmp(&buckets[right].key)
        };
        let mut indices: Vec<_> = (0..buckets.len()).collect();
        if size < indices.len() {
            indices.select_nth_unstable_by(size, compare);
            indices.truncate(size);
        }
        indices.sort_unstable_by(compare);
        Ok(indices.into_iter().map(|index| buckets[index]).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::OrderCriterion;

    #[test]
    fn a_path_ends_in_a_key_after_a_dot_or_in_brackets() {
        let child = |path: &[&str], key: Option<&str>| OrderCriterion::Child {
            path: path.iter().map(|name| name.to_string()).collect(),
            key: key.map(str::to_owned),
        };
        assert_eq!(OrderCriterion::parse("a"), child(&["a"], None));
        assert_eq!(OrderCriterion::parse("a.b>c.avg"), child(&["a.b", "c"], Some("avg")));
        assert_eq!(OrderCriterion::parse("p[99.9]"), child(&["p"], Some("99.9")));
    }
}
