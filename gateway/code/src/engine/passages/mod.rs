//! Finds the files with the best passages.
//!
//! A file's passages follow its document, so one sweep along the postings scores each passage and
//! each file as a whole, with no index of the file's stems and no record read.

mod sweep;

use std::collections::HashMap;

use itertools::Itertools;
use tantivy::schema::IndexRecordOption;
use tantivy::{DocAddress, DocId, DocSet, Searcher, SegmentReader, TERMINATED, Term};
use xerj_format::FormatError;
use xerj_format::analysis::passage_terms;
use xerj_format::lookup::{Candidates, FileCandidate, Filter, PassageCounts, PassageQuery, Result};
use xerj_format::schema::{FIELDS, Kind};
use xerj_proto::fault::check_cancelled;

use self::sweep::{Sweep, averages};
use super::files::with_paths;

pub(super) fn counts(searcher: &Searcher, terms: &[&str]) -> Result<PassageCounts> {
    let count = |term: &&str| -> tantivy::Result<u64> {
        passage_terms(FIELDS.passage, term).map(|it| searcher.doc_freq(&it)).sum()
    };
    Ok(PassageCounts {
        total: searcher.doc_freq(&Kind::Passage.term())?,
        with_term: terms.iter().map(count).try_collect()?,
    })
}

pub(super) fn candidates(
    searcher: &Searcher,
    query: &PassageQuery<'_>,
    filter: &Filter,
) -> Result<Candidates> {
    let averages = averages(searcher)?;
    let (mut best, mut fullest) = (Leaders::new(query.files), Leaders::new(query.fullest_files));
    let mut total = 0;
    for (ordinal, segment) in (0..).zip(searcher.segment_readers()) {
        let mut sweep = Sweep::new(segment, query, &averages)?;
        let files = documents(segment, &Kind::File.term())?;
        let admitted = admitted(segment, &files, filter)?;
        let ends = files.iter().copied().skip(1).chain([segment.max_doc()]);
        for ((&file, end), is_admitted) in files.iter().zip(ends).zip(admitted) {
            check_cancelled()?;
            let Some((score, fullness)) = is_admitted.then(|| sweep.score(file..end)).flatten()
            else {
                continue;
            };
            total += sweep.matched() as u64;
            let candidate = || sweep.candidate(DocAddress::new(ordinal, file).into());
            best.offer(score, candidate);
            fullest.offer(fullness, candidate);
        }
    }
    let mut files: Vec<_> =
        best.finish().chain(fullest.finish()).unique_by(|file| file.key).collect();
    fill_paths(searcher, &mut files)?;
    Ok(Candidates { files, total })
}

/// The files with the highest scores so far.
struct Leaders {
    files: Vec<(f32, FileCandidate)>,
    count: usize,
    /// No score up to this can be among them.
    least: f32,
}

impl Leaders {
    fn new(count: usize) -> Self {
        Self { files: Vec::new(), count, least: 0.0 }
    }

    fn offer(&mut self, score: f32, file: impl FnOnce() -> FileCandidate) {
        if score > self.least && self.count > 0 {
            self.files.push((score, file()));
            if self.files.len() > self.count * 2 {
                self.trim();
            }
        }
    }

    fn trim(&mut self) {
        self.files.sort_by(|a, b| b.0.total_cmp(&a.0));
        self.files.truncate(self.count);
        self.least = self.files.last().map_or(0.0, |(score, _)| *score);
    }

    fn finish(mut self) -> impl Iterator<Item = FileCandidate> {
        self.trim();
        self.files.into_iter().map(|(_, file)| file)
    }
}

/// Deleted ones too.
fn documents(segment: &SegmentReader, term: &Term) -> Result<Vec<DocId>> {
    let inverted = segment.inverted_index(term.field())?;
    let postings = inverted.read_postings(term, IndexRecordOption::Basic);
    let mut documents = Vec::new();
    if let Some(mut postings) = postings.map_err(FormatError::from)? {
        while postings.doc() != TERMINATED {
            documents.push(postings.doc());
            postings.advance();
        }
    }
    Ok(documents)
}

/// For each of `files`, whether it is alive and passes the filter.
fn admitted(segment: &SegmentReader, files: &[DocId], filter: &Filter) -> Result<Vec<bool>> {
    let mut admitted = vec![filter.languages.is_empty(); files.len()];
    let mut set = |file: DocId, is_admitted: bool| {
        if let Ok(position) = files.binary_search(&file) {
            admitted[position] = is_admitted;
        }
    };
    for language in &filter.languages {
        let term = Term::from_field_text(FIELDS.language, language);
        documents(segment, &term)?.into_iter().for_each(|file| set(file, true));
    }
    if filter.path.is_some() || filter.exclude.is_some() {
        with_paths(segment, files, |file, path| {
            if !filter.admits_path(path) {
                set(file, false);
            }
        })?;
    }
    for (is_admitted, file) in admitted.iter_mut().zip(files) {
        *is_admitted &= !segment.is_deleted(*file);
    }
    Ok(admitted)
}

fn fill_paths(searcher: &Searcher, files: &mut [FileCandidate]) -> Result<()> {
    let addresses = files.iter().map(|file| DocAddress::from(file.key));
    let mut paths = HashMap::new();
    for (ordinal, documents) in addresses.map(|at| (at.segment_ord, at.doc_id)).into_group_map() {
        with_paths(searcher.segment_reader(ordinal), &documents, |document, path| {
            paths.insert(DocAddress::new(ordinal, document), path.to_owned());
        })?;
    }
    for file in files {
        file.path = paths.remove(&file.key.into()).unwrap_or_default();
    }
    Ok(())
}
