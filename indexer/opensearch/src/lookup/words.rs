//! Lists the words of a folder as they are written, and finds files that show how one is used.
//!
//! A cluster does not list the terms of a text field, so the words are read from a few of the files
//! that a pattern selects.

use std::collections::BTreeSet;

use regex::Regex;
use serde_json::{Value, json};
use xerj_format::analysis::{name_term, parts, split_words, stem};
use xerj_format::lookup::{FileKey, FolderIndex, Result};

use super::{ClusterIndex, term_query};
use crate::Error;

const FILES_PER_ROUND: usize = 10;
/// The maximum number of searches for one pattern. Each prefers files that have none of the words
/// found so far.
const MAX_ROUNDS: usize = 3;

/// Returns lower-case words in the files' texts and paths that match a regex as a whole.
pub(super) fn words_matching(index: &ClusterIndex, pattern: &str) -> Result<BTreeSet<String>> {
    let regex = Regex::new(&format!("^(?:{pattern})$")).map_err(Error::unreadable)?;
    let selects = ["stems", "path_words"].map(|field| json!({"regexp": {field: pattern}}));
    let mut words = BTreeSet::<String>::new();
    let mut read_ids = Vec::new();
    for _ in 0..MAX_ROUNDS {
        let known: Vec<_> = words.iter().map(|word| stem(word)).collect();
        let query = json!({"bool": {
            "filter": {"bool": {"should": selects}},
            "must_not": {"ids": {"values": read_ids}},
            "should": {"constant_score": {
                "filter": {"bool": {"must_not": {"terms": {"stems": known}}}},
            }},
        }});
        let ids = file_ids(index, &query, FILES_PER_ROUND)?;
        for key in index.records.keys(ids.iter().cloned(), true) {
            let record = index.file(key)?;
            let text = record.text()?;
            let found = split_words(&text).chain(split_words(&record.path));
            let found = found.flat_map(|word| parts(word.text)).map(name_term);
            words.extend(found.filter(|word| regex.is_match(word)));
        }
        if ids.len() < FILES_PER_ROUND {
            break;
        }
        read_ids.extend(ids);
    }
    Ok(words)
}

/// Returns up to `count` files whose text has the stem of a word.
pub(super) fn files_with_word(
    index: &ClusterIndex,
    word: &str,
    count: usize,
) -> Result<Vec<FileKey>> {
    let ids = file_ids(index, &term_query("stems", &stem(word)), count)?;
    Ok(index.records.keys(ids.into_iter(), true))
}

fn file_ids(index: &ClusterIndex, query: &Value, count: usize) -> Result<Vec<String>> {
    let body = json!({"query": query, "size": count, "_source": false, "track_total_hits": false});
    Ok(index.search(&body)?.into_hits().into_iter().map(|hit| hit.id).collect())
}
