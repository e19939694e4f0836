//! Lists the files that match a selector and a filter.
//!
//! Each file's path is taken from the sort values of its hit, so no source has to be loaded.

use itertools::Itertools;
use serde_json::{Value, json};
use xerj_format::analysis::{name_term, trigram_term, underscore_gram_term};
use xerj_format::lookup::{FileEntry, FileFilter, FileSelector, PathPattern, Result, TrigramQuery};
use xerj_format::schema::{path_of, sort_key};
use xerj_proto::fault::check_cancelled;

use super::{ClusterIndex, term_query};
use crate::Hit;
use crate::files::{DocumentKind, encode_trigram, path_prefix_query};

/// A search may have at most 1,024 clauses. Leaving out trigrams only admits more candidate files.
const MAX_TRIGRAMS: usize = 900;
/// The maximum number of values in a `terms` query.
const PATHS_PER_CLAUSE: usize = 65_536;

impl ClusterIndex {
    pub(super) fn select(
        &self,
        selector: FileSelector<'_>,
        filter: &FileFilter,
    ) -> Result<Vec<FileEntry>> {
        let selected = match selector {
            FileSelector::All => None,
            FileSelector::Path(path) => Some(term_query("key", &sort_key(path))),
            FileSelector::PathWords(stems) => {
                let clauses = stems.iter().map(|stem| term_query("path_words", stem)).collect_vec();
                Some(json!({"bool": {"filter": clauses}}))
            }
            FileSelector::Defines(name) => Some(term_query("defines", &name_term(name))),
            FileSelector::References(term) => Some(term_query("references", term)),
            FileSelector::Matches { trigrams, .. } => trigram_clause(trigrams, MAX_TRIGRAMS),
        };
        let query = DocumentKind::File
            .query_with(selected.into_iter().chain(approximate_filter_clauses(filter)));
        let mut search = json!({"query": query, "sort": ["key", "part"], "_source": false});
        let mut found = Vec::new();
        while let hits = self.cluster.next_hits(&self.alias, &mut search)?
            && !hits.is_empty()
        {
            check_cancelled()?;
            let with_paths = hits.into_iter().map(|hit| (path_of_hit(&hit), hit.id));
            found.extend(with_paths.filter(|(path, _)| filter.accepts_path(path)));
        }
        let (paths, ids): (Vec<_>, Vec<_>) = found.into_iter().unzip();
        let keys = self.records.keys(ids.into_iter(), !matches!(selector, FileSelector::All));
        Ok(keys.into_iter().zip(paths).map(|(key, path)| FileEntry { key, path }).collect())
    }

    /// Returns clauses that match exactly the files that pass `filter`. The cluster cannot evaluate
    /// globs, so for those this lists all files and names either the matching ones or the others,
    /// whichever are fewer.
    pub(super) fn exact_filter_clauses(&self, filter: &FileFilter) -> Result<Vec<Value>> {
        let mut clauses = approximate_filter_clauses(filter);
        if filter.exclude.is_none() && matches!(filter.path, None | Some(PathPattern::Within(_))) {
            return Ok(clauses);
        }
        let files = self.select(FileSelector::All, &FileFilter::default())?;
        let (admitted, others): (Vec<_>, Vec<_>) =
            files.iter().partition(|file| filter.accepts_path(&file.path));
        let name_clauses = |files: &[&FileEntry]| {
            let keys = files.iter().map(|file| sort_key(&file.path)).collect_vec();
            let lists = keys.chunks(PATHS_PER_CLAUSE).map(|keys| json!({"terms": {"key": keys}}));
            lists.chain([json!({"match_none": {}})]).collect_vec()
        };
        clauses.push(if admitted.len() < others.len() {
            json!({"bool": {"should": name_clauses(&admitted)}})
        } else {
            json!({"bool": {"must_not": name_clauses(&others)}})
        });
        Ok(clauses)
    }
}

/// Returns the path of a hit whose first sort field is `key`.
fn path_of_hit(hit: &Hit) -> String {
    path_of(hit.sort.first().and_then(Value::as_str).unwrap_or_default())
}

/// Returns clauses for the parts of a filter that the cluster can evaluate.
fn approximate_filter_clauses(filter: &FileFilter) -> Vec<Value> {
    let languages =
        (!filter.languages.is_empty()).then(|| json!({"terms": {"language": filter.languages}}));
    let scope = match &filter.path {
        Some(PathPattern::Within(scope)) => Some(path_prefix_query(scope)),
        _ => None,
    };
    languages.into_iter().chain(scope).collect()
}

/// Translates a trigram query using at most `max_terms` terms. Returns `None` if every file
/// matches.
fn trigram_clause(trigrams: &TrigramQuery, max_terms: usize) -> Option<Value> {
    let term = |term: Option<String>| {
        Some(term_query("trigrams", &encode_trigram(&term.filter(|_| max_terms > 0)?)))
    };
    match trigrams {
        TrigramQuery::Trigram(trigram) => term(trigram_term(*trigram)),
        TrigramQuery::FiveGram(five_gram) => term(underscore_gram_term(*five_gram)),
        TrigramQuery::Pair(_) => None,
        TrigramQuery::All(children) => {
            let terms_per_child = (max_terms / children.len().max(1)).max(1);
            let children = children
                .iter()
                .filter_map(|child| trigram_clause(child, terms_per_child))
                .take(max_terms)
                .collect_vec();
            (!children.is_empty()).then(|| json!({"bool": {"filter": children}}))
        }
        TrigramQuery::Any(children) if children.is_empty() => Some(json!({"match_none": {}})),
        TrigramQuery::Any(children) => {
            let children = children
                .iter()
                .map(|child| trigram_clause(child, max_terms / children.len()))
                .collect::<Option<Vec<_>>>()?;
            Some(json!({"bool": {"should": children}}))
        }
    }
}
