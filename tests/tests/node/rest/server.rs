//! Sends the steps of a `.rest` file to one server.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::Value;

use super::expectation::{Comparison, SavedValues};
use super::has_backend;
use super::script::{self, Applies, Step};
use crate::harness::{Node, http_agent};

/// Runs `.rest` files against one server, which is a xerj node or OpenSearch.
pub(crate) struct ScriptRunner {
    url: String,
    /// The API key for steps that have no `Authorization` header.
    key: Option<String>,
    agent: ureq::Agent,
}

impl ScriptRunner {
    pub(crate) fn of(node: &Node) -> Self {
        Self { key: node.key.clone(), ..Self::at(&node.url) }
    }

    pub(super) fn at(url: &str) -> Self {
        Self { url: url.trim_end_matches('/').to_owned(), key: None, agent: http_agent() }
    }

    /// Runs a file like [`Self::run`], and then deletes the indices that it created.
    pub(super) fn run_and_clean_up(&self, file: &Path) -> Vec<String> {
        let indices = || -> BTreeSet<String> {
            let listing = self.ask("GET", "/_alias?expand_wildcards=all");
            listing.as_object().unwrap().keys().cloned().collect()
        };
        let before = indices();
        let failures = self.run(file);
        for created in indices().difference(&before) {
            let encoded: String = created.bytes().map(|byte| format!("%{byte:02X}")).collect();
            self.ask("DELETE", &format!("/{encoded}"));
        }
        failures
    }

    /// Runs the steps of a file, and returns a description of each step that failed.
    pub(crate) fn run(&self, file: &Path) -> Vec<String> {
        let name = file.display();
        let steps = match script::parse(&fs::read_to_string(file).unwrap()) {
            Ok(steps) => steps,
            Err((line, message)) => return vec![format!("{name}:{line}: {message}")],
        };
        let is_xerj = self.ask("GET", "/").get("xerj_version").is_some();
        let mut saved = SavedValues::default();
        let mut failures = Vec::new();
        for step in steps.iter().filter(|step| is_xerj || step.applies != Applies::ToXerjOnly) {
            if let Err(message) = self.run_step(step, &mut saved)
                && (is_xerj || step.applies == Applies::ToBoth)
                && !(has_backend() && step.applies == Applies::Differently)
            {
                failures.push(format!(
                    "{name}:{}: {} {}\n{message}",
                    step.line, step.method, step.path
                ));
            }
        }
        failures
    }

    fn run_step(&self, step: &Step, saved: &mut SavedValues) -> Result<(), String> {
        let (status, reply) = self.send(step, saved).map_err(|error| format!("  {error}"))?;
        let mut mismatches = Vec::new();
        if step.status.map_or(status >= 300, |expected| expected != status) {
            mismatches.push(format!("the status is {status}, not {}", step.status.unwrap_or(200)));
        } else if !step.expected.trim().is_empty() {
            let expected = serde_json::from_str(&saved.fill(&step.expected))
                .map_err(|error| format!("  what follows `=>` is not JSON: {error}"))?;
            mismatches = Comparison::of(&expected, &reply, saved);
        }
        if mismatches.is_empty() {
            return Ok(());
        }
        Err(format!("  {}\n  reply: {:.1500}", mismatches.join("\n  "), reply.to_string()))
    }

    fn ask(&self, method: &str, path: &str) -> Value {
        let step = Step { method: method.into(), path: path.into(), ..Step::default() };
        self.send(&step, &SavedValues::default()).unwrap().1
    }

    fn send(&self, step: &Step, saved: &SavedValues) -> Result<(u16, Value), ureq::Error> {
        let url = format!("{}{}", self.url, escape_for_url(&saved.fill(&step.path)));
        let mut request = ureq::http::Request::builder().method(step.method.as_str()).uri(url);
        for (name, value) in &step.headers {
            request = request.header(name, value);
        }
        let has = |header| step.headers.iter().any(|(name, _)| name.eq_ignore_ascii_case(header));
        if let Some(key) = self.key.as_ref().filter(|_| !has("authorization")) {
            request = request.header("authorization", format!("ApiKey {key}"));
        }
        if !step.body.is_empty() && !has("content-type") {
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

/// Percent-encodes unsafe characters, so that a file can contain `?q=title:"a b"` unescaped.
fn escape_for_url(path: &str) -> String {
    let escape = |byte: u8| {
        let is_safe = byte.is_ascii_graphic() && !br#""<>\^`{|}[]#"#.contains(&byte);
        if is_safe { char::from(byte).to_string() } else { format!("%{byte:02X}") }
    };
    path.bytes().map(escape).collect()
}
