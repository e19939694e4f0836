//! Weighs what a question is about by how rare each topic is in the indices that are asked.

use std::collections::HashMap;

use itertools::Itertools;
use xerj_format::analysis::{name_term, split_words};
use xerj_format::lookup::Weighted;

use super::question::{Question, Topic, joined, sequence_of};
use crate::{Corpus, Result};

/// A pasted trace has hundreds of words, and its rarest ones tell where it is from.
const MAX_TOPICS: usize = 64;

/// The postings that one question may read, which bounds its time on an index of any size.
const MAX_POSTINGS: u64 = 1_200_000;

/// A word within a run-together name, as `dispatch` is in `urldispatcher`.
const WITHIN_A_WORD: f32 = 0.7;
const MIN_INNER_BYTES: usize = 4;

/// The topics of a question, numbered from the weightiest.
pub(super) struct Topics {
    /// What the engine is asked for.
    pub(super) sought: Vec<Vec<Weighted>>,
    /// Some terms that occur are not among those.
    pub(super) is_trimmed: bool,
    /// For each term: its topic, and its weight.
    by_term: HashMap<String, (usize, f32)>,
    /// The stems that are long enough to be recognised within another word.
    inner: Vec<String>,
    /// For each term that was looked up: how many passages hold it.
    counts: HashMap<String, u64>,
}

/// How a name answers to a question.
#[derive(Default)]
pub(super) struct Cover {
    /// The topics that it has, with the weight of each match.
    pub(super) matches: Vec<(usize, f32)>,
    /// The share of the name that they account for.
    pub(super) share: f32,
}

impl Cover {
    pub(super) fn weight(&self) -> f32 {
        self.matches.iter().map(|(_, weight)| weight).sum()
    }

    fn add(&mut self, topic: usize, weight: f32) {
        match self.matches.iter_mut().find(|(known, _)| *known == topic) {
            Some((_, best)) => *best = best.max(weight),
            None => self.matches.push((topic, weight)),
        }
    }
}

impl Topics {
    pub(super) fn weigh<'a>(
        question: &Question<'_>,
        corpora: impl Iterator<Item = &'a Corpus>,
    ) -> Result<Self> {
        let spellings = question.topics.iter().flat_map(|topic| &topic.spellings);
        let terms: Vec<_> = spellings.map(|(term, _)| term.as_str()).unique().collect();
        let (mut total, mut counts) = (0, HashMap::<String, u64>::new());
        for corpus in corpora {
            let counted = corpus.index.passage_counts(&terms)?;
            total += counted.total;
            for (term, count) in terms.iter().zip(counted.with_term) {
                *counts.entry((*term).to_owned()).or_default() += count;
            }
        }
        let count = |term: &str| counts.get(term).copied().unwrap_or_default();
        let occurs = |topic: &Topic| topic.spellings.iter().any(|(term, _)| count(term) > 0);
        let topics = question.topics.iter().filter(|topic| !topic.is_compound || occurs(topic));
        let mut topics: Vec<_> =
            topics.map(|topic| (topic, weighed(topic, total, count))).collect();
        topics.sort_by(|a, b| {
            occurs(b.0).cmp(&occurs(a.0)).then(b.1[0].weight.total_cmp(&a.1[0].weight))
        });
        let mut is_trimmed = topics.get(MAX_TOPICS).is_some_and(|(topic, _)| occurs(topic));
        topics.truncate(MAX_TOPICS);

        // The words as written come first, so that they keep a term that is also another word's
        // respelling, and are the last to be left out.
        let numbered = topics.iter().enumerate().flat_map(|(topic, (_, spellings))| {
            spellings.iter().enumerate().map(move |(rank, spelling)| (rank > 0, topic, spelling))
        });
        let in_order = numbered.sorted_by_key(|(is_other, _, s)| (*is_other, count(&s.term)));
        let (mut sought, mut by_term) = (vec![Vec::new(); topics.len()], HashMap::new());
        let mut postings = 0;
        for (is_other, topic, spelling) in in_order.unique_by(|(.., spelling)| &spelling.term) {
            by_term.insert(spelling.term.clone(), (topic, spelling.weight));
            let count = count(&spelling.term);
            if postings > 0 && count > 0 && postings + count > MAX_POSTINGS {
                is_trimmed = true;
            } else if count > 0 || !is_other {
                postings += count;
                sought[topic].push(spelling.clone());
            }
        }
        let simple = topics.iter().filter(|(topic, _)| !topic.is_compound);
        let stems = simple.map(|(_, spellings)| spellings[0].term.clone());
        let inner = stems.filter(|stem| stem.len() >= MIN_INNER_BYTES).collect();
        Ok(Self { sought, is_trimmed, by_term, inner, counts })
    }

    /// The topic that a term spells, and the weight of that spelling.
    pub(super) fn get(&self, term: &str) -> Option<(usize, f32)> {
        self.by_term.get(term).copied()
    }

    pub(super) fn terms(&self) -> impl Iterator<Item = &str> {
        self.by_term.keys().map(String::as_str)
    }

    /// Whether any passage holds a term of the question.
    pub(super) fn occurs(&self, term: &str) -> bool {
        self.counts.get(term).is_some_and(|count| *count > 0)
    }

    /// How the name of a definition, a file or a folder answers to the question.
    pub(super) fn cover(&self, name: &str) -> Cover {
        let (mut cover, mut pieces, mut covered) = (Cover::default(), 0, 0.0);
        for piece in split_words(name).flat_map(sequence_of) {
            pieces += 1;
            if let Some((topic, weight)) = self.get(&piece) {
                cover.add(topic, weight);
                covered += 1.0;
                continue;
            }
            let is_inside = |stem: &&String| piece.contains(stem.as_str());
            let mut inside = 0;
            for stem in self.inner.iter().filter(is_inside) {
                inside += stem.len();
                if let Some((topic, weight)) = self.get(stem) {
                    cover.add(topic, weight * WITHIN_A_WORD);
                }
            }
            covered += (inside as f32 / piece.len().max(1) as f32).min(1.0);
        }
        cover.share = covered / pieces.max(1) as f32;
        if let Some((topic, weight)) = self.get(&joined(name)) {
            cover.add(topic, weight);
            cover.share = 1.0;
        }
        cover
    }

    /// The terms of the `defs` field for a name, with the weight of all that is in the name.
    pub(super) fn as_defined(&self, name: &str) -> Weighted {
        Weighted { term: name_term(name), weight: self.cover(name).weight() }
    }
}

/// A respelling is never worth more than the word, however rare it is.
fn weighed(topic: &Topic, total: u64, count: impl Fn(&str) -> u64) -> Vec<Weighted> {
    let rarity = |term: &str| {
        let count = count(term).max(1) as f32;
        (1.0 + ((total as f32 - count).max(0.0) + 0.5) / (count + 0.5)).ln()
    };
    let most = rarity(&topic.spellings[0].0);
    let weigh = |(term, share): &(String, f32)| Weighted {
        term: term.clone(),
        weight: topic.share * share * rarity(term).min(most),
    };
    topic.spellings.iter().map(weigh).collect()
}
