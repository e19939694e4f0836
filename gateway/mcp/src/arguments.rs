//! Declares a tool's parameters, generates their JSON Schema, and validates the arguments of a
//! call.
//!
//! Hosts often send a value in the wrong JSON type, such as a number in a string, so each argument
//! is first coerced to the type of its parameter.

use serde_json::{Map, Value, json};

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
}

/// The type of a parameter. The schemas use no union types, because some hosts reject them.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum ParameterType {
    /// Any string, including an empty one.
    Text,
    /// A string that is treated as absent if it is empty.
    Name,
    /// A time in RFC 3339 format or in epoch milliseconds.
    Time,
    /// One of the given strings.
    Choice(&'static [&'static str]),
    /// An index expression. It is optional if the server was started with `--folder`.
    Index,
    /// A non-negative integer.
    Count,
    Number,
    Flag,
    Object,
    /// A JSON object whose members are coerced to these types. Any other member is passed on for
    /// the node to validate.
    TypedObject(&'static [(&'static str, ParameterType)]),
    /// A query, or a list of queries.
    Filter,
    /// A list of values of the given type.
    List(&'static ParameterType),
}

impl Parameter {
    pub(crate) const fn required(
        name: &'static str,
        kind: ParameterType,
        description: &'static str,
    ) -> Self {
        Self { name, kind, required: true, description }
    }

    pub(crate) const fn optional(
        name: &'static str,
        kind: ParameterType,
        description: &'static str,
    ) -> Self {
        Self { name, kind, required: false, description }
    }

    /// Returns whether a call must include this parameter.
    fn is_required(&self, has_folder: bool) -> bool {
        self.required && !(has_folder && self.kind == ParameterType::Index)
    }
}

impl ParameterType {
    fn schema(self) -> Value {
        match self {
            Self::Text | Self::Name | Self::Time | Self::Index => json!({"type": "string"}),
            Self::Choice(names) => json!({"type": "string", "enum": names}),
            Self::Count => json!({"type": "integer"}),
            Self::Number => json!({"type": "number"}),
            Self::Flag => json!({"type": "boolean"}),
            Self::Object | Self::TypedObject(_) | Self::Filter => json!({"type": "object"}),
            Self::List(item) => json!({"type": "array", "items": item.schema()}),
        }
    }

    /// Describes the type for an error message.
    fn description(self) -> String {
        match self {
            Self::Text | Self::Name | Self::Index => "a string".into(),
            Self::Time => "a time".into(),
            Self::Choice(names) => format!("one of {}", names.join(", ")),
            Self::Count => "a whole number, 0 or more".into(),
            Self::Number => "a number".into(),
            Self::Flag => "true or false".into(),
            Self::Object | Self::TypedObject(_) => "a JSON object".into(),
            Self::Filter => "a JSON object, or an array of them".into(),
            Self::List(_) => "a JSON array".into(),
        }
    }

    /// Converts `value` to this type, or returns `None` if that is not possible.
    fn coerce(self, value: &Value) -> Option<Value> {
        match (self, value) {
            (Self::Text | Self::Name | Self::Index, Value::String(_))
            | (Self::Number | Self::Time, Value::Number(_))
            | (Self::Flag, Value::Bool(_))
            | (Self::Object | Self::Filter, Value::Object(_)) => Some(value.clone()),
            (Self::TypedObject(kinds), Value::Object(given)) => Some(coerce_members(kinds, given)),
            (Self::Filter, Value::Array(_)) => Self::List(&Self::Object).coerce(value),
            (Self::Time, Value::String(text)) => {
                Some(text.trim().parse::<i64>().map_or_else(|_| value.clone(), Value::from))
            }
            (Self::Text | Self::Name | Self::Index, Value::Number(_) | Value::Bool(_)) => {
                Some(value.to_string().into())
            }
            (Self::Choice(names), Value::String(text)) => names
                .iter()
                .find(|name| name.eq_ignore_ascii_case(text.trim()))
                .map(|&name| name.into()),
            (Self::Index, Value::Array(names)) => {
                let names: Option<Vec<&str>> = names.iter().map(Value::as_str).collect();
                Some(names?.join(",").into())
            }
            (Self::Count, Value::Number(number)) => {
                let whole = number.as_f64().filter(|float| *float >= 0.0 && float.fract() == 0.0);
                number.as_u64().or(whole.map(|float| float as u64)).map(Value::from)
            }
            (Self::List(item), Value::Array(items)) => Some(
                items
                    .iter()
                    .map(|value| item.coerce(value).unwrap_or_else(|| value.clone()))
                    .collect(),
            ),
            // Elasticsearch accepts other forms in place of some lists, such as `_source: false`. A
            // schema without unions cannot offer them, so they are passed on to the node.
            (Self::List(_), Value::Bool(_) | Value::Object(_)) => Some(value.clone()),
            (Self::List(_), Value::String(text)) if !looks_like_json(text) => {
                let items = text.split(',').map(str::trim).filter(|item| !item.is_empty());
                self.coerce(&items.collect())
            }
            (_, Value::String(text)) => self.coerce(&serde_json::from_str(text).ok()?),
            _ => None,
        }
    }
}

fn coerce_members(kinds: &[(&str, ParameterType)], given: &Map<String, Value>) -> Value {
    let mut members = Map::new();
    for (name, value) in given {
        let kind = kinds.iter().find(|(known, _)| known == name).map(|(_, kind)| *kind);
        if !kind.is_some_and(|kind| is_placeholder(kind, value)) {
            let coerced = kind.and_then(|kind| kind.coerce(value));
            members.insert(name.clone(), coerced.unwrap_or_else(|| value.clone()));
        }
    }
    members.into()
}

fn looks_like_json(text: &str) -> bool {
    let text = text.trim();
    text.starts_with(['[', '{', '"']) || text == "true" || text == "false"
}

/// Returns the JSON Schema of a tool's input.
pub(crate) fn schema(parameters: &[Parameter], has_folder: bool) -> Map<String, Value> {
    let mut properties = Map::new();
    for parameter in parameters {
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
        for (name, value) in given {
            let Some(parameter) = parameters.iter().find(|parameter| parameter.name == name) else {
                return Err(unknown_argument(&name, parameters));
            };
            if is_placeholder(parameter.kind, &value) {
                continue;
            }
            let value =
                parameter.kind.coerce(&value).ok_or_else(|| wrong_kind(parameter, &value))?;
            checked.insert(name, value);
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

/// Returns whether `value` stands for an absent argument. Some hosts fill in every parameter, and
/// use null or an empty string for those that the agent left out.
fn is_placeholder(kind: ParameterType, value: &Value) -> bool {
    value.is_null()
        || (kind != ParameterType::Text
            && value.as_str().is_some_and(|text| text.trim().is_empty()))
}

fn unknown_argument(name: &str, parameters: &[Parameter]) -> ToolError {
    let names: Vec<&str> = parameters.iter().map(|parameter| parameter.name).collect();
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
    ToolError(format!(
        "argument `{name}` must be {}, not {given}. {description}",
        kind.description()
    ))
}

#[cfg(test)]
mod tests {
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
    fn values_may_arrive_as_strings() {
        let names = ParameterType::List(&ParameterType::Text);
        for (kind, sent, coerced) in [
            (ParameterType::Count, json!(" 5 "), json!(5)),
            (ParameterType::Count, json!(5.0), json!(5)),
            (ParameterType::Number, json!("0.5"), json!(0.5)),
            (ParameterType::Time, json!("1000"), json!(1000)),
            (ParameterType::Time, json!("2026-01-02T03:04:05Z"), json!("2026-01-02T03:04:05Z")),
            (ParameterType::List(&ParameterType::Number), json!("1, 0.5"), json!([1, 0.5])),
            (ParameterType::Flag, json!("true"), json!(true)),
            (ParameterType::Text, json!(404), json!("404")),
            (ParameterType::Text, json!("[1]"), json!("[1]")),
            (ParameterType::Choice(&["uses"]), json!("Uses"), json!("uses")),
            (ParameterType::Index, json!(["a", "b"]), json!("a,b")),
            (ParameterType::Object, json!(r#"{"a": 1}"#), json!({"a": 1})),
            (names, json!(r#"["a", "b"]"#), json!(["a", "b"])),
            (names, json!("a, b"), json!(["a", "b"])),
            (names, json!("false"), json!(false)),
            (ParameterType::List(&ParameterType::Number), json!(["1.5", 2]), json!([1.5, 2])),
            (
                ParameterType::List(&ParameterType::Object),
                json!(["_score", r#"{"a":"asc"}"#]),
                json!(["_score", {"a": "asc"}]),
            ),
        ] {
            assert_eq!(kind.coerce(&sent), Some(coerced), "{sent}");
        }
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
    fn a_folder_supplies_the_index() {
        assert_eq!(check(json!({"index": "", "size": null}), true), Ok(json!({})));
        assert_eq!(schema(PARAMETERS, true)["required"], json!([]));
        assert_eq!(schema(PARAMETERS, false)["required"], json!(["index"]));
    }
}
