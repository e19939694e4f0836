//! Tests of reading documents against a mapping.

use serde_json::{Value, json};
use xerj_proto::fault::{FaultKind, Result};

use crate::Mapping;

fn mapping(properties: &Value) -> Mapping {
    Mapping::default().merged(&json!({ "properties": properties })).unwrap()
}

/// Reads a document, and lists the visited values in the form `path=value`.
fn values(mapping: &Mapping, source: &str) -> Result<String> {
    let mut values = Vec::new();
    mapping.read(source, &mut |field, value| {
        values.push(format!("{}={}", field.path, field.kind.to_json(value)));
    })?;
    Ok(values.join(" "))
}

#[test]
fn numbers_keep_their_spelling_and_their_digits() {
    let mapping = mapping(&json!({"k": {"type": "keyword"}, "n": {"type": "long"}}));
    let found = values(&mapping, r#"{"k": 1.50, "n": [9007199254740993.9, "1e3", ""]}"#);
    assert_eq!(found.unwrap(), r#"k="1.50" n=9007199254740993 n=1000"#);
}

#[test]
fn a_copy_reaches_multi_fields_but_is_not_copied_again() {
    let mapping = mapping(&json!({
        "a": {"type": "long", "copy_to": ["b", "new.c"]},
        "b": {"type": "long", "copy_to": "a", "fields": {"k": {"type": "keyword"}}},
    }));
    assert_eq!(values(&mapping, r#"{"a": 1}"#).unwrap(), r#"a=1 b=1 b.k="1" new.c=1"#);
}

#[test]
fn ignore_above_counts_utf16_and_the_limit_of_a_term_counts_bytes() {
    let mapping =
        mapping(&json!({"a": {"type": "keyword", "ignore_above": 2}, "b": {"type": "keyword"}}));
    assert_eq!(values(&mapping, r#"{"a": ["éé", "😀é"]}"#).unwrap(), r#"a="éé""#);
    let fault = values(&mapping, &json!({"b": "é".repeat(16_384)}).to_string()).unwrap_err();
    assert_eq!(fault.kind, FaultKind::ILLEGAL_ARGUMENT);
}

#[test]
fn field_count_and_nesting_are_limited() {
    let empty = Mapping::default();
    let wide = |count| (0..count).map(|key| (format!("k{key}"), 1)).collect::<Value>().to_string();
    let deep = |depth| format!("{}1{}", r#"{"a":"#.repeat(depth), "}".repeat(depth));
    for (at_limit, over_limit) in [(wide(1000), wide(1001)), (deep(20), deep(21))] {
        assert!(values(&empty, &at_limit).is_ok());
        assert_eq!(values(&empty, &over_limit).unwrap_err().kind, FaultKind::ILLEGAL_ARGUMENT);
    }
    assert!(values(&empty, &format!(r#"{{"a":{}"#, "[".repeat(1_000_000))).is_err());
    let repeated_late = wide(100).replace("\"k99\"", "\"k70\"");
    assert!(values(&empty, &repeated_late).unwrap_err().reason.contains("twice"));
}

#[test]
fn an_extended_mapping_keeps_its_field_numbers_when_it_is_stored() {
    let first = mapping(&json!({"z": {"type": "long", "copy_to": "b"}}));
    let source = r#"{"y": "2024/02/29", "b": {" ": "text"}, "a.c": 1.5}"#;
    let extended = first.read(source, &mut |_, _| {}).unwrap().unwrap();
    let numbers: Vec<_> = extended.fields().map(|field| field.number).collect();
    assert_eq!(numbers, [5, 3, 4, 2, 1]);
    assert_eq!(Mapping::decode(&extended.encode()).unwrap(), extended);
    assert_eq!(extended.read(source, &mut |_, _| {}).unwrap(), None);
}

/// Replies and updates parse stored sources into a `serde_json::Value`, which must never fail.
#[test]
fn a_source_is_accepted_exactly_if_it_parses_as_a_json_object() {
    let unindexed = Mapping::default().merged(&json!({"enabled": false})).unwrap();
    let valid = concat!(
        r#"{"one": [1, -0.5e+3, true, null, {}], "#,
        r#""three": {"é\ud83d\ude00\n": "0123456789abcdefg"}}"#
    );
    let alphabet: Vec<char> = "{}[],:\"\\ue0d9-+. \té".chars().collect();
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..20_000 {
        let mut characters: Vec<char> = valid.chars().collect();
        for _ in 0..random.usize(1..3) {
            let position = random.usize(..characters.len());
            let inserted = random.bool().then(|| alphabet[random.usize(..alphabet.len())]);
            characters.splice(position..position + random.usize(..2), inserted);
        }
        let source: String = characters.into_iter().collect();
        let is_object = serde_json::from_str(&source).is_ok_and(|value: Value| value.is_object());
        assert_eq!(values(&unindexed, &source).is_ok(), is_object, "{source}");
    }
}

#[test]
fn invalid_json_is_rejected_even_where_nothing_is_indexed() {
    let unindexed = Mapping::default().merged(&json!({"enabled": false})).unwrap();
    let nested = |depth| format!(r#"{{"a":{}{}}}"#, "[".repeat(depth), "]".repeat(depth));
    assert!(values(&unindexed, &nested(99)).is_ok());
    for (source, expected_reason) in [
        (&*nested(100), "100 levels of nesting"),
        (r#"{"a": [{"b": 1, "\u0062": 2}]}"#, "the key [b] twice"),
        (r#"{"a": [1e999]}"#, "range of a double at byte 7"),
        (r#"{"a": "\ud800"}"#, "valid escapes at byte 6"),
        (r#"{"a": [1,]}"#, "trailing comma at line 1 column 10"),
        (r#"{"a": 1} 2"#, "trailing characters"),
        ("[]", "must be a JSON object"),
    ] {
        let fault = values(&unindexed, source).unwrap_err();
        assert_eq!(fault.kind, FaultKind::MAPPER_PARSING);
        assert!(fault.reason.contains(expected_reason), "{fault}");
    }
}
