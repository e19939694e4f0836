//! Checks that any search request gets either results or a client error, never a server error.

use std::sync::{Arc, LazyLock};

use serde_json::{Map, Value, json};
use tempfile::TempDir;
use xerj_elastic::reader::{IndexReader, TopKResolver};
use xerj_elastic::search::{DEFAULT_MAX_RESULT_WINDOW, SearchContext, SearchRequest};
use xerj_embedders::client::Embedder;
use xerj_format::Snapshot;
use xerj_format::mapped::{self, AnalysedSource, DocumentRecord};
use xerj_mapping::Mapping;

const NOW: i64 = 1_700_000_000_000;

static INDEX: LazyLock<IndexReader> =
    LazyLock::new(|| index().expect("a small index can be written to the temporary folder"));

pub(crate) fn body(input: &[u8]) -> bool {
    xerj_elastic::dsl::json_object(input).is_ok_and(is_answered)
}

pub(crate) fn query_string(input: &[u8]) -> bool {
    let text = String::from_utf8_lossy(input);
    let [is_classic, _] = ["query_string", "simple_query_string"].map(|dialect| {
        let query = json!({dialect: {"query": text, "fields": ["text^2", "key"]}});
        let highlight = json!({"fields": {"*": {}}});
        is_answered(Map::from_iter([("query".into(), query), ("highlight".into(), highlight)]))
    });
    is_classic
}

fn is_answered(body: Map<String, Value>) -> bool {
    let readers = std::slice::from_ref(&*INDEX);
    let found = SearchRequest::parse(body).and_then(|request| {
        request.validate(false)?;
        request.check_window(DEFAULT_MAX_RESULT_WINDOW)?;
        let mut query = request.query.clone();
        TopKResolver::new(readers, &Embedder::default(), NOW)
            .resolve(&mut query, request.default_k())?;
        let file_passages = &|_: &_| Ok(None);
        let context =
            SearchContext { readers, query: &query, now: NOW, typed_keys: true, file_passages };
        xerj_elastic::search::search(&context, &request)
    });
    match &found {
        Ok(found) => _ = serde_json::to_string(found).expect("a reply can be written"),
        Err(fault) => assert!(fault.kind.status < 500 && !fault.reason.is_empty(), "{fault:?}"),
    }
    found.is_ok()
}

/// Builds an index of two segments that has every field type, including extreme values.
fn index() -> Result<IndexReader, Box<dyn std::error::Error>> {
    let mapping = Mapping::default().merged(&json!({"properties": {
        "text": {"type": "text", "fields": {"english": {"type": "text", "analyzer": "english"}}},
        "key": {"type": "keyword"}, "n": {"type": "long"}, "price": {"type": "double"},
        "at": {"type": "date"}, "ip": {"type": "ip"}, "flag": {"type": "boolean"},
    }}))?;
    let sources = [
        json!({"text": "The quick brown fox", "key": "a", "n": 1, "price": 2.5,
               "at": "2024-03-31"}),
        json!({"text": ["quick foxes. Lazy dogs!", "naïve 数据 😀"], "key": ["a", "é"], "n": [7, -3]}),
        json!({"text": "", "key": "", "at": "2023-10-29T01:30:00Z", "ip": "10.0.0.1",
               "flag": true}),
        json!({"key": "end", "n": [i64::MIN, i64::MAX], "price": [-1e308, 1e308], "ip": "::1"}),
        json!({"key": "end", "at": ["0001-01-01", "9999-12-30"], "flag": false}),
        json!({}),
    ];
    // The index stays readable after its files are deleted, because they are already open.
    let folder = TempDir::new()?;
    mapped::create_index(folder.path())?;
    let mut writer = xerj_format::directory::open_for_writing(folder.path())?
        .writer_with_num_threads(1, 20 << 20)?;
    for (seq_no, source) in (0..).zip(sources) {
        let id = seq_no.to_string();
        let source = source.to_string();
        let record = DocumentRecord { id, version: 1, seq_no, source };
        writer.run([AnalysedSource::new(&mapping, &record.source)?.0.into_operation(&record)])?;
        if seq_no % 3 == 2 {
            writer.commit()?;
        }
    }
    Ok(IndexReader::for_documents(
        "fuzz",
        Arc::new(mapping),
        Arc::new(Snapshot::open(folder.path())?),
    ))
}
