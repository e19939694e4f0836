//! Selects files and lists their paths. It reads only postings and fast fields, and no stored
//! records.

use tantivy::query::{BooleanQuery, EnableScoring, Query, TermQuery};
use tantivy::schema::{Field, IndexRecordOption};
use tantivy::{DocAddress, DocId, DocSet, Searcher, SegmentReader, TERMINATED, Term};
use xerj_format::FormatError;
use xerj_format::analysis::{
    bloom_filter_may_contain, name_term, punctuation_pair_term, trigram_term, underscore_gram_term,
};
use xerj_format::lookup::{FileEntry, FileFilter, FileSelector, Result, TrigramQuery};
use xerj_format::schema::{DocumentKind, FIELDS, column, is_shared_with_body};
use xerj_proto::fault::check_cancelled;
use xerj_proto::path::walk_order;

/// Returns the files that match both the selector and the filter, in walk order.
pub(super) fn select(
    searcher: &Searcher,
    selector: FileSelector<'_>,
    filter: &FileFilter,
) -> Result<Vec<FileEntry>> {
    let mut query = match selector {
        FileSelector::All => every_file(),
        FileSelector::Path(path) => term_query(FIELDS.path, path),
        FileSelector::PathWords(stems) => {
            let clauses = stems.iter().map(|stem| term_query(FIELDS.path_words, stem));
            Box::new(BooleanQuery::intersection(clauses.collect()))
        }
        FileSelector::Defines(name) => term_query(FIELDS.defs, &name_term(name)),
        FileSelector::References(term) if is_shared_with_body(term) => {
            let fields = [FIELDS.references, FIELDS.body];
            Box::new(BooleanQuery::union(fields.map(|field| term_query(field, term)).into()))
        }
        FileSelector::References(term) => term_query(FIELDS.references, term),
        FileSelector::Matches { trigrams, .. } => {
            // An index that is still being migrated has no punctuation pairs.
            let has_pairs = *searcher.schema() == FIELDS.schema;
            trigram_query(trigrams, has_pairs).unwrap_or_else(every_file)
        }
    };
    if !filter.languages.is_empty() {
        let languages =
            filter.languages.iter().map(|language| term_query(FIELDS.language, language));
        let language = Box::new(BooleanQuery::union(languages.collect()));
        query = Box::new(BooleanQuery::intersection(vec![query, language]));
    }
    let weight = query.weight(EnableScoring::disabled_from_searcher(searcher))?;
    let mut files = Vec::new();
    for (ordinal, segment) in (0..).zip(searcher.segment_readers()) {
        check_cancelled()?;
        let mut documents = Vec::new();
        weight.for_each_no_score(segment, &mut |block| {
            documents.extend(block.iter().filter(|document| !segment.is_deleted(**document)));
        })?;
        if let FileSelector::Matches { trigrams, .. } = selector {
            apply_bloom_filters(segment, &mut documents, trigrams)?;
        }
        visit_paths(segment, &documents, |document, path| {
            if filter.accepts_path(path) {
                files.push(FileEntry {
                    key: DocAddress::new(ordinal, document).into(),
                    path: path.to_owned(),
                });
            }
        })?;
    }
    files.sort_by(|a, b| walk_order(&a.path, &b.path));
    Ok(files)
}

/// Calls `visit` with each file document and its path. The documents are visited in the order of
/// the path dictionary, so that each of its blocks is decoded once.
pub(super) fn visit_paths(
    segment: &SegmentReader,
    documents: &[DocId],
    mut visit: impl FnMut(DocId, &str),
) -> Result<()> {
    if documents.is_empty() {
        return Ok(());
    }
    let Some(paths) = segment.fast_fields().str(column::PATH)? else { return Ok(()) };
    let mut by_path: Vec<_> = documents
        .iter()
        .filter_map(|&document| Some((paths.ords().first(document)?, document)))
        .collect();
    by_path.sort_unstable();
    let (ordinals, documents): (Vec<_>, Vec<_>) = by_path.into_iter().unzip();
    let mut documents = documents.into_iter();
    let visit_next = |path: &[u8]| {
        if let Some(document) = documents.next() {
            visit(document, &String::from_utf8_lossy(path));
        }
    };
    paths.dictionary().sorted_ords_to_term_cb(&ordinals, visit_next).map_err(FormatError::from)?;
    Ok(())
}

/// Returns the documents of a segment that contain `term`, including deleted documents.
pub(super) fn documents_with(segment: &SegmentReader, term: &Term) -> Result<Vec<DocId>> {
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

fn every_file() -> Box<dyn Query> {
    Box::new(TermQuery::new(DocumentKind::File.term(), IndexRecordOption::Basic))
}

fn term_query(field: Field, term: &str) -> Box<dyn Query> {
    Box::new(TermQuery::new(Term::from_field_text(field, term), IndexRecordOption::Basic))
}

/// Converts a trigram query into a tantivy query. Returns `None` if it cannot rule out any file.
fn trigram_query(trigrams: &TrigramQuery, has_pairs: bool) -> Option<Box<dyn Query>> {
    let convert = |clause| trigram_query(clause, has_pairs);
    match trigrams {
        TrigramQuery::Trigram(trigram) => {
            Some(term_query(FIELDS.trigrams, &trigram_term(*trigram)?))
        }
        TrigramQuery::FiveGram(five_gram) => {
            Some(term_query(FIELDS.trigrams, &underscore_gram_term(*five_gram)?))
        }
        TrigramQuery::Pair(pair) => {
            Some(term_query(FIELDS.trigrams, &punctuation_pair_term(*pair).filter(|_| has_pairs)?))
        }
        TrigramQuery::All(clauses) => {
            let clauses: Vec<_> = clauses.iter().filter_map(convert).collect();
            (!clauses.is_empty()).then(|| Box::new(BooleanQuery::intersection(clauses)) as _)
        }
        TrigramQuery::Any(clauses) => {
            let clauses = clauses.iter().map(convert).collect::<Option<_>>()?;
            Some(Box::new(BooleanQuery::union(clauses)))
        }
    }
}

/// Removes the files whose Bloom filter shows that they cannot match. Only large files have a Bloom
/// filter.
fn apply_bloom_filters(
    segment: &SegmentReader,
    documents: &mut Vec<DocId>,
    query: &TrigramQuery,
) -> Result<()> {
    // A query that passes an empty Bloom filter passes every filter.
    if documents.is_empty() || passes_bloom_filter(&[0], query) {
        return Ok(());
    }
    let Some(bloom_filters) = segment.fast_fields().bytes(column::BLOOM_FILTER)? else {
        return Ok(());
    };
    let mut bloom_filter = Vec::new();
    // A file whose filter cannot be read is kept, which only costs an extra search.
    documents.retain(|document| match bloom_filters.ords().first(*document) {
        Some(ordinal)
            if matches!(bloom_filters.ord_to_bytes(ordinal, &mut bloom_filter), Ok(true)) =>
        {
            passes_bloom_filter(&bloom_filter, query)
        }
        _ => true,
    });
    Ok(())
}

/// Returns whether a file with this Bloom filter may satisfy the query.
fn passes_bloom_filter(bloom_filter: &[u8], query: &TrigramQuery) -> bool {
    match query {
        TrigramQuery::Trigram(_) | TrigramQuery::Pair(_) => true,
        TrigramQuery::FiveGram(five_gram) => bloom_filter_may_contain(bloom_filter, *five_gram),
        TrigramQuery::All(clauses) => {
            clauses.iter().all(|query| passes_bloom_filter(bloom_filter, query))
        }
        TrigramQuery::Any(clauses) => {
            clauses.iter().any(|query| passes_bloom_filter(bloom_filter, query))
        }
    }
}
