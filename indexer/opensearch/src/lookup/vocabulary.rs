//! Which names and imports a cluster's files have, and how many have each.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use serde_json::{Value, json};
use xerj_format::analysis::name_term;
use xerj_format::lookup::{NameCounts, Result, edits_allowed};
use xerj_proto::uses::term_of_use;

use super::{ClusterIndex, count, has};
use crate::files::Kind;

/// Close names are taken from this many files, and for each way of being close.
const MAX_NAMES: usize = 50;
/// A longer name is no slip of the hand, and a cluster refuses to expand it.
const MAX_CLOSE_BYTES: usize = 100;
const FILTERS_A_SEARCH: usize = 500;
const TERMS_A_PAGE: usize = 10_000;

pub(super) fn close_names(index: &ClusterIndex, name: &str) -> Result<Vec<String>> {
    let name = name_term(name);
    if name.is_empty() || name.len() > MAX_CLOSE_BYTES {
        return Ok(Vec::new());
    }
    let edits = edits_allowed(&name);
    let edited = json!({"fuzzy": {"defines": {"value": name, "fuzziness": edits, "rewrite": "constant_score"}}});
    let is_close = |known: &str| {
        known.starts_with(&name) || strsim::osa_distance(known, &name) <= edits.into()
    };
    let mut names = BTreeSet::new();
    for query in [edited, json!({"prefix": {"defines": name}})] {
        let body = json!({"query": query, "size": MAX_NAMES, "_source": false, "docvalue_fields": ["defines"]});
        let hits = index.search(&body)?.into_hits();
        let defined = hits.iter().filter_map(|hit| hit.fields["defines"].as_array()).flatten();
        let close = defined.filter_map(Value::as_str).filter(|known| is_close(known));
        names.extend(close.sorted().dedup().take(MAX_NAMES).map(String::from));
    }
    Ok(names.into_iter().collect())
}

pub(super) fn name_counts(index: &ClusterIndex, names: &[&str]) -> Result<Vec<NameCounts>> {
    let both =
        |name: &&str| [has("references", &term_of_use(name)), has("defines", &name_term(name))];
    let mut counts = Vec::new();
    for filters in names.iter().flat_map(both).collect_vec().chunks(FILTERS_A_SEARCH) {
        let any = json!({"bool": {"should": filters}});
        let counted = index.aggregate(&any, json!({"filters": {"filters": filters}}))?;
        counts.extend((0..filters.len()).map(|position| count(&counted["buckets"][position])));
    }
    Ok(counts
        .into_iter()
        .tuples()
        .map(|(used_in, defined_in)| NameCounts { used_in, defined_in })
        .collect())
}

/// For each term of a field, how many files have it.
pub(super) fn counts(index: &ClusterIndex, field: &str) -> Result<HashMap<String, u64>> {
    let mut page =
        json!({"size": TERMS_A_PAGE, "sources": [{"term": {"terms": {"field": field}}}]});
    let mut counts = HashMap::new();
    loop {
        let mut counted = index.aggregate(&Kind::File.among([]), json!({"composite": page}))?;
        let buckets = counted["buckets"].as_array().map_or(&[][..], Vec::as_slice);
        counts.extend(
            buckets
                .iter()
                .filter_map(|it| Some((it["key"]["term"].as_str()?.to_owned(), count(it)))),
        );
        if buckets.len() < TERMS_A_PAGE {
            return Ok(counts);
        }
        page["after"] = counted["after_key"].take();
    }
}
