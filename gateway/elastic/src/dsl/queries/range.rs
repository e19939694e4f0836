//! Parses the `range` query.

use std::ops::Bound;

use serde_json::Value;
use xerj_proto::fault::{Fault, Result};

use super::parameters::QueryParameters;
use crate::dsl::values::only_entry;
use crate::dsl::{Query, RangeQuery};

pub(super) fn parse(body: Value) -> Result<Query> {
    let Some((field, body @ Value::Object(_))) = only_entry(body) else {
        return Err(Fault::parsing("takes exactly one field, as in {\"price\": {\"gte\": 10}}"));
    };
    let mut parameters = QueryParameters::new(body)?;
    let mut lower = RangeEnd::inclusive(None);
    let mut upper = RangeEnd::inclusive(None);
    // If two parameters set the same bound, the later one wins.
    for name in parameters.remaining_names() {
        match name.as_str() {
            "gt" => lower = RangeEnd::exclusive(parameters.optional("gt")?),
            "gte" => lower = RangeEnd::inclusive(parameters.optional("gte")?),
            "from" => lower.value = parameters.optional("from")?,
            "include_lower" => lower.is_inclusive = parameters.flag("include_lower", true)?,
            "lt" => upper = RangeEnd::exclusive(parameters.optional("lt")?),
            "lte" => upper = RangeEnd::inclusive(parameters.optional("lte")?),
            "to" => upper.value = parameters.optional("to")?,
            "include_upper" => upper.is_inclusive = parameters.flag("include_upper", true)?,
            _ => {}
        }
    }
    // Asking for these names makes an error list them among the supported parameters.
    for name in ["gt", "gte", "lt", "lte"] {
        parameters.value(name);
    }
    // The relations differ only for range field types, which are not supported.
    let relations = ["intersects", "contains", "within", "INTERSECTS", "CONTAINS", "WITHIN"];
    parameters.accept_only("relation", &relations)?;
    let range = RangeQuery {
        field,
        lower: lower.into_bound(),
        upper: upper.into_bound(),
        format: parameters.optional("format")?,
        time_zone: parameters.optional("time_zone")?,
    };
    parameters.finish(Query::Range(range))
}

/// One end of a range, whose value and inclusiveness may be set by separate parameters.
struct RangeEnd {
    value: Option<String>,
    is_inclusive: bool,
}

impl RangeEnd {
    fn inclusive(value: Option<String>) -> Self {
        Self { value, is_inclusive: true }
    }

    fn exclusive(value: Option<String>) -> Self {
        Self { value, is_inclusive: false }
    }

    fn into_bound(self) -> Bound<String> {
        match self.value {
            None => Bound::Unbounded,
            Some(value) if self.is_inclusive => Bound::Included(value),
            Some(value) => Bound::Excluded(value),
        }
    }
}
