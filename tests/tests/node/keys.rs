//! Tests API keys, which a node requires unless it runs with `--insecure`.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;

use rustix::process::Signal;
use serde_json::json;

use crate::harness::trees::NOTES;
use crate::harness::{McpSession, Node, RunCommand, wait_for};

#[test]
fn request_needs_the_key_in_the_admin_key_file() {
    let node = Node::start(&[]);
    let mode = node.data_dir.join("admin.key").metadata().unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);
    node.index("notes", NOTES);
    let status = |key| node.try_call(key, "POST", "/notes-docs/_search", "{}").unwrap().0;
    assert_eq!([status(None), status(Some("wrong")), status(node.key.as_deref())], [401, 401, 200]);
}

#[test]
fn a_client_takes_its_key_from_a_flag_or_a_variable() {
    let node = Node::start(&[]);
    let key = node.key.as_deref().unwrap();
    let header = format!("Bearer {key}");
    let status = || {
        let mut command = node.scratch.xerj(&["autoindex", "status"]);
        command.env("XERJ_URL", &node.url);
        command
    };
    status().args(["--api-key", key]).env("XERJ_AUTH", "ApiKey overruled").run().exits(0);
    status().args(["--auth", &header]).run().exits(0);
    status().env("XERJ_API_KEY", key).run().exits(0);
    status().env("XERJ_AUTH", &header).run().exits(0);
    status().run().exits(1).reports_error(&["needs a key", "admin.key"]);
}

#[test]
fn a_wrong_key_changes_nothing() {
    let node = Node::start(&[]);
    let folder = node.scratch.tree("notes", NOTES);
    let run = node.autoindex(&folder, "notes").args(["--api-key", "wrong"]).run();
    run.exits(1).reports_error(&["does not accept this key", "admin.key"]).has_summary("ok=false");
    assert_eq!(node.get("/_autoindex")["folders"], json!([]));

    let mut mcp = McpSession::connect(&mut node.xerj(&["mcp", "--api-key", "wrong"]));
    assert!(mcp.call("xerj_search", json!({"index": "*"})).unwrap_err().contains("admin.key"));
}

#[test]
fn keys_and_revocations_survive_a_crash() {
    let mut node = Node::start(&[]);
    node.index("notes", NOTES);
    let create = |flags: &[&str]| {
        node.xerj(&["key", "create"]).args(flags).run().exits(0).stdout.trim().to_owned()
    };
    let kept = create(&["kept", "--index", "notes-*"]);
    let ended = create(&["ended", "--role", "writer"]);
    let brief = create(&["brief", "--expires", "1ms"]);
    node.xerj(&["key", "revoke", "ended"]).run().exits(0);
    node.xerj(&["key", "revoke", "endde"]).run().exits(1).reports_error(&["no key has"]);
    let log = node.stop(Signal::KILL).stderr;
    node.start_again();

    let map = |key: &str| node.xerj(&["map", "--api-key", key]).run();
    map(&kept).exits(0);
    map(&ended).exits(1).reports_error(&["[ended] was revoked"]);
    wait_for("the key to expire", || map(&brief).stderr.contains("has expired").then_some(()));
    node.xerj(&["status", "--api-key", &kept]).run().exits(1).reports_error(&["[monitor]"]);

    let listing = node.xerj(&["key", "list"]).run().exits(0).stdout;
    assert!(["reader of notes-*", "revoked", "expired"].iter().all(|text| listing.contains(text)));
    let created =
        node.call("POST", "/_security/api_key", r#"{"name": "a", "roles": ["reader"]}"#).1;
    let stored = fs::read(node.data_dir.join("catalogue")).unwrap();
    let all = log + &listing + &String::from_utf8_lossy(&stored);
    assert!(all.contains(created["id"].as_str().unwrap()));
    assert!(!all.contains(&kept) && !all.contains(created["api_key"].as_str().unwrap()));
    for entry in fs::read_dir(&node.data_dir).unwrap().map(Result::unwrap) {
        assert_eq!(entry.metadata().unwrap().permissions().mode() & 0o077, 0, "{entry:?}");
    }
}

#[test]
fn insecure_node_rejects_cross_origin_browser_requests() {
    let node = Node::insecure();
    let address = node.url.strip_prefix("http://").unwrap();
    for (headers, status) in [
        ("Host: OWN", "200"),
        ("Host: localhost:1", "200"),
        ("Host: OWN|Origin: http://OWN|Sec-Fetch-Site: same-origin", "200"),
        ("Host: OWN|Sec-Fetch-Site: cross-site|Sec-Fetch-Dest: document", "200"),
        ("Host: example.com", "403"),
        ("Host: localhost.example.com", "403"),
        ("Host: OWN|Origin: https://example.com", "403"),
        ("Host: OWN|Origin: http://localhost:1", "403"),
        ("Host: OWN|Origin: null", "403"),
        ("Host: OWN|Sec-Fetch-Site: cross-site|Sec-Fetch-Dest: script", "403"),
    ] {
        let lines = headers.replace("OWN", address).replace('|', "\r\n");
        let mut stream = TcpStream::connect(address).unwrap();
        let mut reply = String::new();
        write!(stream, "GET /_search HTTP/1.1\r\n{lines}\r\nConnection: close\r\n\r\n").unwrap();
        stream.read_to_string(&mut reply).unwrap();
        assert_eq!(reply.split(' ').nth(1), Some(status), "{headers}");
    }
    node.xerj(&["key", "create", "a"]).run().exits(1).reports_error(&["--insecure"]);
}
