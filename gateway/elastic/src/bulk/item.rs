//! One write, checked as far as it can be without its index.

use std::sync::Arc;

use serde_json::value::RawValue;
use xerj_proto::fault::{Fault, Kind, Result};
use xerj_proto::{WriteKind, WriteOperation};

use super::metadata::{Metadata, OpType, invalid};
use super::new_ids::NewIds;
use super::update::Update;
use crate::dsl::SourceFilter;

const MAX_ID_BYTES: usize = 512;
const MAX_SOURCE_FILTER_BYTES: usize = 64 << 10;

/// One write.
pub struct Item {
    /// What it is about.
    pub subject: Subject,
    /// A fault here is this item's alone.
    pub operation: Result<WriteOperation>,
}

/// What the reply needs to know of an item.
pub struct Subject {
    /// Its action.
    pub kind: WriteKind,
    /// An index or an alias.
    pub index: String,
    /// As it was given or made up.
    pub id: String,
    /// For an update that sends its document back.
    pub source_filter: Option<Arc<SourceFilter>>,
}

/// What the URL of a request says for all of its items.
#[derive(Default)]
pub struct Defaults {
    /// For those that name none.
    pub index: Option<String>,
    /// Whether that name must be an alias.
    pub require_alias: bool,
    /// An ingest pipeline, which each item refuses on its own.
    pub pipeline: Option<String>,
    /// For updates that send their documents back.
    pub source_filter: Option<Arc<SourceFilter>>,
}

/// Makes the items of one request.
#[derive(Default)]
pub struct Items {
    defaults: Defaults,
    new_ids: NewIds,
}

impl Items {
    /// Its made-up ids share a start.
    pub fn new(defaults: Defaults) -> Self {
        Self { defaults, new_ids: NewIds::default() }
    }

    /// An error here fails the whole request before anything is written, as in Elasticsearch.
    pub fn make(&mut self, kind: WriteKind, mut metadata: Metadata, body: &[u8]) -> Result<Item> {
        let is_create = kind == WriteKind::Index && metadata.op_type == Some(OpType::Create);
        let kind = if is_create { WriteKind::Create } else { kind };
        let update = (kind == WriteKind::Update).then(|| Update::parse(body, &mut metadata));
        let update = update.transpose()?;
        let is_new_id = metadata.id.is_none();
        let condition = metadata.condition(if is_new_id { WriteKind::Create } else { kind })?;
        let index = metadata.index.or_else(|| self.defaults.index.clone());
        let index =
            index.ok_or_else(|| invalid("[_index] is missing; give it, or put it in the URL"))?;
        let needs_id = matches!(kind, WriteKind::Update | WriteKind::Delete);
        let id = match metadata.id {
            Some(id) if id.len() > MAX_ID_BYTES => {
                let reason = format!("an [_id] of {} bytes; use at most {MAX_ID_BYTES}", id.len());
                return Err(invalid(reason));
            }
            Some(id) if !(needs_id && id.is_empty()) => id,
            None if !needs_id => self.new_ids.next()?,
            _ => return Err(invalid("[_id] is missing; say which document is meant")),
        };
        let source_filter =
            metadata.source.as_deref().map(source_filter).transpose()?.map(Arc::new);
        let source_filter = source_filter.or_else(|| self.defaults.source_filter.clone());
        let source_filter = source_filter.filter(|filter| update.is_some() && !filter.is_off);
        let subject = Subject { kind, index, id, source_filter };

        let pipeline = metadata.pipeline.as_ref().or(self.defaults.pipeline.as_ref());
        let operation = operation(&subject, update, body, pipeline).map(|operation| {
            let require_alias = metadata.require_alias.unwrap_or(self.defaults.require_alias);
            let require_alias = require_alias && kind != WriteKind::Delete;
            WriteOperation { require_alias, is_new_id, condition, ..operation }
        });
        Ok(Item { subject, operation })
    }
}

fn source_filter(json: &RawValue) -> Result<SourceFilter> {
    if json.get().len() > MAX_SOURCE_FILTER_BYTES {
        let most = MAX_SOURCE_FILTER_BYTES >> 10;
        return Err(invalid(format!(
            "[_source] is over {most} KB; name fewer fields, or patterns"
        )));
    }
    let filter = serde_json::from_str(json.get());
    SourceFilter::parse(filter.map_err(|cause| Fault::parsing(format!("[_source]: {cause}")))?)
}

fn operation(
    subject: &Subject,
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
        return Err(Fault::illegal_argument("[_id] is empty; leave it out to have one made up"));
    }
    let (source, update) = match update {
        Some(update) => {
            let (doc, options) = update.into_parts(subject.source_filter.is_some())?;
            (doc, Some(options))
        }
        None => {
            let source = str::from_utf8(body).map_err(|cause| {
                Fault::new(Kind::MAPPER_PARSING, format!("the document must be UTF-8: {cause}"))
            })?;
            (source.to_owned(), None)
        }
    };
    let (kind, index, id) = (subject.kind.into(), subject.index.clone(), subject.id.clone());
    Ok(WriteOperation { kind, index, id, source, update, ..WriteOperation::default() })
}
