//! `xerj_memory_recall`: find memories.

use serde_json::Value;
use xerj_client::through_restarts;

use super::ranked::K;
use super::{Effect, Tool, Toolset};
use crate::arguments::{Arguments, Kind, Parameter};
use crate::cutting::fit_json;
use crate::failure::Failure;
use crate::source::Scope;

const GRAPH: Kind = Kind::Members(&[
    ("mode", Kind::Choice(&["restrict", "blend"])),
    ("seeds", Kind::List(&Kind::Name)),
    ("hops", Kind::Count),
    ("types", Kind::List(&Kind::Name)),
    ("weight", Kind::Number),
]);

pub(super) const TOOL: Tool = Tool {
    name: "xerj_memory_recall",
    description: "Recall memories by vector, else by query, else the newest. Use it when starting \
        a task, and before asking what the user may have told you.",
    parameters: &[
        Parameter::required("namespace", Kind::Name, "As when storing"),
        Parameter::optional("query", Kind::Name, "Words to match"),
        Parameter::optional("semantic", Kind::Flag, "Match the query by embedding"),
        Parameter::optional("vector", Kind::List(&Kind::Number), "Compared with stored vectors"),
        K,
        Parameter::optional("filter", Kind::Filter, r#"Such as {"term":{"metadata.topic":"ops"}}"#),
        Parameter::optional("recency_weight", Kind::Number, "0 to 1; favours the newer"),
        Parameter::optional(
            "graph",
            GRAPH,
            "{mode: restrict|blend, seeds: [ids], hops, types, weight}: only, or rather, what is \
             linked to the seeds",
        ),
    ],
    effect: Effect::Reads,
    toolset: Toolset::All,
    call,
};

fn call(scope: &Scope, mut arguments: Arguments) -> Result<String, Failure> {
    let namespace = arguments.take_text("namespace").unwrap_or_default();
    let body = arguments.into_body();
    let reply = through_restarts(|| scope.client.recall(&namespace, &body));
    Ok(fit_json(reply.map_err(Failure::with_body)?, &Value::Null))
}
