//! A bulk: lines of JSON, each an action or the body of the action before it.

use serde::{Deserialize, Serialize};
use xerj_proto::WriteKind;
use xerj_proto::fault::{Fault, Kind, Result};

use crate::bulk::{Item, Items, Metadata, invalid};

/// An item and its reply take far more memory than the shortest line does.
const MAX_ITEMS: usize = 500_000;

/// Both a request and its reply put each item under the name of its action.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action<T> {
    /// Writes a document, new or not.
    Index(T),
    /// Writes a new document.
    Create(T),
    /// Changes some fields of one.
    Update(T),
    /// Removes one.
    Delete(T),
}

/// Reads the body of a `_bulk`. A fault that is not one item's own fails the whole.
pub fn parse_bulk(body: &[u8], mut maker: Items) -> Result<Vec<Item>> {
    if !body.ends_with(b"\n") {
        return Err(Fault::illegal_argument(
            "a bulk request must end with a newline [\\n]; with curl, send it by --data-binary",
        ));
    }
    let mut start = 0;
    let mut lines = (1..).zip(memchr::memchr_iter(b'\n', body).map(|end| {
        let line = &body[std::mem::replace(&mut start, end + 1)..end];
        line.strip_suffix(b"\r").unwrap_or(line)
    }));
    let mut items = Vec::new();
    while let Some((number, line)) = lines.find(|(_, line)| !line.trim_ascii().is_empty()) {
        if items.len() == MAX_ITEMS {
            let reason = format!("a bulk request takes at most {MAX_ITEMS} actions; split it up");
            return Err(Fault::illegal_argument(reason));
        }
        let item = parse_action(line).and_then(|(kind, metadata)| {
            let body = if kind == WriteKind::Delete { Some((0, &[][..])) } else { lines.next() };
            let (_, body) =
                body.ok_or_else(|| invalid("the action lacks its next line; add it"))?;
            maker.make(kind, metadata, body)
        });
        items.push(item.map_err(|fault| fault.within(&format!("line {number}")))?);
    }
    if items.is_empty() {
        return Err(invalid("the bulk request has no actions; add some"));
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
            let kind = if is_json { Kind::ILLEGAL_ARGUMENT } else { Kind::X_CONTENT_PARSE };
            let cure = r#"an action is one line such as {"index": {"_id": "1"}}"#;
            Err(Fault::new(kind, format!("cannot read the action: {cause}; {cure}")))
        }
    }
}
