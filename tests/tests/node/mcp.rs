//! Tests the handshake, error handling and argument handling of `xerj mcp`.

use serde_json::{Value, json};

use crate::harness::trees::CODE;
use crate::harness::{ClosedPort, McpSession, Node, ScratchDir};

#[test]
fn the_handshake_needs_no_node() {
    let scratch = ScratchDir::new();
    let port = ClosedPort::new();
    let mut mcp =
        McpSession::connect(&mut scratch.xerj(&["mcp", "--url", &port.url, "--disable-feedback"]));
    assert_eq!(mcp.initialize_result["protocolVersion"], "2025-06-18");
    assert_eq!(mcp.initialize_result["serverInfo"]["name"], "xerj-mcp");
    assert_eq!(mcp.initialize_result["capabilities"], json!({"tools": {"listChanged": false}}));
    assert!(mcp.initialize_result["instructions"].as_str().unwrap().contains("xerj_search"));
    assert_eq!(mcp.request("ping", json!({}))["result"], json!({}));

    let listing = mcp.request("tools/list", json!({}));
    let tools = listing["result"]["tools"].as_array().unwrap();
    let search = tools.iter().find(|tool| tool["name"] == "xerj_search").unwrap();
    assert_eq!(search["inputSchema"]["required"], json!(["index"]));

    assert_eq!(mcp.call("xerj_nothing", json!({})), Err("unknown tool: xerj_nothing".to_owned()));
    let failure = mcp.call("xerj_search", json!({"index": "x"})).unwrap_err();
    assert!(failure.contains("no node is running"), "{failure}");
    mcp.close().exits(0);
    assert!(!scratch.personal_data_dir().exists());
}

#[test]
fn a_malformed_line_does_not_end_the_session() {
    let scratch = ScratchDir::new();
    let port = ClosedPort::new();
    let mut mcp = McpSession::connect(&mut scratch.xerj(&["mcp", "--url", &port.url]));
    let too_long = "x".repeat(17 << 20);
    for (line, code, cause) in [
        ("{not json", -32700, "malformed JSON"),
        (r#"{"id":7,"method":"ping"}"#, -32600, "`jsonrpc`"),
        (r#"{"jsonrpc":"2.0","id":8,"method":"tools/call","params":{}}"#, -32602, "`params`"),
        (r#"{"jsonrpc":"2.0","id":9,"method":"tools/run"}"#, -32601, "tools/call"),
        (&too_long, -32600, "longer than"),
    ] {
        mcp.send_line(line);
        let error = mcp.receive()["error"].take();
        assert_eq!(error["code"], code, "{error}");
        assert!(error["message"].as_str().unwrap().contains(cause), "{error}");
    }
    assert_eq!(mcp.request("ping", json!({}))["result"], json!({}));
}

#[test]
fn node_error_body_is_passed_through() {
    let node = Node::insecure();
    node.index("code", CODE);
    let mut mcp = McpSession::connect(&mut node.xerj(&["mcp"]));
    let failure = mcp.call("xerj_search", json!({"index": "cod-docs"})).unwrap_err();
    let body: Value = serde_json::from_str(&failure).unwrap();
    assert_eq!(body["error"]["type"], "index_not_found_exception");
    assert!(failure.contains("code-docs"), "{failure}");
}

#[test]
fn stringified_arguments_are_accepted_and_unknown_ones_rejected() {
    let node = Node::insecure();
    node.index("code", CODE);
    let mut mcp = McpSession::connect(&mut node.xerj(&["mcp"]));
    let query = r#"{"match": {"defs": "SegmentReader"}}"#;
    let arguments =
        json!({"index": "code-*", "query": query, "size": "1", "_source": r#"["ax_path"]"#});
    let reply = mcp.call_json("xerj_search", arguments);
    assert_eq!(reply["hits"]["hits"][0]["_source"], json!({"ax_path": "src/lib.rs"}));

    let failure = mcp.call("xerj_search", json!({"index": "code-*", "limit": 1})).unwrap_err();
    assert!(failure.starts_with("unknown argument `limit`"), "{failure}");
}

#[test]
fn long_reply_is_truncated_around_the_match() {
    let node = Node::insecure();
    let long: String =
        (1..=1_000).map(|number| format!("def step_{number}():\n    pass\n")).collect();
    node.index("code", &[("long.py", &long)]);
    let arguments = json!({"index": "code-docs", "query": {"match": {"defs": "step_900"}}});
    let text =
        McpSession::connect(&mut node.xerj(&["mcp"])).call("xerj_search", arguments).unwrap();
    assert!(text.len() <= 24 * 1024);

    let reply: Value = serde_json::from_str(&text).unwrap();
    assert_eq!(reply["_xerj"]["hints"][0]["code"], "reply_cut");
    let symbols = reply["hits"]["hits"][0]["_source"]["symbols"].as_array().unwrap();
    assert!(symbols.iter().any(|symbol| symbol["name"] == "step_900" && symbol["line"] == 1_799));
}

#[test]
fn instructions_and_tools_fit_the_hosts_limits() {
    let scratch = ScratchDir::new();
    let port = ClosedPort::new();
    let long_names = ["a", "b", "c"].map(|letter| letter.repeat(250));
    let mut many_folders = vec!["mcp"];
    for name in &long_names {
        scratch.tree(name, CODE);
        many_folders.extend(["--folder", name]);
    }
    scratch.tree("shop", CODE);
    for args in [&["mcp", "--url", &port.url][..], &["mcp", "--folder", "shop"], &many_folders] {
        let mut mcp = McpSession::connect(&mut scratch.xerj(args));
        let listing = mcp.request("tools/list", json!({}))["result"].take();
        assert!(listing.to_string().len() < 17_000, "{}", listing.to_string().len());
        let instructions = mcp.initialize_result["instructions"].as_str().unwrap();
        assert!(instructions.len() <= 2_000, "{}", instructions.len());
        assert_eq!(instructions.contains("/shop,"), args.contains(&"shop"), "{instructions}");
        for tool in listing["tools"].as_array().unwrap() {
            assert!(tool["description"].as_str().unwrap().len() <= 2_000, "{tool}");
            assert!(instructions.contains(tool["name"].as_str().unwrap()), "{tool}");
        }
    }
}

#[test]
fn only_the_code_tools_are_marked_to_load_at_once() {
    let scratch = ScratchDir::new();
    let port = ClosedPort::new();
    let mut mcp = McpSession::connect(&mut scratch.xerj(&["mcp", "--url", &port.url]));
    let listing = mcp.request("tools/list", json!({}));
    let tools = listing["result"]["tools"].as_array().unwrap();
    let code_tools = tools.iter().position(|tool| tool["name"] == "xerj_search").unwrap();
    for (position, tool) in tools.iter().enumerate() {
        assert_eq!(tool["_meta"]["anthropic/alwaysLoad"] == true, position < code_tools, "{tool}");
        assert_eq!(tool["annotations"]["openWorldHint"], false, "{tool}");
    }
}
