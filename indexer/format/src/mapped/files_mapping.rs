//! The mapping that a folder's `-docs` index shows.

use std::sync::{Arc, LazyLock};

use serde_json::json;
use xerj_mapping::Mapping;

/// The types of a file's fields. Their terms and columns are the schema's own, with analysers that
/// know source code, so the numbers and analysers of this mapping mean nothing.
pub fn files_mapping() -> Arc<Mapping> {
    static MAPPING: LazyLock<Arc<Mapping>> = LazyLock::new(|| {
        let properties = json!({"properties": {
            "ax_path": {"type": "keyword"},
            "ax_format": {"type": "keyword"},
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
