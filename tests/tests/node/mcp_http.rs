//! Tests the `/mcp` route, and protocol revisions, batches and cancellation on both transports.

use std::thread;

use serde_json::{Value, json};

use crate::harness::trees::{CODE, NOTES};
use crate::harness::{McpSession, Node, RunCommand, http_agent, wait_for};

const REVISIONS: [&str; 4] = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"];

/// Sends a message to `/mcp`, and returns the status, the session id and the body.
fn send(url: &str, method: &str, headers: &[(&str, &str)], body: &Value) -> (u16, String, Value) {
    let request = ureq::http::Request::builder().method(method).uri(format!("{url}/mcp"));
    let request =
        headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
    let mut response = http_agent().run(request.body(body.to_string()).unwrap()).unwrap();
    let session = response.headers().get("mcp-session-id").map(|id| id.to_str().unwrap().into());
    let body = serde_json::from_str(&response.body_mut().read_to_string().unwrap());
    (response.status().as_u16(), session.unwrap_or_default(), body.unwrap_or_default())
}

fn request(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": 7, "method": method, "params": params})
}

fn initialize(revision: &str) -> Value {
    let client = json!({"name": "test", "version": "1"});
    request(
        "initialize",
        json!({"protocolVersion": revision, "capabilities": {}, "clientInfo": client}),
    )
}

#[test]
fn both_transports_support_each_protocol_revision() {
    let node = Node::insecure();
    for revision in REVISIONS {
        let mut mcp = McpSession::start(&mut node.xerj(&["mcp"]));
        mcp.send_line(&initialize(revision).to_string());
        for reply in [mcp.receive(), send(&node.url, "POST", &[], &initialize(revision)).2] {
            assert_eq!(reply["result"]["protocolVersion"], revision);
        }
    }

    node.index("code", CODE);
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let call = json!({"_meta": meta, "name": "xerj_def", "arguments": {"name": "SegmentReader"}});
    let mut mcp = McpSession::start(&mut node.xerj(&["mcp"]));
    for (method, params, expected) in [
        ("server/discover", json!({"_meta": meta}), "2026-07-28"),
        ("tools/call", call, "src/lib.rs:"),
    ] {
        let headers = [
            ("mcp-protocol-version", "2026-07-28"),
            ("mcp-method", method),
            ("mcp-name", "xerj_def"),
        ];
        let over_http = send(&node.url, "POST", &headers, &request(method, params.clone())).2;
        for reply in [mcp.request(method, params), over_http] {
            assert!(reply["result"].to_string().contains(expected), "{reply}");
        }
    }
}

#[test]
fn tool_call_is_limited_to_the_scope_of_its_key() {
    let node = Node::start(&[]);
    node.index("code", CODE);
    node.index("notes", NOTES);
    let key = node.xerj(&["key", "create", "agent", "--index", "code-*"]).run().exits(0).stdout;
    let authorization = format!("Bearer {}", key.trim());
    let headers = [("authorization", &*authorization), ("origin", "https://elsewhere.example")];
    let call = |name, arguments| {
        let call = request("tools/call", json!({"name": name, "arguments": arguments}));
        send(&node.url, "POST", &headers[..1], &call).2["result"].take()
    };
    let map = call("xerj_map", json!({})).to_string();
    assert!(map.contains("lib.rs") && !map.contains("runbook"), "{map}");
    assert_eq!(call("xerj_search", json!({"index": "notes-docs"}))["isError"], true);
    assert_eq!(call("xerj_memory_store", json!({"namespace": "a", "text": "b"}))["isError"], true);
    assert_eq!(send(&node.url, "POST", &[], &initialize(REVISIONS[0])).0, 401);
    assert_eq!(send(&node.url, "POST", &headers, &initialize(REVISIONS[0])).0, 403);
}

#[test]
fn ending_a_session_does_not_delete_an_index_named_mcp() {
    let node = Node::insecure();
    assert_eq!(node.call("PUT", "/mcp", "").0, 200);
    let session = send(&node.url, "POST", &[], &initialize(REVISIONS[3])).1;
    assert_eq!(send(&node.url, "DELETE", &[("mcp-session-id", &session)], &json!({})).0, 405);
    assert!(node.get("/mcp")["mcp"].is_object());
    assert_eq!(send(&node.url, "POST", &[], &json!([])).2["error"]["code"], -32600);
}

#[test]
fn a_cancelled_call_stops_on_the_node() {
    let node = Node::insecure();
    let in_flight = |count: u64| {
        wait_for("the gateway", || {
            (node.get("/_pipeline/gateway")["queued"] == count).then_some(())
        });
    };
    // Storing a memory needs the indexer, so freezing the indexer keeps the call in flight.
    let _frozen = node.stage("indexer").freeze();
    let arguments = json!({"namespace": "a", "text": "b"});
    let call = request("tools/call", json!({"name": "xerj_memory_store", "arguments": arguments}));
    let cancel =
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 7}});

    let mut mcp = McpSession::connect(&mut node.xerj(&["mcp"]));
    mcp.send_line(&call.to_string());
    in_flight(1);
    mcp.send_line(&cancel.to_string());
    in_flight(0);
    // If the cancelled call were answered, that answer would arrive first and fail this check.
    assert_eq!(mcp.request("ping", json!({}))["result"], json!({}));

    let url = &node.url;
    let session = send(&node.url, "POST", &[], &initialize(REVISIONS[3])).1;
    let headers = [("mcp-session-id", &*session)];
    thread::scope(|scope| {
        let calling = scope.spawn(|| send(url, "POST", &headers, &call).2);
        in_flight(1);
        wait_for("the call's end", || {
            assert_eq!(send(url, "POST", &headers, &cancel).0, 202);
            calling.is_finished().then_some(())
        });
        assert_eq!(calling.join().unwrap()["error"]["code"], -32800);
    });
}

fn connect_with_batches(node: &Node) -> McpSession {
    let mut mcp = McpSession::start(&mut node.xerj(&["mcp"]));
    mcp.send_line(&initialize("2025-03-26").to_string());
    mcp.receive();
    mcp
}

#[test]
fn a_batch_gets_one_array_under_the_revision_that_has_batches() {
    let node = Node::insecure();
    node.index("code", CODE);
    let notification = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
    let def = json!({"name": "xerj_def", "arguments": {"name": "SegmentReader"}});
    let batch = json!([
        notification,
        {"jsonrpc": "2.0", "id": "def", "method": "tools/call", "params": def},
        {"jsonrpc": "2.0", "id": "ping", "method": "ping"},
        {"jsonrpc": "2.0", "id": "unknown", "method": "tools/run"},
        {"jsonrpc": "2.0", "id": "ping", "method": "ping"},
        initialize("2025-03-26"),
        5,
    ]);
    let mut mcp = connect_with_batches(&node);
    // A batch of notifications gets no reply, so the next line answers the second batch.
    mcp.send_line(&json!([notification]).to_string());
    mcp.send_line(&batch.to_string());
    for replies in [mcp.receive(), send(&node.url, "POST", &[], &batch).2] {
        let summary = |reply: &Value| format!("{} {}", reply["id"], reply["error"]["code"]);
        let mut summaries = Vec::from_iter(replies.as_array().unwrap().iter().map(summary));
        summaries.sort();
        let expected =
            r#""def" null,"ping" -32600,"ping" null,"unknown" -32601,7 -32600,null -32600"#;
        assert_eq!(summaries.join(","), expected);
        assert!(replies.to_string().contains("src/lib.rs:"), "{replies}");
    }
    assert_eq!(send(&node.url, "POST", &[], &json!([notification])).0, 202);

    let mut later = McpSession::connect(&mut node.xerj(&["mcp"]));
    later.send_line(&batch.to_string());
    let headers = [("mcp-protocol-version", "2025-06-18")];
    for refusal in [later.receive(), send(&node.url, "POST", &headers, &batch).2] {
        assert!(refusal["error"]["message"].as_str().unwrap().contains("2025-03-26"), "{refusal}");
    }
}

#[test]
fn a_cancelled_call_does_not_hold_up_its_batch() {
    let node = Node::insecure();
    let _frozen = node.stage("indexer").freeze();
    let arguments = json!({"namespace": "a", "text": "b"});
    let call = request("tools/call", json!({"name": "xerj_memory_store", "arguments": arguments}));
    let mut mcp = connect_with_batches(&node);
    mcp.send_line(&json!([call, {"jsonrpc": "2.0", "id": 8, "method": "ping"}]).to_string());
    let cancel =
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 7}});
    mcp.send_line(&cancel.to_string());
    assert_eq!(mcp.receive(), json!([{"jsonrpc": "2.0", "id": 8, "result": {}}]));
}
