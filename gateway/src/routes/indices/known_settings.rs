//! The table of supported index settings. Any other setting is rejected, because ignoring it might
//! change answers.

use std::collections::BTreeMap;

use serde_json::{Map, Value};
use xerj_api::matches_wildcard;
use xerj_mapping::dates::duration_millis;
use xerj_proto::fault::{Fault, FaultKind, Result};

use self::SettingPhase::{Anytime, Creation};
use self::ValueType::{Any, Boolean, Duration, Integer};

const UNKNOWN_SETTING: FaultKind = FaultKind::new("settings_exception", 400);
const MAX: i32 = i32::MAX;

/// The maximum length of a setting's name. It limits how deeply a name that matches a wildcard
/// entry is nested in replies.
const MAX_NAME_BYTES: usize = 200;

/// The supported settings. Each entry has a name or pattern without `index.`, the type of its
/// value, when it can be set, and its default.
const SETTINGS: &[(&str, ValueType, SettingPhase, Option<&str>)] = &[
    ("blocks.read_only", Boolean, Anytime, Some("false")),
    ("blocks.read_only_allow_delete", Boolean, Anytime, Some("false")),
    ("blocks.write", Boolean, Anytime, Some("false")),
    ("gc_deletes", Duration, Anytime, Some("60s")),
    ("hidden", Boolean, Anytime, Some("false")),
    ("max_result_window", Integer(1, MAX), Anytime, Some("10000")),
    ("refresh_interval", Duration, Anytime, Some("1s")),
    // The remaining settings place data or tune speed. They are stored and shown but have no
    // effect.
    ("auto_expand_replicas", Any, Anytime, None),
    ("codec", Any, Creation, None),
    ("merge.policy.*", Any, Anytime, None),
    ("merge.scheduler.*", Any, Anytime, None),
    ("number_of_replicas", Integer(0, MAX), Anytime, None),
    ("number_of_routing_shards", Integer(1, MAX), Creation, None),
    ("number_of_shards", Integer(1, 1024), Creation, None),
    ("priority", Integer(0, MAX), Anytime, None),
    ("queries.cache.enabled", Boolean, Creation, None),
    ("requests.cache.enable", Boolean, Anytime, None),
    ("routing.allocation.*", Any, Anytime, None),
    ("search.idle.after", Duration, Anytime, None),
    ("translog.durability", Any, Anytime, None),
    ("translog.flush_threshold_size", Any, Anytime, None),
    ("translog.sync_interval", Duration, Anytime, None),
    ("unassigned.node_left.delayed_timeout", Duration, Anytime, None),
    ("write.wait_for_active_shards", Any, Anytime, None),
];

#[derive(Clone, Copy)]
enum ValueType {
    Any,
    Boolean,
    Duration,
    /// An integer between the two bounds, inclusive.
    Integer(i32, i32),
}

/// When a setting can be given: only as the index is created, or also later.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum SettingPhase {
    Creation,
    Anytime,
}

/// The settings that a request sets or resets, by full name, such as `index.refresh_interval`.
#[derive(Default)]
pub(super) struct SettingChanges {
    pub(super) set: BTreeMap<String, String>,
    pub(super) reset: Vec<String>,
}

/// Returns the full name and the default value of each setting that has an effect.
pub(super) fn defaults() -> impl Iterator<Item = (String, String)> {
    SETTINGS
        .iter()
        .filter_map(|&(name, _, _, default)| Some((format!("index.{name}"), default?.to_owned())))
}

impl SettingChanges {
    /// Parses and validates settings. Names may be nested or dotted, with or without the `index`
    /// prefix.
    pub(super) fn parse(settings: Map<String, Value>, phase: SettingPhase) -> Result<Self> {
        let mut changes = Self::default();
        for (name, value) in settings {
            changes.add(&name, value, phase)?;
        }
        Ok(changes)
    }

    fn add(&mut self, written: &str, value: Value, phase: SettingPhase) -> Result<()> {
        if let Value::Object(nested) = value {
            return nested
                .into_iter()
                .try_for_each(|(key, value)| self.add(&format!("{written}.{key}"), value, phase));
        }
        let short = written.strip_prefix("index.").unwrap_or(written);
        let name = format!("index.{short}");
        let &(_, value_type, settable, _) = SETTINGS
            .iter()
            .find(|(known, ..)| name.len() <= MAX_NAME_BYTES && matches_wildcard(known, short))
            .ok_or_else(|| unsupported(&name))?;
        let refuse =
            |problem: &str| Fault::illegal_argument(format!("the setting [{name}] {problem}"));
        if (settable, phase) == (Creation, Anytime) {
            return Err(refuse("is fixed when an index is made; give it to a new index"));
        }
        if self.set.contains_key(&name) {
            return Err(refuse("is given twice; give it once"));
        }
        let text = match value {
            Value::Null => {
                self.reset.push(name);
                return Ok(());
            }
            Value::Array(_) => return Err(refuse("takes one value, not a list")),
            Value::String(text) => text,
            scalar => scalar.to_string(),
        };
        value_type
            .check(&text)
            .map_err(|expected| refuse(&format!("cannot be [{text}]; give {expected}")))?;
        self.set.insert(name, text);
        Ok(())
    }
}

impl ValueType {
    /// Validates a value. The error describes what is expected.
    fn check(self, text: &str) -> std::result::Result<(), String> {
        match self {
            Boolean if text.parse::<bool>().is_err() => Err("true or false".into()),
            Duration if duration_millis(text).is_err() => Err("a time such as 30s, or -1".into()),
            Integer(min, max)
                if !text.parse().is_ok_and(|number| (min..=max).contains(&number)) =>
            {
                Err(format!("a whole number from {min} to {max}"))
            }
            _ => Ok(()),
        }
    }
}

fn unsupported(name: &str) -> Fault {
    let remedy = if name.starts_with("index.analysis.") {
        "name one of the analysers standard, english, keyword, whitespace and simple in the mapping"
            .into()
    } else {
        let effective: Vec<_> = defaults().map(|(name, _)| name).collect();
        format!("leave it out; those with an effect here are [{}]", effective.join(", "))
    };
    Fault::new(UNKNOWN_SETTING, format!("the setting [{name}] is not supported; {remedy}"))
}
