//! `xerj_search`: Elasticsearch's query DSL.

use xerj_client::through_restarts;

use super::{Effect, Tool, Toolset};
use crate::arguments::{Arguments, Kind, Parameter};
use crate::cutting::fit_json;
use crate::failure::Failure;
use crate::source::Scope;

pub(super) const TOOL: Tool = Tool {
    name: "xerj_search",
    description: "Search with Elasticsearch's query DSL. In PREFIX-docs a hit is a file, with \
        ax_path, language, title, body (the text), defs (the names that the file defines), symbols \
        (name, kind, line, end_line, container). Always narrow _source.",
    parameters: &[
        Parameter::required(
            "index",
            Kind::Index,
            "An index or a pattern: ax-myproject-docs, or * for all",
        ),
        Parameter::optional("query", Kind::Object, r#"Such as {"match":{"defs":"open_file"}}"#),
        Parameter::optional("size", Kind::Count, "How many hits; 10 by default"),
        Parameter::optional("from", Kind::Count, "How many hits to skip"),
        Parameter::optional(
            "sort",
            Kind::List(&Kind::Object),
            r#"Such as [{"symbol_count":"desc"}]"#,
        ),
        Parameter::optional(
            "_source",
            Kind::List(&Kind::Text),
            "Fields to return; by default whole files",
        ),
        Parameter::optional(
            "fields",
            Kind::List(&Kind::Text),
            r#"["_passage"] adds each hit's best passage"#,
        ),
        Parameter::optional("highlight", Kind::Object, r#"Such as {"fields":{"body":{}}}"#),
        Parameter::optional(
            "aggs",
            Kind::Object,
            r#"Such as {"by":{"terms":{"field":"language"}}}"#,
        ),
    ],
    effect: Effect::Reads,
    toolset: Toolset::Code,
    call,
};

fn call(scope: &Scope, mut arguments: Arguments) -> Result<String, Failure> {
    let index = scope.index(arguments.take_text("index"))?;
    let body = arguments.into_body();
    let reply =
        through_restarts(|| scope.client.search(&index, &body)).map_err(Failure::with_body)?;
    Ok(fit_json(reply, &body["query"]))
}
