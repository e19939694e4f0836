//! Tests that the published tool definitions and examples agree with what a node serves.

use std::path::Path;

use serde_json::{Value, json};

use crate::harness::{ClosedPort, McpSession, Node, RunCommand, ScratchDir};

#[test]
fn exported_and_published_tool_lists_match_the_served_tools() {
    let scratch = ScratchDir::new();
    let port = ClosedPort::new();
    let mut mcp = McpSession::connect(&mut scratch.xerj(&["mcp", "--url", &port.url]));
    let served = mcp.request("tools/list", json!({}))["result"]["tools"].take();
    assert_eq!(scratch.xerj(&["tools"]).run().exits(0).json(), served);
    let column = |tools: &Value, pointer: &str| -> Vec<Value> {
        tools
            .as_array()
            .unwrap()
            .iter()
            .map(|tool| tool.pointer(pointer).unwrap().clone())
            .collect()
    };
    let read_only_hints = column(&served, "/annotations/readOnlyHint");
    assert_eq!(read_only_hints.iter().filter(|hint| **hint == false).count(), 3);

    for (format, name, schema) in [
        ("openai", "/function/name", "/function/parameters"),
        ("anthropic", "/name", "/input_schema"),
    ] {
        let printed = scratch.xerj(&["tools", "--format", format]).run().exits(0);
        assert_eq!(column(&printed.json(), name), column(&served, "/name"));
        assert_eq!(column(&printed.json(), schema), column(&served, "/inputSchema"));
        let file = format!("docs/{format}-tools.json");
        let published =
            std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(&file));
        assert!(
            published.unwrap() == printed.stdout,
            "run `xerj tools --format {format} > {file}`"
        );
    }
}

#[test]
fn each_request_in_the_guide_for_agents_works() {
    let node = Node::start(&[]);
    node.index("code", &[("src/lib.rs", "struct Reader;\nimpl Reader { fn open() {} }\n")]);
    let guide = node.get("/llms.txt");
    let requests = guide
        .as_str()
        .unwrap()
        .lines()
        .filter_map(|line| line.strip_prefix("- `")?.split('`').next());
    let requests: Vec<_> = requests.collect();
    assert!(requests.len() > 10);
    for request in requests {
        let mut parts = request.splitn(3, ' ');
        let [method, path, body] = [(); 3].map(|()| parts.next().unwrap_or(""));
        let (status, reply) = node.call(method, path, body);
        assert!(status < 300, "{request}: {reply}");
    }
}
