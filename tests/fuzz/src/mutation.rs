//! Changes that keep most of an input's shape, so that it gets past the first line of its parser.

use std::sync::LazyLock;

use fastrand::Rng;
use serde_json::{Value, json};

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

/// Changes `input` in one place, where it may put a piece of `other`.
pub(crate) fn mutate(input: &str, other: &str, dice: &mut Rng) -> String {
    let mut lines: Vec<String> = input.split('\n').map(str::to_owned).collect();
    let number = dice.usize(..lines.len());
    let donor = other.lines().find_map(|line| serde_json::from_str(line).ok());
    match (serde_json::from_str(&lines[number]), donor) {
        (Ok(mut json @ Value::Object(_)), Some(donor)) => {
            change_json(&mut json, donor, other, dice);
            lines[number] = json.to_string();
            lines.join("\n")
        }
        _ => change_text(input, other, dice),
    }
}

fn change_text(text: &str, other: &str, dice: &mut Rng) -> String {
    let mut span = |text: &str| {
        let start = text.floor_char_boundary(dice.usize(..=text.len()));
        start..text.floor_char_boundary(start + dice.usize(..12) * dice.usize(..2))
    };
    let (cut, lent) = (span(text), span(other));
    let piece = match dice.usize(..4) {
        0 => other[lent].to_owned(),
        1 => text[cut.clone()].repeat(dice.usize(..40)),
        _ => PIECES[dice.usize(..PIECES.len())].to_owned(),
    };
    [&text[..cut.start], &piece, &text[cut.end..]].concat()
}

fn change_json(json: &mut Value, mut donor: Value, other: &str, dice: &mut Rng) {
    let lent = pick(&mut donor, dice).take();
    match (pick(json, dice), lent) {
        (Value::String(text), _) if dice.bool() => *text = change_text(text, other, dice),
        (Value::Object(entries), Value::Object(more)) if dice.bool() => entries.extend(more),
        (Value::Array(items), lent) if dice.bool() => items.push(lent),
        (place @ Value::Object(_), lent) => *place = lent,
        (place, _) => {
            let extremes = EXTREMES.as_array().into_iter().flatten();
            *place = dice.choice(extremes.collect::<Vec<_>>()).cloned().unwrap_or_default();
        }
    }
}

/// Some value inside, more often a deep one.
fn pick<'a>(json: &'a mut Value, dice: &mut Rng) -> &'a mut Value {
    let count = json.as_object().map(|it| it.len()).or(json.as_array().map(Vec::len));
    let Some(count) = count.filter(|count| *count > 0 && dice.usize(..8) > 0) else { return json };
    let number = dice.usize(..count);
    let inner = match json {
        Value::Object(entries) => entries.values_mut().nth(number),
        other => other.get_mut(number),
    };
    pick(inner.expect("it has that many"), dice)
}
