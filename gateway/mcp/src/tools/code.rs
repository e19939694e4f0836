//! Generates an MCP tool for each code tool, from the arguments that the code tool declares.

use std::any::TypeId;

use xerj_client::retry_transient;
use xerj_code::render::Audience;

use super::{Tool, ToolEffect, Toolset};
use crate::arguments::{Parameter, ParameterType, ToolArguments, aliases_of};
use crate::error::ToolError;
use crate::source::CallContext;

pub(super) const INDEX: Parameter =
    Parameter::optional("index", ParameterType::Index, "Default: all");

/// The arguments that are listed as one path, even if the tool also takes a list.
const PATH_ARGUMENTS: [&str; 3] = ["path", "exclude", "within"];

/// A visitor that collects the MCP definition of each code tool.
struct ToolCollector(Vec<Tool>);

/// Returns the definition of every code tool. It is called only once, so it leaks the strings that
/// it builds to make them `'static`.
pub(super) fn tools() -> Vec<Tool> {
    let mut tools = ToolCollector(Vec::new());
    xerj_code::tools::visit_all(&mut tools);
    tools.0
}

impl xerj_code::tools::Visitor for ToolCollector {
    fn visit<T: xerj_code::Tool>(&mut self) {
        let command = T::augment_args(clap::Command::new(T::NAME));
        let declared = command.get_arguments().map(|flag| {
            let is_hidden = T::HIDDEN_FROM_AGENTS.contains(&flag.get_id().as_str());
            let parameter = parameter(T::NAME, flag);
            if is_hidden { parameter.unlisted() } else { parameter }
        });
        // An argument is looked up in this order, so a declared name wins over an alias.
        let parameters: Vec<_> =
            declared.chain([INDEX]).chain(aliases_of(T::NAME).iter().copied()).collect();
        self.0.push(Tool {
            name: format!("xerj_{}", T::NAME).leak(),
            description: T::DESCRIPTION,
            parameters: parameters.leak(),
            effect: ToolEffect::ReadOnly,
            toolset: Toolset::Code,
            searches_pending_files: T::SEARCHES_PENDING_FILES,
            call: call::<T>,
        });
    }
}

/// Converts a command-line argument of a code tool to a parameter.
fn parameter(tool: &str, flag: &clap::Arg) -> Parameter {
    let choices: Vec<&str> = flag
        .get_possible_values()
        .iter()
        .map(|value| &*value.get_name().to_owned().leak())
        .collect();
    let name: &str = flag.get_id().to_string().leak();
    let is_repeatable = matches!(flag.get_action(), clap::ArgAction::Append);
    let kind = if !flag.get_action().takes_values() {
        ParameterType::Flag
    } else if is_repeatable && PATH_ARGUMENTS.contains(&name) {
        ParameterType::Paths
    } else if is_repeatable {
        ParameterType::Texts
    } else if tool == "def" && name == "name" {
        ParameterType::Names
    } else if !choices.is_empty() {
        ParameterType::Choice(choices.leak())
    } else if flag.get_value_parser().type_id() == TypeId::of::<String>() {
        ParameterType::Text
    } else {
        ParameterType::Count
    };
    let description = flag.get_help().map(ToString::to_string).unwrap_or_default().leak();
    if flag.is_required_set() {
        Parameter::required(name, kind, description)
    } else {
        Parameter::optional(name, kind, description)
    }
}

fn call<T: xerj_code::Tool>(
    context: &CallContext,
    mut arguments: ToolArguments,
) -> Result<String, ToolError> {
    let max_tokens =
        if T::NODE_APPLIES_MAX_TOKENS { None } else { arguments.take_count("max_tokens") };
    let reader = Audience::AGENT.with_max_tokens(max_tokens);
    let index = context.index(arguments.take_text("index"))?;
    let request: T = serde_json::from_value(arguments.into_body())
        .map_err(|error| ToolError(format!("an argument is out of range: {error}")))?;
    match retry_transient(|| context.client.call_tool(&index, &request)) {
        Ok(mut reply) => {
            context.choose_path_style(&mut reply.indices);
            let mut page = request.render(&reply, reader);
            page.notes.extend(context.other_worktree_note(&reply.indices));
            Ok(page.to_string())
        }
        Err(error)
            if error.is_not_found() && !T::SEARCHES_PENDING_FILES && context.is_indexing() =>
        {
            let ToolError(error) = error.into();
            Err(ToolError(format!("{error}\nthe folder is still being indexed; ask again soon")))
        }
        Err(error) => Err(error.into()),
    }
}
