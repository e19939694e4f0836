//! Lists the argument names that agents know from their hosts' own tools.
//!
//! A model that has learnt Claude Code's `Grep` or Gemini CLI's `grep_search` often sends those
//! names to xerj too. They are accepted, and left out of the schemas.

use serde_json::Value;
use xerj_api::MAX_LIMIT;

use super::ParameterType::{self, Choice, Count, Flag, Name, Paths, Texts};
use super::{Parameter, Role};

/// The arguments that a host adds to the schema of every tool for its own use, and then forwards.
/// Gemini CLI orders parallel calls by `wait_for_previous`.
pub(super) const ADDED_BY_HOSTS: &[&str] = &["wait_for_previous"];

const OUTPUT_MODES: &[&str] = &["content", "files_with_matches", "count"];

/// `glob` and `type` are missing here, because `grep` declares them itself.
const GREP: &[Parameter] = &[
    // These are the names of Claude Code.
    alias("-i", Flag, "ignore_case", if_set),
    alias("-A", Count, "after", Some),
    alias("-B", Count, "before", Some),
    alias("-C", Count, "context", Some),
    alias("head_limit", Count, "limit", as_limit),
    // The list of files has each file's count, so it serves both of the other modes.
    alias("output_mode", Choice(OUTPUT_MODES), "files_only", |mode| {
        (mode != "content").then_some(Value::Bool(true))
    }),
    // Every hit has its line number, so this sets nothing.
    alias("-n", Flag, "", |_| None),
    // These are the names of Gemini CLI.
    alias("dir_path", Paths, "path", Some),
    alias("include", Texts, "glob", Some),
    alias("include_pattern", Texts, "glob", Some),
    alias("names_only", Flag, "files_only", if_set),
    alias("fixed_strings", Flag, "literal", if_set),
    alias("case_sensitive", Flag, "ignore_case", |is_sensitive| {
        (is_sensitive == false).then_some(Value::Bool(true))
    }),
    alias("total_max_matches", Count, "limit", as_limit),
    alias("max_matches_per_file", Count, "max_count", Some),
];

const READ: &[Parameter] = &[alias("file_path", Name, "path", Some)];

/// Returns the aliases of the code tool with this name.
pub(crate) fn aliases_of(tool: &str) -> &'static [Parameter] {
    match tool {
        "grep" => GREP,
        "read" => READ,
        _ => &[],
    }
}

const fn alias(
    name: &'static str,
    kind: ParameterType,
    target: &'static str,
    convert: fn(Value) -> Option<Value>,
) -> Parameter {
    Parameter { role: Role::Alias { target, convert }, ..Parameter::optional(name, kind, "") }
}

fn if_set(flag: Value) -> Option<Value> {
    (flag == true).then_some(flag)
}

/// Converts a host's limit, which has no maximum and is switched off by 0.
fn as_limit(limit: Value) -> Option<Value> {
    let limit = limit.as_u64().filter(|limit| *limit > 0).unwrap_or(u64::MAX);
    Some(limit.min(MAX_LIMIT as u64).into())
}
