//! Indexes a file's words and the stems of its passages in one pass over its text.
//!
//! The terms are those of the `Words` and `Stems` analysers. Running both would split every
//! identifier twice and look each of its parts up twice. Here, the lookup of a part in `body` also
//! yields the id of its stem.

use std::num::NonZeroU32;
use std::ops::Range;

use tantivy::DocId;

use super::postings::FieldPostings;
use super::terms::TermId;
use crate::analysis::{
    END_MARK, MAX_INDEXED_JOINED_BYTES, MAX_JOINED_BYTES, MAX_TERM_BYTES, Stems, Word,
    WordAnalyser, Words, is_word_boundary, parts, split_words, stem,
};

/// The state that is kept between the files of one segment.
pub(super) struct TextIndexer {
    /// For each `body` term that has been a part in a passage, one more than the id of its stem.
    stem_ids: Vec<Option<NonZeroU32>>,
    stems: Stems,
    /// A buffer for one term.
    term: String,
}

/// The two fields that a text is indexed in.
pub(super) struct TextFields<'a> {
    pub(super) body: &'a mut FieldPostings,
    pub(super) passage: &'a mut FieldPostings,
}

impl TextIndexer {
    pub(super) fn new() -> Self {
        Self { stem_ids: Vec::new(), stems: Stems::new(), term: String::new() }
    }

    pub(super) fn memory_bytes(&self) -> usize {
        self.stem_ids.len() * size_of::<u32>()
    }

    /// Indexes `text` as the body of the document `file`, and its `passages` as the documents that
    /// follow that one.
    pub(super) fn add(
        &mut self,
        fields: &mut TextFields<'_>,
        file: DocId,
        text: &str,
        passages: &[Range<usize>],
    ) {
        let lowercase = text.to_ascii_lowercase();
        let body_tokens_before = fields.body.token_count();
        fields.body.start_document(file);
        // A very long line is cut into passages wherever it must be, even inside a word. The body
        // and the passages then have different words, and need a pass each.
        let bounds = || passages.iter().flat_map(|passage| [passage.start, passage.end]);
        let is_aligned = bounds().is_sorted() && bounds().all(|at| is_word_boundary(text, at));
        let mut indexed_up_to = 0;
        for (doc, passage) in (file + 1..).zip(passages) {
            let tokens_before = fields.passage.token_count();
            fields.passage.start_document(doc);
            if is_aligned {
                let gap = indexed_up_to..passage.start;
                self.add_words(fields, &text[gap.clone()], &lowercase[gap], false);
                let bytes = passage.clone();
                self.add_words(fields, &text[bytes.clone()], &lowercase[bytes], true);
                indexed_up_to = passage.end;
            } else {
                for word in split_words(&text[passage.clone()]) {
                    self.add_stems(fields.passage, word);
                }
            }
            fields.passage.record_length(doc, tokens_before);
        }
        self.add_words(fields, &text[indexed_up_to..], &lowercase[indexed_up_to..], false);
        fields.body.record_length(file, body_tokens_before);
    }

    /// Adds the words of `text` to the body, and their stems to the current passage if
    /// `is_in_passage`. `lowercase` is the same text with its ASCII letters in lower case.
    fn add_words(
        &mut self,
        fields: &mut TextFields<'_>,
        text: &str,
        lowercase: &str,
        is_in_passage: bool,
    ) {
        for word in split_words(text) {
            if word.is_ascii && word.text.len() <= MAX_TERM_BYTES {
                let lowercase = &lowercase[word.offset..word.offset + word.text.len()];
                self.add_ascii_word(fields, word.text, lowercase, is_in_passage);
                continue;
            }
            let add = |term: &str, _| fields.body.add(term.as_bytes(), 0);
            Words.visit_terms(word, &mut self.term, add);
            if is_in_passage {
                self.add_stems(fields.passage, word);
            }
        }
    }

    /// Adds a word whose terms are all slices of `lowercase`, or are made of such slices.
    #[inline]
    fn add_ascii_word(
        &mut self,
        fields: &mut TextFields<'_>,
        word: &str,
        lowercase: &str,
        is_in_passage: bool,
    ) {
        let whole_id = fields.body.intern(lowercase.as_bytes());
        fields.body.add_by_id(whole_id);
        let mut part_count = 0;
        for part in parts(word) {
            part_count += 1;
            let mut part_id = whole_id;
            if part.len() < word.len() {
                let start = part.as_ptr().addr() - word.as_ptr().addr();
                part_id = fields.body.intern(&lowercase.as_bytes()[start..start + part.len()]);
                fields.body.add_by_id(part_id);
            }
            if is_in_passage {
                let stem_id = self.stem_id(fields.passage, part_id, part);
                fields.passage.add_by_id(stem_id);
            }
        }
        if part_count < 2 {
            return;
        }
        if !word.as_bytes().contains(&b'_') {
            lowercase.clone_into(&mut self.term);
            self.term.push(END_MARK);
            fields.body.add(self.term.as_bytes(), 0);
        }
        if is_in_passage && word.len() <= MAX_JOINED_BYTES {
            let mut joined = [0; MAX_INDEXED_JOINED_BYTES];
            let mut length = 0;
            let letters = lowercase.bytes().filter(|byte| *byte != b'_');
            for (slot, letter) in joined.iter_mut().zip(letters) {
                *slot = letter;
                length += 1;
            }
            fields.passage.add(&joined[..length], 0);
        }
    }

    fn add_stems(&mut self, field: &mut FieldPostings, word: Word<'_>) {
        let add = |term: &str, _| field.add(term.as_bytes(), 0);
        self.stems.visit_terms(word, &mut self.term, add);
    }

    /// Returns the id in `field` of the stem of `part`, whose id in `body` is `part_id`.
    #[inline]
    fn stem_id(&mut self, field: &mut FieldPostings, part_id: TermId, part: &str) -> TermId {
        if self.stem_ids.len() <= part_id as usize {
            self.stem_ids.resize(part_id as usize + 1, None);
        }
        let intern_stem = || NonZeroU32::MIN.saturating_add(field.intern(stem(part).as_bytes()));
        self.stem_ids[part_id as usize].get_or_insert_with(intern_stem).get() - 1
    }
}
