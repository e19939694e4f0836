//! Tests the listings, locations and outlines of `read`.

mod listings;
mod locations;
mod outlines;

use serde_json::Value;

use crate::harness::{McpSession, Node, RunCommand};

/// A node that watches one folder, with the prefix `shop`.
struct Shop {
    node: Node,
}

impl Shop {
    fn with(files: &[(&str, &str)]) -> Self {
        let node = Node::insecure();
        node.autoindex(&node.scratch.tree("shop", files), "shop").arg("--watch").run().exits(0);
        Self { node }
    }

    /// Indexes files whose paths and texts were generated.
    fn with_generated(files: &[(String, String)]) -> Self {
        Self::with(&files.iter().map(|(path, text)| (&**path, &**text)).collect::<Vec<_>>())
    }

    #[track_caller]
    fn read(&self, arguments: Value) -> Value {
        self.node.tool("shop-docs", "read", &arguments)
    }

    /// Returns the body of the error that a request must give.
    #[track_caller]
    fn refusal(&self, arguments: Value) -> String {
        let (status, reply) = self.node.call("POST", "/shop-docs/_read", &arguments.to_string());
        assert!((400..500).contains(&status), "{arguments}: {reply}");
        reply.to_string()
    }

    #[track_caller]
    fn print(&self, arguments: &[&str]) -> String {
        self.node.xerj(&[&["read"], arguments].concat()).run().exits(0).stdout
    }

    fn agent(&self) -> McpSession {
        McpSession::connect(&mut self.node.xerj(&["mcp"]))
    }
}

/// Returns one field of each hit.
fn column<'a>(reply: &'a Value, field: &str) -> Vec<&'a str> {
    let hits = reply["hits"].as_array().unwrap().iter();
    hits.map(|hit| hit[field].as_str().unwrap_or_default()).collect()
}

/// Follows the `offset` hints of a call from page to page, and returns every page.
fn all_pages(agent: &mut McpSession, mut arguments: Value) -> Vec<String> {
    let mut pages = Vec::new();
    loop {
        let page = agent.call("xerj_read", arguments.clone()).unwrap();
        let hint = page.split_once("offset=").and_then(|(_, rest)| rest.split(' ').next());
        let offset = hint.map(|offset| offset.parse::<u64>().unwrap());
        pages.push(page);
        let Some(offset) = offset else { return pages };
        assert!(offset > arguments["offset"].as_u64().unwrap_or(0));
        arguments["offset"] = offset.into();
    }
}
