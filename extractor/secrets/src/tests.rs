//! Tests the blanking of keys. Every key here is random bytes, and no header line is written out in
//! one piece, so that secret scanners do not flag this file.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use serde_json::{Value, json};

use super::*;

const LABELS: [&str; 7] = [
    "PRIVATE KEY",
    "RSA PRIVATE KEY",
    "EC PRIVATE KEY",
    "ENCRYPTED PRIVATE KEY",
    "OPENSSH PRIVATE KEY",
    "PGP PRIVATE KEY BLOCK",
    "OpenVPN Static key V1",
];

fn armor(edge: &str, label: &str) -> String {
    format!("-----{edge} {label}-----")
}

fn random_bytes(random: &mut fastrand::Rng, length: usize) -> Vec<u8> {
    (0..length).map(|_| random.u8(..)).collect()
}

fn wrapped(bytes: &[u8], columns: usize) -> Vec<String> {
    let digits = STANDARD.encode(bytes);
    let lines = digits.as_bytes().chunks(columns);
    lines.map(|line| String::from_utf8_lossy(line).into_owned()).collect()
}

fn pem(label: &str, body: &[String]) -> Vec<String> {
    [&[armor("BEGIN", label)], body, &[armor("END", label)]].concat()
}

fn wrap_each(lines: &[String], before: &str, after: &str) -> String {
    lines.iter().map(|line| format!("{before}{line}{after}")).collect()
}

/// Returns the lines of a key in each of the ways that people embed them in a file.
fn embeddings(lines: &[String]) -> Vec<String> {
    let plain = wrap_each(lines, "", "\n");
    let json = json!({"key": plain}).to_string();
    let percent_encoded =
        plain.replace('+', "%2B").replace('/', "%2F").replace('\n', "%0A").replace(' ', "%20");
    vec![
        wrap_each(lines, "", "\r\n"),
        format!("<key>\n{plain}</key>\n"),
        format!("tls:\n  key: |\n{}  port: 443\n", wrap_each(lines, "    ", "\n")),
        format!("KEY=\"{}\"\n", lines.join(" ")),
        format!("<a key=\"{}\"/>", lines.join("&#xA;")),
        wrap_each(lines, "<span class=\"line\">", "</span><br>"),
        json.replace('/', "\\/"),
        json.replace('+', "\\u002B"),
        json!({"log": json}).to_string(),
        json!(lines).to_string(),
        format!("key={percent_encoded}&next=1"),
        format!("String key =\n{}    \"\";\n", wrap_each(lines, "    \"", "\\n\" +\n")),
        format!("key = (\n{})\n", wrap_each(lines, "    b'", "\\n'\n")),
        wrap_each(lines, "", "\\n\\\n"),
        wrap_each(lines, "builder.append(\"", "\\n\");\n"),
        wrap_each(lines, "key += \"", "\"\n"),
        wrap_each(lines, "echo \"", "\" >> key.pem\n"),
        wrap_each(lines, "// ", "\n"),
        wrap_each(lines, "//", "\n"),
        wrap_each(lines, " * ", "\n"),
        wrap_each(lines, "# ", "\n"),
        wrap_each(lines, "REM ", "\n"),
        wrap_each(lines, "+", "\n"),
        wrap_each(lines, "> > ", "\n"),
        plain,
    ]
}

#[track_caller]
fn blanked(text: &str) -> String {
    let mut blanked = text.to_owned();
    assert_eq!(blank_keys(&mut blanked), blanked != text);
    assert_eq!(blanked.len(), text.len());
    assert_eq!(blanked.lines().count(), text.lines().count());
    assert!(!has_key(&blanked), "a second pass finds more in {blanked}");
    blanked
}

/// Blanks `text` and returns it. Fails if any six consecutive letters and digits of `lines` remain.
#[track_caller]
fn assert_hides(text: &str, lines: &[String]) -> String {
    let around = format!("before_it = 1\n{text}\nafter_it = 2\n");
    let blanked = blanked(&around);
    let runs = lines.iter().flat_map(|line| line.split(['+', '/', '=']));
    for piece in runs.flat_map(|run| run.as_bytes().chunks_exact(6)) {
        assert!(!blanked.contains(&*String::from_utf8_lossy(piece)), "{blanked}");
    }
    assert!(
        blanked.starts_with("before_it = 1\n") && blanked.ends_with("\nafter_it = 2\n"),
        "{blanked}"
    );
    blanked["before_it = 1\n".len()..blanked.len() - "\nafter_it = 2\n".len()].to_owned()
}

#[test]
fn armored_keys_are_blanked_however_they_are_embedded() {
    let mut random = fastrand::Rng::with_seed(1);
    for label in LABELS.repeat(8) {
        let length = random.usize(48..400);
        let body = wrapped(&random_bytes(&mut random, length), [64, 70, 76][random.usize(..3)]);
        for text in embeddings(&pem(label, &body)) {
            let blanked = assert_hides(&text, &body);
            assert!(blanked.contains("BEGIN") && blanked.contains("END"), "{blanked}");
            let is_json = |text: &str| serde_json::from_str::<Value>(text).is_ok();
            assert_eq!(is_json(&blanked), is_json(&text), "{blanked}");
            assert!(!text.starts_with("//") || blanked.lines().all(|line| line.starts_with("//")));
        }
    }
}

#[test]
fn a_short_body_is_blanked_too() {
    let body = ["HUSHHUSH".to_owned()];
    for text in embeddings(&pem("PRIVATE KEY", &body)) {
        // Only a body that looks like a key can be distinguished from the words of a shell command.
        if !text.starts_with("echo") {
            assert_hides(&text, &body);
        }
    }
}

#[test]
fn headers_checksums_and_a_missing_footer_hide_nothing() {
    let mut random = fastrand::Rng::with_seed(2);
    let body = wrapped(&random_bytes(&mut random, 200), 64);
    let vector = format!("DEK-Info: AES-128-CBC,{}", "0F".repeat(16));
    for headers in
        [["Proc-Type: 4,ENCRYPTED", &vector, ""], ["Version: 2", "Comment: Ann's key", ""]]
    {
        let lines = [&headers.map(String::from)[..], &body].concat();
        let lines = pem("RSA PRIVATE KEY", &lines);
        for text in embeddings(&lines) {
            assert_hides(&text, &body);
        }
        assert_hides(&lines[..lines.len() - 1].join("\n"), &body);
    }
    let putty = format!("Private-Lines: 5\n{}Private-MAC: 00ff\n", wrap_each(&body, "", "\n"));
    assert_hides(&putty, &body);
    assert_hides(&json!(putty).to_string(), &body);
}

#[test]
fn keys_without_a_readable_header_are_blanked() {
    let mut random = fastrand::Rng::with_seed(3);
    let starts: [&[u8]; 5] = [
        b"\x30\x82\x04\xbd\x02\x01\x00\x30\x0d",
        b"\x30\x82\x04\xa3\x02\x01\x00\x02\x82",
        b"\x30\x77\x02\x01\x01\x04\x20",
        b"\x30\x81\x87\x02\x01\x00\x30\x13",
        b"openssh-key-v1\0",
    ];
    for start in starts {
        let der = [start, &random_bytes(&mut random, 200)].concat();
        for columns in [64, 1000] {
            let body = wrapped(&der, columns);
            for text in embeddings(&body) {
                assert_hides(&text, &body);
            }
        }
    }

    let certificate = STANDARD.encode(random_bytes(&mut random, 90));
    let key = pem("PRIVATE KEY", &wrapped(&random_bytes(&mut random, 200), 64)).join("\n");
    for preamble in (0..120).map(|length| "#".repeat(length)) {
        for columns in [76, 1000] {
            let body = wrapped(format!("{preamble}{key}").as_bytes(), columns);
            let text =
                format!("tls.key: |\n{}tls.crt: {certificate}", wrap_each(&body, "  ", "\n"));
            assert!(assert_hides(&text.repeat(2), &body).ends_with(&certificate));
        }
    }
}

#[test]
fn only_the_private_members_of_a_web_key_are_blanked() {
    let mut random = fastrand::Rng::with_seed(4);
    let [public, first, second] =
        [(); 3].map(|()| URL_SAFE_NO_PAD.encode(random_bytes(&mut random, 32)));
    let key = json!({"d": first, "kty": "RSA", "n": public, "qi": second});
    let set = json!({"keys": [key, key], "chart": {"d": "M0L1"}});
    for text in [
        set.to_string(),
        serde_json::to_string_pretty(&set).unwrap(),
        json!(set.to_string()).to_string(),
        format!("d: {first}\nkty: RSA\nn: {public}\nqi: {second}\n"),
        format!("{{ kty: 'EC', x: '{public}', d: '{first}', k: '{second}' }}"),
    ] {
        let blanked = assert_hides(&text, &[first.clone(), second.clone()]);
        assert!(blanked.contains(&public) && blanked.contains("M0L1") == text.contains("M0L1"));
    }
}

#[test]
fn labelled_numbers_are_blanked() {
    let dump = "modulus:\n    00:11:22:33:44:55\nprime1:\n    00:c4:9e:7b:\n    1d:f0\npub:\n";
    let expected = "modulus:\n    00:11:22:33:44:55\nprime1:\n    **:**:**:**:\n    **:**\npub:\n";
    assert_eq!(blanked(dump), expected);
    assert_eq!(blanked(&json!(dump).to_string()), json!(expected).to_string());

    let value = STANDARD.encode(random_bytes(&mut fastrand::Rng::with_seed(5), 32));
    for text in [format!("PrivateKey = {value}"), format!("<RSAKeyValue><D>{value}</D>")] {
        assert_hides(&text, std::slice::from_ref(&value));
    }
    assert_hides(&format!("AGE-SECRET-{}", "KEY-1QQPQ9Z7"), &["QQPQ9Z7".to_owned()]);
}

#[test]
fn code_and_prose_about_keys_lose_nothing() {
    let public = wrapped(&random_bytes(&mut fastrand::Rng::with_seed(6), 200), 64);
    let certificate = pem("CERTIFICATE", &public).join("\n");
    let texts = [
        "HEADER = \"@B\"\nFOOTER = \"@E\"\n",
        "pem = \"@B\\n\" + body + \"\\n@E\"",
        "pem = \"@B\\n\" +\n  encoded +\n  \"\\n@E\"",
        "lines = [\n  '@B',\n  body,\n  '@E',\n]",
        "f\"@B\\n{key}\\n@E\"",
        "printf '@B\\n%s\\n@E' \"$key\"",
        "cat <<EOF\n@B\n$PRIVATE_KEY\n@E\nEOF\n",
        "@B\n{{ tls_key }}\n@E",
        "@B\n<your key>\n@E",
        "@B\npaste your key here\n@E",
        "It starts with @B and ends with @E.",
        "Keep `@B` and `@E`, or @B and @E.",
        "text.replace(\"@B\", \"\").replace(\"@E\", \"\");\nnew PKCS8EncodedKeySpec(bytes);",
        "if text.startswith('@B'):\n    return load_pem_private_key(text)\n\n\
         def footer():\n    return '@E'\n",
        "const BEGIN = '@B'\nconst SUM = '9f86d081884c7d659a2feaa0c55ad015a3bf4f1b'\n\
         const END = '@E'\n",
        "# @B\nimport os\nAbstractSingletonProxyFactoryBeanBuilder\n",
        "re.compile(r'@B([A-Za-z0-9+/=\\s]+)@E')",
        "if (line.startsWith(\"Private-Lines: 1\")) { readPrivateLines(); }",
        "jwk = { kty: 'RSA', d: encodedPrivateExponentValue, p: toBase64(p) }",
        "kty = \"RSA\"\np = \"path\"\nq = \"select\"\nr = \"/api/users/by-name/and-group\"\n",
        "prime1: BigInt,\ncoefficient: 10,\n\
         PrivateKey = loadPrivateKeyFromTheConfiguredKeyStoreLocation",
        &format!("wanted = '@B'\ncertificate = '''{certificate}'''"),
    ];
    for text in texts {
        let text = text.replace("@B", &armor("BEGIN", "PRIVATE KEY"));
        let text = text.replace("@E", &armor("END", "PRIVATE KEY"));
        assert_eq!(blanked(&text), text);
    }
}

#[test]
fn a_key_is_blanked_at_whichever_line_its_text_is_cut() {
    let body = wrapped(&random_bytes(&mut fastrand::Rng::with_seed(7), 100), 64);
    let text = format!("é\n{}\né", pem("PRIVATE KEY", &body).join("\n"));
    for (line_end, _) in text.match_indices('\n') {
        let (head, tail) = text.split_at(line_end + 1);
        let [mut first, mut second] = [head, tail].map(String::from);
        let mut blanker = PartBlanker::default();
        blanker.blank(&mut first, false);
        blanker.blank(&mut second, true);
        assert_eq!(first + &second, blanked(&text));
    }
}

#[test]
fn any_mix_of_fragments_keeps_its_length_and_lines() {
    let header = armor("BEGIN", "PRIVATE KEY");
    let footer = armor("END", "PRIVATE KEY");
    let digits = "Zm9vQkFS".repeat(6);
    let fragments = [
        &header, &footer, &digits, "MHcCAQ", "EEI", "UFJJVkF", "URSBLRV", "kty:EC ", "d:'",
        "priv:", "0a:", "\n", "\\", "n", "\"", "'", "//", "=", " ", "é", "<b ", ">", "{", "}",
        "%2", "b", "_x000d_",
    ];
    let mut random = fastrand::Rng::with_seed(8);
    for _ in 0..5000 {
        let text: String = (0..40).map(|_| fragments[random.usize(..fragments.len())]).collect();
        let mut blanked = text.clone();
        blank_keys(&mut blanked);
        let is_kept =
            |(old, new): (char, char)| old == new || (new == BLANK && old.is_ascii_graphic());
        assert!(blanked.len() == text.len() && text.chars().zip(blanked.chars()).all(is_kept));
    }
}

#[test]
fn files_of_secrets_are_known_by_their_content() {
    let key = pem("EC PRIVATE KEY", &["AAAA".to_owned()]).join("\r\n");
    let kubeconfig = "apiVersion: v1\nclusters:\n- name: a\nkind: Config\nusers:\n- name: b\n";
    let state = r#"{"version": 4, "serial": 7, "lineage": "a", "resources": [{"cut"#;
    let cases = [
        (format!("# staging\n{key}\n{key}\n"), Some(SecretFile::PrivateKey)),
        (format!("# Notes\n{key}\nRotate it in May.\n"), None),
        (format!("{}\nis how a key starts.\n", armor("BEGIN", "PRIVATE KEY")), None),
        (kubeconfig.to_owned(), Some(SecretFile::Kubeconfig)),
        (
            json!({"clusters": [], "contexts": [], "users": []}).to_string(),
            Some(SecretFile::Kubeconfig),
        ),
        (format!("# Example\n\n```yaml\n{kubeconfig}```\n"), None),
        ("clusters: 3\nusers: 40\n".to_owned(), None),
        (state.to_owned(), Some(SecretFile::TerraformState)),
        (format!(r#"{{"example": {state}"#), None),
        (String::new(), None),
    ];
    for (text, kind) in cases {
        assert_eq!(SecretFile::detect(&text), kind, "{text}");
    }
}

#[test]
fn a_key_is_blanked_in_hexadecimal_and_in_strings_of_any_width() {
    let mut random = fastrand::Rng::with_seed(8);
    let digits: String =
        random_bytes(&mut random, 300).iter().map(|byte| format!("{byte:02x}")).collect();
    let pieces = [format!("308204a40201000282{}", &digits[..62]), digits[62..142].to_owned()];
    assert_hides(&format!("keyHex = \"{}\"", pieces.join("\" +\n  \"")), &pieces);

    let body = wrapped(&random_bytes(&mut random, 1200), 64);
    let escaped = pem("PRIVATE KEY", &body[..]).join("\\n");
    let (key, footer) = escaped.split_at(escaped.rfind("-----END").unwrap());
    for width in 60..80 {
        let lines: Vec<_> = key.as_bytes().chunks(width).map(String::from_utf8_lossy).collect();
        assert_hides(&format!("K = (\n    '{}{footer}'\n)", lines.join("'\n    '")), &body);
    }
}
