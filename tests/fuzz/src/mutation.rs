//! Structure-aware mutations, which keep an input valid enough to reach deep into its parser.

use std::sync::LazyLock;

use fastrand::Rng;
use serde_json::{Value, json};

/// Strings that are inserted into text: syntax characters, large numbers and awkward Unicode.
const PIECES: &[&str] = &[
    " ",
    "\n",
    "\r",
    "\0",
    "\\",
    "\"",
    "'",
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    "*",
    "?",
    "+",
    "-",
    "~",
    "^",
    "/",
    "|",
    "||",
    ":",
    ".",
    ",",
    "_",
    "%",
    "<",
    ">",
    "0",
    "1",
    "9999",
    "2147483647",
    "9223372036854775807",
    "é",
    "\u{301}",
    "İ",
    "ß",
    "\u{212a}",
    "数",
    "😀",
    "\u{200d}",
    "A",
    "Z",
];

/// Boundary values and field names that replace JSON values.
static EXTREMES: LazyLock<Value> = LazyLock::new(|| {
    json!([
        null,
        true,
        0,
        -1,
        1,
        2,
        0.5,
        -0.0,
        1e-300,
        1e38,
        1e308,
        -1e308,
        10_000,
        i32::MAX,
        u32::MAX,
        i64::MAX,
        i64::MIN,
        u64::MAX,
        "",
        "*",
        "NaN",
        "Infinity",
        "-Infinity",
        "100%",
        "_id",
        "_score",
        "text",
        "key",
        "n",
        "price",
        "at",
        "ip",
        "flag",
        [],
        {},
        [[]],
        [null]
    ])
});

/// Mutates `input` in one place, possibly by splicing in a piece of `other`.
pub(crate) fn mutate(input: &str, other: &str, rng: &mut Rng) -> String {
    let mut lines: Vec<String> = input.split('\n').map(str::to_owned).collect();
    let number = rng.usize(..lines.len());
    let donor = other.lines().find_map(|line| serde_json::from_str(line).ok());
    match (serde_json::from_str(&lines[number]), donor) {
        (Ok(mut json @ Value::Object(_)), Some(donor)) => {
            change_json(&mut json, donor, other, rng);
            lines[number] = json.to_string();
            lines.join("\n")
        }
        _ => change_text(input, other, rng),
    }
}

fn change_text(text: &str, other: &str, rng: &mut Rng) -> String {
    let mut span = |text: &str| {
        let start = text.floor_char_boundary(rng.usize(..=text.len()));
        start..text.floor_char_boundary(start + rng.usize(..12) * rng.usize(..2))
    };
    let replaced = span(text);
    let donated = span(other);
    let piece = match rng.usize(..4) {
        0 => other[donated].to_owned(),
        1 => text[replaced.clone()].repeat(rng.usize(..40)),
        _ => PIECES[rng.usize(..PIECES.len())].to_owned(),
    };
    [&text[..replaced.start], &piece, &text[replaced.end..]].concat()
}

fn change_json(json: &mut Value, mut donor: Value, other: &str, rng: &mut Rng) {
    let donated = pick(&mut donor, rng).take();
    match (pick(json, rng), donated) {
        (Value::String(text), _) if rng.bool() => *text = change_text(text, other, rng),
        (Value::Object(entries), Value::Object(more)) if rng.bool() => entries.extend(more),
        (Value::Array(items), donated) if rng.bool() => items.push(donated),
        (place @ Value::Object(_), donated) => *place = donated,
        (place, _) => {
            let extremes = EXTREMES.as_array().into_iter().flatten();
            *place = rng.choice(extremes.collect::<Vec<_>>()).cloned().unwrap_or_default();
        }
    }
}

/// Picks a random value within `json`, favouring deeply nested ones.
fn pick<'a>(json: &'a mut Value, rng: &mut Rng) -> &'a mut Value {
    let count = json.as_object().map(|entries| entries.len()).or(json.as_array().map(Vec::len));
    let Some(count) = count.filter(|count| *count > 0 && rng.usize(..8) > 0) else { return json };
    let number = rng.usize(..count);
    let inner = match json {
        Value::Object(entries) => entries.values_mut().nth(number),
        other => other.get_mut(number),
    };
    pick(inner.expect("it has that many"), rng)
}
