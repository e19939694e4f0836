//! Gives each code tool an MCP tool, whose parameters come from the tool's own declaration.

use std::any::TypeId;

use xerj_client::through_restarts;
use xerj_code::render::Reader;

use super::{Effect, Tool, Toolset};
use crate::arguments::{Arguments, Kind, Parameter};
use crate::failure::Failure;
use crate::source::Scope;

pub(super) const INDEX: Parameter = Parameter::optional("index", Kind::Index, "Default: all");

struct Tools(Vec<Tool>);

/// Describes every code tool. It is called once, so the texts that it builds are leaked.
pub(super) fn tools() -> Vec<Tool> {
    let mut tools = Tools(Vec::new());
    xerj_code::tools::visit_all(&mut tools);
    tools.0
}

impl xerj_code::tools::Visitor for Tools {
    fn visit<T: xerj_code::Tool>(&mut self) {
        let command = T::augment_args(clap::Command::new(T::NAME));
        let offered = command
            .get_arguments()
            .filter(|flag| !T::HIDDEN_FROM_AGENTS.contains(&flag.get_id().as_str()));
        let parameters: Vec<_> = offered.map(parameter).chain([INDEX]).collect();
        self.0.push(Tool {
            name: format!("xerj_{}", T::NAME).leak(),
            description: T::DESCRIPTION,
            parameters: parameters.leak(),
            effect: Effect::Reads,
            toolset: Toolset::Code,
            call: call::<T>,
        });
    }
}

/// The parameter for an argument of the tool's command. A positional one is required.
fn parameter(flag: &clap::Arg) -> Parameter {
    let choices: Vec<&str> = flag
        .get_possible_values()
        .iter()
        .map(|value| &*value.get_name().to_owned().leak())
        .collect();
    let kind = if !flag.get_action().takes_values() {
        Kind::Flag
    } else if !choices.is_empty() {
        Kind::Choice(choices.leak())
    } else if flag.get_value_parser().type_id() == TypeId::of::<String>() {
        Kind::Text
    } else {
        Kind::Count
    };
    let name = flag.get_id().to_string().leak();
    let description = flag.get_help().map(ToString::to_string).unwrap_or_default().leak();
    if flag.is_positional() {
        Parameter::required(name, kind, description)
    } else {
        Parameter::optional(name, kind, description)
    }
}

fn call<T: xerj_code::Tool>(scope: &Scope, mut arguments: Arguments) -> Result<String, Failure> {
    let max_tokens =
        if T::NODE_APPLIES_MAX_TOKENS { None } else { arguments.take_count("max_tokens") };
    let reader = Reader::AGENT.with_max_tokens(max_tokens);
    let index = scope.index(arguments.take_text("index"))?;
    let request: T = serde_json::from_value(arguments.into_body())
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
