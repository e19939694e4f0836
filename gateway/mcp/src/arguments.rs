//! A tool's parameters: their schema, and what hosts really send for them.

use serde_json::{Map, Value, json};

use crate::failure::Failure;

/// One named argument of a tool.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Parameter {
    /// As the node's route names it.
    name: &'static str,
    kind: Kind,
    required: bool,
    /// What the agent reads.
    description: &'static str,
}

/// The type of a parameter. There are no unions, since some hosts refuse them.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Kind {
    Text,
    /// A string that means nothing when it is empty.
    Name,
    /// RFC 3339, or epoch milliseconds.
    Time,
    /// One of the given strings.
    Choice(&'static [&'static str]),
    /// An index expression, which `--folder` supplies.
    Index,
    /// A whole number, not below zero.
    Count,
    Number,
    Flag,
    Object,
    /// A JSON object whose members have these kinds. The node judges those that do not.
    Members(&'static [(&'static str, Kind)]),
    /// A query, or a list of queries.
    Filter,
    /// A list of the given kind.
    List(&'static Kind),
}

impl Parameter {
    pub(crate) const fn required(
        name: &'static str,
        kind: Kind,
        description: &'static str,
    ) -> Self {
        Self { name, kind, required: true, description }
    }

    pub(crate) const fn optional(
        name: &'static str,
        kind: Kind,
        description: &'static str,
    ) -> Self {
        Self { name, kind, required: false, description }
    }

    fn is_needed(&self, has_folder: bool) -> bool {
        self.required && !(has_folder && self.kind == Kind::Index)
    }
}

impl Kind {
    fn schema(self) -> Value {
        match self {
            Self::Text | Self::Name | Self::Time | Self::Index => json!({"type": "string"}),
            Self::Choice(names) => json!({"type": "string", "enum": names}),
            Self::Count => json!({"type": "integer"}),
            Self::Number => json!({"type": "number"}),
            Self::Flag => json!({"type": "boolean"}),
            Self::Object | Self::Members(_) | Self::Filter => json!({"type": "object"}),
            Self::List(item) => json!({"type": "array", "items": item.schema()}),
        }
    }

    fn expectation(self) -> String {
        match self {
            Self::Text | Self::Name | Self::Index => "a string".into(),
            Self::Time => "a time".into(),
            Self::Choice(names) => format!("one of {}", names.join(", ")),
            Self::Count => "a whole number, 0 or more".into(),
            Self::Number => "a number".into(),
            Self::Flag => "true or false".into(),
            Self::Object | Self::Members(_) => "a JSON object".into(),
            Self::Filter => "a JSON object, or an array of them".into(),
            Self::List(_) => "a JSON array".into(),
        }
    }

    /// The value that the host meant, if it is of this kind.
    fn coerce(self, value: &Value) -> Option<Value> {
        match (self, value) {
            (Self::Text | Self::Name | Self::Index, Value::String(_))
            | (Self::Number | Self::Time, Value::Number(_))
            | (Self::Flag, Value::Bool(_))
            | (Self::Object | Self::Filter, Value::Object(_)) => Some(value.clone()),
            (Self::Members(kinds), Value::Object(given)) => Some(coerce_members(kinds, given)),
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
                items.iter().map(|one| item.coerce(one).unwrap_or_else(|| one.clone())).collect(),
            ),
            // Elasticsearch has other forms for its lists, such as `_source: false`. A flat schema
            // cannot offer them, but the node can judge them.
            (Self::List(_), Value::Bool(_) | Value::Object(_)) => Some(value.clone()),
            (Self::List(_), Value::String(text)) if !looks_like_json(text) => {
                self.coerce(&text.split(',').map(str::trim).filter(|it| !it.is_empty()).collect())
            }
            (_, Value::String(text)) => self.coerce(&serde_json::from_str(text).ok()?),
            _ => None,
        }
    }
}

fn coerce_members(kinds: &[(&str, Kind)], given: &Map<String, Value>) -> Value {
    let mut members = Map::new();
    for (name, value) in given {
        let kind = kinds.iter().find(|(known, _)| known == name).map(|(_, kind)| *kind);
        if !kind.is_some_and(|kind| is_placeholder(kind, value)) {
            let meant = kind.and_then(|kind| kind.coerce(value));
            members.insert(name.clone(), meant.unwrap_or_else(|| value.clone()));
        }
    }
    members.into()
}

fn looks_like_json(text: &str) -> bool {
    let text = text.trim();
    text.starts_with(['[', '{', '"']) || text == "true" || text == "false"
}

/// The JSON Schema of a tool's input.
pub(crate) fn schema(parameters: &[Parameter], has_folder: bool) -> Map<String, Value> {
    let mut properties = Map::new();
    for parameter in parameters {
        let mut property = parameter.kind.schema();
        property["description"] = match parameter.kind {
            Kind::Index if has_folder => "Leave out".into(),
            _ => parameter.description.into(),
        };
        properties.insert(parameter.name.to_owned(), property);
    }
    let needed = parameters.iter().filter(|parameter| parameter.is_needed(has_folder));
    Map::from_iter([
        ("type".to_owned(), "object".into()),
        ("properties".to_owned(), properties.into()),
        ("required".to_owned(), needed.map(|parameter| parameter.name).collect()),
    ])
}

/// The arguments of a call, each known and of its parameter's kind.
#[derive(Debug)]
pub(crate) struct Arguments(Map<String, Value>);

impl Arguments {
    pub(crate) fn check(
        parameters: &[Parameter],
        given: Map<String, Value>,
        has_folder: bool,
    ) -> Result<Self, Failure> {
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
            parameter.is_needed(has_folder) && !checked.contains_key(parameter.name)
        };
        match parameters.iter().find(is_missing) {
            Some(Parameter { name, description, .. }) => {
                Err(Failure(format!("missing argument `{name}`. {description}")))
            }
            None => Ok(Self(checked)),
        }
    }

    /// Takes out a value that belongs in another part of the body than the rest.
    pub(crate) fn take(&mut self, name: &str) -> Option<Value> {
        self.0.shift_remove(name)
    }

    /// Takes out a string that belongs in the path of a route and not in its body.
    pub(crate) fn take_text(&mut self, name: &str) -> Option<String> {
        self.0.shift_remove(name)?.as_str().map(str::to_owned)
    }

    /// Takes out a number that is for this server and not for the node.
    pub(crate) fn take_count(&mut self, name: &str) -> Option<usize> {
        usize::try_from(self.0.shift_remove(name)?.as_u64()?).ok()
    }

    /// What is left, as the body of a request.
    pub(crate) fn into_body(self) -> Value {
        Value::Object(self.0)
    }
}

/// Some hosts fill in every parameter, with null or an empty string for those not meant.
fn is_placeholder(kind: Kind, value: &Value) -> bool {
    value.is_null()
        || (kind != Kind::Text && value.as_str().is_some_and(|text| text.trim().is_empty()))
}

fn unknown_argument(name: &str, parameters: &[Parameter]) -> Failure {
    let names: Vec<&str> = parameters.iter().map(|parameter| parameter.name).collect();
    let distance = |known: &&&str| strsim::damerau_levenshtein(known, name);
    let closest = names.iter().min_by_key(distance).filter(|known| distance(known) <= 2);
    let guess = closest.map(|known| format!(" (did you mean `{known}`?)")).unwrap_or_default();
    Failure(format!("unknown argument `{name}`{guess}; this tool takes {}", names.join(", ")))
}

fn wrong_kind(parameter: &Parameter, value: &Value) -> Failure {
    let Parameter { name, kind, description, .. } = parameter;
    let syntax_error = value
        .as_str()
        .filter(|text| looks_like_json(text))
        .and_then(|text| serde_json::from_str::<Value>(text).err());
    let given = match syntax_error {
        Some(error) => format!("malformed JSON ({error})"),
        None => value.to_string().chars().take(80).collect(),
    };
    Failure(format!("argument `{name}` must be {}, not {given}. {description}", kind.expectation()))
}

#[cfg(test)]
mod tests {
    use super::*;

    const PARAMETERS: &[Parameter] = &[
        Parameter::required("index", Kind::Index, "An index"),
        Parameter::optional("size", Kind::Count, "How many"),
        Parameter::optional("query", Kind::Object, "A query"),
    ];

    fn check(given: Value, has_folder: bool) -> Result<Value, String> {
        let checked = Arguments::check(PARAMETERS, given.as_object().unwrap().clone(), has_folder);
        checked.map(Arguments::into_body).map_err(|Failure(text)| text)
    }

    #[test]
    fn values_may_arrive_as_strings() {
        let names = Kind::List(&Kind::Text);
        for (kind, sent, meant) in [
            (Kind::Count, json!(" 5 "), json!(5)),
            (Kind::Count, json!(5.0), json!(5)),
            (Kind::Number, json!("0.5"), json!(0.5)),
            (Kind::Time, json!("1000"), json!(1000)),
            (Kind::Time, json!("2026-01-02T03:04:05Z"), json!("2026-01-02T03:04:05Z")),
            (Kind::List(&Kind::Number), json!("1, 0.5"), json!([1, 0.5])),
            (Kind::Flag, json!("true"), json!(true)),
            (Kind::Text, json!(404), json!("404")),
            (Kind::Text, json!("[1]"), json!("[1]")),
            (Kind::Choice(&["uses"]), json!("Uses"), json!("uses")),
            (Kind::Index, json!(["a", "b"]), json!("a,b")),
            (Kind::Object, json!(r#"{"a": 1}"#), json!({"a": 1})),
            (names, json!(r#"["a", "b"]"#), json!(["a", "b"])),
            (names, json!("a, b"), json!(["a", "b"])),
            (names, json!("false"), json!(false)),
            (Kind::List(&Kind::Number), json!(["1.5", 2]), json!([1.5, 2])),
            (
                Kind::List(&Kind::Object),
                json!(["_score", r#"{"a":"asc"}"#]),
                json!(["_score", {"a": "asc"}]),
            ),
        ] {
            assert_eq!(kind.coerce(&sent), Some(meant), "{sent}");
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
