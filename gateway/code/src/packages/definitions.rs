//! Decides when `def` looks in a dependency unasked, and merges what it finds there.

use xerj_api::ReplyTo;

use super::written_name::WrittenName;
use super::{FollowsImports, UndefinedName};
use crate::file_role::FileRole;
use crate::tools::def::{DefHit, DefRequest};

/// The limit of a request that sets none.
const DEFAULT_LIMIT: usize = 10;

/// The kinds of definition that a bare name rarely means, if they are inside another definition.
const MEMBER_KINDS: [&str; 5] = ["field", "property", "type", "variable", "variant"];

impl FollowsImports<Self> for DefRequest {
    fn undefined_names(&self, reply: &ReplyTo<Self>) -> Vec<UndefinedName> {
        // A path asks about those files alone.
        if self.path.as_deref().is_some_and(|path| !path.trim().is_empty()) {
            return Vec::new();
        }
        let if_undefined = |text: &str| {
            let name = WrittenName::parse(text)?;
            let hits: Vec<_> = reply.hits.iter().filter(|hit| has_name(hit, &name)).collect();
            let is_defined = hits.iter().any(|hit| is_meant(hit, &name));
            (!is_defined)
                .then(|| UndefinedName { name: text.to_owned(), has_hits: !hits.is_empty() })
        };
        split_names(&self.name).filter_map(if_undefined).collect()
    }

    fn request_for(&self, name: &str) -> Self {
        Self { name: name.to_owned(), ..self.clone() }
    }

    fn defines(&self, reply: &ReplyTo<Self>, name: &str) -> bool {
        let Some(name) = WrittenName::parse(name) else { return false };
        let is_exported =
            |hit: &&DefHit| ![FileRole::Example, FileRole::Test].contains(&FileRole::of(&hit.path));
        reply
            .hits
            .iter()
            .filter(is_exported)
            .any(|hit| has_name(hit, &name) && is_meant(hit, &name))
    }

    fn merge(&self, reply: &mut ReplyTo<Self>, name: &str, mut found: ReplyTo<Self>) {
        let Some(name) = WrittenName::parse(name) else { return };
        // The folder's hits that differ in case only stood in for a missing definition.
        let own_count = reply.hits.len();
        reply
            .hits
            .retain(|hit| has_name(hit, &name) || !hit.name.eq_ignore_ascii_case(name.last()));
        reply.total = (reply.total + found.total) - (own_count - reply.hits.len()) as u64;

        let limit = self.limit.unwrap_or(DEFAULT_LIMIT);
        let name_count = split_names(&self.name).count().max(1);
        found.hits.truncate(limit.div_ceil(name_count));
        let first_incidental = reply.hits.iter().position(|hit| has_name(hit, &name));
        let position = first_incidental.unwrap_or(reply.hits.len());
        let position = position.min(limit - found.hits.len());
        reply.hits.splice(position..position, found.hits);
        reply.hits.truncate(limit);
        if name_count == 1 {
            reply.suggestions.clear();
        }
    }
}

fn has_name(hit: &DefHit, name: &WrittenName<'_>) -> bool {
    hit.name.trim_end_matches('!') == name.last()
}

/// Returns whether a hit is a real definition of `name`, and not a key, an import that is written
/// as an assignment, or a member that happens to have the name.
fn is_meant(hit: &DefHit, name: &WrittenName<'_>) -> bool {
    let is_member = hit.container.is_some() && MEMBER_KINDS.contains(&hit.kind.as_str());
    let is_import = hit.text.lines().next().is_some_and(|line| {
        ["= require(", "= await import("].iter().any(|call| line.contains(call))
    });
    hit.kind != "key" && !is_import && !(is_member && name.is_bare())
}

/// Splits a list of names at the commas that are not inside brackets.
fn split_names(names: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0_usize;
    let is_separator = move |character: char| {
        match character {
            '(' | '[' | '<' => depth += 1,
            ')' | ']' | '>' => depth = depth.saturating_sub(1),
            _ => {}
        }
        character == ',' && depth == 0
    };
    names.split(is_separator).map(str::trim).filter(|name| !name.is_empty())
}
