//! Sorts the results of a search, and builds the reply with the text of each cited line.

use std::cmp::Reverse;
use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use itertools::Itertools;
use xerj_api::{Reply, ReplyTo};
use xerj_resolve::{Exclusion, SymbolDef};

use crate::document_pages::code_location;
use crate::file_role::FileRole;
use crate::lines::{FileLines, byte_window};
use crate::relations::Citation;
use crate::source_index::CorpusIndex;
use crate::tools::references::{
    Definition, LeftOutReason, LeftOutUses, ReferenceHit, ReferencesRequest, ReferencesSummary,
    Relation, Resolution,
};
use crate::{Corpus, Result};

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
    /// The position among hits that a search has already put in order.
    pub(super) rank: usize,
    /// The name to show in place of the definition that encloses the line.
    pub(super) symbol: Option<String>,
    /// The number of the chain of calls that the hit is in, and the definition that it calls.
    pub(super) chain: Option<u32>,
    pub(super) calls: Option<String>,
}

impl PendingHit {
    pub(super) fn new(index: String, citation: Citation, depth: u32) -> Self {
        Self { index, citation, depth, via: None, rank: 0, symbol: None, chain: None, calls: None }
    }
}

/// Collects the results from all folders and all steps.
#[derive(Default)]
pub(super) struct ReplyBuilder {
    /// The first few of the definitions that matched the requested name.
    definitions: Vec<Definition>,
    definition_count: usize,
    pub(super) hits: Vec<PendingHit>,
    /// The uses that were left out, each with the name of its index.
    pub(super) left_out: Vec<(Arc<str>, Exclusion)>,
    pub(super) external: Vec<String>,
    pub(super) is_incomplete: bool,
}

impl ReplyBuilder {
    /// Records the definitions in one folder that matched the requested name.
    pub(super) fn add_definitions(
        &mut self,
        index: &CorpusIndex<'_>,
        defs: &[SymbolDef],
    ) -> Result<()> {
        self.definition_count += defs.len();
        for def in defs.iter().take(MAX_DEFINITIONS - self.definitions.len()) {
            let mut definition = describe(&index.corpus.folder.docs_index(), def);
            if defs.len() > 1 {
                let lines = FileLines::of(&index.record(&def.file)?)?;
                let line = lines.line(definition.line).trim();
                let name_offset = line.find(def.name()).unwrap_or(0);
                definition.text = line[byte_window(line, name_offset, MAX_LINE_BYTES)].to_owned();
            }
            self.definitions.push(definition);
        }
        Ok(())
    }

    /// Sorts and deduplicates the hits, and returns the first `limit` of them. Long lines are cut
    /// around `name`.
    pub(super) fn into_reply(
        mut self,
        corpora: &[Corpus],
        name: &str,
        relation: Relation,
        limit: usize,
    ) -> Result<ReplyTo<ReferencesRequest>> {
        let mut roles = HashMap::new();
        self.hits.sort_by_cached_key(|PendingHit { citation, depth, chain, rank, .. }| {
            let path = citation.source.path();
            let mut role = *roles.entry(path.to_owned()).or_insert_with(|| FileRole::of(path));
            if citation.source.language() == "rust" {
                role = role.within(&citation.source.module_at(citation.line));
            }
            // A file's imports stay in line order, whether or not they were resolved.
            let is_unsure =
                citation.resolution == Resolution::ByName && relation != Relation::Imports;
            (*chain, *rank, *depth, is_unsure, role, path.to_owned(), citation.line)
        });
        let hits = self.hits.iter();
        let hits: Vec<_> = hits
            .unique_by(|hit| {
                let hop = hit.chain.map(|chain| (chain, hit.depth));
                (&hit.index, hop, hit.citation.source.path(), hit.citation.line)
            })
            .collect();

        let mut lines_by_file = HashMap::new();
        let mut shown = Vec::new();
        for PendingHit { index, citation, depth, via, symbol, chain, calls, .. } in
            hits.iter().take(limit)
        {
            let Some(corpus) = corpora.iter().find(|corpus| corpus.folder.docs_index() == *index)
            else {
                continue;
            };
            let (record, lines) = match lines_by_file.entry((index, citation.source.id)) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    let record = CorpusIndex::new(corpus).record(&citation.source)?;
                    let lines = FileLines::of(&record)?;
                    new.insert((record, lines))
                }
            };
            let line = lines.line(citation.line);
            let shown_range = byte_window(line, line.find(name).unwrap_or(0), MAX_LINE_BYTES);
            shown.push(ReferenceHit {
                index: index.clone(),
                path: record.path.clone(),
                location: code_location(record, citation.line)?,
                line: citation.line,
                text: line[shown_range].to_owned(),
                symbol: symbol
                    .clone()
                    .or_else(|| Some(citation.definition()?.symbol().qualified_name())),
                resolution: citation.resolution,
                depth: *depth,
                via: via.clone(),
                chain: *chain,
                calls: calls.clone(),
                imported: citation.imported.clone(),
            });
        }
        let mut reply = Reply::new(shown, hits.len() as u64);
        reply.total_is_lower_bound = self.is_incomplete;
        reply.summary = ReferencesSummary {
            definitions: self.definitions,
            definition_count: self.definition_count as u64,
            resolved: hits
                .iter()
                .filter(|hit| hit.citation.resolution == Resolution::Resolved)
                .count() as u64,
            within: None,
            left_out: count_left_out(&self.left_out),
            external: self.external.into_iter().unique().take(MAX_EXTERNAL_NAMES).collect(),
        };
        Ok(reply)
    }
}

fn describe(index: &str, def: &SymbolDef) -> Definition {
    let symbol = def.symbol();
    Definition {
        index: index.to_owned(),
        path: def.file.path().to_owned(),
        line: symbol.line,
        name: symbol.qualified_name(),
        kind: symbol.kind.clone(),
        text: String::new(),
    }
}

/// Counts the left-out uses for each of the few definitions that most of them refer to, and the
/// others by their reason.
fn count_left_out(left_out: &[(Arc<str>, Exclusion)]) -> Vec<LeftOutUses> {
    let place = |exclusion: &Exclusion| match exclusion {
        Exclusion::OtherDefinition(def) => Some((def.file.path().to_owned(), def.symbol().line)),
        _ => None,
    };
    let groups = left_out.iter().counts().into_iter();
    let mut described = Vec::new();
    let mut by_reason = BTreeMap::<_, u64>::new();
    for ((index, exclusion), count) in
        groups.sorted_by_cached_key(|((_, exclusion), count)| (Reverse(*count), place(exclusion)))
    {
        let reason = match exclusion {
            Exclusion::OtherDefinition(def) if described.len() < MAX_DEFINITIONS => {
                described.push(LeftOutUses {
                    reason: LeftOutReason::OtherDefinition,
                    definition: Some(describe(index, def)),
                    count: count as u64,
                });
                continue;
            }
            Exclusion::OtherDefinition(_) => LeftOutReason::OtherDefinition,
            Exclusion::External => LeftOutReason::External,
            Exclusion::OtherReceiver => LeftOutReason::OtherReceiver,
            Exclusion::ArgumentCount => LeftOutReason::ArgumentCount,
            Exclusion::NotVisible => LeftOutReason::NotVisible,
            Exclusion::OtherLanguage => LeftOutReason::OtherLanguage,
        };
        *by_reason.entry(reason).or_default() += count as u64;
    }
    described.extend(by_reason.into_iter().map(|(reason, count)| LeftOutUses {
        reason,
        definition: None,
        count,
    }));
    described
}
