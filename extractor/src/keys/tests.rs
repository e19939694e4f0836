use xerj_proto::Symbol;

use super::*;

fn content(path: &str, text: &str, max_symbols: u32) -> Content {
    let settings = Settings { max_parse_bytes: 2 << 20, max_symbols, ..Settings::default() };
    let mut content = Content::default();
    read(path, text, &settings, &mut content);
    content
}

fn describe(keys: &[Symbol]) -> String {
    let describe_key = |key: &Symbol| {
        let ancestry = std::iter::successors(Some(key), |key| keys.get(key.parent? as usize));
        let mut names: Vec<_> = ancestry.map(|key| key.name.as_str()).collect();
        names.reverse();
        format!("{} {}-{}", names.join("/"), key.start_line, key.end_line)
    };
    keys.iter().map(describe_key).collect::<Vec<_>>().join(", ")
}

fn keys(path: &str, text: &str) -> String {
    describe(&content(path, text, 5_000).keys)
}

#[test]
fn json_may_have_comments_and_bare_names() {
    let text = "{\n // Why.\n \"a.b\": {\n  c: [1, {\"d\": \"e\"}],\n },\n 'f': null\n}\n";
    assert_eq!(keys("a.jsonc", text), "a.b 2-5, a.b/c 4-4, a.b/c/1 4-4, a.b/c/1/d 4-4, f 6-6");
}

#[test]
fn a_yaml_key_ends_with_its_last_value() {
    let text = "a:\n  run: |\n    x: 1\n\n  # Why.\n  none:\n\nb:\n  - c: &v 1\n    d: *v\n  \
                - [\n    1\n    ]\n\n---\ne: {f: 1}\n";
    assert_eq!(
        keys("a.yml", text),
        "a 1-6, a/run 2-3, a/none 5-6, b 8-13, b/0 9-10, b/0/c 9-9, b/0/d 10-10, b/1 11-13, \
         e 16-16, e/f 16-16"
    );
    assert_eq!(keys("a.yml", "a:\r\n  b: 1\r\nc: 2\r\n"), "a 1-2, a/b 2-2, c 3-3");
}

#[test]
fn a_template_is_read_without_its_directives() {
    let text = "{{- if .Values.on }}\nspec:\n  name: {{ .Name | quote }}-a\n{{- end }}\n";
    assert_eq!(keys("a.yaml", text), "spec 2-3, spec/name 3-3");
}

#[test]
fn a_syntax_error_keeps_the_keys_before_it() {
    let broken = content("a.yml", "a: 1\nb: c: d\ne: 2\n", 5_000);
    assert!(describe(&broken.keys).starts_with("a 1-1"));
    assert_eq!(broken.unparsed_lines, [LineRange { start_line: 2, end_line: 3 }]);
}

#[test]
fn consecutive_toml_tables_share_their_outer_keys() {
    let text = "[t.r]\nn = [\n 1,\n]\n\n[t.r.\"l.x\"]\na.b = { c = 1 }\n\n[[bin]]\n[[bin.x]]\n\
                [[bin]]\n[[bin.x]]\nm = 1\n";
    assert_eq!(
        keys("a.toml", text),
        "t 1-7, t/r 1-7, t/r/n 2-4, t/r/l.x 6-7, t/r/l.x/a 7-7, t/r/l.x/a/b 7-7, \
         t/r/l.x/a/b/c 7-7, bin 9-13, bin/0 9-10, bin/0/x 10-10, bin/0/x/0 10-10, bin/1 11-13, \
         bin/1/x 12-13, bin/1/x/0 12-13, bin/1/x/0/m 13-13"
    );
}

#[test]
fn data_is_bounded() {
    let nested = "a:\n  b:\n    c: 1\nd:\n  e: 2\n";
    assert_eq!(describe(&content("a.yml", nested, 4).keys), "a 1-3, a/b 2-3, d 4-5, d/e 5-5");
    assert_eq!(content("a.yml", &"- a: 1\n".repeat(500), 5_000).keys.len(), 200);
    assert_eq!(keys("pnpm-lock.yaml", nested), "");
    assert_eq!(keys("a.yml", &nested.repeat(50_000)), "");
}

#[test]
fn any_text_gives_well_formed_keys() {
    let pieces =
        ["[", "]", "{", "}", "\n", "\r", " ", "a", "é", ": ", "=", ",", ".", "- ", "\"", "|"];
    let mut random = fastrand::Rng::with_seed(7);
    let mut texts = vec![format!("a = {}", "[\n".repeat(100_000)), "[\n".repeat(100_000)];
    for _ in 0..5_000 {
        texts.push((0..20).filter_map(|_| random.choice(pieces)).collect());
    }
    for text in texts {
        for path in ["a.json", "a.yml", "a.toml"] {
            for (position, key) in (0..).zip(content(path, &text, 5_000).keys) {
                assert!(key.parent.is_none_or(|parent| parent < position), "{path} {text:?}");
                let lines = [1, key.start_line, key.line, key.end_line];
                assert!(lines.is_sorted(), "{path} {text:?}");
            }
        }
    }
}
