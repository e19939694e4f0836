//! Looks up the names and imports in a folder's files, and counts the files that have each.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use serde_json::{Value, json};
use xerj_format::analysis::name_term;
use xerj_format::lookup::{NameCounts, Result, max_edit_distance};
use xerj_proto::uses::term_of_use;

use super::{ClusterIndex, doc_count, term_query};
use crate::files::DocumentKind;

/// The maximum number of files that are searched, and of names that are taken, for each of the
/// fuzzy and prefix queries.
const MAX_NAMES: usize = 50;
/// A longer name is unlikely to be a typo, and the cluster refuses to expand it in a fuzzy query.
const MAX_CLOSE_BYTES: usize = 100;
const FILTERS_PER_SEARCH: usize = 500;
const TERMS_PER_PAGE: usize = 10_000;

/// Returns defined names that start with `name` or are within a few edits of it.
pub(super) fn similar_names(index: &ClusterIndex, name: &str) -> Result<Vec<String>> {
    let name = name_term(name);
    if name.is_empty() || name.len() > MAX_CLOSE_BYTES {
        return Ok(Vec::new());
    }
    let edits = max_edit_distance(&name);
    let fuzzy = json!({
        "fuzzy": {"defines": {"value": name, "fuzziness": edits, "rewrite": "constant_score"}},
    });
    let is_close = |known: &str| {
        known.starts_with(&name) || strsim::osa_distance(known, &name) <= edits.into()
    };
    let mut names = BTreeSet::new();
    for query in [fuzzy, json!({"prefix": {"defines": name}})] {
        let body = json!({
            "query": query,
            "size": MAX_NAMES,
            "_source": false,
            "docvalue_fields": ["defines"],
        });
        let hits = index.search(&body)?.into_hits();
        let defined = hits.iter().filter_map(|hit| hit.fields["defines"].as_array()).flatten();
        let close = defined.filter_map(Value::as_str).filter(|known| is_close(known));
        names.extend(close.sorted().dedup().take(MAX_NAMES).map(String::from));
    }
    Ok(names.into_iter().collect())
}

/// Returns the number of files that use each name, and the number that define it.
pub(super) fn name_counts(index: &ClusterIndex, names: &[&str]) -> Result<Vec<NameCounts>> {
    let usage_and_definition = |name: &&str| {
        [term_query("references", &term_of_use(name)), term_query("defines", &name_term(name))]
    };
    let mut counts = Vec::new();
    for filters in
        names.iter().flat_map(usage_and_definition).collect_vec().chunks(FILTERS_PER_SEARCH)
    {
        let any = json!({"bool": {"should": filters}});
        let aggregation = index.aggregate(&any, json!({"filters": {"filters": filters}}))?;
        counts.extend(
            (0..filters.len()).map(|position| doc_count(&aggregation["buckets"][position])),
        );
    }
    Ok(counts
        .into_iter()
        .tuples()
        .map(|(used_in, defined_in)| NameCounts { used_in, defined_in })
        .collect())
}

/// Returns the number of files that have each term of a field.
pub(super) fn term_counts(index: &ClusterIndex, field: &str) -> Result<HashMap<String, u64>> {
    let mut page =
        json!({"size": TERMS_PER_PAGE, "sources": [{"term": {"terms": {"field": field}}}]});
    let mut counts = HashMap::new();
    loop {
        let mut aggregation =
            index.aggregate(&DocumentKind::File.query_with([]), json!({"composite": page}))?;
        let buckets = aggregation["buckets"].as_array().map_or(&[][..], Vec::as_slice);
        counts.extend(buckets.iter().filter_map(|bucket| {
            Some((bucket["key"]["term"].as_str()?.to_owned(), doc_count(bucket)))
        }));
        if buckets.len() < TERMS_PER_PAGE {
            return Ok(counts);
        }
        page["after"] = aggregation["after_key"].take();
    }
}
