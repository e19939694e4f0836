//! Scores the files of one segment in document order, in a single pass over the postings.

use std::ops::Range;

use itertools::Itertools;
use tantivy::fieldnorm::FieldNormReader;
use tantivy::postings::{Postings, SegmentPostings};
use tantivy::query::Bm25StatisticsProvider;
use tantivy::schema::{Field, IndexRecordOption};
use tantivy::{DocAddress, DocId, DocSet, Searcher, SegmentReader, TERMINATED};
use xerj_format::FormatError;
use xerj_format::analysis::passage_terms;
use xerj_format::lookup::scoring::{
    AverageLengths, Bm25, FILE, NAME, PassageScoreTable, ScoreSum, TEXT,
};
use xerj_format::lookup::{FileCandidate, PassageQuery, Result, TermMatch, WeightedTerm};
use xerj_format::schema::{DocumentKind, FIELDS};

/// Returns the average length of each scored field, in terms.
pub(super) fn average_lengths(searcher: &Searcher) -> Result<AverageLengths> {
    let mean = |field: Field, kind: DocumentKind| -> Result<f32> {
        let documents = searcher.doc_freq(&kind.term())?.max(1);
        Ok((searcher.total_num_tokens(field)? as f32 / documents as f32).max(1.0))
    };
    Ok(AverageLengths {
        text: mean(FIELDS.passage, DocumentKind::Passage)?,
        name: mean(FIELDS.names, DocumentKind::Passage)?,
        file: mean(FIELDS.body, DocumentKind::File)?,
    })
}

/// Computes BM25's term-frequency factor for one field. The factor is 1 for a single match in a
/// document of average length.
struct FieldScorer {
    lengths: FieldNormReader,
    bm25: Bm25,
    /// For each fieldnorm id, the term frequency at which the factor reaches half of its maximum.
    half_saturation: [f32; 256],
}

impl FieldScorer {
    fn new(segment: &SegmentReader, field: Field, mean: f32, bm25: Bm25) -> Result<Self> {
        let length =
            |fieldnorm_id: usize| FieldNormReader::id_to_fieldnorm(fieldnorm_id as u8) as f32;
        let half_saturation =
            std::array::from_fn(|fieldnorm_id| bm25.half_saturation(length(fieldnorm_id), mean));
        Ok(Self { lengths: segment.get_fieldnorms_reader(field)?, bm25, half_saturation })
    }

    #[inline]
    fn factor(&self, document: DocId, frequency: u32) -> f32 {
        let half_saturation =
            self.half_saturation[usize::from(self.lengths.fieldnorm_id(document))];
        self.bm25.factor(frequency, half_saturation)
    }
}

/// A position in the postings of one term in one field.
struct PostingsCursor {
    /// The current document. It is copied out of the large postings struct, because this value
    /// alone is enough to skip most files.
    document: DocId,
    weight: f32,
    postings: Box<SegmentPostings>,
}

impl PostingsCursor {
    /// Opens a cursor for each of `terms` that occurs in this segment's field.
    fn open(segment: &SegmentReader, field: Field, terms: &[WeightedTerm]) -> Result<Vec<Self>> {
        let inverted = segment.inverted_index(field)?;
        let mut cursors = Vec::new();
        for WeightedTerm { term, weight } in terms {
            // The `defs` field holds whole names, so a prefix there would be a different name.
            let max_variants = if field == FIELDS.defs { 1 } else { usize::MAX };
            for term in passage_terms(field, term).take(max_variants) {
                let postings = inverted.read_postings(&term, IndexRecordOption::WithFreqs);
                if let Some(postings) = postings.map_err(FormatError::from)?.map(Box::new) {
                    cursors.push(Self { document: postings.doc(), weight: *weight, postings });
                }
            }
        }
        Ok(cursors)
    }

    /// Calls `visit` with each document in `range` that contains the term, and with the term's
    /// frequency there.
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

    /// Returns the term's weight if `document` contains the term, and otherwise 0.
    fn weight_in(&mut self, document: DocId) -> f32 {
        if self.document < document {
            self.document = self.postings.seek(document);
        }
        if self.document == document { self.weight } else { 0.0 }
    }
}

/// The cursors for the alternative spellings of one query word, in each of three fields.
struct TermGroupCursors {
    text: Vec<PostingsCursor>,
    name: Vec<PostingsCursor>,
    path: Vec<PostingsCursor>,
}

/// Scores the files of one segment, which must be presented in document order.
pub(super) struct SegmentScorer<'a> {
    query: &'a PassageQuery<'a>,
    groups: Vec<TermGroupCursors>,
    /// The cursors that find the files which define a name in the query.
    definitions: Vec<PostingsCursor>,
    text: FieldScorer,
    name: FieldScorer,
    file: FieldScorer,
    /// The passage scores of the file that was scored last.
    passage_scores: PassageScoreTable,
    /// The score of that file's text as a whole.
    file_score: f32,
    /// The total weight of the query's names that the file defines.
    definition_score: f32,
    /// No passage before this document matches, among those that have not been scored yet.
    next_match: DocId,
    /// The matches in that file, if the query asks for them.
    matches: Vec<TermMatch>,
    average_file_length: f32,
}

impl<'a> SegmentScorer<'a> {
    pub(super) fn new(
        segment: &SegmentReader,
        query: &'a PassageQuery<'a>,
        averages: &AverageLengths,
    ) -> Result<Self> {
        let open = |spellings: &Vec<WeightedTerm>| -> Result<_> {
            Ok(TermGroupCursors {
                text: PostingsCursor::open(segment, FIELDS.passage, spellings)?,
                name: PostingsCursor::open(segment, FIELDS.names, spellings)?,
                path: PostingsCursor::open(segment, FIELDS.path_words, spellings)?,
            })
        };
        Ok(Self {
            query,
            groups: query.term_groups.iter().map(open).try_collect()?,
            definitions: PostingsCursor::open(segment, FIELDS.defs, query.defined)?,
            text: FieldScorer::new(segment, FIELDS.passage, averages.text, TEXT)?,
            name: FieldScorer::new(segment, FIELDS.names, averages.name, NAME)?,
            file: FieldScorer::new(segment, FIELDS.body, averages.file, FILE)?,
            passage_scores: PassageScoreTable::default(),
            file_score: 0.0,
            definition_score: 0.0,
            next_match: 0,
            matches: Vec::new(),
            average_file_length: averages.file,
        })
    }

    /// Returns a document before which no file needs to be scored.
    pub(super) fn next_match(&self) -> DocId {
        self.next_match
    }

    /// Scores the file that consists of `documents`: its own document, followed by its passages.
    /// Returns the score and the best term coverage of any passage, or `None` if no passage
    /// matches.
    pub(super) fn score(&mut self, documents: Range<DocId>) -> Option<(f32, f32)> {
        let file = documents.start;
        self.passage_scores.clear();
        self.matches.clear();
        let mut file_tally = ScoreSum::default();
        for (group, cursors) in self.groups.iter_mut().enumerate() {
            for cursor in cursors.text.iter_mut().filter(|cursor| cursor.document < documents.end) {
                let weight = cursor.weight;
                let mut file_frequency = 0;
                cursor.visit(&documents, |passage, frequency| {
                    file_frequency += frequency;
                    if self.query.lists_matches {
                        self.matches.push(TermMatch {
                            position: passage - file - 1,
                            group: group as u32,
                            frequency,
                        });
                    }
                    let score = weight * self.text.factor(passage, frequency);
                    let scores = self.passage_scores.scores_mut(passage - file);
                    scores.text.add(group, score);
                    scores.term_coverage.add(group, weight);
                });
                file_tally.add(group, weight * self.file.factor(file, file_frequency));
            }
            for cursor in &mut cursors.name {
                let weight = cursor.weight * self.query.name_share;
                cursor.visit(&documents, |passage, frequency| {
                    let score = weight * self.name.factor(passage, frequency);
                    self.passage_scores.scores_mut(passage - file).name.add(group, score);
                });
            }
        }
        let cursors = self.groups.iter().flat_map(|group| group.text.iter().chain(&group.name));
        self.next_match = cursors.map(|cursor| cursor.document).min().unwrap_or(TERMINATED);
        let (best_passage_score, term_coverage) = self.passage_scores.max_score_and_coverage()?;
        let weight_in_path = |cursors: &mut TermGroupCursors| {
            cursors.path.iter_mut().map(|cursor| cursor.weight_in(file)).fold(0.0, f32::max)
        };
        let path_weight: f32 = self.groups.iter_mut().map(weight_in_path).sum();
        self.file_score = file_tally.sum * self.query.file_share;
        self.definition_score =
            self.definitions.iter_mut().map(|cursor| cursor.weight_in(file)).sum();
        let path_score = path_weight * self.query.path_share;
        Some((
            best_passage_score + self.file_score + self.definition_score + path_score,
            term_coverage,
        ))
    }

    /// Returns the number of matching passages in the file that was scored last.
    pub(super) fn matched(&self) -> usize {
        self.passage_scores.matched()
    }

    /// Returns the file that was scored last as a candidate, with an empty path.
    pub(super) fn candidate(&self, address: DocAddress) -> FileCandidate {
        let passages = self.passage_scores.best(self.query.passages_per_file);
        let length = self.file.lengths.fieldnorm(address.doc_id);
        FileCandidate {
            key: address.into(),
            relative_length: length as f32 / self.average_file_length,
            matches: self.matches.clone(),
            path: String::new(),
            file_score: self.file_score,
            defined: self.definition_score,
            semantic_score: 0.0,
            passages,
        }
    }
}
