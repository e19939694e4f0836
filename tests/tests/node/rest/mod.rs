//! Runs the requests in `tests/rest/*.rest`, each file on a node of its own.
//!
//! `XERJ_REST_FILE=aliases` runs one file. `XERJ_REST_URL` names a server to use instead, such as
//! OpenSearch; the indices that a file made there are deleted after it.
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
//! `@xerj-only-from-here WHY` marks all steps that follow.
//!
//! Headers and the body are optional. The body of `_bulk` and `_msearch` is sent as NDJSON. A reply
//! that is not JSON is compared as a string. In what is expected:
//!
//! | Written | Matches |
//! |---|---|
//! | an object | one with at least these keys |
//! | a key that starts with `/` | the value at that path, in which `*` is each item or value |
//! | an array | one of the same length, item by item |
//! | `3`, `0.25` | exactly 3; a number within one part in 100,000 of 0.25 |
//! | `{"$exact": X}` | X, with no further keys at any depth |
//! | `{"$unordered": [..]}` | these items in any order |
//! | `"$absent"`, `"$any"` | no value; any value |
//! | `"$contains TEXT"` | a string with TEXT in it |
//! | `"$save NAME"` | any value, which `${NAME}` stands for in later steps (a string without quotes) |

mod expectation;
mod script;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::Value;

use crate::harness::{Node, PATIENCE};
use expectation::{Comparison, Saved};
use script::{Applies, Step};

const NEED_KNN: [&str; 2] = ["memory.rest", "vectors.rest"];

#[test]
fn replies_are_as_the_rest_files_say() {
    let mut failures = Vec::new();
    for file in chosen_files() {
        failures.extend(match env::var("XERJ_REST_URL") {
            Ok(url) => Server::at(&url).run_and_clean_up(&file),
            Err(_) => Server::at(&Node::insecure().url).run(&file),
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

struct Server {
    url: String,
    agent: ureq::Agent,
}

impl Server {
    fn at(url: &str) -> Self {
        let config = ureq::Agent::config_builder().http_status_as_error(false).proxy(None);
        let agent = config.timeout_global(Some(PATIENCE)).build().new_agent();
        Self { url: url.trim_end_matches('/').to_owned(), agent }
    }

    fn run_and_clean_up(&self, file: &Path) -> Vec<String> {
        let indices = || -> BTreeSet<String> {
            let listing = self.ask("GET", "/_alias?expand_wildcards=all");
            listing.as_object().unwrap().keys().cloned().collect()
        };
        let before = indices();
        let failures = self.run(file);
        for made in indices().difference(&before) {
            let encoded: String = made.bytes().map(|byte| format!("%{byte:02X}")).collect();
            self.ask("DELETE", &format!("/{encoded}"));
        }
        failures
    }

    /// Describes each step that failed.
    fn run(&self, file: &Path) -> Vec<String> {
        let name = format!("tests/rest/{}", file.file_name().unwrap().display());
        let steps = match script::parse(&fs::read_to_string(file).unwrap()) {
            Ok(steps) => steps,
            Err((line, fault)) => return vec![format!("{name}:{line}: {fault}")],
        };
        let is_xerj = self.ask("GET", "/").get("xerj_version").is_some();
        let mut saved = Saved::default();
        let mut failures = Vec::new();
        for step in steps.iter().filter(|step| is_xerj || step.applies != Applies::ToXerjOnly) {
            if let Err(fault) = self.take(step, &mut saved)
                && (is_xerj || step.applies == Applies::ToBoth)
                && !(has_backend() && step.applies == Applies::Differently)
            {
                failures
                    .push(format!("{name}:{}: {} {}\n{fault}", step.line, step.method, step.path));
            }
        }
        failures
    }

    fn take(&self, step: &Step, saved: &mut Saved) -> Result<(), String> {
        let (status, reply) = self.send(step, saved).map_err(|error| format!("  {error}"))?;
        let mut faults = Vec::new();
        if step.status.map_or(status >= 300, |expected| expected != status) {
            faults.push(format!("the status is {status}, not {}", step.status.unwrap_or(200)));
        } else if !step.expected.trim().is_empty() {
            let expected = serde_json::from_str(&saved.fill(&step.expected))
                .map_err(|error| format!("  what follows `=>` is not JSON: {error}"))?;
            faults = Comparison::of(&expected, &reply, saved);
        }
        if faults.is_empty() {
            return Ok(());
        }
        Err(format!("  {}\n  reply: {:.1500}", faults.join("\n  "), reply.to_string()))
    }

    fn ask(&self, method: &str, path: &str) -> Value {
        let step = Step { method: method.into(), path: path.into(), ..Step::default() };
        self.send(&step, &Saved::default()).unwrap().1
    }

    fn send(&self, step: &Step, saved: &Saved) -> Result<(u16, Value), ureq::Error> {
        let url = format!("{}{}", self.url, escape_for_url(&saved.fill(&step.path)));
        let mut request = ureq::http::Request::builder().method(step.method.as_str()).uri(url);
        for (name, value) in &step.headers {
            request = request.header(name, value);
        }
        let has_type =
            step.headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("content-type"));
        if !step.body.is_empty() && !has_type {
            let is_lines = ["/_bulk", "/_msearch"].iter().any(|route| step.path.contains(route));
            let media_type = if is_lines { "application/x-ndjson" } else { "application/json" };
            request = request.header("content-type", media_type);
        }
        let mut response = match (step.body.as_str(), step.method.as_str()) {
            ("", "GET" | "HEAD" | "DELETE") => self.agent.run(request.body(())?)?,
            (body, _) => self.agent.run(request.body(saved.fill(body))?)?,
        };
        let text = response.body_mut().read_to_string()?;
        let reply = serde_json::from_str(&text).ok().filter(Value::is_object);
        let reply = reply.or_else(|| serde_json::from_str(&text).ok().map(Value::Array));
        Ok((response.status().as_u16(), reply.unwrap_or(Value::String(text))))
    }
}

/// Lets a file write `?q=title:"a b"` as it reads.
fn escape_for_url(path: &str) -> String {
    let escape = |byte: u8| match byte.is_ascii_graphic() && !br#""<>\^`{|}[]#"#.contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    path.bytes().map(escape).collect()
}
