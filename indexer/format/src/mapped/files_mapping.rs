//! The mapping that a folder's `-docs` index presents to Elasticsearch clients.

use std::sync::{Arc, LazyLock};

use serde_json::json;
use xerj_mapping::Mapping;

/// Returns the mapping that gives the types of a file's fields.
///
/// These fields are indexed in the schema's own tantivy fields, with analysers made for source
/// code, so the field numbers and analysers of this mapping are unused.
pub fn files_mapping() -> Arc<Mapping> {
    static MAPPING: LazyLock<Arc<Mapping>> = LazyLock::new(|| {
        let properties = json!({"properties": {
            "ax_path": {"type": "keyword"},
            "ax_format": {"type": "keyword"},
            "ax_modified": {"type": "date"},
            "title": {"type": "text"},
            "body": {"type": "semantic_text"},
            "language": {"type": "keyword"},
            "symbols": {"type": "object", "enabled": false},
            "defs": {"type": "text"},
            "symbol_count": {"type": "integer"},
        }});
        Arc::new(Mapping::default().merged(&properties).expect("the mapping of files is valid"))
    });
    Arc::clone(&MAPPING)
}
