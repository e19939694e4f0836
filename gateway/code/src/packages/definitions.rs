//! Decides when `def` looks in a dependency unasked, and merges what it finds there.

use xerj_api::ReplyTo;
use xerj_proto::keys::{ITEM_KIND, KEY_KIND};

use super::written_name::WrittenName;
use super::{FollowsImports, UndefinedName};
use crate::file_role::FileRole;
use crate::tools::def::{DefHit, DefRequest, NameResult};

/// The limit of a request that sets none.
const DEFAULT_LIMIT: usize = 10;

/// The kinds of definition that a bare name rarely means, if they are inside another definition.
const MEMBER_KINDS: [&str; 5] = ["field", "property", "type", "variable", "variant"];

/// Text that shows a definition to stand for another module: an import, or TypeScript's declaration
/// of a module's types.
const IMPORT_MARKERS: [&str; 4] =
    ["= require(", "= await import(", "declare module '", "declare module \""];

impl FollowsImports<Self> for DefRequest {
    fn undefined_names(&self, reply: &ReplyTo<Self>) -> Vec<UndefinedName> {
        // A path asks about those files alone.
        if self.path.iter().any(|path| !path.trim().is_empty()) {
            return Vec::new();
        }
        let if_undefined = |result: &NameResult| {
            let name = WrittenName::parse(&result.name)?;
            let own_hits = reply.hits.iter().filter(|hit| hit.requested == result.name);
            let hits: Vec<_> = own_hits.filter(|hit| !is_stand_in(hit, &name, result)).collect();
            let meant: Vec<_> = hits.iter().filter(|hit| is_meant(hit, &name)).collect();
            let is_undefined = meant.iter().all(|hit| name.is_bare() && hit.container.is_some());
            is_undefined.then(|| UndefinedName {
                name: result.name.clone(),
                has_hits: !hits.is_empty(),
                has_methods: !meant.is_empty(),
            })
        };
        reply.summary.names.iter().filter_map(if_undefined).collect()
    }

    fn request_for(&self, name: &str) -> Self {
        Self { name: name.to_owned(), ..self.clone() }
    }

    fn defines(&self, reply: &ReplyTo<Self>, name: &str) -> bool {
        let Some(name) = WrittenName::parse(name) else { return false };
        let Some(result) = reply.summary.names.first() else { return false };
        reply.hits.iter().any(|hit| {
            let is_exported =
                ![FileRole::Example, FileRole::Test].contains(&FileRole::of(&hit.path));
            is_exported && !is_stand_in(hit, &name, result) && is_meant(hit, &name)
        })
    }

    fn merge(&self, reply: &mut ReplyTo<Self>, requested: &str, found: ReplyTo<Self>) {
        let Some(name) = WrittenName::parse(requested) else { return };
        let names = &mut reply.summary.names;
        let Some(result) = names.iter_mut().find(|result| result.name == requested) else { return };
        let is_requested = |hit: &DefHit| hit.requested == requested;
        let position = reply.hits.iter().position(is_requested).unwrap_or(reply.hits.len());
        let mut hits: Vec<_> = reply.hits.extract_if(.., |hit| is_requested(hit)).collect();
        hits.retain(|hit| !is_stand_in(hit, &name, result));
        let kept_total = if hits.is_empty() { 0 } else { result.total };

        // The folder's methods come first, but must leave room for what the package has.
        let limit = self.limit.unwrap_or(DEFAULT_LIMIT);
        hits.truncate(limit - found.hits.len().min(limit / 2));
        let with_request = |hit| DefHit { requested: requested.to_owned(), ..hit };
        hits.extend(found.hits.into_iter().map(with_request));
        hits.sort_by_key(|hit| !is_meant(hit, &name));
        hits.truncate(limit);
        reply.hits.splice(position..position, hits);
        result.total = kept_total + found.total;
        result.matched_as = None;
        result.suggestions.clear();
        reply.total = names.iter().map(|result| result.total).sum();
        reply.suggestions = names.iter().flat_map(|result| result.suggestions.clone()).collect();
    }
}

/// Returns whether a hit was only given for want of a better one, because it differs in case or
/// lacks a qualifier.
fn is_stand_in(hit: &DefHit, name: &WrittenName<'_>, result: &NameResult) -> bool {
    let has_other_case = hit.name != name.last() && hit.name.eq_ignore_ascii_case(name.last());
    has_other_case || result.matched_as.is_some()
}

/// Returns whether a hit is a real definition of `name`, and not a key, an import that is written
/// as an assignment, or a member that happens to have the name.
fn is_meant(hit: &DefHit, name: &WrittenName<'_>) -> bool {
    let kind = hit.kind.as_str();
    let is_member = hit.container.is_some() && MEMBER_KINDS.contains(&kind);
    let is_import = hit
        .text
        .lines()
        .next()
        .is_some_and(|line| IMPORT_MARKERS.iter().any(|marker| line.contains(marker)));
    !([KEY_KIND, ITEM_KIND].contains(&kind) || is_import || (is_member && name.is_bare()))
}
