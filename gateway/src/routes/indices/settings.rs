//! `_settings`.

use std::collections::BTreeMap;

use axum::Json;
use serde_json::{Map, Value, json};
use xerj_api::matches_wildcard;
use xerj_proto::PutSettingsRequest;
use xerj_proto::fault::{Fault, Kind};

use super::known_settings::{Moment, SettingChanges, defaults};
use super::{acknowledged, by_index, finish, finish_url, names, required_body};
use crate::catalogue::{IndicesOptions, Resolved};
use crate::error::Result;
use crate::request::Call;

/// How a request wants settings shown.
pub(super) struct SettingsForm {
    is_flat: bool,
    has_defaults: bool,
}

pub(super) async fn get(mut call: Call) -> Result<Json<Value>> {
    let form = SettingsForm::take(&mut call)?;
    let indices = call.indices()?;
    finish(&mut call)?;
    let patterns = match call.segment("name") {
        "" | "_all" => "*",
        patterns => patterns,
    };
    Ok(by_index(&indices, |index| {
        let shown = form.show(index, patterns);
        shown.values().any(|settings| *settings != json!({})).then(|| shown.into())
    }))
}

pub(super) async fn put(mut call: Call) -> Result<Json<Value>> {
    let mut body = required_body(&call)?;
    if body.len() == 1
        && let Some(Value::Object(wrapped)) = body.get_mut("settings")
    {
        body = std::mem::take(wrapped);
    }
    let changes = SettingChanges::parse(body, Moment::Anytime)?;
    if changes.set.is_empty() && changes.reset.is_empty() {
        return Err(Fault::new(Kind::VALIDATION, "the body has no setting; name one").into());
    }
    let preserves = call.flag("preserve_existing")?.unwrap_or(false);
    call.flag("flat_settings")?;
    let indices =
        call.indices_with(IndicesOptions { allow_no_indices: false, ..Default::default() })?;
    finish_url(&mut call)?;
    // What is to be preserved differs from index to index.
    for group in indices.chunks(if preserves { 1 } else { usize::MAX }) {
        let applies = |name: &String| !preserves || !settings_of(&group[0]).contains_key(name);
        let request = &PutSettingsRequest {
            names: names(group),
            settings: changes.set.clone().into_iter().filter(|(name, _)| applies(name)).collect(),
            reset: changes.reset.iter().filter(|name| applies(name)).cloned().collect(),
        };
        call.node
            .change_indices(
                |mut indexer| async move { indexer.put_settings(request.clone()).await },
            )
            .await?;
    }
    Ok(acknowledged())
}

/// What an index was given, and what every index shows.
pub(in crate::routes) fn settings_of(index: &Resolved) -> BTreeMap<String, String> {
    let mut settings = BTreeMap::from([
        ("index.number_of_replicas".to_owned(), "1".to_owned()),
        ("index.number_of_shards".to_owned(), "1".to_owned()),
        ("index.provided_name".to_owned(), index.name.clone()),
        ("index.uuid".to_owned(), index.uuid()),
    ]);
    if let Some(listed) = index.kind.mapped() {
        settings.insert("index.creation_date".into(), listed.entry.created_at.to_string());
        settings.extend(listed.entry.settings.clone());
    } else {
        settings.insert("index.blocks.write".into(), "true".into());
    }
    settings
}

impl SettingsForm {
    pub(super) fn take(call: &mut Call) -> Result<Self> {
        Ok(Self {
            is_flat: call.flag("flat_settings")?.unwrap_or(false),
            has_defaults: call.flag("include_defaults")?.unwrap_or(false),
        })
    }

    /// `settings`, and `defaults` if they were asked for, of the names that match a list of patterns.
    pub(super) fn show(&self, index: &Resolved, patterns: &str) -> Map<String, Value> {
        let settings = settings_of(index);
        let unset = defaults().filter(|(name, _)| !settings.contains_key(name)).collect();
        let mut shown = Map::new();
        shown.insert("settings".into(), self.arrange(settings, patterns));
        if self.has_defaults {
            shown.insert("defaults".into(), self.arrange(unset, patterns));
        }
        shown
    }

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

/// A name that goes on from one with a value of its own stays dotted from there.
fn nest(object: &mut Map<String, Value>, name: &str, value: String) {
    if let Some((first, rest)) = name.split_once('.')
        && let Value::Object(inner) = object.entry(first).or_insert_with(|| json!({}))
    {
        return nest(inner, rest, value);
    }
    object.insert(name.into(), value.into());
}
