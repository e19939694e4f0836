//! Adds and removes aliases. Every spelling becomes a list of actions, done all at once.

use axum::Json;
use serde::Deserialize;
use serde_json::{Map, Value};
use xerj_api::MEMORY_PREFIX;
use xerj_elastic::dsl::values::{OneOrMany, Scalar, only_entry, parameters_of};
use xerj_elastic::dsl::{Query, parse_query};
use xerj_proto::alias_action::Action;
use xerj_proto::fault::{Fault, Kind};
use xerj_proto::{Alias, AliasAction, ChangeAliasesRequest, epoch_millis};

use super::{acknowledged, body, finish, finish_url, is_chosen, required_body};
use crate::catalogue::{IndicesOptions, Resolved, View};
use crate::error::{ApiError, Result};
use crate::graph::LINKS_PREFIX;
use crate::node::blocking;
use crate::request::Call;

const ALIASES_NOT_FOUND: Kind = Kind::new("aliases_not_found_exception", 404);

/// Each index times each alias is an action, so a small body could ask for very many.
const MAX_ACTIONS: usize = 100_000;

#[derive(Clone, Copy, PartialEq)]
enum Verb {
    Add,
    Remove,
    RemoveIndex,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Parameters {
    #[serde(alias = "indices")]
    index: OneOrMany<String>,
    #[serde(alias = "aliases")]
    alias: OneOrMany<String>,
    filter: Option<Map<String, Value>>,
    is_write_index: Option<Scalar<bool>>,
    is_hidden: Option<Scalar<bool>>,
    must_exist: Option<Scalar<bool>>,
}

/// `POST /_aliases`.
pub(super) async fn apply(mut call: Call) -> Result<Json<Value>> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Body {
        #[serde(default)]
        actions: OneOrMany<Value>,
    }
    finish_url(&mut call)?;
    let malformed = |fault: Fault| fault.of_kind(Kind::X_CONTENT_PARSE);
    let Body { actions } = parameters_of(required_body(&call)?.into()).map_err(malformed)?;
    if actions.0.is_empty() {
        return Err(ApiError::illegal_argument("[actions] is empty; give at least one"));
    }
    let actions = actions.0.into_iter().map(parse_action).collect::<xerj_proto::fault::Result<_>>();
    carry_out(&call, actions.map_err(malformed)?).await
}

/// The index and the alias are in the path or in the body.
pub(super) async fn put(mut call: Call) -> Result<Json<Value>> {
    finish_url(&mut call)?;
    let parameters = parameters_of(body(&call)?.into())
        .map_err(|fault| fault.of_kind(Kind::ILLEGAL_ARGUMENT))?;
    let parameters = with_path(parameters, &call);
    parameters.check(Verb::Add).map_err(|fault| fault.of_kind(Kind::ILLEGAL_ARGUMENT))?;
    carry_out(&call, vec![(Verb::Add, parameters)]).await
}

pub(super) async fn delete(mut call: Call) -> Result<Json<Value>> {
    finish(&mut call)?;
    carry_out(&call, vec![(Verb::Remove, with_path(Parameters::default(), &call))]).await
}

/// The `aliases` in the body that creates an index.
pub(super) fn of_new_index(aliases: Map<String, Value>) -> Result<Vec<Alias>> {
    let read = |(name, definition): (String, Value)| {
        let parameters: Parameters =
            parameters_of(definition).map_err(|fault| fault.within(&name))?;
        if !parameters.index.0.is_empty() || !parameters.alias.0.is_empty() {
            return Err(Fault::parsing("takes neither [index] nor [alias] here")
                .within(&name)
                .into());
        }
        parameters.query().map_err(|fault| fault.within(&name))?;
        parameters.alias_named(&name, "")
    };
    aliases.into_iter().map(read).collect()
}

fn with_path(mut parameters: Parameters, call: &Call) -> Parameters {
    for (list, segment) in [(&mut parameters.index, "index"), (&mut parameters.alias, "name")] {
        if list.0.is_empty() && !call.segment(segment).is_empty() {
            list.0.push(call.segment(segment).into());
        }
    }
    parameters
}

fn parse_action(action: Value) -> xerj_proto::fault::Result<(Verb, Parameters)> {
    let unknown = || Fault::parsing("each of [actions] has one key: add, remove or remove_index");
    let (name, parameters) = only_entry(action).ok_or_else(unknown)?;
    let verb = match name.as_str() {
        "add" => Verb::Add,
        "remove" => Verb::Remove,
        "remove_index" => Verb::RemoveIndex,
        _ => return Err(unknown().within(&name)),
    };
    let parameters: Parameters = parameters_of(parameters).map_err(|fault| fault.within(&name))?;
    parameters.check(verb).map_err(|fault| fault.within(&name))?;
    Ok((verb, parameters))
}

async fn carry_out(call: &Call, asked: Vec<(Verb, Parameters)>) -> Result<Json<Value>> {
    let view = call.view();
    let options =
        IndicesOptions { allow_no_indices: false, follows_aliases: false, ..Default::default() };
    let (mut actions, mut missing) = (Vec::new(), Vec::new());
    for (verb, parameters) in asked {
        let indices = call.resolve(&view, &parameters.index.0.join(","), options)?;
        if actions.len() + indices.len() * parameters.alias.0.len() > MAX_ACTIONS {
            let reason = format!("this makes more than {MAX_ACTIONS} changes; send them in parts");
            return Err(ApiError::illegal_argument(reason));
        }
        match verb {
            Verb::Add => {
                parameters.alias.0.iter().try_for_each(|name| view.check_named(name))?;
                if let Some(filter) = parameters.query()? {
                    check_fit(filter, indices.clone()).await?;
                }
                for (index, name) in indices
                    .iter()
                    .flat_map(|index| parameters.alias.0.iter().map(move |name| (index, name)))
                {
                    actions.push(Action::Add(parameters.alias_named(name, &index.name)?));
                }
            }
            Verb::Remove => {
                let names = parameters.alias.0.join(",");
                let found = existing(&view, &indices, &names);
                match parameters.must_exist {
                    Some(Scalar(true)) if found.is_empty() => return Err(not_found(&names)),
                    None if found.is_empty() => missing.push(names),
                    _ => actions.extend(found.into_iter().map(Action::Remove)),
                }
            }
            Verb::RemoveIndex => {
                actions.extend(indices.into_iter().map(|index| Action::RemoveIndex(index.name)))
            }
        }
    }
    if actions.is_empty() && !missing.is_empty() {
        return Err(not_found(&missing.join(",")));
    }
    let actions = actions.into_iter().map(|action| AliasAction { action: Some(action) }).collect();
    let request = &ChangeAliasesRequest { actions };
    call.node
        .change_indices(|mut indexer| async move { indexer.change_aliases(request.clone()).await })
        .await?;
    Ok(acknowledged())
}

/// A filter that does not fit a mapping would fail every search through its alias.
async fn check_fit(filter: Query, indices: Vec<Resolved>) -> Result<()> {
    blocking(move || {
        for index in indices {
            index.reader()?.prepare(&filter, epoch_millis() as i64, false).map_err(of_filter)?;
        }
        Ok(())
    })
    .await
}

fn of_filter(fault: Fault) -> Fault {
    fault.within("filter").of_kind(Kind::ILLEGAL_ARGUMENT)
}

fn existing(view: &View, indices: &[Resolved], names: &str) -> Vec<Alias> {
    let is_meant = |alias: &&Alias| {
        is_chosen(names, &alias.name) && indices.iter().any(|index| index.name == alias.index)
    };
    view.aliases.iter().filter(is_meant).cloned().collect()
}

fn not_found(names: &str) -> ApiError {
    Fault::new(
        ALIASES_NOT_FOUND,
        format!("these indices have no alias [{names}]; `GET /_alias` lists what they have"),
    )
    .into()
}

impl Parameters {
    fn check(&self, verb: Verb) -> xerj_proto::fault::Result<()> {
        let lacks =
            |names: &OneOrMany<String>| names.0.is_empty() || names.0.iter().any(String::is_empty);
        let defines =
            self.filter.is_some() || self.is_write_index.is_some() || self.is_hidden.is_some();
        let fault = match verb {
            _ if lacks(&self.index) => "needs a name in [index] or [indices]",
            Verb::Add | Verb::Remove if lacks(&self.alias) => {
                "needs a name in [alias] or [aliases]"
            }
            Verb::RemoveIndex if !self.alias.0.is_empty() => "takes no [alias]; leave it out",
            Verb::Remove | Verb::RemoveIndex if defines => {
                "takes no [filter], [is_write_index] or [is_hidden]"
            }
            Verb::Add if self.must_exist.is_some() => "takes no [must_exist]; leave it out",
            _ => return Ok(()),
        };
        Err(Fault::parsing(fault))
    }

    /// An empty one is none.
    fn filter(&self) -> Option<Value> {
        self.filter.clone().filter(|filter| !filter.is_empty()).map(Value::Object)
    }

    fn query(&self) -> xerj_proto::fault::Result<Option<Query>> {
        self.filter().map(parse_query).transpose().map_err(of_filter)
    }

    fn alias_named(&self, name: &str, index: &str) -> Result<Alias> {
        if self.is_hidden.is_some_and(|Scalar(is_hidden)| is_hidden) {
            let reason =
                "[is_hidden] is not supported; start the alias's name with a dot to hide it";
            return Err(ApiError::illegal_argument(reason));
        }
        if [MEMORY_PREFIX, LINKS_PREFIX].iter().any(|prefix| name.starts_with(prefix)) {
            let reason = format!("[{name}] is the name of a namespace's index; choose another");
            return Err(ApiError::illegal_argument(reason));
        }
        Ok(Alias {
            name: name.into(),
            index: index.into(),
            filter: self.filter().map(|filter| filter.to_string()).unwrap_or_default(),
            is_write_index: self.is_write_index.map(|Scalar(is_write_index)| is_write_index),
        })
    }
}
