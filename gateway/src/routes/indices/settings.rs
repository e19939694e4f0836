//! The `_settings` API, which shows and changes the settings of indices.

use std::collections::BTreeMap;

use axum::Json;
use serde_json::{Map, Value, json};
use xerj_api::matches_wildcard;
use xerj_proto::PutSettingsRequest;
use xerj_proto::fault::{Fault, FaultKind};

use super::known_settings::{SettingChanges, SettingPhase, defaults};
use super::{
    acknowledged, by_index, names, reject_unused_input, reject_unused_params, required_body,
};
use crate::catalogue::{IndicesOptions, ResolvedIndex};
use crate::error::Result;
use crate::request::ApiCall;

/// The URL options that control how settings are shown.
pub(super) struct SettingsFormat {
    is_flat: bool,
    has_defaults: bool,
}

pub(super) async fn get(mut call: ApiCall) -> Result<Json<Value>> {
    let settings_format = SettingsFormat::take(&mut call)?;
    let indices = call.indices()?;
    reject_unused_input(&mut call)?;
    let patterns = match call.path_param("name") {
        "" | "_all" => "*",
        patterns => patterns,
    };
    Ok(by_index(&indices, |index| {
        let shown = settings_format.show(index, patterns);
        shown.values().any(|settings| *settings != json!({})).then(|| shown.into())
    }))
}

pub(super) async fn put(mut call: ApiCall) -> Result<Json<Value>> {
    let mut body = required_body(&call)?;
    if body.len() == 1
        && let Some(Value::Object(wrapped)) = body.get_mut("settings")
    {
        body = std::mem::take(wrapped);
    }
    let changes = SettingChanges::parse(body, SettingPhase::Anytime)?;
    if changes.set.is_empty() && changes.reset.is_empty() {
        return Err(Fault::new(FaultKind::VALIDATION, "the body has no setting; name one").into());
    }
    let preserves = call.take_flag("preserve_existing")?.unwrap_or(false);
    call.take_flag("flat_settings")?;
    let indices =
        call.indices_with(IndicesOptions { allow_no_indices: false, ..Default::default() })?;
    reject_unused_params(&mut call)?;
    // With `preserve_existing`, the changes differ by index, so each index gets its own request.
    for group in indices.chunks(if preserves { 1 } else { usize::MAX }) {
        let applies = |name: &String| !preserves || !settings_of(&group[0]).contains_key(name);
        let request = &PutSettingsRequest {
            names: names(group),
            settings: changes.set.clone().into_iter().filter(|(name, _)| applies(name)).collect(),
            reset: changes.reset.iter().filter(|name| applies(name)).cloned().collect(),
        };
        call.node
            .change_indices(async |mut indexer| indexer.put_settings(request.clone()).await)
            .await?;
    }
    Ok(acknowledged())
}

/// Returns the index's explicit settings, along with those that every index reports.
pub(in crate::routes) fn settings_of(index: &ResolvedIndex) -> BTreeMap<String, String> {
    let mut settings = BTreeMap::from([
        ("index.number_of_replicas".to_owned(), "1".to_owned()),
        ("index.number_of_shards".to_owned(), "1".to_owned()),
        ("index.provided_name".to_owned(), index.name.clone()),
        ("index.uuid".to_owned(), index.uuid()),
    ]);
    if let Some(handle) = index.kind.mapped() {
        settings.insert("index.creation_date".into(), handle.entry.created_at.to_string());
        settings.extend(handle.entry.settings.clone());
    } else {
        settings.insert("index.blocks.write".into(), "true".into());
    }
    settings
}

impl SettingsFormat {
    pub(super) fn take(call: &mut ApiCall) -> Result<Self> {
        Ok(Self {
            is_flat: call.take_flag("flat_settings")?.unwrap_or(false),
            has_defaults: call.take_flag("include_defaults")?.unwrap_or(false),
        })
    }

    /// Returns the `settings` object, and `defaults` if requested, with only the names that match
    /// the comma-separated `patterns`.
    pub(super) fn show(&self, index: &ResolvedIndex, patterns: &str) -> Map<String, Value> {
        let settings = settings_of(index);
        let unset = defaults().filter(|(name, _)| !settings.contains_key(name)).collect();
        let mut shown = Map::new();
        shown.insert("settings".into(), self.arrange(settings, patterns));
        if self.has_defaults {
            shown.insert("defaults".into(), self.arrange(unset, patterns));
        }
        shown
    }

    /// Filters settings by `patterns`, and formats them as a flat or a nested object.
    fn arrange(&self, mut settings: BTreeMap<String, String>, patterns: &str) -> Value {
        settings
            .retain(|name, _| patterns.split(',').any(|pattern| matches_wildcard(pattern, name)));
        if self.is_flat {
            return json!(settings);
        }
        let mut nested = Map::new();
        for (name, value) in settings {
            nest(&mut nested, &name, value);
        }
        nested.into()
    }
}

/// Inserts a dotted name as nested objects. If a prefix of the name already has a value of its own,
/// the rest of the name stays dotted.
fn nest(object: &mut Map<String, Value>, name: &str, value: String) {
    if let Some((first, rest)) = name.split_once('.')
        && let Value::Object(inner) = object.entry(first).or_insert_with(|| json!({}))
    {
        return nest(inner, rest, value);
    }
    object.insert(name.into(), value.into());
}
