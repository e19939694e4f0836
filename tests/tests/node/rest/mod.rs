//! Runs the requests in `tests/rest/*.rest`, with a fresh node for each file.
//!
//! `XERJ_REST_FILE=aliases` runs one file. `XERJ_REST_URL` names a server to use instead, such as
//! OpenSearch. The indices that a file creates there are deleted afterwards.
//!
//! ```text
//! # A comment. A step without `=>` only has to succeed.
//! PUT /notes/_doc/1?refresh
//! {"text": "first"}
//!
//! POST /notes/_search?scroll=1m
//! Accept: application/json
//! {"size": 1}
//! => 200 {"_scroll_id": "$save scroll",
//!         "/hits/hits/*/_id": ["1"]}
//!
//! @differs OpenSearch is sent this step, but its reply is not checked. Say why here.
//! DELETE /_search/scroll/${scroll}
//! => 200
//!
//! @xerj-only OpenSearch is not sent this step. Say why here.
//! POST /notes/_pit?keep_alive=1m
//! ```
//!
//! `@xerj-only-from-here WHY` applies `@xerj-only` to all steps that follow.
//!
//! Headers and the body are optional. The body of `_bulk` and `_msearch` is sent as NDJSON. A reply
//! that is not JSON is compared as a string. The expected value after `=>` has this syntax:
//!
//! | Written | Matches |
//! |---|---|
//! | an object | an object with at least these keys |
//! | a key that starts with `/` | the value at that path, in which `*` is each item or value |
//! | an array | an array of the same length, item by item |
//! | `3`, `0.25` | exactly 3; a number within one part in 100,000 of 0.25 |
//! | `{"$exact": X}` | X, with no further keys at any depth |
//! | `{"$unordered": [..]}` | these items in any order |
//! | `"$absent"`, `"$any"` | no value; any value |
//! | `"$contains TEXT"` | a string with TEXT in it |
//! | `"$save NAME"` | any value, which later steps insert as `${NAME}` (strings without quotes) |

mod expectation;
mod script;
mod server;

use std::path::{Path, PathBuf};
use std::{env, fs};

pub(crate) use self::server::ScriptRunner;
use crate::harness::Node;

/// The files that need kNN, and so are skipped on the test cluster.
const NEED_KNN: [&str; 2] = ["memory.rest", "vectors.rest"];

#[test]
fn replies_match_the_rest_files() {
    let mut failures = Vec::new();
    for file in chosen_files() {
        failures.extend(match env::var("XERJ_REST_URL") {
            Ok(url) => ScriptRunner::at(&url).run_and_clean_up(&file),
            Err(_) => ScriptRunner::of(&Node::insecure()).run(&file),
        });
    }
    assert!(failures.is_empty(), "{} steps failed\n\n{}", failures.len(), failures.join("\n\n"));
}

fn has_backend() -> bool {
    env::var_os("XERJ_TEST_BACKEND").is_some()
}

fn chosen_files() -> Vec<PathBuf> {
    let only = env::var_os("XERJ_REST_FILE").map(PathBuf::from);
    let folder = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("rest")).unwrap();
    let mut files: Vec<_> = folder
        .map(|entry| entry.unwrap().path())
        .filter(|file| file.extension().is_some_and(|extension| extension == "rest"))
        .filter(|file| !has_backend() || !NEED_KNN.iter().any(|name| file.ends_with(name)))
        .filter(|file| only.as_ref().is_none_or(|only| only.file_stem() == file.file_stem()))
        .collect();
    assert!(!files.is_empty(), "tests/rest has no such file: {only:?}");
    files.sort();
    files
}
