//! Reads the URL parameters of a search. Most correspond to a field of the body, and override it.

use serde_json::{Map, Value, json};
use xerj_elastic::dsl::SourceFilter;
use xerj_elastic::search::SearchRequest;
use xerj_proto::fault::{Fault, FaultKind};

use crate::error::{ApiError, Result};
use crate::request::ApiCall;
use crate::search::ReplyFormat;

/// Parameters that choose among shards, replicas and caches. A node has none of those, so the
/// parameters are ignored.
pub(super) const IGNORED_PARAMETERS: [&str; 9] = [
    "allow_partial_search_results",
    "batched_reduce_size",
    "ccs_minimize_roundtrips",
    "max_concurrent_shard_requests",
    "pre_filter_shard_size",
    "preference",
    "request_cache",
    "routing",
    "stats",
];

/// Takes the URL parameters that correspond to body fields, and merges them into `body`.
pub(super) fn merge_into_body(body: &mut Map<String, Value>, call: &mut ApiCall) -> Result<()> {
    for name in ["from", "size", "terminate_after"] {
        body.extend(call.take_param::<i64>(name)?.map(|number| (name.to_owned(), number.into())));
    }
    for name in ["explain", "version", "seq_no_primary_term", "track_scores"] {
        body.extend(call.take_flag(name)?.map(|flag| (name.to_owned(), flag.into())));
    }
    for name in ["timeout", "track_total_hits"] {
        body.extend(call.take_param::<String>(name)?.map(|text| (name.to_owned(), text.into())));
    }
    for name in ["stored_fields", "docvalue_fields"] {
        body.extend(call.take_param::<String>(name)?.map(|names| (name.to_owned(), list(&names))));
    }
    body.extend(call.query_parameter()?.map(|query| ("query".to_owned(), query)));
    body.extend(source(call)?.map(|source| ("_source".to_owned(), source)));
    if let Some(criteria) = call.take_param::<String>("sort")? {
        let mut sort = match body.shift_remove("sort") {
            Some(Value::Array(sort)) => sort,
            one => Vec::from_iter(one),
        };
        sort.extend(criteria.split(',').map(|criterion| match criterion.rsplit_once(':') {
            Some((field, order)) => json!({ field: order }),
            None => criterion.into(),
        }));
        body.insert("sort".into(), sort.into());
    }
    Ok(())
}

pub(super) fn reply_format(call: &mut ApiCall) -> Result<ReplyFormat> {
    Ok(ReplyFormat {
        typed_keys: call.take_flag("typed_keys")?.unwrap_or_default(),
        total_as_number: call.take_flag("rest_total_hits_as_int")?.unwrap_or_default(),
    })
}

/// Parses a search body. A reply that gives the total as a plain number needs an exact count.
pub(super) fn request(
    body: &Map<String, Value>,
    reply_format: ReplyFormat,
) -> Result<SearchRequest> {
    let mut request = SearchRequest::parse(body.clone())?;
    if reply_format.total_as_number {
        request.count_exactly(body.contains_key("track_total_hits"))?;
    }
    Ok(request)
}

/// Returns whether `search_type` asks for scoring with statistics from all indices.
pub(super) fn shares_statistics(search_type: Option<String>) -> Result<bool> {
    match search_type.as_deref() {
        None | Some("query_then_fetch") => Ok(false),
        Some("dfs_query_then_fetch") => Ok(true),
        Some(other) => Err(ApiError::illegal_argument(format!(
            "there is no [search_type] [{other}]; leave it out"
        ))),
    }
}

impl ApiCall {
    /// Takes `q` and its related parameters, and returns them as a `query_string` query.
    pub(crate) fn query_parameter(&mut self) -> Result<Option<Value>> {
        let Some(text) = self.take_param::<String>("q")? else { return Ok(None) };
        let mut query = json!({ "query": text });
        for (name, key) in [
            ("df", "default_field"),
            ("analyzer", "analyzer"),
            ("default_operator", "default_operator"),
        ] {
            if let Some(value) = self.take_param::<String>(name)? {
                query[key] = value.into();
            }
        }
        for name in ["analyze_wildcard", "lenient"] {
            if let Some(flag) = self.take_flag(name)? {
                query[name] = flag.into();
            }
        }
        Ok(Some(json!({ "query_string": query })))
    }

    /// Takes `_source`, `_source_includes` and `_source_excludes`, and returns them as a filter.
    pub(crate) fn source_filter(&mut self) -> Result<Option<SourceFilter>> {
        Ok(source(self)?.map(SourceFilter::parse).transpose()?)
    }

    /// Returns the index expression in the path, if the route has one.
    pub(super) fn named_expression(&self) -> Option<String> {
        Some(self.path_param("index").to_owned()).filter(|expression| !expression.is_empty())
    }

    /// Returns the body of a route that accepts only a query, which may be given as `q` instead.
    pub(super) fn query_body(&mut self) -> Result<Map<String, Value>> {
        let mut body = self.json_object()?;
        if let Some(key) = body.keys().find(|key| *key != "query") {
            let reason = format!("this route does not support [{key}]; send only [query]");
            return Err(Fault::new(FaultKind::PARSING, reason).into());
        }
        body.extend(self.query_parameter()?.map(|query| ("query".to_owned(), query)));
        Ok(body)
    }
}

/// Takes the `_source` parameters, and returns the equivalent value for the body's `_source` field.
fn source(call: &mut ApiCall) -> Result<Option<Value>> {
    let value = call.take_param::<String>("_source")?;
    // `_source` is either a boolean or a list of fields to include.
    let is_on = value
        .as_ref()
        .and_then(|value| if value.is_empty() { Some(true) } else { value.parse().ok() });
    let includes =
        call.take_param::<String>("_source_includes")?.or(value.filter(|_| is_on.is_none()));
    let excludes = call.take_param::<String>("_source_excludes")?;
    if is_on == Some(false) || (includes.is_none() && excludes.is_none()) {
        return Ok(is_on.map(Value::Bool));
    }
    let [includes, excludes] = [includes, excludes].map(|names| list(&names.unwrap_or_default()));
    Ok(Some(json!({"includes": includes, "excludes": excludes})))
}

fn list(names: &str) -> Value {
    names.split(',').filter(|name| !name.is_empty()).collect()
}
