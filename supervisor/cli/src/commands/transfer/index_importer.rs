//! Imports one index into a node, and writes only the documents that the node does not have yet.

use std::collections::BTreeMap;
use std::fmt::Write as _;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use xerj_api::ErrorCause;
use xerj_client::{Client, Method, encode_path_segment, retry_transient};

use super::format::{Document, Index, on_one_line};
use super::request_json;
use crate::commands::output;

const MAX_BATCH_BYTES: usize = 4 << 20;
const MAX_BATCH_DOCUMENTS: usize = 1000;

/// The number of documents for each outcome of an import.
#[derive(Clone, Copy, Default)]
pub(super) struct ImportCounts {
    pub(super) added: u64,
    pub(super) unchanged: u64,
    pub(super) replaced: u64,
    /// The documents that were not written because the node has a different one with the same id.
    pub(super) kept: u64,
}

/// Sends the documents of one index to the node in batches.
pub(super) struct IndexImporter<'a> {
    client: &'a Client,
    /// The URL path of the index, which is `/{index}`.
    path: String,
    /// Whether a different document with the same id is overwritten.
    replaces: bool,
    /// The `index.blocks.*` settings. They are applied last, because they would reject the
    /// documents.
    blocks: BTreeMap<String, Value>,
    /// The buffered documents, each with its line number in the input.
    batch: Vec<(u64, Document)>,
    batch_bytes: usize,
}

/// The reply of `_mget`.
#[derive(Deserialize)]
struct MultiGetReply {
    docs: Vec<ExistingDocument>,
}

#[derive(Deserialize)]
struct ExistingDocument {
    _source: Option<Box<RawValue>>,
}

/// The reply of `_bulk`.
#[derive(Deserialize)]
struct BulkReply {
    /// The result for each document, keyed by the name of its action.
    items: Vec<BTreeMap<String, BulkItem>>,
}

#[derive(Deserialize)]
struct BulkItem {
    status: u16,
    error: Option<ErrorCause>,
}

impl<'a> IndexImporter<'a> {
    /// Creates the index, or extends its mapping if it already exists.
    pub(super) fn start(client: &'a Client, index: Index, replaces: bool) -> Result<Self> {
        let Index { name, mappings, settings, aliases } = index;
        let is_valid_name =
            !name.is_empty() && !name.contains(['*', ',']) && !name.starts_with('_');
        ensure!(is_valid_name, "no index can have this name");
        let path = format!("/{}", encode_path_segment(&name));
        let (mut blocks, settings): (BTreeMap<_, _>, BTreeMap<_, _>) =
            settings.into_iter().partition(|(setting, _)| setting.starts_with("index.blocks."));
        match retry_transient(|| client.mappings(&name)) {
            Err(error) if error.is_not_found() => {
                let body = json!({"mappings": mappings, "settings": settings, "aliases": aliases});
                client.send(Method::PUT, &path, Some(&body.to_string()))?;
            }
            existing => {
                let existing = existing?;
                let existing = existing.get(&name).context("an alias has this name")?;
                if existing["mappings"] != mappings && mappings != json!({}) {
                    request_json::<Value>(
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

    /// Buffers a document, after sending the current batch if that is full.
    pub(super) fn add(
        &mut self,
        line: u64,
        document: Document,
        counts: &mut ImportCounts,
    ) -> Result<()> {
        let bytes = document.id.len() + document.source.get().len();
        ensure!(!document.id.is_empty(), "line {line}: the document's id is empty");
        if self.batch.len() >= MAX_BATCH_DOCUMENTS || self.batch_bytes + bytes > MAX_BATCH_BYTES {
            self.send_batch(counts)?;
        }
        self.batch_bytes += bytes;
        self.batch.push((line, document));
        Ok(())
    }

    /// Sends the last batch, and waits until the documents are searchable. The blocks are applied
    /// only if the index `is_complete`, because they would reject the missing documents later.
    pub(super) fn finish(mut self, is_complete: bool, counts: &mut ImportCounts) -> Result<()> {
        let sent = self.send_batch(counts);
        let Self { client, path, blocks, .. } = self;
        let refreshed =
            request_json::<Value>(client, Method::POST, &format!("{path}/_refresh"), None);
        sent.and(refreshed)?;
        if is_complete && !blocks.is_empty() {
            request_json::<Value>(
                client,
                Method::PUT,
                &format!("{path}/_settings"),
                Some(&json!(blocks)),
            )?;
        }
        Ok(())
    }

    /// Looks up the batch's ids, and writes the documents that are new or are to be replaced.
    fn send_batch(&mut self, counts: &mut ImportCounts) -> Result<()> {
        let batch = std::mem::take(&mut self.batch);
        self.batch_bytes = 0;
        let Some(&(first_line, _)) = batch.first() else { return Ok(()) };
        let location = || format!("line {first_line} and after");
        let ids: Vec<_> = batch.iter().map(|(_, document)| &document.id).collect();
        let lookup = json!({ "ids": ids });
        let existing: MultiGetReply =
            request_json(self.client, Method::POST, &format!("{}/_mget", self.path), Some(&lookup))
                .with_context(location)?;

        // `create` does not overwrite a document that another client has written since the lookup.
        let action = if self.replaces { "index" } else { "create" };
        let mut bulk = String::new();
        let mut lines = Vec::new();
        for ((line, Document { id, source }), existing) in batch.iter().zip(existing.docs) {
            let source = on_one_line(source.get());
            match existing._source {
                Some(existing) if on_one_line(existing.get()) == source => counts.unchanged += 1,
                Some(_) if !self.replaces => counts.kept += 1,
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
        let reply = self.client.send(Method::POST, &path, Some(&bulk)).with_context(location)?;
        let written: BulkReply = serde_json::from_str(&reply).with_context(location)?;
        let mut first_refusal = None;
        for (line, item) in lines.iter().zip(written.items.iter().flat_map(BTreeMap::values)) {
            match (item.status, &item.error) {
                (409, _) => counts.kept += 1,
                (_, Some(error)) => first_refusal = first_refusal.or(Some((line, &error.reason))),
                (201, None) => counts.added += 1,
                (_, None) => counts.replaced += 1,
            }
        }
        if let Some((line, reason)) = first_refusal {
            bail!("line {line}: the node refuses the document: {reason}");
        }
        Ok(())
    }
}
