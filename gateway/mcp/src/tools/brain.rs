//! What the brain tools share.

use serde_json::Value;
use xerj_client::Client;

use crate::arguments::{Arguments, Kind, Parameter};
use crate::cutting::fit_json;
use crate::failure::Failure;
use crate::source::Scope;

pub(super) const BRAIN: Parameter =
    Parameter::required("brain", Kind::Name, "A memory namespace, or a folder's prefix");
pub(super) const AS_OF: Parameter =
    Parameter::optional("as_of", Kind::Time, "RFC 3339 or epoch ms; default now");

/// Has `send` take the brain's name and the other arguments to the node.
pub(super) fn ask(
    scope: &Scope,
    mut arguments: Arguments,
    send: impl FnOnce(&Client, &str, &Value) -> xerj_client::Result<String>,
) -> Result<String, Failure> {
    let brain = arguments.take_text("brain").unwrap_or_default();
    let reply = send(&scope.client, &brain, &arguments.into_body());
    Ok(fit_json(reply.map_err(Failure::with_body)?, &Value::Null))
}
