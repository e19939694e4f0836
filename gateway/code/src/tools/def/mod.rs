//! Implements the `def` tool, which shows where a name is defined.

mod lookup;
mod name_list;
mod render;
mod render_several;
mod request;

use itertools::Itertools;
use xerj_api::{Reply, ReplyTo};
use xerj_format::FileRecord;

use self::lookup::{Lookup, look_up, suggest};
pub(crate) use self::name_list::split_names;
pub use self::request::{DefHit, DefRequest, DefSummary, NameResult};
use crate::definitions::{FoundDefinition, find_definitions};
use crate::document_pages::code_location;
use crate::limits::{bytes_per_hit, checked_limit};
use crate::lines::{FileLines, truncate_at_line};
use crate::parallel::try_map;
use crate::scope::{FolderScope, ScopeArguments, named_file};
use crate::symbol_name::SymbolName;
use crate::{Corpus, Result, Tool, ToolError};

const DEFAULT_LIMIT: usize = 10;
const MAX_NAMES: usize = 20;
/// The maximum amount of text that one hit quotes.
const MAX_TEXT_BYTES: usize = 64 << 10;

/// Common names for kinds of definition, each with the name that the index uses.
const KIND_ALIASES: [(&str, &str); 10] = [
    ("const", "constant"),
    ("constructor", "function"),
    ("def", "function"),
    ("field", "property"),
    ("fn", "function"),
    ("func", "function"),
    ("method", "function"),
    ("namespace", "module"),
    ("typedef", "type"),
    ("var", "variable"),
];

impl Tool for DefRequest {
    fn package(&self) -> Option<&str> {
        self.package.as_deref()
    }

    fn import_follower(&self) -> Option<&dyn crate::packages::FollowsImports<Self>> {
        Some(self)
    }

    fn answer(&self, corpora: &[Corpus]) -> Result<ReplyTo<Self>> {
        let limit = checked_limit(self.limit, DEFAULT_LIMIT)?;
        let arguments = ScopeArguments {
            path: (&self.path).into(),
            exclude: (&self.exclude).into(),
            language: self.language.as_deref(),
        };
        let scopes = arguments.scopes(corpora)?;
        let kind = self.kind.as_deref().map(str::to_lowercase).filter(|kind| !kind.is_empty());
        let kind = kind.as_deref().map(canonical_kind);
        let names = requested_names(&self.name, &scopes)?;
        let mut reply: ReplyTo<Self> = Reply::new(Vec::new(), 0);
        for name in &names {
            let Lookup { found, is_incomplete, matched_as } = look_up(&scopes, name, kind)?;
            let shown = &found[..limit.min(found.len())];
            let max_bytes = bytes_per_hit(shown.len() * names.len(), MAX_TEXT_BYTES);
            reply.hits.extend(build_hits(shown, name, max_bytes)?);
            reply.total += found.len() as u64;
            reply.total_is_lower_bound |= is_incomplete;
            let suggestions = if found.is_empty() { suggest(corpora, name)? } else { Vec::new() };
            reply.suggestions.extend(suggestions.clone());
            reply.summary.names.push(NameResult {
                name: name.to_string(),
                total: found.len() as u64,
                total_is_lower_bound: is_incomplete,
                matched_as,
                suggestions,
            });
        }
        Ok(reply)
    }

    fn named_files(&self, corpus: &Corpus) -> Vec<String> {
        named_file(&self.path, corpus)
    }
}

/// Returns the names in the `name` argument. Text with commas is one name if something has exactly
/// that name, as a test may.
fn requested_names<'a>(text: &'a str, scopes: &[FolderScope<'_>]) -> Result<Vec<&'a str>> {
    let text = text.trim();
    let names = split_names(text).into_iter().unique().collect_vec();
    let is_one_name = names.is_empty()
        || (names.len() > 1
            && !find_definitions(scopes, &SymbolName::unqualified(text), None)?.is_empty());
    if is_one_name {
        return Ok(vec![text]);
    }
    if names.len() > MAX_NAMES {
        return Err(ToolError::Invalid(format!(
            "one call looks up at most {MAX_NAMES} names; split the list"
        )));
    }
    Ok(names)
}

fn canonical_kind(kind: &str) -> &str {
    KIND_ALIASES.iter().find(|(alias, _)| *alias == kind).map_or(kind, |(_, canonical)| canonical)
}

/// Builds the hits, decoding a file only once for each run of its definitions.
fn build_hits(
    found: &[FoundDefinition<'_>],
    requested: &str,
    max_bytes: usize,
) -> Result<Vec<DefHit>> {
    let files = found.chunk_by(|a, b| std::ptr::eq(a.corpus, b.corpus) && a.file.key == b.file.key);
    let hits = try_map(files, |in_file| -> Result<Vec<_>> {
        let record = in_file[0].corpus.index.file(in_file[0].file.key)?;
        let lines = FileLines::of(&record)?;
        in_file.iter().map(|found| build_hit(found, &record, &lines, max_bytes)).collect()
    })?;
    let with_request = |hit| DefHit { requested: requested.to_owned(), ..hit };
    Ok(hits.into_iter().flatten().map(with_request).collect())
}

fn build_hit(
    found: &FoundDefinition<'_>,
    record: &FileRecord,
    lines: &FileLines,
    max_bytes: usize,
) -> Result<DefHit> {
    xerj_proto::fault::check_cancelled()?;
    let FoundDefinition { corpus, file, symbol, .. } = found;
    let whole = lines.get(symbol.line..=symbol.end_line);
    let text = truncate_at_line(whole, max_bytes);
    let preamble = lines.get(symbol.start_line..=symbol.line - 1);
    Ok(DefHit {
        index: corpus.folder.docs_index(),
        path: file.path.clone(),
        location: code_location(record, symbol.line)?,
        line: symbol.line,
        end_line: symbol.end_line,
        name: symbol.name.clone(),
        kind: symbol.kind.clone(),
        container: Some(symbol.container.clone()).filter(|container| !container.is_empty()),
        text: text.to_owned(),
        clipped: text.len() < whole.len(),
        preamble: if preamble.len() <= max_bytes { preamble.to_owned() } else { String::new() },
        ..DefHit::default()
    })
}
