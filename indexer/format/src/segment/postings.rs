//! The in-memory inverted index of one field of a segment that is being built.

use std::hash::{BuildHasher, Hasher, RandomState};
use std::io;

use hashbrown::HashTable;
use rustc_hash::FxHasher;
use tantivy::DocId;
use tantivy::fieldnorm::FieldNormReader;
use tantivy::postings::FieldSerializer;
use tantivy::schema::IndexRecordOption;
use tantivy::tokenizer::MAX_TOKEN_LEN;
use tantivy_common::read_u32_vint;
use tantivy_stacker::{ExpUnrolledLinkedList, MemoryArena};

/// The number of a term within its field, in the order in which terms were first seen.
pub(super) type TermId = u32;

/// The value of [`TermEntry::list`] for a term that has no list yet.
const NO_LIST: u32 = u32::MAX;

/// The terms of one field, each with the documents that contain it.
///
/// A *posting* is a document and a value. The value is a position if the field has positions, and
/// otherwise the term's frequency in the document. Documents must be added in ascending order.
pub(super) struct FieldPostings {
    record_option: IndexRecordOption,
    /// The seed of the hash function. It is random, so that no file can be made to collide.
    seed: usize,
    /// The id and the hash of each term.
    table: HashTable<(TermId, u32)>,
    terms: Vec<TermEntry>,
    /// The bytes of all terms, one after another.
    term_bytes: Vec<u8>,
    lists: Vec<PostingList>,
    arena: MemoryArena,
    token_count: u64,
    /// The fieldnorm id of each document, which encodes its number of tokens.
    lengths: Vec<u8>,
}

/// A term with its latest posting. Most terms of source code have no other, and so need no list.
struct TermEntry {
    start: u32,
    length: u32,
    doc: DocId,
    /// The value of the latest posting. It is `None` until the term has occurred.
    value: Option<u32>,
    /// The index of the list of earlier postings, or [`NO_LIST`].
    list: u32,
}

/// The earlier postings of a term, as variable-length integers with delta-encoded documents.
#[derive(Default)]
struct PostingList {
    last_doc: DocId,
    bytes: ExpUnrolledLinkedList,
}

impl FieldPostings {
    pub(super) fn new(record_option: IndexRecordOption) -> Self {
        Self {
            record_option,
            seed: RandomState::new().hash_one(0) as usize,
            table: HashTable::new(),
            terms: Vec::new(),
            term_bytes: Vec::new(),
            lists: Vec::new(),
            arena: MemoryArena::default(),
            token_count: 0,
            lengths: Vec::new(),
        }
    }

    /// Returns the id of `term`, and assigns one if the term is new.
    #[inline]
    pub(super) fn intern(&mut self, term: &[u8]) -> TermId {
        let hash = self.hash(term);
        self.find(term, hash).unwrap_or_else(|| self.insert(term, hash))
    }

    /// Records one occurrence of a term. A term that is too long for tantivy is left out.
    #[inline]
    pub(super) fn add(&mut self, term: &[u8], doc: DocId, position: u32) {
        if term.len() <= MAX_TOKEN_LEN {
            let id = self.intern(term);
            self.add_by_id(id, doc, position);
        }
    }

    /// Records one occurrence of a term that [`Self::intern`] has returned.
    #[inline]
    pub(super) fn add_by_id(&mut self, id: TermId, doc: DocId, position: u32) {
        self.token_count += 1;
        let has_positions = self.record_option.has_positions();
        let entry = &mut self.terms[id as usize];
        match &mut entry.value {
            Some(frequency) if entry.doc == doc && !has_positions => *frequency += 1,
            _ => self.start_posting(id, doc, if has_positions { position } else { 1 }),
        }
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

    /// Takes the fieldnorm ids of all `doc_count` documents.
    pub(super) fn take_lengths(&mut self, doc_count: DocId) -> Vec<u8> {
        self.lengths.resize(doc_count as usize, 0);
        std::mem::take(&mut self.lengths)
    }

    /// Returns the documents that contain `term`.
    pub(super) fn documents_with(&self, term: &[u8]) -> Vec<DocId> {
        let mut postings = Vec::new();
        if let Some(id) = self.find(term, self.hash(term)) {
            self.read_postings(id, &mut Vec::new(), &mut postings);
        }
        postings.into_iter().map(|(doc, _)| doc).collect()
    }

    /// Returns the memory in use, including what [`Self::serialize`] needs to sort the terms.
    pub(super) fn memory_bytes(&self) -> usize {
        self.table.allocation_size()
            + self.terms.len() * (size_of::<TermEntry>() + size_of::<SortEntry>())
            + self.term_bytes.len()
            + self.lists.len() * size_of::<PostingList>()
            + self.arena.len()
            + self.lengths.len()
    }

    /// Writes the terms in sorted order, each with its postings.
    pub(super) fn serialize(mut self, serializer: &mut FieldSerializer<'_>) -> io::Result<()> {
        self.table = HashTable::new();
        let mut sorted: Vec<SortEntry> =
            (0..self.terms.len() as TermId).map(|id| (0, id)).collect();
        self.sort_terms(&mut sorted, 0);
        let mut encoded = Vec::new();
        let mut postings = Vec::new();
        let mut deltas = Vec::new();
        for (_, id) in sorted {
            self.read_postings(id, &mut encoded, &mut postings);
            let by_document = postings.chunk_by(|(doc, _), (next_doc, _)| doc == next_doc);
            let doc_count = by_document.clone().count() as u32;
            serializer.new_term(self.text(id), doc_count, self.record_option.has_freq())?;
            for postings in by_document {
                let (doc, frequency) = postings[0];
                if !self.record_option.has_positions() {
                    serializer.write_doc(doc, frequency, &[]);
                    continue;
                }
                let mut previous = 0;
                deltas.clear();
                deltas.extend(postings.iter().map(|(_, position)| {
                    position.wrapping_sub(std::mem::replace(&mut previous, *position))
                }));
                serializer.write_doc(doc, deltas.len() as u32, &deltas);
            }
            serializer.close_term()?;
        }
        Ok(())
    }

    /// Sorts terms that share their first `depth` bytes, eight bytes at a time. Generated code has
    /// millions of names with long common prefixes, which are slow to compare as whole strings.
    fn sort_terms(&self, entries: &mut [SortEntry], depth: usize) {
        /// The depth from which whole strings are compared, which bounds the recursion.
        const MAX_DEPTH: usize = 128;
        if entries.len() < 8 || depth == MAX_DEPTH {
            return entries.sort_unstable_by_key(|(_, id)| self.text(*id));
        }
        for (key, id) in entries.iter_mut() {
            let rest = self.text(*id).get(depth..).unwrap_or_default();
            let mut padded = [0; 8];
            padded.iter_mut().zip(rest).for_each(|(slot, byte)| *slot = *byte);
            *key = u64::from_be_bytes(padded);
        }
        entries.sort_unstable_by_key(|(key, _)| *key);
        for tied in entries.chunk_by_mut(|(key, _), (next_key, _)| key == next_key) {
            self.sort_terms(tied, depth + 8);
        }
    }

    /// Replaces the contents of `postings` with those of a term. `encoded` is a reusable buffer.
    fn read_postings(&self, id: TermId, encoded: &mut Vec<u8>, postings: &mut Vec<(DocId, u32)>) {
        let entry = &self.terms[id as usize];
        encoded.clear();
        postings.clear();
        if let Some(list) = self.lists.get(entry.list as usize) {
            list.bytes.read_to_end(&self.arena, encoded);
        }
        let mut rest = &encoded[..];
        let mut doc = 0;
        while !rest.is_empty() {
            let head = read_u32_vint(&mut rest);
            doc += head >> 1;
            postings.push((doc, if head & 1 == 1 { 1 } else { read_u32_vint(&mut rest) }));
        }
        postings.extend(entry.value.map(|value| (entry.doc, value)));
    }

    /// Moves a term's latest posting to its list, and replaces it with a new one.
    fn start_posting(&mut self, id: TermId, doc: DocId, value: u32) {
        let entry = &mut self.terms[id as usize];
        let ended_doc = std::mem::replace(&mut entry.doc, doc);
        let Some(ended_value) = entry.value.replace(value) else { return };
        if entry.list == NO_LIST {
            entry.list = self.lists.len() as u32;
            self.lists.push(PostingList::default());
        }
        let list = &mut self.lists[entry.list as usize];
        let delta = ended_doc - std::mem::replace(&mut list.last_doc, ended_doc);
        // The lowest bit stands for a value of 1, which most postings have.
        let mut writer = list.bytes.writer(&mut self.arena);
        writer.write_u32_vint(delta << 1 | u32::from(ended_value == 1));
        if ended_value != 1 {
            writer.write_u32_vint(ended_value);
        }
    }

    #[inline]
    fn find(&self, term: &[u8], hash: u32) -> Option<TermId> {
        let is_term = |(id, other): &(TermId, u32)| *other == hash && self.text(*id) == term;
        self.table.find(widen(hash), is_term).map(|(id, _)| *id)
    }

    fn insert(&mut self, term: &[u8], hash: u32) -> TermId {
        let id = self.terms.len() as TermId;
        self.terms.push(TermEntry {
            start: self.term_bytes.len() as u32,
            length: term.len() as u32,
            doc: 0,
            value: None,
            list: NO_LIST,
        });
        self.term_bytes.extend_from_slice(term);
        self.table.insert_unique(widen(hash), (id, hash), |(_, hash)| widen(*hash));
        id
    }

    #[inline]
    fn text(&self, id: TermId) -> &[u8] {
        let TermEntry { start, length, .. } = self.terms[id as usize];
        &self.term_bytes[start as usize..(start + length) as usize]
    }

    #[inline]
    fn hash(&self, term: &[u8]) -> u32 {
        let mut hasher = FxHasher::with_seed(self.seed);
        hasher.write(term);
        hasher.finish() as u32
    }
}

/// Eight bytes of a term as a big-endian number, and the term's id.
type SortEntry = (u64, TermId);

/// Repeats a hash in both halves of a 64-bit one, because the table uses its lowest and its highest
/// bits.
#[inline]
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
