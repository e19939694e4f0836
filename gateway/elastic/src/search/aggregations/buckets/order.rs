//! The `order` of `terms` and of the histograms.

use std::cmp::Ordering;

use serde_json::{Map, Value};
use xerj_proto::fault::Result;

use super::tally::Bucket;
use crate::dsl::values::OneOrMany;
use crate::search::aggregations::parameters::{Parameters, malformed};
use crate::search::aggregations::plan::Children;
use crate::search::matches::Matches;

/// Each criterion costs a number for every candidate bucket.
const MAX_CRITERIA: usize = 16;

/// Criteria, each with whether it descends. Ties go to the lower key.
pub(super) struct Order(Vec<(Criterion, bool)>);

#[derive(Debug, PartialEq)]
enum Criterion {
    Key,
    Count,
    /// `a>b.key` or `a>b[key]`.
    Child {
        path: Vec<String>,
        key: Option<String>,
    },
}

impl Criterion {
    fn parse(text: &str) -> Self {
        let (parents, last) = text.rsplit_once('>').map_or((None, text), |(a, b)| (Some(a), b));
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
        Self(vec![(Criterion::Count, true)])
    }

    pub(super) fn parse(parameters: &mut Parameters) -> Result<Option<Self>> {
        let Some(objects) = parameters.take::<OneOrMany<Map<String, Value>>>("order")? else {
            return Ok(None);
        };
        let usage = || {
            let example = r#"{"_count": "desc"} or [{"price.avg": "asc"}, {"_key": "desc"}]"#;
            malformed("order", format!("takes 1 to {MAX_CRITERIA} criteria, as in {example}"))
        };
        let mut criteria = Vec::new();
        for object in objects.0 {
            // Of several entries in one object, Elasticsearch follows the last.
            let (name, direction) = object.into_iter().next_back().ok_or_else(usage)?;
            let descends = match direction.as_str().map(str::to_ascii_lowercase).as_deref() {
                Some("asc") => false,
                Some("desc") => true,
                _ => return Err(malformed("order", format!("{direction} is not `asc` or `desc`"))),
            };
            criteria.push((Criterion::parse(&name), descends));
        }
        if !(1..=MAX_CRITERIA).contains(&criteria.len()) {
            return Err(usage());
        }
        Ok(Some(Self(criteria)))
    }

    /// Refuses a path that leads nowhere, even if there turn out to be no buckets.
    pub(super) fn check(&self, children: &Children<'_>) -> Result<()> {
        self.child_values(children, &[Matches::default()]).map(drop)
    }

    /// For each criterion, its value in each bucket, if it comes from a child.
    fn child_values(&self, children: &Children<'_>, buckets: &[Matches]) -> Result<Vec<Vec<f64>>> {
        let column = |(criterion, _): &(Criterion, bool)| match criterion {
            Criterion::Child { path, key } => {
                buckets.iter().map(|docs| children.sort_value(docs, path, key.as_deref())).collect()
            }
            Criterion::Key | Criterion::Count => Ok(Vec::new()),
        };
        self.0.iter().map(column).collect()
    }

    /// The first `size` of `buckets`. `split` gives their documents, and is called only if a child
    /// decides the order.
    pub(super) fn first(
        &self,
        size: usize,
        buckets: &[Bucket],
        children: &Children<'_>,
        split: impl FnOnce(&[Bucket]) -> Vec<Matches>,
    ) -> Result<Vec<Bucket>> {
        let by_child = self.0.iter().any(|one| matches!(one.0, Criterion::Child { .. }));
        let documents = if by_child { split(buckets) } else { Vec::new() };
        let columns = self.child_values(children, &documents)?;
        let compare = |&a: &usize, &b: &usize| {
            for ((criterion, descends), column) in self.0.iter().zip(&columns) {
                let directed = |order: Ordering| if *descends { order.reverse() } else { order };
                let order = match criterion {
                    Criterion::Key => directed(buckets[a].key.cmp(&buckets[b].key)),
                    Criterion::Count => directed(buckets[a].doc_count.cmp(&buckets[b].doc_count)),
                    // A bucket without a value is last in either direction.
                    Criterion::Child { .. } => match (column[a].is_nan(), column[b].is_nan()) {
                        (false, false) => directed(column[a].total_cmp(&column[b])),
                        (a_is_nan, b_is_nan) => a_is_nan.cmp(&b_is_nan),
                    },
                };
                if order.is_ne() {
                    return order;
                }
            }
            buckets[a].key.cmp(&buckets[b].key)
        };
        let mut places: Vec<_> = (0..buckets.len()).collect();
        if size < places.len() {
            places.select_nth_unstable_by(size, compare);
            places.truncate(size);
        }
        places.sort_unstable_by(compare);
        Ok(places.into_iter().map(|place| buckets[place]).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::Criterion;

    #[test]
    fn a_path_ends_in_a_key_after_a_dot_or_in_brackets() {
        let child = |path: &[&str], key: Option<&str>| Criterion::Child {
            path: path.iter().map(|name| name.to_string()).collect(),
            key: key.map(str::to_owned),
        };
        assert_eq!(Criterion::parse("a"), child(&["a"], None));
        assert_eq!(Criterion::parse("a.b>c.avg"), child(&["a.b", "c"], Some("avg")));
        assert_eq!(Criterion::parse("p[99.9]"), child(&["p"], Some("99.9")));
    }
}
