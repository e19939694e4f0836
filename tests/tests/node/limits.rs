//! Tests that a request over a limit is rejected with that limit named, and the node keeps serving.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use serde_json::json;

use crate::harness::{Node, wait_for};

const MEGABYTE: usize = 1 << 20;

fn begin_bulk(node: &Node, headers: &str) -> TcpStream {
    begin(node, "_bulk", headers)
}

/// Sends only the head of a request, and returns the open connection.
fn begin(node: &Node, route: &str, headers: &str) -> TcpStream {
    let mut stream = TcpStream::connect(node.url.strip_prefix("http://").unwrap()).unwrap();
    write!(stream, "POST /a/{route} HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n\r\n").unwrap();
    stream
}

fn status(stream: &TcpStream) -> String {
    let line = BufReader::new(stream).lines().next().unwrap().unwrap();
    line.split(' ').nth(1).unwrap().to_owned()
}

#[test]
fn oversized_body_is_rejected_before_or_after_it_is_sent() {
    let node = Node::insecure();
    let length = format!("Content-Length: {}", 120 * MEGABYTE);
    assert_eq!(status(&begin_bulk(&node, &format!("{length}\r\nExpect: 100-continue"))), "413");
    let mut stream = begin_bulk(&node, &length);
    stream.write_all(&vec![b' '; 120 * MEGABYTE]).unwrap();
    assert_eq!(status(&stream), "413");
}

#[test]
fn request_bodies_share_a_memory_budget_that_is_freed_on_disconnect() {
    let node = Node::insecure();
    let filling = vec![b' '; 99 * MEGABYTE];
    let unfinished = [(); 5].map(|()| {
        let mut stream = begin_bulk(&node, &format!("Content-Length: {}", 100 * MEGABYTE));
        stream.write_all(&filling).unwrap();
        stream
    });
    // This body exceeds the remaining budget, even if socket buffers still hold part of the others.
    let body = " ".repeat(60 * MEGABYTE);
    let (status, reply) = node.call("POST", "/_search", &body);
    assert!(status == 429 && reply.to_string().contains("512 MB"), "{reply}");
    assert_eq!(node.call("POST", "/_search", "{}").0, 200);
    drop(unfinished);
    wait_for("room", || (node.call("POST", "/_search", &body).0 == 200).then_some(()));
}

#[test]
fn nesting_and_count_limits_are_named_in_the_error() {
    let node = Node::insecure();
    let deep =
        format!("{{\"query\":{}{{}}{}}}", r#"{"bool":{"must":"#.repeat(5000), "}}".repeat(5000));
    node.index("code", &[("a.py", "x = 1\n")]);
    let long = "a/".repeat(3000);
    for (path, body, limit) in [
        ("/_search", deep, "127 deep"),
        ("/_search", json!({"_source": vec![0; 500_001]}).to_string(), "500000 JSON values"),
        ("/_msearch", "{}\n".repeat(20_002), "10000 searches"),
        ("/_read", json!({"path": long}).to_string(), "4096 bytes"),
        (
            "/_grep",
            json!({"pattern": "x", "path": "{a,".repeat(999) + &"}".repeat(999)}).to_string(),
            "glob",
        ),
        ("/a/_update/1", json!({"doc": {}, "_source": vec![&long; 20]}).to_string(), "64 KB"),
    ] {
        let (status, reply) = node.call("POST", path, &body);
        assert!(status == 400 && reply.to_string().contains(limit), "{reply}");
    }
    let (status, reply) =
        node.call("PUT", "/a", &json!({"mappings": {"_meta": {"a": vec![&long; 20]}}}).to_string());
    assert!(status == 400 && reply.to_string().contains("64 KB"), "{reply}");
}

#[test]
fn reply_size_is_limited() {
    let node = Node::insecure();
    node.call("PUT", "/a", r#"{"mappings": {"dynamic": false}}"#);
    node.call("PUT", "/a/_doc/1?refresh", &json!({"a": "a".repeat(8 * MEGABYTE)}).to_string());
    let path = "/a/_msearch?filter_path=responses.status,responses.error.root_cause";
    let replies = node.call("POST", path, &"{}\n{}\n".repeat(33)).1["responses"].take();
    assert_eq!((&replies[30]["status"], &replies[32]["status"]), (&json!(200), &json!(400)));
    assert!(replies[32].to_string().contains("256 MB"), "{replies}");
}

#[test]
fn full_search_queue_returns_429_and_drains_on_disconnect() {
    let node = Node::insecure();
    let word = |n: u64| format!("w{:x}", n.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32);
    let words = |count| (0..count).map(word).collect::<Vec<_>>().join(" ");
    node.call("PUT", "/a/_doc/1?refresh", &json!({"text": words(20_000)}).to_string());
    let slow = json!({"query": {"match": {"text": {"query": words(20), "fuzziness": 2}}}});
    let slow = format!("{{}}\n{slow}\n").repeat(100);
    let cores = std::thread::available_parallelism().unwrap().get();
    let clients: Vec<_> = (0..520 + 8.max(2 * cores))
        .map(|_| {
            let mut stream = begin(&node, "_msearch", &format!("Content-Length: {}", slow.len()));
            stream.write_all(slow.as_bytes()).unwrap();
            stream
        })
        .collect();
    // Which client is rejected depends on how the gateway's threads are scheduled.
    let is_refused = |stream: &TcpStream| {
        let mut reply = [0; 1024];
        stream.set_nonblocking(true).unwrap();
        let length = stream.peek(&mut reply).unwrap_or(0);
        let reply = String::from_utf8_lossy(&reply[..length]);
        reply.starts_with("HTTP/1.1 429") && reply.contains("500 searches")
    };
    wait_for("a refusal", || clients.iter().any(is_refused).then_some(()));
    drop(clients);
    wait_for("a turn", || (node.call("GET", "/a/_count", "").0 == 200).then_some(()));
}
