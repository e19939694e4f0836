//! Declares a tool's parameters, generates their JSON Schema, and validates the arguments of a
//! call.
//!
//! `parameter_type` coerces each value to the type of its parameter, and `host_names` holds the
//! names that agents know from their hosts' own tools.

mod host_names;
mod parameter_type;

use serde_json::{Map, Value};

pub(crate) use self::host_names::aliases_of;
pub(crate) use self::parameter_type::ParameterType;
use self::parameter_type::{has_several, is_placeholder, looks_like_json};
use crate::error::ToolError;

/// One named argument of a tool.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Parameter {
    /// The name of the parameter, which is the same as in the node's route.
    name: &'static str,
    kind: ParameterType,
    required: bool,
    /// The description that the agent reads.
    description: &'static str,
    role: Role,
}

/// The way in which a tool offers a parameter.
#[derive(Clone, Copy, Debug)]
enum Role {
    /// The parameter is in the schema.
    Listed,
    /// The parameter is accepted, but left out of the schema to keep that small.
    Unlisted,
    /// The parameter is an unlisted name for `target`. `convert` returns the target's value, or
    /// `None` if the given value asks for what the tool does by default.
    Alias { target: &'static str, convert: fn(Value) -> Option<Value> },
}

impl Parameter {
    pub(crate) const fn required(
        name: &'static str,
        kind: ParameterType,
        description: &'static str,
    ) -> Self {
        Self { name, kind, required: true, description, role: Role::Listed }
    }

    pub(crate) const fn optional(
        name: &'static str,
        kind: ParameterType,
        description: &'static str,
    ) -> Self {
        Self { name, kind, required: false, description, role: Role::Listed }
    }

    /// Leaves this parameter out of the schema. A call may still give it.
    pub(crate) const fn unlisted(self) -> Self {
        Self { role: Role::Unlisted, ..self }
    }

    fn is_listed(&self) -> bool {
        matches!(self.role, Role::Listed)
    }

    /// Returns whether a call must include this parameter.
    fn is_required(&self, has_folder: bool) -> bool {
        self.required && !(has_folder && self.kind == ParameterType::Index)
    }
}

/// Returns the JSON Schema of a tool's input.
pub(crate) fn schema(parameters: &[Parameter], has_folder: bool) -> Map<String, Value> {
    let mut properties = Map::new();
    for parameter in parameters.iter().filter(|parameter| parameter.is_listed()) {
        let mut property = parameter.kind.schema();
        property["description"] = match parameter.kind {
            ParameterType::Index if has_folder => "Leave out".into(),
            _ => parameter.description.into(),
        };
        properties.insert(parameter.name.to_owned(), property);
    }
    let required = parameters.iter().filter(|parameter| parameter.is_required(has_folder));
    Map::from_iter([
        ("type".to_owned(), "object".into()),
        ("properties".to_owned(), properties.into()),
        ("required".to_owned(), required.map(|parameter| parameter.name).collect()),
    ])
}

/// The validated arguments of a call. Each belongs to a known parameter and has its type.
#[derive(Debug)]
pub(crate) struct ToolArguments(Map<String, Value>);

impl ToolArguments {
    /// Coerces the given arguments, and rejects any that is unknown, missing or of the wrong type.
    pub(crate) fn check(
        parameters: &[Parameter],
        given: Map<String, Value>,
        has_folder: bool,
    ) -> Result<Self, ToolError> {
        let mut checked = Map::new();
        let mut aliased = Vec::new();
        for (name, value) in given {
            let Some(parameter) = find_parameter(parameters, &name, &value) else {
                if host_names::ADDED_BY_HOSTS.contains(&name.as_str()) {
                    continue;
                }
                return Err(unknown_argument(&name, parameters));
            };
            if is_placeholder(parameter.kind, &value) {
                continue;
            }
            let value =
                parameter.kind.coerce(&value).ok_or_else(|| wrong_kind(parameter, &value))?;
            if let Role::Alias { target, convert } = parameter.role {
                aliased.extend(convert(value).map(|value| (parameter.name, target, value)));
            } else {
                set_once(&mut checked, &name, parameter.name, value)?;
            }
        }
        for (alias, target, value) in aliased {
            set_once(&mut checked, alias, target, value)?;
        }
        let is_missing = |parameter: &&Parameter| {
            parameter.is_required(has_folder) && !checked.contains_key(parameter.name)
        };
        match parameters.iter().find(is_missing) {
            Some(Parameter { name, description, .. }) => {
                Err(ToolError(format!("missing argument `{name}`. {description}")))
            }
            None => Ok(Self(checked)),
        }
    }

    /// Removes and returns a value that belongs in a different part of the request from the rest.
    pub(crate) fn take(&mut self, name: &str) -> Option<Value> {
        self.0.shift_remove(name)
    }

    /// Removes and returns a string that belongs in a route's path and not in its body.
    pub(crate) fn take_text(&mut self, name: &str) -> Option<String> {
        self.0.shift_remove(name)?.as_str().map(str::to_owned)
    }

    /// Removes and returns an integer that this server handles itself.
    pub(crate) fn take_count(&mut self, name: &str) -> Option<usize> {
        usize::try_from(self.0.shift_remove(name)?.as_u64()?).ok()
    }

    /// Returns the remaining arguments as the body of a request.
    pub(crate) fn into_body(self) -> Value {
        Value::Object(self.0)
    }
}

/// Returns the parameter for an argument. A list that is given for a single string goes to the
/// parameter with the plural name, if there is one, as from `path` to `paths`.
fn find_parameter<'a>(
    parameters: &'a [Parameter],
    name: &str,
    value: &Value,
) -> Option<&'a Parameter> {
    let named = parameters.iter().find(|parameter| parameter.name == name)?;
    let singular = if let Role::Alias { target, .. } = named.role { target } else { name };
    let plural = parameters.iter().find(|parameter| {
        parameter.kind == ParameterType::Texts && parameter.name.strip_suffix('s') == Some(singular)
    });
    let takes_one = matches!(named.kind, ParameterType::Text | ParameterType::Name);
    plural.filter(|_| takes_one && has_several(value)).or(Some(named))
}

/// Sets `target` to the value of the argument `name`, unless another argument has given it a
/// different one. `false` and an empty string are what hosts fill in, so they are replaced.
fn set_once(
    checked: &mut Map<String, Value>,
    name: &str,
    target: &str,
    value: Value,
) -> Result<(), ToolError> {
    match checked.get(target) {
        Some(earlier) if *earlier != value && earlier != false && earlier != "" => {
            Err(ToolError(format!("`{name}` means `{target}`, which is given too; give only one")))
        }
        _ => {
            checked.insert(target.to_owned(), value);
            Ok(())
        }
    }
}

fn unknown_argument(name: &str, parameters: &[Parameter]) -> ToolError {
    let listed = parameters.iter().filter(|parameter| parameter.is_listed());
    let names: Vec<&str> = listed.map(|parameter| parameter.name).collect();
    let distance = |known: &&&str| strsim::damerau_levenshtein(known, name);
    let closest = names.iter().min_by_key(distance).filter(|known| distance(known) <= 2);
    let guess = closest.map(|known| format!(" (did you mean `{known}`?)")).unwrap_or_default();
    ToolError(format!("unknown argument `{name}`{guess}; this tool takes {}", names.join(", ")))
}

fn wrong_kind(parameter: &Parameter, value: &Value) -> ToolError {
    let Parameter { name, kind, description, .. } = parameter;
    let syntax_error = value
        .as_str()
        .filter(|text| looks_like_json(text))
        .and_then(|text| serde_json::from_str::<Value>(text).err());
    let given = match syntax_error {
        Some(error) => format!("malformed JSON ({error})"),
        None => value.to_string().chars().take(80).collect(),
    };
    let expected = kind.description();
    let message = format!("argument `{name}` must be {expected}, not {given}. {description}");
    ToolError(message.trim_end().to_owned())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const PARAMETERS: &[Parameter] = &[
        Parameter::required("index", ParameterType::Index, "An index"),
        Parameter::optional("size", ParameterType::Count, "How many"),
        Parameter::optional("query", ParameterType::Object, "A query"),
    ];

    fn check(given: Value, has_folder: bool) -> Result<Value, String> {
        let checked =
            ToolArguments::check(PARAMETERS, given.as_object().unwrap().clone(), has_folder);
        checked.map(ToolArguments::into_body).map_err(|ToolError(text)| text)
    }

    #[test]
    fn bad_arguments_are_named() {
        let problem = |given| check(given, false).unwrap_err();
        assert!(
            problem(json!({"sise": 1}))
                .starts_with("unknown argument `sise` (did you mean `size`?)")
        );
        assert!(problem(json!({"size": 1})).starts_with("missing argument `index`"));
        assert!(problem(json!({"size": -1})).starts_with("argument `size` must be a whole number"));
        assert!(problem(json!({"query": "{a"})).contains("not malformed JSON (key must be"));
        assert!(problem(json!({"query": "words"})).contains("must be a JSON object"));
    }

    #[test]
    fn a_list_for_a_single_string_goes_to_the_plural() {
        let parameters = [
            Parameter::optional("path", ParameterType::Text, ""),
            Parameter::optional("paths", ParameterType::Texts, ""),
        ];
        let given = Map::from_iter([("path".to_owned(), json!(["a", "b"]))]);
        let checked = ToolArguments::check(&parameters, given, true).unwrap();
        assert_eq!(checked.into_body(), json!({"paths": ["a", "b"]}));
    }

    #[test]
    fn a_folder_supplies_the_index() {
        assert_eq!(check(json!({"index": "", "size": null}), true), Ok(json!({})));
        assert_eq!(schema(PARAMETERS, true)["required"], json!([]));
        assert_eq!(schema(PARAMETERS, false)["required"], json!(["index"]));
    }
}
