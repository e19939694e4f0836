//! Defines `xerj_search`, which searches with Elasticsearch's query DSL.

use xerj_client::retry_transient;

use super::{Tool, ToolEffect, Toolset};
use crate::arguments::{Parameter, ParameterType, ToolArguments};
use crate::error::ToolError;
use crate::source::CallContext;
use crate::truncation::truncate_json;

pub(super) const TOOL: Tool = Tool {
    name: "xerj_search",
    description: "Search with Elasticsearch's query DSL. In PREFIX-docs a hit is a file, with \
        ax_path, language, title, body (the text), defs (the names that the file defines), symbols \
        (name, kind, line, end_line, container), ax_modified. Always narrow _source. In a table's \
        dataset a hit is a row, with ax_path, ax_sheet, ax_table.",
    parameters: &[
        Parameter::required(
            "index",
            ParameterType::Index,
            "An index or a pattern: ax-myproject-docs, or * for all",
        ),
        Parameter::optional(
            "query",
            ParameterType::Object,
            r#"Such as {"match":{"defs":"open_file"}}"#,
        ),
        Parameter::optional("size", ParameterType::Count, "How many hits; 10 by default"),
        Parameter::optional("from", ParameterType::Count, "How many hits to skip"),
        Parameter::optional(
            "sort",
            ParameterType::List(&ParameterType::Object),
            r#"Such as [{"symbol_count":"desc"}]"#,
        ),
        Parameter::optional(
            "_source",
            ParameterType::List(&ParameterType::Text),
            "Fields to return; by default whole files",
        ),
        Parameter::optional(
            "fields",
            ParameterType::List(&ParameterType::Text),
            r#"["_passage"] adds each hit's best passage"#,
        ),
        Parameter::optional(
            "highlight",
            ParameterType::Object,
            r#"Such as {"fields":{"body":{}}}"#,
        ),
        Parameter::optional(
            "aggs",
            ParameterType::Object,
            r#"Such as {"by":{"terms":{"field":"language"}}}"#,
        ),
    ],
    effect: ToolEffect::ReadOnly,
    toolset: Toolset::Code,
    searches_pending_files: false,
    call,
};

fn call(context: &CallContext, mut arguments: ToolArguments) -> Result<String, ToolError> {
    let index = context.index(arguments.take_text("index"))?;
    let body = arguments.into_body();
    let reply =
        retry_transient(|| context.client.search(&index, &body)).map_err(ToolError::with_body)?;
    Ok(truncate_json(reply, &body["query"]))
}
