//! Rebuilds a folder's index from an earlier format, using only the records that it stores.
//!
//! The folder's files are not needed, so this also works if they are gone or on another machine.
//! The new segments are staged, and the index is unchanged until the indexer commits them all at
//! once. An interrupted migration therefore loses nothing, and simply starts again.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;

use tantivy::DocAddress;
use xerj_proto::{FileChange, Table};

use crate::datasets::table_document;
use crate::documents::{Document, additions, part_documents, retired_document};
use crate::schema::{DocumentKind, path_of};
use crate::segment::{SegmentBuilder, StagedSegment};
use crate::{FilePart, NoteRecord, Result, Snapshot};

/// Builds segments in the current format that hold everything in `old`. It uses `threads` threads,
/// each of which writes a segment when that takes `memory_bytes`.
pub fn rebuild(old: &Snapshot, threads: usize, memory_bytes: usize) -> Result<Vec<StagedSegment>> {
    let new_output = || Output { old, memory_bytes, builder: None, segments: Vec::new() };
    let files = old.documents_with_term(&DocumentKind::File.term())?;
    // A small index is not split among threads, which would leave it with many tiny segments.
    let files_per_thread = files.len().div_ceil(threads).max(1000);
    std::thread::scope(|scope| {
        let rebuild_files = |files: &[DocAddress]| {
            let mut output = new_output();
            for address in files {
                output.add(&part_documents(FilePart::from_record(old.file(*address)?)?))?;
            }
            output.finish()
        };
        let workers: Vec<_> = files
            .chunks(files_per_thread)
            .map(|files| scope.spawn(move || rebuild_files(files)))
            .collect();
        let mut segments = Vec::new();
        for worker in workers {
            segments
                .extend(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
        }
        let mut output = new_output();
        output.add_entries_and_notes()?;
        output.add_tables()?;
        for address in old.retired(None)? {
            output.add(&[retired_document(&old.file(address)?)?])?;
        }
        segments.extend(output.finish()?);
        Ok(segments)
    })
}

/// The segments that one thread builds.
struct Output<'a> {
    old: &'a Snapshot,
    memory_bytes: usize,
    builder: Option<SegmentBuilder>,
    segments: Vec<StagedSegment>,
}

impl Output<'_> {
    fn add_entries_and_notes(&mut self) -> Result<()> {
        let mut outcome = Ok(());
        self.old.visit_entries("", |key, stamp| {
            let entry = FileChange { stamp: Some(stamp), ..FileChange::removal(path_of(&key)) };
            outcome = self.add_change(entry);
            if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        outcome?;
        for NoteRecord { path, note } in self.old.notes(None, 0..usize::MAX)? {
            self.add_change(FileChange { note: Some(note), ..FileChange::removal(path) })?;
        }
        Ok(())
    }

    fn add_tables(&mut self) -> Result<()> {
        let old = self.old;
        let records = old.tables()?;
        let tables: HashMap<(&str, u32), &Table> = records
            .iter()
            .map(|record| ((&*record.path, record.table.number), &record.table))
            .collect();
        // The first batch of a table's rows also adds the table's own document.
        let mut added = HashSet::new();
        let rows = old.documents_with_term(&DocumentKind::Row.term())?;
        old.visit_row_batches(rows.into_iter(), &tables, |path, rows| {
            let table = rows.table.as_ref().filter(|_| rows.offset == 0);
            added.extend(table.map(|table| (path.to_owned(), table.number)));
            self.add_change(FileChange { rows: Some(rows), ..FileChange::removal(path.to_owned()) })
        })?;
        for record in &records {
            if !added.contains(&(record.path.clone(), record.table.number)) {
                self.add(&[table_document(&record.path, &record.table)])?;
            }
        }
        Ok(())
    }

    fn add_change(&mut self, change: FileChange) -> Result<()> {
        self.add(&additions(change, None)?)
    }

    fn add(&mut self, documents: &[Document]) -> Result<()> {
        let builder = match &mut self.builder {
            Some(builder) => builder,
            None => self.builder.insert(SegmentBuilder::new(self.old.folder(), 0)?),
        };
        builder.add(documents)?;
        if let Some(full) =
            self.builder.take_if(|builder| builder.memory_bytes() >= self.memory_bytes)
        {
            self.segments.push(full.finish()?);
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Vec<StagedSegment>> {
        self.segments.extend(self.builder.map(SegmentBuilder::finish).transpose()?);
        Ok(self.segments)
    }
}
