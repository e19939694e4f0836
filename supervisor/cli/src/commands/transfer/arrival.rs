//! One index on its way into a node. Only what the node lacks is written.

use std::collections::BTreeMap;
use std::fmt::Write as _;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use xerj_api::ErrorCause;
use xerj_client::{Client, Method, path_segment, through_restarts};

use super::ask;
use super::format::{Document, Index, on_one_line};
use crate::commands::output;

const BATCH_BYTES: usize = 4 << 20;
const BATCH_DOCUMENTS: usize = 1000;

/// How many documents met each fate.
#[derive(Clone, Copy, Default)]
pub(super) struct Outcomes {
    pub(super) added: u64,
    pub(super) unchanged: u64,
    pub(super) replaced: u64,
    /// The node has another document under the id.
    pub(super) kept: u64,
}

pub(super) struct Arrival<'a> {
    client: &'a Client,
    /// `/{index}`.
    path: String,
    replaces: bool,
    /// They would keep the documents out, so they are set last.
    blocks: BTreeMap<String, Value>,
    /// Each with the number of its line.
    batch: Vec<(u64, Document)>,
    batch_bytes: usize,
}

#[derive(Deserialize)]
struct Present {
    docs: Vec<PresentDocument>,
}

#[derive(Deserialize)]
struct PresentDocument {
    _source: Option<Box<RawValue>>,
}

#[derive(Deserialize)]
struct Written {
    /// Each under its action's name.
    items: Vec<BTreeMap<String, WrittenItem>>,
}

#[derive(Deserialize)]
struct WrittenItem {
    status: u16,
    error: Option<ErrorCause>,
}

impl<'a> Arrival<'a> {
    /// Creates the index, or adds to the mapping of the one that is there.
    pub(super) fn start(client: &'a Client, index: Index, replaces: bool) -> Result<Self> {
        let Index { name, mappings, settings, aliases } = index;
        let is_plain = !name.is_empty() && !name.contains(['*', ',']) && !name.starts_with('_');
        ensure!(is_plain, "no index can have this name");
        let path = format!("/{}", path_segment(&name));
        let (mut blocks, settings): (BTreeMap<_, _>, BTreeMap<_, _>) =
            settings.into_iter().partition(|(setting, _)| setting.starts_with("index.blocks."));
        match through_restarts(|| client.mappings(&name)) {
            Err(error) if error.is_not_found() => {
                let body = json!({"mappings": mappings, "settings": settings, "aliases": aliases});
                client.send(Method::PUT, &path, Some(&body.to_string()))?;
            }
            present => {
                let present = present?;
                let present = present.get(&name).context("an alias has this name")?;
                if present["mappings"] != mappings && mappings != json!({}) {
                    ask::<Value>(
                        client,
                        Method::PUT,
                        &format!("{path}/_mapping"),
                        Some(&mappings),
                    )?;
                }
                blocks.clear();
                output::note(&format!("{name} exists, and keeps its settings and aliases"));
            }
        }
        Ok(Self { client, path, replaces, blocks, batch: Vec::new(), batch_bytes: 0 })
    }

    pub(super) fn add(
        &mut self,
        line: u64,
        document: Document,
        outcomes: &mut Outcomes,
    ) -> Result<()> {
        let bytes = document.id.len() + document.source.get().len();
        ensure!(!document.id.is_empty(), "line {line}: the document's id is empty");
        if self.batch.len() >= BATCH_DOCUMENTS || self.batch_bytes + bytes > BATCH_BYTES {
            self.send_batch(outcomes)?;
        }
        self.batch_bytes += bytes;
        self.batch.push((line, document));
        Ok(())
    }

    /// Returns once the documents can be searched. A part of an index gets no blocks, which would
    /// keep the rest out.
    pub(super) fn finish(mut self, is_whole: bool, outcomes: &mut Outcomes) -> Result<()> {
        let sent = self.send_batch(outcomes);
        let Self { client, path, blocks, .. } = self;
        let refreshed = ask::<Value>(client, Method::POST, &format!("{path}/_refresh"), None);
        sent.and(refreshed)?;
        if is_whole && !blocks.is_empty() {
            ask::<Value>(client, Method::PUT, &format!("{path}/_settings"), Some(&json!(blocks)))?;
        }
        Ok(())
    }

    fn send_batch(&mut self, outcomes: &mut Outcomes) -> Result<()> {
        let batch = std::mem::take(&mut self.batch);
        self.batch_bytes = 0;
        let Some(&(first_line, _)) = batch.first() else { return Ok(()) };
        let whereabouts = || format!("line {first_line} and after");
        let ids: Vec<_> = batch.iter().map(|(_, document)| &document.id).collect();
        let lookup = json!({ "ids": ids });
        let present: Present =
            ask(self.client, Method::POST, &format!("{}/_mget", self.path), Some(&lookup))
                .with_context(whereabouts)?;

        // `create` leaves alone what someone else has written since the lookup.
        let action = if self.replaces { "index" } else { "create" };
        let (mut bulk, mut lines) = (String::new(), Vec::new());
        for ((line, Document { id, source }), present) in batch.iter().zip(present.docs) {
            let source = on_one_line(source.get());
            match present._source {
                Some(present) if on_one_line(present.get()) == source => outcomes.unchanged += 1,
                Some(_) if !self.replaces => outcomes.kept += 1,
                _ => {
                    writeln!(bulk, "{}\n{source}", json!({ action: {"_id": id} }))?;
                    lines.push(line);
                }
            }
        }
        if lines.is_empty() {
            return Ok(());
        }
        let path = format!("{}/_bulk", self.path);
        let reply = self.client.send(Method::POST, &path, Some(&bulk)).with_context(whereabouts)?;
        let written: Written = serde_json::from_str(&reply).with_context(whereabouts)?;
        let mut first_refusal = None;
        for (line, item) in lines.iter().zip(written.items.iter().flat_map(BTreeMap::values)) {
            match (item.status, &item.error) {
                (409, _) => outcomes.kept += 1,
                (_, Some(error)) => first_refusal = first_refusal.or(Some((line, &error.reason))),
                (201, None) => outcomes.added += 1,
                (_, None) => outcomes.replaced += 1,
            }
        }
        if let Some((line, reason)) = first_refusal {
            bail!("line {line}: the node refuses the document: {reason}");
        }
        Ok(())
    }
}
