//! Checks the scorers against a simple model, over several windows, segments and deletions.
#![cfg(test)]

use std::ops::ControlFlow;
use std::sync::Arc;

use serde_json::{Value, json};
use xerj_elastic::reader::{DocumentAddress, IndexReader, PreparedQuery, TargetTerms};
use xerj_format::Snapshot;
use xerj_format::mapped::{self, AnalysedSource, DocumentRecord};
use xerj_mapping::Mapping;

const SEGMENT_SIZE: usize = 5000;

/// Returns the source of document `n`, whose words are `wK` for each `K` up to 40 that divides `n`.
fn source(n: usize) -> Value {
    let words: Vec<_> =
        (1..=40).filter(|k| n.is_multiple_of(*k)).map(|k| format!("w{k}")).collect();
    let pair = if n.is_multiple_of(4) { vec![] } else { vec![n % 100, n % 7] };
    json!({"text": words.join(" "), "n": n, "pair": pair, "key": format!("k{n}")})
}

fn is_deleted(n: usize) -> bool {
    n > SEGMENT_SIZE && n.is_multiple_of(11)
}

fn reader(folder: &std::path::Path) -> IndexReader {
    let properties = json!({
        "text": {"type": "text"},
        "n": {"type": "long"},
        "pair": {"type": "long"},
        "key": {"type": "keyword"},
    });
    let mapping = Mapping::default().merged(&json!({"properties": properties})).unwrap();
    mapped::create_index(folder).unwrap();
    let index = xerj_format::directory::open_for_writing(folder).unwrap();
    let mut writer = index.writer_with_num_threads(1, 50 << 20).unwrap();
    for n in 0..2 * SEGMENT_SIZE {
        let id = n.to_string();
        let source = source(n).to_string();
        let record = DocumentRecord { id, version: 1, seq_no: n as u64, source };
        let addition =
            AnalysedSource::new(&mapping, &record.source).unwrap().0.into_operation(&record);
        let deletion = is_deleted(n).then(|| mapped::deletion(&record.id));
        writer.run([addition].into_iter().chain(deletion).collect::<Vec<_>>()).unwrap();
        if (n + 1).is_multiple_of(SEGMENT_SIZE) {
            writer.commit().unwrap();
        }
    }
    IndexReader::for_documents(
        "numbers",
        Arc::new(mapping),
        Arc::new(Snapshot::open(folder).unwrap()),
    )
}

fn prepare(
    reader: &IndexReader,
    query: &Value,
    scoring: bool,
) -> xerj_proto::fault::Result<PreparedQuery> {
    reader.prepare(&xerj_elastic::dsl::parse_query(query.clone())?, 0, scoring)
}

/// Returns the number `n`, the address and the score of each match, sorted by `n`.
fn matches(
    reader: &IndexReader,
    prepared: &PreparedQuery,
) -> Vec<(usize, DocumentAddress, Option<f32>)> {
    let mut found = Vec::new();
    for segment in 0..reader.segment_count() {
        let doc_order = reader.doc_order(segment).unwrap();
        let mut visit = |docs: &[u32], scores: &[f32]| {
            for (index, &doc) in docs.iter().enumerate() {
                found.push((
                    doc_order.position(doc) as usize,
                    DocumentAddress { segment, doc },
                    scores.get(index).copied(),
                ));
            }
            ControlFlow::Continue(())
        };
        prepared.visit(segment, &mut visit).unwrap();
    }
    found.sort_by_key(|(n, ..)| *n);
    found
}

#[test]
fn matches_counts_and_explanations_agree_with_a_model() {
    type Model = fn(usize) -> bool;
    let folder = tempfile::tempdir().unwrap();
    let reader = reader(folder.path());
    let string = |text: &str| json!({"query_string": {"query": text, "default_field": "text"}});
    let cases: [(Value, Model); 14] = [
        (json!({"match_all": {}}), |_| true),
        (string("w1"), |_| true),
        (string("w37 w2"), |n| n % 37 == 0 || n % 2 == 0),
        (string("w37 AND w2 AND NOT w3"), |n| n % 74 == 0 && n % 3 != 0),
        (string("\"w2 w4\""), |n| n % 4 == 0 && n % 3 != 0),
        (string("\"w2 w4\"~1 -n:<2048"), |n| n % 4 == 0 && n >= 2048),
        (string("w39 AND n:[100 TO 7000}"), |n| n % 39 == 0 && (100..7000).contains(&n)),
        (string("pair:[50 TO 60]"), |n| n % 4 != 0 && (50..=60).contains(&(n % 100))),
        (string("_exists_:pair"), |n| n % 4 != 0),
        (string("key:k4*"), |n| n.to_string().starts_with('4')),
        (string("/w[2-9]|w[1-3][0-9]/"), |n| (2..40).any(|k| n % k == 0)),
        (json!({"terms": {"n": [0, 2047, 2048, 9998]}}), |n| [0, 2047, 2048, 9998].contains(&n)),
        (json!({"ids": {"values": ["4095", "5005", "5006"]}}), |n| [4095, 5006].contains(&n)),
        (json!({"match": {"text": {"query": "w2 w3 w5", "minimum_should_match": 2}}}), |n| {
            [2, 3, 5].iter().filter(|k| n % **k == 0).count() >= 2
        }),
    ];
    for (query, model) in cases {
        let expected: Vec<_> =
            (0..2 * SEGMENT_SIZE).filter(|n| model(*n) && !is_deleted(*n)).collect();
        for scoring in [false, true] {
            let prepared = prepare(&reader, &query, scoring).unwrap();
            let found = matches(&reader, &prepared);
            assert!(found.iter().map(|(n, ..)| n).eq(&expected), "{query}");
            let counts =
                (0..reader.segment_count()).map(|segment| prepared.count(segment).unwrap());
            assert_eq!(counts.sum::<u64>(), expected.len() as u64, "{query}");
            for (_, address, score) in found.into_iter().step_by(499).filter(|_| scoring) {
                assert_eq!(
                    prepared.explain(address).unwrap().map(|explanation| explanation.value),
                    score,
                    "{query}"
                );
            }
        }
    }

    let filter = xerj_elastic::dsl::parse_query(string("w35")).unwrap();
    let named = json!({"term": {"text": {"value": "w2", "_name": "even"}}});
    let query = json!({"bool": {"should": named, "must_not": string("w3")}});
    let filtered = reader.clone().with_filter(filter);
    let prepared = prepare(&filtered, &query, true).unwrap();
    let (first, address, _) = matches(&filtered, &prepared)[0];
    assert_eq!((first, prepared.matched_names(address).unwrap()), (70, vec!["even".to_owned()]));
    let targets = prepared.highlight_targets();
    assert_eq!(targets.len(), 1);
    assert!(matches!(&targets[0].terms, TargetTerms::Term(term) if term == "w2"));

    let deepest = (0..60).fold(
        json!({"simple_query_string": {"query": "w2 + w1 | ".repeat(64), "fields": ["text"]}}),
        |inner, _| json!({"bool": {"must": inner, "should": string("w3")}}),
    );
    let prepared = prepare(&reader, &deepest, true).unwrap();
    assert!(prepared.explain(matches(&reader, &prepared)[0].1).unwrap().is_some());

    for too_large in [
        json!({"match": {"text": {"query": "w ".repeat(1025), "lenient": true}}}),
        json!({"match_phrase": {"text": "w ".repeat(20_000)}}),
        json!({"simple_query_string": {"query": "a + b | ".repeat(100), "fields": ["text"]}}),
    ] {
        assert!(prepare(&reader, &too_large, true).is_err_and(|fault| fault.kind.status == 400));
    }
}
