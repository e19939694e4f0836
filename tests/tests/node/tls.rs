//! Tests a node that serves TLS, and the clients that connect to it.

use std::fs;

use crate::harness::{RunCommand, ScratchDir, wait_for};

const SETTINGS: &str = "[tls]\nenabled = true\ncert_path = 'node.pem'\nkey_path = 'node.key'\n";

/// Gives the node a new certificate, and keeps a copy under `name` for clients.
fn renew(scratch: &ScratchDir, name: &str) {
    let generated = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    fs::write(scratch.path("node.key"), generated.signing_key.serialize_pem()).unwrap();
    for file in ["node.pem", name] {
        fs::write(scratch.path(file), generated.cert.pem()).unwrap();
    }
}

fn node(scratch: &ScratchDir) -> std::process::Command {
    fs::write(scratch.path("xerj.toml"), SETTINGS).unwrap();
    let mut command = scratch.xerj(&["-k", "--port", "0", "-d", "data", "-c", "xerj.toml"]);
    command.current_dir(scratch.path(""));
    command
}

#[test]
fn a_client_trusts_only_the_current_certificate() {
    let scratch = ScratchDir::new();
    renew(&scratch, "first.pem");
    let _node = node(&scratch).start();
    let node_info = wait_for("node.json", || fs::read(scratch.path("data/node.json")).ok());
    let node_info: serde_json::Value = serde_json::from_slice(&node_info).unwrap();
    let url = node_info["url"].as_str().unwrap();
    let status = |url: &str| scratch.xerj(&["status", "--url", url]);
    let trusting = |name| status(url).arg("--ca-cert").arg(scratch.path(name)).run();

    trusting("first.pem").exits(0);
    status(url).env("XERJ_CA_CERT", scratch.path("first.pem")).run().exits(0);
    status(url).run().exits(1).reports_error(&["--ca-cert"]);
    status(&url.replace("https", "http")).run().exits(1).reports_error(&["use https://"]);
    renew(&scratch, "second.pem");
    trusting("second.pem").exits(0);
    trusting("first.pem").exits(1).reports_error(&["cannot set up TLS"]);
}

#[test]
fn a_node_does_not_start_without_a_certificate_and_its_key() {
    let scratch = ScratchDir::new();
    node(&scratch).run().exits(1).reports_error(&["node.pem", "cert_path"]);
    renew(&scratch, "first.pem");
    renew(&scratch, "second.pem");
    fs::copy(scratch.path("first.pem"), scratch.path("node.pem")).unwrap();
    node(&scratch).run().exits(1).reports_error(&["is not the key of"]);
    assert!(!scratch.path("data").exists());
}
