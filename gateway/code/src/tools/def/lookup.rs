//! Looks up one name for `def`: as it is written, as a stack trace spells it, and as a key path.

use xerj_proto::keys::{ITEM_KIND, KEY_KIND, key_segments};

use crate::definitions::{
    FoundDefinition, MAX_SUGGESTIONS, describe_definition, find_definitions, suggest_definitions,
};
use crate::file_role::FileRole;
use crate::key_path::{FoundKeys, KeyPath};
use crate::packages::exported_definitions;
use crate::scope::{FolderScope, ScopeArguments};
use crate::symbol_name::{NameMatch, SymbolName};
use crate::trace_name::TraceName;
use crate::{Corpus, Result};

/// What one name was found to mean.
pub(super) struct Lookup<'a> {
    /// The definitions in code, followed by the keys.
    pub(super) found: Vec<FoundDefinition<'a>>,
    /// Whether there may be more keys.
    pub(super) is_incomplete: bool,
    /// The shorter name that matched, if nothing has all the qualifiers that were given.
    pub(super) matched_as: Option<String>,
}

pub(super) fn look_up<'a>(
    scopes: &[FolderScope<'a>],
    text: &str,
    kind: Option<&str>,
) -> Result<Lookup<'a>> {
    let mut found = find_definitions(scopes, &SymbolName::parse(text)?, kind)?;
    let FoundKeys { keys, is_incomplete } = find_keys(scopes, text, kind, !found.is_empty())?;
    let mut matched_as = None;
    // A key path such as `exports["./a"]` would lose its last part if it were read as a trace.
    if found.is_empty() && keys.is_empty() {
        for reading in TraceName::readings(text) {
            if kind.zip(reading.kind).is_some_and(|(asked, own)| asked != own) {
                continue;
            }
            found = find_definitions(scopes, &reading.as_symbol_name(), kind.or(reading.kind))?;
            // A trace spells names in their own case.
            found.retain(|found| found.name_match != NameMatch::OtherCase);
            if !found.is_empty() {
                matched_as = reading.is_shortened.then(|| reading.dotted());
                break;
            }
        }
    }
    let is_defined =
        matched_as.is_none() && found.iter().any(|found| found.name_match != NameMatch::OtherCase);
    let mut exported = exported_definitions(scopes, text, is_defined)?;
    exported.retain(|export| kind.is_none_or(|kind| export.symbol.kind == kind));
    if !exported.is_empty() {
        return Ok(Lookup { found: exported, is_incomplete: false, matched_as: None });
    }
    let is_in_code = !found.is_empty();
    found.extend(keys.into_iter().filter(|key| key.name_match == NameMatch::Exact || !is_in_code));
    Ok(Lookup { found, is_incomplete, matched_as })
}

fn find_keys<'a>(
    scopes: &[FolderScope<'a>],
    text: &str,
    kind: Option<&str>,
    is_defined_in_code: bool,
) -> Result<FoundKeys<'a>> {
    if kind.is_some_and(|kind| ![KEY_KIND, ITEM_KIND].contains(&kind)) {
        return Ok(FoundKeys::default());
    }
    let path = KeyPath::parse(text);
    // A word that the code defines is often also a key in fixtures, which nobody is asking about.
    let is_incidental = is_defined_in_code && path.is_bare();
    let mut found =
        path.find(scopes, if is_incidental { FileRole::Source } else { FileRole::Generated })?;
    found.keys.retain(|key| kind.is_none_or(|kind| key.symbol.kind == kind));
    Ok(found)
}

/// Suggests definitions and keys for a name that was not found.
pub(super) fn suggest(corpora: &[Corpus], text: &str) -> Result<Vec<String>> {
    let readings = TraceName::readings(text);
    let reading = readings.iter().find(|reading| reading.kind.is_none());
    let name = match reading.filter(|_| text.contains(['.', ':', '<', '$', ' '])) {
        Some(reading) => reading.as_symbol_name(),
        None => SymbolName::parse(text)?,
    };
    let in_code = suggest_definitions(corpora, &name)?;
    let keys = KeyPath::parse(text).close_keys(&ScopeArguments::default().scopes(corpora)?)?;
    // A key whose parent the name has right is a likelier answer than a similar name in code.
    let has_named_parent = |key: &FoundDefinition<'_>| {
        key_segments(&key.symbol.container).next_back().is_some_and(|parent| text.contains(parent))
    };
    let (siblings, other_keys): (Vec<_>, Vec<_>) = keys.into_iter().partition(has_named_parent);
    let describe = |key: &FoundDefinition<'_>| describe_definition(key, corpora);
    let siblings = siblings.iter().take(MAX_SUGGESTIONS / 2).map(describe);
    let suggestions = siblings.chain(in_code).chain(other_keys.iter().map(describe));
    Ok(suggestions.take(MAX_SUGGESTIONS).collect())
}
