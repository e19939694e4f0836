//! Tests documented cluster failures, which a proxy in front of the real cluster injects.

use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering};

use rustix::process::Signal;
use serde_json::{Value, json};

use super::{cluster, forward, node_on, post};
use crate::harness::{
    ClosedPort, MockReply, MockRequest, MockServer, Node, RunCommand, trees, wait_for,
};

fn is_bulk(request: &MockRequest) -> bool {
    request.path.starts_with("/_bulk")
}

/// Answers a bulk request with status 200. An item for which `fault` returns a status and an error
/// type fails with them, and the other items are forwarded to the cluster.
fn bulk_with_faults(
    url: &str,
    request: &MockRequest,
    fault: impl Fn(&Value) -> Option<(u16, &'static str)>,
) -> MockReply {
    let text = String::from_utf8(request.bytes.clone()).unwrap();
    let mut lines = text.lines();
    let mut passed = String::new();
    let mut faults = Vec::new();
    while let Some(line) = lines.next() {
        let head: Value = serde_json::from_str(line).unwrap();
        let source = head.get("delete").is_none().then(|| lines.next().unwrap());
        faults.push(fault(&head));
        if faults.last() == Some(&None) {
            passed.extend([line].into_iter().chain(source).flat_map(|line| [line, "\n"]));
        }
    }
    let reply = if passed.is_empty() {
        json!({"items": []})
    } else {
        let forwarded = forward(url, &MockRequest { bytes: passed.into(), ..request.clone() });
        serde_json::from_slice(&forwarded.body).unwrap()
    };
    let mut results = reply["items"].as_array().unwrap().iter().cloned();
    let failed = |(status, kind)| {
        let error = json!({"type": kind, "reason": kind});
        json!({"index": {"status": status, "error": error}})
    };
    let items: Vec<_> = faults
        .into_iter()
        .map(|fault| fault.map_or_else(|| results.next().unwrap(), failed))
        .collect();
    MockReply::new(200, json!({"errors": true, "items": items}).to_string())
}

#[test]
#[ignore = "needs OpenSearch"]
fn indexing_survives_backpressure_size_limits_lost_replies_and_a_dead_host() {
    let cluster = cluster();
    let dead = ClosedPort::new();
    let url = cluster.url.clone();
    let requests = AtomicUsize::new(0);
    let items = AtomicUsize::new(1);
    let proxy = MockServer::start(move |request| {
        if !is_bulk(request) {
            return forward(&url, request);
        }
        match requests.fetch_add(1, Ordering::Relaxed) {
            _ if request.bytes.len() > 60_000 => MockReply::new(413, ""),
            0 | 7 => MockReply::new(429, r#"{"error": {"type": "circuit_breaking_exception"}}"#),
            3 | 11 => MockReply { withheld: 10, ..forward(&url, request) },
            _ => bulk_with_faults(&url, request, |_| {
                items
                    .fetch_add(1, Ordering::Relaxed)
                    .is_multiple_of(50)
                    .then_some((429, "rejected_execution_exception"))
            }),
        }
    });
    let node = node_on(&format!("{},{}", dead.url, proxy.url));
    let embedded = Node::insecure();
    let root = node.scratch.path("tree");
    trees::write_many(&root, 60);
    for node in [&node, &embedded] {
        node.autoindex(&root, "tree").run().exits(0).has_summary("files=60 junk_files=0");
    }
    assert_eq!(node.contents("tree-docs"), embedded.contents("tree-docs"));
    assert!(proxy.requests().iter().any(|request| request.bytes.len() > 60_000));
}

#[test]
#[ignore = "needs OpenSearch"]
fn file_rejected_by_the_cluster_is_reported_and_retried() {
    let cluster = cluster();
    let url = cluster.url.clone();
    let proxy = MockServer::start(move |request| {
        if !is_bulk(request) {
            return forward(&url, request);
        }
        bulk_with_faults(&url, request, |head| {
            (head["index"]["_id"] == "src/lib.rs").then_some((400, "mapper_parsing_exception"))
        })
    });
    let node = node_on(&proxy.url);
    let root = node.scratch.tree("code", trees::CODE);
    node.autoindex(&root, "code").run().exits(3).has_summary("files=2 junk_files=1");
    let skipped = &node.get("/_autoindex/code/skipped")["files"][0];
    assert!(
        skipped["path"] == "src/lib.rs" && skipped["reason"].to_string().contains("mapper_parsing"),
        "{skipped}"
    );
    assert_eq!(post(&node, "/code-docs/_def", json!({"name": "SegmentReader"}))["total"], 0);

    let url = cluster.url.clone();
    proxy.set_handler(move |request| forward(&url, request));
    node.autoindex(&root, "code").run().exits(0).has_summary("files=3 junk_files=0");
}

#[test]
#[ignore = "needs OpenSearch"]
fn run_waits_out_an_outage_and_counts_only_acknowledged_files() {
    let cluster = cluster();
    let url = cluster.url.clone();
    let bulks = AtomicUsize::new(0);
    // The cluster becomes unavailable between writing a batch's documents and their stamps.
    let proxy = MockServer::start(move |request| {
        match bulks.fetch_add(usize::from(is_bulk(request)), Ordering::Relaxed) {
            0..2 => forward(&url, request),
            _ => MockReply::new(503, ""),
        }
    });
    let mut node = node_on(&proxy.url);
    let root = node.scratch.path("tree");
    trees::write_many(&root, 80);
    let mut run = node.autoindex(&root, "tree").start();
    let reports_waiting = |stderr: String| {
        (stderr.contains("waiting_on=backend") && stderr.contains("warning:")).then_some(())
    };
    wait_for("the run to say why it waits", || reports_waiting(run.stderr()));
    node.wait_for_health("red");
    assert_eq!(node.call("GET", "/tree-docs/_search", "").0, 503);

    run.signal(Signal::KILL);
    node.stop(Signal::KILL);
    // The next run must delete any of these files that had already reached the cluster.
    fs::remove_dir_all(root.join("part0")).unwrap();
    node.start_again();
    let mut run = node.autoindex(&root, "tree").start();
    wait_for("the command to say why it waits", || reports_waiting(run.stderr()));
    let url = cluster.url.clone();
    proxy.set_handler(move |request| forward(&url, request));
    run.finish().exits(0).has_summary("files=68 records=68");
    assert_eq!(node.paths("tree-docs").len(), 68);
}

#[test]
#[ignore = "needs OpenSearch"]
fn listings_page_past_the_result_window_of_ten_thousand() {
    let cluster = cluster();
    let node = node_on(&cluster.url);
    let root = node.scratch.tree("many", &[]);
    (0..10_050)
        .for_each(|n| fs::write(root.join(format!("{n}.txt")), format!("line {n}\n")).unwrap());
    node.autoindex(&root, "many").run().exits(0).has_summary("files=10050");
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
fn stalled_checkpoint_does_not_block_other_changes() {
    let cluster = cluster();
    let url = cluster.url.clone();
    let is_count =
        |request: &MockRequest| String::from_utf8_lossy(&request.bytes).contains("top_hits");
    let partial = r#"{"responses": [{"_shards": {"total": 2, "successful": 1}}]}"#;
    let proxy = MockServer::start(move |request| {
        if is_count(request) { MockReply::new(200, partial) } else { forward(&url, request) }
    });
    let node = node_on(&proxy.url);
    let mut run =
        node.autoindex(&node.scratch.tree("code", trees::CODE), "code").arg("--push").start();
    wait_for("the run to wait", || run.stderr().contains("1 of 2 shards").then_some(()));
    assert_eq!(node.call("PUT", "/other", "").0, 200);

    let url = cluster.url.clone();
    proxy.set_handler(move |request| forward(&url, request));
    run.finish().exits(0).has_summary("files=3");
}
