//! Sorts the results of a search, and builds the reply with the text of each cited line.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::collections::hash_map::Entry;

use itertools::Itertools;
use xerj_api::{Reply, ReplyTo};

use super::findings::Citation;
use crate::Result;
use crate::document_pages::code_location;
use crate::file_role::FileRole;
use crate::lines::{FileLines, byte_window};
use crate::resolve::family::LanguageFamily;
use crate::resolve::source::SymbolDef;
use crate::tools::references::{
    Definition, LeftOutUses, ReferenceHit, ReferencesRequest, ReferencesSummary, Relation,
    Resolution,
};

const MAX_LINE_BYTES: usize = 400;
const MAX_DEFINITIONS: usize = 10;
const MAX_EXTERNAL_NAMES: usize = 100;

/// A hit whose text has not been read yet.
pub(super) struct PendingHit {
    pub(super) index: String,
    pub(super) citation: Citation,
    /// The step at which the hit was found, counted from 1.
    pub(super) depth: u32,
    /// The subject that the step started from, for steps after the first.
    pub(super) via: Option<String>,
}

/// Collects the results from all folders and all steps.
#[derive(Default)]
pub(super) struct ReplyBuilder {
    /// The definitions that matched the requested name.
    pub(super) definitions: Vec<SymbolDef>,
    pub(super) hits: Vec<PendingHit>,
    pub(super) left_out: Vec<Option<SymbolDef>>,
    pub(super) external: Vec<String>,
    pub(super) is_incomplete: bool,
}

impl ReplyBuilder {
    /// Sorts and deduplicates the hits, and returns the first `limit` of them. Long lines are cut
    /// around `name`.
    pub(super) fn into_reply(
        mut self,
        name: &str,
        relation: Relation,
        limit: usize,
    ) -> Result<ReplyTo<ReferencesRequest>> {
        let mut roles = HashMap::new();
        self.hits.sort_by_cached_key(|PendingHit { citation, depth, .. }| {
            let path = citation.source.path();
            let mut role = *roles.entry(path.to_owned()).or_insert_with(|| FileRole::of(path));
            if citation.source.family == LanguageFamily::Rust {
                role = role.within(&citation.source.module_at(citation.line));
            }
            // A file's imports stay in line order, whether or not they were resolved.
            let is_unsure =
                citation.resolution == Resolution::ByName && relation != Relation::Imports;
            (*depth, role, is_unsure, path.to_owned(), citation.line)
        });
        let hits = self.hits.iter();
        let hits: Vec<_> = hits
            .unique_by(|hit| (&hit.index, hit.citation.source.path(), hit.citation.line))
            .collect();

        let mut lines_by_file = HashMap::new();
        let mut shown = Vec::new();
        for PendingHit { index, citation, depth, via } in hits.iter().take(limit) {
            let record = &citation.source.record;
            let lines = match lines_by_file.entry((index, &record.path, record.part)) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(FileLines::of(record)?),
            };
            let line = lines.line(citation.line);
            let shown_range = byte_window(line, line.find(name).unwrap_or(0), MAX_LINE_BYTES);
            shown.push(ReferenceHit {
                index: index.clone(),
                path: record.path.clone(),
                location: code_location(record, citation.line)?,
                line: citation.line,
                text: line[shown_range].to_owned(),
                symbol: citation.definition().map(|def| def.symbol().qualified_name()),
                resolution: citation.resolution,
                depth: *depth,
                via: via.clone(),
                imported: citation.imported.clone(),
            });
        }
        let mut reply = Reply::new(shown, hits.len() as u64);
        reply.total_is_lower_bound = self.is_incomplete;
        reply.summary = ReferencesSummary {
            definitions: self.definitions.iter().take(MAX_DEFINITIONS).map(describe).collect(),
            definition_count: self.definitions.len() as u64,
            left_out: count_left_out(&self.left_out),
            external: self.external.into_iter().unique().take(MAX_EXTERNAL_NAMES).collect(),
        };
        Ok(reply)
    }
}

fn describe(def: &SymbolDef) -> Definition {
    let symbol = def.symbol();
    let path = def.source.path().to_owned();
    Definition { path, line: symbol.line, name: symbol.qualified_name(), kind: symbol.kind.clone() }
}

/// Counts the left-out uses for each definition that they refer to, with the most used first. The
/// uses beyond the first few definitions are counted in one group without a definition.
fn count_left_out(left_out: &[Option<SymbolDef>]) -> Vec<LeftOutUses> {
    let location = |def: &&SymbolDef| (def.source.path().to_owned(), def.symbol().line);
    let groups = left_out.iter().flatten().into_group_map_by(location).into_iter();
    let groups = groups.sorted_by_key(|(location, uses)| (Reverse(uses.len()), location.clone()));
    let mut reported: Vec<_> = groups
        .take(MAX_DEFINITIONS)
        .map(|(_, uses)| LeftOutUses {
            definition: Some(describe(uses[0])),
            count: uses.len() as u64,
        })
        .collect();
    let rest = left_out.len() as u64 - reported.iter().map(|group| group.count).sum::<u64>();
    reported.extend((rest > 0).then_some(LeftOutUses { definition: None, count: rest }));
    reported
}
