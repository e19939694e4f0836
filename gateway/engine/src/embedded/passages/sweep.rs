//! Scores the files of one segment, in order.

use std::ops::Range;

use itertools::Itertools;
use tantivy::fieldnorm::FieldNormReader;
use tantivy::postings::{Postings, SegmentPostings};
use tantivy::query::Bm25StatisticsProvider;
use tantivy::schema::{Field, IndexRecordOption};
use tantivy::{DocId, DocSet, Searcher, SegmentReader};
use xerj_format::FormatError;
use xerj_format::analysis::passage_terms;
use xerj_format::schema::{FIELDS, Kind};

use crate::{FileCandidate, FileKey, PassageCandidate, PassageQuery, Result, Weighted};

/// BM25's `k1`, which says how soon repeats stop counting, and `b`, how much length counts against.
const TEXT_K1: f32 = 1.2;
const TEXT_B: f32 = 0.75;
const NAME_K1: f32 = 1.2;
const NAME_B: f32 = 0.3;
/// A file that is about something says so many times.
const FILE_K1: f32 = 3.0;
const FILE_B: f32 = 0.75;

/// The mean length of each field, in terms.
pub(super) struct Averages {
    text: f32,
    name: f32,
    file: f32,
}

impl Averages {
    pub(super) fn of(searcher: &Searcher) -> Result<Self> {
        let mean = |field: Field, kind: Kind| -> Result<f32> {
            let documents = searcher.doc_freq(&kind.term())?.max(1);
            Ok((searcher.total_num_tokens(field)? as f32 / documents as f32).max(1.0))
        };
        Ok(Self {
            text: mean(FIELDS.passage, Kind::Passage)?,
            name: mean(FIELDS.names, Kind::Passage)?,
            file: mean(FIELDS.body, Kind::File)?,
        })
    }
}

/// BM25's factor for a frequency in one field: 1 for one match at the mean length.
struct Saturation {
    lengths: FieldNormReader,
    k1: f32,
    /// The frequency that gives half of the most, by the code of a length.
    halfway: [f32; 256],
}

impl Saturation {
    fn new(segment: &SegmentReader, field: Field, mean: f32, k1: f32, b: f32) -> Result<Self> {
        let length = |code: usize| FieldNormReader::id_to_fieldnorm(code as u8) as f32;
        let halfway = std::array::from_fn(|code| k1 * (1.0 - b + b * length(code) / mean));
        Ok(Self { lengths: segment.get_fieldnorms_reader(field)?, k1, halfway })
    }

    #[inline]
    fn of(&self, document: DocId, frequency: u32) -> f32 {
        let halfway = self.halfway[usize::from(self.lengths.fieldnorm_id(document))];
        (self.k1 + 1.0) * frequency as f32 / (frequency as f32 + halfway)
    }
}

/// A place in the postings of one term in one field.
struct Cursor {
    /// Kept apart from the postings, which are large, since most files are passed over by it.
    document: DocId,
    weight: f32,
    postings: Box<SegmentPostings>,
}

impl Cursor {
    fn open(segment: &SegmentReader, field: Field, terms: &[Weighted]) -> Result<Vec<Self>> {
        let inverted = segment.inverted_index(field)?;
        let mut cursors = Vec::new();
        for Weighted { term, weight } in terms {
            // `defs` holds names whole, and the start of one is another name.
            let spellings = if field == FIELDS.defs { 1 } else { usize::MAX };
            for term in passage_terms(field, term).take(spellings) {
                let postings = inverted.read_postings(&term, IndexRecordOption::WithFreqs);
                if let Some(postings) = postings.map_err(FormatError::from)?.map(Box::new) {
                    cursors.push(Self { document: postings.doc(), weight: *weight, postings });
                }
            }
        }
        Ok(cursors)
    }

    /// Visits the documents within `range`, with the term's frequency in each.
    #[inline]
    fn visit(&mut self, range: &Range<DocId>, mut visit: impl FnMut(DocId, u32)) {
        if self.document < range.start {
            self.document = self.postings.seek(range.start);
        }
        while self.document < range.end {
            visit(self.document, self.postings.term_freq());
            self.document = self.postings.advance();
        }
    }

    /// Its weight if `document` has the term, and otherwise nothing.
    fn weight_in(&mut self, document: DocId) -> f32 {
        if self.document < document {
            self.document = self.postings.seek(document);
        }
        if self.document == document { self.weight } else { 0.0 }
    }
}

struct TopicCursors {
    text: Vec<Cursor>,
    name: Vec<Cursor>,
    path: Vec<Cursor>,
}

/// The sum over topics of the best of each one's spellings, for topics that come one by one.
#[derive(Clone, Copy, Default)]
struct Tally {
    sum: f32,
    topic: usize,
    best: f32,
}

impl Tally {
    #[inline]
    fn add(&mut self, topic: usize, score: f32) {
        let before = if self.topic == topic { self.best } else { 0.0 };
        let best = before.max(score);
        *self = Self { sum: self.sum + (best - before), topic, best };
    }
}

#[derive(Clone, Copy, Default)]
struct Tallies {
    is_matched: bool,
    text: Tally,
    name: Tally,
    fullness: Tally,
}

/// The passages of one file, by how far each stands behind the file's document.
#[derive(Default)]
struct Sheet {
    tallies: Vec<Tallies>,
    matched: Vec<u32>,
}

impl Sheet {
    #[inline]
    fn at(&mut self, ordinal: u32) -> &mut Tallies {
        if self.tallies.len() <= ordinal as usize {
            self.tallies.resize(ordinal as usize + 1, Tallies::default());
        }
        let tallies = &mut self.tallies[ordinal as usize];
        if !std::mem::replace(&mut tallies.is_matched, true) {
            self.matched.push(ordinal);
        }
        tallies
    }

    fn clear(&mut self) {
        for ordinal in self.matched.drain(..) {
            self.tallies[ordinal as usize] = Tallies::default();
        }
    }
}

pub(super) struct Sweep<'a> {
    query: &'a PassageQuery<'a>,
    topics: Vec<TopicCursors>,
    definitions: Vec<Cursor>,
    text: Saturation,
    name: Saturation,
    file: Saturation,
    /// This and the rest are of the file that was scored last.
    sheet: Sheet,
    whole: f32,
    defined: f32,
}

impl<'a> Sweep<'a> {
    pub(super) fn new(
        segment: &SegmentReader,
        query: &'a PassageQuery<'a>,
        averages: &Averages,
    ) -> Result<Self> {
        let open = |spellings: &Vec<Weighted>| -> Result<_> {
            Ok(TopicCursors {
                text: Cursor::open(segment, FIELDS.passage, spellings)?,
                name: Cursor::open(segment, FIELDS.names, spellings)?,
                path: Cursor::open(segment, FIELDS.path_words, spellings)?,
            })
        };
        Ok(Self {
            query,
            topics: query.topics.iter().map(open).try_collect()?,
            definitions: Cursor::open(segment, FIELDS.defs, query.defined)?,
            text: Saturation::new(segment, FIELDS.passage, averages.text, TEXT_K1, TEXT_B)?,
            name: Saturation::new(segment, FIELDS.names, averages.name, NAME_K1, NAME_B)?,
            file: Saturation::new(segment, FIELDS.body, averages.file, FILE_K1, FILE_B)?,
            sheet: Sheet::default(),
            whole: 0.0,
            defined: 0.0,
        })
    }

    /// The score and the fullness of the file with these documents, unless no passage matches.
    pub(super) fn score(&mut self, documents: Range<DocId>) -> Option<(f32, f32)> {
        let file = documents.start;
        self.sheet.clear();
        let mut whole = Tally::default();
        for (topic, cursors) in self.topics.iter_mut().enumerate() {
            for cursor in cursors.text.iter_mut().filter(|cursor| cursor.document < documents.end) {
                let (weight, mut in_file) = (cursor.weight, 0);
                cursor.visit(&documents, |passage, frequency| {
                    in_file += frequency;
                    let score = weight * self.text.of(passage, frequency);
                    let tallies = self.sheet.at(passage - file);
                    tallies.text.add(topic, score);
                    tallies.fullness.add(topic, weight);
                });
                whole.add(topic, weight * self.file.of(file, in_file));
            }
            for cursor in &mut cursors.name {
                let weight = cursor.weight * self.query.name_share;
                cursor.visit(&documents, |passage, frequency| {
                    let score = weight * self.name.of(passage, frequency);
                    self.sheet.at(passage - file).name.add(topic, score);
                });
            }
        }
        let each = self.passages().map(|passage| (passage.score(), passage.fullness));
        let (best, fullness) = each.reduce(|a, b| (a.0.max(b.0), a.1.max(b.1)))?;
        let in_path = |topic: &mut TopicCursors| {
            topic.path.iter_mut().map(|cursor| cursor.weight_in(file)).fold(0.0, f32::max)
        };
        let path: f32 = self.topics.iter_mut().map(in_path).sum();
        self.whole = whole.sum * self.query.file_share;
        self.defined = self.definitions.iter_mut().map(|cursor| cursor.weight_in(file)).sum();
        Some((best + self.whole + self.defined + path * self.query.path_share, fullness))
    }

    /// How many passages of the last file match.
    pub(super) fn matched(&self) -> usize {
        self.sheet.matched.len()
    }

    /// The last file, without its path.
    pub(super) fn candidate(&self, key: FileKey) -> FileCandidate {
        let mut passages: Vec<_> = self.passages().collect();
        passages.sort_unstable_by(|a, b| {
            b.score().total_cmp(&a.score()).then(a.position.cmp(&b.position))
        });
        let rest = passages.split_off(self.query.passages_per_file.min(passages.len()));
        let fullest_kept = passages.iter().map(|passage| passage.fullness).fold(0.0, f32::max);
        let fuller = rest.into_iter().filter(|passage| passage.fullness > fullest_kept);
        passages.extend(fuller.max_by(|a, b| a.fullness.total_cmp(&b.fullness)));
        let (whole, defined) = (self.whole, self.defined);
        FileCandidate { key, path: String::new(), whole, defined, meaning: 0.0, passages }
    }

    fn passages(&self) -> impl Iterator<Item = PassageCandidate> {
        self.sheet.matched.iter().map(|&ordinal| {
            let Tallies { text, name, fullness, .. } = self.sheet.tallies[ordinal as usize];
            PassageCandidate {
                meaning: 0.0,
                position: ordinal - 1,
                text: text.sum,
                name: name.sum,
                fullness: fullness.sum,
            }
        })
    }
}
