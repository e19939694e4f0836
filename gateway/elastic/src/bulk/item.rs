//! Builds and validates one write, as far as that is possible without its index.

use std::sync::Arc;

use serde_json::value::RawValue;
use xerj_proto::fault::{Fault, FaultKind, Result};
use xerj_proto::{WriteKind, WriteOperation};

use super::id_generator::IdGenerator;
use super::metadata::{Metadata, OpType, validation_error};
use super::update::Update;
use crate::dsl::SourceFilter;

const MAX_ID_BYTES: usize = 512;
const MAX_SOURCE_FILTER_BYTES: usize = 64 << 10;

/// One write of a request.
pub struct WriteItem {
    /// The document that the write applies to.
    pub target: WriteTarget,
    /// The operation for the indexer, or an error that fails only this item.
    pub operation: Result<WriteOperation>,
}

/// The details of a write that its reply needs.
pub struct WriteTarget {
    /// The action to perform.
    pub kind: WriteKind,
    /// The name of an index or an alias.
    pub index: String,
    /// The document's id, either given by the client or generated.
    pub id: String,
    /// The fields to return, for an update that returns its document.
    pub source_filter: Option<Arc<SourceFilter>>,
}

/// The parameters in a request's URL, which apply to every item that does not set its own.
#[derive(Default)]
pub struct RequestDefaults {
    /// The index for items that do not name one.
    pub index: Option<String>,
    /// Whether the index name must be an alias.
    pub require_alias: bool,
    /// The ingest pipeline. Pipelines are not supported, so each item fails individually.
    pub pipeline: Option<String>,
    /// The fields to return from updates.
    pub source_filter: Option<Arc<SourceFilter>>,
}

/// Builds the items of one request.
#[derive(Default)]
pub struct WriteItemBuilder {
    defaults: RequestDefaults,
    id_generator: IdGenerator,
}

impl WriteItemBuilder {
    /// Creates a builder. The ids that it generates share a prefix.
    pub fn new(defaults: RequestDefaults) -> Self {
        Self { defaults, id_generator: IdGenerator::default() }
    }

    /// Builds an item from its action, metadata and body.
    ///
    /// As in Elasticsearch, an error here fails the whole request before anything is written.
    pub fn build(
        &mut self,
        kind: WriteKind,
        mut metadata: Metadata,
        body: &[u8],
    ) -> Result<WriteItem> {
        let is_create = kind == WriteKind::Index && metadata.op_type == Some(OpType::Create);
        let kind = if is_create { WriteKind::Create } else { kind };
        let update = (kind == WriteKind::Update).then(|| Update::parse(body, &mut metadata));
        let update = update.transpose()?;
        let is_new_id = metadata.id.is_none();
        let condition = metadata.condition(if is_new_id { WriteKind::Create } else { kind })?;
        let index = metadata.index.or_else(|| self.defaults.index.clone());
        let index = index.ok_or_else(|| {
            validation_error("[_index] is missing; give it, or put it in the URL")
        })?;
        let needs_id = matches!(kind, WriteKind::Update | WriteKind::Delete);
        let id = match metadata.id {
            Some(id) if id.len() > MAX_ID_BYTES => {
                let reason = format!("an [_id] of {} bytes; use at most {MAX_ID_BYTES}", id.len());
                return Err(validation_error(reason));
            }
            Some(id) if !(needs_id && id.is_empty()) => id,
            None if !needs_id => self.id_generator.next()?,
            _ => return Err(validation_error("[_id] is missing; give the id of the document")),
        };
        let source_filter =
            metadata.source.as_deref().map(parse_source_filter).transpose()?.map(Arc::new);
        let source_filter = source_filter.or_else(|| self.defaults.source_filter.clone());
        let source_filter = source_filter.filter(|filter| update.is_some() && !filter.is_off);
        let subject = WriteTarget { kind, index, id, source_filter };

        let pipeline = metadata.pipeline.as_ref().or(self.defaults.pipeline.as_ref());
        let operation = build_operation(&subject, update, body, pipeline).map(|operation| {
            let require_alias = metadata.require_alias.unwrap_or(self.defaults.require_alias);
            let require_alias = require_alias && kind != WriteKind::Delete;
            WriteOperation { require_alias, is_new_id, condition, ..operation }
        });
        Ok(WriteItem { target: subject, operation })
    }
}

fn parse_source_filter(json: &RawValue) -> Result<SourceFilter> {
    if json.get().len() > MAX_SOURCE_FILTER_BYTES {
        let max_kb = MAX_SOURCE_FILTER_BYTES >> 10;
        return Err(validation_error(format!(
            "[_source] is over {max_kb} KB; name fewer fields, or patterns"
        )));
    }
    let filter = serde_json::from_str(json.get());
    SourceFilter::parse(filter.map_err(|cause| Fault::parsing(format!("[_source]: {cause}")))?)
}

fn build_operation(
    subject: &WriteTarget,
    update: Option<Update<'_>>,
    body: &[u8],
    pipeline: Option<&String>,
) -> Result<WriteOperation> {
    if let Some(name) =
        pipeline.filter(|name| *name != "_none" && subject.kind != WriteKind::Delete)
    {
        let reason =
            format!("[pipeline] [{name}]: ingest pipelines are not supported; leave it out");
        return Err(Fault::illegal_argument(reason));
    }
    if subject.id.is_empty() {
        return Err(Fault::illegal_argument("[_id] is empty; leave it out to have one generated"));
    }
    let (source, update) = match update {
        Some(update) => {
            let (doc, options) = update.into_parts(subject.source_filter.is_some())?;
            (doc, Some(options))
        }
        None => {
            let source = str::from_utf8(body).map_err(|cause| {
                Fault::new(
                    FaultKind::MAPPER_PARSING,
                    format!("the document must be UTF-8: {cause}"),
                )
            })?;
            (source.to_owned(), None)
        }
    };
    let kind = subject.kind.into();
    let index = subject.index.clone();
    let id = subject.id.clone();
    Ok(WriteOperation { kind, index, id, source, update, ..WriteOperation::default() })
}
