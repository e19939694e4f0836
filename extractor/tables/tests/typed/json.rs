//! Tests the detection and flattening of JSON arrays and JSON Lines.

use serde_json::json;

use crate::{format, read};

#[test]
fn objects_are_flattened_and_keys_may_come_late() {
    let first =
        r#"{"userId": 1, "geo": {"lat": 1.234}, "tags": ["a", "b"], "to": [1, {"x": "y z"}]}"#;
    let second = r#"{"big": 123456789012345678901, "userId": 2, "geo": null, "a": 1, "a": 2}"#;
    let rows = [
        json!({"user_id": 1, "geo_lat": 1.234, "tags": "a, b", "to": r#"[1,{"x":"y z"}]"#}),
        json!({"user_id": 2, "big": "123456789012345678901", "a": 1, "a_2": 2}),
    ];
    for (name, text, lines) in [
        ("a.jsonl", format!("{first}\r\n\r\n{second}"), [1, 3]),
        ("a.json", format!("{first}\n{second}\n"), [1, 2]),
        ("a.json", format!("// note\n[\n  {first},\n\n  {second},\n]\n"), [3, 5]),
        ("a.json", format!("```json\n[{first},{second}]\n```\n"), [2, 2]),
        ("data", format!("[{first},{second}]"), [1, 1]),
    ] {
        let table = read(name, text);
        assert_eq!((&table.rows[..], &table.lines[..]), (&rows[..], &lines[..]));
        table.assert_remark(&[]);
    }
}

#[test]
fn an_invalid_object_is_skipped_and_reported() {
    let table = read("a.jsonl", "{\"n\":1}\n{\"n\":\n{\"n\":NaN,}\n[4]\n{\"n\":5}\n");
    assert_eq!(table.column("n"), json!([1, null, 5]));
    table.assert_remark(&["(line 2) and 1 more"]);
    let table = read("a.json", "[{\"n\":1},\n{\"n\":x},\n{\"n\":3},\n{\"n\"");
    assert_eq!(table.column("n"), json!([1, 3]));
    table.assert_remark(&["cut short", "(line 2) and 1 more"]);
}

#[test]
fn size_depth_and_width_are_bounded() {
    let table =
        read("a.json", format!(r#"[{{"n":1}},{{"s":"{}"}},{{"n":2}}]"#, "x".repeat(5 << 20)));
    assert_eq!(table.column("n"), json!([1, 2]));
    table.assert_remark(&["4 MB"]);
    let deep = format!("{}1{}", "{\"a\":".repeat(20_000), "}".repeat(20_000));
    assert_eq!(read("a.jsonl", deep).names(), ["a_a_a_a_a"]);
    let wide = read("a.jsonl", (0..1100).map(|n| format!("{{\"k{n}\":1}}\n")).collect::<String>());
    assert_eq!(wide.names().len(), 1000);
    wide.assert_remark(&["first 1000", "line 1001"]);
}

#[test]
fn other_json_is_only_text() {
    for text in ["{\"a\": [{\"b\": 1}]}", "{\n\"a\": 1\n}", "[1, 2]", "[]", "[{\"a\": 1}, 2]", ""] {
        assert_eq!(format("a.json", text), None, "{text}");
    }
    assert_eq!(format("a.log", "{\"a\":1}\n{\"a\":2}\n"), None);
}
