//! Lists files with their paths, which are the values that they are sorted by.

use itertools::Itertools;
use serde_json::{Value, json};
use xerj_format::analysis::{joint_term, name_term, trigram_term};
use xerj_format::lookup::{FileEntry, Filter, PathPattern, Result, Selector, TrigramQuery};
use xerj_format::schema::{path_of, sort_key};
use xerj_proto::fault::check_cancelled;

use super::{ClusterIndex, has};
use crate::Hit;
use crate::files::{Kind, spelt_trigram, within};

/// Of the 1,024 clauses that a search may have. A query with fewer only lets more files through.
const MAX_TRIGRAMS: usize = 900;
/// As many as a `terms` query takes.
const PATHS_A_CLAUSE: usize = 65_536;

impl ClusterIndex {
    pub(super) fn select(&self, selector: Selector<'_>, filter: &Filter) -> Result<Vec<FileEntry>> {
        let selected = match selector {
            Selector::All => None,
            Selector::Path(path) => Some(has("key", &sort_key(path))),
            Selector::Defines(name) => Some(has("defines", &name_term(name))),
            Selector::References(term) => Some(has("references", term)),
            Selector::Trigrams(trigrams) => holds(trigrams, MAX_TRIGRAMS),
        };
        let query = Kind::File.among(selected.into_iter().chain(coarse(filter)));
        let mut search = json!({"query": query, "sort": ["key", "part"], "_source": false});
        let mut found = Vec::new();
        while let hits = self.cluster.next_hits(&self.alias, &mut search)?
            && !hits.is_empty()
        {
            check_cancelled()?;
            let with_paths = hits.into_iter().map(|hit| (path_in(&hit), hit.id));
            found.extend(with_paths.filter(|(path, _)| filter.admits_path(path)));
        }
        let (paths, ids): (Vec<_>, Vec<_>) = found.into_iter().unzip();
        let keys = self.records.keys(ids.into_iter(), !matches!(selector, Selector::All));
        Ok(keys.into_iter().zip(paths).map(|(key, path)| FileEntry { key, path }).collect())
    }

    /// Clauses that admit exactly the files that pass. The cluster knows no globs, so for those
    /// the files are listed, and the fewer of the two kinds named.
    pub(super) fn exact(&self, filter: &Filter) -> Result<Vec<Value>> {
        let mut clauses = coarse(filter);
        if filter.exclude.is_none() && matches!(filter.path, None | Some(PathPattern::Within(_))) {
            return Ok(clauses);
        }
        let files = self.select(Selector::All, &Filter::default())?;
        let (admitted, others): (Vec<_>, Vec<_>) =
            files.iter().partition(|it| filter.admits_path(&it.path));
        let named = |files: &[&FileEntry]| {
            let keys = files.iter().map(|file| sort_key(&file.path)).collect_vec();
            let lists = keys.chunks(PATHS_A_CLAUSE).map(|keys| json!({"terms": {"key": keys}}));
            lists.chain([json!({"match_none": {}})]).collect_vec()
        };
        clauses.push(match admitted.len() < others.len() {
            true => json!({"bool": {"should": named(&admitted)}}),
            false => json!({"bool": {"must_not": named(&others)}}),
        });
        Ok(clauses)
    }
}

/// Of a hit that is sorted by `key` first.
fn path_in(hit: &Hit) -> String {
    path_of(hit.sort.first().and_then(Value::as_str).unwrap_or_default())
}

/// What the cluster can check of a filter.
fn coarse(filter: &Filter) -> Vec<Value> {
    let languages =
        (!filter.languages.is_empty()).then(|| json!({"terms": {"language": filter.languages}}));
    let scope = match &filter.path {
        Some(PathPattern::Within(scope)) => Some(within(scope)),
        _ => None,
    };
    languages.into_iter().chain(scope).collect()
}

/// With at most `room` terms; `None` if any file will do.
fn holds(trigrams: &TrigramQuery, room: usize) -> Option<Value> {
    let term =
        |term: Option<String>| Some(has("trigrams", &spelt_trigram(&term.filter(|_| room > 0)?)));
    match trigrams {
        TrigramQuery::Has(trigram) => term(trigram_term(*trigram)),
        TrigramQuery::Spells(pentagram) => term(joint_term(*pentagram)),
        TrigramQuery::All(each) => {
            let share = (room / each.len().max(1)).max(1);
            let each = each.iter().filter_map(|it| holds(it, share)).take(room).collect_vec();
            (!each.is_empty()).then(|| json!({"bool": {"filter": each}}))
        }
        TrigramQuery::Any(each) if each.is_empty() => Some(json!({"match_none": {}})),
        TrigramQuery::Any(each) => {
            let each =
                each.iter().map(|it| holds(it, room / each.len())).collect::<Option<Vec<_>>>()?;
            Some(json!({"bool": {"should": each}}))
        }
    }
}
