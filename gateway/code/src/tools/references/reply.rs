//! Puts what was found in order, and reads the lines of what is shown.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::collections::hash_map::Entry;

use itertools::Itertools;
use xerj_api::{Reply, ReplyTo};

use super::findings::Citation;
use crate::Result;
use crate::file::{Lines, window};
use crate::places::location_of_code;
use crate::resolve::source::{Def, Family};
use crate::role::Role;
use crate::tools::references::{
    Definition, LeftOutUses, ReferenceHit, ReferencesRequest, ReferencesSummary, Relation,
    Resolution,
};

const MAX_LINE_BYTES: usize = 400;
const MAX_DEFINITIONS: usize = 10;
const MAX_EXTERNAL_NAMES: usize = 100;

pub(super) struct Hit {
    pub(super) index: String,
    pub(super) cited: Citation,
    pub(super) depth: u32,
    pub(super) via: Option<String>,
}

#[derive(Default)]
pub(super) struct Answer {
    pub(super) definitions: Vec<Def>,
    pub(super) hits: Vec<Hit>,
    pub(super) left_out: Vec<Option<Def>>,
    pub(super) external: Vec<String>,
    pub(super) is_cut_short: bool,
}

impl Answer {
    pub(super) fn into_reply(
        mut self,
        name: &str,
        relation: Relation,
        limit: usize,
    ) -> Result<ReplyTo<ReferencesRequest>> {
        let mut roles = HashMap::new();
        self.hits.sort_by_cached_key(|Hit { cited, depth, .. }| {
            let path = cited.source.path();
            let mut role = *roles.entry(path.to_owned()).or_insert_with(|| Role::of(path));
            if cited.source.family == Family::Rust {
                role = role.within(&cited.source.module_at(cited.line));
            }
            // A file's imports are read in their own order.
            let is_unsure = cited.resolution == Resolution::ByName && relation != Relation::Imports;
            (*depth, role, is_unsure, path.to_owned(), cited.line)
        });
        let hits = self.hits.iter();
        let hits: Vec<_> =
            hits.unique_by(|it| (&it.index, it.cited.source.path(), it.cited.line)).collect();

        let mut texts = HashMap::new();
        let mut shown = Vec::new();
        for Hit { index, cited, depth, via } in hits.iter().take(limit) {
            let record = &cited.source.record;
            let lines = match texts.entry((index, &record.path, record.part)) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(Lines::of(record)?),
            };
            let line = lines.line(cited.line);
            let piece = window(line, line.find(name).unwrap_or(0), MAX_LINE_BYTES);
            shown.push(ReferenceHit {
                index: index.clone(),
                path: record.path.clone(),
                location: location_of_code(record, cited.line)?,
                line: cited.line,
                text: line[piece].to_owned(),
                symbol: cited.definition().map(|def| def.symbol().qualified_name()),
                resolution: cited.resolution,
                depth: *depth,
                via: via.clone(),
                imported: cited.imported.clone(),
            });
        }
        let mut reply = Reply::new(shown, hits.len() as u64);
        reply.total_is_lower_bound = self.is_cut_short;
        reply.summary = ReferencesSummary {
            definitions: self.definitions.iter().take(MAX_DEFINITIONS).map(describe).collect(),
            definition_count: self.definitions.len() as u64,
            left_out: counted(&self.left_out),
            external: self.external.into_iter().unique().take(MAX_EXTERNAL_NAMES).collect(),
        };
        Ok(reply)
    }
}

fn describe(def: &Def) -> Definition {
    let symbol = def.symbol();
    let path = def.source.path().to_owned();
    Definition { path, line: symbol.line, name: symbol.qualified_name(), kind: symbol.kind.clone() }
}

/// The most used first. Past the first few, the rest are counted as one, without a definition.
fn counted(left_out: &[Option<Def>]) -> Vec<LeftOutUses> {
    let place = |def: &&Def| (def.source.path().to_owned(), def.symbol().line);
    let groups = left_out.iter().flatten().into_group_map_by(place).into_iter();
    let groups = groups.sorted_by_key(|(place, uses)| (Reverse(uses.len()), place.clone()));
    let mut counted: Vec<_> = groups
        .take(MAX_DEFINITIONS)
        .map(|(_, uses)| LeftOutUses {
            definition: Some(describe(uses[0])),
            count: uses.len() as u64,
        })
        .collect();
    let rest = left_out.len() as u64 - counted.iter().map(|it| it.count).sum::<u64>();
    counted.extend((rest > 0).then_some(LeftOutUses { definition: None, count: rest }));
    counted
}
