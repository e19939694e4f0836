//! Finds the files whose passages match a query best.
//!
//! In the index, the documents of a file's passages directly follow the file's own document. One
//! pass over the postings therefore scores each passage and each file as a whole. It needs no
//! separate index of a file's stems, and it reads no stored record.

mod segment_scorer;

use std::collections::HashMap;

use itertools::{Itertools, izip};
use tantivy::{DocAddress, DocId, Searcher, SegmentReader, Term};
use xerj_format::analysis::passage_terms;
use xerj_format::lookup::{
    Candidates, FileCandidate, FileFilter, PassageCounts, PassageQuery, Result,
};
use xerj_format::schema::{DocumentKind, FIELDS};
use xerj_proto::fault::check_cancelled;

use self::segment_scorer::{SegmentScorer, average_lengths};
use super::files::{documents_with, visit_paths};
use crate::parallel::try_map_with;

const FILES_PER_CANCEL_CHECK: usize = 256;

/// Returns the total number of passages, and the number of passages that contain each term.
pub(super) fn counts(searcher: &Searcher, terms: &[&str]) -> Result<PassageCounts> {
    let passages_with = |term: &&str| -> tantivy::Result<u64> {
        passage_terms(FIELDS.passage, term).map(|index_term| searcher.doc_freq(&index_term)).sum()
    };
    Ok(PassageCounts {
        total: searcher.doc_freq(&DocumentKind::Passage.term())?,
        with_term: terms.iter().map(passages_with).try_collect()?,
    })
}

/// Returns the files with the highest scores, together with those whose passages cover the most
/// query terms.
pub(super) fn candidates(
    searcher: &Searcher,
    query: &PassageQuery<'_>,
    filter: &FileFilter,
) -> Result<Candidates> {
    let averages = average_lengths(searcher)?;
    let score_segment = |(ordinal, segment): (u32, &SegmentReader)| -> Result<_> {
        let mut best = BestFiles::new(query);
        let mut scorer = SegmentScorer::new(segment, query, &averages)?;
        let files = documents_with(segment, &DocumentKind::File.term())?;
        let allowed = allowed_files(segment, &files, filter)?;
        let ends = files.iter().copied().skip(1).chain([segment.max_doc()]);
        for (position, (&file, end, is_allowed)) in izip!(&files, ends, allowed).enumerate() {
            if position % FILES_PER_CANCEL_CHECK == 0 {
                check_cancelled()?;
            }
            if !is_allowed || scorer.next_match() >= end {
                continue;
            }
            let Some((score, term_coverage)) = scorer.score(file..end) else { continue };
            best.matched_passages += scorer.matched() as u64;
            let candidate = || scorer.candidate(DocAddress::new(ordinal, file));
            best.by_score.offer(score, candidate);
            best.by_coverage.offer(term_coverage, candidate);
        }
        Ok(best)
    };
    let mut best = BestFiles::new(query);
    for in_segment in try_map_with((0..).zip(searcher.segment_readers()), score_segment)? {
        best.matched_passages += in_segment.matched_passages;
        best.by_score.absorb(in_segment.by_score);
        best.by_coverage.absorb(in_segment.by_coverage);
    }
    let mut files: Vec<_> = best
        .by_score
        .finish()
        .chain(best.by_coverage.finish())
        .unique_by(|file| file.key)
        .collect();
    fill_paths(searcher, &mut files)?;
    Ok(Candidates { files, total: best.matched_passages })
}

/// The candidates from some segments.
struct BestFiles {
    by_score: TopFiles,
    by_coverage: TopFiles,
    matched_passages: u64,
}

impl BestFiles {
    fn new(query: &PassageQuery<'_>) -> Self {
        Self {
            by_score: TopFiles::new(query.files),
            by_coverage: TopFiles::new(query.coverage_files),
            matched_passages: 0,
        }
    }
}

/// Collects the files with the highest scores.
struct TopFiles {
    files: Vec<(f32, FileCandidate)>,
    capacity: usize,
    /// A file must score more than this to be among the top files.
    threshold: f32,
}

impl TopFiles {
    fn new(capacity: usize) -> Self {
        Self { files: Vec::new(), capacity, threshold: 0.0 }
    }

    /// Records a file if its score is high enough. Only then is `file` called to build the
    /// candidate.
    fn offer(&mut self, score: f32, file: impl FnOnce() -> FileCandidate) {
        if score > self.threshold && self.capacity > 0 {
            self.files.push((score, file()));
            if self.files.len() > self.capacity * 2 {
                self.trim();
            }
        }
    }

    fn absorb(&mut self, other: Self) {
        other.files.into_iter().for_each(|(score, file)| self.offer(score, || file));
    }

    fn trim(&mut self) {
        self.files.sort_by(|a, b| b.0.total_cmp(&a.0));
        self.files.truncate(self.capacity);
        self.threshold = self.files.last().map_or(0.0, |(score, _)| *score);
    }

    fn finish(mut self) -> impl Iterator<Item = FileCandidate> {
        self.trim();
        self.files.into_iter().map(|(_, file)| file)
    }
}

/// Returns for each of `files` whether it passes the filter and is not deleted.
fn allowed_files(
    segment: &SegmentReader,
    files: &[DocId],
    filter: &FileFilter,
) -> Result<Vec<bool>> {
    let mut allowed = vec![filter.languages.is_empty(); files.len()];
    let mut set = |file: DocId, is_allowed: bool| {
        if let Ok(position) = files.binary_search(&file) {
            allowed[position] = is_allowed;
        }
    };
    for language in &filter.languages {
        let term = Term::from_field_text(FIELDS.language, language);
        documents_with(segment, &term)?.into_iter().for_each(|file| set(file, true));
    }
    if filter.path.is_some() || filter.exclude.is_some() {
        visit_paths(segment, files, |file, path| {
            if !filter.accepts_path(path) {
                set(file, false);
            }
        })?;
    }
    for (is_allowed, file) in allowed.iter_mut().zip(files) {
        *is_allowed &= !segment.is_deleted(*file);
    }
    Ok(allowed)
}

/// Looks up the path of each candidate, which scoring leaves empty.
fn fill_paths(searcher: &Searcher, files: &mut [FileCandidate]) -> Result<()> {
    let addresses = files.iter().map(|file| DocAddress::from(file.key));
    let documents_by_segment =
        addresses.map(|address| (address.segment_ord, address.doc_id)).into_group_map();
    let mut paths = HashMap::new();
    for (ordinal, documents) in documents_by_segment {
        visit_paths(searcher.segment_reader(ordinal), &documents, |document, path| {
            paths.insert(DocAddress::new(ordinal, document), path.to_owned());
        })?;
    }
    for file in files {
        file.path = paths.remove(&file.key.into()).unwrap_or_default();
    }
    Ok(())
}
