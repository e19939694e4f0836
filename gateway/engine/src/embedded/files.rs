//! Lists files with their paths, from columns and without reading their records.

use tantivy::query::{BooleanQuery, EnableScoring, Query, TermQuery};
use tantivy::schema::{Field, IndexRecordOption};
use tantivy::{DocAddress, DocId, Searcher, SegmentReader, Term};
use xerj_format::FormatError;
use xerj_format::analysis::{name_term, trigram_term};
use xerj_format::schema::{FIELDS, Kind, column};
use xerj_proto::path::walk_order;

use crate::{FileEntry, Filter, Result, Selector, TrigramQuery};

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
        Selector::Trigrams(trigrams) => holds(trigrams),
    };
    if !filter.languages.is_empty() {
        let languages = filter.languages.iter().map(|language| has(FIELDS.language, language));
        let language = Box::new(BooleanQuery::union(languages.collect()));
        query = Box::new(BooleanQuery::intersection(vec![query, language]));
    }
    let weight = query.weight(EnableScoring::disabled_from_searcher(searcher))?;
    let mut files = Vec::new();
    for (ordinal, segment) in (0..).zip(searcher.segment_readers()) {
        let mut documents = Vec::new();
        weight.for_each_no_score(segment, &mut |block| {
            documents.extend(block.iter().filter(|document| !segment.is_deleted(**document)));
        })?;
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

fn holds(trigrams: &TrigramQuery) -> Box<dyn Query> {
    match trigrams {
        TrigramQuery::Has(trigram) => has(FIELDS.trigrams, &trigram_term(*trigram)),
        TrigramQuery::All(each) if each.is_empty() => every_file(),
        TrigramQuery::All(each) => {
            Box::new(BooleanQuery::intersection(each.iter().map(holds).collect()))
        }
        TrigramQuery::Any(each) => Box::new(BooleanQuery::union(each.iter().map(holds).collect())),
    }
}
