//! Adds and removes aliases. Every form of the request becomes a list of actions, which the indexer
//! applies atomically.

use axum::Json;
use serde::Deserialize;
use serde_json::{Map, Value};
use xerj_api::MEMORY_PREFIX;
use xerj_elastic::dsl::values::{OneOrMany, Scalar, only_entry, parse_parameters};
use xerj_elastic::dsl::{Query, parse_query};
use xerj_proto::alias_action::Action;
use xerj_proto::fault::{Fault, FaultKind};
use xerj_proto::{Alias, AliasAction, ChangeAliasesRequest, epoch_millis};

use super::{
    acknowledged, body, is_selected, reject_unused_input, reject_unused_params, required_body,
};
use crate::catalogue::{CatalogueView, IndicesOptions, ResolvedIndex};
use crate::error::{ApiError, Result};
use crate::graph::LINKS_PREFIX;
use crate::request::ApiCall;
use crate::tasks::run_blocking;

const ALIASES_NOT_FOUND: FaultKind = FaultKind::new("aliases_not_found_exception", 404);

/// The maximum number of actions in one request. Each pair of an index and an alias is an action,
/// so a small body can ask for very many.
const MAX_ACTIONS: usize = 100_000;

#[derive(Clone, Copy, PartialEq)]
enum ActionType {
    Add,
    Remove,
    RemoveIndex,
}

/// The parameters of one alias action.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct AliasParameters {
    #[serde(alias = "indices")]
    index: OneOrMany<String>,
    #[serde(alias = "aliases")]
    alias: OneOrMany<String>,
    filter: Option<Map<String, Value>>,
    is_write_index: Option<Scalar<bool>>,
    is_hidden: Option<Scalar<bool>>,
    must_exist: Option<Scalar<bool>>,
}

/// Handles `POST /_aliases`, whose body lists the actions.
pub(super) async fn apply(mut call: ApiCall) -> Result<Json<Value>> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Body {
        #[serde(default)]
        actions: OneOrMany<Value>,
    }
    reject_unused_params(&mut call)?;
    let malformed = |fault: Fault| fault.with_kind(FaultKind::X_CONTENT_PARSE);
    let Body { actions } = parse_parameters(required_body(&call)?.into()).map_err(malformed)?;
    if actions.0.is_empty() {
        return Err(ApiError::illegal_argument("[actions] is empty; give at least one"));
    }
    let actions = actions.0.into_iter().map(parse_action).collect::<xerj_proto::fault::Result<_>>();
    apply_changes(&call, actions.map_err(malformed)?).await
}

/// Adds an alias. The names of the index and the alias may be in the path or in the body.
pub(super) async fn put(mut call: ApiCall) -> Result<Json<Value>> {
    reject_unused_params(&mut call)?;
    let parameters = parse_parameters(body(&call)?.into())
        .map_err(|fault| fault.with_kind(FaultKind::ILLEGAL_ARGUMENT))?;
    let parameters = with_path(parameters, &call);
    parameters
        .check(ActionType::Add)
        .map_err(|fault| fault.with_kind(FaultKind::ILLEGAL_ARGUMENT))?;
    apply_changes(&call, vec![(ActionType::Add, parameters)]).await
}

pub(super) async fn delete(mut call: ApiCall) -> Result<Json<Value>> {
    reject_unused_input(&mut call)?;
    apply_changes(&call, vec![(ActionType::Remove, with_path(AliasParameters::default(), &call))])
        .await
}

/// Parses the `aliases` object of a request that creates an index.
pub(super) fn parse_for_new_index(aliases: Map<String, Value>) -> Result<Vec<Alias>> {
    let read = |(name, definition): (String, Value)| {
        let parameters: AliasParameters =
            parse_parameters(definition).map_err(|fault| fault.within(&name))?;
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

/// Fills in the index and the alias from the path, where the body does not give them.
fn with_path(mut parameters: AliasParameters, call: &ApiCall) -> AliasParameters {
    for (list, path_param) in [(&mut parameters.index, "index"), (&mut parameters.alias, "name")] {
        if list.0.is_empty() && !call.path_param(path_param).is_empty() {
            list.0.push(call.path_param(path_param).into());
        }
    }
    parameters
}

fn parse_action(action: Value) -> xerj_proto::fault::Result<(ActionType, AliasParameters)> {
    let unknown = || Fault::parsing("each of [actions] has one key: add, remove or remove_index");
    let (name, parameters) = only_entry(action).ok_or_else(unknown)?;
    let action_type = match name.as_str() {
        "add" => ActionType::Add,
        "remove" => ActionType::Remove,
        "remove_index" => ActionType::RemoveIndex,
        _ => return Err(unknown().within(&name)),
    };
    let parameters: AliasParameters =
        parse_parameters(parameters).map_err(|fault| fault.within(&name))?;
    parameters.check(action_type).map_err(|fault| fault.within(&name))?;
    Ok((action_type, parameters))
}

/// Expands the requested changes to one action for each index and alias, and sends them to the
/// indexer.
async fn apply_changes(
    call: &ApiCall,
    requested: Vec<(ActionType, AliasParameters)>,
) -> Result<Json<Value>> {
    let view = call.view();
    let options =
        IndicesOptions { allow_no_indices: false, follows_aliases: false, ..Default::default() };
    let mut actions = Vec::new();
    let mut missing = Vec::new();
    for (action_type, parameters) in requested {
        let indices = call.resolve(&view, &parameters.index.0.join(","), options)?;
        if actions.len() + indices.len() * parameters.alias.0.len() > MAX_ACTIONS {
            let reason = format!("this makes more than {MAX_ACTIONS} changes; send them in parts");
            return Err(ApiError::illegal_argument(reason));
        }
        match action_type {
            ActionType::Add => {
                parameters.alias.0.iter().try_for_each(|name| view.check_visible(name))?;
                if let Some(filter) = parameters.query()? {
                    check_filter_mappings(filter, indices.clone()).await?;
                }
                for index in &indices {
                    for name in &parameters.alias.0 {
                        actions.push(Action::Add(parameters.alias_named(name, &index.name)?));
                    }
                }
            }
            ActionType::Remove => {
                let names = parameters.alias.0.join(",");
                let found = existing(&view, &indices, &names);
                match parameters.must_exist {
                    Some(Scalar(true)) if found.is_empty() => return Err(not_found(&names)),
                    None if found.is_empty() => missing.push(names),
                    _ => actions.extend(found.into_iter().map(Action::Remove)),
                }
            }
            ActionType::RemoveIndex => {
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

/// Checks an alias's filter against each index's mapping. A filter that does not fit would fail
/// every search through the alias.
async fn check_filter_mappings(filter: Query, indices: Vec<ResolvedIndex>) -> Result<()> {
    run_blocking(move || {
        for index in indices {
            index.reader()?.prepare(&filter, epoch_millis() as i64, false).map_err(filter_error)?;
        }
        Ok(())
    })
    .await
}

fn filter_error(fault: Fault) -> Fault {
    fault.within("filter").with_kind(FaultKind::ILLEGAL_ARGUMENT)
}

/// Returns the aliases of `indices` that the list `names` selects.
fn existing(view: &CatalogueView, indices: &[ResolvedIndex], names: &str) -> Vec<Alias> {
    let is_match = |alias: &&Alias| {
        is_selected(names, &alias.name) && indices.iter().any(|index| index.name == alias.index)
    };
    view.aliases.iter().filter(is_match).cloned().collect()
}

fn not_found(names: &str) -> ApiError {
    Fault::new(
        ALIASES_NOT_FOUND,
        format!("these indices have no alias [{names}]; `GET /_alias` lists their aliases"),
    )
    .into()
}

impl AliasParameters {
    /// Checks that the parameters are complete and are allowed for the type of action.
    fn check(&self, action_type: ActionType) -> xerj_proto::fault::Result<()> {
        let lacks =
            |names: &OneOrMany<String>| names.0.is_empty() || names.0.iter().any(String::is_empty);
        let defines =
            self.filter.is_some() || self.is_write_index.is_some() || self.is_hidden.is_some();
        let problem = match action_type {
            _ if lacks(&self.index) => "needs a name in [index] or [indices]",
            ActionType::Add | ActionType::Remove if lacks(&self.alias) => {
                "needs a name in [alias] or [aliases]"
            }
            ActionType::RemoveIndex if !self.alias.0.is_empty() => "takes no [alias]; leave it out",
            ActionType::Remove | ActionType::RemoveIndex if defines => {
                "takes no [filter], [is_write_index] or [is_hidden]"
            }
            ActionType::Add if self.must_exist.is_some() => "takes no [must_exist]; leave it out",
            _ => return Ok(()),
        };
        Err(Fault::parsing(problem))
    }

    /// Returns the filter. An empty object counts as no filter.
    fn filter(&self) -> Option<Value> {
        self.filter.clone().filter(|filter| !filter.is_empty()).map(Value::Object)
    }

    fn query(&self) -> xerj_proto::fault::Result<Option<Query>> {
        self.filter().map(parse_query).transpose().map_err(filter_error)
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
