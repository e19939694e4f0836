//! Implements the `grep` tool, which finds the lines that match a pattern.
//!
//! The search has three steps. `trigram_plan` derives a trigram query from the [`Pattern`], and the
//! index returns the files that may match. `search` then runs the pattern on the stored text of
//! those files, and `page` picks the requested matches. Finally, `hit_builder` makes the hits.

mod file_selection;
mod flags;
mod hit_builder;
mod multiline;
mod page;
mod pattern;
mod render;
mod request;
mod search;
mod trigram_plan;

use xerj_api::ReplyTo;

pub use self::multiline::LineSpan;
pub use self::pattern::Pattern;
pub use self::request::{GrepHit, GrepRequest, GrepSummary};
use self::search::{GrepSearch, MAX_COUNTING_BYTES};
use crate::definitions::suggest_definitions;
use crate::hit_tables::{self, Fixtures};
use crate::limits::checked_limit;
use crate::scope::{FolderScope, Selection, named_file};
use crate::symbol_name::SymbolName;
use crate::{Corpus, Result, Tool, ToolError};

const DEFAULT_LIMIT: usize = 50;
/// The maximum number of context lines on each side of a hit.
const MAX_CONTEXT: usize = 50;

/// The regex flag that lets `.` match a line ending.
const DOT_ALL: &str = "(?s)";

impl Tool for GrepRequest {
    fn package(&self) -> Option<&str> {
        self.package.as_deref()
    }

    fn answer(&self, corpora: &[Corpus]) -> Result<ReplyTo<Self>> {
        let limit = checked_limit(self.limit, DEFAULT_LIMIT)?;
        self.check_ranges()?;
        let search = GrepSearch { request: self, pattern: Pattern::new(self)? };
        let Selection { scopes, path_warning } = file_selection::select(self, corpora)?;
        let mut reply = search.run(&scopes, self.offset.unwrap_or(0), limit, u64::MAX)?;
        reply.summary.path_warning = path_warning;
        if !self.files_only {
            let places = reply.hits.iter().map(|hit| (hit, &hit.location));
            reply.summary.tables =
                hit_tables::describe(corpora, places, Fixtures::for_search_in(&self.path))?;
        }
        if reply.total == 0 {
            reply.summary.would_match_with = change_that_would_match(self, &scopes)?;
            let is_identifier = self
                .pattern
                .chars()
                .all(|character| character == '_' || character.is_alphanumeric());
            if is_identifier {
                reply.suggestions =
                    suggest_definitions(corpora, &SymbolName::parse(&self.pattern)?)?;
            }
        }
        Ok(reply)
    }

    fn named_files(&self, corpus: &Corpus) -> Vec<String> {
        named_file(&self.path, corpus)
    }
}

impl GrepRequest {
    fn check_ranges(&self) -> Result<()> {
        let contexts = [("context", self.context), ("before", self.before), ("after", self.after)];
        if let Some((name, _)) = contexts.iter().find(|(_, lines)| *lines > Some(MAX_CONTEXT)) {
            return Err(ToolError::Invalid(format!(
                "{name} may be at most {MAX_CONTEXT}; read the file for more"
            )));
        }
        if self.max_count == Some(0) {
            return Err(ToolError::Invalid("max_count must be 1 or more".into()));
        }
        Ok(())
    }

    fn lines_before(&self) -> usize {
        self.before.or(self.context).unwrap_or(0)
    }

    fn lines_after(&self) -> usize {
        self.after.or(self.context).unwrap_or(0)
    }
}

/// Returns the argument or the regex flag that would make a search without matches find something,
/// if a bounded search can tell.
fn change_that_would_match(
    request: &GrepRequest,
    scopes: &[FolderScope<'_>],
) -> Result<Option<String>> {
    let is_regex = !request.literal && regex_syntax::escape(&request.pattern) != request.pattern;
    let with_dot_all = || format!("{DOT_ALL}{}", request.pattern);
    let relaxed_requests = [
        is_regex.then(|| ("literal", GrepRequest { literal: true, ..request.clone() })),
        (is_regex && request.multiline && request.pattern.contains('.'))
            .then(|| (DOT_ALL, GrepRequest { pattern: with_dot_all(), ..request.clone() })),
        (!request.ignore_case)
            .then(|| ("ignore_case", GrepRequest { ignore_case: true, ..request.clone() })),
    ];
    for (change, request) in relaxed_requests.iter().flatten() {
        let Ok(pattern) = Pattern::new(request) else { continue };
        if (GrepSearch { request, pattern }).run(scopes, 0, 1, MAX_COUNTING_BYTES)?.total > 0 {
            return Ok(Some((*change).to_owned()));
        }
    }
    Ok(None)
}
