//! Parses the body of an update.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use xerj_proto::UpdateOptions;
use xerj_proto::fault::{Fault, FaultKind, Result};

use super::lenient::lenient;
use super::metadata::{Metadata, validation_error};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Update<'a> {
    #[serde(borrow)]
    doc: Option<&'a RawValue>,
    #[serde(borrow)]
    upsert: Option<&'a RawValue>,
    #[serde(deserialize_with = "lenient")]
    doc_as_upsert: Option<bool>,
    #[serde(deserialize_with = "lenient")]
    detect_noop: Option<bool>,
    #[serde(rename = "_source")]
    source: Option<Box<RawValue>>,
    #[serde(deserialize_with = "lenient")]
    if_seq_no: Option<u64>,
    #[serde(deserialize_with = "lenient")]
    if_primary_term: Option<u64>,
    script: Option<IgnoredAny>,
    #[serde(deserialize_with = "lenient")]
    scripted_upsert: Option<bool>,
}

impl<'a> Update<'a> {
    /// Parses `body`. Parameters that may appear in either the body or the metadata are moved into
    /// `metadata`.
    pub(super) fn parse(body: &'a [u8], metadata: &mut Metadata) -> Result<Self> {
        let malformed = |cause: &dyn std::fmt::Display| {
            let reason = format!("cannot read the update: {cause}; correct it and send it again");
            Fault::new(FaultKind::X_CONTENT_PARSE, reason)
        };
        let mut update: Self = match body.trim_ascii() {
            [] => Self::default(),
            [b'{', ..] => serde_json::from_slice(body).map_err(|cause| malformed(&cause))?,
            _ => return Err(malformed(&"it is not an object")),
        };
        for (name, value) in [("doc", update.doc), ("upsert", update.upsert)] {
            if value.is_some_and(|value| !value.get().starts_with('{')) {
                return Err(malformed(&format!("[{name}] is not an object")));
            }
        }
        metadata.source = update.source.take().or(metadata.source.take());
        metadata.if_seq_no = update.if_seq_no.or(metadata.if_seq_no);
        metadata.if_primary_term = update.if_primary_term.or(metadata.if_primary_term);
        if update.doc.is_none() && update.script.is_none() {
            return Err(validation_error("[doc] is missing; give the fields to change under it"));
        }
        let may_create = update.upsert.is_some() || update.doc_as_upsert == Some(true);
        if may_create && metadata.if_seq_no.is_some() {
            return Err(validation_error("an upsert and [if_seq_no] exclude each other; give one"));
        }
        Ok(update)
    }

    /// Returns the partial document to merge, and the options that the indexer needs.
    pub(super) fn into_parts(self, return_source: bool) -> Result<(String, UpdateOptions)> {
        let is_scripted = self.script.is_some() || self.scripted_upsert == Some(true);
        let doc = self.doc.filter(|_| !is_scripted).ok_or_else(|| {
            Fault::illegal_argument(
                "[script] and [scripted_upsert] are not supported; get the document, and send the \
                 new values in [doc] with [if_seq_no] and [if_primary_term]",
            )
        })?;
        let upsert = if self.doc_as_upsert == Some(true) { Some(doc) } else { self.upsert };
        let upsert = upsert.map(|json| json.get().to_owned());
        let detect_noop = self.detect_noop.unwrap_or(true);
        Ok((doc.get().to_owned(), UpdateOptions { upsert, detect_noop, return_source }))
    }
}
