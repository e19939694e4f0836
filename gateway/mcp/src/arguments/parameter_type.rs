//! Defines the types of parameters, with their schemas and the values that each accepts.
//!
//! Hosts often send a value in the wrong JSON type, such as a number in a string, so each argument
//! is first coerced to the type of its parameter.

use serde_json::{Map, Value, json};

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
    /// A list of strings. A single string is one item, even if it has commas.
    Texts,
    /// A path or a list of paths. The schema offers only the string, which is the common case.
    Paths,
    /// Names with commas between them, to which a list is converted.
    Names,
}

impl ParameterType {
    pub(super) fn schema(self) -> Value {
        match self {
            Self::Text | Self::Name | Self::Time | Self::Index | Self::Paths | Self::Names => {
                json!({"type": "string"})
            }
            Self::Choice(names) => json!({"type": "string", "enum": names}),
            Self::Count => json!({"type": "integer"}),
            Self::Number => json!({"type": "number"}),
            Self::Flag => json!({"type": "boolean"}),
            Self::Object | Self::TypedObject(_) | Self::Filter => json!({"type": "object"}),
            Self::Texts => Self::List(&Self::Text).schema(),
            Self::List(item) => json!({"type": "array", "items": item.schema()}),
        }
    }

    /// Describes the type for an error message.
    pub(super) fn description(self) -> String {
        match self {
            Self::Text | Self::Name | Self::Index => "a string".into(),
            Self::Time => "a time".into(),
            Self::Choice(names) => format!("one of {}", names.join(", ")),
            Self::Count => "a whole number, 0 or more".into(),
            Self::Number => "a number".into(),
            Self::Flag => "true or false".into(),
            Self::Object | Self::TypedObject(_) => "a JSON object".into(),
            Self::Filter => "a JSON object, or an array of them".into(),
            Self::Texts | Self::Paths | Self::Names => "a string, or an array of them".into(),
            Self::List(_) => "a JSON array".into(),
        }
    }

    /// Converts `value` to this type, or returns `None` if that is not possible.
    pub(super) fn coerce(self, value: &Value) -> Option<Value> {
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
            (Self::Text, Value::Array(items)) => match &items[..] {
                [only @ Value::String(_)] => Some(only.clone()),
                _ => None,
            },
            (Self::Texts | Self::Paths, _) => {
                let mut items = strings(value)?;
                if self == Self::Paths && items.len() == 1 {
                    items.pop()
                } else {
                    Some(items.into())
                }
            }
            // In a key path, `["a.b"]` is one quoted key.
            (Self::Names, _) if !has_several(value) => Self::Text.coerce(value),
            (Self::Names, _) => {
                let names = strings(value)?;
                Some(Vec::from_iter(names.iter().filter_map(Value::as_str)).join(", ").into())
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

/// Returns whether `value` is a list of several strings, or such a list inside a string.
pub(super) fn has_several(value: &Value) -> bool {
    strings(value).is_some_and(|items| items.len() > 1)
}

/// Reads a string, a list of strings, or such a list inside a string.
fn strings(value: &Value) -> Option<Vec<Value>> {
    // A path such as `[id].tsx` starts like a list, so what does not parse as one is a single item.
    let parsed = value.as_str().and_then(|text| serde_json::from_str::<Vec<String>>(text).ok());
    match (parsed, value) {
        (Some(items), _) => Some(items.into_iter().map(Value::from).collect()),
        (None, Value::Array(items)) => {
            items.iter().map(|item| ParameterType::Text.coerce(item)).collect()
        }
        (None, single) => Some(vec![ParameterType::Text.coerce(single)?]),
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

pub(super) fn looks_like_json(text: &str) -> bool {
    let text = text.trim();
    text.starts_with(['[', '{', '"']) || text == "true" || text == "false"
}

/// Returns whether `value` stands for an absent argument. Some hosts fill in every parameter, and
/// use null, an empty string or an empty list for those that the agent left out.
pub(super) fn is_placeholder(kind: ParameterType, value: &Value) -> bool {
    let is_free_text = matches!(kind, ParameterType::Text | ParameterType::Names);
    let takes_strings = is_free_text || matches!(kind, ParameterType::Texts | ParameterType::Paths);
    value.is_null()
        || (takes_strings && value.as_array().is_some_and(Vec::is_empty))
        || (!is_free_text && value.as_str().is_some_and(|text| text.trim().is_empty()))
}

#[cfg(test)]
mod tests {
    use super::*;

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
            (ParameterType::Text, json!(["a"]), json!("a")),
            (ParameterType::Texts, json!("a,b"), json!(["a,b"])),
            (ParameterType::Paths, json!("[id].tsx"), json!("[id].tsx")),
            (ParameterType::Paths, json!(r#"["a", "b"]"#), json!(["a", "b"])),
            (ParameterType::Paths, json!(["a", 2024]), json!(["a", "2024"])),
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
}
