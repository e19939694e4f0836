//! Truncates a reply so that it stays small enough for an agent's context window.

use std::collections::HashSet;

use serde_json::{Map, Value, json};

/// The maximum size of a reply.
const MAX_REPLY_BYTES: usize = 24_000;

/// The space that is reserved for the note that says what was cut.
const NOTE_BYTES: usize = 500;

/// Strings up to this length are treated as names and never cut, because part of a name is useless.
const SHORT_TEXT_BYTES: usize = 200;

const CUT_MARK: char = '…';

/// One way to make a JSON reply smaller. Each step is applied with decreasing limits, and the next
/// step is tried only if the reply is still too large.
struct TruncationStep {
    /// Describes what this step removes, for the hint in the reply.
    loss: &'static str,
    /// Applies the step with the given limit, and returns whether it removed anything.
    apply: fn(&mut Value, usize, &QueryWords) -> bool,
}

const STEPS: [TruncationStep; 5] = [
    TruncationStep { loss: "`body` was shortened", apply: shorten_bodies },
    TruncationStep {
        loss: "`symbols` and `defs` lost entries that did not match",
        apply: drop_unmatched,
    },
    TruncationStep { loss: "other long text was shortened", apply: shorten_other_text },
    TruncationStep { loss: "the last hits were left out", apply: drop_last_hits },
    TruncationStep { loss: "long lists were shortened", apply: shorten_lists },
];

/// Truncates a JSON reply to valid JSON of the allowed size. It keeps the definitions that `query`
/// names.
pub(crate) fn truncate_json(text: String, query: &Value) -> String {
    if text.len() <= MAX_REPLY_BYTES {
        return text;
    }
    let Ok(mut reply @ Value::Object(_)) = serde_json::from_str(&text) else {
        return truncate_text(text);
    };
    let words = QueryWords::from_query(query);
    let remedy = match hits(&mut reply) {
        Some(_) => "Narrow `_source`, or ask for fewer hits; pass `from` to xerj_search for more",
        None => "Ask for less, with `k`, `limit` or a filter",
    };
    let fits = |reply: &Value| reply.to_string().len() <= MAX_REPLY_BYTES - NOTE_BYTES;
    let mut losses = Vec::new();
    let mut is_small_enough = false;
    for step in &STEPS {
        let mut has_cut = false;
        let limits = std::iter::successors(Some(MAX_REPLY_BYTES), |limit| {
            (*limit > 0).then(|| limit * 2 / 3)
        });
        is_small_enough = limits.into_iter().any(|limit| {
            let has_cut_now = (step.apply)(&mut reply, limit, &words);
            has_cut |= has_cut_now;
            has_cut_now && fits(&reply)
        });
        losses.extend(has_cut.then_some(step.loss));
        if is_small_enough {
            break;
        }
    }
    if !is_small_enough {
        reply = json!({});
        losses = vec!["nothing of it could be kept"];
    }
    let reason = format!(
        "The reply of {} bytes was cut to 24 KB: {}. {remedy}.",
        text.len(),
        losses.join("; "),
    );
    add_hint(&mut reply, json!({"code": "reply_cut", "reason": reason}));
    reply.to_string()
}

/// Truncates plain text to the allowed size, and appends a note if it does.
pub(crate) fn truncate_text(mut text: String) -> String {
    let length = text.len();
    if length > MAX_REPLY_BYTES {
        shorten(&mut text, MAX_REPLY_BYTES - NOTE_BYTES);
        text.push_str(&format!("\nThe reply of {length} bytes was cut to 24 KB; ask for less."));
    }
    text
}

/// The words of a query, in lower case.
struct QueryWords(HashSet<String>);

impl QueryWords {
    fn from_query(query: &Value) -> Self {
        let mut words = HashSet::new();
        let mut pending = vec![query];
        while let Some(value) = pending.pop() {
            match value {
                Value::Object(members) => pending.extend(members.values()),
                Value::Array(items) => pending.extend(items),
                Value::String(text) => {
                    let text = text.to_lowercase();
                    // Some languages have names such as `valid?` and `Get-Item`.
                    words.extend(text.split_whitespace().map(str::to_owned));
                    let identifiers = text.split(|c: char| !c.is_alphanumeric() && c != '_');
                    words.extend(identifiers.filter(|word| !word.is_empty()).map(str::to_owned));
                    words.insert(text);
                }
                _ => {}
            }
        }
        Self(words)
    }

    fn contains(&self, symbol: &str) -> bool {
        self.0.contains(&symbol.to_lowercase())
    }
}

fn hits(reply: &mut Value) -> Option<&mut Vec<Value>> {
    reply.pointer_mut("/hits/hits")?.as_array_mut()
}

fn sources(reply: &mut Value) -> impl Iterator<Item = &mut Map<String, Value>> {
    hits(reply).into_iter().flatten().filter_map(|hit| hit.get_mut("_source")?.as_object_mut())
}

fn shorten_bodies(reply: &mut Value, limit: usize, _: &QueryWords) -> bool {
    let mut has_cut = false;
    for source in sources(reply) {
        if let Some(Value::String(body)) = source.get_mut("body") {
            has_cut |= shorten(body, limit);
        }
    }
    has_cut
}

fn drop_unmatched(reply: &mut Value, limit: usize, words: &QueryWords) -> bool {
    let mut has_cut = false;
    for source in sources(reply) {
        if let Some(Value::Array(symbols)) = source.get_mut("symbols") {
            has_cut |= keep_matched(symbols, limit, |symbol| {
                symbol["name"].as_str().is_some_and(|name| words.contains(name))
            });
        }
        if let Some(Value::String(defs)) = source.get_mut("defs") {
            let mut lines: Vec<&str> = defs.lines().collect();
            let is_matched =
                |line: &&str| line.split_once(' ').is_some_and(|(_, name)| words.contains(name));
            if keep_matched(&mut lines, limit, is_matched) {
                *defs = lines.join("\n");
                has_cut = true;
            }
        }
    }
    has_cut
}

/// Keeps every matching entry and the first `max_unmatched` of the others, in their order. Returns
/// whether any entry was removed.
fn keep_matched<T>(
    entries: &mut Vec<T>,
    max_unmatched: usize,
    is_matched: impl Fn(&T) -> bool,
) -> bool {
    let before = entries.len();
    if before > max_unmatched {
        let mut unmatched = 0;
        entries.retain(|entry| {
            if is_matched(entry) {
                return true;
            }
            unmatched += 1;
            unmatched <= max_unmatched
        });
    }
    entries.len() < before
}

fn shorten_other_text(reply: &mut Value, limit: usize, _: &QueryWords) -> bool {
    cut_everywhere(reply, &|value| match value {
        Value::String(text) => shorten(text, limit.max(SHORT_TEXT_BYTES)),
        _ => false,
    })
}

fn drop_last_hits(reply: &mut Value, limit: usize, _: &QueryWords) -> bool {
    hits(reply).is_some_and(|hits| truncate(hits, limit))
}

fn shorten_lists(reply: &mut Value, limit: usize, _: &QueryWords) -> bool {
    cut_everywhere(reply, &|value| value.as_array_mut().is_some_and(|items| truncate(items, limit)))
}

/// Applies `cut` to every nested value, except those that identify a hit or hold its definitions or
/// hints. The recursion is bounded by the JSON parser's depth limit.
fn cut_everywhere(value: &mut Value, cut: &dyn Fn(&mut Value) -> bool) -> bool {
    let mut has_cut = cut(value);
    match value {
        Value::Array(items) => {
            items.iter_mut().for_each(|item| has_cut |= cut_everywhere(item, cut))
        }
        Value::Object(members) => {
            for (name, member) in members {
                if !matches!(name.as_str(), "ax_path" | "id" | "_id" | "_index" | "defs" | "_xerj")
                {
                    has_cut |= cut_everywhere(member, cut);
                }
            }
        }
        _ => {}
    }
    has_cut
}

fn truncate(items: &mut Vec<Value>, limit: usize) -> bool {
    let before = items.len();
    items.truncate(limit.max(1));
    items.len() < before
}

/// Truncates `text` to about `limit` bytes, at the end of a line if one is near. The start is kept,
/// so that line numbers stay valid.
fn shorten(text: &mut String, limit: usize) -> bool {
    if text.len() <= limit + CUT_MARK.len_utf8() {
        return false;
    }
    let end = text.floor_char_boundary(limit);
    let line_end = text[..end].rfind('\n').filter(|newline| *newline >= end / 2);
    text.truncate(line_end.map_or(end, |newline| newline + 1));
    text.push(CUT_MARK);
    true
}

fn add_hint(reply: &mut Value, hint: Value) {
    if !reply["_xerj"].is_object() {
        reply["_xerj"] = json!({});
    }
    match &mut reply["_xerj"]["hints"] {
        Value::Array(hints) => hints.insert(0, hint),
        other => *other = json!([hint]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reply_with(hit_count: usize, body: &str, symbol_count: usize) -> Value {
        let names = || (0..symbol_count).map(|number| format!("Name_{number}"));
        let source = json!({
            "ax_path": "src/a.rs",
            "body": body,
            "symbols": names().map(|name| json!({"name": name, "line": 1})).collect::<Value>(),
            "defs": names().map(|name| format!("function {name}")).collect::<Vec<_>>().join("\n"),
        });
        json!({"hits": {"hits": vec![json!({"_source": source}); hit_count]}})
    }

    fn fitted(reply: &Value) -> Value {
        let text = truncate_json(reply.to_string(), &json!({"match": {"defs": "name_999"}}));
        assert!(text.len() <= MAX_REPLY_BYTES, "{}", text.len());
        let fitted: Value = serde_json::from_str(&text).unwrap();
        assert_eq!(fitted["_xerj"]["hints"][0]["code"], "reply_cut");
        fitted
    }

    #[test]
    fn a_small_reply_is_untouched() {
        assert_eq!(truncate_json("{ \"a\": 1.0 }".to_owned(), &Value::Null), "{ \"a\": 1.0 }");
    }

    #[test]
    fn body_shrinks_first() {
        let reply = fitted(&reply_with(3, &"é \"quoted\"\n".repeat(5_000), 10));
        let source = &reply["hits"]["hits"][2]["_source"];
        let body = source["body"].as_str().unwrap();
        assert!(body.len() > 3_000 && body.ends_with("\n…"));
        assert_eq!(source["symbols"].as_array().unwrap().len(), 10);
    }

    #[test]
    fn matched_definitions_stay() {
        let reply = fitted(&reply_with(5, "some text", 1_000));
        let source = &reply["hits"]["hits"][4]["_source"];
        assert_eq!(source["ax_path"], "src/a.rs");
        assert_eq!(source["symbols"].as_array().unwrap().last().unwrap()["name"], "Name_999");
        assert!(source["defs"].as_str().unwrap().ends_with("\nfunction Name_999"));
    }

    #[test]
    fn hits_go_last_and_the_nodes_hints_stay() {
        let mut reply = reply_with(2_000, "", 0);
        reply["_xerj"] = json!({"hints": [{"code": "own"}]});
        let reply = fitted(&reply);
        assert!(reply["hits"]["hits"].as_array().unwrap().len() > 200);
        assert_eq!(reply["_xerj"]["hints"][1]["code"], "own");
    }

    #[test]
    fn any_shape_is_cut_to_valid_json() {
        fitted(&json!({"aggregations": {"buckets": vec![json!({"key": "k"}); 9_000]}}));
        fitted(&json!({"text": "x".repeat(90_000)}));
        fitted(&Value::Object((0..9_000).map(|key| (key.to_string(), Value::Null)).collect()));
    }

    #[test]
    fn text_is_cut_at_a_line() {
        let text = truncate_text("a line\n".repeat(9_000));
        assert!(
            text.len() <= MAX_REPLY_BYTES && text.contains("a line\n…\nThe reply of 63000 bytes")
        );
    }
}
