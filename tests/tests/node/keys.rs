//! A node has keys unless it is told otherwise.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::harness::trees::NOTES;
use crate::harness::{Mcp, Node, Run};

#[test]
fn only_the_key_in_admin_key_is_answered() {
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
    status().run().exits(1).complains_of(&["needs a key", "admin.key"]);
}

#[test]
fn a_wrong_key_changes_nothing() {
    let node = Node::start(&[]);
    let folder = node.scratch.tree("notes", NOTES);
    let run = node.autoindex(&folder, "notes").args(["--api-key", "wrong"]).run();
    run.exits(1).complains_of(&["does not accept this key", "admin.key"]).ends_with("ok=false");
    assert_eq!(node.get("/_autoindex")["folders"], json!([]));

    let mut mcp = Mcp::connect(&mut node.xerj(&["mcp", "--api-key", "wrong"]));
    assert!(mcp.call("xerj_search", json!({"index": "*"})).unwrap_err().contains("admin.key"));
}
