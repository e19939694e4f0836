//! Weights the terms of a query by their inverse document frequency across all searched indices.

use std::collections::HashMap;

use itertools::Itertools;
use xerj_format::analysis::{WordForms, name_term, split_words, stem};
use xerj_format::lookup::WeightedTerm;

use super::other_languages::forms_in;
use super::query::{ParsedQuery, TermGroup, normalized_name, stem_sequence};
use crate::parallel::try_map;
use crate::{Corpus, Result};

/// The maximum number of term groups that are searched for. A pasted stack trace has hundreds of
/// words, and the rarest ones identify its source.
const MAX_GROUPS: usize = 64;

/// The maximum number of words whose forms in other languages are looked up.
const MAX_WORDS_WITH_FORMS: usize = 32;

/// The maximum number of postings that one query may read, which bounds its time on an index of any
/// size.
const MAX_POSTINGS: u64 = 1_200_000;

/// The factor for a term that is a substring of a name without separators, such as `dispatch` in
/// `urldispatcher`.
const SUBSTRING_FACTOR: f32 = 0.7;
const MIN_SUBSTRING_BYTES: usize = 4;

/// The weighted terms of a query. Its term groups are numbered in order of descending weight.
pub(super) struct QueryTerms {
    /// The weighted spellings of each group that are sent to the engine.
    pub(super) search_terms: Vec<Vec<WeightedTerm>>,
    /// Whether some terms that occur in the index were left out of `search_terms` to bound the
    /// work.
    pub(super) is_trimmed: bool,
    main_terms: Vec<(String, f32)>,
    /// The group number and the weight of each term.
    by_term: HashMap<String, (usize, f32)>,
    /// The stems that are long enough to be recognised inside another word.
    substring_stems: Vec<String>,
    /// The number of passages that contain each term of the query.
    counts: HashMap<String, u64>,
    /// The forms that the query's words have in other languages.
    other_forms: Vec<OtherForm>,
}

/// A word of the index that is a form of one of the query's words.
pub(super) struct OtherForm {
    /// The position of the query's word in [`ParsedQuery::groups`].
    group: usize,
    /// The term of the query's word.
    pub(super) query_term: String,
    pub(super) term: String,
    relative_weight: f32,
}

/// The overlap between a name and the query.
#[derive(Default)]
pub(super) struct NameOverlap {
    /// The term groups that occur in the name, each with the weight of its best match.
    pub(super) matches: Vec<(usize, f32)>,
    /// The fraction of the name that those matches cover, from 0 to 1.
    pub(super) coverage: f32,
}

impl NameOverlap {
    pub(super) fn weight(&self) -> f32 {
        self.matches.iter().map(|(_, weight)| weight).sum()
    }

    fn add(&mut self, group: usize, weight: f32) {
        match self.matches.iter_mut().find(|(known, _)| *known == group) {
            Some((_, best)) => *best = best.max(weight),
            None => self.matches.push((group, weight)),
        }
    }
}

impl QueryTerms {
    /// Looks up how common each term of the query is in `corpora`, and computes its weight.
    pub(super) fn weigh<'a>(
        query: &ParsedQuery<'_>,
        corpora: impl Iterator<Item = &'a Corpus>,
    ) -> Result<Self> {
        let corpora = corpora.collect_vec();
        let other_forms = other_forms(&query.groups, &corpora)?;
        let mut all_groups = query.groups.clone();
        for form in &other_forms {
            let spellings = &mut all_groups[form.group].spellings;
            // A form outweighs an abbreviation that happens to have the same letters.
            spellings.retain(|(term, weight)| *term != form.term || *weight > form.relative_weight);
            spellings.push((form.term.clone(), form.relative_weight));
        }
        let spellings = all_groups.iter().flat_map(|group| &group.spellings);
        let terms: Vec<_> = spellings.map(|(term, _)| term.as_str()).unique().collect();
        let mut total = 0;
        let mut counts = HashMap::<String, u64>::new();
        for corpus in corpora {
            let counted = corpus.index.passage_counts(&terms)?;
            total += counted.total;
            for (term, count) in terms.iter().zip(counted.with_term) {
                *counts.entry((*term).to_owned()).or_default() += count;
            }
        }
        let count = |term: &str| counts.get(term).copied().unwrap_or_default();
        let occurs = |group: &TermGroup| group.spellings.iter().any(|(term, _)| count(term) > 0);
        let groups = all_groups.iter().filter(|group| !group.is_compound || occurs(group));
        let mut groups: Vec<_> =
            groups.map(|group| (group, weighted_spellings(group, total, count))).collect();
        // Groups that occur in the index come first, and among them those with the highest weight.
        groups.sort_by(|(a, a_terms), (b, b_terms)| {
            occurs(b).cmp(&occurs(a)).then(b_terms[0].weight.total_cmp(&a_terms[0].weight))
        });
        let mut is_trimmed = groups.get(MAX_GROUPS).is_some_and(|(group, _)| occurs(group));
        groups.truncate(MAX_GROUPS);

        // The query's own spellings come first. They therefore keep a term that is also an
        // alternative spelling of another word, and they are the last to be left out.
        let numbered = groups.iter().enumerate().flat_map(|(group, (_, spellings))| {
            spellings.iter().enumerate().map(move |(rank, spelling)| (rank > 0, group, spelling))
        });
        let in_order = numbered.sorted_by_key(|(is_alternative, _, spelling)| {
            (*is_alternative, count(&spelling.term))
        });
        let mut search_terms = vec![Vec::new(); groups.len()];
        let mut by_term = HashMap::new();
        let mut postings = 0;
        for (is_alternative, group, spelling) in in_order.unique_by(|(.., spelling)| &spelling.term)
        {
            by_term.insert(spelling.term.clone(), (group, spelling.weight));
            let count = count(&spelling.term);
            if postings > 0 && count > 0 && postings + count > MAX_POSTINGS {
                is_trimmed = true;
            } else if count > 0 || !is_alternative {
                postings += count;
                search_terms[group].push(spelling.clone());
            }
        }
        let simple = groups.iter().filter(|(group, _)| !group.is_compound);
        let stems = simple.map(|(_, spellings)| spellings[0].term.clone());
        let substring_stems = stems.filter(|stem| stem.len() >= MIN_SUBSTRING_BYTES).collect();
        let main_terms = groups
            .iter()
            .map(|(_, spellings)| (spellings[0].term.clone(), spellings[0].weight))
            .collect();
        Ok(Self {
            search_terms,
            main_terms,
            is_trimmed,
            by_term,
            substring_stems,
            counts,
            other_forms,
        })
    }

    /// Returns the number of the group that a term belongs to, and the term's weight.
    pub(super) fn get(&self, term: &str) -> Option<(usize, f32)> {
        self.by_term.get(term).copied()
    }

    /// Returns the query's own spelling of each group, with its weight.
    pub(super) fn main_terms(&self) -> &[(String, f32)] {
        &self.main_terms
    }

    pub(super) fn terms(&self) -> impl Iterator<Item = &str> {
        self.by_term.keys().map(String::as_str)
    }

    pub(super) fn other_forms(&self) -> &[OtherForm] {
        &self.other_forms
    }

    /// Returns whether any passage contains `term`, which must be one of the query's terms, or a
    /// form of it in another language.
    pub(super) fn occurs(&self, term: &str) -> bool {
        self.counts.get(term).is_some_and(|count| *count > 0)
            || self.other_forms.iter().any(|form| form.query_term == term)
    }

    /// Measures how the name of a definition, a file or a directory overlaps with the query.
    pub(super) fn overlap(&self, name: &str) -> NameOverlap {
        let mut overlap = NameOverlap::default();
        let mut part_count = 0;
        let mut covered_parts = 0.0;
        for part in split_words(name).flat_map(stem_sequence) {
            part_count += 1;
            if let Some((group, weight)) = self.get(&part) {
                overlap.add(group, weight);
                covered_parts += 1.0;
                continue;
            }
            let is_substring = |stem: &&String| part.contains(stem.as_str());
            let mut matched_bytes = 0;
            for stem in self.substring_stems.iter().filter(is_substring) {
                matched_bytes += stem.len();
                if let Some((group, weight)) = self.get(stem) {
                    overlap.add(group, weight * SUBSTRING_FACTOR);
                }
            }
            covered_parts += (matched_bytes as f32 / part.len().max(1) as f32).min(1.0);
        }
        overlap.coverage = covered_parts / part_count.max(1) as f32;
        if let Some((group, weight)) = self.get(&normalized_name(name)) {
            overlap.add(group, weight);
            overlap.coverage = 1.0;
        }
        overlap
    }

    /// Returns the term that finds definitions of `name` in the `defs` field. Its weight is the
    /// total of all query terms in the name.
    pub(super) fn definition_term(&self, name: &str) -> WeightedTerm {
        WeightedTerm { term: name_term(name), weight: self.overlap(name).weight() }
    }
}

/// Looks up the forms that the words of `groups` have in other languages.
fn other_forms(groups: &[TermGroup], corpora: &[&Corpus]) -> Result<Vec<OtherForm>> {
    let words = groups
        .iter()
        .enumerate()
        .filter_map(|(position, group)| Some((position, WordForms::of(group.word.as_deref()?)?)));
    let words = words.take(MAX_WORDS_WITH_FORMS).collect_vec();
    let found = try_map(words.iter().cartesian_product(corpora), |((group, forms), corpus)| {
        let found = forms_in(corpus, forms)?.into_iter().map(|(word, relation)| OtherForm {
            group: *group,
            query_term: groups[*group].spellings[0].0.clone(),
            term: stem(&word),
            relative_weight: relation.weight(),
        });
        Ok(found.collect_vec())
    })?;
    let found = found.into_iter().flatten().filter(|form| form.term != form.query_term);
    Ok(found.unique_by(|form| (form.group, form.term.clone())).collect())
}

/// Weights each spelling in a group by BM25's inverse document frequency. An alternative spelling
/// never outweighs the query's own, however rare it is.
fn weighted_spellings(
    group: &TermGroup,
    total: u64,
    count: impl Fn(&str) -> u64,
) -> Vec<WeightedTerm> {
    let idf = |term: &str| {
        let count = count(term).max(1) as f32;
        (1.0 + ((total as f32 - count).max(0.0) + 0.5) / (count + 0.5)).ln()
    };
    let max_idf = idf(&group.spellings[0].0);
    let weigh = |(term, relative_weight): &(String, f32)| WeightedTerm {
        term: term.clone(),
        weight: group.factor * relative_weight * idf(term).min(max_idf),
    };
    group.spellings.iter().map(weigh).collect()
}
