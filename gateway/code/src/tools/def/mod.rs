//! Implements the `def` tool, which shows where a name is defined.

mod render;
mod request;

use xerj_api::{Reply, ReplyTo};
use xerj_format::FileRecord;

pub use self::request::{DefHit, DefRequest};
use crate::definitions::{FoundDefinition, find_definitions, suggest_definitions};
use crate::document_pages::code_location;
use crate::limits::{bytes_per_hit, checked_limit};
use crate::lines::{FileLines, truncate_at_line};
use crate::parallel::try_map;
use crate::scope::{ScopeArguments, named_file};
use crate::symbol_name::SymbolName;
use crate::{Corpus, Result, Tool};

const DEFAULT_LIMIT: usize = 10;
/// The maximum amount of text that one hit quotes.
const MAX_TEXT_BYTES: usize = 64 << 10;

/// Common names for kinds of definition, each with the name that the index uses.
const KIND_ALIASES: [(&str, &str); 8] = [
    ("const", "constant"),
    ("constructor", "function"),
    ("field", "property"),
    ("fn", "function"),
    ("method", "function"),
    ("namespace", "module"),
    ("typedef", "type"),
    ("var", "variable"),
];

impl Tool for DefRequest {
    fn package(&self) -> Option<&str> {
        self.package.as_deref()
    }

    fn answer(&self, corpora: &[Corpus]) -> Result<ReplyTo<Self>> {
        let name = SymbolName::parse(&self.name)?;
        let limit = checked_limit(self.limit, DEFAULT_LIMIT)?;
        let arguments = ScopeArguments {
            path: self.path.as_deref().into(),
            exclude: self.exclude.as_deref().into(),
            language: self.language.as_deref(),
        };
        let scopes = arguments.scopes(corpora)?;
        let kind = self.kind.as_deref().map(str::to_lowercase).filter(|kind| !kind.is_empty());
        let kind = kind.as_deref().map(canonical_kind);
        let found = find_definitions(&scopes, &name, kind)?;
        let hits = build_hits(&found[..limit.min(found.len())])?;
        let mut reply = Reply::new(hits, found.len() as u64);
        if found.is_empty() {
            reply.suggestions = suggest_definitions(corpora, &name)?;
        }
        Ok(reply)
    }

    fn named_files(&self, corpus: &Corpus) -> Vec<String> {
        named_file(self.path.as_deref(), corpus)
    }
}

fn canonical_kind(kind: &str) -> &str {
    KIND_ALIASES.iter().find(|(alias, _)| *alias == kind).map_or(kind, |(_, canonical)| canonical)
}

/// Builds the hits, decoding a file only once for each run of its definitions.
fn build_hits(found: &[FoundDefinition<'_>]) -> Result<Vec<DefHit>> {
    let max_bytes = bytes_per_hit(found.len(), MAX_TEXT_BYTES);
    let files = found.chunk_by(|a, b| std::ptr::eq(a.corpus, b.corpus) && a.file.key == b.file.key);
    let hits = try_map(files, |in_file| -> Result<Vec<_>> {
        let record = in_file[0].corpus.index.file(in_file[0].file.key)?;
        let lines = FileLines::of(&record)?;
        in_file.iter().map(|found| build_hit(found, &record, &lines, max_bytes)).collect()
    })?;
    Ok(hits.into_iter().flatten().collect())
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
    })
}
