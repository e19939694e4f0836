//! What the cluster's documentation says it may do, done by a proxy in front of the real one.

use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering};

use rustix::process::Signal;
use serde_json::{Value, json};

use super::{cluster, forward, node_on, post};
use crate::harness::{ClosedPort, Mock, Node, Reply, Request, Run, trees, wait_for};

fn is_bulk(request: &Request) -> bool {
    request.path.starts_with("/_bulk")
}

/// Answers 200, and keeps the items from the cluster to which `fault` gives a status and a kind.
fn bulk_with(
    url: &str,
    request: &Request,
    fault: impl Fn(&Value) -> Option<(u16, &'static str)>,
) -> Reply {
    let text = String::from_utf8(request.bytes.clone()).unwrap();
    let (mut lines, mut passed, mut faults) = (text.lines(), String::new(), Vec::new());
    while let Some(line) = lines.next() {
        let head: Value = serde_json::from_str(line).unwrap();
        let source = head.get("delete").is_none().then(|| lines.next().unwrap());
        faults.push(fault(&head));
        if faults.last() == Some(&None) {
            passed.extend([line].into_iter().chain(source).flat_map(|line| [line, "\n"]));
        }
    }
    let done = (!passed.is_empty())
        .then(|| forward(url, &Request { bytes: passed.into(), ..request.clone() }));
    let done: Value =
        done.map_or(json!({"items": []}), |it| serde_json::from_slice(&it.body).unwrap());
    let mut done = done["items"].as_array().unwrap().iter().cloned();
    let failed = |(status, kind)| json!({"index": {"status": status, "error": {"type": kind, "reason": kind}}});
    let items: Vec<_> =
        faults.into_iter().map(|it| it.map_or_else(|| done.next().unwrap(), failed)).collect();
    Reply::new(200, json!({"errors": true, "items": items}).to_string())
}

#[test]
#[ignore = "needs OpenSearch"]
fn nothing_is_lost_to_pressure_size_limits_lost_answers_or_a_dead_host() {
    let (cluster, dead) = (cluster(), ClosedPort::new());
    let (url, requests, items) = (cluster.url.clone(), AtomicUsize::new(0), AtomicUsize::new(1));
    let proxy = Mock::start(move |request| {
        if !is_bulk(request) {
            return forward(&url, request);
        }
        match requests.fetch_add(1, Ordering::Relaxed) {
            _ if request.bytes.len() > 60_000 => Reply::new(413, ""),
            0 | 7 => Reply::new(429, r#"{"error": {"type": "circuit_breaking_exception"}}"#),
            3 | 11 => Reply { withheld: 10, ..forward(&url, request) },
            _ => bulk_with(&url, request, |_| {
                (items.fetch_add(1, Ordering::Relaxed) % 50 == 0)
                    .then_some((429, "rejected_execution_exception"))
            }),
        }
    });
    let (node, embedded) = (node_on(&format!("{},{}", dead.url, proxy.url)), Node::insecure());
    let root = node.scratch.path("tree");
    trees::write_many(&root, 60);
    for node in [&node, &embedded] {
        node.autoindex(&root, "tree").run().exits(0).ends_with("files=60 junk_files=0");
    }
    assert_eq!(node.contents("tree-docs"), embedded.contents("tree-docs"));
    assert!(proxy.requests().iter().any(|request| request.bytes.len() > 60_000));
}

#[test]
#[ignore = "needs OpenSearch"]
fn a_file_that_the_cluster_refuses_is_reported_and_tried_again() {
    let cluster = cluster();
    let url = cluster.url.clone();
    let proxy = Mock::start(move |request| match is_bulk(request) {
        true => bulk_with(&url, request, |head| {
            (head["index"]["_id"] == "src/lib.rs").then_some((400, "mapper_parsing_exception"))
        }),
        false => forward(&url, request),
    });
    let node = node_on(&proxy.url);
    let root = node.scratch.tree("code", trees::CODE);
    node.autoindex(&root, "code").run().exits(3).ends_with("files=2 junk_files=1");
    let skipped = &node.get("/_autoindex/code/skipped")["files"][0];
    assert!(
        skipped["path"] == "src/lib.rs" && skipped["reason"].to_string().contains("mapper_parsing"),
        "{skipped}"
    );
    assert_eq!(post(&node, "/code-docs/_def", json!({"name": "SegmentReader"}))["total"], 0);

    let url = cluster.url.clone();
    proxy.answer_with(move |request| forward(&url, request));
    node.autoindex(&root, "code").run().exits(0).ends_with("files=3 junk_files=0");
}

#[test]
#[ignore = "needs OpenSearch"]
fn a_run_waits_for_the_cluster_and_claims_only_what_that_acknowledged() {
    let cluster = cluster();
    let (url, bulks) = (cluster.url.clone(), AtomicUsize::new(0));
    // It goes away between the documents of a batch and their stamps.
    let proxy = Mock::start(move |request| {
        match bulks.fetch_add(usize::from(is_bulk(request)), Ordering::Relaxed) {
            0..2 => forward(&url, request),
            _ => Reply::new(503, ""),
        }
    });
    let mut node = node_on(&proxy.url);
    let root = node.scratch.path("tree");
    trees::write_many(&root, 80);
    let mut run = node.autoindex(&root, "tree").start();
    let has_said_so = |said: String| {
        (said.contains("waiting_on=backend") && said.contains("warning:")).then_some(())
    };
    wait_for("the run to say why it waits", || has_said_so(run.stderr()));
    node.wait_for_health("red");
    assert_eq!(node.call("GET", "/tree-docs/_search", "").0, 503);

    run.signal(Signal::KILL);
    node.stop(Signal::KILL);
    // Whatever had arrived of these files must go again.
    fs::remove_dir_all(root.join("part0")).unwrap();
    node.start_again();
    let mut run = node.autoindex(&root, "tree").start();
    wait_for("the command to say why it waits", || has_said_so(run.stderr()));
    let url = cluster.url.clone();
    proxy.answer_with(move |request| forward(&url, request));
    run.finish().exits(0).ends_with("files=68 records=68");
    assert_eq!(node.paths("tree-docs").len(), 68);
}

#[test]
#[ignore = "needs OpenSearch"]
fn listings_go_past_the_window_of_ten_thousand() {
    let cluster = cluster();
    let node = node_on(&cluster.url);
    let root = node.scratch.tree("many", &[]);
    (0..10_050)
        .for_each(|n| fs::write(root.join(format!("{n}.txt")), format!("line {n}\n")).unwrap());
    node.autoindex(&root, "many").run().exits(0).ends_with("files=10050");
    fs::remove_file(root.join("9999.txt")).unwrap();
    let again = node.autoindex(&root, "many").arg("--json").run().exits(0).json();
    assert_eq!([&again["indexed"], &again["unchanged"], &again["removed"]], [0, 10_049, 1]);
    assert_eq!(
        post(&node, "/many-docs/_grep", json!({"pattern": r"\d+99[89]$", "limit": 100}))["total"],
        17
    );
}

#[test]
#[ignore = "needs OpenSearch"]
fn a_checkpoint_that_waits_holds_up_no_other_change() {
    let cluster = cluster();
    let url = cluster.url.clone();
    let is_count = |request: &Request| String::from_utf8_lossy(&request.bytes).contains("top_hits");
    let partial = r#"{"responses": [{"_shards": {"total": 2, "successful": 1}}]}"#;
    let proxy =
        Mock::start(
            move |it| if is_count(it) { Reply::new(200, partial) } else { forward(&url, it) },
        );
    let node = node_on(&proxy.url);
    let mut run =
        node.autoindex(&node.scratch.tree("code", trees::CODE), "code").arg("--push").start();
    wait_for("the run to wait", || run.stderr().contains("1 of 2 shards").then_some(()));
    assert_eq!(node.call("PUT", "/other", "").0, 200);

    let url = cluster.url.clone();
    proxy.answer_with(move |request| forward(&url, request));
    run.finish().exits(0).ends_with("files=3");
}
