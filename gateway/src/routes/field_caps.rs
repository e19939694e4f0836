//! The `_field_caps` API, which reports each field's types across indices, and whether the field
//! can be searched and aggregated.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use axum::routing::get;
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use xerj_api::matches_wildcard;
use xerj_elastic::dsl::values::OneOrMany;
use xerj_mapping::Mapping;

use crate::error::{ApiError, Result};
use crate::node::Node;
use crate::request::ApiCall;
use crate::tasks::run_blocking;

/// The metadata fields that queries can name. The type of each is the same as its name.
const METADATA: [&str; 2] = ["_id", "_index"];

pub(super) fn routes() -> Router<Arc<Node>> {
    Router::new()
        .route("/_field_caps", get(field_caps).post(field_caps))
        .route("/{index}/_field_caps", get(field_caps).post(field_caps))
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct FieldCapsRequest {
    fields: OneOrMany<String>,
}

/// The capabilities of one field in one index.
struct Capability<'a> {
    index: &'a str,
    is_searchable: bool,
    is_aggregatable: bool,
    meta: Option<&'a Map<String, Value>>,
}

/// Capabilities grouped by field path, and then by field type.
type Capabilities<'a> = BTreeMap<&'a str, BTreeMap<&'static str, Vec<Capability<'a>>>>;

async fn field_caps(mut call: ApiCall) -> Result<Json<Value>> {
    let indices = call.indices()?;
    let lists_unmapped = call.take_flag("include_unmapped")?.unwrap_or(false);
    let in_url = call.take_param::<String>("fields")?.unwrap_or_default();
    let FieldCapsRequest { fields: OneOrMany(mut patterns) } = call.json_body()?;
    let url_patterns = in_url.split(',').map(str::trim).filter(|pattern| !pattern.is_empty());
    patterns.extend(url_patterns.map(String::from));
    if patterns.is_empty() {
        return Err(ApiError::illegal_argument("[fields] is missing; add ?fields=* for all"));
    }
    let mappings: BTreeMap<_, _> =
        indices.iter().map(|index| (index.name.clone(), index.mapping())).collect();
    run_blocking(move || Ok(Json(describe(&mappings, &patterns, lists_unmapped)))).await
}

/// Builds the reply for the fields that match `patterns`.
fn describe(
    mappings: &BTreeMap<String, Arc<Mapping>>,
    patterns: &[String],
    lists_unmapped: bool,
) -> Value {
    let mut capabilities = Capabilities::new();
    for (index, mapping) in mappings {
        add_index(&mut capabilities, index, mapping, patterns);
    }
    let fields = capabilities.into_iter().map(|(path, mut types)| {
        if lists_unmapped {
            let mapped: BTreeSet<_> =
                types.values().flatten().map(|capability| capability.index).collect();
            for index in mappings.keys().filter(|index| !mapped.contains(index.as_str())) {
                types.entry("unmapped").or_default().push(Capability::none(index));
            }
        }
        let shown = types.iter().map(|(name, all)| (*name, summary(name, all, types.len() > 1)));
        (path, shown.collect::<Value>())
    });
    json!({"indices": mappings.keys().collect::<Vec<_>>(), "fields": fields.collect::<Value>()})
}

/// Adds one index's matching fields, and the objects that contain them.
fn add_index<'a>(
    capabilities: &mut Capabilities<'a>,
    index: &'a str,
    mapping: &'a Mapping,
    patterns: &[String],
) {
    let is_wanted = |path: &str| patterns.iter().any(|pattern| matches_wildcard(pattern, path));
    let mut add = |path, kind, capability| {
        capabilities.entry(path).or_default().entry(kind).or_default().push(capability);
    };
    for name in METADATA.into_iter().filter(|name| is_wanted(name)) {
        add(
            name,
            name,
            Capability { is_searchable: true, is_aggregatable: true, ..Capability::none(index) },
        );
    }
    let mut objects = BTreeSet::new();
    for field in mapping.fields().filter(|field| is_wanted(&field.path)) {
        let capability = Capability {
            index,
            is_searchable: field.is_indexed,
            is_aggregatable: field.has_doc_values,
            meta: Some(&field.meta),
        };
        add(&field.path, field.kind.name(), capability);
        let path = &field.source_path;
        objects.extend(path.match_indices('.').map(|(dot, _)| &path[..dot]));
    }
    for object in objects {
        add(object, "object", Capability::none(index));
    }
}

impl<'a> Capability<'a> {
    fn none(index: &'a str) -> Self {
        Self { index, is_searchable: false, is_aggregatable: false, meta: None }
    }
}

/// Summarizes one type of one field. Indices are listed only where they differ from each other.
fn summary(kind: &str, all: &[Capability<'_>], has_other_types: bool) -> Value {
    let indices = |is_listed: fn(&Capability<'_>) -> bool| {
        let selected = all.iter().filter(|capability| is_listed(capability));
        selected.map(|capability| capability.index).collect::<Vec<_>>()
    };
    let unsearchable = indices(|capability| !capability.is_searchable);
    let unaggregatable = indices(|capability| !capability.is_aggregatable);
    let mut shown = json!({
        "type": kind,
        "searchable": unsearchable.is_empty(),
        "aggregatable": unaggregatable.is_empty(),
    });
    if has_other_types {
        shown["indices"] = indices(|_| true).into();
    }
    for (name, lacking) in
        [("non_searchable_indices", unsearchable), ("non_aggregatable_indices", unaggregatable)]
    {
        if (1..all.len()).contains(&lacking.len()) {
            shown[name] = lacking.into();
        }
    }
    let mut meta = BTreeMap::<_, BTreeSet<_>>::new();
    for (key, value) in all.iter().filter_map(|capability| capability.meta).flatten() {
        meta.entry(key).or_default().extend(value.as_str());
    }
    if !meta.is_empty() {
        shown["meta"] = json!(meta);
    }
    shown
}
