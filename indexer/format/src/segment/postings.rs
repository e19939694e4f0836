//! The in-memory inverted index of one field of a segment that is being built.
//!
//! A *posting* says that a document contains a term. Postings are appended to one log in document
//! order, and are only grouped by term when the segment is written. Appending each to a list of its
//! own term would miss the processor's cache every time.

use std::io;

use tantivy::DocId;
use tantivy::fieldnorm::FieldNormReader;
use tantivy::postings::FieldSerializer;
use tantivy::schema::IndexRecordOption;
use tantivy::tokenizer::MAX_TOKEN_LEN;

use super::terms::{TermId, TermTable};

/// The terms of one field and their postings. Documents must be added in ascending order.
pub(super) struct FieldPostings {
    record_option: IndexRecordOption,
    terms: TermTable,
    /// The term of each entry of the log.
    log: Vec<TermId>,
    /// The number of occurrences that each entry stands for, in a field without positions. A term
    /// that occurs more often in a document than this can count has several entries.
    frequencies: Vec<u8>,
    /// The position of each entry, in a field with positions. Each occurrence is then an entry.
    positions: Vec<u32>,
    /// Each document that has entries, with the index of its first one.
    documents: Vec<(DocId, u32)>,
    /// For each term, one more than the index of its latest entry, or 0 if it has none.
    latest_entries: Vec<u32>,
    /// The index of the first entry of the last document.
    document_start: u32,
    token_count: u64,
    /// The fieldnorm id of each document, which encodes its number of tokens.
    lengths: Vec<u8>,
}

impl FieldPostings {
    pub(super) fn new(record_option: IndexRecordOption) -> Self {
        Self {
            record_option,
            terms: TermTable::new(),
            log: Vec::new(),
            frequencies: Vec::new(),
            positions: Vec::new(),
            documents: Vec::new(),
            latest_entries: Vec::new(),
            document_start: 0,
            token_count: 0,
            lengths: Vec::new(),
        }
    }

    /// Makes `doc` the document that occurrences are added to.
    pub(super) fn start_document(&mut self, doc: DocId) {
        if self.documents.last().is_none_or(|(last, _)| *last != doc) {
            self.document_start = self.log.len() as u32;
            self.documents.push((doc, self.document_start));
        }
    }

    /// Returns the id of `term`, and assigns one if the term is new.
    #[inline(always)]
    pub(super) fn intern(&mut self, term: &[u8]) -> TermId {
        let id = self.terms.intern(term);
        if id as usize == self.latest_entries.len() {
            self.latest_entries.push(0);
        }
        id
    }

    /// Records one occurrence of a term. A term that is too long for tantivy is left out.
    #[inline]
    pub(super) fn add(&mut self, term: &[u8], position: u32) {
        if term.len() > MAX_TOKEN_LEN {
            return;
        }
        let id = self.intern(term);
        if self.record_option.has_positions() {
            self.token_count += 1;
            self.log.push(id);
            self.positions.push(position);
        } else {
            self.add_by_id(id);
        }
    }

    /// Records one occurrence of a term in a field without positions.
    #[inline(always)]
    pub(super) fn add_by_id(&mut self, id: TermId) {
        self.token_count += 1;
        let latest = &mut self.latest_entries[id as usize];
        if *latest > self.document_start
            && let Some(frequency) = self.frequencies[*latest as usize - 1].checked_add(1)
        {
            self.frequencies[*latest as usize - 1] = frequency;
            return;
        }
        self.log.push(id);
        self.frequencies.push(1);
        *latest = self.log.len() as u32;
    }

    /// Works like [`Self::add_by_id`] for a term that occurs only once in the current document.
    #[inline]
    pub(super) fn add_distinct(&mut self, id: TermId) {
        self.token_count += 1;
        self.log.push(id);
        self.frequencies.push(1);
    }

    /// Returns the number of occurrences that have been recorded for all documents.
    pub(super) fn token_count(&self) -> u64 {
        self.token_count
    }

    /// Sets the length of `doc` to the number of occurrences since [`Self::token_count`] returned
    /// `tokens_before`.
    pub(super) fn record_length(&mut self, doc: DocId, tokens_before: u64) {
        let tokens = (self.token_count - tokens_before) as u32;
        self.lengths.resize(doc as usize, 0);
        self.lengths.push(FieldNormReader::fieldnorm_to_id(tokens));
    }

    /// Takes the fieldnorm ids of the documents up to the last one that has a length.
    pub(super) fn take_lengths(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.lengths)
    }

    /// Returns the documents that contain `term`. It reads the whole log if there are any.
    pub(super) fn documents_with(&self, term: &[u8]) -> Vec<DocId> {
        let Some(id) = self.terms.get(term) else { return Vec::new() };
        self.entries().filter(|(_, entry)| self.log[*entry] == id).map(|(doc, _)| doc).collect()
    }

    /// Returns whether `doc` is the last document and contains `term`, in a field without
    /// positions.
    pub(super) fn last_document_has(&self, doc: DocId, term: &[u8]) -> bool {
        let is_recent = |id: TermId| self.latest_entries[id as usize] > self.document_start;
        self.documents.last().is_some_and(|(last, _)| *last == doc)
            && self.terms.get(term).is_some_and(is_recent)
    }

    pub(super) fn memory_bytes(&self) -> usize {
        self.terms.memory_bytes()
            + size_of::<u32>() * (self.log.len() + self.positions.len() + self.latest_entries.len())
            + size_of_val(&self.documents[..])
            + self.frequencies.len()
            + self.lengths.len()
    }

    /// Writes the terms in sorted order, each with its postings.
    pub(super) fn serialize(mut self, serializer: &mut FieldSerializer<'_>) -> io::Result<()> {
        let sorted_ids = self.terms.sort();
        let (postings, ends) = self.group_by_term(&sorted_ids);
        let Self { terms, record_option, .. } = self;
        let mut deltas = Vec::new();
        let mut start = 0;
        for id in sorted_ids {
            let end = ends[id as usize] as usize;
            let by_document = postings[start..end].chunk_by(|(doc, _), (next, _)| doc == next);
            start = end;
            let doc_count = by_document.clone().count() as u32;
            serializer.new_term(terms.text(id), doc_count, record_option.has_freq())?;
            for entries in by_document {
                let (doc, _) = entries[0];
                let values = entries.iter().map(|(_, value)| *value);
                if !record_option.has_positions() {
                    serializer.write_doc(doc, values.sum(), &[]);
                    continue;
                }
                let mut previous = 0;
                deltas.clear();
                deltas
                    .extend(values.map(|at| at.wrapping_sub(std::mem::replace(&mut previous, at))));
                serializer.write_doc(doc, deltas.len() as u32, &deltas);
            }
            serializer.close_term()?;
        }
        Ok(())
    }

    /// Sorts the log by term with a counting sort. Returns each entry's document with its frequency
    /// or position, and for each term id the index at which its entries end.
    fn group_by_term(&mut self, sorted_ids: &[TermId]) -> (Vec<(DocId, u32)>, Vec<u32>) {
        let mut cursors = std::mem::take(&mut self.latest_entries);
        cursors.fill(0);
        self.log.iter().for_each(|id| cursors[*id as usize] += 1);
        let mut total = 0;
        for id in sorted_ids {
            total += std::mem::replace(&mut cursors[*id as usize], total);
        }
        let mut postings = vec![(0, 0); self.log.len()];
        self.entries().for_each(|(doc, entry)| {
            let position = self.positions.get(entry).copied();
            let cursor = &mut cursors[self.log[entry] as usize];
            postings[*cursor as usize] =
                (doc, position.unwrap_or_else(|| self.frequencies[entry].into()));
            *cursor += 1;
        });
        self.log = Vec::new();
        (postings, cursors)
    }

    /// Returns the document and the index of each entry of the log.
    fn entries(&self) -> impl Iterator<Item = (DocId, usize)> {
        let starts = self.documents.iter().map(|(_, start)| *start as usize);
        let ends = starts.skip(1).chain([self.log.len()]);
        let ranges = self.documents.iter().zip(ends);
        ranges.flat_map(|((doc, start), end)| (*start as usize..end).map(|entry| (*doc, entry)))
    }
}
