//! Reads an index as of one commit.

use std::ops::{ControlFlow, Range};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use prost::Message;
use prost::bytes::Bytes;
use tantivy::columnar::Column;
use tantivy::query::{Query, TermQuery};
use tantivy::schema::{Field, IndexRecordOption};
use tantivy::store::StoreReader;
use tantivy::{
    DocAddress, DocId, DocSet, Index, IndexReader, ReloadPolicy, Searcher, TERMINATED, Term,
};
use xerj_proto::{NoteKind, Stamp};

use crate::documents::{note_prefix, retired_key};
use crate::mapped::{DocumentRecord, id_term};
use crate::schema::{FIELDS, Kind, column, sort_keys_within};
use crate::{FileRecord, FormatError, NoteRecord, Result, directory};

/// An index as of one commit. It stays whole while the indexer goes on.
pub struct Snapshot {
    folder: PathBuf,
    searcher: Searcher,
    stores: Vec<StoreReader>,
    stamps: Vec<Option<(Column<u64>, Column<u64>)>>,
}

impl Snapshot {
    /// Opens the last commit of the index in `folder`.
    pub fn open(folder: &Path) -> Result<Self> {
        directory::read_last_commit(folder, |index| Self::of(folder, index))
    }

    fn of(folder: &Path, index: &Index) -> Result<Self> {
        let reader: IndexReader = index
            .reader_builder()
            .reload_policy(ReloadPolicy::Manual)
            // Blocks are small and quick to unpack, so a cache of them would only cost memory.
            .doc_store_cache_num_blocks(0)
            .try_into()?;
        let searcher = reader.searcher();
        let (mut stores, mut stamps) = (Vec::new(), Vec::new());
        for segment in searcher.segment_readers() {
            stores.push(segment.get_store_reader(0)?);
            let columns = segment.fast_fields();
            stamps
                .push(columns.column_opt(column::STAT)?.zip(columns.column_opt(column::CONTENT)?));
        }
        Ok(Self { folder: folder.to_owned(), searcher, stores, stamps })
    }

    /// An index without documents, on which a request can be checked against a mapping alone.
    pub fn blank() -> Result<Self> {
        let reader = Index::create_in_ram(FIELDS.schema.clone()).reader_builder();
        let reader: IndexReader = reader.reload_policy(ReloadPolicy::Manual).try_into()?;
        let (folder, stores, stamps) = Default::default();
        Ok(Self { folder, searcher: reader.searcher(), stores, stamps })
    }

    /// Where the index lies.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// For queries.
    pub fn searcher(&self) -> &Searcher {
        &self.searcher
    }

    /// How many documents of a kind there are.
    pub fn count(&self, kind: Kind) -> Result<u64> {
        Ok(TermQuery::new(kind.term(), IndexRecordOption::Basic).count(&self.searcher)? as u64)
    }

    /// How many documents there are of all kinds, and how many deleted ones still take room.
    pub fn live_and_deleted(&self) -> (u64, u64) {
        let segments = self.searcher.segment_readers().iter();
        (self.searcher.num_docs(), segments.map(|it| u64::from(it.num_deleted_docs())).sum())
    }

    /// The record of a file's document.
    pub fn file(&self, address: DocAddress) -> Result<FileRecord> {
        self.record(address)
    }

    /// The record of the first part of the file at `path`.
    pub fn find_file(&self, path: &str) -> Result<Option<FileRecord>> {
        let parts = self.having(&Term::from_field_text(FIELDS.path, path))?;
        let mut records = parts.into_iter().map(|address| self.file(address));
        records.find(|record| !record.as_ref().is_ok_and(|record| record.part > 0)).transpose()
    }

    /// The retired records: all, or those with a link or an import that has this term.
    pub fn retired(&self, term: Option<&str>) -> Result<Vec<DocAddress>> {
        let key = term.map(|term| Term::from_field_text(FIELDS.key, &retired_key(term)));
        self.having(&key.unwrap_or_else(|| Kind::Retired.term()))
    }

    /// The record of a mapped document.
    pub fn document(&self, address: DocAddress) -> Result<DocumentRecord> {
        self.record(address)
    }

    /// The mapped document with this `_id`.
    pub fn find_document(&self, id: &str) -> Result<Option<DocumentRecord>> {
        self.having(&id_term(id))?.pop().map(|address| self.record(address)).transpose()
    }

    /// Whether any document, live or deleted, has this term.
    pub fn knows(&self, term: &Term) -> Result<bool> {
        Ok(self.searcher.doc_freq(term)? > 0)
    }

    /// The live documents that have a term of which there are few.
    pub fn having(&self, term: &Term) -> Result<Vec<DocAddress>> {
        let mut addresses = Vec::new();
        for (ordinal, segment) in (0..).zip(self.searcher.segment_readers()) {
            let inverted = segment.inverted_index(term.field())?;
            let Some(mut postings) = inverted.read_postings(term, IndexRecordOption::Basic)? else {
                continue;
            };
            while postings.doc() != TERMINATED {
                if !segment.is_deleted(postings.doc()) {
                    addresses.push(DocAddress::new(ordinal, postings.doc()));
                }
                postings.advance();
            }
        }
        Ok(addresses)
    }

    /// Visits the sort key and the stamp of each path within `scope`, in walk order.
    pub fn visit_entries(
        &self,
        scope: &str,
        mut visit: impl FnMut(String, Stamp) -> ControlFlow<()>,
    ) -> Result<()> {
        self.visit_terms(FIELDS.entry, sort_keys_within(scope), |key, address| {
            let stamp =
                self.stamps[address.segment_ord as usize].as_ref().map(|(stat, content)| {
                    let value =
                        |column: &Column<u64>| column.first(address.doc_id).unwrap_or_default();
                    Stamp { stat: value(stat), content: value(content) }
                });
            visit(key, stamp.unwrap_or_default())
        })
    }

    /// The note on one file, if it has any.
    pub fn note(&self, path: &str) -> Result<Option<NoteRecord>> {
        let key = crate::schema::sort_key(path);
        let mut found = None;
        for kind in (0..).map_while(|number: i32| NoteKind::try_from(number).ok()) {
            let term = format!("{}{key}", note_prefix(kind));
            self.visit_terms(FIELDS.note, term.clone()..format!("{term}\0"), |_, address| {
                found = Some(address);
                ControlFlow::Break(())
            })?;
        }
        found.map(|address| self.record(address)).transpose()
    }

    /// A page of the notes of one kind or of all: by kind, then in walk order.
    pub fn notes(&self, kind: Option<NoteKind>, page: Range<usize>) -> Result<Vec<NoteRecord>> {
        let terms = match kind.map(note_prefix) {
            Some(prefix) => prefix.to_string()..char::from(prefix as u8 + 1).to_string(),
            None => sort_keys_within(""),
        };
        let mut addresses = Vec::new();
        self.visit_terms(FIELDS.note, terms, |_, address| {
            addresses.push(address);
            if addresses.len() < page.end {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        })?;
        let on_page = addresses.into_iter().take(page.end).skip(page.start);
        on_page.map(|address| self.record(address)).collect()
    }

    pub(crate) fn record<T: Message + Default>(&self, address: DocAddress) -> Result<T> {
        read_record(&self.stores[address.segment_ord as usize], address.doc_id)
    }

    /// For a field in which a term has at most one live document: visits them in term order.
    fn visit_terms(
        &self,
        field: Field,
        range: Range<String>,
        mut visit: impl FnMut(String, DocAddress) -> ControlFlow<()>,
    ) -> Result<()> {
        let segments = self.searcher.segment_readers();
        let inverted: Vec<_> = segments.iter().map(|s| s.inverted_index(field)).try_collect()?;
        let mut streams = Vec::new();
        for ((ordinal, segment), inverted) in (0..).zip(segments).zip(&inverted) {
            let mut terms =
                inverted.terms().range().ge(&range.start).lt(&range.end).into_stream()?;
            streams.push(std::iter::from_fn(move || {
                loop {
                    let (term, info) = terms.next()?;
                    let mut postings = match inverted
                        .read_postings_from_terminfo(info, IndexRecordOption::Basic)
                    {
                        Ok(postings) => postings,
                        Err(error) => return Some(Err(error)),
                    };
                    while postings.doc() != TERMINATED && segment.is_deleted(postings.doc()) {
                        postings.advance();
                    }
                    if postings.doc() != TERMINATED {
                        let term = String::from_utf8_lossy(term).into_owned();
                        return Some(Ok((term, DocAddress::new(ordinal, postings.doc()))));
                    }
                }
            }));
        }
        for item in streams.into_iter().kmerge_by(|a, b| a.as_ref().ok() < b.as_ref().ok()) {
            let (term, address) = item?;
            if visit(term, address).is_break() {
                break;
            }
        }
        Ok(())
    }
}

pub(crate) fn read_record<T: Message + Default>(store: &StoreReader, doc: DocId) -> Result<T> {
    let document = Bytes::from_owner(store.get_document_bytes(doc)?);
    let record =
        only_value(document).ok_or_else(|| FormatError::record("a document has no record"))?;
    T::decode(record).map_err(FormatError::record)
}

/// The bytes of a stored document that has one value. tantivy's own reader copies them one by one,
/// which takes nearly as long as decompressing the text.
fn only_value(document: Bytes) -> Option<Bytes> {
    // A count of one, the field and the type. Then comes the length, whose last byte has its top bit set.
    const HEADER_BYTES: usize = 6;
    let rest = document.get(HEADER_BYTES..)?;
    let digits = &rest[..=rest.iter().take(5).position(|byte| byte & 0x80 != 0)?];
    let length = digits.iter().rev().fold(0, |length, byte| length << 7 | usize::from(byte & 0x7F));
    (length == rest.len() - digits.len()).then(|| document.slice(document.len() - length..))
}
