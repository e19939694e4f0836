//! Lists files with their paths, from columns and without reading their records.

use tantivy::query::{BooleanQuery, EnableScoring, Query, TermQuery};
use tantivy::schema::{Field, IndexRecordOption};
use tantivy::{DocAddress, DocId, Searcher, SegmentReader, Term};
use xerj_format::FormatError;
use xerj_format::analysis::{joint_term, may_hold, name_term, trigram_term};
use xerj_format::lookup::{FileEntry, Filter, Result, Selector, TrigramQuery};
use xerj_format::schema::{FIELDS, Kind, column};
use xerj_proto::fault::check_cancelled;
use xerj_proto::path::walk_order;

pub(super) fn select(
    searcher: &Searcher,
    selector: Selector<'_>,
    filter: &Filter,
) -> Result<Vec<FileEntry>> {
    let mut query = match selector {
        Selector::All => every_file(),
        Selector::Path(path) => has(FIELDS.path, path),
        Selector::Defines(name) => has(FIELDS.defs, &name_term(name)),
        Selector::References(term) => has(FIELDS.references, term),
        Selector::Trigrams(trigrams) => holds(trigrams).unwrap_or_else(every_file),
    };
    if !filter.languages.is_empty() {
        let languages = filter.languages.iter().map(|language| has(FIELDS.language, language));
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
        if let Selector::Trigrams(trigrams) = selector {
            sift(segment, &mut documents, trigrams)?;
        }
        with_paths(segment, &documents, |document, path| {
            if filter.admits_path(path) {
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

/// Visits the documents of files with their paths. Taking them in the order of the column's
/// dictionary decodes each of its blocks once.
pub(super) fn with_paths(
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
        documents
            .next()
            .into_iter()
            .for_each(|document| visit(document, &String::from_utf8_lossy(path)))
    };
    paths.dictionary().sorted_ords_to_term_cb(&ordinals, visit_next).map_err(FormatError::from)?;
    Ok(())
}

fn every_file() -> Box<dyn Query> {
    Box::new(TermQuery::new(Kind::File.term(), IndexRecordOption::Basic))
}

fn has(field: Field, term: &str) -> Box<dyn Query> {
    Box::new(TermQuery::new(Term::from_field_text(field, term), IndexRecordOption::Basic))
}

/// `None` if any file will do.
fn holds(trigrams: &TrigramQuery) -> Option<Box<dyn Query>> {
    match trigrams {
        TrigramQuery::Has(trigram) => Some(has(FIELDS.trigrams, &trigram_term(*trigram)?)),
        TrigramQuery::Spells(pentagram) => Some(has(FIELDS.trigrams, &joint_term(*pentagram)?)),
        TrigramQuery::All(each) => {
            let each: Vec<_> = each.iter().filter_map(holds).collect();
            (!each.is_empty()).then(|| Box::new(BooleanQuery::intersection(each)) as _)
        }
        TrigramQuery::Any(each) => {
            Some(Box::new(BooleanQuery::union(each.iter().map(holds).collect::<Option<_>>()?)))
        }
    }
}

/// Drops the large files that their sieves rule out.
fn sift(segment: &SegmentReader, documents: &mut Vec<DocId>, query: &TrigramQuery) -> Result<()> {
    // What passes a sieve without a bit passes every one.
    if documents.is_empty() || passes(&[0], query) {
        return Ok(());
    }
    let Some(sieves) = segment.fast_fields().bytes(column::SIEVE)? else { return Ok(()) };
    let mut sieve = Vec::new();
    // A sieve that cannot be read only costs a search of its file.
    documents.retain(|document| match sieves.ords().first(*document) {
        Some(ordinal) if matches!(sieves.ord_to_bytes(ordinal, &mut sieve), Ok(true)) => {
            passes(&sieve, query)
        }
        _ => true,
    });
    Ok(())
}

fn passes(sieve: &[u8], query: &TrigramQuery) -> bool {
    match query {
        TrigramQuery::Has(_) => true,
        TrigramQuery::Spells(pentagram) => may_hold(sieve, *pentagram),
        TrigramQuery::All(each) => each.iter().all(|query| passes(sieve, query)),
        TrigramQuery::Any(each) => each.iter().any(|query| passes(sieve, query)),
    }
}
