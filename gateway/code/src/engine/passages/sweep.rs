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
use xerj_format::lookup::scoring::{Averages, Bm25, FILE, NAME, Sheet, TEXT, Tally};
use xerj_format::lookup::{FileCandidate, FileKey, PassageQuery, Result, Weighted};
use xerj_format::schema::{FIELDS, Kind};

pub(super) fn averages(searcher: &Searcher) -> Result<Averages> {
    let mean = |field: Field, kind: Kind| -> Result<f32> {
        let documents = searcher.doc_freq(&kind.term())?.max(1);
        Ok((searcher.total_num_tokens(field)? as f32 / documents as f32).max(1.0))
    };
    Ok(Averages {
        text: mean(FIELDS.passage, Kind::Passage)?,
        name: mean(FIELDS.names, Kind::Passage)?,
        file: mean(FIELDS.body, Kind::File)?,
    })
}

/// BM25's factor for a frequency in one field: 1 for one match at the mean length.
struct Saturation {
    lengths: FieldNormReader,
    bm25: Bm25,
    /// The frequency that gives half of the most, by the code of a length.
    halfway: [f32; 256],
}

impl Saturation {
    fn new(segment: &SegmentReader, field: Field, mean: f32, bm25: Bm25) -> Result<Self> {
        let length = |code: usize| FieldNormReader::id_to_fieldnorm(code as u8) as f32;
        let halfway = std::array::from_fn(|code| bm25.halfway(length(code), mean));
        Ok(Self { lengths: segment.get_fieldnorms_reader(field)?, bm25, halfway })
    }

    #[inline]
    fn of(&self, document: DocId, frequency: u32) -> f32 {
        let halfway = self.halfway[usize::from(self.lengths.fieldnorm_id(document))];
        self.bm25.factor(frequency, halfway)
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
            text: Saturation::new(segment, FIELDS.passage, averages.text, TEXT)?,
            name: Saturation::new(segment, FIELDS.names, averages.name, NAME)?,
            file: Saturation::new(segment, FIELDS.body, averages.file, FILE)?,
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
        let (best, fullness) = self.sheet.best_and_fullest()?;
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
        self.sheet.matched()
    }

    /// The last file, without its path.
    pub(super) fn candidate(&self, key: FileKey) -> FileCandidate {
        let passages = self.sheet.best(self.query.passages_per_file);
        let (whole, defined) = (self.whole, self.defined);
        FileCandidate { key, path: String::new(), whole, defined, meaning: 0.0, passages }
    }
}
