//! Compares a reply with what a step expects.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

/// Scores are 32-bit floats, which two servers may sum in different orders.
const TOLERANCE: f64 = 1e-5;

/// Values from earlier replies.
#[derive(Default)]
pub(super) struct Saved(BTreeMap<String, String>);

impl Saved {
    pub(super) fn fill(&self, text: &str) -> String {
        let fill = |text: String, (name, value): (_, &String)| {
            text.replace(&format!("${{{name}}}"), value)
        };
        self.0.iter().fold(text.to_owned(), fill)
    }
}

pub(super) struct Comparison<'a> {
    saved: &'a mut Saved,
    is_exact: bool,
    faults: Vec<String>,
}

impl<'a> Comparison<'a> {
    /// Describes each place where they differ.
    pub(super) fn of(expected: &Value, actual: &Value, saved: &'a mut Saved) -> Vec<String> {
        let mut comparison = Self { saved, is_exact: false, faults: Vec::new() };
        comparison.compare("", expected, Some(actual));
        comparison.faults
    }

    fn compare(&mut self, at: &str, expected: &Value, actual: Option<&Value>) {
        if !actual.map_or(expected == "$absent", |actual| self.fits(at, expected, actual)) {
            let actual = actual.map_or("absent".into(), Value::to_string);
            self.faults.push(format!("{at} is {actual:.400}, not {:.400}", expected.to_string()));
        }
    }

    /// Whether the outermost values fit. Faults further in are recorded where they lie.
    fn fits(&mut self, at: &str, expected: &Value, actual: &Value) -> bool {
        if let Some(exact) = expected.get("$exact") {
            let was_exact = std::mem::replace(&mut self.is_exact, true);
            self.compare(at, exact, Some(actual));
            self.is_exact = was_exact;
            return true;
        }
        if let Some(Value::Array(items)) = expected.get("$unordered") {
            return actual.as_array().is_some_and(|actual| self.fits_in_any_order(items, actual));
        }
        match (expected, actual) {
            (Value::String(expected), _) => self.fits_text(expected, actual),
            (Value::Object(expected), _) => self.fits_entries(at, expected, actual),
            (Value::Array(expected), Value::Array(actual)) if expected.len() == actual.len() => {
                for (position, (expected, actual)) in expected.iter().zip(actual).enumerate() {
                    self.compare(&format!("{at}/{position}"), expected, Some(actual));
                }
                true
            }
            (Value::Number(expected), Value::Number(actual)) => {
                let (left, right) = (expected.as_f64().unwrap(), actual.as_f64().unwrap());
                match (expected.is_f64(), actual.is_f64()) {
                    (true, _) => (left - right).abs() <= TOLERANCE * left.abs(),
                    (false, true) => left == right,
                    (false, false) => expected == actual,
                }
            }
            _ => expected == actual,
        }
    }

    fn fits_text(&mut self, expected: &str, actual: &Value) -> bool {
        match expected.split_once(' ').unwrap_or((expected, "")) {
            ("$any", "") => true,
            ("$contains", part) => actual.as_str().is_some_and(|text| text.contains(part)),
            ("$save", name) => {
                let text = actual.as_str().map_or_else(|| actual.to_string(), String::from);
                self.saved.0.insert(name.into(), text);
                true
            }
            _ => actual == expected,
        }
    }

    fn fits_entries(&mut self, at: &str, expected: &Map<String, Value>, actual: &Value) -> bool {
        for (key, expected) in expected {
            let found = match key.strip_prefix('/') {
                Some(path) => pick(actual, &path.split('/').collect::<Vec<_>>()),
                None => actual.get(key).cloned(),
            };
            self.compare(
                &format!("{at}/{}", key.trim_start_matches('/')),
                expected,
                found.as_ref(),
            );
        }
        match actual {
            Value::Object(actual) => {
                !self.is_exact || actual.keys().all(|key| expected.contains_key(key))
            }
            _ => expected.keys().any(|key| key.starts_with('/')),
        }
    }

    fn fits_in_any_order(&mut self, expected: &[Value], actual: &[Value]) -> bool {
        let mut unmatched: Vec<_> = actual.iter().collect();
        for item in expected {
            let position = unmatched.iter().position(|candidate| {
                let earlier = self.faults.len();
                self.compare("", item, Some(candidate));
                self.faults.split_off(earlier).is_empty()
            });
            let Some(position) = position else { return false };
            unmatched.remove(position);
        }
        unmatched.is_empty()
    }
}

/// Under a `*`, what is missing is null.
fn pick(value: &Value, path: &[&str]) -> Option<Value> {
    let Some((step, rest)) = path.split_first() else { return Some(value.clone()) };
    let each = |item| pick(item, rest).unwrap_or_default();
    match (*step, value) {
        ("*", Value::Array(items)) => Some(items.iter().map(each).collect()),
        ("*", Value::Object(entries)) => Some(entries.values().map(each).collect()),
        (_, Value::Array(items)) => pick(items.get(step.parse::<usize>().ok()?)?, rest),
        _ => pick(value.get(step)?, rest),
    }
}

#[test]
fn each_kind_of_expectation_can_hold_and_fail() {
    let reply = json!({"id": "abc", "score": 0.2500001, "hits": [{"n": 1, "m": 2}, {"n": 3}]});
    for (holds, fails) in [
        (json!({"score": 0.25}), json!({"score": 0.2501})),
        (json!({"hits": [{"n": 1}, {}]}), json!({"hits": [{"n": 1}]})),
        (json!({"/hits/*/m": [2, null]}), json!({"/hits/0/m": 3})),
        (json!({"/hits/1": {"$exact": {"n": 3}}}), json!({"/hits/0": {"$exact": {"n": 1}}})),
        (
            json!({"/hits/*/n": {"$unordered": [3, 1]}}),
            json!({"/hits/*/n": {"$unordered": [3, 3]}}),
        ),
        (json!({"other": "$absent"}), json!({"id": "$absent"})),
        (json!({"id": "$any"}), json!({"other": "$any"})),
        (json!({"id": "$contains b"}), json!({"id": "$contains d"})),
        (json!({"id": "$save id"}), json!({"id": {}})),
    ] {
        assert_eq!(Comparison::of(&holds, &reply, &mut Saved::default()), [""; 0], "{holds}");
        assert_eq!(Comparison::of(&fails, &reply, &mut Saved::default()).len(), 1, "{fails}");
    }
}
