//! Compares a reply with what a step expects.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

/// Scores are 32-bit floats, which two servers may sum in different orders.
const TOLERANCE: f64 = 1e-5;

/// The values that `$save` captured from earlier replies, by name.
#[derive(Default)]
pub(super) struct SavedValues(BTreeMap<String, String>);

impl SavedValues {
    /// Replaces each `${NAME}` in `text` with its saved value.
    pub(super) fn fill(&self, text: &str) -> String {
        let fill = |text: String, (name, value): (_, &String)| {
            text.replace(&format!("${{{name}}}"), value)
        };
        self.0.iter().fold(text.to_owned(), fill)
    }
}

/// The state of a recursive comparison between an expected value and a reply.
pub(super) struct Comparison<'a> {
    saved: &'a mut SavedValues,
    /// Whether the comparison is inside `$exact`, where objects may not have extra keys.
    is_exact: bool,
    mismatches: Vec<String>,
}

impl<'a> Comparison<'a> {
    /// Compares the two values, and returns a description of each mismatch.
    pub(super) fn of(expected: &Value, actual: &Value, saved: &'a mut SavedValues) -> Vec<String> {
        let mut comparison = Self { saved, is_exact: false, mismatches: Vec::new() };
        comparison.compare("", expected, Some(actual));
        comparison.mismatches
    }

    fn compare(&mut self, path: &str, expected: &Value, actual: Option<&Value>) {
        if !actual.map_or(expected == "$absent", |actual| self.matches(path, expected, actual)) {
            let actual = actual.map_or("absent".into(), Value::to_string);
            self.mismatches
                .push(format!("{path} is {actual:.400}, not {:.400}", expected.to_string()));
        }
    }

    /// Returns whether the values match at the top level. Mismatches in nested values are recorded
    /// under their own paths.
    fn matches(&mut self, path: &str, expected: &Value, actual: &Value) -> bool {
        if let Some(exact) = expected.get("$exact") {
            let was_exact = std::mem::replace(&mut self.is_exact, true);
            self.compare(path, exact, Some(actual));
            self.is_exact = was_exact;
            return true;
        }
        if let Some(Value::Array(items)) = expected.get("$unordered") {
            return actual.as_array().is_some_and(|actual| self.matches_unordered(items, actual));
        }
        match (expected, actual) {
            (Value::String(expected), _) => self.matches_string(expected, actual),
            (Value::Object(expected), _) => self.matches_object(path, expected, actual),
            (Value::Array(expected), Value::Array(actual)) if expected.len() == actual.len() => {
                for (position, (expected, actual)) in expected.iter().zip(actual).enumerate() {
                    self.compare(&format!("{path}/{position}"), expected, Some(actual));
                }
                true
            }
            (Value::Number(expected), Value::Number(actual)) => {
                let left = expected.as_f64().unwrap();
                let right = actual.as_f64().unwrap();
                match (expected.is_f64(), actual.is_f64()) {
                    (true, _) => (left - right).abs() <= TOLERANCE * left.abs(),
                    (false, true) => left == right,
                    (false, false) => expected == actual,
                }
            }
            _ => expected == actual,
        }
    }

    fn matches_string(&mut self, expected: &str, actual: &Value) -> bool {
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

    fn matches_object(
        &mut self,
        path: &str,
        expected: &Map<String, Value>,
        actual: &Value,
    ) -> bool {
        for (key, expected) in expected {
            let found = match key.strip_prefix('/') {
                Some(steps) => select(actual, &steps.split('/').collect::<Vec<_>>()),
                None => actual.get(key).cloned(),
            };
            self.compare(
                &format!("{path}/{}", key.trim_start_matches('/')),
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

    fn matches_unordered(&mut self, expected: &[Value], actual: &[Value]) -> bool {
        let mut unmatched: Vec<_> = actual.iter().collect();
        for item in expected {
            let position = unmatched.iter().position(|candidate| {
                let earlier = self.mismatches.len();
                self.compare("", item, Some(candidate));
                self.mismatches.split_off(earlier).is_empty()
            });
            let Some(position) = position else { return false };
            unmatched.remove(position);
        }
        unmatched.is_empty()
    }
}

/// Returns the value at `path`. A `*` step selects every child, and gives null for a child that
/// lacks the rest of the path.
fn select(value: &Value, path: &[&str]) -> Option<Value> {
    let Some((step, rest)) = path.split_first() else { return Some(value.clone()) };
    let each = |item| select(item, rest).unwrap_or_default();
    match (*step, value) {
        ("*", Value::Array(items)) => Some(items.iter().map(each).collect()),
        ("*", Value::Object(entries)) => Some(entries.values().map(each).collect()),
        (_, Value::Array(items)) => select(items.get(step.parse::<usize>().ok()?)?, rest),
        _ => select(value.get(step)?, rest),
    }
}

#[test]
fn each_kind_of_expectation_can_pass_and_fail() {
    let reply = json!({"id": "abc", "score": 0.2500001, "hits": [{"n": 1, "m": 2}, {"n": 3}]});
    for (passing, failing) in [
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
        assert_eq!(
            Comparison::of(&passing, &reply, &mut SavedValues::default()),
            [""; 0],
            "{passing}"
        );
        assert_eq!(
            Comparison::of(&failing, &reply, &mut SavedValues::default()).len(),
            1,
            "{failing}"
        );
    }
}
