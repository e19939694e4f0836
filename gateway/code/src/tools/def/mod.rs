//! `def`: where a name is defined.

pub(crate) mod render;
mod request;

use itertools::Itertools;
use xerj_api::{Reply, ReplyTo};
use xerj_format::FileRecord;
use xerj_format::analysis::name_term;
use xerj_format::lookup::{FileEntry, Selector};
use xerj_proto::Symbol;
use xerj_proto::path::file_name;

pub use self::request::{DefHit, DefRequest};
use crate::file::{Lines, head};
use crate::name::{Fit, Name};
use crate::parallel::try_map;
use crate::places::location_of_code;
use crate::role::Role;
use crate::scope::{Narrowing, Scope, named_file};
use crate::{Corpus, Result, Tool, bytes_per_hit, checked_limit};

const DEFAULT_LIMIT: usize = 10;
const MAX_TEXT_BYTES: usize = 64 << 10;
const MAX_SUGGESTIONS: usize = 6;

/// What people call kinds that go by another name here.
const KIND_NAMES: [(&str, &str); 8] = [
    ("const", "constant"),
    ("constructor", "function"),
    ("field", "property"),
    ("fn", "function"),
    ("method", "function"),
    ("namespace", "module"),
    ("typedef", "type"),
    ("var", "variable"),
];

/// A definition of the name that was asked for.
pub(crate) struct Found<'a> {
    pub(crate) corpus: &'a Corpus,
    pub(crate) file: FileEntry,
    pub(crate) symbol: Symbol,
    /// The symbol's position in the outline of its file.
    pub(crate) position: usize,
    fit: Fit,
}

impl Tool for DefRequest {
    fn answer(&self, corpora: &[Corpus]) -> Result<ReplyTo<Self>> {
        let name = Name::parse(&self.name)?;
        let limit = checked_limit(self.limit, DEFAULT_LIMIT)?;
        let narrowing = Narrowing {
            path: self.path.as_deref(),
            exclude: self.exclude.as_deref(),
            language: self.language.as_deref(),
        };
        let scopes = narrowing.scopes(corpora)?;
        let kind = self.kind.as_deref().map(str::to_lowercase).filter(|kind| !kind.is_empty());
        let kind = kind.as_deref().map(|kind| {
            KIND_NAMES.iter().find(|(name, _)| *name == kind).map_or(kind, |(_, known)| known)
        });
        let found = definitions(&scopes, &name, kind)?;
        let hits = hits(&found[..limit.min(found.len())])?;
        let mut reply = Reply::new(hits, found.len() as u64);
        if found.is_empty() {
            reply.suggestions = suggestions(corpora, &name)?;
        }
        Ok(reply)
    }

    fn named_files(&self, corpus: &Corpus) -> Vec<String> {
        named_file(self.path.as_deref(), corpus)
    }
}

/// The definitions that fit `name` best: real ones before prototypes, and source before tests.
pub(crate) fn definitions<'a>(
    scopes: &[Scope<'a>],
    name: &Name<'_>,
    kind: Option<&str>,
) -> Result<Vec<Found<'a>>> {
    let mut found = Vec::new();
    for Scope { corpus, filter } in scopes {
        let defining = name
            .spellings()
            .map(|spelling| corpus.index.files(Selector::Defines(spelling), filter));
        let files: Vec<FileEntry> = defining.flatten_ok().try_collect()?;
        let files: Vec<_> = files.into_iter().unique_by(|file| file.key).collect();
        let in_file = |file: &FileEntry| -> Result<Vec<_>> {
            let place = format!("{}/{}", file_name(&corpus.folder.root), file.path);
            let symbols = corpus.index.file(file.key)?.outline()?.symbols.into_iter().enumerate();
            let of_kind = symbols.filter(|(_, symbol)| kind.is_none_or(|kind| symbol.kind == kind));
            let fitting = of_kind.filter_map(|(position, symbol)| {
                let fit = name.fit(&symbol, &place)?;
                Some(Found { fit, corpus, file: file.clone(), symbol, position })
            });
            Ok(fitting.collect())
        };
        found.extend(try_map(&files, in_file)?.into_iter().flatten());
    }
    let best = found.iter().map(|found| found.fit).min();
    found.retain(|found| Some(found.fit) == best);
    found.sort_by_cached_key(|Found { file, symbol, .. }| {
        let is_minor =
            ["module", "property", "variable", "variant"].contains(&symbol.kind.as_str());
        let role = Role::of(&file.path).within(&symbol.container);
        let is_declared_only = symbol.kind == "prototype"
            || [".d.ts", ".pyi"].iter().any(|end| file.path.ends_with(end));
        (
            role > Role::Source,
            is_declared_only,
            is_minor,
            role,
            !symbol.container.is_empty(),
            file.path.matches('/').count(),
        )
    });
    Ok(found)
}

/// The definitions that a name with no answer may have meant: the bare name anywhere, or else
/// names that are spelt almost like it.
pub(crate) fn suggestions(corpora: &[Corpus], name: &Name<'_>) -> Result<Vec<String>> {
    let everywhere = Narrowing::default().scopes(corpora)?;
    let named = |bare: &str| definitions(&everywhere, &Name::unqualified(bare), None);
    let describe = |Found { symbol, file, corpus, .. }: &Found<'_>| {
        let path = match corpora.iter().map(|corpus| &corpus.folder.root).all_equal() {
            true => file.path.clone(),
            false => format!("{}/{}", corpus.folder.root, file.path),
        };
        format!("{} ({} in {path}:{})", symbol.qualified_name(), symbol.kind, symbol.line)
    };
    let same_name = named(name.bare)?;
    if !same_name.is_empty() {
        return Ok(same_name.iter().take(MAX_SUGGESTIONS).map(describe).collect());
    }
    let wanted = name_term(name.bare);
    let respelt = [wanted.replace('_', ""), xerj_format::analysis::parts(name.bare).join("_")];
    let close = corpora.iter().map(|corpus| corpus.index.close_names(name.bare)).flatten_ok();
    let mut close: Vec<String> = close.try_collect()?;
    close.sort_by_cached_key(|close| strsim::damerau_levenshtein(&wanted, close));
    let mut suggestions = Vec::new();
    for close in respelt.into_iter().chain(close).unique().take(MAX_SUGGESTIONS * 2) {
        suggestions.extend(named(&close)?.first().map(describe));
    }
    Ok(suggestions.into_iter().unique().take(MAX_SUGGESTIONS).collect())
}

/// The file in one of [`suggestions`].
pub(crate) fn suggested_path(suggestion: &str) -> Option<&str> {
    let (_, place) = suggestion.split_once(" (")?.1.split_once(" in ")?;
    Some(place.rsplit_once(':')?.0)
}

/// Unpacks a file once for each run of its definitions.
fn hits(found: &[Found<'_>]) -> Result<Vec<DefHit>> {
    let max_bytes = bytes_per_hit(found.len(), MAX_TEXT_BYTES);
    let files = found.chunk_by(|a, b| std::ptr::eq(a.corpus, b.corpus) && a.file.key == b.file.key);
    let hits = try_map(files, |in_file| -> Result<Vec<_>> {
        let record = in_file[0].corpus.index.file(in_file[0].file.key)?;
        let lines = Lines::of(&record)?;
        in_file.iter().map(|found| hit(found, &record, &lines, max_bytes)).collect()
    })?;
    Ok(hits.into_iter().flatten().collect())
}

fn hit(found: &Found<'_>, record: &FileRecord, lines: &Lines, max_bytes: usize) -> Result<DefHit> {
    xerj_proto::fault::check_cancelled()?;
    let Found { corpus, file, symbol, .. } = found;
    let whole = lines.get(symbol.line..=symbol.end_line);
    let text = head(whole, max_bytes);
    let preamble = lines.get(symbol.start_line..=symbol.line - 1);
    Ok(DefHit {
        index: corpus.folder.docs_index(),
        path: file.path.clone(),
        location: location_of_code(record, symbol.line)?,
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
