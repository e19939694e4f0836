//! Tests the links that callers create in a brain, the graph behind the `/_graph` routes.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::harness::Node;

#[track_caller]
pub(crate) fn link(node: &Node, brain: &str, body: Value) -> Value {
    let (status, reply) = node.call("POST", &format!("/_graph/{brain}/link"), &body.to_string());
    assert_eq!(status, 200, "{reply}");
    reply
}

#[track_caller]
pub(crate) fn unlink(node: &Node, brain: &str, edge: &Value, query: &str) -> Value {
    let path = format!("/_graph/{brain}/link/{}?{query}", edge["edge_id"].as_str().unwrap());
    let (status, reply) = node.call("DELETE", &path, "");
    assert_eq!(status, 200, "{reply}");
    reply
}

/// Queries the `ego` route, and returns its links as sorted `src type dst` strings.
#[track_caller]
pub(crate) fn edges(node: &Node, brain: &str, query: &str) -> Vec<String> {
    let ego = node.get(&format!("/_graph/{brain}/ego?{query}"));
    let describe =
        |edge: &Value| ["src", "type", "dst"].map(|key| edge[key].as_str().unwrap()).join(" ");
    let mut edges: Vec<_> = ego["edges"].as_array().unwrap().iter().map(describe).collect();
    edges.sort();
    edges
}

#[test]
fn a_repeated_parameter_is_refused_on_any_route() {
    let node = Node::insecure();
    for (path, name) in [
        ("/_graph/me/ego?node=a&types=p&types=q", "types"),
        ("/_search?size=1&s%69ze=2", "size"),
        ("/_cluster/health?filter_path=status&filter_path=timed_out", "filter_path"),
    ] {
        let (status, reply) = node.call("GET", path, "");
        assert_eq!(status, 400, "{reply}");
        assert!(reply.to_string().contains(&format!("[{name}] is repeated")), "{reply}");
    }
}

#[test]
fn repeated_link_keeps_its_evidence_and_invalidation_survives_a_kill() {
    let mut node = Node::insecure();
    let bare = json!({"src": "a", "dst": "b", "type": "cites", "valid_at": 1000});
    let with = |key: &str, value: Value| {
        let mut body = bare.clone();
        body[key] = value;
        body
    };
    let first = link(&node, "me", with("evidence", json!({"quote": "one"})));
    assert_eq!((&first["created"], &first["unknown_nodes"]), (&json!(true), &json!(["a", "b"])));
    for valid_at in [json!("1970-01-01T01:00:01+01:00"), Value::Null] {
        let again = link(&node, "me", with("valid_at", valid_at));
        assert_eq!((&again["created"], &again["edge"]), (&json!(false), &first["edge"]));
    }
    let edge = &link(&node, "me", with("evidence", json!({"quote": "two"})))["edge"];
    assert_eq!(edge["evidence"]["quote"], "one");
    assert_eq!(edge["more_evidence"][0]["quote"], "two");

    assert_eq!(unlink(&node, "me", &first, "invalid_at=5000")["invalidated"], true);
    node.stop(Signal::KILL);
    node.start_again();
    assert_eq!(unlink(&node, "me", &first, "")["already_invalid_at"], 5000);
    assert_eq!(link(&node, "me", bare.clone())["edge"]["invalid_at"], 5000);
    for (query, count) in [
        ("", 0),
        ("as_of=999", 0),
        ("as_of=1000", 1),
        ("as_of=4999", 1),
        ("as_of=5000", 0),
        ("include_expired", 1),
    ] {
        assert_eq!(edges(&node, "me", &format!("node=b&{query}")).len(), count, "{query}");
    }
    assert_eq!(link(&node, "me", with("valid_at", Value::Null))["created"], true);
    let counts = &node.get("/_graph/me/overview")["edges"];
    assert_eq!(*counts, json!({"total": 2, "live": 1, "invalidated": 1}));
}

#[test]
fn concurrent_identical_links_create_one_edge() {
    let node = Node::insecure();
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| link(&node, "me", json!({"src": "a", "dst": "b", "type": "t"})));
        }
    });
    assert_eq!(node.get("/_graph/me/overview")["edges"]["total"], 1);
}

#[test]
fn traversal_respects_direction_types_hops_and_limit() {
    let node = Node::insecure();
    for (src, kind, dst) in [
        ("hub", "uses", "left"),
        ("hub", "owns", "right"),
        ("top", "uses", "hub"),
        ("left", "uses", "far"),
        ("far", "uses", "beyond"),
    ] {
        link(&node, "me", json!({"src": src, "dst": dst, "type": kind}));
    }
    let walk = |query: &str| edges(&node, "me", &format!("node=hub&{query}"));
    assert_eq!(walk("direction=in"), ["top uses hub"]);
    assert_eq!(walk("direction=out&types=owns,other"), ["hub owns right"]);
    assert_eq!(walk("hops=2&types=uses"), ["hub uses left", "left uses far", "top uses hub"]);
    let cut = node.get("/_graph/me/ego?node=hub&hops=2&limit=2");
    assert_eq!(cut["not_shown"], json!({"edges": 1, "expired": 0, "unexplored_nodes": 2}));

    let overview = node.get("/_graph/me/overview?top=1");
    assert_eq!(overview["types"][0], json!({"type": "uses", "live": 4}));
    assert_eq!(overview["hubs"]["out"], json!([{"id": "hub", "live": 2, "kind": "unknown"}]));
    assert_eq!(node.get("/_graph/me/ego?node=beyound")["close_names"], json!(["beyond"]));
    assert_eq!(node.get("/_graph/other/overview")["exists"], false);
}

#[test]
fn bad_input_is_refused_and_stores_nothing() {
    let node = Node::insecure();
    let assert_rejected = |method, path: &str, body: &str, status, words: &str| {
        let (actual_status, reply) = node.call(method, &format!("/_graph/{path}"), body);
        let reason = reply["error"]["reason"].as_str().unwrap_or_default();
        assert!(actual_status == status && reason.contains(words), "{path} {body}: {reply}");
    };
    for (key, value, words) in [
        ("dst", json!("a"), "itself"),
        ("src", json!(""), "[src]"),
        ("type", json!("a,b"), "[type]"),
        ("weight", json!(1.5), "from 0 to 1"),
        ("confidence", json!(-1), "from 0 to 1"),
        ("valid_at", json!("yesterday"), "RFC 3339"),
        ("valid_at", json!(1.5), "RFC 3339"),
        ("evidence", json!({"quoet": "x"}), "quoet"),
    ] {
        let mut body = json!({"src": "a", "dst": "b", "type": "t"});
        body[key] = value;
        assert_rejected("POST", "me/link", &body.to_string(), 400, words);
    }
    assert_rejected("GET", "Me/overview", "", 400, "lower-case");
    assert_rejected("GET", "me/ego", "", 400, "[node]");
    assert_rejected("GET", "me/ego?node=a&hops=3", "", 400, "from 1 to 2");
    assert_rejected("GET", "me/ego?node=a&direction=up", "", 400, "out, in or both");
    assert_rejected("DELETE", "me/link/nothing", "", 404, "no link [nothing]");
    assert_eq!(node.get("/_graph/me/overview")["exists"], false);

    let created = link(&node, "me", json!({"src": "a", "dst": "b", "type": "t", "valid_at": 9}));
    let path = format!("me/link/{}?invalid_at=8", created["edge_id"].as_str().unwrap());
    assert_rejected("DELETE", &path, "", 400, "before");
}
