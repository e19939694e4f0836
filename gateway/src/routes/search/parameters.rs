//! The URL parameters of a search. Most stand for a part of the body, and win over it.

use serde_json::{Map, Value, json};
use xerj_elastic::dsl::SourceFilter;
use xerj_elastic::search::SearchRequest;
use xerj_proto::fault::{Fault, Kind};

use crate::error::{ApiError, Result};
use crate::request::Call;
use crate::search::Spelling;

/// They choose between shards, replicas and caches, of which there are none.
pub(super) const WITHOUT_EFFECT: [&str; 9] = [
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

pub(super) fn move_into(body: &mut Map<String, Value>, call: &mut Call) -> Result<()> {
    for name in ["from", "size", "terminate_after"] {
        body.extend(call.take::<i64>(name)?.map(|number| (name.to_owned(), number.into())));
    }
    for name in ["explain", "version", "seq_no_primary_term", "track_scores"] {
        body.extend(call.flag(name)?.map(|flag| (name.to_owned(), flag.into())));
    }
    for name in ["timeout", "track_total_hits"] {
        body.extend(call.take::<String>(name)?.map(|text| (name.to_owned(), text.into())));
    }
    for name in ["stored_fields", "docvalue_fields"] {
        body.extend(call.take::<String>(name)?.map(|names| (name.to_owned(), list(&names))));
    }
    body.extend(call.query_parameter()?.map(|query| ("query".to_owned(), query)));
    body.extend(source(call)?.map(|source| ("_source".to_owned(), source)));
    if let Some(criteria) = call.take::<String>("sort")? {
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

pub(super) fn spelling(call: &mut Call) -> Result<Spelling> {
    Ok(Spelling {
        typed_keys: call.flag("typed_keys")?.unwrap_or_default(),
        total_as_number: call.flag("rest_total_hits_as_int")?.unwrap_or_default(),
    })
}

pub(super) fn request(body: &Map<String, Value>, spelling: Spelling) -> Result<SearchRequest> {
    let mut request = SearchRequest::parse(body.clone())?;
    if spelling.total_as_number {
        request.count_exactly(body.contains_key("track_total_hits"))?;
    }
    Ok(request)
}

pub(super) fn shares_statistics(search_type: Option<String>) -> Result<bool> {
    match search_type.as_deref() {
        None | Some("query_then_fetch") => Ok(false),
        Some("dfs_query_then_fetch") => Ok(true),
        Some(other) => Err(ApiError::illegal_argument(format!(
            "there is no [search_type] [{other}]; leave it out"
        ))),
    }
}

impl Call {
    /// `q` and its companions, as the JSON of a query.
    pub(crate) fn query_parameter(&mut self) -> Result<Option<Value>> {
        let Some(text) = self.take::<String>("q")? else { return Ok(None) };
        let mut query = json!({ "query": text });
        for (name, key) in [
            ("df", "default_field"),
            ("analyzer", "analyzer"),
            ("default_operator", "default_operator"),
        ] {
            if let Some(value) = self.take::<String>(name)? {
                query[key] = value.into();
            }
        }
        for name in ["analyze_wildcard", "lenient"] {
            if let Some(flag) = self.flag(name)? {
                query[name] = flag.into();
            }
        }
        Ok(Some(json!({ "query_string": query })))
    }

    /// `_source`, `_source_includes` and `_source_excludes`.
    pub(crate) fn source_filter(&mut self) -> Result<Option<SourceFilter>> {
        Ok(source(self)?.map(SourceFilter::parse).transpose()?)
    }

    /// The index expression of the path, if it has one.
    pub(super) fn named_expression(&self) -> Option<String> {
        Some(self.segment("index").to_owned()).filter(|expression| !expression.is_empty())
    }

    /// The query of a route that takes it as `q` or in its body, and nothing else.
    pub(super) fn query_body(&mut self) -> Result<Map<String, Value>> {
        let mut body = self.object()?;
        if let Some(key) = body.keys().find(|key| *key != "query") {
            let reason = format!("this route does not support [{key}]; send only [query]");
            return Err(Fault::new(Kind::PARSING, reason).into());
        }
        body.extend(self.query_parameter()?.map(|query| ("query".to_owned(), query)));
        Ok(body)
    }
}

fn source(call: &mut Call) -> Result<Option<Value>> {
    let whole = call.take::<String>("_source")?;
    let is_on = whole
        .as_ref()
        .and_then(|whole| if whole.is_empty() { Some(true) } else { whole.parse().ok() });
    let includes = call.take::<String>("_source_includes")?.or(whole.filter(|_| is_on.is_none()));
    let excludes = call.take::<String>("_source_excludes")?;
    if is_on == Some(false) || includes.is_none() && excludes.is_none() {
        return Ok(is_on.map(Value::Bool));
    }
    let [includes, excludes] = [includes, excludes].map(|names| list(&names.unwrap_or_default()));
    Ok(Some(json!({"includes": includes, "excludes": excludes})))
}

fn list(names: &str) -> Value {
    names.split(',').filter(|name| !name.is_empty()).collect()
}
