//! The settings that an index can be given. Any other might change answers, so it is refused.

use std::collections::BTreeMap;

use serde_json::{Map, Value};
use xerj_api::matches_wildcard;
use xerj_mapping::dates::duration_millis;
use xerj_proto::fault::{Fault, Kind, Result};

use self::Moment::{Anytime, Creation};
use self::Values::{Any, Boolean, Duration, Integer};

const UNKNOWN_SETTING: Kind = Kind::new("settings_exception", 400);
const MAX: i32 = i32::MAX;

/// Bounds how deep a name that a pattern admits is nested when it is shown.
const MAX_NAME_BYTES: usize = 200;

/// Without `index.`: the name or a pattern, its values, when it can be set, and its default.
const SETTINGS: &[(&str, Values, Moment, Option<&str>)] = &[
    ("blocks.read_only", Boolean, Anytime, Some("false")),
    ("blocks.read_only_allow_delete", Boolean, Anytime, Some("false")),
    ("blocks.write", Boolean, Anytime, Some("false")),
    ("gc_deletes", Duration, Anytime, Some("60s")),
    ("hidden", Boolean, Anytime, Some("false")),
    ("max_result_window", Integer(1, MAX), Anytime, Some("10000")),
    ("refresh_interval", Duration, Anytime, Some("1s")),
    // The rest place data or tune speed. They are stored and shown, and change nothing.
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
enum Values {
    Any,
    Boolean,
    Duration,
    /// The least and the greatest.
    Integer(i32, i32),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Moment {
    Creation,
    Anytime,
}

/// By full names, such as `index.refresh_interval`.
#[derive(Default)]
pub(super) struct SettingChanges {
    pub(super) set: BTreeMap<String, String>,
    pub(super) reset: Vec<String>,
}

/// Of the settings that have an effect, by their full names.
pub(super) fn defaults() -> impl Iterator<Item = (String, String)> {
    SETTINGS
        .iter()
        .filter_map(|&(name, _, _, default)| Some((format!("index.{name}"), default?.to_owned())))
}

impl SettingChanges {
    /// Reads nested and dotted names alike, with or without `index`.
    pub(super) fn parse(settings: Map<String, Value>, moment: Moment) -> Result<Self> {
        let mut changes = Self::default();
        for (name, value) in settings {
            changes.add(&name, value, moment)?;
        }
        Ok(changes)
    }

    fn add(&mut self, written: &str, value: Value, moment: Moment) -> Result<()> {
        if let Value::Object(nested) = value {
            return nested
                .into_iter()
                .try_for_each(|(key, value)| self.add(&format!("{written}.{key}"), value, moment));
        }
        let short = written.strip_prefix("index.").unwrap_or(written);
        let name = format!("index.{short}");
        let &(_, values, settable, _) = SETTINGS
            .iter()
            .find(|(known, ..)| name.len() <= MAX_NAME_BYTES && matches_wildcard(known, short))
            .ok_or_else(|| unsupported(&name))?;
        let refuse = |fault: &str| Fault::illegal_argument(format!("the setting [{name}] {fault}"));
        if (settable, moment) == (Creation, Anytime) {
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
        values
            .check(&text)
            .map_err(|expected| refuse(&format!("cannot be [{text}]; give {expected}")))?;
        self.set.insert(name, text);
        Ok(())
    }
}

impl Values {
    /// The error says what is expected.
    fn check(self, text: &str) -> std::result::Result<(), String> {
        match self {
            Boolean if text.parse::<bool>().is_err() => Err("true or false".into()),
            Duration if duration_millis(text).is_err() => Err("a time such as 30s, or -1".into()),
            Integer(least, greatest)
                if !text.parse().is_ok_and(|number| (least..=greatest).contains(&number)) =>
            {
                Err(format!("a whole number from {least} to {greatest}"))
            }
            _ => Ok(()),
        }
    }
}

fn unsupported(name: &str) -> Fault {
    let cure = match name.starts_with("index.analysis.") {
        true => "name one of the analysers standard, english, keyword, whitespace and simple in the mapping".into(),
        false => {
            let effective: Vec<_> = defaults().map(|(name, _)| name).collect();
            format!("leave it out; those with an effect here are [{}]", effective.join(", "))
        }
    };
    Fault::new(UNKNOWN_SETTING, format!("the setting [{name}] is not supported; {cure}"))
}
