//! Parses the body of `_bulk`, in which each line of JSON is an action or the preceding action's
//! document.

use serde::{Deserialize, Serialize};
use xerj_proto::WriteKind;
use xerj_proto::fault::{Fault, FaultKind, Result};

use crate::bulk::{Metadata, WriteItem, WriteItemBuilder, validation_error};

/// The maximum number of actions in a request. A limit on bytes is not enough, because an item and
/// its reply take far more memory than the shortest action line.
const MAX_ITEMS: usize = 500_000;

/// A value keyed by the name of its action, as in both a bulk request and its reply.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action<T> {
    /// Creates a document or replaces an existing one.
    Index(T),
    /// Creates a document, and fails if it already exists.
    Create(T),
    /// Changes some fields of a document.
    Update(T),
    /// Deletes a document.
    Delete(T),
}

/// Parses the body of a `_bulk` request.
///
/// An error that concerns only one item is stored in that item. Any other fails the request.
pub fn parse_bulk(body: &[u8], mut builder: WriteItemBuilder) -> Result<Vec<WriteItem>> {
    if !body.ends_with(b"\n") {
        return Err(Fault::illegal_argument(
            "a bulk request must end with a newline [\\n]; with curl, send it by --data-binary",
        ));
    }
    let mut line_start = 0;
    let lines = memchr::memchr_iter(b'\n', body).map(|line_end| {
        let line = &body[line_start..line_end];
        line_start = line_end + 1;
        line.strip_suffix(b"\r").unwrap_or(line)
    });
    let mut lines = (1..).zip(lines);
    let mut items = Vec::new();
    while let Some((line_number, line)) = lines.find(|(_, line)| !line.trim_ascii().is_empty()) {
        if items.len() == MAX_ITEMS {
            let reason = format!("a bulk request takes at most {MAX_ITEMS} actions; split it up");
            return Err(Fault::illegal_argument(reason));
        }
        let item = parse_action(line).and_then(|(kind, metadata)| {
            let body = if kind == WriteKind::Delete { Some((0, &[][..])) } else { lines.next() };
            let (_, body) =
                body.ok_or_else(|| validation_error("the action lacks its next line; add it"))?;
            builder.build(kind, metadata, body)
        });
        items.push(item.map_err(|fault| fault.within(&format!("line {line_number}")))?);
    }
    if items.is_empty() {
        return Err(validation_error("the bulk request has no actions; add some"));
    }
    Ok(items)
}

fn parse_action(line: &[u8]) -> Result<(WriteKind, Metadata)> {
    match serde_json::from_slice(line) {
        Ok(Action::Index(metadata)) => Ok((WriteKind::Index, metadata)),
        Ok(Action::Create(metadata)) => Ok((WriteKind::Create, metadata)),
        Ok(Action::Update(metadata)) => Ok((WriteKind::Update, metadata)),
        Ok(Action::Delete(metadata)) => Ok((WriteKind::Delete, metadata)),
        Err(cause) => {
            let is_json = serde_json::from_slice::<serde::de::IgnoredAny>(line).is_ok();
            let kind =
                if is_json { FaultKind::ILLEGAL_ARGUMENT } else { FaultKind::X_CONTENT_PARSE };
            let remedy = r#"an action is one line such as {"index": {"_id": "1"}}"#;
            Err(Fault::new(kind, format!("cannot read the action: {cause}; {remedy}")))
        }
    }
}
