//! Adds documents to a new segment, and writes the segment's files.

use std::path::Path;

use tantivy::directory::TerminatingWrite;
use tantivy::fastfield::FastFieldsWriter;
use tantivy::fieldnorm::FieldNormsSerializer;
use tantivy::index::SegmentComponent;
use tantivy::postings::InvertedIndexSerializer;
use tantivy::schema::{Field, FieldType, IndexRecordOption};
use tantivy::store::StoreWriter;
use tantivy::tokenizer::{TextAnalyzer, TokenizerManager};
use tantivy::{DocId, Index, Segment, Term};

use super::postings::FieldPostings;
use super::staging::{StagedSegment, StagingFolder};
use super::text::{TextFields, TextIndexer};
use super::trigrams::TrigramIndexer;
use crate::analysis::{self, Analyser};
use crate::schema::{FIELDS, folder_index_settings, is_shared_with_body};
use crate::writer_document::{Document, FieldValue};
use crate::{FormatError, Result};

/// A segment that is being built. Stored records go to disk at once, and everything else stays in
/// memory until [`Self::finish`]. After an error, the builder must be dropped.
pub struct SegmentBuilder {
    segment: Segment,
    doc_count: DocId,
    /// The postings of each field that has had a value, by field id.
    postings: Vec<Option<FieldPostings>>,
    /// The tokenizer of each field, by field id. It is `None` if a whole value is one term.
    tokenizers: Vec<Option<TextAnalyzer>>,
    text_indexer: TextIndexer,
    trigram_indexer: TrigramIndexer,
    columns: FastFieldsWriter,
    store: StoreWriter,
    staging: StagingFolder,
}

impl SegmentBuilder {
    /// Starts a segment for the index in `index_folder`, in the given epoch of its folder.
    pub fn new(index_folder: &Path, epoch: u64) -> Result<Self> {
        let staging = StagingFolder::create(index_folder, epoch)?;
        let settings = folder_index_settings();
        let index = Index::create(staging.directory()?, FIELDS.schema.clone(), settings.clone())?;
        let segment = index.new_segment();
        let store_file = segment.open_write(SegmentComponent::Store).map_err(FormatError::index)?;
        let compressor = settings.docstore_compression;
        let store = StoreWriter::new(store_file, compressor, settings.docstore_blocksize, false)?;
        let columns = FastFieldsWriter::from_schema_and_tokenizer_manager(
            &FIELDS.schema,
            TokenizerManager::new(),
        )?;
        Ok(Self {
            segment,
            doc_count: 0,
            postings: FIELDS.schema.fields().map(|_| None).collect(),
            tokenizers: tokenizers_by_field(),
            text_indexer: TextIndexer::new(),
            trigram_indexer: TrigramIndexer::default(),
            columns,
            store,
            staging,
        })
    }

    /// Returns the number of documents so far, which is also the id of the next one.
    pub fn doc_count(&self) -> DocId {
        self.doc_count
    }

    /// Returns the approximate amount of memory that the builder holds.
    pub fn memory_bytes(&self) -> usize {
        let postings: usize = self.postings.iter().flatten().map(FieldPostings::memory_bytes).sum();
        postings
            + self.text_indexer.memory_bytes()
            + self.trigram_indexer.memory_bytes()
            + self.columns.mem_usage()
    }

    /// Adds documents. The passages of a file must directly follow it, in the same call.
    pub fn add(&mut self, documents: &[Document]) -> Result<()> {
        for (position, document) in documents.iter().enumerate() {
            self.columns.add_document(document)?;
            self.store.store(document, &FIELDS.schema)?;
            for (field, value) in document.values() {
                if *field == FIELDS.body {
                    self.add_text(value.text(), &documents[position + 1..]);
                } else if *field != FIELDS.passage && !self.is_covered_by_body(*field, value) {
                    self.add_value(*field, value);
                }
            }
            self.doc_count += 1;
        }
        Ok(())
    }

    /// Returns the documents so far that contain `term`.
    pub fn documents_with(&self, term: &Term) -> Vec<DocId> {
        let postings = self.postings[term.field().field_id() as usize].as_ref();
        postings.map_or(Vec::new(), |field| field.documents_with(term.serialized_value_bytes()))
    }

    /// Writes the remaining files of the segment, and syncs them.
    pub fn finish(mut self) -> Result<StagedSegment> {
        let open = |component| self.segment.open_write(component).map_err(FormatError::index);
        self.store.close()?;
        let mut column_file = open(SegmentComponent::FastFields)?;
        self.columns.serialize(&mut column_file, None)?;
        column_file.terminate()?;

        let mut norms = FieldNormsSerializer::from_write(open(SegmentComponent::FieldNorms)?)?;
        let mut inverted = InvertedIndexSerializer::open(&self.segment)?;
        for ((field, entry), mut postings) in FIELDS.schema.fields().zip(self.postings) {
            if entry.is_indexed() && entry.has_fieldnorms() {
                let mut lengths =
                    postings.as_mut().map(FieldPostings::take_lengths).unwrap_or_default();
                lengths.resize(self.doc_count as usize, 0);
                norms.serialize_field(field, &lengths)?;
            }
            if let Some(postings) = postings {
                // Given the lengths, tantivy would store each block's highest score. That costs a
                // table of scores for every term, and xerj's scorers do not read it.
                let mut serializer = inverted.new_field(field, postings.token_count(), None)?;
                postings.serialize(&mut serializer)?;
                serializer.close()?;
            }
        }
        norms.close()?;
        inverted.close()?;
        Ok(StagedSegment::new(self.staging, self.segment.id(), self.doc_count))
    }

    /// Indexes the body of the current document, together with its passages, which are the first
    /// of the `following` documents.
    fn add_text(&mut self, text: &str, following: &[Document]) {
        let passages: Vec<_> = following.iter().map_while(Document::passage_bytes).collect();
        let ids = [FIELDS.body, FIELDS.passage].map(|field| field.field_id() as usize);
        let [body, passage] = self.postings.get_disjoint_mut(ids).expect("the fields differ");
        let mut fields = TextFields {
            body: body.get_or_insert_with(|| new_postings(FIELDS.body)),
            passage: passage.get_or_insert_with(|| new_postings(FIELDS.passage)),
        };
        self.text_indexer.add(&mut fields, self.doc_count, text, &passages);
    }

    /// Returns whether a value of the current document needs no term, because its body has it.
    fn is_covered_by_body(&self, field: Field, value: &FieldValue) -> bool {
        let body = self.postings[FIELDS.body.field_id() as usize].as_ref();
        field == FIELDS.references
            && is_shared_with_body(value.text())
            && body
                .is_some_and(|body| body.last_document_has(self.doc_count, value.text().as_bytes()))
    }

    /// Indexes a value of the current document. A field with a tokenizer has at most one value.
    fn add_value(&mut self, field: Field, value: &FieldValue) {
        let entry = FIELDS.schema.get_field_entry(field);
        if !entry.is_indexed() {
            return;
        }
        let doc = self.doc_count;
        let field_id = field.field_id() as usize;
        let postings = self.postings[field_id].get_or_insert_with(|| new_postings(field));
        postings.start_document(doc);
        match (value, &mut self.tokenizers[field_id]) {
            (FieldValue::Number(number), _) => postings.add(&number.to_be_bytes(), 0),
            _ if field == FIELDS.trigrams => self.trigram_indexer.add(postings, value.text()),
            (_, None) => postings.add(value.text().as_bytes(), 0),
            (_, Some(tokenizer)) => {
                let tokens_before = postings.token_count();
                tokenizer.token_stream(value.text()).process(&mut |token| {
                    postings.add(token.text.as_bytes(), token.position as u32);
                });
                if entry.has_fieldnorms() {
                    postings.record_length(doc, tokens_before);
                }
            }
        }
    }
}

fn new_postings(field: Field) -> FieldPostings {
    let record_option = FIELDS.schema.get_field_entry(field).field_type().index_record_option();
    FieldPostings::new(record_option.unwrap_or(IndexRecordOption::Basic))
}

fn tokenizers_by_field() -> Vec<Option<TextAnalyzer>> {
    let registered = TokenizerManager::new();
    analysis::register(&registered);
    let tokenizer_of = |field_type: &FieldType| {
        let FieldType::Str(options) = field_type else { return None };
        let name = options.get_indexing_options()?.tokenizer();
        registered.get(name).filter(|_| name != Analyser::Keyword.name())
    };
    FIELDS.schema.fields().map(|(_, entry)| tokenizer_of(entry.field_type())).collect()
}
