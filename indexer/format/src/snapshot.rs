//! Reads the documents and records of one commit of an index.

use std::collections::HashMap;
use std::ops::{ControlFlow, Range};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use parking_lot::Mutex;
use prost::Message;
use tantivy::columnar::Column;
use tantivy::query::{Query, TermQuery};
use tantivy::schema::{Field, IndexRecordOption};
use tantivy::store::StoreReader;
use tantivy::{DocAddress, DocSet, Index, IndexReader, ReloadPolicy, Searcher, TERMINATED, Term};
use xerj_proto::{FileNoteKind, Stamp};

use crate::datasets::TableSize;
use crate::mapped::{DocumentRecord, column_name, id_term};
use crate::modification_times::{MODIFIED_COLUMN, ModificationTimes};
use crate::schema::{
    DocumentKind, FIELDS, column, note_prefix, path_of, retired_key, sort_key, sort_keys_within,
};
use crate::stored_record::read_record;
use crate::{FileRecord, NoteRecord, Result, directory};

/// A read-only view of one commit of an index. Later commits and merges do not affect it.
pub struct Snapshot {
    folder: PathBuf,
    /// The commit file as it was just before this snapshot was opened.
    commit: Vec<u8>,
    searcher: Searcher,
    stores: Vec<StoreReader>,
    /// The columns of each segment that has entries.
    stamps: Vec<Option<StampColumns>>,
    pub(crate) modification_times: Mutex<Option<ModificationTimes>>,
    pub(crate) table_sizes: Mutex<Option<HashMap<u64, Vec<TableSize>>>>,
}

/// The columns that hold the stamps of one segment's entries.
struct StampColumns {
    stat: Column<u64>,
    content: Column<u64>,
    modified: Option<Column<i64>>,
}

impl Snapshot {
    /// Opens the last commit of the index in `folder`.
    pub fn open(folder: &Path) -> Result<Self> {
        directory::read_last_commit(folder, |index| Self::from_index(folder, index))
    }

    fn from_index(folder: &Path, index: &Index) -> Result<Self> {
        let commit = directory::read_commit_file(folder)?;
        let reader: IndexReader = index
            .reader_builder()
            .reload_policy(ReloadPolicy::Manual)
            // Blocks are small and fast to decompress, so caching them would only cost memory.
            .doc_store_cache_num_blocks(0)
            .try_into()?;
        let searcher = reader.searcher();
        let mut stores = Vec::new();
        let mut stamps = Vec::new();
        for segment in searcher.segment_readers() {
            stores.push(segment.get_store_reader(0)?);
            let columns = segment.fast_fields();
            let stat = columns.column_opt(column::STAT)?;
            let content = columns.column_opt(column::CONTENT)?;
            let modified = columns.column_opt(&column_name(MODIFIED_COLUMN))?;
            let hashes = stat.zip(content);
            stamps.push(hashes.map(|(stat, content)| StampColumns { stat, content, modified }));
        }
        Ok(Self {
            folder: folder.to_owned(),
            commit,
            searcher,
            stores,
            stamps,
            modification_times: Mutex::default(),
            table_sizes: Mutex::default(),
        })
    }

    /// Returns an empty in-memory index, on which a request can be validated against a mapping
    /// alone.
    pub fn empty() -> Result<Self> {
        let reader = Index::create_in_ram(FIELDS.schema.clone()).reader_builder();
        let reader: IndexReader = reader.reload_policy(ReloadPolicy::Manual).try_into()?;
        Ok(Self {
            folder: PathBuf::new(),
            commit: Vec::new(),
            searcher: reader.searcher(),
            stores: Vec::new(),
            stamps: Vec::new(),
            modification_times: Mutex::default(),
            table_sizes: Mutex::default(),
        })
    }

    /// Returns the folder of the index.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Returns whether this is still the last commit of its index.
    pub fn is_latest(&self) -> bool {
        directory::read_commit_file(&self.folder).is_ok_and(|commit| commit == self.commit)
    }

    /// Returns whether the index has the schema of the current format.
    pub fn has_current_format(&self) -> bool {
        *self.searcher.schema() == FIELDS.schema
    }

    /// Returns the tantivy searcher of this commit.
    pub fn searcher(&self) -> &Searcher {
        &self.searcher
    }

    /// Returns the number of live documents of a kind.
    pub fn count(&self, kind: DocumentKind) -> Result<u64> {
        Ok(TermQuery::new(kind.term(), IndexRecordOption::Basic).count(&self.searcher)? as u64)
    }

    /// Returns the number of live documents of all kinds, and the number of deleted documents that
    /// still occupy space.
    pub fn live_and_deleted(&self) -> (u64, u64) {
        let segments = self.searcher.segment_readers().iter();
        (
            self.searcher.num_docs(),
            segments.map(|segment| u64::from(segment.num_deleted_docs())).sum(),
        )
    }

    /// Reads the record of a file's document.
    pub fn file(&self, address: DocAddress) -> Result<FileRecord> {
        self.record(address)
    }

    /// Finds the record of the first part of the file at `path`.
    pub fn find_file(&self, path: &str) -> Result<Option<FileRecord>> {
        let parts = self.documents_with_term(&Term::from_field_text(FIELDS.path, path))?;
        let mut records = parts.into_iter().map(|address| self.file(address));
        records.find(|record| !record.as_ref().is_ok_and(|record| record.part > 0)).transpose()
    }

    /// Returns the addresses of the retired records. With a `term`, only the records with a link or
    /// an import that has this term are returned.
    pub fn retired(&self, term: Option<&str>) -> Result<Vec<DocAddress>> {
        let key = term.map(|term| Term::from_field_text(FIELDS.key, &retired_key(term)));
        self.documents_with_term(&key.unwrap_or_else(|| DocumentKind::Retired.term()))
    }

    /// Reads the record of a mapped document.
    pub fn document(&self, address: DocAddress) -> Result<DocumentRecord> {
        self.record(address)
    }

    /// Finds the mapped document with this `_id`.
    pub fn find_document(&self, id: &str) -> Result<Option<DocumentRecord>> {
        self.documents_with_term(&id_term(id))?
            .pop()
            .map(|address| self.record(address))
            .transpose()
    }

    /// Returns whether any document, live or deleted, has this term.
    pub fn contains_term(&self, term: &Term) -> Result<bool> {
        Ok(self.searcher.doc_freq(term)? > 0)
    }

    /// Returns the addresses of all live documents that have `term`. It is meant for terms that few
    /// documents have.
    pub fn documents_with_term(&self, term: &Term) -> Result<Vec<DocAddress>> {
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
            visit(key, self.stamp_at(address))
        })
    }

    /// Returns the address and the stamp of the entry of `path`, if the index has that path.
    pub fn entry(&self, path: &str) -> Result<Option<(DocAddress, Stamp)>> {
        let term = Term::from_field_text(FIELDS.entry, &sort_key(path));
        Ok(self.documents_with_term(&term)?.pop().map(|address| (address, self.stamp_at(address))))
    }

    /// Returns about `count` paths that are spread evenly over the index. They may include paths
    /// that have been removed.
    pub fn sample_paths(&self, count: u64) -> Result<Vec<String>> {
        let segments = self.searcher.segment_readers().iter();
        let entries: Vec<_> =
            segments.map(|segment| segment.inverted_index(FIELDS.entry)).try_collect()?;
        let total: usize = entries.iter().map(|entries| entries.terms().num_terms()).sum();
        let step = (total as u64 / count).max(1);
        let mut paths = Vec::new();
        let mut key = Vec::new();
        let mut ordinal = 0;
        for terms in entries.iter().map(|entries| entries.terms()) {
            while ordinal < terms.num_terms() as u64 {
                terms.ord_to_term(ordinal, &mut key)?;
                paths.push(path_of(&String::from_utf8_lossy(&key)));
                ordinal += step;
            }
            ordinal -= terms.num_terms() as u64;
        }
        Ok(paths)
    }

    fn stamp_at(&self, entry: DocAddress) -> Stamp {
        let Some(StampColumns { stat, content, modified }) =
            &self.stamps[entry.segment_ord as usize]
        else {
            return Stamp::default();
        };
        let value = |column: &Column<u64>| column.first(entry.doc_id).unwrap_or_default();
        let modified = modified.as_ref().and_then(|column| column.first(entry.doc_id));
        Stamp { stat: value(stat), content: value(content), modified }
    }

    /// Returns the note on the file at `path`, if it has one.
    pub fn note(&self, path: &str) -> Result<Option<NoteRecord>> {
        let key = sort_key(path);
        let mut found = None;
        for kind in (0..).map_while(|number: i32| FileNoteKind::try_from(number).ok()) {
            let term = format!("{}{key}", note_prefix(kind));
            self.visit_terms(FIELDS.note, term.clone()..format!("{term}\0"), |_, address| {
                found = Some(address);
                ControlFlow::Break(())
            })?;
        }
        found.map(|address| self.record(address)).transpose()
    }

    /// Returns a page of the notes of one kind or of all kinds, sorted by kind and then in walk
    /// order.
    pub fn notes(&self, kind: Option<FileNoteKind>, page: Range<usize>) -> Result<Vec<NoteRecord>> {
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

    /// Visits the terms of `field` in `range` in sorted order, each with its document. Each term of
    /// the field must have at most one live document.
    pub(crate) fn visit_terms(
        &self,
        field: Field,
        range: Range<String>,
        mut visit: impl FnMut(String, DocAddress) -> ControlFlow<()>,
    ) -> Result<()> {
        let segments = self.searcher.segment_readers();
        let inverted: Vec<_> =
            segments.iter().map(|segment| segment.inverted_index(field)).try_collect()?;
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
