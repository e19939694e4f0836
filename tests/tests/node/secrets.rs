//! Tests that secrets appear in no reply, while the text around them stays searchable.

use std::fs;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::harness::{Node, RunCommand, ScratchDir, wait_for};

/// A stand-in for key material. All keys in this file are made up.
const SECRET: &str = "HUSHq7Zk2LmP9xWc4VbN8RtY1uJd6GfE3sAo5KiQ0XwZyBvCnMlTrHgDeS7pUa2F";

fn key() -> String {
    let armor = |edge| format!("-----{edge} PRIVATE KEY-----\n");
    format!("{}{SECRET}\n{}\n{}", armor("BEGIN"), SECRET.replace('q', "r"), armor("END"))
}

fn files_with_keys() -> Vec<(&'static str, String)> {
    let key = key();
    let indented: String = key.lines().map(|line| format!("  {line}\n")).collect();
    let cell = json!({"cell_type": "code", "source": [format!("key = {key:?}")], "outputs": []});
    vec![
        ("account.json", json!({"client": "quasar", "private_key": key}).to_string()),
        ("accounts.jsonl", format!("{}\n", json!({"client": "quasar", "key": key})).repeat(3)),
        ("keys.csv", format!("client,key\nquasar,\"{key}\"\n")),
        ("page.html", format!("<html><body><p>quasar</p><pre>{key}</pre></body></html>")),
        (
            "run.ipynb",
            json!({"nbformat": 4, "cells": [cell, {"cell_type": "markdown", "source": "quasar"}]})
                .to_string(),
        ),
        ("test_tls.py", format!("KEY = \"\"\"\n{key}\"\"\"\n\n\ndef quasar():\n    pass\n")),
        ("values.yaml", format!("name: quasar\nkey: |\n{indented}")),
        ("work.ovpn", format!("remote quasar 1194\n<key>\n{key}</key>\n")),
    ]
}

fn secret_files() -> Vec<(&'static str, String)> {
    vec![
        ("prod.env", format!("PASSWORD={SECRET}\n")),
        ("infra/terraform.tfstate", json!({"password": SECRET}).to_string()),
        ("infra/state.json", json!({"serial": 3, "lineage": "a", "password": SECRET}).to_string()),
        ("cluster.yaml", format!("apiVersion: v1\nclusters: []\nusers:\n- token: {SECRET}\n")),
        ("server.pem", key()),
    ]
}

fn borrowed<'a>(files: &'a [(&'static str, String)]) -> Vec<(&'static str, &'a str)> {
    files.iter().map(|(path, text)| (*path, text.as_str())).collect()
}

#[track_caller]
fn assert_serves_no_secret(node: &Node) {
    assert_eq!(node.cited("app-docs", "grep", &json!({"pattern": "HUSH"})), [""; 0]);
    let everything = [
        node.search("app-*", &json!({"size": 100})),
        node.get("/_autoindex/app"),
        node.get("/app-*/_mapping"),
    ];
    for reply in everything.iter().map(Value::to_string) {
        assert!(!reply.to_lowercase().contains("hush"), "{reply}");
    }
}

#[test]
fn private_keys_are_redacted_and_secret_files_skipped_even_if_tracked() {
    let node = Node::insecure();
    let files = [files_with_keys(), secret_files()].concat();
    node.autoindex(&node.scratch.repository("app", &borrowed(&files)), "app").run().exits(0);
    assert_serves_no_secret(&node);

    let with_keys: Vec<_> = files_with_keys().into_iter().map(|(path, _)| path).collect();
    assert_eq!(node.matches("app-docs", json!({"match": {"body": "quasar"}})), with_keys);
    assert_eq!(node.cited("app-docs", "def", &json!({"name": "quasar"})), ["test_tls.py:9"]);
    for (path, _) in secret_files() {
        assert_eq!(
            node.get(&format!("/_autoindex/app/why?path={path}"))["indexed"],
            false,
            "{path}"
        );
    }
    let skipped = node.get("/_autoindex/app/skipped").to_string();
    assert!(
        skipped.contains("a private key in it is blanked") && skipped.contains("a kubeconfig"),
        "{skipped}"
    );
}

#[test]
fn old_index_is_scrubbed_of_secrets_even_if_its_folder_is_gone() {
    let mut node = Node::start_in(ScratchDir::new(), &["--insecure"], "keep_secrets=");
    let files = [files_with_keys(), secret_files()].concat();
    node.index("app", &borrowed(&files));
    assert!(node.cited("app-docs", "grep", &json!({"pattern": "HUSH"})).len() > files.len());
    node.stop(Signal::TERM).exits(0);
    fs::remove_dir_all(node.scratch.path("app")).unwrap();

    node.set_failpoints("");
    node.start_again();
    wait_for("the scrub", || {
        (node.paths("app-docs").len() == files_with_keys().len()).then_some(())
    });
    assert_serves_no_secret(&node);
    assert_eq!(node.definitions("app-docs", "quasar"), ["test_tls.py:9"]);
}

#[test]
fn link_history_of_an_excluded_file_keeps_dates_but_no_text() {
    let node = Node::insecure();
    node.index("app", &[("b.md", "# b\n"), ("private.md", "# HUSH\n\nHUSH again, see [[b]]\n")]);
    node.index("app", &[(".xerjignore", "private.md\n")]);
    let ego = node.get("/_graph/app/ego?node=b.md&include_expired=true");
    assert!(ego["edges"][0]["invalid_at"].as_u64() > ego["edges"][0]["valid_at"].as_u64(), "{ego}");
    for reply in
        [ego, node.get("/_graph/app/overview"), node.get("/_graph/app/ego?node=private.md")]
    {
        assert!(!reply.to_string().contains("HUSH"), "{reply}");
    }
}
