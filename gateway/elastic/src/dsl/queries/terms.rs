//! Parses the `term`, `terms` and `ids` queries.

use serde_json::Value;
use xerj_proto::fault::{Fault, Result};

use super::parameters::{QueryParameters, scalar};
use crate::dsl::{PatternQuery, PatternSyntax, Query};

pub(super) fn term(body: Value) -> Result<Query> {
    let (field, mut parameters) = QueryParameters::with_field(body, "value")?;
    let value = parameters.required_text("value")?;
    let query = if parameters.flag("case_insensitive", false)? {
        let syntax = PatternSyntax::Literal;
        Query::Pattern(PatternQuery { field, text: value, syntax, ignores_case: true })
    } else {
        Query::Term { field, value }
    };
    parameters.finish(query)
}

pub(super) fn terms(body: Value) -> Result<Query> {
    let mut parameters = QueryParameters::new(body)?;
    let mut names = parameters.remaining_names();
    names.retain(|name| !["boost", "_name"].contains(&name.as_str()));
    let example = r#"as in {"tags": ["a", "b"]}"#;
    let [field] = <[String; 1]>::try_from(names).map_err(|names| {
        let names = names.join(", ");
        Fault::parsing(format!("takes exactly one field, {example}, and was given [{names}]"))
    })?;
    let values = match parameters.take(&field) {
        Some(Value::Array(values)) => scalars(values).map_err(|cause| cause.within(&field))?,
        Some(Value::Object(_)) => {
            let remedy = "fetch the document, and list its values";
            return Err(Fault::parsing(format!(
                "does not support a lookup in [{field}]; {remedy}"
            )));
        }
        _ => return Err(Fault::parsing(format!("[{field}] takes a list, {example}"))),
    };
    parameters.finish(Query::Terms { field, values })
}

pub(super) fn ids(body: Value) -> Result<Query> {
    let mut parameters = QueryParameters::new(body)?;
    let values = scalars(parameters.list("values")).map_err(|cause| cause.within("values"))?;
    parameters.finish(Query::Terms { field: "_id".into(), values })
}

fn scalars(values: Vec<Value>) -> Result<Vec<String>> {
    values.into_iter().map(scalar).collect()
}
