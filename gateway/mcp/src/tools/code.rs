//! What the code tools share: some parameters, and the way from arguments to text.

use xerj_client::through_restarts;
use xerj_render::{Reader, Render};

use crate::arguments::{Arguments, Kind, Parameter};
use crate::failure::Failure;
use crate::source::Scope;

pub(super) const INDEX: Parameter = Parameter::optional("index", Kind::Index, "Default: all");
pub(super) const PATH: Parameter =
    Parameter::optional("path", Kind::Text, "Only this file, folder or glob");
pub(super) const EXCLUDE: Parameter =
    Parameter::optional("exclude", Kind::Text, "Not this file, folder or glob");
pub(super) const LANGUAGE: Parameter =
    Parameter::optional("language", Kind::Text, "Such as python");

/// Keeps `max_tokens` from the node, which would drop whole hits where the text can shorten each.
pub(super) fn call<R: Render>(scope: &Scope, mut arguments: Arguments) -> Result<String, Failure> {
    let reader = Reader::AGENT.with_max_tokens(arguments.take_count("max_tokens"));
    ask::<R>(scope, arguments, reader)
}

pub(super) fn ask<R: Render>(
    scope: &Scope,
    mut arguments: Arguments,
    reader: Reader,
) -> Result<String, Failure> {
    let index = scope.index(arguments.take_text("index"))?;
    let request: R = serde_json::from_value(arguments.into_body())
        .map_err(|error| Failure(format!("an argument is out of range: {error}")))?;
    match through_restarts(|| scope.client.ask(&index, &request)) {
        Ok(reply) => {
            let mut page = request.render(&reply, reader);
            page.notes.extend(scope.other_worktree_note(&reply.indices));
            Ok(page.to_string())
        }
        Err(error) if error.is_not_found() && scope.is_indexing() => {
            let Failure(error) = error.into();
            Err(Failure(format!("{error}\nthe folder is still being indexed; ask again soon")))
        }
        Err(error) => Err(error.into()),
    }
}
