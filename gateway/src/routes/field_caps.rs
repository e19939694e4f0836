//! `_field_caps`: the types that fields have across indices, and what can be done with them.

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
use crate::node::{Node, blocking};
use crate::request::Call;

/// The metadata that queries can name. The type of each is its name.
const METADATA: [&str; 2] = ["_id", "_index"];

pub(super) fn routes() -> Router<Arc<Node>> {
    Router::new()
        .route("/_field_caps", get(field_caps).post(field_caps))
        .route("/{index}/_field_caps", get(field_caps).post(field_caps))
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Request {
    fields: OneOrMany<String>,
}

/// A field in one index.
struct Capability<'a> {
    index: &'a str,
    is_searchable: bool,
    is_aggregatable: bool,
    meta: Option<&'a Map<String, Value>>,
}

/// By path, and then by type.
type Capabilities<'a> = BTreeMap<&'a str, BTreeMap<&'static str, Vec<Capability<'a>>>>;

async fn field_caps(mut call: Call) -> Result<Json<Value>> {
    let indices = call.indices()?;
    let lists_unmapped = call.flag("include_unmapped")?.unwrap_or(false);
    let in_url = call.take::<String>("fields")?.unwrap_or_default();
    let Request { fields: OneOrMany(mut patterns) } = call.json()?;
    patterns.extend(in_url.split(',').map(str::trim).filter(|it| !it.is_empty()).map(String::from));
    if patterns.is_empty() {
        return Err(ApiError::illegal_argument("[fields] is missing; add ?fields=* for all"));
    }
    let mappings: BTreeMap<_, _> =
        indices.iter().map(|index| (index.name.clone(), index.mapping())).collect();
    blocking(move || Ok(Json(describe(&mappings, &patterns, lists_unmapped)))).await
}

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
            let mapped: BTreeSet<_> = types.values().flatten().map(|it| it.index).collect();
            for index in mappings.keys().filter(|index| !mapped.contains(index.as_str())) {
                types.entry("unmapped").or_default().push(Capability::none(index));
            }
        }
        let shown = types.iter().map(|(name, all)| (*name, summary(name, all, types.len() > 1)));
        (path, shown.collect::<Value>())
    });
    json!({"indices": mappings.keys().collect::<Vec<_>>(), "fields": fields.collect::<Value>()})
}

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

/// Names indices only where they disagree.
fn summary(kind: &str, all: &[Capability<'_>], has_other_types: bool) -> Value {
    let indices = |is_listed: fn(&Capability<'_>) -> bool| {
        all.iter().filter(|it| is_listed(it)).map(|it| it.index).collect::<Vec<_>>()
    };
    let (unsearchable, unaggregatable) =
        (indices(|it| !it.is_searchable), indices(|it| !it.is_aggregatable));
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
    for (key, value) in all.iter().filter_map(|it| it.meta).flatten() {
        meta.entry(key).or_default().extend(value.as_str());
    }
    if !meta.is_empty() {
        shown["meta"] = json!(meta);
    }
    shown
}
