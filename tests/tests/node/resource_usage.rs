//! Tests that no request or file can consume unbounded time or memory.

use std::io::Write;
use std::net::TcpStream;
use std::time::Duration;
use std::{fs, thread};

use serde_json::{Value, json};

use crate::harness::{Node, RunCommand, wait_for};

/// Indexes `count` Python classes, each of which defines `__init__` and calls it on an unknown type.
fn index_constructors(node: &Node, count: usize) {
    let folder = node.scratch.tree("app", &[]);
    for number in 0..count {
        let text = format!(
            "class C{number}:\n    def __init__(self, base):\n        base.__init__(self)\n"
        );
        fs::write(folder.join(format!("m{number}.py")), text).unwrap();
    }
    node.autoindex(&folder, "app").arg("--no-semantic").run().exits(0);
}

#[test]
fn callees_of_a_name_with_many_definitions_are_all_counted() {
    let node = Node::insecure();
    index_constructors(&node, 1500);
    let reply =
        node.tool("app-docs", "references", &json!({"name": "__init__", "relation": "callees"}));
    assert!(reply["total"].as_u64() >= Some(1500), "{}", reply["total"]);
}

#[test]
#[cfg(target_os = "linux")]
fn tool_calls_stop_early_when_their_clients_disconnect() {
    let node = Node::insecure();
    index_constructors(&node, 1500);
    let gateway = node.stage("gateway");
    let arguments = json!({"name": "__init__", "relation": "callers"});
    let start = gateway.cpu_ticks();
    node.tool("app-docs", "references", &arguments);
    let one_answer = gateway.cpu_ticks() - start;

    let body = arguments.to_string();
    let start = gateway.cpu_ticks();
    let clients = [(); 8].map(|()| {
        let mut stream = TcpStream::connect(node.url.strip_prefix("http://").unwrap()).unwrap();
        let headers = format!(
            "Host: localhost\r\nContent-Type: application/json\r\nContent-Length: {}",
            body.len()
        );
        write!(stream, "POST /app-docs/_references HTTP/1.1\r\n{headers}\r\n\r\n{body}").unwrap();
        stream
    });
    wait_for("the work to begin", || (gateway.cpu_ticks() > start + one_answer / 2).then_some(()));
    drop(clients);
    let at_disconnect = gateway.cpu_ticks();
    let when_idle = wait_for("the gateway to rest", || {
        let before = gateway.cpu_ticks();
        thread::sleep(Duration::from_millis(300));
        (gateway.cpu_ticks() == before).then_some(before)
    });
    assert!(
        when_idle - at_disconnect < 4 * one_answer,
        "{} against {one_answer}",
        when_idle - at_disconnect
    );
}

#[test]
fn aggregations_are_omitted_after_a_timeout() {
    let node = Node::insecure();
    let bulk: String =
        (0..20_000).map(|n| format!("{{\"index\":{{}}}}\n{{\"n\":{n}}}\n")).collect();
    node.call("POST", "/numbers/_bulk?refresh&filter_path=errors", &bulk);
    let sums = |count| {
        (0..count).map(|n: u32| (n.to_string(), json!({"sum": {"field": "n"}}))).collect::<Value>()
    };
    let late = node.search("numbers", &json!({"timeout": "1ms", "aggs": sums(900)}));
    let in_time = node.search("numbers", &json!({"timeout": "1m", "aggs": sums(1)}));
    assert!(late["timed_out"] == true && late["aggregations"].is_null(), "{late}");
    assert!(
        in_time["timed_out"] == false && in_time["aggregations"]["0"]["value"] == 199_990_000.0,
        "{in_time}"
    );
}

#[test]
fn grep_context_is_limited_by_a_budget() {
    let node = Node::insecure();
    node.index("logs", &[("a.log", &format!("ERROR {}\n", "-".repeat(1900)).repeat(400))]);
    let request = json!({"pattern": "ERROR", "limit": 400, "context": 50}).to_string();
    let agent = crate::harness::http_agent();
    let mut response = agent.post(format!("{}/logs-docs/_grep", node.url)).send(request).unwrap();
    let text = response.body_mut().with_config().limit(20 << 20).read_to_string().unwrap();
    let reply: Value = serde_json::from_str(&text).unwrap();
    assert_eq!(reply["hits"][0]["after"].as_array().unwrap().len(), 50);
    assert_eq!(reply["hits"][399]["context_omitted"], true);
}

#[test]
#[cfg(target_os = "linux")]
fn a_document_of_too_many_values_is_refused_within_bounded_memory() {
    let node = Node::insecure();
    let (status, reply) =
        node.call("POST", "/numbers/_doc", &format!("{{\"a\":[{}1]}}", "1,".repeat(6_000_000)));
    assert!(status == 400 && reply.to_string().contains("over 2000000"), "{reply}");
    assert!(node.stage("indexer").peak_megabytes() < 400);
}

#[test]
fn a_long_block_of_python_comments_is_parsed() {
    let node = Node::insecure();
    let comments = "    # a line of code that was commented out\n".repeat(30_000);
    node.index(
        "app",
        &[(
            "a.py",
            &format!("def first():\n    x = 1\n{comments}    return x\n\ndef last():\n    pass\n"),
        )],
    );
    assert_eq!(node.cited("app-docs", "def", &json!({"name": "last"})), ["a.py:30005"]);
}

#[test]
fn switching_branches_keeps_link_history_bounded() {
    let node = Node::insecure();
    let folder = node.scratch.tree("app", &[("left.py", ""), ("right.py", "")]);
    for turn in 0..10 {
        for number in 0..60 {
            fs::write(
                folder.join(format!("m{number}.py")),
                ["import left\n", "import right\n"][turn % 2],
            )
            .unwrap();
        }
        node.index("app", &[]);
    }
    // Each file keeps two past validity periods for each of its two links, and pruning starts only
    // when there are 50% more than that.
    let counts = wait_for("the history to be pruned", || {
        Some(node.get("/_graph/app/overview")["edges"].take())
            .filter(|counts| counts["invalidated"].as_u64() <= Some(60 * 6))
    });
    assert!(counts["live"] == 60 && counts["invalidated"].as_u64() >= Some(60 * 4), "{counts}");
}
