//! Weights the words and the names of a report, separately for its title, its prose and its code.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use xerj_format::analysis::{name_term, parts, split_words};
use xerj_format::lookup::scoring::Bm25;
use xerj_format::lookup::{TermMatch, WeightedTerm};

use super::sections::Sections;
use crate::Result;
use crate::scope::FolderScope;
use crate::tools::find::english::is_stop_word;
use crate::tools::find::query::{
    ParsedQuery, TermGroup, is_marked_as_code, normalized_name, stem_sequence,
};
use crate::tools::find::query_terms::QueryTerms;

/// One value each for the title, the prose and the code of a report.
pub(super) type BySection = [f32; 3];

/// How much each section counts when terms and candidates are selected.
const SECTION_SHARES: BySection = [2.0, 0.8, 0.5];
/// The maximum number of distinct terms, and of names, whose rarity is looked up.
const MAX_TERMS: usize = 300;
const MAX_NAMES: usize = 120;
/// The engine's score for the only definition of a name in the title.
const DEFINITION_WEIGHT: f32 = 10.0;

/// The terms and the names of a report.
pub(super) struct ReportTerms {
    /// The terms of the whole report.
    pub(super) all: QueryTerms,
    /// The terms of the title alone.
    pub(super) title: QueryTerms,
    /// The weight of each of the term groups of `all`, in each section.
    pub(super) group_weights: Vec<BySection>,
    /// The names that the report mentions and that the folders define, in lower case.
    names: FxHashMap<String, MentionedName>,
}

/// A name in a report.
struct MentionedName {
    /// The spelling in the report.
    text: String,
    /// The weight of its mentions in each section, which is lower the more files define it.
    weights: BySection,
}

impl ReportTerms {
    pub(super) fn new(
        sections: &Sections,
        title: &ParsedQuery<'_>,
        scopes: &[FolderScope<'_>],
    ) -> Result<Self> {
        let mut strengths = IndexMap::<String, BySection>::new();
        for group in &title.groups {
            strengths.entry(group.spellings[0].0.clone()).or_default()[0] = group.factor;
        }
        for (section, text) in [(1, &sections.prose), (2, &sections.code)] {
            for (term, count) in count_terms(text) {
                strengths.entry(term).or_default()[section] = count.ln_1p();
            }
        }
        let strongest = strengths.iter().sorted_by(|a, b| total(b.1).total_cmp(&total(a.1)));
        let groups = strongest.take(MAX_TERMS).map(|(term, strength)| {
            let in_title = title.groups.iter().find(|group| group.spellings[0].0 == *term);
            let spellings =
                in_title.filter(|group| group.is_compound).map(|group| group.spellings.clone());
            // A term outside ASCII is not stemmed, so it is the word itself.
            let word = in_title.and_then(|group| group.word.clone());
            TermGroup {
                word: word.or_else(|| (!term.is_ascii()).then(|| term.clone())),
                is_compound: spellings.is_some(),
                spellings: spellings.unwrap_or_else(|| vec![(term.clone(), 1.0)]),
                factor: total(strength),
            }
        });
        let whole = ParsedQuery { groups: groups.collect(), ..ParsedQuery::default() };
        let corpora = scopes.iter().map(|scope| scope.corpus);
        let all = QueryTerms::weigh(&whole, corpora.clone())?;
        let group_weights = all.main_terms().iter().map(|(term, weight)| {
            let strength = strengths[term];
            strength.map(|in_section| in_section * weight / total(&strength))
        });
        Ok(Self {
            group_weights: group_weights.collect(),
            all,
            title: QueryTerms::weigh(title, corpora)?,
            names: weigh_names(sections, scopes)?,
        })
    }

    /// Returns the terms with which the engine favours the files that define the report's names.
    pub(super) fn definition_terms(&self) -> Vec<WeightedTerm> {
        let terms = self.names.iter().map(|(term, name)| WeightedTerm {
            term: term.clone(),
            weight: DEFINITION_WEIGHT * total(&name.weights) / SECTION_SHARES[0],
        });
        terms.sorted_by(|a, b| b.weight.total_cmp(&a.weight).then(a.term.cmp(&b.term))).collect()
    }

    /// Returns the weight with which each section mentions a defined name.
    pub(super) fn mentions_of(&self, name: &str) -> BySection {
        let Some(mentioned) = self.names.get(&name_term(name)) else { return [0.0; 3] };
        let factor = if mentioned.text == name { 1.0 } else { 0.5 };
        mentioned.weights.map(|weight| weight * factor)
    }

    /// Returns the BM25 score of a text for each section. `matches` must be sorted by group.
    pub(super) fn bm25(
        &self,
        matches: &[TermMatch],
        bm25: Bm25,
        relative_length: f32,
    ) -> BySection {
        let half_saturation = bm25.half_saturation(relative_length, 1.0);
        let mut scores = [0.0; 3];
        for same_group in matches.chunk_by(|a, b| a.group == b.group) {
            let frequency = same_group.iter().map(|found| found.frequency).sum();
            let weights = self.group_weights[same_group[0].group as usize];
            add_scaled(&mut scores, weights, bm25.factor(frequency, half_saturation));
        }
        scores
    }
}

/// Combines the values of the sections into one.
pub(super) fn total(values: &BySection) -> f32 {
    values.iter().zip(SECTION_SHARES).map(|(value, share)| value * share).sum()
}

fn add_scaled(sums: &mut BySection, values: BySection, factor: f32) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value * factor);
}

/// Counts the stems and the whole identifiers of a text, without stop words and numbers.
fn count_terms(text: &str) -> IndexMap<String, f32> {
    let mut words = IndexMap::new();
    for word in split_words(text)
        .filter(|word| !word.text.starts_with(|first: char| first.is_ascii_digit()))
    {
        words.entry(word.text).or_insert((word, 0.0)).1 += 1.0;
    }
    let mut counts = IndexMap::<String, f32>::new();
    for (word, count) in words.into_values() {
        let is_identifier = parts(word.text).nth(1).is_some();
        if is_identifier {
            *counts.entry(normalized_name(word.text)).or_default() += count;
        } else if is_stop_word(&word.text.to_lowercase()) {
            continue;
        }
        let stems =
            stem_sequence(word).into_iter().filter(|stem| stem.len() > 1 && !is_stop_word(stem));
        for stem in stems {
            *counts.entry(stem).or_default() += if is_identifier { count / 2.0 } else { count };
        }
    }
    counts
}

/// Finds the words of a report that may be names, and weights those that the folders define.
fn weigh_names(
    sections: &Sections,
    scopes: &[FolderScope<'_>],
) -> Result<FxHashMap<String, MentionedName>> {
    let mut mentions = IndexMap::<String, (&str, BySection)>::new();
    for (section, text) in
        [&sections.title, &sections.prose, &sections.code].into_iter().enumerate()
    {
        for word in split_words(text).filter(|word| word.text.len() > 1) {
            let looks_like_name =
                is_marked_as_code(text, &word) || parts(word.text).nth(1).is_some();
            let is_capitalised = word.text.starts_with(char::is_uppercase);
            let certainty = match (looks_like_name, is_capitalised, section) {
                (true, ..) => 1.0,
                _ if is_stop_word(&word.text.to_lowercase()) => continue,
                (_, true, _) | (.., 0) => 0.4,
                _ => continue,
            };
            mentions.entry(name_term(word.text)).or_insert((word.text, [0.0; 3])).1[section] +=
                certainty;
        }
    }
    mentions.values_mut().for_each(|(_, counts)| *counts = counts.map(f32::ln_1p));
    mentions.sort_by(|_, a, _, b| total(&b.1).total_cmp(&total(&a.1)));
    mentions.truncate(MAX_NAMES);

    let texts = mentions.values().map(|(text, _)| *text).collect_vec();
    let mut definers = vec![0; texts.len()];
    for scope in scopes {
        let counts = scope.corpus.index.name_counts(&texts)?;
        definers.iter_mut().zip(counts).for_each(|(sum, counts)| *sum += counts.defined_in);
    }
    let defined = mentions.into_iter().zip(definers).filter(|(_, files)| *files > 0);
    let names = defined.map(|((term, (text, strengths)), files)| {
        let weights = strengths.map(|strength| strength / (files as f32).powf(0.7));
        (term, MentionedName { text: text.to_owned(), weights })
    });
    Ok(names.collect())
}
